//! Selective mass scaling: the finest modes of a mesh are made heavier, so that they do not set the step.
//!
//! The highest mode is a chequerboard that no real cloth has, and each halving of the edges doubles its frequency.
//! Making it softer would change how cloth hangs. Making it heavier changes nothing at rest, and next to nothing in any
//! motion that spans several edges (Olovsson, Simonsson and Unosson 2005, *Selective mass scaling for explicit finite
//! element analyses*).
//!
//! Let `A` be the mesh's Laplacian, weighted by stiffness and divided by mass. Its eigenvalues `λ` bound the squared
//! frequencies. Accelerations are smoothed by a polynomial `p(A)` that is 1 for long waves, and keeps `λ p(λ)` under
//! what the step can carry. Chebyshev's polynomials do that best: with `n - 1` passes over the vertices, the step can
//! be nearly `n` times as long (Carle, Hochbruck and Sturm 2020, *On leapfrog-Chebyshev schemes*). A pass costs a fifth
//! of a substep. Like `A`, smoothing keeps momentum.
//!
//! The solver of constraints knows the true masses only, and to meet one exactly with those would feed the heavy modes.
//! So it acts before the kick, and what it asks for is smoothed along with the forces. A constraint is then a stiff,
//! damped spring, and takes a part of what the step can carry.
//!
//! Built-in shapes still act last, so that what they hold cannot creep. The slow mean of their *reaction* is smoothed
//! too, and then taken off again. At rest all forces are thus smoothed alike, and balance just as they would have.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::kernels::{Corners, locate};
use crate::compute::{LANES, Lanes, Row, ScratchVec, Slot, Table};
use crate::dynamics::Substep;
use crate::particles::{Ghosts, Particles, PatchIndex, Points};

/// Substeps a second that scaling aims at. With fewer, stacks of contacts give way and rips run slowly.
const FEWEST_SUBSTEPS: f64 = 12_000.0;
/// The fewest substeps in which sound may cross a cloth. Smoothing then reaches over a hundredth of its size.
const CROSSING: f64 = 50.0;
/// The highest order. With more, folds that are several edges wide would be sluggish.
const HIGHEST_ORDER: u32 = 8;
/// Chebyshev's polynomial at `λ = 0`. With 1, some modes would stand still; with 2, all keep a third of the highest `λ
/// p(λ)`.
const AT_ZERO: f64 = 2.0;
/// The share of the way to its last reaction that a particle's mean goes in a substep. A mean that followed quickly
/// would feed the soft modes beside a contact.
const STEADYING: f32 = 1.0 / 512.0;
/// In m/s²: a mean fades to this and no further, since processors are slow with numbers that are nearly zero.
const FAINTEST: Vec4 = Vec4::new(1e-20, 1e-20, 1e-20, 0.0);
/// The share of the step's limit that constraints leave to stretch is the first, less the second over the squared
/// order.
const LEFT_TO_STRETCH: [f64; 2] = [0.69, 0.35];
/// What a pass costs, as a share of a substep.
const PASS_COST: f64 = 0.2;
/// The neighbours that a vertex has room for in its row.
const ROW: usize = 6;

/// How strongly a cloth's mass is scaled. The default is not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct MassScaling {
    /// One less than the order of its polynomial.
    pub passes: u32,
}

/// The coefficients of one pass: what it takes of the iterate before the last, of the last, of the accelerations, and
/// in s² of `A` times the last.
#[derive(Clone, Copy)]
pub(super) struct Pass([f32; 4]);

impl MassScaling {
    /// For a cloth that would otherwise need so many `substeps` a second, and that sound crosses in so many `seconds`.
    pub fn new(substeps: f64, seconds: f64) -> Self {
        let fewest = FEWEST_SUBSTEPS.max(CROSSING / seconds);
        let mut all = (1..HIGHEST_ORDER).rev().map(|passes| Self { passes });
        all.find(|it| substeps / it.gain().sqrt() >= fewest).unwrap_or_default()
    }

    pub fn is_valid(self) -> bool {
        self.passes < HIGHEST_ORDER
    }

    /// That of a substep, over one without scaling.
    pub fn cost(self) -> f64 {
        1.0 + PASS_COST * f64::from(self.passes)
    }

    /// The `θ` for which the polynomial's argument is `cosh θ` at `λ = 0`.
    fn angle(self) -> f64 {
        AT_ZERO.acosh() / f64::from(self.passes + 1)
    }

