//! Which of two garments that cross belongs outside.
//!
//! Outside is away from the nearest collider. With none, it is away from the middle of the inner garment.

use glam::DVec3;
use slake_geometry::nearest_on_triangle;

use super::CollisionWorld;
use super::intersections::Intersection;
use super::proxy::Proxy;

impl Proxy {
    /// The way to a `point` from the nearest of its own, in m.
    fn way_to(&self, point: DVec3) -> Option<DVec3> {
        let mut best = None::<DVec3>;
        self.search_nearest(point, |leaf| {
            for corners @ [a, b, c] in self.tree.leaves[leaf].triangles.iter().map(|&it| self.corners(it)) {
                let (weights, distance) = nearest_on_triangle(corners, point);
                let way = point - (a * weights.x + b * weights.y + c * weights.z);
                best = best.filter(|it| it.length() <= distance).or(Some(way));
            }
            best.map_or(f64::INFINITY, DVec3::length)
        });
        best
    }
}

impl CollisionWorld<'_> {
    /// Whether an `intersection` is between sheets whose order the scene gives.
    pub fn is_between_layers(self, intersection: &Intersection) -> bool {
        let [own, other] = intersection.surfaces.map(|surface| self.surfaces[surface as usize]);
        own.layer != other.layer && own.is_sheet() && other.is_sheet()
    }

    /// If an `intersection` is between sheets of two layers, the way in which its edge is to move against its triangle
    /// so that the higher gets outside.
    pub(super) fn way_to_layer(self, intersection: &Intersection) -> Option<DVec3> {
        let [own, other] = intersection.surfaces.map(|surface| self.surfaces[surface as usize]);
        if !self.is_between_layers(intersection) {
            return None;
        }
        let colliders = self.surfaces.iter().filter(|it| !it.is_sheet()).filter_map(|it| it.way_to(intersection.place));
        let grounds = self.tangent_planes(intersection.place, f32::MAX).filter(|plane| plane.is_ground);
        let colliders = colliders.chain(grounds.map(|plane| (plane.normal * plane.distance.abs()).as_dvec3()));
        let nearest = colliders.min_by(|a, b| a.length().total_cmp(&b.length()));
        let [low, high] = if own.layer < other.layer { own } else { other }.bounds()?;
        let outward = nearest.unwrap_or(intersection.place - low.midpoint(high)).normalize_or_zero();
        let across = outward.project_onto_normalized(other.normal(intersection.triangle).normalize_or_zero());
        Some(if own.layer > other.layer { across } else { -across })
    }
}
