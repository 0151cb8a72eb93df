//! What is done to the run alone: gestures, gravity, and keeping clay wet.

use slake::schema::Value;
use std::sync::atomic::Ordering;

use glam::DVec3;

use super::{Direction, Session};
use crate::draft::PlacedPins;
use crate::simulation::Request;

/// How much faster than things move clay is dried, in a scene that does not say: an hour a second.
const TIME_LAPSE: f64 = 3600.0;

impl Session {
    pub fn can_be_handled(&self) -> bool {
        !self.is_ahead() && self.run.preroll.is_none()
    }

    /// Begins an undo step with this `label`, in a run that goes on from the playhead.
    pub(super) fn touch_run(&mut self, label: &str) {
        let bookmark = self.undo.record(label, &self.draft.document, Some(&self.state));
        bookmark.into_iter().for_each(|number| self.simulation.request(Request::Bookmark(number)));
        if let Some(frame) = self.playhead.filter(|&frame| frame < self.run.latest.number) {
            let frame = frame.max(self.run.oldest);
            self.drop_handling_after(frame);
            self.simulation.request(Request::GoBack(frame));
            self.simulation.play(self.playback.take().is_some());
            (self.playhead, self.state.keyed_at) = (None, self.state.keyed_at.min(frame));
        }
    }

    fn drop_handling_after(&mut self, frame: u32) {
        let is_handled_later = self.state.handled.iter().any(|&it| it > frame);
        let pins_then =
            self.simulation.report().history.at(frame).map(|it| PlacedPins::of(&self.toolbox.pins, it, &self.draft));
        if is_handled_later && self.has_unsaved_take() || pins_then.is_some_and(|it| it != self.state.pins) {
            self.state.dropped_after = Some(frame);
        }
        self.state.handled.retain(|&it| it <= frame);
        if is_handled_later && self.state.handled.is_empty() {
            self.state.handling = 0;
        }
    }

    /// The frame after which work has been dropped that the user has yet to give up.
    pub fn dropped_after(&self) -> Option<u32> {
        self.state.dropped_after
    }

    pub fn give_up_dropped(&mut self) {
        self.state.dropped_after = None;
    }

    /// Undoes what dropped it.
    pub fn bring_back_dropped(&mut self) {
        while self.state.dropped_after.is_some() && self.retrace(Direction::Undo).is_ok() {}
        self.give_up_dropped();
    }

    /// Makes some `requests` at the playhead, as one undo step. With `needs_take`, nothing else would keep them.
    pub fn handle(&mut self, label: &str, requests: Vec<Request>, needs_take: bool) {
        if requests.is_empty() || self.is_ahead() {
            return;
        }
        // A world that is playing is a step ahead of its report.
        let frame = self.frame().min(self.run.latest.number) + u32::from(self.run.is_playing);
        self.touch_run(label);
        self.playhead = self.playhead.filter(|_| self.shows_start);
        if needs_take {
            self.note_handling();
            self.state.handled.push(frame);
            self.state.handled.dedup();
        }
        requests.into_iter().for_each(|request| self.simulation.request(request));
    }

    fn note_handling(&mut self) {
        self.handlings += 1;
        self.state.handling = self.handlings;
    }

    /// Ends any recording, and returns the number to store in `kept_handling` once the take is saved.
    pub fn close_take(&mut self) -> usize {
        if std::mem::take(&mut self.is_recording) {
            self.note_handling();
        }
        self.state.handling
    }

    pub fn has_unsaved_take(&self) -> bool {
        self.is_recording || ![0, self.kept_handling.load(Ordering::Relaxed)].contains(&self.state.handling)
    }

    pub fn has_gravity(&self) -> bool {
        self.run.scene.world.gravity.at(self.run.latest.time) != DVec3::ZERO
    }

    /// For this run only: the scene's text keeps its own.
    pub fn toggle_gravity(&mut self) {
        if self.has_gravity() {
            self.gravity = self.run.scene.world.gravity.at(self.run.latest.time);
        }
        let gravity = if self.has_gravity() { DVec3::ZERO } else { self.gravity };
        self.handle("Switch gravity", vec![Request::set("world.gravity", gravity.into())], false);
    }

    /// The key of each clay's evaporation, with what the scene's text gives it.
    fn evaporations(&self) -> impl Iterator<Item = (String, Value)> {
        let keys = (0..self.start.scene.clay.len()).map(|index| format!("clay.{index}.evaporation"));
        keys.filter_map(|key| self.draft.scene.get(&key, 0.0).map(|value| (key, value)))
    }

    /// Whether it has clay that the scene would dry.
    pub fn can_dry(&self) -> bool {
        self.draft.scene.air.humidity < 1.0 && self.evaporations().any(|(_, own)| own != 0.0.into())
    }

    pub fn is_kept_wet(&self) -> bool {
        self.can_dry() && self.run.scene.clay.iter().all(|clay| clay.evaporation == Some(0.0))
    }

    /// Keeps the clay of a run that has just begun from drying. A take is left to do what it recorded.
    pub fn keep_wet(&self) {
        if self.can_dry() && self.start.scene.command.is_empty() {
            self.evaporations().for_each(|(key, _)| self.simulation.request(Request::set(&key, 0.0.into())));
        }
    }

    pub fn toggle_drying(&mut self) {
        let (scene, dries) = (self.draft.scene.clone(), self.is_kept_wet());
        let set = |(key, own): (String, Value)| Request::set(&key, if dries { own } else { 0.0.into() });
        let evaporations = Vec::from_iter(self.evaporations().map(set));
        let time_lapse = Request::set("world.time_lapse", if dries { TIME_LAPSE } else { 1.0 }.into());
        let requests = evaporations.into_iter().chain((scene.world.time_lapse == 1.0).then_some(time_lapse));
        if std::mem::take(&mut self.shows_start) {
            self.playhead = None;
        }
        let label = if dries { "Dry the clay" } else { "Keep the clay wet" };
        self.handle(label, requests.chain(dries.then_some(Request::Play)).collect(), false);
    }
}
