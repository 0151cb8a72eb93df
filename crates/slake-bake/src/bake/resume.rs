//! Going on with a bake: from where it stopped or ended, or from an earlier frame with a changed scene.
//!
//! To go back, the bake is cut to the last checkpoint before that frame, and its old scene makes the frames between once
//! more. Then the new scene takes over. Nothing is removed until the new scene is known to fit.

use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use slake::{Options, World};
use slake_io::Format;

use super::manifest::{SEQUENCES, frame_of};
use super::{Bake, BakeError, Ending, Folder, Manifest, Outputs, Plan};
use crate::SceneFile;
use crate::checkpoints::{Checkpoint, Header, NONE_KEPT};
use crate::scene_file::Fingerprint;

const START_AGAIN: &str = "use `--force` in place of `--resume` to start again";
const NEW_BAKE: &str = "for that, bake into another folder, with `world.start`";

impl Bake<'_> {
    pub(super) fn resume(mut self, old: &Manifest, plan: &Plan, stop: &AtomicBool) -> Result<Self, BakeError> {
        self.check_formats(old, plan)?;
        if let Some(change) = self.manifest.fingerprint.change_since(&old.fingerprint) {
            let help = format!(
                "put it back as it was; or add `--from-frame N` to change what follows frame N; or {START_AGAIN}"
            );
            return Err(cannot_resume(&self.folder, change, &help));
        }
        let complete = old.complete && old.last_frame == self.manifest.last_frame;
        self.take_over_manifest(old, plan.preview || complete);
        if complete {
            if let Some(result) = old.results().find(|result| !self.folder.path.join(result).exists()) {
                return Err(cannot_resume(&self.folder, format!("it is complete, but {result} is gone"), START_AGAIN));
            }
            self.check_sequences(old.last_frame)?;
            Format::drop_usd_spool(&self.folder.path)?;
            return Ok(self);
        }
        let latest = self.folder.checkpoints().latest();
        if latest.try_exists().is_ok_and(|exists| !exists) {
            return if old.complete {
                Err(cannot_resume(&self.folder, NONE_KEPT, START_AGAIN))
            } else {
                self.start(Some(old), stop)
            };
        }
        let checkpoint = Checkpoint::read(&latest).map_err(|why| cannot_resume(&self.folder, why, START_AGAIN))?;
        if let Some(place) =
            checkpoint.header.place.as_ref().filter(|it| it.scene != self.file.fingerprint.scene_name())
        {
            let cause =
                format!("it was cut short while it went back, and has frames 0 to {} of another scene", place.frame);
            return Err(cannot_resume(&self.folder, cause, "repeat the command that has `--from-frame`"));
        }
        // Two worlds at once would double the memory that a bake needs.
        drop(self.world);
        self.world = restore(&self.folder, self.file, &checkpoint, plan.options)?;
        let (frame, last) = (self.world.frame(), self.manifest.last_frame);
        if frame > last {
            let cause = format!("it has frames 0 to {frame}, and the scene now ends at frame {last}");
            return Err(cannot_resume(&self.folder, cause, &format!("add `--from-frame {last}` to drop the others")));
        }
        self.check_sequences(frame)?;
        self.reopen(old)?;
        self.open_outputs(checkpoint.header)?;
        self.adopt(old, last)?;
        Ok(self)
    }

    /// Keeps the bake up to this `frame`, and lets its own scene take over from there.
    pub(super) fn go_back(
        mut self,
        old: &Manifest,
        frame: u32,
        plan: &Plan,
        stop: &AtomicBool,
    ) -> Result<Self, BakeError> {
        self.check_formats(old, plan)?;
        if frame > old.last_frame {
            return Err(cannot_resume(
                &self.folder,
                format!("it ends at frame {}", old.last_frame),
                "choose an earlier frame",
            ));
        } else if frame > self.manifest.last_frame {
            let cause = format!("the scene now ends at frame {}, before frame {frame}", self.manifest.last_frame);
            return Err(cannot_resume(&self.folder, cause, "raise `world.duration`, or choose an earlier frame"));
        }
        let checkpoints = self.folder.checkpoints();
        let (place, mut checkpoint) =
            checkpoints.before(frame).map_err(|why| cannot_resume(&self.folder, why, START_AGAIN))?;
        let replayed =
            (place.frame < frame).then(|| SceneFile::recorded_in(&self.folder.path, &place.scene, self.file.folder()));
        let replayed = replayed.transpose().map_err(|why| {
            cannot_resume(
                &self.folder,
                format!("frame {frame} must be replayed, but {why}"),
                &checkpoints.alternatives(frame),
            )
        })?;
        if self.manifest.bodies != old.bodies {
            let cause = format!(
                "it holds {}, and the scene now has {}",
                old.bodies.join(", "),
                self.manifest.bodies.join(", ")
            );
            return Err(cannot_resume(&self.folder, cause, NEW_BAKE));
        }
        let (file, branch) =
            (self.file, |file: &SceneFile, saved: &[u8]| World::branch(file.scene.clone(), saved, plan.options));
        drop(self.world);
        self.world = branch(file, &checkpoint.world).map_err(|error| file.locate(&error))?;
        if self.manifest.looks != old.looks {
            return Err(cannot_resume(
                &self.folder,
                "a body's colour, or the mesh that is written for it, has changed",
                NEW_BAKE,
            ));
        }
        self.take_over_manifest(old, plan.preview);
        self.check_sequences(place.frame)?;
        let fingerprint = Fingerprint::recorded_in(&self.folder.path, &place.scene).unwrap_or_default();

        self.reopen(old)?;
        // In this order, a kill leaves a bake of the old scene that can be resumed, or gone back in again.
        checkpoint.write(&checkpoints.latest())?;
        let later = checkpoints.all().into_iter().filter(|it| it.0.frame > place.frame);
        later.map(|it| it.1).try_for_each(fs::remove_file)?;
        let is_unchanged = place.scene == file.fingerprint.scene_name();
        let shortened = Manifest { fingerprint, complete: false, ..old.clone() };
        self.folder.set_manifest(&shortened)?;
        if let Some(replayed) = &replayed {
            let Self { world, folder, threads, ref manifest, .. } = self;
            drop(world);
            let world = restore(&folder, replayed, &checkpoint, plan.options)?;
            let manifest = Manifest { last_frame: frame, ..manifest.clone() };
            let replay =
                Bake { file: replayed, world, folder, manifest, outputs: None, threads, last_kept: Some(place.frame) };
            self.folder = replay.replay(checkpoint.header, stop)?;
            checkpoint = Checkpoint::read(&checkpoints.latest()).map_err(io::Error::other)?;
            self.world = branch(file, &checkpoint.world).map_err(|error| file.locate(&error))?;
        }
        if is_unchanged {
            self.world = restore(&self.folder, file, &checkpoint, plan.options)?;
        }
        self.open_outputs(checkpoint.header.clone())?;
        file.record_in(&self.folder.path)?;
        self.write_checkpoint(checkpoint.header, true)?;
        self.adopt(&shortened, frame)?;
        Ok(self)
    }

    /// Writes the frames from its world's to its last once more, after a checkpoint with this `header`, and gives its
    /// folder back.
    fn replay(mut self, header: Header, stop: &AtomicBool) -> Result<Folder, BakeError> {
        self.open_outputs(header)?;
        let mut outputs = self.outputs.take().expect("they have just been opened");
        match self.simulate(World::step, &mut outputs, stop, &|_| ())? {
            (Ending::Complete, _) => Ok(self.folder),
            (_, frame) => {
                Err(cannot_resume(&self.folder, format!("its replay ended at frame {frame}"), "repeat the command"))
            }
        }
    }

    fn check_formats(&self, old: &Manifest, plan: &Plan) -> Result<(), BakeError> {
        if old.version != self.manifest.version {
            Err(cannot_resume(&self.folder, "it was made by a newer slake", START_AGAIN))
        } else if plan.formats.is_some() && old.formats != self.manifest.formats {
            let formats = if old.formats.is_empty() { "none".to_owned() } else { old.formats.join(",") };
            let cause = format!("it was started with `--format {formats}`");
            Err(cannot_resume(&self.folder, cause, &format!("leave `--format` out, or {START_AGAIN}")))
        } else if let Some(format) = old.formats().find(|format| self.manifest.last_frame >= format.max_frames()) {
            let cause = format!("{} holds at most {} frames", format.name(), format.max_frames());
            Err(cannot_resume(&self.folder, cause, "shorten the scene"))
        } else {
            Ok(())
        }
    }

    /// Its results stay those of the `old` manifest, but for a `preview` that is no longer wanted.
    fn take_over_manifest(&mut self, old: &Manifest, preview: bool) {
        let Manifest { fingerprint, frays, last_frame, .. } = self.manifest.clone();
        self.manifest = Manifest { fingerprint, frays, last_frame, preview: old.preview && preview, ..old.clone() };
    }

    /// Makes a complete bake an unfinished one again. Its USD file has the only copy of that cache's frames.
    fn reopen(&mut self, old: &Manifest) -> Result<(), BakeError> {
        self.manifest.complete = false;
        if !old.complete {
            return Ok(());
        } else if old.formats().any(|format| format == Format::Usd) {
            if self.folder.usd_length() != old.usd_length {
                let cause = format!("{} is gone, or has been changed", Format::Usd.location());
                return Err(cannot_resume(&self.folder, cause, &format!("put it back, or {START_AGAIN}")));
            }
            Format::recover_usd_spool(&self.folder.path)?;
        }
        Ok(self.folder.set_manifest(&Manifest { complete: false, ..old.clone() })?)
    }

    fn open_outputs(&mut self, header: Header) -> Result<(), BakeError> {
        self.outputs = match Outputs::open(&self.folder, &self.manifest, &self.world, Some(header), self.threads) {
            Err(why) if why.kind() == io::ErrorKind::InvalidData => {
                return Err(cannot_resume(&self.folder, why, START_AGAIN));
            }
            opened => Some(opened?),
        };
        Ok(())
    }

    /// Records the bake as its own, and removes the files of the `old` one that it has no use for, or that come after the
    /// `last` frame that holds.
    fn adopt(&mut self, old: &Manifest, last: u32) -> io::Result<()> {
        let (kept, checkpoints) = (Manifest { last_frame: last, ..self.manifest.clone() }, self.folder.checkpoints());
        self.folder.remove(self.folder.files_of(old).into_iter().filter(|file| !kept.writes(file)))?;
        self.last_kept = checkpoints.all().into_iter().rfind(|it| it.1 != checkpoints.latest()).map(|it| it.0.frame);
        self.file.record_in(&self.folder.path)?;
        self.folder.set_manifest(&self.manifest)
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

fn restore(folder: &Folder, file: &SceneFile, checkpoint: &Checkpoint, options: Options) -> Result<World, BakeError> {
    World::restore(file.scene.clone(), &checkpoint.world, options)
        .map_err(|why| cannot_resume(folder, why, START_AGAIN))
}
