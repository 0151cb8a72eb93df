//! Threads that share out a list of jobs many thousand times a second.
//!
//! A substep lasts from 10 µs, which is what a general work-stealing pool takes to wake and join. So helpers here
//! spin between lists, and sleep only after a long pause. Each thread starts on the same share of the list every
//! time, which keeps that data in its own cache, and then takes jobs from the far end of the others' shares. The
//! caller waits for jobs, never for threads: a helper that the system has put aside holds nobody up.

#![allow(unsafe_code, reason = "threads that outlive a call cannot borrow from it in safe Rust")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

/// Looks at an empty share before a waiting thread starts to yield: some tens of microseconds.
const SPINS: u32 = 2_000;
/// Yields before a helper sleeps: a millisecond or two, which bridges the serial parts of a frame.
const YIELDS: u32 = 4_000;

type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// The way in which a thread goes through its share. It changes no result.
///
/// Data that outgrows the cache has been pushed out by the time a pass starts again. A pass that turns back starts on
/// what the last one left there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Forward,
    Backward,
}

impl Order {
    pub fn reversed(self) -> Self {
        if self == Self::Forward { Self::Backward } else { Self::Forward }
    }

    /// The index that comes after `index`. Before the first, that is one which no slice has.
    pub fn after(self, index: usize) -> usize {
        if self == Self::Forward { index + 1 } else { index.wrapping_sub(1) }
    }
}

/// The jobs that one thread starts on, alone on its cache line.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    /// The first job in the low half, and one past the last in the high half.
    jobs: AtomicU64,
    asleep: AtomicBool,
}

impl Share {
    fn take(&self, from_front: bool) -> Option<usize> {
        let mut job = 0;
        let shrink = |jobs: u64| {
            let (first, end) = (jobs & u64::from(u32::MAX), jobs >> 32);
            job = if from_front { first } else { end.wrapping_sub(1) };
            (first < end).then(|| if from_front { jobs + 1 } else { jobs - (1 << 32) })
        };
        self.jobs.fetch_update(Ordering::Acquire, Ordering::Relaxed, shrink).ok().map(|_| job as usize)
    }
}

#[derive(Default)]
struct Board {
    shares: Vec<Share>,
    /// Points at the caller's `Task` while any job is unfinished.
    task: AtomicPtr<()>,
    is_backward: AtomicBool,
    unfinished: AtomicUsize,
    panicked: AtomicBool,
    dismissed: AtomicBool,
}

impl Board {
    /// A job of `owner`'s share for thread `me`.
    fn take(&self, owner: usize, me: usize) -> Option<usize> {
        self.shares[owner].take((owner == me) != self.is_backward.load(Ordering::Relaxed))
    }

    /// Does jobs until none is left to take: first those of share `me`, then the others'.
    fn work(&self, me: usize, mut taken: Option<usize>) {
        let mut done = 0;
        for owner in (me..self.shares.len()).chain(0..me) {
            while let Some(job) = taken.take().or_else(|| self.take(owner, me)) {
                // SAFETY: `ThreadPool::run` stores the task before it releases any job, and does not return until every
                // job is counted as finished. This thread holds a job that is not yet counted.
                let task = unsafe { *self.task.load(Ordering::Relaxed).cast::<Task>() };
                if catch_unwind(AssertUnwindSafe(|| task(job))).is_err() {
                    self.panicked.store(true, Ordering::Relaxed);
                }
                done += 1;
            }
        }
        self.unfinished.fetch_sub(done, Ordering::Release);
    }

    fn help(&self, me: usize) {
        let share = &self.shares[me];
        let mut idle = 0;
        while !self.dismissed.load(Ordering::Relaxed) {
            if let Some(job) = self.take(me, me) {
                self.work(me, Some(job));
                idle = 0;
            } else if idle < SPINS + YIELDS {
                pause(&mut idle);
            } else {
                // A list that arrives just now is missed, which is harmless: the others do it, and the next wakes us.
                share.asleep.store(true, Ordering::Relaxed);
                thread::park();
                idle = 0;
            }
        }
    }
}

fn pause(idle: &mut u32) {
    if *idle < SPINS {
        std::hint::spin_loop()
    } else {
        thread::yield_now()
    }
    *idle = idle.saturating_add(1);
}

/// The calling thread and its helpers.
pub(crate) struct ThreadPool {
    board: Arc<Board>,
    helpers: Vec<JoinHandle<()>>,
}