    /// How many times stiffer it lets the cloth be.
    pub fn gain(self) -> f64 {
        let left = LEFT_TO_STRETCH[0] - LEFT_TO_STRETCH[1] / f64::from(self.passes + 1).powi(2);
        if self.passes == 0 { 1.0 } else { left * self.reduction() }
    }

    /// How many times lower it makes the highest squared frequency.
    fn reduction(self) -> f64 {
        let (order, angle) = (f64::from(self.passes + 1), self.angle());
        let slope = order * (order * angle).sinh() / angle.sinh();
        slope * (angle.cosh() + 1.0) / (AT_ZERO + 1.0)
    }

    /// Chebyshev's iteration, for squared frequencies up to the `highest` in 1/s². The first iterate is the
    /// accelerations times the number that is returned.
    pub fn iteration(self, highest: f64) -> (f32, ScratchVec<Pass>) {
        let (angle, middle) = (self.angle(), highest * self.angle().cosh() / (self.angle().cosh() + 1.0));
        let first = highest / self.reduction() * AT_ZERO / (AT_ZERO + 1.0) / middle;
        let pass = |number: u32| {
            let [last, next] = [number, number + 1].map(|order| (f64::from(order) * angle).cosh());
            let weight = 2.0 * angle.cosh() * last / next;
            let before = if number == 1 { 0.0 } else { 1.0 - weight };
            Pass([before, weight, weight * first, -weight / middle].map(|it| it as f32))
        };
        (first as f32, (1..=self.passes).map(pass).collect())
    }
}

/// The rows of the Laplacian for two particles that follow each other. A vector register holds both their points.
#[derive(Clone, Copy, Default)]
struct RowPair {
    /// Those of the neighbours and then their sum, over the particle's mass, in 1/s². Each half of a `Row` has four.
    weights: [Row; 2],
    neighbours: [[Slot; 2]; ROW],
}

impl RowPair {
    /// The first particle is `half` 0. The sum is the `entry` after the last.
    fn weight(&mut self, half: usize, entry: usize) -> &mut f32 {
        &mut self.weights[entry / 4].0[4 * half + entry % 4]
    }
}

/// What one patch needs to smooth its accelerations.
#[derive(Default)]
pub(super) struct Smoother {
    /// For each seat, what its sides add to the Laplacian, in N/m.
    pub sides: Vec<[f32; 3]>,
    rows: Vec<RowPair>,
    /// Of each particle, in 1/kg. Zero if it is pinned, which smoothing takes for an endless mass. There are none while
    /// the rows are out of date.
    inverse_masses: Vec<f32>,
    /// The particle, neighbour and weight over mass of each entry that its row has no room for, in order.
    overflow: Vec<(usize, Slot, f32)>,
    /// The ghosts that those read, each with its slot.
    ghosts: Vec<(usize, PatchIndex)>,
    /// Before they are smoothed, in m/s².
    accelerations: Vec<Points>,
    /// Before the solver has acted, and later before the built-in shapes do. In m/s.
    velocities: Vec<Vec4>,
    /// The mean of what the built-in shapes have lately done to each particle, in m/s². Empty if none is near.
    pub reactions: Vec<Vec4>,
    /// Those of the vertices, kept for the wind.
    pub normals: Vec<Points>,
}

impl Smoother {
    pub fn set_sides(&mut self, seat: usize, weights: [f64; 3]) {
        self.sides.resize(self.sides.len().max(seat + 1), [0.0; 3]);
        self.sides[seat] = weights.map(|weight| weight as f32);
        self.forget_rows();
    }

    pub fn forget_rows(&mut self) {
        self.inverse_masses.clear();
    }

