//! Tools, and the springs on which they follow their targets.
//!
//! A tool obeys `m a = k (target - x) - (2 √(k m) + c) v`, where the drag `c` is the clay's `resistance` times the
//! area that is touched. Backward Euler keeps that stable at any step, as in a haptic device's virtual coupling
//! (Colgate, Stanley and Brown 1995). Turning follows at the same rates.

mod solid;

use glam::{DQuat, DVec3};
use slake_geometry::{MAX_TRIANGLES, Mesh, Surface};

use super::status::ToolStatus;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::ThreadPool;
use crate::input::InputMesh;
use crate::scene::{Color, Pose, Tool, turn};
use crate::schema::{SceneError, Within};
pub(super) use solid::Solid;

const STEEL: Color = Color([0.62, 0.66, 0.72]);

/// Where a tool is, and how it moves.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Flight {
    /// In m.
    position: DVec3,
    rotation: DQuat,
    /// In m/s.
    velocity: DVec3,
    /// In rad/s.
    spin: DVec3,
    /// The clay's, in N.
    force: DVec3,
}

/// A tool at work.
pub(super) struct Hand {
    pub solid: Solid,
    /// In m, in its own coordinates.
    mesh: Mesh,
    pub flight: Flight,
    /// The target that a command has put in place of its `motion`.
    pub command: Option<Pose>,
}

fn start(tool: &Tool) -> Pose {
    Pose::from_rotation_translation(turn(tool.rotation), tool.position)
}

impl Hand {
    /// `finest` is the width of the finest clay's cells, in m.
    pub fn new(
        tool: &Tool,
        finest: f64,
        pool: &mut ThreadPool,
        doubts: &mut Vec<SceneError>,
    ) -> Result<Self, SceneError> {
        let input = InputMesh::new(&tool.shape, tool.scale, Pose::IDENTITY, MAX_TRIANGLES).within("shape")?;
        doubts.extend(input.unit_warning(&tool.shape, tool.scale).map(|doubt| doubt.within("shape")));
        let (mesh, _) = super::solid::closed(&input).within("shape")?;
        let flight = Flight { position: tool.position, rotation: turn(tool.rotation), ..bytemuck::Zeroable::zeroed() };
        Ok(Self { solid: Solid::new(&tool.shape, tool.scale, &mesh, 0.75 * finest, pool), mesh, flight, command: None })
    }

    /// Sets it down at rest where its `motion` has it at `time`, in s.
    pub fn lift(&mut self, tool: &Tool, time: f64) {
        let pose = tool.motion.pose(start(tool), time);
        let (position, rotation) = (pose.translation, DQuat::from_mat3(&pose.matrix3).normalize());
        (self.flight, self.command) = (Flight { position, rotation, ..bytemuck::Zeroable::zeroed() }, None);
    }

    pub fn pose(&self) -> Pose {
        Pose::from_rotation_translation(self.flight.rotation, self.flight.position)
    }

    /// Its pose a short `travel` ago, in m, by its present motion.
    pub fn pose_before(&self, travel: f64) -> Pose {
        let Flight { position, rotation, velocity, spin, .. } = self.flight;
        let ago = travel / self.travel(&self.flight, 1.0).max(1e-30);
        Pose::from_rotation_translation(DQuat::from_scaled_axis(-spin * ago) * rotation, position - velocity * ago)
    }

    /// Whether it may still be given somewhere to go after `time`, in s.
    pub fn is_in_use(&self, tool: &Tool, time: f64) -> bool {
        self.command.is_some() || tool.motion.keys.last().is_some_and(|key| key.time > time)
    }

    /// Its flight at `time`, after a step of `dt`, both in s. `drag` is in N s/m.
    pub fn fly(&self, tool: &Tool, time: f64, dt: f64, drag: f64) -> Flight {
        let (target, now) = (self.command.unwrap_or_else(|| tool.motion.pose(start(tool), time)), self.flight);
        let damping = 2.0 * (tool.stiffness * tool.mass).sqrt() + drag;
        let follow = |velocity: DVec3, gap: DVec3| {
            (tool.mass * velocity + dt * tool.stiffness * gap) / (tool.mass + dt * damping + dt * dt * tool.stiffness)
        };
        let twist = DQuat::from_mat3(&target.matrix3) * now.rotation.inverse();
        let velocity = follow(now.velocity, target.translation - now.position);
        let spin = follow(now.spin, (twist * twist.w.signum()).to_scaled_axis());
        let rotation = (DQuat::from_scaled_axis(spin * dt) * now.rotation).normalize();
        Flight { position: now.position + velocity * dt, rotation, velocity, spin, force: -drag * velocity }
    }

    /// The furthest that a point of it moves in the step of `dt` that leads to `flight`, in m.
    pub fn travel(&self, flight: &Flight, dt: f64) -> f64 {
        (flight.velocity.length() + flight.spin.length() * self.solid.lever()) * dt
    }

    /// `area` is what it touches, in m².
    pub fn status(&self, tool: &Tool, area: f64) -> ToolStatus {
        let Flight { position, velocity, force, .. } = self.flight;
        ToolStatus { name: tool.name.clone(), position, velocity, force, area }
    }

    pub fn surface(&self, tool: &Tool) -> Surface {
        let pose = self.pose();
        let positions = self.mesh.positions.iter().map(|&point| pose.transform_point3(point)).collect();
        let mut surface = Surface::new(tool.name.clone().unwrap_or_default(), positions, self.mesh.triangles.clone());
        surface.materials[0].color = tool.color.unwrap_or(STEEL).linear();
        surface
    }

    pub fn save(&self, out: &mut Writer) {
        out.put(self.flight);
        out.list(self.command.into_iter());
    }

    pub fn restore(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        (self.flight, self.command) = (saved.take()?, saved.list()?.pop());
        let is_finite = bytemuck::cast_slice::<_, f64>(&[self.flight]).iter().all(|it| it.is_finite());
        require(is_finite && self.flight.rotation.is_normalized() && self.command.is_none_or(|it| it.is_finite()))
    }
}
