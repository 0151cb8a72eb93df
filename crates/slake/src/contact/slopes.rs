//! Which parts of a surface cannot meet themselves, and need no search.
//!
//! A compact piece of surface whose normals all lean one way is a height field, and has no two points in one place
//! (Volino and Magnenat-Thalmann 1994, *Efficient self-collision detection on smoothly discretized surface animations
//! using geometrical shape regularity*). That settles most of a cloth, and nearly all neighbours in the fabric. A piece
//! is always judged with the triangles that fill the notches in its outline, since a pleat in those can lay one of its
//! corners over another.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use glam::{DVec3, Vec3A};
use slake_geometry::adjacency::{next, previous};
use slake_geometry::bounds;
use slake_geometry::solid::Sets;

use super::hull::{Net, Spot};
use super::tree::{Extent, LEAF, LEAVES_A_JOB, Leaf, Tree};
use crate::compute::ThreadPool;

/// Normals lean one way if none has a lower cosine than this with some direction.
const LEANING: f32 = 0.2;
/// The same for a piece with some of the border, which steep pleats can wind round on itself like a spiral stair.
const LEANING_AT_BORDER: f32 = 0.7;
/// A piece with less area than this, over its box's squared diagonal, is a ribbon, and could curl round in its plane.
const COMPACT: f64 = 0.1;

/// A triangle whose squared edges have grown more unequally than this is so distorted that a few such could wind round a
/// vertex, whatever their normals.
const DISTORTED: f32 = 2.2;

#[inline]
fn squared_edges([a, b, c]: [Vec3A; 3]) -> Vec3A {
    Vec3A::new(a.distance_squared(b), b.distance_squared(c), c.distance_squared(a))
}

/// The unit normals of a leaf's triangles, padded with the first. A distorted triangle's is zero.
#[derive(Clone, Copy)]
struct Slope {
    normals: [Vec3A; LEAF],
    /// One over each squared edge at rest, in 1/m².
    scales: [Vec3A; LEAF],
    sum: Vec3A,
    extent: Extent,
}

/// A leaf that shared a vertex with another at the start.
struct Neighbour {
    leaf: u32,
    /// Its entries in `bridges`.
    bridges: Range<u32>,
}

pub(super) struct Slopes {
    /// For each node, whether it is one compact piece with no tear or deep notch.
    plain: Vec<bool>,
    /// For each node, the least cosine with which its normals lean one way.
    leanings: Vec<f32>,
    /// For each leaf, itself included.
    neighbours: Vec<Vec<Neighbour>>,
    /// The other triangles that reach from one neighbour to another, as `LEAF` times their leaf plus their place in it.
    bridges: Vec<u32>,
    leaves: Vec<Slope>,
    /// For each node, the box round the normals of its leaves and their neighbours.
    extents: Vec<Extent>,
}

fn is_on_border(net: &Net, vertex: u32) -> bool {
    let is_open = |corner: u32| net.fan(vertex).all(|other| net.vertex(previous(other)) != net.vertex(next(corner)));
    net.fan(vertex).any(is_open)
}

/// How far the border bends round the outside at one of its vertices, in rad; zero at a corner.
fn notch(net: &Net, vertex: u32) -> f64 {
    let arm = |corner: u32| net.rest_of(net.vertex(corner)) - net.rest_of(vertex);
    let angle: f64 = net.fan(vertex).map(|corner| arm(next(corner)).angle_between(arm(previous(corner)))).sum();
    (angle - PI).max(0.0)
}

/// What decides whether a node is plain.
#[derive(Clone)]
struct Figure {
    leaves: Range<u32>,
    pieces: usize,
    /// In m².
    area: f64,
    /// In rad.
    notches: f64,
    has_border: bool,
    extent: (DVec3, DVec3),
}

impl Slopes {
    pub fn new(net: &Net, tree: &Tree) -> Self {
        let slope = |leaf: &Leaf| {
            let mut scales = [Vec3A::ZERO; LEAF];
            for (scale, &triangle) in scales.iter_mut().zip(&leaf.triangles) {
                let corners = net.triangles[triangle as usize].map(|vertex| net.rest_of(vertex));
                *scale = squared_edges(corners.map(|corner| (corner - corners[0]).as_vec3a())).recip();
            }
            Slope { normals: [Vec3A::ZERO; LEAF], scales, sum: Vec3A::ZERO, extent: Extent::EMPTY }
        };
        let mut slopes = Self {
            plain: Vec::new(),
            leanings: Vec::new(),
            neighbours: Vec::new(),
            bridges: Vec::new(),
            leaves: tree.leaves.iter().map(slope).collect(),
            extents: vec![Extent::EMPTY; tree.nodes.len()],
        };
        (0..).zip(&tree.leaves).for_each(|(index, leaf)| slopes.find_neighbours(net, tree, (index, leaf)));
        slopes.find_plain(net, tree);
        slopes
    }

