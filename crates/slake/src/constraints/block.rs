//! Eight constraints that share no particle, and the kernel that meets them.
//!
//! The kernel sees how far each particle would have moved by the end of the substep, and makes the least change to that
//! which meets the constraint (Müller, Heidelberger, Hennix and Ratcliff 2007, *Position based dynamics*). That keeps
//! momentum. It remembers no impulse from one substep to the next, so a constraint under load acts as a very stiff,
//! damped spring, and cannot add energy.
//!
//! Friction draws a contact back to an *anchor*, by at most μ times the push. The anchor follows only when the contact
//! slides or opens, so what lies still does not creep.

use bytemuck::Zeroable;
use glam::Vec3;

use super::constraint::{Constraint, UNLIMITED};
use crate::collision::each;
use crate::compute::{LANES, Lanes, Real, Row, Slot, Table, V3};

/// A contact may open, or slip, by this share of its thickness and still be drawn back to its anchor.
const CHATTER: f32 = 0.02;
/// While a contact is pressed in by more than this share of its thickness, all are gone through again.
const DEEP: f32 = 0.2;
/// A push is never larger than for this share of the heaviest particle's inverse mass. Next to a pin it would be endless.
const LEAST_YIELD: f32 = 0.1;

/// Fields are as in [`Constraint`]. An empty lane has no weights, and its slots are the first, which no particle has.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Block {
    pub slots: [[Slot; LANES]; 4],
    pub weights: [Row; 4],
    pub normal: [Row; 3],
    pub velocity: [Row; 3],
    pub gap: Row,
    overlap: Row,
    recovery: Row,
    /// In m: how far it may stray and keep its anchor. A tie's is unlimited.
    tolerance: Row,
    adhesion: Row,
    /// The weighted sum of the moves at which it has no offset, in m.
    pub anchor: [Row; 3],
    /// How a change of the sum is shared among the particles.
    pub shares: [Row; 4],
    friction: Row,
    max_acceleration: Row,
    /// The sum of its corrections in this collision step, in m.
    pub corrected: Row,
    /// That which its sum seems to have, in kg. An attachment has the share of each change that its particle gets.
    pub mass: Row,
    /// The sum of its changes in this collision step times that, if they are measured.
    pub exerted: [Row; 3],
}

pub(super) fn get(rows: &[Row; 3], lane: usize) -> Vec3 {
    Vec3::from_array(rows.each_ref().map(|row| row.0[lane]))
}

pub(super) fn set<const N: usize>(rows: &mut [Row; N], lane: usize, values: impl Into<[f32; N]>) {
    rows.iter_mut().zip(values.into()).for_each(|(row, value)| row.0[lane] = value);
}

/// One pass over the blocks.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    /// From the start of the collision step to the end of this substep, in s.
    pub elapsed: f32,
    /// A substep's length, in s.
    pub dt: f32,
    /// Forces that are limited act in the first of a substep only.
    pub is_first: bool,
    pub measures: bool,
}

impl Block {
    pub fn empty() -> Self {
        Self { gap: Row([1.0; LANES]), ..Self::zeroed() }
    }

    /// Returns the mass that the sum seems to have, in kg.
    pub fn weigh(&mut self, lane: usize, weights: [f32; 4], inverse_masses: [f32; 4]) -> f32 {
        let heaviest = inverse_masses.into_iter().filter(|&inverse| inverse > 0.0).fold(f32::INFINITY, f32::min);
        let yielding: f32 = weights.iter().zip(inverse_masses).map(|(weight, inverse)| weight * weight * inverse).sum();
        let mass = yielding.max(LEAST_YIELD * heaviest).recip();
        set(&mut self.weights, lane, weights);
        set(&mut self.shares, lane, each(|corner| weights[corner] * inverse_masses[corner] * mass));
        self.mass.0[lane] = mass;
        mass
    }

