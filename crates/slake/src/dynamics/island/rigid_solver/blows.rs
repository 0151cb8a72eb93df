//! What contacts do to the bodies that can be dented or broken.
//!
//! The solver takes them for rigid. The energy that it has taken out of each contact is then handed to the body, which spends
//! it on a dent or on cracks once the frame is over.

use std::collections::BTreeMap;

use glam::DVec3;
use rapier3d_f64::prelude::{ContactPair, PhysicsWorld, RigidBodyHandle, RigidBodyVelocity};
use rustc_hash::FxHashMap;

use super::{RigidSolver, SUPPORT, SURFACE, label, point_index, rotation_of, surface};
use crate::colliders::{from_rapier, to_rapier};
use crate::collision::SurfaceId;
use crate::dynamics::island::Island;
use crate::dynamics::island::collision_step::Member;
use crate::dynamics::rigid::Blow;
use crate::scene::Pose;

/// In m/s: what approaches more slowly is a load, and no impact.
const RESTING: f64 = 0.05;
/// What has so many times the mass of a part hardly feels that.
const HEAVIER: f64 = 2.0;

/// All that one side of a contact has done to the other so far, in the coordinates of the part that was struck.
struct Tally {
    blow: Blow,
    part: Option<RigidBodyHandle>,
    /// The most energy that one step has brought, in J.
    peak: f64,
}

pub(super) struct Blows {
    /// The bodies that feel them, each with its index in the island.
    feelers: Vec<(u128, usize)>,
    /// Of each of Rapier's bodies as its step began.
    before: FxHashMap<RigidBodyHandle, RigidBodyVelocity<f64>>,
    /// By the index of the body that was struck, that of its part, and what struck it.
    tallies: BTreeMap<(usize, usize, u128, usize), Tally>,
}

impl Blows {
    pub fn new(island: &Island) -> Self {
        let feelers = island.bodies.iter().zip(0..).filter(|(it, _)| it.0.needs.feels_blows);
        let feelers = feelers.map(|(it, index)| (label(SurfaceId::Body(it.0.id)), index)).collect();
        Self { feelers, before: FxHashMap::default(), tallies: BTreeMap::new() }
    }

    /// Call before each step.
    pub fn note_velocities(&mut self, world: &PhysicsWorld) {
        if !self.feelers.is_empty() {
            let moving = world.bodies.iter().filter(|(_, body)| body.is_dynamic());
            self.before.extend(moving.map(|(handle, body)| (handle, *body.vels())));
        }
    }
}

