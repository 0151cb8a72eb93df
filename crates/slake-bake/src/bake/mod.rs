//! Runs a scene into a folder.
//!
//! A bake saves a checkpoint every few seconds. Nothing written before a checkpoint is ever changed, and the world
//! repeats to the bit, so going on from one gives the very files that an unbroken run would have.

mod checkpoint;
mod folder;
mod outputs;
mod report;

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use folder::{Folder, Manifest, PREVIEWS, REPORT};
use outputs::Outputs;
use slake::{BodyStatus, Options, RestoreError, StepError, World};
use slake_io::Format;

use crate::{Diagnostic, SceneFile};

const CHECKPOINT: &str = "checkpoint";
/// The least time between checkpoints.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);
/// They are also this many times as far apart as one takes, so that they cost a few percent at most.
const CHECKPOINT_SPACING: u32 = 30;

/// What to do about a bake that is already in the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Leave it, and bake nothing.
    Keep,
    /// Remove what slake wrote, and start again.
    Replace,
    /// Go on with it.
    Resume,
}

/// What to bake, and where.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Made if it is not there.
    pub folder: PathBuf,
    /// If `None`: those of the bake that is resumed, or else USD.
    pub formats: Option<Vec<Format>>,
    /// Whether to draw a preview.
    pub preview: bool,
    /// What to do if the folder holds a bake.
    pub existing: Existing,
    /// Threads and kernels.
    pub options: Options,
}

/// Why there is no finished bake.
#[derive(Debug, thiserror::Error)]
pub enum BakeError {
    /// The scene or the folder was refused, and no frame was written.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    /// A file could not be written.
    #[error("{0}\n  help: once that is mended, `--resume` goes on from the last checkpoint")]
    Disk(#[from] io::Error),
}

impl BakeError {
    fn refusal(cause: String, help: &str) -> Self {
        Diagnostic::new(cause).with_help(help).into()
    }
}

/// What a bake tells its owner while it runs.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Something that the scene's author should know.
    Warning(&'a str),
    /// This frame is written, of so many.
    Frame(u32, u32),
    /// So many of the preview's pictures are drawn, of so many.
    Picture(usize, usize),
}

/// How a bake ended. In every case, the frames before the end are readable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With its last frame.
    Complete,
    /// It had been completed before, so nothing was done.
    AlreadyComplete,
    /// It was asked to stop, and can be resumed.
    Interrupted,
    /// The simulation broke down.
    Failed(StepError),
}

/// What a bake left.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// The last frame in its files.
    pub last_frame: u32,
    /// The bodies at the end.
    pub bodies: Vec<BodyStatus>,
    /// Its files and folders, relative to its own.
    pub written: Vec<&'static str>,
}

/// A bake that has its folder to itself, and is ready to run.
pub struct Bake<'a> {
    file: &'a SceneFile,
    world: World,
    folder: Folder,
    manifest: Manifest,
    bookmark: Option<checkpoint::Bookmark>,
    threads: usize,
}

impl<'a> Bake<'a> {
    /// Builds the world, and only then touches the folder.
    ///
    /// # Errors
    /// If the scene is invalid, or the folder is in use, or holds a bake that the plan does not deal with.
    pub fn new(file: &'a SceneFile, plan: &Plan) -> Result<Self, BakeError> {
        let world = World::with_options(file.scene.clone(), plan.options).map_err(|error| file.locate(&error))?;
        let mut formats = plan.formats.clone().unwrap_or(vec![Format::Usd]);
        formats.sort_unstable();
        formats.dedup();
        let bodies = world.statuses().into_iter().map(|body| body.name).collect();
        let manifest = Manifest::new(&file.fingerprint, bodies, &formats, plan.preview);
        let folder = Folder::lock(&plan.folder)?;
        let old = folder.manifest();
        let bake = Self { file, world, folder, manifest, bookmark: None, threads: plan.options.threads.get() };
        match (plan.existing, old) {
            (Existing::Resume, Some(old)) => bake.resume(old, plan),
            (Existing::Replace, old) => bake.start(old.as_ref()),
            (_, None) if bake.folder.files_of(&bake.manifest).is_empty() => bake.start(None),
            (_, Some(Manifest { complete: false, .. })) => Err(BakeError::refusal(
                format!("{} holds an unfinished bake", plan.folder.display()),
                "add `--resume` to go on with it, or `--force` to replace it",
            )),
            _ => Err(BakeError::refusal(
                format!("{} already holds a bake", plan.folder.display()),
                "add `--force` to replace it, or choose another `--out`",
            )),
        }
    }

    /// Clears the way for frame 0.
    fn start(self, old: Option<&Manifest>) -> Result<Self, BakeError> {
        // In this order, a kill at any point leaves a manifest that covers every file, and no checkpoint without its files.
        self.folder.clear_work()?;
        if let Some(old) = old {
            self.folder.set_manifest(&Manifest { complete: false, ..old.clone() })?;
            self.folder.remove(old)?;
        }
        self.folder.remove(&self.manifest)?;
        self.folder.set_manifest(&self.manifest)?;
        Ok(self)
    }

