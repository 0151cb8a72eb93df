//! The convex parts by which a mesh meets colliders and other rigid bodies.
//!
//! A concave mesh is cut by planes until each part nearly fills its hull (Mamou 2016, *Volumetric hierarchical approximate
//! convex decomposition*). The cuts are chosen on voxels, and the hulls are then taken of the triangles themselves.

use glam::{DVec2, DVec3};
use itertools::Itertools;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::shape::ConvexPolyhedron;
use rapier3d_f64::parry::transformation::vhacd::{VHACD, VHACDParameters};
use rapier3d_f64::prelude::SharedShape;
use slake_geometry::solid::Random;

use super::hull::Hull;
use crate::colliders::{from_rapier, to_rapier};

/// A hull has the outermost points in so many directions, which is within 0.4% of the radius of a ball.
const DIRECTIONS: u32 = 512;
/// The golden angle, in rad. Steps of that spread directions evenly.
const GOLDEN: f64 = 2.399_963_229_728_653;
/// Directions that are so many steps apart are neighbours, since it is a Fibonacci number.
const NEAR_BY: usize = 34;
/// Points are ruled out in runs of this many, which mostly lie close together.
const RUN: usize = 24;
/// Points that lie in one plane trip the search for a hull, so they are shaken by these shares of its size in turn.
const SHAKES: [f64; 4] = [1e-7, 1e-6, 1e-5, 1e-4];
/// What a part may leave empty of its hull, as a share of the hull of the whole.
const CONCAVITY: f64 = 0.005;

/// That of some `points`, in m. `None` if they are fewer than three.
pub(crate) fn hull(points: &[DVec3]) -> Option<SharedShape> {
    polyhedron(points).map(|it| SharedShape::new(Hull::new(it)))
}

pub(super) fn polyhedron(points: &[DVec3]) -> Option<ConvexPolyhedron> {
    let boxes = Vec::from_iter(points.chunks(RUN).map(|run| slake_geometry::bounds(run.iter().copied())));
    let mut outermost: Vec<usize> = Vec::new();
    for index in (0..DIRECTIONS).filter(|_| !points.is_empty()) {
        let height = (2.0 * f64::from(index) + 1.0) / f64::from(DIRECTIONS) - 1.0;
        let direction = (DVec2::from_angle(GOLDEN * f64::from(index)) * (1.0 - height * height).sqrt()).extend(height);
        // The answer for a direction near by rules out most runs.
        let mut best = outermost.iter().rev().nth(NEAR_BY - 1).copied().unwrap_or(0);
        let mut highest = points[best].dot(direction);
        for (first, &(low, high)) in (0..).step_by(RUN).zip(&boxes) {
            if DVec3::select(direction.cmpgt(DVec3::ZERO), high, low).dot(direction) < highest {
                continue;
            }
            for (index, point) in (first..first + RUN).zip(&points[first..]) {
                if (point.dot(direction), index) > (highest, best) {
                    (highest, best) = (point.dot(direction), index);
                }
            }
        }
        outermost.push(best);
    }
    let corners = Vec::from_iter(outermost.into_iter().unique().map(|index| points[index]));
    let ((low, high), mut random) = (slake_geometry::bounds(corners.iter().copied()), Random::new(0));
    SHAKES.into_iter().take_while(|_| corners.len() > 2).find_map(|shake| {
        let shaken = corners.iter().map(|corner| to_rapier(corner + random.offset() * shake * low.distance(high)));
        ConvexPolyhedron::from_convex_hull(&Vec::from_iter(shaken))
    })
}

/// The parts of some `triangles` on these `points`, in m. `None` if none has a hull.
pub(crate) fn decompose(points: &[DVec3], triangles: &[[u32; 3]]) -> Option<SharedShape> {
    let (low, high) = slake_geometry::bounds(points.iter().copied());
    // Its tolerances are made for a size of about 1.
    let (size, parameters) = (low.distance(high), VHACDParameters { concavity: CONCAVITY, ..Default::default() });
    let points = Vec::from_iter(points.iter().map(|point| to_rapier((point - low) / size)));
    let parts =
        VHACD::decompose(&parameters, &points, triangles, true).compute_primitive_intersections(&points, triangles);
    let hulls = parts
        .into_iter()
        .filter_map(|part| hull(&Vec::from_iter(part.into_iter().map(|it| from_rapier(it) * size + low))));
    let hulls = Vec::from_iter(hulls.map(|hull| (Pose::IDENTITY, hull)));
    (!hulls.is_empty()).then(|| SharedShape::compound(hulls))
}
