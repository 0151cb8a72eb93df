//! The studio: a window in which slake's materials are handled live. `docs/studio.md` is its manual.
//!
//! It holds no physics. A [`gesture`] becomes the engine's own actions, which a [`simulation`] applies between steps on
//! its thread and writes down, so that a [`document`] can keep them as a take. What comes back is a [`frame`], which
//! [`render`] draws. [`window`] has the panels and dialogs round that.

mod baking;
mod camera;
mod capture;
mod document;
mod export;
mod frame;
mod gesture;
mod job;
mod look;
mod overlay;
mod pick;
mod render;
mod simulation;
mod window;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use clap::Parser;
use eframe::egui_wgpu::{WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};
use eframe::{NativeOptions, egui};
use look::Switch;

/// Play with a slake scene in a window
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A scene file, or a mesh to make one of [default: a gallery of the examples]
    scene: Option<PathBuf>,
    /// Saves a picture of the window as a PNG, and exits
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// How many frames to step before the screenshot
    #[arg(long, value_name = "N", requires_all = ["screenshot", "scene"])]
    frames: Option<u32>,
    /// What to switch on in the view, with commas between
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    show: Vec<Switch>,
    /// How many threads simulate; the result is the same [default: all cores but one, and at least two]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Arguments {
    fn options(&self) -> slake::Options {
        let mut options = slake::Options::default();
        let cores = options.threads.get();
        let threads = self.threads.map_or((cores - 1).max(cores.min(2)), usize::from);
        options.threads = NonZeroUsize::new(threads).unwrap_or(options.threads);
        options
    }
}

/// Why a run with `--screenshot` ended without one, and the exit status for that.
type Failure = Arc<OnceLock<(String, u8)>>;

fn main() -> ExitCode {
    let (arguments, failure) = (Arguments::parse(), Failure::default());
    let setup = WgpuSetupCreateNew {
        device_descriptor: Arc::new(render::device_descriptor),
        ..WgpuSetupCreateNew::without_display_handle()
    };
    let options = NativeOptions {
        viewport: egui::ViewportBuilder::default().with_inner_size([1280.0, 800.0]).with_min_inner_size([800.0, 480.0]),
        wgpu_options: WgpuConfiguration { wgpu_setup: WgpuSetup::CreateNew(setup), ..Default::default() },
        ..Default::default()
    };
    let outcome = eframe::run_native(
        window::TITLE,
        options,
        Box::new(|creation| Ok(Box::new(window::Studio::new(creation, &arguments, failure.clone())?))),
    );
    if let Err(error) = outcome {
        let lack = if matches!(error, eframe::Error::Wgpu(_)) { "graphics adapter" } else { "display" };
        // winit names a line of its own source before the cause.
        let cause = error.to_string();
        let cause = cause.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |it| it.1);
        let help = "`slake run SCENE` needs no display or graphics adapter, and draws a preview";
        let _ = failure.set((format!("there is no {lack} that the studio can use: {cause}\n  help: {help}"), 1));
    }
    failure.get().map_or(ExitCode::SUCCESS, |(message, status)| {
        eprintln!("error: {message}");
        ExitCode::from(*status)
    })
}
