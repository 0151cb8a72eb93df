//! Breaks overloaded bonds, the worst first.
//!
//! A real crack's tip concentrates stress within far less than a cell, so a bond at a tip is given a share of its
//! strength. Without that, cracks do not run, and the skin crumbles.
//!
//! Each break unloads the clay beside it and loads the clay ahead, which decides the next. Solving the whole body each
//! time would take hours. Instead only the cells whose load has changed give way, and pass what is left on to their
//! neighbours (Southwell, "Relaxation Methods in Engineering Science", 1940). The next whole solve adds the far effects.

use std::collections::{BinaryHeap, VecDeque};

use glam::{IVec3, Vec3A};
use rustc_hash::FxHashSet;

use super::balance::force_scale;
use super::blocks::{BLOCK, each_block};
use super::cracks::{Break, Cracks};
use super::network::{Bond, Network};
use super::screw::Screw;
use super::springs::{self, Springs};
use super::KNOBS;
use crate::compute::Team;

/// The share of its strength that a bond has at a crack's tip.
const TIP: f32 = 0.4;
/// A bond bears this many times more shear than tension.
const SHEAR: f32 = 2.0;
/// After the first round of a step, a lighter load than this waits for the next step, which saves many solves.
const SLACK: f32 = 1.1;
/// In cells. Crack walls that overlap by more than this call for another solve.
const OVERLAP: f32 = 0.01;
/// In cells. No crack starts within about this distance of one that has grown since the last whole solve.
const SHIELD: f32 = 10.0;
/// A cell gives way to a load above this share of that which would break it.
const HEEDED: f32 = 0.02;
/// Cells go this many times as far as their load asks, which spreads a change sooner.
const OVERSHOOT: f32 = 1.3;
/// Cells that may give way after one break.
const MAX_RELAXATIONS: usize = 400;

/// A bond and its load, ordered by load: the bits of a positive float are in its own order.
type Candidate = (u32, u32);

pub(super) struct Fracture {
    /// Each cell's load from this round's breaks that is not yet balanced, and last the ground's.
    residuals: Vec<Screw>,
    /// Cells that are to give way.
    waiting: VecDeque<u32>,
    is_waiting: Vec<bool>,
    /// Cells that have, since the last break.
    moved: Vec<u32>,
}

/// All that a round of breaking reads and changes.
struct Body<'a> {
    network: &'a Network,
    springs: &'a mut Springs,
    cracks: &'a mut Cracks,
    motions: &'a mut [Screw],
}

impl Body<'_> {
    /// A whole bond's strain over that which it can bear.
    #[inline]
    fn load(&self, index: u32) -> f32 {
        let (bond, conditions) = (&self.network.bonds[index as usize], &self.springs.conditions);
        let parting = springs::parting(self.network, conditions, self.motions, bond);
        let opening = parting.dot(bond.normal);
        let sliding = (parting.length_squared() - opening * opening).max(0.0) / (SHEAR * SHEAR);
        let frailty = conditions[bond.cells[0] as usize].frailty * conditions[bond.cells[1] as usize].frailty;
        let strength = bond.strength * if self.cracks.is_tip(index) { KNOBS[3] } else { 1.0 };
        (opening.max(0.0).powi(2) + sliding).sqrt() * frailty / (bond.length * strength)
    }

    fn overload(&self, bond: u32) -> Option<Candidate> {
        let load = if self.cracks.is_broken(bond) { 0.0 } else { self.load(bond) };
        (load > 1.0).then_some((load.to_bits(), bond))
    }

    /// Whether the walls of a crack that was taken to be open have passed into each other.
    fn overlaps(&self) -> bool {
        self.cracks.history.iter().any(|&Break { bond, .. }| {
            let springs = || &self.springs.all[self.network.range(self.network.bonds[bond as usize].cells[0] as usize)];
            springs::gap(self.network, &self.springs.conditions, self.motions, bond) < -OVERLAP
                && springs().iter().any(|spring| spring.bond == bond && spring.pressing == 0.0)
        })
    }
}

impl Fracture {
    pub fn new(network: &Network) -> Self {
        let count = network.cell_count() + 1;
        // The ground never gives way.
        let is_waiting = (0..count as u32).map(|cell| cell == network.ground()).collect();
        Self { residuals: vec![Screw::ZERO; count], waiting: VecDeque::new(), is_waiting, moved: Vec::new() }
    }

