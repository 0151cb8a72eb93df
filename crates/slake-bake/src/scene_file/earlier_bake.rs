//! The bake that a scene's `world.start` names. A frame that has no checkpoint is replayed from the last that has.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use slake::schema::BakedFrames;
use slake::{Options, World};

use super::SceneFile;
use crate::checkpoints::{Checkpoints, NONE_KEPT};

/// What makes the frames of the bake in a `folder` up to some `frame`: each of its scenes, and where that takes over.
pub(super) fn lineage(folder: &Path, frame: u32) -> Result<String, String> {
    let mut places = Vec::from_iter(Checkpoints::of(folder).all().into_iter().map(|it| it.0));
    match places.last() {
        None if !folder.join("report.json").exists() => return Err(format!("{} holds no bake", folder.display())),
        None => return Err(format!("cannot start from the bake in {}: {NONE_KEPT}", folder.display())),
        Some(last) if last.frame < frame => {
            return Err(format!("the bake in {} ends at frame {}, before frame {frame}", folder.display(), last.frame));
        }
        Some(_) => {}
    }
    places.retain(|place| place.frame <= frame);
    places.dedup_by(|next, kept| next.scene == kept.scene);
    Ok(places.iter().map(|place| format!("{} {};", place.frame, place.scene)).collect())
}

fn saved_world(folder: &Path, nearby: &Path, frame: u32, threads: NonZeroUsize) -> Result<Vec<u8>, String> {
    let checkpoints = Checkpoints::of(folder);
    let (place, checkpoint) = checkpoints.before(frame)?;
    if place.frame == frame {
        return Ok(checkpoint.world);
    }
    let unfit = |why| format!("that frame must be replayed, but {why}; {}", checkpoints.alternatives(frame));
    let (file, mut options) =
        (SceneFile::recorded_in(folder, &place.scene, nearby).map_err(unfit)?, Options::default());
    options.threads = threads;
    let mut world = World::restore(file.scene, &checkpoint.world, options).map_err(|error| error.to_string())?;
    while world.frame() < frame {
        world.step().map_err(|error| error.to_string())?;
    }
    Ok(world.save())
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
        let saved = saved_world(&folder, &nearby, frame, threads);
        let saved = saved.map_err(|why| format!("cannot start from frame {frame} of {}: {why}", folder.display()))?;
        Ok(last.insert((frame, saved.into())).1.clone())
    })
}
