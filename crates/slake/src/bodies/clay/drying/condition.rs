//! What its moisture makes of a cell: how far it has shrunk, how stiff it is, and how much it bears.

use glam::{Vec3, Vec3A};

use super::screw::Screw;
use crate::scene::ClayMaterial;

/// The curves are read at so many even steps of moisture, which saves searching a table for each cell.
const STEPS: usize = 1000;
/// No cell is softer than this share of the stiffest, or single precision would lose it.
const SOFTEST: f32 = 1e-4;

#[derive(Clone, Copy)]
pub(super) struct Condition {
    /// The share of its length that it has lost.
    pub shrinkage: f32,
    /// Relative to the stiffest cell's.
    pub modulus: f32,
    /// One over the root of the failure strain, so that a product gives a bond the geometric mean of its cells'.
    pub frailty: f32,
}

impl Condition {
    const GROUND: Self = Self { shrinkage: 0.0, modulus: 0.0, frailty: 0.0 };

    /// How far the point at `arm` from the seed has gone, in a cell that has made this `motion`.
    #[inline]
    pub fn carry(self, motion: Screw, arm: Vec3A) -> Vec3A {
        motion.at(arm) - arm * self.shrinkage
    }
}

/// A material's [`Condition`] at any moisture.
pub(super) struct Response(Vec<Vec3>);

impl Response {
    pub fn new(paste: &ClayMaterial) -> Self {
        let ClayMaterial { shrinkage, stiffness, failure_strain, .. } = paste;
        let row = |at: f64| glam::dvec3(shrinkage.at(at), stiffness.at(at), failure_strain.at(at).sqrt().recip());
        Self((0..=STEPS).map(|step| row(step as f64 / STEPS as f64).as_vec3()).collect())
    }

    #[inline]
    fn row(&self, moisture: f64) -> Vec3 {
        let place = moisture * STEPS as f64;
        let step = (place as usize).min(STEPS - 1);
        self.0[step] + (self.0[step + 1] - self.0[step]) * (place - step as f64) as f32
    }

    /// The share of its wet length that clay has lost.
    pub fn shrinkage(&self, moisture: f64) -> f32 {
        self.row(moisture).x
    }

    /// That of each cell, given its `moisture` and its shrinkage at the start, and last that of the ground.
    pub fn conditions(&self, moisture: &[f64], rest_shrinkage: &[f32]) -> Vec<Condition> {
        let rows: Vec<Vec3> = moisture.iter().map(|&moisture| self.row(moisture)).collect();
        let stiffest = rows.iter().fold(0.0, |most, row| row.y.max(most));
        let condition = |(&Vec3 { x: shrinkage, y: stiffness, z: frailty }, &rest): (&Vec3, &f32)| Condition {
            shrinkage: (shrinkage - rest) / (1.0 - rest),
            modulus: (stiffness / stiffest).max(SOFTEST),
            frailty,
        };
        rows.iter().zip(rest_shrinkage).map(condition).chain([Condition::GROUND]).collect()
    }
}
