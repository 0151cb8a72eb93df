//! How liquid leaves a pond: as a stream, or as a gush.
//!
//! It leaves level, away from the pond, and the faster the more there is of it, as over a weir. A vessel that is tipped
//! slowly pours a stream. One that is knocked over is a dam that breaks, whose front runs at twice the mean speed while its
//! rear hardly moves (Ritter 1892, *Die Fortpflanzung der Wasserwellen*). Such a gush fans out, and breaks up into drops.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::solid::Random;

use super::amount::Amount;
use super::basin::Basin;
use super::drops::{Drop, GUSH};
use super::environment::Vessel;
use super::{DROP, Environment};

/// A flow Q leaves a lip at this many times (g² Q)^(1/5). That is critical flow through a right-angled V-notch.
const WEIR: f64 = 0.76;
/// A stream and a gush are at most so many drops in a frame. More liquid makes them larger.
const MOST_DROPS: [f64; 2] = [100.0, 600.0];
/// A spill turns into a gush if, within the first time, it flows so fast that it would empty its pond in the second. Both
/// are in units of √(side / g), where `side` is that of a cube of the pond.
const GUSHING: [f64; 2] = [3.0, 8.0];
/// In m³/s: less than this is no gush, however small its pond.
const LEAST_GUSH: f64 = 1e-4;
/// In s: a spill that has paused for longer, and for more than a frame, has ended.
const LONGEST_PAUSE: f64 = 0.1;
/// A gush fans out over this share of its speed sideways, and half as much upwards.
const FAN: f64 = 0.8;
/// About the squared diameter of its smallest drops, over that of its largest.
const FINEST: f64 = 0.02;

/// An unbroken outflow.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Spill {
    /// When it began and when it last flowed, in s.
    times: [f64; 2],
    /// Whether it began as a gush. It is one again whenever it flows fast enough.
    is_sudden: bool,
}

impl Spill {
    /// That by which a pond of some `volume` has `lost` some in this frame, both in m³, given its `last` spill.
    pub fn after(last: Option<Self>, [lost, volume]: [f64; 2], env: &Environment) -> Self {
        let ongoing = last.filter(|it| env.time - it.times[1] < LONGEST_PAUSE + env.dt);
        let (start, flow) = (ongoing.map_or(env.time, |it| it.times[0]), lost / env.dt);
        let [onset, emptying] = GUSHING.map(|it| it * (volume.cbrt() / env.gravity.length()).sqrt());
        let is_sudden = env.time - start < onset && flow > LEAST_GUSH.max(volume / emptying);
        Self { times: [start, env.time], is_sudden: is_sudden || ongoing.is_some_and(|it| it.is_sudden) }
    }

    /// An `amount` that has left the `basin` of a `vessel` at a `position` in m, evenly over the frame that has just ended.
    pub fn drops(
        self,
        amount: Amount,
        position: DVec3,
        (vessel, basin): (Vessel, Option<&Basin>),
        env: &Environment,
    ) -> Vec<Drop> {
        let is_gush = self.is_sudden && amount.volume > LEAST_GUSH * env.dt;
        let count = (amount.mass / DROP).floor().clamp(1.0, MOST_DROPS[usize::from(is_gush)]);
        let mut random = Random::new(env.time.to_bits() ^ u64::from(vessel));
        // A sheet breaks into many small drops and a few large ones.
        let size = |_| if is_gush { (FINEST + random.share()).powf(-1.5) } else { 1.0 };
        let sizes = Vec::from_iter((0..count as u32).map(size));
        let unit = amount * sizes.iter().sum::<f64>().recip();
        let speed = WEIR * (env.gravity.length_squared() * amount.volume / env.dt).powf(0.2);
        let (carried, up, away) = basin.map_or_else(Default::default, |Basin { frame, bottom, .. }| {
            let away = (position - frame.translation).reject_from(frame.y_axis).normalize_or_zero();
            (bottom.velocity.as_dvec3(), frame.y_axis, away)
        });
        let stream = if is_gush { GUSH } else { !u64::from(vessel) };
        let drop = |(number, size): (u32, f64)| {
            let scatter = if is_gush { random.offset() } else { DVec3::ZERO };
            let way = away + (away.cross(up) * scatter.y + up * scatter.z / 2.0) * FAN;
            let (velocity, age) = (carried + way * speed * (1.0 + 2.0 * scatter.x), env.dt * f64::from(number) / count);
            let flown = position + (velocity + env.gravity * age / 2.0) * age;
            let is_clear = env.collision.cast([position, flown], [1.0; 2], |_| true).is_none();
            let drop = Drop::new(unit * size, if is_clear { flown } else { position }, velocity + env.gravity * age);
            Drop { stream, born: env.time - age, ..drop }
        };
        (0..).zip(sizes).map(drop).collect()
    }
}
