//! What too much stress does to a cell: beyond `yield_stress` it flows, and beyond `strength` the body tears.
//!
//! Flow is von Mises plasticity at finite strain, by radial return (Simo 1988, *A framework for finite strain
//! elastoplasticity based on maximum plastic dissipation and the multiplicative decomposition*). It keeps volume.
//!
//! A tear starts where the greatest principal stress is highest, and runs square to that (Rankine's criterion). The stress
//! is first averaged round each control point, since that of a single cell is noisy where volume is kept.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DMat3, DVec3};
use itertools::Itertools;

use super::SoftBody;
use super::fit::{Lattice, corner};
use crate::compute::ScratchVec;
use crate::dynamics::Cut;

/// The way of a tear is that of the mean stress within so many cells.
const TEAR_NEIGHBOURHOOD: f64 = 3.0;
/// By these factors that is widened in turn, until the tear misses the pins.
const WIDENINGS: [f64; 3] = [1.0, 2.0, f64::INFINITY];
/// So many places are kept of the worst moment in a frame, since a tear at the first may leave only a crumb.
const CANDIDATES: usize = 4;
/// The height of a tear's waves, in cells.
pub(super) const ROUGHNESS: f64 = 0.3;
/// The most cells by which a tear moves to miss a pin.
const MOST_SHIFT: u32 = 3;
/// A cell with less than this share of its volume is crushed, and its stress means nothing.
const LEAST_VOLUME: f64 = 0.1;
/// The most that the trace of a cell's C⁻¹ may be. It hardens from there on, so that its substep stays bounded.
const MOST_SET: f64 = 20.0;

/// A stress that is beyond a body's strength.
#[derive(Clone, Copy)]
pub(crate) struct Overload {
    /// In Pa.
    pub stress: f64,
    /// In m, in world space.
    pub position: DVec3,
    pub cut: Cut,
}

/// The greatest eigenvalue of a symmetric `matrix`, and its direction.
fn principal(matrix: DMat3) -> (f64, DVec3) {
    // With this shift none is negative, and repeated squaring then leaves only the greatest.
    let size = matrix.to_cols_array().iter().map(|it| it * it).sum::<f64>().sqrt() + f64::MIN_POSITIVE;
    let square = |power: DMat3, _| (power * power) / (power * power).diagonal().element_sum();
    let power = (0..8).fold(matrix / size + DMat3::IDENTITY, square);
    let direction = power.col(power.diagonal().max_position()).normalize_or(DVec3::X);
    (direction.dot(matrix * direction), direction)
}

fn symmetric([xx, yy, zz, xy, xz, yz]: [f32; 6]) -> DMat3 {
    DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz].map(f64::from))
}

impl SoftBody {
    /// The deformation gradient at the centroid of a `cell`.
    pub(super) fn deformation(&self, cell: usize) -> DMat3 {
        let (cell, mut columns) = (&self.lattice.cells[cell], [DVec3::ZERO; 3]);
        for (index, &control) in cell.corners.iter().enumerate() {
            let (sign, position) = ((corner(index) * 2 - 1).as_dvec3(), self.position(control).as_dvec3());
            let DVec3 { x, y, z } = 0.5 + sign * cell.matter.offset;
            let slope = DVec3::new(y * z, z * x, x * y) * sign / self.lattice.grid.spacing;
            (0..3).for_each(|axis| columns[axis] += position * slope[axis]);
        }
        DMat3::from_cols(columns[0], columns[1], columns[2])
    }

    pub(super) fn is_pinned(&self, control: u32) -> bool {
        self.inverse_masses[control as usize] == 0.0
    }

    /// Lets its cells flow, and notes the worst overloads.
    pub(super) fn check_stress(&mut self) {
        let (mut states, mut has_overload) = (ScratchVec::filled([DMat3::ZERO; 2], self.lattice.cells.len()), false);
        for (patch, block, lane, cell) in ScratchVec::from_iter(self.seats()) {
            let (deformation, solid) = (self.deformation(cell), self.field.at(cell));
            let (cells, volume) = (&mut self.patches[patch].elements[block], deformation.determinant());
            if volume < LEAST_VOLUME {
                continue;
            }
            let plastic = symmetric(cells.set.each_ref().map(|row| row.0[lane])) + DMat3::IDENTITY;
            let elastic = deformation * plastic * deformation.transpose();
            let (mean, shear) = (elastic.diagonal().element_sum() / 3.0, solid.shear() / volume);
            let mut deviator = elastic - DMat3::IDENTITY * mean;
            let mises = shear * (1.5 * (deviator * deviator).diagonal().element_sum()).sqrt();
            if mises > self.yield_stress {
                deviator *= self.yield_stress / mises;
                let inverse = deformation.inverse();
                let plastic = inverse * (deviator + DMat3::IDENTITY * mean) * inverse.transpose();
                let DMat3 { x_axis: x, y_axis: y, z_axis: z } = plastic / plastic.determinant().cbrt();
                if x.x + y.y + z.z < MOST_SET {
                    let set = [x.x - 1.0, y.y - 1.0, z.z - 1.0, x.y, x.z, y.z];
                    cells.set.iter_mut().zip(set).for_each(|(row, value)| row.0[lane] = value as f32);
                    cells.has_set = true;
                }
            }
            let tension = shear * (mean - 1.0) + solid.lame() * (volume - 1.0);
            has_overload |= tension + mises * (2.0 / 3.0) > self.strength;
            states[cell] = [deviator * shear + DMat3::IDENTITY * tension, deformation];
        }
        if has_overload && self.unloading == 0 {
            self.find_overload(&states);
        }
    }

