//! A dense copy of part of the grid, in which each cell knows the element that carries it.

use glam::IVec3;

use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::span::{Span, WAYS};

/// So many layers of empty cells ride along with the skin, for clay to land in.
pub(super) const AIR_LAYERS: i32 = 4;

pub(super) struct Window {
    pub span: Span,
    pub fill: Vec<f32>,
    /// Each cell's element, counted from 1; 0 if it is far from all clay.
    pub owners: Vec<u32>,
}

impl Window {
    pub fn new(grid: &Grid, lattice: &Lattice, span: Span, air_layers: i32) -> Self {
        let (layout, mut owners) = (grid.layout, vec![0; span.count()]);
        let mut front: Vec<(IVec3, u32)> = Vec::new();
        for (key, (form, first)) in layout.keys(span).filter_map(|key| Some((key, lattice.forms.get(&key)?))) {
            let owner = |label: u16| if label == 0 { 0 } else { *first as u32 + u32::from(label) };
            for (to, from) in span.shared_rows(layout.block(key)) {
                owners[to].iter_mut().zip(&form.labels[from]).for_each(|(out, &label)| *out = owner(label));
            }
            front.extend(form.crossings.iter().map(|it| (it.cell + WAYS[usize::from(it.way)], owner(it.lump + 1))));
        }
        let mut claim = |&(cell, owner): &(IVec3, u32)| {
            let is_free = span.contains(cell) && owners[span.index(cell)] == 0;
            if is_free {
                owners[span.index(cell)] = owner;
            }
            is_free
        };
        front.retain(&mut claim);
        for _ in 1..air_layers {
            let beside = front.iter().flat_map(|&(cell, owner)| layout.ways().iter().map(move |&way| (cell + way, owner)));
            front = beside.filter(&mut claim).collect();
        }
        Self { span, fill: grid.fill(span), owners }
    }

    #[inline]
    pub fn owner<'a>(&self, lattice: &'a Lattice, index: usize) -> Option<&'a Element> {
        lattice.elements.get((self.owners[index] as usize).wrapping_sub(1))
    }
}
