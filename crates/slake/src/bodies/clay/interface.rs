//! Clay as the rest of the world sees it: a solid of rigid pieces that carries a film of liquid, with its surface
//! and its figures.

use glam::{DVec3, Vec3, Vec3A};
use slake_geometry::Surface;

use super::appearance::{OutputTriangle, OutputVertex, TriangleSource, section_material};
use super::body::{ClayBody, not_sculpted};
use super::pieces::count_solids;
use super::sculpt::{ClayLattice, MassField, Sculpture};
use super::water::MassBalance;
use crate::collision::{CollisionMesh, ContactMaterial, MovingShape, SurfaceKind, VertexProperties, VertexState};
use crate::compute::{SimdWidth, ThreadPool};
use crate::constraints::{Attachments, Coupling};
use crate::dynamics::{Body, RigidMass, StepNeeds, Substep, Support, Weld, Wettability};
use crate::particles::Particles;
use crate::report::{BodyStatus, Ledger};
use crate::scene::{BodyTable, Pose, Section, Settings};
use crate::schema::SceneError;
use crate::state::{RestoreError, decode, encode};

/// How far other things keep off the collision mesh, in crack cells, because the surface bulges between its vertices.
const MARGIN: f64 = 0.1;
/// What a piece costs in a substep, in triangles of cloth.
const PART_COST: usize = 100;

impl Body for ClayBody {
    fn surface(&self, _: f64, _: &[MovingShape], _: &dyn Fn(&mut Surface)) -> Surface {
        let labels = &self.pieces.partition.labels;
        let Some(drying) = self.started() else {
            let places = self.mesh.positions.iter().copied();
            let moisture = (self.is_uneven || self.record.memory.is_some()).then(|| self.moisture_at(places.clone()));
            let velocities = self.sculpture.as_ref().map(|sculpture| sculpture.velocities(self.fps));
            let vertex = |(index, position)| {
                let velocity = velocities.as_ref().map_or(Vec3::ZERO, |all| all[index]);
                let moisture = moisture.as_ref().map_or(self.moisture, |all| all[index]) as f32;
                self.carried(labels[index], OutputVertex { position, velocity, moisture })
            };
            let triangle =
                |(index, &corners)| OutputTriangle { corners, source: TriangleSource::Mesh(index, Vec3::AXES) };
            let triangles: Vec<_> = (0..).zip(&self.mesh.triangles).map(triangle).collect();
            return self.surface_of(&Vec::from_iter(places.enumerate().map(vertex)), &triangles);
        };
        let vertices = drying.vertices(self.fps, &mut self.threads.share()).into_iter().zip(drying.vertex_cells());
        let vertices = Vec::from_iter(vertices.map(|(vertex, cell)| self.carried(labels[cell], vertex)));
        let triangles = drying.triangles();
        let mut surface = self.surface_of(&vertices, &triangles);
        (surface.parents, surface.parent_offsets) = drying.parents().unzip();
        // Cracks only ever add vertices and triangles.
        surface.revision +=
            (vertices.len() + triangles.len() - self.mesh.positions.len() - self.mesh.triangles.len()) as u64;
        surface
    }

