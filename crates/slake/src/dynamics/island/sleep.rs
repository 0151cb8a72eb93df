//! Sleep: an island that lies still, and that nothing disturbs, is not stepped.
//!
//! Each body counts for how long all its vertices have stayed where they were. Whatever could move it sets that count
//! back: a keyed value or a pin that changes, wind, a collider that moves near it, liquid or a command. An island
//! sleeps only while all its bodies have counted long enough, so one that is awake wakes all that it could touch. The
//! count is state like any other, and so sleep keeps the same bytes on any threads and after a resume.
//!
//! The distance that counts as staying is less for a tiny body, under weak gravity and under much `drag`, and is zero
//! without gravity.

use glam::DVec3;

use super::{Frame, Island};
use crate::compute::ScratchVec;
use crate::dynamics::body::{Body, for_each_vertex};
use crate::dynamics::rigid::RigidMass;
use crate::dynamics::slot::{BodySlot, Stillness};
use crate::scene::{BodyTable, Joint};
use crate::schema::Setting;

/// For how long a body must lie still, in s. That is a quarter of the swing of a pendulum a metre long.
const PATIENCE: f64 = 0.5;
/// Its mean speed meanwhile must be less than gravity gives in this time, in s: 0.5 mm/s on Earth. So what is slow only
/// because little pulls it stays awake.
const STILL: f64 = 5e-5;
/// Nor may it be faster than this share of the speed at which drag lets it sink, or of its size in a second.
const SHARE: f64 = 0.01;
/// Nor may it stray this many times as far as in the first half of that time, as one does that starts to topple. Less
/// than the share `ROUNDING` of what is allowed does not count for that.
const GROWTH: f64 = 3.0;
const ROUNDING: f64 = 1e-3;
/// While a body moves, so many vertices are enough to see that.
const SAMPLE: usize = 64;

impl Frame<'_> {
    /// Its times and a frame more on both sides, in s. Bodies look that far ahead, and follow a change that late.
    fn surroundings(&self) -> [f64; 2] {
        [self.time(-1.0), self.time(2.0)]
    }

    /// Whether gravity, drag, pulls and the air are as they were, with no wind.
    pub(super) fn is_calm(&self) -> bool {
        let (times, scene) = (self.surroundings(), self.scene);
        let moves = scene.air.wind.at(times[0]) != DVec3::ZERO || scene.strongest_draught(times[0]) > 0.0;
        let are_forces_steady =
            scene.fan.is_steady(times) && scene.vortex.is_steady(times) && scene.pull.is_steady(times);
        !(moves && scene.air.density.at(times[0]) > 0.0)
            && are_forces_steady
            && scene.world.is_steady(times)
            && scene.air.is_steady(times)
    }
}

/// Where the first so many of a `body`'s vertices are at `time` in s, in m. Without a mesh, each of its parts has three.
fn landmarks(body: &dyn Body, time: f64, count: usize) -> ScratchVec<DVec3> {
    if body.mesh().vertex_count() == 0 {
        let corners = |it: &RigidMass| DVec3::AXES.map(|axis| it.centre() + it.state.rotation * axis * it.size / 2.0);
        return body.parts().iter().flat_map(corners).take(count).collect();
    }
    let mut places = ScratchVec::with_capacity(count);
    for_each_vertex(count, |first, states| body.read(time, first, states), |state| places.push(state.position));
    places
}

impl Stillness {
    /// Counts anew, from some `places` in m.
    fn restart(&mut self, places: &[DVec3]) {
        (self.seconds, self.early) = (0.0, 0.0);
        places.clone_into(&mut self.places);
    }
}

impl BodySlot {
    pub fn wake(&mut self) {
        self.stillness.restart(&[]);
    }

    /// Notes whether the air or its own `table` has something happen round this `frame`. Only a step acts on that.
    pub fn look_for_disturbance(&mut self, table: BodyTable, frame: &Frame) {
        let (times, held) = (frame.surroundings(), &self.attachments);
        let is_quiet = || {
            let are_pins_still = held.released(times[0]) == held.released(times[1])
                && held.holders(times[0]).flatten().all(|collider| frame.colliders[collider].is_steady(times));
            table.is_steady(times) && are_pins_still && self.body.is_idle(times) && !self.cache.is_unchecked
        };
        self.output.is_disturbed = !(self.stillness.places.is_empty() || frame.is_calm() && is_quiet());
    }

    /// Call after it has moved through a `frame`.
    pub(super) fn count_stillness(&mut self, frame: &Frame) {
        let ([start, end], settings, body) = (frame.times(), &frame.scene.world, &*self.body);
        let Stillness { seconds, places, early } = &mut self.stillness;
        let count = Some(body.mesh().vertex_count()).filter(|&it| it > 0).unwrap_or(3 * body.parts().len());
        let watches_all = places.len() == count;
        let now = landmarks(body, end, if watches_all { count } else { count.min(SAMPLE) });
        let (low, high) = slake_geometry::bounds(now.iter().copied());
        let sinking = settings.gravity.at(end).length() * STILL.min(SHARE / settings.drag.at(end));
        let furthest = PATIENCE * sinking.min(SHARE * low.distance(high));
        let strayed = places.iter().zip(&now).map(|(then, now)| then.distance(*now)).fold(0.0, f64::max);
        if *seconds < PATIENCE / 2.0 {
            *early = early.max(strayed);
        }
        if places.is_empty() || strayed > furthest.min(GROWTH * *early + ROUNDING * furthest) {
            self.stillness.restart(&now[..now.len().min(SAMPLE)]);
        } else if watches_all {
            *seconds += end - start;
        } else {
            self.stillness.restart(&landmarks(body, end, count));
        }
    }
}

impl Island<'_> {
    /// Wakes its bodies if anything disturbs them, and returns whether it sleeps through its frame.
    pub(super) fn sleeps(&mut self) -> bool {
        let (frame, times) = (self.frame, self.frame.surroundings());
        // Clay that has no parts does not say when its own clock moves it.
        let has_clay = self.bodies.iter().any(|(slot, _)| !slot.body.is_pushed());
        let is_driven = |(joint, [body, _]): (&Joint, &[_; 2])| {
            let runs = joint.freedom().and_then(|it| it.speed).is_some_and(|speed| speed.at(times[0]) != 0.0);
            (runs || !joint.is_steady(times)) && self.bodies.iter().any(|(slot, _)| Some(slot.id) == *body)
        };
        if has_clay
            || frame.scene.joint.iter().zip(frame.joints).any(is_driven)
            || !self.colliders().all(|it| frame.colliders[it].is_steady(times))
            || self.seams.iter().any(|it| it.closes(times))
        {
            self.slots().for_each(BodySlot::wake);
        }
        self.slots().filter(|slot| slot.output.is_disturbed).for_each(BodySlot::wake);
        self.is_drowsy()
    }

    /// Whether it will sleep unless it is disturbed.
    pub(super) fn is_drowsy(&self) -> bool {
        self.bodies.iter().all(|(slot, _)| slot.stillness.seconds > PATIENCE)
    }
}
