//! A rod as a [`Body`]. All its particles are one group.

use glam::{DQuat, DVec3, Vec3, Vec3A, Vec4};
use serde::{Deserialize, Serialize};
use slake_geometry::adjacency::count_pieces;
use slake_geometry::{Attribute, Surface};

use super::RodBody;
use super::elasticity::{Edge, EdgeState, Stiffness};
use crate::collision::{CollisionMesh, ContactMaterial, MovingShape, SurfaceKind, VertexProperties, VertexState};
use crate::compute::{ScratchVec, SimdWidth, ThreadPool};
use crate::constraints::{Attachments, Coupling};
use crate::dynamics::{
    Body, FrequencyBound, NOTABLY_SOFTER, Reaction, Schedule, StepNeeds, Substep, Wettability, Wetting, how_to_stiffen,
};
use crate::particles::{Particle, Particles};
use crate::report::{BodyStatus, Tear};
use crate::scene::{BodyTable, GrabAction, Pose, Settings, turn};
use crate::schema::SceneError;
use crate::state::{RestoreError, decode, encode, require};

/// What an edge costs in a substep, in triangles of cloth.
const EDGE_COST: usize = 12;
/// A push on one vertex is safe while the stress that it causes is below this share of the strength, and strains the rod by
/// less than the second.
const SAFE: [f64; 2] = [0.15, 0.05];

/// Fields are as in [`RodBody`].
#[derive(Serialize, Deserialize)]
struct RodState {
    origin: DVec3,
    particles: Vec<Particle>,
    edges: Vec<EdgeState>,
    /// Of each bend.
    relaxed: Vec<DVec3>,
    breaks: Vec<u32>,
    respite: f64,
}

impl RodBody {
    /// How many times softer than stated it is in stretch, and in bending.
    fn softer(&self) -> [f64; 2] {
        let stated = Stiffness::of(&self.table);
        [stated.stretch / self.stiffness.stretch, stated.bending / self.stiffness.bending]
    }
}

impl Body for RodBody {
    fn surface(&self, _: f64, _: &[MovingShape], describe: &dyn Fn(&mut Surface)) -> Surface {
        let vertices = 0..self.particles.len();
        let mut line =
            Surface::new(&self.table.name, vertices.clone().map(|it| self.position(it as u32)).collect(), Vec::new());
        line.velocities = vertices.clone().map(|vertex| self.particles.get(vertex).velocity).collect();
        let (dry, mut tension) = (vec![0.0; vertices.len()], vec![0.0; vertices.len()]);
        for (index, (&[a, b, _], edge)) in (0..).zip(self.ends.iter().zip(&self.edges)) {
            let share = self.tension(index).max(0.0) * edge.length / 2.0;
            [a as usize, b as usize].into_iter().for_each(|end| tension[end] += (share / self.lengths[end]) as f32);
        }
        let mass = vertices.map(|vertex| self.sheet_and_mass(vertex)[1] as f32).collect();
        let attributes = [("mass", mass), ("liquid", dry.clone()), ("saturation", dry), ("tension", tension)];
        line.attributes = attributes.map(|(name, values)| Attribute::new(name, values)).into();
        describe(&mut line);
        self.tube(line)
    }

    fn status(&self) -> BodyStatus {
        let [stretch_softening, bending_softening] = self.softer();
        BodyStatus {
            name: self.table.name.clone(),
            vertices: self.particles.len(),
            triangles: self.ends.len(),
            mass: self.edges.iter().map(|edge| edge.length).sum::<f64>() * self.area() * self.table.density,
            pieces: count_pieces(self.particles.len(), &self.ends),
            stretch_softening,
            bending_softening,
            repairs: Vec::new(),
            first_tear: None,
            drying: None,
        }
    }

    fn save(&self) -> Vec<u8> {
        encode(&RodState {
            origin: self.origin,
            particles: (0..self.particles.len()).map(|vertex| self.particles.get(vertex)).collect(),
            edges: self.edges.iter().map(|edge| edge.state).collect(),
            relaxed: self.bends.iter().map(|bend| bend.relaxed).collect(),
            breaks: self.breaks.clone(),
            respite: self.respite,
        })
    }

