//! A rigid body's transform, frame by frame.

use std::io;

use serde::{Deserialize, Serialize};
use slake_geometry::{RigidPose, Surface};

use super::recording::{Playback, Spool, Track, bits};

/// Each track has one item. They are empty unless the body is rigid.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Poses {
    pub positions: Track,
    /// In double precision, low words first. USD finds the angle from the real part, which would round small turns away.
    pub quaternions: Track,
}

impl Poses {
    pub fn record(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        self.positions.record(spool, frame, surface.pose.iter().map(|pose| bits(pose.position.as_vec3())))?;
        let words = |part: f64| [part.to_bits() as u32, (part.to_bits() >> 32) as u32];
        let quaternions = surface.pose.iter().map(|pose| bytemuck::cast::<_, [u32; 8]>(pose.quaternion.map(words)));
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
        let quaternion = playback.array::<[[u32; 2]; 4]>(&self.quaternions, frame)?.pop();
        let part = |[low, high]: [u32; 2]| f64::from_bits(u64::from(high) << 32 | u64::from(low));
        Ok(quaternion.zip(position).map(|(turn, place)| RigidPose::new(turn.map(part), place.as_dvec3())))
    }
}
