//! A bounce off a free body that lies on something firm, such as a plate on the floor.
//!
//! Rapier restores each contact's speed once, as if its two bodies were alone. That throws the plate at the floor, and leaves
//! little for the ball. So the ball is given the rest here, and the floor takes the recoil.

use rapier3d_f64::math::Vector;
use rapier3d_f64::prelude::{ColliderHandle, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::{RigidSolver, Snapshot};
use crate::colliders::to_rapier;

/// Something firm backs a body against a blow if the cosine between their normals is above this.
const BACKED: f64 = 0.7;

impl RigidSolver<'_> {
    /// The body of a `collider`, if that is free.
    fn free_body(&self, collider: ColliderHandle) -> Option<RigidBodyHandle> {
        self.world.colliders[collider].parent().filter(|&body| self.world.bodies[body].is_dynamic())
    }

    /// Whether something that nothing pushes has just pushed a `collider` along about this unit `direction`.
    fn is_backed(&self, collider: ColliderHandle, direction: Vector) -> bool {
        self.world.contact_pairs_with(collider).any(|pair| {
            let (other, sign) = if pair.collider1 == collider { (pair.collider2, -1.0) } else { (pair.collider1, 1.0) };
            let push = self.impulse(pair).filter(|_| self.free_body(other).is_none());
            push.is_some_and(|(impulse, _)| sign * to_rapier(impulse.normalize()).dot(direction) > BACKED)
        })
    }

    /// Call after a step, with how all was `before` it.
    pub(super) fn bounce_off_backed_bodies(&mut self, before: &[Snapshot]) {
        let (velocities, mut kicks) = (FxHashMap::from_iter(before.iter().map(|it| (it.0, it.2))), Vec::new());
        for pair in self.world.contact_pairs() {
            let (colliders, manifolds) = ([pair.collider1, pair.collider2], pair.manifolds().iter());
            let bounce = manifolds.map(|it| it.data.restitution).fold(0.0, f64::max);
            let ([Some(first), Some(second)], true) = (colliders.map(|it| self.free_body(it)), bounce > 0.0) else {
                continue;
            };
            let Some((impulse, places)) = self.impulse(pair) else { continue };
            for (side, [own, other]) in [[first, second], [second, first]].into_iter().enumerate() {
                let (normal, place) = (to_rapier(impulse.normalize()) * [-1.0, 1.0][side], to_rapier(places[side]));
                let (body, earlier) = (&self.world.bodies[own], |body| velocities.get(&body).copied());
                let Some((was, ground)) = earlier(own).zip(earlier(other)) else { continue };
                let arm = place - body.center_of_mass();
                let [then, now] =
                    [was, *body.vels()].map(|it| (it.linvel + it.angvel.cross(arm) - ground.linvel).dot(normal));
                if then < 0.0 && now < -bounce * then && self.is_backed(colliders[1 - side], normal) {
                    let (lever, turning) = (arm.cross(normal), body.mass_properties().effective_world_inv_inertia);
                    let response = body.mass().recip() + lever.dot(turning.mul_vec(lever));
                    kicks.push((own, place, normal, -bounce * then - now, response, *body.vels()));
                }
            }
        }
        for (handle, place, normal, lack, response, was) in kicks {
            // One that has struck several at once has had some of it already.
            let body = &mut self.world.bodies[handle];
            let gained = body.linvel() - was.linvel + (body.angvel() - was.angvel).cross(place - body.center_of_mass());
            body.apply_impulse_at_point(normal * ((lack - gained.dot(normal)).max(0.0) / response), place, false);
        }
    }
}
