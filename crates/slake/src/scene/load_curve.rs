//! Tension against strain, as a strip test finds it.
//!
//! Yarns lie crimped in a weave, and looped in a knit. A light pull only straightens them, which is the soft *toe* of the
//! curve. Then more and more fibres bear load, until the cloth has their full stiffness. Shear has the same shape: the
//! yarns turn freely, until they jam. So one curve serves for all three, and its stiffness rises evenly through a *knee*.

use serde::{Deserialize, Serialize};

use super::Blend;

/// A stiffness that rises with strain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LoadCurve {
    /// Before the knee and after it, in N/m.
    pub toe: f64,
    pub full: f64,
    /// The strain at which the knee starts, and how much strain it spans.
    pub start: f64,
    pub span: f64,
}

impl LoadCurve {
    /// With one `stiffness`, in N/m.
    pub const fn linear(stiffness: f64) -> Self {
        Self { toe: stiffness, full: stiffness, start: 0.0, span: 0.0 }
    }

    /// How fast its stiffness rises with strain in the knee, in N/m.
    pub fn rise(self) -> f64 {
        if self.span > 0.0 { (self.full - self.toe) / self.span } else { 0.0 }
    }

    /// In N/m.
    pub fn tension(self, strain: f64) -> f64 {
        let past = (strain - self.start).max(0.0);
        let within = past.min(self.span);
        self.toe * strain + self.rise() * within * (past - within / 2.0)
    }

    /// At a `tension` in N/m.
    pub fn strain(self, tension: f64) -> f64 {
        let (knee, at_start) = (self.up_to(tension), self.toe * self.start);
        if tension <= at_start {
            return tension / self.toe;
        }
        let end = knee.start + knee.span;
        end + (tension - knee.tension(end)) / knee.full
    }

    /// The same up to a `tension` in N/m, and straight from there.
    pub fn up_to(self, tension: f64) -> Self {
        let in_knee = (tension - self.toe * self.start).max(0.0);
        self.no_stiffer_than((self.toe * self.toe + 2.0 * self.rise() * in_knee).sqrt())
    }

    /// The same until it has this `stiffness` in N/m, and straight from there.
    pub fn no_stiffer_than(self, stiffness: f64) -> Self {
        if stiffness >= self.full {
            self
        } else if stiffness <= self.toe {
            Self { start: self.start, ..Self::linear(stiffness) }
        } else {
            Self { full: stiffness, span: (stiffness - self.toe) / self.rise(), ..self }
        }
    }

    /// Its greatest stiffness in N/m, which it has where a pull turns back. With more `hysteresis`, that way is steeper.
    pub fn steepest(self, hysteresis: f64) -> f64 {
        self.toe + (self.full - self.toe) / (1.0 - hysteresis)
    }

    /// As much of it as is no steeper than this `stiffness`, in N/m.
    pub fn no_steeper_than(self, stiffness: f64, hysteresis: f64) -> Self {
        self.no_stiffer_than(stiffness - (stiffness - self.toe).max(0.0) * hysteresis)
    }
}

impl Blend for LoadCurve {
    fn blend(self, other: Self, share: f64) -> Self {
        Self {
            toe: self.toe.blend(other.toe, share),
            full: self.full.blend(other.full, share),
            start: self.start.blend(other.start, share),
            span: self.span.blend(other.span, share),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_curve_is_inverted_and_cut_short_without_changing_it(
            toe in 1.0..1e3, more in 0.0..1e5, start in 0.0..0.5, span in 0.01..0.5, strain in 0.001..1.5,
        ) {
            let curve = LoadCurve { toe, full: toe + more, start, span };
            let tension = curve.tension(strain);
            prop_assert!((curve.strain(tension) / strain - 1.0).abs() < 1e-9);
            let short = curve.up_to(tension);
            prop_assert!((short.tension(strain) / tension - 1.0).abs() < 1e-9);
            prop_assert!((short.tension(strain + 1.0) - tension - short.full).abs() < 1e-6 * short.full);
            prop_assert!(curve.no_steeper_than(500.0, 0.4).steepest(0.4) < 500.000_001);
        }
    }
}
