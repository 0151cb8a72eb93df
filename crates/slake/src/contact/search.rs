//! Finds the features that are near each other, by descending two trees at once.
//!
//! The top of the descent is cut into a list of jobs that does not depend on the number of threads, and their
//! findings are joined in that order.

use super::hull::Hull;
use super::pair::Pair;
use super::partner::Role;
use super::tree::{Extent, LEAF, Leaf};
use crate::compute::Team;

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
    /// How near two hulls must come, over the sum of their radii, and in m beyond that.
    pub reach: (f32, f32),
    /// Whether to look only where a repair has moved something.
    pub only_dirty: bool,
}

/// Up to `N` things with their boxes.
struct Boxed<T, const N: usize> {
    items: [(T, Extent); N],
    len: usize,
}

impl<T: Copy + Default, const N: usize> Boxed<T, N> {
    /// Those of `items` that meet `window`.
    #[inline]
    fn within(items: impl Iterator<Item = (T, Extent)>, window: Extent) -> Self {
        let mut kept = Self { items: [(T::default(), Extent::of(glam::Vec3A::ZERO)); N], len: 0 };
        for item in items {
            kept.items[kept.len] = item;
            kept.len += usize::from(item.1.meets(window));
        }
        kept
    }

    #[inline]
    fn meeting(&self, window: Extent) -> impl Iterator<Item = T> {
        let items = &self.items[..self.len];
        let mut mask = (0..).zip(items).fold(0_u32, |mask, (bit, item)| mask | u32::from(item.1.meets(window)) << bit);
        std::iter::from_fn(move || {
            let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(items[index].0)
        })
    }
}

impl Search<'_> {
    /// Calls `visit` for each couple of leaves that may be within reach, with the box by which the first's features
    /// must be widened to show that. Returns what each job gathered.
    pub fn run<T: Default + Send>(
        &self,
        meetings: &[[u32; 2]],
        team: &mut Team,
        visit: impl Fn(Couple, Extent, &mut T) + Sync,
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
        team.for_each(&mut jobs, |(couple, found)| {
            let mut stack = vec![*couple];
            while let Some(couple) = stack.pop() {
                if let Some(sweep) = self.open(couple, &mut stack) {
                    visit(couple, sweep, found);
                }
            }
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
        let (same_hull, is_flat) = (hulls[0] == hulls[1], || node.plain && other.plain && bounds.is_flat_with(others));
        match (node.children, other.children) {
            _ if same_hull && a == b && is_flat() => {}
            (Some([left, right]), _) if same_hull && a == b => {
                [[left; 2], [right; 2], [left, right]].into_iter().for_each(descend)
            }
            (Some(children), Some(_)) if node.size >= other.size => {
                children.into_iter().for_each(|it| descend([it, b]))
            }
            (Some(children), None) => children.into_iter().for_each(|child| descend([child, b])),
            (_, Some(children)) => children.into_iter().for_each(|child| descend([a, child])),
            (None, None) if same_hull && is_flat() && first.tree.leaves[a as usize].neighbours.contains(&b) => {}
            (None, None) => return Some(sweep),
        }
        None
    }

    /// Calls `visit` for each pair of two leaves whose boxes are within `sweep`, and that share no vertex. For a
    /// vertex and a triangle it also gets that triangle's number.
    #[inline]
    pub fn pairs(&self, couple: Couple, sweep: Extent, mut visit: impl FnMut(Pair, u32)) {
        let Couple { hulls, nodes } = couple;
        let (same_hull, same_leaf) = (hulls[0] == hulls[1], hulls[0] == hulls[1] && nodes[0] == nodes[1]);
        let side = |side: usize| {
            let hull = &self.hulls[hulls[side] as usize];
            (hull, &hull.tree.leaves[nodes[side] as usize], hull.tree.bounds[nodes[side] as usize].at)
        };
        for (own, sweep) in [(0, sweep), (1, sweep.reversed())].into_iter().take(if same_leaf { 1 } else { 2 }) {
            let ((hull, leaf, extent), (other, other_leaf, other_extent)) = (side(own), side(1 - own));
            if other.role == Role::Core {
                continue;
            }
            let mut triangles = None;
            for &vertex in &leaf.vertices[..leaf.owned_vertices] {
                let window = Extent::of(hull.spots[vertex as usize].at).plus(sweep);
                if !window.meets(other_extent) {
                    continue;
                }
                let triangles = triangles.get_or_insert_with(|| boxed_triangles(other, other_leaf, extent.plus(sweep)));
                for triangle in triangles.meeting(window) {
                    let [a, b, c] = other.net.triangles[triangle as usize];
                    if !(same_hull && [a, b, c].contains(&vertex)) {
                        let hulls = [hulls[own], hulls[1 - own]];
                        visit(Pair { hulls, vertices: [vertex, a, b, c], split: 1 }, triangle);
                    }
                }
            }
        }
        let ((hull, leaf, extent), (other, other_leaf, other_extent)) = (side(0), side(1));
        let mut edges = None;
        for (edge @ [a, b], window) in boxed_edges(hull, leaf).map(|(edge, extent)| (edge, extent.plus(sweep))) {
            if !window.meets(other_extent) {
                continue;
            }
            let edges = edges.get_or_insert_with(|| {
                Boxed::<_, { 3 * LEAF }>::within(boxed_edges(other, other_leaf), extent.plus(sweep))
            });
            for mate @ [c, d] in edges.meeting(window) {
                if !(same_hull && (a == c || a == d || b == c || b == d) || same_leaf && edge > mate) {
                    visit(Pair { hulls, vertices: [a, b, c, d], split: 2 }, 0);
                }
            }
        }
    }
}

#[inline]
fn boxed_edges(hull: &Hull, leaf: &Leaf) -> impl Iterator<Item = ([u32; 2], Extent)> {
    leaf.edges.iter().map(|&[a, b]| ([a, b], Extent::of(hull.spots[a as usize].at).with(hull.spots[b as usize].at)))
}

#[inline]
fn boxed_triangles(hull: &Hull, leaf: &Leaf, window: Extent) -> Boxed<u32, LEAF> {
    let boxed = |&triangle: &u32| {
        let [a, b, c] = hull.net.triangles[triangle as usize].map(|vertex| hull.spots[vertex as usize].at);
        (triangle, Extent::of(a).with(b).with(c))
    };
    Boxed::within(leaf.triangles.iter().map(boxed), window)
}
