//! Cloth on any triangle mesh, stepped explicitly.
//!
//! Position-based cloth is only as stiff as its iterations make it. Here forces come from an elastic energy in
//! physical units and are integrated as they are, in substeps short enough to carry them, so that cloth at rest has
//! exactly the stated stiffness at any resolution.
//!
//! | Module | Job |
//! |---|---|
//! | `kernels` | The forces of stretch and bending. |
//! | `model`, `topology`, `rest`, `material` | A cloth as a mesh. |
//! | `stability` | What step that needs, and how to soften it for a longer one. |
//! | `partition`, `layout`, `patch`, `write` | The same cloth in blocks, for vector lanes and threads. |
//! | `substep` | What a thread does with a patch. |
//! | `tear`, `tether` | Where it parts; how starved cloth is kept short. |
//! | `grip` | The caller's hand. |
//! | `partner`, `sewing`, `wet` | What contact sees of it, its seams' stitches, and what liquid does to it. |
//! | `build`, `body`, `saved` | One cloth from its scene, through its changes, to its checkpoint. |

mod body;
mod build;
mod grip;
mod kernels;
mod layout;
mod material;
mod model;
mod partition;
mod partner;
mod patch;
mod rest;
mod saved;
mod sewing;
mod stability;
mod substep;
mod tear;
mod tether;
mod topology;
mod wet;
mod write;

use body::Body;
use glam::DVec3;
use patch::Patch;
use sewing::BorderChain;
use slake_geometry::{MAX_TRIANGLES, Surface};
pub(crate) use substep::{Part, Substep};
use tear::FailureCriterion;

use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::{Order, SimdWidth, ThreadPool};
use crate::contact::Stitch;
use crate::input::{Bodies, InputMesh};
use crate::obstacle::{Colliders, MovingShape};
use crate::particles::Points;
use crate::report::{BodyStatus, Event, Tear};
use crate::scene::{Cloth, Color, Pose, Scene, Shape, turn};
use crate::schedule::{FrequencyBound, Schedule};
use crate::schema::{SceneError, Within};
use crate::wind::Wind;

const HANDLE: Color = Color([0.17, 0.42, 0.62]);

/// All the cloth in a world. Its patches form one list, so that threads share out small cloths and large alike.
pub(crate) struct Cloths {
    bodies: Vec<Body>,
    patches: Vec<Patch>,
    /// For each patch, the points at which this substep's forces are taken, and those for the next.
    ahead: [Vec<Vec<Points>>; 2],
    /// How the last substep went through the patches.
    order: Order,
}

/// Why edges are severed, and when, in s.
#[derive(Clone, Copy)]
enum Cause {
    Tension(f64),
    Cut(f64),
}

impl Cloths {
    /// The scene's cloth, and the stitches of its seams.
    pub fn new(
        scene: &Scene,
        props: &Colliders,
        warnings: &mut Vec<SceneError>,
    ) -> Result<(Self, Vec<Stitch>), SceneError> {
        let names: Vec<&str> = scene.cloth.iter().map(|cloth| cloth.name.as_str()).collect();
        let borders = || scene.seam.iter().flat_map(|seam| [&seam.from, &seam.to]);
        let mut chains: Vec<_> =
            borders().map(|it| Err(SceneError::unknown("cloth", &it.cloth, &names).within("cloth"))).collect();
        let mut all =
            Self { bodies: Vec::new(), patches: Vec::new(), ahead: Default::default(), order: Order::Forward };
        for (index, cloth) in scene.cloth.iter().enumerate() {
            let mut warn = |warning: SceneError| warnings.push(warning.within(index).within("cloth"));
            let room = MAX_TRIANGLES - all.triangles();
            let mut find_chains = |input: &InputMesh| {
                for (chain, border) in chains.iter_mut().zip(borders()).filter(|(_, border)| border.cloth == cloth.name)
                {
                    *chain = BorderChain::new(index, input, &border.region).within("region");
                }
            };
            let (mut body, patches) =
                Body::new((index, cloth), (room, props), &mut find_chains, &mut warn).within(index).within("cloth")?;
            body.patches = all.patches.len()..all.patches.len() + patches.len();
            all.bodies.push(body);
            all.patches.extend(patches);
        }
        all.ahead = [(); 2].map(|()| vec![Vec::new(); all.patches.len()]);
        let earliest = -f64::from(scene.preroll_frames()) / scene.world.fps;
        let mut stitches = Vec::new();
        for (index, (seam, [from, to])) in scene.seam.iter().zip(chains.as_chunks().0).enumerate() {
            let sewn = || sewing::sew(seam, [&from.clone().within("from")?, &to.clone().within("to")?], earliest);
            stitches.extend(sewn().within(index).within("seam")?);
        }
        Ok((all, stitches))
    }

