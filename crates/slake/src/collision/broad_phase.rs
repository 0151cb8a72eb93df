//! The broad phase: finds the features that are near each other, by descending two trees at once.
//!
//! A tree over whole surfaces says which two to descend. The top of the descent is cut into a list of jobs that does
//! not depend on the number of threads, and their results are joined in that order.

use glam::Vec3A;
use slake_geometry::bvh::{Bvh, median_split};

use super::culling::Reach;
use super::features::Pair;
use super::mesh::SurfaceKind;
use super::proxy::Proxy;
use super::tree::{Aabb, LEAF};
use crate::compute::ThreadPool;

/// The descent is shared out once it has this many branches.
const JOBS: usize = 48;

/// Parts of a sheet that start within so many thicknesses of each other are neighbours.
const NEIGHBOURHOOD: f32 = 2.0;
/// Those keep no more than this share of its longest edge apart.
const FINEST: f32 = 0.5;

/// A node in each of two surfaces, or one node twice.
#[derive(Clone, Copy, Debug)]
pub(super) struct NodePair {
    pub surfaces: [u32; 2],
    pub nodes: [u32; 2],
}

pub(super) struct BroadPhase<'a> {
    pub surfaces: &'a [&'a Proxy],
    pub reach: Reach,
    /// Whether to look only for pairs that have a marked vertex.
    pub only_marked: bool,
}

/// A leaf's features that are near another leaf, with their boxes side by side.
struct Shortlist<T, const N: usize> {
    items: [T; N],
    boxes: [Aabb; N],
    len: usize,
}

impl<T: Copy + Default, const N: usize> Default for Shortlist<T, N> {
    fn default() -> Self {
        Self { items: [T::default(); N], boxes: [Aabb::EMPTY; N], len: 0 }
    }
}

impl<T: Copy, const N: usize> Shortlist<T, N> {
    /// Keeps those of `items` that meet `window`.
    #[inline]
    fn fill(&mut self, items: impl Iterator<Item = (T, Aabb)>, window: Aabb) {
        let mut len = 0;
        for (item, aabb) in items {
            (self.items[len], self.boxes[len]) = (item, aabb);
            len += usize::from(aabb.overlaps(window));
        }
        self.len = len;
    }

    /// Those that meet `window`, and pass a `test`.
    #[inline]
    fn meeting(&self, window: Aabb, test: impl Fn(T) -> bool) -> impl Iterator<Item = T> {
        let mut mask = 0_u32;
        for (&item, aabb) in self.items[..self.len].iter().zip(&self.boxes).rev() {
            mask = mask << 1 | u32::from(aabb.overlaps(window) & test(item));
        }
        std::iter::from_fn(move || {
            let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(self.items[index])
        })
    }
}

/// A job's working memory for [`BroadPhase::pairs`].
#[derive(Default)]
pub(super) struct Shortlists {
    vertices: Shortlist<u32, { 3 * LEAF }>,
    /// Each with its number last.
    triangles: Shortlist<[u32; 4], LEAF>,
    edges: [Shortlist<[u32; 2], { 3 * LEAF }>; 2],
}

impl Aabb {
    /// The indices of each two `boxes` that overlap, the lower first, in order.
    pub fn overlapping_pairs(boxes: &[Self]) -> Vec<[u32; 2]> {
        let centre = |aabb: &Self| aabb.low.midpoint(aabb.high).as_dvec3();
        let mut items: Vec<_> = boxes.iter().map(centre).zip(0_u32..).filter(|item| item.0.is_finite()).collect();
        let bvh = Bvh::new(&mut items, 1, median_split);
        let (mut bounds, mut pairs) = (items.iter().map(|item| boxes[item.1 as usize]).collect(), Vec::new());
        bvh.refit(&mut bounds, |a: &Self, b| a.union(*b));
        for (leaf, &(_, own)) in items.iter().enumerate() {
            bvh.descend(|index, node| {
                let is_near = node.items.end > leaf + 1 && bounds[index].overlaps(bounds[leaf]);
                pairs.extend(items.get(index).filter(|_| is_near).map(|it| [own.min(it.1), own.max(it.1)]));
                is_near
            });
        }
        pairs.sort_unstable();
        pairs
    }
}

impl Proxy {
    /// Whether features of this dynamic surface can collide with those of an `other` surface.
    pub fn can_meet(&self, other: &Self) -> bool {
        // A ball or rod that cannot bulge between the vertices by more than their radius has nothing to catch.
        other.kind != SurfaceKind::Core
            || self.mesh.longest_edge.powi(2) > 8.0 * f64::from(other.radii[1] * self.radii[0])
    }
}

