//! How the mass of a mesh is spread.
//!
//! A mesh whose holes are capped gives its moments exactly, as sums over its triangles. One whose shells overlap is
//! sampled instead.

use glam::{DMat3, DVec3};
use rapier3d_f64::prelude::MassProperties;
use slake_geometry::Mesh;
use slake_geometry::solid::sample_overlapping;

use crate::colliders::{from_rapier, to_rapier};
use crate::dynamics::Inertia;

pub(super) fn from_properties(properties: MassProperties) -> Inertia {
    let tensor = DMat3::from_cols_array(&properties.reconstruct_inertia_matrix().to_cols_array());
    Inertia { mass: properties.mass(), centre: from_rapier(properties.local_com), tensor }
}

/// Of some `points`, each with its mass in kg.
fn of_points(points: &[(DVec3, f64)]) -> Inertia {
    let mass: f64 = points.iter().map(|it| it.1).sum();
    let centre = points.iter().map(|&(place, mass)| place * mass).sum::<DVec3>() / mass;
    let about_centre = |&(place, mass): &(DVec3, f64)| {
        let arm = place - centre;
        (DMat3::IDENTITY * arm.length_squared() - DMat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z)) * mass
    };
    Inertia { mass, centre, tensor: points.iter().map(about_centre).sum() }
}

/// Of a `mesh` that is closed and wound outward, at 1 kg/m³.
pub(super) fn of_solid(mesh: &Mesh) -> Inertia {
    let summed = || {
        let vertices = Vec::from_iter(mesh.positions.iter().copied().map(to_rapier));
        from_properties(MassProperties::from_trimesh(1.0, &vertices, &mesh.triangles))
    };
    sample_overlapping(mesh).map_or_else(summed, |points| of_points(&points))
}

/// Of a `mesh` that is a thin wall, at 1 kg/m². The middles of a triangle's sides have its moments.
pub(super) fn of_shell(mesh: &Mesh) -> Inertia {
    let middles = |[a, b, c]: [DVec3; 3]| {
        [a.midpoint(b), b.midpoint(c), c.midpoint(a)].map(|place| (place, (b - a).cross(c - a).length() / 6.0))
    };
    of_points(&Vec::from_iter((0..mesh.triangles.len()).flat_map(|triangle| middles(mesh.corners(triangle)))))
}
