//! One cloth as a mesh: its topology, its rest shape and fabric, and what follows from those for each vertex.
//!
//! This is the truth from which the patches' blocks are written. Everything derived here is a pure function of the
//! topology and the fabric, so renewing a tear's neighbourhood gives the very numbers that renewing all would.

mod sliding;
mod slivers;
mod stability;

use glam::{DMat3, DVec3, Vec3};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use slake_geometry::adjacency::{next, previous};
pub(crate) use sliding::CornerSlide;
pub(super) use sliding::Slides;
use stability::VertexFrequency;
pub(super) use stability::{Ceiling, Demand, RowSums};

use super::material::FabricField;
use super::rest::RestTriangle;
use super::rest_scale::RestScale;
use super::topology::Topology;
use crate::collision::ContactMaterial;
use crate::compute::ThreadPool;
use crate::constraints::PinnedPoint;
use crate::dynamics::Wetting;
use crate::scene::Stretch;

/// A mean needs a radius of this many edges, or it shows the mesh.
const RESOLVED: f64 = 2.0;
/// A mesh on which that is more than this many critical distances is too coarse to tell what happens within one.
const COARSEST: f64 = 3.0;

/// What a vertex takes from the triangles round it. What is read in every frame comes first, to share a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct VertexData {
    /// Of the cloth whose mass it has, in m².
    pub area: f64,
    /// In kg.
    pub mass: f64,
    pub material: ContactMaterial,
    /// When dry, in N/m.
    pub strength: f64,
    /// Over which the tension round it is averaged, in m, and how many critical distances that is.
    pub radius: f32,
    pub coarseness: f32,
    /// Whether a rip or a cut ends at it.
    pub is_tip: bool,
    /// The least tension in one of its triangles that can tear it when dry, along its weakest edge. In N/m.
    pub tear_threshold: f64,
    /// The area that it covers at rest, in m². That differs from its own next to a [slide](Slides).
    pub covered: f64,
    /// Of stretch, and of bending.
    pub frequencies: [VertexFrequency; 2],
}

pub(super) struct Model {
    pub topology: Topology,
    pub slides: Slides,
    /// Each root's place at the start, in m, in the body's own coordinates.
    pub start: Vec<DVec3>,
    /// Each triangle's corners at rest, in m. Empty if it is at rest as it starts.
    pub rest: Vec<[DVec3; 3]>,
    /// The [`start_share`](super::rest::start_share) of the shape that its membranes have for now.
    pub start_share: f64,
    pub rest_scale: RestScale,
    /// The direction of each triangle's warp, at rest.
    pub warps: Vec<Vec3>,
    pub fabric: FabricField,
    /// The triangles that a seam folds flat, in order. Real cloth would crease there, so they hardly resist.
    pub shut: Vec<u32>,
    /// What the strength is multiplied by at each root that is in a weak region.
    pub weak_roots: FxHashMap<usize, f64>,
    /// What it is multiplied by across each side that is on a weak line.
    pub weak_sides: FxHashMap<u32, f64>,
    /// The angle at rest of each side that is on a fold, in rad.
    pub folds: FxHashMap<u32, f32>,
    /// The roots that are held rigidly now.
    pub rigid: FxHashMap<usize, PinnedPoint>,
    /// Whether each pin has let go.
    pub released: Vec<bool>,
    pub ceiling: Ceiling,
    pub row_sums: RowSums,
    pub vertex_data: Vec<VertexData>,
    /// For each vertex that there was when liquid last moved; none if it has never been wet.
    pub wetting: Vec<Wetting>,
}

impl Model {
    /// The triangle of `corner` at rest, with that corner first.
    pub fn rest_triangle(&self, corner: u32) -> RestTriangle {
        self.scaled_triangle(1, corner)
    }

    /// The same at the start of the frame if `end` is 0, or at its end.
    pub fn scaled_triangle(&self, end: usize, corner: u32) -> RestTriangle {
        let triangle = corner as usize / 3;
        self.rest_scale.apply(end, (triangle, self.warps[triangle].as_dvec3()), self.unscaled_triangle(corner))
    }

    /// Whether its membranes are on their way to their rest shape.
    pub fn is_easing(&self) -> bool {
        self.start_share > 0.0 || self.rest_scale.left > 0.0
    }

    /// The triangle of `corner` at rest, without its rest scale.
    pub fn unscaled_triangle(&self, corner: u32) -> RestTriangle {
        RestTriangle::new(corner, |corner| self.rest_position(corner))
    }

    /// In m, without its rest scale. Only the corners of one triangle are sure to agree.
    #[inline]
    pub fn rest_position(&self, corner: u32) -> DVec3 {
        self.rest.as_flattened().get(corner as usize).copied().unwrap_or_else(|| self.start[self.topology.root(corner)])
    }

    pub fn twins_of(&self, triangle: usize) -> impl Iterator<Item = u32> + Clone {
        (0..3).filter_map(move |k| self.topology.twin(3 * triangle as u32 + k))
    }

    /// That of a vertex, or of its ancestor if it has split off since liquid last moved.
    #[inline]
    fn wetting_of(&self, mut vertex: usize) -> Option<&Wetting> {
        while vertex >= self.wetting.len().max(self.start.len()) {
            vertex = self.topology.parents[vertex] as usize;
        }
        self.wetting.get(vertex)
    }