    /// Gathers the rows of particles with these `inverse_masses` in 1/kg, if they are out of date.
    pub fn renew(&mut self, corners: &[Corners], ghosts: &Ghosts, inverse_masses: impl ExactSizeIterator<Item = f32>) {
        let count = inverse_masses.len();
        if self.inverse_masses.len() == count {
            return;
        }
        self.inverse_masses.splice(.., inverse_masses);
        self.rows.splice(.., std::iter::repeat_n(RowPair::default(), count.div_ceil(2)));
        self.accelerations.resize(count.div_ceil(LANES), Points::default());
        _ = (self.overflow.drain(..), self.ghosts.drain(..));
        let mut lengths = vec![0; count];
        for (seat, weights) in self.sides.iter().enumerate() {
            let (block, half, lane) = locate(seat);
            let slots = [half, 1 - half, 2 + half].map(|corner| corners[block][corner][lane]);
            for (side, &weight) in weights.iter().enumerate().filter(|it| *it.1 != 0.0) {
                for [own, other] in
                    [[side, (side + 1) % 3], [(side + 1) % 3, side]].map(|ends| ends.map(|it| slots[it]))
                {
                    let Some(length) = lengths.get_mut(own.index()) else { continue };
                    let (rows, half) = (&mut self.rows[own.index() / 2], own.index() % 2);
                    let entry = rows.neighbours[..*length].iter().position(|it| it[half] == other).unwrap_or(*length);
                    let weight = weight * self.inverse_masses[own.index()];
                    *rows.weight(half, ROW) += weight;
                    let ghost = other.index().checked_sub(ghosts.first).map(|index| ghosts.homes[index]);
                    self.ghosts.extend(ghost.map(|home| (other.index(), home)));
                    if entry < ROW {
                        (rows.neighbours[entry][half], *length) = (other, (entry + 1).max(*length));
                        *rows.weight(half, entry) += weight;
                    } else {
                        self.overflow.push((own.index(), other, weight));
                    }
                }
            }
        }
        self.ghosts.sort_unstable_by_key(|ghost| ghost.0);
        self.ghosts.dedup();
        self.overflow.sort_by_key(|entry| (entry.0, entry.1.index()));
        self.overflow.dedup_by(|next, kept| ((next.0, next.1) == (kept.0, kept.1)).then(|| kept.2 += next.2).is_some());
    }

    /// Takes the `forces` of a `step` in N, before the solver acts.
    pub fn take_forces(&mut self, particles: &Particles, forces: &[Vec4], step: &Substep) {
        let (causes, gravity) = (forces.iter().zip(particles.inverse_masses()), step.gravity.extend(0.0));
        let accelerations = cast_slice_mut::<_, Vec4>(&mut self.accelerations);
        for (acceleration, (force, &inverse_mass)) in accelerations.iter_mut().zip(causes) {
            *acceleration = force * inverse_mass + gravity;
        }
        self.reactions.resize(if step.shapes.is_empty() { 0 } else { particles.len() }, Vec4::ZERO);
        accelerations.iter_mut().zip(&self.reactions).for_each(|(acceleration, reaction)| *acceleration += reaction);
        self.watch(particles);
    }

    /// Adds what the pins keep `dt` seconds of forces from doing to what each particle has `felt`, in m/s.
    pub fn measure_pins(&self, dt: f32, felt: &mut [Vec4]) {
        let particles = felt.iter_mut().zip(cast_slice::<_, Vec4>(&self.accelerations)).zip(&self.inverse_masses);
        particles.filter(|it| *it.1 == 0.0).for_each(|((felt, acceleration), _)| *felt -= acceleration * dt);
    }

    /// Takes back what the solver has done to the free particles, as an acceleration over `dt` seconds. Then writes the
    /// `first` iterate with its `factor`.
    pub fn begin(&mut self, particles: &mut Particles, dt: f32, factor: f32, first: &mut [Points]) {
        let velocities = particles.phase().1.iter_mut().zip(&self.velocities).zip(&self.inverse_masses);
        let accelerations = cast_slice_mut::<_, Vec4>(&mut self.accelerations).iter_mut();
        let results = accelerations.zip(cast_slice_mut::<_, Vec4>(first));
        for (((velocity, &before), &inverse_mass), (acceleration, first)) in velocities.zip(results) {
            if inverse_mass > 0.0 {
                *acceleration += (std::mem::replace(velocity, before) - before) * dt.recip();
            } else {
                *acceleration = Vec4::ZERO;
            }
            *first = *acceleration * factor;
        }
    }

    /// Fills a `table` with what the rows of this `patch` read of the `last` iterates of all patches.
    pub fn fetch(&self, patch: u32, last: &[Vec<Points>], table: &mut Table) {
        let of = |patch: u32| cast_slice::<_, Vec4>(&last[patch as usize]);
        table.points_mut()[..of(patch).len()].copy_from_slice(of(patch));
        self.ghosts.iter().for_each(|&(slot, home)| table.points_mut()[slot] = of(home.patch)[usize::from(home.index)]);
    }

