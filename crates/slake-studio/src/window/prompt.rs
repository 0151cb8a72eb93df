//! Asks for a path. It can be typed, since not every desktop has a file chooser.

use std::path::PathBuf;

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{TextEdit, Ui};
use slake_io::Format;

use super::Studio;
use super::departure::Departure;
use super::dialog::buttons;
use super::photo::Photo;
use crate::document::Document;
use crate::export::MESH_FORMATS;
use crate::job::Job;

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
    then: Option<Departure>,
}

impl Prompt {
    pub fn new(purpose: Purpose, document: Option<&Document>, then: Option<Departure>) -> Self {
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

type Chooser = fn(rfd::FileDialog) -> Option<PathBuf>;

pub struct PathField {
    text: String,
    choose: Chooser,
    choosing: Job<Option<PathBuf>>,
    is_new: bool,
}

impl PathField {
    pub fn new(path: PathBuf, choose: Chooser) -> Self {
        let text = std::path::absolute(path).unwrap_or_default().display().to_string();
        Self { text, choose, choosing: Job::default(), is_new: true }
    }

    /// Returns the path as it stands. `~` is the home folder.
    pub fn show(&mut self, ui: &mut Ui) -> PathBuf {
        if let Some(Ok(Some(path))) = self.choosing.poll() {
            self.text = path.display().to_string();
        }
        ui.horizontal(|ui| {
            let mut field = TextEdit::singleline(&mut self.text).desired_width(350.0).show(ui);
            if std::mem::take(&mut self.is_new) {
                field.response.request_focus();
                let all = CCursorRange::two(CCursor::new(0), CCursor::new(self.text.chars().count()));
                field.state.cursor.set_char_range(Some(all));
                field.state.store(ui.ctx(), field.response.id);
            }
            if ui.button("Browse…").clicked() && !self.choosing.is_running() {
                let (path, choose) = (PathBuf::from(&self.text), self.choose);
                self.choosing = Job::start(move || {
                    let dialog = rfd::FileDialog::new().set_directory(path.parent().unwrap_or(&path));
                    Ok(choose(dialog.set_file_name(path.file_name().unwrap_or_default().to_string_lossy())))
                });
            }
        });
        let text = self.text.trim().trim_matches('"');
        text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| text.into())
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
            Purpose::Picture => self.photo = Some(Photo::of_view(path)),
        }
        Some(answer)
    }
}
