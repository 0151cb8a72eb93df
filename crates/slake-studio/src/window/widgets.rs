//! The widgets that panels and dialogs share.

use eframe::egui::{self, Button, Color32, RichText, Ui};

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(8.0);
    ui.strong(title);
    ui.separator();
}

/// That which is most likely wanted.
pub fn main_button(text: &str) -> Button<'_> {
    Button::new(RichText::new(text).color(Color32::WHITE)).fill(Color32::from_rgb(40, 110, 190))
}

/// A row of those `answers` that are on offer, and then "Cancel". Returns the index of the one that was chosen; Enter
/// chooses the first, unless that destroys something.
pub fn buttons(ui: &mut Ui, answers: &[(bool, &str)]) -> Option<usize> {
    let offered = answers.iter().chain(&[(true, "Cancel")]).enumerate().filter(|(_, (is_offered, _))| *is_offered);
    let is_entered = ui.input(|input| input.key_pressed(egui::Key::Enter));
    let first = offered.clone().next().filter(|(_, (_, text))| !matches!(*text, "Discard" | "Replace" | "Cancel"));
    let first = first.map(|(index, _)| index);
    let row = |ui: &mut Ui| {
        let button = |index, text| if Some(index) == first { main_button(text) } else { Button::new(text) };
        offered.filter(|&(index, &(_, text))| ui.add(button(index, text)).clicked()).fold(None, |_, it| Some(it.0))
    };
    ui.horizontal(row).inner.or(first.filter(|_| is_entered))
}
