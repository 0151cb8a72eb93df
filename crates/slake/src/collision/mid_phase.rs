//! The mid phase: given two leaves that are near each other, finds the pairs of their features whose boxes meet.
//!
//! A leaf is near about eight others, so the boxes of its features are made once in a job, and kept. They are stored
//! four to a block with their coordinates side by side, so that one feature is tested against four at a time.

use std::ops::Range;

use glam::{Mat4, Vec3A, Vec4};
use rustc_hash::FxBuildHasher;

use super::broad_phase::NodePair;
use super::features::{Pair, each};
use super::mesh::SurfaceKind;
use super::proxy::Proxy;
use super::tree::{Aabb, members};
use crate::compute::{ScratchMap, ScratchVec};

/// Set in a vertex's number, this makes the bits of a float that equals no other vertex's.
const AS_FLOAT: u32 = 1 << 30;

/// Four features. A vertex or an edge repeats its last corner.
struct Block {
    /// Of their boxes, for each axis, in m.
    low: [Vec4; 3],
    high: [Vec4; 3],
    /// For each corner, the numbers of the vertices, [as floats](AS_FLOAT).
    corners: [Vec4; 3],
}

impl Block {
    /// Adds those of some `features` of a `proxy` to the `blocks`, and returns where they are. Lanes that are left over
    /// have boxes that meet nothing.
    #[inline(always)]
    fn add<T, const CORNERS: usize>(
        blocks: &mut ScratchVec<Self>,
        (proxy, features): (&Proxy, &[T]),
        corners: impl Fn(&T) -> [u32; CORNERS],
    ) -> Range<u32> {
        let (first, points) = (blocks.len() as u32, &proxy.points[..]);
        for four in features.chunks(4) {
            let (mut lows, mut highs, mut numbers) = ([Vec4::NAN; 4], [Vec4::NAN; 4], [Vec4::ZERO; 4]);
            for (lane, feature) in four.iter().enumerate() {
                let corners = corners(feature);
                let corner = |index: usize| corners[index.min(CORNERS - 1)];
                let at = |index: usize| points[corner(index) as usize].at;
                let Aabb { low, high } = Aabb::of(at(0)).with(at(1)).with(at(2));
                (lows[lane], highs[lane]) = (bytemuck::cast(low), bytemuck::cast(high));
                numbers[lane] = Vec4::from_array(each(|index| f32::from_bits(corner(index) | AS_FLOAT)));
            }
            blocks.push(Self { low: transposed(lows), high: transposed(highs), corners: transposed(numbers) });
        }
        first..blocks.len() as u32
    }
}

#[inline(always)]
fn transposed([a, b, c, d]: [Vec4; 4]) -> [Vec4; 3] {
    let Mat4 { x_axis, y_axis, z_axis, .. } = Mat4::from_cols(a, b, c, d).transpose();
    [x_axis, y_axis, z_axis]
}

/// A leaf's vertices, triangles or edges. A set of them is a mask, with a bit for each.
#[derive(Clone, Copy)]
struct Features<'a>(&'a [Block]);

impl Features<'_> {
    #[inline]
    fn aabb(self, index: usize) -> Aabb {
        let (Block { low, high, .. }, lane) = (&self.0[index / 4], index % 4);
        let corner = |[x, y, z]: &[Vec4; 3]| Vec3A::new(x[lane], y[lane], z[lane]);
        Aabb { low: corner(low), high: corner(high) }
    }

    #[inline]
    fn vertex(self, index: usize, corner: usize) -> u32 {
        self.0[index / 4].corners[corner][index % 4].to_bits() & !AS_FLOAT
    }

    /// Those that meet a `window`.
    #[inline]
    fn meeting(self, window: Aabb) -> u32 {
        self.0.iter().rev().fold(0, |mask, Block { low, high, .. }| {
            let meets = |axis: usize| {
                low[axis].cmple(Vec4::splat(window.high[axis])) & high[axis].cmpge(Vec4::splat(window.low[axis]))
            };
            mask << 4 | (meets(0) & meets(1) & meets(2)).bitmask()
        })
    }

    /// Those that have a `vertex`.
    #[inline]
    fn at(self, vertex: u32) -> u32 {
        let number = Vec4::splat(f32::from_bits(vertex | AS_FLOAT));
        let has = |[a, b, c]: &[Vec4; 3]| (a.cmpeq(number) | b.cmpeq(number) | c.cmpeq(number)).bitmask();
        self.0.iter().rev().fold(0, |mask, block| mask << 4 | has(&block.corners))
    }
}

