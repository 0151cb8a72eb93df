//! Seeded random numbers (SplitMix64: Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators", 2014).

use glam::DVec3;

/// A stream of numbers that is the same on every machine.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// Each `seed` gives another stream.
    #[must_use]
    pub fn new(seed: u64) -> Self {
        Self(Self(seed).bits())
    }

    /// The stream from this state on. Unlike seeds, neighbouring states give streams that are only shifted.
    #[must_use]
    pub fn from_state(state: u64) -> Self {
        Self(state)
    }

    /// The next 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 up to 1.
    pub fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// In the unit cube that is centred on the origin.
    pub fn offset(&mut self) -> DVec3 {
        DVec3::new(self.share(), self.share(), self.share()) - 0.5
    }
}