    fn find_neighbours(&mut self, net: &Net, tree: &Tree, (index, leaf): (u32, &Leaf)) {
        let corners = leaf.vertices.iter().flat_map(|&vertex| net.fan(vertex));
        let mut round: Vec<(u32, u32)> = corners.map(|corner| (tree.leaf_of(corner / 3), corner / 3)).collect();
        round.sort_unstable();
        round.dedup();
        let neighbour = |same: &[(u32, u32)]| {
            let (other, first) = (same[0].0, self.bridges.len() as u32);
            let others = &tree.leaves[other as usize].vertices;
            let bridges = round.iter().filter(|&&(its_leaf, triangle)| {
                let corners = net.triangles[triangle as usize].into_iter();
                let in_either = corners.clone().filter(|it| leaf.vertices.contains(it) || others.contains(it)).count();
                let reaches = corners.clone().any(|it| others.contains(&it));
                its_leaf != index && its_leaf != other && reaches && in_either > 1
            });
            self.bridges.extend(bridges.map(|&(its_leaf, triangle)| {
                its_leaf * LEAF as u32
                    + tree.leaves[its_leaf as usize].triangles.partition_point(|&it| it < triangle) as u32
            }));
            Neighbour { leaf: other, bridges: first..self.bridges.len() as u32 }
        };
        let neighbours = round.chunk_by(|a, b| a.0 == b.0).map(neighbour).collect();
        self.neighbours.push(neighbours);
    }

    fn find_plain(&mut self, net: &Net, tree: &Tree) {
        let mut joined = Sets::new(net.triangles.len());
        // Joins a leaf's triangles to those that they touch in some `leaves`, and counts the pieces that this ends.
        let mut join = |leaf: u32, leaves: &Range<u32>| {
            let own = tree.leaves[leaf as usize].triangles.iter().copied();
            let corners = own.flat_map(|own| net.triangles[own as usize].map(|vertex| (own, vertex)));
            let touching = corners.flat_map(|(own, vertex)| net.fan(vertex).map(move |corner| (own, corner / 3)));
            touching.filter(|&(own, other)| leaves.contains(&tree.leaf_of(other)) && joined.join(own, other)).count()
        };
        let area = |&triangle: &u32| {
            let [a, b, c] = net.triangles[triangle as usize].map(|vertex| net.rest_of(vertex));
            (b - a).cross(c - a).length() / 2.0
        };
        let mut figures = Vec::<Figure>::new();
        for (index, node) in (0..).zip(&tree.nodes) {
            let figure = if let Some(children) = node.children {
                let [a, b] = children.map(|child| &figures[child as usize]);
                let adjoins = |leaf: &u32| self.neighbours[*leaf as usize].iter().any(|it| b.leaves.contains(&it.leaf));
                let ended: usize = a.leaves.clone().filter(adjoins).map(|leaf| join(leaf, &b.leaves)).sum();
                Figure {
                    leaves: a.leaves.start..b.leaves.end,
                    pieces: a.pieces + b.pieces - ended,
                    area: a.area + b.area,
                    notches: a.notches + b.notches,
                    has_border: a.has_border || b.has_border,
                    extent: (a.extent.0.min(b.extent.0), a.extent.1.max(b.extent.1)),
                }
            } else {
                let Leaf { triangles, vertices, .. } = &tree.leaves[index as usize];
                let border: Vec<u32> = vertices.iter().copied().filter(|&it| is_on_border(net, it)).collect();
                Figure {
                    leaves: index..index + 1,
                    pieces: triangles.len() - join(index, &(index..index + 1)),
                    area: triangles.iter().map(area).sum(),
                    notches: border.iter().map(|&vertex| notch(net, vertex)).sum(),
                    has_border: !border.is_empty(),
                    extent: bounds(vertices.iter().map(|&vertex| net.rest_of(vertex))),
                }
            };
            let is_compact = figure.area > COMPACT * figure.extent.0.distance_squared(figure.extent.1);
            self.plain
                .push(figure.pieces == 1 && figure.notches < FRAC_PI_2 && (is_compact || node.children.is_none()));
            self.leanings.push(if figure.has_border { LEANING_AT_BORDER } else { LEANING });
            figures.push(figure);
        }
    }

