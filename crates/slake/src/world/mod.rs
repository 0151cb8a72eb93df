//! All of a simulation's state, and how it is built. `step` has the order in which it moves on.

mod clay;
mod commands;
mod contact;
mod liquid;
mod saved;
mod soft;
mod step;
mod tools;
mod views;

use std::num::NonZeroUsize;

use crate::bodies::clay::Clays;
use crate::bodies::cloth::Cloths;
use crate::bodies::soft::Softs;
use crate::compute::{SimdWidth, ThreadPool};
use crate::contact::{Contact, Partners};
use crate::obstacle::{Colliders, MovingShape, Obstacle};
use crate::report::{Event, StepError};
use crate::scene::{Action, Kind, Scene};
use crate::schedule::Schedule;
use crate::schema::{SceneError, Within};
use crate::warnings;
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
    batch_sweeps: Vec<MovingShape>,
    /// Their moves over this substep.
    sweeps: Vec<MovingShape>,
    options: Options,
    pool: ThreadPool,
    width: SimdWidth,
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
        world.with_liquid(true, |liquids, env, pool| liquids.start(env, pool)).transpose()?;
        Ok(world)
    }

    /// From a valid scene.
    fn build(scene: Scene, options: Options) -> Result<Self, SceneError> {
        let mut warnings = warnings::about_scene(&scene);
        let mut obstacles = Vec::new();
        for (index, collider) in scene.collider.iter().enumerate() {
            let mut warn = |warning: SceneError| warnings.push(warning.within(index).within("collider"));
            obstacles.push(Obstacle::new(collider, &scene.world, &mut warn).within(index).within("collider")?);
        }
        let mut props = Colliders::new(&obstacles, &scene.collider, [0.0; 2]);
        let (mut cloths, stitches) = Cloths::new(&scene, &props, &mut warnings)?;
        let mut pool = ThreadPool::new(options.threads.get());
        let mut clays = Clays::new(&scene, &mut pool, &mut warnings)?;
        if scene.can_cover_clay() {
            clays.fit_hulls();
        }
        let mut softs = Softs::new(&scene, &props, &mut pool, &mut warnings)?;
        let partners: &Partners = &[&mut cloths, &mut clays.hulls(&scene, 0.0), &mut softs, &mut props];
        let contact = Contact::new(partners, stitches, SimdWidth::new(options.simd));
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
            pool,
            width: SimdWidth::new(options.simd),
            scene,
        };
        world.add_liquid()?;
        Ok(world)
    }

    /// The index, among those of its `kind`, of the body of this `name`.
    fn find(&self, kind: Kind, name: &str) -> Result<usize, SceneError> {
        self.scene.find(&[kind], name).map(|(_, index)| index)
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
}
