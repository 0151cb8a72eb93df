//! Surfaces that cross each other, and the way in which to move them so that they no longer do.
//!
//! Two sheets cross along a curve, the *contour*, and neither has a side that is known to be wrong. But any move that
//! shortens the contour makes progress, and it vanishes when they are apart. This is the method of Volino and
//! Magnenat-Thalmann 2006, *Resolving surface collisions through intersection contour minimization*. It needs no
//! history, and works at borders too. A solid does have a right side, so there the way out counts for more. So it does
//! where a contour cuts a sheet in two, and the smaller part is taken to be the one that has come through (Baraff, Witkin
//! and Kass 2003, *Untangling cloth*).

use std::collections::BTreeMap;

use std::convert::identity;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use slake_geometry::solid::Sets;

use super::CollisionWorld;
use super::broad_phase::{BroadPhase, NodePair};
use super::culling::Reach;
use super::features::{Pair, piercing};
use super::mesh::{SurfaceKind, Tie};
use super::narrow_phase::{Contact, Response};
use super::tree::Aabb;
use crate::compute::ThreadPool;

/// A gradient that is much shorter than this gives no direction.
const FLAT_GRADIENT: f64 = 0.2;
/// The share that an intersection's own gradient has in its direction, beside that of its whole contour.
const OWN_SHARE: f64 = 0.5;
/// The share that both have beside the way out of a solid.
const SHARE_IN_A_SOLID: f64 = 0.2;

/// The weight that the way back has beside the gradient of the whole contour.
const BACK_SHARE: f64 = 2.0;
/// A part of a sheet with more vertices than this is not what has come through.
const LARGE_PART: usize = 1000;

/// An edge that passes through a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Intersection {
    /// The edge's and the triangle's.
    pub surfaces: [u32; 2],
    edge: [u32; 2],
    pub(super) triangle: u32,
    corners: [u32; 3],
    /// Where, in m.
    pub place: DVec3,
    /// The share of the edge up to there, and the shares of the triangle's corners.
    along: f64,
    weights: DVec3,
}

impl Intersection {
    /// The surface and vertex of the edge's ends, and then of the triangle's corners.
    pub fn addresses(&self) -> [(usize, usize); 5] {
        let ([a, b], [c, d, e], [own, other]) = (self.edge, self.corners, self.surfaces);
        [(own, a), (own, b), (other, c), (other, d), (other, e)].map(|(surface, it)| (surface as usize, it as usize))
    }
}

