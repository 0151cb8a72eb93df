//! Slides the vertices of a chain of edges on to the line that it stands for, so that an oblique cut is no staircase.

use glam::DVec3;

use crate::Mesh;
use crate::adjacency::{Buckets, ends, next, previous};
use crate::nearest::nearest_on_triangle;
use crate::paths::nearest_on_segment;

/// No triangle is left with less than this share of its area. Half is what the diagonal of a square cell takes.
const LEAST_AREA: f64 = 0.45;

/// Moves the vertices of each chain of sides towards the line through its points: sideways, and within the surface.
/// UVs and vertex attributes move with them.
///
/// A vertex stays if it is on a border, on a seam of UVs, materials or groups, or on an earlier chain.
pub fn straighten(mesh: &mut Mesh, lines: &[(&[u32], Vec<DVec3>)]) {
    if lines.is_empty() {
        return;
    }
    let fans = Buckets::fans(mesh.positions.len(), &mesh.triangles);
    let normals: Vec<DVec3> = (0..mesh.triangles.len()).map(|triangle| normal(mesh.corners(triangle))).collect();
    let kinds = mesh.kinds();
    let mut settled = vec![false; mesh.positions.len()];
    for (chain, points) in lines {
        let vertices: Vec<u32> = chain.iter().flat_map(|&side| ends(&mesh.triangles, side)).collect();
        for vertex in vertices {
            let fan = fans.get(vertex);
            if !std::mem::replace(&mut settled[vertex as usize], true) && is_plain(mesh, &kinds, fan) {
                slide(mesh, (vertex as usize, fan), &normals, points);
            }
        }
    }
}

/// Whether the corners of each vertex differ in their UVs, their materials or their groups.
#[must_use]
pub fn on_texture_seams(mesh: &Mesh) -> Vec<bool> {
    let (kinds, mut first) = (mesh.kinds(), vec![None; mesh.positions.len()]);
    let mut differs = vec![false; mesh.positions.len()];
    for (corner, &vertex) in mesh.triangles.as_flattened().iter().enumerate() {
        let look = (mesh.uvs.as_flattened().get(corner), kinds[corner / 3]);
        differs[vertex as usize] |= *first[vertex as usize].get_or_insert(look) != look;
    }
    differs
}

/// Its length is twice the triangle's area.
fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// Whether the corners close round their vertex, and agree on its UV and their kind.
fn is_plain(mesh: &Mesh, kinds: &[u64], fan: &[u32]) -> bool {
    let neighbours = |step: fn(u32) -> u32| {
        let mut vertices: Vec<u32> = fan.iter().map(|&c| mesh.triangles.as_flattened()[step(c) as usize]).collect();
        vertices.sort_unstable();
        vertices
    };
    let look = |corner: u32| (mesh.uvs.as_flattened().get(corner as usize), kinds[corner as usize / 3]);
    neighbours(next) == neighbours(previous) && fan.iter().all(|&corner| look(corner) == look(fan[0]))
}

/// `normals` are the triangles' before any vertex moved.
fn slide(mesh: &mut Mesh, (vertex, fan): (usize, &[u32]), normals: &[DVec3], points: &[DVec3]) -> Option<()> {
    let (start, triangles) = (mesh.positions[vertex], fan.iter().map(|&corner| corner as usize / 3));
    let offsets =
        points.windows(2).map(|ends| (nearest_on_segment(start, [ends[0], ends[1]]) - start, ends[1] - ends[0]));
    let (offset, along) = offsets.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()))?;
    let sideways = triangles.clone().map(|triangle| normals[triangle]).sum::<DVec3>().cross(along).try_normalize()?;

    let landing = |share: f64| {
        let goal = start + sideways * (offset.dot(sideways) * share);
        let landings = triangles.clone().map(|triangle| (triangle, nearest_on_triangle(mesh.corners(triangle), goal)));
        let (triangle, (weights, _)) = landings.min_by(|(_, a), (_, b)| a.1.total_cmp(&b.1))?;
        let [a, b, c] = mesh.corners(triangle);
        let place = a * weights.x + b * weights.y + c * weights.z;
        let keeps_its_area = |&corner: &u32| {
            let (mut corners, was) = (mesh.corners(corner as usize / 3), normals[corner as usize / 3]);
            corners[corner as usize % 3] = place;
            normal(corners).dot(was) >= LEAST_AREA * was.length_squared()
        };
        fan.iter().all(keeps_its_area).then_some((place, triangle, weights.as_vec3()))
    };
    let (place, triangle, weights) = [1.0, 0.8, 0.6, 0.4, 0.2].into_iter().find_map(landing)?;

    mesh.positions[vertex] = place;
    let corners = mesh.triangles[triangle].map(|corner| corner as usize);
    if let Some(&[a, b, c]) = mesh.uvs.get(triangle) {
        fan.iter().for_each(|&corner| {
            mesh.uvs.as_flattened_mut()[corner as usize] = a * weights.x + b * weights.y + c * weights.z
        });
    }
    if !mesh.colors.is_empty() {
        mesh.colors[vertex] = (0..3).map(|k| mesh.colors[corners[k]] * weights[k]).sum();
    }
    for attribute in &mut mesh.attributes {
        attribute.values[vertex] = weights.dot(corners.map(|corner| attribute.values[corner]).into());
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::trace;

    #[test]
    fn a_staircase_becomes_a_line_and_the_sheet_and_its_texture_stay_as_they_were() {
        for degrees in (5..180).step_by(10) {
            let mut mesh = crate::shapes::sheet([1.0, 1.0], [20, 20]);
            let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
            let line = [-1.0, 1.0].map(|end| DVec3::new(cos * end, 0.0, sin * end + 0.013));
            let chain = trace(&mesh.positions, &mesh.triangles, &line).unwrap();
            let miss = |mesh: &Mesh| {
                let inner = chain[1..chain.len() - 1]
                    .iter()
                    .map(|&side| mesh.positions[ends(&mesh.triangles, side)[0] as usize]);
                inner.map(|point| point.distance(nearest_on_segment(point, line))).sum::<f64>()
            };
            let before = miss(&mesh);
            straighten(&mut mesh, &[(&chain, line.to_vec())]);
            assert!(miss(&mesh) < 0.5 * before, "{degrees} degrees: {} of {before}", miss(&mesh));
            assert!((mesh.area() - 1.0).abs() < 1e-9);
            for (&vertex, uv) in mesh.triangles.iter().flatten().zip(mesh.uvs.as_flattened()) {
                assert!((f64::from(uv.x) - 0.5 - mesh.positions[vertex as usize].x).abs() < 1e-6);
            }
        }
    }
}
