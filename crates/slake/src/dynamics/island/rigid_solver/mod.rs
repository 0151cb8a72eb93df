//! An island's rigid bodies, among themselves and against colliders.
//!
//! Rapier solves those contacts and the joints, and integrates the bodies. It is a soft-step solver (Catto 2024,
//! *Solver2D*) that works on convex shapes, which is many times cheaper than meeting vertices with triangles. Cloth, soft
//! bodies and rods meet a rigid body's own triangles in slake's solver, as they would a collider's, and the impulses of that
//! change its velocity before Rapier takes the same substep.
//!
//! Rapier's world is built anew from the bodies' states in every frame. Only those and the forces of their contacts outlive
//! it, so the bytes are the same after a resume, whatever islands come and go. Forces that are not known, as in a joint or at
//! the start, are found by a few substeps that are then undone.

mod blows;
mod bouncing;
mod clearance;
mod crushing;
mod dispatcher;
mod ghost_contacts;
mod joints;
mod loads;
mod needs;
mod obstacles;
mod overlaps;
mod warm_start;

use blows::Blows;
use crushing::Light;
use dispatcher::Dispatcher;
use glam::DQuat;
use joints::Motor;
use needs::LONGEST_MOVE;
pub(crate) use needs::{longest_calm_batch, rigid_clearance, rigid_frequency};
use rapier3d_f64::geometry::{NEW_CONTACT_BIT, SolverContact};
use rapier3d_f64::math;
use rapier3d_f64::prelude::{
    ActiveHooks, CoefficientCombineRule, Collider, ColliderBuilder, ColliderHandle, ContactModificationContext,
    IntegrationParameters, LockedAxes, MassProperties, PairFilterContext, PhysicsHooks, PhysicsWorld, RigidBody,
    RigidBodyBuilder, RigidBodyHandle, RigidBodyType, RigidBodyVelocity, SharedShape, SolverFlags, SpringCoefficients,
};
use rustc_hash::FxHashSet;

use super::collision_step::Member;
use super::{Frame, Island};
use crate::colliders::{from_rapier, rapier_pose, to_rapier};
use crate::collision::SurfaceId;
use crate::dynamics::fields::Pulls;
use crate::dynamics::rigid::{RigidMass, RigidState};
use crate::dynamics::schedule::Schedule;
use crate::dynamics::slot::BodySlot;
use crate::dynamics::wind::Wind;
use crate::report::BodyId;

/// Of a contact's spring: its frequency over that of the substeps, which is the most that is stable, and its damping ratio.
const CONTACT_SPRING: [f64; 2] = [0.25, 2.0];
/// The substeps in which the contacts find their loads before a frame.
const WARM_UP: u32 = 8;
/// A pair keeps its contact points until it has moved by this share of the smallest body's size.
const RECYCLING: f64 = 2e-3;
/// What is kinematic may go so many times as fast as it does on average over a frame.
const PEAK_OVER_MEAN: f64 = 2.0;

/// The bits of a collider's user data that hold the [`label`] of its surface. The others say that it is a part's core, the
/// outer shape of a part that has a core, or a support.
const SURFACE: u128 = u64::MAX as u128;
const CORE: u128 = 1 << 64;
const HAS_CORE: u128 = 1 << 65;
const SUPPORT: u128 = 1 << 66;

/// What slake has to say about the contacts that Rapier finds.
#[derive(Default)]
struct Hooks {
    /// The pairs of surfaces that pass through each other, and those that leave no [`clearance`]. Each is there by its
    /// [`label`]s, in both orders.
    ignored: FxHashSet<[u128; 2]>,
    abutting: FxHashSet<[u128; 2]>,
    /// The surfaces whose contacts are looked at even at rest: one of each pair that abuts, and those at a seam.
    watched: FxHashSet<u128>,
    /// In the step that is being taken, in m/s².
    gravity: math::Vector,
    /// Of that step, in s.
    dt: f64,
}

impl Hooks {
    fn abut(&self, colliders: [&Collider; 2]) -> bool {
        self.abutting.contains(&colliders.map(|it| it.user_data & SURFACE))
    }
}

