//! Opens a hair's gap where a vertex has just split, so that a tear's two lips each have a side to stay on.

use glam::DVec3;
use slake_geometry::adjacency::{next, previous};
use slake_geometry::solid::Random;

use super::features::piercing;
use super::proxy::Proxy;

/// A vertex that splits moves this share of its edges' length.
const PARTING: f64 = 5e-4;
/// Rounds in which the vertices whose move made a crossing look for another, and the moves that each tries in one.
const ROUNDS: usize = 48;
const TRIES: usize = 16;

impl Proxy {
    /// The mean of the edges at a vertex, and of their lengths.
    fn spokes(&self, vertex: u32) -> (DVec3, f64) {
        let others = self.mesh.fan(vertex).flat_map(|corner| [next(corner), previous(corner)]);
        let spokes = others.map(|corner| {
            self.vertices[self.mesh.vertex(corner) as usize].position - self.vertices[vertex as usize].position
        });
        let count = spokes.clone().count() as f64;
        (spokes.clone().sum::<DVec3>() / count, spokes.map(DVec3::length).sum::<f64>() / count)
    }

    /// How many edges pierce a triangle, where one of them is at `vertex` and the other was next to it before any tear.
    fn crossings_at(&self, vertex: u32) -> usize {
        let ring = self.mesh.fan(vertex).flat_map(|corner| self.mesh.triangles[corner as usize / 3]);
        let mut round: Vec<u32> = ring.flat_map(|other| self.mesh.untorn_fan(other)).map(|corner| corner / 3).collect();
        round.sort_unstable();
        round.dedup();
        let pierced = |by: u32, triangle: u32| {
            let ([a, b, c], corners) = (self.mesh.triangles[by as usize], self.mesh.triangles[triangle as usize]);
            let edges =
                [[a, b], [b, c], [c, a]].into_iter().filter(|edge| !edge.iter().any(|end| corners.contains(end)));
            edges
                .filter_map(|edge| {
                    piercing(edge.map(|end| self.vertices[end as usize].position), self.corners(triangle))
                })
                .count()
        };
        let own = self.mesh.fan(vertex).map(|corner| corner / 3);
        own.flat_map(|own| round.iter().map(move |&other| pierced(own, other) + pierced(other, own))).sum()
    }

    /// Moves the vertices that have just `split`, and returns their moves in m.
    ///
    /// Each goes towards the middle of its own triangles. Where the cloth is crumpled that can be through the other
    /// lip, and random moves are tried. One that is no worse is kept, since it may take two vertices to clear a crossing.
    pub fn open_tears(&mut self, split: &[u32]) -> Vec<DVec3> {
        let starts: Vec<_> =
            split.iter().map(|&vertex| (self.vertices[vertex as usize].position, self.spokes(vertex))).collect();
        for (&vertex, (start, (inward, _))) in split.iter().zip(&starts) {
            self.vertices[vertex as usize].position = start + inward * PARTING;
        }
        let mut random = Random::new(self.vertices.len() as u64);
        for _ in 0..ROUNDS {
            let mut is_clear = true;
            for (&vertex, &(start, (_, size))) in split.iter().zip(&starts) {
                let mut best = (self.crossings_at(vertex), self.vertices[vertex as usize].position);
                is_clear &= best.0 == 0;
                for _ in 0..TRIES {
                    if best.0 == 0 {
                        break;
                    }
                    // A tight fold needs a short move, and a long one gets round an edge.
                    let length = size * PARTING * (0.02 + 4.0 * random.share().powi(3));
                    let place = start + random.offset().normalize_or(DVec3::Y) * length;
                    self.vertices[vertex as usize].position = place;
                    best = std::cmp::min_by_key((self.crossings_at(vertex), place), best, |it| it.0);
                }
                self.vertices[vertex as usize].position = best.1;
            }
            if is_clear {
                break;
            }
        }
        split.iter().zip(starts).map(|(&vertex, (start, _))| self.vertices[vertex as usize].position - start).collect()
    }
}
