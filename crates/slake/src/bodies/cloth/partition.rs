//! Groups a mesh for the kernels: triangles into pairs, and vertices into compact regions.
//!
//! Both depend on the mesh alone and never on the number of threads, because they fix the order of every sum.

use glam::DVec3;

use super::model::Model;

/// Each triangle's place in its pair.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pairing {
    /// Its side that is the pair's edge AB.
    pub shared: u32,
    /// Which half it is: 0 or 1.
    pub half: usize,
}

/// Pairs up nearly all triangles: greedily across their longest sides, then by trading partners.
pub(super) fn pair_up(model: &Model) -> Vec<Pairing> {
    let topology = &model.topology;
    let count = topology.triangles.len();
    // For each triangle, its side and its partner's.
    let mut pairs: Vec<Option<[u32; 2]>> = vec![None; count];
    let hinges = |triangle: usize| {
        let mut sides = [0, 1, 2].map(|k| 3 * triangle as u32 + k);
        let lengths = model.rest_triangle(sides[0]).sides.map(DVec3::length_squared);
        sides.sort_by(|a, b| lengths[*b as usize % 3].total_cmp(&lengths[*a as usize % 3]));
        sides.into_iter().filter_map(|side| Some([side, topology.twin(side)?]))
    };
    let open_hinge = |pairs: &[Option<[u32; 2]>], triangle: usize, except: usize| {
        hinges(triangle).find(|&[_, twin]| pairs[twin as usize / 3].is_none() && twin as usize / 3 != except)
    };
    let join = |pairs: &mut [Option<[u32; 2]>], [side, twin]: [u32; 2]| {
        pairs[side as usize / 3] = Some([side, twin]);
        pairs[twin as usize / 3] = Some([twin, side]);
    };
    for triangle in 0..count {
        if let (None, Some(hinge)) = (pairs[triangle], open_hinge(&pairs, triangle, triangle)) {
            join(&mut pairs, hinge);
        }
    }
    for single in 0..count {
        let trade = |hinge: [u32; 2]| {
            let [_, left_behind] = pairs[hinge[1] as usize / 3]?;
            Some([hinge, open_hinge(&pairs, left_behind as usize / 3, single)?])
        };
        if let Some(hinges) = pairs[single].is_none().then(|| hinges(single).find_map(trade)).flatten() {
            hinges.into_iter().for_each(|hinge| join(&mut pairs, hinge));
        }
    }
    let pairing = |(triangle, pair): (u32, &Option<[u32; 2]>)| match *pair {
        Some([side, twin]) => Pairing { shared: side, half: usize::from(twin < side) },
        None => Pairing { shared: 3 * triangle, half: 0 },
    };
    (0..).zip(&pairs).map(pairing).collect()
}

/// How many regions to start from, as a power of two: enough for many cores, but none so small that its border
/// is much of its work, nor so large that its points leave the cache.
pub(super) fn usual_depth(vertices: usize) -> u32 {
    let target = (vertices as f64 / 16.0).clamp(400.0, 2000.0);
    (vertices as f64 / target).log2().round().max(0.0) as u32
}

/// Halves the `vertices` across their longest extent, `depth` times over. Each region ascends.
pub(super) fn regions(positions: &[DVec3], mut vertices: Vec<u32>, depth: u32) -> Vec<Vec<u32>> {
    if depth == 0 || vertices.len() < 2 {
        vertices.sort_unstable();
        return vec![vertices];
    }
    let (low, high) = slake_geometry::bounds(vertices.iter().map(|&vertex| positions[vertex as usize]));
    let (axis, middle) = ((high - low).max_position(), vertices.len() / 2);
    let along = |vertex: &u32| positions[*vertex as usize][axis];
    vertices.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)).then(a.cmp(b)));
    let second = vertices.split_off(middle);
    [vertices, second].into_iter().flat_map(|half| regions(positions, half, depth - 1)).collect()
}
