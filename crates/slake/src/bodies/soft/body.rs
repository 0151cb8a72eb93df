//! A soft body as a [`Body`]. Each patch is a group of particles, and its sums of control points are one more.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, Vec3, Vec3A};
use slake_geometry::{Repair, Surface};

use super::collision_skin::Control;
use super::fit::Lattice;
use super::frame::RigidFit;
use super::material::RestFrequency;
use super::{Skin, SoftBody};
use crate::collision::{CollisionMesh, ContactMaterial, MovingShape, SurfaceKind, VertexProperties, VertexState};
use crate::compute::{SimdWidth, ThreadPool};
use crate::constraints::{Attachments, Coupling};
use crate::dynamics::{
    Body, FrequencyBound, NOTABLY_SOFTER, Pulls, Reaction, Schedule, StepNeeds, Substep, Wettability, Wetting,
    how_to_stiffen,
};
use crate::particles::{Particle, Particles};
use crate::report::BodyStatus;
use crate::scene::{BodyTable, GrabAction, Pose, Settings, turn};
use crate::schema::SceneError;
use crate::state::{RestoreError, decode, encode};

/// What a cell costs in a substep, in triangles of cloth.
const CELL_COST: usize = 2;
/// In s: stress is checked about this often.
const STRESS_INTERVAL: f64 = 2e-3;
/// As in [`VertexProperties`]. A point cannot be torn out, so this only bounds what contradictory contacts do.
const SAFE_ACCELERATION: f32 = 1e4;

impl SoftBody {
    /// Renews all that follows from the material, and from the points that are held `rigid`.
    fn set_masses(&mut self, rigid: impl Iterator<Item = u32>) {
        let Self { lattice, field, .. } = self;
        self.masses = field.masses(lattice);
        self.dry_mass = self.masses.iter().sum();
        self.pores.weigh(lattice, &mut self.masses);
        self.rest_frequency = RestFrequency::new(field, lattice);
        let moments = lattice.points.iter().zip(&self.masses).map(|(&at, &mass)| lattice.grid.point(at) * mass);
        self.rest_centre = moments.sum::<DVec3>() / self.masses.iter().sum::<f64>();
        let mut masses = self.masses.clone();
        rigid.for_each(|point| masses[point as usize - self.collision.points.len()] = f64::INFINITY);
        self.inverse_masses = masses.iter().map(|mass| mass.recip() as f32).collect();
        self.collision.set_masses(&self.inverse_masses, |cell| field.at(cell).friction);
        for (home, mass) in self.homes.iter().zip(masses) {
            self.patches[home.patch as usize].particles.set_mass(home.index.into(), mass);
        }
        for (block, seats) in self.patches.iter_mut().flat_map(|patch| patch.elements.iter_mut().zip(&patch.seats)) {
            let cells = seats.iter().enumerate().filter_map(|(lane, cell)| Some((lane, (*cell)?)));
            cells.for_each(|(lane, cell)| field.write(lattice, cell as usize, block, lane));
        }
    }

    /// Lets the goal springs pull for `span` seconds.
    fn pull_to_goal(&mut self, span: f64) {
        let frame = self.frame();
        for control in self.controls() {
            let miss = frame.ideal(self.arm(control)) - self.particle(control).exact_position();
            self.add_velocity(control, (miss * self.goal * span).as_vec3());
        }
    }
}

impl Body for SoftBody {
    fn surface(&self, time: f64, shapes: &[MovingShape], describe: &dyn Fn(&mut Surface)) -> Surface {
        let Skin { spline, triangles, appearance, jiggle, .. } = &self.skin;
        let positions = jiggle
            .iter()
            .fold(self.skin_positions(shapes).collect(), |positions, it| self.jiggled(it, time, positions));
        let mut surface = Surface::new(&self.name, positions, triangles.clone());
        let velocities = self.controls().map(|control| self.particle(control).velocity.into());
        surface.velocities = spline.interpolate(velocities).map(Into::into).collect();
        (surface.parents, surface.revision) = (self.skin.parents.clone(), self.skin.cuts as u64);
        surface.attributes = self.stains(describe);
        appearance.dress(surface, &Vec::from_iter(0..spline.vertices.len() as u32))
    }

    fn write_mesh(&self, shapes: &[MovingShape], positions: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) -> bool {
        let is_plain = self.skin.jiggle.is_none() && self.skin.appearance.binding().is_none();
        if is_plain {
            positions.clear();
            positions.extend(self.skin_positions(shapes).map(|position| position.as_vec3()));
            triangles.clone_from(&self.skin.triangles);
        }
        is_plain
    }

