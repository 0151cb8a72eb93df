//! Drops: how they are poured, what they hit, and how their number is bounded.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::amount::Amount;
use super::{DROP, Surroundings};
use crate::contact::Landing;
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

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Drop {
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

/// What a point meets on its way.
#[derive(Clone, Copy, Debug)]
pub(super) enum Impact {
    /// Cloth, or the film on a solid.
    WetSurface(Landing),
    /// Anything that it cannot soak into.
    Solid {
        /// Of its way.
        share: f64,
        /// Where it is stopped, by the end of the way, in m.
        place: DVec3,
        normal: DVec3,
        /// In m/s.
        velocity: DVec3,
        collider: Option<usize>,
    },
}

impl Impact {
    pub fn share(&self) -> f64 {
        match *self {
            Self::WetSurface(Landing { share, .. }) | Self::Solid { share, .. } => share,
        }
    }
}

impl Surroundings<'_> {
    /// What a point first meets on a straight `way` between two `shares` of the frame; with `colliders_only`, no body.
    pub(super) fn cast(&self, way @ [from, to]: [DVec3; 2], shares: [f64; 2], colliders_only: bool) -> Option<Impact> {
        let cloths = self.fabrics.count();
        let radius =
            |surface, vertex| if surface < cloths { self.fabrics.properties(surface, vertex).skin.radius } else { 0.0 };
        let landing = self.screens.cast(way, shares, |it| !colliders_only || it >= self.first_collider, radius);
        let mut best = landing.map(|landing @ Landing { share, surface, normal, carried, velocity, .. }| {
            let (place, collider) = (from.lerp(to, share) + carried, surface.checked_sub(self.first_collider));
            let solid = Impact::Solid { share, place, normal, velocity: velocity.as_dvec3(), collider };
            if surface < cloths { Impact::WetSurface(landing) } else { solid }
        });
        // A convex solid lies behind its nearest plane, so the way is free up to that.
        let (mut share, mut walls) = (0.0, Vec::new());
        for _ in 0..16 {
            let place = from.lerp(to, share);
            walls.clear();
            self.props.walls(place, (place.distance(to) + 1e-5) as f32, &mut walls);
            let closing = |wall: &crate::contact::Wall| -(to - from).dot(wall.normal.as_dvec3());
            if let Some(wall) = walls.iter().find(|wall| wall.distance < if closing(wall) > 0.0 { 1e-5 } else { 0.0 }) {
                let (normal, velocity) = (wall.normal.as_dvec3(), wall.velocity.as_dvec3());
                let place = place - normal * f64::from(wall.distance);
                let solid = Impact::Solid { share, place, normal, velocity, collider: Some(wall.index) };
                best = best.filter(|best| best.share() <= share).or(Some(solid));
                break;
            }
            let free =
                walls.iter().filter(|wall| closing(wall) > 0.0).map(|wall| f64::from(wall.distance) / closing(wall));
            share += free.fold(f64::INFINITY, f64::min);
            if share > 1.0 {
                break;
            }
        }
        best
    }
}