    fn status(&self) -> BodyStatus {
        let (vertices, triangles, pieces) = match self.started() {
            Some(drying) => (drying.vertex_count(), drying.triangles().len(), drying.pieces()),
            None => (self.mesh.positions.len(), self.mesh.triangles.len(), count_solids(&self.mesh)),
        };
        BodyStatus {
            name: self.name.clone(),
            vertices,
            triangles,
            mass: self.mass,
            pieces,
            stretch_softening: 1.0,
            bending_softening: 1.0,
            repairs: self.repairs.clone(),
            first_tear: None,
            drying: Some(self.drying_status()),
        }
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

    fn properties(&self, vertex: u32) -> VertexProperties {
        let (radius, friction) = (self.radius(vertex), self.friction.sqrt() as f32);
        let free = self.collision.seats.get(vertex as usize).filter(|it| self.pieces.parts[it.0].state.is_free);
        let recoil =
            free.map_or(0.0, |&(part, index)| self.pieces.points[part].recoil(&self.pieces.parts[part], index) as f32);
        VertexProperties { material: ContactMaterial { radius, friction, adhesion: 0.0 }, recoil, ..Default::default() }
    }

    fn radius(&self, _: u32) -> f32 {
        (MARGIN * self.settings.cell) as f32
    }

    /// The `time` lies in the frame that it last dried through. At its end it has stopped shrinking, as its next move is not
    /// known.
    fn read(&self, time: f64, first: usize, states: &mut [VertexState]) {
        let mesh = &self.collision;
        let left = (mesh.end_time - time).clamp(0.0, self.fps.recip());
        for (vertex, state) in (first..).zip(states) {
            let velocity = if left > 0.0 { (mesh.ends[vertex] - mesh.starts[vertex]) * self.fps } else { DVec3::ZERO };
            *state = VertexState { position: mesh.ends[vertex] - velocity * left, velocity: velocity.as_vec3a() };
            if let Some(part) = mesh.seats.get(vertex).map(|seat| &self.pieces.parts[seat.0]) {
                *state = part.state_at(state.position);
                state.velocity += (part.state.rotation * velocity).as_vec3a();
            }
        }
    }

    /// No vertex moves by itself.
    fn displace(&mut self, vertex: u32, _: DVec3, velocity: Vec3A) {
        if let Some(&(part, index)) = self.collision.seats.get(vertex as usize) {
            let (points, part) = (&self.pieces.points[part], &mut self.pieces.parts[part]);
            points.push(part, index, velocity.as_dvec3() / points.recoil(part, index));
        }
    }

    fn teleport(&mut self, motion: Pose) {
        self.loose_parts().iter_mut().for_each(|part| part.teleport(motion));
    }

    /// Its nodes are the centres of mass of its loose pieces.
    fn nodes(&self) -> Vec<DVec3> {
        let pieces = self.piece_list();
        self.loose_pieces().map(|it| self.pose(it).transform_point3(pieces[it].inertia.centre)).collect()
    }

    fn node_velocities(&self) -> Vec<DVec3> {
        self.loose_pieces().map(|it| self.pieces.parts.get(it).map_or(DVec3::ZERO, |it| it.state.velocity)).collect()
    }

    fn place_nodes(&mut self, places: &[DVec3]) {
        self.loose_parts()
            .iter_mut()
            .zip(places)
            .for_each(|(part, place)| part.state.position += place - part.centre());
    }

    fn launch_nodes(&mut self, velocities: &[DVec3]) {
        self.loose_parts().iter_mut().zip(velocities).for_each(|(part, &velocity)| part.state.velocity = velocity);
    }

    fn groups(&self) -> usize {
        self.pieces.parts.len()
    }

    fn parts(&self) -> &[RigidMass] {
        &self.pieces.parts
    }

    fn parts_mut(&mut self) -> &mut [RigidMass] {
        &mut self.pieces.parts
    }

    fn supports(&self) -> (&[Support], &[Weld]) {
        (&self.pieces.supports, &self.pieces.welds)
    }

    fn locate(&self, point: u32) -> Option<(usize, usize)> {
        self.collision.seats.get(point as usize).copied()
    }

    fn particles(&self, group: usize) -> Option<(&Particles, DVec3)> {
        self.pieces.points.get(group).map(|points| (&points.particles, points.origin))
    }

    fn prepare(
        &mut self,
        (table, _): (BodyTable, &Settings),
        _: &Attachments,
        time: f64,
        _: (SimdWidth, &mut ThreadPool),
    ) -> StepNeeds {
        let BodyTable::Clay(clay) = table else { unreachable!("clay has clay's table") };
        self.friction = clay.friction.at(time);
        self.pieces.parts.iter_mut().for_each(|part| part.friction = self.friction);
        self.seat_vertices();
        StepNeeds { cost: PART_COST * self.pieces.parts.len(), feels_blows: true, ..StepNeeds::default() }
    }

    fn is_idle(&self, _: [f64; 2]) -> bool {
        !self.pieces.has_changed && !self.sculpture.as_ref().is_some_and(|sculpture| sculpture.is_disturbed)
    }

    fn sleep(&mut self) {
        self.pieces.parts.iter_mut().for_each(|part| (part.state.velocity, part.state.spin) = Default::default());
    }

    fn kick(&mut self, step: &Substep, _: &Attachments, coupling: Coupling, _: &mut ThreadPool) {
        for (group, (points, part)) in self.pieces.points.iter_mut().zip(&self.pieces.parts).enumerate() {
            points.write(part, (coupling, group), step.field(), step.dt);
        }
    }

    fn absorb(&mut self, step: &Substep, coupling: Coupling) {
        for (group, (points, part)) in self.pieces.points.iter_mut().zip(&mut self.pieces.parts).enumerate() {
            points.take_impulses(part, (coupling, group), step.dt);
            points.write(part, (coupling, group), step.field(), step.dt);
        }
    }

    fn drift(&mut self, step: &Substep, coupling: Coupling, _: &mut ThreadPool) {
        for (group, (points, part)) in self.pieces.points.iter().zip(&mut self.pieces.parts).enumerate() {
            points.take_impulses(part, (coupling, group), step.dt);
        }
    }

    fn end_frame(&mut self) -> bool {
        self.pieces.parts.iter().all(|part| part.state.is_valid())
    }

    fn wettability(&self) -> Wettability {
        Wettability::Film
    }

    fn area_and_mass(&self, vertex: u32) -> [f64; 2] {
        [self.collision.areas[vertex as usize]; 2]
    }

    fn outward(&self, vertex: u32) -> Option<DVec3> {
        let part = self.collision.seats.get(vertex as usize).map_or(0, |seat| seat.0);
        self.collision.normals.get(vertex as usize).map(|&normal| self.pose(part).matrix3 * normal)
    }
}

impl ClayBody {
    /// A `vertex` in its own coordinates, where its `piece` has it.
    fn carried(&self, piece: u32, vertex: OutputVertex) -> OutputVertex {
        let Some(part) = self.pieces.parts.get(piece as usize) else { return vertex };
        let velocity = part.state_at(vertex.position).velocity;
        OutputVertex {
            position: part.state.pose().transform_point3(vertex.position),
            velocity: Vec3::from(velocity) + part.state.rotation.as_quat() * vertex.velocity,
            ..vertex
        }
    }

