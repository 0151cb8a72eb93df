//! Stretch and shear: two families of yarn in a co-rotated film.
//!
//! A triangle's deformation `F` is a rotation `R` after a stretch. With the metric `C = FᵀF` and the area ratio
//! `J = √det C`, its distance from the nearest rotation is in closed form:
//!
//! ```text
//! |F - R|² = tr C - 2 t + 2,    t = √(tr C + 2 J).
//! ```
//!
//! The film's energy is the shear stiffness times that (Chao, Pinkall, Sanan and Schröder 2010, *A simple geometric
//! model for elastic deformations*). Warp and weft add springs on their own lengths, and a product of the two gives
//! the Poisson ratio. At small strain this is any orthotropic sheet; at large strain a weave shears like a trellis.
//!
//! The force is linear in position, plus terms that are bounded however the triangle is drawn out or crushed. So its
//! stiffness has a bound, and a substep that carries that stays stable. What a weave adds to this is in [`weave`].
//!
//! Damping makes the fabric a standard linear solid: it answers a sudden strain more stiffly, and then the extra
//! stress relaxes away (Simo 1987). Unlike a viscous force, that is stable for any step.

use bytemuck::Zeroable;

use super::weave::{self, Slip, Weave};
use super::{Corners, add_to_corners, spokes};
use crate::compute::{Lanes, One, Real, Row, Table, V3};
use crate::scene::Fabric;

/// `J²` is blended with this share of `(tr C / 2)²`, which equals it to first order at rest. That keeps the energy
/// smooth where a triangle is crushed or drawn out to a line.
const CRUSH_GUARD: f32 = 0.01;
/// Added to squared lengths and to `J²`, for a triangle that is crushed to a point. It is below the rounding of 1.
const POINT_GUARD: f32 = 1e-8;
/// Compression beyond this strain does not relax. Relaxed compression stiffens a triangle when it springs back.
const MOST_RELAXED_COMPRESSION: f32 = 0.1;

/// Blocks that go through each stage together.
///
/// From its points to its forces, a triangle is one chain of dependent operations, too long for a processor to see
/// past. In stages, each loop is short enough for several blocks to be under way at once.
const RUN: usize = 8;

/// What one half of each pair needs in every substep. Its frame has x along AB, and y towards its third corner.
///
/// Stiffnesses and stresses are times its area, in N m. Symmetric tensors are (xx, yy, xy).
#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Membrane {
    /// `[a, b, d]` in 1/m: the columns of `F` are `a AB` and `b AB + d AC`.
    pub inverse_shape: [Row; 3],
    /// The cosine and the sine of twice the warp's angle, both halved.
    pub grain: [Row; 2],
    /// Sudden stiffness: what warp and weft add to the film's, their coupling, and the film's own.
    pub stiffness: [Row; 4],
    /// The stress that has relaxed away; see [`relaxed_stress`].
    pub relaxed: [Row; 3],
}

/// What one half of each pair needs once a batch.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct StressState {
    /// The share of a lasting stress that relaxes away.
    pub creep: Row,
    /// The stress that has relaxed, along and between the yarns and over their stiffness: so it stays in proportion
    /// when a tear or a key changes that.
    pub relaxed_strain: [Row; 3],
    /// Tension times area, in N m, below which none of its corners can tear.
    pub tear_threshold: Row,
    /// The last force per length at rest, times area, in N m.
    pub stress: [Row; 3],
    /// In 1/m². Zero if its tension is no load on the cloth, because it is pinned all round.
    pub per_area: Row,
    pub slip: Slip,
}

/// What passes from stage to stage, for one half of each pair in a block.
#[derive(Clone, Copy, Zeroable)]
struct Intermediate {
    /// The second column of `F`.
    across: [Row; 3],
    /// `C`.
    metric: [Row; 3],
    /// See [`terms`]; then the force on B along AB and along `across`, and the same for the third corner.
    numbers: [Row; 4],
    /// The stress between the yarns.
    shear: Row,
}

/// Working memory for a run of blocks.
#[derive(Zeroable)]
pub(crate) struct Stages {
    edges: [[Row; 3]; RUN],
    halves: [[Intermediate; 2]; RUN],
}

