//! A hierarchy of boxes over a hull's triangles. It is built once, from the rest shape, and refitted in every round.
//!
//! Each node also bounds its points' *moves*, so that two nodes are compared in their relative motion, and what falls
//! as one is no nearer to itself than what lies still. And it bounds its normals: a compact piece of surface whose
//! normals all lean one way cannot meet itself (Volino and Magnenat-Thalmann 1994, *Efficient self-collision
//! detection on smoothly discretized surface animations using geometrical shape regularity*).

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use glam::{DVec3, Vec3A};
use slake_geometry::adjacency::{ends, next, previous};
use slake_geometry::bounds;

use super::hull::{Net, Spot};
use super::partner::Role;
use super::sets::Sets;
use crate::compute::Team;

/// Triangles in a leaf, at most.
pub(super) const LEAF: usize = 8;
/// Normals lean one way if none has a lower cosine than this with some direction.
const LEANING: f32 = 0.2;
/// A piece with less area than this, over its box's squared diagonal, is a ribbon, and could curl round in its plane.
const COMPACT: f64 = 0.1;
const LEAVES_A_JOB: usize = 128;

/// A box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Extent {
    pub const EMPTY: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    #[inline]
    pub fn of(point: Vec3A) -> Self {
        Self { low: point, high: point }
    }

    #[inline]
    pub fn with(self, point: Vec3A) -> Self {
        self.union(Self::of(point))
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// All sums of one of its points and one of `other`'s.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    #[inline]
    pub fn reversed(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }
}

/// What holds for all that is under a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub at: Extent,
    back: Extent,
    ahead: Extent,
    normals: Extent,
}

impl Bounds {
    const EMPTY: Self = Self { at: Extent::EMPTY, back: Extent::EMPTY, ahead: Extent::EMPTY, normals: Extent::EMPTY };

    fn union(&self, other: &Self) -> Self {
        Self {
            at: self.at.union(other.at),
            back: self.back.union(other.back),
            ahead: self.ahead.union(other.ahead),
            normals: self.normals.union(other.normals),
        }
    }

    /// All that one of its points moves relative to one of `other`'s, in the last round and the next, widened by
    /// `reach` in m.
    #[inline]
    pub fn sweep(&self, other: &Self, reach: f32) -> Extent {
        let moves = self.back.plus(other.back.reversed()).union(self.ahead.plus(other.ahead.reversed()));
        let rounding = self.at.low.abs().max(self.at.high.abs()) * (4.0 * f32::EPSILON);
        moves.with(Vec3A::ZERO).plus(Extent { low: -rounding - reach, high: rounding + reach })
    }

