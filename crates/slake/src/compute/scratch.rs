//! Lists that last no longer than a frame, and whose memory is used again in the next.
//!
//! A game cannot afford a call to the system's allocator that now and then takes a millisecond, so physics engines keep
//! temporary memory of their own. A stack would not do here, as lists grow side by side and pass between threads. Each
//! thread instead keeps the blocks that it has made, sorted by powers of two, and a block goes back to its maker. Once
//! frames are alike, every list finds a block waiting. The blocks are freed when their thread has ended.

#![allow(unsafe_code, reason = "an allocator cannot be written in safe Rust")]

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

use allocator_api2::alloc::{AllocError, Allocator, Global};
use allocator_api2::vec;
use rustc_hash::FxBuildHasher;

/// There are blocks of so many sizes, the largest of 4 MiB. A longer list is too costly to keep.
const SIZES: usize = 16;

/// The smallest block. No two blocks share a cache line.
#[repr(align(128))]
struct Line(#[allow(dead_code, reason = "it only takes up room")] [u8; 128]);

type Block = Box<[MaybeUninit<Line>]>;

/// The blocks of one thread that are not in use. Those at index `n` have `2^n` lines.
#[derive(Clone)]
pub(crate) struct Spares(Arc<Mutex<[Vec<Block>; SIZES]>>);

thread_local! {
    static SPARES: Spares = Spares(Arc::default());
}

impl Default for Spares {
    /// Those of this thread, unless it is ending.
    fn default() -> Self {
        SPARES.try_with(Self::clone).unwrap_or_else(|_| Self(Arc::default()))
    }
}

/// The index of the smallest blocks that a `layout` fits, if it needs one and there is one.
fn size_for(layout: Layout) -> Option<usize> {
    let size = layout.size().div_ceil(size_of::<Line>()).next_power_of_two().ilog2() as usize;
    (layout.size() > 0 && layout.align() <= align_of::<Line>() && size < SIZES).then_some(size)
}

// SAFETY: a block that is handed out is in no list, so nothing else uses or frees it until it is given back. Clones share
// their lists.
unsafe impl Allocator for Spares {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let Some(size) = size_for(layout) else { return Global.allocate(layout) };
        let spare = self.0.lock().unwrap_or_else(PoisonError::into_inner)[size].pop();
        let block = Box::leak(spare.unwrap_or_else(|| Box::new_uninit_slice(1 << size)));
        // Telling of no more than was asked for means that the same layout comes back.
        Ok(NonNull::slice_from_raw_parts(NonNull::from(block).cast(), layout.size()))
    }

    unsafe fn deallocate(&self, start: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller passes what `allocate` gave for this layout. With no size, that came from `Global`.
        let Some(size) = size_for(layout) else { return unsafe { Global.deallocate(start, layout) } };
        // SAFETY: with one, it was a block of that size.
        let block = unsafe { Block::from_raw(NonNull::slice_from_raw_parts(start.cast(), 1 << size).as_ptr()) };
        self.0.lock().unwrap_or_else(PoisonError::into_inner)[size].push(block);
    }
}

pub(crate) type ScratchMap<K, V> = hashbrown::HashMap<K, V, FxBuildHasher, Spares>;
pub(crate) type ScratchSet<T> = hashbrown::HashSet<T, FxBuildHasher, Spares>;

/// A `Vec` in a thread's [`Spares`].
#[derive(Clone, PartialEq)]
pub(crate) struct ScratchVec<T>(vec::Vec<T, Spares>);

impl<T> ScratchVec<T> {
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Self(vec::Vec::with_capacity_in(capacity, Spares::default()))
    }

    pub fn filled(item: T, count: usize) -> Self
    where
        T: Clone,
    {
        std::iter::repeat_n(item, count).collect()
    }

    /// Replaces its items.
    pub fn refill(&mut self, items: impl IntoIterator<Item = T>) {
        self.0.clear();
        self.0.extend(items);
    }
}

impl<T> Default for ScratchVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for ScratchVec<T> {
    type Target = vec::Vec<T, Spares>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for ScratchVec<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<T> FromIterator<T> for ScratchVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut all = Self::new();
        all.extend(items);
        all
    }
}

impl<T> IntoIterator for ScratchVec<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T, Spares>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a ScratchVec<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut ScratchVec<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_goes_back_to_the_thread_that_made_it() {
        let list = ScratchVec::from_iter(0..1000_u32);
        let place = list.as_ptr().addr();
        std::thread::spawn(move || drop(list)).join().unwrap();
        assert_eq!(ScratchVec::<u64>::with_capacity(400).as_ptr().addr(), place);
    }

    #[test]
    fn lists_keep_their_items_through_every_size_and_outlive_their_thread() {
        let grow = || {
            let mut lists = [ScratchVec::new(), ScratchVec::new()];
            (0..2_000_000_u64).for_each(|item| lists[item as usize % 2].push(item));
            lists
        };
        for (first, mut list) in (0..).zip(std::thread::spawn(grow).join().unwrap()) {
            assert!(list.iter().copied().eq((first..2_000_000).step_by(2)));
            list.truncate(3);
            list.shrink_to_fit();
            assert_eq!(list[..], [first, first + 2, first + 4]);
        }
    }
}
