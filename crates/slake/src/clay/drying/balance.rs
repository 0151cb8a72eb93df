//! Finds the motions at which the springs on every cell cancel.
//!
//! It is the method of conjugate gradients (Hestenes and Stiefel 1952), from the last answer. Each direction of search
//! is the motion that cells and [clusters](super::clusters) would make under their loads, were all else held still.

use super::blocks::{BLOCK, each_block};
use super::clusters::Clusters;
use super::cracks::Cracks;
use super::network::Network;
use super::screw::Screw;
use super::springs::{self, Springs};
use crate::compute::Team;

/// The strain that may be left unbalanced, as a share of the failure strain.
const TOLERANCE: f32 = 0.01;
/// Clay that bears more strain than this is solved as finely as if it did not, for the sake of its shape.
const VISIBLE_STRAIN: f32 = 0.03;
const MAX_ITERATIONS: usize = 300;

/// One cell's share of the method.
#[derive(Clone, Copy, Default)]
struct Row {
    /// The load that is not yet balanced.
    residual: Screw,
    /// The load that the direction of search takes up; after that, the motion that the residual asks for.
    scratch: Screw,
}

pub(super) struct Balance {
    /// How the last step of drying moved each cell. The next will be much the same.
    pub trend: Vec<Screw>,
    direction: Vec<Screw>,
    rows: Vec<Row>,
    clusters: Vec<Clusters>,
}

/// The force on a cell that is worth heeding, over the share of the failure strain that it stands for.
pub(super) fn force_scale(springs: &Springs) -> f32 {
    let cells = &springs.conditions[..springs.mounts.len()];
    cells.iter().map(|it| it.modulus * (it.frailty * it.frailty).recip().min(VISIBLE_STRAIN)).fold(f32::MAX, f32::min)
}

impl Balance {
    pub fn new(network: &Network) -> Self {
        let (count, still) = (network.cell_count(), vec![Screw::ZERO; network.cell_count() + 1]);
        Self { trend: still.clone(), direction: still, rows: vec![Row::default(); count], clusters: Vec::new() }
    }

    /// The first solve after a change of moisture.
    pub fn solve_after_drying(&mut self, network: &Network, springs: &mut Springs, cracks: &Cracks, motions: &mut [Screw], team: &mut Team) {
        self.load(network, springs, cracks, motions, team);
        let blocks = (0..network.cell_count()).step_by(BLOCK);
        self.clusters = each_block(team, blocks, |first, _| Clusters::new(network, springs, cracks, first)).collect();
        std::mem::swap(&mut self.direction, &mut self.trend);
        self.trend.copy_from_slice(motions);
        let slope: f64 = self.rows.iter().zip(&self.direction).map(|(row, way)| f64::from(row.residual.dot(*way))).sum();
        let stride = (slope / self.probe(network, springs, team)) as f32;
        self.descend(network, springs, motions, if stride.is_finite() { stride } else { 0.0 }, team);
        self.trend.iter_mut().zip(motions).for_each(|(trend, now)| *trend = *now - *trend);
    }

    /// Any later one.
    pub fn solve(&mut self, network: &Network, springs: &mut Springs, cracks: &Cracks, motions: &mut [Screw], team: &mut Team) {
        self.load(network, springs, cracks, motions, team);
        self.descend(network, springs, motions, 0.0, team);
    }

    /// Tunes all springs, and finds the load on each cell.
    fn load(&mut self, network: &Network, springs: &mut Springs, cracks: &Cracks, motions: &[Screw], team: &mut Team) {
        let (scene, mut rest) = ((network, cracks, &springs.conditions[..], motions), &mut springs.all[..]);
        let blocks = self.rows.chunks_mut(BLOCK).zip(springs.mounts.chunks_mut(BLOCK)).enumerate().map(|(index, block)| {
            let count = network.range(index * BLOCK + block.0.len() - 1).end - network.range(index * BLOCK).start;
            (block, rest.split_off_mut(..count).unwrap_or_default())
        });
        each_block(team, blocks, |first, ((rows, mounts), mut rest)| {
            for (cell, (row, mount)) in (first..).zip(rows.iter_mut().zip(mounts)) {
                let own = rest.split_off_mut(..network.range(cell).len()).unwrap_or_default();
                (row.residual, *mount) = springs::tune(scene, cell, own);
            }
        })
        .for_each(drop);
    }

    /// Finds the loads that the direction of search takes up, and returns their work along it.
    fn probe(&mut self, network: &Network, springs: &Springs, team: &mut Team) -> f64 {
        let direction = &self.direction[..];
        let works = each_block(team, self.rows.chunks_mut(BLOCK), |first, rows| {
            let each = (first..).zip(rows).map(|(cell, row)| {
                row.scratch = springs.resist(network, direction, cell);
                row.scratch.dot(direction[cell])
            });
            f64::from(each.sum::<f32>())
        });
        works.sum()
    }

    /// Moves by `stride` along the direction that was last probed, and then goes on until the loads are small.
    fn descend(&mut self, network: &Network, springs: &Springs, motions: &mut [Screw], mut stride: f32, team: &mut Team) {
        let count = network.cell_count();
        let (allowed, mut before) = ((super::KNOBS[0] * force_scale(springs)).powi(2), f64::INFINITY);
        super::count(1, 1);
        for _ in 0..MAX_ITERATIONS {
            let direction = &self.direction;
            let blocks = self.rows.chunks_mut(BLOCK).zip(motions.chunks_mut(BLOCK)).zip(&mut self.clusters);
            let works = each_block(team, blocks, |first, ((rows, motions), clusters)| {
                for ((row, motion), &way) in rows.iter_mut().zip(motions).zip(&direction[first..]) {
                    *motion += way * stride;
                    row.residual -= row.scratch * stride;
                }
                let mut loads = [Screw::ZERO; BLOCK];
                loads.iter_mut().zip(rows.iter()).for_each(|(load, row)| *load = row.residual);
                let together = clusters.yield_to(loads.iter().copied());
                let each = rows.iter_mut().zip(&springs.mounts[first..]).zip(together).map(|((row, mount), together)| {
                    row.scratch = mount.yield_to(row.residual) + together;
                    row.scratch.dot(row.residual)
                });
                each.sum::<f32>()
            });
            let (work, worst) = works.fold((0.0, 0.0_f32), |(sum, worst), it| (sum + f64::from(it), worst.max(it)));
            if worst <= allowed * BLOCK.min(count) as f32 {
                break;
            }
            super::count(2, 1);
            let (keep, rows) = ((work / before) as f32, &self.rows);
            each_block(team, self.direction[..count].chunks_mut(BLOCK), |first, direction| {
                direction.iter_mut().zip(&rows[first..]).for_each(|(way, row)| *way = row.scratch + *way * keep);
            })
            .for_each(drop);
            (stride, before) = ((work / self.probe(network, springs, team)) as f32, work);
            if !stride.is_finite() {
                break;
            }
        }
    }
}
