//! A rigid body's transform, frame by frame.

use std::io;

use glam::DVec4;
use serde::{Deserialize, Serialize};
use slake_geometry::{RigidPose, Surface};

use super::recording::{Playback, Spool, Track, bits};

/// Each track has one item. They are empty unless the body is rigid.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Poses {
    pub positions: Track,
    pub quaternions: Track,
}

impl Poses {
    pub fn record(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        self.positions.record(spool, frame, surface.pose.iter().map(|pose| bits(pose.position.as_vec3())))?;
        let quaternions = surface.pose.iter().map(|pose| bits(DVec4::from(pose.quaternion).as_vec4()));
        self.quaternions.record(spool, frame, quaternions).map(drop)
    }

    pub fn tracks(&mut self) -> [&mut Track; 2] {
        [&mut self.positions, &mut self.quaternions]
    }

    pub fn is_rigid(&self) -> bool {
        !self.positions.is_always_empty()
    }

    pub fn at(&self, playback: &mut Playback, frame: u32) -> io::Result<Option<RigidPose>> {
        let position = playback.array::<glam::Vec3>(&self.positions, frame)?.pop();
        let quaternion = playback.array::<[f32; 4]>(&self.quaternions, frame)?.pop();
        Ok(quaternion.zip(position).map(|(turn, place)| RigidPose::new(turn.map(f64::from), place.as_dvec3())))
    }
}
