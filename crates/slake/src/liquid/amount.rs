//! An amount of liquid, with all that it carries.
//!
//! Every number is an amount, never a concentration. So mixing is a sum, moving is a flux, and the mass balance cannot
//! drift.

use bytemuck::{Pod, Zeroable};
use derive_more::{Add, AddAssign, Mul, SubAssign};
use glam::{DVec3, DVec4};
use serde::{Deserialize, Serialize};

use crate::scene::{Liquid, LiquidRecipe};

/// The amount of liquid, in kg/m², that leaves white cloth with the liquid's stated colour.
const STAINING_LOAD: f64 = 0.1;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Add, AddAssign, SubAssign, Mul, Pod, Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub(crate) struct Amount {
    /// In kg.
    pub mass: f64,
    /// In m³.
    pub volume: f64,
    /// Mass times how readily it wicks, and times how readily it runs, where water has 1; and times its clogging. In kg.
    /// The fourth is zero.
    pub properties: DVec4,
    /// Optical depth times area in red, green and blue, in m²: of what is dissolved, and of grains.
    pub dye: DVec3,
    pub silt: DVec3,
}

impl Amount {
    /// One kilogram.
    pub fn of(liquid: &Liquid) -> Self {
        let (own, water) = (liquid.recipe(), LiquidRecipe::default());
        let fluidity = water.viscosity / own.viscosity;
        let color = own.color.linear().as_dvec3().map(|share| -share.max(1e-3).ln()) / STAINING_LOAD;
        let (wicking, running) = (own.surface_tension / water.surface_tension, own.density / water.density);
        Self {
            mass: 1.0,
            volume: own.density.recip(),
            properties: DVec4::new(wicking * fluidity, running * fluidity, own.clogging, 0.0),
            dye: color * (1.0 - own.solids),
            silt: color * own.solids,
        }
    }

    /// So many m³.
    pub fn of_volume(liquid: &Liquid, volume: f64) -> Self {
        let kilogram = Self::of(liquid);
        kilogram * (volume / kilogram.volume)
    }

    /// How readily it wicks and runs, and its clogging.
    #[inline]
    pub fn mobility(&self) -> [f64; 3] {
        (self.properties.truncate() / (self.mass + f64::MIN_POSITIVE)).into()
    }

    /// Takes out up to `mass`, in kg, with its share of all else.
    #[inline]
    pub fn take(&mut self, mass: f64) -> Self {
        let taken = if mass > 0.0 && self.mass > 0.0 { *self * (mass / self.mass).min(1.0) } else { Self::default() };
        *self -= taken;
        taken
    }

    /// Lets up to `mass` evaporate, which leaves the colour behind. Returns how much did, in kg.
    #[inline]
    pub fn evaporate(&mut self, mass: f64) -> f64 {
        let (before, kept) = (self.mass, if mass < self.mass { 1.0 - mass / self.mass } else { 0.0 });
        (self.mass, self.volume, self.properties) = (self.mass * kept, self.volume * kept, self.properties * kept);
        before - self.mass
    }

    /// Optical depth times area, in m².
    pub fn color(&self) -> DVec3 {
        self.dye + self.silt
    }

    /// Whether it could have come from a simulation.
    pub fn is_valid(&self) -> bool {
        bytemuck::cast_ref::<_, [f64; 12]>(self).iter().all(|amount| (0.0..1e30).contains(amount))
    }
}
