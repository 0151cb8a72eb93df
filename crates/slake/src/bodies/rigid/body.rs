//! A rigid body as a [`Body`].

use glam::{DMat3, DQuat, DVec3, Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use slake_geometry::{Repair, RigidPose, Surface, TriangleTree};

use super::RigidBody;
use crate::collision::{CollisionMesh, ContactMaterial, MovingShape, VertexProperties, VertexState};
use crate::compute::{SimdWidth, ThreadPool, best_motion};
use crate::constraints::{Attachments, Coupling};
use crate::dynamics::{Body, Cargo, MotorState, RigidMass, RigidState, StepNeeds, Substep};
use crate::particles::Particles;
use crate::report::BodyStatus;
use crate::scene::{BodyTable, GrabAction, Pose, Settings};
use crate::schema::SceneError;
use crate::state::{RestoreError, decode, encode, require};

/// What it costs in a substep, in triangles of cloth.
const COST: usize = 100;

/// A cargo is taken on anew when that changes the mass by this share, or moves its centre by this share of the size. So
/// a vessel can sleep while its liquid evaporates.
const NOTICEABLE: f64 = 1e-3;

/// Fields are as in [`RigidBody`] and [`RigidMass`].
#[derive(Serialize, Deserialize)]
struct SavedState {
    state: RigidState,
    handles: Vec<DVec3>,
    motors: Vec<MotorState>,
    #[serde(default)]
    cargo: Cargo,
}

impl RigidBody {
    fn set_cargo(&mut self, cargo: Cargo) {
        (self.cargo, self.mass.inertia) = (cargo, self.empty.carrying(cargo));
        self.points.reweigh(&self.mass);
    }
}

impl Body for RigidBody {
    fn surface(&self, _: f64, _: &[MovingShape], _: &dyn Fn(&mut Surface)) -> Surface {
        let states = self.skin.positions.iter().map(|&place| self.mass.state_at(place));
        let (positions, velocities) = states.map(|it| (it.position, glam::Vec3::from(it.velocity))).unzip();
        let mut surface = Surface::new(&self.name, positions, self.skin.triangles.clone());
        surface.velocities = velocities;
        let mut surface = self.appearance.dress(surface, &Vec::from_iter(0..self.skin.positions.len() as u32));
        surface.pose = Some(RigidPose::new(self.mass.state.rotation.to_array(), self.mass.state.position));
        surface
    }

    fn write_mesh(&self, _: &[MovingShape], positions: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) -> bool {
        positions.clear();
        positions.extend(self.skin.positions.iter().map(|&place| self.mass.state_at(place).position.as_vec3()));
        triangles.clone_from(&self.skin.triangles);
        self.appearance.binding().is_none()
    }

    fn status(&self) -> BodyStatus {
        BodyStatus {
            name: self.name.clone(),
            vertices: self.skin.positions.len(),
            triangles: self.skin.triangles.len(),
            mass: self.empty.mass,
            pieces: self.pieces,
            stretch_softening: 1.0,
            bending_softening: 1.0,
            repairs: self.repairs.iter().map(Repair::to_string).collect(),
            first_tear: None,
            drying: None,
        }
    }

    fn save(&self) -> Vec<u8> {
        let (handles, motors) = (self.points.handles().to_vec(), self.mass.motors.clone());
        encode(&SavedState { state: self.mass.state, handles, motors, cargo: self.cargo })
    }

    fn restore(&mut self, state: &[u8], _: &mut ThreadPool) -> Result<(), RestoreError> {
        let SavedState { state, handles, motors, cargo } = decode(state)?;
        require(cargo.mass >= 0.0 && (cargo.centre + cargo.mass).is_finite())?;
        require(handles.iter().all(|it| it.is_finite()))?;
        require(state.is_valid() && motors.iter().all(|it| (it.place + it.goal).is_finite()))?;
        (self.mass.state, self.mass.motors) = (state, motors);
        self.points.set_handles(&handles);
        self.set_cargo(cargo);
        Ok(())
    }

    fn mesh(&self) -> CollisionMesh<'_> {
        CollisionMesh::new(self.collision.kind, &self.collision.triangles, &self.collision.start)
    }

    fn properties(&self, vertex: u32) -> VertexProperties {
        let material = ContactMaterial { friction: self.mass.friction.sqrt() as f32, ..ContactMaterial::default() };
        let recoil = if self.recoils { self.points.recoil(&self.mass, vertex as usize) as f32 } else { 0.0 };
        VertexProperties { material, recoil, ..VertexProperties::default() }
    }

    fn radius(&self, _: u32) -> f32 {
        0.0
    }

    fn read(&self, _: f64, first: usize, states: &mut [VertexState]) {
        states
            .iter_mut()
            .zip(&self.collision.start[first..])
            .for_each(|(state, &place)| *state = self.mass.state_at(place));
    }

    /// No vertex moves by itself.
    fn displace(&mut self, vertex: u32, _: DVec3, velocity: Vec3A) {
        let impulse = velocity.as_dvec3() / self.points.recoil(&self.mass, vertex as usize);
        self.points.push(&mut self.mass, vertex as usize, impulse);
    }

    fn teleport(&mut self, motion: Pose) {
        self.mass.teleport(motion);
    }

    fn nodes(&self) -> Vec<DVec3> {
        self.skin.positions.iter().map(|&place| self.mass.state_at(place).position).collect()
    }

    fn node_velocities(&self) -> Vec<DVec3> {
        self.skin.positions.iter().map(|&place| self.mass.state_at(place).velocity.as_dvec3()).collect()
    }

    /// It takes the pose that comes nearest.
    fn place_nodes(&mut self, places: &[DVec3]) {
        let (pose, state) = (best_motion(&self.skin.positions, places), &mut self.mass.state);
        (state.position, state.rotation) = (pose.translation, DQuat::from_mat3(&pose.matrix3).normalize());
    }

    /// It takes the velocity and the spin that come nearest, by least squares.
    fn launch_nodes(&mut self, velocities: &[DVec3]) {
        let places = self.nodes();
        let [middle, mean] = [&places[..], velocities].map(|all| all.iter().sum::<DVec3>() / places.len() as f64);
        let (mut inertia, mut momentum) = (DMat3::ZERO, DVec3::ZERO);
        for (arm, velocity) in places.iter().map(|place| place - middle).zip(velocities) {
            let [x, y, z] = DVec3::AXES.map(|axis| arm.cross(axis.cross(arm)));
            (inertia, momentum) = (inertia + DMat3::from_cols(x, y, z), momentum + arm.cross(velocity - mean));
        }
        let spin = inertia.inverse() * momentum;
        (self.mass.state.velocity, self.mass.state.spin) = (mean + spin.cross(self.mass.centre() - middle), spin);
    }

    fn groups(&self) -> usize {
        1
    }

    fn rigid(&self) -> Option<&RigidMass> {
        Some(&self.mass)
    }

    fn parts_mut(&mut self) -> &mut [RigidMass] {
        std::slice::from_mut(&mut self.mass)
    }

    fn locate(&self, point: u32) -> Option<(usize, usize)> {
        Some((0, point as usize)).filter(|it| it.1 < self.points.places().len())
    }

    fn particles(&self, _: usize) -> Option<(&Particles, DVec3)> {
        Some((&self.points.particles, self.points.origin))
    }

    fn grab(&mut self, order: &GrabAction, held: &Attachments) -> Result<(DVec3, Vec<(u32, DVec3)>), SceneError> {
        let (pose, first) = (self.mass.state.pose(), self.collision.start.len());
        let tree = TriangleTree::new(&self.skin.positions, &self.skin.triangles);
        let nearest = order.point.and_then(|point| tree.nearest(pose.inverse().transform_point3(point)));
        let nearest = nearest.ok_or_else(|| SceneError::missing("point"))?;
        let ([a, b, c], shares) = (self.skin.corners(nearest.triangle as usize), nearest.weights);
        let (place, mut handles) = (a * shares.x + b * shares.y + c * shares.z, self.points.handles().to_vec());
        let point = (first as u32..).find(|&point| held.points().all(|it| it != point)).unwrap_or_default();
        handles.resize(handles.len().max(point as usize - first + 1), place);
        handles[point as usize - first] = place;
        self.points.set_handles(&handles);
        Ok((pose.transform_point3(place), vec![(point, pose.transform_point3(place))]))
    }

    fn prepare(
        &mut self,
        (table, settings): (BodyTable, &Settings),
        _: &Attachments,
        time: f64,
        _: (SimdWidth, &mut ThreadPool),
    ) -> StepNeeds {
        let BodyTable::Rigid(table) = table else { unreachable!("a rigid body has a rigid body's table") };
        let (mass, [start, end]) = (&mut self.mass, [-0.5, 0.5].map(|frames| time + frames / settings.fps));
        (mass.friction, mass.bounce, mass.release) = (table.friction, table.bounce, table.released());
        mass.motion.clone_from(&table.motion);
        mass.state.is_free &= mass.release < end;
        // Its island is chosen by how fast it is about to go.
        mass.follow_path([start, end.min(mass.release).max(start + 1e-6 / settings.fps)]);
        (self.recoils, self.points.origin) = (mass.state.is_free || mass.release < end, mass.centre());
        StepNeeds { cost: COST, ..StepNeeds::default() }
    }

    fn is_idle(&self, [_, end]: [f64; 2]) -> bool {
        self.mass.state.is_free || end < self.mass.release
    }

    fn sleep(&mut self) {
        (self.mass.state.velocity, self.mass.state.spin) = Default::default();
    }

    fn kick(&mut self, step: &Substep, _: &Attachments, coupling: Coupling, _: &mut ThreadPool) {
        if coupling.is_constrained(0) {
            self.mass.follow_path([step.time, step.time + step.dt]);
            self.points.write(&self.mass, (coupling, 0), step.field(), step.dt);
        }
    }

    fn absorb(&mut self, step: &Substep, coupling: Coupling) {
        self.points.take_impulses(&mut self.mass, (coupling, 0), step.dt);
        self.points.write(&self.mass, (coupling, 0), step.field(), step.dt);
    }

    fn drift(&mut self, step: &Substep, coupling: Coupling, _: &mut ThreadPool) {
        self.points.take_impulses(&mut self.mass, (coupling, 0), step.dt);
    }

    fn impulse_for(&self, point: u32, change: DVec3) -> DVec3 {
        self.points.impulse_for(&self.mass, point as usize, change)
    }

    /// Each of its points keeps its velocity.
    fn carry(&mut self, cargo: Cargo) -> bool {
        let cargo = Cargo { centre: self.mass.state.pose().inverse().transform_point3(cargo.centre), ..cargo };
        let (old, new) = (self.mass.inertia, self.empty.carrying(cargo));
        let change = (new.mass / old.mass - 1.0).abs().max(new.centre.distance(old.centre) / self.mass.size);
        if change > NOTICEABLE {
            let state = &mut self.mass.state;
            state.velocity += state.spin.cross(state.rotation * (new.centre - old.centre));
            self.set_cargo(cargo);
        }
        change > NOTICEABLE
    }

    fn end_frame(&mut self) -> bool {
        self.mass.state.is_valid()
    }
}
