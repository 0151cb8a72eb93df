//! The order of a step.

use super::commands::{FASTEST_DRAG, ROUNDING};
use super::{World, warnings};
use crate::collision::SurfaceId;
use crate::compute::{ScratchVec, ThreadPool};
use crate::constraints::{Hand, Seam};
use crate::dynamics::{BodySlot, Diagnostic, Frame, Island, Loads, Output, Schedule, Span, islands, rigid_clearance};
use crate::report::{BodyId, Event, FirstTear, StepByError, StepError, Tear};
use crate::scene::{Follow, Joint, MAX_FRAMES};
use crate::schema::units::TIME;
use crate::schema::{Rule, SceneError, Setting, Within};

/// The wind is carried through a frame in so many steps.
const WIND_STEPS: u32 = 8;
/// In s. By default no substep is longer, so a step that is cut short never has far shorter ones than the last. Those
/// would turn what contacts are compressed by into speed.
const SHORTEST_STEP: f64 = 5e-4;

impl World {
    /// Advances by one frame, and returns what happened since the last step.
    ///
    /// # Errors
    /// If a body's state has stopped being finite.
    pub fn step(&mut self) -> Result<Vec<Event>, StepError> {
        self.run_frames(1, 1.0)
    }

    /// Advances by `dt` seconds, for a program that has a clock of its own. What has been moved, dragged or posed since
    /// the last step gets there at the end of that time.
    ///
    /// The time is cut into even frames of about the scene's length. Less than half a millisecond is not simulated, but
    /// is added to the next call.
    ///
    /// ```
    /// # let mut world = slake::World::new(slake::Scene::default())?;
    /// world.step_by(0.013)?;
    /// world.step_by(0.1)?;
    /// assert!((world.time() - 0.113).abs() < 1e-12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`step`](Self::step). Also if `dt` is out of range, or too short for what is to move in it; no time
    /// passes then.
    pub fn step_by(&mut self, dt: f64) -> Result<Vec<Event>, StepByError> {
        let fps = self.scene.world.fps;
        self.commands_done.clear();
        dt.check(&Rule::new(TIME, 0.0, f64::from(MAX_FRAMES) / fps)).within("dt")?;
        let asked = dt * fps + self.drift.owed;
        let length = if (asked - asked.round()).abs() < ROUNDING { asked.round() } else { asked };
        if length < (SHORTEST_STEP * fps).min(1.0) {
            self.drift.owed = asked;
            return Ok(Vec::new());
        }
        self.check_speeds(length / fps).within("dt")?;
        self.scene.end_moves(Span { length, ..self.span() }.times()).within("dt")?;
        self.drift.owed = 0.0;
        Ok(self.run_frames(length.round().max(1.0) as u32, length)?)
    }

    /// Refuses so few `seconds` that a hand or a posed collider would have to go too fast.
    fn check_speeds(&mut self, seconds: f64) -> Result<(), SceneError> {
        let now = self.time();
        let posed = self.colliders.iter().filter_map(|it| Some(it.posture()?.longest_way(it.pose(now))));
        let way = posed.fold(0.0, f64::max);
        let way = self.hands_mut().map(|hand| hand.path[0].distance(hand.path[1])).fold(way, f64::max);
        let error =
            || SceneError::new(format!("a drag or a pose of {way:.2} m would take more than {FASTEST_DRAG} m/s"));
        if way > FASTEST_DRAG * seconds { Err(error()) } else { Ok(()) }
    }

    /// Runs a `count` of frames, which together have the `length` of so many of the scene's.
    fn run_frames(&mut self, count: u32, length: f64) -> Result<Vec<Event>, StepError> {
        let times = Span { length, ..self.span() }.times();
        for (collider, table) in self.colliders.iter_mut().zip(&self.scene.collider) {
            collider.begin_step(table, times);
        }
        self.commands_done.clear();
        self.bodies.iter_mut().for_each(|slot| slot.step_loads = (count > 1).then(Loads::default));
        let dragged = self.hands_mut().filter(|hand| hand.path[0] != hand.path[1]);
        let goals = ScratchVec::from_iter(dragged.map(|hand| (hand.grab, hand.path[1])));
        self.frame_length = length / f64::from(count);
        let outcome = (0..count).rev().try_for_each(|later| {
            for Hand { grab, path, .. } in self.hands_mut() {
                let Some(&(_, goal)) = goals.iter().find(|it| it.0 == *grab) else { continue };
                path[1] = if later == 0 { goal } else { path[0].lerp(goal, f64::from(later + 1).recip()) };
            }
            self.run_commands();
            self.run_frame()?;
            let seconds = self.span().rate().recip();
            for BodySlot { loads, step_loads, .. } in &mut self.bodies {
                step_loads.iter_mut().for_each(|sum| sum.add_frame(loads, seconds));
            }
            Ok(())
        });
        self.frame_length = 1.0;
        self.forget_buffers();
        outcome.map(|()| std::mem::take(&mut self.events))
    }

