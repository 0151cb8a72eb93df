//! Shares cells out among threads, in blocks that do not depend on how many threads there are.

use crate::compute::{SimdWidth, ThreadPool};

/// The threads and the vector lanes that do the work.
pub(in crate::bodies::clay) struct Crew<'a> {
    pub pool: &'a mut ThreadPool,
    pub width: SimdWidth,
}

/// Cells in a block. Their order keeps them close together in space.
pub(super) const BLOCK: usize = 512;

/// Calls `job` with each of `blocks` and the number of its first cell, and returns the results in order.
pub(super) fn each_block<B: Send, R: Send>(
    pool: &mut ThreadPool,
    blocks: impl Iterator<Item = B>,
    job: impl Fn(usize, B) -> R + Sync,
) -> impl Iterator<Item = R> {
    let mut jobs: Vec<_> = blocks.enumerate().map(|(index, block)| (index * BLOCK, Some(block), None)).collect();
    pool.for_each(&mut jobs, |(first, block, result)| *result = block.take().map(|block| job(*first, block)));
    jobs.into_iter().filter_map(|(_, _, result)| result)
}
