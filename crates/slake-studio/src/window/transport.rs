//! The bar under the view: time, and what it costs.

use eframe::egui::{Button, Color32, Label, RichText, Ui};

use super::prompt::Purpose;
use super::transition::Transition;
use super::{Studio, timeline};
use crate::session::Run;
use crate::simulation::History;

impl Studio {
    pub(super) fn show_transport(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal(|ui| self.show_buttons(ui));
        let Some(session) = &mut self.session else { return };
        let edit = timeline::show(ui, session);
        let Run { step_time, substeps, history_bytes, ref scene, .. } = session.run;
        let pace = 1.0 / (step_time * scene.world.fps);
        let step = match step_time > 0.0 {
            true => format!("step {:.1} ms in {substeps} substeps, {pace:.2}× real time", 1e3 * step_time),
            false => "no step yet".into(),
        };
        let (draw, uploaded) = self.viewport.cost();
        let (draw, sent, kept, cap) = (1e3 * draw, uploaded.div_ceil(1000), history_bytes >> 20, History::CAP >> 20);
        let cost = format!("{step}  ·  draw {draw:.1} ms, {sent} kB sent  ·  history {kept} of {cap} MiB");
        ui.add(Label::new(RichText::new(cost).weak()).truncate());
        edit.into_iter().for_each(|edit| self.edit(Ok(edit)));
    }

    fn show_buttons(&mut self, ui: &mut Ui) {
        let Some(session) = &mut self.session else { return };
        let (is_playing, is_recording) = (session.is_playing(), session.is_recording);
        let play = Button::new(if is_playing { "Pause" } else { "Play" }).min_size([70.0, 0.0].into());
        if ui.add_enabled(session.run.failure.is_none() || session.is_in_the_past(), play).clicked() {
            session.play(!is_playing);
        }
        if ui.button("Step").clicked() {
            session.step(1);
        }
        let resets = ui.button("Reset").clicked();
        let record = if is_recording { RichText::new("Stop").color(Color32::LIGHT_RED) } else { "Record".into() };
        let records = ui.button(record).on_hover_text("Starts again, and keeps all that you do as a take").clicked();
        let go_on = ui.add_enabled(session.is_in_the_past(), Button::new("Go on from here"));
        if go_on.on_hover_text("Simulates anew from this frame. Undo brings back the later ones").clicked() {
            session.go_on();
        }
        ui.separator();
        if ui.button("Key motion").on_hover_text("Keys the selected object where it is now. Key I").clicked() {
            self.key_motion();
        }
        if ui.add_enabled(self.baking.is_none(), Button::new("Bake…")).clicked() {
            self.prompt_for_bake();
        }
        match (resets, records) {
            (true, _) => self.transition(Transition::Restart),
            (_, true) if is_recording => self.prompt(Purpose::Take, None),
            (_, true) => self.transition(Transition::Record),
            _ => {}
        }
    }
}