    fn triangles(&self) -> usize {
        self.bodies.iter().map(|body| body.model.topology.triangles.len()).sum()
    }

    /// Gets ready for a frame that reads the scene at `time`, and returns that frame's schedule. `others` is the
    /// frequency bound of the world's other bodies, and what they cost in triangles.
    pub fn prepare(
        &mut self,
        scene: &Scene,
        time: f64,
        others: (FrequencyBound, usize),
        pool: &mut ThreadPool,
    ) -> Schedule {
        self.bodies.iter_mut().zip(&scene.cloth).for_each(|(body, cloth)| body.update(cloth, time, pool));
        let frequency = self.bodies.iter().fold(others.0, |frequency, body| frequency.max(body.frequency));
        let schedule = Schedule::new(scene, frequency, self.triangles() + others.1);
        for body in &mut self.bodies {
            let patches = &mut self.patches[body.patches.clone()];
            if body.untuned || body.model.ceiling != schedule.ceiling() {
                body.tune(schedule.ceiling(), patches, pool);
            }
            body.drive.anchors.renew(&body.model, body.frequency, &body.layout, patches);
        }
        pool.zip(&mut self.patches, &mut self.ahead[0], |patch, ahead| {
            patch.particles.look_ahead(schedule.dt as f32, ahead)
        });
        schedule
    }

    pub fn substep(
        &mut self,
        (scene, props): (&Scene, &Colliders),
        wind: &Wind,
        step: &Substep,
        pool: &mut ThreadPool,
        width: SimdWidth,
    ) {
        for Body { drive, pins, carriers, .. } in self.bodies.iter_mut().filter(|_| step.part != Part::Drift) {
            let pins = &*pins;
            let poses = |times| carriers.iter().map(move |carrier| carrier.poses_over(pins, props, times));
            if step.middle {
                drive.poses.splice(.., poses([step.times[0], step.times[0] + f64::from(step.batch) * step.dt]));
                drive.anchors.place(&drive.poses, drive.origin);
                drive.local_wind = wind.around(&scene.air, step.times[0], drive.origin);
            }
            drive.poses.splice(.., poses(step.times));
        }
        let [ahead, next_ahead] = &mut self.ahead;
        self.order = self.order.reversed();
        let (bodies, order) = (&self.bodies, self.order);
        pool.zip_in_order(order, &mut self.patches, next_ahead, |patch, next_ahead| {
            let body = &bodies[patch.body];
            let ahead = &ahead[body.patches.clone()];
            let following = ahead.get(order.after(patch.number as usize)).map_or(&[][..], Vec::as_slice);
            patch.advance(width, step, &body.drive, (ahead, following), next_ahead);
        });
        if step.part != Part::Kick {
            self.ahead.swap(0, 1);
        }
    }

    /// Call when so many `substeps` of a frame have been taken, from none on, to gather its reported velocities.
    pub fn sample_velocities(&mut self, schedule: Schedule, substeps: u32, pool: &mut ThreadPool) {
        let stencil = schedule.velocity_stencil();
        let sample = stencil.and_then(|stencil| (0..).zip(stencil).find(|(_, (when, _))| *when == substeps));
        if sample.is_none() && (stencil.is_some() || substeps < schedule.substeps) {
            return;
        }
        pool.for_each(&mut self.patches, |Patch { particles, reported_velocities, .. }| {
            for (index, pace) in reported_velocities.iter_mut().enumerate() {
                *pace = match sample {
                    Some((0, (_, weight))) => particles.get(index).exact_position() * weight,
                    Some((_, (_, weight))) => *pace + particles.get(index).exact_position() * weight,
                    None => particles.get(index).velocity.as_dvec3(),
                };
            }
        });
    }

