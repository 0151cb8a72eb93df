//! What changes the shape of a mesh collider.

use glam::DVec3;

use super::pose_cache::{Blend, PoseCache};
use super::posture::Posture;
use crate::input::AnimatedMesh;
use crate::scene::Pose;

/// Its times are in s, and its places in m in the collider's coordinates.
pub(super) enum Deformation {
    /// The animation in its file.
    Played(PoseCache),
    /// A program.
    Posed(Posture),
}

impl Deformation {
    /// What its file has.
    pub fn animated(&self) -> Option<&AnimatedMesh> {
        match self {
            Self::Played(cache) => Some(&cache.animated),
            Self::Posed(posture) => posture.animated(),
        }
    }

    /// Whether it can ever be in another pose than its first.
    pub fn moves(&self) -> bool {
        match self {
            Self::Played(cache) => cache.moves(),
            Self::Posed(_) => true,
        }
    }

    /// Whether it stays as it is from a `time` on. What plays an animation never counts as that.
    pub fn is_still_since(&self, time: f64) -> bool {
        match self {
            Self::Played(cache) => !cache.moves(),
            Self::Posed(posture) => posture.is_still_since(time),
        }
    }

    /// Its vertices at a `time` within the coming frame.
    pub fn blend(&self, time: f64) -> Blend<'_> {
        match self {
            Self::Played(cache) => cache.blend(time),
            Self::Posed(posture) => posture.blend(time),
        }
    }

    /// The same, of a `bone`.
    pub fn bone_pose(&self, bone: usize, time: f64) -> Pose {
        match self {
            Self::Played(cache) => cache.bone_pose(bone, time),
            Self::Posed(posture) => posture.bone_pose(bone, time),
        }
    }

    /// Replaces `positions` by its vertices as they are shown at the present `time`.
    pub fn place(&self, time: f64, positions: &mut Vec<DVec3>) {
        match self {
            Self::Played(cache) => cache.animated.place(time, positions),
            Self::Posed(posture) => positions.clone_from(&posture.now().vertices),
        }
    }
}
