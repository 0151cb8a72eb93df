//! The liquid in a bucket: one well-stirred amount, with a level.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use super::amount::Amount;
use super::drops::Drop;
use super::surface::WetSurface;
use super::{DROP, Environment};
use crate::scene::{Collider, Shape};
use crate::schema::SceneError;

/// The time, in s, in which cloth under the surface fills, and in which its liquid is exchanged.
const FILLING_TIME: f64 = 0.1;
const RINSING_TIME: f64 = 0.4;
/// An overflow runs off the rim in this many places.
const SPILLS: u32 = 24;

pub(super) struct BucketLiquid {
    /// Its index in the scene.
    pub collider: usize,
    /// In m.
    pub radius: f64,
    height: f64,
    /// The middle of its bottom in this frame, in m.
    pub foot: DVec3,
    pub amount: Amount,
}

impl BucketLiquid {
    /// `None` unless the collider is an upright bucket.
    pub fn new(index: usize, collider: &Collider) -> Result<Option<Self>, SceneError> {
        let mut turns = collider.motion.keys.iter().map(|key| key.rotate).chain([collider.rotation]);
        let is_upright = turns.all(|turn| turn.x == 0.0 && turn.z == 0.0);
        let (Shape::Bucket(bucket), true) = (&collider.shape, is_upright) else {
            let error = SceneError::new("only a `shape.bucket` that stays upright can be filled");
            return collider.fill.as_ref().map_or(Ok(None), |_| Err(error.within("fill")));
        };
        let (radius, height) = (bucket.radius * collider.scale, bucket.height * collider.scale);
        let amount =
            collider.fill.as_ref().map(|fill| Amount::of_volume(&fill.liquid, fill.volume)).unwrap_or_default();
        let bucket = Self { collider: index, radius, height, foot: collider.position, amount };
        if bucket.depth() > height {
            let cause = format!("this bucket holds only {:.3} l", 1e3 * bucket.area() * height);
            return Err(SceneError::new(cause).within("volume").within("fill"));
        }
        Ok(Some(bucket))
    }

    /// In m².
    pub fn area(&self) -> f64 {
        PI * self.radius.powi(2)
    }

    /// In m.
    pub fn depth(&self) -> f64 {
        self.amount.volume / self.area()
    }

    /// Whether a place is under its surface, or within `margin` in m above that.
    pub fn holds(&self, place: DVec3, margin: f64) -> bool {
        let from_foot = place - self.foot;
        from_foot.with_y(0.0).length() < self.radius && (-margin..self.depth() + margin).contains(&from_foot.y)
    }

    /// Fills and rinses what is dipped into it for a frame.
    pub fn immerse(&mut self, surface: &mut WetSurface, env: &Environment) {
        let [filling, rinsing] = [FILLING_TIME, RINSING_TIME].map(|time| -(-env.dt / time).exp_m1());
        for (vertex, (amount, pore)) in surface.amounts.iter_mut().zip(&surface.pores).enumerate() {
            if self.holds(env.position(surface.body, vertex), 0.0) {
                let given = amount.take((amount.mass - pore.room).max(0.0) + amount.mass.min(pore.room) * rinsing);
                self.amount += given;
                let lack = (pore.room - amount.mass - given.mass).max(0.0);
                *amount += self.amount.take((given.mass + lack * filling).min(pore.room - amount.mass));
            }
        }
    }

    /// Adds what it cannot hold to `drops`, just outside its rim.
    pub fn overflow(&mut self, drops: &mut Vec<Drop>) {
        let excess = self.amount.mass * (1.0 - self.height / self.depth());
        if excess > f64::from(SPILLS) * DROP {
            let amount = self.amount.take(excess) * f64::from(SPILLS).recip();
            let angles = (0..SPILLS).map(|spill| TAU * f64::from(spill) / f64::from(SPILLS));
            let outward = angles.map(|angle| DVec3::new(angle.cos(), 0.0, angle.sin()));
            let rim = outward.map(|out| self.foot + out * (self.radius + 0.003) + DVec3::Y * self.height);
            drops.extend(rim.map(|position| Drop { amount, position, velocity: DVec3::ZERO, delay: 0.0 }));
        }
    }
}
