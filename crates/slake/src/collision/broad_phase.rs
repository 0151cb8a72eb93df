//! The broad phase: finds the leaves that are near each other, by descending two trees at once.
//!
//! A sweep over the boxes of whole surfaces says which two to descend. The descent goes level by level and has no branch on whether
//! two boxes meet, which no processor could predict. Its top is cut into jobs, and so is the list of leaves that it
//! ends with. Neither cut depends on the number of threads, and results are joined in order.

use glam::Vec3A;

use super::culling::Reach;
use super::mesh::SurfaceKind;
use super::proxy::Proxy;
use super::tree::{Aabb, members};
use crate::compute::{ScratchVec, ThreadPool};

/// The descent is shared out once it has this many branches.
const JOBS: usize = 128;
/// The fewest and the most pairs of leaves in a job.
const LEAVES_A_JOB: [usize; 2] = [24, 256];

/// Parts of a sheet that start within so many thicknesses of each other are neighbours.
const NEIGHBOURHOOD: f32 = 2.0;
/// Those keep no more than this share of its longest edge apart.
const FINEST: f32 = 0.5;

/// A node in each of two surfaces, or one node twice.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NodePair {
    pub surfaces: [u32; 2],
    pub nodes: [u32; 2],
}

pub(super) struct BroadPhase<'a> {
    pub surfaces: &'a [&'a Proxy],
    pub reach: Reach,
    /// Whether to look only for pairs of leaves that have a marked vertex.
    pub only_marked: bool,
}

impl Aabb {
    /// The indices of each two `boxes` that overlap, the lower first, in order. This is sweep and prune, along the axis on
    /// which the boxes are most spread out.
    pub fn overlapping_pairs(boxes: &[Self]) -> ScratchVec<[u32; 2]> {
        let centre = |aabb: &Self| aabb.low.midpoint(aabb.high);
        let mut items =
            ScratchVec::from_iter(boxes.iter().copied().zip(0_u32..).filter(|it| centre(&it.0).is_finite()));
        let mean = items.iter().map(|it| centre(&it.0)).sum::<Vec3A>() / items.len() as f32;
        let axis = items.iter().map(|it| (centre(&it.0) - mean).abs()).sum::<Vec3A>().max_position();
        items.sort_unstable_by(|a, b| a.0.low[axis].total_cmp(&b.0.low[axis]));
        let mut pairs = ScratchVec::new();
        for (index, &(aabb, own)) in items.iter().enumerate() {
            let abreast = items[index + 1..].iter().take_while(|it| it.0.low[axis] <= aabb.high[axis]);
            pairs.extend(abreast.filter(|it| it.0.overlaps(aabb)).map(|it| [own.min(it.1), own.max(it.1)]));
        }
        pairs.sort_unstable();
        pairs
    }
}

impl Proxy {
    /// Whether features of this dynamic surface can collide with those of an `other` surface.
    pub fn can_meet(&self, other: &Self) -> bool {
        // A ball or rod that cannot bulge between the vertices by more than their radius has nothing to catch.
        let can_catch = other.kind != SurfaceKind::Core
            || self.mesh.longest_edge.powi(2) > 8.0 * f64::from(other.radii[1] * self.radii[0]);
        can_catch && !self.ignored.contains(&other.id) && !other.ignored.contains(&self.id)
    }
}

