//! Points of a body that the caller holds and drags.

use glam::{DVec3, Vec3};

use super::body::Body;
use super::fit::Blend;
use super::hull::inverse_mass;
use super::patch::Patch;

/// A held point that has fallen behind, as when a collider is in its way, catches up at this speed, in m/s.
const CATCH_UP: f64 = 2.0;

/// A hold on a soft body, which [`World::drag`](crate::World::drag) moves. It outlasts saving and restoring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grab(pub(super) u64);

/// What a [`Grab`] holds.
pub(super) struct Grip {
    pub grab: Grab,
    /// Index among the world's soft bodies.
    pub body: usize,
    /// Each point that is held, and the way to it from the hand, in m.
    pub points: Vec<(Blend, DVec3)>,
    /// Where the hand is at the start and the end of the coming frame, in m.
    pub path: [DVec3; 2],
}

impl Grip {
    /// Sets the held points' velocities for a substep of `dt` seconds, between these `shares` of the frame.
    pub fn steer(&self, body: &Body, patches: &mut [Patch], shares: [f64; 2], dt: f64) {
        let [from, to] = shares.map(|share| self.path[0].lerp(self.path[1], share));
        for (blend, arm) in &self.points {
            let give = inverse_mass(blend.iter().copied(), &body.inverse_masses);
            if give == 0.0 {
                continue;
            }
            let velocity: Vec3 =
                blend.iter().map(|&(control, weight)| body.particle(patches, control).velocity * weight).sum();
            let lag = from + arm - body.blended(patches, blend);
            let wanted = (to - from) / dt + (lag / dt).clamp_length_max(CATCH_UP);
            let impulse = (wanted.as_vec3() - velocity) / give;
            for &(control, weight) in blend {
                body.speed_up(patches, control, impulse * (weight * body.inverse_masses[control as usize]));
            }
        }
    }
}
