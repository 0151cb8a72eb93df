//! How patches see each other's particles.
//!
//! A body is cut into *patches*, each of which one thread steps. A particle belongs to one patch. It is a *ghost* in
//! the others whose elements touch it, which read its position and never write that.

use bytemuck::cast_slice;
use rustc_hash::FxHashMap;

use super::Points;
use crate::compute::{LANES, Slot, Table};

/// A place in one of a body's patches: of a point among its particles, or of an element among its seats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PatchIndex {
    pub patch: u32,
    pub index: u16,
}

/// The ghosts of one patch.
#[derive(Default)]
pub(crate) struct Ghosts {
    /// The slot of the first. Those below it are kept for the patch's own particles.
    pub first: usize,
    pub homes: Vec<PatchIndex>,
    slots: FxHashMap<PatchIndex, Slot>,
}

impl Ghosts {
    /// For a patch that never has more than so many particles of its own.
    pub fn after(most_particles: usize) -> Self {
        Self { first: most_particles.next_multiple_of(LANES), ..Self::default() }
    }

    /// Where the kernels of `patch` find the particle at `home`. If that is elsewhere, it becomes a ghost.
    pub fn slot(&mut self, patch: u32, home: PatchIndex) -> Slot {
        if home.patch == patch {
            return Slot::new(home.index.into());
        }
        *self.slots.entry(home).or_insert_with(|| {
            self.homes.push(home);
            Slot::new(self.first + self.homes.len() - 1)
        })
    }

    /// Fills a `table` with the points of `patch` and of its ghosts. `ahead` holds those at which forces are taken, for
    /// each patch of the body.
    #[inline]
    pub fn fetch(&self, patch: u32, ahead: &[Vec<Points>], table: &mut Table) {
        let own = cast_slice(&ahead[patch as usize]);
        table.points_mut()[..own.len()].copy_from_slice(own);
        for (point, home) in table.points_mut()[self.first..].iter_mut().zip(&self.homes) {
            let index = usize::from(home.index);
            *point = ahead[home.patch as usize][index / LANES].0[index % LANES];
        }
    }
}
