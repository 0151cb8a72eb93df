//! Lets a rip cross triangles, by sliding a vertex through the cloth on to its way.
//!
//! Splitting the triangle that a rip crosses would leave slivers, and renumber what contact, liquid and the caches hold on
//! to. Instead, the nearer end of the edge that it crosses slides along that edge to the crossing, at rest and as it is
//! now. The cloth stays where it is, and the mesh gains an edge just where the rip runs. This is r-adaptivity (Miehe and
//! Gürses 2007, *A robust algorithm for configurational-force-driven brittle crack propagation with r-adaptive mesh
//! alignment*).

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use slake_geometry::adjacency::{next, previous};

use super::Model;
use crate::bodies::cloth::rest::RestTriangle;

/// No triangle is left with less than this share of the area that it was built with.
const LEAST_AREA: f64 = 0.2;
/// Nor is it turned at rest by more than the angle of this cosine, so that a pleat or a corner stays.
const LEAST_COSINE: f64 = 0.95;
/// A border that turns by less than the angle of this sine counts as straight.
const STRAIGHT: f64 = 1e-3;

/// The vertex at one corner of a triangle goes a share of the way to another. Unlike vertices, corners outlast tears.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct CornerSlide {
    pub from: u32,
    pub to: u32,
    pub share: f64,
}

#[derive(Default)]
pub(crate) struct Slides {
    /// In order. Replaying them gives this very rest shape.
    pub made: Vec<CornerSlide>,
    /// Whether each root must stay: it is sewn, on a line or on a seam of the texture, or it has slid before.
    pub is_fixed: Vec<bool>,
    /// The points that pins have, which must stay too.
    pub held: FxHashSet<u32>,
    /// What each triangle that has changed had at first, in m².
    first_areas: FxHashMap<u32, f64>,
    /// Where the cloth that each root has slid to lay at the start, in m.
    starts: FxHashMap<usize, DVec3>,
}

impl Model {
    /// What a triangle was built with, in m². It keeps the mass and the liquid of that, so a slide loses neither.
    pub fn first_area(&self, triangle: u32) -> f64 {
        self.slides.first_areas.get(&triangle).copied().unwrap_or_else(|| self.unscaled_triangle(3 * triangle).area)
    }

    /// Where the cloth at a `corner` lay at the start, in m, in the body's own coordinates.
    pub fn start_position(&self, corner: u32) -> DVec3 {
        let root = self.topology.root(corner);
        self.slides.starts.get(&root).copied().unwrap_or(self.start[root])
    }

    /// Whether a slide keeps the cloth's outline and its pattern, and makes no sliver.
    pub fn can_slide(&self, CornerSlide { from, to, share }: CornerSlide) -> bool {
        let (topology, vertex) = (&self.topology, self.topology.vertex(from));
        let root = topology.root(from);
        if self.slides.is_fixed[root] || self.slides.held.contains(&(root as u32)) || topology.has_split(vertex) {
            return false;
        }
        let (here, way) = (self.rest_position(from), self.rest_position(to) - self.rest_position(from));
        let is_along =
            |corner| (self.rest_position(corner) - here).normalize().cross(way.normalize()).length() < STRAIGHT;
        topology.fan(vertex).all(|corner| {
            let was = self.unscaled_triangle(corner);
            let will_be =
                RestTriangle::new(corner, |it| if it == corner { here + way * share } else { self.rest_position(it) });
            self.rest_position(corner) == here
                && (topology.twin(corner).is_some() || is_along(next(corner)))
                && (topology.twin(previous(corner)).is_some() || is_along(previous(corner)))
                && will_be.normal().dot(was.normal()) > LEAST_COSINE
                && will_be.area > LEAST_AREA * self.first_area(corner / 3)
        })
    }

    /// Changes the rest shape. What follows from that must then be renewed round the vertex's neighbours.
    pub fn slide(&mut self, slide @ CornerSlide { from, to, share }: CornerSlide) {
        if self.rest.is_empty() {
            let corners = |triangle: u32| [0, 1, 2].map(|k| self.rest_position(3 * triangle + k));
            self.rest = (0..self.topology.triangles.len() as u32).map(corners).collect();
        }
        let place = self.rest_position(from).lerp(self.rest_position(to), share);
        for corner in self.topology.fan(self.topology.vertex(from)).collect::<Vec<_>>() {
            let area = self.first_area(corner / 3);
            self.slides.first_areas.insert(corner / 3, area);
            self.rest.as_flattened_mut()[corner as usize] = place;
            self.renew_stretch_rows(corner / 3);
        }
        self.slides
            .starts
            .insert(self.topology.root(from), self.start_position(from).lerp(self.start_position(to), share));
        self.slides.is_fixed[self.topology.root(from)] = true;
        self.slides.made.push(slide);
    }
}
