//! What contact could not prevent, and what the scene's author is told of it.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::collision::SurfaceId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum DiagnosticKind {
    /// A body starts inside a solid.
    StartsInside,
    /// Two surfaces start through each other.
    StartsCrossed,
    /// Two surfaces were forced through each other.
    Pinched,
    /// A rigid body starts deep in another, or in a collider.
    StartsOverlapping,
    /// A body starts wholly inside a solid that it cannot leave.
    StartsEnclosed,
}

/// Two surfaces get one at most.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    pub kind: DiagnosticKind,
    /// In how many places.
    pub count: u32,
    /// The first is a dynamic body.
    pub surfaces: [SurfaceId; 2],
    /// One of the places, in m.
    pub place: DVec3,
    /// In s.
    pub time: f64,
}
