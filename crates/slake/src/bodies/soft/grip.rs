//! Points of a body that the caller holds and drags.

use glam::{DVec3, Vec3};

use super::body::Body;
use super::fit::Blend;
use super::hull::inverse_mass;
use super::patch::Patch;
use crate::grab::{self, Grab, Path};

/// What a [`Grab`] holds.
pub(super) struct Grip {
    pub grab: Grab,
    /// Index among the world's soft bodies.
    pub body: usize,
    /// Each point that is held, and the way to it from the hand, in m.
    pub points: Vec<(Blend, DVec3)>,
    pub path: Path,
}

impl Grip {
    /// Sets the held points' velocities for a substep of `dt` seconds, between these `shares` of the frame.
    pub fn steer(&self, body: &Body, patches: &mut [Patch], shares: [f64; 2], dt: f64) {
        for (blend, arm) in &self.points {
            let give = inverse_mass(blend.iter().copied(), &body.inverse_masses);
            if give == 0.0 {
                continue;
            }
            let velocity: Vec3 =
                blend.iter().map(|&(control, weight)| body.particle(patches, control).velocity * weight).sum();
            let wanted = grab::pace(self.path, shares, dt, *arm, body.blended(patches, blend));
            let impulse = (wanted.as_vec3() - velocity) / give;
            for &(control, weight) in blend {
                body.speed_up(patches, control, impulse * (weight * body.inverse_masses[control as usize]));
            }
        }
    }
}
