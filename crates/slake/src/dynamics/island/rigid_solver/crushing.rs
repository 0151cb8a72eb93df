//! A light body between a heavy one and something firm.
//!
//! Each pass of the solver hands on only as much momentum as the light body can hold. So a blow from a thousand times its
//! mass needs about a thousand passes, and until those are done it is driven into its floor. Such blows are rare and short.
//! A step that has pressed a light body too deep is therefore undone, and taken again with more passes in each substep.

use rapier3d_f64::prelude::{ColliderHandle, ContactManifold};

use super::{RigidSolver, Snapshot};
use crate::dynamics::island::Island;

/// A body is light if another outweighs it so many times.
const MASS_RATIO: f64 = 8.0;
/// How deep it may be pressed, as a share of its size or of its thickness, whichever is less.
const DEPTH: [f64; 2] = [0.004, 0.1];
/// What is too deep already may sink this share of that further in a step.
const CREEP: f64 = 0.05;
/// The factor by which the passes grow with each try, and the most that they may be.
const GROWTH: usize = 4;
const MOST_PASSES: usize = 256;

pub(super) struct Light {
    collider: ColliderHandle,
    /// How deep it may be pressed, in m.
    allowed: f64,
}

impl RigidSolver<'_> {
    /// Call once an `island`'s bodies are added. Clay does not count, since a blow dents or breaks it.
    pub(super) fn find_light_bodies(&mut self, island: &Island) {
        let bodies = self.bodies.iter().filter_map(|it| Some((island.bodies[it.0].0.body.rigid()?, it.2)));
        let free = bodies.filter(|(body, _)| body.release < f64::INFINITY);
        let heaviest = free.clone().map(|(body, _)| body.inertia.mass).fold(0.0, f64::max);
        let light = free.filter(|(body, _)| MASS_RATIO * body.inertia.mass < heaviest).map(|(body, handle)| Light {
            collider: self.world.bodies[handle].colliders()[0],
            allowed: (DEPTH[0] * body.size).min(DEPTH[1] * body.shape.compute_local_aabb().extents().min_element()),
        });
        self.light = light.collect();
    }

    /// How deep a `light` body is in anything, over what it is allowed.
    fn depth(&self, light: &Light) -> f64 {
        let deepest = |ContactManifold { data, .. }: &ContactManifold| {
            let points = data.solver_contacts.iter().map(|it| data.solver_contact_world_points(it, &self.world.bodies));
            points.map(|(first, second)| (first - second).dot(data.normal)).fold(0.0, f64::max)
        };
        let manifolds = self.world.contact_pairs_with(light.collider).flat_map(|pair| pair.manifolds());
        manifolds.map(deepest).fold(0.0, f64::max) / light.allowed
    }

    /// As [`run`](Self::run), with as many passes as the light bodies need. If there are any, it goes on from `before`.
    pub(super) fn run_without_crushing(&mut self, before: &[Snapshot], substeps: u32, time: f64) {
        let limits = Vec::from_iter(self.light.iter().map(|it| (self.depth(it) + CREEP).max(1.0)));
        self.run(substeps, time);
        while self.passes < MOST_PASSES && self.light.iter().zip(&limits).any(|(it, &most)| self.depth(it) > most) {
            self.passes = MOST_PASSES.min(GROWTH * self.passes);
            // Only a contact that has borne nothing yet can bounce.
            self.rewind(before, 1, time);
            self.run(substeps, time);
        }
        self.passes = self.passes.div_ceil(GROWTH);
    }
}
