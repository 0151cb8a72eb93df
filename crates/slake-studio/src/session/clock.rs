//! The playhead. Frames that have run are played back in real time, and the world goes on from the last of them.

use std::time::Instant;

use super::Session;

impl Session {
    /// That of the playhead.
    pub fn frame(&self) -> u32 {
        self.playhead.unwrap_or(if self.shows_start { 0 } else { self.run.latest.number })
    }

    /// The same, in s.
    pub fn time(&self) -> f64 {
        f64::from(self.frame()) / self.draft.scene.world.fps
    }

    pub fn is_playing(&self) -> bool {
        self.playback.is_some() || self.run.is_playing
    }

    /// Whether the run has frames after the one in view.
    pub fn is_in_the_past(&self) -> bool {
        !self.shows_start && self.frame() < self.run.latest.number
    }

    pub fn play(&mut self, is_playing: bool) {
        if is_playing && self.shows_start {
            (self.playhead, self.shows_start) = (Some(self.frame()), false);
        }
        // Playing them back would show keys that the scene no longer has.
        if is_playing && self.frame() < self.state.keyed_at {
            return self.go_on();
        }
        self.playback =
            (is_playing && self.is_in_the_past()).then(|| (Instant::now(), self.frame().max(self.run.oldest)));
        self.playhead = self.playhead.filter(|_| !is_playing || self.playback.is_some());
        self.simulation.play(is_playing && self.playback.is_none());
    }

    /// Simulates anew from the playhead. Undo brings back the frames after it.
    pub fn go_on(&mut self) {
        // Otherwise this run is about to end anyway.
        if !self.is_ahead() {
            self.touch_run("Go on from an earlier frame");
        }
        (self.playhead, self.playback) = (None, None);
        self.simulation.play(true);
    }

    pub(super) fn advance_playback(&mut self) {
        let Some((since, first)) = self.playback else { return };
        self.playhead = Some(first.saturating_add((since.elapsed().as_secs_f64() * self.run.scene.world.fps) as u32));
        if !self.is_in_the_past() {
            (self.playhead, self.playback) = (None, None);
            self.simulation.play(true);
        }
    }

    /// Pauses, and looks at a frame. The run is taken as far as that if it is in view.
    pub fn scrub(&mut self, number: u32) {
        self.play(false);
        self.playhead = Some(number);
        if !self.shows_start {
            self.playhead = Some(number.max(self.run.oldest));
            self.simulation.run_to(number);
        }
    }

    pub fn step(&mut self, frames: i32) {
        self.scrub(self.frame().saturating_add_signed(frames));
    }
}
