//! How a cloth's triangles hang together, and the one edit that changes it.
//!
//! Tears and cuts do nothing but *sever* edges. A vertex whose triangles are then no longer joined to each other
//! splits into one for each group. So no vertex is ever orphaned, no piece hangs by a point, and triangles, their
//! corners and their sides keep their numbers for good.

use glam::DVec3;
use slake_geometry::adjacency::{Buckets, edge_rings, ends, next, previous, ring_mates};
use slake_geometry::parallel;

/// Stands in `twins` for a side that has none.
const NO_TWIN: u32 = u32::MAX;

pub(super) struct Topology {
    pub triangles: Vec<[u32; 3]>,
    /// Each vertex's ancestor at the start. What is fixed about a vertex is looked up through this.
    pub roots: Vec<u32>,
    /// The vertex that each split from, or itself.
    pub parents: Vec<u32>,
    /// Every side that was severed, in order. Replaying them gives this very topology.
    pub severed: Vec<u32>,
    /// For each side, the next on the same edge.
    rings: Vec<u32>,
    /// For each side, the one with which it forms a hinge.
    twins: Vec<u32>,
    /// The corners at each root.
    root_fans: Buckets,
}

impl Topology {
    pub fn new(positions: &[DVec3], triangles: Vec<[u32; 3]>) -> Self {
        let rings = edge_rings(positions.len(), &triangles);
        let normal = |side: u32| {
            let [a, b, c] = triangles[side as usize / 3].map(|vertex| positions[vertex as usize]);
            (b - a).cross(c - a).normalize()
        };
        // Where more than two faces meet, the two that continue each other best form the hinge.
        let best_mate = |side: u32| {
            /// An edge with more faces than this is no seam of any cloth, and is not worth a quadratic search.
            const MOST_FACES: usize = 16;
            let is_opposed = |&mate: &u32| ends(&triangles, mate) != ends(&triangles, side);
            let opposed = ring_mates(&rings, side).take(MOST_FACES).filter(is_opposed);
            opposed.max_by(|&a, &b| normal(a).dot(normal(side)).total_cmp(&normal(b).dot(normal(side))))
        };
        let mutual = |side| best_mate(side).filter(|&mate| best_mate(mate) == Some(side)).unwrap_or(NO_TWIN);
        let twins = parallel::map(rings.len(), |side| mutual(side as u32));
        let roots: Vec<u32> = (0..positions.len() as u32).collect();
        let root_fans = Buckets::fans(positions.len(), &triangles);
        Self { triangles, parents: roots.clone(), roots, severed: Vec::new(), rings, twins, root_fans }
    }

    pub fn vertex(&self, corner: u32) -> u32 {
        self.triangles.as_flattened()[corner as usize]
    }

    pub fn root(&self, corner: u32) -> usize {
        self.roots[self.vertex(corner) as usize] as usize
    }

    pub fn twin(&self, side: u32) -> Option<u32> {
        Some(self.twins[side as usize]).filter(|&twin| twin != NO_TWIN)
    }

    /// The other sides on the same edge.
    pub fn mates(&self, side: u32) -> impl Iterator<Item = u32> + Clone {
        ring_mates(&self.rings, side)
    }

    /// The corners at a vertex, ascending.
    pub fn fan(&self, vertex: u32) -> impl Iterator<Item = u32> + Clone {
        let corners = self.root_fans.get(self.roots[vertex as usize]).iter().copied();
        corners.filter(move |&corner| self.vertex(corner) == vertex)
    }

    /// The vertices that share a triangle with `vertex`, itself included, some of them twice.
    pub fn neighbours(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.fan(vertex).flat_map(|corner| self.triangles[corner as usize / 3])
    }

    /// Whether any corner that was once on a vertex is on another now.
    pub fn has_split(&self, vertex: u32) -> bool {
        self.root_fans.get(self.roots[vertex as usize]).iter().any(|&corner| self.vertex(corner) != vertex)
    }

    /// Whether a rip ends here: the vertex has two border edges that were once one.
    pub fn is_tip(&self, vertex: u32) -> bool {
        let on_border = |side: &u32| self.rings[*side as usize] == *side;
        let leaving = self.fan(vertex).find(on_border);
        let arriving = self.fan(vertex).map(previous).find(on_border);
        leaving.zip(arriving).is_some_and(|(leaving, arriving)| self.root(next(leaving)) == self.root(arriving))
    }

    /// Parts all triangles on the edge of `side`, and splits its two ends where that leaves them in separate groups.
    /// Returns false, having changed nothing, if only one triangle was there.
    pub fn sever(&mut self, side: u32) -> bool {
        if self.rings[side as usize] == side {
            return false;
        }
        let mut member = side;
        while self.rings[member as usize] != member {
            self.twins[member as usize] = NO_TWIN;
            member = std::mem::replace(&mut self.rings[member as usize], member);
        }
        self.severed.push(side);
        ends(&self.triangles, side).into_iter().for_each(|vertex| self.split(vertex));
        true
    }

    /// The corners at `vertex` that are joined to `corner` through edges at it.
    fn group(&self, vertex: u32, corner: u32) -> Vec<u32> {
        let mut group = vec![corner];
        let mut visited = 0;
        while let Some(&corner) = group.get(visited) {
            visited += 1;
            for mate in self.mates(corner).chain(self.mates(previous(corner))) {
                let joined = if self.vertex(mate) == vertex { mate } else { next(mate) };
                if !group.contains(&joined) {
                    group.push(joined);
                }
            }
        }
        group
    }

    fn split(&mut self, vertex: u32) {
        let mut rest: Vec<u32> = self.fan(vertex).collect();
        while let Some(&last) = rest.last() {
            let group = self.group(vertex, last);
            rest.retain(|corner| !group.contains(corner));
            if !rest.is_empty() {
                let new = self.roots.len() as u32;
                self.roots.push(self.roots[vertex as usize]);
                self.parents.push(vertex);
                group.iter().for_each(|&corner| self.triangles.as_flattened_mut()[corner as usize] = new);
            }
        }
    }

    /// Names the first way in which the tables contradict each other.
    #[cfg(any(test, debug_assertions))]
    pub fn validate(&self, vertices: impl IntoIterator<Item = u32>) -> Result<(), String> {
        for vertex in vertices {
            self.fan(vertex).next().ok_or(format!("vertex {vertex} is an orphan"))?;
            for side in self.fan(vertex) {
                let [a, b] = ends(&self.triangles, side);
                let disagrees = |twin| self.twin(twin) != Some(side) || ends(&self.triangles, twin) != [b, a];
                if self.twin(side).is_some_and(disagrees) {
                    return Err(format!("side {side} and its twin disagree"));
                }
                if self.mates(side).any(|mate| ![[a, b], [b, a]].contains(&ends(&self.triangles, mate))) {
                    return Err(format!("side {side} is joined to another edge"));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use slake_geometry::adjacency::count_pieces;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_order_of_cuts_stays_valid_and_ends_in_single_triangles(sides in Just((0..57).collect::<Vec<u32>>()).prop_shuffle()) {
            let mut mesh = slake_geometry::shapes::sheet([1.0, 1.0], [3, 3]);
            mesh.positions.push(DVec3::Y);
            mesh.triangles.push([5, 6, 16]);
            let mut topology = Topology::new(&mesh.positions, mesh.triangles);
            for side in sides {
                topology.sever(side);
                prop_assert_eq!(topology.validate(0..topology.roots.len() as u32), Ok(()));
            }
            prop_assert_eq!((topology.roots.len(), count_pieces(57, &topology.triangles)), (57, 19));
        }
    }
}
