//! Soft bodies: any mesh, carried by a lattice of finite elements and stepped explicitly.
//!
//! The mesh is never cut into tetrahedra. A lattice of boxes is fitted round it, the corners of those boxes (the
//! *control points*) are simulated, and the skin follows them through a spline. So the cost depends on the lattice,
//! and hardly on the mesh. As with cloth, forces come from an energy in physical units, and substeps are short enough
//! to carry them.
//!
//! | Module | Job |
//! |---|---|
//! | `fit` | The lattice, the spline and the coarse skin, from a mesh. |
//! | `element`, `material` | The forces of one cell; its numbers, and the step that they need. |
//! | `layout`, `patch` | The lattice in blocks, for vector lanes and threads. |
//! | `frame`, `righting` | The best rigid fit, and the way back to it from inside out. |
//! | `hull`, `touches`, `partner` | The coarse skin; its contact with built-in colliders, and with all else. |
//! | `folds` | Whether a body has to meet itself. |
//! | `grip` | The caller's hand. |
//! | `skin`, `access` | What the caller sees. |
//! | `build`, `body`, `saved` | One body from its scene, through its changes, to its checkpoint. |

mod access;
mod body;
mod build;
mod element;
mod fit;
mod folds;
mod frame;
mod grip;
mod hull;
mod layout;
mod material;
mod partner;
mod patch;
mod righting;
mod saved;
mod skin;
mod touches;

pub use access::{BodyFrame, Cage};
use body::Body;
use build::Allowance;
pub use fit::Embedding;
use glam::{DVec3, Vec4};
use grip::Grip;
use patch::Patch;
use slake_geometry::{MAX_TRIANGLES, Repair, Surface};

use crate::bodies::cloth::{Part, Substep};
use crate::compute::{SimdWidth, ThreadPool};
use crate::input::Bodies;
use crate::obstacle::{Colliders, MovingShape};
use crate::particles::Points;
use crate::pins;
use crate::report::BodyStatus;
use crate::scene::Scene;
use crate::schedule::{FrequencyBound, Schedule};
use crate::schema::{SceneError, Within};

/// What a cell costs in a substep, in triangles of cloth.
const CELL_COST: usize = 2;

/// All the soft bodies in a world. Their patches form one list, so that threads share out small and large alike.
#[derive(Default)]
pub(crate) struct Softs {
    bodies: Vec<Body>,
    patches: Vec<Patch>,
    /// For each patch, the points at which the next forces are taken.
    ahead: Vec<Vec<Points>>,
    /// For each patch, its forces on its ghosts.
    exports: Vec<Vec<Vec4>>,
    /// Between the kick and the drift of a substep, its length in s.
    pending_drift: Option<f32>,
    grips: Vec<Grip>,
    /// The obstacles as they stand between steps, which skins are laid on to.
    pub scenery: Vec<MovingShape>,
}

impl Softs {
    pub fn new(
        scene: &Scene,
        props: &Colliders,
        pool: &mut ThreadPool,
        warnings: &mut Vec<SceneError>,
    ) -> Result<Self, SceneError> {
        let (mut all, mut room) = (Self::default(), Allowance { triangles: MAX_TRIANGLES, cells: fit::MAX_CELLS });
        for (index, soft) in scene.soft.iter().enumerate() {
            let mut warn = |warning: SceneError| warnings.push(warning.within(index).within("soft"));
            let (mut body, patches) =
                Body::new((index, soft), (room, props), pool, &mut warn).within(index).within("soft")?;
            room.triangles -= body.skin.triangles.len();
            room.cells = room.cells.saturating_sub(body.lattice.cells.len());
            body.patches = all.patches.len()..all.patches.len() + patches.len();
            all.bodies.push(body);
            all.patches.extend(patches);
        }
        (all.ahead, all.exports) = (vec![Vec::new(); all.patches.len()], vec![Vec::new(); all.patches.len()]);
        Ok(all)
    }

    /// Reads the scene at `time`. Returns the frequency bound that the coming frame should carry, and what a substep costs, in
    /// triangles of cloth.
    pub fn demand(
        &mut self,
        scene: &Scene,
        time: f64,
        pool: &mut ThreadPool,
        width: SimdWidth,
    ) -> (FrequencyBound, usize) {
        for (body, soft) in self.bodies.iter_mut().zip(&scene.soft) {
            body.update(soft, time, &mut self.patches[body.patches.clone()]);
        }
        pool.zip(&mut self.patches, &mut self.ahead, |patch, ahead| patch.particles.look_ahead(0.0, ahead));
        let (bodies, ahead) = (&self.bodies, &self.ahead);
        pool.for_each(&mut self.patches, |patch| {
            let body = &bodies[patch.body];
            patch.measure_frequency(width, &body.constants, &ahead[body.patches.clone()]);
        });
        bodies.iter().fold((FrequencyBound::default(), 0), |(frequency, cost), body| {
            let measured = self.patches[body.patches.clone()].iter().map(|patch| patch.frequency).fold(0.0, f32::max);
            let own = FrequencyBound { stretch: body.rest_frequency.wanted(measured.into()), bending: body.goal };
            (frequency.max(own), cost + CELL_COST * body.lattice.cells.len() + body.hull.points.len())
        })
    }

