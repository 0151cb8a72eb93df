//! The threads and the vector width on which clay's solvers run. Neither changes a bit of any result.

use crate::compute::{SimdWidth, ThreadPool};

pub(crate) struct Executor<'a> {
    pub pool: &'a mut ThreadPool,
    pub width: SimdWidth,
}

/// Calls `job` with each of the `items`, on any thread, and returns the results in order.
pub(super) fn parallel_map<T: Send, R: Send>(
    pool: &mut ThreadPool,
    items: impl IntoIterator<Item = T>,
    job: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut jobs: Vec<_> = items.into_iter().map(|item| (Some(item), None)).collect();
    pool.for_each(&mut jobs, |(item, result)| *result = item.take().map(&job));
    jobs.into_iter().filter_map(|(_, result)| result).collect()
}
