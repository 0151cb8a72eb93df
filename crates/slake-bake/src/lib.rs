//! Scene files in, finished bakes out.
//!
//! A [`SceneFile`] reads TOML and the meshes that it names, and turns the engine's errors back into lines of it.
//! A [`Bake`] runs the scene into a folder, and can go on after any interruption. [`manual`] writes the scene
//! reference and the JSON Schema from the engine's own declarations.
//!
//! This crate serves the `slake` command, and promises no stable API.

mod bake;
mod checkpoints;
mod examples;
mod forms;
pub mod manual;
mod scene_file;

pub use bake::{Bake, BakeError, Ending, Existing, Outcome, Plan, Progress};
pub use examples::{Asset, EXAMPLES, Example};
pub use scene_file::{Diagnostic, SceneFile, Source, unreadable};
