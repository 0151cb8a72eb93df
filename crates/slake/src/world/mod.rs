//! All of a simulation's state, and the order of a step.

mod clay;
mod commands;
mod contact;
mod liquid;
mod soft;

use std::num::NonZeroUsize;
use std::ops::Range;

use slake_geometry::{Ground, Surface};

use crate::body::Bodies;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::clay::Clays;
use crate::cloth::{Cloths, Part, Substep};
use crate::compute::{Team, Width};
use crate::contact::{Contact, Partners};
use crate::doubts;
use crate::obstacle::{Obstacle, Props, Sweep, sweep_all};
use crate::report::{BodyStatus, Event, StepError};
use crate::scene::{Action, Kind, Scene};
use crate::schedule::Schedule;
use crate::schema::{SceneError, Within};
use crate::soft::Softs;
use crate::wind::Wind;

/// How a world uses the machine. Results are the same to the bit, whatever these are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How many threads step the world, the caller's included. One for each core, by default.
    pub threads: NonZeroUsize,
    /// Whether kernels use vector instructions. They do, unless the environment has `SLAKE_SIMD=scalar`.
    pub simd: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            simd: !std::env::var_os("SLAKE_SIMD").is_some_and(|value| value.eq_ignore_ascii_case("scalar")),
        }
    }
}

/// A running simulation. It never touches a file, a clock or a screen.
pub struct World {
    scene: Scene,
    frame: u32,
    /// How many frames are still to run before frame 0.
    preroll: u32,
    /// How many of the scene's commands have been done, and taken out of it.
    commands_run: usize,
    /// Above the number of every hand that has held anything, or that a command will use.
    next_hand: u32,
    cloths: Cloths,
    clays: Clays,
    softs: Softs,
    obstacles: Vec<Obstacle>,
    contact: Contact,
    /// How many of its troubles are among the warnings.
    troubles_told: usize,
    wet: Option<liquid::Wet>,
    wind: Wind,
    schedule: Schedule,
    /// Those that `step` has not yet returned.
    events: Vec<Event>,
    warnings: Vec<SceneError>,
    /// The obstacles' moves over this batch.
    batch_sweeps: Vec<Sweep>,
    /// Their moves over this substep.
    sweeps: Vec<Sweep>,
    options: Options,
    team: Team,
    width: Width,
}

impl World {
    /// The world at frame 0, on all cores. It runs the scene's pre-roll to get there.
    ///
    /// # Errors
    /// Names the first key whose value is out of range or does not fit its mesh.
    pub fn new(scene: Scene) -> Result<Self, SceneError> {
        Self::with_options(scene, Options::default())
    }

    /// Like [`new`](Self::new), with a choice of threads and kernels.
    ///
    /// # Errors
    /// As for `new`.
    pub fn with_options(scene: Scene, options: Options) -> Result<Self, SceneError> {
        let mut world = Self::before_preroll(scene, options)?;
        while world.step_preroll()? {}
        Ok(world)
    }

    /// Runs a frame of the pre-roll if one is left, and returns whether one was. This is no stable API.
    #[doc(hidden)]
    pub fn step_preroll(&mut self) -> Result<bool, SceneError> {
        if self.preroll == 0 {
            return Ok(false);
        }
        let failure = |error: StepError| SceneError::new(format!("the state of `{}` stopped being finite", error.body));
        self.run_frame().map(|()| true).map_err(failure).within("preroll").within("world")
    }

    /// The world before its pre-roll, for `slake check` to describe. This is no stable API.
    #[doc(hidden)]
    pub fn before_preroll(scene: Scene, options: Options) -> Result<Self, SceneError> {
        scene.validate()?;
        scene.rehearse_commands()?;
        let mut world = Self::build(scene, options)?;
        world.preroll = world.scene.preroll_frames();
        world.prepare();
        world.start_contact();
        world.with_liquid(true, |liquids, env, team| liquids.start(env, team)).transpose()?;
        Ok(world)
    }

