//! Assembles the linear problem in one pass over all springs. The pass sets each spring's secant stiffness, sums the
//! residual on each cell, inverts each cell's diagonal block, and finds the bonds that are overloaded.

use glam::{Vec3A, Vec4};

use super::batch::{ROTATIONAL_STIFFNESS, SpatialArray, SpatialLanes, SpringBatch, SpringDetails, total};
use super::material::CellMaterial;
use super::network::{CHUNK, Network, chunks};
use super::spatial::{Compliance, StiffnessMoments, Twist, Wrench};
use super::springs::{REGULARIZATION, Springs, effective_opening, secant_factor};
use crate::bodies::clay::executor::{Executor, parallel_map};
use crate::compute::{Kernel, LANES, Lanes, Real, Row, V3};

/// A bond whose load is above 1. Overloads sort by load, because the bits of positive floats do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Overload {
    bits: u32,
    pub bond: u32,
}

impl Overload {
    pub fn new(bond: u32, load: f32) -> Option<Self> {
        (load > 1.0).then_some(Self { bits: load.to_bits(), bond })
    }

    pub fn load(self) -> f32 {
        f32::from_bits(self.bits)
    }
}

/// Brings `springs` up to date with the cells' `twists`, and returns the overloaded bonds.
pub(super) fn assemble(
    network: &Network,
    springs: &mut Springs,
    twists: &[Twist],
    executor: &mut Executor,
) -> Vec<Overload> {
    let Springs { materials, batches, details, is_pressed, first_batches, compliances, residuals } = springs;
    let (mut batches, mut details, mut is_pressed) = (&mut batches[..], &mut details[..], &mut is_pressed[..]);
    let cells = chunks(compliances).zip(residuals.chunks_mut(CHUNK));
    let jobs = cells.map(|((first, compliances), residuals)| {
        let first_batches = &first_batches[first..=first + compliances.len()];
        let count = ..(first_batches[compliances.len()] - first_batches[0]) as usize;
        Chunk {
            network,
            materials,
            twists,
            first,
            first_batches,
            batches: batches.split_off_mut(count).unwrap_or_default(),
            details: details.split_off_mut(count).unwrap_or_default(),
            is_pressed: is_pressed.split_off_mut(count).unwrap_or_default(),
            compliances,
            residuals,
            overloads: Vec::new(),
        }
    });
    let width = executor.width;
    let found = parallel_map(executor.pool, jobs, |mut chunk| {
        width.run(&mut chunk);
        chunk.overloads
    });
    found.concat()
}

struct Chunk<'a> {
    network: &'a Network,
    materials: &'a [CellMaterial],
    twists: &'a [Twist],
    /// The index of its first cell. The fields that follow are the chunk's own part of each list.
    first: usize,
    first_batches: &'a [u32],
    batches: &'a mut [SpringBatch],
    details: &'a mut [SpringDetails],
    is_pressed: &'a mut [bool],
    compliances: &'a mut [Compliance],
    residuals: &'a mut [Wrench],
    overloads: Vec<Overload>,
}

impl Kernel for &mut Chunk<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.is_pressed.fill(false);
        for index in 0..self.compliances.len() {
            let batches = [index, index + 1].map(|end| (self.first_batches[end] - self.first_batches[0]) as usize);
            self.residuals[index] = self.update_springs(lanes, self.first + index, batches);
            self.compliances[index] = self.compliance(lanes, batches);
        }
    }
}