    /// Call once the lane is [weighed](Self::weigh).
    pub fn write(&mut self, lane: usize, constraint: &Constraint) {
        let is_tie = constraint.normal == Vec3::ZERO;
        set(&mut self.normal, lane, constraint.normal);
        set(&mut self.velocity, lane, constraint.velocity);
        set(&mut self.anchor, lane, -constraint.offset);
        self.gap.0[lane] = constraint.gap;
        self.overlap.0[lane] = constraint.overlap;
        self.recovery.0[lane] = constraint.recovery;
        self.tolerance.0[lane] = if is_tie { UNLIMITED } else { CHATTER * constraint.thickness };
        self.adhesion.0[lane] = constraint.adhesion / self.shares[0].0[lane].max(LEAST_YIELD);
        self.friction.0[lane] = constraint.friction;
        self.max_acceleration.0[lane] = constraint.max_acceleration;
    }

    /// Meets its constraints, which have up to `POINTS` particles, by changing their `moves`. Returns whether any was
    /// far from met.
    #[inline(always)]
    pub fn solve<L: Lanes, const POINTS: usize>(&mut self, lanes: L, moves: &mut Table, sweep: Sweep) -> bool {
        let (zero, one, limited) = (lanes.splat(0.0), lanes.splat(1.0), lanes.splat(UNLIMITED / 2.0));
        let (dt_squared, mut is_deep) = (if sweep.is_first { sweep.dt * sweep.dt } else { 0.0 }, false);
        for lane in lanes.starts() {
            let mut sum = V3::load(lanes, &self.velocity, lane) * lanes.splat(sweep.elapsed);
            for point in 0..POINTS {
                sum = sum + lanes.gather(moves, &self.slots[point], lane) * lanes.load(&self.weights[point], lane);
            }
            let (normal, tolerance) = (V3::load(lanes, &self.normal, lane), lanes.load(&self.tolerance, lane));
            let overlap = lanes.load(&self.overlap, lane) - lanes.load(&self.recovery, lane) * sweep.elapsed;
            let room = lanes.load(&self.gap, lane) + overlap.at_least(zero);
            let pull = lanes.load(&self.adhesion, lane) * dt_squared;
            let depth = pull - (room + sum.dot(normal));
            let change = if depth.any_above(-tolerance) {
                let limit = lanes.load(&self.max_acceleration, lane);
                let most = limit.if_below(limited, limit * dt_squared, limit);
                let push = depth.at_least(zero).at_most(most);
                is_deep |= push.any_above(tolerance * (DEEP / CHATTER) + limit.if_below(limited, limited, zero));

                let anchor = V3::load(lanes, &self.anchor, lane);
                let offset = (sum - anchor) - normal * (sum - anchor).dot(normal);
                let length = offset.dot(offset).root();
                let grip =
                    tolerance.if_below(limited, lanes.load(&self.friction, lane) * push, (length - room).at_most(most));
                let (taken, per_length) = (grip.at_least(zero).at_most(length), one / (length + f32::MIN_POSITIVE));
                let dragged = anchor + offset * ((length - taken - tolerance).at_least(zero) * per_length);
                V3::if_below(-tolerance, depth, dragged, sum).store(lanes, &mut self.anchor, lane);
                let corrected = lanes.load(&self.corrected, lane) + tolerance.if_below(limited, push, taken);
                lanes.store(corrected, &mut self.corrected, lane);
                normal * (push - pull) - offset * (taken * per_length)
            } else {
                sum.store(lanes, &mut self.anchor, lane);
                if !pull.any_above(zero) {
                    continue;
                }
                normal * -pull
            };
            if sweep.measures {
                let exerted = V3::load(lanes, &self.exerted, lane) + change * lanes.load(&self.mass, lane);
                exerted.store(lanes, &mut self.exerted, lane);
            }
            for point in 0..POINTS {
                lanes.scatter_add(change * lanes.load(&self.shares[point], lane), moves, &self.slots[point], lane);
            }
        }
        is_deep
    }
}