    /// Whether its normals are sure to lean one way.
    #[inline]
    pub fn is_flat(&self) -> bool {
        Vec3A::ZERO.max(self.normals.low).min(self.normals.high).length_squared() > LEANING * LEANING
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Leaf {
    pub triangles: Vec<u32>,
    /// All its triangles' vertices, with those that it answers for first.
    pub vertices: Vec<u32>,
    pub owned_vertices: usize,
    /// Those that it answers for.
    pub edges: Vec<[u32; 2]>,
    /// The leaves with which it shared a vertex at the start.
    neighbours: Vec<u32>,
    /// Its triangles' unit normals, padded with the first, and their sum, if the hull can meet itself.
    normals: [Vec3A; LEAF],
    slope: Vec3A,
}

impl Leaf {
    fn list_features(&mut self, net: &Net) {
        let corners = self.triangles.iter().flat_map(|triangle| 3 * triangle..3 * triangle + 3);
        self.edges =
            corners.clone().filter(|&side| net.owns_edge(side)).map(|side| ends(&net.triangles, side)).collect();
        self.vertices = corners.clone().filter(|&it| net.owns_vertex(it)).map(|corner| net.vertex(corner)).collect();
        self.owned_vertices = self.vertices.len();
        for vertex in corners.map(|corner| net.vertex(corner)) {
            if !self.vertices.contains(&vertex) {
                self.vertices.push(vertex);
            }
        }
    }

    fn fit(&mut self, net: &Net, spots: &[Spot], with_normals: bool) -> Bounds {
        let mut all = Bounds::EMPTY;
        for spot in self.vertices.iter().map(|&vertex| &spots[vertex as usize]) {
            (all.at, all.back, all.ahead) =
                (all.at.with(spot.at), all.back.with(spot.back), all.ahead.with(spot.ahead));
        }
        self.slope = Vec3A::ZERO;
        for (&triangle, unit) in self.triangles.iter().zip(&mut self.normals).filter(|_| with_normals) {
            let [a, b, c] = net.triangles[triangle as usize].map(|vertex| spots[vertex as usize].at);
            let normal = (b - a).cross(c - a);
            *unit = normal / (normal.length() + f32::MIN_POSITIVE);
            (all.normals, self.slope) = (all.normals.with(*unit), self.slope + *unit);
        }
        let first = self.normals[0];
        self.normals[self.triangles.len()..].fill(first);
        all
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    /// `None` for a leaf.
    pub children: Option<[u32; 2]>,
    parent: Option<u32>,
    /// How many triangles are under it.
    pub size: u32,
    /// Whether it is one compact piece with no tear or notch, which cannot meet itself while it is flat.
    pub plain: bool,
    /// Whether a repair has just moved one of its points.
    pub dirty: bool,
}

/// Leaves are the first nodes, and a node comes after its children.
#[derive(Default)]
pub(super) struct Tree {
    pub leaves: Vec<Leaf>,
    pub nodes: Vec<Node>,
    pub bounds: Vec<Bounds>,
    /// Whether points have moved since the bounds were fitted.
    pub unfit: bool,
    /// Each triangle's leaf.
    leaf_of: Vec<u32>,
    with_normals: bool,
}

/// A triangle, while the tree is built.
#[derive(Clone, Copy)]
struct Item {
    triangle: u32,
    /// The middle of its box, which the two halves of a quad share.
    centre: DVec3,
    /// Its piece's number, and the middle of that piece.
    piece: (u32, DVec3),
}

/// Sorts `items` into two halves, and returns the size of the first. Whole pieces part before any is cut.
fn halve(items: &mut [Item]) -> usize {
    let several = items.iter().any(|item| item.piece.0 != items[0].piece.0);
    let place = |item: &Item| if several { item.piece.1 } else { item.centre };
    let (low, high) = bounds(items.iter().map(place));
    let (axis, grain) = ((high - low).max_position(), (high - low).max_element() * 1e-9 + f64::MIN_POSITIVE);
    // Rounded, so that the rows of a grid tie, and are then cut cleanly across.
    let key = |item: &Item| {
        let rounded = ((place(item) - low) / grain).round().as_i64vec3();
        ([0, 1, 2].map(|turn| rounded[(axis + turn) % 3]), item.piece.0, item.triangle)
    };
    let half = (items.len() / 2).next_multiple_of(LEAF).min(items.len() - 1);
    if !several {
        items.select_nth_unstable_by_key(half, key);
        return half;
    }
    items.sort_unstable_by_key(key);
    let borders = (1..items.len()).filter(|&index| items[index - 1].piece.0 != items[index].piece.0);
    borders.min_by_key(|index| index.abs_diff(items.len() / 2)).unwrap_or(half)
}

/// Splits `range` of `items` until it is in leaves, and lists the ranges of all nodes, children first.
fn divide(items: &mut [Item], range: Range<usize>, ranges: &mut Vec<(Range<usize>, Option<usize>)>) {
    let middle = (range.len() > LEAF).then(|| range.start + halve(&mut items[range.clone()]));
    if let Some(middle) = middle {
        divide(items, range.start..middle, ranges);
        divide(items, middle..range.end, ranges);
    }
    ranges.push((range, middle));
}

fn items(net: &Net, by_piece: bool) -> Vec<Item> {
    let mut pieces = Sets::new(net.rest.len());
    for &[a, b, c] in net.triangles.iter().filter(|_| by_piece) {
        pieces.join(a, b);
        pieces.join(a, c);
    }
    let mut sums = vec![glam::DVec4::ZERO; net.rest.len()];
    (0..).zip(&net.rest).for_each(|(vertex, place)| sums[pieces.leader(vertex) as usize] += place.extend(1.0));
    let item = |(triangle, corners): (u32, &[u32; 3])| {
        let (low, high) = bounds(corners.map(|vertex| net.rest_of(vertex)));
        let leader = if by_piece { pieces.leader(corners[0]) } else { 0 };
        let sum = sums[leader as usize];
        Item { triangle, centre: low.midpoint(high), piece: (leader, sum.truncate() / sum.w) }
    };
    (0..).zip(&net.triangles).map(item).collect()
}

/// How far the border bends round the outside at a vertex, in rad; zero inside the surface and at a corner.
fn notch(net: &Net, vertex: u32) -> f64 {
    let arm = |corner: u32| net.rest_of(net.vertex(corner)) - net.rest_of(vertex);
    let is_open = |corner: u32| net.fan(vertex).all(|other| net.vertex(previous(other)) != net.vertex(next(corner)));
    if !net.fan(vertex).any(is_open) {
        return 0.0;
    }
    let angle: f64 = net.fan(vertex).map(|corner| arm(next(corner)).angle_between(arm(previous(corner)))).sum();
    (angle - PI).max(0.0)
}

/// What decides whether a node is plain.
#[derive(Clone, Copy)]
struct Figure {
    pieces: usize,
    /// In m².
    area: f64,
    /// In rad.
    notches: f64,
    extent: (DVec3, DVec3),
}

impl Tree {
    pub fn new(net: &Net, role: Role) -> Self {
        let with_normals = role == Role::Body { meets_itself: true };
        let (mut items, mut ranges) = (items(net, matches!(role, Role::Body { .. })), Vec::new());
        if items.is_empty() {
            return Self::default();
        }
        divide(&mut items, 0..net.triangles.len(), &mut ranges);
        let leaf_count = ranges.iter().filter(|(_, middle)| middle.is_none()).count();
        let (nodes, leaf_of) = (vec![Node::default(); leaf_count], vec![0; items.len()]);
        let mut tree = Self { nodes, leaf_of, with_normals, unfit: true, ..Self::default() };
        let mut finished = Vec::new();
        for (range, middle) in ranges {
            let children = middle.map(|_| [finished[finished.len() - 2], finished[finished.len() - 1]]);
            let node = Node { children, size: range.len() as u32, ..Node::default() };
            if let Some(children) = children {
                children.iter().for_each(|&child| tree.nodes[child as usize].parent = Some(tree.nodes.len() as u32));
                finished.splice(finished.len() - 2.., [tree.nodes.len() as u32]);
                tree.nodes.push(node);
            } else {
                let mut leaf =
                    Leaf { triangles: items[range].iter().map(|it| it.triangle).collect(), ..Leaf::default() };
                leaf.triangles.sort_unstable();
                leaf.triangles.iter().for_each(|&triangle| tree.leaf_of[triangle as usize] = tree.leaves.len() as u32);
                leaf.list_features(net);
                finished.push(tree.leaves.len() as u32);
                tree.nodes[tree.leaves.len()] = node;
                tree.leaves.push(leaf);
            }
        }
        tree.bounds = vec![Bounds::EMPTY; tree.nodes.len()];
        if with_normals {
            tree.find_plain(net);
        }
        tree
    }

    fn find_plain(&mut self, net: &Net) {
        for leaf in &mut self.leaves {
            let corners = leaf.vertices.iter().flat_map(|&vertex| net.fan(vertex));
            leaf.neighbours = corners.map(|corner| self.leaf_of[corner as usize / 3]).collect();
            leaf.neighbours.sort_unstable();
            leaf.neighbours.dedup();
            leaf.neighbours.shrink_to_fit();
        }
        let (mut figures, mut spans) = (Vec::<Figure>::new(), Vec::<Range<u32>>::new());
        let mut joined = Sets::new(net.triangles.len());
        // Joins a leaf's triangles to those that they touch in some `leaves`, and counts the pieces that this ends.
        let mut join = |leaf: &Leaf, leaves: &Range<u32>| {
            let sides = leaf.triangles.iter().flat_map(|&own| net.triangles[own as usize].map(|vertex| (own, vertex)));
            let touching = sides.flat_map(|(own, vertex)| net.fan(vertex).map(move |corner| (own, corner / 3)));
            touching
                .filter(|&(own, other)| leaves.contains(&self.leaf_of[other as usize]) && joined.join(own, other))
                .count()
        };
        for (index, node) in (0..).zip(&mut self.nodes) {
            let (figure, span) = if let Some(children) = node.children {
                let ([a, b], [left, right]) =
                    (children.map(|it| figures[it as usize]), children.map(|it| spans[it as usize].clone()));
                let on_border = left.clone().map(|leaf| &self.leaves[leaf as usize]);
                let on_border = on_border.filter(|leaf| leaf.neighbours.iter().any(|other| right.contains(other)));
                let pieces = a.pieces + b.pieces - on_border.map(|leaf| join(leaf, &right)).sum::<usize>();
                let extent = (a.extent.0.min(b.extent.0), a.extent.1.max(b.extent.1));
                (
                    Figure { pieces, area: a.area + b.area, notches: a.notches + b.notches, extent },
                    left.start..right.end,
                )
            } else {
                let leaf = &self.leaves[index as usize];
                let area = |&triangle: &u32| {
                    let [a, b, c] = net.triangles[triangle as usize].map(|vertex| net.rest_of(vertex));
                    (b - a).cross(c - a).length() / 2.0
                };
                let figure = Figure {
                    pieces: leaf.triangles.len() - join(leaf, &(index..index + 1)),
                    area: leaf.triangles.iter().map(area).sum(),
                    notches: leaf.vertices.iter().map(|&vertex| notch(net, vertex)).sum(),
                    extent: bounds(leaf.vertices.iter().map(|&vertex| net.rest_of(vertex))),
                };
                (figure, index..index + 1)
            };
            let is_compact =
                node.children.is_none() || figure.area > COMPACT * figure.extent.0.distance_squared(figure.extent.1);
            node.plain = figure.pieces == 1 && figure.notches < FRAC_PI_2 && is_compact;
            figures.push(figure);
            spans.push(span);
        }
    }

    /// Whether two leaves, or one twice, adjoin and all their normals lean one way.
    #[inline]
    pub fn are_one_slope(&self, [a, b]: [u32; 2]) -> bool {
        let both = [&self.leaves[a as usize], &self.leaves[b as usize]];
        if !both[0].neighbours.contains(&b) {
            return false;
        }
        let lowest = |axis: Vec3A| {
            let heights = both.map(|leaf| leaf.normals.iter().fold(Vec3A::INFINITY, |least, it| least.min(it.dot_into_vec(axis))));
            heights[0].min(heights[1]).x
        };
        // If the mean normal will not do, the middle of their box may, where a few lean far from the rest.
        let Extent { low, high } = self.bounds[a as usize].normals.union(self.bounds[b as usize].normals);
        [both[0].slope + both[1].slope, low + high].into_iter().any(|axis| lowest(axis) > LEANING * axis.length())
    }

    /// `None` if it has no triangles.
    pub fn root(&self) -> Option<u32> {
        (self.nodes.len() as u32).checked_sub(1)
    }

    /// The leaf of a triangle, and all nodes above it.
    fn lineage(&self, triangle: u32) -> Vec<usize> {
        let leaf = self.leaf_of[triangle as usize];
        std::iter::successors(Some(leaf), |&node| self.nodes[node as usize].parent).map(|node| node as usize).collect()
    }

    /// Call after one of a triangle's vertices has split.
    pub fn tear(&mut self, net: &Net, triangle: u32) {
        self.leaves[self.leaf_of[triangle as usize] as usize].list_features(net);
        self.lineage(triangle).into_iter().for_each(|node| self.nodes[node].plain = false);
    }

    /// Marks a triangle as moved by a repair.
    pub fn soil(&mut self, triangle: u32) {
        let mut node = Some(self.leaf_of[triangle as usize]);
        while let Some(clean) = node.map(|node| &mut self.nodes[node as usize]).filter(|node| !node.dirty) {
            (clean.dirty, node) = (true, clean.parent);
        }
    }

    pub fn clean(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.dirty = false);
    }

    /// Brings the bounds up to date: all of them if it is unfit, and else the dirty ones.
    pub fn refit(&mut self, net: &Net, spots: &[Spot], team: &mut Team) {
        let all = std::mem::take(&mut self.unfit);
        if !all && !self.nodes.last().is_some_and(|root| root.dirty) {
            return;
        }
        let leaves = self.leaves.chunks_mut(LEAVES_A_JOB).zip(self.nodes.chunks(LEAVES_A_JOB));
        let mut jobs: Vec<_> = leaves.zip(self.bounds.chunks_mut(LEAVES_A_JOB)).collect();
        team.for_each(&mut jobs, |((leaves, nodes), bounds)| {
            for ((leaf, _), bounds) in leaves.iter_mut().zip(*nodes).zip(bounds.iter_mut()).filter(|it| all || it.0.1.dirty)
            {
                *bounds = leaf.fit(net, spots, self.with_normals);
            }
        });
        for (index, node) in self.nodes.iter().enumerate().skip(self.leaves.len()) {
            if let Some([left, right]) = node.children.filter(|_| all || node.dirty) {
                self.bounds[index] = self.bounds[left as usize].union(&self.bounds[right as usize]);
            }
        }
    }
}