impl PhysicsHooks for Hooks {
    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext) {
        let (both @ [a, b], bodies) = ([pair.collider1, pair.collider2].map(|it| &pair.colliders[it]), pair.bodies);
        let Some(found) = pair.rigid_mut() else { return };
        if !found.solver_contacts.is_empty() && self.is_ghost(both, bodies, found.manifold) {
            found.solver_contacts.clear();
        } else if self.abut(both) {
            found.solver_contacts.iter_mut().for_each(|contact| contact.dist += a.contact_skin() + b.contact_skin());
        }
    }

    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        let labels @ [a, b] = [pair.collider1, pair.collider2].map(|collider| pair.colliders[collider].user_data);
        let meet = if a & SURFACE != b & SURFACE {
            (a | b) & (CORE | SUPPORT) == 0 && !self.ignored.contains(&labels.map(|it| it & SURFACE))
        } else if (a | b) & SUPPORT != 0 {
            (a | b) & CORE == 0
        } else {
            (a | b) & HAS_CORE == 0
        };
        meet.then(SolverFlags::default)
    }
}

fn label(surface: SurfaceId) -> u128 {
    match surface {
        SurfaceId::Body(id) => id.0.into(),
        SurfaceId::Collider(index) => 1 << 32 | u128::from(index),
    }
}

/// That of a collider's user data, unless it is a support.
fn surface(label: u128) -> Option<SurfaceId> {
    let surface =
        if label >> 32 & 1 == 1 { SurfaceId::Collider(label as u32) } else { SurfaceId::Body(BodyId(label as u32)) };
    (label & SUPPORT == 0).then_some(surface)
}

fn rotation_of(body: &RigidBody) -> DQuat {
    DQuat::from_array(body.rotation().to_array())
}

/// The index of a `contact` among its manifold's points.
fn point_index(contact: &SolverContact) -> usize {
    (contact.contact_id[0] & !NEW_CONTACT_BIT) as usize
}

/// A body, its pose, that to which it is carried if it is kinematic, and its velocity.
type Snapshot = (RigidBodyHandle, [math::Pose; 2], RigidBodyVelocity<f64>);

pub(super) struct RigidSolver<'a> {
    frame: &'a Frame<'a>,
    world: PhysicsWorld,
    schedule: Schedule,
    /// Each with its body's index in the island, and its own among that one's parts.
    bodies: Vec<(usize, usize, RigidBodyHandle)>,
    blows: Blows,
    /// Those that follow a `motion`, each with its index in the scene.
    colliders: Vec<(usize, RigidBodyHandle)>,
    /// Those of what deforms, each with the radius of a ball round its middle, in m.
    triangles: Vec<(ColliderHandle, f64)>,
    motors: Vec<Motor<'a>>,
    hooks: Hooks,
    /// The top speed of what nothing can push, in m/s. Rapier does not see that coming by itself.
    kinematic_speed: f64,
    /// Whether it keeps pace with each substep: slake's own solver can push the bodies, or something kinematic is fast.
    steps_each_substep: bool,
    /// How many substeps it has taken.
    taken: u32,
    /// The bodies that something far heavier could [crush](crushing), and the passes that each substep takes for that.
    light: Vec<Light>,
    passes: usize,
    /// Whether any body bounces.
    has_bounce: bool,
    /// Whether the forces of all its constraints are known from the last frame.
    is_warm: bool,
}

