//! Drops: how they are poured, how they fall, and how their number is bounded.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::amount::Amount;
use super::{DROP, Surroundings};
use crate::scene::Pour;

/// Beyond this many, drops that are near each other merge.
pub(super) const MOST_DROPS: usize = 4_096;
/// A pour that would need more drops a second than this has larger ones.
const FASTEST_POUR: f64 = 2_000.0;
/// A pour that lasts no time may have this many.
const SPLASH: f64 = 200.0;
/// The speed, in m/s, of the stream whose width a pour has by default, and the most that its radius may then be, in m.
const STREAM: [f64; 2] = [0.5, 0.05];
const DRAG_COEFFICIENT: f64 = 0.5;

#[derive(Clone, Copy, Debug, Pod, Zeroable, serde::Serialize, serde::Deserialize)]
#[repr(C)]
pub(crate) struct Drop {
    pub amount: Amount,
    /// In m.
    pub position: DVec3,
    /// In m/s.
    pub velocity: DVec3,
    /// How long into the coming frame it waits, in s.
    pub delay: f64,
}

impl Drop {
    /// In m.
    pub fn radius(&self) -> f64 {
        (self.amount.volume * 3.0 / (4.0 * PI)).cbrt()
    }

    /// Its velocity after `dt` seconds of gravity and air.
    pub fn accelerated(&self, around: &Surroundings, dt: f64) -> DVec3 {
        let through_air = self.velocity + around.gravity * dt - around.wind;
        let drag = around.air_density * DRAG_COEFFICIENT * PI * self.radius().powi(2) / (2.0 * self.amount.mass);
        (around.wind + through_air / (1.0 + drag * through_air.length() * dt)) * (-around.drag * dt).exp()
    }
}

/// The drops that a pour releases between two `times`, in s.
pub(super) fn poured(pour: &Pour, [from, to]: [f64; 2]) -> impl Iterator<Item = Drop> {
    let (all, duration) = (Amount::measure(&pour.liquid, pour.volume), pour.ends() - pour.start);
    let count = (all.mass / DROP).ceil().min(SPLASH.max((FASTEST_POUR * duration).ceil()));
    let before = |time: f64| match duration > 0.0 {
        true => ((time - pour.start) / duration * count - 0.5).ceil().clamp(0.0, count) as u64,
        false => u64::from(time > pour.start) * count as u64,
    };
    let radius = pour.radius.unwrap_or((pour.volume / (PI * STREAM[0] * duration)).sqrt().min(STREAM[1]));
    (before(from)..before(to)).map(move |number| {
        // Two irrational strides cover a disc evenly, however few drops there are.
        let (angle, share) = (2.399_963_229_728_653 * number as f64, (0.754_877_666_246_693 * number as f64).fract());
        Drop {
            amount: all * count.recip(),
            position: pour.position + DVec3::new(angle.cos(), 0.0, angle.sin()) * radius * share.sqrt(),
            velocity: pour.velocity,
            delay: (pour.start + (number as f64 + 0.5) / count * duration - from).max(0.0),
        }
    })
}

/// Merges the drops in each cell of ever coarser grids, until there are few enough. Mass and momentum are kept.
pub(super) fn merge(drops: &mut Vec<Drop>) {
    let mut cell = 0.002;
    while drops.len() > MOST_DROPS {
        let mut cells = BTreeMap::<[i64; 3], Drop>::new();
        for drop in drops.drain(..) {
            let join = |sum: &mut Drop| {
                sum.amount += drop.amount;
                let share = drop.amount.mass / sum.amount.mass;
                (sum.position, sum.velocity) =
                    (sum.position.lerp(drop.position, share), sum.velocity.lerp(drop.velocity, share));
            };
            cells.entry((drop.position / cell).floor().as_i64vec3().into()).and_modify(join).or_insert(drop);
        }
        drops.extend(cells.into_values());
        cell *= 1.5;
    }
}
