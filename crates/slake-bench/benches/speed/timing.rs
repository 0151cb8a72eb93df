//! Timing that holds up on a noisy machine.
//!
//! A simulation repeats to the bit, so a given frame is the same work in every run, and noise can only add to its
//! time. Each frame therefore keeps its best time of several runs. Rivals take turns, so that a slow minute falls on
//! all of them.

use std::num::NonZeroUsize;
use std::time::Instant;

use slake::{BodyStatus, Options, Scene, World};

use crate::error::Result;

/// How long some work took, and what it came to.
pub struct Timed<T> {
    /// One for each frame, in ms.
    pub frame_ms: Vec<f64>,
    pub outcome: T,
}

impl<T> Timed<T> {
    pub fn mean_ms(&self) -> f64 {
        mean(&self.frame_ms)
    }

    /// Takes the times of another run of the same work, where they are better.
    pub fn keep_best(&mut self, repeat: &Self) {
        for (best, ms) in self.frame_ms.iter_mut().zip(&repeat.frame_ms) {
            *best = best.min(*ms);
        }
    }
}

/// What a run of slake came to.
pub struct Simulated {
    /// At the end.
    pub bodies: Vec<BodyStatus>,
    /// In the last frame.
    pub substeps: u32,
    /// For each frame, whether anything tore.
    pub tore: Vec<bool>,
    /// The whole world at the end.
    pub state: Vec<u8>,
}

impl Simulated {
    pub fn triangles(&self) -> usize {
        self.bodies.iter().map(|body| body.triangles).sum()
    }
}

impl Timed<Simulated> {
    pub fn ns_per_triangle_substep(&self) -> f64 {
        self.mean_ms() * 1e6 / (self.outcome.triangles() as f64 * f64::from(self.outcome.substeps))
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns the milliseconds that `work` takes, and its result.
pub fn clock<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// Runs each of `candidates` in turn, `rounds` times over.
pub fn time_interleaved<E, T, const N: usize>(
    rounds: usize,
    candidates: [E; N],
    run: impl Fn(&E) -> Result<Timed<T>>,
) -> Result<[Timed<T>; N]> {
    let mut results = candidates.iter().map(&run).collect::<Result<Vec<_>>>()?;
    for _ in 1..rounds {
        for (best, candidate) in results.iter_mut().zip(&candidates) {
            best.keep_best(&run(candidate)?);
        }
    }
    Ok(results.try_into().unwrap_or_else(|_| unreachable!("each entrant has one result")))
}

/// As in a bake.
pub fn on_all_threads() -> Options {
    let mut options = Options::default();
    options.forces = false;
    options
}

/// So many threads and vector kernels, whatever the environment says.
pub fn on_threads(count: usize) -> Options {
    let mut options = on_all_threads();
    options.threads = NonZeroUsize::new(count).unwrap_or(NonZeroUsize::MIN);
    options.simd = true;
    options
}

/// Times every step of `scene`.
pub fn simulate(scene: &Scene, options: Options) -> Result<Timed<Simulated>> {
    simulate_while(scene, options, |_| true)
}

/// Like [`simulate`], but shows the world to `watch` after each step, off the clock, and stops once that says no.
pub fn simulate_while(
    scene: &Scene,
    options: Options,
    mut watch: impl FnMut(&World) -> bool,
) -> Result<Timed<Simulated>> {
    let mut world = World::with_options(scene.clone(), options)?;
    let (mut frame_ms, mut tore) = (Vec::new(), Vec::new());
    for _ in 0..scene.frames() {
        let (ms, events) = clock(|| world.step());
        frame_ms.push(ms);
        tore.push(events?.iter().any(|event| matches!(event, slake::Event::Tear(_))));
        if !watch(&world) {
            break;
        }
    }
    let outcome = Simulated { bodies: world.statuses(), substeps: world.substeps(), tore, state: world.save() };
    Ok(Timed { frame_ms, outcome })
}
