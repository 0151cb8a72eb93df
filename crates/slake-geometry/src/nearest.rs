//! The point of a mesh that is nearest to a given point.

use glam::DVec3;

use crate::bounds;
use crate::bvh::{Bvh, median_split};

/// The most triangles in a box that is not halved.
const LEAF_SIZE: usize = 4;

/// A hierarchy of boxes round a fixed set of triangles.
#[derive(Clone, Debug)]
pub struct TriangleTree {
    positions: Vec<DVec3>,
    /// Each triangle with its index, ordered so that every box holds a contiguous run.
    triangles: Vec<(u32, [u32; 3])>,
    bvh: Bvh,
    /// Each node's lowest and highest corner.
    boxes: Vec<(DVec3, DVec3)>,
}

/// A point on a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// The triangle's index.
    pub triangle: u32,
    /// The shares of its corners in the point. None is negative, and they add up to 1.
    pub weights: DVec3,
    /// From the point that was asked about, in the positions' unit.
    pub distance: f64,
}

impl TriangleTree {
    /// Takes a copy of the mesh. Degenerate triangles count as the segments or points that they are.
    #[must_use]
    pub fn new(positions: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        let center = |triangle: &[u32; 3]| triangle.iter().map(|&vertex| positions[vertex as usize]).sum::<DVec3>();
        let mut centers: Vec<(DVec3, u32)> = triangles.iter().map(center).zip(0..).collect();
        let bvh = Bvh::new(&mut centers, LEAF_SIZE, median_split);
        bvh.leaves().iter().for_each(|leaf| centers[leaf.items.clone()].sort_unstable_by_key(|&(_, index)| index));
        let triangles: Vec<_> = centers.iter().map(|&(_, index)| (index, triangles[index as usize])).collect();
        let vertices = bvh.leaves().iter().map(|leaf| triangles[leaf.items.clone()].iter().flat_map(|it| it.1));
        let mut boxes = vertices.map(|all| bounds(all.map(|vertex| positions[vertex as usize]))).collect();
        bvh.refit(&mut boxes, |a, b| (a.0.min(b.0), a.1.max(b.1)));
        Self { positions: positions.to_vec(), triangles, bvh, boxes }
    }

    /// Returns `None` if there are no triangles, or `point` is not finite.
    #[must_use]
    pub fn nearest(&self, point: DVec3) -> Option<Nearest> {
        let point = Some(point).filter(|point| point.is_finite())?;
        let mut best = Nearest { triangle: 0, weights: DVec3::X, distance: f64::INFINITY };
        let to_box = |node: usize| point.distance(point.max(self.boxes[node].0).min(self.boxes[node].1));
        self.bvh.nearest(to_box, |_, leaf| {
            for &(triangle, vertices) in &self.triangles[leaf.items.clone()] {
                let (weights, distance) = nearest_on_triangle(vertices.map(|v| self.positions[v as usize]), point);
                if distance < best.distance {
                    best = Nearest { triangle, weights, distance };
                }
            }
            best.distance
        });
        best.distance.is_finite().then_some(best)
    }
}

/// The weights of the triangle's nearest point to `point`, and its distance.
///
/// It is the foot of the perpendicular or a point on an edge. All four are measured, so rounding on a sliver can
/// spoil one candidate but not the answer.
#[must_use]
pub fn nearest_on_triangle(corners: [DVec3; 3], point: DVec3) -> (DVec3, f64) {
    let [a, b, c] = corners.map(|corner| corner - point);
    let on_edge = |from: DVec3, to: DVec3| {
        let along = from.dot(from - to) / from.distance_squared(to);
        if along > 0.0 { along.min(1.0) } else { 0.0 }
    };
    let (ab, bc, ca) = (on_edge(a, b), on_edge(b, c), on_edge(c, a));
    let normal = (b - a).cross(c - a);
    let areas = DVec3::new(b.cross(c - b).dot(normal), c.cross(a - c).dot(normal), a.cross(b - a).dot(normal));
    let foot = if areas.cmpgt(DVec3::ZERO).all() { areas / areas.element_sum() } else { DVec3::X };
    let candidates =
        [foot, DVec3::new(1.0 - ab, ab, 0.0), DVec3::new(0.0, 1.0 - bc, bc), DVec3::new(ca, 0.0, 1.0 - ca)];
    let measured =
        candidates.map(|weights| (weights, (a * weights.x + b * weights.y + c * weights.z).length_squared()));
    let (weights, squared) =
        measured.into_iter().fold(measured[0], |best, next| if next.1 < best.1 { next } else { best });
    (weights, squared.sqrt())
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn nothing_is_nearest_without_triangles_or_a_finite_point() {
        assert_eq!(TriangleTree::new(&[], &[]).nearest(DVec3::ZERO), None);
        assert_eq!(TriangleTree::new(&DVec3::AXES, &[[0, 1, 2]]).nearest(DVec3::NAN), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// Corners on a small lattice make many triangles degenerate.
        #[test]
        fn no_point_of_the_mesh_is_nearer(
            lattice in vec([-2..3, -2..3, -2..3], 12),
            triangles in vec([0..12u32, 0..12u32, 0..12u32], 1..70),
            point in [-4.0..4.0, -4.0..4.0, -4.0..4.0],
        ) {
            let positions: Vec<DVec3> = lattice.into_iter().map(|p| DVec3::from(p.map(f64::from))).collect();
            let corners = |triangle: &[u32; 3]| triangle.map(|vertex| positions[vertex as usize]);
            let point = DVec3::from(point);
            let found = TriangleTree::new(&positions, &triangles).nearest(point).unwrap();
            let [a, b, c] = corners(&triangles[found.triangle as usize]);
            let foot = a * found.weights.x + b * found.weights.y + c * found.weights.z;
            prop_assert!(found.weights.min_element() >= 0.0 && (found.weights.element_sum() - 1.0).abs() < 1e-12);
            prop_assert!((foot.distance(point) - found.distance).abs() < 1e-12);
            // On a convex set, the nearest point is the one from which no corner leads closer.
            prop_assert!([a, b, c].iter().all(|&corner| (corner - foot).dot(point - foot) < 1e-9));
            prop_assert!(triangles.iter().all(|t| nearest_on_triangle(corners(t), point).1 > found.distance - 1e-12));
        }
    }
}
