//! Arranges a lattice for vector lanes and threads.
//!
//! Cells that follow each other along X form a *strand*, and each lane walks one. A cell then shares a face with the
//! last, so it fetches four corners instead of eight. Eight strands make a *bundle*, and some bundles a *patch*, which
//! one thread takes. All of this depends on the lattice alone.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::element::Elements;
use super::fit::{Cell, Lattice};
use super::patch::{Import, Patch};
use crate::compute::{LANES, Slot};
use crate::particles::{Ghosts, Particle, PatchIndex};

/// The most cells in a patch. Their points and forces then stay in the nearest cache.
const PATCH_CELLS: usize = 1_024;
/// A patch is cut across X only if it is this many times longer that way, which keeps strands long.
const GRAIN: IVec3 = IVec3::new(3, 1, 1);

/// Each control point's home, and the patches. Their numbers are still to be written.
pub(super) fn arrange(lattice: &Lattice, start: impl Fn(usize) -> Particle) -> (Vec<PatchIndex>, Vec<Patch>) {
    let (mut homes, mut patches) = (vec![None; lattice.points.len()], Vec::<Patch>::new());
    for (number, group) in (0..).zip(halve(&lattice.cells, (0..lattice.cells.len() as u32).collect())) {
        let mut patch = Patch { number, ..Patch::default() };
        for control in group.iter().flat_map(|&cell| lattice.cells[cell as usize].corners) {
            homes[control as usize].get_or_insert_with(|| {
                patch.particles.push(start(control as usize));
                PatchIndex { patch: number, index: patch.particles.len() as u16 - 1 }
            });
        }
        patch.ghosts = Ghosts::after(patch.particles.len());
        for bundle in strands(&lattice.cells, &group).chunks(LANES) {
            add_bundle(&mut patch, bundle, |cell, corner| homes[lattice.cells[cell as usize].corners[corner] as usize]);
        }
        for (ghost, home) in (0..).zip(&patch.ghosts.homes) {
            patches[home.patch as usize].imports.push(Import { from: number, ghost, index: home.index });
        }
        patches.push(patch);
    }
    (homes.into_iter().flatten().collect(), patches)
}

/// Splits a `group` of cells into compact ones, each sorted along X within its rows.
fn halve(cells: &[Cell], mut group: Vec<u32>) -> Vec<Vec<u32>> {
    let at = |cell: u32| cells[cell as usize].at;
    if group.len() <= PATCH_CELLS {
        group.sort_unstable_by_key(|&cell| (at(cell).z, at(cell).y, at(cell).x, cell));
        return vec![group];
    }
    let (low, high) = slake_geometry::bounds(group.iter().map(|&cell| at(cell).as_dvec3()));
    let (axis, middle) = (((high - low).as_ivec3() / GRAIN).max_position(), group.len() / 2);
    group.select_nth_unstable_by_key(middle, |&cell| (at(cell)[axis], at(cell).z, at(cell).y, at(cell).x, cell));
    let second = group.split_off(middle);
    [group, second].into_iter().flat_map(|half| halve(cells, half)).collect()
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
fn add_bundle(patch: &mut Patch, strands: &[Vec<u32>], home: impl Fn(u32, usize) -> Option<PatchIndex>) {
    let cells_at = |step: usize| std::array::from_fn(|lane| strands.get(lane)?.get(step).copied());
    let mut slot = |home: Option<_>| home.map_or(Slot::default(), |home| patch.ghosts.slot(patch.number, home));
    let mut face = |cells: [Option<u32>; LANES], side: usize| {
        [0, 2, 4, 6].map(|corner| cells.map(|cell| slot(cell.and_then(|cell| home(cell, corner + side)))))
    };
    patch.bundles.push(strands[0].len());
    patch.faces.push(face(cells_at(0), 0));
    for cells in (0..strands[0].len()).map(cells_at) {
        patch.faces.push(face(cells, 1));
        patch.seats.push(cells);
        patch.elements.push(Elements::default());
    }
}