    /// One `round` of breaking, in a `frame`, from a state of balance. Returns whether that must be found again.
    pub fn spread(
        &mut self,
        network: &Network,
        (springs, cracks): (&mut Springs, &mut Cracks),
        motions: &mut [Screw],
        (frame, round): (u32, usize),
        team: &mut Team,
    ) -> bool {
        let mut body = Body { network, springs, cracks, motions };
        let found = each_block(team, network.bonds.chunks(BLOCK), |first, bonds| {
            (first as u32..).take(bonds.len()).filter_map(|bond| body.overload(bond)).collect::<Vec<_>>()
        });
        let mut overloaded: Vec<Candidate> = found.flatten().collect();
        overloaded.sort_unstable_by(|a, b| b.cmp(a));
        let threshold = if round == 0 { 1.0 } else { KNOBS[2] };
        if overloaded.first().is_none_or(|worst| f32::from_bits(worst.0) < threshold) {
            return body.overlaps();
        }
        self.residuals.fill(Screw::ZERO);
        let (heeded, mut disturbed) = (KNOBS[1] * force_scale(body.springs), FxHashSet::default());
        let (tips, starts): (Vec<_>, Vec<_>) = overloaded.into_iter().partition(|it| body.cracks.is_tip(it.1));
        self.run(&mut body, tips.into(), (frame, heeded), &mut disturbed);
        for start in starts {
            let at = zone(network.bonds[start.1 as usize].center);
            if !(0..27).any(|index| disturbed.contains(&(at + IVec3::new(index, index / 3, index / 9) % 3 - 1))) {
                self.run(&mut body, [start].into(), (frame, heeded), &mut disturbed);
            }
        }
        true
    }

    /// Breaks the worst of the `candidates` and of the tips that this overloads, until none is left.
    fn run(&mut self, body: &mut Body, mut candidates: BinaryHeap<Candidate>, (frame, heeded): (u32, f32), disturbed: &mut FxHashSet<IVec3>) {
        while let Some((_, bond)) = candidates.pop() {
            let Some(now) = body.overload(bond) else { continue };
            if candidates.peek().is_some_and(|&next| next > now) {
                candidates.push(now);
                continue;
            }
            let Bond { cells, center, .. } = body.network.bonds[bond as usize];
            body.cracks.add(Break { bond, frame });
            disturbed.insert(zone(center));
            cells.into_iter().for_each(|cell| self.release(body, cell));
            self.relax(body, heeded);
            self.moved.sort_unstable();
            self.moved.dedup();
            let links = self.moved.drain(..).flat_map(|cell| &body.network.links[body.network.range(cell as usize)]);
            let near = links.map(|link| link.bond).chain(body.cracks.round(bond).flatten());
            candidates.extend(near.filter(|&bond| body.cracks.is_tip(bond)).filter_map(|bond| body.overload(bond)));
        }
    }

    /// Takes note that one of a cell's bonds has broken.
    fn release(&mut self, Body { network, springs, cracks, motions }: &mut Body, cell: u32) {
        let (index, scene) = (cell as usize, (*network, &**cracks, &springs.conditions[..], &**motions));
        (self.residuals[index], springs.mounts[index]) = springs::tune(scene, index, &mut springs.all[network.range(index)]);
        if !std::mem::replace(&mut self.is_waiting[index], true) {
            self.waiting.push_back(cell);
        }
    }

    /// Lets cells give way until their loads are below `heeded`.
    fn relax(&mut self, Body { network, springs, motions, .. }: &mut Body, heeded: f32) {
        let (omega, mut done) = (KNOBS[7], 0);
        for _ in 0..KNOBS[8] as usize {
            let Some(cell) = self.waiting.pop_front() else { break };
            done += 1;
            self.moved.push(cell);
            let cell = cell as usize;
            let motion = springs.mounts[cell].yield_to(self.residuals[cell]) * omega;
            motions[cell] += motion;
            let mut left = self.residuals[cell];
            for spring in &springs.all[network.range(cell)] {
                let (pull, other) = (spring.pull(&network.bonds, motion.at(spring.arm()), motion.angular), spring.other as usize);
                left -= pull.load_from(spring.arm());
                let load = self.residuals[other] + pull.load_from(spring.far_arm());
                self.residuals[other] = load;
                if load.dot(load) > heeded * heeded && !std::mem::replace(&mut self.is_waiting[other], true) {
                    self.waiting.push_back(spring.other);
                }
            }
            (self.residuals[cell], self.is_waiting[cell]) = (left, false);
        }
        super::count(3, done);
        self.waiting.drain(..).for_each(|cell| self.is_waiting[cell as usize] = false);
    }
}

/// The cube that holds a point. Points in cubes that do not touch are about `SHIELD` apart, or more.
fn zone(point: Vec3A) -> IVec3 {
    (point * (1.5 / KNOBS[5])).floor().as_ivec3()
}
