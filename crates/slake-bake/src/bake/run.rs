//! The loop of a bake: step, write, save a checkpoint now and then, and leave readable files however it ends.

use std::fmt::Display;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use slake::World;
use slake_io::Format;

use super::{Bake, BakeError, Ending, Manifest, Outcome, Outputs, Progress, outputs};
use crate::checkpoints::{Checkpoint, Header, Place};

/// The least time between checkpoints.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);
/// They are also this many times as far apart as one takes, so that they cost a few percent at most.
const CHECKPOINT_SPACING: u32 = 30;
/// Those that are kept are at least so many frames apart. One takes about the room of eight frames of USD.
const KEPT_SPACING: u32 = 24;

impl Bake<'_> {
    /// Bakes to the end, or until the end of the frame or picture in which `stop` is set.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn run(mut self, stop: &AtomicBool, tell: &(dyn Fn(Progress) + Sync)) -> Result<Outcome, BakeError> {
        self.run_with(World::step, stop, tell)
    }

    /// Like [`run`](Self::run), and also returns the world as the bake left it.
    ///
    /// # Errors
    /// As for `run`.
    pub fn run_keeping_world(
        mut self,
        stop: &AtomicBool,
        tell: &(dyn Fn(Progress) + Sync),
    ) -> Result<(Outcome, World), BakeError> {
        Ok((self.run_with(World::step, stop, tell)?, self.world))
    }

    /// No valid scene is known to make a world fail, so tests bring their own `step`.
    pub(super) fn run_with<T, E: Display>(
        &mut self,
        step: impl FnMut(&mut World) -> Result<T, E>,
        stop: &AtomicBool,
        tell: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome, BakeError> {
        let Some(mut outputs) = self.outputs.take() else {
            return Ok(self.outcome(Ending::AlreadyComplete, self.manifest.last_frame, self.manifest.preview));
        };
        let (mut ending, last_frame) = self.simulate(step, &mut outputs, stop, tell)?;
        tell(Progress::Finishing);
        let mut drawn = false;
        if let Some(preview) = outputs.finish(&self.folder, &self.world, &ending)? {
            let progress = |done, all| tell(Progress::Picture(done, all));
            match outputs::draw(preview, &self.folder, last_frame, self.threads, stop, &progress) {
                Ok(()) => drawn = true,
                // Why the simulation ended matters more than its picture.
                Err(_) if ending != Ending::Complete => {}
                Err(_) if stop.load(Ordering::Relaxed) => ending = Ending::Interrupted,
                Err(error) => return Err(BakeError::Preview(error)),
            }
        }
        if ending == Ending::Complete {
            let usd_length = self.folder.usd_length();
            self.folder.set_manifest(&Manifest { complete: true, usd_length, ..self.manifest.clone() })?;
            Format::drop_usd_spool(&self.folder.path)?;
        }
        Ok(self.outcome(ending, last_frame, drawn))
    }

    /// Returns why it ended, and the last frame that it wrote.
    fn simulate<T, E: Display>(
        &mut self,
        mut step: impl FnMut(&mut World) -> Result<T, E>,
        outputs: &mut Outputs,
        stop: &AtomicBool,
        tell: &dyn Fn(Progress),
    ) -> io::Result<(Ending, u32)> {
        let (mut told, mut checkpoint_due) = (0, Instant::now() + CHECKPOINT_INTERVAL);
        loop {
            for warning in self.file.warnings(&self.world, told) {
                tell(Progress::Warning(&warning.brief()));
                outputs.report.warn(warning.without_place());
                told += 1;
            }
            let frame = self.world.frame();
            tell(Progress::Frame(frame, self.manifest.last_frame));
            let ending = if frame >= self.manifest.last_frame {
                Some(Ending::Complete)
            } else {
                stop.load(Ordering::Relaxed).then_some(Ending::Interrupted)
            };
            // Building the caches and drawing can fail too, so the last frame is always made safe.
            if ending.is_some() || self.last_kept.is_none() || Instant::now() > checkpoint_due {
                let began = Instant::now();
                let is_kept = self.last_kept.is_none_or(|last| ending.is_none() && frame >= last + KEPT_SPACING);
                self.write_checkpoint(outputs.checkpoint()?, is_kept)?;
                checkpoint_due = Instant::now() + CHECKPOINT_INTERVAL.max(began.elapsed() * CHECKPOINT_SPACING);
            }
            if let Some(ending) = ending {
                return Ok((ending, frame));
            }
            let began = Instant::now();
            if let Err(failure) = step(&mut self.world) {
                return Ok((Ending::Failed(failure.to_string()), frame));
            }
            outputs.add_frame(&self.world, began.elapsed().as_secs_f64() * 1e3)?;
        }
    }

    /// Makes the world as it is now the latest checkpoint, and also one that `is_kept`.
    pub(super) fn write_checkpoint(&mut self, mut header: Header, is_kept: bool) -> io::Result<()> {
        let (frame, checkpoints) = (self.world.frame(), self.folder.checkpoints());
        header.place = Some(Place { frame, scene: self.file.fingerprint.scene_name() });
        let checkpoint = Checkpoint { header, world: self.world.save() };
        checkpoint.write(&checkpoints.latest())?;
        if is_kept {
            checkpoint.write(&checkpoints.kept(frame))?;
            self.last_kept = Some(frame);
        }
        Ok(())
    }

    fn outcome(&self, ending: Ending, last_frame: u32, preview: bool) -> Outcome {
        let written = Manifest { preview, ..self.manifest.clone() }.results().collect();
        Outcome { ending, last_frame, bodies: self.world.statuses(), written }
    }
}