    /// From a valid scene.
    fn build(scene: Scene, options: Options) -> Result<Self, SceneError> {
        let mut warnings = doubts::about_scene(&scene);
        let mut obstacles = Vec::new();
        for (index, collider) in scene.collider.iter().enumerate() {
            let mut warn = |warning: SceneError| warnings.push(warning.within(index).within("collider"));
            obstacles.push(Obstacle::new(collider, &scene.world, &mut warn).within(index).within("collider")?);
        }
        let mut props = Props::new(&obstacles, &scene.collider, [0.0; 2]);
        let (mut cloths, stitches) = Cloths::new(&scene, &props, &mut warnings)?;
        let mut team = Team::new(options.threads.get());
        let mut clays = Clays::new(&scene, &mut team, &mut warnings)?;
        if scene.can_cover_clay() {
            clays.fit_hulls();
        }
        let mut softs = Softs::new(&scene, &props, &mut team, &mut warnings)?;
        let partners: &Partners = &[&mut cloths, &mut clays.hulls(&scene, 0.0), &mut softs, &mut props];
        let contact = Contact::new(partners, stitches, Width::new(options.simd));
        let hands = scene.command.iter().map(|it| if let Action::Grab(grab) = &it.action { grab.hand + 1 } else { 0 });
        let mut world = Self {
            wet: None,
            frame: 0,
            preroll: 0,
            commands_run: 0,
            next_hand: hands.max().unwrap_or(0),
            cloths,
            clays,
            softs,
            obstacles,
            contact,
            troubles_told: 0,
            wind: Wind::new(&scene.air, scene.world.seed),
            schedule: Schedule::new(&scene, Default::default(), 0),
            events: Vec::new(),
            warnings,
            batch_sweeps: Vec::new(),
            sweeps: Vec::new(),
            options,
            team,
            width: Width::new(options.simd),
            scene,
        };
        world.add_liquid()?;
        Ok(world)
    }

    /// Advances by one frame, and returns what happened since the last step.
    ///
    /// # Errors
    /// If a body's state has stopped being finite.
    pub fn step(&mut self) -> Result<Vec<Event>, StepError> {
        self.run_commands();
        self.run_frame()?;
        Ok(std::mem::take(&mut self.events))
    }

    fn run_frame(&mut self) -> Result<(), StepError> {
        let is_preroll = self.preroll > 0;
        self.prepare();
        if !is_preroll {
            self.step_clay()?;
        }
        self.softs.start_frame(self.scene.world.fps);
        self.between_rounds(self.time_after(0), |contact, partners, clock, team| {
            contact.begin_frame(partners, clock, team)
        });
        self.cloths.sample_paces(self.schedule, 0, &mut self.team);
        let mut round_end = 0;
        for batch in self.schedule.batches() {
            for substep in batch.clone() {
                if substep == round_end && !self.contact.is_idle() {
                    round_end = self.begin_round(substep);
                }
                self.advance(&batch, substep);
                let (time, ends_batch) = (self.time_after(substep + 1), substep + 1 == batch.end);
                // A round is proved on the mesh that it began with.
                let tears = ends_batch && self.cloths.is_about_to_tear(&self.scene, time);
                if (tears || substep + 1 == round_end) && !self.contact.is_idle() {
                    self.between_rounds(time, Contact::end_round);
                    round_end = substep + 1;
                }
                if ends_batch {
                    self.cloths.sample_paces(self.schedule, batch.end, &mut self.team);
                }
                if tears {
                    self.cloths.tear(&self.scene, time, &mut self.events);
                    self.between_rounds(time, Contact::follow_tears);
                }
            }
        }
        if is_preroll {
            self.preroll -= 1;
        } else {
            self.frame += 1;
        }
        self.finish_softs()?;
        self.find_pinches();
        self.warn_of_trouble();
        let failure = |index: usize| StepError { body: self.scene.cloth[index].name.clone(), frame: self.frame };
        self.cloths.finish_frame(&self.scene, &self.events).map_err(failure)?;
        if is_preroll {
            self.hold_liquid()
        } else {
            self.step_liquid()
        }
        Ok(())
    }

    /// Reads the fabrics for the coming frame, and chooses its schedule.
    fn prepare(&mut self) {
        let softs = self.softs.demand(&self.scene, self.mid_frame(), &mut self.team, self.width);
        self.schedule = self.cloths.prepare(&self.scene, self.mid_frame(), softs, &mut self.team);
        self.tune_softs();
        for (index, [stretch, bending]) in self.cloths.softenings().enumerate() {
            let is_about_it = |warning: &SceneError| warning.path == ["cloth".into(), index.into()];
            if stretch.max(bending) > doubts::NOTABLY_SOFTER && !self.warnings.iter().any(is_about_it) {
                self.warnings.push(doubts::softer(&self.scene, index, [stretch, bending], self.schedule.substeps));
            }
        }
    }

