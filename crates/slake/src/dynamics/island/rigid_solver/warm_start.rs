//! Warm starting: each contact begins a frame with the force that it bore as the last one ended.
//!
//! One pass of the solver hands a load down by one body, so a pile that started cold in each frame would sag, and creep
//! sideways (Catto 2005, *Iterative dynamics with temporal coherence*). Rapier lets its contact points be written only while it
//! finds them, so the [dispatcher](super::dispatcher) fills them in for its first step.

use rapier3d_f64::geometry::Contact as Point;
use rapier3d_f64::math::MAX_MANIFOLD_POINTS;
use rapier3d_f64::prelude::{ContactManifold, ContactPair, Shape};
use rustc_hash::FxHashMap;

use super::{RECYCLING, RigidSolver, point_index, surface};
use crate::colliders::{from_rapier, to_rapier};
use crate::collision::SurfaceId;
use crate::dynamics::island::Island;
use crate::dynamics::rigid::ManifoldForces;

/// A contact that bears so many times the weight of its lighter body is a spring with too little damping. It would ring on, if
/// each frame did not find its force anew.
const HEAVIEST: f64 = 100.0;

/// A dispatcher is told only the shapes of a pair. Each body and collider has its own, which is known by its address.
fn address(shape: &dyn Shape) -> usize {
    std::ptr::from_ref(shape).addr()
}

/// Gives each contact point the impulses of the nearest that the last frame had.
pub(super) struct WarmStart {
    /// By the shapes of the body that kept them, and of the other.
    forces: FxHashMap<([usize; 2], [u32; 2]), ManifoldForces>,
    /// Of a substep, in s.
    dt: f64,
    /// In m: a point that has moved by less is the same.
    recycling: f64,
}

impl WarmStart {
    pub fn fill(&self, shapes: [&dyn Shape; 2], manifold: &mut ContactManifold) {
        let [first, second] = shapes.map(address);
        let own = self.forces.get(&([first, second], [manifold.subshape1, manifold.subshape2]));
        let other = || self.forces.get(&([second, first], [manifold.subshape2, manifold.subshape1]));
        let Some(kept) = own.or_else(other) else { return };
        let (side, sign) = if own.is_some() { (0, 1.0) } else { (1, -1.0) };
        let nearest = |point: &Point| {
            let place = from_rapier([point.local_p1, point.local_p2][side]);
            let gaps = kept.points.iter().map(|it| (it.0.as_dvec3().distance(place), it.1));
            gaps.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        };
        // Rapier solves four of a manifold's points. If it chose anew in each frame, a pile would rock for ever.
        let is_old = |point: &Point| nearest(point).0 < self.recycling;
        let old = manifold.points.iter().filter(|it| is_old(it));
        let (count, deepest) = old.fold((0, f64::MAX), |(count, deepest), it| (count + 1, deepest.min(it.dist)));
        if count >= MAX_MANIFOLD_POINTS {
            manifold.points.retain(|it| is_old(it) || it.dist < deepest - self.recycling);
        }
        for point in &mut manifold.points {
            let push = nearest(point).1;
            // A point that has an `impulse` is not new, and does not bounce.
            (point.data.impulse, point.data.warmstart_impulse) = (f64::from(push) * self.dt, f64::from(push) * self.dt);
            point.data.warmstart_tangent_world = to_rapier(kept.friction.as_dvec3()) * (sign * self.dt);
            point.data.warmstart_twist_impulse = f64::from(kept.twist) * self.dt;
        }
    }
}