impl Chunk<'_> {
    /// Sets the stiffness of a cell's springs, and returns the wrench that they put on it.
    #[inline(always)]
    fn update_springs<L: Lanes>(&mut self, lanes: L, cell: usize, [start, end]: [usize; 2]) -> Wrench {
        let (own, twist) = (self.materials[cell], SpatialLanes::splat(lanes, self.twists[cell]));
        let (zero, mut sums) = (lanes.splat(0.0), SpatialArray::default());
        for lane in lanes.starts() {
            let mut sum = SpatialLanes::splat(lanes, Wrench::ZERO);
            for index in start..end {
                let (batch, details) = (&mut self.batches[index], &mut self.details[index]);
                let mut others = [Vec4::ZERO; LANES];
                for (point, &other) in others.iter_mut().zip(&batch.others) {
                    let CellMaterial { shrinkage, modulus, fragility, .. } = self.materials[other as usize];
                    *point = Vec4::new(shrinkage, modulus, fragility, 0.0);
                }
                let V3 { x: shrinkage, y: modulus, z: fragility } = lanes.load_points(&others, lane);
                let (arm, far_arm) = (V3::load(lanes, &batch.arm, lane), V3::load(lanes, &batch.far_arm, lane));
                let other = SpatialLanes::gather(lanes, self.twists, &batch.others, lane);
                let separation =
                    (other.at(far_arm) - far_arm * shrinkage) - (twist.at(arm) - arm * lanes.splat(own.shrinkage));
                let opening = separation.dot(V3::load(lanes, &details.normal, lane));
                let square = separation.dot(separation);

                let intact = lanes.load(&details.shape_factor, lane) * ((modulus + own.modulus) * 0.5);
                let (slip_limit, peeled) = (lanes.load(&details.slip_limit, lane), opening * own.peeling);
                let stiffness = intact * secant_factor(slip_limit, own.fragility, square, peeled);
                let contact = opening.if_below(zero, intact - stiffness, zero);
                lanes.store(stiffness, &mut batch.stiffness, lane);
                lanes.store(contact, &mut details.contact, lane);
                self.is_pressed[index] |= contact.any_above(zero);
                let turn = other.angular - twist.angular;
                sum = sum.add_wrench(batch.wrenches((lanes, lane), Some(details), separation, turn), arm);

                let factor = lanes.load(&details.load_factor, lane);
                let load = effective_opening(opening, square) * factor * (fragility * own.fragility);
                if load.any_above(lanes.splat(1.0)) {
                    let mut loads = Row::default();
                    lanes.store(load, &mut loads, lane);
                    let bonds = self.network.neighbors_of(cell)[(index - start) * LANES..].iter().map(|it| it.bond);
                    self.overloads.extend(bonds.zip(loads.0).filter_map(|(bond, load)| Overload::new(bond, load)));
                }
            }
            sum.store(lanes, &mut sums, lane);
        }
        sums.total()
    }

    /// A cell's compliance. A pressed crack counts as stiff in every direction, which errs on the safe side.
    #[inline(always)]
    fn compliance<L: Lanes>(&self, lanes: L, [start, end]: [usize; 2]) -> Compliance {
        let mut sums = [[Vec4::ZERO; LANES]; 4];
        for lane in lanes.starts() {
            let [mut plain, mut first, mut squares, mut products] = [V3::splat(lanes, glam::Vec3::ZERO); 4];
            for (batch, details) in self.batches[start..end].iter().zip(&self.details[start..end]) {
                let (arm, stiffness) = (V3::load(lanes, &batch.arm, lane), lanes.load(&batch.stiffness, lane));
                let total_stiffness = stiffness + lanes.load(&details.contact, lane);
                let V3 { x, y, z } = arm * total_stiffness;
                plain = V3::new(plain.x + total_stiffness, plain.y + stiffness, plain.z);
                first = first + V3::new(x, y, z);
                squares = squares + V3::new(x * arm.x, y * arm.y, z * arm.z);
                products = products + V3::new(x * arm.y, y * arm.z, z * arm.x);
            }
            for (sum, points) in [plain, first, squares, products].into_iter().zip(&mut sums) {
                lanes.store_points(sum, points, lane);
            }
        }
        let [plain, first, squares, products] = [total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])];
        let (stiffness, rotational) = (plain.x, plain.y * ROTATIONAL_STIFFNESS);
        let mut moments = StiffnessMoments { stiffness, rotational, first, squares, products };
        moments += StiffnessMoments::spring(Vec3A::ZERO, REGULARIZATION, REGULARIZATION);
        moments.compliance()
    }
}
