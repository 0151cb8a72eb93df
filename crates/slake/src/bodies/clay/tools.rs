//! All of a world's tools, which sculpt all of its clay. Methods take the scene's `[[tool]]` tables, in its order.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::Surface;

use super::body::ClayBody;
use super::executor::Executor;
use super::tool::{ActiveTool, ToolState};
use crate::compute::ThreadPool;
use crate::scene::{Pose, Scene, Tool};
use crate::schema::{SceneError, Within};
use crate::state::{RestoreError, require};

/// The most steps in a frame. A tool that needs more skips some clay, which loses none.
const MAX_STEPS: f64 = 1024.0;

/// A tool at one moment, in world space.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolStatus {
    /// As in the scene.
    pub name: Option<String>,
    /// In m. It lags behind its target.
    pub position: DVec3,
    /// In m/s.
    pub velocity: DVec3,
    /// The clay's force on it, in N.
    pub force: DVec3,
    /// The area of the clay that it touches, in m².
    pub area: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ToolsState(pub Vec<ToolState>);

#[derive(Default)]
pub(crate) struct Tools(Vec<ActiveTool>);

/// The area of a `body` that the tool at `index` touches, in m², if tools can touch it.
fn touched_area(body: &ClayBody, index: usize) -> Option<f64> {
    Some(body.sculpture.as_ref()?.record.traces[index].area)
}

impl Tools {
    pub fn new(scene: &Scene, pool: &mut ThreadPool, warnings: &mut Vec<SceneError>) -> Result<Self, SceneError> {
        let mut tools = Vec::new();
        for (index, tool) in scene.tool.iter().enumerate() {
            let mut own = Vec::new();
            tools.push(ActiveTool::new(tool, pool, &mut own).within(index).within("tool")?);
            if scene.clay.is_empty() {
                own.push(SceneError::new("this has no effect, because there is no clay").with_help("add a `[[clay]]`"));
            }
            warnings.extend(own.into_iter().map(|warning| warning.within(index).within("tool")));
        }
        Ok(Self(tools))
    }

    /// Moves the tools between two `times`, in s, in steps that are short enough to miss none of the `bodies`.
    pub fn sculpt(&mut self, tools: &[Tool], bodies: &mut [&mut ClayBody], times: [f64; 2], executor: &mut Executor) {
        let [start, end] = times;
        let is_in_use = self.0.iter().zip(tools).any(|(it, tool)| it.is_in_use(tool, start));
        let mut finest = f64::INFINITY;
        for body in bodies.iter_mut() {
            if let Some(sculpture) = &mut body.sculpture {
                sculpture.begin_frame();
                (body.is_tool_in_use, finest) = (is_in_use, finest.min(sculpture.space.width()));
            }
        }
        self.0.iter_mut().zip(tools).for_each(|(it, tool)| it.resample(tool, finest, executor.pool));
        let (mut left, shortest) = (end - start, (end - start) / MAX_STEPS);
        while left > 0.0 && !tools.is_empty() {
            let (dt, travels) = self.step(tools, bodies, end, [shortest, left]);
            bodies.iter_mut().for_each(|body| body.press(&self.0, &travels, executor));
            left -= dt;
        }
        bodies.iter_mut().for_each(|body| body.update_mesh(executor.pool));
    }

    /// Takes as much of the time that is `left` before `end` as the clay allows, and at least the `shortest` step, all
    /// in s. Returns the step's length, and how far each tool has moved, in m.
    fn step(
        &mut self,
        tools: &[Tool],
        bodies: &[&mut ClayBody],
        end: f64,
        [shortest, left]: [f64; 2],
    ) -> (f64, Vec<f64>) {
        let sculptures = || bodies.iter().filter_map(|body| body.sculpture.as_ref());
        let limit = |tool| sculptures().map(|sculpture| sculpture.max_step(tool)).fold(f64::INFINITY, f64::min);
        let drag = |index| {
            bodies.iter().filter_map(|it| Some(it.settings.material.resistance * touched_area(it, index)?)).sum()
        };
        let (limits, mut dt): (Vec<f64>, _) = (self.0.iter().map(limit).collect(), left);
        loop {
            let stepped = |(index, it): (usize, &ActiveTool)| {
                let state = it.state.stepped(&tools[index], end - (left - dt), dt, drag(index));
                (state, state.top_speed(&it.sdf) * dt)
            };
            let (states, travels): (Vec<ToolState>, Vec<f64>) = self.0.iter().enumerate().map(stepped).unzip();
            let excess = travels.iter().zip(&limits).map(|(travel, limit)| travel / limit).fold(0.0, f64::max);
            if excess <= 1.0 || dt <= shortest {
                self.0.iter_mut().zip(states).for_each(|(it, state)| it.state = state);
                return (dt, travels);
            }
            dt = (dt / excess.ceil()).max(shortest);
        }
    }

    /// Follows a change from the `old` tables to the `new`, at `time` in s. After an error, nothing has changed.
    pub fn follow_change(
        &mut self,
        old: &[Tool],
        new: &[Tool],
        time: f64,
        pool: &mut ThreadPool,
    ) -> Result<(), SceneError> {
        let mut reshaped = Vec::new();
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            let is_reshaped = (&old.shape, old.scale) != (&new.shape, new.scale);
            let tool = is_reshaped.then(|| ActiveTool::new(new, pool, &mut Vec::new()));
            reshaped.push(tool.transpose().within(index).within("tool")?);
        }
        for ((it, reshaped), (old, new)) in self.0.iter_mut().zip(reshaped).zip(old.iter().zip(new)) {
            let is_moved = (old.position, old.rotation) != (new.position, new.rotation);
            let state = if is_moved { ToolState::at_rest(new, time) } else { it.state };
            if let Some(reshaped) = reshaped {
                *it = reshaped;
            }
            it.state = state;
        }
        Ok(())
    }

    /// Gives the tool at `index` a target in place of its `motion`, or with `None` gives it back to that.
    pub fn set_target(&mut self, index: usize, target: Option<Pose>) {
        self.0[index].state.target = target;
    }

    pub fn statuses(&self, tools: &[Tool], bodies: &[&ClayBody]) -> Vec<ToolStatus> {
        let status = |(index, it): (usize, &ActiveTool)| {
            let ToolState { position, velocity, force, .. } = it.state;
            let area = bodies.iter().filter_map(|body| touched_area(body, index)).sum();
            ToolStatus { name: tools[index].name.clone(), position, velocity, force, area }
        };
        self.0.iter().enumerate().map(status).collect()
    }

    pub fn surfaces(&self, tools: &[Tool]) -> impl Iterator<Item = Surface> {
        self.0.iter().zip(tools).map(|(it, tool)| it.surface(tool))
    }

    pub fn state(&self) -> ToolsState {
        ToolsState(self.0.iter().map(|it| it.state).collect())
    }

    pub fn restore(&mut self, ToolsState(states): ToolsState) -> Result<(), RestoreError> {
        require(states.len() == self.0.len() && states.iter().all(ToolState::is_valid))?;
        self.0.iter_mut().zip(states).for_each(|(it, state)| it.state = state);
        Ok(())
    }
}
