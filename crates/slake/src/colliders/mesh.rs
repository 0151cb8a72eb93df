//! The triangles that collision detection sees of a collider, and which of them bound a solid.

use glam::{DVec3, DVec4, Vec3A};
use slake_geometry::adjacency::{Buckets, edge_rings, ends};
use slake_geometry::solid::Sets;
use slake_geometry::solid::winding::{Winding, wound_outward};
use slake_geometry::{Mesh, repair};

use crate::collision::{RoundedBox, SurfaceKind};
use crate::input::AnimatedMesh;

/// Vertices that a seam doubles are taken for one if they are together at this many moments of the animation.
const MOMENTS: u32 = 7;
/// An open piece is part of a solid if the winding number just behind it is above this on average. A flat sheet has
/// 0.5, a bowl about 0.7, and a tube that is twice as long as it is wide 0.85.
const ENCLOSED: f64 = 0.75;
/// So many of its triangles are asked.
const VOTERS: usize = 32;
/// A piece whose border's squared length is less than this share of its area has only a flaw, and no opening.
const FLAW: f64 = 0.2;

pub(crate) struct ColliderMesh {
    pub kind: SurfaceKind,
    pub triangles: Vec<[u32; 3]>,
    /// Its vertices at the start, in m in the collider's coordinates.
    pub start: Vec<DVec3>,
    /// For a mesh, each vertex's number in the file's.
    pub source: Vec<u32>,
}

impl ColliderMesh {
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
        Self { kind: SurfaceKind::Core, triangles, start: rest, source: Vec::new() }
    }

    /// A `mesh` as it starts, which may be `animated`. Unless it is `hollow`, the
    /// pieces that enclose something are solid.
    pub fn of_mesh(mesh: &Mesh, animated: Option<&AnimatedMesh>, hollow: bool) -> Self {
        let mut repaired = repair(mesh, true);
        let (low, high) = mesh.bounds();
        let comes_apart = |pose: Vec<DVec3>| {
            let leader = |stand_in: u32| pose[repaired.source[stand_in as usize] as usize];
            pose.iter()
                .zip(&repaired.stand_in)
                .any(|(own, it)| it.is_some_and(|it| own.distance(leader(it)) > 1e-4 * low.distance(high)))
        };
        if animated.is_some_and(|it| it.moves() && it.samples(MOMENTS).any(comes_apart)) {
            repaired = repair(mesh, false);
        }
        let Mesh { positions: start, triangles, .. } = repaired.mesh;
        let ([solid, others], has_opening) =
            if hollow { ([Vec::new(), triangles], false) } else { find_solid(&start, &triangles) };
        // A character is solid whatever its openings.
        let kind = SurfaceKind::Kinematic { solid: solid.len(), may_be_vessel: has_opening && animated.is_none() };
        Self { kind, triangles: [solid, others].concat(), start, source: repaired.source }
    }

    /// The normal at each vertex, when `place` says where each is. At a corner it is longer than 1, by as much as moves the
    /// faces there by 1, and at most twice.
    pub fn normals(&self, place: impl Fn(u32) -> DVec3) -> Vec<DVec3> {
        let mut normals = vec![DVec4::ZERO; self.start.len()];
        for corners in &self.triangles {
            let [a, b, c] = corners.map(&place);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            // By angle, so that the way in which a flat face is cut into triangles has no say.
            for (vertex, [from, to]) in corners.iter().zip([[b - a, c - a], [c - b, a - b], [a - c, b - c]]) {
                normals[*vertex as usize] += normal.extend(1.0) * from.cross(to).length().atan2(from.dot(to));
            }
        }
        let mitred = |sum: DVec4| sum.truncate().normalize_or_zero() * (sum.w / sum.truncate().length()).min(2.0);
        normals.into_iter().map(mitred).collect()
    }
}

/// The triangles that bound a solid, wound outward, and the others; and whether the first have an opening.
fn find_solid(positions: &[DVec3], triangles: &[[u32; 3]]) -> ([Vec<[u32; 3]>; 2], bool) {
    let (triangles, mut sets) = (wound_outward(positions, triangles), Sets::new(positions.len()));
    triangles.iter().for_each(|&[a, b, c]| _ = (sets.join(a, b), sets.join(a, c)));
    let (labels, count) = sets.into_labels();
    let pieces = Buckets::new(count, triangles.iter().map(|corners| labels[corners[0] as usize]));
    let mut borders = vec![0.0; count];
    for (side, _) in (0..).zip(edge_rings(positions.len(), &triangles)).filter(|(side, mate)| side == mate) {
        let [a, b] = ends(&triangles, side).map(|vertex| vertex as usize);
        borders[labels[a] as usize] += positions[a].distance(positions[b]);
    }
    let winding = std::cell::LazyCell::new(|| Winding::new(positions, &triangles));
    let corners = |triangle: &u32| triangles[*triangle as usize].map(|vertex| positions[vertex as usize]);
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a) / 2.0;
    let (mut sorted, mut has_opening) = ([Vec::new(), Vec::new()], false);
    for (members, border) in (0..count as u32).map(|piece| pieces.get(piece)).zip(&borders) {
        let behind = |corners: [DVec3; 3]| {
            corners.iter().sum::<DVec3>() / 3.0 - area(corners) * (1e-3 / area(corners).length().sqrt())
        };
        let voters = members.iter().step_by(members.len().div_ceil(VOTERS).max(1));
        let is_solid = *border == 0.0
            || voters.clone().map(|it| winding.at(behind(corners(it)))).sum::<f64>() > ENCLOSED * voters.len() as f64;
        has_opening |=
            is_solid && border * border > FLAW * members.iter().map(|it| area(corners(it)).length()).sum::<f64>();
        sorted[usize::from(!is_solid)].extend(members.iter().map(|&triangle| triangles[triangle as usize]));
    }
    (sorted, has_opening)
}
