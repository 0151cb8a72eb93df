//! A hierarchy of boxes over a surface's triangles. It is built once, from the shape at the start, and refitted in
//! every collision step.
//!
//! Each node also bounds its points' *moves*, so that two nodes are compared in their relative motion, and what falls
//! as one is no nearer to itself than what lies still.

use arrayvec::ArrayVec;
use glam::{DVec3, DVec4, Vec3A};
use rustc_hash::{FxBuildHasher, FxHashMap};
use slake_geometry::adjacency::ends;
use slake_geometry::bvh::Bvh;
use slake_geometry::solid::Sets;
use slake_geometry::{bounds, parallel};

use super::mesh::Connectivity;
use crate::compute::ThreadPool;

/// Triangles in a leaf, at most.
pub(super) const LEAF: usize = 8;
pub(super) const LEAVES_A_JOB: usize = 128;

/// The indices of the bits of a `mask`, which has one for each of some boxes.
#[inline]
pub(super) fn members(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aabb {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Aabb {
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

    /// Wider by `margin` on every side.
    #[inline]
    pub fn grown(self, margin: f32) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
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
    pub fn overlaps(self, other: Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }
}

/// A vertex in single precision. In m.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SweptPoint {
    /// From the origin that all proxies share.
    pub at: Vec3A,
    /// To where it was when the collision step began.
    pub back: Vec3A,
    /// To where it will be after the next, if it keeps its velocity.
    pub ahead: Vec3A,
}

/// The boxes round each part of the [`SweptPoint`]s under a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct SweptBounds {
    pub at: Aabb,
    pub back: Aabb,
    pub ahead: Aabb,
}

impl SweptBounds {
    const EMPTY: Self = Self { at: Aabb::EMPTY, back: Aabb::EMPTY, ahead: Aabb::EMPTY };

    fn union(&self, other: &Self) -> Self {
        Self { at: self.at.union(other.at), back: self.back.union(other.back), ahead: self.ahead.union(other.ahead) }
    }

    /// The box round where it has been in the last collision step.
    #[inline]
    pub fn swept(&self) -> Aabb {
        self.at.plus(self.back.with(Vec3A::ZERO))
    }

    /// All that one of its points moves relative to one of `other`'s, in the last collision step and the next, widened
    /// by `reach` in m.
    #[inline]
    pub fn sweep(&self, other: &Self, reach: f32) -> Aabb {
        let moves = self.back.plus(other.back.reversed()).union(self.ahead.plus(other.ahead.reversed()));
        let rounding = self.at.low.abs().max(self.at.high.abs()) * (4.0 * f32::EPSILON);
        moves.with(Vec3A::ZERO).plus(Aabb { low: -rounding - reach, high: rounding + reach })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub triangles: Vec<u32>,
    /// All its triangles' vertices, with those that it represents first. They lie in the leaf itself, so that a refit
    /// reads memory in order.
    pub vertices: ArrayVec<u32, { 3 * LEAF }>,
    pub represented: usize,
    /// Those that it represents.
    pub edges: Vec<[u32; 2]>,
    /// The box round it at the start, in m.
    pub start: Aabb,
}

impl Leaf {
    fn list_features(&mut self, mesh: &Connectivity) {
        let corners = self.triangles.iter().flat_map(|triangle| 3 * triangle..3 * triangle + 3);
        self.edges = corners
            .clone()
            .filter(|&side| mesh.represents_edge(side))
            .map(|side| ends(&mesh.triangles, side))
            .collect();
        self.vertices =
            corners.clone().filter(|&it| mesh.represents_vertex(it)).map(|corner| mesh.vertex(corner)).collect();
        self.represented = self.vertices.len();
        for vertex in corners.map(|corner| mesh.vertex(corner)) {
            if !self.vertices.contains(&vertex) {
                self.vertices.push(vertex);
            }
        }
    }

