//! Normal cones: which parts of a surface cannot collide with themselves, and need no search.
//!
//! A compact piece of surface whose normals all lie in one narrow cone is a height field, and has no two points in one
//! place (Volino and Magnenat-Thalmann 1994, *Efficient self-collision detection on smoothly discretized surface
//! animations using geometrical shape regularity*). That settles most of a cloth, and nearly all neighbours in the
//! fabric. A piece is always judged with the triangles that fill the notches in its outline, since a pleat in those can
//! lay one of its corners over another.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use glam::{DVec3, Vec3A};
use slake_geometry::adjacency::{next, previous};
use slake_geometry::bounds;
use slake_geometry::solid::Sets;

use super::mesh::Connectivity;
use super::tree::{Aabb, LEAF, LEAVES_A_JOB, Leaf, SweptPoint, Tree};
use crate::compute::ThreadPool;

/// Normals fit a cone if none has a lower cosine than this with some direction.
const LEAST_COSINE: f32 = 0.2;
/// The same for a piece with some of the border, which steep pleats can wind round on itself like a spiral stair.
const LEAST_COSINE_AT_BORDER: f32 = 0.7;
/// A piece with less area than this, over its box's squared diagonal, is a ribbon, and could curl round in its plane.
const COMPACT: f64 = 0.1;

/// A triangle whose squared edges have grown more unequally than this is so distorted that a few such could wind round
/// a vertex, whatever their normals.
const DISTORTED: f32 = 2.2;

#[inline]
fn squared_edges([a, b, c]: [Vec3A; 3]) -> Vec3A {
    Vec3A::new(a.distance_squared(b), b.distance_squared(c), c.distance_squared(a))
}

/// The unit normals of a leaf's triangles, padded with the first. A distorted triangle's is zero.
#[derive(Clone, Copy)]
struct LeafNormals {
    normals: [Vec3A; LEAF],
    /// One over each squared edge at rest, in 1/m².
    scales: [Vec3A; LEAF],
    sum: Vec3A,
    aabb: Aabb,
}

/// The leaves that shared a vertex with one at the start, itself included.
struct Neighbourhood {
    /// Each with its entries in `bridges`.
    leaves: Vec<(u32, Range<u32>)>,
    /// The other triangles that reach from it to each, as `LEAF` times their leaf plus their place in that.
    bridges: Vec<u32>,
}

impl Neighbourhood {
    fn of(mesh: &Connectivity, tree: &Tree, index: u32) -> Self {
        let (leaf, mut bridges) = (&tree.leaves[index as usize], Vec::new());
        let corners = leaf.vertices.iter().flat_map(|&vertex| mesh.fan(vertex));
        let mut round: Vec<(u32, u32)> = corners.map(|corner| (tree.leaf_of(corner / 3), corner / 3)).collect();
        round.sort_unstable();
        round.dedup();
        let neighbour = |same: &[(u32, u32)]| {
            let (other, first) = (same[0].0, bridges.len() as u32);
            let others = &tree.leaves[other as usize].vertices;
            for &(its_leaf, triangle) in round.iter().filter(|it| it.0 != index && it.0 != other) {
                let corners = mesh.triangles[triangle as usize];
                let in_either = || corners.iter().filter(|it| leaf.vertices.contains(it) || others.contains(it));
                if corners.iter().any(|it| others.contains(it)) && in_either().count() > 1 {
                    let place = tree.leaves[its_leaf as usize].triangles.partition_point(|&it| it < triangle);
                    bridges.push(its_leaf * LEAF as u32 + place as u32);
                }
            }
            (other, first..bridges.len() as u32)
        };
        Self { leaves: round.chunk_by(|a, b| a.0 == b.0).map(neighbour).collect(), bridges }
    }
}

pub(super) struct NormalCones {
    /// For each node, whether it is one compact piece with no tear or deep notch.
    plain: Vec<bool>,
    /// For each node, the least cosine with which its normals fit a cone.
    cosines: Vec<f32>,
    /// Of each leaf.
    neighbourhoods: Vec<Neighbourhood>,
    leaves: Vec<LeafNormals>,
    /// For each node, the box round the normals of its leaves and their neighbours.
    boxes: Vec<Aabb>,
}

/// How far the border bends round the outside at one of its vertices, in rad; zero at a corner.
fn notch(mesh: &Connectivity, vertex: u32) -> f64 {
    let arm = |corner: u32| mesh.start_of(mesh.vertex(corner)) - mesh.start_of(vertex);
    let angle: f64 = mesh.fan(vertex).map(|corner| arm(next(corner)).angle_between(arm(previous(corner)))).sum();
    (angle - PI).max(0.0)
}

