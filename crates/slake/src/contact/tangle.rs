//! What has crossed all the same: at the start, or in a pinch that nothing could solve.
//!
//! The points at a crossing are *tangled*. Two sheets stay hooked where they cross, but thin, so that they do not
//! fight. A closed collider has an outside, so it lets tangled cloth out, and *leads* each point that is inside it to
//! its nearest surface.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use slake_geometry::TriangleTree;
use slake_geometry::solid::winding::Winding;

use super::exam::{Exam, Touch};
use super::hull::Hull;
use super::pair::{Corners, Pair, piercing};
use super::partner::{Partners, Role};
use super::search::{Couple, Search};
use super::tree::Extent;
use crate::compute::ThreadPool;

/// A vertex this close to another surface at the start, in m, lies on it, and is lifted this far off it.
const ON_IT: f64 = 2e-6;

/// A point inside a closed collider, and the triangle through which it is to leave.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Lead(pub Pair);

impl Lead {
    /// What pushes it out, while it is still behind its triangle.
    pub fn touch(&self, hulls: &[Hull]) -> Option<Touch> {
        let points = self.0.points().map(|(hull, vertex)| &hulls[hull].points[vertex]);
        let at @ [_, a, b, c] = points.map(|point| point.now - points[0].now);
        let (closest, thickness) = (Corners { at, split: 1 }.closest(), points[0].properties.skin.radius);
        (closest.normal.dot((b - a).cross(c - a)) < 0.0 && points[0].properties.inverse_mass > 0.0).then(|| Touch {
            pair: self.0,
            weights: closest.weights.map(|weight| weight as f32),
            normal: -closest.normal.as_vec3(),
            gap: -(closest.distance as f32) - thickness,
            thickness,
            slip: Vec3::ZERO,
        })
    }
}

/// All that is tangled at one moment.
#[derive(Default)]
pub(super) struct Census {
    /// The two hulls of each edge that pierces a triangle, and where it does.
    pub crossings: Vec<([u32; 2], DVec3)>,
    pub leads: Vec<Lead>,
}

#[derive(Default)]
struct Piercings {
    crossings: Vec<([u32; 2], DVec3)>,
    points: Vec<(u32, u32)>,
}

fn find_piercings(hulls: &[Hull], Couple { hulls: both, nodes }: Couple, found: &mut Piercings) {
    let same_hull = both[0] == both[1];
    for own in 0..if same_hull && nodes[0] == nodes[1] { 1 } else { 2 } {
        let (hull, other) = (&hulls[both[own] as usize], &hulls[both[1 - own] as usize]);
        for &edge in &hull.tree.leaves[nodes[own] as usize].edges {
            let ends = edge.map(|vertex| hull.points[vertex as usize].now);
            for &triangle in &other.tree.leaves[nodes[1 - own] as usize].triangles {
                let corners = other.net.triangles[triangle as usize];
                if !(same_hull
                    && (edge.iter().any(|end| corners.contains(end)) || hull.net.are_tied([&edge, &corners])))
                    && let Some(place) = piercing(ends, other.corners(triangle))
                {
                    found.crossings.push((both, place));
                    found.points.extend(edge.map(|vertex| (both[own], vertex)));
                    found.points.extend(corners.map(|vertex| (both[1 - own], vertex)));
                }
            }
        }
    }
}

