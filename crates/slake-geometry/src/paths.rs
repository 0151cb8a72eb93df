//! Shortest paths over a mesh (Dijkstra 1959), and the chain of edges that follows a drawn line.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, DVec3};

use crate::adjacency::{Buckets, next, previous};

/// How a vertex is reached most cheaply.
#[derive(Clone, Copy, Debug)]
pub struct PathEnd {
    /// Its length, or its cost.
    pub cost: f64,
    /// The vertex at which it starts.
    pub start: u32,
    /// The vertex before this one, and a side on the edge between them; `None` at the start.
    pub last_step: Option<(u32, u32)>,
}

/// A mesh's triangles, the corners at each vertex, and the number of vertices.
type Graph<'a> = (&'a [[u32; 3]], &'a Buckets, usize);

/// The cheapest way to each vertex from any of `starts`. The search ends early once `goal` is reached.
///
/// `total` prices the way on to a vertex from one that is settled. It also gets their triangle's third vertex, if that
/// is settled too and has the same start. All are given as corners, and settled ones with their cost.
fn shortest_paths(
    (triangles, fans, vertices): Graph,
    starts: impl IntoIterator<Item = u32>,
    goal: Option<u32>,
    total: impl Fn(u32, (u32, f64), Option<(u32, f64)>) -> f64,
) -> Vec<Option<PathEnd>> {
    let mut ways = vec![None; vertices];
    // Floats that are not negative sort as their bits do.
    let mut frontier = BinaryHeap::new();
    for start in starts {
        ways[start as usize] = Some(PathEnd { cost: 0.0, start, last_step: None });
        frontier.push(Reverse((0, start)));
    }
    let mut settled = vec![false; vertices];
    while let Some(Reverse((_, vertex))) = frontier.pop().filter(|_| goal.is_none_or(|goal| !settled[goal as usize])) {
        let Some(here) = ways[vertex as usize].filter(|_| !settled[vertex as usize]) else { continue };
        settled[vertex as usize] = true;
        for &corner in fans.get(vertex) {
            let [after, before] = [next(corner), previous(corner)];
            for (corners, side) in [([after, before], corner), ([before, after], before)] {
                let [to, third] = corners.map(|it| triangles.as_flattened()[it as usize]);
                if settled[to as usize] {
                    continue;
                }
                let beside = ways[third as usize].filter(|way| settled[third as usize] && way.start == here.start);
                let cost = total(corners[0], (corner, here.cost), beside.map(|way| (corners[1], way.cost)));
                if ways[to as usize].is_none_or(|known| cost < known.cost) {
                    ways[to as usize] = Some(PathEnd { cost, start: here.start, last_step: Some((vertex, side)) });
                    frontier.push(Reverse((cost.to_bits(), to)));
                }
            }
        }
    }
    ways
}

/// For each vertex, the nearest of `starts` and its distance over the surface; `None` if none is on its piece.
/// `position` places a corner, so that each triangle may lie apart from its neighbours, as in a sewing pattern.
///
/// Ways run straight across triangles, from the point that two known corners place the start at when their triangle
/// is laid flat (Novotni and Klein 2002, *Computing geodesic distances on triangular meshes*).
pub fn geodesics(
    (triangles, vertices): (&[[u32; 3]], usize),
    position: impl Fn(u32) -> DVec3,
    starts: impl IntoIterator<Item = u32>,
) -> Vec<Option<PathEnd>> {
    let total = |to: u32, (a, to_a): (u32, f64), beside: Option<(u32, f64)>| {
        let spoke = position(to) - position(a);
        let across = beside.and_then(|(b, to_b)| {
            let (along, base) = (position(b) - position(a)).normalize_and_length();
            let goal = DVec2::new(spoke.dot(along), spoke.cross(along).length());
            let run = (to_a * to_a - to_b * to_b + base * base) / (2.0 * base);
            let start = DVec2::new(run, -(to_a * to_a - run * run).max(0.0).sqrt());
            let crossing = start.x + (goal.x - start.x) * start.y / (start.y - goal.y);
            (0.0..=base).contains(&crossing).then(|| start.distance(goal))
        });
        across.unwrap_or(to_a + spoke.length())
    };
    shortest_paths((triangles, &Buckets::fans(vertices, triangles), vertices), starts, None, total)
}

/// Why a line has no chain of edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Astray {
    /// Near the point of this index, the line passes this far from the mesh.
    Far(usize, f64),
    /// The point of this index lies on another piece of the mesh than the one before it.
    Apart(usize),
}

/// The point between `a` and `b` that is nearest to `point`.
#[must_use]
pub fn nearest_on_segment(point: DVec3, [a, b]: [DVec3; 2]) -> DVec3 {
    let along = (point - a).dot(b - a) / (b - a).length_squared().max(f64::MIN_POSITIVE);
    a.lerp(b, along.clamp(0.0, 1.0))
}

fn distance_to_segment(point: DVec3, segment: [DVec3; 2]) -> f64 {
    point.distance(nearest_on_segment(point, segment))
}

/// The sides, in order, that keep closest to the line through `points`. Its ends may overshoot the mesh's border,
/// unless they are the same point: then the chain closes.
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
    let closed = points.len() > 2 && points.first() == points.last();
    let mut chain = Vec::new();
    let mut reached = None;
    for (index, &point) in points.iter().enumerate() {
        let before = points[index.saturating_sub(1)];
        let end_segment = match (index, points.get(index + 1)) {
            _ if closed => [point; 2],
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
            let cost = |to: u32, (from, so_far): (u32, f64), _| {
                let (from, to): (DVec3, DVec3) =
                    [from, to].map(|corner| positions[triangles.as_flattened()[corner as usize] as usize]).into();
                so_far + from.distance(to) + STRAYING * distance_to_segment(to, [before, point])
            };
            let ways = shortest_paths((triangles, &fans, positions.len()), [start], reached, cost);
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
    fn geodesics_on_a_plane_are_straight_and_never_too_short() {
        let mesh = crate::shapes::sheet([1.0, 1.0], [30, 30]);
        let ways = geodesics((&mesh.triangles, 961), |it| mesh.corners(it as usize / 3)[it as usize % 3], [30]);
        for (way, position) in ways.iter().zip(&mesh.positions) {
            let excess = way.unwrap().cost - position.distance(mesh.positions[30]);
            assert!((-1e-9..0.01).contains(&excess), "{excess} at {position}");
        }
    }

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