impl RigidSolver<'_> {
    /// Takes what the contacts of an `island` have last borne. Also returns whether that is known for all bodies.
    pub(super) fn take_forces(&self, island: &mut Island) -> (WarmStart, bool) {
        let shapes =
            self.world.colliders.iter().filter_map(|(_, it)| Some((surface(it.user_data)?, address(it.shape()))));
        let (shapes, mut forces, mut is_known) = (FxHashMap::from_iter(shapes), FxHashMap::default(), true);
        for slot in island.slots() {
            is_known &= slot.body.parts().is_empty() || slot.cache.manifolds.is_some();
            for kept in slot.cache.manifolds.take().into_iter().flatten() {
                if let [Some(&own), Some(&other)] = [SurfaceId::Body(slot.id), kept.other].map(|it| shapes.get(&it)) {
                    forces.insert(([own, other], kept.parts), kept);
                }
            }
        }
        let recycling = RECYCLING * self.world.integration_parameters.length_unit;
        (WarmStart { forces, dt: self.schedule.dt, recycling }, is_known)
    }

    /// Leaves what their contacts bear now with the rigid bodies of an `island`. The pieces of clay and the triangles of a
    /// collider that deforms are made anew in each frame, so nothing is known of a body that touches one.
    pub(super) fn store_forces(&self, island: &mut Island) {
        // Impulses that have not converged would throw a heavy body back.
        if self.passes > 1 {
            return;
        }
        let rigid = island.bodies.iter().zip(0..).filter(|(it, _)| it.0.body.rigid().is_some());
        let indices = FxHashMap::from_iter(rigid.map(|(it, index)| (SurfaceId::Body(it.0.id), index)));
        let mut kept = Vec::from_iter(island.slots().map(|slot| slot.body.rigid().map(|_| Vec::new())));
        let lasts = |id| match id {
            SurfaceId::Collider(index) => self.frame.colliders[index as usize].rigid_shape().is_some(),
            SurfaceId::Body(_) => indices.contains_key(&id),
        };
        for pair in self.world.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
            let ids = [pair.collider1, pair.collider2].map(|it| surface(self.world.colliders[it].user_data));
            let Some((side, index)) = (0..2).find_map(|side| Some((side, *indices.get(&ids[side]?)?))) else {
                continue;
            };
            let other = ids[1 - side].filter(|&it| lasts(it) && !self.is_overloaded(pair));
            match (other, &mut kept[index]) {
                (Some(other), Some(own)) => {
                    own.extend(pair.manifolds().iter().filter_map(|it| self.forces(it, side, other)))
                }
                (_, own) => *own = None,
            }
        }
        island.slots().zip(kept).for_each(|(slot, kept)| slot.cache.manifolds = kept);
    }

    fn is_overloaded(&self, pair: &ContactPair) -> bool {
        let bodies = [pair.collider1, pair.collider2].map(|it| self.world.colliders[it].parent());
        let free = bodies.into_iter().flatten().map(|it| &self.world.bodies[it]).filter(|it| it.is_dynamic());
        let weight = free.map(|it| it.mass()).fold(f64::MAX, f64::min) * self.world.gravity.length();
        let seconds = self.world.integration_parameters.dt;
        pair.total_impulse_magnitude() > HEAVIEST * weight * seconds
    }

    /// Those of a `manifold` on one `side`, from some `other` surface, if it bears any.
    fn forces(&self, manifold: &ContactManifold, side: usize, other: SurfaceId) -> Option<ManifoldForces> {
        let solved = manifold.data.solver_contacts.iter();
        let points = solved.filter_map(|it| manifold.points.get(point_index(it)));
        let (shared, dt) = (points.clone().find(|it| it.data.warmstart_impulse > 0.0)?.data, self.schedule.dt);
        let parts = [manifold.subshape1, manifold.subshape2];
        let pushes = points.map(|it| ([it.local_p1, it.local_p2][side], it.data.warmstart_impulse / dt));
        Some(ManifoldForces {
            other,
            parts: [parts[side], parts[1 - side]],
            points: pushes.map(|(place, push)| (from_rapier(place).as_vec3(), push as f32)).collect(),
            friction: (from_rapier(shared.warmstart_tangent_world) * ([1.0, -1.0][side] / dt)).as_vec3(),
            twist: (shared.warmstart_twist_impulse / dt) as f32,
        })
    }
}
