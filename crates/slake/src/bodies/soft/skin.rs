//! What a soft body looks like: its full skin, which is moved only when somebody asks for it.

use glam::{DVec3, Vec3, Vec3A};

use super::SoftBody;
use crate::collision::MovingShape;
use crate::compute::ScratchVec;

impl SoftBody {
    /// The spline's points, from the body's origin.
    pub(super) fn spline_points(&self) -> ScratchVec<Vec3A> {
        self.skin.spline.extend(self.controls().map(|control| self.particle(control).position.into()))
    }

    /// The skin's vertices in world space. Those that bulge into a built-in shape are laid back on to it.
    pub(super) fn skin_positions(&self, shapes: &[MovingShape]) -> impl Iterator<Item = DVec3> {
        let local_shapes: ScratchVec<_> = shapes.iter().map(|shape| shape.seen_from(self.origin)).collect();
        let offsets = self.collision.offsets.iter().map(|offset| (offset.pressed + offset.dent).length());
        let slack = self.skin.slack + offsets.fold(0.0, f32::max);
        let lay = move |position: Vec3A| {
            local_shapes.iter().fold(position, |position, shape| {
                let (distance, normal) = shape.distance(position);
                // What is deep in a shape that has a far side might be laid on to that.
                position + normal * (-distance).clamp(0.0, if shape.is_plane() { f32::INFINITY } else { slack })
            })
        };
        let controls = self.controls().map(|control| self.particle(control).position.into());
        self.skin.spline.interpolate(controls).map(move |position| self.origin + lay(position).as_dvec3())
    }

    /// The unit normal at each vertex: that of the rest shape, carried by the deformation there.
    pub(super) fn skin_normals(&self) -> Vec<Vec3> {
        let (spline, points) = (&self.skin.spline, self.spline_points());
        // In cells, which is what the spline's gradient takes.
        let rest: Vec<Vec3A> = spline.interpolate(self.lattice.points.iter().map(|at| at.as_vec3a())).collect();
        let mut normals = vec![Vec3A::ZERO; rest.len()];
        for corners in &self.skin.triangles {
            let [a, b, c] = corners.map(|vertex| rest[vertex as usize]);
            corners.iter().for_each(|&vertex| normals[vertex as usize] += (b - a).cross(c - a));
        }
        let carried = spline.vertices.iter().zip(normals).map(|(vertex, normal)| {
            let glam::Mat3A { x_axis: x, y_axis: y, z_axis: z } = spline.gradient(vertex, &points);
            let normal = normal.normalize_or_zero();
            (y.cross(z) * normal.x + z.cross(x) * normal.y + x.cross(y) * normal.z).normalize_or_zero().into()
        });
        carried.collect()
    }
}
