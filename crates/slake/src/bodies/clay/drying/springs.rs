//! The rigid-body-spring network: rigid cells that shrink, joined by a spring at each facet (Bolander and Saito,
//! "Fracture Analyses Using Spring Networks with Random Geometry", 1998).
//!
//! A spring is as stiff in shear as along its normal: `modulus * area / length`. On Voronoi cells a uniform strain then
//! loads every facet exactly as it would a solid, whatever their shapes. The price is a Poisson's ratio of 0.
//!
//! One law serves whole bonds, broken ones and those to the ground. The force grows with the separation up to the
//! bond's *slip limit*, which is infinite, zero, or that at which the ground slips. A bond that is pressed shut has its
//! full stiffness along the normal in all three cases. Under a layer that curls, the ground's limit falls evenly to zero as
//! the base lifts. It keeps no memory, so a flake that swells flat sticks again.

use std::ops::Range;

use glam::Vec3A;
use slake_geometry::solid::cells::Cells;

use super::batch::{ROTATIONAL_STIFFNESS, SpatialArray, SpatialLanes, SpringBatch, SpringDetails};
use super::cracks::{self, Cracks};
use super::material::CellMaterial;
use super::network::{Bond, Neighbor, Network};
use super::spatial::{Compliance, Twist, Wrench};
use crate::compute::{LANES, Lanes, Real, V3};

/// The share of its stiffness that a broken bond keeps, which holds a loose piece in the middle of its socket.
const RESIDUAL_STIFFNESS: f32 = 1e-4;
/// The ground slips under this share of the stress that would crack the clay on it.
const SLIP_STRENGTH: f32 = 0.2;
/// A bond bears this many times more shear than tension.
const SHEAR_RATIO: f32 = 2.0;
/// A weak spring on each cell during a solve, which keeps the matrix regular for a body that nothing holds.
pub(super) const REGULARIZATION: f32 = 1e-5;

/// How far a bond's second side has moved from its first, in cells.
#[inline]
pub(super) fn separation(network: &Network, materials: &[CellMaterial], twists: &[Twist], bond: &Bond) -> Vec3A {
    let side = |cell: usize| materials[cell].displacement(twists[cell], bond.center - network.centers[cell]);
    side(bond.cells[1] as usize) - side(bond.cells[0] as usize)
}

/// How wide a bond has opened, in cells. It is negative if the bond is pressed shut.
pub(super) fn gap(network: &Network, materials: &[CellMaterial], twists: &[Twist], bond: u32) -> f32 {
    let bond = &network.bonds[bond as usize];
    separation(network, materials, twists, bond).dot(bond.normal)
}

/// The slip limit of a bond to the ground.
pub(super) fn ground_slip_limit(bond: &Bond) -> f32 {
    SLIP_STRENGTH * bond.length
}

/// A bond's secant stiffness as a share of its intact stiffness, given the `square` of its separation, and the share by
/// which it has `peeled` if it is to the ground.
#[inline(always)]
pub(super) fn secant_factor<R: Real>(slip_limit: R, fragility: f32, square: R, peeled: R) -> R {
    // No bond to the ground has a limit above 1, and a whole bond's is too large to feel this.
    let loss = slip_limit.at_most(peeled.constant(1.0)) * peeled.at_least(peeled.constant(0.0));
    let factor = (slip_limit - loss) / (square.root() * (fragility * fragility) + 1e-20);
    factor.at_least(factor.constant(RESIDUAL_STIFFNESS)).at_most(factor.constant(1.0))
}

/// The mixed-mode opening that counts against a bond, given its normal `opening` and the `square` of its separation.
#[inline(always)]
pub(super) fn effective_opening<R: Real>(opening: R, square: R) -> R {
    let zero = opening.constant(0.0);
    let (tension, shear) = (opening.at_least(zero), (square - opening * opening).at_least(zero));
    (tension * tension + shear * (SHEAR_RATIO * SHEAR_RATIO).recip()).root()
}

/// A bond's load is this, times its [`effective_opening`], times the fragility of both cells. It breaks above 1.
pub(super) fn load_factor(network: &Network, cracks: &Cracks, index: u32) -> f32 {
    let bond = &network.bonds[index as usize];
    let strength = bond.strength * if cracks.is_tip(index) { cracks.tip_strength } else { 1.0 };
    if cracks.is_broken(index) { 0.0 } else { (bond.length * strength).recip() }
}

pub(super) struct Springs {
    /// Each cell's material, and last the ground's.
    pub materials: Vec<CellMaterial>,
    /// Cell after cell, with the springs in the order of the network's neighbours.
    pub batches: Vec<SpringBatch>,
    pub details: Vec<SpringDetails>,
    /// Whether any spring of each batch is pressed shut.
    pub is_pressed: Vec<bool>,
    pub first_batches: Vec<u32>,
    /// The inverse of each cell's diagonal block of the stiffness matrix.
    pub compliances: Vec<Compliance>,
    /// The unbalanced wrench on each cell, and last that on the ground.
    pub residuals: Vec<Wrench>,
}

