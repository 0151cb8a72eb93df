//! An animated collider's vertices at any moment, from poses on a fixed clock.
//!
//! Skinning a character in every substep would cost more than its cloth. So it is posed some hundred times a second,
//! and moves in straight lines between. Throughout a frame, it stands where that frame's teleports take it.

use std::collections::VecDeque;

use glam::DVec3;

use crate::compute::ScratchVec;
use crate::input::AnimatedMesh;
use crate::scene::{Pose, Settings};

/// Poses a second, at least. A limb that turns at 20 rad/s leaves its arc by a thousandth of its length between two.
const POSES: f64 = 240.0;

pub(super) struct PoseCache {
    pub animated: AnimatedMesh,
    /// Poses a second. Every frame is one.
    rate: f64,
    /// The number of the first of `poses`.
    first: i64,
    poses: VecDeque<Vec<DVec3>>,
    /// When the frame that they are for ends, in s, and whether a teleport has moved any of them.
    end: f64,
    is_teleported: bool,
}

/// The vertices at one moment, in m in the collider's coordinates.
#[derive(Clone, Copy)]
pub(super) struct Blend<'a> {
    pub from: &'a [DVec3],
    pub to: &'a [DVec3],
    pub share: f64,
}

impl Blend<'_> {
    pub fn at(&self, vertex: u32) -> DVec3 {
        self.from[vertex as usize].lerp(self.to[vertex as usize], self.share)
    }
}

impl PoseCache {
    pub fn new(animated: AnimatedMesh, world: &Settings) -> Self {
        let per_frame = (POSES / world.fps).ceil().min(world.substeps.map_or(f64::INFINITY, f64::from));
        let (first, poses, end, is_teleported) = Default::default();
        let mut playback = Self { animated, rate: per_frame * world.fps, first, poses, end, is_teleported };
        playback.cover([-playback.animated.lead_in(); 2], 0.0);
        playback
    }

    /// Whether it is ever in another pose than its first.
    pub fn moves(&self) -> bool {
        self.animated.moves() || self.animated.lead_in() > 0.0
    }

    fn ticks(&self, time: f64) -> f64 {
        let last = if self.animated.moves() { f64::INFINITY } else { 0.0 };
        (time * self.rate).clamp((-self.animated.lead_in() * self.rate).floor(), last)
    }

    /// Makes ready for a frame between two times, and for so long `beyond` it. All are in s.
    pub fn cover(&mut self, [start, end]: [f64; 2], beyond: f64) {
        if std::mem::take(&mut self.is_teleported) || self.animated.teleport(self.end, end).is_some() {
            self.poses.clear();
        }
        self.end = end;
        let [first, last] = [start, end + beyond].map(|time| self.ticks(time).floor() as i64);
        let stale = usize::try_from(first - self.first).unwrap_or(usize::MAX).min(self.poses.len());
        let mut spare: ScratchVec<_> = self.poses.drain(..stale).collect();
        self.first = first;
        for tick in first + self.poses.len() as i64..=last + 1 {
            let mut pose = spare.pop().unwrap_or_default();
            self.animated.place(tick as f64 / self.rate, &mut pose);
            if let Some(teleport) = self.animated.teleport(tick as f64 / self.rate, end) {
                pose.iter_mut().for_each(|point| *point = teleport.transform_point3(*point));
                self.is_teleported = true;
            }
            self.poses.push_back(pose);
        }
    }

    /// That of a `bone`, at a `time` that it covers, in s.
    pub fn bone_pose(&self, bone: usize, time: f64) -> Pose {
        let pose = self.animated.bone_pose(bone, time);
        self.animated.teleport(time, self.end).map_or(pose, |teleport| teleport * pose)
    }

    /// At a `time` that it covers, in s.
    pub fn blend(&self, time: f64) -> Blend<'_> {
        let ticks = self.ticks(time);
        let index = (ticks.floor() as i64 - self.first) as usize;
        Blend { from: &self.poses[index], to: &self.poses[index + 1], share: ticks - ticks.floor() }
    }
}
