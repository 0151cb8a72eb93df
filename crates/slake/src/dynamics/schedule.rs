//! How a frame is cut into substeps and batches.
//!
//! An explicit step is exact at rest, and stable while it is short beside the period of the mesh's highest mode.
//! Stretch has by far the highest, so it sets the *substep*. Everything slower (bending, damping, wind, the search
//! for contacts and tears) acts once in a *batch* of substeps, as one impulse at its middle. This is the impulse
//! method of Tuckerman, Berne and Martyna 1992, *Reversible multiple time scale molecular dynamics*.
//!
//! A body that grows stiffer under its load gets a new schedule for the rest of the frame. One depends on the scene and
//! its state alone, never on a clock or the machine, so results repeat anywhere.
//!
//! `accurate` takes the substeps that 99% of a cloth's area needs, and up to 1.4 times that to cover the rest. Once
//! unloaded cloth would need over 17,000 a second, its mass is scaled instead, so that a substep can be up to six times
//! as long. Motion that varies within a hundredth of the cloth's size is then heavier. For cotton, that starts at edges
//! of about 15 mm, and below about 3 mm the substeps grow again.
//!
//! `fast` takes the same, or as many as fit in [`REAL_TIME_BUDGET`], whichever is less. It overruns that budget to take
//! at least 300 substeps a second, and to keep cloth that cannot be tethered from straining by over 1.5% under its own
//! weight. Cloth that is beyond the budget has its mass scaled less, which is cheaper. `fast` also bounds the search
//! for contacts to two million triangles a second. With too few substeps, each of warp, weft, shear and bending is
//! capped on its own, so a weave's soft shear stays true longest.
//!
//! The velocity that a frame reports is the slope of the positions over its last 6 ms or so, which leaves out the
//! ringing of the batches.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::scene::{Quality, Scene, Settings, Shape};

/// A body that is more than this many times softer than stated gets a warning.
pub(crate) const NOTABLY_SOFTER: f64 = 1.05;
/// The most that (angular frequency × substep)² may be. With the integrator's lead, 3.33 is the edge of stability.
const SUBSTEP_LIMIT: f64 = 3.0;
/// The most that (angular frequency × batch)² may be. Impulses further apart would resonate with stretch.
const BATCH_LIMIT: f64 = 1.0;
/// The most substeps in a batch. Sound crosses ten edges in that time, so a rip's tip has felt its last advance.
const LONGEST_BATCH: f64 = 16.0;
/// Substeps a second below which a free fall is off by more than 0.05% after a second.
const FEWEST_SUBSTEPS: f64 = 2_000.0;
/// Batches a second below which wind and contact look coarse.
const FEWEST_BATCHES: f64 = 300.0;
/// Substeps a second beyond which even `accurate` softens, so that a slip of a unit cannot start an endless run.
const MOST_SUBSTEPS: f64 = 2e6;
/// Triangle-substeps a second that `fast` aims at: what two server cores just manage.
const REAL_TIME_BUDGET: f64 = 2e8;
/// What built-in colliders add to the cost of a triangle, as a share of it.
const COLLIDER_COST: f64 = 0.5;
/// The same, for contact with itself, other bodies or mesh colliders.
const CONTACT_COST: f64 = 1.0;
/// The same again for a mop, where every triangle touches others.
const BUNDLE_COST: f64 = 32.0;
/// What a batch's own work costs, in substeps.
const BATCH_COST: f64 = 4.0;

/// The least time, in s, between the three moments from which a frame's velocities are taken.
const VELOCITY_SPAN: f64 = 3e-3;

/// The squared angular frequencies that a body needs resolved, in 1/s². Each field is named for what cloth has there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FrequencyBound {
    /// By a substep.
    pub stretch: f64,
    /// By a batch of them.
    pub bending: f64,
    /// What stretch must keep even at `fast`, so as not to look like rubber.
    pub least: f64,
}

