//! Other engines, each given the same body as slake and judged by the same measure of strain.

mod block;
mod jolt;
#[cfg(feature = "rapier")]
mod rapier;
mod sheet;

pub use block::{Block, lattice};
pub use jolt::{Tethers, jolt, jolt_with_tetrahedra};
#[cfg(feature = "rapier")]
pub use rapier::rapier;
pub use sheet::Sheet;
use slake::DVec3;

use crate::error::Result;
use crate::timing::{Timed, mean};

/// Strain falls about as this power of the substeps. It only steers the search.
const CONVERGENCE: f64 = -1.6;
/// The most runs that a search for equal strain may take.
const MOST_TRIES: usize = 4;
/// A peer's strain counts as equal from slake's up to this many times it, so what doubt there is favours the peer.
const CLOSE_ENOUGH: f64 = 1.1;
/// Beyond this, a run takes many minutes.
const MOST_SUBSTEPS: f64 = 400.0;

/// A body that can say how far from its rest shape it is.
pub trait Strained {
    /// As a share. `positions` are in m.
    fn strain(&self, positions: &[DVec3]) -> f64;
}

/// Runs a body at so many substeps a frame. The outcome is the positions after each frame, in m.
type Engine<Body> = dyn Fn(&Body, u32) -> Result<Timed<Vec<Vec<DVec3>>>>;

/// An engine that is there to be run.
pub struct Peer<Body = Sheet> {
    pub name: &'static str,
    /// A result seen before, from which the search for equal strain sets out.
    landmark: Swing,
    engine: Box<Engine<Body>>,
}

/// An engine that is not there.
pub struct Missing {
    pub name: &'static str,
    /// How to get it.
    pub remedy: &'static str,
}

/// What a peer's run came to.
#[derive(Clone, Copy)]
pub struct Swing {
    /// In each frame.
    pub substeps: u32,
    /// The mean of [`Strained::strain`] over all frames.
    pub strain: f64,
}

impl Swing {
    /// The most substeps at which, going by this run, the strain is still no lower than `strain`.
    fn substeps_for(self, strain: f64) -> u32 {
        (f64::from(self.substeps) * (strain / self.strain).powf(CONVERGENCE.recip())).clamp(1.0, MOST_SUBSTEPS) as u32
    }
}

impl<Body: Strained> Peer<Body> {
    pub fn run(&self, body: &Body, substeps: u32) -> Result<Timed<Swing>> {
        let Timed { frame_ms, outcome: frames } = (self.engine)(body, substeps)?;
        let strain = mean(&frames.iter().map(|positions| body.strain(positions)).collect::<Vec<_>>());
        if !strain.is_finite() {
            return Err(format!("{} blew up at {substeps} substeps", self.name).into());
        }
        Ok(Timed { frame_ms, outcome: Swing { substeps, strain } })
    }

    /// The run whose strain is just above `strain`, or failing that the nearest that was found.
    pub fn match_strain(&self, body: &Body, strain: f64) -> Result<Timed<Swing>> {
        let mut runs: Vec<Timed<Swing>> = Vec::new();
        let mut substeps = self.landmark.substeps_for(strain);
        while runs.len() < MOST_TRIES && runs.iter().all(|run| run.outcome.substeps != substeps) {
            let run = self.run(body, substeps)?;
            if (strain..=CLOSE_ENOUGH * strain).contains(&run.outcome.strain) {
                return Ok(run);
            }
            substeps = run.outcome.substeps_for(strain);
            runs.push(run);
        }
        let miss = |run: &Timed<Swing>| (run.outcome.strain / strain).ln().abs();
        Ok(runs.into_iter().min_by(|a, b| miss(a).total_cmp(&miss(b))).expect("the first try is always made"))
    }
}

#[cfg(not(feature = "rapier"))]
pub fn rapier() -> Result<Peer, Missing> {
    Err(Missing { name: "Rapier", remedy: "add `--features rapier`" })
}
