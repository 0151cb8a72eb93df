//! Finds the twists at which the springs on every cell balance.
//!
//! The method is preconditioned conjugate gradients (Hestenes and Stiefel 1952), started from the last answer. The
//! preconditioner adds the twist that each cell would make under its own residual, were all else held still, to those
//! of its [aggregates](super::aggregates).

use super::aggregates::Aggregates;
use super::network::{CHUNK, chunks};
use super::spatial::{SpatialVector, Twist, Wrench};
use super::specimen::Specimen;
use super::springs::Springs;
use super::state::DryingState;
use crate::bodies::clay::executor::{Executor, parallel_map};
use crate::compute::{Kernel, Lanes, ThreadPool};

/// The strain that may be left unbalanced, as a share of the failure strain.
const TOLERANCE: f32 = 0.025;
/// Clay that bears more strain than this is solved as finely as if it did not, for the sake of its shape.
const VISIBLE_STRAIN: f32 = 0.03;
const MAX_ITERATIONS: usize = 300;
/// Aggregates are made anew once a bond has broken for every so many cells.
const CELLS_PER_BREAK: usize = 32;

pub(super) struct EquilibriumSolver {
    direction: Vec<Twist>,
    /// In turn, the stiffness matrix times the direction, and the preconditioned residual.
    scratch: Vec<SpatialVector>,
    aggregates: Vec<Aggregates>,
    /// The frame in which the aggregates were made, and how many bonds had broken by then.
    aggregated_at: (u32, usize),
}

/// The stress that would break the weakest cell, in units of the stiffest cell's modulus.
pub(super) fn failure_stress(springs: &Springs) -> f32 {
    let cells = &springs.materials[..springs.compliances.len()];
    let stresses = cells.iter().map(|it| it.modulus * (it.fragility * it.fragility).recip().min(VISIBLE_STRAIN));
    stresses.fold(f32::MAX, f32::min)
}

/// Multiplies one chunk's rows of the stiffness matrix by the direction.
struct MatrixProduct<'a> {
    springs: &'a Springs,
    direction: &'a [Twist],
    first: usize,
    wrenches: &'a mut [Wrench],
}

impl Kernel for MatrixProduct<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for (cell, wrench) in (self.first..).zip(self.wrenches) {
            *wrench = self.springs.apply_stiffness(lanes, self.direction, cell);
        }
    }
}

fn work(wrenches: &[Wrench], twists: &[Twist]) -> f32 {
    wrenches.iter().zip(twists).map(|(wrench, twist)| wrench.dot(*twist)).sum()
}

impl EquilibriumSolver {
    pub fn new(cells: usize) -> Self {
        let (direction, scratch) = (vec![Twist::ZERO; cells + 1], vec![SpatialVector::ZERO; cells]);
        Self { direction, scratch, aggregates: Vec::new(), aggregated_at: (0, 0) }
    }

    /// Renews the aggregates if they are stale. They never outlast a frame, so they need not be saved.
    pub fn coarsen(&mut self, specimen: &Specimen, springs: &Springs, state: &DryingState, pool: &mut ThreadPool) {
        let (frame, broken, cells) = (state.frames, state.breaks.len(), self.scratch.len());
        if frame != self.aggregated_at.0 || (broken - self.aggregated_at.1) * CELLS_PER_BREAK > cells {
            let firsts = (0..cells).step_by(CHUNK);
            self.aggregates = parallel_map(pool, firsts, |first| Aggregates::new(specimen, springs, first));
            self.aggregated_at = (frame, broken);
        }
    }

    /// The first solve after a change of moisture. It starts along the trend, which it replaces with its own answer.
    pub fn solve_along_trend(&mut self, springs: &mut Springs, state: &mut DryingState, executor: &mut Executor) {
        std::mem::swap(&mut self.direction, &mut state.trend);
        state.trend.copy_from_slice(&state.now.twists);
        let alpha = work(&springs.residuals, &self.direction) / self.multiply(springs, executor) as f32;
        self.solve(springs, &mut state.now.twists, if alpha.is_finite() { alpha } else { 0.0 }, executor);
        state.trend.iter_mut().zip(&state.now.twists).for_each(|(trend, &now)| *trend = now - *trend);
    }

    /// Multiplies the stiffness matrix by the direction, and returns the curvature along it.
    fn multiply(&mut self, springs: &Springs, executor: &mut Executor) -> f64 {
        let (direction, width) = (&self.direction[..], executor.width);
        let works = parallel_map(executor.pool, chunks(&mut self.scratch), |(first, wrenches)| {
            width.run(MatrixProduct { springs, direction, first, wrenches });
            f64::from(work(wrenches, &direction[first..]))
        });
        works.iter().sum()
    }

    /// Takes a first step of length `alpha`, which may be 0, along the direction that was last multiplied. Then it
    /// iterates until the residuals are small, and returns whether that took any iteration.
    pub fn solve(&mut self, springs: &mut Springs, twists: &mut [Twist], alpha: f32, executor: &mut Executor) -> bool {
        let (count, mut alpha, mut previous_rho) = (self.scratch.len(), alpha, f64::INFINITY);
        let allowed = (TOLERANCE * failure_stress(springs)).powi(2) * CHUNK.min(count) as f32;
        for iteration in 0..MAX_ITERATIONS {
            let (direction, compliances) = (&self.direction, &springs.compliances);
            let cells = chunks(&mut self.scratch).zip(twists.chunks_mut(CHUNK));
            let jobs = cells.zip(springs.residuals[..count].chunks_mut(CHUNK)).zip(&mut self.aggregates);
            let works = parallel_map(executor.pool, jobs, |((((first, scratch), twists), residuals), aggregates)| {
                twists.iter_mut().zip(&direction[first..]).for_each(|(twist, &along)| *twist += along * alpha);
                residuals.iter_mut().zip(&*scratch).for_each(|(residual, &wrench)| *residual -= wrench * alpha);
                let fine = compliances[first..].iter().zip(&*residuals).map(|(it, &residual)| it.twist_under(residual));
                for ((twist, fine), coarse) in scratch.iter_mut().zip(fine).zip(aggregates.twists_under(residuals)) {
                    *twist = fine + coarse;
                }
                work(residuals, scratch)
            });
            if works.iter().copied().fold(0.0, f32::max) <= allowed {
                return iteration > 0;
            }
            let rho = works.iter().fold(0.0, |sum, &work| sum + f64::from(work));
            let (beta, scratch) = ((rho / previous_rho) as f32, &self.scratch);
            parallel_map(executor.pool, chunks(&mut self.direction[..count]), |(first, direction)| {
                direction.iter_mut().zip(&scratch[first..]).for_each(|(along, &twist)| *along = twist + *along * beta);
            });
            (alpha, previous_rho) = ((rho / self.multiply(springs, executor)) as f32, rho);
            if !alpha.is_finite() {
                return iteration > 0;
            }
        }
        true
    }
}
