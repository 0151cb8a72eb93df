//! What cloth is made of, and the presets.
//!
//! # Where the presets' figures come from
//!
//! Each figure is derived as this list says, or else it is a guess.
//!
//! - `density` is the usual trade weight of each kind. Foil's is that of 16 µm of aluminium.
//! - Cotton's `strength` is the geometric mean of 11 and 6 kN/m, which 133 by 72 yarns an inch bear at 15 tex and 15
//!   cN/tex. Paper's is that of 0.1 mm at 30 MPa, and foil's that of 16 µm at 80 MPa. The others are guessed from
//!   cotton's, by weight and fibre.
//! - For silk, wool, cotton and denim, `bending` and the `shear` at small strain are chosen so that the drape
//!   coefficient (ISO 9073-9) lies in the range that is published for the kind.
//! - The `bending` of paper and foil is `E t³ / 12`: with 3.6 and 1.8 GPa for paper, and with 70 GPa and a Poisson
//!   ratio of 0.35 for foil.
//! - The curves of weaves are guesses whose toe and knee follow the measured rayon of `docs/validation.md`. They break
//!   at a strain of 15 to 40%.
//! - The curves of paper and foil are far softer than real under a light load, where that does not show, to save
//!   substeps. Under a heavy one, paper's follows its moduli above, and foil's is a tenth of the real.

use super::{Blend, LoadCurve, Painted};
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, words};

words! {
    /// A fabric's numbers under one name. None is a measurement of one sample.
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
        /// A T-shirt's knit: stretchy, most of all across.
        "jersey" => Jersey,
        /// Crisp and strong. It keeps creases.
        "linen" => Linen,
        /// A jacket's: heavy, and alike in all directions.
        "leather" => Leather,
        /// Office paper. It keeps creases, and is weak when wet.
        "paper" => Paper,
        /// Kitchen foil. It keeps every dent.
        "foil" => Foil,
    }
}

/// A stiffness along the two directions of a weave: in N/m for `stretch`, and in N m for `bending`.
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

impl From<f64> for Painted<Stretch> {
    fn from(both: f64) -> Self {
        Stretch::from(both).into()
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
    /// Along the warp, and along the weft.
    pub stretch: [LoadCurve; 2],
    pub shear: LoadCurve,
    pub poisson: f64,
    pub hysteresis: f64,
    /// In N m.
    pub bending: Stretch,
    /// In 1/m.
    pub yield_curvature: f64,
    pub damping: f64,
    /// In N/m.
    pub strength: f64,
    pub rip_strength: f64,
    /// In m.
    pub critical_distance: f64,
    /// In m.
    pub thickness: f64,
    pub friction: f64,
}

impl Fabric {
    /// With curves that are true up to a `tension` in N/m, and straight from there. Shear is at most half a tension, and
    /// mostly far less.
    pub fn up_to(self, tension: f64) -> Self {
        Self { stretch: self.stretch.map(|it| it.up_to(tension)), shear: self.shear.up_to(tension / 4.0), ..self }
    }

