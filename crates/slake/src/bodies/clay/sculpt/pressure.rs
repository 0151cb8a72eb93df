//! The pressure that drives surplus clay to the nearest cells with room.
//!
//! Between two cells, clay flows at the lesser of their openness times their difference in pressure. A cell has no
//! pressure while it has room, and once full it passes on all that comes in. That is an obstacle problem, the limit of
//! the divisible sandpile (Levine and Peres 2009), whose heaps are round on any grid.
//!
//! We solve it by projected Jacobi steps with momentum. Unlike a sweep, they have no direction to favour.

use crate::bodies::clay::executor::{Executor, parallel_map};
use crate::compute::{Kernel, LANES, Lanes, Real, Row};

/// The number of runs of cells in one thread's job.
const RUNS_PER_JOB: usize = 512;
/// This is taken from every pressure, so that none fades into the slow subnormal numbers.
const FLUSH: f32 = 1e-12;

/// A cell's part in the problem.
#[derive(Clone, Copy, Default)]
pub(super) struct FlowCell {
    /// From 0, for a wall, to 1.
    pub openness: f32,
    /// The clay that must leave it, in cells³. If it is negative, it is the room that the cell has.
    pub surplus: f32,
}

/// A run of cells' pressures, as a weighted sum of their neighbours'.
struct Stencil {
    first: usize,
    source: Row,
    weights: [Row; 6],
}

/// The cells of a box. The outermost are walls.
pub(super) struct PressureProblem<'a> {
    pub cells: &'a [FlowCell],
    /// From a cell's index to its neighbours'.
    pub strides: Vec<isize>,
}

impl PressureProblem<'_> {
    /// An open cell's neighbours, each with the conductance to it.
    #[inline]
    pub fn conductances(&self, cell: usize) -> impl Iterator<Item = (usize, f32)> {
        let others = self.strides.iter().map(move |&stride| cell.wrapping_add_signed(stride));
        others.map(move |other| (other, self.cells[cell].openness.min(self.cells[other].openness)))
    }

    fn stencil(&self, first: usize) -> Stencil {
        let mut stencil = Stencil { first, source: Row::default(), weights: Default::default() };
        for (lane, own) in self.cells[first..].iter().take(LANES).enumerate().filter(|it| it.1.openness > 0.0) {
            let total: f32 = self.conductances(first + lane).map(|(_, link)| link).sum();
            let scale = if total > 1e-4 { total.recip() } else { 0.0 };
            stencil.source.0[lane] = own.surplus * scale - FLUSH;
            for (weights, (_, link)) in stencil.weights.iter_mut().zip(self.conductances(first + lane)) {
                weights.0[lane] = link * scale;
            }
        }
        stencil
    }

    /// Improves a `guess`, for clay that may travel as far as `reach`, in cells.
    pub fn solve(&self, mut guess: Vec<f32>, reach: f32, executor: &mut Executor) -> Vec<f32> {
        let (mut firsts, mut next) = (Vec::new(), 0);
        for (cell, own) in self.cells.iter().enumerate() {
            if own.openness == 0.0 {
                guess[cell] = 0.0;
            } else if cell >= next {
                firsts.push(cell);
                next = cell + LANES;
            }
        }
        let stencils = |firsts: &[usize]| Vec::from_iter(firsts.iter().map(|&first| self.stencil(first)));
        let bands = parallel_map(executor.pool, firsts.chunks(RUNS_PER_JOB), stencils);

        guess.resize(self.cells.len() + LANES, 0.0);
        let (mut now, mut before, width) = (guess.clone(), guess, executor.width);
        // With this momentum, news crosses the reach in about twice as many steps as it has cells.
        let (steps, momentum) = (3 * reach as usize, 2.0 / (1.0 + 2.5 / reach));
        for step in 0..steps {
            let (mut rest, mut jobs) = (&mut before[..], Vec::with_capacity(bands.len()));
            for stencils in bands.iter().rev() {
                let (earlier, own) = rest.split_at_mut(stencils[0].first);
                jobs.push((stencils, own));
                rest = earlier;
            }
            let momentum = if step == 0 { 1.0 } else { momentum };
            executor.pool.for_each(&mut jobs, |(stencils, out)| {
                width.run(JacobiStep { stencils, strides: &self.strides, now: &now, out, momentum });
            });
            std::mem::swap(&mut now, &mut before);
        }
        // Odd and even steps err in opposite checkerboards.
        now.iter_mut().zip(before).for_each(|(now, before)| *now = now.midpoint(before));
        now.truncate(self.cells.len());
        now
    }
}

struct JacobiStep<'a> {
    stencils: &'a [Stencil],
    strides: &'a [isize],
    now: &'a [f32],
    /// From the first stencil's first cell: the pressures before `now`, which become those after it.
    out: &'a mut [f32],
    momentum: f32,
}

impl Kernel for JacobiStep<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let row = |values: &[f32], first: usize| Row(values[first..first + LANES].try_into().expect("a whole row"));
        for stencil in self.stencils {
            let own = stencil.first - self.stencils[0].first;
            let mut out = row(self.out, own);
            for lane in lanes.starts() {
                let mut sum = lanes.load(&stencil.source, lane);
                for (weights, &stride) in stencil.weights.iter().zip(self.strides) {
                    let beside = row(self.now, stencil.first.wrapping_add_signed(stride));
                    sum = sum + lanes.load(weights, lane) * lanes.load(&beside, lane);
                }
                let before = lanes.load(&out, lane);
                lanes.store((before + (sum - before) * self.momentum).at_least(lanes.splat(0.0)), &mut out, lane);
            }
            self.out[own..own + LANES].copy_from_slice(&out.0);
        }
    }
}
