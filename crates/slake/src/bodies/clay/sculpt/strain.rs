//! How the motion of an element's corners strains its clay.

use glam::{DMat3, DVec3, Vec3A};

use super::band::dot;
use super::lattice::Element;
use super::span::{Layout, corner};

/// The most numbers that describe an element's motion: one for each axis of each corner.
pub(super) const FREEDOMS: usize = 24;
/// How far each corner moves along each axis.
pub(super) type Motion = [f64; FREEDOMS];
/// Strain is sampled at least this share of a block from the middle, so that a sliver still holds its corners.
const MIN_SPREAD: f32 = 0.15;

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// At a point of the grid: the gradient of each corner's weight, and the deformation gradient.
pub(super) fn gradients(layout: Layout, element: &Element, point: Vec3A) -> ([DVec3; 8], DMat3) {
    let (local, per_cell) = (element.local(point).as_dvec3(), layout.along(1).as_dvec3() / f64::from(layout.side));
    let (mut slopes, mut deformation) = ([DVec3::ZERO; 8], DMat3::IDENTITY);
    for (number, slope) in slopes.iter_mut().enumerate().take(layout.corners()) {
        let sign = corner(number).as_dvec3() * 2.0 - 1.0;
        let DVec3 { x, y, z } = 0.5 + sign * (local - 0.5);
        *slope = DVec3::new(y * z, z * x, x * y) * sign * per_cell;
        deformation += outer(element.warp.shifts[number].as_dvec3(), *slope);
    }
    (slopes, deformation)
}

/// An element's response to a motion `u` of its corners, where it lies now. It is not measured if the element is
/// pinned, for then `u` is zero.
#[derive(Clone)]
pub(super) struct Strain {
    /// `u · shear · u` is the mean square of the von Mises strain.
    pub shear: [[f64; FREEDOMS]; FREEDOMS],
    /// The mean gradient of each corner's weight, so `u · swelling` is the gain in volume. Asking only the mean to
    /// keep its volume is what stops the element from locking.
    pub swelling: [f64; FREEDOMS],
    /// Its volume over that in the grid.
    pub volume_ratio: f64,
    /// What it was measured on: the middle and spread of the clay, and the shifts of the corners.
    basis: Option<(Vec3A, Vec3A, [Vec3A; 8])>,
}

impl Strain {
    pub const NONE: Self =
        Self { shear: [[0.0; FREEDOMS]; FREEDOMS], swelling: [0.0; FREEDOMS], volume_ratio: 0.0, basis: None };

    /// Samples one standard deviation to each side of the lump's middle. For a full block, those are Gauss's points.
    pub fn measure(&mut self, layout: Layout, element: &Element) {
        let (axes, corners, weight) = (layout.axes, layout.corners(), (layout.corners() as f64).recip());
        let spread = element.lump.spread.max(Vec3A::splat(MIN_SPREAD * layout.side as f32));
        let basis = Some((element.lump.middle, spread, element.warp.shifts));
        if element.lump.is_pinned || std::mem::replace(&mut self.basis, basis) == basis {
            return;
        }
        self.volume_ratio = 0.0;
        // For each freedom, the slope at each sample.
        let mut samples = [[0.0; 8]; FREEDOMS];
        for sample in 0..corners {
            let point = element.lump.middle + spread * (corner(sample) * 2 - 1).as_vec3a();
            let (slopes, deformation) = gradients(layout, element, point);
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = deformation;
            let ratio = deformation.determinant();
            let to_world = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) / ratio.max(0.1);
            self.volume_ratio += weight * ratio;
            for (samples, &slope) in samples.chunks_mut(axes).zip(&slopes[..corners]) {
                samples.iter_mut().zip((to_world * slope).to_array()).for_each(|(out, slope)| out[sample] = slope);
            }
        }
        self.swelling = samples.map(|samples| weight * samples.iter().sum::<f64>());
        for (first, second) in (0..corners).flat_map(|first| (0..=first).map(move |it| (first * axes, it * axes))) {
            let mut products = [[0.0; 3]; 3];
            for (a, row) in products.iter_mut().enumerate().take(axes) {
                (0..axes).for_each(|b| row[b] = dot(&samples[first + a], &samples[second + b]));
            }
            let trace = products[0][0] + products[1][1] + products[2][2];
            for (a, row) in products.iter().enumerate().take(axes) {
                for b in 0..axes {
                    let symmetric = (if a == b { trace } else { 0.0 } + products[b][a]) / 2.0;
                    let entry = 2.0 / 3.0 * weight * (symmetric - row[b] / axes as f64);
                    (self.shear[first + a][second + b], self.shear[second + b][first + a]) = (entry, entry);
                }
            }
        }
    }

    /// The root mean square of the von Mises strain.
    pub fn size(&self, motion: &Motion) -> f64 {
        motion
            .iter()
            .zip(&self.shear)
            .filter(|it| *it.0 != 0.0)
            .map(|(own, row)| own * dot(motion, row))
            .sum::<f64>()
            .max(0.0)
            .sqrt()
    }

    /// The mean gradient of a motion.
    pub fn gradient(&self, axes: usize, motion: &[f64]) -> DMat3 {
        let vector = |parts: &[f64]| DVec3::new(parts[0], parts[1], parts.get(2).copied().unwrap_or(0.0));
        motion.chunks(axes).zip(self.swelling.chunks(axes)).map(|(own, slope)| outer(vector(own), vector(slope))).sum()
    }
}
