//! A tool's shape as a signed distance function. Balls, capsules and boxes are exact, and any other shape is sampled on
//! a grid. Lengths are in m, in the tool's own coordinates.

use glam::{DVec3, UVec3, Vec3A};
use slake_geometry::solid::winding::Winding;
use slake_geometry::{Mesh, TriangleTree};

use crate::compute::ThreadPool;
use crate::scene::{Shape, Tool};

/// The most distances that are kept for a mesh.
const MAX_SAMPLES: f64 = 250_000.0;
/// The grid extends this many samples beyond the mesh on each side.
const MARGIN: f64 = 2.0;

pub(super) struct Sdf {
    kind: Kind,
    /// The depth of the deepest point inside, in m.
    pub inradius: f32,
    /// How far the shape's surface can move when it turns by one radian, in m. It is 0 for a ball.
    pub lever_arm: f64,
}

enum Kind {
    /// All points within `radius` of a box with these `half` sides, in m.
    RoundedBox {
        half: Vec3A,
        radius: f32,
    },
    Sampled(DistanceGrid),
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
    fn new(mesh: &Mesh, finest: f64, pool: &mut ThreadPool) -> Self {
        let (low, high) = mesh.bounds();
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
    /// `mesh` is the tool's closed, scaled mesh. A sampled shape keeps detail a little finer than a `cell`, in m.
    pub fn new(Tool { shape, scale, .. }: &Tool, mesh: &Mesh, cell: f64, pool: &mut ThreadPool) -> Self {
        let rounded = |size: DVec3, radius: f64| Kind::RoundedBox {
            half: (size * *scale / 2.0).as_vec3a(),
            radius: (radius * scale) as f32,
        };
        let kind = match shape {
            Shape::Sphere(ball) => rounded(DVec3::ZERO, ball.radius),
            Shape::Capsule(rod) => rounded(DVec3::Y * rod.length, rod.radius),
            Shape::Cuboid(cuboid) => rounded(cuboid.size, 0.0),
            _ => Kind::Sampled(DistanceGrid::new(mesh, 0.75 * cell, pool)),
        };
        let (inradius, lever_arm) = match &kind {
            Kind::RoundedBox { half, radius } => (half.min_element() + radius, half.length().into()),
            Kind::Sampled(grid) => (
                -grid.distances.iter().copied().fold(0.0, f32::min),
                mesh.positions.iter().map(|it| it.length()).fold(0.0, f64::max),
            ),
        };
        Self { kind, inradius, lever_arm }
    }

    /// The distance to the surface, in m. It is negative inside.
    #[inline]
    pub fn distance(&self, point: Vec3A) -> f32 {
        match &self.kind {
            Kind::RoundedBox { half, radius } => {
                let beyond = point.abs() - *half;
                beyond.max(Vec3A::ZERO).length() + beyond.max_element().min(0.0) - radius
            }
            Kind::Sampled(grid) => grid.at(point),
        }
    }
}
