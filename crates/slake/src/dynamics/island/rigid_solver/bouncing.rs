//! A bounce off a free body that lies on something fixed, such as a plate on the floor.
//!
//! Rapier restores each contact's speed once, as if its two bodies were alone. That throws the plate at the floor, and leaves
//! little for the ball. So here the floor stops the plate, and the ball gets what it would have had from the floor itself.
//! That is paid for from the energy which the step has lost, and so none is ever made.

use rapier3d_f64::math::Vector;
use rapier3d_f64::prelude::{ColliderHandle, RigidBody, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::{RigidSolver, Snapshot};
use crate::colliders::to_rapier;

/// Something fixed backs a body against a blow if the cosine between their normals is above this.
const BACKED: f64 = 0.7;

/// A body that is owed a bounce off another.
struct Rebound {
    body: RigidBodyHandle,
    /// Where they have met, in m, and the way in which it is to leave.
    place: Vector,
    normal: Vector,
    /// Along that, in m/s.
    speed: f64,
    /// The other, and the way in which that is backed.
    struck: RigidBodyHandle,
    backing: Vector,
}

impl RigidSolver<'_> {
    /// That of a free `body`, kinetic and potential, in J.
    fn energy_of(&self, body: &RigidBody) -> f64 {
        body.kinetic_energy() - body.mass() * self.world.gravity.dot(body.center_of_mass())
    }

    /// That of all free bodies, in J.
    pub(super) fn energy(&self) -> f64 {
        self.world.bodies.iter().filter(|(_, body)| body.is_dynamic()).map(|(_, body)| self.energy_of(body)).sum()
    }

    /// The way in which something fixed has just pushed a `collider`, if that is about this unit `direction`.
    fn backing(&self, collider: ColliderHandle, direction: Vector) -> Option<Vector> {
        self.world.contact_pairs_with(collider).find_map(|pair| {
            let (other, sign) = if pair.collider1 == collider { (pair.collider2, -1.0) } else { (pair.collider1, 1.0) };
            let push = to_rapier(self.impulse(pair)?.0.normalize()) * sign;
            let is_fixed = self.world.bodies[self.world.colliders[other].parent()?].is_fixed();
            (is_fixed && push.dot(direction) > BACKED).then_some(push)
        })
    }

    /// Those of the last step, given how all was `before` it.
    fn rebounds(&self, before: &[Snapshot]) -> Vec<Rebound> {
        let (velocities, mut found) = (FxHashMap::from_iter(before.iter().map(|it| (it.0, it.2))), Vec::new());
        let free =
            |it: ColliderHandle| self.world.colliders[it].parent().filter(|&it| self.world.bodies[it].is_dynamic());
        for pair in self.world.contact_pairs() {
            let colliders = [pair.collider1, pair.collider2];
            let bounce = pair.manifolds().iter().map(|it| it.data.restitution).fold(0.0, f64::max);
            let ([Some(first), Some(second)], true) = (colliders.map(free), bounce > 0.0) else { continue };
            let Some((impulse, places)) = self.impulse(pair) else { continue };
            for (side, [body, struck]) in [[first, second], [second, first]].into_iter().enumerate() {
                let (normal, place) = (to_rapier(impulse.normalize()) * [-1.0, 1.0][side], to_rapier(places[side]));
                let (was, arm) = (velocities[&body], place - self.world.bodies[body].center_of_mass());
                let speed = -bounce * (was.linvel + was.angvel.cross(arm)).dot(normal);
                let backing = (speed > 0.0).then(|| self.backing(colliders[1 - side], normal)).flatten();
                found.extend(backing.map(|backing| Rebound { body, place, normal, speed, struck, backing }));
            }
        }
        found
    }

    /// Call after a step, with how all was `before` it, and the `energy` that it had then in J.
    pub(super) fn bounce_off_backed_bodies(&mut self, before: &[Snapshot], energy: f64) {
        let mut spare = energy - self.energy();
        for Rebound { body, place, normal, speed, struck, backing } in self.rebounds(before) {
            let struck = &mut self.world.bodies[struck];
            let sinking = struck.linvel().dot(backing).min(0.0);
            struck.set_linvel(struck.linvel() - backing * sinking, false);
            spare += struck.mass() * sinking * sinking / 2.0;

            let body = &mut self.world.bodies[body];
            let (lever, now) =
                ((place - body.center_of_mass()).cross(normal), body.velocity_at_point(place).dot(normal));
            let response =
                body.mass().recip() + lever.dot(body.mass_properties().effective_world_inv_inertia.mul_vec(lever));
            let goal = speed.min((now * now + 2.0 * response * spare.max(0.0)).sqrt()).max(now);
            body.apply_impulse_at_point(normal * ((goal - now) / response), place, false);
            spare -= (goal * goal - now * now) / (2.0 * response);
        }
    }
}