    pub(super) fn hands_mut(&mut self) -> impl Iterator<Item = &mut Hand> {
        self.bodies.iter_mut().flat_map(|slot| &mut slot.attachments.hands)
    }

    pub(super) fn run_frame(&mut self) -> Result<(), StepError> {
        let is_preroll = self.preroll > 0;
        if !is_preroll {
            self.step_clay()?;
        }
        self.reattach_to_sculpted_clay();
        self.teleport_what_is_worn();
        self.immerse_bodies();
        let earlier = self.places_for_liquid();
        self.for_each_island(|island, pool| island.step(pool));
        self.advance_clock();
        self.gather_outputs()?;
        if is_preroll {
            self.carry_liquid()
        } else {
            self.step_liquid(&earlier)
        }
        // A tear readies all bodies anew, and so forgets their blows.
        self.strike_clay();
        self.tear_soft_bodies();
        Ok(())
    }

    /// Readies the bodies for the coming frame, so that they can say how soft they will be.
    pub(super) fn prepare_bodies(&mut self) {
        self.for_each_island(|_, _| ());
    }

    /// The same, and looks at how the bodies that are new start.
    pub(super) fn check_start(&mut self) {
        self.for_each_island(|island, pool| island.check_start(pool));
    }

    /// Reads the scene for the coming frame, cuts the world into islands, tunes each to its schedule, and lets it
    /// `act`.
    fn for_each_island(&mut self, act: impl Fn(&mut Island, &mut ThreadPool) + Sync) {
        self.place_colliders();
        for number in 0..self.bodies.len() {
            let names = self.scene.body_table(number).ignored().iter();
            let ignored = ScratchVec::from_iter(names.filter_map(|name| self.surface_named(name)));
            ignored[..].clone_into(&mut self.bodies[number].ignored);
        }
        let (span, joints, measures) = (self.span(), self.joined_bodies(), self.measures);
        let Self { scene, bodies, seams, colliders, proxies, wind, origin, simd, pool, .. } = self;
        self.frame_settings.clone_from(&scene.world);
        span.adapt(&mut self.frame_settings);
        let settings = &self.frame_settings;
        pool.for_each_nested(
            &mut ScratchVec::from_iter(bodies.iter_mut().enumerate()),
            |it| it.1.size[0],
            |(index, slot), pool| {
                let (table, middle) = (scene.body_table(*index), span.time(0.5));
                table.write_pins(&mut slot.attachments.pins);
                slot.output = Output::default();
                slot.needs = slot.body.prepare((table, settings), &slot.attachments, middle, (*simd, pool));
            },
        );
        let (load, records_touches) =
            (Schedule::load(scene, bodies.iter().map(|slot| slot.needs.cost).sum()), self.liquid.is_some());
        let clearance = rigid_clearance(bodies.iter().map(|slot| &*slot.body));
        let (joints, origin, simd) = (&joints[..], *origin, *simd);
        let frame = Frame {
            scene,
            span,
            settings,
            colliders,
            joints,
            wind,
            origin,
            load,
            clearance,
            records_touches,
            measures,
            simd,
        };
        bodies
            .iter_mut()
            .enumerate()
            .for_each(|(index, slot)| slot.look_for_disturbance(scene.body_table(index), &frame));
        let mut islands = islands((bodies, seams), proxies, &frame, pool);
        pool.for_each_nested(&mut islands, Island::cost, |island, pool| {
            island.tune(pool);
            act(island, pool);
        });

        let (mut softer, mut found) = (Vec::new(), Vec::new());
        self.substeps = Schedule::new(settings, Default::default(), load).substeps;
        for mut island in islands {
            let substeps = island.schedule().substeps;
            self.substeps = self.substeps.max(substeps);
            for slot in island.slots().filter(|slot| !slot.is_known_soft) {
                let warning = slot.body.softening(&scene.world, substeps);
                slot.is_known_soft = warning.is_some();
                softer.extend(warning.map(|warning| (slot.id, warning)));
            }
            found.append(&mut island.diagnostics);
        }
        for (id, warning) in softer {
            let number = self.bodies.iter().position(|slot| slot.id == id).unwrap_or_default();
            self.warnings.push(warnings::about_body(&self.scene, number, warning));
        }
        self.note(found);
    }

    /// For each joint, its `body` and the one that it is joined `to`.
    fn joined_bodies(&self) -> ScratchVec<[Option<BodyId>; 2]> {
        let ends = |joint: &Joint| [Some(&joint.body), joint.to.as_ref()].map(|name| self.id(name?));
        self.scene.joint.iter().map(ends).collect()
    }

    fn surface_named(&self, name: &str) -> Option<SurfaceId> {
        self.id(name).map(SurfaceId::Body).or_else(|| Some(SurfaceId::Collider(self.collider_index(name)? as u32)))
    }

    /// Among those of the scene, and the drivers after them.
    pub(super) fn collider_index(&self, name: &str) -> Option<usize> {
        self.colliders.iter().position(|collider| collider.name() == Some(name))
    }

