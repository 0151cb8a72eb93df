//! Widens slivers before the cloth is simulated.
//!
//! No stiffness is right for a sliver. With its true one it sets the step, and it locks a plate against twisting. With
//! less, a row of them, such as a support loop, is a loose hinge. So the vertices of slivers move through the cloth
//! towards the middle of their neighbours, as long as that improves their triangles and keeps the shape. This is smart
//! Laplacian smoothing (Freitag 1997, *On combining Laplacian and optimization-based mesh smoothing techniques*).
//!
//! No vertex or triangle is renumbered, and what is simulated is what is written, so that stays free of crossings. A vertex
//! takes its UV and its paint along. So that this does not show, none moves further than the cloth is thick.

use glam::{DMat3, DVec3};
use itertools::Itertools;
use slake_geometry::adjacency::{next, previous};
use slake_geometry::nearest_on_triangle;

use super::Model;
use crate::bodies::cloth::topology::Topology;
use crate::dynamics::Widening;

/// A triangle is widened if it is over this many times as long as it is high. Those of a mesh that is merely
/// irregular are not.
const THIN: f64 = 15.0;
const SWEEPS: usize = 8;
/// A move must leave its triangles at most this share of their [`thinness`].
const WORTHWHILE: f64 = 0.97;
/// It may leave the place that it came from this share of an edge away from the cloth.
const DEVIATION: f64 = 0.03;

/// A point of the cloth near some vertex.
#[derive(Clone, Copy)]
struct Foot {
    triangle: u32,
    weights: DVec3,
    /// From the place that was asked about, in m.
    distance: f64,
}

impl Foot {
    /// The nearest to a `place` that is reached by walking downhill from a `vertex`, past others that are `open`. Each
    /// corner has some `position`.
    fn find(
        topology: &Topology,
        (vertex, open): (u32, impl Fn(u32) -> bool),
        position: impl Fn(u32) -> DVec3,
        place: DVec3,
    ) -> Self {
        let round = |vertex: u32| {
            topology.fan(vertex).map(|corner| {
                let (weights, distance) = nearest_on_triangle(corners(corner / 3, &position), place);
                Self { triangle: corner / 3, weights, distance }
            })
        };
        let nearer = |best: Self, other: Self| if other.distance < best.distance { other } else { best };
        let mut best = round(vertex).reduce(nearer).expect("each vertex has a triangle");
        while best.weights.min_element() == 0.0 {
            let pivots = topology.triangles[best.triangle as usize].into_iter().filter(|&it| open(it));
            let Some(beyond) = pivots.flat_map(round).reduce(nearer).filter(|it| it.distance < best.distance) else {
                break;
            };
            best = beyond;
        }
        best
    }

    /// Of something that has a `value` at each corner.
    fn blend(self, value: impl Fn(u32) -> DVec3) -> DVec3 {
        let [a, b, c] = corners(self.triangle, value);
        DMat3::from_cols(a, b, c) * self.weights
    }
}

fn corners(triangle: u32, value: impl Fn(u32) -> DVec3) -> [DVec3; 3] {
    [0, 1, 2].map(|k| value(3 * triangle + k))
}

/// Its length is twice the triangle's area.
fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// The sum of a triangle's inverse squared heights, in 1/m². Its highest squared frequency is in proportion.
fn thinness(corners @ [a, b, c]: [DVec3; 3]) -> f64 {
    (a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a)) / normal(corners).length_squared()
}

/// What lies round a vertex, in m. It is the first corner of each triangle.
struct Star {
    triangles: Vec<[DVec3; 3]>,
    /// What it may move along: those, or on a border its two edges there, as triangles of no area.
    ways: Vec<[DVec3; 3]>,
}

impl Star {
    /// Of a `vertex`, if each corner has this `position`.
    fn new(topology: &Topology, vertex: u32, position: impl Fn(u32) -> DVec3 + Copy) -> Self {
        let triangles = Vec::from_iter(topology.fan(vertex).map(|it| [it, next(it), previous(it)].map(position)));
        let ways = Vec::from_iter(border_edges(topology, vertex).map(|[own, end]| [own, end, end].map(position)));
        Self { ways: if ways.is_empty() { triangles.clone() } else { ways }, triangles }
    }

    fn centre(&self) -> DVec3 {
        self.ways[0][0]
    }

    /// The mean of the neighbours along its ways.
    fn middle(&self) -> DVec3 {
        self.ways.iter().map(|it| it[1]).sum::<DVec3>() / self.ways.len() as f64
    }

    /// With its centre in some `place`.
    fn thinness(&self, place: DVec3) -> f64 {
        self.triangles.iter().map(|&[_, b, c]| thinness([place, b, c])).sum()
    }

