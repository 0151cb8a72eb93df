//! Contacts with the seam between two flush shapes, which would trip a body that slides or rolls over it.
//!
//! A body sinks a little into what bears it, and so its front edge meets the side of the next tile. Contacts are also
//! foreseen as planes, and the plane through a tile's edge rises in front of a ball. Both are *ghost collisions* (Catto
//! 2020, *Ghost collisions*). Tiles know nothing of their neighbours, so such a contact is told by another axis that
//! separates the pair, all but for that sinking, and goes on doing so through the step.

use itertools::Itertools;
use rapier3d_f64::math::{Pose, Vector};
use rapier3d_f64::prelude::{ActiveHooks, Collider, ContactManifold, PhysicsWorld, RigidBody, RigidBodySet};

use super::clearance::SLIDING;
use super::{Hooks, RigidSolver, SURFACE};

/// How far a body may have sunk is the least of these: a share of its size, a share of its thickness, and a depth in m.
/// A higher step is real.
const SINKING: [f64; 3] = [0.002, 0.1, 2.5e-4];
/// A contact is with a tile's side if the cosine between its normal and the separating axis is less.
const SIDE: f64 = 0.7;

/// In m/s: a body that moves more slowly across gravity has a contact with a seam for a step before it gets there.
const CREEPING: f64 = 0.05;

/// The point that is furthest in a `direction` on the convex `part` of a `collider`. A plane has none.
fn support(collider: &Collider, part: u32, direction: Vector) -> Option<Vector> {
    let (shape, pose): (_, &Pose) = (collider.shape(), collider.position());
    if let Some(mesh) = shape.as_trimesh() {
        return mesh
            .triangle(part)
            .vertices()
            .iter()
            .map(|&it| pose * it)
            .max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)));
    }
    let (pose, shape) = shape.as_compound().map_or((*pose, shape), |compound| {
        let (own, shape) = &compound.shapes()[part as usize];
        (pose * own, &**shape)
    });
    Some(shape.as_support_map()?.support_point(&pose, direction))
}

/// How far a `body` with this `collider` may have sunk into what bears it, in m, in steps of `dt` seconds.
fn sinking(body: &RigidBody, collider: &Collider, dt: f64) -> f64 {
    let extents = collider.shape().compute_local_aabb().extents();
    // Its points of contact turn with it through a step, and so one that rolls dips between them.
    let dip = extents.max_element() * (body.angvel() * dt).length_squared() / 4.0;
    (SINKING[0] * extents.length()).min(SINKING[1] * extents.min_element()).min(SINKING[2]) + dip
}

impl Hooks {
    /// Whether the `manifold` of two `colliders` is with a seam. The axes that are tried are those of both shapes, and
    /// gravity's.
    pub(super) fn is_ghost(
        &self,
        colliders @ [one, other]: [&Collider; 2],
        bodies: &RigidBodySet,
        manifold: &ContactManifold,
    ) -> bool {
        let (Some(first), Some(second)) = (one.parent(), other.parent()) else { return false };
        let (bodies, normal) = ([&bodies[first], &bodies[second]], manifold.data.normal);
        // A contact that nearly faces along an axis may be what bears the body, and counts as a ghost only if sliding
        // across that axis closes it.
        let across = |axis: Vector| (bodies[0].linvel() - bodies[1].linvel()).reject_from_normalized(axis).dot(normal);
        let skins = if self.abut(colliders) { 0.0 } else { one.contact_skin() + other.contact_skin() };
        let free = (0..2).filter(|&side| bodies[side].is_dynamic());
        let allowed = free.map(|side| sinking(bodies[side], colliders[side], self.dt)).fold(f64::MAX, f64::min);
        let pose = manifold.subshape_pos1().map_or(*one.position(), |part| one.position() * part);
        // Points that touch lie where the shapes overlap, which rules out most axes at little cost.
        let may_separate = |&axis: &Vector| {
            let (touching, own) = (manifold.points.iter().filter(|it| it.dist < skins), pose.rotation.inverse() * axis);
            let spread =
                touching.map(|it| it.local_p1.dot(own)).minmax().into_option().map_or(0.0, |(low, high)| high - low);
            spread < allowed && (axis.dot(normal).abs() < SIDE || across(axis) > SLIDING)
        };
        let separates = |axis: Vector| {
            let tips = support(one, manifold.subshape1, axis).zip(support(other, manifold.subshape2, -axis));
            tips.is_some_and(|(top, bottom)| {
                let closing =
                    (bodies[0].velocity_at_point(top) - bodies[1].velocity_at_point(bottom)).dot(axis).max(0.0);
                (top - bottom).dot(axis) + skins + closing * self.dt < allowed
            })
        };
        let axes = colliders.into_iter().flat_map(|it| Vector::AXES.map(|axis| it.position().rotation * axis));
        axes.chain(self.gravity.try_normalize()).filter(may_separate).any(|axis| separates(axis) || separates(-axis))
    }
}

impl RigidSolver<'_> {
    /// Call after each step. A slow body that has come to a seam would stick there, so the hook watches it for the rest of
    /// the frame.
    pub(super) fn watch_stuck_bodies(&mut self) {
        let PhysicsWorld { bodies, colliders, gravity, .. } = &self.world;
        for pair in self.world.contact_pairs() {
            let both = [pair.collider1, pair.collider2].map(|it| &colliders[it]);
            let is_stuck = |manifold @ ContactManifold { data, .. }: &ContactManifold| {
                let is_sideways = data.normal.dot(*gravity).abs() <= SIDE * gravity.length();
                is_sideways && !data.solver_contacts.is_empty() && self.hooks.is_ghost(both, bodies, manifold)
            };
            if pair.manifolds().iter().any(is_stuck) {
                self.hooks.watched.extend(both.map(|it| it.user_data & SURFACE));
            }
        }
    }

    /// Call before each step. Rapier finds anew all contacts that a hook looks at, which is slow in a pile. So that looks
    /// only at the bodies that slide, and at those that it must watch.
    pub(super) fn watch_sliding_bodies(&mut self) {
        let up = self.world.gravity.normalize_or_zero();
        for &(.., handle) in &self.bodies {
            let body = &self.world.bodies[handle];
            let Some(&outer) = body.colliders().last() else { continue };
            let (collider, mut hooks) = (&self.world.colliders[outer], self.world.colliders[outer].active_hooks());
            let slides = (body.linvel() - up * body.linvel().dot(up)).length() > CREEPING;
            let is_watched = self.hooks.watched.contains(&(collider.user_data & SURFACE));
            hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, slides || is_watched);
            if hooks != collider.active_hooks() {
                self.world.colliders[outer].set_active_hooks(hooks);
            }
        }
    }
}
