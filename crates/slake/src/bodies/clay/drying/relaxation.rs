//! A quick, local response to one break.
//!
//! Solving the whole body after each break would take hours. Instead, only the cells whose residual has changed are
//! relaxed, one at a time, and each passes its load on to its neighbours (Southwell, "Relaxation Methods in Engineering
//! Science", 1940). What they leave stays in the residuals for the next global solve.

use super::batch::SpatialLanes;
use super::network::Network;
use super::spatial::{Twist, Wrench};
use super::springs::Springs;
use crate::compute::{Kernel, LANES, Lanes, V3};

/// Cells move this many times as far as their residual asks, which spreads a change sooner.
const OVER_RELAXATION: f32 = 1.3;
/// The most cells that are relaxed after one break.
const MAX_RELAXATIONS: usize = 120;

pub(super) struct Relaxation<'a> {
    pub network: &'a Network,
    pub springs: &'a mut Springs,
    pub twists: &'a mut [Twist],
    /// A cell is relaxed if its residual is above this.
    pub threshold: f32,
    /// The cells to start from. Afterwards it holds all that were relaxed, in order.
    pub queue: Vec<u32>,
    /// False for each cell, before and after. It is true for the ground, which therefore never joins the queue.
    pub is_queued: Vec<bool>,
}

impl Kernel for &mut Relaxation<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.queue.iter().for_each(|&cell| self.is_queued[cell as usize] = true);
        let (mut done, mut queued) = (0, self.queue.len());
        self.queue.resize(MAX_RELAXATIONS + 1, 0);
        while done < queued {
            let cell = self.queue[done] as usize;
            self.relax(lanes, cell);
            for neighbor in self.network.neighbors_of(cell) {
                let (other, residual) = (neighbor.other as usize, self.springs.residuals[neighbor.other as usize]);
                // Without a branch, which could not be predicted.
                let joins = residual.exceeds(self.threshold) & !self.is_queued[other] & (queued < MAX_RELAXATIONS);
                self.queue[queued] = neighbor.other;
                self.is_queued[other] |= joins;
                queued += usize::from(joins);
            }
            self.is_queued[cell] = false;
            done += 1;
        }
        self.queue.truncate(done);
    }
}

impl Relaxation<'_> {
    #[inline(always)]
    fn relax<L: Lanes>(&mut self, lanes: L, cell: usize) {
        let springs = &mut *self.springs;
        let step = springs.compliances[cell].twist_under(springs.residuals[cell]) * OVER_RELAXATION;
        self.twists[cell] += step;
        let (twist, zero) = (SpatialLanes::splat(lanes, step), SpatialLanes::splat(lanes, Wrench::ZERO));
        for index in springs.range(cell) {
            let (batch, (mut taken, mut passed)) = (&springs.batches[index], Default::default());
            for lane in lanes.starts() {
                let arm = V3::load(lanes, &batch.arm, lane);
                let wrenches = batch.wrenches((lanes, lane), springs.pressed(index), twist.at(arm), twist.angular);
                zero.add_wrench(wrenches, arm).store(lanes, &mut taken, lane);
                zero.add_wrench(wrenches, V3::load(lanes, &batch.far_arm, lane)).store(lanes, &mut passed, lane);
            }
            (0..LANES).for_each(|lane| springs.residuals[batch.others[lane] as usize] += passed.get(lane));
            springs.residuals[cell] -= taken.total();
        }
        // A bond to the ground is a cell's last.
        if let Some(base) = self.network.neighbors_of(cell).last().filter(|it| it.other == self.network.ground()) {
            springs.update_bond(self.network, self.twists, base.bond);
        }
    }
}
