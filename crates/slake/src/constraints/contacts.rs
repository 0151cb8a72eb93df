//! Contacts as constraints, and what each collision step learns from them for the next.

use glam::{DVec3, Vec3, Vec3A};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::chunk::{Exerted, Solved};
use super::constraint::{Constraint, ParticleId, Relinearized, UNLIMITED};
use super::solver::Solver;
use crate::collision::{
    CollisionWorld, Contact, ContactHistory, Corners, Pair, Proxy, Response, SurfaceId, Vertex, each,
};
use crate::compute::{ScratchMap, ScratchVec, ThreadPool};

const CONTACTS_A_JOB: usize = 1024;
/// A pair with a gap of less than this share of its thickness lies together.
const TOUCHING: f32 = 0.25;
/// The greatest share of the thickness that counts as compressed by a load, and not as an overlap.
const MOST_COMPRESSION: f32 = 0.5;
/// The share of a vertex's safe acceleration with which a collider pushes where it yields. On fine cotton that is about
/// 2 kPa: enough to grip it, and too little for friction over all of a pinch to tear it.
const YIELDING: f32 = 0.1;
/// The same for contacts between layers, which are several to a vertex. In a pinch they yield first, down to `CRUSHED`
/// of their thickness.
const YIELDING_LAYERS: f32 = 0.01;
const CRUSHED: f32 = 0.15;
/// The least share of the safe acceleration with which a vertex is led out of a solid.
const SIDEWAYS: f32 = 0.02;
/// The share of its depth by which a vertex that starts in a mesh is led out in a second. That draws the slack out of a
/// garment, and slack that is drawn out moves ten times as fast.
const FIRST_ESCAPE_RATE: f32 = 6.0;
/// How fast an intersection is undone, in m/s, and with what share of the safe acceleration at most.
const UNTANGLING: [f32; 2] = [0.05, 0.05];
/// The share of the safe acceleration from which a contact's load is heavy, and it is [`Relinearized`].
const ROLLING: f32 = 0.03;
/// A contact whose anchor is further off than this share of its thickness has lost it.
const MOST_SLIP: f32 = 0.1;

/// Names a pair of features from one collision step to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ContactKey {
    pub surfaces: [SurfaceId; 2],
    vertices: [u32; 4],
    split: u32,
}

impl ContactKey {
    fn new(world: CollisionWorld, pair: &Pair) -> Self {
        Self {
            surfaces: [0, 1].map(|side| world.surface_of(pair, side).id),
            vertices: pair.vertices,
            split: pair.split,
        }
    }
}

/// What a contact did in a collision step.
pub(crate) struct ContactOutcome {
    /// The surface and vertex of each of its points, and the impulse on it, in N s.
    pub impulses: [((usize, usize), f32); 4],
    pub is_kinematic: bool,
    /// How far it ended inside its thickness, in m.
    pub compression: f32,
    /// How far it has been drawn from where friction holds it, in m.
    pub slip: Option<(ContactKey, Vec3)>,
}

/// An impulse between two features.
pub(crate) struct Touch {
    /// The surface and vertex of each of its points, and its share. Those of the second side are below zero.
    pub points: [((usize, usize), f64); 4],
    /// If the second side is a built-in shape, which has no points.
    pub shape: Option<SurfaceId>,
    /// Towards the first side.
    pub normal: DVec3,
    /// On the first side, in N s.
    pub impulse: DVec3,
}

/// Whether a contact's plane is found anew in each substep: it is on a ball or a rod, or both its sides bear a heavy
/// load.
fn rolls(world: CollisionWorld, &Contact { ref pair, gap, thickness, response, .. }: &Contact) -> bool {
    let is_pressed = |it: &&Vertex| it.history.hardest > ROLLING * it.properties.safe_acceleration;
    let is_loaded = || {
        let vertices = world.vertices(pair);
        let (first, second) = vertices.split_at(pair.split as usize);
        [first, second].iter().all(|side| side.iter().any(is_pressed) || !side.iter().any(|it| it.is_free()))
    };
    let is_round = (0..2).any(|side| world.surface_of(pair, side).is_round());
    is_round || response == Response::Firm && gap < TOUCHING * thickness && is_loaded()
}

/// The most that a `vertex` of a `body` is accelerated with on its way out of a solid in some `direction`, in m/s².
/// Pushes within a sheet would add up along it and tear it, so those are weak.
fn escape_acceleration(body: &Proxy, vertex: usize, direction: Vec3A) -> f32 {
    let facing = if body.is_sheet() { body.facing(vertex, direction) } else { 1.0 };
    body.vertices[vertex].properties.safe_acceleration * facing.powi(4).max(SIDEWAYS)
}

