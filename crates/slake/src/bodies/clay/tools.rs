//! All of a world's tools, which sculpt all of its clay. Methods take the scene's `[[tool]]` tables, in its order.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::{Surface, bounds};

use super::body::ClayBody;
use super::executor::Executor;
use super::limbs::limbs;
use super::obstacles::Obstacles;
use super::sdf::Sdf;
use super::tool::{ActiveTool, Indenter, ToolState};
use crate::colliders::PlacedCollider;
use crate::collision::SurfaceId;
use crate::compute::ThreadPool;
use crate::dynamics::{Blow, Support};
use crate::scene::{Pose, Scene, Shape, Tool};
use crate::schema::{SceneError, Within};
use crate::state::{RestoreError, require};

/// The most steps in a frame. A tool that needs more skips some clay, which loses none.
const MAX_STEPS: f64 = 1024.0;

/// Where something is at each time in s.
type Path<'a> = Box<dyn Fn(f64) -> Pose + 'a>;
/// The colliders that press one body, each with its index among that one's obstacles.
type Presses<'a> = Vec<(usize, Path<'a>)>;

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
pub(crate) struct Tools {
    active: Vec<ActiveTool>,
    obstacles: Obstacles,
}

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
        Ok(Self { active: tools, obstacles: Obstacles::default() })
    }

    /// Call when the colliders have other indices.
    pub fn forget_obstacles(&mut self) {
        self.obstacles = Obstacles::default();
    }

    /// Moves the tools between two `times`, in s, in steps that are short enough to miss none of the `bodies`. Those
    /// give way to the `colliders` of the `scene` too.
    pub fn sculpt(
        &mut self,
        (scene, colliders): (&Scene, &[PlacedCollider]),
        bodies: &mut [&mut ClayBody],
        times @ [start, end]: [f64; 2],
        executor: &mut Executor,
    ) {
        let is_in_use = self.active.iter().zip(&scene.tool).any(|(it, tool)| it.is_in_use(tool, start));
        let finest = bodies.iter().filter_map(|body| body.voxel()).fold(f64::INFINITY, f64::min);
        self.active.iter_mut().zip(&scene.tool).for_each(|(it, tool)| it.prepare(tool, finest, executor.pool));
        let mut presses = Vec::new();
        for body in bodies.iter_mut() {
            body.begin_sculpting(is_in_use);
            presses.push(self.surround(body, (scene, colliders), times, executor.pool));
        }
        let (mut left, shortest) = (end - start, (end - start) / MAX_STEPS);
        let is_busy = !self.active.is_empty() || presses.iter().any(|it| !it.is_empty());
        let mut travels = vec![0.0; self.active.len()];
        while left > 0.0 && is_busy {
            let dt = self.step(&scene.tool, (bodies, &presses), end, [shortest, left]);
            left -= dt;
            let tools = Vec::from_iter(self.active.iter().map(|it| &it.indenter));
            travels.iter_mut().zip(&tools).for_each(|(travel, tool)| *travel += tool.travel);
            for (body, presses) in bodies.iter_mut().zip(&presses) {
                for (obstacle, path) in presses {
                    let it = &mut body.obstacles[*obstacle];
                    it.state = it.state.moved_to(path(end - left), dt);
                    it.travel = it.state.top_speed(&it.sdf) * dt;
                }
                body.press(&tools, executor);
            }
        }
        self.active.iter_mut().zip(travels).for_each(|(it, travel)| it.indenter.travel = travel);
        for body in bodies {
            body.slump(scene.world.gravity.at(end), end - start, executor);
            body.update_mesh(executor.pool);
        }
    }

    /// Gives a `body` the colliders round it as its obstacles, for a frame between two `times` in s. Returns those that move
    /// and can press it. Any other that moves only pushes its pieces.
    fn surround<'a>(
        &mut self,
        body: &mut ClayBody,
        (scene, colliders): (&Scene, &'a [PlacedCollider]),
        times @ [start, end]: [f64; 2],
        pool: &mut ThreadPool,
    ) -> Presses<'a> {
        let Some(width) = body.voxel() else { return Vec::new() };
        let ((centre, radius), mut moving) = (body.ball, Vec::new());
        body.obstacles = Vec::from_iter(body.board.map(|[point, up]| Indenter::plane(point, up)));
        body.limbs.clear();
        // Each with whether it is a whole solid that can move. Only the nearest plane is known of some.
        let mut found: Vec<(Indenter, Path, bool)> = Vec::new();
        for (index, (table, collider)) in
            scene.collider.iter().zip(colliders).enumerate().filter(|it| it.1.1.collides())
        {
            if collider.is_animated() {
                let corners = bounds(body.outline_points().map(|it| it.1));
                for limb in body.is_wet().then(|| limbs(collider, times, corners, width, pool)).into_iter().flatten() {
                    let [it, then] = [0.0, 1.0].map(|share| Indenter::new(limb.sdf.clone(), limb.pose(share)));
                    body.limbs.push((SurfaceId::Collider(index as u32), then));
                    found.push((it, Box::new(move |time| limb.pose((time - start) / (end - start))), true));
                }
            } else {
                let shape = (SurfaceId::Collider(index as u32), &table.shape, table.scale, collider.pose(start));
                let known = self.obstacles.indenter(shape, (width, centre), pool);
                found.extend(known.map(|(it, is_whole)| {
                    (it, Box::new(|time| collider.pose(time)) as Path, is_whole && collider.moves())
                }));
            }
        }
        let mut resting = Vec::new();
        for (it, path, can_press) in found {
            let [from, to] = times.map(&path);
            let (then, way) = (Indenter::new(it.sdf.clone(), to), from.translation.distance(to.translation));
            if from == to && it.distance(centre) < 2.0 * radius {
                if can_press { &mut resting } else { &mut body.obstacles }.push(it);
            } else if from != to && can_press && then.distance(centre) < radius + way {
                moving.push((path, it, then));
            }
        }
        // One that has stopped in its own dent still holds the clay, whose hulls would otherwise jam under it.
        let gravity = scene.world.gravity.at(end).length();
        let standing = Vec::from_iter(resting.iter().filter(|it| body.is_dug_into([it; 2], gravity)).cloned());
        body.obstacles.extend(resting);
        let ends = Vec::from_iter(moving.iter().map(|it| it.2.clone()).chain(body.obstacles.iter().cloned()));
        moving.retain(|it| body.is_squeezed(&it.2, &ends) || body.is_dug_into([&it.1, &it.2], gravity));
        // They count as moving, and so grip what they touch there too.
        body.presses_before =
            moving.iter().map(|it| it.1.clone()).chain(standing).map(|it| Indenter { travel: width, ..it }).collect();
        let first = body.obstacles.len();
        body.obstacles.extend(moving.iter().map(|it| it.1.clone()));
        (first..).zip(moving.into_iter().map(|it| it.0)).collect()
    }

    /// Takes as much of the time that is `left` before `end` as the clay allows, and at least the `shortest` step, all
    /// in s. Returns the step's length. `presses` has the colliders that press each of the `bodies`.
    fn step(
        &mut self,
        tools: &[Tool],
        (bodies, presses): (&[&mut ClayBody], &[Presses]),
        end: f64,
        [shortest, left]: [f64; 2],
    ) -> f64 {
        let limit =
            |tool: &ActiveTool| bodies.iter().map(|it| it.max_step(&tool.indenter)).fold(f64::INFINITY, f64::min);
        let drag = |index| {
            bodies.iter().filter_map(|it| Some(it.settings.material.resistance * touched_area(it, index)?)).sum()
        };
        let (limits, mut dt): (Vec<f64>, _) = (self.active.iter().map(limit).collect(), left);
        for (body, presses) in bodies.iter().zip(presses) {
            for (it, path) in presses.iter().map(|(obstacle, path)| (&body.obstacles[*obstacle], path)) {
                let speed = it.state.moved_to(path(end), left).top_speed(&it.sdf);
                dt = dt.min((left / (speed * left / body.max_step(it)).ceil()).max(shortest));
            }
        }
        loop {
            let stepped = |(index, it): (usize, &ActiveTool)| {
                let state = it.indenter.state.stepped(&tools[index], end - (left - dt), dt, drag(index));
                (state, state.top_speed(&it.indenter.sdf) * dt)
            };
            let steps = Vec::from_iter(self.active.iter().enumerate().map(stepped));
            let excess = steps.iter().zip(&limits).map(|(step, limit)| step.1 / limit).fold(0.0, f64::max);
            if excess > 1.0 && dt > shortest {
                dt = (dt / excess.ceil()).max(shortest);
                continue;
            }
            for (ActiveTool { indenter, .. }, (state, travel)) in self.active.iter_mut().zip(steps) {
                let old = indenter.state;
                (indenter.state, indenter.travel) = (state, travel);
                if bodies.iter().any(|body| body.stops(indenter)) {
                    let (velocity, angular_velocity) = Default::default();
                    (indenter.state, indenter.travel) = (ToolState { velocity, angular_velocity, ..old }, 0.0);
                }
            }
            return dt;
        }
    }

    /// Readies a `body`'s pieces for the rest of the frame, among the tools as they now stand.
    pub fn hold(&self, body: &mut ClayBody) {
        let supports = self.active.iter().map(|it| Some(Support { shape: it.hull.clone()?, pose: it.indenter.pose() }));
        body.hold_pieces(&Vec::from_iter(self.active.iter().map(|it| &it.indenter)), supports);
    }

    /// Lets a `body` take a `blow`. `shape` is that of what struck it, with its scale, unless that is clay. Returns the way by
    /// which what struck it has sunk in, in m.
    pub fn strike(
        &mut self,
        body: &mut ClayBody,
        blow: &Blow,
        shape: Option<(&Shape, f64)>,
        executor: &mut Executor,
    ) -> DVec3 {
        let limbs = body.limbs.iter().filter(|it| Some(it.0) == blow.by).map(|it| &it.1);
        let limb = limbs.min_by(|a, b| a.distance(blow.place).total_cmp(&b.distance(blow.place))).cloned();
        body.take_blow(blow, executor, |width, pool| {
            let known = blow.by.zip(shape).map(|(id, (shape, scale))| (id, shape, scale, blow.pose));
            let known = known.and_then(|shape| self.obstacles.indenter(shape, (width, blow.place), pool));
            let tools = self.active.iter().map(|it| &it.indenter).filter(|_| blow.by.is_none());
            let tool = tools
                .map(|it| Indenter::new(it.sdf.clone(), blow.pose))
                .find(|it| it.distance(blow.place).abs() < width);
            match (known.filter(|it| it.1).map(|it| it.0).or(tool).or(limb), blow.size.filter(|_| !blow.landed)) {
                (Some(indenter), _) => indenter,
                (None, Some(size)) => Indenter::new(
                    Sdf::rounded(DVec3::ZERO, size),
                    Pose::from_translation(blow.place + blow.normal * size),
                ),
                (None, None) => Indenter::plane(blow.place, -blow.normal),
            }
        })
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
        for ((it, reshaped), (old, new)) in self.active.iter_mut().zip(reshaped).zip(old.iter().zip(new)) {
            let is_moved = (old.position, old.rotation) != (new.position, new.rotation);
            let state = if is_moved { ToolState::at_rest(new, time) } else { it.indenter.state };
            if let Some(reshaped) = reshaped {
                *it = reshaped;
            }
            it.indenter.state = state;
        }
        Ok(())
    }

    /// Gives the tool at `index` a target in place of its `motion`, or with `None` gives it back to that.
    pub fn set_target(&mut self, index: usize, target: Option<Pose>) {
        self.active[index].indenter.state.target = target;
    }

    pub fn statuses(&self, tools: &[Tool], bodies: &[&ClayBody]) -> Vec<ToolStatus> {
        let status = |(index, it): (usize, &ActiveTool)| {
            let ToolState { position, velocity, force, .. } = it.indenter.state;
            let area = bodies.iter().filter_map(|body| touched_area(body, index)).sum();
            ToolStatus { name: tools[index].name.clone(), position, velocity, force, area }
        };
        self.active.iter().enumerate().map(status).collect()
    }

    pub fn surfaces(&self, tools: &[Tool]) -> impl Iterator<Item = Surface> {
        self.active.iter().zip(tools).map(|(it, tool)| it.surface(tool))
    }

    pub fn state(&self) -> ToolsState {
        ToolsState(self.active.iter().map(|it| it.indenter.state).collect())
    }

    pub fn restore(&mut self, ToolsState(states): ToolsState) -> Result<(), RestoreError> {
        require(states.len() == self.active.len() && states.iter().all(ToolState::is_valid))?;
        self.active.iter_mut().zip(states).for_each(|(it, state)| it.indenter.state = state);
        Ok(())
    }
}
