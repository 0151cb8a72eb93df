//! Finds the features that are near each other, by descending two trees at once.
//!
//! The top of the descent is cut into a list of jobs that does not depend on the number of threads, and their
//! findings are joined in that order.

use super::hull::Hull;
use super::pair::Pair;
use super::partner::Role;
use super::sieve::Reach;
use super::tree::{Extent, LEAF};
use crate::compute::ThreadPool;

/// The descent is shared out once it has this many branches.
const JOBS: usize = 48;

/// A node in each of two hulls, or one node twice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Couple {
    pub hulls: [u32; 2],
    pub nodes: [u32; 2],
}

pub(super) struct Search<'a> {
    pub hulls: &'a [Hull],
    pub reach: Reach,
    /// Whether to look only where a repair has moved something.
    pub only_dirty: bool,
}

/// A leaf's features that are near another leaf, with their boxes side by side.
struct Shortlist<T, const N: usize> {
    items: [T; N],
    extents: [Extent; N],
    len: usize,
}

impl<T: Copy + Default, const N: usize> Default for Shortlist<T, N> {
    fn default() -> Self {
        Self { items: [T::default(); N], extents: [Extent::EMPTY; N], len: 0 }
    }
}

impl<T: Copy, const N: usize> Shortlist<T, N> {
    /// Keeps those of `items` that meet `window`.
    #[inline]
    fn fill(&mut self, items: impl Iterator<Item = (T, Extent)>, window: Extent) {
        let mut len = 0;
        for (item, extent) in items {
            (self.items[len], self.extents[len]) = (item, extent);
            len += usize::from(extent.meets(window));
        }
        self.len = len;
    }

    /// Those that meet `window`, and pass a `test`.
    #[inline]
    fn meeting(&self, window: Extent, test: impl Fn(T) -> bool) -> impl Iterator<Item = T> {
        let mut mask = 0_u32;
        for (&item, extent) in self.items[..self.len].iter().zip(&self.extents).rev() {
            mask = mask << 1 | u32::from(extent.meets(window) & test(item));
        }
        std::iter::from_fn(move || {
            let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(self.items[index])
        })
    }
}

/// A job's working memory for [`Search::pairs`].
#[derive(Default)]
pub(super) struct Shortlists {
    vertices: Shortlist<u32, { 3 * LEAF }>,
    /// Each with its number last.
    triangles: Shortlist<[u32; 4], LEAF>,
    edges: [Shortlist<[u32; 2], { 3 * LEAF }>; 2],
}