/// One job's working memory.
pub(super) struct MidPhase {
    blocks: ScratchVec<Block>,
    /// For each surface and leaf that it has met, the blocks of the vertices, the triangles and the edges.
    known: ScratchMap<[u32; 2], [Range<u32>; 3]>,
}

impl Default for MidPhase {
    /// With room for the leaves of a usual job.
    fn default() -> Self {
        Self {
            blocks: ScratchVec::with_capacity(1024),
            known: ScratchMap::with_capacity_and_hasher_in(160, FxBuildHasher, Default::default()),
        }
    }
}

impl MidPhase {
    fn blocks_of(&mut self, proxy: &Proxy, key @ [_, leaf]: [u32; 2]) -> [Range<u32>; 3] {
        let blocks = &mut self.blocks;
        let make = || {
            let leaf = &proxy.tree.leaves[leaf as usize];
            let triangles = if proxy.kind == SurfaceKind::Core { &[] } else { &leaf.triangles[..] };
            [
                Block::add(blocks, (proxy, &leaf.vertices[..leaf.represented]), |&vertex| [vertex]),
                Block::add(blocks, (proxy, triangles), |&triangle| proxy.mesh.triangles[triangle as usize]),
                Block::add(blocks, (proxy, &leaf.edges), |&ends| ends),
            ]
        };
        self.known.entry(key).or_insert_with(make).clone()
    }

    /// Calls `visit` for each pair of two leaves whose boxes are within `sweep`, and that share no vertex. For a
    /// vertex and a triangle it also gets that triangle's number.
    #[inline]
    pub fn pairs(
        &mut self,
        proxies: &[&Proxy],
        NodePair { surfaces, nodes }: NodePair,
        sweep: Aabb,
        mut visit: impl FnMut(Pair, u32),
    ) {
        let both = [proxies[surfaces[0] as usize], proxies[surfaces[1] as usize]];
        let ranges =
            [self.blocks_of(both[0], [surfaces[0], nodes[0]]), self.blocks_of(both[1], [surfaces[1], nodes[1]])];
        let features = |side: usize, kind: usize| {
            let Range { start, end } = ranges[side][kind];
            Features(&self.blocks[start as usize..end as usize])
        };
        let (is_one_surface, sweeps) = (surfaces[0] == surfaces[1], [sweep, sweep.reversed()]);
        let is_one_leaf = is_one_surface && nodes[0] == nodes[1];
        let apart = |others: Features, vertex| if is_one_surface { !others.at(vertex) } else { u32::MAX };
        // Where one side's features must be, to be near the other leaf.
        let window = |side: usize| both[1 - side].tree.bounds[nodes[1 - side] as usize].at.plus(sweeps[1 - side]);

        for (own, other) in [(0, 1), (1, 0)].into_iter().take(if is_one_leaf { 1 } else { 2 }) {
            let (vertices, triangles) = (features(own, 0), features(other, 1));
            for index in members(vertices.meeting(window(own))) {
                let vertex = vertices.vertex(index, 0);
                for it in members(triangles.meeting(vertices.aabb(index).plus(sweeps[own])) & apart(triangles, vertex))
                {
                    let vertices = [vertex, triangles.vertex(it, 0), triangles.vertex(it, 1), triangles.vertex(it, 2)];
                    let triangle = both[other].tree.leaves[nodes[other] as usize].triangles[it];
                    visit(Pair { surfaces: [surfaces[own], surfaces[other]], vertices, split: 1 }, triangle);
                }
            }
        }

        let (edges, others) = (features(0, 2), features(1, 2));
        for index in members(edges.meeting(window(0))) {
            let (a, b) = (edges.vertex(index, 0), edges.vertex(index, 1));
            let near = others.meeting(edges.aabb(index).plus(sweep)) & apart(others, a) & apart(others, b);
            for it in members(near).filter(|&it| !is_one_leaf || a < others.vertex(it, 0)) {
                visit(Pair { surfaces, vertices: [a, b, others.vertex(it, 0), others.vertex(it, 1)], split: 2 }, 0);
            }
        }
    }
}
