//! How far up its curves a cloth is followed.
//!
//! Yarns that are pulled straight are a hundred times as stiff as cloth that only hangs, and would need ten times the
//! substeps. So the curves are true up to a tension that follows the load, and go on straight from there. The step is
//! chosen for that slope, and so it is stable however hard the cloth is pulled. When the load outgrows that tension, it
//! is raised at the end of the batch, and the rest of the frame takes shorter substeps.
//!
//! The load is the fourth root of the mean of tension's fourth power. That is near the greatest tension if much of the
//! cloth has it, and far less if only a few triangles at a pin do. Those then stretch further, and bear the same force.

use serde::{Deserialize, Serialize};

/// In N/m: a little more than a garment's own weight gives, and more than any fabric bears.
const LEAST: f64 = 4.0;
const MOST: f64 = 1e6;
/// How far the load may pass the tension that is followed. There, the straight line strains 2% more than the curve.
const OVERSHOOT: f64 = 1.5;
/// That tension is halved once the load has stayed below this share of it, for so many seconds.
const SPARE: f64 = 0.4;
const PATIENCE: f64 = 0.2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Load {
    /// Up to which the curves are followed, in N/m.
    pub tension: f64,
    /// For how long half of that would have done, in s.
    spare_for: f64,
}

impl Default for Load {
    fn default() -> Self {
        Self { tension: LEAST, spare_for: 0.0 }
    }
}

impl Load {
    /// Takes the `load` in N/m, of a batch that lasted so many `seconds`.
    pub fn note(&mut self, load: f64, seconds: f64) {
        self.spare_for = if load < SPARE * self.tension { self.spare_for + seconds } else { 0.0 };
        if load > OVERSHOOT * self.tension {
            while self.tension < load.min(MOST) {
                self.tension *= 2.0;
            }
        }
    }

    /// Call between frames.
    pub fn ease(&mut self) {
        while self.spare_for > PATIENCE && self.tension > LEAST {
            (self.tension, self.spare_for) = (self.tension / 2.0, self.spare_for - PATIENCE);
        }
        self.spare_for = self.spare_for.min(PATIENCE);
    }

    pub fn is_valid(self) -> bool {
        (LEAST..=2.0 * MOST).contains(&self.tension) && self.spare_for.is_finite()
    }
}
