//! What the studio has to tell: errors, warnings, progress, the drying clock and the mass balance.

use std::time::Duration;

use eframe::egui::{self, Area, Color32, Frame, Id, Label, ProgressBar, RichText, ScrollArea, Ui};
use slake::Ledger;

use super::Studio;
use crate::session::Run;

const NOTICE_TIME: Duration = Duration::from_secs(8);

impl Studio {
    /// In the menu bar.
    pub(super) fn show_activity(&mut self, ui: &mut Ui) {
        if let Some(baking) = &self.baking {
            let (stage, share) = baking.progress();
            ui.add(ProgressBar::new(share).desired_width(220.0).text(stage));
            if ui.button("Cancel the bake").clicked() {
                baking.cancel();
            }
        }
        if let Some(opening) = &self.opening {
            ui.label(format!("Building {}…", opening.document.name()));
            if ui.button("Cancel").clicked() {
                self.cancel_opening();
            }
        } else if let Some(share) = self.session.as_ref().and_then(|it| it.run.preroll.filter(|_| !it.shows_start)) {
            ui.add(ProgressBar::new(share as f32).desired_width(160.0).text("Pre-roll"));
        } else if !self.file_jobs.is_empty() {
            ui.label("Working on a file…");
        }
        self.notice.take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
        if let Some((notice, _)) = &self.notice {
            let (color, text) = match notice {
                Ok(text) => (ui.visuals().strong_text_color(), text),
                Err(text) => (ui.visuals().warn_fg_color, text),
            };
            ui.add(Label::new(RichText::new(text.replace('\n', " ")).color(color)).truncate());
        }
    }

    /// Over the top of `rect`, so that the view keeps its size.
    pub(super) fn show_errors(&mut self, context: &egui::Context, rect: egui::Rect) {
        let failure = self.session.as_ref().and_then(|it| it.run.failure.as_ref());
        let failure =
            failure.map(|cause| format!("{cause}\nThe frames before this can still be scrubbed and exported."));
        let Some(error) = self.error.clone().or(failure) else { return };
        Area::new(Id::unique("error")).fixed_pos(rect.min + egui::vec2(8.0, 8.0)).fade_in(false).show(context, |ui| {
            Frame::popup(ui.style()).fill(Color32::from_rgb(70, 24, 24)).show(ui, |ui| {
                ui.set_width(rect.width() - 32.0);
                ScrollArea::vertical().max_height(0.5 * rect.height()).show(ui, |ui| {
                    ui.label(RichText::new(error).monospace().color(Color32::WHITE));
                });
                self.error.take_if(|_| ui.button("Dismiss").clicked());
            });
        });
    }
}

pub fn show_state(ui: &mut Ui, run: &Run, omissions: &[String]) {
    for status in &run.shown.statuses {
        let pieces = if status.pieces > 1 { format!(", {} pieces", status.pieces) } else { String::new() };
        ui.label(format!("{}: {}, {} vertices{pieces}", status.name, mass(status.mass), status.vertices));
        if let Some(drying) = status.drying.as_ref().filter(|it| it.time > 0.0) {
            ui.label(RichText::new(clock(drying.time)).size(18.0).strong());
            ui.add(ProgressBar::new(drying.moisture as f32).text(format!("moisture {:.0}%", 100.0 * drying.moisture)));
            let area = 1e4 * drying.crack_area;
            ui.label(
                drying
                    .first_crack
                    .map_or("no crack yet".into(), |it| format!("{area:.1} cm² of cracks, since {}", clock(it))),
            );
        }
    }
    let Ledger { supplied, held, free, evaporated, lost, .. } = run.shown.ledger;
    if supplied > 0.0 {
        let [supplied, held, free, evaporated, lost] = [supplied, held, free, evaporated, lost].map(mass);
        ui.label(format!("Of {supplied} of liquid: {held} held, {free} free, {evaporated} dried, {lost} lost"));
    }
    for warning in run.warnings.iter().chain(omissions) {
        ui.colored_label(ui.visuals().warn_fg_color, warning);
    }
}

/// A line does not break before its unit.
fn mass(kilograms: f64) -> String {
    if kilograms < 1.0 { format!("{:.1}\u{a0}g", 1e3 * kilograms) } else { format!("{kilograms:.2}\u{a0}kg") }
}

fn clock(seconds: f64) -> String {
    match seconds.round() as u64 {
        all @ ..3600 => format!("{} min {:02} s", all / 60, all % 60),
        all @ ..86400 => format!("{} h {:02} min", all / 3600, all / 60 % 60),
        all => format!("{} d {:02} h", all / 86400, all / 3600 % 24),
    }
}
