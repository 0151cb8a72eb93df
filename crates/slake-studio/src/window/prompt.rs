//! Asks for a path.

use std::path::Path;

use eframe::egui::Ui;
use slake_io::Format;

use super::Studio;
use super::browser::PathField;
use super::screenshot::Screenshot;
use super::transition::Transition;
use super::widgets::buttons;
use crate::document::Document;
use crate::draft::Import;
use crate::export::MESH_FORMATS;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Open,
    Import,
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
    /// `folder` is where a file was last read from.
    pub fn new(purpose: Purpose, document: Option<&Document>, folder: &Path, then: Option<Transition>) -> Self {
        let beside = |ending| document.map(|it| it.sibling(ending)).unwrap_or_default();
        let field = match purpose {
            Purpose::Open => PathField::to_read(folder, [&["toml"][..], &Import::EXTENSIONS].concat()),
            Purpose::Import => PathField::to_read(folder, Import::EXTENSIONS.into()),
            Purpose::Scene => PathField::to_write(&beside(".toml"), vec!["toml"]),
            Purpose::Take => PathField::to_write(&beside("-take.toml"), vec!["toml"]),
            Purpose::Meshes(_) => PathField::to_write(&beside("-meshes"), Vec::new()),
            Purpose::Picture => PathField::to_write(&beside(".png"), vec!["png"]),
        };
        Self { purpose, field, then }
    }
}

impl Studio {
    pub(super) fn ask_for_path(&mut self, ui: &mut Ui, Prompt { purpose, field, then }: &mut Prompt) -> Option<usize> {
        let (title, verb, extension) = match purpose {
            Purpose::Open => ("Open a scene or a mesh", "Open", None),
            Purpose::Import => ("Import a mesh, a character or a pattern", "Import", None),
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
        let replaces = is_named && !matches!(purpose, Purpose::Open | Purpose::Import) && written.exists();
        if replaces {
            ui.colored_label(ui.visuals().warn_fg_color, format!("{} is there already.", written.display()));
        }
        let answer = buttons(ui, &[(is_named && !replaces, verb), (replaces, "Replace")]);
        let answer = answer.or(field.is_accepted.then_some(0))?;
        match *purpose {
            _ if answer > 1 => {}
            Purpose::Open | Purpose::Import => self.open_file(path),
            Purpose::Scene => self.save_as(&path, then.take()),
            Purpose::Take => self.save_take(path, then.take()),
            Purpose::Meshes(format) => self.export(path, format),
            Purpose::Picture => self.screenshot = Some(Screenshot::of_view(path)),
        }
        Some(answer)
    }
}