impl FrequencyBound {
    pub fn max(self, other: Self) -> Self {
        Self {
            stretch: self.stretch.max(other.stretch),
            bending: self.bending.max(other.bending),
            least: self.least.max(other.least),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule {
    pub substeps: u32,
    pub batches: u32,
    /// A substep's length, in s.
    pub dt: f64,
    /// The share of the frame that has gone before the first.
    start: f64,
}

/// What a triangle costs in this scene, over what it costs alone.
fn triangle_cost(scene: &Scene) -> f64 {
    let has_contact = scene.moving_bodies() > 1
        || scene.cloth.iter().any(|cloth| cloth.self_collision)
        || scene.collider.iter().any(|collider| collider.shape.is_meshed());
    1.0 + COLLIDER_COST * f64::from(!scene.collider.is_empty()) + CONTACT_COST * f64::from(has_contact)
}

/// What to do about a body that is too soft, if that depends on the `settings` alone.
pub(crate) fn how_to_stiffen(settings: &Settings, if_fast: &'static str, if_accurate: &'static str) -> &'static str {
    match (settings.substeps, settings.quality) {
        (Some(_), _) => "leave `substeps` out, with `quality = \"accurate\"`, for its true stiffness",
        (None, Quality::Fast) => if_fast,
        (None, Quality::Accurate) => if_accurate,
    }
}

impl Schedule {
    /// What a substep of a whole `scene` of so many `triangles` costs, in triangles that meet nothing. All its islands
    /// share one budget.
    pub fn load(scene: &Scene, triangles: usize) -> f64 {
        let mops = scene.cloth.iter().filter(|cloth| matches!(cloth.shape, Shape::Mop(_)));
        let bundled: u64 = mops.map(|cloth| cloth.shape.stated_triangles()).sum();
        triangles.max(1) as f64 * triangle_cost(scene) + BUNDLE_COST * bundled as f64
    }

    /// Whether some `settings` allow so many triangle-substeps a second of `work`.
    pub fn affords(settings: &Settings, work: f64) -> bool {
        settings.quality == Quality::Accurate || work <= REAL_TIME_BUDGET
    }

    /// The fewest that carry a squared frequency of `stretch`, in 1/s².
    pub fn substeps_a_second(stretch: f64) -> f64 {
        (stretch / SUBSTEP_LIMIT).sqrt()
    }

    /// For bodies whose stated stiffness has this `frequency`, in a world of this [`load`](Self::load).
    pub fn new(settings: &Settings, frequency: FrequencyBound, load: f64) -> Self {
        let span = settings.fps.recip();
        let fewest_batches = (FEWEST_BATCHES * span).ceil();
        let mut batches = (span * (frequency.bending / BATCH_LIMIT).sqrt()).ceil().max(fewest_batches);
        let stretch = frequency.stretch * span * span;
        // Bending takes its part of each substep's limit, and long runs of substeps bring more batches with them.
        let most_batches = batches.max(stretch.sqrt() / LONGEST_BATCH + 1.0);
        let needed = ((stretch + BATCH_LIMIT * most_batches.powi(2)) / SUBSTEP_LIMIT).sqrt();
        let mut substeps = needed.max(FEWEST_SUBSTEPS * span).max(batches).min(MOST_SUBSTEPS * span).ceil();

        let given = settings.substeps.map(f64::from);
        if settings.quality == Quality::Fast {
            // Where the substeps are given, batches may add half as much again.
            let budget = given.map_or(REAL_TIME_BUDGET * span / load, |given| 1.5 * given);
            if substeps + BATCH_COST * batches.max(substeps / LONGEST_BATCH) > budget {
                // Bending shapes the folds, so it may have a third of the budget, or all that stretch leaves.
                let for_batches = (budget / 3.0).max(budget - substeps).min(budget * BATCH_COST / (1.0 + BATCH_COST));
                batches = batches.min((for_batches / BATCH_COST).floor()).max(fewest_batches);
                let affordable = (budget - BATCH_COST * batches).min(budget / (1.0 + BATCH_COST / LONGEST_BATCH));
                let least = span * Self::substeps_a_second(frequency.least);
                substeps = substeps.min(affordable.floor().max(least.ceil())).max(batches);
            }
        }
        let substeps = given.unwrap_or(substeps);
        let batches = batches.max((substeps / LONGEST_BATCH).ceil()).min(substeps);
        Self { substeps: substeps as u32, batches: batches as u32, dt: span / substeps, start: 0.0 }
    }

    /// For what is left of its frame after the share `start`, in substeps that are no longer.
    pub fn after(self, start: f64) -> Self {
        let [substeps, batches] = [self.substeps, self.batches].map(|count| (f64::from(count) * (1.0 - start)).ceil());
        let dt = self.dt * (f64::from(self.substeps) * (1.0 - start) / substeps);
        Self { substeps: substeps as u32, batches: batches as u32, dt, start }
    }

    /// That of its whole frame, in s.
    pub fn span(self) -> f64 {
        self.dt * f64::from(self.substeps) / (1.0 - self.start)
    }

    /// The share of the frame that has gone after so many substeps.
    pub fn share(self, substeps: u32) -> f64 {
        if substeps == self.substeps {
            return 1.0;
        }
        self.start + (1.0 - self.start) * f64::from(substeps) / f64::from(self.substeps)
    }

    /// The substeps of each batch, counted from its start.
    pub fn batches(self) -> impl Iterator<Item = Range<u32>> {
        (0..self.batches).map(move |batch| self.batch_start(batch)..self.batch_start(batch + 1))
    }

    /// The substeps after which positions are sampled for the frame's velocities, and their weights in 1/s. `None` if
    /// the frame is a single batch.
    ///
    /// A batch's impulse rings in the mesh by some micrometres, so a particle has a velocity even in cloth at rest. But
    /// after each batch it is back in its place. So velocity is reported as the slope of a parabola through three such.
    pub fn velocity_stencil(self) -> Option<[(u32, f64); 3]> {
        let batch = self.dt * f64::from(self.substeps) / f64::from(self.batches);
        let stride = ((VELOCITY_SPAN / batch).ceil() as u32).min(self.batches / 2);
        let ends = [2, 1, 0].map(|back| self.batch_start(self.batches - back * stride));
        let [a, b, _] = ends.map(|end| f64::from(self.substeps - end) * self.dt);
        (stride > 0)
            .then(|| [(ends[0], b / (a * (a - b))), (ends[1], -a / (b * (a - b))), (ends[2], (a + b) / (a * b))])
    }

    fn batch_start(self, batch: u32) -> u32 {
        (u64::from(batch) * u64::from(self.substeps) / u64::from(self.batches)) as u32
    }

    /// The highest frequency bound that this schedule can carry.
    pub fn ceiling(self) -> FrequencyBound {
        let batch = f64::from(self.substeps) / f64::from(self.batches);
        FrequencyBound {
            stretch: (SUBSTEP_LIMIT - BATCH_LIMIT / (batch * batch)) / self.dt.powi(2),
            bending: BATCH_LIMIT / (batch * self.dt).powi(2),
            least: 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accurate_carries_any_pitch_and_fast_keeps_its_budget() {
        let mut fast = Scene::default();
        fast.world.quality = Quality::Fast;
        for (stretch, bending) in [(0.0, 0.0), (1e11, 1e3), (1e5, 1e10), (1e9, 1e9), (3e7, 2e6)] {
            let frequency = FrequencyBound { stretch, bending, least: 0.0 };
            let ceiling = Schedule::new(&Settings::default(), frequency, 5e4).ceiling();
            assert!(ceiling.stretch >= stretch && ceiling.bending >= bending, "{frequency:?}");

            let schedule = Schedule::new(&fast.world, frequency, 5e4);
            let cost = f64::from(schedule.substeps) + BATCH_COST * f64::from(schedule.batches - 1);
            assert!(cost * 50_000.0 * fast.world.fps <= REAL_TIME_BUDGET, "{schedule:?}");
            assert_eq!(schedule.batches().map(|batch| batch.len() as u32).sum::<u32>(), schedule.substeps);
        }
    }
}
