//! The window: a menu, the view, and the panels and dialogs round it, in egui.

mod bake;
mod browser;
mod dialog;
mod field;
mod files;
mod gallery;
mod groups;
mod handles;
mod import;
mod inspector;
mod legend;
mod lifecycle;
mod menu;
mod offers;
mod outliner;
mod pacing;
mod prompt;
mod readout;
mod screenshot;
mod settings;
mod timeline;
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
use transition::Transition;

use crate::arguments::Arguments;
use crate::baking::Baking;
use crate::document::{Document, Watch};
use crate::job::Job;
use crate::session::Session;
use crate::view_options::ViewOptions;

pub const TITLE: &str = "slake studio";

/// Why a run with `--screenshot` ended without one, and the exit status for that.
pub type Failure = Arc<OnceLock<(String, u8)>>;

pub struct Studio {
    context: egui::Context,
    options: slake::Options,
    session: Option<Session>,
    opening: Option<Opening>,
    /// Whether the question has been put that an edit which ends the run calls for.
    has_asked_to_restart: bool,
    asks_about_handling: bool,
    /// Where a file was last read from.
    folder: PathBuf,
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
    pacer: pacing::Pacer,
    /// What the inspector's rarer keys are searched for.
    search: String,
    /// Of the wind's sliders, in degrees.
    bearing: [f64; 2],
    offers: offers::Offers,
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
        creation.egui_ctx.options_mut(|options| {
            options.quit_shortcuts.clear();
            // One slow picture between a press and its release must not lose the click.
            options.input_options.max_click_duration = f64::INFINITY;
        });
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
            has_asked_to_restart: false,
            asks_about_handling: true,
            folder: PathBuf::new(),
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
            pacer: Default::default(),
            search: String::new(),
            bearing: [0.0; 2],
            offers: Default::default(),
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
        self.poll_dropped();
        self.poll_draft();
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
            let mark = if session.draft.document.is_edited() || session.has_unsaved_take() { "*" } else { "" };
            let is_building =
                self.opening.is_some() || session.is_ahead() || session.run.preroll.is_some() && !session.shows_start;
            format!("{}{mark} - {TITLE}{}", session.draft.document.name(), if is_building { ", building" } else { "" })
        });
        if std::mem::replace(&mut self.title, title.clone()) != title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }
}

impl Studio {
    fn show_panels(&mut self, ui: &mut Ui) {
        Panel::left("toolbox").default_size(230.0).size_range(200.0..=400.0).show(ui, |ui| self.show_toolbox(ui));
        Panel::right("objects").default_size(320.0).size_range(260.0..=560.0).show(ui, |ui| {
            let frame = egui::Frame::new().inner_margin(egui::Margin { bottom: 6, ..Default::default() });
            let outliner =
                Panel::top("outliner").frame(frame).resizable(true).default_size(190.0).size_range(100.0..=600.0);
            outliner.show(ui, |ui| self.show_outliner(ui));
            self.show_inspector(ui);
        });
        Panel::bottom("transport").exact_size(132.0).show(ui, |ui| self.show_transport(ui));
    }

    /// What an empty window has.
    fn show_welcome(&mut self, ui: &mut Ui) {
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            ui.spacing_mut().button_padding = egui::vec2(14.0, 7.0);
            if ui.add(widgets::main_button("New scene")).clicked() {
                self.new_scene();
            }
            if ui.button("Open…").clicked() {
                self.prompt(prompt::Purpose::Open, None);
            }
            ui.label(egui::RichText::new("Or pick an example, or drop a scene or a mesh on this window").size(16.0));
        });
        ui.add_space(8.0);
        if let Some(example) = self.gallery.show(ui) {
            self.transition(Transition::Open(Document::example(example)));
        }
    }
}

impl eframe::App for Studio {
    fn raw_input_hook(&mut self, context: &egui::Context, input: &mut egui::RawInput) {
        if self.pacer.pace(&mut input.events) {
            context.request_repaint();
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.poll();
        self.session.iter_mut().for_each(Session::lay_out);
        self.handle_keys();
        Panel::top("menu").show(ui, |ui| self.show_menu(ui));
        // Drawing would only slow the frames that lead up to a screenshot.
        let is_drawn = !self.screenshot.as_ref().is_some_and(Screenshot::is_waiting);
        if self.session.is_some() && is_drawn {
            self.show_panels(ui);
        }
        let (middle, is_blocked) = (ui.available_rect_before_wrap(), self.dialog.is_some() || self.is_being_replaced());
        match &mut self.session {
            _ if !is_drawn => {}
            Some(session) => {
                let view = CentralPanel::no_frame()
                    .show(ui, |ui| self.viewport.show(ui, session, self.view_options, is_blocked));
                view.inner.into_iter().for_each(|refusal| self.notify(Err(refusal)));
                self.show_offers(ui.ctx(), middle);
            }
            None if self.opening.is_some() => {
                CentralPanel::default_margins().show(ui, |ui| ui.centered_and_justified(|ui| ui.heading("Building…")));
            }
            None => _ = CentralPanel::default_margins().show(ui, |ui| self.show_welcome(ui)),
        }
        self.show_errors(ui.ctx(), middle);
        self.show_dialog(ui.ctx());
        if let Some(session) = &mut self.session {
            if !ui.input(|input| input.pointer.any_down()) {
                session.undo.close();
            }
            if session.is_playing() && session.is_in_the_past()
                || session.is_ahead() && self.opening.is_none() && self.dialog.is_none()
                || session.dropped_after().is_some() && self.dialog.is_none()
            {
                self.context.request_repaint();
            }
        }
        self.retitle();
        if self.has_finished() {
            self.context.send_viewport_cmd(ViewportCommand::Close);
        }
    }
}
