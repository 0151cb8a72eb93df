//! Asks for a path. It can be typed, since not every desktop has a file chooser.

use eframe::egui::Ui;
use slake_io::Format;

use super::Studio;
use super::screenshot::Screenshot;
use super::transition::Transition;
use super::widgets::{Chooser, PathField, buttons};
use crate::document::Document;
use crate::export::MESH_FORMATS;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Open,
    Scene,
    Take,
    Meshes(Format),
    Picture,
}

pub struct Prompt {
    purpose: Purpose,
    field: PathField,
    /// What is waiting for the file to be saved.
    then: Option<Transition>,
}

impl Prompt {
    pub fn new(purpose: Purpose, document: Option<&Document>, then: Option<Transition>) -> Self {
        let (ending, choose): (_, Chooser) = match purpose {
            Purpose::Open => (None, rfd::FileDialog::pick_file),
            Purpose::Scene => (Some(".toml"), rfd::FileDialog::save_file),
            Purpose::Take => (Some("-take.toml"), rfd::FileDialog::save_file),
            Purpose::Meshes(_) => (Some("-meshes"), rfd::FileDialog::pick_folder),
            Purpose::Picture => (Some(".png"), rfd::FileDialog::save_file),
        };
        let path = document.zip(ending).map(|(document, ending)| document.sibling(ending)).unwrap_or_default();
        Self { purpose, field: PathField::new(path, choose), then }
    }
}

impl Studio {
    pub(super) fn ask_for_path(&mut self, ui: &mut Ui, Prompt { purpose, field, then }: &mut Prompt) -> Option<usize> {
        let (title, verb, extension) = match purpose {
            Purpose::Open => ("Open a scene or a mesh", "Open", None),
            Purpose::Scene => ("Save the scene", "Save", Some("toml")),
            Purpose::Take => ("Save all that has run, as a take", "Save", Some("toml")),
            Purpose::Meshes(_) => ("Export this frame's meshes into a folder", "Export", None),
            Purpose::Picture => ("Save a screenshot", "Save", Some("png")),
        };
        ui.heading(title);
        let mut path = field.show(ui);
        let is_named = path.file_name().is_some();
        if let Some(extension) =
            extension.filter(|it| !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(it)))
        {
            path.add_extension(extension);
        }
        let mut written = path.clone();
        if let Purpose::Meshes(format) = purpose {
            ui.horizontal(|ui| MESH_FORMATS.map(|it| ui.selectable_value(format, it, it.name())));
            written.push(format.location());
        }
        let replaces = is_named && *purpose != Purpose::Open && written.exists();
        if replaces {
            ui.colored_label(ui.visuals().warn_fg_color, format!("{} is there already.", written.display()));
        }
        let answer = buttons(ui, &[(is_named && !replaces, verb), (replaces, "Replace")])?;
        match *purpose {
            _ if answer > 1 => {}
            Purpose::Open => self.open_file(path),
            Purpose::Scene => self.save_as(&path, then.take()),
            Purpose::Take => self.save_take(path, then.take()),
            Purpose::Meshes(format) => self.export(path, format),
            Purpose::Picture => self.screenshot = Some(Screenshot::of_view(path)),
        }
        Some(answer)
    }
}
