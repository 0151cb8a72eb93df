//! The world's time. It is counted in frames, so that a bake's times are exact however long it runs.

use serde::{Deserialize, Serialize};

use crate::scene::Settings;

/// The stretch of time that one pass through the engine covers. It is one frame, unless a program steps by its own
/// clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// In frames. It is below zero in the pre-roll.
    pub start: f64,
    pub length: f64,
    pub fps: f64,
}

impl Span {
    /// The time after this `share` of it, in s.
    pub fn time(self, share: f64) -> f64 {
        (self.start + share * self.length) / self.fps
    }

    /// When it starts and ends, in s.
    pub fn times(self) -> [f64; 2] {
        [self.time(0.0), self.time(1.0)]
    }

    /// How many such spans there are in a second.
    pub fn rate(self) -> f64 {
        self.fps / self.length
    }

    /// Makes some `settings` those of a world whose frames are all as long as this. Substeps that are given keep their
    /// length.
    pub fn adapt(self, settings: &mut Settings) {
        settings.fps = self.rate();
        settings.substeps = settings.substeps.map(|substeps| (f64::from(substeps) * self.length).ceil() as u32);
    }
}

/// What steps of other lengths than a frame have done to the count. All is in frames.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClockOffset {
    /// How far the time is ahead of the count of frames.
    pub lead: f64,
    /// What was asked for, but was too short to take.
    pub owed: f64,
    /// How far the count, with its lead, is ahead of the first frame whose commands have not been done.
    pub overdue: f64,
}

impl ClockOffset {
    /// The time after a `count` of frames.
    pub fn frames(self, count: u32) -> f64 {
        f64::from(count) + self.lead
    }

    /// The first frame whose commands have not been done by then.
    pub fn next_commands(self, count: u32) -> f64 {
        (self.frames(count) - self.overdue).round()
    }
}
