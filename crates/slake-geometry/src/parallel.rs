//! Work that is shared among the caller's threads, with the same result on any number of them.
//!
//! Those are the threads of the Rayon pool that the caller runs in. Outside any, the work is done in place. Rayon's global
//! pool would overrule `--threads`, and hang a program that has forked.

use std::num::NonZeroUsize;
use std::ops::Range;

use rayon::prelude::*;

/// Work on fewer items than this is not worth a thread.
pub const A_JOB: usize = 4096;

fn is_shared(items: usize) -> bool {
    items > A_JOB && rayon::current_thread_index().is_some()
}

/// Does some `work` on so many `threads`, or in place if the system will not start them.
pub fn on_threads<R: Send>(threads: NonZeroUsize, work: impl FnOnce() -> R + Send) -> R {
    match rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// The `value` of each index below `count`.
pub fn map<T: Send>(count: usize, value: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if is_shared(count) {
        (0..count).into_par_iter().with_min_len(A_JOB / 4).map(value).collect()
    } else {
        (0..count).map(value).collect()
    }
}

/// Calls `job` for ranges that together hold each index below `count` once.
pub fn for_ranges(count: usize, job: impl Fn(Range<usize>) + Send + Sync) {
    if is_shared(count) {
        (0..count).into_par_iter().step_by(A_JOB).for_each(|first| job(first..count.min(first + A_JOB)));
    } else {
        job(0..count);
    }
}

/// Does two jobs, which work on so many `items` together.
pub fn join<A: Send, B: Send>(items: usize, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    if is_shared(items) { rayon::join(a, b) } else { (a(), b()) }
}
