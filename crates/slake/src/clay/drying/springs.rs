//! Rigid cells that shrink, joined by a spring at each facet (Bolander and Saito, "Fracture Analyses Using Spring
//! Networks with Random Geometry", 1998).
//!
//! A spring is as stiff in shear as along its normal: `modulus * area / length`. On Voronoi cells an even strain then
//! loads every facet exactly as it would a solid, whatever their shapes, so the cells steer no crack. The price is a
//! Poisson's ratio of 0.

use glam::{Vec3A, Vec4};

use super::cracks::Cracks;
use super::network::{Bond, Network};
use super::screw::{Moments, Mount, Screw};
use crate::scene::Paste;

/// The share of its stiffness that a broken bond keeps, which holds a loose piece in the middle of its socket.
const TETHER: f32 = 1e-4;
/// The ground slips under this share of the stress that would crack the clay on it.
const GRIP: f32 = 0.2;
/// Holds each cell back during one solve, so that a body which nothing holds has an answer too.
pub(super) const DAMPING: f32 = 1e-5;

/// What its moisture makes of a cell.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    /// The share of its first length that it has lost.
    pub shrinkage: f32,
    /// Relative to that of damp clay.
    pub modulus: f32,
    /// One over the root of the failure strain, so that a product gives a bond the geometric mean of its cells'.
    pub frailty: f32,
}

impl Condition {
    pub const GROUND: Self = Self { shrinkage: 0.0, modulus: 0.0, frailty: 0.0 };

    /// `rest` is its shrinkage at the start, and `reference` the stiffness of damp clay, in Pa.
    pub fn new(paste: &Paste, moisture: f64, rest: f32, reference: f64) -> Self {
        Self {
            shrinkage: (paste.shrinkage.at(moisture) as f32 - rest) / (1.0 - rest),
            modulus: (paste.stiffness.at(moisture) / reference) as f32,
            frailty: (paste.failure_strain.at(moisture) as f32).sqrt().recip(),
        }
    }

    /// How far the point at `arm` from the seed has gone, in a cell that has made this `motion`.
    #[inline]
    pub fn carry(self, motion: Screw, arm: Vec3A) -> Vec3A {
        motion.at(arm) - arm * self.shrinkage
    }
}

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

/// The share of its stiffness that a bond to the ground has once it has parted by `slip`. Its force has a ceiling.
#[inline]
pub(super) fn adhesion(bond: &Bond, clay: Condition, slip: Vec3A) -> f32 {
    (super::KNOBS[4] * bond.length / (slip.length() * clay.frailty * clay.frailty)).clamp(TETHER, 1.0)
}

/// A bond's spring, as one of its cells sees it. Solvers read nothing else, so it is packed.
#[derive(Clone, Copy)]
pub(super) struct Spring {
    /// From the cell's seed to the facet, and then the stiffness.
    near: Vec4,
    /// From the other cell's seed, and then the stiffness against turning.
    far: Vec4,
    pub other: u32,
    pub bond: u32,
    /// Further stiffness along the normal, where a crack is pressed shut.
    pub pressing: f32,
    /// Area over length.
    shape: f32,
}

impl Spring {
    #[inline]
    pub fn arm(&self) -> Vec3A {
        Vec3A::from_vec4(self.near)
    }

    #[inline]
    pub fn far_arm(&self) -> Vec3A {
        Vec3A::from_vec4(self.far)
    }

    /// The load at the facet when the other side has moved away by `parting` and turned by `turn`.
    #[inline]
    pub fn pull(&self, bonds: &[Bond], parting: Vec3A, turn: Vec3A) -> Screw {
        let mut linear = parting * self.near.w;
        if self.pressing > 0.0 {
            let normal = bonds[self.bond as usize].normal;
            linear += normal * (self.pressing * parting.dot(normal));
        }
        Screw { linear, angular: turn * self.far.w }
    }

    /// Adds it to the `moments` of a body from whose centre the cell's seed lies at `offset`.
    #[inline]
    pub fn hold(&self, moments: &mut Moments, offset: Vec3A) {
        moments.add(offset + self.arm(), self.near.w + self.pressing, self.far.w);
    }
}

pub(super) struct Springs {
    /// Each cell's, and last the ground's.
    pub conditions: Vec<Condition>,
    /// One for each link of the network.
    pub all: Vec<Spring>,
    /// How each cell yields.
    pub mounts: Vec<Mount>,
}

impl Springs {
    pub fn new(network: &Network) -> Self {
        let mut all = Vec::with_capacity(network.links.len());
        for cell in 0..network.cell_count() {
            all.extend(network.links[network.range(cell)].iter().map(|link| {
                let Bond { center, area, length, .. } = network.bonds[link.bond as usize];
                let [near, far] = [cell, link.other as usize].map(|end| (center - network.centers[end]).extend(0.0));
                Spring { near, far, other: link.other, bond: link.bond, pressing: 0.0, shape: area / length }
            }));
        }
        Self { conditions: Vec::new(), all, mounts: vec![Mount::default(); network.cell_count()] }
    }

    /// The load that would hold a cell in the small `motions` of all cells: its row of the stiffness matrix, applied.
    #[inline]
    pub fn resist(&self, network: &Network, motions: &[Screw], cell: usize) -> Screw {
        let own = motions[cell];
        self.all[network.range(cell)].iter().fold(own * DAMPING, |sum, spring| {
            let other = motions[spring.other as usize];
            let parting = other.at(spring.far_arm()) - own.at(spring.arm());
            sum - spring.pull(&network.bonds, parting, other.angular - own.angular).load_from(spring.arm())
        })
    }
}

/// Sets the stiffness of one cell's `springs`. Returns the load that they put on it, and how it would yield.
#[inline]
pub(super) fn tune(
    (network, cracks, conditions, motions): (&Network, &Cracks, &[Condition], &[Screw]),
    cell: usize,
    springs: &mut [Spring],
) -> (Screw, Mount) {
    let (own, motion) = (conditions[cell], motions[cell]);
    let (mut load, mut moments) = (Screw::ZERO, Moments::default());
    moments.add(Vec3A::ZERO, DAMPING, DAMPING);
    for spring in springs {
        let (other, its_motion) = (conditions[spring.other as usize], motions[spring.other as usize]);
        let parting = other.carry(its_motion, spring.far_arm()) - own.carry(motion, spring.arm());
        let is_ground = spring.other == network.ground();
        let whole = spring.shape * if is_ground { own.modulus } else { 0.5 * (own.modulus + other.modulus) };
        let (mut stiffness, mut pressing) = (whole, 0.0);
        if is_ground || cracks.is_broken(spring.bond) {
            let bond = &network.bonds[spring.bond as usize];
            stiffness *= if is_ground { adhesion(bond, own, parting) } else { TETHER };
            let way = if bond.cells[0] as usize == cell { 1.0 } else { -1.0 };
            pressing = if way * parting.dot(bond.normal) < 0.0 { whole - stiffness } else { 0.0 };
        }
        // A round facet's springs lie at a mean square distance of about a ninth of its area from an axis through it.
        (spring.near.w, spring.far.w, spring.pressing) = (stiffness, stiffness * spring.shape / 9.0, pressing);
        load += spring.pull(&network.bonds, parting, its_motion.angular - motion.angular).load_from(spring.arm());
        spring.hold(&mut moments, Vec3A::ZERO);
    }
    (load, moments.mount())
}
