//! Shells that overlap, as the limbs of a figure made from parts do. A sum over triangles counts twice what lies in two, so
//! such a mesh is sampled on a grid instead.

use glam::DVec3;
use itertools::iproduct;

use super::winding::Winding;
use crate::Mesh;
use crate::adjacency::count_pieces;

/// Samples along each side of the grid.
const SAMPLES: u32 = 48;
/// The grid is off by about this share, so a smaller overlap is left alone.
const NOTABLE: f64 = 0.01;

/// Points that fill a closed `mesh`, each with the volume that it stands for, if its shells overlap notably.
#[must_use]
pub fn sample_overlapping(mesh: &Mesh) -> Option<Vec<(DVec3, f64)>> {
    if count_pieces(mesh.positions.len(), &mesh.triangles) < 2 {
        return None;
    }
    let (winding, (low, high)) = (Winding::new(&mesh.positions, &mesh.triangles), mesh.bounds());
    let cell = (high - low) / f64::from(SAMPLES);
    let (mut inside, mut doubled) = (Vec::new(), 0.0);
    for (x, y, z) in iproduct!(0..SAMPLES, 0..SAMPLES, 0..SAMPLES) {
        let place = low + (DVec3::from([x, y, z].map(f64::from)) + 0.5) * cell;
        let shells = winding.at(place).round();
        inside.extend((shells > 0.0).then_some((place, cell.element_product())));
        doubled += (shells - 1.0).max(0.0);
    }
    (doubled > NOTABLE * inside.len() as f64).then_some(inside)
}
