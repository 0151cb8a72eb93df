//! Cloth as a [`Body`]. Its simulated mesh is its collision mesh, and each patch is a group of particles.

use bytemuck::cast_slice_mut;
use glam::{DVec3, Vec3, Vec3A, Vec4};
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::count_pieces;
use slake_geometry::{Attribute, Repair, Surface, TriangleTree};

use super::ClothBody;
use super::fan::Stress;
use super::kernels::locate;
use super::kernels::membrane::{cushion, sudden_stress};
use super::material::FabricField;
use super::needs::peak_stretch;
use super::patch::Patch;
use super::rest::{stages, start_share};
use super::rest_scale::RestScale;
use super::substep::SubstepInputs;
use crate::collision::{CollisionMesh, MovingShape, SurfaceKind, VertexProperties, VertexState};
use crate::compute::{ScratchVec, SimdWidth, ThreadPool};
use crate::constraints::{Attachments, Coupling};
use crate::dynamics::{
    Body, FrequencyBound, NOTABLY_SOFTER, Reaction, Schedule, StepNeeds, Substep, Wettability, Wetting, how_to_stiffen,
};
use crate::particles::{Particle, Particles};
use crate::report::{BodyStatus, Tear};
use crate::scene::{BodyTable, GrabAction, Pose, Settings, turn};
use crate::schema::SceneError;
use crate::state::{RestoreError, decode, encode};

/// The radius that a hand takes hold of, over the cloth's size. A single vertex would tear out at once.
const GRAB_RADIUS: f64 = 0.03;
/// A push on one vertex is safe while the tension that it causes is below this share of the strength, and below what a
/// tight garment has, in N/m.
const SAFE_SHARE: f64 = 0.15;
const SAFE_TENSION: f64 = 120.0;

impl ClothBody {
    /// Keeps a `vertex` that is about to be moved `by` so many m from jerking its triangles. In stiff cloth, a
    /// millimetre would fling it at many metres a second, and could tear it.
    fn cushion(&mut self, vertex: u32, by: DVec3) {
        for triangle in self.model.topology.fan(vertex).map(|corner| corner / 3) {
            let shapes = [DVec3::ZERO, by].map(|by| {
                let place =
                    |it: u32| self.particle(it as usize).exact_position() + if it == vertex { by } else { DVec3::ZERO };
                self.layout.spokes(&self.model.topology, triangle, place)
            });
            for seat in self.layout.seats(triangle) {
                let (patch, (block, half, lane)) = (&mut self.patches[seat.patch as usize], locate(seat.index.into()));
                let [before, after] = shapes.map(|shape| sudden_stress(patch.membrane(block, half), lane, shape));
                cushion(patch.membrane(block, half), lane, after - before);
            }
        }
    }
}

impl Body for ClothBody {
    fn surface(&self, _: f64, _: &[MovingShape], describe: &dyn Fn(&mut Surface)) -> Surface {
        let (topology, data) = (&self.model.topology, &self.model.vertex_data);
        let mut surface = Surface::new(&self.name, self.positions(), topology.triangles.clone());
        surface.velocities = self.velocities().map(|velocity| velocity.as_vec3()).collect();
        surface.parents.clone_from(&topology.parents);
        surface.revision = (data.len() - self.model.start.len()) as u64;
        (surface.slides, surface.is_smooth) = (self.slides().collect(), true);
        let mut tension = vec![0.0; data.len()];
        for (first, corners) in (0..).step_by(3).zip(&topology.triangles) {
            let (patch, seat) = self.layout.core_seat(topology, first);
            let share = Stress::new(self.patches[patch].stress(seat)).largest().max(0.0) / 3.0;
            corners
                .iter()
                .for_each(|&vertex| tension[vertex as usize] += (share / data[vertex as usize].covered) as f32);
        }
        let (mass, dry) = (data.iter().map(|vertex| vertex.mass as f32).collect(), vec![0.0; data.len()]);
        let attributes = [("mass", mass), ("liquid", dry.clone()), ("saturation", dry), ("tension", tension)];
        surface.attributes = attributes.map(|(name, values)| Attribute::new(name, values)).into();
        surface.attributes.extend(self.fit_map.into_iter().flat_map(|fps| self.fit_map(fps)));
        let thickness = || Attribute::new("thickness", data.iter().map(|it| 2.0 * it.material.radius).collect());
        surface.attributes.extend(self.is_solidified.then(thickness));
        describe(&mut surface);
        let mut surface = self.appearance.dress(surface, &topology.roots);
        if let Some(thickness) = surface.attribute("thickness").map(<[f32]>::to_vec) {
            surface.solidify(&thickness, &["mass", "liquid"]);
        }
        surface
    }

