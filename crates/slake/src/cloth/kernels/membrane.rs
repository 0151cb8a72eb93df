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

use super::{Corners, spokes};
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

/// A triangle's state, and the terms that its forces share with it.
struct Strained<R> {
    /// The second column of `F`.
    across: V3<R>,
    /// `C`, as (xx, yy, xy).
    metric: [R; 3],
    /// `S`, as (xx, yy, xy).
    stretch: [R; 3],
    /// Stress times area, as (xx, yy, xy).
    stress: [R; 3],
    per_t: R,
    per_j: R,
}

/// `edge` is AB, `edge_squared` its squared length, and `spoke` runs from A to the third corner.
#[inline(always)]
fn strained<L: Lanes>(
    lanes: L,
    membrane: &Membrane,
    lane: usize,
    (edge, edge_squared): (V3<L::Real>, L::Real),
    spoke: V3<L::Real>,
) -> Strained<L::Real> {
    let V3 { x: a, y: b, z: d } = V3::load(lanes, &membrane.inverse_shape, lane);
    let across = edge * b + spoke * d;
    let (xx, yy, xy) = (edge_squared * (a * a), across.dot(across), edge.dot(across) * a);
    let j = ((xx * yy - xy * xy).magnitude() * (1.0 - CRUSH_GUARD) + CRUSH_GUARD).root();
    let (xx_j, yy_j) = (xx + j, yy + j);
    let t = (xx_j + yy_j).root();
    let per_jt = lanes.splat(1.0) / (j * t);
    let per_t = per_jt * j;
    let stretch = [xx_j * per_t, yy_j * per_t, xy * per_t];

    let strain =
        V3::new(stretch[0] - 1.0, stretch[1] - 1.0, stretch[2] + stretch[2]) - V3::load(lanes, &membrane.crept, lane);
    let k = &membrane.stiffness;
    let (k01, k02, k12) = (lanes.load(&k[3], lane), lanes.load(&k[4], lane), lanes.load(&k[5], lane));
    let stress = [
        strain.dot(V3::new(lanes.load(&k[0], lane), k01, k02)),
        strain.dot(V3::new(k01, lanes.load(&k[1], lane), k12)),
        strain.dot(V3::new(k02, k12, lanes.load(&k[2], lane))),
    ];
    Strained { across, metric: [xx, yy, xy], stretch, stress, per_t, per_j: per_jt * t }
}

/// The forces on B and on the third corner.
#[inline(always)]
fn pull<L: Lanes>(
    lanes: L,
    membrane: &Membrane,
    lane: usize,
    edge: V3<L::Real>,
    state: &Strained<L::Real>,
) -> [V3<L::Real>; 2] {
    let Strained { across, metric: c, stretch: s, stress, per_t, per_j } = *state;
    // The chain rule through S, J and t gives -2 dE/dC = q I - p adj C - 2 stress / t.
    let (xx, yy, xy) = (stress[0] * per_t, stress[1] * per_t, stress[2] * per_t);
    let shear = xy + xy;
    let q = (xx * s[0] + yy * s[1] + shear * s[2]) * per_t;
    let p = (xx + yy - q) * (per_j * (1.0 - CRUSH_GUARD));
    let (xx, yy, xy) = (q - p * c[1] - (xx + xx), q - p * c[0] - (yy + yy), p * c[2] - shear);

    let V3 { x: a, y: b, z: d } = V3::load(lanes, &membrane.inverse_shape, lane);
    let a_xy = a * xy;
    let on_b = edge * (a * (a * xx + b * xy)) + across * (a_xy + b * yy);
    [on_b, edge * (d * a_xy) + across * (d * yy)]
}

/// Adds the forces of stretch and shear, in N.
#[inline(always)]
pub(in crate::cloth) fn add_forces<L: Lanes>(
    lanes: L,
    corners: &[Corners],
    membranes: &[[Membrane; 2]],
    points: &Table,
    forces: &mut Table,
) {
    for (corners, [first, second]) in corners.iter().zip(membranes) {
        for lane in lanes.starts() {
            let [edge, to_c, to_d] = spokes(lanes, points, corners, lane);
            let shared = (edge, edge.dot(edge));
            let states = [strained(lanes, first, lane, shared, to_c), strained(lanes, second, lane, shared, to_d)];
            let [first_on_b, on_c] = pull(lanes, first, lane, edge, &states[0]);
            let [second_on_b, on_d] = pull(lanes, second, lane, edge, &states[1]);
            let on_b = first_on_b + second_on_b;
            lanes.scatter_add([(on_b + on_c + on_d).reversed(), on_b, on_c, on_d], forces, corners, lane);
        }
    }
}

/// Records one half's stress, and lets its natural shape close the share `relaxed` of its lag. `spokes` are AB and
/// the vector to its third corner. Returns whether any lane is past its alarm.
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
        let Strained { stretch: s, stress: [xx, yy, xy], .. } =
            strained(lanes, membrane, lane, (edge, edge.dot(edge)), spoke);
        V3::new(xx, yy, xy).store(lanes, &mut gauge.stress, lane);
        let half_gap = (xx - yy) * 0.5;
        let largest = (xx + yy) * 0.5 + (half_gap * half_gap + xy * xy).root();
        alarmed |= largest.any_above(lanes.load(&gauge.alarm, lane));

        let goal = V3::new(s[0] - 1.0, s[1] - 1.0, s[2] + s[2]) * lanes.load(&gauge.creep, lane);
        let crept = V3::load(lanes, &membrane.crept, lane);
        (crept + (goal - crept) * lanes.splat(relaxed)).store(lanes, &mut membrane.crept, lane);
    }
    alarmed
}
