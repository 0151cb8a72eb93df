//! A scratch array of points that kernels index without bounds checks, in safe code.

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

/// A place in a [`Table`].
///
/// It holds twice the index: an address can scale a register by 8 for free but not by 16, the size of a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Slot(u16);

impl Slot {
    pub fn new(index: usize) -> Self {
        debug_assert!(index < Table::CAPACITY);
        Self(2 * index as u16)
    }

    pub fn index(self) -> usize {
        usize::from(self.0 / 2)
    }
}

/// Points of four floats, with room for any [`Slot`]. Only the pages that are used ever take up memory.
///
/// It is a list of half points, so that a slot is an index as it stands. Given any arithmetic on slots, the compiler does
/// that in a vector register, and takes longer to get them out again.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Table([[f32; 2]; 2 * Table::CAPACITY + Table::SKEW]);

impl Table {
    pub const CAPACITY: usize = 1 << 15;
    /// Tables that lie a whole number of pages apart would compete for the same sets of the cache.
    const SKEW: usize = 168;

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> &[f32] {
        self.0[usize::from(slot.0)..][..2].as_flattened()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, slot: Slot) -> &mut [f32] {
        self.0[usize::from(slot.0)..][..2].as_flattened_mut()
    }

    pub fn points(&self) -> &[Vec4] {
        bytemuck::cast_slice(&self.0)
    }

    pub fn points_mut(&mut self) -> &mut [Vec4] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
