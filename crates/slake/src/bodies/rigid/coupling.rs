//! How constraints reach a rigid body.
//!
//! The solver takes its vertices for free particles. Each is as light as the body could seem there, and those that have
//! constraints split that mass, so that pushes on all at once cannot overshoot. What the solver does to each is then an
//! impulse on the body, which keeps momentum. Cloth is far lighter, and so it is the cloth that yields.

use glam::{DMat3, DVec3};

use super::RigidBody;
use crate::constraints::Coupling;
use crate::particles::Particle;

impl RigidBody {
    /// Where one of its points is, in m in its own coordinates.
    fn place(&self, point: usize) -> DVec3 {
        let vertices = &self.collision.start;
        vertices.get(point).copied().unwrap_or_else(|| self.handles[point - vertices.len()])
    }

    /// From an impulse at a `point` to its change of velocity, both in its own coordinates, in 1/kg.
    fn response(&self, point: usize) -> DMat3 {
        let arm = self.place(point) - self.mass.inertia.centre;
        let column = |axis: DVec3| axis / self.mass.inertia.mass + (self.inverse_tensor * arm.cross(axis)).cross(arm);
        DMat3::from_cols(column(DVec3::X), column(DVec3::Y), column(DVec3::Z))
    }

    /// A bound on that in any direction, in 1/kg.
    pub(super) fn recoil(&self, vertex: usize) -> f64 {
        self.response(vertex).diagonal().element_sum() - 2.0 / self.mass.inertia.mass
    }

    /// Gives it an `impulse` at a `point`, in N s, unless it is held.
    pub(super) fn push(&mut self, point: usize, impulse: DVec3) {
        let (arm, state) = (self.arm(self.place(point)), &mut self.mass.state);
        if state.is_free {
            state.velocity += impulse / self.mass.inertia.mass;
            state.spin += state.rotation * (self.inverse_tensor * (state.rotation.inverse() * arm.cross(impulse)));
        }
    }

    /// Writes the particles that the solver wants, with what the body is about to `gain` in this substep, in m/s.
    pub(super) fn write_particles(&mut self, coupling: Coupling, gain: DVec3) {
        let centre = self.mass.centre() - self.origin;
        for point in coupling.particles(0) {
            let arm = self.arm(self.place(point));
            self.particles.set(point, Particle::at(centre + arm, (self.velocity_at(arm) + gain).as_vec3()));
        }
    }

    /// Takes what the solver has done to those. A hand has asked for a velocity, and gets just that.
    pub(super) fn take_impulses(&mut self, coupling: Coupling) {
        let (sharers, rotation) = (f64::from(coupling.sharers(0)), self.mass.state.rotation);
        for (point, change) in coupling.changes(0).map(|(point, change)| (point, change.truncate().as_dvec3())) {
            if point >= self.collision.start.len() {
                self.push(point, rotation * (self.response(point).inverse() * (rotation.inverse() * change)));
            } else if change != DVec3::ZERO {
                self.push(point, change / (self.recoil(point) * sharers));
            }
        }
    }
}
