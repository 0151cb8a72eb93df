//! The window: a menu, the view, and the panels and dialogs round it, in egui.

mod bake;
mod dialog;
mod field;
mod files;
mod gallery;
mod inspector;
mod legend;
mod lifecycle;
mod menu;
mod prompt;
mod readout;
mod screenshot;
mod session;
mod toolbox;
mod transition;
mod transport;
mod viewport;
mod widgets;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use eframe::egui::{self, CentralPanel, Panel, Ui, ViewportCommand};
use files::FileOutcome;
use lifecycle::Opening;
use screenshot::Screenshot;
use session::Session;
use transition::Transition;

use crate::arguments::Arguments;
use crate::baking::Baking;
use crate::document::{Document, Watch};
use crate::job::Job;
use crate::view_options::ViewOptions;

pub const TITLE: &str = "slake studio";

/// Why a run with `--screenshot` ended without one, and the exit status for that.
pub type Failure = Arc<OnceLock<(String, u8)>>;

pub struct Studio {
    context: egui::Context,
    options: slake::Options,
    session: Option<Session>,
    opening: Option<Opening>,
    /// A scene's file, and that with its inputs.
    watch: Option<(PathBuf, Watch)>,
    /// Where to save the scene once an edit has proved to build, and what to do then.
    waiting_save: Option<(PathBuf, Option<Transition>)>,
    file_jobs: Vec<Job<FileOutcome>>,
    baking: Option<Baking>,
    screenshot: Option<Screenshot>,

    view_options: ViewOptions,
    viewport: viewport::Viewport,
    gallery: gallery::Gallery,
    inspector: inspector::Inspector,
    dialog: Option<dialog::Dialog>,
    title: String,

    /// It stays until it is dismissed or fixed.
    error: Option<String>,
    /// It goes after a while.
    notice: Option<(Result<String, String>, Instant)>,
    gpu_errors: Receiver<String>,
    failure: Failure,
    is_quitting: bool,
}

impl Studio {
    pub fn new(creation: &eframe::CreationContext, arguments: &Arguments, failure: Failure) -> Result<Self, String> {
        let state = creation.wgpu_render_state.clone().ok_or("wgpu has not started")?;
        // Left to itself, wgpu would panic, and take unsaved work with it.
        let (sender, gpu_errors) = mpsc::channel();
        state.device.on_uncaptured_error(Arc::new(move |error| {
            drop(sender.send(format!("the graphics adapter failed: {error}")))
        }));
        creation.egui_ctx.options_mut(|options| options.quit_shortcuts.clear());
        creation.egui_ctx.set_theme(egui::Theme::Dark);
        creation.egui_ctx.global_style_mut(|style| {
            style.animation_time = 0.0;
            style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(180);
            style.visuals.weak_text_color = Some(egui::Color32::from_gray(140));
        });
        let mut studio = Self {
            context: creation.egui_ctx.clone(),
            options: arguments.options(),
            session: None,
            opening: None,
            watch: None,
            waiting_save: None,
            file_jobs: Vec::new(),
            baking: None,
            screenshot: arguments
                .screenshot
                .clone()
                .map(|path| Screenshot::of_window(path, arguments.frames.unwrap_or(0))),
            view_options: arguments
                .show
                .iter()
                .fold(ViewOptions::default(), |view_options, &switch| view_options.with(switch, true)),
            viewport: viewport::Viewport::new(state),
            gallery: Default::default(),
            inspector: Default::default(),
            dialog: None,
            title: TITLE.into(),
            error: None,
            notice: None,
            gpu_errors,
            failure,
            is_quitting: false,
        };
        arguments.scene.iter().for_each(|path| studio.open_file(path.clone()));
        Ok(studio)
    }

    /// Polls the other threads, the disk and the desktop.
    fn poll(&mut self) {
        self.poll_opening();
        self.poll_watch();
        self.poll_file_jobs();
        if let Some(session) = &mut self.session {
            session.request_capture(self.view_options);
            session.catch_up().into_iter().for_each(|refusal| self.notify(Err(refusal)));
        }
        if let Some(error) = self.gpu_errors.try_iter().reduce(|first, _| first) {
            self.error.get_or_insert(error);
        }
        self.poll_screenshot();
        match &self.context.input(|input| input.raw.dropped_files.clone())[..] {
            [] => {}
            [file] => self.open_file(file.path().to_owned()),
            _ => self.notify(Err("Drop one file at a time".into())),
        }
        if self.context.input(|input| input.viewport().close_requested()) && !self.has_finished() {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.transition(Transition::Quit);
        }
        let is_busy =
            self.baking.is_some() || !self.file_jobs.is_empty() || self.dialog.is_some() || self.notice.is_some();
        if is_busy || self.watch.is_some() || self.opening.is_some() {
            self.context.request_repaint_after(Watch::INTERVAL);
        }
    }

    /// Whether it is to close, and no file is still being written.
    fn has_finished(&self) -> bool {
        self.is_quitting && self.baking.is_none() && self.file_jobs.is_empty()
    }

    fn retitle(&mut self) {
        let title = self.session.as_ref().map_or(TITLE.into(), |session| {
            let mark = if session.document.is_edited() || session.has_unsaved_take() { "*" } else { "" };
            format!("{}{mark} - {TITLE}", session.document.name())
        });
        if std::mem::replace(&mut self.title, title.clone()) != title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }
}

impl eframe::App for Studio {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.poll();
        self.handle_keys();
        Panel::top("menu").show(ui, |ui| self.show_menu(ui));
        // Drawing would only slow the frames that lead up to a screenshot.
        if self.session.is_some() && !self.screenshot.as_ref().is_some_and(Screenshot::is_waiting) {
            Panel::left("toolbox").default_size(220.0).size_range(180.0..=400.0).show(ui, |ui| self.show_toolbox(ui));
            Panel::right("inspector")
                .default_size(320.0)
                .size_range(240.0..=520.0)
                .show(ui, |ui| self.show_inspector(ui));
            Panel::bottom("transport").show(ui, |ui| self.show_transport(ui));
        }
        let middle = ui.available_rect_before_wrap();
        let example = match &mut self.session {
            _ if self.screenshot.as_ref().is_some_and(Screenshot::is_waiting) => None,
            Some(session) => {
                CentralPanel::no_frame()
                    .show(ui, |ui| self.viewport.show(ui, session, self.view_options, self.dialog.is_some()));
                None
            }
            None if self.opening.is_some() => {
                CentralPanel::default_margins().show(ui, |ui| ui.centered_and_justified(|ui| ui.heading("Building…")));
                None
            }
            None => CentralPanel::default_margins().show(ui, |ui| self.gallery.show(ui)).inner,
        };
        example.into_iter().for_each(|example| self.transition(Transition::Open(Document::example(example))));
        self.show_errors(ui.ctx(), middle);
        self.show_dialog(ui.ctx());
        self.retitle();
        if self.has_finished() {
            self.context.send_viewport_cmd(ViewportCommand::Close);
        }
    }
}
