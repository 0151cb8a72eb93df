//! Clay's water in kilograms: what the world does to a lump's skin, and the lump's books.

use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::report::Ledger;

/// What lies on each vertex of a lump's hull, for one frame. With no vertices, all of it is in the open.
pub(crate) struct Weather {
    /// The share of evaporation that is stopped there, from 0 to 1.
    pub cover: Vec<f32>,
    /// What the clay may drink there, in kg. A frame of drying leaves what it has not drunk.
    pub water: Vec<f64>,
}

impl Weather {
    pub(super) fn is_wet(&self) -> bool {
        self.water.iter().any(|&mass| mass > 0.0)
    }
}

/// A lump's part of the [`Ledger`], in kg. What it drinks is already in the books of the liquid that it came from.
pub(super) struct Books {
    /// What it holds when it is wholly wet.
    pub capacity: f64,
    pub supplied: f64,
    pub evaporated: f64,
    pub lost: f64,
}

impl Books {
    /// For a lump of this mean `moisture`.
    pub fn ledger(&self, moisture: f64) -> Ledger {
        let Self { capacity, supplied, evaporated, lost } = *self;
        Ledger { supplied, held: capacity * moisture, free: 0.0, evaporated, lost }
    }

    /// Books a change of mean moisture that came from outside the world, as when a sculptor wets dry clay.
    pub fn reset(&mut self, change: f64) {
        self.supplied += self.capacity * change.max(0.0);
        self.lost -= self.capacity * change.min(0.0);
    }

    pub fn save(&self, out: &mut Writer) {
        out.put([self.supplied, self.evaporated, self.lost]);
    }

    pub fn restore(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        let amounts: [f64; 3] = saved.take()?;
        [self.supplied, self.evaporated, self.lost] = amounts;
        require(amounts.iter().all(|amount| amount.is_finite()))
    }
}
