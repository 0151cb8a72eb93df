//! Small islands of rigid bodies that are stepped as one.
//!
//! Rapier solves four contacts at a time, and a world of its costs as much to set up as several bodies do to move. So islands
//! that are alike share one. They stay islands for sleep, since they are found anew in each frame.

use super::Island;
use crate::compute::{ScratchMap, ScratchVec};

/// So many bodies fill Rapier's lanes, and a thousand still make work for many threads.
const MOST_BODIES: usize = 64;

impl Island<'_> {
    /// What it must have in common with another so that neither changes the other's step much: its batches, and the powers
    /// of two of its least size and of its least and greatest mass. It is `None` if it keeps to itself.
    fn likeness(&self) -> Option<(u32, [i32; 3])> {
        let parts = || self.bodies.iter().flat_map(|it| it.0.body.parts());
        // A bounce is paid for from its island's energy.
        if !self.is_calm_and_rigid() || self.is_drowsy() || parts().any(|part| part.bounce > 0.0) {
            return None;
        }
        let (sizes, masses) = (parts().map(|it| it.size), || parts().map(|it| it.inertia.mass));
        let scales = [sizes.reduce(f64::min)?, masses().reduce(f64::min)?, masses().reduce(f64::max)?];
        Some((self.schedule().batches, scales.map(|it| (it.to_bits() >> 52) as i32)))
    }
}

/// Joins those of some `islands` that are alike.
pub(in crate::dynamics) fn pack(islands: ScratchVec<Island>) -> ScratchVec<Island> {
    let (mut packed, mut open) = (ScratchVec::<Island>::new(), ScratchMap::<_, usize>::default());
    for mut island in islands {
        let likeness = island.likeness();
        let host = likeness.and_then(|it| open.get(&it)).map(|&index| &mut packed[index]);
        if let Some(host) = host.filter(|host| host.bodies.len() + island.bodies.len() <= MOST_BODIES) {
            host.bodies.append(&mut island.bodies);
            island.still.retain(|new| host.still.iter().all(|known| known.0 != new.0));
            host.still.append(&mut island.still);
            host.moving.append(&mut island.moving);
        } else {
            open.extend(likeness.map(|it| (it, packed.len())));
            packed.push(island);
        }
    }
    packed
}