    /// How much of its shear is that of a continuous film: 1 for paper, and nearly 0 for a weave, whose yarns turn freely.
    pub fn film_share(&self) -> f64 {
        let isotropic = self.stretch[0].toe.min(self.stretch[1].toe) / (2.0 * (1.0 + self.poisson));
        (self.shear.toe / isotropic).min(1.0).powi(2)
    }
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
            Self::Jersey =>    [2.2, 0.3,  1e-5,   0.08,  250.0, 1.1],
            Self::Linen =>     [1.3, 0.3,  2e-5,   0.12,  600.0, 1.2],
            Self::Leather =>   [0.6, 0.7,  1e-8,   0.1,  5000.0, 1.0],
            Self::Paper =>     [1.2, 0.6,  1e-6,   0.2,  5000.0, 0.1],
            Self::Foil =>      [0.5, 0.05, 0.0,    0.005, 5000.0, 1.0],
        };
        Absorbency { capacity, retention, wicking, fringe, firmness, wet_strength }
    }

    /// The keys of a cloth that it stands for. A curve is told in words.
    #[must_use]
    #[doc(hidden)]
    pub fn values(self) -> [(&'static str, Value); 18] {
        let (fabric, absorbency) = (self.fabric(), self.absorbency());
        let curve = |LoadCurve { toe, full, start, span }| {
            let [from, to] = [start, start + span].map(|strain| (strain * 1e3).round() / 10.0);
            if span > 0.0 { Value::Text(format!("{toe} at {from}% to {full} at {to}%")) } else { toe.into() }
        };
        [
            ("density", fabric.density.into()),
            ("stretch", Value::List(fabric.stretch.map(curve).into())),
            ("shear", curve(fabric.shear)),
            ("poisson", fabric.poisson.into()),
            ("hysteresis", fabric.hysteresis.into()),
            ("bending", Value::List(vec![fabric.bending.warp.into(), fabric.bending.weft.into()])),
            ("yield_curvature", fabric.yield_curvature.into()),
            ("damping", fabric.damping.into()),
            ("strength", fabric.strength.into()),
            ("rip_strength", fabric.rip_strength.into()),
            ("critical_distance", fabric.critical_distance.into()),
            ("fray", self.fray().into()),
            ("thickness", fabric.thickness.into()),
            ("friction", fabric.friction.into()),
            ("capacity", absorbency.capacity.into()),
            ("retention", absorbency.retention.into()),
            ("wicking", absorbency.wicking.into()),
            ("wet_strength", absorbency.wet_strength.into()),
        ]
    }

    /// In m.
    pub(crate) fn fray(self) -> f64 {
        match self {
            Self::Cotton | Self::Wool | Self::Jersey => 0.012,
            Self::Silk | Self::Polyester | Self::Linen => 0.016,
            Self::Denim | Self::Yarn => 0.02,
            Self::Leather | Self::Paper | Self::Foil => 0.0,
        }
    }

    /// Of the warp, the weft and shear.
    fn curves(self) -> [LoadCurve; 3] {
        // Each is a stiffness in N/m and a strain, at the start of the knee and then at its end.
        #[rustfmt::skip]
        let curves = match self {
            Self::Cotton =>    [[600.0,  0.0,   6e4,   0.15],  [400.0,  0.0,   4.8e4, 0.2],   [20.0,   0.1,  1.5e4, 0.65]],
            Self::Silk =>      [[500.0,  0.0,   4e4,   0.1],   [400.0,  0.0,   3e4,   0.12],  [4.0,    0.2,  8e3,   0.7]],
            Self::Denim =>     [[1500.0, 0.0,   1e5,   0.2],   [1200.0, 0.0,   7e4,   0.15],  [150.0,  0.1,  2.5e4, 0.55]],
            Self::Wool =>      [[400.0,  0.0,   3e4,   0.3],   [300.0,  0.0,   2.5e4, 0.35],  [25.0,   0.2,  6e3,   0.75]],
            Self::Polyester => [[1000.0, 0.0,   7e4,   0.15],  [800.0,  0.0,   6e4,   0.18],  [20.0,   0.15, 1.5e4, 0.65]],
            Self::Jersey =>    [[100.0,  0.1,   1.2e4, 0.7],   [50.0,   0.3,   8e3,   1.3],   [15.0,   0.4,  2e3,   0.9]],
            Self::Linen =>     [[1200.0, 0.0,   1.1e5, 0.12],  [1000.0, 0.0,   1e5,   0.1],   [25.0,   0.2,  1.5e4, 0.7]],
            Self::Leather =>   [[2500.0, 0.0,   4e4,   0.3],   [2500.0, 0.0,   4e4,   0.3],   [600.0,  0.0,  1.5e4, 0.5]],
            Self::Paper =>     [[8000.0, 0.002, 3e5,   0.02],  [8000.0, 0.002, 1.5e5, 0.02],  [4000.0, 0.004, 8e4,  0.04]],
            Self::Foil =>      [[5000.0, 0.002, 1e5,   0.02],  [5000.0, 0.002, 1e5,   0.02],  [2500.0, 0.004, 4e4,  0.04]],
            Self::Yarn => return [400.0, 400.0, 200.0].map(LoadCurve::linear),
        };
        curves.map(|[toe, start, full, end]| LoadCurve { toe, full, start, span: end - start })
    }

    pub(crate) fn fabric(self) -> Fabric {
        const NEVER: f64 = f64::INFINITY;
        #[rustfmt::skip]
        let [density, hysteresis, warp, weft, yield_curvature, damping, strength, rip_strength, thickness, friction] = match self {
            Self::Cotton =>    [0.15,  0.5,  1e-5,   7e-6,   NEVER, 0.25,  8000.0, 0.35, 0.001,  0.5],
            Self::Silk =>      [0.05,  0.35, 1.2e-6, 8e-7,   NEVER, 0.15,  6000.0, 0.4, 0.0005, 0.25],
            Self::Denim =>     [0.42,  0.5,  1.6e-4, 9e-5,   NEVER, 0.4,  16000.0, 0.5, 0.002,  0.6],
            Self::Wool =>      [0.28,  0.35, 2.2e-5, 1.8e-5, NEVER, 0.5,   6000.0, 0.6, 0.002,  0.7],
            Self::Polyester => [0.11,  0.35, 7e-6,   5e-6,   NEVER, 0.15, 14000.0, 0.4, 0.0005, 0.35],
            Self::Yarn =>      [0.9,   0.5,  1e-4,   1e-4,   NEVER, 0.6,   8000.0, 0.7, 0.004,  0.6],
            Self::Jersey =>    [0.18,  0.5,  3e-6,   1.5e-6, NEVER, 0.4,   4000.0, 0.7, 0.001,  0.6],
            Self::Linen =>     [0.19,  0.5,  3.5e-5, 2.5e-5, 80.0,  0.25, 12000.0, 0.5, 0.001,  0.5],
            Self::Leather =>   [0.7,   0.45, 2e-4,   2e-4,   NEVER, 0.6,  12000.0, 0.7, 0.002,  0.7],
            Self::Paper =>     [0.08,  0.3,  3e-4,   1.5e-4, 50.0,  0.15,  3000.0, 0.2, 0.0005, 0.4],
            Self::Foil =>      [0.043, 0.6,  2.7e-5, 2.7e-5, 20.0,  0.15,  1300.0, 0.15, 0.0005, 0.3],
        };
        let (bending, [along, across, shear]) = (Stretch { warp, weft }, self.curves());
        Fabric {
            density,
            stretch: [along, across],
            shear,
            poisson: 0.0,
            hysteresis,
            bending,
            yield_curvature,
            damping,
            strength,
            rip_strength,
            critical_distance: 0.04,
            thickness,
            friction,
        }
    }
}
