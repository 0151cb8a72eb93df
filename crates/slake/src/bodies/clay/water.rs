//! The water that crosses a body's surface: what the world offers it, and the totals that it reports.

use serde::{Deserialize, Serialize};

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
    /// What it started with, and what it has gained by being made wet again, in kg.
    pub supplied: f64,
    /// In kg.
    pub evaporated: f64,
    /// What it has lost by going back to its first moisture, in kg.
    pub lost: f64,
}
