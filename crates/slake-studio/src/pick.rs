//! What is under the pointer.

use std::borrow::Cow;

use glam::{DVec3, Vec3};

use crate::camera::Ray;
use crate::frame::{Frame, Model, Role};

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub model: &'a Model,
    pub triangle: usize,
    /// In m.
    pub point: DVec3,
}

/// Some of a frame's models, ready for rays.
pub struct Targets<'a> {
    origin: DVec3,
    models: Vec<(&'a Model, Cow<'a, [Vec3]>)>,
}

impl<'a> Targets<'a> {
    pub fn of(frame: &'a Frame, chosen: impl Fn(&Model) -> bool) -> Self {
        let models = frame.models.iter().filter(|it| chosen(it)).map(|it| (it, it.positions())).collect();
        Self { origin: frame.origin, models }
    }

    /// The first thing that the ray meets. It tries every triangle, which for one ray is quicker than any tree.
    pub fn hit(&self, ray: Ray) -> Option<Hit<'a>> {
        let (start, direction) = ((ray.start - self.origin).as_vec3(), ray.direction.as_vec3());
        let mut nearest = (f32::INFINITY, None);
        for (model, positions) in &self.models {
            for (triangle, corners) in model.faces.triangles.iter().enumerate() {
                let corners = corners.map(|vertex| positions[vertex as usize]);
                // A ground is not drawn from below.
                match distance_to(corners, start, direction, model.role != Role::Ground) {
                    Some(distance) if distance < nearest.0 => nearest = (distance, Some((*model, triangle))),
                    _ => {}
                }
            }
        }
        let point = ray.start + ray.direction * f64::from(nearest.0);
        nearest.1.map(|(model, triangle)| Hit { model, triangle, point })
    }
}

/// Möller and Trumbore, "Fast, Minimum Storage Ray-Triangle Intersection", 1997.
fn distance_to([a, b, c]: [Vec3; 3], start: Vec3, direction: Vec3, is_two_sided: bool) -> Option<f32> {
    /// So that no ray slips between two triangles.
    const OVERLAP: f32 = 1e-3;
    let (across, up) = (direction.cross(c - a), (start - a).cross(b - a));
    let facing = (b - a).dot(across);
    let [u, v, distance] = [(start - a).dot(across), direction.dot(up), (c - a).dot(up)].map(|it| it / facing);
    let is_inside = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP;
    (is_inside && distance > 0.0 && (is_two_sided || facing > 0.0)).then_some(distance)
}
