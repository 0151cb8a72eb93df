//! The air's push on a rigid body.
//!
//! The air meets the body's convex hull, so the near wall of a cup shelters the far one. Triangles of that hull which lie
//! together and face nearly one way act as one facet, so a fine mesh costs little more than a box.

use std::collections::BTreeMap;

use glam::DVec3;

use super::{RigidMass, convex};
use crate::colliders::from_rapier;
use crate::dynamics::wind::LocalWind;

/// The normals of a facet's triangles agree to about this, in rad.
const FLATNESS: f64 = 0.5;

/// A nearly flat part of a hull, in its body's coordinates.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facet {
    /// In m.
    centre: DVec3,
    /// Along its outward normal, in m².
    area: DVec3,
}

impl Facet {
    /// Those of the hull of some `points`, in m.
    pub fn of_hull(points: &[DVec3]) -> Vec<Self> {
        let (corners, triangles) = convex::polyhedron(points).map(|it| it.to_trimesh()).unwrap_or_default();
        let (low, high) = slake_geometry::bounds(points.iter().copied());
        let mut facets = BTreeMap::<([i64; 3], u32), (Self, f64)>::new();
        for [a, b, c] in triangles.iter().map(|it| it.map(|corner| from_rapier(corners[corner as usize]))) {
            let (centre, area) = ((a + b + c) / 3.0, (b - a).cross(c - a) / 2.0);
            let direction = (area.normalize_or_zero() / FLATNESS).round().as_i64vec3().into();
            let (sum, weight) = facets.entry((direction, centre.cmpgt(low.midpoint(high)).bitmask())).or_default();
            (sum.centre, sum.area) = (sum.centre + centre * area.length(), sum.area + area);
            *weight += area.length();
        }
        let facets = facets.into_values().filter(|it| it.1 > 0.0);
        facets.map(|(sum, weight)| Self { centre: sum.centre / weight, ..sum }).collect()
    }
}

impl RigidMass {
    /// The force in N, and the torque about its centre of mass in N m, that a `wind` round some `origin` in m may exert
    /// for so many `seconds`.
    pub fn air_load(&self, wind: &LocalWind, origin: DVec3, seconds: f64) -> [DVec3; 2] {
        let (rotation, turning) = (self.state.rotation, self.inertia.tensor.inverse());
        let (mut force, mut torque, mut rate) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        for &Facet { centre, area } in &self.facets {
            let (state, arm) = (self.state_at(centre), centre - self.inertia.centre);
            let place = (state.position - origin).as_vec3();
            let (push, drag) = wind.on_solid([place, state.velocity.into(), (rotation * area).as_vec3()]);
            force += push.as_dvec3();
            torque += (rotation * arm).cross(push.as_dvec3());
            let lever = arm.cross(area.normalize_or_zero());
            rate += f64::from(drag) * (self.inertia.mass.recip() + lever.dot(turning * lever));
        }
        // However light it is, it never overtakes the wind. Drag goes with the squared speed, hence the two.
        [force, torque].map(|load| load / (2.0 * rate * seconds).max(1.0))
    }
}
