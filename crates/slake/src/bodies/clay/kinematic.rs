//! Clay as the rest of the world sees it: a kinematic solid, which carries a film of liquid.

use glam::{DVec3, Vec3};
use slake_geometry::{Surface, TriangleTree};

use super::body::ClayBody;
use crate::collision::{CollisionMesh, ContactMaterial, MovingShape, SurfaceKind, VertexProperties, VertexState};
use crate::compute::{SimdWidth, ThreadPool};
use crate::constraints::Attachments;
use crate::dynamics::{Body, StepNeeds, Wettability};
use crate::report::BodyStatus;
use crate::scene::BodyTable;
use crate::state::{RestoreError, decode, encode};

/// How far other things keep off the collision mesh, in crack cells, because the surface bulges between its vertices.
const MARGIN: f64 = 0.1;

impl Body for ClayBody {
    fn surface(&self, _: &[MovingShape], _: &dyn Fn(&mut Surface)) -> Surface {
        self.whole_surface()
    }

    fn status(&self) -> BodyStatus {
        self.figures()
    }

    fn save(&self) -> Vec<u8> {
        encode(&self.state())
    }

    fn restore(&mut self, state: &[u8], pool: &mut ThreadPool) -> Result<(), RestoreError> {
        self.set_state(decode(state)?, pool)
    }

    fn mesh(&self) -> CollisionMesh<'_> {
        let mesh = &self.collision;
        let kind = SurfaceKind::Kinematic { solid: mesh.triangles.len(), may_be_vessel: false };
        CollisionMesh { revision: mesh.revision, ..CollisionMesh::new(kind, &mesh.triangles, &mesh.rest) }
    }

    fn properties(&self, _: u32) -> VertexProperties {
        let (radius, friction) = ((MARGIN * self.settings.cell) as f32, self.friction.sqrt() as f32);
        VertexProperties { material: ContactMaterial { radius, friction, adhesion: 0.0 }, ..Default::default() }
    }

    /// The `time` lies in the frame that it last dried through. At its end it is at rest, as its next move is not known.
    fn read(&self, time: f64, first: usize, states: &mut [VertexState]) {
        let mesh = &self.collision;
        let left = (mesh.end_time - time).clamp(0.0, self.fps.recip());
        for (state, (&start, &end)) in states.iter_mut().zip(mesh.starts[first..].iter().zip(&mesh.ends[first..])) {
            let velocity = if left > 0.0 { (end - start) * self.fps } else { DVec3::ZERO };
            *state = VertexState { position: end - velocity * left, velocity: velocity.as_vec3a() };
        }
    }

    fn prepare(&mut self, table: BodyTable, _: &Attachments, time: f64, _: (SimdWidth, &mut ThreadPool)) -> StepNeeds {
        let BodyTable::Clay(clay) = table else { unreachable!("clay has clay's table") };
        self.friction = clay.friction.at(time);
        StepNeeds::default()
    }

    fn wettability(&self) -> Wettability {
        Wettability::Film
    }

    fn area_and_mass(&self, vertex: u32) -> [f64; 2] {
        [self.collision.areas[vertex as usize]; 2]
    }

    fn outward(&self, vertex: u32) -> Option<DVec3> {
        Some(self.collision.normals[vertex as usize])
    }

    fn wet_colors(&self, vertices: &[usize]) -> Vec<Vec3> {
        let tree = TriangleTree::new(&self.mesh.positions, &self.mesh.triangles);
        let dry = |point| tree.nearest(point).map_or(Vec3::ONE, |on| self.appearance.color_at(&self.mesh, on));
        vertices.iter().map(|&vertex| dry(self.collision.rest[vertex]) * self.appearance.wet_tint).collect()
    }
}
