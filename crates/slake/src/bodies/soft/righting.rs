//! Brings back a body that has been turned inside out.
//!
//! Each inverted cell rights itself, but by whichever way is nearest. When most of them do so at once they disagree,
//! and can leave a kink that is stable, like a half-turned sock. No real solid gets there, so no physics is lost by
//! letting a free body in that state glide to its ideal shape. It keeps its linear and angular momentum.

use glam::{DMat3, DVec3};

use super::SoftBody;

/// A body is inside out if this share of its cells is.
const INSIDE_OUT: f32 = 0.2;
/// How long the glide takes, in s.
const GLIDE_TIME: f64 = 0.05;

impl SoftBody {
    /// Call as a frame begins, with whether a grab holds the body.
    pub(super) fn start_righting(&mut self, is_grabbed: bool, fps: f64) {
        let inverted: f32 = self.patches.iter().map(|patch| patch.inverted).sum();
        if is_grabbed || self.released.contains(&false) {
            self.righting = 0;
        } else if self.righting == 0 && inverted > INSIDE_OUT * self.lattice.cells.len() as f32 {
            self.righting = (GLIDE_TIME * fps).ceil() as u32;
            self.respite = self.righting + 1;
        }
        if self.righting > 0 {
            self.constants.softened = 0.0;
            self.glide(fps / f64::from(self.righting));
        }
    }

    /// Call as a frame ends.
    pub(super) fn finish_righting(&mut self) {
        if self.righting > 0 {
            self.righting -= 1;
            self.glide(0.0);
        }
    }

    /// Leaves the control points their rigid motion, and sends them to their ideal points at this `rate`, in 1/s.
    fn glide(&mut self, rate: f64) {
        let frame = self.frame();
        let (mut momentum, mut angular_momentum, mut inertia) = (DVec3::ZERO, DVec3::ZERO, DMat3::ZERO);
        for (control, &mass) in self.controls().zip(&self.masses) {
            let particle = self.particle(control);
            let (arm, velocity) = (particle.exact_position() - frame.centre, particle.velocity.as_dvec3());
            momentum += velocity * mass;
            angular_momentum += arm.cross(velocity) * mass;
            let [x, y, z] = DVec3::AXES.map(|axis| arm.cross(axis.cross(arm)) * mass);
            inertia += DMat3::from_cols(x, y, z);
        }
        let linear = momentum / self.masses.iter().sum::<f64>();
        let angular = inertia.inverse_or_zero() * angular_momentum;
        for control in self.controls() {
            let (position, old) = (self.particle(control).exact_position(), self.particle(control).velocity);
            let rigid = linear + angular.cross(position - frame.centre);
            self.add_velocity(control, (rigid + (frame.ideal(self.arm(control)) - position) * rate).as_vec3() - old);
        }
    }
}
