//! One tool, and the spring on which it follows its target.
//!
//! A tool obeys `m a = k (target - x) - (2 √(k m) + c) v`, where the drag `c` is the clay's `resistance` times the
//! area that is touched. Backward Euler keeps that stable at any step, as in a haptic device's virtual coupling
//! (Colgate, Stanley and Brown 1995). Its rotation follows at the same rates.

use glam::{DQuat, DVec3};
use rapier3d_f64::geometry::SharedShape;
use serde::{Deserialize, Serialize};
use slake_geometry::{MAX_TRIANGLES, Mesh, Surface};

use super::sdf::Sdf;
use super::shape::closed_mesh;
use crate::colliders::rapier_shape;
use crate::compute::ThreadPool;
use crate::dynamics::convex;
use crate::input::InputMesh;
use crate::scene::{Color, Pose, Tool, turn, turn_between};
use crate::schema::{SceneError, Within};

const STEEL: Color = Color([0.62, 0.66, 0.72]);

/// Where a tool is, and how it moves.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct ToolState {
    /// In m.
    pub position: DVec3,
    pub rotation: DQuat,
    /// In m/s.
    pub velocity: DVec3,
    /// In rad/s.
    pub angular_velocity: DVec3,
    /// The clay's force on it, in N.
    pub force: DVec3,
    /// The target that a command has put in place of its `motion`.
    pub target: Option<Pose>,
}

impl ToolState {
    /// At rest where its `motion` has the `tool` at `time`, in s.
    pub(super) fn at_rest(tool: &Tool, time: f64) -> Self {
        let Pose { translation, matrix3 } = keyed_pose(tool, time);
        Self { position: translation, rotation: DQuat::from_mat3(&matrix3).normalize(), ..Self::default() }
    }

    /// The state at `time`, after a step of `dt`, both in s. `drag` is in N s/m.
    pub(super) fn stepped(self, tool: &Tool, time: f64, dt: f64, drag: f64) -> Self {
        let target = self.target.unwrap_or_else(|| keyed_pose(tool, time));
        let damping = 2.0 * (tool.stiffness * tool.mass).sqrt() + drag;
        let follow = |velocity: DVec3, gap: DVec3| {
            (tool.mass * velocity + dt * tool.stiffness * gap) / (tool.mass + dt * damping + dt * dt * tool.stiffness)
        };
        let turn = DQuat::from_mat3(&target.matrix3) * self.rotation.inverse();
        let velocity = follow(self.velocity, target.translation - self.position);
        let angular_velocity = follow(self.angular_velocity, (turn * turn.w.signum()).to_scaled_axis());
        let rotation = (DQuat::from_scaled_axis(angular_velocity * dt) * self.rotation).normalize();
        let (position, force) = (self.position + velocity * dt, -drag * velocity);
        Self { position, rotation, velocity, angular_velocity, force, ..self }
    }

    /// The greatest speed of any point on a tool of this `shape`, in m/s.
    pub(super) fn top_speed(&self, shape: &Sdf) -> f64 {
        self.velocity.length() + self.angular_velocity.length() * shape.lever_arm
    }

    /// The state that has come to a `pose` in `dt` seconds.
    pub(super) fn moved_to(self, pose: Pose, dt: f64) -> Self {
        let (velocity, angular_velocity) =
            ((pose.translation - self.position) / dt, turn_between([self.pose(), pose]) / dt);
        Self {
            position: pose.translation,
            rotation: DQuat::from_mat3(&pose.matrix3).normalize(),
            velocity,
            angular_velocity,
            ..self
        }
    }

    pub(super) fn pose(&self) -> Pose {
        Pose::from_rotation_translation(self.rotation, self.position)
    }

    /// Of a `point` in world space from a tool of this `shape`, in m.
    pub(super) fn distance(&self, shape: &Sdf, point: DVec3) -> f64 {
        shape.distance((self.rotation.inverse() * (point - self.position)).as_vec3a()).into()
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_finite =
            [self.position, self.velocity, self.angular_velocity, self.force].iter().all(|it| it.is_finite());
        is_finite && self.rotation.is_normalized() && self.target.is_none_or(|it| it.is_finite())
    }
}

fn keyed_pose(tool: &Tool, time: f64) -> Pose {
    tool.motion.pose(Pose::from_rotation_translation(turn(tool.rotation), tool.position), time)
}

/// Anything that clay gives way to: a tool, a collider, or a body that strikes it.
#[derive(Clone)]
pub(super) struct Indenter {
    pub state: ToolState,
    pub sdf: Sdf,
    /// How far it has moved in the last step, in m.
    pub travel: f64,
    /// The share of the clay's strength in shear with which it drags that.
    pub grip: f32,
    /// Whether clay ends at its surface. A tool is left a little sunk in.
    pub is_flush: bool,
}

