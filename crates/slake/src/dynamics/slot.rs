//! A body, and all that the world keeps beside it.

use std::any::Any;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use slake_geometry::Mesh;
use slake_geometry::adjacency::count_pieces;

use super::body::{Birth, Body, StepNeeds, for_each_vertex};
use super::buoyancy::Immersion;
use super::loads::Loads;
use super::rigid::{Blow, ManifoldForces};
use super::signature::Signature;
use crate::collision::{ContactMaterial, Proxy, SurfaceId, VertexProperties};
use crate::compute::ThreadPool;
use crate::constraints::{Attachments, ContactKey, Seam};
use crate::report::{BodyId, BodyStatus, FirstTear, Tear};
use crate::scene::Pose;

/// What one frame's contacts leave for the next, apart from what its proxy holds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ContactCache {
    /// The longest that a collision step may be, in s.
    pub step: f64,
    /// Of the solver, in a substep.
    pub passes: u32,
    /// Of the contacts that are stuck, and whose first body this is. Sorted.
    pub slips: Vec<(ContactKey, Vec3)>,
    /// Whether it may have crossed something while nothing looked.
    pub is_unchecked: bool,
    /// The length of the substeps that it last took, in s; 0 before any.
    #[serde(default)]
    pub dt: f64,
    /// Of a rigid body with others and with colliders, if all are known. One side of a pair keeps them.
    #[serde(default)]
    pub manifolds: Option<Vec<ManifoldForces>>,
    /// The later surfaces that a rigid body has lain still on since it was placed, and so leaves no room for cloth on.
    #[serde(default)]
    pub abutting: Vec<SurfaceId>,
}

impl Default for ContactCache {
    fn default() -> Self {
        let (slips, manifolds, abutting) = Default::default();
        Self { step: 3.5e-3, dt: 0.0, passes: 1, slips, is_unchecked: true, manifolds, abutting }
    }
}

/// How a body lies still, so that it may sleep.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Stillness {
    /// For how long it has, in s.
    pub(super) seconds: f64,
    /// Where its first vertices were when it began to, in m. A buzz about those places is no motion.
    pub(super) places: Vec<DVec3>,
    /// The furthest that they strayed at first, in m.
    pub(super) early: f64,
}

/// What has happened to a body in the last frame.
#[derive(Default)]
pub(crate) struct Output {
    pub tears: Vec<Tear>,
    /// The impulse with which contacts have pressed each vertex, in N s. Empty if none has, or nothing is wet.
    pub impulses: Vec<f32>,
    /// Each of its vertices that lies on a body, with that body and its vertex.
    pub touching: Vec<(usize, BodyId, usize)>,
    pub blows: Vec<Blow>,
    pub has_diverged: bool,
    /// Whether something happens that must wake it.
    pub is_disturbed: bool,
}

pub(crate) struct BodySlot {
    pub id: BodyId,
    pub birth: Birth,
    pub body: Box<dyn Body>,
    /// What it takes of the limits on triangles, and on cells of lattices.
    pub size: [usize; 2],
    pub signature: Signature,
    /// The surfaces that it passes through.
    pub ignored: Vec<SurfaceId>,
    pub attachments: Attachments,
    /// That which its `stitch` sews.
    pub seam: Option<Seam>,
    /// It is made when it is first needed.
    pub proxy: Option<Proxy>,
    pub cache: ContactCache,
    pub stillness: Stillness,
    pub needs: StepNeeds,
    /// The liquids that it may be in during the coming frame.
    pub immersions: Vec<Immersion>,
    pub output: Output,
    pub loads: Loads,
    /// Their sum over the last step, if that had several frames.
    pub step_loads: Option<Loads>,
    pub first_tear: Option<FirstTear>,
    /// Whether the scene's author has been told that it is too soft.
    pub is_known_soft: bool,
    /// The same, of its first tear.
    pub is_known_torn: bool,
}

impl BodySlot {
    /// The body, if it is of this kind.
    pub fn get<B: Body>(&self) -> Option<&B> {
        (&*self.body as &dyn Any).downcast_ref()
    }

