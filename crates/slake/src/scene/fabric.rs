//! What cloth is made of, and the presets.

use super::Blend;
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, words};

words! {
    /// A fabric's numbers under one name. They are plausible for the kind, not measured from a sample.
    pub enum FabricPreset as "material" {
        /// Plain-woven shirting.
        "cotton" => Cotton,
        /// Light and limp.
        "silk" => Silk,
        /// Heavy, stiff twill.
        "denim" => Denim,
        /// Thick, giving and quiet.
        "wool" => Wool,
        /// Thin, springy and strong.
        "polyester" => Polyester,
        /// Thick, loosely spun and thirsty: a mop's strands, or terry.
        "yarn" => Yarn,
    }
}

/// Stiffness along the two directions of a weave: tension over strain, in N/m.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Stretch {
    /// Along the texture's U.
    pub warp: f64,
    /// Across it.
    pub weft: f64,
}

impl From<f64> for Stretch {
    fn from(both: f64) -> Self {
        Self { warp: both, weft: both }
    }
}

impl Blend for Stretch {
    fn blend(self, other: Self, share: f64) -> Self {
        Self { warp: self.warp.blend(other.warp, share), weft: self.weft.blend(other.weft, share) }
    }
}

impl Setting for Stretch {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        match value {
            Value::List(_) => <[f64; 2]>::read(value, rule, files).map(|[warp, weft]| Self { warp, weft }),
            _ => f64::read(value, rule, files).map(Self::from),
        }
    }

    fn form(rule: &Rule) -> Form {
        Form::Either(vec![f64::form(rule), <[f64; 2]>::form(rule)])
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.warp.check(rule).and(self.weft.check(rule))
    }

    fn shown(&self) -> Option<Value> {
        if self.warp == self.weft { self.warp.shown() } else { [self.warp, self.weft].shown() }
    }
}

/// The material at one place and time. The keys of [`Cloth`](super::Cloth) explain each number.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Fabric {
    /// In kg/m².
    pub density: f64,
    /// In N/m.
    pub stretch: Stretch,
    /// In N/m.
    pub shear: f64,
    pub poisson: f64,
    /// In N m.
    pub bending: f64,
    pub damping: f64,
    /// In N/m.
    pub strength: f64,
    /// In m.
    pub thickness: f64,
    pub friction: f64,
}

/// How a fabric holds liquid. The keys of [`Cloth`](super::Cloth) explain the numbers that are not explained here.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Absorbency {
    pub capacity: f64,
    pub retention: f64,
    /// In m²/s.
    pub wicking: f64,
    /// The height, in m, over which the water that is free to move falls by a factor of e in hanging cloth.
    pub fringe: f64,
    /// The pressure from which it holds less, in Pa.
    pub firmness: f64,
    pub wet_strength: f64,
}

impl FabricPreset {
    pub(crate) fn absorbency(self) -> Absorbency {
        #[rustfmt::skip]
        let [capacity, retention, wicking, fringe, firmness, wet_strength] = match self {
            Self::Cotton =>    [1.5, 0.3,  1e-5,   0.1,   300.0, 1.1],
            Self::Silk =>      [1.3, 0.25, 6e-6,   0.08,  600.0, 0.8],
            Self::Denim =>     [1.0, 0.45, 3e-6,   0.15, 1200.0, 1.1],
            Self::Wool =>      [2.0, 0.25, 2e-7,   0.02,  200.0, 0.75],
            Self::Polyester => [1.2, 0.1,  1.5e-5, 0.06,  600.0, 1.0],
            Self::Yarn =>      [4.0, 0.3,  1e-4,   0.06,  250.0, 1.1],
        };
        Absorbency { capacity, retention, wicking, fringe, firmness, wet_strength }
    }

    /// The keys of a cloth that it stands for.
    #[must_use]
    #[doc(hidden)]
    pub fn values(self) -> [(&'static str, Value); 13] {
        let (fabric, absorbency) = (self.fabric(), self.absorbency());
        [
            ("density", fabric.density.into()),
            ("stretch", Value::List(vec![fabric.stretch.warp.into(), fabric.stretch.weft.into()])),
            ("shear", fabric.shear.into()),
            ("poisson", fabric.poisson.into()),
            ("bending", fabric.bending.into()),
            ("damping", fabric.damping.into()),
            ("strength", fabric.strength.into()),
            ("thickness", fabric.thickness.into()),
            ("friction", fabric.friction.into()),
            ("capacity", absorbency.capacity.into()),
            ("retention", absorbency.retention.into()),
            ("wicking", absorbency.wicking.into()),
            ("wet_strength", absorbency.wet_strength.into()),
        ]
    }

    pub(crate) fn fabric(self) -> Fabric {
        #[rustfmt::skip]
        let [density, warp, weft, shear, bending, damping, strength, thickness, friction] = match self {
            Self::Cotton =>    [0.15,  5000.0,  4000.0,  60.0, 1e-5,   0.25,  800.0, 0.001,  0.5],
            Self::Silk =>      [0.05,  2500.0,  2000.0,  10.0, 1e-6,   0.15,  500.0, 0.0005, 0.25],
            Self::Denim =>     [0.42, 14000.0, 10000.0, 250.0, 1.2e-4, 0.4,  2500.0, 0.002,  0.6],
            Self::Wool =>      [0.28,  2500.0,  1800.0,  35.0, 2e-5,   0.5,   600.0, 0.002,  0.7],
            Self::Polyester => [0.11,  6000.0,  5000.0,  40.0, 6e-6,   0.15, 1500.0, 0.0005, 0.35],
            Self::Yarn =>      [0.9,    400.0,   400.0, 120.0, 1e-4,   0.6,  8000.0, 0.004,  0.6],
        };
        let stretch = Stretch { warp, weft };
        Fabric { density, stretch, shear, poisson: 0.0, bending, damping, strength, thickness, friction }
    }
}