impl Indenter {
    /// One that is no tool, at rest.
    pub fn new(sdf: Sdf, pose: Pose) -> Self {
        let state = ToolState {
            position: pose.translation,
            rotation: DQuat::from_mat3(&pose.matrix3).normalize(),
            ..ToolState::default()
        };
        Self { state, sdf, travel: 0.0, grip: 1.0, is_flush: true }
    }

    /// All that lies behind a `point`, in m, as seen from a unit `normal`.
    pub fn plane(point: DVec3, normal: DVec3) -> Self {
        Self::new(Sdf::PLANE, Pose::from_rotation_translation(DQuat::from_rotation_arc(DVec3::Y, normal), point))
    }

    pub fn pose(&self) -> Pose {
        self.state.pose()
    }

    /// Of a `point` in world space from its surface, in m. It is negative inside.
    pub fn distance(&self, point: DVec3) -> f64 {
        self.state.distance(&self.sdf, point)
    }

    /// The direction out of it at a `point` in world space, found over a `step` in m.
    pub fn normal(&self, point: DVec3, step: f64) -> DVec3 {
        DVec3::from(DVec3::AXES.map(|axis| self.distance(point + axis * step) - self.distance(point - axis * step)))
            .normalize_or_zero()
    }

    /// Its pose before its last step, by its present motion.
    pub fn pose_before(&self) -> Pose {
        let ToolState { position, rotation, velocity, angular_velocity, .. } = self.state;
        let ago = self.travel / self.state.top_speed(&self.sdf).max(1e-30);
        let rotation = DQuat::from_scaled_axis(-angular_velocity * ago) * rotation;
        Pose::from_rotation_translation(rotation, position - velocity * ago)
    }
}

/// A tool in a running world.
pub(super) struct ActiveTool {
    pub indenter: Indenter,
    /// The width of the cells that its shape is fine enough for, in m.
    cell: f64,
    /// In m, in its own coordinates.
    mesh: Mesh,
    /// What loose pieces of clay meet.
    pub hull: Option<SharedShape>,
}

impl ActiveTool {
    pub fn new(tool: &Tool, pool: &mut ThreadPool, warnings: &mut Vec<SceneError>) -> Result<Self, SceneError> {
        let input = InputMesh::new(&tool.shape, tool.scale, Pose::IDENTITY, MAX_TRIANGLES).within("shape")?;
        warnings.extend(input.unit_warning(&tool.shape, tool.scale).map(|warning| warning.within("shape")));
        let ((mesh, _), cell) = (closed_mesh(&input).within("shape")?, f64::INFINITY);
        let state = ToolState { position: tool.position, rotation: turn(tool.rotation), ..ToolState::default() };
        let sdf = Sdf::exact(&tool.shape, tool.scale).unwrap_or_else(|| Sdf::sampled(&mesh, cell, pool));
        let hull = rapier_shape(&tool.shape, tool.scale).or_else(|| convex::hull(&mesh.positions));
        Ok(Self { indenter: Indenter { state, sdf, travel: 0.0, grip: 0.0, is_flush: false }, cell, mesh, hull })
    }

    /// Reads its table, and samples its shape for cells of this width, in m. So that depends on the clay that is there now,
    /// and a restored world has the same, whatever bodies have come and gone.
    pub fn prepare(&mut self, tool: &Tool, cell: f64, pool: &mut ThreadPool) {
        self.indenter.grip = tool.friction as f32;
        if std::mem::replace(&mut self.cell, cell) != cell && Sdf::exact(&tool.shape, tool.scale).is_none() {
            self.indenter.sdf = Sdf::sampled(&self.mesh, cell, pool);
        }
    }

    /// Whether it may still be given somewhere to go after `time`, in s.
    pub fn is_in_use(&self, tool: &Tool, time: f64) -> bool {
        self.indenter.state.target.is_some() || tool.motion.keys.last().is_some_and(|key| key.time > time)
    }

    pub fn surface(&self, tool: &Tool) -> Surface {
        let pose = self.indenter.pose();
        let positions = self.mesh.positions.iter().map(|&point| pose.transform_point3(point)).collect();
        let mut surface = Surface::new(tool.name.clone().unwrap_or_default(), positions, self.mesh.triangles.clone());
        let ToolState { position, velocity, angular_velocity, .. } = self.indenter.state;
        let velocities = surface.positions.iter().map(|point| velocity + angular_velocity.cross(point - position));
        surface.velocities = velocities.map(|it| it.as_vec3()).collect();
        surface.materials[0].color = tool.color.unwrap_or(STEEL).linear();
        surface
    }
}
