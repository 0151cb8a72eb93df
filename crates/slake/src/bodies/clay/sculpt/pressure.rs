//! The pressure that drives surplus clay to the nearest cells with room.
//!
//! Between two cells, clay flows at the lesser of their openness times their difference in pressure. A cell has no
//! pressure while it has room, and once full it passes on all that comes in. That is an obstacle problem, the limit of
//! the divisible sandpile (Levine and Peres 2009), whose heaps are round on any grid.
//!
//! We solve it by projected Jacobi steps with momentum. Unlike a sweep, they have no direction to favour.

use super::span::{Layout, Span};
use crate::bodies::clay::drying::Crew;
use crate::compute::{Kernel, LANES, Lanes, Real, Row};

/// Runs of cells in one thread's job.
const BAND: usize = 512;
/// Taken from every pressure, so that none fades into the slow subnormal numbers.
const FLUSH: f32 = 1e-12;

/// A cell's part in the problem.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    /// From 0, for a wall, to 1.
    pub openness: f32,
    /// The clay that must leave it, in cells; below zero, the room that it has.
    pub surplus: f32,
}

/// A run of cells' pressures, as a weighted sum of their neighbours'.
struct Stencil {
    first: usize,
    source: Row,
    weights: [Row; 6],
}

/// The sites of a span. Its outermost cells are walls.
pub(super) struct Problem<'a> {
    pub sites: &'a [Site],
    /// From a cell's index to its neighbours'.
    pub strides: Vec<isize>,
}

impl<'a> Problem<'a> {
    pub fn new(layout: Layout, span: Span, sites: &'a [Site]) -> Self {
        Self { sites, strides: layout.ways().iter().map(|&way| span.stride(way)).collect() }
    }

    /// An open cell's neighbours, each with the conductance to it.
    #[inline]
    pub fn links(&self, cell: usize) -> impl Iterator<Item = (usize, f32)> {
        let others = self.strides.iter().map(move |&stride| cell.wrapping_add_signed(stride));
        others.map(move |other| (other, self.sites[cell].openness.min(self.sites[other].openness)))
    }

    fn stencil(&self, first: usize) -> Stencil {
        let mut stencil = Stencil { first, source: Row::default(), weights: Default::default() };
        for (lane, site) in self.sites[first..].iter().take(LANES).enumerate().filter(|it| it.1.openness > 0.0) {
            let total: f32 = self.links(first + lane).map(|(_, link)| link).sum();
            let scale = if total > 1e-4 { total.recip() } else { 0.0 };
            stencil.source.0[lane] = site.surplus * scale - FLUSH;
            for (weights, (_, link)) in stencil.weights.iter_mut().zip(self.links(first + lane)) {
                weights.0[lane] = link * scale;
            }
        }
        stencil
    }

    /// Improves a `guess`, for clay that may travel as far as `reach`, in cells.
    pub fn solve(&self, mut guess: Vec<f32>, reach: f32, crew: &mut Crew) -> Vec<f32> {
        let (mut firsts, mut next) = (Vec::new(), 0);
        for (cell, site) in self.sites.iter().enumerate() {
            if site.openness == 0.0 {
                guess[cell] = 0.0;
            } else if cell >= next {
                firsts.push(cell);
                next = cell + LANES;
            }
        }
        let mut bands: Vec<(&[usize], Vec<Stencil>)> = firsts.chunks(BAND).map(|it| (it, Vec::new())).collect();
        crew.pool.for_each(&mut bands, |(firsts, stencils)| stencils.extend(firsts.iter().map(|&it| self.stencil(it))));

        guess.resize(self.sites.len() + LANES, 0.0);
        let (mut now, mut before, width) = (guess.clone(), guess, crew.width);
        // With this momentum, news crosses the reach in about twice as many steps as it has cells.
        let (steps, momentum) = (3 * reach as usize, 2.0 / (1.0 + 2.5 / reach));
        for step in 0..steps {
            let (mut rest, mut jobs) = (&mut before[..], Vec::with_capacity(bands.len()));
            for (firsts, stencils) in bands.iter().rev() {
                let (earlier, own) = rest.split_at_mut(firsts[0]);
                jobs.push((stencils, own));
                rest = earlier;
            }
            let momentum = if step == 0 { 1.0 } else { momentum };
            crew.pool.for_each(&mut jobs, |(stencils, out)| {
                width.run(Step { stencils, strides: &self.strides, now: &now, out, momentum });
            });
            std::mem::swap(&mut now, &mut before);
        }
        // Odd and even steps err in opposite checkerboards.
        now.iter_mut().zip(before).for_each(|(now, before)| *now = now.midpoint(before));
        now.truncate(self.sites.len());
        now
    }
}

struct Step<'a> {
    stencils: &'a [Stencil],
    strides: &'a [isize],
    now: &'a [f32],
    /// From the first stencil's first cell: the pressures before `now`, which become those after it.
    out: &'a mut [f32],
    momentum: f32,
}

impl Kernel for Step<'_> {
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