    /// What its liquid multiplies a vertex's strength by.
    #[inline]
    pub fn wet_strength(&self, vertex: u32) -> f64 {
        self.wetting_of(vertex as usize).map_or(1.0, |wetting| 1.0 - f64::from(wetting.weakening))
    }

    /// A vertex's mass, in kg, and its contact material, with its liquid.
    #[inline]
    pub fn wet_mass_and_material(&self, vertex: usize) -> (f64, ContactMaterial) {
        let data = &self.vertex_data[vertex];
        let Some(wetting) = self.wetting_of(vertex) else { return (data.mass, data.material) };
        let mass = data.mass + data.area * f64::from(wetting.weight);
        (mass, ContactMaterial { adhesion: wetting.adhesion * (data.area / mass) as f32, ..data.material })
    }

    pub fn weakness(&self, side: u32) -> f64 {
        self.weak_sides.get(&side).copied().unwrap_or(1.0)
    }

    /// Whether a triangle is pinned at every corner.
    pub fn is_clamped(&self, triangle: u32) -> bool {
        (0..3).all(|k| self.rigid.contains_key(&self.topology.root(3 * triangle + k)))
    }

    /// The moments per angle of the triangle of `side`, in N m and from that side on.
    ///
    /// Two triangles share their hinge's angle by area. One that is pinned flat takes none of it, like a clamp.
    pub fn plate(&self, side: u32, bending: Stretch) -> DMat3 {
        let free_area = |side| if self.is_clamped(side / 3) { 0.0 } else { self.rest_triangle(side - side % 3).area };
        let own = free_area(side);
        let share = |twin| if own > 0.0 { own / (own + free_area(twin)) } else { 0.0 };
        let shares = [side, next(side), previous(side)].map(|side| self.topology.twin(side).map(share));
        self.rest_triangle(side).plate(shares, bending, self.warps[side as usize / 3].as_dvec3())
    }

    pub fn vertex_data_at(&self, vertex: u32) -> VertexData {
        let mut data = VertexData { strength: f64::INFINITY, ..VertexData::default() };
        let (mut thickness, mut friction, mut weakest) = (0.0, 0.0, 1.0_f64);
        let (is_tip, mut distance, mut triangles) = (self.topology.is_tip(vertex), 0.0, 0.0);
        for corner in self.topology.fan(vertex) {
            let (fabric, area) = (self.fabric.at(corner as usize / 3), self.first_area(corner / 3) / 3.0);
            (data.area, data.covered) = (data.area + area, data.covered + self.rest_triangle(corner).area / 3.0);
            data.mass += area * fabric.density;
            data.strength = data.strength.min(fabric.strength * if is_tip { fabric.rip_strength } else { 1.0 });
            (distance, triangles) = (distance + area * fabric.critical_distance, triangles + 1.0);
            thickness += area * fabric.thickness;
            friction += area * fabric.friction;
            weakest = self.topology.twin(corner).map_or(weakest, |_| weakest.min(self.weakness(corner)));
        }
        data.strength *= self.weak_roots.get(&(self.topology.roots[vertex as usize] as usize)).unwrap_or(&1.0);
        // The side of a square that two of its triangles would fill.
        let edge = (6.0 * data.area / triangles).sqrt();
        let radius = (RESOLVED * edge).max(distance / data.area);
        let coarseness = (radius * data.area / distance).min(COARSEST);
        (data.radius, data.coarseness, data.is_tip) = (radius as f32, coarseness as f32, is_tip);
        data.tear_threshold = data.strength * weakest / coarseness;
        data.material = ContactMaterial {
            radius: (thickness / data.area / 2.0) as f32,
            friction: (friction / data.area).sqrt() as f32,
            adhesion: 0.0,
        };
        data.frequencies = self.frequencies(vertex, data.mass);
        data
    }

    /// Call after the fabric has changed.
    pub fn renew_vertex_data(&mut self, pool: &mut ThreadPool) {
        self.vertex_data = pool.map(self.topology.roots.len(), 1024, |vertex| self.vertex_data_at(vertex as u32));
    }

    /// Call after the triangles at the vertices `torn` were severed or reshaped. Returns the vertices and triangles
    /// that it changed.
    pub fn renew_around(&mut self, torn: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let fans = |topology: &Topology, vertices: &[u32]| {
            vertices.iter().flat_map(|&vertex| topology.fan(vertex)).map(|corner| corner / 3).unique().collect_vec()
        };
        fans(&self.topology, torn).into_iter().for_each(|triangle| self.renew_bending_rows(triangle));
        let vertices = torn.iter().flat_map(|&vertex| self.topology.neighbours(vertex)).unique().collect_vec();
        self.vertex_data.resize(self.topology.roots.len(), VertexData::default());
        vertices.iter().for_each(|&vertex| self.vertex_data[vertex as usize] = self.vertex_data_at(vertex));

        let triangles = fans(&self.topology, &vertices);
        let beyond = triangles.iter().flat_map(|&triangle| self.twins_of(triangle as usize)).map(|twin| twin / 3);
        (vertices, beyond.chain(triangles.iter().copied()).unique().collect())
    }
}
