//! Arranges a lattice for vector lanes and threads.
//!
//! Cells that follow each other along X form a *strand*, and each lane walks one. A cell then shares a face with the
//! last, so it fetches four corners instead of eight. Eight strands make a *bundle*, and some bundles a *patch*, which
//! one thread takes. All of this depends on the lattice alone.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::element::Elements;
use super::fit::{Cell, Lattice};
use super::patch::{Import, ParticleIndex, Patch};
use crate::compute::{LANES, Slot};
use crate::particles::Particle;

/// The most cells in a patch. Their points and forces then stay in the nearest cache.
const PATCH_CELLS: usize = 1_024;
/// A patch is cut across X only if it is this many times longer that way, which keeps strands long.
const GRAIN: IVec3 = IVec3::new(3, 1, 1);

/// Each control point's home, and the patches. Their numbers are still to be written.
pub(super) fn arrange(lattice: &Lattice, start: impl Fn(usize) -> Particle) -> (Vec<ParticleIndex>, Vec<Patch>) {
    let (mut order, mut groups) = ((0..lattice.cells.len() as u32).collect::<Vec<_>>(), Vec::new());
    halve(&lattice.cells, &mut order, &mut groups);
    let (mut homes, mut patches) = (vec![None; lattice.points.len()], Vec::<Patch>::new());
    for (number, group) in (0..).zip(groups) {
        let mut patch = Patch { number, ..Patch::default() };
        let mut slots = FxHashMap::default();
        let corners = group.iter().flat_map(|&cell| lattice.cells[cell as usize].corners);
        for control in corners.clone() {
            homes[control as usize].get_or_insert_with(|| {
                let index = patch.particles.len();
                patch.particles.push(start(control as usize));
                slots.insert(control, Slot::new(index));
                ParticleIndex { patch: number, index: index as u16 }
            });
        }
        for (control, home) in corners.filter_map(|control| Some((control, homes[control as usize]?))) {
            slots.entry(control).or_insert_with(|| {
                let ghost = patch.ghosts.len();
                patches[home.patch as usize].imports.push(Import {
                    from: number,
                    ghost: ghost as u16,
                    index: home.index,
                });
                patch.ghosts.push(home);
                Slot::new(patch.first_ghost() + ghost)
            });
        }
        for bundle in strands(&lattice.cells, group).chunks(LANES) {
            add_bundle(&mut patch, bundle, |cell, corner| slots[&lattice.cells[cell as usize].corners[corner]]);
        }
        patches.push(patch);
    }
    (homes.into_iter().flatten().collect(), patches)
}

/// Splits `order` into compact groups, each sorted along X within its rows.
fn halve<'a>(cells: &[Cell], order: &'a mut [u32], groups: &mut Vec<&'a [u32]>) {
    let at = |cell: u32| cells[cell as usize].at;
    if order.len() <= PATCH_CELLS {
        order.sort_unstable_by_key(|&cell| (at(cell).z, at(cell).y, at(cell).x, cell));
        return groups.push(order);
    }
    let (low, high) =
        order.iter().fold((IVec3::MAX, IVec3::MIN), |(low, high), &it| (low.min(at(it)), high.max(at(it))));
    let axis = ((high - low) / GRAIN).max_position();
    let middle = order.len() / 2;
    order.select_nth_unstable_by_key(middle, |&cell| (at(cell)[axis], at(cell).z, at(cell).y, at(cell).x, cell));
    let (first, second) = order.split_at_mut(middle);
    halve(cells, first, groups);
    halve(cells, second, groups);
}

/// The strands of a group, longest first, so that those of a bundle are alike.
fn strands(cells: &[Cell], group: &[u32]) -> Vec<Vec<u32>> {
    let (mut strands, mut by_last_face) = (Vec::<Vec<u32>>::new(), FxHashMap::default());
    for &cell in group {
        let face = |side: usize| [0, 2, 4, 6].map(|corner| cells[cell as usize].corners[corner + side]);
        let strand = by_last_face.remove(&face(0)).unwrap_or(strands.len());
        strands.resize(strands.len().max(strand + 1), Vec::new());
        strands[strand].push(cell);
        by_last_face.insert(face(1), strand);
    }
    strands.sort_by_key(|strand| std::cmp::Reverse(strand.len()));
    strands
}

/// A lane whose strand has ended goes on with empty cells, all of whose corners are in the first slot.
fn add_bundle(patch: &mut Patch, strands: &[Vec<u32>], slot: impl Fn(u32, usize) -> Slot) {
    let cells_at = |step: usize| std::array::from_fn(|lane| strands.get(lane)?.get(step).copied());
    let face = |cells: [Option<u32>; LANES], side: usize| {
        [0, 2, 4, 6].map(|corner| cells.map(|cell| cell.map_or(Slot::default(), |cell| slot(cell, corner + side))))
    };
    patch.bundles.push(strands[0].len());
    patch.faces.push(face(cells_at(0), 0));
    for cells in (0..strands[0].len()).map(cells_at) {
        patch.faces.push(face(cells, 1));
        patch.seats.push(cells);
        patch.elements.push(Elements::default());
    }
}