impl<'a> RigidSolver<'a> {
    /// For what is left of an `island`'s frame. `None` if that has no rigid body.
    fn build(island: &Island<'a>, schedule: Schedule) -> Option<Self> {
        let slots = || island.bodies.iter().map(|(slot, _)| slot);
        let smallest = slots().flat_map(|slot| slot.body.parts()).map(|part| part.size).reduce(f64::min)?;
        let mut world = PhysicsWorld::new();
        world.narrow_phase.set_query_dispatcher(Dispatcher::default());
        world.integration_parameters = IntegrationParameters {
            length_unit: smallest,
            normalized_contact_recycle_distance: RECYCLING,
            normalized_max_linear_velocity: f64::MAX,
            // It would stop a fast body short, and lose its time. Contacts are foreseen instead.
            max_ccd_substeps: 0,
            warmstart_joints: true,
            // It keeps four points for all of a body's parts, on which a concave one rocks for ever.
            contact_clustering: false,
            ..IntegrationParameters::default()
        };
        let (frame, (bodies, colliders, motors, hooks, kinematic_speed, taken)) = (island.frame, Default::default());
        let mut solver = Self {
            frame,
            world,
            schedule,
            bodies,
            blows: Blows::new(island),
            colliders,
            triangles: Vec::new(),
            motors,
            hooks,
            kinematic_speed,
            steps_each_substep: !island.is_all_rigid(),
            taken,
            light: Vec::new(),
            passes: 1,
            has_bounce: slots().flat_map(|slot| slot.body.parts()).any(|part| part.bounce > 0.0),
            is_warm: false,
        };
        for (index, slot) in slots().enumerate() {
            for (part, mass) in slot.body.parts().iter().enumerate() {
                solver.add_body([index, part], mass, slot);
            }
        }
        solver.add_obstacles(island, [solver.time(0), solver.time(schedule.substeps)]);
        let batch = solver.time(schedule.substeps.div_ceil(schedule.batches)) - solver.time(0);
        solver.steps_each_substep |= solver.kinematic_speed * batch > LONGEST_MOVE * smallest;
        solver.find_light_bodies(island);
        solver.add_joints(island);
        solver.add_welds(island);
        Some(solver)
    }

    /// The same, to move the bodies: it takes over the forces of their contacts.
    pub fn start(island: &mut Island<'a>, schedule: Schedule) -> Option<Self> {
        let mut solver = Self::build(island, schedule)?;
        let (forces, are_known) = solver.take_forces(island);
        solver.world.narrow_phase.set_query_dispatcher(Dispatcher { warm_start: Some(forces) });
        solver.is_warm = are_known && solver.world.impulse_joints.is_empty();
        Some(solver)
    }

    /// Looks at how the rigid bodies of an `island` start.
    pub fn check_start(island: &mut Island<'a>, schedule: Schedule) {
        if let Some(mut solver) = Self::build(island, schedule) {
            solver.world.detect_collisions(&solver.hooks, &());
            solver.find_abutting(island);
            island.diagnostics.extend(solver.overlaps(island));
        }
    }

    /// Leaves with the bodies of an `island` what the next frame needs to know, and their blows.
    pub fn finish(self, island: &mut Island) {
        self.release_abutting(island);
        self.store_forces(island);
        self.blows().for_each(|(index, blow)| island.bodies[index].0.output.blows.push(blow));
    }

    /// After so many substeps, in s.
    fn time(&self, substeps: u32) -> f64 {
        self.frame.time(self.schedule.share(substeps))
    }

    /// A massless `shape` of the surface with this `id`.
    fn collider(&self, shape: SharedShape, id: SurfaceId, friction: f64) -> ColliderBuilder {
        let collider = ColliderBuilder::new(shape).density(0.0).user_data(label(id));
        let collider = collider.friction(friction).friction_combine_rule(CoefficientCombineRule::GeometricMean);
        collider.restitution_combine_rule(CoefficientCombineRule::Max).contact_skin(self.frame.clearance / 2.0)
    }

