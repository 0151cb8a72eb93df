//! Looks up what its moisture makes of each cell: how far it has shrunk, how stiff it is, and what strain breaks it.

use glam::{Vec3, Vec3A};
use itertools::izip;

use super::spatial::Twist;
use crate::scene::{ClayMaterial, PLASTIC_LIMIT};

/// The curves are tabulated at this many even steps of moisture, which saves searching them for each cell.
const STEPS: usize = 1000;
/// No cell is softer than this share of the stiffest, or single precision would lose it.
const MIN_MODULUS: f32 = 1e-4;
/// A dry layer that curls has let go of the ground where it has lifted by this share of its thickness.
const PEELED: f32 = 0.05;

/// One cell's properties at its present moisture.
#[derive(Clone, Copy, Default)]
pub(super) struct CellMaterial {
    /// The share of its first length that it has lost.
    pub shrinkage: f32,
    /// Young's modulus, as a share of the stiffest cell's.
    pub modulus: f32,
    /// One over the root of the failure strain. The product of two cells' then gives a bond their geometric mean.
    pub fragility: f32,
    /// One over the height from which it has let go of the ground, in 1/cells. At 0 it never does.
    pub peeling: f32,
}

impl CellMaterial {
    /// The displacement of the point at `arm` from the seed, in a cell that has shrunk and moved by `twist`.
    #[inline]
    pub fn displacement(self, twist: Twist, arm: Vec3A) -> Vec3A {
        twist.at(arm) - arm * self.shrinkage
    }
}

/// What makes a bonded layer curl: its finest grains, which shrink most, lie on top. Its base sticks while it is plastic,
/// so it cracks first, and peels only as it turns brittle.
pub(super) struct Layer {
    /// What each cell's shrinkage is multiplied by.
    grades: Vec<f32>,
    /// As in [`CellMaterial`], when it is dry.
    peeling: f32,
}

impl Layer {
    /// For a clay's `curl`, its cells' `heights` from -0.5 to 0.5, and its `thickness` in cells.
    pub fn new(curl: f32, heights: impl Iterator<Item = f32>, thickness: f32) -> Self {
        let peeling = if curl > 0.0 { (PEELED * thickness.max(1.0)).recip() } else { 0.0 };
        Self { grades: heights.map(|height| 1.0 + curl * height).collect(), peeling }
    }
}

pub(super) struct MaterialTable {
    pub curves: ClayMaterial,
    /// Their shrinkage, stiffness in Pa, and fragility, at even steps of moisture.
    rows: Vec<Vec3>,
    /// Each cell's shrinkage at the start, from which its later shrinkage is measured.
    initial_shrinkage: Vec<f32>,
    layer: Layer,
}

impl MaterialTable {
    /// For cells that start with this `moisture`.
    pub fn new(curves: &ClayMaterial, moisture: &[f64], layer: Layer) -> Self {
        let mut table = Self { curves: curves.clone(), rows: Vec::new(), initial_shrinkage: Vec::new(), layer };
        table.set_curves(curves);
        table.initial_shrinkage = table.rows_at(moisture).map(|row| row.x).collect();
        table
    }

    pub fn set_curves(&mut self, curves: &ClayMaterial) {
        let ClayMaterial { shrinkage, stiffness, failure_strain, .. } = curves;
        let row = |at: f64| glam::dvec3(shrinkage.at(at), stiffness.at(at), failure_strain.at(at).sqrt().recip());
        self.rows = (0..=STEPS).map(|step| row(step as f64 / STEPS as f64).as_vec3()).collect();
        self.curves.clone_from(curves);
    }

    #[inline]
    fn row(&self, moisture: f64) -> Vec3 {
        let place = moisture * STEPS as f64;
        let step = (place as usize).min(STEPS - 1);
        self.rows[step] + (self.rows[step + 1] - self.rows[step]) * (place - step as f64) as f32
    }

    /// Each cell's row, given its `moisture`.
    fn rows_at(&self, moisture: &[f64]) -> impl Iterator<Item = Vec3> {
        moisture.iter().zip(&self.layer.grades).map(|(&it, &grade)| self.row(it) * Vec3::new(grade, 1.0, 1.0))
    }

    /// Each cell's material, given its `moisture`. The last, all zero, is the ground's.
    pub fn cells(&self, moisture: &[f64]) -> Vec<CellMaterial> {
        let rows: Vec<Vec3> = self.rows_at(moisture).collect();
        let stiffest = rows.iter().fold(0.0, |most, row| row.y.max(most));
        let cell =
            |(&Vec3 { x: shrinkage, y: stiffness, z: fragility }, &initial, &moisture): (_, &f32, &f64)| CellMaterial {
                shrinkage: (shrinkage - initial) / (1.0 - initial),
                modulus: (stiffness / stiffest).max(MIN_MODULUS),
                fragility,
                peeling: self.layer.peeling * (1.0 - moisture / PLASTIC_LIMIT).max(0.0) as f32,
            };
        izip!(&rows, &self.initial_shrinkage, moisture).map(cell).chain([CellMaterial::default()]).collect()
    }
}