    /// `states` has each cell's Cauchy stress in Pa, and its deformation gradient.
    fn find_overload(&mut self, states: &[[DMat3; 2]]) {
        let (cells, volumes) = (&self.lattice.cells, &self.field.volumes);
        let mut sums = vec![(0.0, DMat3::ZERO, DVec3::ZERO); self.homes.len()];
        for (index, cell) in cells.iter().enumerate() {
            let (volume, centroid) = (volumes[index], self.lattice.centroid(index));
            for sum in cell.corners.map(|control| control as usize) {
                let (all, stress, moment) = &mut sums[sum];
                (*all, *stress, *moment) =
                    (*all + volume, *stress + states[index][0] * volume, *moment + centroid * volume);
            }
        }
        // The most matter that any control point beside each has.
        let mut fullest = vec![0.0_f64; sums.len()];
        for corners in cells.iter().map(|cell| cell.corners.map(|control| control as usize)) {
            let most = corners.iter().map(|&it| sums[it].0).fold(0.0, f64::max);
            corners.into_iter().for_each(|it| fullest[it] = fullest[it].max(most));
        }
        // At the edge of a rigid pin, stress grows without bound as cells shrink.
        let (stress, mut overloaded) = (self.strength, Vec::new());
        for (control, &(own, sum, moment)) in self.controls().zip(&sums).filter(|it| !self.is_pinned(it.0)) {
            // Slivers are shaken about, and do not decide by themselves. A limb is no sliver, however thin.
            let volume = own.max(self.lattice.grid.spacing.element_product().min(fullest[control as usize]));
            // No eigenvalue is greater than the norm.
            let may_be_worse = (sum * sum).diagonal().element_sum() > (stress * volume).powi(2);
            if let Some((highest, _)) = may_be_worse.then(|| principal(sum / volume)).filter(|it| it.0 > stress) {
                overloaded.push((highest, control, moment / own));
            }
        }
        overloaded.sort_by(|a, b| b.0.total_cmp(&a.0));
        if overloaded.first().is_none_or(|worst| self.overloads.first().is_some_and(|it| it.stress >= worst.0)) {
            return;
        }
        self.overloads.clear();
        let reach = TEAR_NEIGHBOURHOOD * self.lattice.grid.spacing.max_element();
        while let Some(&(stress, control, point)) = overloaded.first().filter(|_| self.overloads.len() < CANDIDATES) {
            let position = self.origin + self.position(control).as_dvec3();
            self.overloads.push(Overload { stress, position, cut: self.tear_at(point, states) });
            overloaded.retain(|it| it.2.distance(point) > reach);
        }
    }

    /// The tear that starts at a `point` of its rest shape, in m.
    ///
    /// It passes pins by if it can, since what it cut off them would tear again at once. At the corner of a wide pin, the
    /// stress near by would lead it into that. It then follows the stress further round, as a crack along a clamp does.
    fn tear_at(&self, point: DVec3, states: &[[DMat3; 2]]) -> Cut {
        let (Lattice { grid, points, cells, .. }, volumes) = (&self.lattice, &self.field.volumes);
        let near = |widening: f64| {
            let reach = widening * TEAR_NEIGHBOURHOOD * grid.spacing.max_element();
            (0..cells.len()).filter(move |&cell| self.lattice.centroid(cell).distance(point) < reach)
        };
        let normals = WIDENINGS.map(|widening| {
            let [mean, deformation] =
                [0, 1].map(|part| near(widening).map(|cell| states[cell][part] * volumes[cell]).sum::<DMat3>());
            (deformation.transpose() * principal(mean).1).normalize_or(DVec3::X)
        });
        let pinned = self.controls().filter(|&it| self.is_pinned(it)).map(|it| grid.point(points[it as usize]));
        let pinned = Vec::from_iter(pinned);
        let clear_of_pins = |normal: DVec3, margin: f64| {
            let side = (grid.spacing * normal).length();
            let height = |place: DVec3| (place - point).dot(normal) / side;
            let mut shifts = (0..=2 * MOST_SHIFT).flat_map(|step| [0.5, -0.5].map(|way| way * f64::from(step)));
            let is_inside = |shift: f64| near(1.0).any(|cell| height(self.lattice.centroid(cell)) / shift > 1.0);
            // A cell that it runs through would hold both sides if it had a pinned corner.
            let clearance = 1.0 + margin * (grid.spacing.dot(normal.abs()) / side - 1.0 + 2.0 * ROUGHNESS);
            let is_clear =
                |&shift: &f64| pinned.iter().all(|&it| (height(it) - shift).abs() > clearance) && is_inside(shift);
            shifts.find(is_clear).map(|shift| (point + normal * side * shift, normal))
        };
        // It leaves room for its slant and its waves too, unless the pins are too close for that.
        let ways = normals.into_iter().filter(|it| it.dot(normals[0]).abs() > FRAC_1_SQRT_2);
        let found = [1.0, 0.0].into_iter().cartesian_product(ways).find_map(|(margin, way)| clear_of_pins(way, margin));
        let (point, normal) = found.unwrap_or((point, normals[0]));
        Cut { point, normal, blade: None }
    }
}
