//! slake against itself: what vector instructions and a second thread gain, and what a larger mesh costs.

use slake::Options;

use crate::error::Result;
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::{on_threads, simulate, time_interleaved};

const ROUNDS: usize = 5;
const FRAMES: u32 = 20;
const SUBSTEPS: u32 = 40;

pub fn simd() -> Result {
    let mut scalar = on_threads(1);
    scalar.simd = false;
    speed_up("vector over scalar", 128, [on_threads(1), scalar], Target::AtLeast(2.0))
}

pub fn threads() -> Result {
    speed_up("two threads over one", 256, [on_threads(2), on_threads(1)], Target::AtLeast(1.5))
}

/// Races the quicker and the slower options on a sheet of `side` vertices a side. They must agree to the bit.
fn speed_up(label: &str, side: u32, options: [Options; 2], target: Target) -> Result {
    let scene = scenes::resized_hang(side, SUBSTEPS, FRAMES)?.scene;
    let [quick, slow] = time_interleaved(ROUNDS, options, |&options| simulate(&scene, options))?;
    if quick.outcome.state != slow.outcome.state {
        return Err(format!("{label}: the bytes differ").into());
    }
    let (quick, slow) = (quick.mean_ms(), slow.mean_ms());
    let detail = format!("{quick:.1} against {slow:.1} ms a frame on {side}x{side}; identical bytes");
    table::row(label, slow / quick, "x", target, &detail);
    Ok(())
}

pub fn tenfold() -> Result {
    let run = |&side: &u32| simulate(&scenes::resized_hang(side, SUBSTEPS, FRAMES)?.scene, on_threads(1));
    let [small, large] = time_interleaved(ROUNDS, [101, 317], run)?;
    let [from, to] = [&small, &large]
        .map(|run| format!("{:.2} ms for {} triangles", run.mean_ms() / f64::from(SUBSTEPS), run.outcome.triangles()));
    let growth = large.mean_ms() / small.mean_ms();
    table::row("time per substep", growth, "x", Target::AtMost(13.0), &format!("{from}, {to}"));
    Ok(())
}