/// The contacts of a `body`'s vertex with the built-in shapes that come within `reach` of it, in m. Each comes with its
/// collider, and the caller fills in its particle.
fn on_planes<'a>(
    world: CollisionWorld<'a>,
    (body, index): (&'a Proxy, usize),
    reach: f32,
) -> impl Iterator<Item = (SurfaceId, Constraint)> {
    let vertex @ &Vertex { position, properties, history: ContactHistory { faults, .. }, .. } = &body.vertices[index];
    let (planes, yielding) = (world.planes_for(body, position, reach), YIELDING * properties.safe_acceleration);
    let is_flypapered = faults.is_flypapered();
    planes.filter(move |plane| Some(plane.id()) != faults.lets_through).map(move |plane| {
        // A skin's radius is a margin for other meshes, which a shape has no need of.
        let gap = plane.distance - if body.mesh.is_skin() { 0.0 } else { vertex.radius() };
        let is_sunk = plane.distance < 0.0 && !plane.is_ground;
        let (normal, gap) = if is_sunk { body.exit(index, plane.normal, gap) } else { (plane.normal, gap) };
        let max_acceleration = match () {
            () if plane.is_ground => UNLIMITED,
            () if is_flypapered => 2.0 * yielding,
            () if faults.is_pinched => yielding,
            () if faults.is_inside => escape_acceleration(body, index, normal),
            () => UNLIMITED,
        };
        let constraint = Constraint {
            inverse_masses: [properties.inverse_mass, 0.0, 0.0, 0.0],
            velocity: (-plane.velocity).into(),
            normal: normal.into(),
            gap,
            thickness: 2.0 * vertex.radius(),
            friction: if faults.slides() { 0.0 } else { plane.friction * properties.material.friction },
            adhesion: if is_flypapered { yielding } else { 0.0 },
            max_acceleration,
            ..Constraint::attachment(ParticleId::NONE)
        }
        .accepting(-gap);
        let only_holds = faults.is_pinched && faults.lets_through.is_none() && is_sunk;
        (plane.id(), if only_holds { Constraint { recovery: 0.0, ..constraint } } else { constraint })
    })
}

/// An island's contacts.
#[derive(Default)]
pub(crate) struct Contacts {
    /// For this collision step.
    pub list: ScratchVec<Contact>,
    /// Of those that were stuck when the last one ended.
    pub slips: ScratchMap<ContactKey, Vec3>,
    /// The surface and vertex of each contact with a built-in shape's tangent plane, and that shape.
    on_planes: ScratchVec<((usize, usize), SurfaceId)>,
    /// Where the constraints of the list begin, and those on planes.
    firsts: [usize; 2],
    /// The greatest speed among their vertices, in m/s.
    pub top_speed: f32,
}

impl Contacts {
    /// Gives the `solver` their constraints, for a collision step of `span` seconds. `particle` says which a surface's
    /// vertex is, and `also` has the other vertices that the solver moves.
    pub fn constrain(
        &mut self,
        (world, span): (CollisionWorld, f32),
        particle: &(impl Fn((usize, usize)) -> ParticleId + Sync),
        also: impl Iterator<Item = (usize, usize)>,
        (solver, pool): (&mut Solver, &mut ThreadPool),
    ) {
        self.firsts = [solver.constraints.len(), solver.constraints.len() + self.list.len()];
        let constraint = |index: usize| self.constraint(world, &self.list[index], span, particle);
        solver.constraints.append(&mut *pool.map_scratch(self.list.len(), CONTACTS_A_JOB, constraint));
        let relinearized = |index: usize| {
            let (pair, constraint) = (&self.list[index].pair, self.firsts[0] + index);
            let (vertices, particles) = (world.vertices(pair), solver.constraints[constraint].particles);
            let start =
                Corners { at: each(|it| vertices[it].position - vertices[0].position), split: pair.split as usize };
            let velocities =
                each(|it| if particles[it] == ParticleId::NONE { vertices[it].velocity } else { Vec3A::ZERO });
            Relinearized { constraint, start, velocities }
        };
        let rolls = pool.map_scratch(self.list.len(), CONTACTS_A_JOB, |index| rolls(world, &self.list[index]));
        solver.relinearized = rolls.into_iter().positions(|rolls| rolls).map(relinearized).collect();
        self.on_planes.clear();
        if !world.shapes.is_empty() {
            self.constrain_to_planes((world, span), particle, also, solver);
        }
    }

