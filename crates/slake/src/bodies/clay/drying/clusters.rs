//! Groups of cells that move as one rigid body, at several sizes.
//!
//! Moving one cell at a time takes many sweeps to move a whole region. So each cluster also yields to the sum of its
//! cells' loads, and all those motions are added (a multilevel preconditioner: Bramble, Pasciak and Xu, "Parallel
//! Multilevel Preconditioners", 1990). No cluster spans a crack, so plates and loose pieces move freely.

use glam::Vec3A;
use slake_geometry::solid::Sets;

use super::blocks::BLOCK;
use super::cracks::Cracks;
use super::fan::{Fan, TWISTING, lane_of};
use super::network::Network;
use super::screw::{Moments, Mount, Screw};
use super::springs::{DAMPING, Springs};
use crate::compute::LANES;

/// A cluster is a connected part of a run of so many cells. Each divides the next.
const RUNS: [usize; LEVELS] = [8, 64, BLOCK];
const LEVELS: usize = 3;
/// The levels answer the same load, so each goes only this share of the way.
const WEIGHT: f32 = 0.5;

/// The clusters of one block.
#[derive(Default)]
pub(super) struct Clusters {
    /// For each cell: from the block's first seed to its own, and its cluster at each level.
    members: Vec<(Vec3A, [u16; LEVELS])>,
    mounts: Vec<Mount>,
    /// Each cluster's load, and then its motion, about the block's first seed.
    screws: Vec<Screw>,
}

impl Clusters {
    /// Those of the block that starts at cell `first`.
    pub fn new(network: &Network, springs: &Springs, cracks: &Cracks, first: usize) -> Self {
        let count = BLOCK.min(network.cell_count() - first);
        let links = |index: usize| &network.links[network.range(first + index)];
        let local = |cell: u32| (cell as usize).checked_sub(first).filter(|&index| index < count);
        let mut sets = RUNS.map(|_| Sets::new(count));
        for index in 0..count {
            for link in links(index) {
                let Some(other) = local(link.other).filter(|&it| it < index && !cracks.is_broken(link.bond)) else {
                    continue;
                };
                let level = RUNS.iter().take_while(|&&run| index ^ other >= run).count();
                sets[level].join(index as u32, other as u32);
            }
        }
        let offset = |index: usize| network.centers[first + index] - network.centers[first];
        let mut members: Vec<_> = (0..count).map(|index| (offset(index), [0; LEVELS])).collect();
        let (mut joined, mut clusters) = (Sets::new(count), 0);
        for (level, sets) in sets.iter_mut().enumerate() {
            (0..count as u32).for_each(|index| _ = joined.join(index, sets.lowest(index)));
            let (labels, more) = joined.clone().into_labels();
            members
                .iter_mut()
                .zip(labels)
                .for_each(|(member, label)| member.1[level] = (clusters + label as usize) as u16);
            clusters += more;
        }

        let mut moments = vec![Moments::default(); clusters];
        for (index, &(offset, own)) in members.iter().enumerate() {
            // Its springs, by how many levels of clusters they pass out of.
            let mut leaving = [Moments::default(); LEVELS + 1];
            leaving[LEVELS].add(offset, DAMPING, DAMPING);
            for (seat, link) in links(index).iter().enumerate() {
                let (fan, lane) = (springs.range(first + index).start + seat / LANES, seat % LANES);
                let theirs = local(link.other).map_or([u16::MAX; LEVELS], |other| members[other].1);
                let levels = own.iter().zip(&theirs).filter(|(own, theirs)| own != theirs).count();
                let Fan { arm, stiffness, .. } = &springs.fans[fan];
                let (stiffness, pressing) =
                    (stiffness.0[lane], springs.pressed(fan).map_or(0.0, |it| it.pressing.0[lane]));
                leaving[levels].add(offset + lane_of(arm, lane), stiffness + pressing, stiffness * TWISTING);
            }
            for (level, &cluster) in own.iter().enumerate() {
                leaving[level + 1..].iter().for_each(|springs| moments[cluster as usize].merge(springs));
            }
        }
        Self { members, mounts: moments.iter().map(Moments::mount).collect(), screws: vec![Screw::ZERO; clusters] }
    }

    /// For each cell, the sum of its clusters' motions under the cells' `loads`.
    #[inline]
    pub fn yield_to(&mut self, loads: &[Screw]) -> impl Iterator<Item = Screw> {
        self.screws.fill(Screw::ZERO);
        for (load, (offset, clusters)) in loads.iter().zip(&self.members) {
            let load = load.load_from(*offset);
            clusters.iter().for_each(|&cluster| self.screws[cluster as usize] += load);
        }
        self.screws.iter_mut().zip(&self.mounts).for_each(|(screw, mount)| *screw = mount.yield_to(*screw) * WEIGHT);
        self.members.iter().map(|(offset, clusters)| {
            clusters.iter().fold(Screw::ZERO, |sum, &cluster| sum + self.screws[cluster as usize]).motion_about(*offset)
        })
    }
}
