//! The impulses that Rapier has given the bodies, as their [loads](crate::dynamics::loads).
//!
//! It reports each contact's push over its whole step, but friction for the last substep only, and joints in their own
//! terms. So each free body's momentum is balanced too. What its contacts leave unexplained goes to its joints, or else
//! to the immovable thing that it has pressed hardest.

use glam::DVec3;
use rapier3d_f64::prelude::{ContactManifold, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::{RigidSolver, point_index, rotation_of, surface};
use crate::colliders::from_rapier;
use crate::collision::SurfaceId;
use crate::dynamics::island::collision_step::Member;
use crate::dynamics::loads::Impulse;

/// One point of contact, as one of its sides has felt it.
#[derive(Clone, Copy)]
struct Point {
    /// The other side, which is `None` for a support, and a number for the place.
    feature: (Option<SurfaceId>, u64),
    /// From the frame's origin, in m.
    arm: DVec3,
    normal: DVec3,
    impulse: Impulse,
}

impl Point {
    fn credit(self, member: &mut Member) {
        match self.feature {
            (Some(other), _) if other == SurfaceId::Body(member.id) => {}
            (Some(other), place) => member.loads.add_contact((other, place), [self.arm, self.normal], self.impulse),
            (None, _) => member.loads.ties += self.impulse,
        }
    }
}

impl RigidSolver<'_> {
    /// Of each of its bodies, if loads are measured: its momentum, and its angular momentum about its centre of mass.
    pub(super) fn momenta(&self, members: &[Member]) -> Vec<[DVec3; 2]> {
        let momenta = self.bodies.iter().take_while(|_| self.frame.measures).map(|&(index, part, handle)| {
            let (inertia, body) = (members[index].body.parts()[part].inertia, &self.world.bodies[handle]);
            let rotation = rotation_of(body);
            let spin = rotation.inverse() * from_rapier(body.angvel());
            [from_rapier(body.linvel()) * inertia.mass, rotation * (inertia.tensor * spin)]
        });
        momenta.collect()
    }

    /// The points of a `manifold` that have pushed, as its first side has felt them.
    fn points(&self, manifold: &ContactManifold) -> impl Iterator<Item = Point> {
        let (data, substeps) = (&manifold.data, self.world.integration_parameters.num_solver_iterations as f64);
        let solved = data.solver_contacts.iter().filter_map(|contact| {
            let index = point_index(contact);
            Some((contact, index, &manifold.points.get(index)?.data)).filter(|it| it.2.impulse > 0.0)
        });
        let (total, normal) = (solved.clone().map(|it| it.2.impulse).sum::<f64>(), -from_rapier(data.normal));
        solved.map(move |(contact, index, solved)| {
            let (first, second) = data.solver_contact_world_points(contact, &self.world.bodies);
            let arm = from_rapier(first).midpoint(from_rapier(second)) - self.frame.origin;
            // Each point has the friction of the whole manifold.
            let share = substeps * solved.impulse / total;
            let impulse =
                Impulse::at(arm, normal * solved.impulse + from_rapier(solved.warmstart_tangent_world) * share)
                    + Impulse::couple(normal * (solved.warmstart_twist_impulse * share));
            let place = u64::from(manifold.subshape1 ^ manifold.subshape2 << 12) << 8 | index as u64;
            Point { feature: (None, place), arm, normal, impulse }
        })
    }

    /// Call after a step of so many `seconds`, with the momenta `before` it.
    pub(super) fn measure(&self, members: &mut [Member], before: &[[DVec3; 2]], seconds: f64) {
        if !self.frame.measures {
            return;
        }
        let numbers: FxHashMap<RigidBodyHandle, usize> = self.bodies.iter().map(|it| it.2).zip(0..).collect();
        let balances = self.momenta(members).into_iter().zip(before).zip(&self.bodies).map(|((after, before), it)| {
            let body = &self.world.bodies[it.2];
            let weight = self.world.gravity * members[it.0].body.parts()[it.1].inertia.mass;
            let known = [weight + body.user_force(), body.user_torque()].map(|load| from_rapier(load) * seconds);
            let [linear, angular] = [0, 1].map(|kind| after[kind] - before[kind] - known[kind]);
            let arm = from_rapier(body.center_of_mass()) - self.frame.origin;
            (Impulse::at(arm, linear) + Impulse::couple(angular), None::<Point>)
        });
        let mut balances = Vec::from_iter(balances);
        for pair in self.world.contact_pairs() {
            let colliders = [pair.collider1, pair.collider2].map(|it| &self.world.colliders[it]);
            let sides = colliders.map(|it| it.parent().and_then(|handle| numbers.get(&handle).copied()));
            let is_free = |side: usize| sides[side].is_some_and(|it| self.world.bodies[self.bodies[it].2].is_dynamic());
            for point in pair.manifolds().iter().flat_map(|manifold| self.points(manifold)) {
                for (side, number) in (0..2).filter(|&side| is_free(side)).filter_map(|it| Some((it, sides[it]?))) {
                    let (sign, (index, part, _)) = ([1.0, -1.0][side], self.bodies[number]);
                    let place = 1 << 63 | (part as u64) << 44 | point.feature.1;
                    let feature = (surface(colliders[1 - side].user_data), place);
                    let felt = Point { feature, normal: point.normal * sign, impulse: point.impulse * sign, ..point };
                    let (unexplained, hardest) = &mut balances[number];
                    *unexplained += felt.impulse * -1.0;
                    let is_harder = hardest.is_none_or(|it| it.impulse.linear.length() < felt.impulse.linear.length());
                    if is_harder && !is_free(1 - side) {
                        *hardest = Some(felt);
                    }
                    if side == 0 || !is_free(0) {
                        felt.credit(&mut members[index]);
                    }
                }
            }
        }
        for ((impulse, hardest), &(index, _, handle)) in balances.into_iter().zip(&self.bodies) {
            match hardest.filter(|_| self.world.impulse_joints.attached_joints(handle).next().is_none()) {
                _ if !self.world.bodies[handle].is_dynamic() => {}
                Some(point) => Point { impulse, ..point }.credit(&mut members[index]),
                None => members[index].loads.ties += impulse,
            }
        }
    }
}
