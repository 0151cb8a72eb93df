//! Rigid cells that shrink, joined by a spring at each facet (Bolander and Saito, "Fracture Analyses Using Spring
//! Networks with Random Geometry", 1998).
//!
//! A spring is as stiff in shear as along its normal: `modulus * area / length`. On Voronoi cells an even strain then
//! loads every facet exactly as it would a solid, whatever their shapes. The price is a Poisson's ratio of 0.
//!
//! One law serves whole bonds, broken ones and those to the ground: the force grows with the parting up to the bond's
//! *grip*, which is endless, zero, or that at which the ground slips. Pressed shut, all are fully stiff along the normal.

use std::ops::Range;

use glam::Vec3A;

use super::condition::Condition;
use super::cracks::Cracks;
use super::fan::{Facets, Fan, Points, Screws, TWISTING};
use super::network::{Bond, Network};
use super::screw::{Mount, Screw};
use crate::compute::{LANES, Lanes, Real, V3};

/// The share of its stiffness that a broken bond keeps, which holds a loose piece in the middle of its socket.
const TETHER: f32 = 1e-4;
/// The ground slips under this share of the stress that would crack the clay on it.
const GRIP: f32 = 0.2;
/// A bond bears this many times more shear than tension.
const SHEAR: f32 = 2.0;
/// Holds each cell back during one solve, so that a body which nothing holds has an answer too.
pub(super) const DAMPING: f32 = 1e-5;

/// How far a bond's second side has moved from its first.
#[inline]
pub(super) fn parting(network: &Network, conditions: &[Condition], motions: &[Screw], bond: &Bond) -> Vec3A {
    let side = |cell: usize| conditions[cell].carry(motions[cell], bond.center - network.centers[cell]);
    side(bond.cells[1] as usize) - side(bond.cells[0] as usize)
}

/// How wide a bond has opened; negative if it is pressed.
pub(super) fn gap(network: &Network, conditions: &[Condition], motions: &[Screw], bond: u32) -> f32 {
    let bond = &network.bonds[bond as usize];
    parting(network, conditions, motions, bond).dot(bond.normal)
}

/// That of a bond to the ground.
pub(super) fn ground_grip(bond: &Bond) -> f32 {
    GRIP * bond.length
}

/// The share of its whole stiffness that a bond has, in clay of some `frailty`, given the square of its parting.
#[inline(always)]
pub(super) fn holding<R: Real>(grip: R, frailty: f32, square: R) -> R {
    (grip / (square.root() * (frailty * frailty) + 1e-20)).at_least(grip.constant(TETHER)).at_most(grip.constant(1.0))
}

/// The parting that counts against a bond, given its part along the normal and the square of it all.
#[inline(always)]
pub(super) fn straining<R: Real>(opening: R, square: R) -> R {
    let zero = opening.constant(0.0);
    let (tension, shear) = (opening.at_least(zero), (square - opening * opening).at_least(zero));
    (tension * tension + shear * (SHEAR * SHEAR).recip()).root()
}

/// What multiplies [`straining`] and its cells' frailties to give a bond's load. It breaks above 1.
pub(super) fn weakness(network: &Network, cracks: &Cracks, index: u32) -> f32 {
    let bond = &network.bonds[index as usize];
    let strength = bond.strength * if cracks.is_tip(index) { cracks.tip_strength } else { 1.0 };
    if cracks.is_broken(index) { 0.0 } else { (bond.length * strength).recip() }
}

pub(super) struct Springs {
    /// Each cell's, and last the ground's.
    pub conditions: Vec<Condition>,
    /// Cell after cell, with the springs in the order of the network's links.
    pub fans: Vec<Fan>,
    pub facets: Vec<Facets>,
    /// Whether any spring of each fan is pressed shut.
    pub is_pressed: Vec<bool>,
    pub first_fans: Vec<u32>,
    /// How each cell yields.
    pub mounts: Vec<Mount>,
    /// The load on each cell that is not balanced, and last that on the ground.
    pub residuals: Vec<Screw>,
}

impl Springs {
    pub fn new(network: &Network, cracks: &Cracks) -> Self {
        let count = network.cell_count();
        let all = (0..count).map(|cell| network.range(cell).len().div_ceil(LANES)).sum();
        let (mut fans, mut all_facets, mut first_fans) = (Vec::with_capacity(all), Vec::with_capacity(all), vec![0]);
        for cell in 0..count {
            for links in network.links[network.range(cell)].chunks(LANES) {
                let (mut fan, mut facets) = (Fan { others: [cell as u32; LANES], ..Fan::default() }, Facets::default());
                for (lane, link) in links.iter().enumerate() {
                    let bond = &network.bonds[link.bond as usize];
                    let (is_first, is_ground) = (bond.cells[0] as usize == cell, link.other == network.ground());
                    for axis in 0..3 {
                        fan.arm[axis].0[lane] = (bond.center - network.centers[cell])[axis];
                        fan.far_arm[axis].0[lane] = (bond.center - network.centers[link.other as usize])[axis];
                        facets.normal[axis].0[lane] = if is_first { bond.normal[axis] } else { -bond.normal[axis] };
                    }
                    fan.others[lane] = link.other;
                    // A bond has the mean of its sides' moduli, and the ground has none.
                    facets.shape.0[lane] = bond.area / bond.length * if is_ground { 2.0 } else { 1.0 };
                    facets.grip.0[lane] = if is_ground { ground_grip(bond) } else { f32::MAX };
                    facets.weakness.0[lane] = if is_first { weakness(network, cracks, link.bond) } else { 0.0 };
                }
                fans.push(fan);
                all_facets.push(facets);
            }
            first_fans.push(fans.len() as u32);
        }
        let (mounts, residuals) = (vec![Mount::default(); count], vec![Screw::ZERO; count + 1]);
        Self {
            conditions: Vec::new(),
            fans,
            facets: all_facets,
            is_pressed: vec![false; all],
            first_fans,
            mounts,
            residuals,
        }
    }

