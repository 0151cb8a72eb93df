//! Stretch and shear: a co-rotated, orthotropic triangle.
//!
//! A triangle's deformation `F = R S` is a rotation after a symmetric stretch. The strain is `S - I`, and stress is
//! linear in it, so stiffness does not grow with strain and a substep that is stable at rest stays so (Etzmuss,
//! Keckeisen and Strasser 2003, *A fast finite element solution for cloth modelling*). In two dimensions `S` is in
//! closed form. With the metric `C = FᵀF` and the area ratio `J = √det C`,
//!
//! ```text
//! S = (C + J I) / t,    t = √(tr C + 2 J).
//! ```
//!
//! Forces are the exact gradient of the energy through this formula, so they add neither momentum, spin nor energy.
//!
//! Damping makes the fabric a standard linear solid: it answers a sudden strain more stiffly, and then its natural
//! shape creeps part of the way after. Unlike a viscous force, that is stable for any step.

use bytemuck::Zeroable;

use super::{Corners, add_to_corners, spokes, symmetric_product};
use crate::compute::{Lanes, Real, Row, Table, V3};

/// `J²` is blended with this share of 1, so that a triangle crushed to a line has a smooth, finite energy.
const CRUSH_GUARD: f32 = 0.005;

/// What one half of each pair needs in every substep. Its frame has x along AB, and y towards its third corner.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(in crate::cloth) struct Membrane {
    /// `[a, b, d]` in 1/m: the columns of `F` are `a AB` and `b AB + d AC`.
    pub inverse_shape: [Row; 3],
    /// Sudden stiffness times area, in N m, on the strains (xx, yy, 2 xy). Entries 00, 11, 22, 01, 02, 12.
    pub stiffness: [Row; 6],
    /// The strains (xx, yy, 2 xy) to which the natural shape has crept.
    pub crept: [Row; 3],
}

/// What one half of each pair needs once a batch.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(in crate::cloth) struct Gauge {
    /// The share of a lasting strain that the natural shape takes up.
    pub creep: Row,
    /// Tension times area, in N m, below which none of its corners can tear.
    pub alarm: Row,
    /// The last stress (xx, yy, xy) times area, in N m.
    pub stress: [Row; 3],
}

/// Blocks that go through each stage together.
///
/// From its points to its forces, a triangle is one chain of dependent operations, too long for a processor to see
/// past. In stages, each loop is short enough for several blocks to be under way at once.
const RUN: usize = 8;

/// What passes from stage to stage, for one half of each pair in a block.
#[derive(Clone, Copy, Zeroable)]
struct Passing {
    /// The second column of `F`.
    across: [Row; 3],
    /// `C`, as (xx, yy, xy).
    metric: [Row; 3],
    /// `J`, `1 / t` and `1 / J`.
    roots: [Row; 3],
    /// The force on B along AB, and along `across`; then the same for the third corner.
    pulls: [Row; 4],
}

/// Working memory for a run of blocks.
#[derive(Zeroable)]
pub(in crate::cloth) struct Stages {
    edges: [[Row; 3]; RUN],
    halves: [[Passing; 2]; RUN],
}

/// The second column of `F`, and `C`. `spoke` runs from A to the third corner.
#[inline(always)]
fn deformation<R: Real>(inverse_shape: V3<R>, edge: V3<R>, spoke: V3<R>) -> [V3<R>; 2] {
    let V3 { x: a, y: b, z: d } = inverse_shape;
    let across = edge * b + spoke * d;
    [across, V3::new(edge.dot(edge) * (a * a), across.dot(across), edge.dot(across) * a)]
}

/// `J`, `1 / t` and `1 / J`.
#[inline(always)]
fn roots<R: Real>(V3 { x: xx, y: yy, z: xy }: V3<R>) -> V3<R> {
    let j = ((xx * yy - xy * xy).magnitude() * (1.0 - CRUSH_GUARD) + CRUSH_GUARD).root();
    let t = (xx + yy + (j + j)).root();
    let per_jt = j.constant(1.0) / (j * t);
    V3::new(j, per_jt * j, per_jt * t)
}

/// `S` as (xx, yy, 2 xy).
#[inline(always)]
fn stretch<R: Real>(metric: V3<R>, V3 { x: j, y: per_t, .. }: V3<R>) -> V3<R> {
    V3::new(metric.x + j, metric.y + j, metric.z + metric.z) * per_t
}

#[inline(always)]
fn strain<R: Real>(stretch: V3<R>) -> V3<R> {
    V3::new(stretch.x - 1.0, stretch.y - 1.0, stretch.z)
}

/// Stress times area, as (xx, yy, xy).
#[inline(always)]
fn stress<L: Lanes>(lanes: L, membrane: &Membrane, lane: usize, stretch: V3<L::Real>) -> V3<L::Real> {
    symmetric_product(lanes, &membrane.stiffness, lane, strain(stretch) - V3::load(lanes, &membrane.crept, lane))
}

