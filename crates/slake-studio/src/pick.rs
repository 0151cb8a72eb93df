//! What is under the pointer.

use std::borrow::Cow;

use glam::{DVec3, Vec3};
use slake_geometry::cast_ray;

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
        let mut nearest = (f64::INFINITY, None);
        for (model, positions) in &self.models {
            for (triangle, corners) in model.faces.triangles.iter().enumerate() {
                let corners = corners.map(|vertex| positions[vertex as usize].as_dvec3());
                // A ground is not drawn from below.
                if let Some(hit) = cast_ray(ray.start - self.origin, ray.direction, corners)
                    && (0.0..nearest.0).contains(&hit.along)
                    && (hit.is_front || model.role != Role::Ground)
                {
                    nearest = (hit.along, Some((*model, triangle)));
                }
            }
        }
        let point = ray.start + ray.direction * nearest.0;
        nearest.1.map(|(model, triangle)| Hit { model, triangle, point })
    }

    /// What a `stroke` of rays meets, in stretches that each stay on one layer of one model.
    pub fn stretches(&self, stroke: &[Ray]) -> Vec<Vec<Hit<'a>>> {
        let hits = Vec::from_iter(stroke.iter().map(|&ray| (ray, self.hit(ray))));
        let stretches = hits.chunk_by(is_unbroken).map(|it| Vec::from_iter(it.iter().filter_map(|(_, hit)| *hit)));
        stretches.filter(|stretch| !stretch.is_empty()).collect()
    }
}

/// Whether one hit leads on to the next without a jump to another layer.
fn is_unbroken((ray, hit): &(Ray, Option<Hit>), (next_ray, next_hit): &(Ray, Option<Hit>)) -> bool {
    /// A surface that slopes away more steeply than this is taken for two layers.
    const STEEPEST: f64 = 6.0;
    hit.zip(*next_hit).is_some_and(|(a, b)| {
        let across = ray.direction.distance(next_ray.direction) * ray.start.distance(a.point);
        std::ptr::eq(a.model, b.model) && (a.triangle == b.triangle || a.point.distance(b.point) < STEEPEST * across)
    })
}
