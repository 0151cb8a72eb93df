//! One island's frame: its batches, their substeps, and the collision steps that run beside those.

mod collision_step;
mod enclosed;
mod faults;
mod measuring;
mod packing;
mod rigid_solver;
mod sleep;

use std::ops::Range;

use glam::DVec3;

use super::body::for_each_vertex;
use super::body::{Body, Substep};
use super::clock::Span;
use super::diagnostics::Diagnostic;
use super::schedule::Schedule;
use super::slot::BodySlot;
use super::wind::Wind;
use crate::colliders::PlacedCollider;
use crate::collision::{Aabb, MovingShape, Proxy};
use crate::compute::{ScratchVec, SimdWidth, ThreadPool};
use crate::constraints::Seam;
use crate::report::BodyId;
use crate::scene::{Scene, Settings};
use collision_step::{CollisionStep, Member};
pub(super) use packing::pack;
pub(crate) use rigid_solver::rigid_clearance;
use rigid_solver::{RigidSolver, longest_calm_batch, rigid_frequency};

/// What all islands share in one frame.
pub(crate) struct Frame<'a> {
    pub scene: &'a Scene,
    pub span: Span,
    /// The scene's, for a frame of that length.
    pub settings: &'a Settings,
    pub colliders: &'a [PlacedCollider],
    /// For each of the scene's joints, its `body` and the one that it is joined `to`.
    pub joints: &'a [[Option<BodyId>; 2]],
    /// As it is when the frame begins.
    pub wind: &'a Wind,
    /// That of all proxies, in m.
    pub origin: DVec3,
    /// As in [`Schedule::load`].
    pub load: f64,
    /// What rigid bodies keep between them, in m: see [`rigid_clearance`].
    pub clearance: f64,
    /// Whether liquid, or clay that takes prints, will want to know what has touched.
    pub records_touches: bool,
    /// Whether [loads](super::loads) are measured.
    pub measures: bool,
    pub simd: SimdWidth,
}

impl Frame<'_> {
    /// The time after this `share` of it, in s.
    pub fn time(&self, share: f64) -> f64 {
        self.span.time(share)
    }

    /// When it starts and ends, in s.
    pub fn times(&self) -> [f64; 2] {
        self.span.times()
    }
}

