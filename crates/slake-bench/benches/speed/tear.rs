//! Whether tearing makes a frame stutter, as it would if a tear rebuilt more than its surroundings.

use crate::error::Result;
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::{on_threads, simulate, time_interleaved};

const ROUNDS: usize = 3;

pub fn spike() -> Result {
    let [run] = time_interleaved(ROUNDS, [scenes::rip()?], |scene| simulate(scene, on_threads(2)))?;
    let sorted_ms = |tearing: bool| {
        let frames = run.frame_ms.iter().zip(&run.outcome.tore);
        let mut times: Vec<f64> = frames.filter(|&(_, &tore)| tore == tearing).map(|(&ms, _)| ms).collect();
        times.sort_by(f64::total_cmp);
        times
    };
    let (tearing, quiet) = (sorted_ms(true), sorted_ms(false));
    let pieces = run.outcome.bodies[0].pieces;
    let slowest = tearing.last().filter(|_| pieces > 1).ok_or("the sheet did not part")?;
    let usual = quiet.get(quiet.len() / 2).ok_or("the sheet tore in every frame")?;
    let detail = format!(
        "slowest of {} tearing frames {slowest:.1} ms, median quiet one {usual:.1} ms; {pieces} pieces",
        tearing.len()
    );
    table::row("tearing over quiet", slowest / usual, "x", Target::AtMost(1.5), &detail);
    Ok(())
}
