//! The triangles that contact sees of a collider.

use glam::{DVec3, Vec3A};
use slake_geometry::adjacency::edge_rings;
use slake_geometry::solid::Sets;
use slake_geometry::solid::winding::wound_outward;
use slake_geometry::{Mesh, repair};

use super::RoundedBox;
use crate::contact::Role;
use crate::input::AnimatedMesh;

/// Vertices that a seam doubles are taken for one if they are together at this many moments of the scene.
const MOMENTS: u32 = 7;

pub(super) struct Shell {
    pub role: Role,
    pub triangles: Vec<[u32; 3]>,
    /// Its vertices at the start, in m in the collider's coordinates.
    pub rest: Vec<DVec3>,
    /// For a mesh, each vertex's number in the file's.
    pub source: Vec<u32>,
}

impl Shell {
    /// The corners and edges of a built-in shape's box. A plane has none.
    pub fn core(RoundedBox { low, high, .. }: RoundedBox) -> Self {
        let mut rest: Vec<DVec3> = Vec::new();
        for corner in (0..8).filter(|_| low.is_finite()) {
            let corner = Vec3A::select(glam::BVec3A::new(corner & 1 > 0, corner & 2 > 0, corner & 4 > 0), high, low);
            if !rest.contains(&corner.as_dvec3()) {
                rest.push(corner.as_dvec3());
            }
        }
        let count = rest.len() as u32;
        let is_edge =
            |[a, b, _]: &[u32; 3]| count == 1 || rest[*a as usize].cmpne(rest[*b as usize]).bitmask().count_ones() == 1;
        let triangles = (0..count).flat_map(|a| (a..count).map(move |b| [a, b, b])).filter(is_edge).collect();
        Self { role: Role::Core, triangles, rest, source: Vec::new() }
    }

    /// A `mesh` as it starts, which a `animated` may move for `duration` seconds. Unless it is `hollow`, its closed
    /// pieces are solid.
    pub fn of_mesh(mesh: &Mesh, animated: Option<&AnimatedMesh>, duration: f64, hollow: bool) -> Self {
        let mut repaired = repair(mesh, true);
        let (low, high) = mesh.bounds();
        let mut pose = Vec::new();
        let comes_apart = |moment: u32| {
            let Some(animated) = animated.filter(|animated| animated.moves()) else { return false };
            animated.place(duration * f64::from(moment) / f64::from(MOMENTS), &mut pose);
            let leader = |stand_in: u32| pose[repaired.source[stand_in as usize] as usize];
            pose.iter()
                .zip(&repaired.stand_in)
                .any(|(own, it)| it.is_some_and(|it| own.distance(leader(it)) > 1e-4 * low.distance(high)))
        };
        if (1..=MOMENTS).any(comes_apart) {
            repaired = repair(mesh, false);
        }
        let Mesh { positions: rest, triangles, .. } = repaired.mesh;
        let mut pieces = Sets::new(rest.len());
        triangles.iter().for_each(|&[a, b, c]| _ = (pieces.join(a, b), pieces.join(a, c)));
        let mut is_open = vec![hollow; rest.len()];
        for (side, mate) in (0..).zip(edge_rings(rest.len(), &triangles)) {
            is_open[pieces.lowest(triangles[side as usize / 3][0]) as usize] |= side == mate;
        }
        let (open, closed): (Vec<_>, Vec<_>) = triangles.iter().partition(|it| is_open[pieces.lowest(it[0]) as usize]);
        let triangles = [wound_outward(&rest, &closed), open].concat();
        Self { role: Role::Shell { closed: closed.len() }, triangles, rest, source: repaired.source }
    }
}
