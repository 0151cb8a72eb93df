//! Makes any mesh the boundary of a solid, and keeps all of its own triangles.
//!
//! A mesh bounds a solid when each edge is run through as often forwards as backwards. The sides that nothing answers
//! form rims, and a fan from the middle of each rim answers them, however tangled it is.

use glam::{DVec3, Vec2};

use super::Sets;
use super::winding::wound_outward;
use crate::Mesh;
use crate::adjacency::{Buckets, edge_rings, ends, next, ring_mates};

/// Caps the holes of a [repaired](crate::repair) mesh and winds it outward. Returns how many holes there were.
pub fn close(mesh: &mut Mesh) -> usize {
    let open = unanswered_sides(mesh);
    let mut rims = Sets::new(mesh.positions.len());
    open.iter().map(|&side| ends(&mesh.triangles, side)).for_each(|[from, to]| _ = rims.join(from, to));
    let (rim_of, count) = rims.into_labels();
    let rims = Buckets::new(count, open.iter().map(|&side| rim_of[ends(&mesh.triangles, side)[0] as usize]));
    let mut holes = 0;
    for rim in (0..count as u32).map(|rim| rims.get(rim)).filter(|rim| !rim.is_empty()) {
        cap(mesh, &rim.iter().map(|&index| open[index as usize]).collect::<Vec<_>>());
        holes += 1;
    }
    let outward = wound_outward(&mesh.positions, &mesh.triangles);
    for ((uvs, before), after) in mesh.uvs.iter_mut().zip(&mesh.triangles).zip(&outward) {
        if before != after {
            uvs.swap(1, 2);
        }
    }
    (mesh.triangles, mesh.polygons) = (outward, None);
    holes
}

/// What a closed mesh encloses, in its unit cubed. Where shells overlap, each counts.
#[must_use]
pub fn volume(mesh: &Mesh) -> f64 {
    let (low, high) = mesh.bounds();
    let cones = (0..mesh.triangles.len()).map(|t| mesh.corners(t).map(|corner| corner - low.midpoint(high)));
    cones.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

fn unanswered_sides(mesh: &Mesh) -> Vec<u32> {
    let rings = edge_rings(mesh.positions.len(), &mesh.triangles);
    let is_unanswered = |&side: &u32| {
        let runs_along = |mate: &u32| ends(&mesh.triangles, *mate) == ends(&mesh.triangles, side);
        let ahead_in_line = ring_mates(&rings, side).filter(runs_along).filter(|&mate| mate < side).count();
        ahead_in_line >= ring_mates(&rings, side).filter(|mate| !runs_along(mate)).count()
    };
    (0..rings.len() as u32).filter(is_unanswered).collect()
}

/// Adds a fan that looks like the triangles round its rim.
fn cap(mesh: &mut Mesh, rim: &[u32]) {
    let starts: Vec<usize> = rim.iter().map(|&side| ends(&mesh.triangles, side)[0] as usize).collect();
    let hub = mesh.positions.len() as u32;
    mesh.positions.push(starts.iter().map(|&vertex| mesh.positions[vertex]).sum::<DVec3>() / rim.len() as f64);
    mesh.colors.extend(mesh.colors.get(starts[0]).copied());
    mesh.attributes.iter_mut().for_each(|attribute| attribute.values.push(attribute.values[starts[0]]));
    for &side in rim {
        let [from, to] = ends(&mesh.triangles, side);
        mesh.triangles.push([to, from, hub]);
        mesh.material_indices.extend(mesh.material_indices.get(side as usize / 3).copied());
        if !mesh.uvs.is_empty() {
            let [from, to]: [Vec2; 2] = [side, next(side)].map(|corner| mesh.uvs.as_flattened()[corner as usize]);
            mesh.uvs.push([to, from, from.midpoint(to)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{repair, shapes};

    #[test]
    fn an_inside_out_box_without_two_faces_gets_its_volume_back() {
        let mut open = shapes::cuboid(DVec3::ONE);
        let kept = open.triangles.len() / 3;
        open.triangles.drain(..kept);
        open.uvs.drain(..kept);
        open.triangles.iter_mut().for_each(|corners| corners.swap(0, 1));
        let mut mesh = repair(&open, true).mesh;
        assert_eq!(close(&mut mesh), 2);
        assert_eq!((mesh.validate(), unanswered_sides(&mesh)), (Ok(()), vec![]));
        assert!((volume(&mesh) - 1.0).abs() < 1e-9);
    }
}
