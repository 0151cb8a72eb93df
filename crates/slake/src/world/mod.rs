//! All of a simulation's state, and the API to it. `step` has the order in which it moves on.

mod animation;
mod arranging;
mod buffers;
mod build;
mod clay;
mod commands;
mod cutting;
mod fitting;
mod forces;
mod liquid;
mod membership;
mod pins;
mod placing;
mod posing;
mod rays;
mod saved;
mod step;
mod teleport;
mod tools;
mod views;
mod warnings;
mod welding;
mod wrapping;

use std::num::NonZeroUsize;

use glam::DVec3;

use crate::bodies::clay::Tools;
use crate::colliders::PlacedCollider;
use crate::collision::Proxy;
use crate::compute::{SimdWidth, ThreadPool};
use crate::constraints::Seam;
use crate::dynamics::{BodySlot, ClockOffset, Diagnostic, Wind};
use crate::liquid::Liquids;
use crate::report::{BodyId, Event, Ledger, StepError};
use crate::scene::{Kind, Scene, Settings, Start};
use crate::schema::{SceneError, Within};

/// How a world uses the machine. Results are the same to the bit, whatever these are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How many threads step the world, the caller's included. One for each core, by default.
    pub threads: NonZeroUsize,
    /// Whether kernels use vector instructions. They do, unless the environment has `SLAKE_SIMD=scalar`.
    pub simd: bool,
    /// Whether contacts and forces are measured, so that they can be read. They are, by default.
    pub forces: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            simd: !std::env::var_os("SLAKE_SIMD").is_some_and(|value| value.eq_ignore_ascii_case("scalar")),
            forces: true,
        }
    }
}

/// A running simulation. It never touches a file, a clock or a screen.
pub struct World {
    scene: Scene,
    frame: u32,
    /// How many frames are still to run before frame 0.
    preroll: u32,
    drift: ClockOffset,
    /// Of the coming frame, in frames of the scene. It is 1 between steps.
    frame_length: f64,
    /// The scene's, for a frame of that length.
    frame_settings: Settings,
    /// As [`top_of_wearers`](Self::top_of_wearers) had it when the pre-roll began.
    first_top_of_wearers: Option<f64>,
    /// How many of the scene's commands have been done, and taken out of it.
    commands_run: usize,
    /// The [moments](Self::moment) of the last step at which some were, and how many.
    commands_done: Vec<([f64; 2], usize)>,
    /// Above the number of every hand that has held anything, or that a command will use.
    next_hand: u32,
    /// In the scene's order.
    bodies: Vec<BodySlot>,
    /// Above every id that a body has had.
    next_id: u32,
    /// The scene's, and then those of its attachments, in its order.
    seams: Vec<Seam>,
    tools: Tools,
    /// The scene's, and then the drivers of animated bodies.
    colliders: Vec<PlacedCollider>,
    /// Each collider's.
    proxies: Vec<Proxy>,
    /// What collision detection measures its single-precision points from, in m.
    origin: DVec3,
    /// Only in a world that has had liquid, or clay that something can cover. Any other does not pay for it.
    liquid: Option<Liquids>,
    /// Whether there has been any besides the water in clay.
    is_wet: bool,
    /// The mass balance of the clay that has been removed.
    removed: Ledger,
    wind: Wind,
    /// The most that an island took in the last frame.
    substeps: u32,
    diagnostics: Vec<Diagnostic>,
    /// Those that `step` has not yet returned.
    events: Vec<Event>,
    warnings: Vec<SceneError>,
    pool: ThreadPool,
    simd: SimdWidth,
    /// As [`Options::forces`].
    measures: bool,
    /// For each body, and then for each collider.
    shown: Vec<buffers::Shown>,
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
        if self.preroll == self.scene.preroll_frames() {
            self.first_top_of_wearers = self.top_of_wearers();
        }
        self.run_commands();
        self.run_frame().map_err(failure).within("preroll").within("world")?;
        if self.preroll == 0 {
            self.warn_of_fallen_garments();
        }
        Ok(true)
    }

    /// The world before its pre-roll, for `slake check` to describe. This is no stable API.
    #[doc(hidden)]
    pub fn before_preroll(scene: Scene, options: Options) -> Result<Self, SceneError> {
        scene.validate()?;
        scene.rehearse_commands()?;
        if let Some(Start { bake, frame }) = &scene.world.start {
            let saved = bake.saved(*frame, options.threads).within("start").within("world")?;
            return Self::start_from(scene, &saved, options);
        }
        let roster = build::Roster::new(&scene);
        let mut world = Self::build(scene, options, roster)?;
        world.preroll = world.scene.preroll_frames();
        world.check_start();
        world.hold_liquid();
        world.with_liquid(|liquid, env, pool| liquid.start(env, |_| true, pool)).transpose()?;
        world.weigh_liquid();
        Ok(world)
    }

    /// The number of the body of this `name`, which is of one of these `kinds`.
    fn find(&self, kinds: &[Kind], name: &str) -> Result<usize, SceneError> {
        self.scene.find(kinds, name).map(|(kind, index)| self.scene.number_of(kind, index))
    }

    /// That of the body of this `name`.
    fn id(&self, name: &str) -> Option<BodyId> {
        self.scene.body_names().position(|known| known == name).map(|number| self.bodies[number].id)
    }

    /// The scene, with any changes.
    #[must_use]
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// How many frames have been run, of whatever length.
    #[must_use]
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// Where a log of [edits](crate::scene::Edit) has got to. This is no stable API.
    #[doc(hidden)]
    #[must_use]
    pub fn moment(&self) -> [f64; 2] {
        [self.frames_run(), self.drift.next_commands(self.frame)]
    }

    /// The moments of the last step at which the scene's commands were done, and how many. This is no stable API.
    #[doc(hidden)]
    #[must_use]
    pub fn commands_done(&self) -> &[([f64; 2], usize)] {
        &self.commands_done
    }

    /// In s.
    #[must_use]
    pub fn time(&self) -> f64 {
        self.frames_run() / self.scene.world.fps
    }

    /// How many substeps the last frame took; before the first, how many it will. Bodies that are too far apart to touch
    /// each take their own, and this is the most.
    #[must_use]
    pub fn substeps(&self) -> u32 {
        self.substeps
    }

    /// What the scene's author should know. The list only grows.
    #[must_use]
    pub fn warnings(&self) -> &[SceneError] {
        &self.warnings
    }
}
