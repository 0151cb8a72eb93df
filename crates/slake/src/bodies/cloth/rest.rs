//! The shape of the cloth at rest: each triangle's own frame, its warp, and its stiffness in that frame.
//!
//! Cloth that starts away from its rest shape would let go of that strain with a bang. So its triangles are first at rest
//! as they start, and are eased into their true shapes. They bear their weight with their full stiffness meanwhile.

use glam::{DMat3, DVec2, DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::adjacency::next;

use crate::scene::Stretch;

/// The time over which that is done, and the least length of its stages, in s.
pub(super) const EASING_TIME: f64 = 0.5;
const EASING_STAGE: f64 = 5e-3;
/// A stage costs about ten substeps, and lasts at least so many.
const STAGE_SUBSTEPS: f64 = 32.0;
/// A triangle that starts crushed counts as having this share of its length and its height.
const LEAST_EXTENT: f64 = 0.1;
/// The bending stiffness of one direction counts as at least this share of the other's.
const LIMPEST: f64 = 1e-4;

/// How many stages there are in so many `seconds`, in substeps of `dt`.
pub(super) fn stages(seconds: f64, dt: f64) -> f64 {
    (seconds / EASING_STAGE.max(STAGE_SUBSTEPS * dt)).round().max(1.0)
}

/// The share that the start has in the rest shape while so many `seconds` of easing are left, in substeps of `dt`.
pub(super) fn start_share(seconds: f64, dt: f64) -> f64 {
    let stages = stages(EASING_TIME, dt);
    let left = (seconds / EASING_TIME * stages).round() / stages;
    left * left * (3.0 - 2.0 * left)
}

/// The direction of the warp in each triangle: that of the `grain` in its UVs, or else the mesh's X axis. `rest` has their
/// corners, unless those are the mesh's.
pub(super) fn warps(mesh: &Mesh, rest: &[[DVec3; 3]], grain: glam::Vec2) -> Vec<Vec3> {
    let warp = |triangle: usize| {
        let [a, b, c] = rest.get(triangle).copied().unwrap_or_else(|| mesh.corners(triangle));
        let along_u = mesh.uvs.get(triangle).and_then(|&[p, q, r]| {
            let (e, f) = ((q - p).as_dvec2(), (r - p).as_dvec2());
            (((b - a) * grain.as_dvec2().perp_dot(f) - (c - a) * grain.as_dvec2().perp_dot(e)) / e.perp_dot(f))
                .try_normalize()
        });
        let normal = (b - a).cross(c - a).normalize();
        let axis = if normal.x.abs() < 0.9 { DVec3::X } else { DVec3::Z };
        along_u.unwrap_or_else(|| axis.reject_from_normalized(normal).normalize()).as_vec3()
    };
    (0..mesh.triangles.len()).map(warp).collect()
}

/// A triangle at rest, seen from one of its corners.
#[derive(Clone, Copy, Debug)]
pub(super) struct RestTriangle {
    /// In m, in the order of its winding. Side k starts at corner k, and faces corner k + 2.
    pub sides: [DVec3; 3],
    /// In m².
    pub area: f64,
}

impl RestTriangle {
    /// The triangle of `corner`, with that corner first.
    pub fn new(corner: u32, position: impl Fn(u32) -> DVec3) -> Self {
        let [a, b, c] = [position(corner), position(next(corner)), position(next(next(corner)))];
        Self { sides: [b - a, c - b, a - c], area: (b - a).cross(c - a).length() / 2.0 }
    }

    /// AB and the vector from A to its third corner, if it is this `half` of a pair and starts at their shared side.
    pub fn spokes(&self, half: usize) -> [DVec3; 2] {
        let [shared, after, before] = self.sides;
        if half == 0 { [shared, -before] } else { [-shared, after] }
    }

    pub fn normal(&self) -> DVec3 {
        self.sides[0].cross(self.sides[1]) / (2.0 * self.area).max(f64::MIN_POSITIVE)
    }

    /// The force on corner `i` when corner `j` moves a metre, in a taut film of unit stiffness: the cotangent weight.
    pub fn coupling(&self, i: usize, j: usize) -> f64 {
        self.sides[(i + 1) % 3].dot(self.sides[(j + 1) % 3]) / (4.0 * self.area)
    }

    /// How fast the triangle turns about side `k` as corner `i` rises, in rad/m and without its sign.
    pub fn leverage(&self, i: usize, k: usize) -> f64 {
        self.sides[(i + 1) % 3].dot(self.sides[k]).abs() / (self.sides[k].length() * 2.0 * self.area)
    }

    /// The moments per angle at its sides, in N m, for this `bending` stiffness and direction of the `warp`.
    ///
    /// It bends by its `shares` of the angles. A side without one is free, and takes the angle that costs least.
    pub fn plate(&self, shares: [Option<f64>; 3], bending: Stretch, warp: DVec3) -> DMat3 {
        let lengths = self.sides.map(DVec3::length);
        // A hinge that runs along the warp bends the weft. Twisting has the geometric mean of both stiffnesses.
        let least = (LIMPEST * bending.warp.max(bending.weft)).max(f64::from(f32::MIN_POSITIVE));
        let [across, along] = [bending.warp, bending.weft].map(|stiffness| stiffness.max(least).sqrt());
        let entry = |j: usize, k: usize| {
            let (a, b) = (self.sides[j], self.sides[k]);
            (across * a.dot(b) + (along - across) * a.dot(warp) * b.dot(warp)).powi(2)
                / (lengths[j] * lengths[k] * self.area)
        };
        let mut plate = DMat3::from_cols_array_2d(&[0, 1, 2].map(|j| [0, 1, 2].map(|k| entry(j, k))));
        for free in (0..3).filter(|&k| shares[k].is_none()) {
            // What a sliver has left by now is rounding, and must not be divided by.
            let column = plate.col(free);
            let per_pivot = 1.0 / column[free].max(1e-9 * entry(free, free));
            plate -= DMat3::from_cols(column * column.x, column * column.y, column * column.z) * per_pivot;
        }
        let shares = DMat3::from_diagonal(shares.map(Option::unwrap_or_default).into());
        if bending.warp + bending.weft > 0.0 { shares * plate * shares } else { DMat3::ZERO }
    }
}

/// The frame in which the membrane kernel sees one half of a pair.
#[derive(Clone, Copy, Debug)]
pub(super) struct MaterialFrame {
    /// Along AB.
    pub x: DVec3,
    /// Across it, towards the third corner.
    pub y: DVec3,
    /// See `Membrane::inverse_shape`.
    pub inverse_shape: [f64; 3],
}

impl MaterialFrame {
    pub fn new(rest_triangle: &RestTriangle, half: usize) -> Self {
        let [edge, spoke] = rest_triangle.spokes(half);
        let length = edge.length();
        let (x, height) = (edge / length, 2.0 * rest_triangle.area / length);
        let run = spoke.dot(x);
        Self { x, y: (spoke - x * run) / height, inverse_shape: [1.0 / length, -run / (length * height), 1.0 / height] }
    }

    /// Its inverse shape when that has a `share` of the shape at the `start`, where these are AB and the vector to the
    /// third
    /// corner. Also the share of its stiffness that keeps it as stable as it will be at rest.
    pub fn eased(&self, [edge, spoke]: [DVec3; 2], share: f64) -> ([f64; 3], f64) {
        let (along, [a, b, d]) = (edge.normalize_or_zero(), self.inverse_shape);
        let (length, run, height) = (edge.length(), spoke.dot(along), spoke.reject_from_normalized(along).length());
        // The deformation from rest, which is upper triangular in this frame.
        let start = DVec3::new((length * a).max(LEAST_EXTENT), length * b + run * d, (height * d).max(LEAST_EXTENT));
        let [xx, xy, yy] = DVec3::new(1.0, 0.0, 1.0).lerp(start, share).into();
        let least_stretch = (DVec2::new(xx + yy, xy).length() - DVec2::new(xx - yy, xy).length()) / 2.0;
        ([a / xx, (b - a * xy / xx) / yy, d / yy], least_stretch.min(1.0).powi(2))
    }

    /// See `Membrane::grain`.
    pub fn grain(&self, warp: Vec3) -> [f64; 2] {
        let direction = DVec2::new(warp.as_dvec3().dot(self.x), warp.as_dvec3().dot(self.y)).normalize_or(DVec2::X);
        (direction.rotate(direction) / 2.0).into()
    }
}
