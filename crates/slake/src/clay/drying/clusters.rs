//! Groups of cells that move as one rigid body, at several sizes.
//!
//! Moving one cell at a time takes many sweeps to move a whole region. So each cluster also yields to the sum of its
//! cells' loads, and all those motions are added (a multilevel preconditioner: Bramble, Pasciak and Xu, "Parallel
//! Multilevel Preconditioners", 1990). No cluster spans a crack, so plates and loose pieces move freely.

use glam::Vec3A;
use slake_geometry::solid::Sets;

use super::blocks::BLOCK;
use super::cracks::Cracks;
use super::network::Network;
use super::screw::{Moments, Mount, Screw};
use super::springs::{DAMPING, Springs};

/// A cluster is a connected part of a run of so many cells. Each divides the next.
const RUNS: [usize; LEVELS] = [8, 64, BLOCK];
const LEVELS: usize = 3;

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
        let springs_of = |index: usize| &springs.all[network.range(first + index)];
        let local = |cell: u32| (cell as usize).checked_sub(first).filter(|&index| index < count);
        let mut sets = RUNS.map(|_| Sets::new(count));
        for index in 0..count {
            for spring in springs_of(index) {
                let Some(other) = local(spring.other).filter(|&it| it < index && !cracks.is_broken(spring.bond)) else { continue };
                let level = RUNS.iter().take_while(|&&run| index ^ other >= run).count();
                sets[level].join(index as u32, other as u32);
            }
        }
        let offset = |index: usize| network.centers[first + index] - network.centers[first];
        let mut members: Vec<_> = (0..count).map(|index| (offset(index), [0; LEVELS])).collect();
        let (mut joined, mut clusters) = (Sets::new(count), 0);
        for (level, sets) in sets.iter_mut().enumerate() {
            (0..count as u32).for_each(|index| joined.join(index, sets.lowest(index)));
            let (labels, more) = joined.clone().into_labels();
            members.iter_mut().zip(labels).for_each(|(member, label)| member.1[level] = (clusters + label as usize) as u16);
            clusters += more;
        }

        let mut moments = vec![Moments::default(); clusters];
        for (index, &(offset, own)) in members.iter().enumerate() {
            own.iter().for_each(|&cluster| moments[cluster as usize].add(offset, DAMPING, DAMPING));
            for spring in springs_of(index) {
                let theirs = local(spring.other).map_or([u16::MAX; LEVELS], |other| members[other].1);
                let parted = own.into_iter().zip(theirs).take_while(|(own, theirs)| own != theirs);
                parted.for_each(|(cluster, _)| spring.hold(&mut moments[cluster as usize], offset));
            }
        }
        Self { members, mounts: moments.iter().map(Moments::mount).collect(), screws: vec![Screw::ZERO; clusters] }
    }

    /// For each cell, the sum of its clusters' motions under the cells' `loads`.
    #[inline]
    pub fn yield_to(&mut self, loads: impl Iterator<Item = Screw>) -> impl Iterator<Item = Screw> {
        self.screws.fill(Screw::ZERO);
        for (load, (offset, clusters)) in loads.zip(&self.members) {
            let load = load.load_from(*offset);
            clusters.iter().for_each(|&cluster| self.screws[cluster as usize] += load);
        }
        let weight = super::KNOBS[6];
        self.screws.iter_mut().zip(&self.mounts).for_each(|(screw, mount)| *screw = mount.yield_to(*screw) * weight);
        self.members.iter().map(|(offset, clusters)| {
            clusters.iter().fold(Screw::ZERO, |sum, &cluster| sum + self.screws[cluster as usize]).motion_about(*offset)
        })
    }
}