impl RigidSolver<'_> {
    fn pose(&self, handle: RigidBodyHandle) -> Pose {
        let body = &self.world.bodies[handle];
        Pose::from_rotation_translation(rotation_of(body), from_rapier(body.translation()))
    }

    /// A pair's impulse on its second body in N s, and where that has acted on each, in m.
    pub(super) fn impulse(&self, pair: &ContactPair) -> Option<(DVec3, [DVec3; 2])> {
        let (mut impulse, mut places, mut total) = (DVec3::ZERO, [DVec3::ZERO; 2], 0.0);
        for manifold in pair.manifolds().iter().filter(|it| !it.data.solver_contacts.is_empty()) {
            let own: f64 = manifold.points.iter().map(|point| point.data.impulse).sum();
            for contact in &manifold.data.solver_contacts {
                let (first, second) = manifold.data.solver_contact_world_points(contact, &self.world.bodies);
                let index = point_index(contact);
                let weight = manifold.points.get(index).map_or(0.0, |point| point.data.impulse);
                places = [places[0] + from_rapier(first) * weight, places[1] + from_rapier(second) * weight];
                total += weight;
            }
            impulse += from_rapier(manifold.data.normal) * own;
        }
        (total > 0.0 && impulse != DVec3::ZERO).then(|| (impulse, places.map(|place| place / total)))
    }

    /// Call after each step, which took so many `seconds`.
    pub(super) fn note_blows(&mut self, members: &[Member], seconds: f64) {
        if self.blows.feelers.is_empty() {
            return;
        }
        let mut found = Vec::new();
        for pair in self.world.contact_pairs() {
            let colliders = [pair.collider1, pair.collider2].map(|it| &self.world.colliders[it]);
            let feeler = |side: usize| {
                let known = self.blows.feelers.iter().find(|it| it.0 == colliders[side].user_data & SURFACE);
                known.filter(|_| colliders[side].user_data & SUPPORT == 0).map(|it| (side, it.1))
            };
            let ([Some(first), Some(second)], Some(_)) = (colliders.map(|it| it.parent()), feeler(0).or(feeler(1)))
            else {
                continue;
            };
            let (handles, Some((impulse, places))) = ([first, second], self.impulse(pair)) else { continue };
            let bodies = handles.map(|handle| &self.world.bodies[handle]);
            let [after, before] = [false, true].map(|is_before| {
                let [a, b] = [0, 1].map(|side| {
                    let (now, arm) = (bodies[side].vels(), to_rapier(places[side]) - bodies[side].center_of_mass());
                    let own = self.blows.before.get(&handles[side]).filter(|_| is_before).unwrap_or(now);
                    from_rapier(own.linvel + own.angvel.cross(arm))
                });
                (a - b).dot(impulse.normalize())
            });
            let parts = handles.map(|handle| self.bodies.iter().find(|it| it.2 == handle));
            for (side, index) in [0, 1].into_iter().filter_map(feeler) {
                let normal = impulse.normalize() * [1.0, -1.0][side];
                let weights = [(side, 1.0), (1 - side, -1.0)].into_iter().filter(|it| bodies[it.0].is_dynamic());
                let weights =
                    weights.map(|(it, sign)| bodies[it].mass() * from_rapier(self.world.gravity).dot(normal) * sign);
                let weight = weights.fold(0.0, f64::max);
                let force = if before < RESTING { impulse.length() / seconds } else { weight };
                let is_below = !bodies[1 - side].is_dynamic() || from_rapier(self.world.gravity).dot(normal) > 0.0;
                let landed = is_below && bodies[side].is_dynamic() && feeler(1 - side).is_some();
                let is_support =
                    landed || !bodies[1 - side].is_dynamic() || bodies[1 - side].mass() > HEAVIER * bodies[side].mass();
                // Two that yield share the energy.
                let share = if feeler(1 - side).is_some() { 0.5 } else { 1.0 };
                let part = parts[side].map(|it| it.2);
                let inward = part.map_or(Pose::IDENTITY, |part| self.pose(part).inverse());
                let blow = Blow {
                    by: surface(colliders[1 - side].user_data),
                    pose: inward * self.pose(handles[1 - side]),
                    size: parts[1 - side].map(|it| members[it.0].body.parts()[it.1].size),
                    place: inward.transform_point3(places[side]),
                    normal: inward.matrix3 * normal,
                    energy: if before < RESTING {
                        0.0
                    } else {
                        share * impulse.length() * before.midpoint(after).max(0.0)
                    },
                    speed: before,
                    force,
                    weight,
                    landed,
                    support_velocity: is_support.then(|| from_rapier(bodies[1 - side].linvel())),
                };
                let [own, other] = [side, 1 - side].map(|it| parts[it].map_or(0, |it| it.1));
                found.push((
                    (index, own, colliders[1 - side].user_data, other),
                    Tally { blow, part, peak: blow.energy },
                ));
            }
        }
        // Clay that has no parts meets them triangle by triangle, so one step can bring several.
        self.blows.tallies.values_mut().for_each(|tally| tally.blow.force = 0.0);
        for (key, new) in found {
            let tally = self
                .blows
                .tallies
                .entry(key)
                .or_insert(Tally { blow: Blow { energy: 0.0, force: 0.0, ..new.blow }, ..new });
            let (old, kept) = (tally.blow, if new.peak >= tally.peak { new.blow } else { tally.blow });
            let (energy, force) = (old.energy + new.blow.energy, old.force + new.blow.force);
            tally.blow = Blow { energy, force, speed: old.speed.max(new.blow.speed), ..kept };
            tally.peak = tally.peak.max(new.peak);
        }
    }

    /// Each blow so far, with the index of the body that has felt it.
    pub(super) fn blows(&self) -> impl Iterator<Item = (usize, Blow)> {
        self.blows.tallies.iter().map(|(key, &Tally { blow, part, .. })| {
            let outward = part.map_or(Pose::IDENTITY, |part| self.pose(part));
            let (place, normal) = (outward.transform_point3(blow.place), outward.matrix3 * blow.normal);
            (key.0, Blow { pose: outward * blow.pose, place, normal, ..blow })
        })
    }
}
