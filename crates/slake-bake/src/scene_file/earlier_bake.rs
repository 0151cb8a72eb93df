//! The world as it was at any frame of a bake. A frame that has no checkpoint is replayed from the last that has.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use slake::schema::BakedFrames;
use slake::{Options, World};

use super::SceneFile;
use crate::checkpoints::{Checkpoint, Checkpoints, NONE_KEPT, Place};

/// The place and file of each checkpoint up to some `frame` of the bake in a `folder`. There is at least one.
fn checkpoints_up_to(folder: &Path, frame: u32) -> Result<Vec<(Place, PathBuf)>, String> {
    let mut all = Checkpoints::of(folder).all();
    if let Some((last, _)) = all.last().filter(|last| last.0.frame < frame) {
        return Err(format!("it ends at frame {}, before frame {frame}", last.frame));
    }
    all.retain(|(place, _)| place.frame <= frame);
    if all.is_empty() { Err(NONE_KEPT.to_owned()) } else { Ok(all) }
}

/// What makes the frames of the bake in a `folder` up to some `frame`: each of its scenes, and where that takes over.
pub(super) fn lineage(folder: &Path, frame: u32) -> Result<String, String> {
    if !folder.join("report.json").exists() && !Checkpoints::of(folder).latest().exists() {
        return Err(format!("there is no bake in {} (paths are relative to the scene file)", folder.display()));
    }
    // A scene that takes over at that very frame has no part in it.
    let all = checkpoints_up_to(folder, frame).map_err(|why| cannot_start(folder, frame, &why))?.into_iter();
    let mut places = Vec::from_iter(all.map(|it| it.0).filter(|place| place.frame < frame.max(1)));
    places.dedup_by(|next, kept| next.scene == kept.scene);
    Ok(places.iter().map(|place| format!("{} {};", place.frame, place.scene)).collect())
}

fn cannot_start(folder: &Path, frame: u32, why: &str) -> String {
    format!("cannot start from frame {frame} of the bake in {}: {why}", folder.display())
}

/// One frame of a bake.
pub(crate) struct EarlierFrame {
    /// As it is saved.
    pub world: Vec<u8>,
    /// Names the scene that it belongs to.
    pub scene: String,
    /// Those of the bake until then.
    pub warnings: Vec<String>,
}

impl EarlierFrame {
    /// That of the bake in a `folder`, or why it cannot be had. Its scene's files may have moved to a folder `nearby`.
    pub fn of(folder: &Path, frame: u32, nearby: &Path, threads: NonZeroUsize) -> Result<Self, String> {
        let (place, path) = checkpoints_up_to(folder, frame)?.pop().expect("there is at least one");
        let Checkpoint { header, world } = Checkpoint::read(&path)?;
        let mut found = Self { world, scene: place.scene, warnings: header.warnings };
        if place.frame == frame {
            return Ok(found);
        }
        let unfit =
            |why| format!("frame {frame} must be replayed, but {why}; {}", Checkpoints::of(folder).alternatives(frame));
        let (file, mut options) =
            (SceneFile::recorded_in(folder, &found.scene, nearby).map_err(unfit)?, Options::default());
        options.threads = threads;
        let mut world = World::restore(file.scene.clone(), &found.world, options).map_err(|error| error.to_string())?;
        while world.frame() < frame {
            world.step().map_err(|error| error.to_string())?;
        }
        let warnings = file.warnings(&world, 0).into_iter().map(|warning| warning.without_place());
        found.warnings.extend(Vec::from_iter(warnings.filter(|warning| !found.warnings.contains(warning))));
        Ok(Self { world: world.save(), ..found })
    }
}

/// Those of the bake in a `folder`, which has this `lineage`, for a scene in a folder `nearby`.
pub(super) fn frames(folder: PathBuf, lineage: String, nearby: PathBuf) -> BakedFrames {
    // A scene is built many times in the window, and always from one frame.
    let last = Mutex::new(None::<(u32, Arc<[u8]>)>);
    BakedFrames::new(lineage, move |frame, threads| {
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, saved)) = last.as_ref().filter(|(known, _)| *known == frame) {
            return Ok(saved.clone());
        }
        let earlier =
            EarlierFrame::of(&folder, frame, &nearby, threads).map_err(|why| cannot_start(&folder, frame, &why))?;
        Ok(last.insert((frame, earlier.world.into())).1.clone())
    })
}
