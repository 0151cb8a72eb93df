//! What a bake is asked to do, and what it answers.

use std::io;
use std::path::PathBuf;

use slake::{BodyStatus, Options};
use slake_io::Format;

use crate::Diagnostic;

/// What to do about a bake that is already in the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Leave it, and bake nothing.
    Keep,
    /// Remove what slake wrote, and start again.
    Replace,
    /// Go on with it, to the scene's `duration`.
    Resume,
    /// Keep it up to this frame, and replace the rest by what the scene makes of that, even if it has changed.
    ResumeFrom(u32),
}

/// What to bake, and where.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Made if it is not there.
    pub folder: PathBuf,
    /// If `None`: those of the bake that is resumed, or else USD, with maps if a texture can get wet.
    pub formats: Option<Vec<Format>>,
    /// Whether to draw a preview. A bake that is resumed can lose its preview, but cannot gain one.
    pub preview: bool,
    /// What to do if the folder holds a bake.
    pub existing: Existing,
    /// Threads and kernels.
    pub options: Options,
}

impl Plan {
    /// Those, for a world whose forces nobody reads.
    pub(super) fn world_options(&self) -> Options {
        let mut options = self.options;
        options.forces = false;
        options
    }
}

/// Why there is no finished bake.
#[derive(Debug, thiserror::Error)]
pub enum BakeError {
    /// The scene or the folder was refused, and no frame was written.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    /// It was asked to stop before frame 0, and has left an earlier bake as it was.
    #[error("stopped in the pre-roll, before any frame was written")]
    StoppedInPreroll,
    /// A file could not be written.
    #[error("{0}\n  help: once that is mended, `--resume` goes on from the last checkpoint")]
    Disk(#[from] io::Error),
    /// The caches and the report are whole, but the preview could not be drawn.
    #[error("{0}\n  help: the frames are safe; `--resume` draws again, and `--resume --no-preview` does without")]
    Preview(io::Error),
}

impl BakeError {
    pub(super) fn refusal(cause: String, help: &str) -> Self {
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
    /// The caches are being built from the frames.
    Finishing,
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
    /// The simulation broke down, for this reason.
    Failed(String),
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
