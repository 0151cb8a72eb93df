//! What a frame of each built-in example costs on all cores, without output.

use std::path::Path;

use slake_bake::{EXAMPLES, Example, SceneFile};

use crate::error::Result;
use crate::table::{self, Target};
use crate::timing::{on_all_threads, simulate};

/// All take turns, so that an example's runs are minutes apart.
const ROUNDS: usize = 3;

pub fn frame_times() -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let parse = |example: &Example| Ok(SceneFile::parse(&folder.join(example.name), example.text, &[])?.scene);
    let scenes: Vec<_> = EXAMPLES.iter().map(parse).collect::<Result<_>>()?;
    let round = || scenes.iter().map(|scene| simulate(scene, on_all_threads())).collect::<Result<Vec<_>>>();
    let mut runs = round()?;
    for _ in 1..ROUNDS {
        runs.iter_mut().zip(round()?).for_each(|(best, run)| best.keep_best(&run));
    }
    for ((example, scene), run) in EXAMPLES.iter().zip(&scenes).zip(runs) {
        let real_time_ms = 1e3 / scene.world.fps;
        let detail = format!(
            "{:.1} ms a frame; {} triangles, {} substeps",
            run.mean_ms(),
            run.outcome.triangles(),
            run.outcome.substeps
        );
        table::row(example.name, run.mean_ms() / real_time_ms, " s/s", Target::AtMost(1.0), &detail);
    }
    Ok(())
}
