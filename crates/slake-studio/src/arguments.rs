//! The studio's command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Parser;

use crate::view_options::Switch;

/// Play with a slake scene in a window
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    /// A scene file, or a mesh to make one of [default: a gallery of the examples]
    pub scene: Option<PathBuf>,
    /// Saves a picture of the window as a PNG, and exits
    #[arg(long, value_name = "FILE")]
    pub screenshot: Option<PathBuf>,
    /// How many frames to step before the screenshot
    #[arg(long, value_name = "N", requires_all = ["screenshot", "scene"])]
    pub frames: Option<u32>,
    /// What to switch on in the view, with commas between
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub show: Vec<Switch>,
    /// How many threads simulate; the result is the same [default: all cores but one, and at least two]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Arguments {
    pub fn options(&self) -> slake::Options {
        let mut options = slake::Options::default();
        options.forces = false;
        let cores = options.threads.get();
        let threads = self.threads.map_or((cores - 1).max(cores.min(2)), usize::from);
        options.threads = NonZeroUsize::new(threads).unwrap_or(options.threads);
        options
    }
}
