//! Placing the camera.
//!
//! Summing `area * n nᵀ` over the region's normals gives a tensor that tells how the surfaces face, whatever their
//! winding. The camera turns a little aside from its main level axis, and rises the more the surfaces lie flat. Each
//! side of the view's pyramid is then pushed in until it touches the region.

use std::f64::consts::PI;

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use slake_geometry::bounds;

use crate::{
    camera::{Camera, View, direction, level_axes},
    region::RegionOfInterest,
};

/// The share of the picture's width or height that the region fills.
const FILL: f64 = 0.88;
/// How far the camera turns from the broad side, in radians.
const THREE_QUARTER_TURN: f64 = 28.0_f64.to_radians();
/// The camera's elevation for upright surfaces and for level ones, in radians.
const ELEVATIONS: [f64; 2] = [11.0_f64.to_radians(), 33.0_f64.to_radians()];
/// Surfaces have a broad side if that much more of their area faces along one level axis than across it.
const BROAD_SHARE: f64 = 0.12;
/// A prop or a ground is shown whole if it lies within this margin of the region, in sizes of the region.
const WHOLE_MARGIN: f64 = 0.55;
/// Of other props, only what lies within this margin is sure to be shown.
const PART_MARGIN: f64 = 0.08;
/// Props hide the region if this share of their nearby area is in front of it.
const HIDING_SHARE: f64 = 0.9;
/// The range of the field of view, in degrees, in which the projection is well behaved.
const FOV_RANGE: [f64; 2] = [0.01, 179.0];

/// Fills in what `camera` leaves open, for a picture of this size.
pub fn frame(region: &RegionOfInterest, camera: &Camera, [width, height]: [u32; 2]) -> View {
    let half_height = (camera.fov.clamp(FOV_RANGE[0], FOV_RANGE[1]).to_radians() / 2.0).tan();
    let slopes = DVec2::new(f64::from(width) / f64::from(height), 1.0) * half_height * FILL;
    let points = subject(region);
    let (low, high) = bounds(points.iter().copied());
    let center = low.midpoint(high);
    let (eye, axes) = match (camera.position, camera.target) {
        (Some(eye), target) => (eye, level_axes((eye - target.unwrap_or(center)).normalize_or(DVec3::Z))),
        (None, target) => {
            let axes = level_axes(best_side(region, center, low.distance(high)));
            (closest_eye(&points, axes, slopes, target), axes)
        }
    };
    // Where the region surrounds the camera, the part ahead is what is seen.
    let depths = points.iter().map(|&point| (eye - point).dot(axes.z_axis)).filter(|&depth| depth > 0.0);
    let (sum, count) = depths.fold((0.0, 0.0), |(sum, count), depth| (sum + depth, count + 1.0));
    View { eye, axes, half_height, distance: if count > 0.0 { sum / count } else { low.distance(high) } }
}

/// The points that must be in the picture, in m. Their box is never empty.
fn subject(region: &RegionOfInterest) -> Vec<DVec3> {
    let mut points: Vec<DVec3> = region.samples.iter().map(|sample| sample.point).collect();
    if points.is_empty() {
        points = region.props.concat();
    }
    if points.is_empty() {
        let middle = region.grounds.first().map_or(DVec3::ZERO, |ground| ground.point);
        return vec![middle - 0.5, middle + 0.5];
    }
    let (low, high) = bounds(points.iter().copied());
    let within = |point: DVec3, margin: f64| point.distance(point.clamp(low, high)) <= margin * low.distance(high);
    for prop in &region.props {
        let whole = prop.iter().all(|&point| within(point, WHOLE_MARGIN));
        points.extend(prop.iter().filter(|&&point| whole || within(point, PART_MARGIN)));
    }
    let center = low.midpoint(high);
    let feet = region.grounds.iter().map(|ground| center - (center - ground.point).project_onto(ground.normal));
    points.extend(feet.filter(|&foot| within(foot, WHOLE_MARGIN / 2.0)));
    points
}

/// The unit vector from the region towards the camera.
fn best_side(region: &RegionOfInterest, center: DVec3, size: f64) -> DVec3 {
    let (mut squares, mut xz) = (DVec3::splat(f64::MIN_POSITIVE), 0.0);
    for sample in &region.samples {
        squares += sample.normal * sample.normal * sample.area;
        xz += sample.normal.x * sample.normal.z * sample.area;
    }
    let area = squares.element_sum();
    // The main axis of a symmetric 2 by 2 matrix lies at half the angle of this vector.
    let bias = DVec2::new(squares.z - squares.x, 2.0 * xz) / area;
    let mut broad_side = if bias.length() > BROAD_SHARE { bias.to_angle() / 2.0 } else { 0.0 };
    if is_hidden(region, center, size, direction(broad_side, 0.0)) {
        broad_side += PI;
    }
    let flatness = squares.y / area;
    direction(broad_side + THREE_QUARTER_TURN, ELEVATIONS[0] + (ELEVATIONS[1] - ELEVATIONS[0]) * flatness)
}

/// Whether a wall or the props stand on this `side` of the region.
fn is_hidden(region: &RegionOfInterest, center: DVec3, size: f64, side: DVec3) -> bool {
    let near = region.props.iter().flatten().map(|&point| point - center).filter(|offset| offset.length() < size / 2.0);
    let in_front = near.clone().filter(|offset| offset.dot(side) > 0.0).count();
    let walls: f64 = region.grounds.iter().map(|ground| ground.normal.dot(side)).sum();
    walls < -0.5 || (walls < 0.5 && in_front as f64 > HIDING_SHARE * near.count() as f64)
}

/// The closest place from which a camera with these axes, aimed at any `target`, sees all the points within `slopes`.
fn closest_eye(points: &[DVec3], axes: DMat3, slopes: DVec2, target: Option<DVec3>) -> DVec3 {
    let origin = target.unwrap_or(points[0]);
    let local = points.iter().map(|&point| axes.transpose() * (point - origin));
    // Where the pyramid's sides cross the plane z = 0, when the eye is `distance` from it.
    let (mut low, mut high) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
    for point in local.clone() {
        (low, high) = (low.min(point.xy() - slopes * point.z), high.max(point.xy() + slopes * point.z));
    }
    if target.is_some() {
        return origin + axes.z_axis * (high.max(-low) / slopes).max_element();
    }
    let distance = ((high - low) / (2.0 * slopes)).max_element();
    origin + axes * low.midpoint(high).extend(distance)
}
