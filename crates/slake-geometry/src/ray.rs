//! Where a ray meets a triangle (Möller and Trumbore 1997, *Fast, minimum storage ray-triangle intersection*).

use glam::DVec3;

/// A point of a triangle that lies on a ray's line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// How many times the ray's direction it lies from the start. Below zero, it is behind that.
    pub along: f64,
    /// The shares of the triangle's corners in it.
    pub weights: DVec3,
    /// Whether the ray meets the side from which the corners run anticlockwise.
    pub is_front: bool,
}

/// Intersects the line through `start` along `direction` with a triangle. Rounding lets no line slip between two.
#[must_use]
#[inline]
pub fn cast_ray(start: DVec3, direction: DVec3, [a, b, c]: [DVec3; 3]) -> Option<RayHit> {
    const ROUNDING: f64 = 1e-9;
    let (across, up) = (direction.cross(c - a), (start - a).cross(b - a));
    let facing = (b - a).dot(across);
    let [u, v, along] = (DVec3::new((start - a).dot(across), direction.dot(up), (c - a).dot(up)) / facing).to_array();
    let weights = DVec3::new(1.0 - u - v, u, v);
    weights.cmpge(DVec3::splat(-ROUNDING)).all().then_some(RayHit { along, weights, is_front: facing > 0.0 })
}