/// The leads for the points of one body that are inside one collider.
fn find_leads(hulls: &[Hull], both: [u32; 2]) -> Vec<Lead> {
    let [body, collider] = both.map(|hull| &hulls[hull as usize]);
    let (Role::Shell { closed: closed @ 1.. }, Some(root)) = (collider.role, collider.tree.root()) else {
        return Vec::new();
    };
    let extent = collider.tree.bounds[root as usize].at;
    let within: Vec<u32> =
        (0..).zip(&body.spots).filter(|it| Extent::of(it.1.at).meets(extent)).map(|it| it.0).collect();
    if within.is_empty() {
        return Vec::new();
    }
    let (positions, triangles): (Vec<_>, _) =
        (collider.points.iter().map(|point| point.now).collect(), &collider.net.triangles[..closed]);
    let (solid, surface) = (Winding::new(&positions, triangles), TriangleTree::new(&positions, triangles));
    let lead = |vertex: u32| {
        let place = Some(body.points[vertex as usize].now).filter(|&place| solid.contains(place))?;
        let [a, b, c] = triangles[surface.nearest(place)?.triangle as usize];
        Some(Lead(Pair { hulls: both, vertices: [vertex, a, b, c], split: 1 }))
    };
    within.into_iter().filter_map(lead).collect()
}

impl Census {
    /// Marks the points that are tangled now, and no others. The hulls' trees must be fit.
    pub fn take(hulls: &mut [Hull], meetings: &[[u32; 2]], pool: &mut ThreadPool) -> Self {
        let (mut census, mut points) = (Self::default(), Vec::new());
        let meetings: Vec<_> = meetings.iter().copied().filter(|it| hulls[it[1] as usize].role != Role::Core).collect();
        let search = Search { hulls, reach: (0.0, 0.0), only_dirty: false };
        for found in search.run(&meetings, pool, |couple, _, found| find_piercings(hulls, couple, found), |_| ()) {
            census.crossings.extend(found.crossings);
            points.extend(found.points);
        }
        census.leads = meetings.iter().flat_map(|&both| find_leads(hulls, both)).collect();
        points.extend(census.leads.iter().map(|Lead(pair)| (pair.hulls[0], pair.vertices[0])));
        hulls.iter_mut().flat_map(|hull| &mut hull.points).for_each(|point| point.tangled = false);
        for (hull, vertex) in points {
            let hull = &mut hulls[hull as usize];
            hull.points[vertex as usize].tangled = hull.is_body();
        }
        census
    }
}

/// Lifts the vertices that lie exactly on another surface off it, so that they have a side: a solid's outside, and
/// else the side that is `up`. Of two bodies, the later lies on top. Returns whether there were any.
pub(super) fn lift(
    hulls: &[Hull],
    meetings: &[[u32; 2]],
    up: DVec3,
    partners: &mut Partners,
    pool: &mut ThreadPool,
) -> bool {
    let meetings: Vec<_> = meetings.iter().copied().filter(|both| both[0] != both[1]).collect();
    let search = Search { hulls, reach: (0.0, ON_IT as f32), only_dirty: false };
    let visit = |couple, sweep, (lifts, lists): &mut (Vec<_>, _)| {
        search.pairs(couple, sweep, lists, |pair, triangle| {
            let [own, other] = pair.hulls.map(|hull| &hulls[hull as usize]);
            if pair.split == 1 && own.is_body() && Exam::new(hulls, pair).distance() < ON_IT / 2.0 {
                let normal = other.normal(triangle).normalize_or_zero();
                let is_solid = matches!(other.role, Role::Shell { closed } if (triangle as usize) < closed);
                let upward = if is_solid { normal } else { normal * normal.dot(up).signum() };
                let is_below = other.is_body() && pair.hulls[0] < pair.hulls[1];
                lifts.push(((pair.hulls[0], pair.vertices[0]), if is_below { -upward } else { upward }));
            }
        });
    };
    let mut lifts: Vec<((u32, u32), DVec3)> =
        search.run(&meetings, pool, visit, |_| ()).flat_map(|(lifts, _)| lifts).collect();
    lifts.sort_by_key(|lift| lift.0);
    for same in lifts.chunk_by(|a, b| a.0 == b.0) {
        let ((hull, vertex), away) = (same[0].0, same.iter().map(|lift| lift.1).sum::<DVec3>().normalize_or_zero());
        let owner = hulls[hull as usize].owner;
        partners[owner.kind].shift(owner.index, vertex, away * ON_IT);
    }
    !lifts.is_empty()
}
