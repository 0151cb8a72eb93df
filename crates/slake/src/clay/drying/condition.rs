//! What its moisture makes of a cell: how far it has shrunk, how stiff it is, and how much it bears.

use glam::{Vec3, Vec3A};

use super::screw::Screw;
use crate::scene::Paste;

/// The curves are read at so many even steps of moisture, which saves searching a table for each cell.
const STEPS: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Condition {
    /// The share of its length that it has lost.
    pub shrinkage: f32,
    /// Relative to that of damp clay.
    pub modulus: f32,
    /// One over the root of the failure strain, so that a product gives a bond the geometric mean of its cells'.
    pub frailty: f32,
}

impl Condition {
    pub const GROUND: Self = Self { shrinkage: 0.0, modulus: 0.0, frailty: 0.0 };

    /// The same, for a cell whose shape is that at a shrinkage of `rest`.
    #[inline]
    pub fn since(self, rest: f32) -> Self {
        Self { shrinkage: (self.shrinkage - rest) / (1.0 - rest), ..self }
    }

    /// How far the point at `arm` from the seed has gone, in a cell that has made this `motion`.
    #[inline]
    pub fn carry(self, motion: Screw, arm: Vec3A) -> Vec3A {
        motion.at(arm) - arm * self.shrinkage
    }
}

/// A material's [`Condition`] at any moisture.
pub(super) struct Response(Vec<Vec3>);

impl Response {
    pub fn new(paste: &Paste) -> Self {
        let row = |moisture: f64| {
            let modulus = paste.stiffness.at(moisture) / paste.stiffness.at(0.5);
            glam::dvec3(paste.shrinkage.at(moisture), modulus, paste.failure_strain.at(moisture).sqrt().recip())
        };
        Self((0..=STEPS).map(|step| row(step as f64 / STEPS as f64).as_vec3()).collect())
    }

    #[inline]
    pub fn at(&self, moisture: f64) -> Condition {
        let place = moisture * STEPS as f64;
        let step = (place as usize).min(STEPS - 1);
        let Vec3 { x, y, z } = self.0[step].lerp(self.0[step + 1], (place - step as f64) as f32);
        Condition { shrinkage: x, modulus: y, frailty: z }
    }
}
