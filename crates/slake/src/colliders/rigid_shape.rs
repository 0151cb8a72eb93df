//! Shapes and poses as Rapier has them. It has its own version of the vector types.

use glam::{DQuat, DVec3};
use rapier3d_f64::geometry::{SharedShape, TriMeshFlags};
use rapier3d_f64::math;

use super::PlacedCollider;
use crate::scene::{Pose, Shape};

pub(crate) fn to_rapier(vector: DVec3) -> math::Vector {
    vector.to_array().into()
}

pub(crate) fn from_rapier(vector: math::Vector) -> DVec3 {
    vector.to_array().into()
}

pub(crate) fn rapier_pose(pose: Pose) -> math::Pose {
    let rotation = math::Rotation::from_array(DQuat::from_mat3(&pose.matrix3).normalize().to_array());
    math::Pose::from_parts(to_rapier(pose.translation), rotation)
}

/// A `shape` at some `scale`, if it has a formula.
pub(crate) fn rapier_shape(shape: &Shape, scale: f64) -> Option<SharedShape> {
    let cuboid = |size: DVec3| SharedShape::cuboid(size.x * scale / 2.0, size.y * scale / 2.0, size.z * scale / 2.0);
    match shape {
        Shape::Plane => Some(SharedShape::halfspace(math::Vector::Y)),
        Shape::Sphere(ball) => Some(SharedShape::ball(ball.radius * scale)),
        Shape::Capsule(it) => Some(SharedShape::capsule_y(it.length * scale / 2.0, it.radius * scale)),
        Shape::Cuboid(it) => Some(cuboid(it.size)),
        Shape::Sheet(it) => Some(cuboid(DVec3::new(it.size[0], 0.0, it.size[1]))),
        Shape::Mesh(_) | Shape::Pattern(_) | Shape::Mop(_) | Shape::Bucket(_) => None,
    }
}

impl PlacedCollider {
    /// What rigid bodies meet, in its own coordinates. `None` if that can change, or its friction is painted.
    pub fn rigid_shape(&self) -> Option<&SharedShape> {
        let of_mesh = || {
            let vertices = self.mesh.start.iter().copied().map(to_rapier).collect();
            // Without this, a box that slides over a flat mesh trips on the edges in it.
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
            SharedShape::trimesh_with_flags(vertices, self.mesh.triangles.clone(), flags).ok()
        };
        let deforms = self.offset.is_some() || self.poses.as_ref().is_some_and(|poses| poses.moves());
        let make = || rapier_shape(&self.table.shape, self.table.scale).or_else(of_mesh);
        if deforms || self.is_painted() { None } else { self.rigid_shape.get_or_init(make).as_ref() }
    }
}