    /// Splits each contact between pinched layers in two: its thickness yields, and its last part does not.
    pub fn let_pinched_layers_yield(&mut self, world: CollisionWorld) {
        for index in 0..self.list.len() {
            let contact @ Contact { pair, thickness, response, .. } = self.list[index];
            let is_pinched = world.vertices(&pair).iter().any(|vertex| vertex.history.faults.is_pinched);
            if is_pinched && response == Response::Firm && world.kinematic_side(&pair).is_none() {
                let gap = contact.gap + (1.0 - CRUSHED) * thickness;
                self.list.push(Contact { gap, thickness: CRUSHED * thickness, ..contact });
                self.list[index].response = Response::Yielding;
            }
        }
    }

    fn constraint(
        &self,
        world: CollisionWorld,
        &Contact { ref pair, weights, normal, gap, thickness, response }: &Contact,
        span: f32,
        particle: impl Fn((usize, usize)) -> ParticleId,
    ) -> Constraint {
        let (vertices, addresses) = (world.vertices(pair), pair.addresses());
        let [own, other] = [vertices[0], vertices[3]].map(|vertex| vertex.properties.material);
        let compression = vertices.iter().fold(0.0_f32, |most, vertex| most.max(vertex.history.compression));
        let clings = pair.split == 1 && gap < TOUCHING * thickness && vertices[0].is_free();
        let slides = vertices.iter().any(|vertex| vertex.history.faults.slides());
        let firm = Constraint {
            offset: self.slips.get(&ContactKey::new(world, pair)).copied().unwrap_or_default(),
            normal,
            gap,
            thickness,
            friction: if slides { 0.0 } else { own.friction * other.friction },
            adhesion: if clings { own.adhesion } else { 0.0 },
            is_on_skin: (0..2).any(|side| world.surface_of(pair, side).mesh.is_skin()),
            ..Constraint::between(vertices, each(|corner| particle(addresses[corner])), weights)
        }
        .accepting(-gap - compression.min(MOST_COMPRESSION * thickness));
        let free = vertices.iter().filter(|vertex| vertex.is_free());
        let safe = free.fold(UNLIMITED, |least, vertex| least.min(vertex.properties.safe_acceleration));
        let max_acceleration = safe * if world.kinematic_side(pair).is_some() { YIELDING } else { YIELDING_LAYERS };
        match response {
            Response::Firm => firm,
            Response::Limited if pair.split == 1 && vertices[0].history.faults.is_inside => {
                let max_acceleration = escape_acceleration(world.surface_of(pair, 0), addresses[0].1, normal.into());
                let escape = Constraint { max_acceleration, ..firm };
                let recovery = firm.recovery.min(-gap * FIRST_ESCAPE_RATE).max(0.0);
                vertices[0].history.faults.way_out.map_or(escape, |_| Constraint { recovery, ..escape })
            }
            Response::Limited => Constraint { max_acceleration: safe, ..firm },
            Response::Yielding
                if pair.split == 1 && vertices[0].history.faults.is_flypapered() && !vertices[3].is_free() =>
            {
                Constraint { max_acceleration: 2.0 * max_acceleration, adhesion: max_acceleration, ..firm }
            }
            Response::Yielding => Constraint { max_acceleration, ..firm },
            Response::Holding => Constraint { max_acceleration, overlap: -gap, recovery: 0.0, ..firm },
            Response::Untangling => {
                let (recovery, max_acceleration, overlap) = (UNTANGLING[0], UNTANGLING[1] * safe, UNTANGLING[0] * span);
                Constraint { gap: -overlap, overlap, recovery, max_acceleration, friction: 0.0, ..firm }
            }
        }
    }