/// What decides whether a node is plain.
#[derive(Clone)]
struct Outline {
    leaves: Range<u32>,
    pieces: usize,
    /// In m².
    area: f64,
    /// In rad.
    notches: f64,
    has_border: bool,
    aabb: (DVec3, DVec3),
}

impl NormalCones {
    pub fn new(mesh: &Connectivity, tree: &Tree, pool: &mut ThreadPool) -> Self {
        let normals_of = |leaf: &Leaf| {
            let mut scales = [Vec3A::ZERO; LEAF];
            for (scale, &triangle) in scales.iter_mut().zip(&leaf.triangles) {
                let corners = mesh.triangles[triangle as usize].map(|vertex| mesh.start_of(vertex));
                *scale = squared_edges(corners.map(|corner| (corner - corners[0]).as_vec3a())).recip();
            }
            LeafNormals { normals: [Vec3A::ZERO; LEAF], scales, sum: Vec3A::ZERO, aabb: Aabb::EMPTY }
        };
        let mut cones = Self {
            plain: Vec::new(),
            cosines: Vec::new(),
            neighbourhoods: pool.map(tree.leaves.len(), LEAVES_A_JOB, |it| Neighbourhood::of(mesh, tree, it as u32)),
            leaves: pool.map(tree.leaves.len(), LEAVES_A_JOB, |index| normals_of(&tree.leaves[index])),
            boxes: vec![Aabb::EMPTY; tree.bounds.len()],
        };
        cones.find_plain(mesh, tree, pool);
        cones
    }

    fn find_plain(&mut self, mesh: &Connectivity, tree: &Tree, pool: &mut ThreadPool) {
        let is_on_border = pool.map(mesh.start.len(), LEAF * LEAVES_A_JOB, |vertex| mesh.is_on_border(vertex as u32));
        let mut joined = Sets::new(mesh.triangles.len());
        // Joins a leaf's triangles to those that they touch in some `leaves`, and counts the pieces that this ends.
        let mut join = |leaf: u32, leaves: &Range<u32>| {
            let own = tree.leaves[leaf as usize].triangles.iter().copied();
            let corners = own.flat_map(|own| mesh.triangles[own as usize].map(|vertex| (own, vertex)));
            let touching = corners.flat_map(|(own, vertex)| mesh.fan(vertex).map(move |corner| (own, corner / 3)));
            touching.filter(|&(own, other)| leaves.contains(&tree.leaf_of(other)) && joined.join(own, other)).count()
        };
        let area = |&triangle: &u32| {
            let [a, b, c] = mesh.triangles[triangle as usize].map(|vertex| mesh.start_of(vertex));
            (b - a).cross(c - a).length() / 2.0
        };
        let mut outlines = Vec::<Outline>::new();
        for (index, node) in (0..).zip(tree.bvh.nodes()) {
            let outline = if let Some(children) = node.children {
                let [a, b] = children.map(|child| &outlines[child as usize]);
                let adjoins =
                    |leaf: &u32| self.neighbourhoods[*leaf as usize].leaves.iter().any(|it| b.leaves.contains(&it.0));
                let ended: usize = a.leaves.clone().filter(adjoins).map(|leaf| join(leaf, &b.leaves)).sum();
                Outline {
                    leaves: a.leaves.start..b.leaves.end,
                    pieces: a.pieces + b.pieces - ended,
                    area: a.area + b.area,
                    notches: a.notches + b.notches,
                    has_border: a.has_border || b.has_border,
                    aabb: (a.aabb.0.min(b.aabb.0), a.aabb.1.max(b.aabb.1)),
                }
            } else {
                let Leaf { triangles, vertices, .. } = &tree.leaves[index as usize];
                let border: Vec<u32> = vertices.iter().copied().filter(|&it| is_on_border[it as usize]).collect();
                Outline {
                    leaves: index..index + 1,
                    pieces: triangles.len() - join(index, &(index..index + 1)),
                    area: triangles.iter().map(area).sum(),
                    notches: border.iter().map(|&vertex| notch(mesh, vertex)).sum(),
                    has_border: !border.is_empty(),
                    aabb: bounds(vertices.iter().map(|&vertex| mesh.start_of(vertex))),
                }
            };
            let is_compact = outline.area > COMPACT * outline.aabb.0.distance_squared(outline.aabb.1);
            self.plain
                .push(outline.pieces == 1 && outline.notches < FRAC_PI_2 && (is_compact || node.children.is_none()));
            self.cosines.push(if outline.has_border { LEAST_COSINE_AT_BORDER } else { LEAST_COSINE });
            outlines.push(outline);
        }
    }

