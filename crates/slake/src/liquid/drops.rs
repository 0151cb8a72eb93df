//! Drops: how they are poured, how they drip, how they fall, and how their number is bounded.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use slake_geometry::solid::Random;

use super::amount::Amount;
use super::surface::{Pore, WetSurface};
use super::{DROP, Environment};
use crate::scene::Pour;

/// Beyond this many, drops that are near each other merge.
pub(super) const MAX_DROPS: usize = 4_096;
/// A pour that would need more drops a second than this has larger ones.
const MAX_POUR_RATE: f64 = 2_000.0;
/// A pour that lasts no time may have this many.
const SPLASH: f64 = 200.0;
/// The speed, in m/s, of the stream whose width a pour has by default, and the most that its radius may then be, in m.
const STREAM: [f64; 2] = [0.5, 0.05];
/// A pour is a shower if it is this many times as wide as that stream.
const SHOWER: f64 = 2.0;
/// Water's surface tension over its density, in m³/s², and the Weber number from which a drop splashes.
const WATER_TENSION: f64 = 7.2e-5;
const SPLASHING_WEBER: f64 = 250.0;
/// The most of a drop that splashes, and the droplets that this makes.
const SPLASHED: f64 = 0.2;
const DROPLETS: u32 = 3;
const DRAG_COEFFICIENT: f64 = 0.5;
/// Drops gather this far apart, in m: the wavelength of a hanging film's instability.
const DRIP_SPACING: f64 = 0.024;
/// A film deeper than this, in kg/m², runs through even level cloth.
const MAX_FILM: f64 = 5.0;
/// Cloth slopes where a link falls by this share of its length. No vertex is `FURTHEST` below its body's origin, in m.
const SLOPE: f32 = 0.3;
const FURTHEST: f64 = 1e6;
/// A film drips from all skin that faces down by more than this cosine.
const CEILING: f64 = 0.9;
/// One place drips no more than this many drops in a frame. More liquid makes them larger.
const MAX_DRIPS: f64 = 6.0;
/// The stream of all drops that are part of a gush. No pour, site or vessel has it.
pub(super) const GUSH: u64 = 1 << 31;
/// From so many kg/s, its drops run together as a rivulet.
const RIVULET: f64 = 2e-3;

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
    /// The stream that it is still part of, or 0, and when it left that one's source, in s.
    #[serde(default)]
    pub stream: u64,
    #[serde(default)]
    pub born: f64,
}

impl Drop {
    /// One that is on its own.
    pub fn new(amount: Amount, position: DVec3, velocity: DVec3) -> Self {
        Self { amount, position, velocity, delay: 0.0, stream: 0, born: 0.0 }
    }

    /// Its liquid as it leaves the site of this `name` through the coming frame: in drops, or as a rivulet if there is enough.
    pub fn dripped(self, name: u64, env: &Environment) -> impl Iterator<Item = Self> {
        let count = (self.amount.mass / DROP).floor().clamp(1.0, MAX_DRIPS);
        let stream = if self.amount.mass > RIVULET * env.dt { name } else { 0 };
        // Sites that dripped in step would draw rows.
        let (phase, amount) = (Random::new(name ^ env.time.to_bits()).share(), self.amount * count.recip());
        let delays = (0..count as u32).map(move |number| env.dt * (f64::from(number) + phase) / count);
        delays.map(move |delay| Self { amount, delay, stream, born: env.time + delay, ..self })
    }

    /// Takes from it the droplets that it throws off, as it strikes a surface at a `place` with this `normal` and `velocity`.
    /// It does that above a Weber number, and the less the thicker it is (Mundo, Sommerfeld and Tropea 1995,
    /// *Droplet-wall collisions*).
    pub fn splash(&mut self, [place, normal, velocity]: [DVec3; 3]) -> Vec<Self> {
        let (speed, [wicking, running, _]) = ((velocity - self.velocity).dot(normal), self.amount.mobility());
        let weber = speed.max(0.0).powi(2) * 2.0 * self.radius() * running / (WATER_TENSION * wicking);
        let share = SPLASHED * (1.0 - SPLASHING_WEBER / (weber * running.min(1.0).powf(0.4)));
        if share.is_nan() || share < 0.1 * SPLASHED || self.amount.mass < DROP / 2.0 {
            return Vec::new();
        }
        let (all, slip) =
            (self.amount.take(self.amount.mass * share), (self.velocity - velocity).reject_from_normalized(normal));
        let mut random = Random::new((place + self.born).element_sum().to_bits());
        let droplet = |_| {
            let way =
                random.offset().reject_from_normalized(normal).normalize_or_zero() + normal * (0.4 + random.share());
            Self::new(
                all * f64::from(DROPLETS).recip(),
                place,
                velocity + slip / 2.0 + way * speed * (0.08 + 0.17 * random.share()),
            )
        };
        (0..DROPLETS).map(droplet).collect()
    }