/// The numbers of `Membrane::stiffness` that give a fabric's lasting stiffness at small strain, in N/m.
pub(crate) fn yarns_and_film(fabric: &Fabric) -> [f64; 4] {
    let [warp, weft] = fabric.stretch.map(|free| free.toe / (1.0 - fabric.poisson.powi(2)));
    let shear = fabric.shear.toe * fabric.film_share();
    // The crush guard takes its share from the film's resistance to shear, but not from that to a change of area.
    let film = shear / (1.0 - f64::from(CRUSH_GUARD));
    let (along, between) = (film + shear, film - shear);
    [warp - along, weft - along, fabric.poisson * (warp * weft).sqrt() - between, 2.0 * film]
}

#[inline(always)]
fn load_four<L: Lanes>(lanes: L, [a, b, c, d]: &[Row; 4], lane: usize) -> [L::Real; 4] {
    [lanes.load(a, lane), lanes.load(b, lane), lanes.load(c, lane), lanes.load(d, lane)]
}

#[inline(always)]
fn store_four<L: Lanes>(lanes: L, values: [L::Real; 4], rows: &mut [Row; 4], lane: usize) {
    for (value, row) in values.into_iter().zip(rows) {
        lanes.store(value, row, lane);
    }
}

/// The second column of `F`, and `C`. `spoke` runs from A to the third corner.
#[inline(always)]
fn deformation<R: Real>(V3 { x: a, y: b, z: d }: V3<R>, edge: V3<R>, spoke: V3<R>) -> [V3<R>; 2] {
    let across = edge * b + spoke * d;
    [across, V3::new(edge.dot(edge) * (a * a), across.dot(across), edge.dot(across) * a)]
}

/// `J` and `t`.
#[inline(always)]
fn invariants<R: Real>(V3 { x: xx, y: yy, z: xy }: V3<R>) -> [R; 2] {
    let trace = xx + yy;
    let j = ((xx * yy - xy * xy) * (1.0 - CRUSH_GUARD) + (trace * trace * (CRUSH_GUARD / 4.0) + POINT_GUARD)).root();
    [j, (trace + (j + j)).root()]
}

/// The lengths of warp and weft over those at rest, and their dot product.
#[inline(always)]
fn yarns<L: Lanes>(lanes: L, membrane: &Membrane, lane: usize, metric: V3<L::Real>) -> V3<L::Real> {
    let (along_yarns, least) = (swap_frame(lanes, membrane, lane, metric), lanes.splat(POINT_GUARD));
    V3::new(along_yarns.x.at_least(least).root(), along_yarns.y.at_least(least).root(), along_yarns.z)
}

/// All that takes a root or a division: the warp's and the weft's tension over their length, and the film's stiffness
/// over `t` and over `J t`. Then the stress between the yarns. Without a `weave`, it is a film with linear yarns.
#[inline(always)]
fn terms<L: Lanes>(
    lanes: L,
    (membrane, weave): (&Membrane, Option<&Weave>),
    lane: usize,
    metric: V3<L::Real>,
) -> ([L::Real; 4], L::Real) {
    let (V3 { x: warp, y: weft, z: dot }, one) = (yarns(lanes, membrane, lane, metric), lanes.splat(1.0));
    let [j, t] = invariants(metric);
    let [k_warp, k_weft, coupling, k_film] = load_four(lanes, &membrane.stiffness, lane);
    let (strains, yarns, film) = ([warp - 1.0, weft - 1.0], warp * weft, j * t);
    let (per_all, tension) = if let Some(weave) = weave {
        let per_more = one / (yarns * film * (warp + weft));
        let per_sum = per_more * (yarns * film);
        (per_more * (warp + weft), weave.stress(lanes, lane, [k_warp, k_weft], strains, [dot, per_sum]))
    } else {
        (one / (yarns * film), V3::new(k_warp * strains[0], k_weft * strains[1], lanes.splat(0.0)))
    };
    let (per_yarns, film_per_jt) = (per_all * film, k_film * (per_all * yarns));
    let terms = [
        (tension.x + coupling * strains[1].at_most(one)) * (per_yarns * weft),
        (tension.y + coupling * strains[0].at_most(one)) * (per_yarns * warp),
        film_per_jt * j,
        film_per_jt,
    ];
    (terms, tension.z)
}

