//! Finds the motions at which the springs on every cell cancel.
//!
//! It is the method of conjugate gradients (Hestenes and Stiefel 1952), from the last answer. Each direction of search
//! is the motion that cells and [clusters](super::clusters) would make under their loads, were all else held still.

use super::Crew;
use super::blocks::{BLOCK, each_block};
use super::clusters::Clusters;
use super::cracks::Cracks;
use super::network::Network;
use super::screw::Screw;
use super::springs::Springs;
use crate::compute::{Kernel, Lanes};

/// The strain that may be left unbalanced, as a share of the failure strain.
const TOLERANCE: f32 = 0.025;
/// Clay that bears more strain than this is solved as finely as if it did not, for the sake of its shape.
const VISIBLE_STRAIN: f32 = 0.03;
const MAX_ITERATIONS: usize = 300;
/// Clusters are made anew once a bond has broken for every so many cells.
const CELLS_PER_BREAK: usize = 32;

pub(super) struct Balance {
    /// How the last step of drying moved each cell. The next will be much the same.
    pub trend: Vec<Screw>,
    direction: Vec<Screw>,
    /// The load that the direction of search takes up at each cell; after that, the motion that its residual asks for.
    scratch: Vec<Screw>,
    clusters: Vec<Clusters>,
    /// The frame in which those were made, and how many bonds had broken by then.
    clustered: (u32, usize),
}

/// The stress that would break the weakest cell.
pub(super) fn stress_scale(springs: &Springs) -> f32 {
    let cells = &springs.conditions[..springs.mounts.len()];
    cells.iter().map(|it| it.modulus * (it.frailty * it.frailty).recip().min(VISIBLE_STRAIN)).fold(f32::MAX, f32::min)
}

/// Applies the stiffness matrix to one block.
struct Probe<'a> {
    springs: &'a Springs,
    direction: &'a [Screw],
    first: usize,
    loads: &'a mut [Screw],
}

impl Kernel for Probe<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for (cell, load) in (self.first..).zip(self.loads) {
            *load = self.springs.resist(lanes, self.direction, cell);
        }
    }
}

fn work(loads: &[Screw], motions: &[Screw]) -> f32 {
    loads.iter().zip(motions).map(|(load, motion)| load.dot(*motion)).sum()
}

impl Balance {
    pub fn new(network: &Network) -> Self {
        let still = vec![Screw::ZERO; network.cell_count() + 1];
        let scratch = still[1..].to_vec();
        Self { trend: still.clone(), direction: still, scratch, clusters: Vec::new(), clustered: (0, 0) }
    }

    /// Renews the clusters if they are stale. They never outlast a `frame`, so they need not be saved.
    pub fn regroup(&mut self, network: &Network, springs: &Springs, cracks: &Cracks, frame: u32, crew: &mut Crew) {
        let broken = cracks.history.len();
        if frame != self.clustered.0 || (broken - self.clustered.1) * CELLS_PER_BREAK > network.cell_count() {
            let blocks = springs.mounts.chunks(BLOCK);
            self.clusters =
                each_block(crew.pool, blocks, |first, _| Clusters::new(network, springs, cracks, first)).collect();
            self.clustered = (frame, broken);
        }
    }

    /// The first solve after a change of moisture. It starts along the last such answer.
    pub fn solve_after_drying(&mut self, springs: &mut Springs, motions: &mut [Screw], crew: &mut Crew) {
        std::mem::swap(&mut self.direction, &mut self.trend);
        self.trend.copy_from_slice(motions);
        let stride = work(&springs.residuals, &self.direction) / self.probe(springs, crew) as f32;
        self.descend(springs, motions, if stride.is_finite() { stride } else { 0.0 }, crew);
        self.trend.iter_mut().zip(motions).for_each(|(trend, now)| *trend = *now - *trend);
    }

    /// Any later one. Returns how many iterations it took.
    pub fn solve(&mut self, springs: &mut Springs, motions: &mut [Screw], crew: &mut Crew) -> usize {
        self.descend(springs, motions, 0.0, crew)
    }

    /// Finds the loads that the direction of search takes up, and returns their work along it.
    fn probe(&mut self, springs: &Springs, crew: &mut Crew) -> f64 {
        let (direction, width) = (&self.direction[..], crew.width);
        let works = each_block(crew.pool, self.scratch.chunks_mut(BLOCK), |first, loads| {
            width.run(Probe { springs, direction, first, loads });
            f64::from(work(loads, &direction[first..]))
        });
        works.sum()
    }

    /// Moves by `stride` along the direction that was last probed, and then goes on until the loads are small.
    fn descend(&mut self, springs: &mut Springs, motions: &mut [Screw], mut stride: f32, crew: &mut Crew) -> usize {
        let count = self.scratch.len();
        let allowed = (TOLERANCE * stress_scale(springs)).powi(2) * BLOCK.min(count) as f32;
        let mut before = f64::INFINITY;
        for iteration in 0..MAX_ITERATIONS {
            let (direction, mounts) = (&self.direction, &springs.mounts);
            let cells = self.scratch.chunks_mut(BLOCK).zip(motions.chunks_mut(BLOCK));
            let blocks = cells.zip(springs.residuals[..count].chunks_mut(BLOCK)).zip(&mut self.clusters);
            let works = each_block(crew.pool, blocks, |first, (((scratch, motions), residuals), clusters)| {
                motions.iter_mut().zip(&direction[first..]).for_each(|(motion, &way)| *motion += way * stride);
                residuals.iter_mut().zip(&*scratch).for_each(|(residual, &load)| *residual -= load * stride);
                let alone = residuals.iter().zip(&mounts[first..]).map(|(&residual, mount)| mount.yield_to(residual));
                for ((motion, alone), together) in scratch.iter_mut().zip(alone).zip(clusters.yield_to(residuals)) {
                    *motion = alone + together;
                }
                work(residuals, scratch)
            });
            let (left, worst) = works.fold((0.0, 0.0_f32), |(sum, worst), it| (sum + f64::from(it), worst.max(it)));
            if worst <= allowed {
                return iteration;
            }
            let (keep, scratch) = ((left / before) as f32, &self.scratch);
            each_block(crew.pool, self.direction[..count].chunks_mut(BLOCK), |first, direction| {
                direction.iter_mut().zip(&scratch[first..]).for_each(|(way, &motion)| *way = motion + *way * keep);
            })
            .for_each(drop);
            (stride, before) = ((left / self.probe(springs, crew)) as f32, left);
            if !stride.is_finite() {
                return iteration;
            }
        }
        MAX_ITERATIONS
    }
}