    /// In m.
    pub fn radius(&self) -> f64 {
        (self.amount.volume * 3.0 / (4.0 * PI)).cbrt()
    }

    /// The direction in which it is drawn longer, and by what factor.
    pub fn elongation(&self) -> (DVec3, f64) {
        (self.velocity.normalize_or(DVec3::NEG_Y), (1.0 + 0.5 * self.velocity.length()).min(2.5))
    }

    /// Its velocity after `dt` seconds of gravity and air.
    pub fn accelerated(&self, env: &Environment, dt: f64) -> DVec3 {
        let wind = env.wind_at(self.position);
        let through_air = self.velocity + env.gravity * dt - wind;
        let drag = env.air_density * DRAG_COEFFICIENT * PI * self.radius().powi(2) / (2.0 * self.amount.mass);
        (wind + through_air / (1.0 + drag * through_air.length() * dt)) * (-env.drag * dt).exp()
    }
}

/// The drops that a pour releases between two `times`, in s. Unless it is a shower, they make this `stream`;
/// if it is, they fall as the world's `seed` has it.
pub(super) fn poured(pour: &Pour, (stream, seed): (u64, u32), [from, to]: [f64; 2]) -> impl Iterator<Item = Drop> {
    let (all, duration) = (Amount::of_volume(&pour.liquid, pour.volume), pour.ends() - pour.start);
    let count = (all.mass / DROP).ceil().min(SPLASH.max((MAX_POUR_RATE * duration).ceil()));
    let before = |time: f64| match duration > 0.0 {
        true => ((time - pour.start) / duration * count - 0.5).ceil().clamp(0.0, count) as u64,
        false => u64::from(time > pour.start) * count as u64,
    };
    let natural = (pour.volume / (PI * STREAM[0] * duration)).sqrt().min(STREAM[1]);
    let radius = pour.radius.unwrap_or(natural);
    let is_shower = duration > 0.0 && radius >= SHOWER * natural;
    (before(from)..before(to)).map(move |number| {
        let (angle, share) = if is_shower {
            let mut random = Random::new(Random::new(stream << 32 | u64::from(seed)).bits() ^ number);
            (TAU * random.share(), random.share())
        } else {
            // Two irrational strides cover a disc evenly, however few drops there are. In rain they would show as
            // spirals.
            (2.399_963_229_728_653 * number as f64, (0.754_877_666_246_693 * number as f64).fract())
        };
        let born = pour.start + (number as f64 + 0.5) / count * duration;
        Drop {
            stream: if duration > 0.0 && !is_shower { stream } else { 0 },
            born,
            amount: all * count.recip(),
            position: pour.position + DVec3::new(angle.cos(), 0.0, angle.sin()) * radius * share.sqrt(),
            velocity: pour.velocity,
            delay: (born - from).max(0.0),
        }
    })
}

/// The site whose liquid drips together with that at a `place`, in m.
pub(super) fn site_of(place: DVec3) -> [i64; 3] {
    // Off round numbers, where hems like to lie.
    (place / DRIP_SPACING + 0.37).floor().as_i64vec3().into()
}

/// A random number for one `site` of some `owner`, which no pour has as its stream.
pub(super) fn site_name(owner: u64, site: [i64; 3]) -> u64 {
    site.into_iter().fold(owner, |name, it| Random::new(name ^ it as u64).bits()) | 1 << 32
}

impl WetSurface {
    /// What an overfull vertex has beyond what clings to it, in kg.
    fn surplus(&self, vertex: usize, env: &Environment) -> f64 {
        let pore = &self.pores[vertex];
        let mut rises = self.links.of(vertex).iter().map(|link| self.pores[link.to as usize].height - pore.height);
        let is_lowest = rises.clone().all(|rise| rise > -0.05 * pore.steepest);
        let overhang = |outward: DVec3| outward.dot(env.gravity.normalize_or_zero());
        let is_low = match env.body(self.body).outward(vertex as u32).map(overhang) {
            None => is_lowest && (self.links.is_border[vertex] || rises.any(|rise| rise > 0.1 * pore.steepest)),
            // Nothing runs through a solid.
            Some(..=0.0) => return 0.0,
            Some(overhang) => is_lowest || overhang > CEILING,
        };
        // Pressed cloth has no place for a film.
        let is_pressed = pore.room < 0.9 * pore.capacity;
        self.amounts[vertex].mass - pore.room - if is_low || is_pressed { 0.0 } else { MAX_FILM * pore.area }
    }

