//! A dense copy of a box of the grid, in which each cell knows the element that carries it.

use glam::IVec3;

use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::layout::{CellBox, DIRECTIONS};

/// The owner of the outermost cells, which is no element. They keep a search from leaving the window.
const BORDER: u32 = u32::MAX;

pub(super) struct Window {
    pub region: CellBox,
    pub fill: Vec<f32>,
    /// Each cell's element, counted from 1. It is 0 for a cell that is far from all clay.
    pub owners: Vec<u32>,
}

impl Window {
    /// Empty cells get the owner of the nearest solid cell, up to `air_layers` away from it.
    pub fn new(grid: &Grid, lattice: &Lattice, region: CellBox, air_layers: i32) -> Self {
        let (layout, mut owners) = (grid.layout, vec![0; region.count()]);
        let (inner, mut front) = (region.grown(layout.along(-1)), Vec::<(usize, u32)>::new());
        for (key, (block, first)) in layout.keys(region).filter_map(|key| Some((key, lattice.blocks.get(&key)?))) {
            let owner = |label: u16| if label == 0 { 0 } else { *first as u32 + u32::from(label) };
            for (to, from) in region.shared_rows(layout.block(key)) {
                owners[to].iter_mut().zip(&block.labels[from]).for_each(|(out, &label)| *out = owner(label));
            }
            let beside =
                block.crossings.iter().map(|it| (it.cell + DIRECTIONS[it.side as usize], owner(it.component + 1)));
            front.extend(beside.filter(|it| inner.contains(it.0)).map(|(cell, owner)| (region.index(cell), owner)));
        }
        for (row, first) in owners.chunks_mut(region.size().x as usize).zip(region.rows()) {
            let step = if inner.contains(first + IVec3::X) { row.len() - 1 } else { 1 };
            row.iter_mut().step_by(step).for_each(|owner| *owner = BORDER);
        }
        let strides = layout.strides(region);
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
        Self { region, fill: grid.fill(region), owners }
    }

    #[inline]
    pub fn owner<'a>(&self, lattice: &'a Lattice, index: usize) -> Option<&'a Element> {
        lattice.elements.get((self.owners[index] as usize).wrapping_sub(1))
    }
}
