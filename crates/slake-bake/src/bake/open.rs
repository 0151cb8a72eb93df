//! Getting a folder ready for a bake: refusing, replacing or resuming what is in it.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use slake::Surface;
use slake::{Options, World};
use slake_io::Format;

use super::manifest::{SEQUENCES, frame_of};
use super::{Bake, BakeError, Existing, Folder, Manifest, Outputs, Plan, checkpoint};
use crate::SceneFile;

const START_AGAIN: &str = "use `--force` in place of `--resume` to start again";

impl<'a> Bake<'a> {
    /// Builds the world, and only then touches the folder. The pre-roll can take minutes, so it comes after every
    /// refusal, and is left out when a checkpoint is resumed.
    ///
    /// # Errors
    /// If the scene is invalid, or the folder is in use, or holds a bake that the plan does not deal with, or `stop` is
    /// set during the pre-roll.
    pub fn new(file: &'a SceneFile, plan: &Plan, stop: &AtomicBool) -> Result<Self, BakeError> {
        let world = World::before_preroll(file.scene.clone(), plan.options).map_err(|error| file.locate(&error))?;
        let mut bodies = world.surfaces();
        let count = bodies.len();
        bodies.extend(world.free_liquid());
        let manifest = Manifest::new(file, &bodies, plan.formats.as_deref().unwrap_or(&[Format::Usd]), plan.preview);
        let has_maps = |surface: &Surface| surface.attribute("wetness").is_some() && !surface.uvs.is_empty();
        if manifest.formats().any(|format| format == Format::Maps) && !bodies[..count].iter().any(has_maps) {
            let cause = "`maps` needs a scene with liquid, and a cloth with UVs";
            return Err(BakeError::refusal(cause.to_owned(), "leave it out of `--format`"));
        }
        if let Some(format) = manifest.formats().find(|it| matches!(it, Format::Pc2 | Format::Mdd | Format::Gltf))
            && let Some(Surface { name, .. }) = bodies[..count].iter().find(|surface| surface.is_remeshed)
        {
            let cause = format!("{} cannot hold `{name}`, whose vertices change as it is sculpted", format.name());
            return Err(BakeError::refusal(cause, "use usd, ply, obj or stl"));
        }
        if let Some(format) = manifest.formats().find(|format| file.scene.frames() >= format.max_frames()) {
            let cause = format!("{} holds at most {} frames", format.name(), format.max_frames());
            return Err(BakeError::refusal(cause, "shorten the scene, or use another `--format`"));
        }
        drop(bodies);
        let folder = Folder::at(&plan.folder);
        let mut bake = Self { file, world, folder, manifest, outputs: None, threads: plan.options.threads };
        // Locking leaves a file, which a refused run must not do to a folder of the user's.
        if !bake.folder.is_used() {
            bake.check_room(None, plan.existing)?;
        }
        bake.folder.lock()?;
        match (plan.existing, bake.folder.manifest()) {
            (Existing::Resume, Some(old)) => bake.resume(&old, plan, stop),
            (_, old) => bake.check_room(old.as_ref(), plan.existing).and_then(|()| bake.start(old.as_ref(), stop)),
        }
    }

    /// Refuses to start if that would destroy anything without leave, or a file that the scene reads.
    fn check_room(&self, old: Option<&Manifest>, existing: Existing) -> Result<(), BakeError> {
        let is_doomed = |input| old.into_iter().chain([&self.manifest]).any(|it| self.folder.holds(input, it));
        if let Some(input) = self.file.inputs.iter().find(|input| is_doomed(input)) {
            let cause = format!("the scene reads {}, which this bake would replace", input.display());
            return Err(BakeError::refusal(cause, "copy that file elsewhere, or choose another `--out`"));
        }
        let (holds, help) = match old {
            _ if existing == Existing::Replace => return Ok(()),
            Some(old) if old.complete => {
                ("already holds a bake".to_owned(), "add `--force` to replace it, or choose another `--out`")
            }
            Some(_) => {
                ("holds an unfinished bake".to_owned(), "add `--resume` to go on with it, or `--force` to replace it")
            }
            None => match self.folder.files_of(&self.manifest).iter().min() {
                Some(file) => (
                    format!("already holds {}, and no record of a bake that wrote it", file.display()),
                    "use `--force` to write over it, or choose another `--out`",
                ),
                None => return Ok(()),
            },
        };
        Err(BakeError::refusal(format!("{} {holds}", self.folder.path.display()), help))
    }