    /// Writes the next iterate over the one before the `last`.
    #[inline(always)]
    pub fn smooth<L: Lanes>(
        &self,
        lanes: L,
        Pass([before, own, given, spread]): Pass,
        last: &Table,
        next: &mut [Points],
    ) {
        let inputs = cast_slice::<_, Row>(&self.accelerations).iter().zip(cast_slice::<_, Row>(last.points()));
        for ((rows, (acceleration, here)), next) in self.rows.iter().zip(inputs).zip(cast_slice_mut::<_, Row>(next)) {
            for lane in lanes.starts() {
                let [a, b, c, d] = lanes.spread(&rows.weights[0], lane);
                let [e, f, total, _] = lanes.spread(&rows.weights[1], lane);
                let mut pulls = [a, b, c, d, e, f];
                for (pull, slots) in pulls.iter_mut().zip(&rows.neighbours) {
                    *pull = lanes.gather_two(last, slots, lane) * *pull;
                }
                let pulls = (pulls[0] + pulls[1] + pulls[2]) + (pulls[3] + pulls[4] + pulls[5]);
                let here = lanes.load(here, lane);
                let kept = lanes.load(next, lane) * before + here * own + lanes.load(acceleration, lane) * given;
                lanes.store(kept + (here * total - pulls) * spread, next, lane);
            }
        }
        let (next, at) = (cast_slice_mut::<_, Vec4>(next), |slot| Vec4::from_slice(last.get(slot)));
        for &(index, neighbour, weight) in &self.overflow {
            next[index] -= at(neighbour) * (weight * spread);
        }
    }

    /// Writes the `forces`, in N, that give the true masses their `smoothed` accelerations beside `gravity` and the
    /// reactions.
    pub fn finish(&self, particles: &Particles, (smoothed, gravity): (&[Points], Vec3), forces: &mut [Vec4]) {
        let inputs = cast_slice::<_, Vec4>(smoothed).iter().zip(particles.inverse_masses());
        for (force, (smoothed, inverse_mass)) in forces.iter_mut().zip(inputs) {
            *force = (smoothed - gravity.extend(0.0)) * inverse_mass.recip();
        }
        let reactions = forces.iter_mut().zip(&self.reactions).zip(&self.inverse_masses).filter(|it| *it.1 > 0.0);
        reactions.for_each(|((force, reaction), inverse_mass)| *force -= reaction * inverse_mass.recip());
    }

    /// Notes the velocities, so that it can tell what is done to them.
    pub fn watch(&mut self, particles: &Particles) {
        particles.states()[2].clone_into(&mut self.velocities);
    }

    /// Call before the drift of `dt` seconds.
    pub fn measure_reactions(&mut self, particles: &Particles, dt: f32) {
        for ((reaction, before), now) in self.reactions.iter_mut().zip(&self.velocities).zip(particles.states()[2]) {
            *reaction += ((now - before) * dt.recip() + FAINTEST - *reaction) * STEADYING;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_waves_keep_their_mass_and_none_outruns_the_step() {
        for scaling in (1..HIGHEST_ORDER).map(|passes| MassScaling { passes }) {
            let (first, passes) = scaling.iteration(1.0);
            let smoothed = |eigenvalue: f32| {
                let step = |[before, last]: [f32; 2], Pass([a, b, c, d]): &Pass| {
                    [last, a * before + b * last + c + d * eigenvalue * last]
                };
                f64::from(passes.iter().fold([f32::MAX, first], step)[1])
            };
            assert!((smoothed(0.0) - 1.0).abs() < 1e-5);
            assert!(scaling.reduction() > 0.87 * f64::from(scaling.passes + 1).powi(2));
            for eigenvalue in (1..=1000_u16).map(|it| f32::from(it) / 1e3) {
                let carried = f64::from(eigenvalue) * smoothed(eigenvalue) * scaling.reduction();
                assert!(smoothed(eigenvalue) < 1.0 && carried < 1.0001, "{scaling:?} at {eigenvalue}");
                // The leapfrog's limit, with the lead on stretch, and a constraint's stiffness and damping.
                assert!(3.6 * scaling.gain() / scaling.reduction() * carried + 3.0 * smoothed(eigenvalue) < 4.0);
                assert!(carried > (f64::from(eigenvalue) * scaling.reduction() / 2.0).min(0.33));
            }
        }
    }
}