    /// The index of the collider that plays the animation of a `body`, if that has one.
    pub(super) fn driver_of(&self, body: &str) -> Option<usize> {
        self.collider_index(&Follow::own_animation(body).collider)
    }

    /// Call after anything was done to it that a sleeping body might feel.
    pub(super) fn wake(&mut self) {
        self.bodies.iter_mut().for_each(BodySlot::wake);
        self.forget_buffers();
    }

    /// Warns of those diagnostics whose surfaces have had none.
    pub(super) fn note(&mut self, mut found: Vec<Diagnostic>) {
        if !found.is_empty() {
            let known: rustc_hash::FxHashSet<_> = self.diagnostics.iter().map(|known| known.surfaces).collect();
            found.retain(|diagnostic| !known.contains(&diagnostic.surfaces));
            self.warnings.extend(found.iter().map(|it| warnings::about_diagnostic(&self.scene, &self.bodies, it)));
            self.diagnostics.append(&mut found);
        }
    }

    /// Warns of each body's first tear, and of each seam that has ripped or cannot close, unless that has been done.
    pub(super) fn warn_of_damage(&mut self) {
        for (number, slot) in self.bodies.iter_mut().enumerate() {
            let tear = slot.first_tear.filter(|_| !std::mem::replace(&mut slot.is_known_torn, true));
            let tear = tear.map(|tear| warnings::about_tear(self.scene.body(number), tear));
            let stitches =
                slot.seam.iter_mut().flat_map(Seam::news).map(|it| warnings::about_seam(it).within("stitch"));
            self.warnings
                .extend(tear.into_iter().chain(stitches).map(|it| warnings::about_body(&self.scene, number, it)));
        }
        for (index, seam) in self.seams.iter_mut().enumerate() {
            self.warnings.extend(seam.news().map(|fault| match index.checked_sub(self.scene.seam.len()) {
                Some(index) => warnings::about_attachment(fault).within(index).within("attach"),
                None => warnings::about_seam(fault).within(index).within("seam"),
            }));
        }
    }

    /// Makes the colliders ready for the coming frame.
    pub(super) fn place_colliders(&mut self) {
        /// In s: tethers look a batch ahead, which is no longer than this unless the substeps are given.
        const BATCH: f64 = 4e-3;
        let settings = &self.scene.world;
        let (times @ [start, _], frame) = (self.span().times(), settings.fps.recip());
        let ahead = 2.0 * settings.substeps.map_or(BATCH, |substeps| BATCH.max(frame / f64::from(substeps)));
        for (index, (collider, proxy)) in self.colliders.iter_mut().zip(&mut self.proxies).enumerate() {
            collider.prepare(self.scene.collider.get(index), times, ahead);
            let properties = collider.properties(start);
            if proxy.vertices.first().is_some_and(|vertex| collider.is_painted() || vertex.properties != properties(0))
            {
                proxy.set_properties(properties);
            }
        }
    }

    fn advance_clock(&mut self) {
        let (start, span) = (self.time(), (self.span().rate() * f64::from(WIND_STEPS)).recip());
        (0..WIND_STEPS)
            .for_each(|step| self.wind.advance(&self.scene.air, start + (f64::from(step) + 0.5) * span, span));
        if self.preroll > 0 {
            self.preroll -= 1
        } else {
            self.frame += 1
        }
        self.drift.lead += self.frame_length - 1.0;
        self.drift.overdue += self.frame_length;
    }

    /// Lists the frame's tears in order of time, and fails if a body has diverged.
    fn gather_outputs(&mut self) -> Result<(), StepError> {
        for slot in self.bodies.iter_mut().filter(|slot| slot.first_tear.is_none()) {
            let torn = slot.output.tears.iter().filter(|tear| !tear.cut);
            let first = torn.min_by(|a, b| a.time.total_cmp(&b.time).then(b.tension.total_cmp(&a.tension)));
            slot.first_tear = first.map(|&Tear { time, position, tension, .. }| FirstTear { time, position, tension });
        }
        self.warn_of_damage();
        let mut tears: Vec<_> = self.bodies.iter_mut().flat_map(|slot| slot.output.tears.drain(..)).collect();
        tears.sort_by(|a, b| a.time.total_cmp(&b.time));
        self.events.extend(tears.into_iter().map(Event::Tear));
        let failed = self.bodies.iter().position(|slot: &BodySlot| slot.output.has_diverged);
        failed.map_or(Ok(()), |number| Err(StepError { body: self.scene.body(number).2.to_owned(), frame: self.frame }))
    }

    /// That of the coming frame.
    pub(super) fn span(&self) -> Span {
        Span { start: self.frames_run(), length: self.frame_length, fps: self.scene.world.fps }
    }

    /// Counted from frame 0, so below zero in the pre-roll.
    pub(super) fn frames_run(&self) -> f64 {
        self.drift.frames(self.frame) - f64::from(self.preroll)
    }
}
