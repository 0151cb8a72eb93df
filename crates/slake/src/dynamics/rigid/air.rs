//! The air's push on a rigid body.
//!
//! The air meets the body's convex hull, so the near wall of a cup shelters the far one. Triangles of that hull which lie
//! together and face nearly one way act as one facet, so a fine mesh costs little more than a box.
//!
//! Even pressure cannot turn a flat plate. So the body also feels the moment of the air that it has to push aside, which
//! turns it broadside on (Munk 1924, *The aerodynamic forces on airship hulls*). That is what makes a card flutter or
//! tumble as it falls (Andersen, Pesavento and Wang 2005, *Unsteady aerodynamics of fluttering and tumbling plates*).

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_4;

use glam::{DMat3, DVec3};

use super::{RigidMass, convex};
use crate::colliders::from_rapier;
use crate::dynamics::wind::LocalWind;

/// The normals of a facet's triangles agree to about this, in rad.
const FLATNESS: f64 = 0.5;

/// A part of a hull that is nearly flat.
#[derive(Clone, Copy, Default)]
struct Facet {
    /// Where an even pressure on it acts, in m.
    centre: DVec3,
    /// Outward, and of unit length.
    normal: DVec3,
    /// In m².
    area: f64,
}

impl Facet {
    fn sum(parts: &[Self]) -> Option<Self> {
        let sum = |of: fn(&Self) -> DVec3| parts.iter().map(of).sum::<DVec3>();
        let (area, moment) = (sum(|it| it.normal * it.area), sum(|it| it.centre.cross(it.normal) * it.area));
        let (normal, size) = (area.try_normalize()?, area.length());
        let mean = sum(|it| it.centre * it.area) / parts.iter().map(|it| it.area).sum::<f64>();
        Some(Self { centre: normal.cross(moment) / size + normal * normal.dot(mean), normal, area: size })
    }
}

/// A body as the air sees it, in its own coordinates.
pub(crate) struct AirShape {
    facets: Vec<Facet>,
    /// Its added mass over the air's density, in m³.
    added_volume: DMat3,
}

impl AirShape {
    /// That of some `points`, in m.
    pub fn new(points: &[DVec3]) -> Option<Self> {
        let (corners, triangles) = convex::polyhedron(points)?.to_trimesh();
        let (low, high) = slake_geometry::bounds(points.iter().copied());
        let (mut groups, mut shown) = (BTreeMap::<([i64; 3], u32), Vec<Facet>>::new(), DMat3::ZERO);
        for [a, b, c] in triangles.iter().map(|it| it.map(|corner| from_rapier(corners[corner as usize]))) {
            let (centre, area) = ((a + b + c) / 3.0, (b - a).cross(c - a) / 2.0);
            let (normal, octant) = (area.normalize_or_zero(), centre.cmpgt(low.midpoint(high)).bitmask());
            let direction = (normal / FLATNESS).round().as_i64vec3().into();
            groups.entry((direction, octant)).or_default().push(Facet { centre, normal, area: area.length() });
            shown += DMat3::from_cols(area * normal.x, area * normal.y, area * normal.z) / 2.0;
        }
        // A strip carries along the cylinder of air that is as wide as it is. This gives that, and a disc's within 3%.
        let width = shown.to_cols_array().iter().map(|it| it * it).sum::<f64>().sqrt() / low.distance(high);
        let facets = groups.values().filter_map(|parts| Facet::sum(parts)).collect();
        Some(Self { facets, added_volume: shown * (FRAC_PI_4 * width) })
    }
}

impl RigidMass {
    /// The force in N, and the torque about its centre of mass in N m, that a `wind` round some `origin` in m may exert
    /// for so many `seconds`.
    pub fn air_load(&self, wind: &LocalWind, origin: DVec3, seconds: f64) -> [DVec3; 2] {
        let Some(AirShape { facets, added_volume }) = &self.air_shape else { return [DVec3::ZERO; 2] };
        let (rotation, inward, centre) = (self.state.rotation, self.state.rotation.inverse(), self.centre() - origin);
        let air = |arm: DVec3| inward * wind.at((centre + rotation * arm).as_vec3()).as_dvec3();
        // All that follows is in its own coordinates.
        let (velocity, spin, around) = (inward * self.state.velocity, inward * self.state.spin, air(DVec3::ZERO));
        let (turning, is_uniform) = (self.inertia.tensor.inverse(), wind.is_uniform());
        let (mut force, mut torque, mut rate) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        for &Facet { centre, normal, area } in facets {
            let arm = centre - self.inertia.centre;
            let (lever, air) = (arm.cross(normal), if is_uniform { around } else { air(arm) });
            let approach = (velocity - air).dot(normal) + spin.dot(lever);
            let drag = f64::from(wind.impedance(approach as f32)) * area;
            force -= normal * (drag * approach);
            torque -= lever * (drag * approach);
            rate += drag * (self.inertia.mass.recip() + lever.dot(turning * lever));
        }
        let flow = velocity - around;
        let momentum = *added_volume * flow * f64::from(wind.density);
        let moment = momentum.cross(flow);
        // However light it is, it neither overtakes the wind nor swings past broadside within the time. Drag goes with the
        // squared speed, hence the two.
        let swing =
            momentum.length() * flow.length() * (turning * moment.normalize_or_zero()).length() * seconds * seconds;
        let [force, torque] = [force, torque].map(|load| load / (2.0 * rate * seconds).max(1.0));
        [force, torque + moment / (2.0 * swing).max(1.0)].map(|load| rotation * load)
    }
}
