//! A quick, local answer to one break.
//!
//! Solving the whole body after each break would take hours. Instead only the cells whose load has changed give way,
//! and pass it on to their neighbours (Southwell, "Relaxation Methods in Engineering Science", 1940). What they leave
//! stays in the residuals, for the next whole solve.

use super::fan::{Points, Screws};
use super::network::Network;
use super::screw::Screw;
use super::springs::Springs;
use crate::compute::{Kernel, LANES, Lanes, V3};

/// Cells go this many times as far as their load asks, which spreads a change sooner.
const OVERSHOOT: f32 = 1.3;
/// Cells that may give way after one break.
const MAX_RELAXATIONS: usize = 120;

pub(super) struct Relaxation<'a> {
    pub network: &'a Network,
    pub springs: &'a mut Springs,
    pub motions: &'a mut [Screw],
    /// A cell gives way to a load above this.
    pub heeded: f32,
    /// The cells that are to give way. Afterwards, all that did, in order.
    pub queue: &'a mut Vec<u32>,
    /// For each cell, false. For the ground, which never gives way, true.
    pub is_waiting: &'a mut [bool],
}

impl Kernel for Relaxation<'_> {
    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        self.queue.iter().for_each(|&cell| self.is_waiting[cell as usize] = true);
        let (mut done, mut waiting) = (0, self.queue.len());
        self.queue.resize(MAX_RELAXATIONS + 1, 0);
        while done < waiting {
            let cell = self.queue[done] as usize;
            self.give_way(lanes, cell);
            for link in &self.network.links[self.network.range(cell)] {
                let (other, load) = (link.other as usize, self.springs.residuals[link.other as usize]);
                // Without a branch, which could not be predicted.
                let joins = load.exceeds(self.heeded) & !self.is_waiting[other] & (waiting < MAX_RELAXATIONS);
                self.queue[waiting] = link.other;
                self.is_waiting[other] |= joins;
                waiting += usize::from(joins);
            }
            self.is_waiting[cell] = false;
            done += 1;
        }
        self.queue.truncate(done);
    }
}

impl Relaxation<'_> {
    #[inline(always)]
    fn give_way<L: Lanes>(&mut self, lanes: L, cell: usize) {
        let springs = &mut *self.springs;
        let step = springs.mounts[cell].yield_to(springs.residuals[cell]) * OVERSHOOT;
        self.motions[cell] += step;
        let (motion, zero) = (Screws::splat(lanes, step), Screws::splat(lanes, Screw::ZERO));
        for index in springs.range(cell) {
            let (fan, mut taken, mut passed) = (&springs.fans[index], Points::default(), Points::default());
            for lane in lanes.starts() {
                let arm = V3::load(lanes, &fan.arm, lane);
                let pull = fan.pull((lanes, lane), springs.pressed(index), motion.at(arm), motion.angular);
                zero.add_load(pull, arm).store(lanes, &mut taken, lane);
                zero.add_load(pull, V3::load(lanes, &fan.far_arm, lane)).store(lanes, &mut passed, lane);
            }
            (0..LANES).for_each(|lane| springs.residuals[fan.others[lane] as usize] += passed.get(lane));
            springs.residuals[cell] -= taken.total();
        }
        // A bond to the ground is a cell's last.
        if let Some(foot) =
            self.network.links[self.network.range(cell)].last().filter(|it| it.other == self.network.ground())
        {
            springs.retune(self.network, self.motions, foot.bond);
        }
    }
}
