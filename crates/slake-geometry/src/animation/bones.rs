//! A skeleton as a program sees it, and the rig of a mesh that a program binds to one.

use glam::{DAffine3, DQuat, DVec3};

use super::{Influence, Joint, Node, Rig, Skin};

/// One bone of a skeleton.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bone {
    /// It is empty if it has none.
    pub name: String,
    /// The index of an earlier bone.
    pub parent: Option<usize>,
    /// Where it is, in m. That is not relative to its parent.
    pub pose: DAffine3,
}

impl Bone {
    /// With the fields of these names.
    #[must_use]
    pub fn new(name: impl Into<String>, parent: Option<usize>, pose: DAffine3) -> Self {
        Self { name: name.into(), parent, pose }
    }
}

impl Rig {
    /// See [`Mesh::with_bones`](crate::Mesh::with_bones).
    pub(crate) fn of_bones(positions: &[DVec3], bones: &[Bone], weights: &[impl AsRef<[(u32, f64)]>]) -> Self {
        let node = |bone: &Bone| {
            let parent = bone.parent.and_then(|parent| bones.get(parent)).map_or(DAffine3::IDENTITY, |it| it.pose);
            Node {
                name: Some(bone.name.clone()).filter(|name| !name.is_empty()),
                parent: bone.parent,
                matrix: Some(parent.inverse() * bone.pose),
                translation: DVec3::ZERO,
                rotation: DQuat::IDENTITY,
                scale: DVec3::ONE,
                morphs: Vec::new(),
            }
        };
        let influences = weights.iter().map(AsRef::as_ref).flat_map(|own| {
            let sum: f64 = own.iter().map(|it| it.1).sum();
            own.iter().map(move |&(joint, weight)| Influence { joint, weight: weight / sum })
        });
        let skin = Skin {
            positions: positions.to_vec(),
            counts: weights.iter().map(|own| own.as_ref().len() as u32).collect(),
            influences: influences.collect(),
            joints: (0..).zip(bones).map(|(node, bone)| Joint { node, inverse_bind: bone.pose.inverse() }).collect(),
        };
        Self { nodes: bones.iter().map(node).collect(), skin, clips: Vec::new() }
    }
}
