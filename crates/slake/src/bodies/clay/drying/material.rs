//! Looks up what its moisture makes of each cell: how far it has shrunk, how stiff it is, and what strain breaks it.

use glam::{Vec3, Vec3A};

use super::spatial::Twist;
use crate::scene::ClayMaterial;

/// The curves are tabulated at this many even steps of moisture, which saves searching them for each cell.
const STEPS: usize = 1000;
/// No cell is softer than this share of the stiffest, or single precision would lose it.
const SOFTEST: f32 = 1e-4;

/// One cell's properties at its present moisture.
#[derive(Clone, Copy, Default)]
pub(super) struct CellMaterial {
    /// The share of its first length that it has lost.
    pub shrinkage: f32,
    /// Young's modulus, as a share of the stiffest cell's.
    pub modulus: f32,
    /// One over the root of the failure strain. The product of two cells' then gives a bond their geometric mean.
    pub fragility: f32,
}

impl CellMaterial {
    /// The displacement of the point at `arm` from the seed, in a cell that has shrunk and moved by `twist`.
    #[inline]
    pub fn displacement(self, twist: Twist, arm: Vec3A) -> Vec3A {
        twist.at(arm) - arm * self.shrinkage
    }
}

/// A material's shrinkage, stiffness in Pa, and fragility, at even steps of moisture.
pub(super) struct MaterialTable(Vec<Vec3>);

impl MaterialTable {
    pub fn new(ClayMaterial { shrinkage, stiffness, failure_strain, .. }: &ClayMaterial) -> Self {
        let row = |at: f64| glam::dvec3(shrinkage.at(at), stiffness.at(at), failure_strain.at(at).sqrt().recip());
        Self((0..=STEPS).map(|step| row(step as f64 / STEPS as f64).as_vec3()).collect())
    }

    #[inline]
    fn row(&self, moisture: f64) -> Vec3 {
        let place = moisture * STEPS as f64;
        let step = (place as usize).min(STEPS - 1);
        self.0[step] + (self.0[step + 1] - self.0[step]) * (place - step as f64) as f32
    }

    /// The share of its wet length that clay of this `moisture` has lost.
    pub fn shrinkage(&self, moisture: f64) -> f32 {
        self.row(moisture).x
    }

    /// Each cell's material, given its `moisture` and its shrinkage at the start. The last, all zero, is the ground's.
    pub fn cells(&self, moisture: &[f64], initial_shrinkage: &[f32]) -> Vec<CellMaterial> {
        let rows: Vec<Vec3> = moisture.iter().map(|&moisture| self.row(moisture)).collect();
        let stiffest = rows.iter().fold(0.0, |most, row| row.y.max(most));
        let cell = |(&Vec3 { x: shrinkage, y: stiffness, z: fragility }, &initial): (&Vec3, &f32)| CellMaterial {
            shrinkage: (shrinkage - initial) / (1.0 - initial),
            modulus: (stiffness / stiffest).max(SOFTEST),
            fragility,
        };
        rows.iter().zip(initial_shrinkage).map(cell).chain([CellMaterial::default()]).collect()
    }
}
