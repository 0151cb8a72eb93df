//! Shortest ways along a mesh's edges (Dijkstra 1959), and the chain of edges that follows a drawn line.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use crate::adjacency::{Buckets, next, previous};

/// How a vertex is reached most cheaply.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    /// The summed cost of its edges.
    pub cost: f64,
    /// The vertex at which it starts.
    pub start: u32,
    /// The vertex before this one, and a side on the edge between them; `None` at the start.
    pub last_step: Option<(u32, u32)>,
}

/// The cheapest way to each vertex from any of `starts`. `cost` prices an edge, and is not negative.
/// The search ends early once `goal` is reached.
pub fn cheapest_ways(
    (triangles, fans, vertices): (&[[u32; 3]], &Buckets, usize),
    starts: impl IntoIterator<Item = u32>,
    goal: Option<u32>,
    cost: impl Fn(u32, u32) -> f64,
) -> Vec<Option<Way>> {
    let mut ways = vec![None; vertices];
    // Floats that are not negative sort as their bits do.
    let mut frontier = BinaryHeap::new();
    for start in starts {
        ways[start as usize] = Some(Way { cost: 0.0, start, last_step: None });
        frontier.push(Reverse((0, start)));
    }
    while let Some(Reverse((bits, vertex))) = frontier.pop() {
        let Some(here) = ways[vertex as usize].filter(|way| way.cost.to_bits() == bits) else { continue };
        if goal == Some(vertex) {
            break;
        }
        for &corner in fans.get(vertex) {
            for (other, side) in [(next(corner), corner), (previous(corner), previous(corner))] {
                let other = triangles.as_flattened()[other as usize];
                let cost = here.cost + cost(vertex, other);
                if ways[other as usize].is_none_or(|known| cost < known.cost) {
                    ways[other as usize] = Some(Way { cost, start: here.start, last_step: Some((vertex, side)) });
                    frontier.push(Reverse((cost.to_bits(), other)));
                }
            }
        }
    }
    ways
}

/// Why a line has no chain of edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Astray {
    /// Near the point of this index, the line passes this far from the mesh.
    Far(usize, f64),
    /// The point of this index lies on another piece of the mesh than the one before it.
    Apart(usize),
}

fn distance_to_segment(point: DVec3, [a, b]: [DVec3; 2]) -> f64 {
    let along = (point - a).dot(b - a) / (b - a).length_squared().max(f64::MIN_POSITIVE);
    point.distance(a.lerp(b, along.clamp(0.0, 1.0)))
}

/// The sides, in order, that keep closest to the line through `points`. Its ends may overshoot the mesh's border.
///
/// # Errors
/// If the line misses the mesh, or jumps between its pieces.
pub fn trace(positions: &[DVec3], triangles: &[[u32; 3]], points: &[DVec3]) -> Result<Vec<u32>, Astray> {
    /// How much more it counts to stray from the line than to fall short of its end, or to take a longer way.
    const STRAYING: f64 = 3.0;
    /// A line that is further from the mesh than this share of its diagonal was not meant for it.
    const FAR: f64 = 0.25;
    let fans = Buckets::fans(positions.len(), triangles);
    let (low, high) = crate::bounds(positions.iter().copied());
    let mut chain = Vec::new();
    let mut reached = None;
    for (index, &point) in points.iter().enumerate() {
        let before = points[index.saturating_sub(1)];
        let end_segment = match (index, points.get(index + 1)) {
            (0, Some(&after)) => [point, after],
            (_, None) => [before, point],
            _ => [point; 2],
        };
        let misfit =
            |v: &usize| positions[*v].distance(point) + STRAYING * distance_to_segment(positions[*v], end_segment);
        let vertex = (0..positions.len()).min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or_default();
        let miss = distance_to_segment(positions[vertex], end_segment);
        if miss > FAR * low.distance(high) {
            return Err(Astray::Far(index, miss));
        }
        if let Some(start) = reached.replace(vertex as u32) {
            let cost = |from: u32, to: u32| {
                let (from, to) = (positions[from as usize], positions[to as usize]);
                from.distance(to) + STRAYING * distance_to_segment(to, [before, point])
            };
            let ways = cheapest_ways((triangles, &fans, positions.len()), [start], reached, cost);
            let last_step = ways[vertex].ok_or(Astray::Apart(index))?.last_step;
            let first_new = chain.len();
            chain.extend(std::iter::successors(last_step, |step| ways[step.0 as usize]?.last_step).map(|step| step.1));
            chain[first_new..].reverse();
        }
    }
    Ok(chain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adjacency::ends;

    #[test]
    fn a_line_that_overshoots_is_followed_from_border_to_border() {
        let mesh = crate::shapes::sheet([1.0, 1.0], [20, 20]);
        let line = [DVec3::new(-2.0, 0.0, 0.6), DVec3::new(2.0, 0.0, -0.6)];
        let chain = trace(&mesh.positions, &mesh.triangles, &line).unwrap();
        let points: Vec<_> =
            chain.iter().flat_map(|&side| ends(&mesh.triangles, side)).map(|v| mesh.positions[v as usize]).collect();
        assert!(points.iter().all(|&point| distance_to_segment(point, line) < 0.05));
        assert!(points[..2].iter().any(|p| p.x == -0.5) && points[points.len() - 2..].iter().any(|p| p.x == 0.5));
        assert!(matches!(trace(&mesh.positions, &mesh.triangles, &line.map(|p| p + DVec3::Y)), Err(Astray::Far(0, _))));
    }
}
