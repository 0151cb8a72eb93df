//! Sleep: an island that lies still, and that nothing disturbs, is not stepped.
//!
//! Each body counts for how long none of its vertices has moved. Whatever could move it sets that count back: a keyed value
//! or a pin that changes, wind, a collider that moves near it, liquid or a command. An island sleeps only while all its
//! bodies have counted long enough, so one that is awake wakes all that it could touch. The count is state like any other,
//! and so sleep keeps the same bytes on any threads and after a resume.

use glam::DVec3;

use super::island::{Frame, Island};
use super::slot::{BodySlot, for_each_vertex};
use crate::scene::BodyTable;
use crate::schema::Setting;

/// For how long a body must lie still, in s. That is a quarter of the swing of a pendulum a metre long.
const PATIENCE: f64 = 0.5;
/// It lies still while it is slower than gravity would make it in this time, in s: 0.5 mm/s on Earth. So what is slow only
/// because little pulls it stays awake.
const STILL: f64 = 5e-5;
/// Nor may it be faster than this share of the speed at which drag lets it sink, or of its size in a second.
const SHARE: f64 = 0.01;
/// While a body moves, so many vertices are enough to see that.
const SAMPLE: usize = 64;

impl Frame<'_> {
    /// Its times and a frame more on both sides, in s. Bodies look that far ahead, and follow a change that late.
    fn surroundings(&self) -> [f64; 2] {
        [self.time(-1.0), self.time(2.0)]
    }

    /// Whether gravity, drag and the air are as they were, with no wind.
    fn is_calm(&self) -> bool {
        let (times, scene) = (self.surroundings(), self.scene);
        let blows = scene.air.density.at(times[0]) > 0.0 && scene.air.wind.at(times[0]) != DVec3::ZERO;
        !blows && scene.world.is_steady(times) && scene.air.is_steady(times)
    }
}

impl BodySlot {
    pub fn wake(&mut self) {
        self.still_for = 0.0;
    }

    /// Wakes it if its own `table` has something happen round this `frame`.
    pub fn wake_if_due(&mut self, table: BodyTable, frame: &Frame) {
        let (times, held) = (frame.surroundings(), &self.attachments);
        let is_quiet = || {
            let are_pins_still = held.released(times[0]) == held.released(times[1])
                && held.holders(times[0]).flatten().all(|collider| frame.colliders[collider].is_steady(times));
            table.is_steady(times) && are_pins_still && self.body.is_idle(times) && !self.cache.is_unchecked
        };
        if self.still_for > 0.0 && !(frame.is_calm() && is_quiet()) {
            self.wake();
        }
    }

    /// Where those of its vertices are that show whether it lies still, at `time` in s. In m.
    pub(super) fn watched_places(&self, time: f64) -> Vec<DVec3> {
        let (count, mut places) = (self.body.mesh().vertex_count(), Vec::new());
        let read = |first, states: &mut _| self.body.read(time, first, states);
        for_each_vertex(if self.still_for > 0.0 { count } else { count.min(SAMPLE) }, read, |it| {
            places.push(it.position)
        });
        places
    }

    /// Call after a `frame` that began with these `watched` places.
    pub(super) fn count_stillness(&mut self, watched: &[DVec3], frame: &Frame) {
        let ([start, end], settings) = (frame.times(), &frame.scene.world);
        let (now, gravity) = (self.watched_places(end), settings.gravity.at(end).length());
        let mut slowest = gravity * STILL.min(SHARE / settings.drag.at(end));
        if self.still_for > 0.0 {
            let (low, high) = slake_geometry::bounds(now.iter().copied());
            slowest = slowest.min(SHARE * low.distance(high));
        }
        let is_still = |(before, now): (&DVec3, &DVec3)| before.distance(*now) <= slowest * (end - start);
        let is_still = self.output.tears.is_empty() && watched.iter().zip(&now).all(is_still);
        self.still_for = if is_still { self.still_for + (end - start) } else { 0.0 };
    }
}

impl Island<'_> {
    /// Wakes its bodies if a collider or a seam disturbs them, and returns whether it sleeps through its frame.
    pub(super) fn sleeps(&mut self) -> bool {
        let (frame, times) = (self.frame, self.frame.surroundings());
        let planes = (0..frame.colliders.len()).filter(|&index| frame.colliders[index].is_ground());
        let mut near = self.moving.iter().map(|it| it.0).chain(self.still.iter().map(|it| it.0)).chain(planes);
        // Clay keeps a clock of its own.
        let has_clay = self.bodies.iter().any(|(slot, _)| !slot.body.mesh().is_dynamic());
        if has_clay
            || !near.all(|it| frame.colliders[it].is_steady(times))
            || self.seams.iter().any(|it| it.closes(times))
        {
            self.slots().for_each(BodySlot::wake);
        }
        self.slots().all(|slot| slot.still_for > PATIENCE)
    }
}