impl BroadPhase<'_> {
    /// The surfaces that could be within reach, or one twice. The first of each two is dynamic.
    fn surface_pairs(&self) -> Vec<[u32; 2]> {
        let swept = |proxy: &&Proxy| {
            let reach = Vec3A::splat(self.reach.of(proxy));
            proxy.tree.bounds.last().map_or(Aabb::EMPTY, |root| {
                let reach = reach + root.at.low.abs().max(root.at.high.abs()) * (4.0 * f32::EPSILON);
                root.at.plus(root.back.union(root.ahead).with(Vec3A::ZERO)).plus(Aabb { low: -reach, high: reach })
            })
        };
        let surface = |index: u32| self.surfaces[index as usize];
        let others = Aabb::overlapping_pairs(&Vec::from_iter(self.surfaces.iter().map(swept))).into_iter();
        let others = others.map(|[a, b]| if surface(a).is_dynamic() { [a, b] } else { [b, a] });
        let selves = (0..self.surfaces.len() as u32).filter(|&it| surface(it).collides_with_itself()).map(|it| [it; 2]);
        selves.chain(others.filter(|&[a, b]| surface(a).is_dynamic() && surface(a).can_meet(surface(b)))).collect()
    }

    /// Calls `visit` for each pair of leaves that may be within reach, with the box by which the first's features must
    /// be widened to show that, of the surfaces for which `is_wanted` holds. Returns what each job gathered, after
    /// `finish`.
    pub fn run<T: Default + Send>(
        &self,
        is_wanted: impl Fn([&Proxy; 2]) -> bool,
        pool: &mut ThreadPool,
        visit: impl Fn(NodePair, Aabb, &mut T) + Sync,
        finish: impl Fn(&mut T) + Sync,
    ) -> impl Iterator<Item = T> {
        let root = |surface: u32| self.surfaces[surface as usize].tree.bvh.root().map(|root| root as u32);
        let mut front: Vec<NodePair> = (self.surface_pairs().into_iter())
            .filter(|both| is_wanted(both.map(|surface| self.surfaces[surface as usize])))
            .filter_map(|surfaces| Some(NodePair { surfaces, nodes: [root(surfaces[0])?, root(surfaces[1])?] }))
            .collect();
        let mut leaves = Vec::new();
        while !front.is_empty() && front.len() + leaves.len() < JOBS {
            let mut deeper = Vec::new();
            leaves.extend(front.iter().filter(|&&node_pair| self.open(node_pair, &mut deeper).is_some()));
            front = deeper;
        }
        let mut jobs: Vec<_> = leaves.into_iter().chain(front).map(|node_pair| (node_pair, T::default())).collect();
        pool.for_each(&mut jobs, |(node_pair, found)| {
            let mut stack = vec![*node_pair];
            while let Some(node_pair) = stack.pop() {
                if let Some(sweep) = self.open(node_pair, &mut stack) {
                    visit(node_pair, sweep, found);
                }
            }
            finish(found);
        });
        jobs.into_iter().map(|(_, found)| found)
    }

    /// The share of their thickness that the features of two leaves keep. Where a sheet is thicker than its edges are
    /// long, each vertex has hundreds of neighbours within that, and contacts with those would only repeat what the
    /// fabric does.
    #[inline]
    pub fn thickness_share(&self, NodePair { surfaces, nodes }: NodePair) -> f32 {
        let sheet = self.surfaces[surfaces[0] as usize];
        let (thickness, finest) = (2.0 * sheet.radii[1], FINEST * sheet.mesh.longest_edge as f32);
        let start = |side: usize| sheet.tree.leaves[nodes[side] as usize].start;
        let are_neighbours = || sheet.is_sheet() && start(0).grown(NEIGHBOURHOOD * thickness).overlaps(start(1));
        if finest < thickness && surfaces[0] == surfaces[1] && are_neighbours() { finest / thickness } else { 1.0 }
    }

    /// The box by which the first node's features must be widened, unless that shows them to be out of `reach` of the
    /// second's.
    #[inline]
    pub fn sweep(&self, NodePair { surfaces, nodes: [a, b] }: NodePair, reach: Reach) -> Option<Aabb> {
        let [first, second] = surfaces.map(|surface| &self.surfaces[surface as usize]);
        let (bounds, others) = (&first.tree.bounds[a as usize], &second.tree.bounds[b as usize]);
        let sweep = bounds.sweep(others, reach.of(first) + reach.of(second));
        bounds.at.plus(sweep).overlaps(others.at).then_some(sweep)
    }

    /// Drops a pair of nodes, or adds its children to `deeper`, or returns its sweep if it is of two leaves.
    #[inline]
    fn open(
        &self,
        node_pair @ NodePair { surfaces, nodes: [a, b] }: NodePair,
        deeper: &mut Vec<NodePair>,
    ) -> Option<Aabb> {
        let [first, second] = surfaces.map(|surface| &self.surfaces[surface as usize]);
        if self.only_marked && !first.tree.marks[a as usize] && !second.tree.marks[b as usize] {
            return None;
        }
        let sweep = self.sweep(node_pair, self.reach)?;
        let (node, other) = (&first.tree.bvh.nodes()[a as usize], &second.tree.bvh.nodes()[b as usize]);
        let mut descend = |nodes| deeper.push(NodePair { surfaces, nodes });
        let (same_surface, cones) =
            (surfaces[0] == surfaces[1], first.cones.as_ref().filter(|_| surfaces[0] == surfaces[1]));
        match (node.children, other.children) {
            (Some(_), _) if a == b && cones.is_some_and(|cones| cones.is_flat(a)) => {}
            (Some([left, right]), _) if same_surface && a == b => {
                [[left; 2], [right; 2], [left, right]].into_iter().for_each(descend)
            }
            (Some(children), Some(_)) if node.items.len() >= other.items.len() => {
                children.into_iter().for_each(|it| descend([it, b]))
            }
            (Some(children), None) => children.into_iter().for_each(|child| descend([child, b])),
            (_, Some(children)) => children.into_iter().for_each(|child| descend([a, child])),
            (None, None) if cones.is_some_and(|cones| cones.are_flat_together([a, b])) => {}
            (None, None) => return Some(sweep),
        }
        None
    }

    /// Calls `visit` for each pair of two leaves whose boxes are within `sweep`, and that share no vertex. For a
    /// vertex and a triangle it also gets that triangle's number.
    #[inline]
    pub fn pairs(&self, node_pair: NodePair, sweep: Aabb, lists: &mut Shortlists, mut visit: impl FnMut(Pair, u32)) {
        let NodePair { surfaces, nodes } = node_pair;
        let (two_surfaces, same_leaf) =
            (surfaces[0] != surfaces[1], surfaces[0] == surfaces[1] && nodes[0] == nodes[1]);
        let both = [&self.surfaces[surfaces[0] as usize], &self.surfaces[surfaces[1] as usize]];
        let leaf = |side: usize| &both[side].tree.leaves[nodes[side] as usize];
        let spot = |side: usize, vertex: u32| Aabb::of(both[side].points[vertex as usize].at);
        let sweeps = [sweep, sweep.reversed()];
        // Where one side's features must be, to be near the other leaf.
        let window = |side: usize| both[1 - side].tree.bounds[nodes[1 - side] as usize].at.plus(sweeps[1 - side]);
        let Shortlists { vertices, triangles, edges } = lists;
        let mut visit = |pair: Pair, triangle| {
            let is_marked = |&(surface, vertex): &(usize, usize)| self.surfaces[surface].vertices[vertex].is_marked;
            if !self.only_marked || pair.addresses().iter().any(is_marked) {
                visit(pair, triangle);
            }
        };

        for (own, other) in [(0, 1), (1, 0)] {
            if both[other].kind == SurfaceKind::Core || (same_leaf && own == 1) {
                continue;
            }
            let owned = &leaf(own).vertices[..leaf(own).represented];
            vertices.fill(owned.iter().map(|&vertex| (vertex, spot(own, vertex))), window(own));
            if vertices.len == 0 {
                continue;
            }
            let boxed = |&triangle: &u32| {
                let [a, b, c] = both[other].mesh.triangles[triangle as usize];
                ([a, b, c, triangle], spot(other, a).union(spot(other, b)).union(spot(other, c)))
            };
            triangles.fill(leaf(other).triangles.iter().map(boxed), window(other));
            for (&vertex, aabb) in vertices.items[..vertices.len].iter().zip(&vertices.boxes) {
                let apart = |[a, b, c, _]: [u32; 4]| two_surfaces | (a != vertex) & (b != vertex) & (c != vertex);
                for [a, b, c, triangle] in triangles.meeting(aabb.plus(sweeps[own]), apart) {
                    visit(
                        Pair { surfaces: [surfaces[own], surfaces[other]], vertices: [vertex, a, b, c], split: 1 },
                        triangle,
                    );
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
        for (&[a, b], aabb) in edges[0].items[..edges[0].len].iter().zip(&edges[0].boxes) {
            let apart =
                |[c, d]: [u32; 2]| two_surfaces | (a != c) & (a != d) & (b != c) & (b != d) & (!same_leaf | (a < c));
            for [c, d] in edges[1].meeting(aabb.plus(sweep), apart) {
                visit(Pair { surfaces, vertices: [a, b, c, d], split: 2 }, 0);
            }
        }
    }
}
