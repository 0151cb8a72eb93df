//! Breaks overloaded bonds, the worst first.
//!
//! A real crack's tip concentrates stress within far less than a cell, so a bond at a tip is given a share of its
//! strength. Without that, cracks do not run, and the skin crumbles.
//!
//! Each break unloads the clay beside it and loads the clay ahead, which decides the next. Within a *round*, only
//! the cells near by [answer](super::relax). That is enough to lead a running crack, but it leaves too much stress on
//! the flanks. So a new crack near one that has grown waits for the whole solve that ends the round.

use std::collections::BinaryHeap;

use glam::{IVec3, Vec3A};
use rustc_hash::FxHashSet;

use super::balance::stress_scale;
use super::cracks::{Break, Cracks};
use super::network::Network;
use super::relax::Relaxation;
use super::screw::Screw;
use super::springs::{self, Springs};
use super::survey::Overload;
use crate::compute::SimdWidth;

/// In cells. No crack starts within about this distance of one that has grown in the same round.
const SHIELD: f32 = 10.0;
/// A cell gives way to a load above this share of that which would break it.
const HEEDED: f32 = 0.1;
/// After a break, the tips on so many of the nearest cells are gauged again.
const WATCHED: usize = 24;

/// One round of breaking.
pub(super) struct Round<'a> {
    pub network: &'a Network,
    pub springs: &'a mut Springs,
    pub cracks: &'a mut Cracks,
    pub motions: &'a mut [Screw],
    pub frame: u32,
    pub width: SimdWidth,
}

impl Round<'_> {
    /// Starts from a state of balance with these `overloads`.
    pub fn spread(mut self, mut overloads: Vec<Overload>) {
        overloads.sort_unstable_by(|a, b| b.cmp(a));
        let (tips, starts): (Vec<_>, Vec<_>) = overloads.into_iter().partition(|it| self.cracks.is_tip(it.bond));
        let mut is_waiting: Vec<bool> = (0..=self.network.ground()).map(|cell| cell == self.network.ground()).collect();
        let (heeded, mut disturbed) = (HEEDED * stress_scale(self.springs), FxHashSet::default());
        self.run(tips.into(), heeded, &mut is_waiting, &mut disturbed);
        for start in starts {
            let at = zone(self.network.bonds[start.bond as usize].center);
            if !(0..27).any(|index| disturbed.contains(&(at + IVec3::new(index, index / 3, index / 9) % 3 - 1))) {
                self.run([start].into(), heeded, &mut is_waiting, &mut disturbed);
            }
        }
    }

    /// Breaks the worst of the `candidates` and of the tips that this overloads, until none is left.
    fn run(
        &mut self,
        mut candidates: BinaryHeap<Overload>,
        heeded: f32,
        is_waiting: &mut [bool],
        disturbed: &mut FxHashSet<IVec3>,
    ) {
        let (network, mut queue) = (self.network, Vec::new());
        while let Some(Overload { bond, .. }) = candidates.pop() {
            let Some(now) = self.gauge(bond) else { continue };
            if candidates.peek().is_some_and(|&next| next > now) {
                candidates.push(now);
                continue;
            }
            self.cracks.add(Break { bond, frame: self.frame });
            self.springs.sever(network, self.cracks, bond);
            self.springs.retune(network, self.motions, bond);
            disturbed.insert(zone(network.bonds[bond as usize].center));
            queue.extend(network.bonds[bond as usize].cells);
            self.width.run(Relaxation {
                network,
                springs: self.springs,
                motions: self.motions,
                heeded,
                queue: &mut queue,
                is_waiting,
            });

            let links = queue.iter().take(WATCHED).flat_map(|&cell| &network.links[network.range(cell as usize)]);
            let near = links.map(|link| link.bond).chain(self.cracks.round(bond).flatten());
            let mut tips: Vec<u32> = near.filter(|&bond| self.cracks.is_tip(bond)).collect();
            tips.sort_unstable();
            tips.dedup();
            candidates.extend(tips.into_iter().filter_map(|bond| self.gauge(bond)));
            queue.clear();
        }
    }

    fn gauge(&self, index: u32) -> Option<Overload> {
        let (bond, conditions) = (&self.network.bonds[index as usize], &self.springs.conditions);
        let parting = springs::parting(self.network, conditions, self.motions, bond);
        let frailty = conditions[bond.cells[0] as usize].frailty * conditions[bond.cells[1] as usize].frailty;
        let strain = springs::straining(parting.dot(bond.normal), parting.length_squared());
        Overload::new(index, strain * springs::weakness(self.network, self.cracks, index) * frailty)
    }
}

/// The cube that holds a point. Points in cubes that do not touch are about `SHIELD` apart, or more.
fn zone(point: Vec3A) -> IVec3 {
    (point * (1.5 / SHIELD)).floor().as_ivec3()
}