    /// Call after one of a triangle's vertices has split.
    pub fn tear(&mut self, tree: &Tree, triangle: u32) {
        tree.lineage(triangle).for_each(|node| self.plain[node] = false);
    }

    /// Brings the normals up to date, of `all` leaves or of the dirty ones.
    pub fn refit(&mut self, (net, spots): (&Net, &[Spot]), tree: &Tree, all: bool, pool: &mut ThreadPool) {
        let mut jobs: Vec<_> = (0..).step_by(LEAVES_A_JOB).zip(self.leaves.chunks_mut(LEAVES_A_JOB)).collect();
        pool.for_each(&mut jobs, |(first, slopes)| {
            for (index, slope) in (*first..).zip(slopes.iter_mut()).filter(|(index, _)| all || tree.nodes[*index].dirty)
            {
                let triangles = &tree.leaves[index].triangles;
                (slope.sum, slope.extent) = (Vec3A::ZERO, Extent::EMPTY);
                for ((&triangle, unit), scale) in triangles.iter().zip(&mut slope.normals).zip(slope.scales) {
                    let [a, b, c] = net.triangles[triangle as usize];
                    let [a, b, c] = [spots[a as usize].at, spots[b as usize].at, spots[c as usize].at];
                    let (normal, growth) = ((b - a).cross(c - a), squared_edges([a, b, c]) * scale);
                    let is_sound = growth.max_element() < DISTORTED * growth.min_element();
                    *unit = if is_sound { normal / (normal.length() + f32::MIN_POSITIVE) } else { Vec3A::ZERO };
                    (slope.sum, slope.extent) = (slope.sum + *unit, slope.extent.with(*unit));
                }
                let first = slope.normals[0];
                slope.normals[triangles.len()..].fill(first);
            }
        });
        for (index, node) in tree.nodes.iter().enumerate() {
            self.extents[index] = match node.children {
                Some([left, right]) => self.extents[left as usize].union(self.extents[right as usize]),
                None => self.neighbours[index]
                    .iter()
                    .fold(Extent::EMPTY, |all, it| all.union(self.leaves[it.leaf as usize].extent)),
            };
        }
    }

    /// Whether nothing under a node can meet anything else under it.
    #[inline]
    pub fn is_flat(&self, node: u32) -> bool {
        self.plain[node as usize] && self.leans(node, self.leanings[node as usize])
    }

    /// Whether the normals under and round a node all have at least this `cosine` with some direction.
    #[inline]
    fn leans(&self, node: u32, cosine: f32) -> bool {
        let Extent { low, high } = self.extents[node as usize];
        Vec3A::ZERO.max(low).min(high).length_squared() > cosine * cosine
    }

    /// Whether two leaves, or one twice, adjoin and cannot meet.
    #[inline]
    pub fn are_one_slope(&self, [a, b]: [u32; 2]) -> bool {
        let Some(Neighbour { bridges, .. }) = self.neighbours[a as usize].iter().find(|it| it.leaf == b) else {
            return false;
        };
        let both = [&self.leaves[a as usize], &self.leaves[b as usize]];
        let leaning = self.leanings[a as usize].max(self.leanings[b as usize]);
        let leans_along = |axis: Vec3A| {
            let least = leaning * axis.length();
            let bridge = |&it: &u32| self.leaves[it as usize / LEAF].normals[it as usize % LEAF];
            let lowest =
                |slope: &Slope| slope.normals.iter().fold(Vec3A::INFINITY, |low, it| low.min(it.dot_into_vec(axis)));
            lowest(both[0]).min(lowest(both[1])).x > least
                && self.bridges[bridges.start as usize..bridges.end as usize]
                    .iter()
                    .all(|it| bridge(it).dot(axis) > 0.0)
        };
        // If the mean normal will not do, the middle of their box may, where a few lean far from the rest.
        let Extent { low, high } = both[0].extent.union(both[1].extent);
        self.plain[a as usize]
            && self.plain[b as usize]
            && (self.leans(a, leaning) || leans_along(both[0].sum + both[1].sum) || leans_along(low + high))
    }
}
