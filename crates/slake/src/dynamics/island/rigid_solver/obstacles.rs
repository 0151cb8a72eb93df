//! Colliders and clay, as Rapier sees them.
//!
//! It has no shape that deforms. So of one that does, each triangle that a rigid body could reach is a body of its own,
//! which moves evenly through the frame.

use glam::DVec3;
use itertools::Itertools;
use rapier3d_f64::parry::bounding_volume::BoundingVolume;
use rapier3d_f64::prelude::{ActiveHooks, PhysicsWorld, RigidBodyBuilder, SharedShape};

use super::{PEAK_OVER_MEAN, RigidSolver, SUPPORT, label};
use crate::colliders::{frame_on_triangle, rapier_pose, to_rapier};
use crate::collision::{Aabb, SurfaceId, VertexProperties};
use crate::dynamics::island::Island;
use crate::dynamics::rigid::Support;
use crate::scene::turn_between;

fn friction(properties: VertexProperties) -> f64 {
    f64::from(properties.material.friction).powi(2)
}

impl RigidSolver<'_> {
    /// Adds all that is near an `island` and that nothing pushes, for the way between two `times` in s.
    pub(super) fn add_obstacles(&mut self, island: &Island, times: [f64; 2]) {
        let reaches = Vec::from_iter(self.bodies.iter().map(|it| it.0).dedup().map(|index| island.bodies[index].1));
        for index in island.colliders().filter(|&index| island.frame.colliders[index].collides()) {
            let (collider, id) = (&island.frame.colliders[index], SurfaceId::Collider(index as u32));
            let properties = collider.properties(times[0]);
            let Some(shape) = collider.rigid_shape() else {
                let places = times.map(|time| collider.places(time));
                let mesh = (collider.mesh().triangles, [&places[0][..], &places[1]]);
                self.add_triangles((id, properties), mesh, &reaches, times[1] - times[0]);
                continue;
            };
            // Nothing can get behind a plane.
            if !collider.is_ground() {
                let (poses, bounds) = (times.map(|time| collider.pose(time)), shape.compute_local_bounding_sphere());
                let turning = turn_between(poses).length() * (bounds.center.length() + bounds.radius);
                let way = poses[0].translation.distance(poses[1].translation) + turning;
                self.kinematic_speed = self.kinematic_speed.max(way / (times[1] - times[0]));
            }
            let body =
                if collider.moves() { RigidBodyBuilder::kinematic_position_based() } else { RigidBodyBuilder::fixed() };
            let shape = self.collider(shape.clone(), id, friction(properties(0)));
            let (handle, _) =
                self.world.insert(body.pose(rapier_pose(collider.pose(times[0]))).can_sleep(false), shape);
            self.colliders.extend(collider.moves().then_some((index, handle)));
        }
        for (slot, _) in &island.bodies {
            for Support { shape, pose } in slot.body.supports().0 {
                let shape = self.collider(shape.clone(), SurfaceId::Body(slot.id), slot.body.parts()[0].friction);
                let shape = shape.user_data(label(SurfaceId::Body(slot.id)) | SUPPORT);
                let shape = shape.active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
                self.world.insert(RigidBodyBuilder::fixed().pose(rapier_pose(*pose)), shape);
            }
        }
        for (slot, _) in island.bodies.iter().filter(|(slot, _)| !slot.body.is_pushed()) {
            let (places, properties) = (slot.places(times[0]), |vertex| slot.body.properties(vertex));
            let mesh = (slot.body.mesh().triangles, [&places[..]; 2]);
            self.add_triangles((SurfaceId::Body(slot.id), properties), mesh, &reaches, times[1] - times[0]);
        }
    }

    /// Adds those of some `triangles` that come into one of the `reaches`, as their vertices go between two lists of
    /// `places` in so many `seconds`.
    fn add_triangles(
        &mut self,
        (id, properties): (SurfaceId, impl Fn(u32) -> VertexProperties),
        (triangles, places): (&[[u32; 3]], [&[DVec3]; 2]),
        reaches: &[Aabb],
        seconds: f64,
    ) {
        let all = reaches.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        for vertices in triangles {
            let corners = places.map(|places| vertices.map(|vertex| places[vertex as usize]));
            let swept = corners.as_flattened().iter().map(|it| (it - self.frame.origin).as_vec3a());
            let swept = swept.fold(Aabb::EMPTY, Aabb::with);
            if !(all.overlaps(swept) && reaches.iter().any(|reach| reach.overlaps(swept))) {
                continue;
            }
            let poses @ [from, to] = corners.map(|corners| frame_on_triangle(corners, DVec3::splat(1.0 / 3.0)));
            let [a, b, c] = corners[0].map(|corner| to_rapier(from.inverse().transform_point3(corner)));
            let [velocity, spin] =
                [to.translation - from.translation, turn_between(poses)].map(|it| to_rapier(it / seconds));
            let ways = (0..3).map(|corner| corners[0][corner].distance(corners[1][corner]) / seconds);
            self.kinematic_speed = ways.fold(self.kinematic_speed, f64::max);
            let body = if corners[0] == corners[1] {
                RigidBodyBuilder::fixed()
            } else {
                RigidBodyBuilder::kinematic_velocity_based().linvel(velocity).angvel(spin).can_sleep(false)
            };
            let shape = self.collider(SharedShape::triangle(a, b, c), id, friction(properties(vertices[0])));
            let (_, triangle) = self.world.insert(body.pose(rapier_pose(from)), shape);
            self.triangles.push((triangle, a.length().max(b.length()).max(c.length())));
        }
    }

    /// Call before each step. Hides the triangles that no free body can meet in that, since the broad phase would pair
    /// each with hundreds of its neighbours.
    pub(super) fn hide_far_triangles(&mut self) {
        if self.triangles.is_empty() {
            return;
        }
        let PhysicsWorld { bodies, colliders, integration_parameters: step, .. } = &mut self.world;
        let free = self.bodies.iter().map(|it| &bodies[it.2]).filter(|body| body.is_dynamic());
        let free = Vec::from_iter(free.filter_map(|body| Some((body, &colliders[*body.colliders().last()?]))).map(
            |(body, outer)| {
                let bounds = outer.shape().compute_aabb(body.position()).loosened(outer.contact_skin());
                (bounds, body.linvel().length() + body.angvel().length() * bounds.extents().length())
            },
        ));
        // Any of them may be struck by the fastest.
        let speed = free.iter().map(|it| it.1).fold(self.kinematic_speed, f64::max);
        let margin = step.prediction_distance() + self.frame.clearance + PEAK_OVER_MEAN * speed * step.dt;
        for &(triangle, radius) in &self.triangles {
            let Some(middle) = colliders[triangle].parent().map(|it| bodies[it].translation()) else { continue };
            let is_near = free
                .iter()
                .any(|(bounds, _)| middle.distance(middle.clamp(bounds.mins, bounds.maxs)) < radius + margin);
            if colliders[triangle].is_enabled() != is_near {
                colliders[triangle].set_enabled(is_near);
            }
        }
    }
}
