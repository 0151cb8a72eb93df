//! How constraints reach a rigid body.
//!
//! The solver takes its vertices for free particles. Each is as light as the body could seem there, and those that have
//! constraints split that mass, so that pushes on all at once cannot overshoot. What the solver does to each is then an
//! impulse on the body, which keeps momentum. Cloth is far lighter, and so it is the cloth that yields.
//!
//! Layers that lie on a table cannot yield, and their contacts are then a spring under the body, which would throw it
//! back as fast as it came. So in an impact the body also *moves* the way that it is pushed, as if on a dashpot in
//! series with that spring. This takes energy out, and leaves the momentum alone. A body that passes the push on to
//! a floor or to another stays where it is, or else a light one would be moved right through that.

use glam::{DMat3, DVec3};

use super::{RigidMass, RigidState};
use crate::constraints::Coupling;
use crate::particles::{Particle, Particles};

/// In m/s²: a lesser push is a load, which moves a body only by way of its velocity.
const IMPACT: f64 = 300.0;
/// The dashpot moves the body by its change of velocity times a delay. In substeps, that is `DAMPING` times what the
/// contact spring's time constant, the root of mass over stiffness, exceeds `LEAST_TIME_CONSTANT` by. The explicit step
/// stays stable up to about this factor, and a quicker spring is damped by the solver itself.
const DAMPING: f64 = 8.0;
const LEAST_TIME_CONSTANT: f64 = 2.0;
/// That delay at most, in s. It is short beside the bounce of a taut sheet, which so keeps most of its spring.
const LONGEST_DELAY: f64 = 2e-3;

/// What an impact is about to do to a part, until its contacts with colliders and other parts have had their say.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dashpot {
    /// The change of its velocity, in m/s.
    push: DVec3,
    /// The move of its centre of mass in m, and its turn about that in rad.
    way: DVec3,
    turn: DVec3,
}

impl RigidMass {
    /// Makes the move of its dashpot, as far as the `reaction` of those contacts, in m/s, has left the push standing.
    pub fn yield_to_impact(&mut self, reaction: DVec3) {
        let Dashpot { push, way, turn } = std::mem::take(&mut self.dashpot);
        if push != DVec3::ZERO {
            let share = (1.0 + reaction.dot(push) / push.length_squared()).clamp(0.0, 1.0);
            self.shift([way * share, turn * share]);
        }
    }
}

/// The points of one rigid part, as a group of particles.
pub(crate) struct RigidPoints {
    /// In m, in its own coordinates: its vertices, and then the places that hands hold or have held.
    places: Vec<DVec3>,
    vertices: usize,
    /// Of its tensor of inertia, in its own coordinates, in 1/(kg m²).
    inverse_tensor: DMat3,
    /// What the solver sees, and where that is measured from, in m.
    pub particles: Particles,
    pub origin: DVec3,
}

impl RigidPoints {
    /// For these `vertices` of a `part`.
    pub fn new(part: &RigidMass, vertices: Vec<DVec3>) -> Self {
        let (inverse_tensor, particles, origin) = (part.inertia.tensor.inverse(), Particles::default(), part.centre());
        let mut points = Self { vertices: vertices.len(), places: vertices, inverse_tensor, particles, origin };
        points.set_handles(&[]);
        points
    }

    /// Call when the inertia of its `part` has changed.
    pub fn reweigh(&mut self, part: &RigidMass) {
        self.inverse_tensor = part.inertia.tensor.inverse();
    }

    pub fn places(&self) -> &[DVec3] {
        &self.places
    }

    pub fn handles(&self) -> &[DVec3] {
        &self.places[self.vertices..]
    }

    pub fn set_handles(&mut self, handles: &[DVec3]) {
        self.places.splice(self.vertices.., handles.iter().copied());
        while self.particles.len() < self.places.len() {
            self.particles.push(Particle::default());
        }
    }