    fn add_body(&mut self, [index, part]: [usize; 2], body: &RigidMass, slot: &BodySlot) {
        let (inertia, state, id, ignored) = (body.inertia, body.state, SurfaceId::Body(slot.id), &slot.ignored);
        let tensor = math::Matrix::from_cols_array(&inertia.tensor.to_cols_array());
        let mass = MassProperties::with_inertia_matrix(to_rapier(inertia.centre), inertia.mass, tensor);
        let mut collider = self.collider(body.shape.clone(), id, body.friction).restitution(body.bounce);
        if self.frame.clearance > 0.0 {
            // Cloth keeps off a piece of clay by its radius. Without room for that too, it would be crushed, and fling
            // the body back.
            collider.contact_skin += f64::from(slot.body.radius(0));
        }
        let pairs = |other: &SurfaceId| [[id, *other], [*other, id]].map(|pair| pair.map(label));
        self.hooks.ignored.extend(ignored.iter().flat_map(pairs));
        self.hooks.abutting.extend(slot.cache.abutting.iter().flat_map(pairs));
        self.hooks.watched.extend(slot.cache.abutting.first().map(|_| label(id)));
        collider.active_hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, !ignored.is_empty() || body.core.is_some());
        if !state.is_free {
            self.kinematic_speed = self.kinematic_speed.max(state.velocity.length() + state.spin.length() * body.size);
        }
        let kind = if state.is_free { RigidBodyType::Dynamic } else { RigidBodyType::KinematicPositionBased };
        let builder = RigidBodyBuilder::new(kind).pose(rapier_pose(state.pose())).can_sleep(false);
        let builder = builder.gyroscopic_forces_enabled(true).allow_fast_rotation(true);
        let flat = LockedAxes::ROTATION_LOCKED_X | LockedAxes::ROTATION_LOCKED_Y;
        let handle = self.world.insert_body(if body.is_flat { builder.locked_axes(flat) } else { builder });
        if let Some(core) = &body.core {
            collider = collider.user_data(label(id) | HAS_CORE);
            let core = self.collider(core.clone(), id, body.friction).user_data(label(id) | CORE).contact_skin(0.0);
            self.world.insert_collider(core.active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS), Some(handle));
        }
        self.world.insert_collider(collider.mass_properties(mass), Some(handle));
        self.bodies.push((index, part, handle));
    }

    /// Takes so many `substeps` in one of Rapier's steps, which looks for contacts once.
    fn run(&mut self, substeps: u32, time: f64) {
        self.world.gravity = to_rapier(self.frame.scene.world.gravity.at(time));
        let parameters = &mut self.world.integration_parameters;
        (parameters.dt, parameters.num_solver_iterations) = (self.schedule.dt * f64::from(substeps), substeps as usize);
        // More passes can carry a stiffer spring. Its damping ratio keeps pace, so overlaps are undone no faster.
        let [frequency, damping] = CONTACT_SPRING.map(|it| it * (self.passes as f64).sqrt());
        parameters.contact_softness = SpringCoefficients::new(frequency / self.schedule.dt, damping);
        parameters.static_contact_softness = parameters.contact_softness;
        // An impulse that is carried on before it has converged acts as a spring, which would throw a heavy body back.
        parameters.warmstart_coefficient = if self.passes == 1 { 1.0 } else { 0.0 };
        parameters.num_internal_pgs_iterations = self.passes;
        parameters.num_internal_stabilization_iterations = self.passes;
        parameters.normalized_prediction_distance = IntegrationParameters::default().normalized_prediction_distance
            + PEAK_OVER_MEAN * self.kinematic_speed * parameters.dt / parameters.length_unit;
        (self.hooks.gravity, self.hooks.dt) = (self.world.gravity, self.world.integration_parameters.dt);
        self.watch_sliding_bodies();
        self.hide_far_triangles();
        self.world.step_with_events(&self.hooks, &());
        self.watch_stuck_bodies();
        if self.taken == 0 {
            self.world.narrow_phase.set_query_dispatcher(Dispatcher::default());
        }
    }

    /// The present state of all that can move.
    fn snapshot(&self) -> Vec<Snapshot> {
        let moving = self.world.bodies.iter().filter(|(_, body)| !body.is_fixed());
        moving.map(|(handle, it)| (handle, [*it.position(), *it.next_position()], *it.vels())).collect()
    }

    /// Goes back to a `snapshot`, with the loads that the contacts find there in so many `substeps`. Those start from rest,
    /// so that no impact is spent in them.
    fn rewind(&mut self, snapshot: &[Snapshot], substeps: u32, time: f64) {
        let place = |world: &mut PhysicsWorld, (handle, [pose, next], velocity): Snapshot| {
            world.bodies[handle].set_position(pose, false);
            world.bodies[handle].set_next_kinematic_position(next);
            world.bodies[handle].set_vels(velocity, false);
        };
        snapshot.iter().for_each(|&(it, [pose, _], _)| place(&mut self.world, (it, [pose; 2], Default::default())));
        self.run(substeps, time);
        snapshot.iter().for_each(|&body| place(&mut self.world, body));
    }

    /// Lets the constraints find their loads, unless those are known.
    pub fn warm_up(&mut self) {
        if !self.is_warm {
            self.drive_motors([self.time(0); 2]);
            self.rewind(&self.snapshot(), WARM_UP, self.time(0));
        }
    }

    /// Gives the rigid ones among an island's `members` the forces of the `wind` and the pulls, for a batch between two
    /// `times` in s. As an impulse, those would make a body creep that friction ought to hold.
    pub fn apply_slow_forces(&mut self, members: &[Member], wind: &Wind, [from, to]: [f64; 2]) {
        let (&Frame { scene, origin, .. }, middle) = (self.frame, from.midpoint(to));
        let (wind, pulls) = (wind.around(scene, middle, origin), Pulls::new(scene, middle, origin));
        for &(index, part, handle) in &self.bodies {
            let (own, theirs) = (&members[index].body.parts()[part], &mut self.world.bodies[handle]);
            let [force, torque] = wind.as_ref().map(|it| own.air_load(it, origin, to - from)).unwrap_or_default();
            let pull = pulls.as_ref().map(|it| it.acceleration((own.centre() - origin).as_vec3a())).unwrap_or_default();
            theirs.reset_forces(false);
            theirs.reset_torques(false);
            theirs.add_force(to_rapier(force + pull.as_dvec3() * own.inertia.mass), false);
            theirs.add_torque(to_rapier(torque), false);
        }
    }

    /// Moves the rigid ones among an island's `members` on to the end of so many `substeps`. Where they can,
    /// they wait until that `ends_batch`.
    pub fn catch_up(&mut self, members: &mut [Member], substeps: u32, ends_batch: bool) {
        if !(self.steps_each_substep || ends_batch) {
            return;
        }
        let (times @ [from, to], scene) = ([self.time(self.taken), self.time(substeps)], self.frame.scene);
        // Half of the drag acts before the step, and half after it.
        let kept = (-scene.world.drag.at(from.midpoint(to)) * (to - from) / 2.0).exp();
        for &(index, part, handle) in &self.bodies {
            let own = &mut members[index].body.parts_mut()[part];
            own.follow_path(times);
            let (RigidState { velocity, spin, is_free, .. }, theirs) = (own.state, &mut self.world.bodies[handle]);
            if !is_free {
                theirs.set_next_kinematic_position(rapier_pose(own.carried(times)));
                continue;
            } else if !theirs.is_dynamic() {
                theirs.set_body_type(RigidBodyType::Dynamic, true);
            }
            if own.state.position != from_rapier(theirs.translation()) {
                theirs.set_position(rapier_pose(own.state.pose()), false);
            }
            theirs.set_linvel(to_rapier(velocity * kept), false);
            theirs.set_angvel(to_rapier(spin * kept), false);
            theirs.set_soft_ccd_prediction(velocity.length() * (to - from));
        }
        for &(index, handle) in &self.colliders {
            self.world.bodies[handle].set_next_kinematic_position(rapier_pose(self.frame.colliders[index].pose(to)));
        }
        self.drive_motors(times);
        self.blows.note_velocities(&self.world);
        let momenta = self.momenta(members);
        let before = if self.has_bounce || !self.light.is_empty() { self.snapshot() } else { Vec::new() };
        let energy = self.has_bounce.then(|| self.energy());
        self.run_without_crushing(&before, substeps - self.taken, from.midpoint(to));
        if let Some(energy) = energy {
            self.bounce_off_backed_bodies(&before, energy);
        }
        self.measure(members, &momenta, to - from);
        self.note_blows(members, to - from);
        self.taken = substeps;
        self.store_motors(members);
        let fall = from_rapier(self.world.gravity) * (to - from);
        for &(index, part, handle) in &self.bodies {
            let (own, theirs) = (&mut members[index].body.parts_mut()[part], &mut self.world.bodies[handle]);
            if own.is_flat && own.state.is_free {
                // With Z locked, a contact that lies nearly along it would fling the piece sideways.
                theirs.set_translation(theirs.translation().with_z(own.state.position.z), false);
                theirs.set_linvel(theirs.linvel().with_z(0.0), false);
            }
            own.state.position = from_rapier(theirs.translation());
            own.state.rotation = rotation_of(theirs).normalize();
            if own.state.is_free {
                own.yield_to_impact(from_rapier(theirs.linvel()) - own.state.velocity * kept - fall);
                own.state.velocity = from_rapier(theirs.linvel()) * kept;
                own.state.spin = from_rapier(theirs.angvel()) * kept;
            }
        }
    }
}