    /// Where a film on cloth is too deep to cling and the cloth slopes, lets it run on downhill as a sheet. Adds the vertices
    /// that it reaches to those that are `overfull`.
    pub fn run_down(&mut self, overfull: &mut Vec<usize>, env: &Environment) {
        let excess = |this: &Self, vertex: usize| {
            let Pore { room, area, is_submerged, .. } = this.pores[vertex];
            if is_submerged { 0.0 } else { this.amounts[vertex].mass - room - MAX_FILM * area }
        };
        // The highest come first. The bits of a height that is made positive sort as it does.
        let key = |vertex: usize| ((f64::from(self.pores[vertex].height) + FURTHEST).to_bits(), vertex);
        let deep =
            overfull.iter().filter(|&&it| excess(self, it) > 0.0 && env.body(self.body).outward(it as u32).is_none());
        let mut waiting = BTreeSet::from_iter(deep.map(|&it| key(it)));
        let known = overfull.len();
        while let Some((_, vertex)) = waiting.pop_last() {
            let (pore, mass) = (self.pores[vertex], excess(self, vertex));
            let falls = self
                .links
                .of(vertex)
                .iter()
                .map(|link| (link.to as usize, pore.height - self.pores[link.to as usize].height));
            let falls = falls.filter(|it| it.1 > SLOPE * pore.steepest && mass > 0.0);
            let all: f32 = falls.clone().map(|it| it.1).sum();
            for (lower, fall) in falls {
                let amount = self.amounts[vertex].take(mass * f64::from(fall / all));
                self.amounts[lower] += amount;
                overfull.extend(waiting.insert(key(lower)).then_some(lower));
            }
        }
        if overfull.len() > known {
            overfull.sort_unstable();
            overfull.dedup();
        }
    }

    /// Takes the film from the low places among some `overfull` vertices, wherever it makes a drop. That is added to
    /// `drops`, at the lowest vertex of the place.
    pub fn drip(&mut self, overfull: &[usize], env: &Environment, drops: &mut Vec<Drop>) {
        let (body, mut sites) = (env.body(self.body), BTreeMap::<[i64; 3], Vec<(usize, f64)>>::new());
        let emerged = overfull.iter().filter(|&&vertex| !self.pores[vertex].is_submerged);
        for (vertex, surplus) in emerged.map(|&it| (it, self.surplus(it, env))).filter(|it| it.1 > 0.0) {
            sites.entry(site_of(env.position(self.body, vertex))).or_default().push((vertex, surplus));
        }
        for (cell, site) in sites.into_iter().filter(|(_, site)| site.iter().map(|it| it.1).sum::<f64>() >= DROP) {
            let all = site.iter().fold(Amount::default(), |sum, &(it, surplus)| sum + self.amounts[it].take(surplus));
            let by_height = |&a: &usize, &b: &usize| self.pores[a].height.total_cmp(&self.pores[b].height);
            let lowest = site.iter().map(|it| it.0).min_by(by_height).unwrap_or_default();
            let (vertex, radius) = (env.vertex(self.body, lowest), body.radius(lowest as u32));
            let away = body.outward(lowest as u32).unwrap_or(env.gravity.normalize_or_zero());
            let (position, velocity) = (vertex.position + away * f64::from(0.8 * radius), vertex.velocity.as_dvec3());
            drops.extend(Drop::new(all, position, velocity).dripped(site_name(self.body as u64, cell), env));
        }
    }
}

/// Merges the drops in each cell of ever coarser grids, until there are few enough. Mass and momentum are kept.
pub(super) fn merge(drops: &mut Vec<Drop>) {
    let mut cell = 0.002;
    while drops.len() > MAX_DROPS {
        let mut cells = BTreeMap::<[i64; 3], Drop>::new();
        for drop in drops.drain(..) {
            let join = |sum: &mut Drop| {
                sum.amount += drop.amount;
                let share = drop.amount.mass / sum.amount.mass;
                sum.position = sum.position.lerp(drop.position, share);
                sum.velocity = sum.velocity.lerp(drop.velocity, share);
            };
            cells.entry((drop.position / cell).floor().as_i64vec3().into()).and_modify(join).or_insert(drop);
        }
        drops.extend(cells.into_values());
        cell *= 1.5;
    }
}
