//! Which triangles meet at a vertex or along an edge.
//!
//! Corner `k` of triangle `t` has the number `3 * t + k`. The same number names the *side* that runs from that
//! corner to the next. Everything here is built by counting, in time linear in the mesh.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::parallel;

/// The corner after `corner` in its triangle; also the side that follows the side of that number.
#[must_use]
pub fn next(corner: u32) -> u32 {
    if corner % 3 == 2 { corner - 2 } else { corner + 1 }
}

/// The corner before `corner` in its triangle; also the side that ends at `corner`.
#[must_use]
pub fn previous(corner: u32) -> u32 {
    if corner.is_multiple_of(3) { corner + 2 } else { corner - 1 }
}

/// The vertices at which a side starts and ends.
#[must_use]
pub fn ends(triangles: &[[u32; 3]], side: u32) -> [u32; 2] {
    [side, next(side)].map(|corner| triangles.as_flattened()[corner as usize])
}

/// The numbers `0..n`, grouped by a key and ascending within each group.
#[derive(Clone, Debug, Default)]
pub struct Buckets {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Buckets {
    /// Puts each number `i` in the bucket that the i-th of `keys` names. Every key is below `count`.
    pub fn new(count: usize, keys: impl Iterator<Item = u32> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        keys.clone().for_each(|key| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![0; starts[count + 1] as usize];
        for (item, key) in (0..).zip(keys) {
            let cursor = &mut starts[key as usize + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        }
        Self { starts, items }
    }

    /// The corners at each vertex.
    #[must_use]
    pub fn fans(vertices: usize, triangles: &[[u32; 3]]) -> Self {
        Self::new(vertices, triangles.as_flattened().iter().copied())
    }

    /// The numbers that have this key.
    #[must_use]
    pub fn get(&self, key: u32) -> &[u32] {
        &self.items[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}

/// For each side, the next side on the same edge, in a ring. A side on a border is its own next.
#[must_use]
pub fn edge_rings(vertices: usize, triangles: &[[u32; 3]]) -> Vec<u32> {
    let sides = 0..3 * triangles.len() as u32;
    let sorted_ends = |side| {
        let [a, b] = ends(triangles, side);
        (a.min(b), a.max(b))
    };
    let by_lower_end = Buckets::new(vertices, sides.clone().map(|side| sorted_ends(side).0));
    let rings: Vec<AtomicU32> = sides.map(AtomicU32::new).collect();
    parallel::for_ranges(vertices, |vertices| {
        let mut around = Vec::new();
        for vertex in vertices {
            around.clear();
            around.extend(by_lower_end.get(vertex as u32).iter().map(|&side| (sorted_ends(side).1, side)));
            around.sort_unstable();
            for edge in around.chunk_by(|a, b| a.0 == b.0) {
                for (place, &(_, side)) in edge.iter().enumerate() {
                    rings[side as usize].store(edge[(place + 1) % edge.len()].1, Relaxed);
                }
            }
        }
    });
    rings.into_iter().map(AtomicU32::into_inner).collect()
}

/// The other sides on the same edge as `side`.
pub fn ring_mates(rings: &[u32], side: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::successors(Some(rings[side as usize]), |&mate| Some(rings[mate as usize]))
        .take_while(move |&mate| mate != side)
}

/// How many separate pieces the triangles form. Triangles that share a vertex are in one piece.
#[must_use]
pub fn count_pieces(vertices: usize, triangles: &[[u32; 3]]) -> usize {
    fn root(leaders: &mut [u32], mut vertex: u32) -> u32 {
        while leaders[vertex as usize] != vertex {
            leaders[vertex as usize] = leaders[leaders[vertex as usize] as usize];
            vertex = leaders[vertex as usize];
        }
        vertex
    }
    let mut leaders: Vec<u32> = (0..vertices as u32).collect();
    let mut used = vec![false; vertices];
    for triangle in triangles {
        let roots = triangle.map(|vertex| root(&mut leaders, vertex));
        for (vertex, old) in triangle.iter().zip(roots) {
            used[*vertex as usize] = true;
            leaders[old as usize] = roots[0].min(roots[1]).min(roots[2]);
        }
    }
    (0..vertices).filter(|&vertex| used[vertex] && leaders[vertex] as usize == vertex).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_triangles_on_an_edge_form_one_ring() {
        let rings = edge_rings(5, &[[0, 1, 2], [1, 0, 3], [4, 0, 1]]);
        assert_eq!(ring_mates(&rings, 0).collect::<Vec<_>>(), [3, 7]);
        assert_eq!(ring_mates(&rings, 1).count(), 0);
    }

    #[test]
    fn unused_vertices_are_no_pieces() {
        assert_eq!(count_pieces(10, &[[0, 1, 2], [7, 8, 9], [2, 3, 4]]), 2);
    }
}
