//! A tool's shape, as a signed distance.

use glam::{DVec3, UVec3, Vec3A};
use slake_geometry::solid::winding::Winding;
use slake_geometry::{Mesh, TriangleTree};

use crate::compute::ThreadPool;
use crate::scene::Shape;

/// The most distances that are kept for a mesh.
const MAX_SAMPLES: f64 = 250_000.0;
/// So many samples lie beyond a mesh on each side.
const MARGIN: f64 = 2.0;

/// Lengths are in m, in the tool's own coordinates.
pub(in crate::bodies::clay) struct Solid {
    field: Field,
    /// The depth of its deepest point.
    pub girth: f32,
    /// No point of it is further from its origin.
    pub radius: f64,
}

enum Field {
    /// All within `radius` of a box.
    Rounded {
        half: Vec3A,
        radius: f32,
    },
    Sampled(Samples),
}

struct Samples {
    low: Vec3A,
    spacing: f32,
    counts: UVec3,
    distances: Vec<f32>,
}

impl Samples {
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
                // The sign can change only if the skin is within a step.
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

impl Solid {
    /// `mesh` is the closed mesh of the scaled shape. Detail finer than `finest`, in m, is not kept.
    pub fn new(shape: &Shape, scale: f64, mesh: &Mesh, finest: f64, pool: &mut ThreadPool) -> Self {
        let rounded = |size: DVec3, radius: f64| Field::Rounded {
            half: (size * scale / 2.0).as_vec3a(),
            radius: (radius * scale) as f32,
        };
        let field = match shape {
            Shape::Sphere(ball) => rounded(DVec3::ZERO, ball.radius),
            Shape::Capsule(rod) => rounded(DVec3::Y * rod.length, rod.radius),
            Shape::Cuboid(cuboid) => rounded(cuboid.size, 0.0),
            _ => Field::Sampled(Samples::new(mesh, finest, pool)),
        };
        let girth = match &field {
            Field::Rounded { half, radius } => half.min_element() + radius,
            Field::Sampled(samples) => -samples.distances.iter().copied().fold(0.0, f32::min),
        };
        Self { field, girth, radius: mesh.positions.iter().map(|it| it.length()).fold(0.0, f64::max) }
    }

    /// Below zero inside.
    #[inline]
    pub fn distance(&self, point: Vec3A) -> f32 {
        match &self.field {
            Field::Rounded { half, radius } => {
                let beyond = point.abs() - *half;
                beyond.max(Vec3A::ZERO).length() + beyond.max_element().min(0.0) - radius
            }
            Field::Sampled(samples) => samples.at(point),
        }
    }

    /// How far it can move by turning through one radian. A ball is the same, however it is turned.
    pub fn lever(&self) -> f64 {
        match self.field {
            Field::Rounded { half, .. } => half.length().into(),
            Field::Sampled(_) => self.radius,
        }
    }
}