    fn restore(&mut self, state: &[u8], _: &mut ThreadPool) -> Result<(), RestoreError> {
        let RodState { origin, particles, edges, relaxed, breaks, respite } = decode(state)?;
        require((edges.len(), relaxed.len()) == (self.edges.len(), self.bends.len()))?;
        require(particles.len() == self.start.len() + breaks.len() && origin.extend(respite).is_finite())?;
        require(bytemuck::cast_slice::<_, f32>(&particles).iter().all(|it| it.is_finite()))?;
        require(edges.iter().all(|it| it.frame.is_normalized() && (it.spin + it.strain + it.relaxed).is_finite()))?;
        require(relaxed.iter().all(|it| it.is_finite()))?;
        for bend in breaks {
            require(self.bends.get(bend as usize).is_some_and(|bend| !bend.is_broken))?;
            self.sever(bend);
        }
        (self.origin, self.respite) = (origin, respite);
        particles.into_iter().enumerate().for_each(|(vertex, particle)| self.particles.set(vertex, particle));
        self.edges.iter_mut().zip(edges).for_each(|(edge, state)| edge.state = state);
        self.bends.iter_mut().zip(relaxed).for_each(|(bend, relaxed)| bend.relaxed = relaxed);
        self.renew_masses();
        Ok(())
    }