#[inline(always)]
fn find_pulls<L: Lanes>(lanes: L, membrane: &Membrane, half: &mut Passing, lane: usize) {
    let (metric, roots) = (V3::load(lanes, &half.metric, lane), V3::load(lanes, &half.roots, lane));
    let (stretch, per_t, per_j) = (stretch(metric, roots), roots.y, roots.z);
    // The chain rule through S, J and t gives -2 dE/dC = q I - p adj C - 2 stress / t.
    let scaled = stress(lanes, membrane, lane, stretch) * per_t;
    let q = scaled.dot(stretch) * per_t;
    let p = (scaled.x + scaled.y - q) * (per_j * (1.0 - CRUSH_GUARD));
    let twice = scaled + scaled;
    let (xx, yy, xy) = (q - twice.x - p * metric.y, q - twice.y - p * metric.x, p * metric.z - twice.z);

    let V3 { x: a, y: b, z: d } = V3::load(lanes, &membrane.inverse_shape, lane);
    let a_xy = a * xy;
    lanes.store(a * a * xx + b * a_xy, &mut half.pulls[0], lane);
    lanes.store(a_xy + b * yy, &mut half.pulls[1], lane);
    lanes.store(d * a_xy, &mut half.pulls[2], lane);
    lanes.store(d * yy, &mut half.pulls[3], lane);
}

/// The forces on A, B, C and D.
#[inline(always)]
fn corner_forces<L: Lanes>(lanes: L, edge: &[Row; 3], [first, second]: &[Passing; 2], lane: usize) -> [V3<L::Real>; 4] {
    let (edge, across) =
        (V3::load(lanes, edge, lane), [V3::load(lanes, &first.across, lane), V3::load(lanes, &second.across, lane)]);
    let (p, q) = (&first.pulls, &second.pulls);
    let on_b = edge * (lanes.load(&p[0], lane) + lanes.load(&q[0], lane))
        + across[0] * lanes.load(&p[1], lane)
        + across[1] * lanes.load(&q[1], lane);
    let on_c = edge * lanes.load(&p[2], lane) + across[0] * lanes.load(&p[3], lane);
    let on_d = edge * lanes.load(&q[2], lane) + across[1] * lanes.load(&q[3], lane);
    [(on_b + on_c + on_d).reversed(), on_b, on_c, on_d]
}

/// Adds the forces of stretch and shear, in N.
#[inline(always)]
pub(in crate::cloth) fn add_forces<L: Lanes>(
    lanes: L,
    (corners, membranes): (&[Corners], &[[Membrane; 2]]),
    points: &Table,
    Stages { edges, halves }: &mut Stages,
    forces: &mut Table,
) {
    for (corners, membranes) in corners.chunks(RUN).zip(membranes.chunks(RUN)) {
        for (((corners, membranes), edge), halves) in corners.iter().zip(membranes).zip(&mut *edges).zip(&mut *halves) {
            for lane in lanes.starts() {
                let spokes = spokes(lanes, points, corners, lane);
                spokes[0].store(lanes, edge, lane);
                for half in 0..2 {
                    let inverse_shape = V3::load(lanes, &membranes[half].inverse_shape, lane);
                    let [across, metric] = deformation(inverse_shape, spokes[0], spokes[1 + half]);
                    across.store(lanes, &mut halves[half].across, lane);
                    metric.store(lanes, &mut halves[half].metric, lane);
                }
            }
        }
        for half in halves[..corners.len()].as_flattened_mut() {
            for lane in lanes.starts() {
                roots(V3::load(lanes, &half.metric, lane)).store(lanes, &mut half.roots, lane);
            }
        }
        for (membrane, half) in membranes.as_flattened().iter().zip(halves.as_flattened_mut()) {
            for lane in lanes.starts() {
                find_pulls(lanes, membrane, half, lane);
            }
        }
        for ((corners, edge), halves) in corners.iter().zip(&*edges).zip(&*halves) {
            add_to_corners(
                lanes,
                forces,
                corners,
                #[inline(always)]
                |lane| corner_forces(lanes, edge, halves, lane),
            );
        }
    }
}

/// Records one half's stress, and lets its natural shape close the share `relaxed` of its lag. The vectors are AB and
/// that from A to its third corner. Returns whether any lane is past its alarm.
#[inline(always)]
pub(in crate::cloth) fn gauge<L: Lanes>(
    lanes: L,
    membrane: &mut Membrane,
    gauge: &mut Gauge,
    [edge, spoke]: [&[Row; 3]; 2],
    relaxed: f32,
) -> bool {
    let mut alarmed = false;
    for lane in lanes.starts() {
        let (edge, spoke) = (V3::load(lanes, edge, lane), V3::load(lanes, spoke, lane));
        let [_, metric] = deformation(V3::load(lanes, &membrane.inverse_shape, lane), edge, spoke);
        let stretch = stretch(metric, roots(metric));
        let stress = stress(lanes, membrane, lane, stretch);
        stress.store(lanes, &mut gauge.stress, lane);
        let half_gap = (stress.x - stress.y) * 0.5;
        let largest = (stress.x + stress.y) * 0.5 + (half_gap * half_gap + stress.z * stress.z).root();
        alarmed |= largest.any_above(lanes.load(&gauge.alarm, lane));

        let (goal, crept) = (strain(stretch) * lanes.load(&gauge.creep, lane), V3::load(lanes, &membrane.crept, lane));
        (crept + (goal - crept) * lanes.splat(relaxed)).store(lanes, &mut membrane.crept, lane);
    }
    alarmed
}