    fn fit(&self, points: &[SweptPoint]) -> SweptBounds {
        let mut all = SweptBounds::EMPTY;
        for spot in self.vertices.iter().map(|&vertex| &points[vertex as usize]) {
            (all.at, all.back, all.ahead) =
                (all.at.with(spot.at), all.back.with(spot.back), all.ahead.with(spot.ahead));
        }
        all
    }
}

pub(super) struct Tree {
    pub bvh: Bvh,
    pub leaves: Vec<Leaf>,
    /// Of each node.
    pub bounds: Vec<SweptBounds>,
    /// For each node, whether a marked vertex is under it.
    pub marks: Vec<bool>,
    /// Each triangle's leaf.
    leaf_of: Vec<u32>,
}

/// A triangle, while the tree is built.
#[derive(Clone, Copy)]
struct Item {
    triangle: u32,
    /// The middle of its box, which the two halves of a quad share.
    centre: DVec3,
    /// Within its node: its piece's number, and the middle of that piece.
    piece: (u32, DVec3),
}

/// Tells each of the `items` of a `mesh` which connected piece of them it is in. Returns whether there are several.
fn find_pieces(items: &mut [Item], mesh: &Connectivity) -> bool {
    let mut pieces = Sets::new(items.len());
    let mut first_at = FxHashMap::with_capacity_and_hasher(items.len(), FxBuildHasher);
    for (index, item) in (0..).zip(&*items) {
        for vertex in mesh.triangles[item.triangle as usize] {
            pieces.join(*first_at.entry(vertex).or_insert(index), index);
        }
    }
    let (labels, count) = pieces.into_labels();
    let mut sums = vec![DVec4::ZERO; count];
    items.iter().zip(&labels).for_each(|(item, &label)| sums[label as usize] += item.centre.extend(1.0));
    for (item, label) in items.iter_mut().zip(labels) {
        item.piece = (label, sums[label as usize].truncate() / sums[label as usize].w);
    }
    count > 1
}

/// Sorts `items` into two halves, and returns the size of the first. If they are in `several` pieces, none is cut.
fn halve(items: &mut [Item], several: bool) -> usize {
    let place = |item: &Item| if several { item.piece.1 } else { item.centre };
    let (low, high) = bounds(items.iter().map(place));
    let (axis, grain) = ((high - low).max_position(), (high - low).max_element() * 1e-9 + f64::MIN_POSITIVE);
    // Rounded, so that the rows of a grid tie, and are then cut cleanly across.
    let key = |item: &Item| {
        let rounded = ((place(item) - low) / grain + 0.5).as_ivec3();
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

fn items(mesh: &Connectivity) -> Vec<Item> {
    let item = |(triangle, corners): (u32, &[u32; 3])| {
        let (low, high) = bounds(corners.map(|vertex| mesh.start_of(vertex)));
        Item { triangle, centre: low.midpoint(high), piece: (0, DVec3::ZERO) }
    };
    (0..).zip(&mesh.triangles).map(item).collect()
}

impl Tree {
    /// With `by_piece`, pieces that could move apart get subtrees of their own, at every level: the layers of a pleat
    /// are one piece in the large, and several within a small node.
    pub fn new(mesh: &Connectivity, by_piece: bool, pool: &mut ThreadPool) -> Self {
        let mut items = items(mesh);
        let halve = |items: &mut [Item]| {
            let several = by_piece && find_pieces(items, mesh);
            halve(items, several)
        };
        let is_large = items.len() > parallel::A_JOB;
        let mut build = || Bvh::in_parallel(&mut items, LEAF, halve);
        let (bvh, mut leaf_of) = (if is_large { pool.install(build) } else { build() }, vec![0; items.len()]);
        let leaves = pool.map(bvh.leaves().len(), LEAVES_A_JOB, |index| {
            let triangles = items[bvh.nodes()[index].items.clone()].iter().map(|item| item.triangle).collect();
            let (vertices, represented, edges) = Default::default();
            let mut leaf = Leaf { triangles, vertices, represented, edges, start: Aabb::EMPTY };
            leaf.triangles.sort_unstable();
            leaf.list_features(mesh);
            leaf.start = leaf.vertices.iter().map(|&it| mesh.start_of(it).as_vec3a()).fold(Aabb::EMPTY, Aabb::with);
            leaf
        });
        for (index, leaf) in (0..).zip(&leaves) {
            leaf.triangles.iter().for_each(|&triangle| leaf_of[triangle as usize] = index);
        }
        let nodes = bvh.nodes().len();
        Self { bvh, leaves, bounds: vec![SweptBounds::EMPTY; nodes], marks: vec![false; nodes], leaf_of }
    }

    pub fn leaf_of(&self, triangle: u32) -> u32 {
        self.leaf_of[triangle as usize]
    }

    /// Call after one of a triangle's vertices has split.
    pub fn tear(&mut self, mesh: &Connectivity, triangle: u32) {
        self.leaves[self.leaf_of[triangle as usize] as usize].list_features(mesh);
    }

    /// Marks the nodes above a triangle.
    pub fn mark(&mut self, triangle: u32) {
        let mut above = self.bvh.ancestors(self.leaf_of[triangle as usize] as usize);
        above.find(|&node| std::mem::replace(&mut self.marks[node], true));
    }

    /// Calls `clear` for every vertex that could be marked.
    pub fn clear_marks(&mut self, mut clear: impl FnMut(u32)) {
        self.bvh.descend(|node, _| {
            let was_marked = std::mem::take(&mut self.marks[node]);
            self.leaves.get(node).filter(|_| was_marked).inspect(|it| it.vertices.iter().for_each(|&it| clear(it)));
            was_marked
        });
    }

    /// Brings the bounds up to date, of `all` nodes or of the marked ones.
    pub fn refit(&mut self, points: &[SweptPoint], all: bool, pool: &mut ThreadPool) {
        let leaves = self.leaves.chunks(LEAVES_A_JOB).zip(self.marks.chunks(LEAVES_A_JOB));
        let jobs = leaves.zip(self.bounds.chunks_mut(LEAVES_A_JOB));
        pool.for_each_of(jobs, |((leaves, marks), bounds)| {
            let stale = leaves.iter().zip(*marks).zip(bounds.iter_mut()).filter(|((_, marked), _)| all || **marked);
            stale.for_each(|((leaf, _), bounds)| *bounds = leaf.fit(points));
        });
        self.bvh.refit(&mut self.bounds, SweptBounds::union);
    }
}