    /// The built-in shapes repel a sheet's vertices by themselves, after the solver. But it must know of them wherever
    /// it moves a vertex, or it would sort out a pile with no regard for the floor. Skins, rods and vertices that are stuck
    /// are left to it altogether.
    fn constrain_to_planes(
        &mut self,
        (world, span): (CollisionWorld, f32),
        particle: impl Fn((usize, usize)) -> ParticleId,
        also: impl Iterator<Item = (usize, usize)>,
        solver: &mut Solver,
    ) {
        let is_left = |proxy: &Proxy, vertex: &Vertex| !proxy.is_sheet() || vertex.history.faults.is_stuck();
        let of_surface = |proxy: &&Proxy| {
            let vertices = if proxy.is_dynamic() { &proxy.vertices[..] } else { &[] };
            ScratchVec::from_iter(vertices.iter().map(|vertex| is_left(proxy, vertex)))
        };
        let mut is_moved = ScratchVec::from_iter(world.surfaces.iter().map(of_surface));
        self.top_speed = 0.0;
        for (surface, vertex) in self.list.iter().flat_map(|contact| contact.pair.addresses()).chain(also) {
            self.top_speed = self.top_speed.max(world.surfaces[surface].vertices[vertex].velocity.length_squared());
            is_moved[surface].get_mut(vertex).into_iter().for_each(|is_moved| *is_moved = true);
        }
        self.top_speed = self.top_speed.sqrt();
        for (surface, (proxy, is_moved)) in world.surfaces.iter().zip(is_moved).enumerate() {
            for (index, vertex) in
                proxy.vertices.iter().enumerate().filter(|(index, _)| is_moved.get(*index) == Some(&true))
            {
                let reach = 2.0 * vertex.radius() + proxy.give() + self.top_speed.max(vertex.velocity.length()) * span;
                for (shape, constraint) in on_planes(world, (proxy, index), reach).filter(|_| vertex.is_free()) {
                    let particles = [particle((surface, index)), ParticleId::NONE, ParticleId::NONE, ParticleId::NONE];
                    solver.constraints.push(Constraint { particles, ..constraint });
                    self.on_planes.push(((surface, index), shape));
                }
            }
        }
    }

    /// What a constraint did, if it is one of theirs. Call once the proxies are loaded; `dt` is a substep's length, in
    /// s.
    pub fn outcome(&self, world: CollisionWorld, solver: &Solver, solved: &Solved, dt: f32) -> Option<ContactOutcome> {
        let (index, impulse) = (solved.constraint.checked_sub(self.firsts[0])?, solved.corrected * solved.mass / dt);
        let Some(Contact { pair, thickness, response, .. }) = self.list.get(index) else {
            let (address, _) = self.on_planes[solved.constraint - self.firsts[1]];
            let impulses = [impulse, 0.0, 0.0, 0.0].map(|impulse| (address, impulse));
            return Some(ContactOutcome { impulses, is_kinematic: true, compression: 0.0, slip: None });
        };
        let moves = world.vertices(pair).map(|vertex| (vertex.position - vertex.previous).as_vec3a());
        let moved: Vec3A = moves.into_iter().zip(solved.weights).map(|(moved, weight)| moved * weight).sum();
        let room = solver.constraints[solved.constraint].room_after(solver.elapsed) + solved.rolled;
        let (slip, addresses) = ((moved - solved.anchor).reject_from_normalized(solved.normal), pair.addresses());
        let is_firm = *response == Response::Firm;
        Some(ContactOutcome {
            impulses: each(|corner| (addresses[corner], impulse * solved.weights[corner].abs())),
            is_kinematic: world.kinematic_side(pair).is_some(),
            compression: if is_firm { -(room + moved.dot(solved.normal)) } else { 0.0 },
            slip: (slip.length() < MOST_SLIP * thickness).then(|| (ContactKey::new(world, pair), slip.into())),
        })
    }

    /// Where a constraint has `exerted` its impulse, if it is one of theirs.
    pub fn touch(&self, &Exerted { constraint, weights, normal, impulse }: &Exerted) -> Option<Touch> {
        let (addresses, shape) = match self.list.get(constraint.checked_sub(self.firsts[0])?) {
            Some(contact) => (contact.pair.addresses(), None),
            None => Some(self.on_planes[constraint - self.firsts[1]]).map(|it| ([it.0; 4], Some(it.1)))?,
        };
        Some(Touch { points: each(|corner| (addresses[corner], weights[corner].into())), shape, normal, impulse })
    }

    /// The surface and vertex on each side of each pair that lies together, or nearly.
    pub fn touching(&self) -> impl Iterator<Item = [(usize, usize); 2]> {
        self.list.iter().filter(|it| it.gap < TOUCHING * it.thickness).map(|Contact { pair, weights, .. }| {
            [0..pair.split as usize, pair.split as usize..4].map(|corners| {
                let nearest = corners.max_by(|&a, &b| weights[a].abs().total_cmp(&weights[b].abs()));
                pair.addresses()[nearest.unwrap_or_default()]
            })
        })
    }
}