impl CollisionWorld<'_> {
    /// Those that have a marked vertex.
    pub fn intersections(self, pool: &mut ThreadPool) -> Vec<Intersection> {
        let broad_phase = BroadPhase { surfaces: self.surfaces, reach: Reach::within(0.0), only_marked: true };
        let visit = |leaves, _, found: &mut Vec<_>| self.intersect_leaves(leaves, found);
        broad_phase.run(|[_, other]| !other.is_round(), pool, visit, identity).flatten().collect()
    }

    fn intersect_leaves(self, NodePair { surfaces, nodes }: NodePair, found: &mut Vec<Intersection>) {
        let is_one = surfaces[0] == surfaces[1];
        for side in 0..if is_one && nodes[0] == nodes[1] { 1 } else { 2 } {
            let surfaces = [surfaces[side], surfaces[1 - side]];
            let ([own, other], leaf) = (surfaces.map(|it| self.surfaces[it as usize]), nodes[1 - side] as usize);
            for &edge in &own.tree.leaves[nodes[side] as usize].edges {
                let edge_box = Aabb::of(own.points[edge[0] as usize].at).with(own.points[edge[1] as usize].at);
                if !edge_box.overlaps(other.tree.bounds[leaf].at) {
                    continue;
                }
                let ends = edge.map(|vertex| own.vertices[vertex as usize].position);
                for &triangle in &other.tree.leaves[leaf].triangles {
                    let corners = other.mesh.triangles[triangle as usize];
                    let [a, b, c] = corners.map(|vertex| other.points[vertex as usize].at);
                    if edge_box.overlaps(Aabb::of(a).with(b).with(c))
                        && !(is_one && edge.iter().any(|end| corners.contains(end)))
                        && let Some((weights, along)) = piercing(ends, other.corners(triangle))
                        && (!is_one || own.mesh.tie([&edge, &corners]) == Tie::None)
                    {
                        let place = ends[0].lerp(ends[1], along);
                        found.push(Intersection { surfaces, edge, triangle, corners, place, along, weights });
                    }
                }
            }
        }
    }

    /// How fast the contour shortens as an intersection's edge moves against its triangle, in each direction.
    fn contour_gradient(self, intersection: &Intersection) -> DVec3 {
        let [from, to, a, b, c] =
            intersection.addresses().map(|(it, vertex)| self.surfaces[it].vertices[vertex].position);
        let (own, edge, normal) = (self.surfaces[intersection.surfaces[0] as usize], to - from, (b - a).cross(c - a));
        let of_face = |triangle: u32| {
            // The contour leaves the edge into each of its faces.
            let (face, centre) = (own.normal(triangle), own.corners(triangle).iter().sum::<DVec3>() / 3.0);
            let onward = normal.cross(face).normalize_or_zero();
            let onward = onward * onward.dot((centre - from).reject_from(edge)).signum();
            onward - normal * (onward.dot(edge) / normal.dot(edge))
        };
        own.mesh.triangles_at(&intersection.edge).map(of_face).filter(|gradient| gradient.is_finite()).sum()
    }

    /// If one side of an intersection is a solid, the way in which its edge is to move against its triangle so that the
    /// other gets outside. It is short where the two surfaces cross squarely.
    fn way_out(self, intersection: &Intersection) -> Option<DVec3> {
        let [own, other] = intersection.surfaces.map(|surface| self.surfaces[surface as usize]);
        let normal = other.normal(intersection.triangle).normalize_or_zero();
        let mut faces = own.mesh.triangles_at(&intersection.edge).peekable();
        let outward = if own.kind == SurfaceKind::Core {
            intersection.place - own.core_centre()
        } else if faces.peek().is_some_and(|&face| own.bounds_solid(face)) {
            faces.map(|face| own.normal(face).normalize_or_zero()).sum()
        } else {
            return other.bounds_solid(intersection.triangle).then_some(normal);
        };
        Some(-outward.normalize_or_zero().project_onto_normalized(normal))
    }

    /// For each end of a sheet's edge that crosses a sheet, how many vertices can be reached from it without crossing one.
    fn part_sizes(self, intersections: &[Intersection]) -> FxHashMap<(u32, u32), usize> {
        let of_sheets =
            intersections.iter().filter(|it| it.surfaces.iter().all(|&it| self.surfaces[it as usize].is_sheet()));
        let both_ways = |it: &Intersection| [(it.surfaces[0], it.edge), (it.surfaces[0], [it.edge[1], it.edge[0]])];
        let (crossed, mut sizes) = (FxHashSet::from_iter(of_sheets.clone().flat_map(both_ways)), FxHashMap::default());
        for (surface, [start, _]) in of_sheets.flat_map(both_ways) {
            let (mesh, mut part, mut seen) =
                (&self.surfaces[surface as usize].mesh, vec![start], FxHashSet::from_iter([start]));
            let (mut known, mut visited) = (None, 0);
            while let Some(&vertex) = part.get(visited).filter(|_| known.is_none() && visited < LARGE_PART) {
                (known, visited) = (sizes.get(&(surface, vertex)).copied(), visited + 1);
                let neighbours = mesh.fan(vertex).flat_map(|corner| mesh.triangles[corner as usize / 3]);
                part.extend(neighbours.filter(|&it| !crossed.contains(&(surface, [vertex, it])) && seen.insert(it)));
            }
            sizes.extend(part.into_iter().map(|vertex| ((surface, vertex), known.unwrap_or(visited))));
        }
        sizes
    }

    /// The way in which an intersection's edge is to move so that the smaller of the parts at its ends goes back.
    fn way_back(self, it: &Intersection, sizes: &FxHashMap<(u32, u32), usize>) -> Option<DVec3> {
        let [own, other] = it.surfaces.map(|surface| self.surfaces[surface as usize]);
        let [from, to] = it.edge.map(|end| sizes.get(&(it.surfaces[0], end)).copied());
        let (from, to) = from.zip(to).filter(|&(from, to)| other.is_sheet() && 2 * from.min(to) < from.max(to))?;
        let edge = own.vertices[it.edge[1] as usize].position - own.vertices[it.edge[0] as usize].position;
        (if from < to { edge } else { -edge }).project_onto(other.normal(it.triangle)).try_normalize()
    }

    /// The contacts that shorten the contours of these `intersections`.
    pub fn untangling_contacts(self, intersections: &[Intersection]) -> Vec<Contact> {
        // Each contour runs between two strips of triangles, which are found as sets of vertices.
        let (mut numbers, mut strips) = (BTreeMap::new(), Sets::default());
        let mut features = Vec::new();
        for intersection in intersections {
            let [a, b, c, d, e] = intersection.addresses().map(|it| *numbers.entry(it).or_insert_with(|| strips.add()));
            _ = (strips.join(a, b), strips.join(c, d), strips.join(c, e));
            features.push([a, c]);
        }
        let bounded = |gradient: DVec3| gradient / gradient.length().hypot(FLAT_GRADIENT);
        let gradients: Vec<DVec3> = intersections.iter().map(|it| bounded(self.contour_gradient(it))).collect();
        let mut sums = BTreeMap::<[u32; 2], DVec3>::new();
        for (feature, &gradient) in features.iter_mut().zip(&gradients) {
            let [own, other] = feature.map(|vertex| strips.lowest(vertex));
            *feature = [own, other];
            *sums.entry([own, other]).or_default() += gradient;
            *sums.entry([other, own]).or_default() -= gradient;
        }
        let (sizes, mut ways_back) = (self.part_sizes(intersections), BTreeMap::<[u32; 2], DVec3>::new());
        for (it, &[own, other]) in intersections.iter().zip(&features) {
            let back = self.way_back(it, &sizes).unwrap_or_default();
            *ways_back.entry([own, other]).or_default() += back;
            *ways_back.entry([other, own]).or_default() -= back;
        }
        let contact = |((it, strips), gradient): ((&Intersection, [u32; 2]), DVec3)| {
            let shortening = bounded(sums[&strips]) + gradient * OWN_SHARE + bounded(ways_back[&strips]) * BACK_SHARE;
            let normal = self
                .way_out(it)
                .or_else(|| self.way_to_layer(it))
                .map_or(shortening, |out| out + shortening * SHARE_IN_A_SOLID)
                .try_normalize()?
                .as_vec3();
            // A pair has four vertices, so the triangle's furthest corner is left out.
            let [first, second] = [1, 2].map(|turn| (it.weights.min_position() + turn) % 3);
            let (share, along) =
                ((it.weights[first] / (it.weights[first] + it.weights[second])) as f32, it.along as f32);
            let vertices = [it.edge[0], it.edge[1], it.corners[first], it.corners[second]];
            let (pair, weights) =
                (Pair { surfaces: it.surfaces, vertices, split: 2 }, [1.0 - along, along, -share, share - 1.0]);
            let is_free = self.vertices(&pair).iter().any(|vertex| vertex.is_free());
            is_free.then_some(Contact {
                pair,
                weights,
                normal,
                gap: 0.0,
                thickness: 0.0,
                response: Response::Untangling,
            })
        };
        intersections.iter().zip(features).zip(gradients).filter_map(contact).collect()
    }
}
