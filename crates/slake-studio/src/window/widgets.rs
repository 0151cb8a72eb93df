//! The widgets that dialogs share: a field for a path, and a row of buttons.

use std::path::PathBuf;

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{self, TextEdit, Ui};

use crate::job::Job;

pub type Chooser = fn(rfd::FileDialog) -> Option<PathBuf>;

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

/// A row of those `answers` that are on offer, and then "Cancel". Returns the index of the one that was chosen; Enter
/// chooses the first, unless that destroys something.
pub fn buttons(ui: &mut Ui, answers: &[(bool, &str)]) -> Option<usize> {
    let offered = answers.iter().chain(&[(true, "Cancel")]).enumerate().filter(|(_, (is_offered, _))| *is_offered);
    let is_entered = ui.input(|input| input.key_pressed(egui::Key::Enter));
    let by_key = offered
        .clone()
        .next()
        .filter(|(_, (_, text))| is_entered && !matches!(*text, "Discard" | "Replace" | "Cancel"));
    let clicked =
        ui.horizontal(|ui| offered.filter(|(_, (_, text))| ui.button(*text).clicked()).fold(None, |_, it| Some(it)));
    clicked.inner.or(by_key).map(|(index, _)| index)
}