    /// Each cloth and collider, by index, of which the last substep's `sweeps` pressed one into the other, and where.
    pub fn pinches(&self, sweeps: &[MovingShape]) -> Vec<(usize, usize, DVec3)> {
        let of_patch = |patch: &Patch, (sweep, nearby): (&MovingShape, &Vec<u16>)| {
            let origin = self.bodies[patch.body].drive.origin;
            let (collider, place) = sweep.pinch(sweeps, origin, &patch.particles, &patch.contact_materials, nearby)?;
            Some((patch.body, collider, place))
        };
        self.patches
            .iter()
            .flat_map(|patch| sweeps.iter().zip(&patch.nearby).filter_map(move |it| of_patch(patch, it)))
            .collect()
    }

    /// Whether [`tear`](Self::tear) has anything to do.
    pub fn is_about_to_tear(&self, scene: &Scene, time: f64) -> bool {
        let mut all = self.bodies.iter().zip(&scene.cloth);
        all.any(|(body, cloth)| {
            body.has_due_cuts(cloth, time) || !FailureCriterion::new(body, &self.patches).failing_sides().is_empty()
        })
    }

    /// Makes the scene's cuts that are due by `time`, and tears what the last batch found overloaded.
    pub fn tear(&mut self, scene: &Scene, time: f64, events: &mut Vec<Event>) {
        for (index, cloth) in scene.cloth.iter().enumerate() {
            let mut parting = FailureCriterion::new(&self.bodies[index], &self.patches).failing_sides();
            for _ in 0..tear::LONGEST_RUN {
                self.sever((index, &cloth.name), &parting, Cause::Tension(time), events);
                parting = FailureCriterion::new(&self.bodies[index], &self.patches).onward_sides(&parting);
            }
            let cuts = self.bodies[index].due_cuts(cloth, time);
            self.sever((index, &cloth.name), &cuts, Cause::Cut(time), events);
        }
    }

    /// Cuts a cloth now, along a `path` in world space.
    pub fn cut(
        &mut self,
        (index, name): (usize, &str),
        path: &[DVec3],
        time: f64,
        events: &mut Vec<Event>,
    ) -> Result<(), SceneError> {
        let positions: Vec<DVec3> = self.positions(index).collect();
        let sides = crate::input::trace(&positions, &self.bodies[index].model.topology.triangles, path)?;
        self.sever((index, name), &sides, Cause::Cut(time), events);
        self.bodies[index].tear_render_mesh();
        Ok(())
    }

    fn sever(&mut self, (index, name): (usize, &str), sides: &[u32], cause: Cause, events: &mut Vec<Event>) {
        if sides.is_empty() {
            return;
        }
        let body = &mut self.bodies[index];
        let (patches, ahead) = (&mut self.patches[body.patches.clone()], &mut self.ahead[0][body.patches.clone()]);
        let (first_new, cut) = (body.layout.homes.len(), matches!(cause, Cause::Cut(_)));
        let (Cause::Tension(time) | Cause::Cut(time)) = cause;
        body.sever(sides, patches);
        for (vertex, &parent) in body.model.topology.parents.iter().enumerate().skip(first_new) {
            let (home, parents_home) = (body.layout.homes[vertex], body.layout.homes[parent as usize]);
            let ahead = &mut ahead[home.patch as usize];
            ahead.resize(patches[home.patch as usize].particles.position.len(), Points::default());
            let points: &mut [glam::Vec4] = bytemuck::cast_slice_mut(ahead);
            points[usize::from(home.index)] = points[usize::from(parents_home.index)];
            body.drive.grips.iter_mut().for_each(|grip| grip.follow_tear(parent, vertex as u32, home));
            let position = body.position(patches, vertex);
            events.push(Event::Tear(Tear {
                body: name.to_owned(),
                time,
                position,
                parent,
                vertex: vertex as u32,
                cut,
            }));
        }
    }

    /// Ends a frame. The error is the index of a cloth that has stopped being finite.
    pub fn finish_frame(&mut self, scene: &Scene, events: &[Event]) -> Result<(), usize> {
        for (index, (body, cloth)) in self.bodies.iter_mut().zip(&scene.cloth).enumerate() {
            body.drive.grips.iter_mut().for_each(|grip| grip.path[0] = grip.path[1]);
            if !body.follow(&mut self.patches[body.patches.clone()]) {
                return Err(index);
            }
            if events.iter().any(|Event::Tear(tear)| tear.body == cloth.name) {
                body.tear_render_mesh();
            }
        }
        Ok(())
    }

