//! A dense copy of part of the grid, in which each cell knows the element that carries it.

use glam::IVec3;

use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::span::{Span, WAYS};

/// So many layers of empty cells ride along with the skin, for clay to land in.
pub(super) const AIR_LAYERS: i32 = 4;
/// The owner of the outermost cells, which is no element. They keep a search from leaving the window.
const BORDER: u32 = u32::MAX;

pub(super) struct Window {
    pub span: Span,
    pub fill: Vec<f32>,
    /// Each cell's element, counted from 1; 0 if it is far from all clay.
    pub owners: Vec<u32>,
}

impl Window {
    pub fn new(grid: &Grid, lattice: &Lattice, span: Span, air_layers: i32) -> Self {
        let (layout, mut owners) = (grid.layout, vec![0; span.count()]);
        let (inner, mut front) = (span.grown(layout.along(-1)), Vec::<(usize, u32)>::new());
        for (key, (form, first)) in layout.keys(span).filter_map(|key| Some((key, lattice.forms.get(&key)?))) {
            let owner = |label: u16| if label == 0 { 0 } else { *first as u32 + u32::from(label) };
            for (to, from) in span.shared_rows(layout.block(key)) {
                owners[to].iter_mut().zip(&form.labels[from]).for_each(|(out, &label)| *out = owner(label));
            }
            let beside = form.crossings.iter().map(|it| (it.cell + WAYS[usize::from(it.way)], owner(it.lump + 1)));
            front.extend(beside.filter(|it| inner.contains(it.0)).map(|(cell, owner)| (span.index(cell), owner)));
        }
        for (row, first) in owners.chunks_mut(span.size().x as usize).zip(span.rows()) {
            let step = if inner.contains(first + IVec3::X) { row.len() - 1 } else { 1 };
            row.iter_mut().step_by(step).for_each(|owner| *owner = BORDER);
        }
        let strides: Vec<isize> = layout.ways().iter().map(|&way| span.stride(way)).collect();
        let mut claim = |cell: usize, owner: u32, claimed: &mut Vec<(usize, u32)>| {
            if owners[cell] == 0 {
                owners[cell] = owner;
                claimed.push((cell, owner));
            }
        };
        std::mem::take(&mut front).into_iter().for_each(|(cell, owner)| claim(cell, owner, &mut front));
        for _ in 1..air_layers {
            for (cell, owner) in std::mem::take(&mut front) {
                strides.iter().for_each(|&stride| claim(cell.wrapping_add_signed(stride), owner, &mut front));
            }
        }
        Self { span, fill: grid.fill(span), owners }
    }

    #[inline]
    pub fn owner<'a>(&self, lattice: &'a Lattice, index: usize) -> Option<&'a Element> {
        lattice.elements.get((self.owners[index] as usize).wrapping_sub(1))
    }
}
