//! What drying and sculpting cost on two threads, at the usual size and with ten times the cells.

use slake::Scene;

use crate::error::Result;
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::{on_threads, simulate, time_interleaved};

/// Returns the usual run's time and the larger one's, in ms a frame.
fn at_both_sizes(scene: &Scene) -> Result<[f64; 2]> {
    let mut finer = scene.clone();
    finer.clay[0].cell = Some(scene.clay[0].cell.ok_or("the clay must state its `cell`")? / 10_f64.cbrt());
    let [usual] = time_interleaved(3, [scene], |scene| simulate(scene, on_threads(2)))?;
    Ok([usual.mean_ms(), simulate(&finer, on_threads(2))?.mean_ms()])
}

pub fn cube() -> Result {
    let scene = scenes::parse("drying-cube.toml", include_str!("../../../../examples/drying-cube.toml"))?.scene;
    let [usual, large] = at_both_sizes(&scene)?.map(|ms| ms * f64::from(scene.frames()) / 1e3);
    table::row("its 18 hours", usual, " s", Target::AtMost(1.0), "");
    table::row("with 10x the cells", large, " s", Target::None, "");
    Ok(())
}

pub fn stroke() -> Result {
    let [usual, large] = at_both_sizes(&scenes::parse("stroke.toml", include_str!("../../scenes/stroke.toml"))?.scene)?;
    table::row("a frame", usual, " ms", Target::AtMost(16.7), "");
    table::row("with 10x the cells", large, " ms", Target::None, "");
    Ok(())
}