impl Search<'_> {
    /// Calls `visit` for each couple of leaves that may be within reach, with the box by which the first's features
    /// must be widened to show that. Returns what each job gathered, after `finish`.
    pub fn run<T: Default + Send>(
        &self,
        meetings: &[[u32; 2]],
        pool: &mut ThreadPool,
        visit: impl Fn(Couple, Extent, &mut T) + Sync,
        finish: impl Fn(&mut T) + Sync,
    ) -> impl Iterator<Item = T> {
        let root = |hull: u32| self.hulls[hull as usize].tree.root();
        let mut front: Vec<Couple> = meetings
            .iter()
            .filter_map(|&hulls| Some(Couple { hulls, nodes: [root(hulls[0])?, root(hulls[1])?] }))
            .collect();
        let mut leaves = Vec::new();
        while !front.is_empty() && front.len() + leaves.len() < JOBS {
            let mut deeper = Vec::new();
            leaves.extend(front.iter().filter(|&&couple| self.open(couple, &mut deeper).is_some()));
            front = deeper;
        }
        let mut jobs: Vec<_> = leaves.into_iter().chain(front).map(|couple| (couple, T::default())).collect();
        pool.for_each(&mut jobs, |(couple, found)| {
            let mut stack = vec![*couple];
            while let Some(couple) = stack.pop() {
                if let Some(sweep) = self.open(couple, &mut stack) {
                    visit(couple, sweep, found);
                }
            }
            finish(found);
        });
        jobs.into_iter().map(|(_, found)| found)
    }

    /// Drops a couple, or adds its children to `deeper`, or returns its sweep if it is of two leaves.
    #[inline]
    fn open(&self, Couple { hulls, nodes: [a, b] }: Couple, deeper: &mut Vec<Couple>) -> Option<Extent> {
        let [first, second] = hulls.map(|hull| &self.hulls[hull as usize]);
        let (node, other) = (&first.tree.nodes[a as usize], &second.tree.nodes[b as usize]);
        let (bounds, others) = (&first.tree.bounds[a as usize], &second.tree.bounds[b as usize]);
        let sweep = bounds.sweep(others, (first.radii[1] + second.radii[1]) * self.reach.0 + self.reach.1);
        if !bounds.at.plus(sweep).meets(others.at) || (self.only_dirty && !node.dirty && !other.dirty) {
            return None;
        }
        let mut descend = |nodes| deeper.push(Couple { hulls, nodes });
        let (same_hull, slopes) = (hulls[0] == hulls[1], first.slopes.as_ref().filter(|_| hulls[0] == hulls[1]));
        match (node.children, other.children) {
            (Some(_), _) if a == b && slopes.is_some_and(|slopes| slopes.is_flat(a)) => {}
            (Some([left, right]), _) if same_hull && a == b => {
                [[left; 2], [right; 2], [left, right]].into_iter().for_each(descend)
            }
            (Some(children), Some(_)) if node.size >= other.size => {
                children.into_iter().for_each(|it| descend([it, b]))
            }
            (Some(children), None) => children.into_iter().for_each(|child| descend([child, b])),
            (_, Some(children)) => children.into_iter().for_each(|child| descend([a, child])),
            (None, None) if slopes.is_some_and(|slopes| slopes.are_one_slope([a, b])) => {}
            (None, None) => return Some(sweep),
        }
        None
    }

    /// Calls `visit` for each pair of two leaves whose boxes are within `sweep`, and that share no vertex. For a
    /// vertex and a triangle it also gets that triangle's number.
    #[inline]
    pub fn pairs(&self, couple: Couple, sweep: Extent, lists: &mut Shortlists, mut visit: impl FnMut(Pair, u32)) {
        let Couple { hulls, nodes } = couple;
        let (two_hulls, same_leaf) = (hulls[0] != hulls[1], hulls[0] == hulls[1] && nodes[0] == nodes[1]);
        let both = [&self.hulls[hulls[0] as usize], &self.hulls[hulls[1] as usize]];
        let leaf = |side: usize| &both[side].tree.leaves[nodes[side] as usize];
        let spot = |side: usize, vertex: u32| Extent::of(both[side].spots[vertex as usize].at);
        let sweeps = [sweep, sweep.reversed()];
        // Where one side's features must be, to be near the other leaf.
        let window = |side: usize| both[1 - side].tree.bounds[nodes[1 - side] as usize].at.plus(sweeps[1 - side]);
        let Shortlists { vertices, triangles, edges } = lists;
        let mut visit = |pair: Pair, triangle| {
            if two_hulls || !both[0].net.are_tied(pair.sides()) {
                visit(pair, triangle);
            }
        };

        for (own, other) in [(0, 1), (1, 0)] {
            if both[other].role == Role::Core || (same_leaf && own == 1) {
                continue;
            }
            let owned = &leaf(own).vertices[..leaf(own).owned_vertices];
            vertices.fill(owned.iter().map(|&vertex| (vertex, spot(own, vertex))), window(own));
            if vertices.len == 0 {
                continue;
            }
            let boxed = |&triangle: &u32| {
                let [a, b, c] = both[other].net.triangles[triangle as usize];
                ([a, b, c, triangle], spot(other, a).union(spot(other, b)).union(spot(other, c)))
            };
            triangles.fill(leaf(other).triangles.iter().map(boxed), window(other));
            for (&vertex, extent) in vertices.items[..vertices.len].iter().zip(&vertices.extents) {
                let apart = |[a, b, c, _]: [u32; 4]| two_hulls | (a != vertex) & (b != vertex) & (c != vertex);
                for [a, b, c, triangle] in triangles.meeting(extent.plus(sweeps[own]), apart) {
                    visit(Pair { hulls: [hulls[own], hulls[other]], vertices: [vertex, a, b, c], split: 1 }, triangle);
                }
            }
        }

        for (side, edges) in edges.iter_mut().enumerate() {
            edges.fill(
                leaf(side).edges.iter().map(|&[a, b]| ([a, b], spot(side, a).union(spot(side, b)))),
                window(side),
            );
            if edges.len == 0 {
                return;
            }
        }
        for (&[a, b], extent) in edges[0].items[..edges[0].len].iter().zip(&edges[0].extents) {
            let apart =
                |[c, d]: [u32; 2]| two_hulls | (a != c) & (a != d) & (b != c) & (b != d) & (!same_leaf | (a < c));
            for [c, d] in edges[1].meeting(extent.plus(sweep), apart) {
                visit(Pair { hulls, vertices: [a, b, c, d], split: 2 }, 0);
            }
        }
    }
}