    /// Takes one substep of a batch.
    fn advance(&mut self, batch: &Range<u32>, substep: u32) {
        let (start, end, dt) = (self.time_after(batch.start), self.time_after(batch.end), self.schedule.dt);
        let times = [self.time_after(substep), self.time_after(substep + 1)];
        if substep == batch.start {
            self.wind.advance(&self.scene.air, start.midpoint(end), end - start);
            sweep_all(&self.obstacles, &self.scene.collider, [start, end], &mut self.batch_sweeps);
            self.batch_sweeps.iter_mut().for_each(|sweep| sweep.jostle = self.contact.top_speed());
        }
        sweep_all(&self.obstacles, &self.scene.collider, times, &mut self.sweeps);
        if self.contact.is_touching() {
            self.advance_bodies(batch, substep, Part::Kick);
            self.with_contact(times[0], dt, |contact, partners, _, _| contact.respond(partners, dt));
            self.advance_bodies(batch, substep, Part::Drift);
        } else {
            self.advance_bodies(batch, substep, Part::Whole);
        }
    }

    fn advance_bodies(&mut self, batch: &Range<u32>, substep: u32, part: Part) {
        let (settings, dt) = (&self.scene.world, self.schedule.dt);
        let middle = self.time_after(batch.start).midpoint(self.time_after(batch.end));
        let step = Substep {
            times: [self.time_after(substep), self.time_after(substep + 1)],
            shares: [substep, substep + 1].map(|taken| f64::from(taken) / f64::from(self.schedule.substeps)),
            dt,
            gravity: settings.gravity.at(middle).as_vec3(),
            loss: -(-settings.drag.at(middle) * dt).exp_m1() as f32,
            obstacles: &self.sweeps,
            batch: batch.len() as u32,
            opening: (substep == batch.start).then_some(&self.batch_sweeps),
            middle: substep == batch.start.midpoint(batch.end),
            part,
        };
        // Tethers look a batch ahead.
        let ahead = step.times[0] + f64::from(step.batch + 1) * dt;
        self.obstacles.iter_mut().for_each(|obstacle| obstacle.cover([step.times[0], ahead]));
        let props = Props::new(&self.obstacles, &self.scene.collider, step.times);
        self.cloths.substep((&self.scene, &props), &self.wind, &step, &mut self.team, self.width);
        self.softs.substep((&self.scene, &props), &step, &mut self.team, self.width);
    }

    /// The time after so many substeps of the coming frame.
    fn time_after(&self, substeps: u32) -> f64 {
        (self.frames_run() + f64::from(substeps) / f64::from(self.schedule.substeps)) / self.scene.world.fps
    }

    fn mid_frame(&self) -> f64 {
        (self.frames_run() + 0.5) / self.scene.world.fps
    }

    /// Counted from frame 0, so below zero in the pre-roll.
    fn frames_run(&self) -> f64 {
        f64::from(self.frame) - f64::from(self.preroll)
    }

    /// The index, among those of its `kind`, of the body of this `name`.
    fn find(&self, kind: Kind, name: &str) -> Result<usize, SceneError> {
        self.scene.find(&[kind], name).map(|(_, index)| index)
    }

    fn bodies(&self, kind: Kind) -> &dyn Bodies {
        match kind {
            Kind::Cloth => &self.cloths,
            Kind::Clay => &self.clays,
            Kind::Soft => &self.softs,
        }
    }

    fn surface_of(&self, (kind, index, name): (Kind, usize, &str)) -> Surface {
        match (kind, self.liquids()) {
            (Kind::Cloth, Some(liquids)) => self.cloths.surface_with(index, name, |bare| liquids.describe(index, bare)),
            _ => self.bodies(kind).surface(index, name),
        }
    }

    /// The scene, with any changes.
    #[must_use]
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// How many steps have been taken.
    #[must_use]
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// In s.
    #[must_use]
    pub fn time(&self) -> f64 {
        f64::from(self.frame) / self.scene.world.fps
    }

