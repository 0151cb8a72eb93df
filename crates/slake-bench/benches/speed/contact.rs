//! What contact and liquid cost.

use slake::scene::Shape;
use slake::{Scene, World};

use crate::error::Result;
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::{Timed, on_threads, simulate, time_interleaved};

const ROUNDS: usize = 3;

fn falling_sheet() -> Result<Scene> {
    Ok(scenes::parse("drape.toml", include_str!("../../scenes/drape.toml"))?.scene)
}

pub fn drape() -> Result {
    let scene = falling_sheet()?;
    let [run] = time_interleaved(ROUNDS, [2], |&threads| simulate(&scene, on_threads(threads)))?;
    let detail = format!("{:.1} ms a frame on two threads, at {} substeps", run.mean_ms(), run.outcome.substeps);
    table::row("share of real time", run.mean_ms() * scene.world.fps / 1e3, "", Target::AtMost(0.5), &detail);
    Ok(())
}

/// The same drape with ten times the triangles, at the same substeps.
pub fn tenfold() -> Result {
    let substeps = World::new(falling_sheet()?)?.substeps();
    let run = |&cells: &u32| {
        let mut scene = falling_sheet()?;
        (scene.world.substeps, scene.world.duration) = (Some(substeps), 1.0);
        scene.cloth[0].shape = Shape::sheet([1.0; 2], [cells; 2]);
        simulate(&scene, on_threads(1))
    };
    let [small, large] = time_interleaved(2, [63, 199], run)?;
    let describe =
        |run: &Timed<_>| format!("{:.1} ms a frame at {:.1} ns", run.mean_ms(), run.ns_per_triangle_substep());
    let detail = format!("{}, and {}", describe(&small), describe(&large));
    table::row("time per substep", large.mean_ms() / small.mean_ms(), "x", Target::AtMost(15.0), &detail);
    Ok(())
}

/// The hanging sheet, soaked and dripping, against the same sheet dry.
pub fn wet() -> Result {
    let run = |&saturation: &f64| {
        let mut scene = scenes::resized_hang(128, 40, 120)?.scene;
        scene.cloth[0].saturation = saturation;
        simulate(&scene, on_threads(1))
    };
    let [dry, wet] = time_interleaved(ROUNDS, [0.0, 1.0], run)?;
    let detail = format!("{:.1} and {:.1} ms a frame", dry.mean_ms(), wet.mean_ms());
    table::row("wet over dry", wet.mean_ms() / dry.mean_ms(), "x", Target::AtMost(1.25), &detail);
    Ok(())
}
