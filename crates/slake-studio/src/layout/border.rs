//! The borders of cloth, and the stretches of them that seams join.

use std::collections::BTreeMap;

use glam::DVec3;
use slake::schema::Value;
use slake_geometry::adjacency::{edge_rings, ends};

use crate::draft::regions::{self, Ball};
use crate::frame::{Frame, Model};

/// A border has a corner where it turns by more than this, in degrees.
const CORNER: f64 = 35.0;

/// One closed loop.
pub struct Border {
    /// The key of its cloth.
    pub cloth: String,
    /// In order. The last leads back to the first.
    pub vertices: Vec<u32>,
    /// Where they are, in m.
    pub places: Vec<DVec3>,
}

/// So many edges of a border, from its `first` on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    /// Its index among a layout's.
    pub border: usize,
    pub first: usize,
    pub edges: usize,
}

impl Border {
    pub fn all(frame: &Frame, model: &Model) -> Vec<Self> {
        let (places, triangles) = (frame.places(model), &model.faces.triangles);
        let mut onward = BTreeMap::<u32, Vec<u32>>::new();
        for (side, _) in (0..).zip(edge_rings(places.len(), triangles)).filter(|(side, mate)| side == mate) {
            let [from, to] = ends(triangles, side);
            onward.entry(from).or_default().push(to);
        }
        let mut borders = Vec::new();
        for first in Vec::from_iter(onward.keys().copied()) {
            let mut vertices = vec![first];
            while let Some(next) =
                vertices.last().and_then(|last| onward.get_mut(last)?.pop()).filter(|&it| it != first)
            {
                vertices.push(next);
            }
            if vertices.len() > 2 {
                let places = vertices.iter().map(|&vertex| places[vertex as usize]).collect();
                borders.push(Self { cloth: model.key.clone(), vertices, places });
            }
        }
        borders
    }

    /// The ends of the edge at any `index`, counted round and round.
    pub fn edge(&self, index: usize) -> [DVec3; 2] {
        [index, index + 1].map(|it| self.places[it % self.places.len()])
    }

    /// The first edge, and how many there are, of the stretch from corner to corner that has this `edge`.
    pub fn side(&self, edge: usize) -> (usize, usize) {
        let count = self.places.len();
        let begins_at_corner = |index: &usize| {
            let [before, own] = [index + count - 1, *index].map(|it| self.edge(it)).map(|[from, to]| to - from);
            before.angle_between(own) > CORNER.to_radians()
        };
        let Some(first) = (edge + 1..=edge + count).rev().find(begins_at_corner) else { return (0, count) };
        (first % count, (first + 1..).find(begins_at_corner).map_or(count, |end| end - first))
    }
}

impl Stretch {
    pub fn edges(self, borders: &[Border]) -> impl Iterator<Item = [DVec3; 2]> {
        let border = borders.get(self.border).into_iter();
        border.flat_map(move |border| (self.first..self.first + self.edges).map(|index| border.edge(index)))
    }

    /// As a seam's `region`, on a cloth whose vertices are at these points in its `own` coordinates. A ball at each
    /// vertex takes in most of its edges, so the stretch stays unbroken when the mesh is refined.
    pub fn region(self, borders: &[Border], own: &[DVec3]) -> Value {
        let border = &borders[self.border];
        let count = border.vertices.len();
        let vertex = |index: usize| border.vertices[index % count];
        let chosen = Vec::from_iter((self.first..self.first + count.min(self.edges + 1)).map(vertex));
        let all = borders.iter().filter(|it| it.cloth == border.cloth).flat_map(|it| &it.vertices);
        let others = Vec::from_iter(all.filter(|it| !chosen.contains(it)).map(|&it| own[it as usize]));
        let ball = |index: usize| {
            let [before, center, after] = [index + count - 1, index, index + 1].map(|it| own[vertex(it) as usize]);
            Ball::clear_of(center, &others, center.distance(before).max(center.distance(after)))
        };
        regions::of_balls(&Vec::from_iter((self.first..self.first + chosen.len()).map(ball)))
    }
}
