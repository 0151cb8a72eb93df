//! Asks what to bake, and where.

use eframe::egui::Ui;
use slake::scene::Quality;
use slake_bake::{Existing, Plan};
use slake_io::Format;

use super::Studio;
use super::browser::PathField;
use super::widgets::buttons;
use crate::session::Session;

pub struct Form {
    folder: PathField,
    formats: Vec<(Format, bool)>,
    preview: bool,
    existing: Existing,
    is_of_take: bool,
    quality: Quality,
}

impl Form {
    pub fn new(session: &Session) -> Self {
        Self {
            folder: PathField::to_write(&session.draft.document.sibling("-bake"), Vec::new()),
            formats: Format::ALL.iter().map(|&format| (format, format == Format::Usd)).collect(),
            preview: true,
            existing: Existing::Keep,
            is_of_take: session.has_unsaved_take(),
            quality: session.draft.scene.world.quality,
        }
    }
}

impl Studio {
    pub(super) fn ask_about_bake(&mut self, ui: &mut Ui, form: &mut Form) -> Option<usize> {
        ui.heading("Bake into a folder");
        let folder = form.folder.show(ui);
        ui.radio_value(&mut form.is_of_take, false, "The scene, for its whole duration");
        ui.radio_value(&mut form.is_of_take, true, "This take: all that has run, with what you did");
        ui.add_enabled_ui(!form.is_of_take, |ui| {
            ui.horizontal(|ui| {
                ui.label("Quality");
                Quality::ALL.iter().for_each(|&it| drop(ui.radio_value(&mut form.quality, it, it.word())));
            })
        });
        ui.horizontal_wrapped(|ui| {
            form.formats.iter_mut().for_each(|(format, is_chosen)| drop(ui.checkbox(is_chosen, format.name())));
            ui.checkbox(&mut form.preview, "preview");
        });
        ui.horizontal(|ui| {
            ui.label("If it holds a bake");
            let choices =
                [(Existing::Keep, "stop"), (Existing::Resume, "go on with it"), (Existing::Replace, "replace it")];
            choices.map(|(choice, text)| ui.radio_value(&mut form.existing, choice, text))
        });
        let formats: Vec<Format> = form.formats.iter().filter(|it| it.1).map(|it| it.0).collect();
        let answer = buttons(ui, &[(!formats.is_empty() && folder.file_name().is_some(), "Bake")])?;
        if answer == 0 {
            let (formats, options) = (Some(formats), self.options);
            self.bake(
                Plan { folder, formats, preview: form.preview, existing: form.existing, options },
                (!form.is_of_take).then_some(form.quality),
            );
        }
        Some(answer)
    }
}
