//! A hierarchy of boxes over a hull's triangles. It is built once, from the rest shape, and refitted in every round.
//!
//! Each node also bounds its points' *moves*, so that two nodes are compared in their relative motion, and what falls
//! as one is no nearer to itself than what lies still.

use std::ops::Range;

use glam::{DVec3, Vec3A};
use slake_geometry::adjacency::ends;
use slake_geometry::bounds;
use slake_geometry::solid::Sets;

use super::hull::{Net, Spot};
use super::partner::Role;
use crate::compute::ThreadPool;

/// Triangles in a leaf, at most.
pub(super) const LEAF: usize = 8;
pub(super) const LEAVES_A_JOB: usize = 128;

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
}

impl Bounds {
    const EMPTY: Self = Self { at: Extent::EMPTY, back: Extent::EMPTY, ahead: Extent::EMPTY };

    fn union(&self, other: &Self) -> Self {
        Self { at: self.at.union(other.at), back: self.back.union(other.back), ahead: self.ahead.union(other.ahead) }
    }

    /// The box round where it has been in the last round.
    #[inline]
    pub fn swept(&self) -> Extent {
        self.at.plus(self.back.with(Vec3A::ZERO))
    }

    /// All that one of its points moves relative to one of `other`'s, in the last round and the next, widened by
    /// `reach` in m.
    #[inline]
    pub fn sweep(&self, other: &Self, reach: f32) -> Extent {
        let moves = self.back.plus(other.back.reversed()).union(self.ahead.plus(other.ahead.reversed()));
        let rounding = self.at.low.abs().max(self.at.high.abs()) * (4.0 * f32::EPSILON);
        moves.with(Vec3A::ZERO).plus(Extent { low: -rounding - reach, high: rounding + reach })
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

    fn fit(&self, spots: &[Spot]) -> Bounds {
        let mut all = Bounds::EMPTY;
        for spot in self.vertices.iter().map(|&vertex| &spots[vertex as usize]) {
            (all.at, all.back, all.ahead) =
                (all.at.with(spot.at), all.back.with(spot.back), all.ahead.with(spot.ahead));
        }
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
    /// Whether a repair has just moved one of its points.
    pub dirty: bool,
}

/// Leaves are the first nodes, and a node comes after its children.
#[derive(Default)]
pub(super) struct Tree {
    pub leaves: Vec<Leaf>,
    pub nodes: Vec<Node>,
    pub bounds: Vec<Bounds>,
    /// Each triangle's leaf.
    leaf_of: Vec<u32>,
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
    (0..).zip(&net.rest).for_each(|(vertex, place)| sums[pieces.lowest(vertex) as usize] += place.extend(1.0));
    let item = |(triangle, corners): (u32, &[u32; 3])| {
        let (low, high) = bounds(corners.map(|vertex| net.rest_of(vertex)));
        let leader = if by_piece { pieces.lowest(corners[0]) } else { 0 };
        let sum = sums[leader as usize];
        Item { triangle, centre: low.midpoint(high), piece: (leader, sum.truncate() / sum.w) }
    };
    (0..).zip(&net.triangles).map(item).collect()
}

impl Tree {
    pub fn new(net: &Net, role: Role) -> Self {
        let (mut items, mut ranges) = (items(net, matches!(role, Role::Body { .. })), Vec::new());
        if items.is_empty() {
            return Self::default();
        }
        divide(&mut items, 0..net.triangles.len(), &mut ranges);
        let leaf_count = ranges.iter().filter(|(_, middle)| middle.is_none()).count();
        let (nodes, leaf_of) = (vec![Node::default(); leaf_count], vec![0; items.len()]);
        let mut tree = Self { nodes, leaf_of, ..Self::default() };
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
        tree
    }

    /// `None` if it has no triangles.
    pub fn root(&self) -> Option<u32> {
        (self.nodes.len() as u32).checked_sub(1)
    }

    pub fn leaf_of(&self, triangle: u32) -> u32 {
        self.leaf_of[triangle as usize]
    }

    /// The leaf of a triangle, and all nodes above it.
    pub fn lineage(&self, triangle: u32) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.leaf_of(triangle)), |&node| self.nodes[node as usize].parent)
            .map(|node| node as usize)
    }

    /// Call after one of a triangle's vertices has split.
    pub fn tear(&mut self, net: &Net, triangle: u32) {
        self.leaves[self.leaf_of[triangle as usize] as usize].list_features(net);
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

    /// Brings the bounds up to date, of `all` nodes or of the dirty ones.
    pub fn refit(&mut self, spots: &[Spot], all: bool, pool: &mut ThreadPool) {
        let leaves = self.leaves.chunks(LEAVES_A_JOB).zip(self.nodes.chunks(LEAVES_A_JOB));
        let mut jobs: Vec<_> = leaves.zip(self.bounds.chunks_mut(LEAVES_A_JOB)).collect();
        pool.for_each(&mut jobs, |((leaves, nodes), bounds)| {
            let stale = leaves.iter().zip(*nodes).zip(bounds.iter_mut()).filter(|((_, node), _)| all || node.dirty);
            stale.for_each(|((leaf, _), bounds)| *bounds = leaf.fit(spots));
        });
        for (index, node) in self.nodes.iter().enumerate().skip(self.leaves.len()) {
            if let Some([left, right]) = node.children.filter(|_| all || node.dirty) {
                self.bounds[index] = self.bounds[left as usize].union(&self.bounds[right as usize]);
            }
        }
    }
}
