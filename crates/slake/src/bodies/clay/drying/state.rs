//! Everything about drying that outlives a frame. The cells are made again from the seed, and the rest from this.

use serde::{Deserialize, Serialize};

use super::spatial::Twist;
use crate::scene::MAX_FRAMES;
use crate::state::{RestoreError, require};

/// The cells at one moment.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CellState {
    /// The flux from open surface over its moisture, in cells/s.
    pub evaporation: f64,
    /// Each cell's moisture, from 0 to 1.
    pub moisture: Vec<f64>,
    /// The share of its evaporation that each cell keeps under a cover. It is empty if nothing is covered.
    pub uncovered: Vec<f32>,
    /// The share of each cell's surface that is under water. It is empty if none is.
    pub submerged: Vec<f32>,
    /// Each cell's twist, and last the ground's, which is zero.
    pub twists: Vec<Twist>,
}

impl CellState {
    /// In cells/s.
    #[inline]
    pub(super) fn evaporation_at(&self, cell: usize) -> f64 {
        self.uncovered.get(cell).map_or(self.evaporation, |&share| self.evaporation * f64::from(share))
    }

    fn validate(&self, cells: usize) -> Result<(), RestoreError> {
        require(self.moisture.len() == cells && self.moisture.iter().all(|it| (0.0..=1.0).contains(it)))?;
        for shares in [&self.uncovered, &self.submerged] {
            require([0, cells].contains(&shares.len()) && shares.iter().all(|it| (0.0..=1.0).contains(it)))?;
        }
        require(is_size(self.evaporation) && are_twists(&self.twists, cells))
    }
}

/// The breaking of one bond.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Break {
    pub bond: u32,
    /// The first frame of drying is 1.
    pub frame: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct DryingState {
    /// The number of frames that it has dried for.
    pub frames: u32,
    /// The time on the clay's own clock, in s.
    pub time: f64,
    /// The length of the next step of diffusion, in s. It is 0 before the first.
    pub next_step: f64,
    /// The time of the first crack, in s.
    pub first_crack: Option<f64>,
    pub now: CellState,
    /// The cells one frame ago, which give velocities.
    pub before: CellState,
    /// How the last step of diffusion moved each cell. The next will be much the same, so its solve starts along this.
    pub trend: Vec<Twist>,
    /// In the order in which they happened.
    pub breaks: Vec<Break>,
    /// The frames whose breaks are those of a blow.
    #[serde(default)]
    pub blows: Vec<u32>,
}

impl DryingState {
    /// Cells at rest, each with this `moisture`.
    pub(super) fn new(moisture: Vec<f64>) -> Self {
        let twists = vec![Twist::ZERO; moisture.len() + 1];
        let now = CellState { evaporation: 0.0, moisture, uncovered: Vec::new(), submerged: Vec::new(), twists };
        let (before, trend) = (now.clone(), now.twists.clone());
        let (breaks, blows) = Default::default();
        Self { frames: 0, time: 0.0, next_step: 0.0, first_crack: None, now, before, trend, breaks, blows }
    }

    /// Checks all but the breaks against a body of this many `cells`.
    pub(super) fn validate(&self, cells: usize) -> Result<(), RestoreError> {
        require(self.frames <= MAX_FRAMES << 10 && are_twists(&self.trend, cells))?;
        require(is_size(self.time) && is_size(self.next_step) && self.first_crack.is_none_or(f64::is_finite))?;
        self.now.validate(cells)?;
        self.before.validate(cells)
    }
}

fn is_size(value: f64) -> bool {
    (0.0..f64::INFINITY).contains(&value)
}

fn are_twists(twists: &[Twist], cells: usize) -> bool {
    twists.len() == cells + 1 && twists.iter().all(Twist::is_finite)
}
