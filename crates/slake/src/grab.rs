//! The caller's hand on a body.
//!
//! What it holds is given the hand's velocity before contact and colliders act, and keeps its own mass. So a hand
//! pulls with any force, enough to tear, and yet cannot push anything through a wall.

use glam::DVec3;

/// A held point that has fallen behind, as when a collider is in its way, catches up at this speed, in m/s.
const CATCH_UP: f64 = 2.0;

/// A hold on cloth or a soft body, which [`World::drag`](crate::World::drag) moves. It outlasts saving and restoring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grab(pub(crate) u32);

impl Grab {
    /// The number by which [commands](crate::scene::Action) name it.
    #[must_use]
    pub fn hand(self) -> u32 {
        self.0
    }
}

/// Where a hand is at the start and at the end of the coming frame, in m.
pub(crate) type Path = [DVec3; 2];

/// The velocity, in m/s, for a point that is held at `arm` from a hand and is now at `position`. The substep lasts `dt`
/// seconds, between two `shares` of the frame.
pub(crate) fn pace(path: Path, shares: [f64; 2], dt: f64, arm: DVec3, position: DVec3) -> DVec3 {
    let [from, to] = shares.map(|share| path[0].lerp(path[1], share));
    (to - from) / dt + ((from + arm - position) / dt).clamp_length_max(CATCH_UP)
}
