//! The studio: a window in which slake's scenes are edited, and their materials handled live. `docs/studio.md` is its
//! manual.
//!
//! It holds no physics. A [`gesture`] with an editing tool changes the [`draft`], which is the scene's text, and the
//! [`layout`] shows that at once while a world is built from it. One with a handling tool becomes the engine's own
//! actions, which a [`simulation`] applies between steps on its thread and writes down, so that a [`document`] can keep
//! them as a take. What comes back is a [`frame`], which [`render`] draws. A [`session`] keeps the draft and its run in
//! step, and undoes changes to either. [`window`] has the panels and dialogs round that.

mod arguments;
mod baking;
mod camera;
mod capture;
mod document;
mod draft;
mod export;
mod frame;
mod gesture;
mod job;
mod layout;
mod overlay;
mod pick;
mod render;
mod session;
mod simulation;
mod view_options;
mod window;

use std::process::ExitCode;
use std::sync::Arc;

use arguments::Arguments;
use clap::Parser;
use eframe::egui_wgpu::{WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};
use eframe::{NativeOptions, egui};
use window::Failure;

fn main() -> ExitCode {
    let (arguments, failure) = (Arguments::parse(), Failure::default());
    let setup = WgpuSetupCreateNew {
        device_descriptor: Arc::new(render::device_descriptor),
        ..WgpuSetupCreateNew::without_display_handle()
    };
    let options = NativeOptions {
        viewport: egui::ViewportBuilder::default().with_inner_size([1280.0, 800.0]).with_min_inner_size([800.0, 480.0]),
        wgpu_options: WgpuConfiguration { wgpu_setup: WgpuSetup::CreateNew(setup), ..Default::default() },
        // The system's own menu would take Cmd+Q, and quit without asking about unsaved work.
        #[cfg(target_os = "macos")]
        event_loop_builder: Some(Box::new(|builder| {
            winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(builder, false);
        })),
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