    /// How many substeps the last frame took; before the first, how many it will.
    #[must_use]
    pub fn substeps(&self) -> u32 {
        self.schedule.substeps
    }

    /// What the scene's author should know. The list only grows.
    #[must_use]
    pub fn warnings(&self) -> &[SceneError] {
        &self.warnings
    }

    /// What the body of this name looks like now.
    ///
    /// A cloth has the attributes `mass` (kg), `tension` (N/m), `liquid` (kg) and `saturation`. In a scene with liquid
    /// it also has `wetness`, `stain`, `stain_red`, `stain_green` and `stain_blue`.
    #[must_use]
    pub fn surface(&self, body: &str) -> Option<Surface> {
        self.scene.bodies().find(|it| it.2 == body).map(|body| self.surface_of(body))
    }

    /// What each body looks like now, in the scene's order.
    #[must_use]
    pub fn surfaces(&self) -> Vec<Surface> {
        self.scene.bodies().map(|body| self.surface_of(body)).collect()
    }

    /// Figures about each body, in the scene's order.
    #[must_use]
    pub fn statuses(&self) -> Vec<BodyStatus> {
        self.scene.bodies().map(|(kind, index, name)| self.bodies(kind).status(index, name)).collect()
    }

    /// What the colliders, planes aside, the tools and the handles of mops look like now.
    #[must_use]
    pub fn props(&self) -> Vec<Surface> {
        self.obstacles
            .iter()
            .zip(&self.scene.collider)
            .filter_map(|(it, collider)| it.surface(collider, self.time()))
            .chain(self.cloths.handles(&self.scene, self.time()))
            .chain(self.clays.props(&self.scene))
            .collect()
    }

    /// Where the plane colliders are now.
    #[must_use]
    pub fn grounds(&self) -> Vec<Ground> {
        self.obstacles
            .iter()
            .zip(&self.scene.collider)
            .filter_map(|(it, collider)| it.ground(collider, self.time()))
            .collect()
    }

    /// All state that [`scene`](Self::scene) does not hold, in a versioned format.
    #[must_use]
    pub fn save(&self) -> Vec<u8> {
        let mut out = Writer::new();
        out.put([self.frame, self.next_hand]);
        out.put(self.wind.carried.extend(self.wind.run));
        self.cloths.save(&self.scene, self.mid_frame(), &mut out);
        self.clays.save(&mut out);
        self.softs.save(&mut out);
        self.contact.save(&mut out);
        self.wet.iter().for_each(|wet| wet.liquids.save(&mut out));
        out.into_bytes()
    }

    /// The world that was [saved](Self::save), given its scene as it then stood. Its next frames are, to the bit,
    /// those that the saved world would have had. If only its own commands changed the scene, the first will do.
    ///
    /// # Errors
    /// If the bytes are damaged, or do not fit the scene.
    pub fn restore(mut scene: Scene, saved: &[u8], options: Options) -> Result<Self, RestoreError> {
        let mut saved = Reader::new(saved)?;
        let ([frame, next_hand], commands) = (saved.take()?, scene.command.len());
        scene.validate()?;
        scene.rehearse_commands()?;
        scene.skip_commands(frame)?;
        let mut world = Self::build(scene, options)?;
        (world.frame, world.next_hand, world.commands_run) = (frame, next_hand, commands - world.scene.command.len());
        let carried: glam::DVec4 = saved.take()?;
        require(carried.is_finite() && world.frame < u32::MAX)?;
        (world.wind.carried, world.wind.run) = (carried.truncate(), carried.w);
        world.cloths.restore(&world.scene, world.mid_frame(), &mut world.team, &mut saved)?;
        world.clays.restore(&world.scene, &mut world.team, &mut saved)?;
        world.softs.restore(&mut saved)?;
        world.prepare();
        world.between_rounds(world.time(), |contact, partners, clock, team| {
            contact.restore(partners, clock, team, &mut saved)
        })?;
        world.with_liquid(true, |liquids, env, _| liquids.restore(env, &mut saved)).transpose()?;
        saved.finish()?;
        world.warn_of_trouble();
        Ok(world)
    }
}
