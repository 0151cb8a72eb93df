//! Rounds the surface between the mesh's vertices.
//!
//! A mesh looks smooth only because its normals are blended. Dividing a triangle would show that it is flat, so new
//! vertices are lifted on to the curve that those normals imply (after Boubekeur and Alexa, "Phong Tessellation",
//! 2008). Flat faces and sharp edges stay as they are.

use glam::{DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::solid::cells::Cells;

/// A vertex is on a sharp edge if a face turns further than this from its normal: the cosine of 25°.
const SMOOTH: f64 = 0.9;

/// Each vertex's normal, or zero on a sharp edge. Large faces count for more, so that one beside a fillet stays flat.
fn smooth_normals(mesh: &Mesh) -> Vec<DVec3> {
    let faces = || {
        let areas = (0..mesh.triangles.len()).map(|it| mesh.corners(it)).map(|[a, b, c]| (b - a).cross(c - a));
        areas.zip(&mesh.triangles).flat_map(|(area, corners)| corners.map(|vertex| (vertex as usize, area)))
    };
    let mut normals = vec![DVec3::ZERO; mesh.positions.len()];
    faces().for_each(|(vertex, area)| normals[vertex] += area);
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    for (vertex, area) in faces() {
        if area.dot(normals[vertex]) < SMOOTH * area.length() {
            normals[vertex] = DVec3::ZERO;
        }
    }
    normals
}

/// How far each of the cells' places is lifted off the mesh, in cells.
pub(super) fn phong_offsets(mesh: &Mesh, cells: &Cells) -> Vec<Vec3> {
    let (normals, mut offsets) = (smooth_normals(mesh), vec![Vec3::ZERO; cells.places.positions.len()]);
    for scrap in &cells.scraps {
        let ends =
            mesh.triangles[scrap.triangle as usize].map(|it| (mesh.positions[it as usize], normals[it as usize]));
        // Along each side, a parabola that is square to the normals at its ends.
        let [ab, bc, ca] = [0, 1, 2].map(|side| {
            let ((from, first), (to, second)) = (ends[side], ends[(side + 1) % 3]);
            ((second * second.dot(to - from) - first * first.dot(to - from)) / 2.0).as_vec3()
        });
        for corner in cells.scrap_outline(scrap) {
            let Vec3 { x: a, y: b, z: c } = corner.weights;
            offsets[cells.places.of(corner.slot) as usize] = ab * (a * b) + bc * (b * c) + ca * (c * a);
        }
    }
    offsets
}

#[cfg(test)]
mod tests {
    use slake_geometry::solid::Random;
    use slake_geometry::{repair, shapes};

    use super::*;

    #[test]
    fn a_ball_gets_rounder_and_a_box_stays_flat() {
        let corners_of = |shape: Mesh| {
            let mesh = repair(&shape, true).mesh;
            let cells = Cells::new(&mesh, &mut Random::new(0)).unwrap();
            let (offsets, corners) =
                (phong_offsets(&mesh, &cells), cells.scraps.iter().flat_map(|it| cells.scrap_outline(it)));
            corners
                .map(|it| (cells.places.position(it.slot), offsets[cells.places.of(it.slot) as usize].as_dvec3()))
                .collect::<Vec<_>>()
        };
        let ball = corners_of(shapes::capsule(5.0, 0.0));
        let error =
            |share: f64| ball.iter().map(|(at, offset)| ((at + offset * share).length() - 5.0).abs()).sum::<f64>();
        assert!(error(1.0) < 0.1 * error(0.0));
        assert!(corners_of(shapes::cuboid(DVec3::splat(5.0))).iter().all(|(_, offset)| offset.length() < 1e-9));
    }
}