impl Springs {
    pub fn new(network: &Network, cracks: &Cracks) -> Self {
        let count = network.cell_count();
        let total = (0..count).map(|cell| network.range(cell).len().div_ceil(LANES)).sum();
        let mut springs = Self {
            batches: Vec::with_capacity(total),
            details: Vec::with_capacity(total),
            is_pressed: vec![false; total],
            first_batches: vec![0],
            compliances: vec![Compliance::default(); count],
            residuals: vec![Wrench::ZERO; count + 1],
            materials: Vec::new(),
        };
        for cell in 0..count {
            for neighbors in network.neighbors_of(cell).chunks(LANES) {
                let mut batch = SpringBatch { others: [cell as u32; LANES], ..SpringBatch::default() };
                let mut details = SpringDetails::default();
                for (lane, &Neighbor { other, bond: index }) in neighbors.iter().enumerate() {
                    let bond = &network.bonds[index as usize];
                    let (is_first, is_ground) = (bond.cells[0] as usize == cell, other == network.ground());
                    for axis in 0..3 {
                        batch.arm[axis].0[lane] = (bond.center - network.centers[cell])[axis];
                        batch.far_arm[axis].0[lane] = (bond.center - network.centers[other as usize])[axis];
                        details.normal[axis].0[lane] = if is_first { bond.normal[axis] } else { -bond.normal[axis] };
                    }
                    batch.others[lane] = other;
                    // A bond has the mean of its sides' moduli, and the ground has none.
                    details.shape_factor.0[lane] = bond.area / bond.length * if is_ground { 2.0 } else { 1.0 };
                    details.slip_limit.0[lane] = if is_ground { ground_slip_limit(bond) } else { f32::MAX };
                    details.load_factor.0[lane] = if is_first { load_factor(network, cracks, index) } else { 0.0 };
                }
                springs.batches.push(batch);
                springs.details.push(details);
            }
            springs.first_batches.push(springs.batches.len() as u32);
        }
        springs
    }

    /// Where a cell's batches lie.
    #[inline(always)]
    pub fn range(&self, cell: usize) -> Range<usize> {
        self.first_batches[cell] as usize..self.first_batches[cell + 1] as usize
    }

    /// A batch's details, if any of its springs is pressed shut.
    #[inline(always)]
    pub fn pressed(&self, batch: usize) -> Option<&SpringDetails> {
        if self.is_pressed[batch] { Some(&self.details[batch]) } else { None }
    }

    /// The batch and the lane in which a cell has a bond.
    fn locate(&self, network: &Network, cell: u32, bond: u32) -> Option<(usize, usize)> {
        let neighbors = (cell != network.ground()).then(|| network.neighbors_of(cell as usize))?;
        let index = neighbors.iter().position(|neighbor| neighbor.bond == bond)?;
        Some((self.range(cell as usize).start + index / LANES, index % LANES))
    }

    /// Takes note that a bond between two of the `cells` has broken, and of the tips that this has made and unmade.
    pub fn sever(&mut self, cells: &Cells, network: &Network, cracks: &Cracks, broken: u32) {
        for cell in network.bonds[broken as usize].cells {
            if let Some((batch, lane)) = self.locate(network, cell, broken) {
                self.details[batch].slip_limit.0[lane] = 0.0;
            }
        }
        for bond in cracks::edges(cells, broken).flatten().filter(|&bond| bond != broken).chain([broken]) {
            if let Some((batch, lane)) = self.locate(network, network.bonds[bond as usize].cells[0], bond) {
                self.details[batch].load_factor.0[lane] = load_factor(network, cracks, bond);
            }
        }
    }

    /// Brings the stiffness of one bond that has broken or slipped up to date, and its cells' residuals with it.
    pub fn update_bond(&mut self, network: &Network, twists: &[Twist], index: u32) {
        let bond = &network.bonds[index as usize];
        let [a, b] = bond.cells.map(|cell| cell as usize);
        let separation = separation(network, &self.materials, twists, bond);
        let (first, modulus) = (self.materials[a], (self.materials[a].modulus + self.materials[b].modulus) * 0.5);
        let (opening, turn) = (separation.dot(bond.normal), twists[b].angular - twists[a].angular);
        for (cell, sign) in [(a, 1.0), (b, -1.0)] {
            let Some((batch, lane)) = self.locate(network, cell as u32, index) else { continue };
            let details = &mut self.details[batch];
            let intact = details.shape_factor.0[lane] * modulus;
            let (square, peeled) = (separation.length_squared(), opening * first.peeling);
            let stiffness = intact * secant_factor(details.slip_limit.0[lane], first.fragility, square, peeled);
            let contact = if opening < 0.0 { intact - stiffness } else { 0.0 };
            let stiffer = stiffness - std::mem::replace(&mut self.batches[batch].stiffness.0[lane], stiffness);
            let harder = contact - std::mem::replace(&mut details.contact.0[lane], contact);
            self.is_pressed[batch] |= contact > 0.0;
            let linear = separation * stiffer + bond.normal * (opening * harder);
            let change = Wrench { linear, angular: turn * (stiffer * ROTATIONAL_STIFFNESS) } * sign;
            self.residuals[cell] += change.wrench_from(bond.center - network.centers[cell]);
        }
    }

    /// Multiplies one cell's rows of the stiffness matrix by the `twists` of all cells.
    #[inline(always)]
    pub fn apply_stiffness<L: Lanes>(&self, lanes: L, twists: &[Twist], cell: usize) -> Wrench {
        let (own, mut sums) = (SpatialLanes::splat(lanes, twists[cell]), SpatialArray::default());
        for lane in lanes.starts() {
            let mut sum = SpatialLanes::splat(lanes, Wrench::ZERO);
            for index in self.range(cell) {
                let batch = &self.batches[index];
                let arm = V3::load(lanes, &batch.arm, lane);
                let other = SpatialLanes::gather(lanes, twists, &batch.others, lane);
                let separation = other.at(V3::load(lanes, &batch.far_arm, lane)) - own.at(arm);
                let turn = other.angular - own.angular;
                sum = sum.add_wrench(batch.wrenches((lanes, lane), self.pressed(index), separation, turn), arm);
            }
            sum.store(lanes, &mut sums, lane);
        }
        twists[cell] * REGULARIZATION - sums.total()
    }
}
