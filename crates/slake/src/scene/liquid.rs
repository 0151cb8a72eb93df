//! Liquids, and the tables that bring them into a scene.

use glam::DVec3;

use super::{Color, MOMENT_IN_TIME, PLACE, Region, SHARE, SIZE, VELOCITY};
use crate::schema::units::{DENSITY, TENSION, VISCOSITY, VOLUME};
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, read_at, table, words};

const AMOUNT: Rule = Rule::new(VOLUME, 0.0, 1e3);

words! {
    /// A liquid's numbers under one name. They are plausible for the kind, not measured from a sample.
    pub enum LiquidPreset as "liquid" {
        /// Clear.
        "water" => Water,
        /// Red wine: it spreads wide and pale.
        "wine" => Wine,
        /// It stays tight and dark.
        "blood" => Blood,
        /// It leaves its solids where it lands.
        "mud" => Mud,
    }
}

table! {
    /// A liquid of your own. What is left out is as in water.
    pub struct LiquidRecipe as "liquid" {
        /// Mass per volume.
        density: f64 = 998.0, Rule::new(DENSITY, 100.0, 2e4);
        /// Dynamic viscosity. It wicks at a rate in proportion to `surface_tension` over this.
        viscosity: f64 = 1e-3, Rule::new(VISCOSITY, 1e-5, 1e4);
        /// Against air.
        surface_tension: f64 = 0.0728, Rule::new(TENSION, 1e-4, 1.0);
        /// The colour that 0.1 kg/m2 of it leaves on white cloth: about what a spill leaves in shirting.
        color: Color = Color([1.0; 3]);
        /// How much it blocks the pores. At 1 it stays in the least cloth that can hold it.
        clogging: f64 = 0.0, SHARE;
        /// The share of its colour that is grains, which cloth filters out. Only running liquid moves them.
        solids: f64 = 0.0, SHARE;
    }
}

/// A preset's name, or a table of numbers.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
#[non_exhaustive]
pub enum Liquid {
    /// By name.
    Preset(LiquidPreset),
    /// By its numbers.
    Recipe(LiquidRecipe),
}

impl Default for Liquid {
    fn default() -> Self {
        Self::Preset(LiquidPreset::Water)
    }
}

impl Liquid {
    /// Its numbers.
    #[must_use]
    pub fn recipe(&self) -> LiquidRecipe {
        let (density, viscosity, surface_tension, color, clogging, solids) = match self {
            Self::Recipe(recipe) => return recipe.clone(),
            Self::Preset(LiquidPreset::Water) => return LiquidRecipe::default(),
            Self::Preset(LiquidPreset::Wine) => (990.0, 1.6e-3, 0.046, [0.74, 0.33, 0.48], 0.0, 0.0),
            Self::Preset(LiquidPreset::Blood) => (1060.0, 4e-3, 0.056, [0.72, 0.27, 0.26], 0.5, 0.0),
            Self::Preset(LiquidPreset::Mud) => (1400.0, 2e-2, 0.07, [0.72, 0.62, 0.52], 0.2, 0.85),
        };
        LiquidRecipe { density, viscosity, surface_tension, color: Color(color), clogging, solids }
    }
}

impl Setting for Liquid {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        match value {
            Value::Table(_) => LiquidRecipe::read(value, rule, files).map(Self::Recipe),
            _ => LiquidPreset::read(value, rule, files).map(Self::Preset),
        }
    }

    fn form(rule: &Rule) -> Form {
        Form::Either(vec![LiquidPreset::form(rule), LiquidRecipe::form(rule)])
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.recipe().check(rule)
    }

    fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
        if key.is_empty() {
            return read_at(key, value, rule).map(|whole| *self = whole);
        }
        let mut recipe = self.recipe();
        recipe.put(key, value, rule).map(|()| *self = Self::Recipe(recipe))
    }

    fn shown(&self) -> Option<Value> {
        if let Self::Preset(preset) = self { preset.shown() } else { self.recipe().peek("", 0.0) }
    }
}

table! {
    /// Releases drops from one place.
    pub struct Pour as "pour" {
        /// What is poured.
        liquid: Liquid = Liquid::default();
        /// Where the drops start.
        position: DVec3 = DVec3::Y, PLACE;
        /// With which they start.
        velocity: DVec3 = DVec3::ZERO, VELOCITY;
        /// All that is poured, evenly from `start` to `end`.
        volume: f64 = 1e-6, AMOUNT;
        /// When the first drop leaves.
        start: f64 = 0.0, MOMENT_IN_TIME;
        /// When the last has left. One second after `start`, if left out.
        end: Option<f64> = None, MOMENT_IN_TIME;
        /// Of the level disc from which they fall. If left out, that of a stream at 0.5 m/s, up to 5 cm.
        radius: Option<f64> = None, SIZE;
    }
}

table! {
    /// A round puddle that is there at the start.
    pub struct Puddle as "puddle" {
        /// What was spilt.
        liquid: Liquid = Liquid::default();
        /// Its middle. It lies on the first collider at or below this, which must be level and still.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// It spreads to 1.5 kg/m2.
        volume: f64 = 1e-4, AMOUNT;
    }
}

table! {
    /// Part of a cloth that is kept saturated, as if it hung in an endless bath.
    pub struct Soak as "soak" requires(region) {
        /// What is kept saturated.
        region: Region = Region::Vertices(Vec::new());
        /// With what.
        liquid: Liquid = Liquid::default();
    }
}

table! {
    /// What a bucket holds at the start.
    pub struct Fill as "fill" requires(volume) {
        /// Which liquid.
        liquid: Liquid = Liquid::default();
        /// No more than fits.
        volume: f64 = 0.0, AMOUNT;
    }
}

impl Pour {
    /// Pours a `volume` in m³ from a `position` in m, during the first second.
    pub fn new(liquid: impl Into<Liquid>, position: impl Into<DVec3>, volume: f64) -> Self {
        Self { liquid: liquid.into(), position: position.into(), volume, ..Self::default() }
    }

    /// In s.
    pub(crate) fn ends(&self) -> f64 {
        self.end.unwrap_or(self.start + 1.0)
    }
}

impl Puddle {
    /// A `volume` in m³ round a `position` in m.
    pub fn new(liquid: impl Into<Liquid>, position: impl Into<DVec3>, volume: f64) -> Self {
        Self { liquid: liquid.into(), position: position.into(), volume }
    }
}

impl Soak {
    /// Keeps `region` saturated.
    pub fn new(region: Region, liquid: impl Into<Liquid>) -> Self {
        Self { region, liquid: liquid.into() }
    }
}

impl Fill {
    /// A `volume` in m³.
    pub fn new(liquid: impl Into<Liquid>, volume: f64) -> Self {
        Self { liquid: liquid.into(), volume }
    }
}