/// The sudden stress `2 dE/dC` (the second Piola-Kirchhoff stress).
#[inline(always)]
fn stress<L: Lanes>(
    lanes: L,
    membrane: &Membrane,
    lane: usize,
    metric: V3<L::Real>,
    ([warp, weft, per_t, per_jt], shear): ([L::Real; 4], L::Real),
) -> V3<L::Real> {
    let yarns = swap_frame(lanes, membrane, lane, V3::new(warp, weft, shear));
    let guard = per_jt * ((metric.x + metric.y) * (CRUSH_GUARD / 2.0));
    let (even, adjugate) = (lanes.load(&membrane.stiffness[3], lane) - per_t - guard, per_jt * (1.0 - CRUSH_GUARD));
    yarns + V3::new(even - adjugate * metric.y, even - adjugate * metric.x, adjugate * metric.z)
}

#[inline(always)]
fn pulls<L: Lanes>(lanes: L, membrane: &Membrane, half: &Intermediate, lane: usize) -> [L::Real; 4] {
    let terms = (load_four(lanes, &half.numbers, lane), lanes.load(&half.shear, lane));
    let sudden = stress(lanes, membrane, lane, V3::load(lanes, &half.metric, lane), terms);
    let V3 { x: xx, y: yy, z: xy } = V3::load(lanes, &membrane.relaxed, lane) - sudden;
    let V3 { x: a, y: b, z: d } = V3::load(lanes, &membrane.inverse_shape, lane);
    let a_xy = a * xy;
    [a * a * xx + b * a_xy, a_xy + b * yy, d * a_xy, d * yy]
}

#[inline(always)]
fn store_terms<L: Lanes>(lanes: L, fabric: (&Membrane, Option<&Weave>), half: &mut Intermediate) {
    for lane in lanes.starts() {
        let (numbers, shear) = terms(lanes, fabric, lane, V3::load(lanes, &half.metric, lane));
        store_four(lanes, numbers, &mut half.numbers, lane);
        lanes.store(shear, &mut half.shear, lane);
    }
}

/// The forces on A, B, C and D.
#[inline(always)]
fn corner_forces<L: Lanes>(
    lanes: L,
    edge: &[Row; 3],
    [first, second]: &[Intermediate; 2],
    lane: usize,
) -> [V3<L::Real>; 4] {
    let edge = V3::load(lanes, edge, lane);
    let (towards_c, towards_d) = (V3::load(lanes, &first.across, lane), V3::load(lanes, &second.across, lane));
    let (p, q) = (load_four(lanes, &first.numbers, lane), load_four(lanes, &second.numbers, lane));
    let on_b = edge * (p[0] + q[0]) + towards_c * p[1] + towards_d * q[1];
    let (on_c, on_d) = (edge * p[2] + towards_c * p[3], edge * q[2] + towards_d * q[3]);
    [(on_b + on_c + on_d).reversed(), on_b, on_c, on_d]
}