    /// Where a cell's fans lie.
    #[inline(always)]
    pub fn range(&self, cell: usize) -> Range<usize> {
        self.first_fans[cell] as usize..self.first_fans[cell + 1] as usize
    }

    /// A fan's facets, if any is pressed shut.
    #[inline(always)]
    pub fn pressed(&self, fan: usize) -> Option<&Facets> {
        if self.is_pressed[fan] { Some(&self.facets[fan]) } else { None }
    }

    /// The fan and the lane in which a cell has a bond.
    fn seat(&self, network: &Network, cell: u32, bond: u32) -> Option<(usize, usize)> {
        let links = (cell != network.ground()).then(|| &network.links[network.range(cell as usize)])?;
        let index = links.iter().position(|link| link.bond == bond)?;
        Some((self.range(cell as usize).start + index / LANES, index % LANES))
    }

    /// Takes note that a bond has broken, and of the tips that this has made and unmade.
    pub fn sever(&mut self, network: &Network, cracks: &Cracks, broken: u32) {
        for cell in network.bonds[broken as usize].cells {
            if let Some((fan, lane)) = self.seat(network, cell, broken) {
                self.facets[fan].grip.0[lane] = 0.0;
            }
        }
        for bond in cracks.round(broken).flatten().filter(|&bond| bond != broken).chain([broken]) {
            if let Some((fan, lane)) = self.seat(network, network.bonds[bond as usize].cells[0], bond) {
                self.facets[fan].weakness.0[lane] = weakness(network, cracks, bond);
            }
        }
    }

    /// Brings the stiffness of one bond that has broken or slipped up to date, and its cells' residuals with it.
    pub fn retune(&mut self, network: &Network, motions: &[Screw], index: u32) {
        let bond = &network.bonds[index as usize];
        let ([a, b], parting) =
            (bond.cells.map(|cell| cell as usize), parting(network, &self.conditions, motions, bond));
        let (opening, turn) = (parting.dot(bond.normal), motions[b].angular - motions[a].angular);
        for (cell, way) in [(a, 1.0), (b, -1.0)] {
            let Some((fan, lane)) = self.seat(network, cell as u32, index) else { continue };
            let facets = &mut self.facets[fan];
            let whole = facets.shape.0[lane] * ((self.conditions[a].modulus + self.conditions[b].modulus) * 0.5);
            let stiffness = whole * holding(facets.grip.0[lane], self.conditions[a].frailty, parting.length_squared());
            let pressing = if opening < 0.0 { whole - stiffness } else { 0.0 };
            let stiffer = stiffness - std::mem::replace(&mut self.fans[fan].stiffness.0[lane], stiffness);
            let harder = pressing - std::mem::replace(&mut facets.pressing.0[lane], pressing);
            self.is_pressed[fan] |= pressing > 0.0;
            let linear = parting * stiffer + bond.normal * (opening * harder);
            let change = Screw { linear, angular: turn * (stiffer * TWISTING) } * way;
            self.residuals[cell] += change.load_from(bond.center - network.centers[cell]);
        }
    }

    /// The load that would hold a cell in the small `motions` of all cells: its row of the stiffness matrix, applied.
    #[inline(always)]
    pub fn resist<L: Lanes>(&self, lanes: L, motions: &[Screw], cell: usize) -> Screw {
        let (own, mut sums) = (Screws::splat(lanes, motions[cell]), Points::default());
        for lane in lanes.starts() {
            let mut sum = Screws::splat(lanes, Screw::ZERO);
            for index in self.range(cell) {
                let fan = &self.fans[index];
                let (arm, other) = (V3::load(lanes, &fan.arm, lane), Screws::gather(lanes, motions, &fan.others, lane));
                let parting = other.at(V3::load(lanes, &fan.far_arm, lane)) - own.at(arm);
                sum = sum
                    .add_load(fan.pull((lanes, lane), self.pressed(index), parting, other.angular - own.angular), arm);
            }
            sum.store(lanes, &mut sums, lane);
        }
        motions[cell] * DAMPING - sums.total()
    }
}
