//! Contacts as constraints, and what each collision step learns from them for the next.

use glam::{Vec3, Vec3A};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::chunk::Solved;
use super::constraint::{Constraint, ParticleId, Rolling, UNLIMITED};
use super::solver::Solver;
use crate::collision::{CollisionWorld, Contact, Corners, Pair, Response, SurfaceId, Vertex, each};
use crate::compute::ThreadPool;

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
/// How fast an intersection is undone, in m/s, and with what share of the safe acceleration at most.
const UNTANGLING: [f32; 2] = [0.05, 0.05];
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

/// An island's contacts.
#[derive(Default)]
pub(crate) struct Contacts {
    /// For this collision step.
    pub list: Vec<Contact>,
    /// Of those that were stuck when the last one ended.
    pub slips: FxHashMap<ContactKey, Vec3>,
    /// The surface and vertex of each contact with a built-in shape's tangent plane.
    on_planes: Vec<(usize, usize)>,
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
        solver.constraints.append(&mut pool.map(self.list.len(), CONTACTS_A_JOB, constraint));
        if world.surfaces.iter().any(|surface| surface.is_round()) {
            for (constraint, Contact { pair, .. }) in (self.firsts[0]..).zip(&self.list) {
                let Some(side) = (0..2).find(|&side| world.surface_of(pair, side).is_round()) else { continue };
                let (vertices, split) = (world.vertices(pair), pair.split as usize);
                let start = Corners { at: each(|it| vertices[it].position - vertices[0].position), split };
                let velocities =
                    each(|it| if usize::from(it >= split) == side { vertices[it].velocity } else { Vec3A::ZERO });
                solver.rolling.push(Rolling { constraint, start, velocities });
            }
        }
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
        let firm = Constraint {
            offset: self.slips.get(&ContactKey::new(world, pair)).copied().unwrap_or_default(),
            normal,
            gap,
            thickness,
            friction: own.friction * other.friction,
            adhesion: if clings { own.adhesion } else { 0.0 },
            ..Constraint::between(vertices, each(|corner| particle(addresses[corner])), weights)
        }
        .accepting(-gap - compression.min(MOST_COMPRESSION * thickness));
        let free = vertices.iter().filter(|vertex| vertex.is_free());
        let safe = free.fold(UNLIMITED, |least, vertex| least.min(vertex.properties.safe_acceleration));
        let max_acceleration = safe * if world.kinematic_side(pair).is_some() { YIELDING } else { YIELDING_LAYERS };
        match response {
            Response::Firm => firm,
            Response::Limited => Constraint { max_acceleration: safe, ..firm },
            Response::Yielding => Constraint { max_acceleration, ..firm },
            Response::Holding => Constraint { max_acceleration, overlap: -gap, recovery: 0.0, ..firm },
            Response::Untangling => {
                let (recovery, max_acceleration, overlap) = (UNTANGLING[0], UNTANGLING[1] * safe, UNTANGLING[0] * span);
                Constraint { gap: -overlap, overlap, recovery, max_acceleration, friction: 0.0, ..firm }
            }
        }
    }

    /// The built-in shapes repel vertices by themselves, after the solver. But it must know of them wherever it moves a
    /// vertex, or it would sort out a pile with no regard for the floor. Pinched vertices are left to it altogether.
    fn constrain_to_planes(
        &mut self,
        (world, span): (CollisionWorld, f32),
        particle: impl Fn((usize, usize)) -> ParticleId,
        also: impl Iterator<Item = (usize, usize)>,
        solver: &mut Solver,
    ) {
        let dynamic = world.surfaces.iter().map(|it| if it.is_dynamic() { &it.vertices[..] } else { &[] });
        let mut is_moved: Vec<Vec<bool>> =
            dynamic.map(|all| all.iter().map(|vertex| vertex.history.faults.is_pinched).collect()).collect();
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
                let Vertex { position, velocity, properties, history, .. } = *vertex;
                let reach = 2.0 * vertex.radius() + self.top_speed.max(velocity.length()) * span;
                for plane in world.tangent_planes(position, reach).filter(|_| vertex.is_free()) {
                    let (gap, yields) =
                        (plane.distance - vertex.radius(), history.faults.is_pinched && !plane.is_ground);
                    let mut constraint = Constraint {
                        inverse_masses: [properties.inverse_mass, 0.0, 0.0, 0.0],
                        velocity: (-plane.velocity).into(),
                        normal: plane.normal.into(),
                        gap,
                        thickness: 2.0 * vertex.radius(),
                        friction: plane.friction * properties.material.friction,
                        max_acceleration: if yields { YIELDING * properties.safe_acceleration } else { UNLIMITED },
                        ..Constraint::attachment(particle((surface, index)))
                    }
                    .accepting(-gap);
                    // A skin's radius is a margin for other meshes, which a shape has no need of.
                    if yields && plane.distance < 0.0 || proxy.mesh.is_skin() {
                        constraint.recovery = 0.0;
                    }
                    solver.constraints.push(constraint);
                    self.on_planes.push((surface, index));
                }
            }
        }
    }

    /// What a constraint did, if it is one of theirs. Call once the proxies are loaded; `dt` is a substep's length, in s.
    pub fn outcome(&self, world: CollisionWorld, solver: &Solver, solved: &Solved, dt: f32) -> Option<ContactOutcome> {
        let (index, impulse) = (solved.constraint.checked_sub(self.firsts[0])?, solved.corrected / dt);
        let Some(Contact { pair, thickness, response, .. }) = self.list.get(index) else {
            let address = self.on_planes[solved.constraint - self.firsts[1]];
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