    /// Gets ready for a frame of this `schedule`.
    pub fn tune(&mut self, schedule: Schedule, pool: &mut ThreadPool) {
        for body in &mut self.bodies {
            let (constants, [shear, volume]) = body.rest_frequency.tune(body.lattice.grid.spacing, schedule);
            let softer = (body.goal / schedule.ceiling().bending).max(1.0);
            (body.constants, body.goal, body.softening) = (constants, body.goal / softer, [shear, volume, softer]);
        }
        pool.zip(&mut self.patches, &mut self.ahead, |patch, ahead| {
            patch.particles.look_ahead(schedule.dt as f32, ahead)
        });
    }

    /// Call before a frame's first substep, once the bodies are tuned.
    pub fn start_frame(&mut self, fps: f64) {
        for (index, body) in self.bodies.iter_mut().enumerate() {
            let is_grabbed = self.grips.iter().any(|grip| grip.body == index);
            let patches = &mut self.patches[body.patches.clone()];
            body.start_righting(patches, is_grabbed, fps);
            body.look_for_folds(patches, fps);
        }
    }

    /// Takes a substep, or a part of one.
    pub fn substep(&mut self, stage: (&Scene, &Colliders), step: &Substep, pool: &mut ThreadPool, width: SimdWidth) {
        if step.part != Part::Drift {
            self.kick(stage, step, pool, width);
        }
        self.pending_drift = (step.part == Part::Kick).then_some(step.dt as f32);
        if step.part != Part::Kick {
            self.drift(step, pool, width);
        }
    }

    /// Forces, pins and grabs change the velocities.
    fn kick(&mut self, (scene, props): (&Scene, &Colliders), step: &Substep, pool: &mut ThreadPool, width: SimdWidth) {
        let Self { bodies, patches, ahead, exports, .. } = self;
        for (body, soft) in bodies.iter_mut().zip(&scene.soft) {
            let patches = &mut patches[body.patches.clone()];
            body.poses.splice(.., body.carriers.iter().map(|carrier| carrier.poses_over(&soft.pin, props, step.times)));
            if let Some(sweeps) = step.opening {
                body.touches.find(&body.hull, sweeps, body.origin, (&body.homes, patches), step.dt as f32);
            }
            if step.middle && body.goal > 0.0 {
                body.pull_to_goal(patches, step.dt * f64::from(step.batch));
            }
        }
        pool.zip(patches, exports, |patch, exports| {
            let body = &bodies[patch.body];
            patch.kick(width, step, &body.constants, &ahead[body.patches.clone()], exports);
        });
        pool.for_each(patches, |patch| {
            let body = &bodies[patch.body];
            patch.import(&exports[body.patches.clone()], step.dt as f32);
            pins::steer(&mut patch.particles, &patch.holds, &body.poses, body.origin, step.dt);
        });
        for grip in &self.grips {
            let body = &bodies[grip.body];
            grip.steer(body, &mut patches[body.patches.clone()], step.shares, step.dt);
        }
    }

    /// The built-in colliders have the last word on the velocities, which then move the control points.
    fn drift(&mut self, step: &Substep, pool: &mut ThreadPool, width: SimdWidth) {
        let dt = step.dt as f32;
        for Body { hull, touches, origin, homes, patches, .. } in &mut self.bodies {
            touches.repel(hull, step.obstacles, *origin, (homes, &mut self.patches[patches.clone()]), dt);
            hull.recover(dt);
        }
        pool.zip(&mut self.patches, &mut self.ahead, |patch, ahead| patch.drift(width, dt, ahead));
    }

    /// Ends a frame. The error is the index of a body that has stopped being finite.
    pub fn finish_frame(&mut self) -> Result<(), usize> {
        self.grips.iter_mut().for_each(|grip| grip.path[0] = grip.path[1]);
        let failed = self.bodies.iter_mut().position(|body| !body.follow(&mut self.patches[body.patches.clone()]));
        failed.map_or(Ok(()), Err)
    }

    /// Of one body's skin, in world space.
    pub fn positions(&self, index: usize) -> impl Iterator<Item = DVec3> {
        let body = &self.bodies[index];
        body.skin_positions(&self.patches[body.patches.clone()], &[]).into_iter()
    }

    /// Each hold on a body's control point: its pin, and where the point is.
    pub fn pinned(&self, index: usize) -> Vec<(usize, DVec3)> {
        let body = &self.bodies[index];
        let place =
            |control| body.origin + body.particle(&self.patches[body.patches.clone()], control).exact_position();
        body.holds.iter().map(|&(control, hold)| (body.carriers[hold.pin].pin, place(control))).collect()
    }

    /// For each body, how many times softer than stated it is in shear, in volume and in its goal springs.
    pub fn softenings(&self) -> impl Iterator<Item = [f64; 3]> {
        self.bodies.iter().map(|body| body.softening)
    }
}

impl Bodies for Softs {
    fn surface(&self, index: usize, name: &str) -> Surface {
        let body = &self.bodies[index];
        body.surface(name, &self.patches[body.patches.clone()], &self.scenery)
    }

    fn status(&self, index: usize, name: &str) -> BodyStatus {
        let body = &self.bodies[index];
        BodyStatus {
            name: name.to_owned(),
            vertices: body.skin.spline.vertices.len(),
            triangles: body.skin.triangles.len(),
            mass: body.masses.iter().sum(),
            pieces: body.lattice.pieces,
            stretch_softening: body.softening[0],
            bending_softening: body.softening[0],
            repairs: body.skin.repairs.iter().map(Repair::to_string).collect(),
            drying: None,
        }
    }
}
