//! The skin by which a lump meets cloth, soft bodies and liquid.
//!
//! It is the lump's mesh before any crack, with edges short enough to follow its shrinking. So it spans cracks as cloth
//! would, and changes its triangles only when tools change the clay. Nothing pushes it.

use glam::{DVec3, Vec3, Vec3A};
use slake_geometry::{Mesh, refine};

use super::Clays;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::contact::{Collidable, CollisionMesh, Motion, Role, VertexProperties};
use crate::obstacle::ContactMaterial;
use crate::scene::Scene;

/// In cells: over a longer edge, a plate could curl through what lies on it.
const LONGEST_EDGE: f64 = 3.0;
/// How far other things keep off it, in cells, for the skin that bulges between its vertices.
const MARGIN: f64 = 0.1;
/// A vertex has at least this area, in cells², even among triangles that have none.
const LEAST_AREA: f64 = 1e-6;

/// It is empty while the clay has nothing to meet.
#[derive(Default)]
pub(super) struct Hull {
    pub triangles: Vec<[u32; 3]>,
    /// Of each vertex before the clay dries, in m.
    pub rest: Vec<DVec3>,
    /// Of each vertex, in m².
    areas: Vec<f64>,
    /// Of each vertex, outward.
    normals: Vec<DVec3>,
    /// In m.
    margin: f32,
    /// As in [`Collidable::revision`].
    pub revision: u64,
    /// Of each vertex at the start of this frame and at its end, in m.
    places: [Vec<DVec3>; 2],
}

impl Hull {
    /// Of a closed `skin` that dries in cells of this `width`, in m.
    pub fn new(skin: &Mesh, width: f64, revision: u64) -> Self {
        let bare = Mesh::new(skin.positions.clone(), skin.triangles.clone());
        let Mesh { positions: rest, triangles, .. } = refine(&bare, LONGEST_EDGE * width).map_or(bare, |it| it.mesh);
        let (mut areas, mut normals) = (vec![0.0; rest.len()], vec![DVec3::ZERO; rest.len()]);
        for corners in triangles.iter().map(|corners| corners.map(|vertex| vertex as usize)) {
            let [a, b, c] = corners.map(|vertex| rest[vertex]);
            let third = (b - a).cross(c - a) / 6.0;
            for vertex in corners {
                areas[vertex] += third.length();
                normals[vertex] += third;
            }
        }
        areas.iter_mut().for_each(|area: &mut f64| *area = area.max(LEAST_AREA * width * width));
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(DVec3::Y));
        let places = [rest.clone(), rest.clone()];
        Self { triangles, rest, areas, normals, margin: (MARGIN * width) as f32, revision, places }
    }

    /// Puts its vertices at these `places`, with no motion.
    pub fn stand_at(&mut self, places: Vec<DVec3>) {
        self.places = [places.clone(), places];
    }

    /// Begins a frame that takes its vertices to `ends`, or else to their places at rest.
    pub fn move_to(&mut self, ends: Option<Vec<DVec3>>) {
        self.places.swap(0, 1);
        self.places[1] = ends.unwrap_or_else(|| self.rest.clone());
    }

    pub fn save(&self, out: &mut Writer) {
        out.list(self.places[1].iter().copied());
    }

    pub fn restore(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        let places = saved.list::<DVec3>()?;
        require(places.len() == self.rest.len() && places.iter().all(|place| place.is_finite()))?;
        self.stand_at(places);
        Ok(())
    }
}

/// Every lump's hull at one moment, as contact's partner.
pub(crate) struct Hulls<'a> {
    clays: &'a Clays,
    scene: &'a Scene,
    /// In s.
    time: f64,
}

impl Clays {
    /// At `time`, in s, within the frame that they last dried through.
    pub fn hulls<'a>(&'a self, scene: &'a Scene, time: f64) -> Hulls<'a> {
        Hulls { clays: self, scene, time }
    }
}

impl Hulls<'_> {
    fn hull(&self, index: usize) -> &Hull {
        &self.clays.lumps[index].hull
    }

    /// Of a vertex, in m².
    pub fn area(&self, index: usize, vertex: u32) -> f64 {
        self.hull(index).areas[vertex as usize]
    }

    /// Of a vertex, outward.
    pub fn normal(&self, index: usize, vertex: u32) -> DVec3 {
        self.hull(index).normals[vertex as usize]
    }

    /// Of some `vertices` when they are wet, in linear RGB.
    pub fn colors(&self, index: usize, vertices: &[usize]) -> Vec<Vec3> {
        self.clays.lumps[index].wet_colors(vertices.iter().map(|&vertex| self.hull(index).rest[vertex]))
    }
}

impl Collidable for Hulls<'_> {
    fn count(&self) -> usize {
        self.clays.lumps.len()
    }

    fn outline(&self, index: usize) -> CollisionMesh<'_> {
        let Hull { triangles, rest, .. } = self.hull(index);
        CollisionMesh { role: Role::Shell { closed: triangles.len() }, triangles, rest, parents: &[], moves: true }
    }

    fn revision(&self, index: usize) -> u64 {
        self.hull(index).revision
    }

    fn properties(&self, index: usize, _: u32) -> VertexProperties {
        let friction = self.scene.clay[index].friction.at(self.time).sqrt() as f32;
        VertexProperties {
            skin: ContactMaterial { radius: self.hull(index).margin, friction, adhesion: 0.0 },
            inverse_mass: 0.0,
        }
    }

    fn read(&self, index: usize, vertices: &[u32], motions: &mut [Motion]) {
        let ([starts, ends], fps) = (&self.hull(index).places, self.scene.world.fps);
        let left = (self.clays.dried_until - self.time).clamp(0.0, fps.recip());
        for (&vertex, motion) in vertices.iter().zip(motions) {
            // Between two frames it is at rest, since its next move is not known yet.
            let (start, end) = (starts[vertex as usize], ends[vertex as usize]);
            let velocity = if left > 0.0 { (end - start) * fps } else { DVec3::ZERO };
            *motion = Motion { position: end - velocity * left, velocity: velocity.as_vec3a() };
        }
    }

    fn kick(&mut self, _: usize, _: &[u32], _: &[Vec3A]) {
        unreachable!("nothing pushes clay but tools");
    }

    fn shift(&mut self, _: usize, _: u32, _: DVec3) {
        unreachable!("nothing pushes clay but tools");
    }
}
