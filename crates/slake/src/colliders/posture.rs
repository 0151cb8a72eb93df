//! The poses that a program gives a collider, one for each step. Its vertices move in straight lines between two.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::animation::Bone;

use super::pose_cache::Blend;
use crate::input::AnimatedMesh;
use crate::scene::Pose;
use crate::state::{RestoreError, require};

/// A mesh's vertices in m, in its file's order, and its bones.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keyframe {
    pub vertices: Vec<DVec3>,
    pub bones: Vec<Pose>,
}

impl Keyframe {
    fn transform(&mut self, motion: Pose) {
        self.vertices.iter_mut().for_each(|vertex| *vertex = motion.transform_point3(*vertex));
        self.bones.iter_mut().for_each(|bone| *bone = motion * *bone);
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PostureState {
    /// The last two poses, in the collider's coordinates, and their times in s.
    keys: [Keyframe; 2],
    times: [f64; 2],
    /// The one for the end of the coming step, in world space. Until that is given, it has no vertices.
    next: Keyframe,
}

impl PostureState {
    /// Standing in its last pose, as it always has.
    pub fn settled(self) -> Self {
        let [_, last] = self.keys;
        Self { keys: [last.clone(), last], times: [f64::MIN; 2], next: Keyframe::default() }
    }
}

pub(crate) struct Posture {
    /// Its file's, if that has one, held still.
    animated: Option<AnimatedMesh>,
    bones: Vec<Bone>,
    first: Keyframe,
    state: PostureState,
    /// Memory for a pose that may yet be refused.
    skinned: Vec<DVec3>,
}

impl Posture {
    /// For a mesh that starts with these `vertices`, in m.
    pub(super) fn new(vertices: Vec<DVec3>, animated: Option<AnimatedMesh>) -> Self {
        let bones = animated.as_ref().map(AnimatedMesh::bones).unwrap_or_default();
        let first = Keyframe { vertices, bones: bones.iter().map(|bone| bone.pose).collect() };
        let state =
            PostureState { keys: [first.clone(), first.clone()], times: [f64::MIN; 2], next: Keyframe::default() };
        Self { animated, bones, first, state, skinned: Vec::new() }
    }

    pub(super) fn animated(&self) -> Option<&AnimatedMesh> {
        self.animated.as_ref()
    }

    pub(super) fn first(&self) -> &Keyframe {
        &self.first
    }

    /// Where it stands between two steps, in the collider's coordinates.
    pub fn now(&self) -> &Keyframe {
        &self.state.keys[1]
    }

    /// Its bones now, when the collider has this `pose`.
    pub fn bones(&self, pose: Pose) -> Vec<Bone> {
        let placed = |(bone, &now): (&Bone, &Pose)| Bone::new(&bone.name, bone.parent, pose * now);
        self.bones.iter().zip(&self.now().bones).map(placed).collect()
    }

    /// Gives it its next `vertices`, in world space. Its bones stay as they are.
    pub fn set_vertices(&mut self, vertices: &[DVec3]) {
        vertices.clone_into(&mut self.state.next.vertices);
        self.state.next.bones.clear();
    }

    /// Gives it its next `bones` in world space, with the skin, unless `check` refuses. That gets its present and
    /// its next vertices.
    pub fn set_bones<E>(&mut self, bones: &[Pose], check: impl Fn([&[DVec3]; 2]) -> Result<(), E>) -> Result<(), E> {
        let motion = |bone: usize| bones[bone] * self.first.bones[bone].inverse();
        self.animated.iter().for_each(|animated| animated.skin(motion, &mut self.skinned));
        check([&self.now().vertices, &self.skinned])?;
        let unscaled = |bone: &Pose| {
            let (_, rotation, translation) = bone.to_scale_rotation_translation();
            Pose::from_rotation_translation(rotation.normalize(), translation)
        };
        let next = &mut self.state.next;
        std::mem::swap(&mut next.vertices, &mut self.skinned);
        next.bones.clear();
        next.bones.extend(bones.iter().map(unscaled));
        Ok(())
    }

    /// How far any vertex has to go to its next pose, in m, when the collider has this `pose`.
    pub fn longest_way(&self, pose: Pose) -> f64 {
        let ends = self.now().vertices.iter().zip(&self.state.next.vertices);
        ends.map(|(&now, &next)| pose.transform_point3(now).distance(next)).fold(0.0, f64::max)
    }

    /// Moves it at once by a rigid `motion`, in the collider's coordinates.
    pub fn teleport(&mut self, motion: Pose) {
        self.state.keys.iter_mut().for_each(|key| key.transform(motion));
        self.state.next.vertices.clear();
    }

    /// Sets out for its next pose, if it has one, in a step between two `times` in s. The collider's pose is `last` at
    /// the end.
    pub(super) fn begin_step(&mut self, times: [f64; 2], last: Pose) {
        let PostureState { keys: [from, to], next, .. } = &mut self.state;
        if next.vertices.is_empty() {
            return;
        }
        next.transform(last.inverse());
        if next.bones.is_empty() {
            next.bones.clone_from(&to.bones);
        }
        if next != to {
            std::mem::swap(from, to);
            std::mem::swap(to, next);
            self.state.times = times;
        }
        self.state.next.vertices.clear();
    }

    /// Whether it has stood still since a `time`, in s.
    pub(super) fn is_still_since(&self, time: f64) -> bool {
        self.state.times[1] <= time
    }

    fn share(&self, time: f64) -> f64 {
        let [start, end] = self.state.times;
        if time < end { ((time - start) / (end - start)).max(0.0) } else { 1.0 }
    }

    /// At a `time` in its last step or after that, in s.
    pub(super) fn blend(&self, time: f64) -> Blend<'_> {
        let [from, to] = self.state.keys.each_ref().map(|key| &key.vertices[..]);
        Blend { from, to, share: self.share(time) }
    }

    /// That of a `bone` then.
    pub(super) fn bone_pose(&self, bone: usize, time: f64) -> Pose {
        let ([from, to], share) = (self.state.keys.each_ref().map(|key| key.bones[bone]), self.share(time));
        let [start, end] = [from, to].map(|pose| glam::DQuat::from_mat3(&pose.matrix3));
        Pose::from_rotation_translation(
            start.slerp(end, share).normalize(),
            from.translation.lerp(to.translation, share),
        )
    }

    pub fn state(&self) -> PostureState {
        self.state.clone()
    }

    pub fn restore(&mut self, state: PostureState) -> Result<(), RestoreError> {
        let fits =
            |key: &Keyframe| [key.vertices.len(), key.bones.len()] == [self.first.vertices.len(), self.bones.len()];
        let next = &state.next;
        let may_follow = next.vertices.len() == self.first.vertices.len() && (next.bones.is_empty() || fits(next));
        require(state.keys.iter().all(fits) && (next.vertices.is_empty() || may_follow))?;
        self.state = state;
        Ok(())
    }
}
