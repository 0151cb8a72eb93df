//! One pass over all springs, which sets their stiffness, sums the load on each cell and finds the overloaded bonds.

use glam::{Vec3A, Vec4};

use super::Crew;
use super::blocks::{BLOCK, each_block};
use super::condition::Condition;
use super::fan::{Facets, Fan, Points, Screws, TWISTING, total};
use super::network::Network;
use super::screw::{Moments, Mount, Screw};
use super::springs::{DAMPING, Springs, holding, straining};
use crate::compute::{Kernel, LANES, Lanes, Real, Row, V3};

/// A bond whose load is above 1. They are ordered by load, as the bits of a positive float are.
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

/// Brings `springs` up to date with the cells' `motions`, and returns the overloaded bonds.
pub(super) fn survey(network: &Network, springs: &mut Springs, motions: &[Screw], crew: &mut Crew) -> Vec<Overload> {
    let Springs { conditions, fans, facets, is_pressed, first_fans, mounts, residuals } = springs;
    let (mut fans, mut facets, mut is_pressed) = (&mut fans[..], &mut facets[..], &mut is_pressed[..]);
    let cells = mounts.chunks_mut(BLOCK).zip(residuals.chunks_mut(BLOCK)).zip((0..).step_by(BLOCK));
    let blocks = cells.map(|((mounts, residuals), first)| {
        let first_fans = &first_fans[first..=first + mounts.len()];
        let count = ..(first_fans[mounts.len()] - first_fans[0]) as usize;
        Block {
            network,
            conditions,
            motions,
            first,
            first_fans,
            fans: fans.split_off_mut(count).unwrap_or_default(),
            facets: facets.split_off_mut(count).unwrap_or_default(),
            is_pressed: is_pressed.split_off_mut(count).unwrap_or_default(),
            mounts,
            residuals,
            overloads: Vec::new(),
        }
    });
    let width = crew.width;
    let found = each_block(crew.pool, blocks, |_, mut block| {
        width.run(&mut block);
        block.overloads
    });
    found.flatten().collect()
}

struct Block<'a> {
    network: &'a Network,
    conditions: &'a [Condition],
    motions: &'a [Screw],
    /// Its first cell. What follows is the block's own part of each list.
    first: usize,
    first_fans: &'a [u32],
    fans: &'a mut [Fan],
    facets: &'a mut [Facets],
    is_pressed: &'a mut [bool],
    mounts: &'a mut [Mount],
    residuals: &'a mut [Screw],
    overloads: Vec<Overload>,
}

impl Kernel for &mut Block<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.is_pressed.fill(false);
        for index in 0..self.mounts.len() {
            let fans = [index, index + 1].map(|end| (self.first_fans[end] - self.first_fans[0]) as usize);
            self.residuals[index] = self.tune(lanes, self.first + index, fans);
            self.mounts[index] = self.mount(lanes, fans);
        }
    }
}

impl Block<'_> {
    /// Sets the stiffness of a cell's fans, and returns the load that they put on it.
    #[inline(always)]
    fn tune<L: Lanes>(&mut self, lanes: L, cell: usize, [start, end]: [usize; 2]) -> Screw {
        let (own, motion, zero) = (self.conditions[cell], Screws::splat(lanes, self.motions[cell]), lanes.splat(0.0));
        let mut sums = Points::default();
        for lane in lanes.starts() {
            let mut sum = Screws::splat(lanes, Screw::ZERO);
            for index in start..end {
                let (fan, facets) = (&mut self.fans[index], &mut self.facets[index]);
                let mut others = [Vec4::ZERO; LANES];
                for (point, &other) in others.iter_mut().zip(&fan.others) {
                    let Condition { shrinkage, modulus, frailty } = self.conditions[other as usize];
                    *point = Vec4::new(shrinkage, modulus, frailty, 0.0);
                }
                let V3 { x: shrinkage, y: modulus, z: frailty } = lanes.load_points(&others, lane);
                let (arm, far_arm) = (V3::load(lanes, &fan.arm, lane), V3::load(lanes, &fan.far_arm, lane));
                let other = Screws::gather(lanes, self.motions, &fan.others, lane);
                let parting =
                    (other.at(far_arm) - far_arm * shrinkage) - (motion.at(arm) - arm * lanes.splat(own.shrinkage));
                let (opening, square) = (parting.dot(V3::load(lanes, &facets.normal, lane)), parting.dot(parting));

                let whole = lanes.load(&facets.shape, lane) * ((modulus + own.modulus) * 0.5);
                let stiffness = whole * holding(lanes.load(&facets.grip, lane), own.frailty, square);
                let pressing = opening.if_below(zero, whole - stiffness, zero);
                lanes.store(stiffness, &mut fan.stiffness, lane);
                lanes.store(pressing, &mut facets.pressing, lane);
                self.is_pressed[index] |= pressing.any_above(zero);
                sum = sum.add_load(fan.pull((lanes, lane), Some(facets), parting, other.angular - motion.angular), arm);

                let load = straining(opening, square) * lanes.load(&facets.weakness, lane) * (frailty * own.frailty);
                if load.any_above(lanes.splat(1.0)) {
                    let mut loads = Row::default();
                    lanes.store(load, &mut loads, lane);
                    let links = &self.network.links[self.network.range(cell)][(index - start) * LANES..];
                    self.overloads
                        .extend(links.iter().zip(loads.0).filter_map(|(link, load)| Overload::new(link.bond, load)));
                }
            }
            sum.store(lanes, &mut sums, lane);
        }
        sums.total()
    }

    /// How a cell yields. A pressed crack counts as stiff in every direction, which errs on the safe side.
    #[inline(always)]
    fn mount<L: Lanes>(&self, lanes: L, [start, end]: [usize; 2]) -> Mount {
        let mut sums = [[Vec4::ZERO; LANES]; 4];
        for lane in lanes.starts() {
            let [mut plain, mut first, mut squares, mut products] = [V3::splat(lanes, glam::Vec3::ZERO); 4];
            for (fan, facets) in self.fans[start..end].iter().zip(&self.facets[start..end]) {
                let (arm, stiffness) = (V3::load(lanes, &fan.arm, lane), lanes.load(&fan.stiffness, lane));
                let firmness = stiffness + lanes.load(&facets.pressing, lane);
                let V3 { x, y, z } = arm * firmness;
                plain = V3::new(plain.x + firmness, plain.y + stiffness, plain.z);
                first = first + V3::new(x, y, z);
                squares = squares + V3::new(x * arm.x, y * arm.y, z * arm.z);
                products = products + V3::new(x * arm.y, y * arm.z, z * arm.x);
            }
            for (sum, points) in [plain, first, squares, products].into_iter().zip(&mut sums) {
                lanes.store_points(sum, points, lane);
            }
        }
        let (plain, first, squares, products) = (total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3]));
        let mut moments = Moments { stiffness: plain.x, twisting: plain.y * TWISTING, first, squares, products };
        moments.add(Vec3A::ZERO, DAMPING, DAMPING);
        moments.mount()
    }
}
