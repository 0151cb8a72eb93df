//! Getting a folder ready for a bake: refusing or replacing what is in it.

use std::sync::atomic::{AtomicBool, Ordering};

use slake::{Surface, World};
use slake_geometry::Stains;
use slake_io::Format;

use super::{Bake, BakeError, Existing, Folder, Manifest, Outputs, Plan};
use crate::SceneFile;

/// Windows takes some file names for devices, whatever follows their first dot.
pub(super) fn check_windows_names(bodies: &[Surface]) -> Result<(), BakeError> {
    let is_device = |name: &str| {
        let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
        let port = stem.strip_suffix(|last: char| last.is_numeric());
        matches!(&*stem, "aux" | "con" | "nul" | "prn") || matches!(port, Some("com" | "lpt"))
    };
    match bodies.iter().find(|body| is_device(&body.name)) {
        Some(Surface { name, .. }) => {
            Err(BakeError::refusal(format!("Windows allows no file named `{name}`"), "rename it"))
        }
        None => Ok(()),
    }
}

impl<'a> Bake<'a> {
    /// Builds the world, and only then touches the folder. The pre-roll can take minutes, so it comes after every
    /// refusal, and is left out when a checkpoint is resumed.
    ///
    /// # Errors
    /// If the scene is invalid, or the folder is in use, or holds a bake that the plan does not deal with, or `stop` is
    /// set during the pre-roll.
    pub fn new(file: &'a SceneFile, plan: &Plan, stop: &AtomicBool) -> Result<Self, BakeError> {
        file.check_subject()?;
        let world =
            World::before_preroll(file.scene.clone(), plan.world_options()).map_err(|error| file.locate(&error))?;
        let mut bodies = [world.surfaces(), world.written_props()].concat();
        let count = bodies.len();
        bodies.extend(world.free_liquid());
        let has_maps = |surface: &Surface| Stains::can_mark(surface) && !surface.uvs.is_empty();
        // A USD material can show a stain on a texture only through maps.
        let needs_maps =
            |surface: &Surface| has_maps(surface) && surface.materials.iter().any(|it| it.texture.is_some());
        let usual = if bodies.iter().any(needs_maps) { &[Format::Usd, Format::Maps][..] } else { &[Format::Usd] };
        let mut manifest = Manifest::new(file, &bodies, plan.formats.as_deref().unwrap_or(usual), plan.preview);
        manifest.maps_textures_only = plan.formats.is_none() && usual.contains(&Format::Maps);
        if cfg!(windows) {
            check_windows_names(&bodies)?;
        }
        if file.scene.world.subframes > 1
            && plan.formats.as_ref().is_some_and(|it| !it.is_empty() && !it.contains(&Format::Usd))
        {
            let cause = "only `usd` can hold `world.subframes`".to_owned();
            return Err(BakeError::refusal(cause, "add it to `--format`, or raise `world.fps` instead"));
        }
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
        if file.start.as_ref().is_some_and(|start| folder.is(start)) {
            let cause =
                format!("the scene starts from the bake in {}, which this would replace", folder.path.display());
            return Err(BakeError::refusal(cause, "choose another `--out`"));
        } else if let (Existing::ResumeFrom(frame), None) = (plan.existing, folder.manifest()) {
            let cause = format!("{} holds no bake to take frames 0 to {frame} from", folder.path.display());
            return Err(BakeError::refusal(cause, "give its folder as `--out`"));
        }
        let (outputs, threads, last_kept) = (None, plan.options.threads, None);
        let mut bake = Self { file, world, folder, manifest, outputs, threads, last_kept };
        // Locking leaves a file, which a refused run must not do to a folder of the user's.
        if !bake.folder.is_used() {
            bake.check_room(None, plan.existing)?;
        }
        bake.folder.lock()?;
        match (plan.existing, bake.folder.manifest()) {
            (Existing::Resume, Some(old)) => bake.resume(&old, plan, stop),
            (Existing::ResumeFrom(frame), Some(old)) => bake.go_back(&old, frame, plan),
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
            Some(old) if old.complete => (
                "already holds a bake".to_owned(),
                "add `--force` to replace it, or `--resume` to go on to a longer `duration`; or choose another `--out`",
            ),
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
    pub(super) fn start(mut self, old: Option<&Manifest>, stop: &AtomicBool) -> Result<Self, BakeError> {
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
        self.file.record_in(&self.folder.path)?;
        let outputs =
            self.outputs.insert(Outputs::open(&self.folder, &self.manifest, &self.world, None, self.threads)?);
        outputs.add_frame(&self.world, 0.0)?;
        Ok(self)
    }
}