/// Bodies that could touch each other in a frame, and no others.
pub(crate) struct Island<'a> {
    pub(super) frame: &'a Frame<'a>,
    /// In the scene's order unless islands were packed together, each with the box that it was expected to stay in.
    pub(super) bodies: ScratchVec<(&'a mut BodySlot, Aabb)>,
    pub(super) seams: ScratchVec<&'a mut Seam>,
    /// The colliders near them, with their indices. Planes are near everything, and are not listed.
    pub(super) moving: ScratchVec<(usize, &'a mut Proxy)>,
    pub(super) still: ScratchVec<(usize, &'a Proxy)>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Island<'a> {
    pub(super) fn new(frame: &'a Frame<'a>) -> Self {
        let (bodies, seams, moving, still, diagnostics) = Default::default();
        Self { frame, bodies, seams, moving, still, diagnostics }
    }

    /// The colliders near it: those that move, those that stand still, and the planes.
    fn colliders(&self) -> impl Iterator<Item = usize> {
        let planes = (0..self.frame.colliders.len()).filter(|&index| self.frame.colliders[index].is_ground());
        self.moving.iter().map(|it| it.0).chain(self.still.iter().map(|it| it.0)).chain(planes)
    }

    /// Whether the rigid solver moves all of it by itself: it has no particles, and no liquid or hand acts on it.
    fn is_all_rigid(&self) -> bool {
        self.bodies.iter().all(|(slot, _)| {
            !slot.body.mesh().is_dynamic() && slot.attachments.hands.is_empty() && slot.immersions.is_empty()
        })
    }

    pub fn slots(&mut self) -> impl Iterator<Item = &mut BodySlot> {
        self.bodies.iter_mut().map(|(slot, _)| &mut **slot)
    }

    pub fn schedule(&self) -> Schedule {
        let gravity = self.frame.scene.world.gravity.at(self.frame.time(0.0)).length();
        let rigid = rigid_frequency(self.bodies.iter().map(|(slot, _)| &*slot.body as &dyn Body), gravity);
        let frequency = self.bodies.iter().fold(rigid, |all, it| all.max(it.0.needs.frequency));
        let mut schedule = Schedule::new(self.frame.settings, frequency, self.frame.load);
        if self.is_calm_and_rigid() {
            let (scene, time) = (self.frame.scene, self.frame.time(0.0));
            let surroundings = [gravity, scene.world.drag.at(time), scene.air.density.at(time)];
            let longest = longest_calm_batch(self.bodies.iter().flat_map(|it| it.0.body.parts()), surroundings);
            schedule.batches = ((schedule.span() / longest).ceil() as u32).clamp(1, schedule.batches);
        }
        schedule
    }

    /// Whether it has only free rigid bodies, on which nothing acts but gravity, still air and still colliders.
    fn is_calm_and_rigid(&self) -> bool {
        let (frame, is_free) = (self.frame, |slot: &BodySlot| slot.body.rigid().is_some_and(|it| it.state.is_free));
        self.bodies.iter().all(|it| is_free(it.0))
            && self.is_all_rigid()
            && self.seams.is_empty()
            && frame.joints.is_empty()
            && frame.scene.pull.is_empty()
            && frame.is_calm()
            && self.colliders().all(|it| frame.colliders[it].is_steady(frame.times()))
    }

    /// Of its frame, in substeps of a triangle.
    pub fn cost(&self) -> usize {
        self.bodies.iter().map(|(slot, _)| slot.needs.cost).sum::<usize>() * self.schedule().substeps as usize
    }

    /// Fits its bodies to its schedule.
    pub fn tune(&mut self, pool: &mut ThreadPool) {
        self.tune_to(self.schedule(), pool);
    }

    fn tune_to(&mut self, schedule: Schedule, pool: &mut ThreadPool) {
        pool.for_each_nested(&mut self.bodies, |it| it.0.needs.cost, |it, pool| it.0.body.tune(schedule, pool));
    }

    /// Looks at how its bodies start, if any is new.
    pub fn check_start(&mut self, pool: &mut ThreadPool) {
        if self.bodies.iter().any(|(slot, _)| slot.cache.is_unchecked) {
            let schedule = self.schedule();
            CollisionStep::new(self, schedule, pool).check_start(pool);
            RigidSolver::check_start(self, schedule);
            self.report_enclosed();
        }
    }

    /// Moves its bodies through the frame, once they are tuned.
    pub fn step(&mut self, pool: &mut ThreadPool) {
        if self.sleeps() {
            return self.slots().for_each(|slot| slot.body.sleep());
        }
        let (frame, mut schedule, mut wind) = (self.frame, self.schedule(), self.frame.wind.clone());
        self.slots().for_each(|slot| slot.body.begin_frame(&slot.attachments, frame.settings.fps));
        self.slots().filter(|_| frame.measures).for_each(|slot| slot.loads.begin_frame(frame.settings.fps.recip()));
        while let Some(share) = self.run(schedule, &mut wind, pool) {
            for slot in self.slots().filter(|slot| slot.body.has_stiffened()) {
                slot.needs.frequency = slot.body.stiffen(pool);
            }
            schedule = self.schedule().after(share);
            self.tune_to(schedule, pool);
        }
        self.bodies.iter_mut().for_each(|(slot, reach)| end_frame(slot, *reach, frame));
        self.slots().for_each(|slot| slot.count_stillness(frame));
    }

    /// Follows a `schedule` to the end of the frame, or until a body needs another. Then returns the share that has
    /// gone.
    fn run(&mut self, schedule: Schedule, wind: &mut Wind, pool: &mut ThreadPool) -> Option<f64> {
        let mut rigid = RigidSolver::start(self, schedule);
        let is_all_rigid = self.is_all_rigid();
        let (frame, mut contact) = (self.frame, CollisionStep::new(self, schedule, pool));
        let (mut shapes, mut shapes_ahead, mut outgrown_at) = (ScratchVec::new(), ScratchVec::new(), None);
        contact.members.iter_mut().for_each(|member| member.body.between_batches(schedule, 0, pool));
        for batch in schedule.batches() {
            let [start, end] = [batch.start, batch.end].map(|substep| contact.time(substep));
            wind.advance(&frame.scene.air, start.midpoint(end), end - start);
            if let Some(rigid) = &mut rigid {
                rigid.apply_slow_forces(&contact.members, wind, [start, end]);
                if batch.start == 0 {
                    rigid.warm_up();
                }
            }
            for substep in batch.clone() {
                let begins = substep == contact.end;
                if begins {
                    contact.begin(substep, pool);
                }
                if !is_all_rigid || !contact.solver.constraints.is_empty() {
                    let looks_ahead = begins || substep == batch.start;
                    if looks_ahead {
                        contact.place_shapes(substep..batch.end, &mut shapes_ahead);
                    }
                    contact.place_shapes(substep..substep + 1, &mut shapes);
                    let shapes = (&shapes[..], looks_ahead.then_some(&shapes_ahead[..]));
                    take_substep(&mut contact, (&batch, substep), (shapes, wind), pool);
                }
                if let Some(rigid) = &mut rigid {
                    rigid.catch_up(&mut contact.members, substep + 1, substep + 1 == batch.end);
                }
                if substep + 1 == contact.end && substep + 1 < batch.end {
                    contact.finish(substep + 1, false, pool);
                }
            }
            // A vertex that slides on to a rip's way does so within the collision step, so that it crosses nothing.
            let tears = contact.members.iter_mut().fold(false, |any, member| member.body.plan_tears(end) | any);
            let is_over = batch.end == schedule.substeps;
            let is_outgrown = !is_over && contact.members.iter().any(|member| member.body.has_stiffened());
            // Collisions are found on the mesh that the collision step began with.
            if tears || is_outgrown || batch.end == contact.end {
                contact.finish(batch.end, tears || is_outgrown || is_over, pool);
            }
            contact.measure_reactions(batch.end, is_over || is_outgrown);
            contact.members.iter_mut().for_each(|it| it.body.between_batches(schedule, batch.end, pool));
            if tears {
                contact.tear(end);
            }
            if is_outgrown {
                outgrown_at = Some(schedule.share(batch.end));
                break;
            }
        }
        contact.keep_caches();
        rigid.into_iter().for_each(|rigid| rigid.finish(self));
        outgrown_at
    }
}

/// Forces change the velocities, constraints correct them, and they move the particles.
fn take_substep(
    contact: &mut CollisionStep,
    (batch, substep): (&Range<u32>, u32),
    ((shapes, shapes_ahead), wind): ((&[MovingShape], Option<&[MovingShape]>), &Wind),
    pool: &mut ThreadPool,
) {
    let (&Frame { scene, colliders, simd, measures, .. }, Schedule { dt, .. }) = (contact.frame, contact.schedule);
    let shares = [substep, substep + 1].map(|taken| contact.schedule.share(taken));
    let (times, middle) =
        (shares.map(|it| contact.frame.time(it)), contact.time(batch.start).midpoint(contact.time(batch.end)));
    let step = Substep {
        time: times[0],
        dt,
        batch: batch.len() as u32,
        is_middle: substep == batch.start.midpoint(batch.end),
        gravity: scene.world.gravity.at(middle).as_vec3(),
        loss: -(-scene.world.drag.at(middle) * dt).exp_m1() as f32,
        shapes,
        shapes_ahead,
        ignored: &[],
        colliders,
        scene,
        wind,
        simd,
        measures,
    };
    for Member { body, immersions, .. } in contact.members.iter_mut().filter(|_| step.is_middle) {
        immersions
            .iter()
            .for_each(|it| it.act(&mut **body, [step.time, dt * f64::from(step.batch)], step.gravity.length().into()));
    }
    let (solver, cost) = (&contact.solver, |member: &Member| member.cost);
    pool.for_each_nested(&mut contact.members, cost, |Member { body, attachments, first_group, ignored, .. }, pool| {
        attachments.advance(colliders, times, shares);
        body.kick(&Substep { ignored, ..step }, attachments, solver.coupling(*first_group), pool);
    });
    contact.solve(true, pool);
    for _ in 1..contact.passes {
        let solver = &contact.solver;
        pool.for_each(&mut contact.members, |it| it.body.absorb(&step, solver.coupling(it.first_group)));
        contact.solve(false, pool);
    }
    let solver = &contact.solver;
    pool.for_each_nested(&mut contact.members, cost, |Member { body, first_group, .. }, pool| {
        body.drift(&step, solver.coupling(*first_group), pool);
    });
}

fn end_frame(slot: &mut BodySlot, reach: Aabb, frame: &Frame) {
    slot.attachments.hands.iter_mut().for_each(|hand| hand.path[0] = hand.path[1]);
    slot.credit_pins(frame);
    slot.output.has_diverged = !slot.body.end_frame();
    if reach.high.max_element() < f32::MAX {
        let read = |first, states: &mut _| slot.body.read(frame.time(1.0), first, states);
        for_each_vertex(slot.body.mesh().vertex_count(), read, |state| {
            slot.cache.is_unchecked |= !reach.overlaps(Aabb::of((state.position - frame.origin).as_vec3a()));
        });
    }
}
