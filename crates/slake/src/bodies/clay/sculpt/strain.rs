//! The strain operator of an element: how a motion of its corners strains its clay. It uses the B-bar method, in which
//! only the element's mean volume is constrained, so that the element does not lock.

use glam::{DMat3, DVec3, Vec3A};

use super::lattice::Element;
use super::layout::{Layout, corner};
use super::skyline::dot;

/// The most degrees of freedom that an element has: one for each axis of each corner.
pub(super) const DOFS: usize = 24;
/// How far each corner moves along each axis, in cells.
pub(super) type DofVector = [f64; DOFS];
/// Strain is sampled at least this share of a block from the middle, so that a sliver still holds its corners.
const MIN_SPREAD: f32 = 0.15;

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// The gradient of each corner's shape function, and the deformation gradient, at a point of the grid.
pub(super) fn shape_gradients(layout: Layout, element: &Element, point: Vec3A) -> ([DVec3; 8], DMat3) {
    let (local, per_cell) = (element.local(point).as_dvec3(), layout.along(1).as_dvec3() / f64::from(layout.side));
    let (mut slopes, mut deformation) = ([DVec3::ZERO; 8], DMat3::IDENTITY);
    for (number, slope) in slopes.iter_mut().enumerate().take(layout.corners()) {
        let sign = corner(number).as_dvec3() * 2.0 - 1.0;
        let DVec3 { x, y, z } = 0.5 + sign * (local - 0.5);
        *slope = DVec3::new(y * z, z * x, x * y) * sign * per_cell;
        deformation += outer(element.deformation.total[number].as_dvec3(), *slope);
    }
    (slopes, deformation)
}

/// An element's response to a motion `u` of its corners, where it lies now. It is not measured if the element is
/// pinned, for then `u` is zero.
#[derive(Default)]
pub(super) struct StrainOperator {
    /// `u · deviatoric · u` is the mean square of the von Mises strain.
    pub deviatoric: [[f64; DOFS]; DOFS],
    /// The mean gradients of the shape functions, in 1/cells, so that `u · dilation` is the relative gain in volume.
    pub dilation: [f64; DOFS],
    /// Its volume in the world over its volume in the grid.
    pub volume_ratio: f64,
    /// The centroid and spread of the clay, and the displacements of the corners, when it was last measured.
    measured_on: Option<(Vec3A, Vec3A, [Vec3A; 8])>,
}

impl StrainOperator {
    /// Samples one standard deviation to each side of the centroid. For a full block, those are the Gauss points.
    pub fn measure(&mut self, layout: Layout, element: &Element) {
        let (axes, corners, weight) = (layout.axes, layout.corners(), (layout.corners() as f64).recip());
        let spread = element.component.spread.max(Vec3A::splat(MIN_SPREAD * layout.side as f32));
        let measured_on = Some((element.component.centroid, spread, element.deformation.total));
        if element.component.is_pinned || std::mem::replace(&mut self.measured_on, measured_on) == measured_on {
            return;
        }
        self.volume_ratio = 0.0;
        // For each degree of freedom, the slope at each sample.
        let mut samples = [[0.0; 8]; DOFS];
        for sample in 0..corners {
            let point = element.component.centroid + spread * (corner(sample) * 2 - 1).as_vec3a();
            let (slopes, deformation) = shape_gradients(layout, element, point);
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = deformation;
            let ratio = deformation.determinant();
            let inverse_transpose = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) / ratio.max(0.1);
            self.volume_ratio += weight * ratio;
            for (samples, &slope) in samples.chunks_mut(axes).zip(&slopes[..corners]) {
                let slope = inverse_transpose * slope;
                samples.iter_mut().enumerate().for_each(|(axis, out)| out[sample] = slope[axis]);
            }
        }
        self.dilation = samples.map(|samples| weight * samples.iter().sum::<f64>());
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
                    (self.deviatoric[first + a][second + b], self.deviatoric[second + b][first + a]) = (entry, entry);
                }
            }
        }
    }

    /// The root mean square of the von Mises strain under a `motion`.
    pub fn magnitude(&self, motion: &DofVector) -> f64 {
        let rows = motion.iter().zip(&self.deviatoric).filter(|it| *it.0 != 0.0);
        rows.map(|(own, row)| own * dot(motion, row)).sum::<f64>().max(0.0).sqrt()
    }

    /// The mean gradient of a motion.
    pub fn gradient(&self, axes: usize, motion: &[f64]) -> DMat3 {
        let vector = |parts: &[f64]| DVec3::new(parts[0], parts[1], parts.get(2).copied().unwrap_or(0.0));
        motion.chunks(axes).zip(self.dilation.chunks(axes)).map(|(own, slope)| outer(vector(own), vector(slope))).sum()
    }
}
