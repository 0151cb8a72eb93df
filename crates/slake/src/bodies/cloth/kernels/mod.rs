//! The forces inside cloth, as pure functions over blocks of triangles.
//!
//! Loading and adding to points costs as much as the arithmetic. So triangles come in *pairs* that share an edge,
//! and need four points between them and not six. A pair has corners A, B, C, D. Its first *half* is the triangle
//! ABC, and its second is BAD. A half that is missing has no stiffness.
//!
//! Eight pairs go at a time. A patch's points are copied into a small table and indexed by 16 bits, which needs neither
//! bounds checks nor `unsafe`. A kernel runs in short stages, because one long chain of dependent operations leaves the
//! processor idle. Data is prefetched a few blocks ahead, which saves a fifth on a mesh that is larger than the cache.
//! Substeps go through the patches forwards and backwards by turns, and so start on what is still in the cache. Fused
//! multiply-add would save instructions, but gives other bytes on processors without it.

pub(super) mod bending;
pub(super) mod membrane;
#[cfg(test)]
mod tests;
pub(super) mod weave;

use crate::compute::{LANES, Lanes, Slot, Table, V3};

/// How many blocks ahead the slow kernels ask for their data: about as long as memory takes to answer.
pub(super) const LOOK_AHEAD: usize = 3;

/// The slots of the corners A, B, C and D of each pair in a block.
pub(super) type Corners = [[Slot; LANES]; 4];

/// A seat's block, half and lane.
pub(super) fn locate(seat: usize) -> (usize, usize, usize) {
    (seat / (2 * LANES), seat / LANES % 2, seat % LANES)
}

/// The vectors from A to B, C and D.
#[inline(always)]
fn spokes<L: Lanes>(lanes: L, points: &Table, corners: &Corners, lane: usize) -> [V3<L::Real>; 3] {
    let a = lanes.gather(points, &corners[0], lane);
    [
        lanes.gather(points, &corners[1], lane) - a,
        lanes.gather(points, &corners[2], lane) - a,
        lanes.gather(points, &corners[3], lane) - a,
    ]
}

/// Adds what `at_corners` gives for each lane to its A, B, C and D: corner after corner, whatever the width.
#[inline(always)]
fn add_to_corners<L: Lanes>(
    lanes: L,
    table: &mut Table,
    corners: &Corners,
    mut at_corners: impl FnMut(usize) -> [V3<L::Real>; 4],
) {
    let mut values = [[V3::splat(lanes, glam::Vec3::ZERO); 4]; LANES];
    for lane in lanes.starts() {
        values[lane] = at_corners(lane);
    }
    add_to_corner(lanes, table, corners, &values, 2);
    add_to_corner(lanes, table, corners, &values, 3);
    add_to_corner(lanes, table, corners, &values, 1);
    add_to_corner(lanes, table, corners, &values, 0);
}

/// Called four times and not from a loop, which the compiler would not unroll.
#[inline(always)]
fn add_to_corner<L: Lanes>(
    lanes: L,
    table: &mut Table,
    corners: &Corners,
    values: &[[V3<L::Real>; 4]; LANES],
    corner: usize,
) {
    for lane in lanes.starts() {
        lanes.scatter_add(values[lane][corner], table, &corners[corner], lane);
    }
}