    /// Takes some `places` from its own coordinates to where its heaviest piece has them, in m.
    fn place(&self, places: &mut [DVec3]) {
        let pose = self.main_pose();
        places.iter_mut().for_each(|place| *place = pose.transform_point3(*place));
    }

    /// What it looks like when it is cut open along a [valid](Section::validate) `section`.
    pub fn section(&self, section: &Section) -> Result<Surface, SceneError> {
        let drying = (!self.mesh.triangles.is_empty()).then(|| self.drying()).transpose()?;
        let (vertices, triangles) = drying.map(|drying| drying.section(section, self.fps)).unwrap_or_default();
        let mut surface = self.surface_of(&vertices, &triangles);
        surface.revision += (vertices.len() + triangles.len()) as u64;
        self.place(&mut surface.positions);
        surface.materials.push(section_material());
        Ok(surface)
    }

    /// Its revision has that of the sculpted shape in its upper half, and leaves the lower half to the cracks.
    fn surface_of(&self, vertices: &[OutputVertex], triangles: &[OutputTriangle]) -> Surface {
        let mut surface = self.appearance.surface(&self.name, &self.mesh, vertices, triangles);
        surface.revision = self.shape_revision() << 32;
        surface.is_remeshed = self.is_reshaped;
        surface
    }

    /// Its part of the world's water.
    pub fn ledger(&self) -> Ledger {
        let MassBalance { supplied, evaporated, lost } = self.record.balance;
        Ledger { supplied, held: self.capacity() * self.mean_moisture(), free: 0.0, evaporated, lost }
    }

    pub fn mass_field(&self) -> Result<MassField, SceneError> {
        let mut field =
            self.sculpture.as_ref().map(|it| it.mass_field(self.mass / it.volume())).ok_or_else(not_sculpted)?;
        self.place(&mut field.centers);
        Ok(field)
    }

    pub fn lattice(&self) -> Result<ClayLattice, SceneError> {
        let mut lattice = self.sculpture.as_ref().map(Sculpture::lattice).ok_or_else(not_sculpted)?;
        self.place(&mut lattice.nodes);
        Ok(lattice)
    }
}
