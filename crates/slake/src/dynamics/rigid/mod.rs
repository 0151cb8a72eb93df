//! What is known of a rigid body, or of a loose piece of clay: its shape, its mass, its path and its state.

mod air;
pub(crate) mod convex;
mod coupling;
mod hull;

use glam::{DMat3, DQuat, DVec3, Vec3};
use rapier3d_f64::geometry::SharedShape;
use serde::{Deserialize, Serialize};

pub(crate) use air::AirShape;
pub(crate) use coupling::{Dashpot, RigidPoints};

use crate::collision::{SurfaceId, VertexState};
use crate::report::BodyId;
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

/// Liquid that a vessel carries. It does not turn with that, and so counts as a mass at one point.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cargo {
    /// In kg.
    pub mass: f64,
    /// In m.
    pub centre: DVec3,
}

impl Cargo {
    pub fn plus(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        Self { mass, centre: self.centre.lerp(other.centre, other.mass / mass) }
    }
}

impl Inertia {
    /// With a `cargo` that is given in the same coordinates.
    pub fn carrying(self, cargo: Cargo) -> Self {
        if cargo.mass == 0.0 {
            return self;
        }
        let (Cargo { mass, centre }, arm) =
            (cargo.plus(Cargo { mass: self.mass, centre: self.centre }), cargo.centre - self.centre);
        let [x, y, z] = DVec3::AXES.map(|axis| arm.cross(axis.cross(arm)) * (self.mass * cargo.mass / mass));
        Self { mass, centre, tensor: self.tensor + DMat3::from_cols(x, y, z) }
    }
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
    pub fn is_valid(&self) -> bool {
        (self.position + self.velocity + self.spin).is_finite() && self.rotation.is_normalized()
    }

    pub fn pose(&self) -> Pose {
        Pose::from_rotation_translation(self.rotation, self.position)
    }
}

/// A still shape that only the parts of one body meet.
#[derive(Clone)]
pub(crate) struct Support {
    pub shape: SharedShape,
    pub pose: Pose,
}

/// Where a part sticks to another, for one frame.
#[derive(Clone, Copy)]
pub(crate) struct Weld {
    pub part: usize,
    pub to: (BodyId, usize),
    /// In m, in world space.
    pub place: DVec3,
    /// What it bears, in N and in N m.
    pub strength: [f64; 2],
}

/// What one part or collider has done to a body in a frame. Places are in world space, as that body's part lies at its end.
#[derive(Clone, Copy)]
pub(crate) struct Blow {
    /// It is `None` for a [`Support`].
    pub by: Option<SurfaceId>,
    /// Where that was when it struck hardest, and its size from corner to corner if it is a part, in m.
    pub pose: Pose,
    pub size: Option<f64>,
    /// In m.
    pub place: DVec3,
    /// Of unit length, out of the body that was struck.
    pub normal: DVec3,
    /// What the contact has taken, in J.
    pub energy: f64,
    /// Of approach, in m/s.
    pub speed: f64,
    /// With which it goes on pressing, and the part of that which is weight, in N.
    pub force: f64,
    pub weight: f64,
    /// The velocity of what struck, in m/s, if that is far the heavier, or the part has `landed` on it.
    pub support_velocity: Option<DVec3>,
    /// Whether what struck can be dented too, and is fixed or below the part.
    pub landed: bool,
}

/// What one convex part of a body bears where it lies on one of another surface.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ManifoldForces {
    pub other: SurfaceId,
    /// The index of its own part, and that of the other's.
    pub parts: [u32; 2],
    /// Each place on its own part in m, and the push there in N.
    pub points: Vec<(Vec3, f32)>,
    /// In N in world space, and in N m about the normal.
    pub friction: Vec3,
    pub twist: f32,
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
    /// What the other parts of its own body meet in place of that. Broken pieces interlock, and so their hulls overlap.
    pub core: Option<SharedShape>,
    /// Clay has none. It is too heavy for the air to show.
    pub air_shape: Option<AirShape>,
    /// Whether it keeps to the plane of X and Y.
    pub is_flat: bool,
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
    pub dashpot: Dashpot,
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

    /// Of a `place` in its own coordinates, in m and m/s.
    pub fn state_at(&self, place: DVec3) -> VertexState {
        let arm = self.state.rotation * (place - self.inertia.centre);
        VertexState {
            position: self.centre() + arm,
            velocity: (self.state.velocity + self.state.spin.cross(arm)).as_vec3a(),
        }
    }

    /// Carries it by a rigid `motion`, if it is free.
    pub fn teleport(&mut self, motion: Pose) {
        let RigidState { position, rotation, velocity, spin, is_free } = &mut self.state;
        if *is_free {
            (*position, *velocity, *spin) =
                (motion.transform_point3(*position), motion.matrix3 * *velocity, motion.matrix3 * *spin);
            *rotation = (DQuat::from_mat3(&motion.matrix3) * *rotation).normalize();
        }
    }

    /// Moves its centre of mass by a `way` in m, and gives it a `turn` about that, in rad.
    fn shift(&mut self, [way, turn]: [DVec3; 2]) {
        let centre = self.centre() + way;
        self.state.rotation = (DQuat::from_scaled_axis(turn) * self.state.rotation).normalize();
        self.state.position = centre - self.state.rotation * self.inertia.centre;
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
