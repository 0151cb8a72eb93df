//! One tool, and the spring on which it follows its target.
//!
//! A tool obeys `m a = k (target - x) - (2 √(k m) + c) v`, where the drag `c` is the clay's `resistance` times the
//! area that is touched. Backward Euler keeps that stable at any step, as in a haptic device's virtual coupling
//! (Colgate, Stanley and Brown 1995). Its rotation follows at the same rates.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};
use slake_geometry::{MAX_TRIANGLES, Mesh, Surface};

use super::sdf::Sdf;
use super::shape::closed_mesh;
use crate::compute::ThreadPool;
use crate::input::InputMesh;
use crate::scene::{Color, Pose, Tool, turn};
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

    pub(super) fn is_valid(&self) -> bool {
        let is_finite =
            [self.position, self.velocity, self.angular_velocity, self.force].iter().all(|it| it.is_finite());
        is_finite && self.rotation.is_normalized() && self.target.is_none_or(|it| it.is_finite())
    }
}

fn keyed_pose(tool: &Tool, time: f64) -> Pose {
    tool.motion.pose(Pose::from_rotation_translation(turn(tool.rotation), tool.position), time)
}

/// A tool in a running world.
pub(super) struct ActiveTool {
    pub state: ToolState,
    pub sdf: Sdf,
    /// The width of the cells that `sdf` is fine enough for, in m.
    cell: f64,
    /// In m, in its own coordinates.
    mesh: Mesh,
}

impl ActiveTool {
    pub fn new(tool: &Tool, pool: &mut ThreadPool, warnings: &mut Vec<SceneError>) -> Result<Self, SceneError> {
        let input = InputMesh::new(&tool.shape, tool.scale, Pose::IDENTITY, MAX_TRIANGLES).within("shape")?;
        warnings.extend(input.unit_warning(&tool.shape, tool.scale).map(|warning| warning.within("shape")));
        let ((mesh, _), cell) = (closed_mesh(&input).within("shape")?, f64::INFINITY);
        let state = ToolState { position: tool.position, rotation: turn(tool.rotation), ..ToolState::default() };
        Ok(Self { state, sdf: Sdf::new(tool, &mesh, cell, pool), cell, mesh })
    }

    /// Samples its shape for cells of this width, in m. So that depends on the clay that is there now, and a restored
    /// world has the same, whatever bodies have come and gone.
    pub fn resample(&mut self, tool: &Tool, cell: f64, pool: &mut ThreadPool) {
        if std::mem::replace(&mut self.cell, cell) != cell {
            self.sdf = Sdf::new(tool, &self.mesh, cell, pool);
        }
    }

    pub fn pose(&self) -> Pose {
        Pose::from_rotation_translation(self.state.rotation, self.state.position)
    }

    /// Its pose a short `travel` ago, in m, by its present motion.
    pub fn pose_before(&self, travel: f64) -> Pose {
        let ToolState { position, rotation, velocity, angular_velocity, .. } = self.state;
        let ago = travel / self.state.top_speed(&self.sdf).max(1e-30);
        let rotation = DQuat::from_scaled_axis(-angular_velocity * ago) * rotation;
        Pose::from_rotation_translation(rotation, position - velocity * ago)
    }

    /// Whether it may still be given somewhere to go after `time`, in s.
    pub fn is_in_use(&self, tool: &Tool, time: f64) -> bool {
        self.state.target.is_some() || tool.motion.keys.last().is_some_and(|key| key.time > time)
    }

    pub fn surface(&self, tool: &Tool) -> Surface {
        let pose = self.pose();
        let positions = self.mesh.positions.iter().map(|&point| pose.transform_point3(point)).collect();
        let mut surface = Surface::new(tool.name.clone().unwrap_or_default(), positions, self.mesh.triangles.clone());
        surface.materials[0].color = tool.color.unwrap_or(STEEL).linear();
        surface
    }
}