    /// Whether its centre can go to a `place` without turning a triangle over, or cutting off a crease or a corner.
    fn keeps_shape(&self, place: DVec3) -> bool {
        let mean_normal = self.triangles.iter().copied().map(normal).sum::<DVec3>();
        let edge = self.ways.iter().map(|it| it[1].distance(place)).sum::<f64>() / self.ways.len() as f64;
        self.triangles.iter().all(|&[_, b, c]| normal([place, b, c]).dot(mean_normal) > 0.0)
            && self
                .ways
                .iter()
                .any(|&[_, b, c]| nearest_on_triangle([place, b, c], self.centre()).1 <= DEVIATION * edge)
    }
}

/// The corner at a `vertex` and the one at the other end, for each of its edges that is no hinge.
fn border_edges(topology: &Topology, vertex: u32) -> impl Iterator<Item = [u32; 2]> {
    let edges = topology.fan(vertex).flat_map(|it| [(it, [it, next(it)]), (previous(it), [it, previous(it)])]);
    edges.filter(|(side, _)| topology.twin(*side).is_none()).map(|(_, ends)| ends)
}

impl Model {
    /// The vertices of its slivers, in order.
    pub fn sliver_vertices(&self) -> Vec<u32> {
        let mut is_thin = vec![false; self.start.len()];
        for (first, vertices) in (0..).step_by(3).zip(&self.topology.triangles) {
            let at_rest = self.unscaled_triangle(first);
            if at_rest.sides.iter().any(|side| side.length_squared() > THIN * 2.0 * at_rest.area) {
                vertices.iter().for_each(|&vertex| is_thin[vertex as usize] = true);
            }
        }
        (0..).zip(is_thin).filter_map(|(vertex, is_thin)| is_thin.then_some(vertex)).collect()
    }

    /// Whether a `vertex` is on the cloth's border.
    pub fn is_on_border(&self, vertex: u32) -> bool {
        border_edges(&self.topology, vertex).next().is_some()
    }

    /// Whether the triangles of a `vertex` are one sheet, and agree on its place at rest.
    fn is_plain(&self, vertex: u32) -> bool {
        let fan = self.topology.fan(vertex);
        let is_manifold = |side| self.topology.mates(side).count() == usize::from(self.topology.twin(side).is_some());
        border_edges(&self.topology, vertex).count() <= 2
            && fan.clone().all(|corner| is_manifold(corner) && is_manifold(previous(corner)))
            && fan.map(|corner| self.rest_position(corner)).all_equal()
    }

    /// Moves those vertices of a `widening` that widen their triangles by it, at rest and at the start. It must be
    /// untorn. Returns how many have moved.
    pub fn widen_slivers(&mut self, widening: &Widening) -> usize {
        let mut vertices = widening.vertices.clone();
        vertices.retain(|&vertex| (vertex as usize) < self.start.len() && self.is_plain(vertex));
        if vertices.is_empty() {
            return 0;
        }
        // Moves are made in these, so that each can land on the mesh as it was.
        let (mut start, mut rest) = (self.start.clone(), self.rest.clone());
        for _ in 0..SWEEPS {
            let mut has_moved = false;
            for &vertex in &vertices {
                let Some(foot) = self.better_place(vertex, widening.reach, &start, rest.as_flattened()) else {
                    continue;
                };
                start[vertex as usize] = foot.blend(|corner| self.start_position(corner));
                for corner in self.topology.fan(vertex).filter(|_| !self.rest.is_empty()) {
                    rest.as_flattened_mut()[corner as usize] = foot.blend(|corner| self.rest_position(corner));
                }
                has_moved = true;
            }
            if !has_moved {
                break;
            }
        }
        vertices.retain(|&vertex| start[vertex as usize] != self.start[vertex as usize]);
        (self.start, self.rest) = (start, rest);
        vertices.len()
    }

    /// A point within `reach` of where a `vertex` was modelled, at which its triangles would be wider. `start` and
    /// `rest` are the model's own, with the moves so far.
    fn better_place(&self, vertex: u32, reach: f64, start: &[DVec3], rest: &[DVec3]) -> Option<Foot> {
        let at_start = |corner: u32| start[self.topology.root(corner)];
        let at_rest = |corner: u32| rest.get(corner as usize).copied().unwrap_or_else(|| at_start(corner));
        let (star, star_at_start) =
            (Star::new(&self.topology, vertex, at_rest), Star::new(&self.topology, vertex, at_start));
        let origin = self.rest_position(self.topology.fan(vertex).next()?);
        [1.0, 0.5, 0.25].into_iter().find_map(|share| {
            let (walk, first_place) = ((vertex, |it| self.is_plain(it)), |corner| self.rest_position(corner));
            let goal = origin.move_towards(star.centre().lerp(star.middle(), share), reach);
            let foot = Foot::find(&self.topology, walk, first_place, goal);
            let place = foot.blend(first_place);
            let is_better = star.thinness(place) < WORTHWHILE * star.thinness(star.centre())
                && star.keeps_shape(place)
                && star_at_start.keeps_shape(foot.blend(|corner| self.start_position(corner)));
            is_better.then_some(foot)
        })
    }
}