    /// Of one cloth's vertices, in world space.
    pub fn positions(&self, index: usize) -> impl Iterator<Item = DVec3> {
        let body = &self.bodies[index];
        (0..body.layout.homes.len()).map(|vertex| body.position(&self.patches[body.patches.clone()], vertex))
    }

    /// Call when the scene's pins have changed their paths, or when they let go.
    pub fn renew_pins(&mut self, scene: &Scene) {
        self.bodies.iter_mut().zip(&scene.cloth).for_each(|(body, cloth)| body.pins = cloth.all_pins());
    }

    /// Each hold on a cloth's vertex: its pin, and where the vertex is.
    pub fn pinned(&self, index: usize) -> Vec<(usize, DVec3)> {
        let body = &self.bodies[index];
        let holds = self.patches[body.patches.clone()].iter().flat_map(|patch| {
            let place = |particle: u16| body.drive.origin + patch.particles.get(particle.into()).exact_position();
            patch.holds.iter().map(move |&(particle, hold)| (body.carriers[hold.pin].pin, place(particle)))
        });
        holds.collect()
    }

    /// For each cloth, how many times softer than stated it is in stretch and in bending.
    pub fn softenings(&self) -> impl Iterator<Item = [f64; 2]> {
        self.bodies.iter().map(|body| body.softening)
    }

    /// `next_time` is the time at which the next frame will read the scene.
    pub fn save(&self, scene: &Scene, next_time: f64, out: &mut Writer) {
        out.put(self.bodies.len() as u64);
        for (body, cloth) in self.bodies.iter().zip(&scene.cloth) {
            body.save(cloth, next_time, &self.patches[body.patches.clone()], out);
        }
        self.save_grips(out);
    }

    pub fn restore(
        &mut self,
        scene: &Scene,
        next_time: f64,
        pool: &mut ThreadPool,
        saved: &mut Reader,
    ) -> Result<(), RestoreError> {
        require(saved.take::<u64>()? == self.bodies.len() as u64)?;
        for (body, cloth) in self.bodies.iter_mut().zip(&scene.cloth) {
            body.restore((cloth, next_time), &mut self.patches[body.patches.clone()], pool, saved)?;
        }
        self.restore_grips(saved)
    }
}

impl Cloths {
    /// What a cloth looks like, once `describe` has added to its simulated mesh.
    pub fn surface_with(&self, index: usize, name: &str, describe: impl FnOnce(&mut Surface)) -> Surface {
        let body = &self.bodies[index];
        let mut bare = body.bare_surface(name, &self.patches[body.patches.clone()]);
        describe(&mut bare);
        body.appearance.dress(bare, &body.model.topology.roots)
    }

    /// What the handles of mops look like at `time`, in s.
    pub fn handles(&self, scene: &Scene, time: f64) -> Vec<Surface> {
        let handle = |(body, cloth): (&Body, &Cloth)| {
            let (Shape::Mop(mop), Some(grip)) = (&cloth.shape, body.carriers.last()) else { return None };
            let (mesh, reversed) = (mop.handle_mesh(), turn(cloth.rotation));
            let pose = mop.handle.motion.pose(Pose::from_translation(grip.centre), time);
            let place =
                |&point: &DVec3| pose.transform_point3(reversed * point * cloth.scale + cloth.position - grip.centre);
            let mut surface = Surface::new(
                format!("{} handle", cloth.name),
                mesh.positions.iter().map(place).collect(),
                mesh.triangles,
            );
            surface.materials[0].color = HANDLE.linear();
            Some(surface)
        };
        self.bodies.iter().zip(&scene.cloth).filter_map(handle).collect()
    }
}

impl Bodies for Cloths {
    fn surface(&self, index: usize, name: &str) -> Surface {
        self.surface_with(index, name, |_| ())
    }

    fn status(&self, index: usize, name: &str) -> BodyStatus {
        self.bodies[index].status(name)
    }
}