    fn resume(mut self, old: Manifest, plan: &Plan) -> Result<Self, BakeError> {
        let refusal = |cause: String| {
            let help = "put it back as it was, or add `--force` in place of `--resume` to start again";
            BakeError::refusal(format!("cannot resume the bake in {}: {cause}", plan.folder.display()), help)
        };
        if old.version != self.manifest.version {
            return Err(refusal("it was made by a newer slake".into()));
        } else if old.fingerprint != self.manifest.fingerprint {
            return Err(refusal("the scene, a `--set` or a file that the scene names has changed".into()));
        } else if plan.formats.is_some() && old.formats != self.manifest.formats {
            return Err(refusal(format!("it was started with other formats ({})", old.formats.join(","))));
        }
        self.manifest = Manifest { preview: old.preview && (plan.preview || old.complete), ..old.clone() };
        if old.complete {
            return Ok(self);
        }
        let bytes = match std::fs::read(self.folder.work(CHECKPOINT)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.start(Some(&old)),
            read => read.map_err(|error| refusal(format!("its checkpoint cannot be read: {error}")))?,
        };
        let (bookmark, saved) =
            checkpoint::parse(&bytes).map_err(|why| refusal(format!("its checkpoint is no use: {why}")))?;
        drop(self.world);
        let world = World::restore(self.file.scene.clone(), saved, plan.options);
        let world = world.map_err(|error: RestoreError| refusal(error.to_string()))?;
        self.folder.set_manifest(&self.manifest)?;
        Ok(Self { world, bookmark: Some(bookmark), ..self })
    }

    /// The world as it stands: at frame 0, or at the checkpoint that is resumed.
    #[must_use]
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Bakes to the end, or until the end of the frame in which `stop` is set.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn run(self, stop: &AtomicBool, tell: &(dyn Fn(Progress) + Sync)) -> Result<Outcome, BakeError> {
        self.run_with(World::step, stop, tell)
    }

    fn run_with<T>(
        mut self,
        mut step: impl FnMut(&mut World) -> Result<T, StepError>,
        stop: &AtomicBool,
        tell: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome, BakeError> {
        let frames = self.file.scene.frames();
        if self.manifest.complete {
            return Ok(self.outcome(Ending::AlreadyComplete, frames));
        }
        let resumed = self.bookmark.is_some();
        let mut outputs = Outputs::open(&self.folder, &self.manifest, &self.world, self.bookmark.take())?;
        let mut told = self.warn(0, &mut outputs, tell);
        if !resumed {
            outputs.add_frame(&self.world, 0.0)?;
        }
        let mut checkpoint_due = Instant::now() + CHECKPOINT_INTERVAL;
        let (ending, last_frame) = loop {
            let frame = self.world.frame();
            tell(Progress::Frame(frame, frames));
            let interrupted = frame < frames && stop.load(Ordering::Relaxed);
            // Drawing takes a while, so the frames are made safe before it too.
            if interrupted || Instant::now() > checkpoint_due || (frame == frames && self.manifest.preview) {
                let began = Instant::now();
                checkpoint::write(&self.folder.work(CHECKPOINT), &outputs.bookmark()?, &self.world.save())?;
                checkpoint_due = Instant::now() + CHECKPOINT_INTERVAL.max(began.elapsed() * CHECKPOINT_SPACING);
            }
            if interrupted || frame >= frames {
                break (if interrupted { Ending::Interrupted } else { Ending::Complete }, frame);
            }
            let began = Instant::now();
            if let Err(failure) = step(&mut self.world) {
                break (Ending::Failed(failure), frame);
            }
            outputs.add_frame(&self.world, began.elapsed().as_secs_f64() * 1e3)?;
            told = self.warn(told, &mut outputs, tell);
        };

        let status = match &ending {
            Ending::Complete | Ending::AlreadyComplete => "complete",
            Ending::Interrupted => "interrupted",
            Ending::Failed(_) => "failed",
        };
        if let Some(preview) =
            outputs.finish(&self.folder, &self.world, status)?.filter(|_| ending != Ending::Interrupted)
        {
            outputs::draw(preview, &self.folder, last_frame, self.threads, &|done, all| {
                tell(Progress::Picture(done, all))
            })?;
        }
        if ending == Ending::Complete {
            self.folder.set_manifest(&Manifest { complete: true, ..self.manifest.clone() })?;
            self.folder.clear_work()?;
        }
        Ok(self.outcome(ending, last_frame))
    }

    /// Tells and reports the warnings after the first `told`, and returns how many there are.
    fn warn(&self, told: usize, outputs: &mut Outputs, tell: &dyn Fn(Progress)) -> usize {
        let warnings = self.file.warnings_with(&self.world, told);
        for warning in &warnings {
            tell(Progress::Warning(warning));
            if !outputs.report.warnings.contains(warning) {
                outputs.report.warnings.push(warning.clone());
            }
        }
        told + warnings.len()
    }

    fn outcome(&self, ending: Ending, last_frame: u32) -> Outcome {
        let previews = PREVIEWS.into_iter().filter(|_| self.manifest.preview && ending != Ending::Interrupted);
        let written = self.manifest.formats().map(Format::location).chain(previews).chain([REPORT]).collect();
        Outcome { ending, last_frame, bodies: self.world.statuses(), written }
    }
}
