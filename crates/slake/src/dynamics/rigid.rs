//! What is known of a rigid body: its shape, its mass, its path and its state.

use glam::{DMat3, DQuat, DVec3};
use rapier3d_f64::geometry::SharedShape;
use serde::{Deserialize, Serialize};

use crate::scene::{Motion, Pose, turn_between};

/// How a body's mass is spread, in its own coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inertia {
    /// In kg.
    pub mass: f64,
    /// Of that, in m.
    pub centre: DVec3,
    /// About that, in kg m².
    pub tensor: DMat3,
}

/// Where a rigid body is, and how it moves.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RigidState {
    /// Of its own origin, in m.
    pub position: DVec3,
    pub rotation: DQuat,
    /// Of its centre of mass, in m/s.
    pub velocity: DVec3,
    /// In rad/s.
    pub spin: DVec3,
    /// Whether it has been let go.
    pub is_free: bool,
}

impl RigidState {
    pub fn pose(&self) -> Pose {
        Pose::from_rotation_translation(self.rotation, self.position)
    }
}

/// What a joint's motor remembers, in m or in rad.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MotorState {
    /// How far it has come, with all whole turns.
    pub place: f64,
    /// Where it should be.
    pub goal: f64,
}

/// All that an island needs in order to move a rigid body.
pub(crate) struct RigidMass {
    /// Convex, or of convex parts.
    pub shape: SharedShape,
    pub inertia: Inertia,
    /// From corner to corner, in m.
    pub size: f64,
    pub friction: f64,
    pub bounce: f64,
    /// Where its table places it, and its path from there until its `release`, in s.
    pub start: Pose,
    pub motion: Motion,
    pub release: f64,
    /// What it then gains in velocity, in m/s, and in spin, in rad/s.
    pub launch: [DVec3; 2],
    pub state: RigidState,
    /// Those of the joints whose `body` it is, in the scene's order.
    pub motors: Vec<MotorState>,
}

impl RigidMass {
    pub fn moves(&self) -> bool {
        self.state.velocity != DVec3::ZERO || self.state.spin != DVec3::ZERO
    }

    /// Of its mass, in m in world space.
    pub fn centre(&self) -> DVec3 {
        self.state.position + self.state.rotation * self.inertia.centre
    }

    /// Where its `motion` takes it between two `times`, in s. That goes on from where it is, so a body that is caught again,
    /// or whose scene has changed, does not jump.
    pub fn carried(&self, times: [f64; 2]) -> Pose {
        let [old, new] = times.map(|time| self.motion.pose(self.start, time));
        let rotation = DQuat::from_mat3(&(new.matrix3 * old.matrix3.transpose())) * self.state.rotation;
        Pose::from_rotation_translation(rotation.normalize(), self.state.position + (new.translation - old.translation))
    }

    /// Readies it for a step between two `times`, in s: lets it go if that is due, and else gives it the mean velocity of
    /// its path.
    pub fn follow_path(&mut self, [from, to]: [f64; 2]) {
        if !self.state.is_free && self.release <= from.midpoint(to) {
            let Self { state, launch, .. } = self;
            (state.is_free, state.velocity, state.spin) = (true, state.velocity + launch[0], state.spin + launch[1]);
        } else if !self.state.is_free {
            // Past its release, its path may already have stopped.
            let to = to.min(self.release);
            let [old, new] = [from, to].map(|time| self.motion.pose(self.start, time));
            let (spin, arm) = (turn_between([old, new]) / (to - from), self.centre() - self.state.position);
            self.state.velocity = (new.translation - old.translation) / (to - from) + spin.cross(arm);
            self.state.spin = spin;
        }
    }
}
