//! Going on with a bake: from where it stopped or ended, or from an earlier frame with a changed scene.
//!
//! To go back, the state of that frame is found again, and the new scene takes it over. Only once that has worked are the
//! caches cut. The frames before are never written again.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use slake::{Options, World};
use slake_io::Format;

use super::manifest::{SEQUENCES, frame_of};
use super::{Bake, BakeError, Folder, Manifest, Outputs, Plan};
use crate::SceneFile;
use crate::checkpoints::{Checkpoint, Header, NONE_KEPT};
use crate::scene_file::EarlierFrame;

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
        self.world = restore(&self.folder, self.file, &checkpoint.world, plan.world_options())?;
        let (frame, last) = (self.world.frame(), self.manifest.last_frame);
        if frame > last {
            let cause = format!("it has frames 0 to {frame}, and the scene now ends at frame {last}");
            return Err(cannot_resume(&self.folder, cause, &format!("add `--from-frame {last}` to drop the others")));
        }
        self.check_sequences(frame)?;
        let (header, fps) = (checkpoint.header, self.file.scene.world.fps);
        self.reopen(old, |bake| Outputs::rewind(&bake.folder, old, header.clone(), fps, frame))?;
        self.open_outputs(header)?;
        self.adopt(old, last)?;
        Ok(self)
    }

    /// Keeps the bake up to this `frame`, and lets its own scene take over from there.
    pub(super) fn go_back(mut self, old: &Manifest, frame: u32, plan: &Plan) -> Result<Self, BakeError> {
        self.check_formats(old, plan)?;
        self.check_takeover(old, frame)?;
        let (file, checkpoints) = (self.file, self.folder.checkpoints());
        drop(self.world);
        let earlier = EarlierFrame::of(&self.folder.path, frame, file.folder(), plan.options.threads);
        let earlier = earlier.map_err(|why| cannot_resume(&self.folder, why, "nothing has been changed"))?;
        self.world = if earlier.scene == file.fingerprint.scene_name() {
            restore(&self.folder, file, &earlier.world, plan.world_options())?
        } else {
            World::branch(file.scene.clone(), &earlier.world, plan.world_options())
                .map_err(|error| file.locate(&error))?
        };
        if let Some((name, _)) = self.manifest.looks.iter().find(|(name, look)| old.looks.get(*name) != Some(look)) {
            let cause = format!("the colour or texture of `{name}`, or the mesh that is written for it, has changed");
            return Err(cannot_resume(&self.folder, cause, NEW_BAKE));
        }
        let is_prop = |name: &&String| {
            file.scene.collider.iter().any(|it| it.name.as_ref() == Some(name)) || name.ends_with(" handle")
        };
        if !self.manifest.bodies.iter().filter(is_prop).eq(old.bodies.iter().filter(is_prop)) {
            return Err(cannot_resume(&self.folder, "other colliders or handles are now written".to_owned(), NEW_BAKE));
        }
        self.take_over_manifest(old, plan.preview);
        self.check_sequences(frame)?;
        let latest =
            Checkpoint::read(&checkpoints.latest()).map_err(|why| cannot_resume(&self.folder, why, START_AGAIN))?;
        let rewind = |bake: &Self| Outputs::rewind(&bake.folder, old, latest.header, file.scene.world.fps, frame);
        let mut header = self.reopen(old, rewind)?;
        header.warnings = earlier.warnings;

        // From the new checkpoint on, a kill leaves a bake in which the same command can go back again.
        file.record_in(&self.folder.path)?;
        self.write_checkpoint(header.clone(), true)?;
        checkpoints.all().into_iter().filter(|it| it.0.frame > frame).try_for_each(|it| fs::remove_file(it.1))?;
        self.open_outputs(header)?;
        self.adopt(old, frame)?;
        Ok(self)
    }

    /// Refuses a scene that cannot go on from this `frame` of the `old` bake, as far as its manifest shows that.
    fn check_takeover(&self, old: &Manifest, frame: u32) -> Result<(), BakeError> {
        let [before, now] =
            [old, &self.manifest].map(|it| Vec::from_iter(BTreeSet::from_iter(it.bodies.clone())).join(", "));
        if frame > self.manifest.last_frame {
            let cause = format!("the scene now ends at frame {}, before frame {frame}", self.manifest.last_frame);
            Err(cannot_resume(&self.folder, cause, "raise `world.duration`, or choose an earlier frame"))
        } else if before != now {
            Err(cannot_resume(&self.folder, format!("it holds {before}, and the scene now has {now}"), NEW_BAKE))
        } else {
            Ok(())
        }
    }

    fn check_formats(&self, old: &Manifest, plan: &Plan) -> Result<(), BakeError> {
        if old.version != self.manifest.version {
            Err(cannot_resume(&self.folder, "it was made by a newer slake", START_AGAIN))
        } else if plan.formats.is_some() && old.formats != self.manifest.formats {
            let formats = if old.formats.is_empty() { "none".to_owned() } else { old.formats.join(",") };
            let cause = format!("it was started with `--format {formats}`");
            Err(cannot_resume(&self.folder, cause, &format!("leave `--format` out, or {START_AGAIN}")))
        } else if plan.formats.is_some() && old.maps_textures_only {
            let cause = "it was started without `--format`, and has maps only of cloth with a texture";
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

    /// Makes a complete bake an unfinished one again, unless a `check` of its spools fails. Its USD file has the only copy of
    /// that cache's frames.
    fn reopen<T>(&mut self, old: &Manifest, check: impl FnOnce(&Self) -> io::Result<T>) -> Result<T, BakeError> {
        self.manifest.complete = false;
        if old.complete && old.formats().any(|format| format == Format::Usd) {
            if self.folder.usd_length() != old.usd_length {
                let cause = format!("{} is gone, or has been changed", Format::Usd.location());
                return Err(cannot_resume(&self.folder, cause, &format!("put it back, or {START_AGAIN}")));
            }
            Format::recover_usd_spool(&self.folder.path)?;
        }
        let checked = check(self).map_err(|why| refuse_damage(&self.folder, why));
        match (old.complete, &checked) {
            (true, Ok(_)) => self.folder.set_manifest(&Manifest { complete: false, ..old.clone() })?,
            (true, Err(_)) => Format::drop_usd_spool(&self.folder.path)?,
            (false, _) => {}
        }
        checked
    }

    fn open_outputs(&mut self, header: Header) -> Result<(), BakeError> {
        let outputs = Outputs::open(&self.folder, &self.manifest, &self.world, Some(header), self.threads);
        self.outputs = Some(outputs.map_err(|why| refuse_damage(&self.folder, why))?);
        Ok(())
    }

    /// Records the bake as its own, and removes the files of the `old` one that it has no use for, or that come after the
    /// `last` frame that holds.
    fn adopt(&mut self, old: &Manifest, last: u32) -> io::Result<()> {
        let (kept, checkpoints) = (Manifest { last_frame: last, ..self.manifest.clone() }, self.folder.checkpoints());
        let (left, unused): (Vec<_>, Vec<_>) = self.folder.files_of(old).into_iter().partition(|it| kept.writes(it));
        // Frayed edges may have no frame left, and then their material goes too.
        let sequence = || left.iter().filter(|file| file.starts_with(Format::Obj.location()));
        let of_type = |extension| sequence().filter(move |file| file.extension().is_some_and(|it| it == extension));
        let used = BTreeSet::from_iter(of_type("obj").map(|frame| frame.with_extension("").with_extension("mtl")));
        self.folder.remove(unused.into_iter().chain(of_type("mtl").filter(|it| !used.contains(*it)).cloned()))?;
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
    BakeError::refusal(format!("cannot resume the bake in {}: {cause}", folder.path.display()), help)
}

fn refuse_damage(folder: &Folder, error: io::Error) -> BakeError {
    match error.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::NotFound => cannot_resume(folder, error, START_AGAIN),
        _ => error.into(),
    }
}

fn restore(folder: &Folder, file: &SceneFile, saved: &[u8], options: Options) -> Result<World, BakeError> {
    World::restore(file.scene.clone(), saved, options).map_err(|why| cannot_resume(folder, why, START_AGAIN))
}