    /// Runs the pre-roll, clears the way, and writes frame 0.
    fn start(mut self, old: Option<&Manifest>, stop: &AtomicBool) -> Result<Self, BakeError> {
        while self.world.step_preroll().map_err(|error| self.file.locate(&error))? {
            if stop.load(Ordering::Relaxed) {
                return Err(BakeError::StoppedInPreroll);
            }
        }
        // In this order, a kill leaves a manifest that covers every file, and no checkpoint without its files.
        self.folder.clear_work()?;
        if let Some(old) = old {
            self.folder.set_manifest(&Manifest { complete: false, ..old.clone() })?;
            self.folder.remove(self.folder.files_of(old))?;
        }
        self.folder.remove(self.folder.files_of(&self.manifest))?;
        self.folder.set_manifest(&self.manifest)?;
        let outputs =
            self.outputs.insert(Outputs::open(&self.folder, &self.manifest, &self.world, None, self.threads)?);
        outputs.add_frame(&self.world, 0.0)?;
        Ok(self)
    }

    fn resume(mut self, old: &Manifest, plan: &Plan, stop: &AtomicBool) -> Result<Self, BakeError> {
        if old.version != self.manifest.version {
            return Err(cannot_resume(&self.folder, "it was made by a newer slake", START_AGAIN));
        } else if let Some(change) = self.manifest.fingerprint.change_since(&old.fingerprint) {
            return Err(cannot_resume(&self.folder, change, &format!("put it back as it was, or {START_AGAIN}")));
        } else if plan.formats.is_some() && old.formats != self.manifest.formats {
            let formats = if old.formats.is_empty() { "none".to_owned() } else { old.formats.join(",") };
            let cause = format!("it was started with `--format {formats}`");
            return Err(cannot_resume(&self.folder, cause, &format!("leave `--format` out, or {START_AGAIN}")));
        }
        let (preview, frays) = (old.preview && (plan.preview || old.complete), self.manifest.frays.clone());
        self.manifest = Manifest { preview, frays, ..old.clone() };
        if old.complete {
            if let Some(result) = old.results().find(|result| !self.folder.path.join(result).exists()) {
                return Err(cannot_resume(&self.folder, format!("it is complete, but {result} is gone"), START_AGAIN));
            }
            self.check_sequences(old.last_frame)?;
            self.folder.clear_work()?;
            return Ok(self);
        }
        match fs::read(self.folder.checkpoint()) {
            Ok(bytes) => self.restore(&bytes, old, plan.options),
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.start(Some(old), stop),
            Err(error) => {
                Err(cannot_resume(&self.folder, format!("its checkpoint cannot be read: {error}"), START_AGAIN))
            }
        }
    }

    fn restore(mut self, checkpoint: &[u8], old: &Manifest, options: Options) -> Result<Self, BakeError> {
        let (header, saved) =
            checkpoint::parse(checkpoint).map_err(|why| cannot_resume(&self.folder, why, START_AGAIN))?;
        // Two worlds at once would double the memory that a bake needs.
        drop(self.world);
        self.world = World::restore(self.file.scene.clone(), saved, options)
            .map_err(|why| cannot_resume(&self.folder, why, START_AGAIN))?;
        self.check_sequences(self.world.frame())?;
        self.outputs = match Outputs::open(&self.folder, &self.manifest, &self.world, Some(header), self.threads) {
            Err(why) if why.kind() == io::ErrorKind::InvalidData => {
                return Err(cannot_resume(&self.folder, why, START_AGAIN));
            }
            opened => Some(opened?),
        };
        // What is left of a preview that is no longer wanted.
        self.folder.remove(self.folder.files_of(old).into_iter().filter(|file| !self.manifest.writes(file)))?;
        self.folder.set_manifest(&self.manifest)?;
        Ok(self)
    }

    /// Refuses to go on from `frame` if earlier ones were deleted, as they may be to make room on a full disk.
    fn check_sequences(&self, frame: u32) -> Result<(), BakeError> {
        let sequences = self.manifest.formats().filter(|format| SEQUENCES.contains(format)).count();
        let expected = sequences * self.manifest.bodies.len() * (frame as usize + 1);
        let files = self.folder.files_of(&Manifest { frays: Vec::new(), ..self.manifest.clone() });
        let files = files.iter().filter(|file| !file.starts_with(Format::Maps.location()));
        match files.filter(|file| frame_of(file).is_some_and(|its| its <= frame)).count() {
            found if found < expected => {
                let cause = format!("only {found} of the {expected} files of frames 0 to {frame} are left");
                Err(cannot_resume(&self.folder, cause, &format!("put the others back, or {START_AGAIN}")))
            }
            _ => Ok(()),
        }
    }
}

fn cannot_resume(folder: &Folder, cause: impl Display, help: &str) -> BakeError {
    let cause = cause.to_string();
    let cause = cause.trim_start_matches("cannot resume: ");
    BakeError::refusal(format!("cannot resume the bake in {}: {cause}", folder.path.display()), help)
}