/// Adds the forces of stretch and shear, in N. A plain film needs no `weaves`. `meanwhile` is called with each block's
/// index, so that the caller can
/// have its next data fetched while the arithmetic goes on.
#[inline(always)]
pub(crate) fn add_forces<L: Lanes>(
    lanes: L,
    (corners, membranes): (&[Corners], &[[Membrane; 2]]),
    weaves: Option<&[[Weave; 2]]>,
    points: &Table,
    Stages { edges, halves }: &mut Stages,
    forces: &mut Table,
    meanwhile: impl Fn(usize),
) {
    let (all_corners, all_halves) = (corners, membranes.as_flattened());
    for (first, (corners, membranes)) in (0..).step_by(RUN).zip(corners.chunks(RUN).zip(membranes.chunks(RUN))) {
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
        for ((membrane, half), index) in membranes.as_flattened().iter().zip(halves.as_flattened_mut()).zip(2 * first..)
        {
            lanes.prefetch(all_halves.get(index + 2 * RUN));
            if let Some(weaves) = weaves.map(<[_]>::as_flattened) {
                lanes.prefetch(weaves.get(index + 2 * RUN));
                store_terms(lanes, (membrane, Some(&weaves[index])), half);
            } else {
                store_terms(lanes, (membrane, None), half);
            }
        }
        for (membrane, half) in membranes.as_flattened().iter().zip(halves.as_flattened_mut()) {
            for lane in lanes.starts() {
                store_four(lanes, pulls(lanes, membrane, half, lane), &mut half.numbers, lane);
            }
        }
        for (((corners, edge), halves), block) in corners.iter().zip(&*edges).zip(&*halves).zip(first..) {
            lanes.prefetch(all_corners.get(block + RUN));
            meanwhile(block);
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

/// A symmetric tensor's mean, and how far its two principal values lie from that.
#[inline(always)]
fn mohr_circle<R: Real>(V3 { x: xx, y: yy, z: xy }: V3<R>) -> [R; 2] {
    let half_gap = (xx - yy) * 0.5;
    [(xx + yy) * 0.5, (half_gap * half_gap + xy * xy).root()]
}

/// Lets one half's yarns slip, records its stress, and relaxes that by the share `relaxing` of what is left to relax. The
/// vectors are AB and that from A to its third corner. Adds each lane's area times the fourth power of its tension to
/// `load`. Returns whether any lane is past its tear threshold.
#[inline(always)]
pub(crate) fn measure_and_relax<L: Lanes>(
    lanes: L,
    (membrane, weave, state): (&mut Membrane, &mut Weave, &mut StressState),
    [edge, spoke]: [&[Row; 3]; 2],
    relaxing: f32,
    load: &mut Row,
) -> bool {
    let mut overloaded = false;
    for lane in lanes.starts() {
        let (edge, spoke) = (V3::load(lanes, edge, lane), V3::load(lanes, spoke, lane));
        let [_, metric] = deformation(V3::load(lanes, &membrane.inverse_shape, lane), edge, spoke);
        weave::slip(lanes, weave, &mut state.slip, lane, yarns(lanes, membrane, lane, metric));
        let sudden = stress(lanes, membrane, lane, metric, terms(lanes, (membrane, Some(weave)), lane, metric));
        let relaxed = V3::load(lanes, &membrane.relaxed, lane);

        // Force per length at rest is the symmetric product of the stress and the stretch, (C + J) / t.
        let [j, t] = invariants(metric);
        let (s, now) = (V3::new(metric.x + j, metric.y + j, metric.z) * (lanes.splat(1.0) / t), sudden - relaxed);
        let skew = (s.z * (now.x + now.y) + now.z * (s.x + s.y)) * 0.5;
        let tension = V3::new(s.x * now.x + s.z * now.z, s.y * now.y + s.z * now.z, skew);
        tension.store(lanes, &mut state.stress, lane);
        let [mean, radius] = mohr_circle(tension);
        overloaded |= (mean + radius).any_above(lanes.load(&state.tear_threshold, lane));
        let largest = (mean + radius) * lanes.load(&state.per_area, lane);
        lanes.store(lanes.load(load, lane) + (mean + radius) * largest * (largest * largest), load, lane);

        let strain = relaxable(lanes, (membrane, weave, state), lane, swap_frame(lanes, membrane, lane, sudden))
            .divided_by(yarn_stiffness(lanes, membrane, lane));
        let (goal, old) = (strain * lanes.load(&state.creep, lane), V3::load(lanes, &state.relaxed_strain, lane));
        (old + (goal - old) * lanes.splat(relaxing)).store(lanes, &mut state.relaxed_strain, lane);
        relaxed_stress(lanes, (membrane, weave, state), lane);
    }
    overloaded
}

/// That of one `lane`, given the vectors from A to B and to its third corner.
pub(crate) fn sudden_stress(
    (membrane, weave, _): (&mut Membrane, &mut Weave, &mut StressState),
    lane: usize,
    [edge, spoke]: [V3<f32>; 2],
) -> V3<f32> {
    let [_, metric] = deformation(V3::load(One, &membrane.inverse_shape, lane), edge, spoke);
    stress(One, membrane, lane, metric, terms(One, (membrane, Some(weave)), lane, metric))
}

/// Lets a sudden `change` of stress count as relaxed, so that it comes on slowly and does not ring.
pub(crate) fn cushion(
    (membrane, weave, state): (&mut Membrane, &mut Weave, &mut StressState),
    lane: usize,
    change: V3<f32>,
) {
    let relaxed = V3::load(One, &membrane.relaxed, lane) + change;
    // Slack yarns could not hold a relaxed compression back, and it would crush them. So only tension counts there.
    let [mean, radius] = mohr_circle(relaxed);
    let relaxed = if weave.has_slack(lane) && mean < radius {
        let (half, deviator) = ((mean + radius).max(0.0) / 2.0, relaxed - V3::new(mean, mean, 0.0));
        (V3::new(1.0, 1.0, 0.0) + deviator * radius.max(f32::MIN_POSITIVE).recip()) * half
    } else {
        relaxed
    };
    let stress = relaxable(One, (membrane, weave, state), lane, swap_frame(One, membrane, lane, relaxed));
    stress.divided_by(yarn_stiffness(One, membrane, lane)).store(One, &mut state.relaxed_strain, lane);
    relaxed_stress(One, (membrane, weave, state), lane);
}

/// As much of a `stress` in the yarns' frame as may be relaxed. Were more to relax than the stiffness with which they meet
/// a lasting pull, the triangle would push itself apart.
#[inline(always)]
fn relaxable<L: Lanes>(
    lanes: L,
    (membrane, weave, state): (&Membrane, &Weave, &StressState),
    lane: usize,
    stress: V3<L::Real>,
) -> V3<L::Real> {
    let (toe, [warp, weft]) = (yarn_stiffness(lanes, membrane, lane), weave.stiffening(lanes, &state.slip, lane));
    let (warp, weft, one) = (toe.x + warp, toe.y + weft, lanes.splat(1.0));
    let between = (warp.root() * weft.root()).at_least(toe.z);
    let [mean, radius] = mohr_circle(stress.divided_by(V3::new(warp, weft, between)));
    stress * (one / (mean + radius).at_least((radius - mean) * (1.0 / MOST_RELAXED_COMPRESSION)).at_least(one))
}

/// Takes a tensor from the triangle's frame to the yarns', or back: it is a reflection, and so its own inverse.
#[inline(always)]
fn swap_frame<L: Lanes>(lanes: L, membrane: &Membrane, lane: usize, tensor: V3<L::Real>) -> V3<L::Real> {
    let (cos, sin) = (lanes.load(&membrane.grain[0], lane), lanes.load(&membrane.grain[1], lane));
    let (mean, gap, shear) = ((tensor.x + tensor.y) * 0.5, tensor.x - tensor.y, tensor.z + tensor.z);
    let lean = gap * cos + shear * sin;
    V3::new(mean + lean, mean - lean, gap * sin - shear * cos)
}

/// At small strain: the stiffness along the warp, along the weft, and their geometric mean. Never zero.
#[inline(always)]
fn yarn_stiffness<L: Lanes>(lanes: L, membrane: &Membrane, lane: usize) -> V3<L::Real> {
    let ([warp, weft, _, film], least) = (load_four(lanes, &membrane.stiffness, lane), lanes.splat(f32::MIN_POSITIVE));
    let (warp, weft) = ((warp + film).at_least(least), (weft + film).at_least(least));
    V3::new(warp, weft, (warp.root() * weft.root()).at_least(least))
}

/// Renews `Membrane::relaxed` from the state's strain and the stiffness.
#[inline(always)]
pub(crate) fn relaxed_stress<L: Lanes>(
    lanes: L,
    (membrane, weave, state): (&mut Membrane, &Weave, &StressState),
    lane: usize,
) {
    let (strain, stiffness) = (V3::load(lanes, &state.relaxed_strain, lane), yarn_stiffness(lanes, membrane, lane));
    let along_yarns = V3::new(strain.x * stiffness.x, strain.y * stiffness.y, strain.z * stiffness.z);
    // A tear or a lighter load may have taken the top off its curves.
    let along_yarns = relaxable(lanes, (membrane, weave, state), lane, along_yarns);
    swap_frame(lanes, membrane, lane, along_yarns).store(lanes, &mut membrane.relaxed, lane);
}