    pub fn get_mut<B: Body>(&mut self) -> Option<&mut B> {
        (&mut *self.body as &mut dyn Any).downcast_mut()
    }

    /// Those of the last step.
    pub fn last_loads(&self) -> &Loads {
        self.step_loads.as_ref().unwrap_or(&self.loads)
    }

    pub fn all_loads(&mut self) -> impl Iterator<Item = &mut Loads> {
        self.step_loads.iter_mut().chain([&mut self.loads])
    }

    /// Its proxy, with the mesh that it has now. `origin` is that of all proxies, in m.
    pub fn proxy(&mut self, origin: DVec3, pool: &mut ThreadPool) -> &mut Proxy {
        Proxy::of(&mut self.proxy, SurfaceId::Body(self.id), &self.body.mesh(), origin, pool)
    }

    /// Brings its proxy to `time`, in s, for casts. It counts as having come from its `earlier` places, if those are
    /// given.
    pub fn show(&mut self, origin: DVec3, time: f64, earlier: Option<&[DVec3]>, pool: &mut ThreadPool) {
        let (body, mesh) = (&*self.body, self.body.mesh());
        let proxy = Proxy::of(&mut self.proxy, SurfaceId::Body(self.id), &mesh, origin, pool);
        let previous = |mut vertex: usize, _, now| {
            let Some(earlier) = earlier else { return now };
            while vertex >= earlier.len() {
                vertex = mesh.parents[vertex] as usize;
            }
            earlier[vertex]
        };
        let material = |vertex| ContactMaterial { radius: body.radius(vertex), ..Default::default() };
        proxy.set_properties(|vertex| VertexProperties { material: material(vertex), ..Default::default() });
        proxy.load(|first, states| body.read(time, first, states), previous, 0.0, pool);
        proxy.refit(pool);
    }

    /// Its body's, in which panels that are stitched together count as one piece.
    pub fn status(&self) -> BodyStatus {
        let (mut status, mesh) = (BodyStatus { first_tear: self.first_tear, ..self.body.status() }, self.body.mesh());
        if let Some(seam) = &self.seam {
            let stitches = seam.corners().map(|corners| corners.map(|it| mesh.triangles.as_flattened()[it as usize]));
            status.pieces = count_pieces(mesh.vertex_count(), &[mesh.triangles, &Vec::from_iter(stitches)].concat());
        }
        status
    }

    /// Where its vertices are at `time` in s, in m.
    pub fn places(&self, time: f64) -> Vec<DVec3> {
        let (mut places, read) = (Vec::new(), |first, states: &mut _| self.body.read(time, first, states));
        for_each_vertex(self.body.mesh().vertex_count(), read, |state| places.push(state.position));
        places
    }

    /// Its collision mesh as the coming frame begins, in world space.
    pub fn mesh_now(&self) -> Mesh {
        Mesh::new(self.places(0.0), self.body.mesh().triangles.to_vec())
    }

    /// Carries its body by a rigid `motion`, with all that contact and hands know of it.
    pub fn teleport(&mut self, motion: Pose) {
        self.body.teleport(motion);
        self.all_loads().for_each(|loads| *loads = Loads::default());
        self.cache.manifolds = None;
        self.cache.slips.iter_mut().for_each(|(_, slip)| *slip = motion.matrix3.as_mat3() * *slip);
        for hand in &mut self.attachments.hands {
            hand.path = hand.path.map(|place| motion.transform_point3(place));
            hand.points.iter_mut().for_each(|(_, arm)| *arm = motion.matrix3 * *arm);
        }
    }
}

/// Brings a `proxy` up to date with its `body`'s new tears, and opens a hair's gap in those.
pub(crate) fn open_tears(body: &mut dyn Body, proxy: &mut Proxy) {
    let split = proxy.follow_tears(&body.mesh());
    proxy.set_properties(|vertex| body.properties(vertex));
    if proxy.collides_with_itself() {
        let moves = proxy.open_tears(&split);
        split.into_iter().zip(moves).for_each(|(vertex, by)| body.displace(vertex, by, Default::default()));
    }
}
