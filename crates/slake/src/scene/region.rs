//! Ways to pick some of a body's vertices.

use glam::DVec3;
use slake_geometry::MAX_VERTICES;

use super::{PLACE, Paint, SIZE};
use crate::schema::units::NUMBER;
use crate::schema::{Rule, choice, table};

choice! {
    /// Some of a body's vertices.
    pub enum Region as "region" {
        /// Those in a box, in world space at the start.
        "box" => Box(BoxRegion);
        /// Those in a ball, in world space at the start.
        "sphere" => Sphere(SphereRegion);
        /// Those in any of these balls, in the body's own coordinates: before `scale`, `rotation` and `position`. So
        /// they move with the body. Except in clay, a ball that has no vertex stands for the one nearest to its centre.
        "spheres" => Spheres(Vec<SphereRegion>);
        /// Those listed, counted from 0 in the file's own order.
        "vertices" => Vertices(Vec<u32>), Rule::new(NUMBER, 0.0, MAX_VERTICES as f64);
        /// Those of the mesh's group, object or material of this name.
        "group" => Group(String);
        /// Those where the paint is a half or more.
        "paint" => Paint(Paint);
    }
}

table! {
    /// A box along the world's axes.
    pub struct BoxRegion as "box region" requires(min, max) {
        /// Its lowest corner.
        min: DVec3 = DVec3::ZERO, ANYWHERE;
        /// Its highest corner.
        max: DVec3 = DVec3::ZERO, ANYWHERE;
    }
}

/// People write very large numbers for "no bound on this side".
const ANYWHERE: Rule = Rule::new(crate::schema::units::LENGTH, f64::NEG_INFINITY, f64::INFINITY);

table! {
    /// A ball.
    pub struct SphereRegion as "sphere region" requires(center, radius) {
        /// Its centre.
        center: DVec3 = DVec3::ZERO, PLACE;
        /// From the centre to the surface.
        radius: f64 = 1.0, SIZE;
    }
}

impl Region {
    /// The vertices in the box between two corners, in m.
    pub fn between(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self::Box(BoxRegion { min: min.into(), max: max.into() })
    }

    /// The vertices within `radius` of `center`, in m.
    pub fn around(center: impl Into<DVec3>, radius: f64) -> Self {
        Self::Sphere(SphereRegion { center: center.into(), radius })
    }
}
