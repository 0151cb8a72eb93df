//! The water that crosses a body's surface: what the world offers it, and the totals that it reports.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::outline::nearest_among;

/// What surrounds a body for one frame. The lists run over the vertices of its collision mesh, or are empty.
pub(crate) struct BoundaryConditions {
    /// The relative humidity of the air, from 0 to 1.
    pub humidity: f64,
    /// The share of evaporation that is stopped at each vertex, from 0 to 1.
    pub cover: Vec<f32>,
    /// The water that the clay may absorb at each vertex, in kg. A frame of drying leaves what it has not taken.
    pub water: Vec<f64>,
}

impl BoundaryConditions {
    pub(super) fn is_wet(&self) -> bool {
        self.water.iter().any(|&mass| mass > 0.0)
    }
}

/// A body's totals of water since the start. What it absorbs is not among them, because its source has counted that.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct MassBalance {
    /// What it started with, and what it has gained by an undo, in kg.
    pub supplied: f64,
    /// In kg.
    pub evaporated: f64,
    /// What it has lost by an undo, in kg.
    pub lost: f64,
}

/// The moisture that clay had come to when it was last taken up again.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// Over its volume.
    pub mean: f64,
    /// Of its cells then, in m.
    pub places: Vec<DVec3>,
    pub moisture: Vec<f64>,
}

impl Memory {
    /// The moisture that was nearest to each of some `places`, in m.
    pub(super) fn at(&self, places: impl Iterator<Item = DVec3>) -> Vec<f64> {
        let nearest = nearest_among(&self.places);
        places.map(|place| self.moisture[nearest(place)]).collect()
    }

    /// The same for new cells of these `volumes`, evened out so that they hold just the water that there was.
    pub(super) fn spread(&self, places: impl Iterator<Item = DVec3>, volumes: &[f64]) -> Vec<f64> {
        let found = self.at(places);
        let mean = found.iter().zip(volumes).map(|(it, volume)| it * volume).sum::<f64>() / volumes.iter().sum::<f64>();
        let goal = if mean < self.mean { 1.0 } else { 0.0 };
        let share = if mean == self.mean { 0.0 } else { (self.mean - mean) / (goal - mean) };
        found.into_iter().map(|it| (it + (goal - it) * share).clamp(0.0, 1.0)).collect()
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_share = self.moisture.iter().chain([&self.mean]).all(|it| (0.0..=1.0).contains(it));
        is_share
            && self.places.iter().all(|it| it.is_finite())
            && self.places.len() == self.moisture.len()
            && !self.moisture.is_empty()
    }
}