impl ThreadPool {
    /// A team of `threads`, the caller included; fewer, if the system will not start so many.
    pub fn new(threads: usize) -> Self {
        let board =
            Arc::new(Board { shares: (0..threads.max(1)).map(|_| Share::default()).collect(), ..Board::default() });
        let start = |me| {
            let board = Arc::clone(&board);
            thread::Builder::new().name(format!("slake-{me}")).spawn(move || board.help(me)).ok()
        };
        let helpers = (1..threads).map_while(start).collect();
        Self { board, helpers }
    }

    /// The caller included.
    pub fn threads(&self) -> usize {
        self.helpers.len() + 1
    }

    /// Calls `job` once for each item.
    pub fn for_each<A: Send>(&mut self, items: &mut [A], job: impl Fn(&mut A) + Sync) {
        self.zip(items, &mut vec![(); items.len()], |item, ()| job(item));
    }

    /// Calls `job` once for each pair of items at the same index.
    pub fn zip<A: Send, B: Send>(&mut self, a: &mut [A], b: &mut [B], job: impl Fn(&mut A, &mut B) + Sync) {
        self.zip_in_order(Order::Forward, a, b, job);
    }

    /// Like [`zip`](Self::zip), in a chosen `order`.
    pub fn zip_in_order<A: Send, B: Send>(
        &mut self,
        order: Order,
        a: &mut [A],
        b: &mut [B],
        job: impl Fn(&mut A, &mut B) + Sync,
    ) {
        assert_eq!(a.len(), b.len());
        let (count, first_a, first_b) = (a.len(), AtomicPtr::new(a.as_mut_ptr()), AtomicPtr::new(b.as_mut_ptr()));
        self.run(order, count, &|index| {
            let (a, b) = (first_a.load(Ordering::Relaxed), first_b.load(Ordering::Relaxed));
            // SAFETY: each index below `count` is taken exactly once, so these borrows are in bounds and disjoint.
            // Both slices stay mutably borrowed until `run` returns, and their items are `Send`.
            let (a, b) = unsafe { (&mut *a.add(index), &mut *b.add(index)) };
            job(a, b);
        });
    }

    fn run(&mut self, order: Order, count: usize, task: Task) {
        let threads = count.min(self.threads());
        if threads < 2 || u32::try_from(count).is_err() {
            return match order {
                Order::Forward => (0..count).for_each(task),
                Order::Backward => (0..count).rev().for_each(task),
            };
        }
        let board = &*self.board;
        board.task.store(std::ptr::from_ref(&task).cast_mut().cast(), Ordering::Relaxed);
        board.is_backward.store(order == Order::Backward, Ordering::Relaxed);
        board.unfinished.store(count, Ordering::Relaxed);
        for (index, share) in board.shares[..threads].iter().enumerate().rev() {
            let [first, end] = [index, index + 1].map(|part| (part * count / threads) as u64);
            share.jobs.store(end << 32 | first, Ordering::Release);
            if share.asleep.load(Ordering::Relaxed) {
                share.asleep.store(false, Ordering::Relaxed);
                self.helpers[index - 1].thread().unpark();
            }
        }
        board.work(0, None);
        let mut idle = 0;
        while board.unfinished.load(Ordering::Acquire) > 0 {
            pause(&mut idle);
        }
        assert!(!board.panicked.swap(false, Ordering::Relaxed), "a job panicked");
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.board.dismissed.store(true, Ordering::Relaxed);
        for helper in self.helpers.drain(..) {
            helper.thread().unpark();
            let _ = helper.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_runs_once_in_every_list() {
        let mut pool = ThreadPool::new(5);
        for count in [0, 1, 2, 3, 17, 100] {
            let mut visits = vec![0; count];
            for order in [Order::Forward, Order::Backward].into_iter().cycle().take(500) {
                pool.zip_in_order(order, &mut visits, &mut vec![(); count], |visits, ()| *visits += 1);
            }
            assert_eq!(visits, vec![500; count]);
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_team_lives_on() {
        let mut pool = ThreadPool::new(3);
        let mut items = [1, 2, 3, 4];
        assert!(catch_unwind(AssertUnwindSafe(|| pool.for_each(&mut items, |item| assert_ne!(*item, 4)))).is_err());
        pool.for_each(&mut items, |item| *item *= 2);
        assert_eq!(items, [2, 4, 6, 8]);
    }
}