    fn write_mesh(&self, _: &[MovingShape], positions: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) -> bool {
        positions.clear();
        positions.extend((0..self.layout.homes.len()).map(|vertex| self.position(vertex).as_vec3()));
        triangles.clone_from(&self.model.topology.triangles);
        !self.is_solidified && self.appearance.binding().is_none()
    }

    fn status(&self) -> BodyStatus {
        let (triangles, data) = (&self.model.topology.triangles, &self.model.vertex_data);
        BodyStatus {
            name: self.name.clone(),
            vertices: data.len(),
            triangles: triangles.len(),
            mass: data.iter().map(|vertex| vertex.mass).sum(),
            pieces: count_pieces(data.len(), triangles),
            stretch_softening: self.softening[0],
            bending_softening: self.softening[1],
            repairs: self.repairs.iter().map(Repair::to_string).collect(),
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
        let (topology, kind) = (&self.model.topology, SurfaceKind::Dynamic { self_collision: self.self_collision });
        let untorn = CollisionMesh::new(kind, &topology.triangles, &self.model.start);
        CollisionMesh {
            parents: &topology.parents,
            sewn: &self.sewn,
            slides: self.model.slides.made.len(),
            layer: self.layer,
            ..untorn
        }
    }

    fn properties(&self, vertex: u32) -> VertexProperties {
        let (mass, material) = self.model.wet_mass_and_material(vertex as usize);
        let is_held = self.model.rigid.contains_key(&(self.model.topology.roots[vertex as usize] as usize));
        let data = &self.model.vertex_data[vertex as usize];
        let safe_force =
            SAFE_TENSION.min(SAFE_SHARE * data.strength * self.model.wet_strength(vertex)) * data.area.sqrt();
        let inverse_mass = if is_held { 0.0 } else { mass.recip() as f32 };
        VertexProperties { material, inverse_mass, recoil: 0.0, safe_acceleration: (safe_force / mass) as f32 }
    }

    fn radius(&self, vertex: u32) -> f32 {
        self.model.vertex_data[vertex as usize].material.radius
    }

    fn read(&self, _: f64, first: usize, states: &mut [VertexState]) {
        for (vertex, state) in (first..).zip(states) {
            let particle = self.particle(vertex);
            (state.position, state.velocity) = (self.origin + particle.exact_position(), particle.velocity.into());
        }
    }

    fn displace(&mut self, vertex: u32, by: DVec3, velocity: Vec3A) {
        let (old, home) = (self.particle(vertex as usize), self.layout.homes[vertex as usize]);
        let (patch, index) = (home.patch as usize, usize::from(home.index));
        let velocity = old.velocity + glam::Vec3::from(velocity);
        let new = if by == DVec3::ZERO { old } else { Particle::at(old.exact_position() + by, velocity) };
        // Round a slide, the patches have yet to learn the new rest shape.
        if by != DVec3::ZERO && !self.is_stale && !self.plan.reshaped.contains(&vertex) {
            self.cushion(vertex, by);
        }
        self.patches[patch].particles.set(index, Particle { velocity, ..new });
        if let Some(ahead) = cast_slice_mut::<_, Vec4>(&mut self.ahead[0][patch]).get_mut(index) {
            *ahead += by.as_vec3().extend(0.0);
        }
    }

    fn teleport(&mut self, motion: Pose) {
        self.origin = motion.transform_point3(self.origin);
        for patch in &mut self.patches {
            patch.particles.rotate(motion.matrix3);
            patch.reported_velocities.iter_mut().for_each(|velocity| *velocity = motion.matrix3 * *velocity);
            let forces = cast_slice_mut(&mut patch.steady_forces).iter_mut().chain(&mut patch.smoother.reactions);
            forces.for_each(|force| *force = (motion.matrix3.as_mat3() * force.truncate()).extend(0.0));
        }
    }

    fn node_velocities(&self) -> Vec<DVec3> {
        self.velocities().collect()
    }

    fn place_nodes(&mut self, places: &[DVec3]) {
        self.origin = places.iter().sum::<DVec3>() / places.len() as f64;
        for (home, place) in self.layout.homes.iter().zip(places) {
            let (particles, index) = (&mut self.patches[home.patch as usize].particles, home.index.into());
            particles.set(index, Particle::at(place - self.origin, particles.get(index).velocity));
        }
        for patch in &mut self.patches {
            cast_slice_mut(&mut patch.steady_forces).fill(Vec4::ZERO);
            patch.smoother.reactions.fill(Vec4::ZERO);
        }
    }

    fn launch_nodes(&mut self, velocities: &[DVec3]) {
        for (home, &velocity) in self.layout.homes.iter().zip(velocities) {
            let (patch, index) = (&mut self.patches[home.patch as usize], usize::from(home.index));
            (patch.particles.phase().1[index], patch.reported_velocities[index]) =
                (velocity.as_vec3().extend(0.0), velocity);
        }
    }

    fn node_mass(&self, node: u32) -> f64 {
        self.model.wet_mass_and_material(node as usize).0
    }

    fn groups(&self) -> usize {
        self.patches.len()
    }

    fn locate(&self, point: u32) -> Option<(usize, usize)> {
        self.layout.homes.get(point as usize).map(|home| (home.patch as usize, home.index.into()))
    }

    fn particles(&self, group: usize) -> Option<(&Particles, DVec3)> {
        Some((&self.patches[group].particles, self.origin))
    }

    /// Other layers and other pieces are left alone.
    fn grab(&mut self, order: &GrabAction, _: &Attachments) -> Result<(DVec3, Vec<(u32, DVec3)>), SceneError> {
        let (positions, topology) = (self.positions(), &self.model.topology);
        let nearest = order.point.and_then(|point| TriangleTree::new(&positions, &topology.triangles).nearest(point));
        let nearest = nearest.ok_or_else(|| SceneError::missing("point"))?;
        let corners = topology.triangles[nearest.triangle as usize];
        let blend =
            |place: &dyn Fn(u32) -> DVec3| (0..3).map(|k| place(corners[k]) * nearest.weights[k]).sum::<DVec3>();
        let start = |vertex: u32| self.model.start[topology.roots[vertex as usize] as usize];
        let (hand, middle) = (blend(&|vertex| positions[vertex as usize]), blend(&start));
        let (mut held, mut seen, mut next) = (corners.to_vec(), FxHashSet::from_iter(corners), 0);
        while let Some(&vertex) = held.get(next) {
            let near = topology.neighbours(vertex).filter(|&it| start(it).distance(middle) <= GRAB_RADIUS * self.size);
            held.extend(near.filter(|&it| seen.insert(it)));
            next += 1;
        }
        Ok((hand, held.into_iter().map(|vertex| (vertex, positions[vertex as usize])).collect()))
    }

    fn start_region(&self, points: &[u32], table: BodyTable) -> Option<(DVec3, f64)> {
        let (BodyTable::Cloth(cloth), roots) = (table, &self.model.topology.roots) else { return None };
        let starts = points.iter().map(|&vertex| self.model.start[roots[vertex as usize] as usize]);
        let starts = starts.map(|start| cloth.position + turn(cloth.rotation) * start);
        let centre = starts.clone().sum::<DVec3>() / points.len() as f64;
        Some((centre, 1.01 * starts.map(|start| start.distance(centre)).fold(0.0, f64::max)))
    }

    fn prepare(
        &mut self,
        (table, settings): (BodyTable, &Settings),
        held: &Attachments,
        time: f64,
        (_, pool): (SimdWidth, &mut ThreadPool),
    ) -> StepNeeds {
        let BodyTable::Cloth(cloth) = table else { unreachable!("cloth has a cloth's table") };
        let (released, stated) = (held.released(time), FabricField::stated_at(cloth, time));
        let (is_new, model) = (self.model.vertex_data.is_empty(), &mut self.model);
        let span = settings.fps.recip();
        let scales = model.rest_scale.towards(RestScale::stated_at(cloth, time + span / 2.0), span);
        let is_rescaled = scales != std::mem::replace(&mut model.rest_scale.ends, scales);
        (model.rest_scale.left, model.rest_scale.is_given) =
            (f64::from(scales[0] != scales[1]), RestScale::is_in(cloth));
        self.pressure.given.clone_from(&cloth.pressure);
        self.fit_map = cloth.fit_map.then_some(settings.fps);
        if is_new || is_rescaled {
            (0..model.topology.triangles.len() as u32).for_each(|triangle| model.renew_stretch_rows(triangle));
        }
        if is_new || is_rescaled || released[..] != model.released {
            let rigid = held.rigid(time).filter(|pinned| (pinned.point as usize) < model.start.len());
            model.rigid = rigid.map(|&pinned| (pinned.point as usize, pinned)).collect();
            model.slides.held = held.pinned.iter().map(|pinned| pinned.point).collect();
            model.renew_all_bending_rows(pool);
        }
        // A restored cloth keeps the frequency that it had found before its tears.
        let has_changed = is_rescaled || released[..] != model.released || stated != model.fabric.stated;
        if has_changed {
            model.fabric.extremes = stated.map(|fabric| fabric.up_to(self.load.tension));
        }
        if is_new || has_changed {
            (model.released, model.fabric.stated) = (released.to_vec(), stated);
            model.renew_vertex_data(pool);
            self.is_stale |= has_changed;
            if self.is_stale {
                self.demand = model.demand(pool);
            } else {
                pool.for_each(&mut self.patches, |patch| patch.write_all(model, &self.layout));
            }
        }
        if self.has_stiffened() {
            self.stiffen(pool);
        }
        self.needs(settings, time)
    }

    fn tune(&mut self, schedule: Schedule, pool: &mut ThreadPool) {
        let ceiling = self.demand.ceiling(self.scaling, schedule.ceiling());
        if std::mem::take(&mut self.is_stale) || self.model.ceiling != ceiling {
            self.model.ceiling = ceiling;
            self.softening = self.model.softening(pool);
            pool.for_each(&mut self.patches, |patch| patch.write_all(&self.model, &self.layout));
        }
        self.soften_air(schedule.ceiling().bending);
        self.tethers.renew(&self.model, self.demand.frequency, &self.layout, &mut self.patches);
        let dt = schedule.dt as f32;
        pool.zip(&mut self.patches, &mut self.ahead[0], |patch, ahead| patch.particles.look_ahead(dt, ahead));
    }

    fn softening(&self, settings: &Settings, substeps: u32) -> Option<SceneError> {
        let [stretch, bending] = Some(self.softening).filter(|it| it[0].max(it[1]) > NOTABLY_SOFTER)?;
        let cause = format!(
            "at {substeps} substeps a frame, `{}` is {stretch:.1}x softer than stated in stretch and {bending:.1}x in \
             bending (the report has each frame's figures)",
            self.name
        );
        let too_fine = "too many of its triangles are tiny or thin for this fabric: remesh it, or check the units";
        let help = how_to_stiffen(settings, "use `quality = \"accurate\"` for its true stiffness", too_fine);
        Some(SceneError::new(cause).with_help(help))
    }

    fn is_idle(&self, [start, end]: [f64; 2]) -> bool {
        let [from, to] = self.model.rest_scale.ends;
        self.easing == 0.0
            && from == to
            && self.cuts.iter().all(|cut| end < cut.time || cut.time + cut.duration < start)
    }

    fn sleep(&mut self) {
        self.patches.iter_mut().for_each(|patch| patch.reported_velocities.fill(DVec3::ZERO));
    }

    fn begin_frame(&mut self, _: &Attachments, _: f64) {
        for Patch { impulses, particles, .. } in &mut self.patches {
            impulses.splice(.., std::iter::repeat_n(0.0, if self.fit_map.is_some() { particles.len() } else { 0 }));
        }
    }

    fn kick(&mut self, step: &Substep, held: &Attachments, coupling: Coupling, pool: &mut ThreadPool) {
        if step.is_middle {
            self.renew_pressure(step.time);
            let batch_on = step.time + f64::from(step.batch) * step.dt;
            self.tethers.place(|pinned| held.target(pinned, step.colliders, batch_on) - self.origin);
        }
        self.order = self.order.reversed();
        let Self { model, notes, patches, ahead: [ahead, next_ahead], order, origin, tethers, pressure, .. } = self;
        let around = SubstepInputs::new(step, model, (tethers, pressure), *origin);
        let is_scaled = model.ceiling.scaling.passes > 0;
        pool.zip_in_order(*order, patches, next_ahead, |patch, next_ahead| {
            let following = ahead.get(order.after(patch.number as usize)).map_or(&[][..], Vec::as_slice);
            patch.find_nearby(step, *origin, coupling);
            patch.prepare_to_feel(step, !model.rigid.is_empty() && (is_scaled || around.tethers.are_tied()));
            if is_scaled {
                let is_pinned =
                    |vertex: u32| model.rigid.contains_key(&(model.topology.roots[vertex as usize] as usize));
                let masses = patch.vertices.iter().zip(patch.particles.inverse_masses());
                patch.smoother.renew(
                    &patch.corners,
                    &patch.ghosts,
                    masses.map(|(&it, &free)| if is_pinned(it) { 0.0 } else { free }),
                );
                patch.hold_forces(step, &around, (ahead, [&[], following]));
            } else {
                patch.smoother.reactions.clear();
                patch.kick(step, &around, (ahead, [next_ahead, following]));
            }
            if step.is_middle {
                patch.find_suspects(model, notes, step.time);
            }
            // Its particles are still in the cache.
            if !is_scaled && !coupling.is_constrained(patch.number as usize) {
                patch.drift(step, *origin, next_ahead);
            }
        });
        if step.is_middle {
            let load = (self.patches.iter().map(|patch| patch.load).sum::<f64>() / self.area).sqrt().sqrt();
            self.load.note(load, f64::from(step.batch) * step.dt);
        }
    }

    fn absorb(&mut self, _: &Substep, coupling: Coupling) {
        self.patches.iter_mut().for_each(|patch| coupling.apply(patch.number as usize, patch.particles.phase().1));
    }

    fn drift(&mut self, step: &Substep, coupling: Coupling, pool: &mut ThreadPool) {
        let drift = |patch: &mut Patch, next_ahead: &mut Vec<_>| {
            if coupling.is_constrained(patch.number as usize) {
                coupling.apply(patch.number as usize, patch.particles.phase().1);
                patch.drift(step, self.origin, next_ahead);
            }
        };
        if self.model.ceiling.scaling.passes > 0 {
            self.scaled_kick_and_drift(step, coupling, pool);
        } else if (0..self.patches.len()).any(|group| coupling.is_constrained(group)) {
            pool.zip(&mut self.patches, &mut self.ahead[1], drift);
        }
        self.ahead.swap(0, 1);
        self.easing = (self.easing - step.dt).max(0.0);
        self.pressure.state.escaped += if self.model.topology.severed.is_empty() { 0.0 } else { step.dt };
    }

    fn press(&mut self, vertex: u32, impulse: f32) {
        self.add_impulse(vertex as usize, impulse);
    }

    fn report_reactions(&mut self, report: &mut dyn FnMut(Reaction)) {
        self.report_felt(report);
    }

    /// Moves the rest shape on, and gathers the velocities that are reported.
    fn between_batches(&mut self, schedule: Schedule, substeps: u32, pool: &mut ThreadPool) {
        let share = start_share(self.easing, schedule.dt);
        let count = stages(schedule.span(), schedule.dt);
        let left = ((1.0 - schedule.share(substeps)) * count).round() / count;
        if share < self.model.start_share || left < self.model.rest_scale.left {
            self.model.start_share = self.model.start_share.min(share);
            self.model.rest_scale.left = self.model.rest_scale.left.min(left);
            let positions = self.positions();
            pool.for_each(&mut self.patches, |patch| patch.ease(&self.model, &self.layout, &positions));
        }
        let stencil = schedule.velocity_stencil();
        let sample = stencil.and_then(|stencil| (0..).zip(stencil).find(|(_, (when, _))| *when == substeps));
        if sample.is_none() && (stencil.is_some() || substeps < schedule.substeps) {
            return;
        }
        pool.for_each(&mut self.patches, |Patch { particles, reported_velocities, .. }| {
            for (index, velocity) in reported_velocities.iter_mut().enumerate() {
                *velocity = match sample {
                    Some((0, (_, weight))) => particles.get(index).exact_position() * weight,
                    Some((_, (_, weight))) => *velocity + particles.get(index).exact_position() * weight,
                    None => particles.get(index).velocity.as_dvec3(),
                };
            }
        });
    }

    fn has_stiffened(&self) -> bool {
        self.model.fabric.stated.map(|fabric| fabric.up_to(self.load.tension)) != self.model.fabric.extremes
    }

    /// The frequency is scaled and not found anew, so that the thin triangles along a rip have no say in it.
    fn stiffen(&mut self, pool: &mut ThreadPool) -> FrequencyBound {
        let field = &mut self.model.fabric;
        let before = std::mem::replace(&mut field.extremes, field.stated.map(|it| it.up_to(self.load.tension)));
        let growth = peak_stretch(field.extremes) / peak_stretch(before);
        self.demand.frequency.stretch *= growth;
        self.demand.bending_share /= growth;
        self.model.renew_vertex_data(pool);
        self.is_stale = true;
        self.frequency()
    }

    fn plan_tears(&mut self, time: f64) -> bool {
        self.plan_parting(time)
    }

    fn tear(&mut self, time: f64) -> Vec<Tear> {
        self.part(time)
    }

    /// Keeps the origin near the bulk of the cloth, where single precision is finest.
    fn end_frame(&mut self) -> bool {
        self.model.rest_scale.reached = self.model.rest_scale.ends[1];
        self.tear_render_mesh();
        self.open_rips();
        // Tethers hide the load that they bear.
        if !self.tethers.are_tied() {
            self.load.ease();
        }
        let centres: Option<ScratchVec<_>> = self.patches.iter().map(|patch| patch.particles.centre()).collect();
        let Some(mut centres) = centres else { return false };
        // The median, so that scraps which blow far away do not take the origin with them.
        let middle = centres.len() / 2;
        let median = |axis: usize| centres.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
        let shift = glam::Vec3::from([0, 1, 2].map(median)).as_dvec3();
        if shift.length() > self.size {
            self.origin += shift;
            self.patches.iter_mut().for_each(|patch| patch.particles.shift_origin(shift));
        }
        true
    }

    fn wettability(&self) -> Wettability {
        Wettability::Porous(self.absorbency)
    }

    fn area_and_mass(&self, vertex: u32) -> [f64; 2] {
        [self.model.vertex_data[vertex as usize].area, self.model.vertex_data[vertex as usize].mass]
    }

    fn rest_position(&self, corner: u32) -> DVec3 {
        self.model.rest_position(corner)
    }

    fn soaked(&self) -> &[Vec<u32>] {
        &self.soaked
    }

    /// The substep stays that of the dry cloth, which is the lighter.
    fn set_wetting(&mut self, wetting: &(dyn Fn(usize) -> Wetting + Sync), pool: &mut ThreadPool) {
        let new = pool.map(self.model.vertex_data.len(), 1024, wetting);
        let is_weakened = !new.iter().map(|it| it.weakening).eq(self.model.wetting.iter().map(|it| it.weakening));
        self.model.wetting = new;
        pool.for_each(&mut self.patches, |patch| {
            (0..patch.vertices.len()).for_each(|index| patch.write_particle(&self.model, index));
            if is_weakened {
                patch.write_thresholds(&self.model, &self.layout);
            }
        });
    }
}
