//! Threads that share out a list of jobs many thousand times a second.
//!
//! The threads are Rayon's, and previews are drawn on the same ones. But a substep lasts from 10 µs, which is what a
//! work-stealing pool takes to wake and join. So a thread that has helped with one list spins until the next, and goes
//! back to Rayon only after a long pause. Each starts on the same share of the list every time, which keeps that data in
//! its own cache, and then takes jobs from the far end of the others' shares. The caller waits for jobs, never for
//! threads: a helper that the system has put aside holds nobody up.

#![allow(unsafe_code, reason = "threads that outlive a call cannot borrow from it in safe Rust")]

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::thread;

use super::ScratchVec;

/// Looks at an empty share before a waiting thread starts to yield: some tens of microseconds.
const SPINS: u32 = 2_000;
/// Yields before a helper leaves: a millisecond or two, which bridges the serial parts of a frame.
const YIELDS: u32 = 4_000;

thread_local! {
    /// Whether this thread is in the middle of a job.
    static IS_AT_WORK: Cell<bool> = const { Cell::new(false) };
}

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
    /// Whether a helper watches it, or is on its way.
    is_watched: AtomicBool,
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
        let (mut done, was_at_work) = (0, IS_AT_WORK.replace(true));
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
        IS_AT_WORK.set(was_at_work);
        self.unfinished.fetch_sub(done, Ordering::Release);
    }

    fn help(&self, me: usize) {
        let share = &self.shares[me];
        // A job that waits on Rayon is handed other work meanwhile. A second job could then want a lock that the first holds.
        if IS_AT_WORK.get() {
            return share.is_watched.store(false, Ordering::Relaxed);
        }
        let mut idle = 0;
        while !self.dismissed.load(Ordering::Relaxed) {
            if let Some(job) = self.take(me, me) {
                self.work(me, Some(job));
                idle = 0;
            } else if idle < SPINS + YIELDS {
                pause(&mut idle);
            } else {
                // A list that arrives just now is missed, which is harmless: the others do it, and the next calls us back.
                return share.is_watched.store(false, Ordering::Relaxed);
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

/// The calling thread and its helpers. The default has none.
#[derive(Default)]
pub(crate) struct ThreadPool {
    helpers: Option<(Arc<rayon::ThreadPool>, Arc<Board>)>,
}

impl ThreadPool {
    /// So many `threads`, the caller included; or the caller alone, if the system will not start them.
    pub fn new(threads: usize) -> Self {
        let rayon = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("slake-{index}"));
        rayon.build().map(|rayon| Self::on(Arc::new(rayon))).unwrap_or_default()
    }

    fn on(rayon: Arc<rayon::ThreadPool>) -> Self {
        let shares = (0..rayon.current_num_threads()).map(|_| Share::default()).collect();
        Self { helpers: Some((rayon, Arc::new(Board { shares, ..Board::default() }))) }
    }

    /// The same threads, for a caller that cannot borrow this.
    pub fn share(&self) -> Self {
        self.helpers.as_ref().map(|(rayon, _)| Self::on(Arc::clone(rayon))).unwrap_or_default()
    }

    /// The caller included.
    pub fn threads(&self) -> usize {
        self.helpers.as_ref().map_or(1, |(_, board)| board.shares.len())
    }

    /// Does some `work` whose parallel iterators are to use these threads, and no others.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.helpers {
            Some((rayon, _)) => rayon.install(work),
            None => work(),
        }
    }

    /// The `value` of each index below `count`, in jobs of so many.
    pub fn map<T: Send>(&mut self, count: usize, per_job: usize, value: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let mut all = Vec::with_capacity(count);
        self.write(&mut all.spare_capacity_mut()[..count], per_job, value);
        // SAFETY: `write` returns only once it has filled all its places.
        unsafe { all.set_len(count) };
        all
    }

    /// The same, for a list that ends with the frame.
    pub fn map_scratch<T: Send>(
        &mut self,
        count: usize,
        per_job: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> ScratchVec<T> {
        let mut all = ScratchVec::with_capacity(count);
        self.write(&mut all.spare_capacity_mut()[..count], per_job, value);
        // SAFETY: as in `map`.
        unsafe { all.set_len(count) };
        all
    }

    fn write<T: Send>(&mut self, places: &mut [MaybeUninit<T>], per_job: usize, value: impl Fn(usize) -> T + Sync) {
        self.for_each_of((0..).step_by(per_job).zip(places.chunks_mut(per_job)), |(first, places)| {
            (*first..).zip(&mut **places).for_each(|it| _ = it.1.write(value(it.0)))
        });
    }

    /// Calls `job` once for each item, with threads of its own to use. An item whose `cost` is more than one thread's
    /// share gets all of them. The others get none, and run side by side.
    pub fn for_each_nested<A: Send>(
        &mut self,
        items: &mut [A],
        cost: impl Fn(&A) -> usize + Sync,
        job: impl Fn(&mut A, &mut Self) + Sync,
    ) {
        if items.len() == 1 || self.threads() == 1 {
            return items.iter_mut().for_each(|item| job(item, self));
        }
        let mut limit = usize::MAX;
        // Once the largest are out of the way, the next may be too large for what is left.
        for _ in 0..2 {
            limit = items.iter().map(&cost).filter(|&cost| cost <= limit).sum::<usize>() * 5 / (4 * self.threads());
        }
        let mut items: ScratchVec<_> = items.iter_mut().map(|item| (cost(item) > limit, item)).collect();
        items.retain_mut(|(is_large, item)| is_large.then(|| job(item, self)).is_none());
        self.for_each(&mut items, |(_, item)| job(item, &mut Self::default()));
    }

    /// Calls `job` once for each item.
    pub fn for_each<A: Send>(&mut self, items: &mut [A], job: impl Fn(&mut A) + Sync) {
        self.zip(items, &mut vec![(); items.len()], |item, ()| job(item));
    }

    /// The same, for items that are not yet in a list.
    pub fn for_each_of<A: Send>(&mut self, items: impl Iterator<Item = A>, job: impl Fn(&mut A) + Sync) {
        self.for_each(&mut ScratchVec::from_iter(items), job);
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
        let Some((rayon, board)) = self.helpers.as_ref().filter(|_| threads > 1 && u32::try_from(count).is_ok()) else {
            return match order {
                Order::Forward => (0..count).for_each(task),
                Order::Backward => (0..count).rev().for_each(task),
            };
        };
        board.task.store(std::ptr::from_ref(&task).cast_mut().cast(), Ordering::Relaxed);
        board.is_backward.store(order == Order::Backward, Ordering::Relaxed);
        board.unfinished.store(count, Ordering::Relaxed);
        for (index, share) in board.shares[..threads].iter().enumerate().rev() {
            let [first, end] = [index, index + 1].map(|part| (part * count / threads) as u64);
            share.jobs.store(end << 32 | first, Ordering::Release);
            if index > 0 && !share.is_watched.load(Ordering::Relaxed) {
                share.is_watched.store(true, Ordering::Relaxed);
                let board = Arc::clone(board);
                rayon.spawn(move || board.help(index));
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
        self.helpers.iter().for_each(|(_, board)| board.dismissed.store(true, Ordering::Relaxed));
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
    fn a_panic_reaches_the_caller_and_the_pool_lives_on() {
        let mut pool = ThreadPool::new(3);
        let mut items = [1, 2, 3, 4];
        assert!(catch_unwind(AssertUnwindSafe(|| pool.for_each(&mut items, |item| assert_ne!(*item, 4)))).is_err());
        pool.for_each(&mut items, |item| *item *= 2);
        assert_eq!(items, [2, 4, 6, 8]);
    }
}
