//! Meshes of the built-in shapes, centred on the origin and wound outwards.

use glam::{DVec2, DVec3, Vec2};

use crate::Mesh;

/// Cells along the longest side of a closed shape: smooth to the eye, and fine enough to fold.
const CELLS: f64 = 32.0;

/// A rectangle in the XZ plane that faces +Y. Vertex `j * (nx + 1) + i` is the i-th along X and the j-th along Z.
///
/// U runs along +X and V along -Z, so a quarter turn about X stands its texture upright.
#[must_use]
pub fn sheet(size: [f64; 2], cells: [u32; 2]) -> Mesh {
    let mut mesh = Mesh::default();
    add_grid(&mut mesh, cells, |at| DVec3::new(at.x * size[0], 0.0, at.y * size[1]));
    mesh
}

/// A box with sides of `size`. Its six faces share no vertices.
#[must_use]
pub fn cuboid(size: DVec3) -> Mesh {
    box_grid((size / size.max_element() * CELLS).round().max(DVec3::ONE), |point| point * size)
}

/// The same with two triangles on each face, for a box that never bends.
#[must_use]
pub fn plain_cuboid(size: DVec3) -> Mesh {
    box_grid(DVec3::ONE, |point| point * size)
}

/// All points `radius` from a line of `length` along Y; a sphere if that is zero. It has no poles.
#[must_use]
pub fn capsule(radius: f64, length: f64) -> Mesh {
    /// Cells along one side of the cube that is blown up into a sphere.
    const ROUND_CELLS: u32 = 12;
    let straight_cells = (length / (2.0 * radius) * f64::from(ROUND_CELLS)).ceil().min(4.0 * CELLS);
    let cells = DVec3::splat(f64::from(ROUND_CELLS)) + DVec3::Y * straight_cells;
    box_grid(cells, |point| {
        let in_cells = point * cells;
        let core = DVec3::Y * in_cells.y.clamp(-straight_cells / 2.0, straight_cells / 2.0);
        core * length / straight_cells.max(1.0) + (in_cells - core).normalize() * radius
    })
}

/// Six grids, whose vertices `place` takes from the faces of the unit cube.
fn box_grid(cells: DVec3, place: impl Fn(DVec3) -> DVec3) -> Mesh {
    let mut mesh = Mesh::default();
    for axis in 0..3 {
        for (side, u, v) in [(0.5, (axis + 2) % 3, (axis + 1) % 3), (-0.5, (axis + 1) % 3, (axis + 2) % 3)] {
            let on_face = |at: DVec2| DVec3::AXES[axis] * side + DVec3::AXES[u] * at.x + DVec3::AXES[v] * at.y;
            add_grid(&mut mesh, [cells[u] as u32, cells[v] as u32], |at| place(on_face(at)));
        }
    }
    mesh
}

/// Appends a grid whose vertices `place` takes from the square between (-0.5, -0.5) and (0.5, 0.5).
fn add_grid(mesh: &mut Mesh, [nx, ny]: [u32; 2], place: impl Fn(DVec2) -> DVec3) {
    let first = mesh.positions.len() as u32;
    let share = |(i, j): (u32, u32)| DVec2::new(f64::from(i) / f64::from(nx), f64::from(j) / f64::from(ny));
    let points = |nx, ny| (0..ny).flat_map(move |j| (0..nx).map(move |i| (i, j)));
    mesh.positions.extend(points(nx + 1, ny + 1).map(|point| place(share(point) - 0.5)));
    for (i, j) in points(nx, ny) {
        let ring = [(i, j), (i, j + 1), (i + 1, j + 1), (i + 1, j)];
        for corners in [[0, 1, 2], [0, 2, 3]] {
            let corners = corners.map(|corner| ring[corner]);
            mesh.triangles.push(corners.map(|(i, j)| first + j * (nx + 1) + i));
            mesh.uvs.push(corners.map(share).map(|at| Vec2::new(at.x as f32, 1.0 - at.y as f32)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn volume(mesh: &Mesh) -> f64 {
        (0..mesh.triangles.len()).map(|t| mesh.corners(t)).map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum()
    }

    #[test]
    fn closed_shapes_wind_outwards_round_their_volume() {
        assert!((volume(&cuboid(DVec3::new(1.0, 2.0, 0.01))) - 0.02).abs() < 1e-12);
        for length in [0.0, 0.01, 3.0, 500.0] {
            let exact = PI * 0.25 * (length + 4.0 / 3.0 * 0.5);
            assert!((volume(&capsule(0.5, length)) / exact - 1.0).abs() < 0.015, "length {length}");
        }
    }

    #[test]
    fn a_sheet_is_numbered_along_x_and_faces_up() {
        let mesh = sheet([2.0, 1.0], [4, 2]);
        assert_eq!(mesh.positions[6], DVec3::new(-0.5, 0.0, 0.0));
        let [a, b, c] = mesh.corners(3);
        assert!((b - a).cross(c - a).y > 0.0);
    }
}
