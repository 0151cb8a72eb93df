//! The bar under the view: time, and what it costs.

use eframe::egui::{Button, Color32, RichText, Slider, Ui};

use super::Studio;
use super::prompt::Purpose;
use super::session::Run;
use super::transition::Transition;
use crate::simulation::History;

impl Studio {
    pub(super) fn show_transport(&mut self, ui: &mut Ui) {
        let Some(session) = &mut self.session else { return };
        let (mut resets, mut records, is_recording) = (false, false, session.is_recording);
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let Run { is_playing, oldest, .. } = session.run;
            let play = Button::new(if is_playing { "Pause" } else { "Play" }).min_size([70.0, 0.0].into());
            if ui.add_enabled(session.run.failure.is_none(), play).clicked() {
                session.play(!is_playing);
            }
            if ui.button("Step").clicked() {
                session.step();
            }
            resets = ui.button("Reset").clicked();
            let record = if is_recording { RichText::new("Stop").color(Color32::LIGHT_RED) } else { "Record".into() };
            records = ui.button(record).on_hover_text("Starts again, and keeps all that you do as a take").clicked();
            let mut number = session.run.shown.number;
            ui.spacing_mut().slider_width = (ui.available_width() - 150.0).max(40.0);
            if ui.add(Slider::new(&mut number, oldest..=session.run.latest.number).show_value(false)).changed() {
                session.scrub(number);
            }
            ui.label(format!("frame {}, {:.2} s", session.run.shown.number, session.run.shown.time));
        });
        let Run { step_time, substeps, history_bytes, ref scene, .. } = session.run;
        let pace = 1.0 / (step_time * scene.world.fps);
        let step = match step_time > 0.0 {
            true => format!("step {:.1} ms in {substeps} substeps, {pace:.1}× real time", 1e3 * step_time),
            false => "no step yet".into(),
        };
        let (draw, uploaded) = self.viewport.cost();
        let (kept, cap) = (history_bytes >> 20, History::CAP >> 20);
        ui.weak(format!(
            "{step}  ·  draw {:.1} ms, {} kB sent  ·  history {kept} of {cap} MiB",
            1e3 * draw,
            uploaded.div_ceil(1000)
        ));
        match (resets, records) {
            (true, _) => self.reset(Transition::Restart),
            (_, true) if is_recording => self.prompt(Purpose::Take, None),
            (_, true) => self.reset(Transition::Record),
            _ => {}
        }
    }
}
