//! What a frame of each built-in example costs on all cores, without output.

use std::path::Path;
use std::time::{Duration, Instant};

use slake::Options;
use slake_bake::{EXAMPLES, SceneFile};

use crate::Result;
use crate::table::{self, Target};
use crate::timing::simulate_while;

/// An example runs once, and is cut short after this long.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn frame_times() -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    for example in EXAMPLES {
        let scene = SceneFile::parse(&folder.join(example.name), example.text, &[])?.scene;
        let start = Instant::now();
        let run = simulate_while(&scene, Options::default(), |_| start.elapsed() < PATIENCE)?;
        let real_time_ms = 1e3 / scene.world.fps;
        let detail = format!(
            "{:.1} ms a frame over {} of {} frames; {} triangles, {} substeps",
            run.mean_ms(),
            run.frame_ms.len(),
            scene.frames(),
            run.outcome.triangles(),
            run.outcome.substeps
        );
        table::row(example.name, run.mean_ms() / real_time_ms, " s/s", Target::AtMost(1.0), &detail);
    }
    Ok(())
}
