//! Runs a scene into a folder.
//!
//! A bake saves a checkpoint every few seconds. Nothing written before a checkpoint is ever changed, and the world
//! repeats to the bit, so going on from one gives the very files that an unbroken run would have.

mod folder;
mod manifest;
mod open;
mod outputs;
mod plan;
mod report;
mod resume;
mod run;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;

use folder::Folder;
use manifest::Manifest;
use outputs::Outputs;
pub use plan::{BakeError, Ending, Existing, Outcome, Plan, Progress};
use slake::World;

use crate::SceneFile;

/// A bake that has its folder to itself, and is ready to run.
pub struct Bake<'a> {
    file: &'a SceneFile,
    world: World,
    folder: Folder,
    manifest: Manifest,
    /// `None` if the bake is already complete.
    outputs: Option<Outputs>,
    threads: NonZeroUsize,
    /// The last frame whose checkpoint is kept, if any is.
    last_kept: Option<u32>,
}

impl Bake<'_> {
    /// The world as it stands: at frame 0, or at the checkpoint that is resumed.
    #[must_use]
    pub fn world(&self) -> &World {
        &self.world
    }
}