    fn mesh(&self) -> CollisionMesh<'_> {
        let kind = SurfaceKind::Dynamic { self_collision: self.table.self_collision };
        CollisionMesh { parents: &self.parents, ..CollisionMesh::new(kind, &self.ends, &self.start) }
    }

    fn properties(&self, vertex: u32) -> VertexProperties {
        let (vertex, table) = (vertex as usize, &self.table);
        let (mass, clinging) = (self.wet_mass(vertex), self.wetting.get(vertex).map_or(0.0, |it| it.adhesion));
        let adhesion = clinging * (self.sheet_and_mass(vertex)[0] / mass) as f32;
        VertexProperties {
            material: ContactMaterial { radius: table.radius as f32, friction: table.friction.sqrt() as f32, adhesion },
            inverse_mass: if self.is_held[vertex] { 0.0 } else { mass.recip() as f32 },
            recoil: 0.0,
            safe_acceleration: ((SAFE[0] * table.strength).min(SAFE[1] * table.young) * self.area() / mass) as f32,
        }
    }

    fn radius(&self, _: u32) -> f32 {
        self.table.radius as f32
    }

    fn read(&self, _: f64, first: usize, states: &mut [VertexState]) {
        for (vertex, state) in (first..).zip(states) {
            *state = VertexState {
                position: self.position(vertex as u32),
                velocity: self.particles.get(vertex).velocity.into(),
            };
        }
    }

    fn displace(&mut self, vertex: u32, by: DVec3, velocity: Vec3A) {
        let old = self.particles.get(vertex as usize);
        self.particles
            .set(vertex as usize, Particle::at(old.exact_position() + by, old.velocity + Vec3::from(velocity)));
    }

    fn teleport(&mut self, motion: Pose) {
        self.origin = motion.transform_point3(self.origin);
        self.particles.rotate(motion.matrix3);
        for Edge { state, .. } in &mut self.edges {
            state.frame = (DQuat::from_mat3(&motion.matrix3) * state.frame).normalize();
        }
    }

    /// Each edge's frame follows by the least turn.
    fn place_nodes(&mut self, places: &[DVec3]) {
        self.origin = places.iter().sum::<DVec3>() / places.len() as f64;
        for (vertex, place) in places.iter().enumerate() {
            self.particles.set(vertex, Particle::at(place - self.origin, self.particles.get(vertex).velocity));
        }
        let mut turn = DQuat::IDENTITY;
        for (edge, &[a, b, _]) in self.edges.iter_mut().zip(&self.ends) {
            // That is taken from where the last edge's turn leaves it, so that no twist is added.
            let before = turn * edge.direction();
            let along = (places[b as usize] - places[a as usize]).normalize_or(before);
            turn = (DQuat::from_rotation_arc(before, along) * turn).normalize();
            edge.state.frame = (turn * edge.state.frame).normalize();
        }
    }

    fn launch_nodes(&mut self, velocities: &[DVec3]) {
        self.particles.phase().1.iter_mut().zip(velocities).for_each(|(own, new)| *own = new.as_vec3().extend(0.0));
        self.edges.iter_mut().for_each(|edge| edge.state.spin = 0.0);
    }

    fn node_mass(&self, node: u32) -> f64 {
        self.wet_mass(node as usize)
    }

    fn groups(&self) -> usize {
        1
    }

    fn locate(&self, point: u32) -> Option<(usize, usize)> {
        Some((0, point as usize)).filter(|it| it.1 < self.particles.len())
    }

    fn particles(&self, _: usize) -> Option<(&Particles, DVec3)> {
        Some((&self.particles, self.origin))
    }

    fn grab(&mut self, order: &GrabAction, _: &Attachments) -> Result<(DVec3, Vec<(u32, DVec3)>), SceneError> {
        let point = order.point.ok_or_else(|| SceneError::missing("point"))?;
        let places = (0..self.particles.len() as u32).map(|vertex| (vertex, self.position(vertex)));
        let nearest = places.min_by(|a, b| a.1.distance(point).total_cmp(&b.1.distance(point))).unwrap_or_default();
        Ok((nearest.1, vec![nearest]))
    }

    fn start_region(&self, points: &[u32], _: BodyTable) -> Option<(DVec3, f64)> {
        let start = self.start[self.mesh().root(*points.first()?) as usize];
        Some((self.table.position + turn(self.table.rotation) * start, self.table.radius / 2.0))
    }

    fn prepare(
        &mut self,
        (table, _): (BodyTable, &Settings),
        held: &Attachments,
        time: f64,
        _: (SimdWidth, &mut ThreadPool),
    ) -> StepNeeds {
        let BodyTable::Rod(rod) = table else { unreachable!("a rod has a rod's table") };
        self.table.clone_from(rod);
        let (released, mut holders) = (held.released(time), ScratchVec::filled(None, self.particles.len()));
        for (index, pinned) in
            held.pinned.iter().enumerate().filter(|it| it.1.is_rigid() && !released[held.pin_of(it.1)])
        {
            holders[pinned.point as usize] = Some(index);
        }
        for (edge, &[a, b, _]) in self.edges.iter_mut().zip(&self.ends) {
            edge.clamp = holders[a as usize].and(holders[b as usize]);
        }
        self.has_reserve = self.is_shocked();
        self.is_held.clear();
        self.is_held.extend(holders.iter().map(Option::is_some));
        StepNeeds {
            frequency: self.frequency(),
            cost: EDGE_COST * self.edges.len(),
            feels_pressure: false,
            feels_blows: false,
        }
    }

    fn tune(&mut self, schedule: Schedule, _: &mut ThreadPool) {
        self.soften(schedule.ceiling().stretch);
    }

    fn has_stiffened(&self) -> bool {
        !self.has_reserve && self.is_shocked()
    }

    fn stiffen(&mut self, _: &mut ThreadPool) -> FrequencyBound {
        self.has_reserve = true;
        self.frequency()
    }

    fn softening(&self, settings: &Settings, substeps: u32) -> Option<SceneError> {
        let [stretch, bending] = Some(self.softer()).filter(|it| it[0].max(it[1]) > NOTABLY_SOFTER)?;
        let cause = format!(
            "at {substeps} substeps a frame, `{}` is {stretch:.1}x softer than stated in stretch and {bending:.1}x in bending",
            self.table.name
        );
        let if_fast = "use a longer `edge_length`, or `quality = \"accurate\"`, for its true stiffness";
        let too_fine = "its edges are tiny for so stiff a material: lengthen `edge_length`, or check the units";
        Some(SceneError::new(cause).with_help(how_to_stiffen(settings, if_fast, too_fine)))
    }

    fn sleep(&mut self) {
        self.particles.phase().1.fill(Vec4::ZERO);
        self.edges.iter_mut().for_each(|edge| edge.state.spin = 0.0);
    }

    fn kick(&mut self, step: &Substep, held: &Attachments, _: Coupling, _: &mut ThreadPool) {
        self.apply_forces(step, held);
    }

    fn absorb(&mut self, _: &Substep, coupling: Coupling) {
        coupling.apply(0, self.particles.phase().1);
    }

    fn drift(&mut self, step: &Substep, coupling: Coupling, _: &mut ThreadPool) {
        self.absorb(step, coupling);
        self.particles.drift(step.simd, step.dt as f32, &mut self.ahead);
        self.respite = (self.respite - step.dt).max(0.0);
    }

    fn report_reactions(&mut self, report: &mut dyn FnMut(Reaction)) {
        for (edge, &[point, ..]) in self.edges.iter_mut().zip(&self.ends).filter(|it| it.0.borne != DVec3::ZERO) {
            report(Reaction::Pin { point, on: point, impulse: DVec3::ZERO, couple: -std::mem::take(&mut edge.borne) });
        }
    }

    fn plan_tears(&mut self, _: f64) -> bool {
        self.plan_break()
    }

    fn tear(&mut self, time: f64) -> Vec<Tear> {
        Vec::from_iter(self.break_off(time))
    }

    /// Keeps the origin near it, where single precision is finest.
    fn end_frame(&mut self) -> bool {
        let Some(centre) = self.particles.centre().map(Vec3::as_dvec3) else { return false };
        if centre.length() > self.strand_length {
            self.origin += centre;
            self.particles.shift_origin(centre);
        }
        true
    }

    fn wettability(&self) -> Wettability {
        Wettability::Porous(self.table.absorbency())
    }

    fn area_and_mass(&self, vertex: u32) -> [f64; 2] {
        self.sheet_and_mass(vertex as usize)
    }

    /// The substep stays that of the dry rod, which is the lighter.
    fn set_wetting(&mut self, wetting: &(dyn Fn(usize) -> Wetting + Sync), _: &mut ThreadPool) {
        self.wetting = (0..self.particles.len()).map(wetting).collect();
        self.renew_masses();
    }
}
