//! Smooth normals that keep creases, for meshes of any winding.
//!
//! Round each vertex, triangles that meet at gentle edges form a fan, and a fan shares one normal: the sum of its
//! triangles' normals, weighted by their angles at the vertex (Thürmer and Wüthrich, "Computing Vertex Normals from
//! Polygonal Facets", 1998). Two triangles that run along their shared edge in the same direction are wound against
//! each other, so the walk round the fan flips its sign there.

use glam::Vec3;
use rayon::prelude::*;

/// Cosines of the sharpest edge that is smoothed. A prop's edges are as modelled: 40°.
const PROP_CREASE: f32 = 0.766;
/// A closed body may be a block, whose edges must stay sharp as it wobbles: 60°.
const SOLID_CREASE: f32 = 0.5;
/// A body with a border is cloth, and its sharp edges are folds that the mesh is too coarse for: 135°.
const CLOTH_CREASE: f32 = -0.707;
/// Where a solid's material changes, as at a crack's lip, only a gentle edge is smoothed: 15°.
const SEAM_CREASE: f32 = 0.966;
const NONE: u32 = u32::MAX;

/// The unit normal at each corner of each triangle, on the side that the triangle's own winding gives. `materials` has
/// one index for each triangle, or none. A body is smoothed more than a prop.
#[must_use]
pub fn corner_normals(positions: &[Vec3], triangles: &[[u32; 3]], materials: &[u32], is_body: bool) -> Vec<Vec3> {
    let vertices = triangles.as_flattened();
    let at = |corner: usize| positions[vertices[corner] as usize].as_dvec3();
    let sides = |corner: usize| (at(next(corner)) - at(corner), at(previous(corner)) - at(corner));
    let face = |triangle: usize| sides(3 * triangle).0.cross(sides(3 * triangle).1).normalize_or_zero().as_vec3();
    let faces: Vec<Vec3> = (0..triangles.len()).into_par_iter().map(face).collect();
    let (twins, has_border) = twin_edges(vertices);
    let crease = match (is_body, has_border) {
        (false, _) => PROP_CREASE,
        (true, false) => SOLID_CREASE,
        (true, true) => CLOTH_CREASE,
    };

    let (mut normals, mut seen) = (vec![Vec3::ZERO; vertices.len()], vec![false; vertices.len()]);
    let mut fan: Vec<(usize, f32)> = Vec::new();
    for first in 0..vertices.len() {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        fan.clear();
        fan.push((first, 1.0));
        let (mut sum, mut walked) = (Vec3::ZERO, 0);
        while let Some(&(corner, sign)) = fan.get(walked) {
            walked += 1;
            let (face, (out, back)) = (faces[corner / 3], sides(corner));
            if face == Vec3::ZERO {
                continue;
            }
            sum += face * sign * out.angle_between(back) as f32;
            for edge in [corner, previous(corner)].into_iter().filter(|&edge| twins[edge] != NONE) {
                let twin = twins[edge] as usize;
                let flip = if vertices[twin] == vertices[edge] { -1.0 } else { 1.0 };
                let neighbour = if vertices[twin] == vertices[corner] { twin } else { next(twin) };
                let is_seam = !has_border && materials.get(corner / 3) != materials.get(twin / 3);
                let crease = if is_seam { SEAM_CREASE } else { crease };
                if !seen[neighbour] && face.dot(faces[twin / 3]) * flip > crease {
                    seen[neighbour] = true;
                    fan.push((neighbour, sign * flip));
                }
            }
        }
        let normal = sum.normalize_or_zero();
        for &(corner, sign) in &fan {
            normals[corner] = normal * sign;
        }
    }
    normals
}

/// One unit normal for each vertex, for a surface that has no creases. Its triangles count by their areas.
#[must_use]
pub fn vertex_normals(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut normals = Vec::new();
    write_vertex_normals(positions, triangles, &mut normals);
    normals
}

/// The same, into a list whose memory is used again.
pub fn write_vertex_normals(positions: &[Vec3], triangles: &[[u32; 3]], sums: &mut Vec<Vec3>) {
    sums.splice(.., std::iter::repeat_n(Vec3::ZERO, positions.len()));
    for corners in triangles {
        let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
        let area = (b - a).cross(c - a);
        // A neighbour may be wound the other way.
        corners.iter().for_each(|&vertex| {
            let sum = &mut sums[vertex as usize];
            *sum += if sum.dot(area) < -0.9 * sum.length() * area.length() { -area } else { area };
        });
    }
    sums.iter_mut().for_each(|sum| *sum = sum.normalize_or(Vec3::Y));
}

/// For the edge that leaves each corner, the other corner that the same edge leaves, if there is just one. Also
/// whether any edge has none.
fn twin_edges(vertices: &[u32]) -> (Vec<u32>, bool) {
    let edge = |corner: usize| {
        let (from, to) = (vertices[corner], vertices[next(corner)]);
        (u64::from(from.min(to)) << 32 | u64::from(from.max(to)), corner as u32)
    };
    let mut edges: Vec<(u64, u32)> = (0..vertices.len()).map(edge).collect();
    edges.par_sort_unstable_by_key(|&(ends, _)| ends);
    let (mut twins, mut has_border) = (vec![NONE; vertices.len()], false);
    for shared in edges.chunk_by(|a, b| a.0 == b.0) {
        has_border |= shared.len() == 1;
        if let &[(_, a), (_, b)] = shared {
            (twins[a as usize], twins[b as usize]) = (b, a);
        }
    }
    (twins, has_border)
}

fn next(corner: usize) -> usize {
    if corner % 3 == 2 { corner - 2 } else { corner + 1 }
}

fn previous(corner: usize) -> usize {
    next(next(corner))
}
