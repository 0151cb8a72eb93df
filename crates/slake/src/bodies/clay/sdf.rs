//! A tool's shape as a signed distance function. Balls, capsules and boxes are exact, and any other shape is sampled on
//! a grid. Lengths are in m, in the tool's own coordinates.

use std::sync::Arc;

use glam::{DVec3, UVec3, Vec3A};
use slake_geometry::solid::winding::Winding;
use slake_geometry::{Mesh, TriangleTree};

use crate::compute::ThreadPool;
use crate::scene::Shape;

/// The most distances that are kept for a mesh.
const MAX_SAMPLES: f64 = 250_000.0;
/// The grid extends this many samples beyond the mesh on each side.
const MARGIN: f64 = 2.0;

#[derive(Clone)]
pub(super) struct Sdf {
    kind: Kind,
    /// The depth of the deepest point inside, in m.
    pub inradius: f32,
    /// How far the shape's surface can move when it turns by one radian, in m.
    pub lever_arm: f64,
}

#[derive(Clone)]
enum Kind {
    /// All points within `radius` of a box with these `half` sides, in m.
    RoundedBox {
        half: Vec3A,
        radius: f32,
    },
    /// All that is below y = 0.
    Plane,
    Sampled(Arc<DistanceGrid>),
    /// All points within a radius of some triangles, in m.
    Shell(Arc<TriangleTree>, f32),
}

struct DistanceGrid {
    /// The position of the first sample, in m.
    low: Vec3A,
    /// In m.
    spacing: f32,
    counts: UVec3,
    /// In m, along X first.
    distances: Vec<f32>,
}

impl DistanceGrid {
    fn new(mesh: &Mesh, (low, high): (DVec3, DVec3), finest: f64, pool: &mut ThreadPool) -> Self {
        let counts = |spacing: f64| ((high - low) / spacing).ceil() + 2.0 * MARGIN + 1.0;
        let mut spacing = finest.min((high - low).max_element() / 16.0);
        while counts(spacing).element_product() > MAX_SAMPLES {
            spacing *= 1.1;
        }
        let (counts, low) = (counts(spacing).as_uvec3(), low.midpoint(high) - (counts(spacing) - 1.0) * spacing / 2.0);
        let (tree, winding) =
            (TriangleTree::new(&mesh.positions, &mesh.triangles), Winding::new(&mesh.positions, &mesh.triangles));
        let mut distances = vec![0.0; counts.element_product() as usize];
        let mut rows: Vec<_> = (0..).zip(distances.chunks_mut(counts.x as usize)).collect();
        pool.for_each(&mut rows, |(row, distances)| {
            let mut last = f64::INFINITY;
            for (x, out) in (0..).zip(distances.iter_mut()) {
                let point = low + UVec3::new(x, *row % counts.y, *row / counts.y).as_dvec3() * spacing;
                let distance = tree.nearest(point).map_or(0.0, |nearest| nearest.distance);
                // The sign can change only if the surface is within a step.
                let is_inside =
                    if last.abs() + distance > 1.01 * spacing { last < 0.0 } else { winding.contains(point) };
                last = if is_inside { -distance } else { distance };
                *out = last as f32;
            }
        });
        Self { low: low.as_vec3a(), spacing: spacing as f32, counts, distances }
    }

    fn at(&self, point: Vec3A) -> f32 {
        let place = (point - self.low) / self.spacing;
        let within = place.clamp(Vec3A::ZERO, (self.counts - 1).as_vec3a());
        let first = within.as_uvec3().min(self.counts - 2);
        let (share, mix) = (within - first.as_vec3a(), |from: f32, to: f32, share: f32| from + (to - from) * share);
        let edge = |y: u32, z: u32| {
            let index = (first.x + self.counts.x * (first.y + y + self.counts.y * (first.z + z))) as usize;
            mix(self.distances[index], self.distances[index + 1], share.x)
        };
        let distance = mix(mix(edge(0, 0), edge(1, 0), share.y), mix(edge(0, 1), edge(1, 1), share.y), share.z);
        let beyond = place.distance(within) * self.spacing;
        if beyond > 0.0 { (distance * distance + beyond * beyond).sqrt() } else { distance }
    }
}

impl Sdf {
    pub const PLANE: Self = Self { kind: Kind::Plane, inradius: f32::MAX, lever_arm: 0.0 };

    /// A box of this `size` with round edges of this `radius`, in m.
    pub fn rounded(size: DVec3, radius: f64) -> Self {
        let kind = Kind::RoundedBox { half: (size / 2.0).as_vec3a(), radius: radius as f32 };
        Self { kind, inradius: (size.min_element() / 2.0 + radius) as f32, lever_arm: size.length() / 2.0 + radius }
    }

    /// That of a `shape` at some `scale`, if it has a formula.
    pub fn exact(shape: &Shape, scale: f64) -> Option<Self> {
        match shape {
            Shape::Plane => Some(Self::PLANE),
            Shape::Sphere(ball) => Some(Self::rounded(DVec3::ZERO, ball.radius * scale)),
            Shape::Capsule(rod) => Some(Self::rounded(DVec3::Y * rod.length * scale, rod.radius * scale)),
            Shape::Cuboid(cuboid) => Some(Self::rounded(cuboid.size * scale, 0.0)),
            _ => None,
        }
    }

    /// That of a closed `mesh`. It keeps detail a little finer than a `cell` in m, if it can.
    pub fn sampled(mesh: &Mesh, cell: f64, pool: &mut ThreadPool) -> Self {
        let lever_arm = mesh.positions.iter().map(|it| it.length()).fold(0.0, f64::max);
        Self { lever_arm, ..Self::sampled_between(mesh, mesh.bounds(), cell, pool) }
    }

    /// The same, of only that part of it which lies between two `corners`.
    pub fn sampled_between(mesh: &Mesh, corners: (DVec3, DVec3), cell: f64, pool: &mut ThreadPool) -> Self {
        let grid = DistanceGrid::new(mesh, corners, 0.75 * cell, pool);
        let inradius = -grid.distances.iter().copied().fold(0.0, f32::min);
        let lever_arm = corners.0.abs().max(corners.1.abs()).length();
        Self { kind: Kind::Sampled(Arc::new(grid)), inradius, lever_arm }
    }

    /// The side of the cells in which a `mesh` can be sampled at best, in m.
    pub fn finest_sampling(mesh: &Mesh) -> f64 {
        let (low, high) = mesh.bounds();
        ((high - low).element_product() / MAX_SAMPLES).cbrt()
    }

    /// All within a `radius` of a `mesh`, in m.
    pub fn shell(mesh: &Mesh, radius: f64) -> Self {
        let tree = Arc::new(TriangleTree::new(&mesh.positions, &mesh.triangles));
        Self { kind: Kind::Shell(tree, radius as f32), inradius: radius as f32, lever_arm: 0.0 }
    }

    /// The distance to the surface, in m. It is negative inside.
    #[inline]
    pub fn distance(&self, point: Vec3A) -> f32 {
        match &self.kind {
            Kind::RoundedBox { half, radius } => {
                let beyond = point.abs() - *half;
                beyond.max(Vec3A::ZERO).length() + beyond.max_element().min(0.0) - radius
            }
            Kind::Plane => point.y,
            Kind::Sampled(grid) => grid.at(point),
            Kind::Shell(tree, radius) => {
                tree.nearest(point.as_dvec3()).map_or(f32::MAX, |it| it.distance as f32 - radius)
            }
        }
    }
}