    /// From an impulse at a `point` to its change of velocity, both in its own coordinates, in 1/kg.
    fn response(&self, part: &RigidMass, point: usize) -> DMat3 {
        let arm = self.places[point] - part.inertia.centre;
        let column = |axis: DVec3| axis / part.inertia.mass + (self.inverse_tensor * arm.cross(axis)).cross(arm);
        DMat3::from_cols(column(DVec3::X), column(DVec3::Y), column(DVec3::Z))
    }

    /// A bound on that in any direction, in 1/kg.
    pub fn recoil(&self, part: &RigidMass, vertex: usize) -> f64 {
        self.response(part, vertex).diagonal().element_sum() - 2.0 / part.inertia.mass
    }

    /// Gives the `part` an `impulse` at a `point`, in N s, unless it is held.
    pub fn push(&self, part: &mut RigidMass, point: usize, impulse: DVec3) {
        let (arm, state) = (part.state.rotation * (self.places[point] - part.inertia.centre), &mut part.state);
        if state.is_free {
            state.velocity += impulse / part.inertia.mass;
            state.spin += state.rotation * (self.inverse_tensor * (state.rotation.inverse() * arm.cross(impulse)));
        }
    }

    /// Writes the particles that the solver wants of a `group`, with what the `part` is about to gain in `dt` seconds of
    /// `gravity` in m/s², as drag takes the share `loss` of its velocity.
    pub fn write(
        &mut self,
        part: &RigidMass,
        (coupling, group): (Coupling, usize),
        (gravity, loss): (DVec3, f64),
        dt: f64,
    ) {
        let RigidState { velocity, spin, rotation, is_free, .. } = part.state;
        let (centre, gain) =
            (part.centre() - self.origin, if is_free { gravity * dt - velocity * (loss / 2.0) } else { DVec3::ZERO });
        for point in coupling.particles(group) {
            let arm = rotation * (self.places[point] - part.inertia.centre);
            self.particles.set(point, Particle::at(centre + arm, (velocity + spin.cross(arm) + gain).as_vec3()));
        }
    }

    /// The impulse at a `point` of the `part`, in N s, that makes this `change` to its velocity, in m/s.
    pub fn impulse_for(&self, part: &RigidMass, point: usize, change: DVec3) -> DVec3 {
        part.state.rotation * (self.response(part, point).inverse() * (part.state.rotation.inverse() * change))
    }

    /// Takes what the solver has done to those, in a substep of `dt` seconds. A hand has asked for a velocity, and gets
    /// just that.
    pub fn take_impulses(&self, part: &mut RigidMass, (coupling, group): (Coupling, usize), dt: f64) {
        let (sharers, mut gain) = (f64::from(coupling.sharers(group)), [DVec3::ZERO; 2]);
        for (point, change) in coupling.changes(group).map(|(point, change)| (point, change.truncate().as_dvec3())) {
            if point >= self.vertices {
                self.push(part, point, self.impulse_for(part, point, change));
            } else if change != DVec3::ZERO {
                let before = part.state;
                self.push(part, point, change / (self.recoil(part, point) * sharers));
                gain = [gain[0] + part.state.velocity - before.velocity, gain[1] + part.state.spin - before.spin];
            }
        }
        let excess = 1.0 - IMPACT * dt / gain[0].length();
        if let Some(engaged) = (excess > 0.0).then(|| coupling.engaged_mass(group)).flatten() {
            // In substeps, if the contacts are as stiff as they can be.
            let time_constant = (part.inertia.mass / f64::from(engaged)).sqrt();
            let delay = excess * (DAMPING * (time_constant - LEAST_TIME_CONSTANT) * dt).clamp(0.0, LONGEST_DELAY);
            let Dashpot { push, way, turn } = &mut part.dashpot;
            (*push, *way, *turn) = (*push + gain[0], *way + gain[0] * delay, *turn + gain[1] * delay);
        }
    }
}
