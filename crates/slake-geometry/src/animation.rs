//! How a mesh moves in its file: by a [`Rig`] of bones, or as a [`Sequence`] of whole poses.
//!
//! Both are plain data in the file's own units and axes, and give the vertices at any moment as a pure function of
//! it. So a moving collider has no state to save.

mod bones;
mod curve;
mod frames;
mod rig;
mod sequence;

pub use bones::Bone;
pub use curve::{Curve, Interpolation, Moment};
pub use frames::Frames;
pub use rig::{Clip, Influence, Joint, Morph, Node, Property, Rig, Skin, Track};
pub use sequence::Sequence;

/// The most memory that a reader may spend on one mesh's rig, in bytes.
pub const MAX_BYTES: usize = 2 << 30;

/// The motion of a mesh's vertices.
#[derive(Clone, Debug, PartialEq)]
pub enum Animation {
    /// From a file with nodes, skins or morph targets.
    Rig(Rig),
    /// From a point cache or numbered files.
    Sequence(Sequence),
}

impl Animation {
    /// Checks that it moves so many `vertices`, and that every pose of it is finite.
    pub(crate) fn validate(&self, vertices: usize) -> Result<(), String> {
        match self {
            Self::Rig(rig) => rig.validate(vertices),
            Self::Sequence(sequence) => sequence.validate(vertices),
        }
    }

    /// The motion of only these `vertices`, which ascend.
    #[must_use]
    pub fn extract(&self, vertices: &[u32]) -> Self {
        match self {
            Self::Rig(rig) => Self::Rig(rig.extract(vertices)),
            Self::Sequence(sequence) => Self::Sequence(sequence.extract(vertices)),
        }
    }
}

/// Whether a number is small enough that the few products which make a pose stay finite. NaN is not.
fn is_bounded(number: f64) -> bool {
    number.abs() < 1e30
}

/// The cubic Hermite basis at `share` of the way from one key to the next: the weights of the first value, of its
/// slope, of the second value and of its slope. Slopes are per whole interval.
fn hermite(share: f64) -> [f64; 4] {
    let (done, left) = (share, 1.0 - share);
    let arrived = done * done * (3.0 - 2.0 * done);
    [1.0 - arrived, done * left * left, arrived, -done * done * left]
}