impl BroadPhase<'_> {
    /// The surfaces that could be within reach, or one twice. The first of each two is dynamic.
    fn surface_pairs(&self) -> ScratchVec<[u32; 2]> {
        let swept = |proxy: &&Proxy| {
            let reach = Vec3A::splat(self.reach.of(proxy));
            proxy.tree.bounds.last().map_or(Aabb::EMPTY, |root| {
                let reach = reach + root.at.low.abs().max(root.at.high.abs()) * (4.0 * f32::EPSILON);
                root.at.plus(root.back.union(root.ahead).with(Vec3A::ZERO)).plus(Aabb { low: -reach, high: reach })
            })
        };
        let surface = |index: u32| self.surfaces[index as usize];
        let others = Aabb::overlapping_pairs(&ScratchVec::from_iter(self.surfaces.iter().map(swept))).into_iter();
        let others = others.map(|[a, b]| if surface(a).is_dynamic() { [a, b] } else { [b, a] });
        let selves = (0..self.surfaces.len() as u32).filter(|&it| surface(it).collides_with_itself()).map(|it| [it; 2]);
        selves.chain(others.filter(|&[a, b]| surface(a).is_dynamic() && surface(a).can_meet(surface(b)))).collect()
    }

    /// Calls `visit` for each pair of leaves that may be within reach, with the box by which the first's features must
    /// be widened to show that, of the surfaces for which `is_wanted` holds. Returns what `finish` makes of each
    /// job's findings.
    pub fn run<T: Default, R: Send>(
        &self,
        is_wanted: impl Fn([&Proxy; 2]) -> bool,
        pool: &mut ThreadPool,
        visit: impl Fn(NodePair, Aabb, &mut T) + Sync,
        finish: impl Fn(T) -> R + Sync,
    ) -> impl Iterator<Item = R> {
        let root = |surface: u32| self.surfaces[surface as usize].tree.bvh.root().map(|root| root as u32);
        let mut front: ScratchVec<NodePair> = (self.surface_pairs().into_iter())
            .filter(|both| is_wanted(both.map(|surface| self.surfaces[surface as usize])))
            .filter_map(|surfaces| Some(NodePair { surfaces, nodes: [root(surfaces[0])?, root(surfaces[1])?] }))
            .collect();
        let mut leaves = ScratchVec::new();
        self.descend([&mut front, &mut ScratchVec::new(), &mut leaves], JOBS);
        let branches = pool.map_scratch(front.len(), 1, |index| {
            let [mut branch, mut deeper, mut leaves] = [(); 3].map(|()| ScratchVec::with_capacity(JOBS));
            branch.push(front[index]);
            self.descend([&mut branch, &mut deeper, &mut leaves], usize::MAX);
            leaves
        });
        leaves.extend(branches.into_iter().flatten());

        let size = (leaves.len() / JOBS).clamp(LEAVES_A_JOB[0], LEAVES_A_JOB[1]);
        let job = |index: usize| {
            let mut found = T::default();
            for &node_pair in leaves[index * size..].iter().take(size) {
                visit(node_pair, self.sweep(node_pair, self.reach).0, &mut found);
            }
            finish(found)
        };
        pool.map_scratch(leaves.len().div_ceil(size), 1, job).into_iter()
    }

    /// Takes a `front` down the trees until it is empty or has `enough` pairs. Each next level is
    /// gathered in `deeper`, and what it reaches is added to the `leaves`.
    fn descend(&self, [front, deeper, leaves]: [&mut ScratchVec<NodePair>; 3], enough: usize) {
        while (1..enough).contains(&front.len()) {
            for pairs in front.chunks(u32::BITS as usize) {
                let near = pairs.iter().rev().fold(0, |mask, &pair| mask << 1 | u32::from(self.is_near(pair)));
                members(near).for_each(|index| self.open(pairs[index], deeper, leaves));
            }
            front.clear();
            std::mem::swap(front, deeper);
        }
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

    /// The box by which the first node's features must be widened, and whether that brings them within `reach` of the
    /// second's.
    #[inline(always)]
    pub fn sweep(&self, NodePair { surfaces, nodes: [a, b] }: NodePair, reach: Reach) -> (Aabb, bool) {
        let (first, second) = (self.surfaces[surfaces[0] as usize], self.surfaces[surfaces[1] as usize]);
        let (bounds, others) = (&first.tree.bounds[a as usize], &second.tree.bounds[b as usize]);
        let sweep = bounds.sweep(others, reach.of(first) + reach.of(second));
        (sweep, bounds.at.plus(sweep).overlaps(others.at))
    }

    #[inline(always)]
    fn is_near(&self, node_pair @ NodePair { surfaces, nodes }: NodePair) -> bool {
        let is_marked = |side: usize| self.surfaces[surfaces[side] as usize].tree.marks[nodes[side] as usize];
        (!self.only_marked || is_marked(0) | is_marked(1)) && self.sweep(node_pair, self.reach).1
    }

    /// Adds a pair of nodes to the `leaves`, or its children to the `deeper` ones, unless it is flat.
    #[inline(always)]
    fn open(&self, node_pair: NodePair, deeper: &mut ScratchVec<NodePair>, leaves: &mut ScratchVec<NodePair>) {
        let NodePair { surfaces, nodes: [a, b] } = node_pair;
        let (first, second) = (self.surfaces[surfaces[0] as usize], self.surfaces[surfaces[1] as usize]);
        let (node, other) = (&first.tree.bvh.nodes()[a as usize], &second.tree.bvh.nodes()[b as usize]);
        let cones = first.cones.as_ref().filter(|_| surfaces[0] == surfaces[1]);
        let pair = |nodes| NodePair { surfaces, nodes };
        match (node.children, other.children) {
            (None, None) => leaves.extend(cones.is_none_or(|it| !it.are_flat_together([a, b])).then_some(node_pair)),
            (Some([left, right]), _) if surfaces[0] == surfaces[1] && a == b => {
                if cones.is_none_or(|cones| !cones.is_flat(a)) {
                    deeper.extend([pair([left; 2]), pair([left, right]), pair([right; 2])]);
                }
            }
            (Some([a, b]), Some([c, d])) => deeper.extend([pair([a, c]), pair([a, d]), pair([b, c]), pair([b, d])]),
            (Some([left, right]), None) => deeper.extend([pair([left, b]), pair([right, b])]),
            (None, Some([left, right])) => deeper.extend([pair([a, left]), pair([a, right])]),
        }
    }
}
