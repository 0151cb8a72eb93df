//! What the studio offers to do, at the foot of the view: to go faster, to take the engine's advice, or to dry clay.

use eframe::egui::{self, Align2, Area, Frame, Id, Rect, Ui, vec2};
use slake::scene::Quality;
use slake::schema::{Value, short};

use super::Studio;
use super::widgets::main_button;
use crate::document::Change;
use crate::draft::{Edit, number};
use crate::frame::Role;
use crate::session::Session;

/// A scene is heavy if it takes more than so many times real time.
const HEAVY: f64 = 2.0;

/// For the open scene.
#[derive(Default)]
pub struct Offers {
    is_heavy: bool,
    /// Those that have been turned down.
    fast: bool,
    advice: Vec<(String, Value)>,
}

/// Returns whether it was taken up, once there is an answer.
fn offer(ui: &mut Ui, text: &str, verb: &str, can_decline: bool) -> Option<bool> {
    let row = |ui: &mut Ui| {
        ui.label(text);
        let is_taken = ui.add(main_button(verb)).clicked();
        (is_taken || can_decline && ui.button("No").clicked()).then_some(is_taken)
    };
    Frame::popup(ui.style()).show(ui, |ui| ui.horizontal(row).inner).inner
}

/// The `slowness` is 0 from when a world is built anew until it has taken a step.
fn heavy_words(slowness: f64) -> String {
    match slowness > HEAVY {
        true => format!("This is {slowness:.0}× slower than real time. Fast is softer."),
        false => "This has run slowly. Fast is softer.".into(),
    }
}

impl Offers {
    fn offer_fast(&mut self, ui: &mut Ui, Session { run, draft, .. }: &Session) -> Option<Edit> {
        let slowness = run.step_time * draft.scene.world.fps;
        // Quality has no say in clay.
        let has_use = [Role::Cloth, Role::Soft, Role::Rod].iter().any(|&role| run.latest.has(role));
        // Once it is offered, it stays, or it would come and go under the pointer.
        self.is_heavy = has_use && draft.scene.world.quality != Quality::Fast && (self.is_heavy || slowness > HEAVY);
        if self.fast || !self.is_heavy {
            return None;
        }
        self.fast = !offer(ui, &heavy_words(slowness), "Use fast", true)?;
        (!self.fast).then(|| Edit::set("world.quality", "fast".into()))
    }

    fn offer_advice(&mut self, ui: &mut Ui, session: &Session) -> Option<Edit> {
        let advice = Vec::from_iter(session.start.advice.iter().filter(|it| !self.advice.contains(it)).cloned());
        let words = advice
            .iter()
            .filter_map(|(key, value)| Some(format!("{} = {}", key.splitn(3, '.').nth(2)?, short(number(value)?))));
        let words = Some(Vec::from_iter(words).join(" and ")).filter(|it| !it.is_empty() && !session.is_ahead())?;
        if offer(ui, &format!("This looks like a draped garment, which needs {words}."), "Set", true)? {
            return Some(Edit::new(
                "Set up the garment",
                advice.into_iter().map(|(key, value)| Change::Set(key, value)),
            ));
        }
        self.advice.extend(advice);
        None
    }
}

impl Studio {
    pub(super) fn show_offers(&mut self, context: &egui::Context, view: Rect) {
        let Some(session) = self.session.as_mut().filter(|_| self.screenshot.is_none()) else { return };
        let area = Area::new(Id::unique("offers")).fixed_pos(view.right_bottom() - vec2(10.0, 10.0));
        let shown = area.pivot(Align2::RIGHT_BOTTOM).fade_in(false).show(context, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            let edit = self.offers.offer_advice(ui, session).or_else(|| self.offers.offer_fast(ui, session));
            if session.is_kept_wet() && !session.shows_start && offer(ui, "The clay stays wet.", "Dry", false).is_some()
            {
                session.toggle_drying();
            }
            edit
        });
        shown.inner.into_iter().for_each(|edit| self.edit(Ok(edit)));
    }
}

#[cfg(test)]
mod tests {
    use super::heavy_words;

    #[test]
    fn the_offer_of_fast_has_a_figure_only_once_there_is_one() {
        assert!(heavy_words(226.3).contains("226× slower") && !heavy_words(0.0).contains('×'));
    }
}
