//! The coarse levels of the preconditioner. An *aggregate* is a group of cells that moves as one rigid body.
//!
//! Moving one cell at a time takes many sweeps to move a whole region. So each aggregate, at three sizes, also responds
//! to the sum of its cells' residuals, and all those twists are added (Bramble, Pasciak and Xu, "Parallel Multilevel
//! Preconditioners", 1990). No aggregate spans a crack, so plates and loose pieces move freely.

use glam::Vec3A;
use slake_geometry::solid::Sets;

use super::batch::{ROTATIONAL_STIFFNESS, SpringBatch, lane_of};
use super::network::{CHUNK, Neighbor};
use super::spatial::{Compliance, SpatialVector, StiffnessMoments, Twist, Wrench};
use super::specimen::Specimen;
use super::springs::{REGULARIZATION, Springs};
use crate::compute::LANES;

/// An aggregate is a connected part of a run of this many cells. Each length divides the next.
const RUNS: [usize; LEVELS] = [8, 64, CHUNK];
const LEVELS: usize = 3;
/// All levels respond to the same residual, so each goes only this share of the way.
const LEVEL_WEIGHT: f32 = 0.5;

/// The aggregates of one chunk.
pub(super) struct Aggregates {
    /// For each cell, its seed's offset from the chunk's first seed, in cells, and its aggregate at each level.
    members: Vec<(Vec3A, [u16; LEVELS])>,
    compliances: Vec<Compliance>,
    /// Each aggregate's wrench, and then its twist, about the chunk's first seed.
    vectors: Vec<SpatialVector>,
}

impl Aggregates {
    /// The aggregates of the chunk that starts at cell `first`.
    pub fn new(Specimen { network, cracks, .. }: &Specimen, springs: &Springs, first: usize) -> Self {
        let count = CHUNK.min(network.cell_count() - first);
        let local = |cell: u32| (cell as usize).checked_sub(first).filter(|&index| index < count);
        let mut sets = RUNS.map(|_| Sets::new(count));
        for index in 0..count {
            for &Neighbor { other, bond } in network.neighbors_of(first + index) {
                let Some(other) = local(other).filter(|&it| it < index && !cracks.is_broken(bond)) else { continue };
                let level = RUNS.iter().take_while(|&&run| index ^ other >= run).count();
                sets[level].join(index as u32, other as u32);
            }
        }
        let offset = |index: usize| network.centers[first + index] - network.centers[first];
        let mut members: Vec<_> = (0..count).map(|index| (offset(index), [0; LEVELS])).collect();
        let (mut joined, mut aggregates) = (Sets::new(count), 0);
        for (level, sets) in sets.iter_mut().enumerate() {
            (0..count as u32).for_each(|index| _ = joined.join(index, sets.lowest(index)));
            let (labels, more) = joined.clone().into_labels();
            for ((_, own), label) in members.iter_mut().zip(labels) {
                own[level] = (aggregates + label as usize) as u16;
            }
            aggregates += more;
        }

        let mut moments = vec![StiffnessMoments::default(); aggregates];
        for (index, &(offset, own)) in members.iter().enumerate() {
            // The cell's springs, sorted by how many levels of aggregates they pass out of.
            let mut leaving = [StiffnessMoments::default(); LEVELS + 1];
            leaving[LEVELS] += StiffnessMoments::spring(offset, REGULARIZATION, REGULARIZATION);
            for (spring, neighbor) in network.neighbors_of(first + index).iter().enumerate() {
                let (batch, lane) = (springs.range(first + index).start + spring / LANES, spring % LANES);
                let theirs = local(neighbor.other).map_or([u16::MAX; LEVELS], |other| members[other].1);
                let levels = own.iter().zip(&theirs).filter(|(own, theirs)| own != theirs).count();
                let SpringBatch { arm, stiffness, .. } = &springs.batches[batch];
                let (arm, stiffness) = (offset + lane_of(arm, lane), stiffness.0[lane]);
                let contact = springs.pressed(batch).map_or(0.0, |details| details.contact.0[lane]);
                leaving[levels] += StiffnessMoments::spring(arm, stiffness + contact, stiffness * ROTATIONAL_STIFFNESS);
            }
            for (level, &aggregate) in own.iter().enumerate() {
                leaving[level + 1..].iter().for_each(|&springs| moments[aggregate as usize] += springs);
            }
        }
        let compliances = moments.iter().map(StiffnessMoments::compliance).collect();
        Self { members, compliances, vectors: vec![SpatialVector::ZERO; aggregates] }
    }

    /// For each cell, the sum of its aggregates' twists under the cells' `wrenches`.
    #[inline]
    pub fn twists_under(&mut self, wrenches: &[Wrench]) -> impl Iterator<Item = Twist> {
        self.vectors.fill(SpatialVector::ZERO);
        for (wrench, (offset, aggregates)) in wrenches.iter().zip(&self.members) {
            let wrench = wrench.wrench_from(*offset);
            aggregates.iter().for_each(|&aggregate| self.vectors[aggregate as usize] += wrench);
        }
        for (vector, compliance) in self.vectors.iter_mut().zip(&self.compliances) {
            *vector = compliance.twist_under(*vector) * LEVEL_WEIGHT;
        }
        let add = |sum: Twist, &aggregate: &u16| sum + self.vectors[aggregate as usize];
        self.members.iter().map(move |(offset, own)| own.iter().fold(Twist::ZERO, add).twist_about(*offset))
    }
}