    fn status(&self) -> BodyStatus {
        BodyStatus {
            name: self.name.clone(),
            vertices: self.skin.spline.vertices.len(),
            triangles: self.skin.triangles.len(),
            mass: self.dry_mass,
            pieces: self.lattice.pieces,
            stretch_softening: self.softening[0],
            bending_softening: self.softening[0],
            repairs: self.skin.repairs.iter().map(Repair::to_string).collect(),
            first_tear: None,
            drying: None,
        }
    }

    fn save(&self) -> Vec<u8> {
        encode(&self.state())
    }

    fn restore(&mut self, state: &[u8], _: &mut ThreadPool) -> Result<(), RestoreError> {
        self.set_state(decode(state)?)
    }

    fn mesh(&self) -> CollisionMesh<'_> {
        let kind = SurfaceKind::Dynamic { self_collision: self.self_collision && self.folds };
        let mesh = CollisionMesh::new(kind, &self.collision.triangles, &self.collision.rest);
        CollisionMesh { cells: &self.cells, revision: self.skin.cuts as u64, ..mesh }
    }

    fn properties(&self, vertex: u32) -> VertexProperties {
        let point = &self.collision.points[vertex as usize];
        let material = ContactMaterial { radius: self.collision.radius, ..point.material };
        VertexProperties {
            material,
            inverse_mass: point.split_inverse_mass,
            recoil: 0.0,
            safe_acceleration: SAFE_ACCELERATION,
        }
    }

    fn read(&self, _: f64, first: usize, states: &mut [VertexState]) {
        for ((vertex, state), offset) in (first..).zip(states).zip(&self.collision.offsets[first..]) {
            let Control { position, velocity } = self.carried(vertex);
            let position = self.origin + position.as_dvec3() + (offset.pressed + offset.dent).as_dvec3();
            *state = VertexState { position, velocity };
        }
    }

    fn displace(&mut self, vertex: u32, by: DVec3, velocity: Vec3A) {
        self.collision.offsets[vertex as usize].dent += by.as_vec3();
        self.collision.is_offset = true;
        self.push(vertex as usize, velocity);
        self.apply_gains();
    }

    fn teleport(&mut self, motion: Pose) {
        self.origin = motion.transform_point3(self.origin);
        self.rotation = (DQuat::from_mat3(&motion.matrix3) * self.rotation).normalize();
        self.patches.iter_mut().for_each(|patch| patch.particles.rotate(motion.matrix3));
        let offsets: &mut [glam::Vec3] = bytemuck::cast_slice_mut(&mut self.collision.offsets);
        let offsets = offsets.iter_mut().filter(|offset| **offset != glam::Vec3::ZERO);
        offsets.for_each(|offset| *offset = motion.matrix3.as_mat3() * *offset);
    }

    fn first_node(&self) -> u32 {
        self.collision.points.len() as u32
    }

    fn nodes(&self) -> Vec<DVec3> {
        self.controls().map(|control| self.origin + self.particle(control).exact_position()).collect()
    }

    fn node_velocities(&self) -> Vec<DVec3> {
        self.controls().map(|control| self.particle(control).velocity.as_dvec3()).collect()
    }

    fn place_nodes(&mut self, places: &[DVec3]) {
        self.origin = places.iter().sum::<DVec3>() / places.len() as f64;
        for (home, place) in self.homes.iter().zip(places) {
            let (particles, index) = (&mut self.patches[home.patch as usize].particles, home.index.into());
            particles.set(index, Particle::at(place - self.origin, particles.get(index).velocity));
        }
        self.collision.offsets.fill(Default::default());
        self.rotation = self.frame().rotation;
    }

    fn launch_nodes(&mut self, velocities: &[DVec3]) {
        for (home, velocity) in self.homes.iter().zip(velocities) {
            self.patches[home.patch as usize].particles.phase().1[usize::from(home.index)] =
                velocity.as_vec3().extend(0.0);
        }
    }

    /// Its handles come after its nodes.
    fn node_mass(&self, node: u32) -> f64 {
        self.masses.get(node as usize).copied().unwrap_or_else(|| self.handle_mass(node as usize - self.homes.len()))
    }

    fn groups(&self) -> usize {
        self.patches.len() + 1
    }

    fn locate(&self, point: u32) -> Option<(usize, usize)> {
        let (point, sums) = (point as usize, self.patches.len());
        let Some(control) = point.checked_sub(self.collision.points.len()) else { return Some((sums, point)) };
        let handle = || (control < self.homes.len() + self.handles.len()).then(|| (sums, point - self.homes.len()));
        self.homes.get(control).map(|home| (home.patch as usize, home.index.into())).or_else(handle)
    }

    fn particles(&self, group: usize) -> Option<(&Particles, DVec3)> {
        Some((self.patches.get(group).map_or(&self.sums, |patch| &patch.particles), self.origin))
    }

    fn grab(&mut self, order: &GrabAction, held: &Attachments) -> Result<(DVec3, Vec<(u32, DVec3)>), SceneError> {
        let points = self.add_handles(self.blends_of(order)?, held.points());
        Ok((points.iter().map(|point| point.1).sum::<DVec3>() / points.len() as f64, points))
    }

    fn start_region(&self, points: &[u32], table: BodyTable) -> Option<(DVec3, f64)> {
        let (BodyTable::Soft(soft), Lattice { grid, points: controls, .. }) = (table, &self.lattice) else {
            return None;
        };
        let blends =
            points.iter().map(|&it| &self.handles[it as usize - self.collision.points.len() - self.homes.len()]);
        let rest = |&(control, weight): &(u32, f32)| grid.point(controls[control as usize]) * f64::from(weight);
        let starts = blends.map(|blend| soft.position + turn(soft.rotation) * blend.iter().map(rest).sum::<DVec3>());
        let centre = starts.clone().sum::<DVec3>() / points.len() as f64;
        // Every place has a control point within half a diagonal.
        Some((centre, 0.51 * grid.spacing.length() + starts.map(|start| start.distance(centre)).fold(0.0, f64::max)))
    }

    fn prepare(
        &mut self,
        (table, settings): (BodyTable, &Settings),
        held: &Attachments,
        time: f64,
        (simd, pool): (SimdWidth, &mut ThreadPool),
    ) -> StepNeeds {
        let BodyTable::Soft(soft) = table else { unreachable!("a soft body has a soft body's table") };
        self.goal = (TAU * soft.goal.at(time)).powi(2);
        (self.strength, self.yield_stress, self.fps) = (soft.strength, soft.yield_stress, settings.fps);
        let (extremes, released) = (soft.extremes_at(time), held.released(time));
        if std::mem::take(&mut self.is_reweighed) || extremes != self.field.extremes || released[..] != self.released {
            (self.field.extremes, self.released) = (extremes, released.to_vec());
            self.set_masses(held.rigid(time).map(|pinned| pinned.point));
        }
        pool.zip(&mut self.patches, &mut self.ahead, |patch, ahead| patch.particles.look_ahead(0.0, ahead));
        pool.for_each(&mut self.patches, |patch| patch.measure_frequency(simd, &self.constants, &self.ahead));
        let measured = self.patches.iter().map(|patch| patch.frequency).fold(0.0, f32::max);
        StepNeeds {
            frequency: FrequencyBound {
                stretch: self.rest_frequency.wanted(measured.into()),
                bending: self.goal,
                least: 0.0,
            },
            cost: CELL_COST * self.lattice.cells.len() + self.collision.points.len(),
            feels_pressure: false,
            feels_blows: false,
        }
    }

    fn tune(&mut self, schedule: Schedule, pool: &mut ThreadPool) {
        let (constants, [shear, volume]) = self.rest_frequency.tune(self.lattice.grid.spacing, schedule);
        let softer = (self.goal / schedule.ceiling().bending).max(1.0);
        (self.constants, self.goal, self.softening) = (constants, self.goal / softer, [shear, volume, softer]);
        pool.zip(&mut self.patches, &mut self.ahead, |it, ahead| it.particles.look_ahead(schedule.dt as f32, ahead));
    }

    fn softening(&self, settings: &Settings, substeps: u32) -> Option<SceneError> {
        let [shear, volume, goal] = Some(self.softening).filter(|all| all.iter().any(|&it| it > NOTABLY_SOFTER))?;
        let goal = if goal > NOTABLY_SOFTER { format!(", and its `goal` is {goal:.1}x softer") } else { String::new() };
        let cause = format!(
            "at {substeps} substeps a frame, `{}` is {shear:.1}x softer than stated in shear and {volume:.1}x in \
             volume{goal}",
            self.name
        );
        let if_fast = "use a larger `cell`, or `quality = \"accurate\"`, for its true stiffness";
        let too_fine = "its cells are tiny for so stiff a material: enlarge `cell`, or check the units";
        Some(SceneError::new(cause).with_help(how_to_stiffen(settings, if_fast, too_fine)))
    }

    fn sleep(&mut self) {
        self.patches.iter_mut().for_each(|patch| patch.particles.phase().1.fill(glam::Vec4::ZERO));
    }

    fn begin_frame(&mut self, held: &Attachments, fps: f64) {
        self.start_righting(!held.hands.is_empty(), fps);
        self.look_for_folds();
        (self.air, self.unloading) = (None, self.unloading.saturating_sub(1));
    }

    fn kick(&mut self, step: &Substep, held: &Attachments, coupling: Coupling, pool: &mut ThreadPool) {
        let dt = step.dt as f32;
        if step.is_middle && self.goal > 0.0 {
            self.pull_to_goal(step.dt * f64::from(step.batch));
        }
        if step.is_middle {
            self.blow(step);
        }
        if let Some(pulls) = step.is_middle.then(|| Pulls::new(step.scene, step.time, self.origin)).flatten() {
            for control in self.controls() {
                let change = pulls.acceleration(self.particle(control).position.into()) * (dt * step.batch as f32);
                self.add_velocity(control, change.into());
            }
        }
        pool.zip(&mut self.patches, &mut self.exports, |patch, exports| {
            let is_measured = step.measures && !held.pinned.is_empty();
            patch.borne.resize(if is_measured { patch.particles.len() } else { 0 }, glam::Vec4::ZERO);
            patch.kick(step, &self.constants, &self.ahead, exports);
        });
        pool.for_each(&mut self.patches, |patch| patch.import(&self.exports, dt));
        self.write_sums(coupling, dt);
    }

    fn absorb(&mut self, step: &Substep, coupling: Coupling) {
        self.apply_changes(coupling, step.dt as f32);
        self.collision.offsets.iter_mut().for_each(|offset| offset.pressing = glam::Vec3::ZERO);
        self.write_sums(coupling, step.dt as f32);
    }

    fn drift(&mut self, step: &Substep, coupling: Coupling, pool: &mut ThreadPool) {
        let dt = step.dt as f32;
        self.apply_changes(coupling, dt);
        self.collision.recover(dt);
        pool.zip(&mut self.patches, &mut self.ahead, |patch, ahead| patch.particles.drift(step.simd, dt, ahead));
    }

    fn report_reactions(&mut self, report: &mut dyn FnMut(Reaction)) {
        for (point, home) in (self.first_node()..).zip(&self.homes) {
            let borne = self.patches[home.patch as usize].borne.get_mut(usize::from(home.index)).map(std::mem::take);
            if let Some(borne) = borne.filter(|&it| it != glam::Vec4::ZERO) {
                report(Reaction::Pin { point, on: point, impulse: -borne.truncate().as_dvec3(), couple: DVec3::ZERO });
            }
        }
    }

    fn between_batches(&mut self, schedule: Schedule, substeps: u32, _: &mut ThreadPool) {
        let stride =
            (STRESS_INTERVAL * f64::from(schedule.batches) / (schedule.dt * f64::from(schedule.substeps))) as u32;
        let batch = (u64::from(substeps) * u64::from(schedule.batches)).div_ceil(schedule.substeps.into()) as u32;
        let is_due = substeps > 0 && (schedule.batches - batch).is_multiple_of(stride.max(1));
        if is_due && self.righting == 0 && self.strength.min(self.yield_stress).is_finite() {
            self.check_stress();
        }
    }

    fn wettability(&self) -> Wettability {
        self.pores.absorbency.map_or(Wettability::Film, Wettability::Porous)
    }

    fn area_and_mass(&self, vertex: u32) -> [f64; 2] {
        self.pores.area_and_mass(vertex as usize)
    }

    fn channels(&self) -> &[([u32; 2], f32)] {
        &self.pores.channels
    }

    fn open_pores(&self) -> Option<Vec<f64>> {
        self.open_shares()
    }

    fn outward(&self, vertex: u32) -> Option<DVec3> {
        Some(self.normal(vertex as usize))
    }

    fn set_wetting(&mut self, wetting: &(dyn Fn(usize) -> Wetting + Sync), _: &mut ThreadPool) {
        let masses = self.pores.areas.iter().enumerate().map(|(point, area)| area * f64::from(wetting(point).weight));
        (self.pores.liquid, self.is_reweighed) = (masses.collect(), true);
    }

    /// Keeps the origin near the body, where single precision is finest.
    fn end_frame(&mut self) -> bool {
        self.finish_righting();
        let RigidFit { centre, rotation } = self.frame();
        self.rotation = rotation;
        if centre.length() > (self.lattice.grid.spacing * self.lattice.grid.counts.as_dvec3()).length() / 2.0 {
            self.origin += centre;
            self.patches.iter_mut().for_each(|patch| patch.particles.shift_origin(centre));
        }
        centre.is_finite() && rotation.is_finite()
    }
}
