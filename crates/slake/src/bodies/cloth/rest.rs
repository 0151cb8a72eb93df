//! The shape of the cloth at rest: each triangle's own frame, its warp, and its stiffness in that frame.

use glam::{DMat3, DVec2, DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::adjacency::next;

/// The direction of the warp in each triangle: where U grows, or else the mesh's X axis.
pub(super) fn warps(mesh: &Mesh) -> Vec<Vec3> {
    let warp = |triangle: usize| {
        let [a, b, c] = mesh.corners(triangle);
        let along_u = mesh.uvs.get(triangle).and_then(|&[p, q, r]| {
            let (e, f) = ((q - p).as_dvec2(), (r - p).as_dvec2());
            (((b - a) * f.y - (c - a) * e.y) / e.perp_dot(f)).try_normalize()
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

    pub fn normal(&self) -> DVec3 {
        self.sides[0].cross(self.sides[1]) / (2.0 * self.area)
    }

    /// The force on corner `i` when corner `j` moves a metre, in a taut film of unit stiffness: the cotangent weight.
    pub fn coupling(&self, i: usize, j: usize) -> f64 {
        self.sides[(i + 1) % 3].dot(self.sides[(j + 1) % 3]) / (4.0 * self.area)
    }

    /// How fast the triangle turns about side `k` as corner `i` rises, in rad/m and without its sign.
    pub fn leverage(&self, i: usize, k: usize) -> f64 {
        self.sides[(i + 1) % 3].dot(self.sides[k]).abs() / (self.sides[k].length() * 2.0 * self.area)
    }

    /// The moments per angle at its sides, for a bending stiffness of 1.
    ///
    /// It bends by its `shares` of the angles. A side without one is free, and takes the angle that costs least.
    pub fn plate(&self, shares: [Option<f64>; 3]) -> DMat3 {
        let lengths = self.sides.map(DVec3::length);
        let entry =
            |j: usize, k: usize| self.sides[j].dot(self.sides[k]).powi(2) / (lengths[j] * lengths[k] * self.area);
        let mut plate = DMat3::from_cols_array_2d(&[0, 1, 2].map(|j| [0, 1, 2].map(|k| entry(j, k))));
        for free in (0..3).filter(|&k| shares[k].is_none()) {
            // What a sliver has left by now is rounding, and must not be divided by.
            let column = plate.col(free);
            let per_pivot = 1.0 / column[free].max(1e-9 * entry(free, free));
            plate -= DMat3::from_cols(column * column.x, column * column.y, column * column.z) * per_pivot;
        }
        let shares = DMat3::from_diagonal(shares.map(Option::unwrap_or_default).into());
        shares * plate * shares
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
    /// `rest_triangle` starts at the pair's shared side, which the second half runs through backwards.
    pub fn new(rest_triangle: &RestTriangle, half: usize) -> Self {
        let [shared, after, before] = rest_triangle.sides;
        let (edge, spoke) = if half == 0 { (shared, -before) } else { (-shared, after) };
        let length = edge.length();
        let (x, height) = (edge / length, 2.0 * rest_triangle.area / length);
        let run = spoke.dot(x);
        Self { x, y: (spoke - x * run) / height, inverse_shape: [1.0 / length, -run / (length * height), 1.0 / height] }
    }

    /// See `Membrane::grain`.
    pub fn grain(&self, warp: Vec3) -> [f64; 2] {
        let direction = DVec2::new(warp.as_dvec3().dot(self.x), warp.as_dvec3().dot(self.y)).normalize_or(DVec2::X);
        (direction.rotate(direction) / 2.0).into()
    }
}