    /// Call after one of a triangle's vertices has split.
    pub fn tear(&mut self, tree: &Tree, triangle: u32) {
        tree.bvh.ancestors(tree.leaf_of(triangle) as usize).for_each(|node| self.plain[node] = false);
    }

    /// Brings the normals up to date, of `all` leaves or of the marked ones.
    pub fn refit(
        &mut self,
        (mesh, points): (&Connectivity, &[SweptPoint]),
        tree: &Tree,
        all: bool,
        pool: &mut ThreadPool,
    ) {
        let jobs = (0..).step_by(LEAVES_A_JOB).zip(self.leaves.chunks_mut(LEAVES_A_JOB));
        pool.for_each_of(jobs, |(first, cones)| {
            for (index, normals_of) in (*first..).zip(cones.iter_mut()).filter(|(index, _)| all || tree.marks[*index]) {
                let triangles = &tree.leaves[index].triangles;
                (normals_of.sum, normals_of.aabb) = (Vec3A::ZERO, Aabb::EMPTY);
                for ((&triangle, unit), scale) in triangles.iter().zip(&mut normals_of.normals).zip(normals_of.scales) {
                    let [a, b, c] = mesh.triangles[triangle as usize];
                    let [a, b, c] = [points[a as usize].at, points[b as usize].at, points[c as usize].at];
                    let (normal, growth) = ((b - a).cross(c - a), squared_edges([a, b, c]) * scale);
                    let is_sound = growth.max_element() < DISTORTED * growth.min_element();
                    *unit = if is_sound { normal / (normal.length() + f32::MIN_POSITIVE) } else { Vec3A::ZERO };
                    (normals_of.sum, normals_of.aabb) = (normals_of.sum + *unit, normals_of.aabb.with(*unit));
                }
                let first = normals_of.normals[0];
                normals_of.normals[triangles.len()..].fill(first);
            }
        });
        let Self { neighbourhoods, leaves, boxes, .. } = self;
        let round = |leaf: usize| neighbourhoods[leaf].leaves.iter().map(|it| it.0 as usize);
        let box_of = |leaf| round(leaf).fold(Aabb::EMPTY, |all, it| all.union(leaves[it].aabb));
        if all {
            boxes[..leaves.len()].copy_from_slice(&pool.map_scratch(leaves.len(), 4 * LEAVES_A_JOB, box_of));
        } else {
            (0..leaves.len()).filter(|&leaf| tree.marks[leaf]).flat_map(round).for_each(|it| boxes[it] = box_of(it));
        }
        tree.bvh.refit(boxes, |left, right| left.union(*right));
    }

    /// Whether nothing under a node can meet anything else under it.
    #[inline]
    pub fn is_flat(&self, node: u32) -> bool {
        self.plain[node as usize] && self.fits_cone(node, self.cosines[node as usize])
    }

    /// Whether the normals under and round a node all have at least this `cosine` with some direction.
    #[inline]
    fn fits_cone(&self, node: u32, cosine: f32) -> bool {
        let Aabb { low, high } = self.boxes[node as usize];
        Vec3A::ZERO.max(low).min(high).length_squared() > cosine * cosine
    }

    /// Whether two leaves, or one twice, adjoin and cannot meet.
    #[inline]
    pub fn are_flat_together(&self, [a, b]: [u32; 2]) -> bool {
        let Neighbourhood { leaves, bridges } = &self.neighbourhoods[a as usize];
        let Some((_, between)) = leaves.iter().find(|it| it.0 == b) else { return false };
        let both = [&self.leaves[a as usize], &self.leaves[b as usize]];
        let cosine = self.cosines[a as usize].max(self.cosines[b as usize]);
        let fits_cone_about = |axis: Vec3A| {
            let least = cosine * axis.length();
            let bridge = |&it: &u32| self.leaves[it as usize / LEAF].normals[it as usize % LEAF];
            let lowest = |normals_of: &LeafNormals| {
                normals_of.normals.iter().fold(Vec3A::INFINITY, |low, it| low.min(it.dot_into_vec(axis)))
            };
            lowest(both[0]).min(lowest(both[1])).x > least
                && bridges[between.start as usize..between.end as usize].iter().all(|it| bridge(it).dot(axis) > 0.0)
        };
        // If the mean normal will not do, the middle of their box may, where a few lean far from the rest.
        let Aabb { low, high } = both[0].aabb.union(both[1].aabb);
        self.plain[a as usize]
            && self.plain[b as usize]
            && (self.fits_cone(a, cosine) || fits_cone_about(both[0].sum + both[1].sum) || fits_cone_about(low + high))
    }
}
