//! The `dress` example at its default settings, against Blender's cloth with self-collision. Both use all cores.

use std::path::Path;
use std::process::{Command, Stdio};

use slake::{Options, Scene, Surface, World};
use slake_bake::SceneFile;

use crate::error::Result;
use crate::table::{self, Target};
use crate::timing::{Timed, mean, simulate_while, time_interleaved};

/// The environment variable that holds the path of a Python with `bpy`.
const PYTHON: &str = "SLAKE_BLENDER";
const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const ROUNDS: usize = 2;

/// A run, which comes to the mean strain of the edges in each frame.
type Dance = Timed<Vec<f64>>;

pub fn race() -> Result {
    let examples = Path::new(CRATE).join("../../examples");
    let mut scene =
        SceneFile::parse(&examples.join("dress.toml"), include_str!("../../../../examples/dress.toml"), &[])?.scene;
    // Both start from the file's shape.
    scene.world.preroll = 0.0;
    let describe =
        |run: &Dance| format!("{:.0} ms a frame at {:.2}% strain", run.mean_ms(), 100.0 * mean(&run.outcome));
    let Some(python) = std::env::var_os(PYTHON) else {
        table::remark("slake", &describe(&in_slake(&scene)?));
        table::remark("Blender", &format!("skipped: set {PYTHON} to a Python that has `bpy`"));
        return Ok(());
    };
    let run = |&is_peer: &bool| if is_peer { in_blender(python.as_ref(), &examples, &scene) } else { in_slake(&scene) };
    let [own, peer] = time_interleaved(ROUNDS, [false, true], run)?;
    let detail = format!("{}, and {}", describe(&own), describe(&peer));
    table::row("faster than Blender by", peer.mean_ms() / own.mean_ms(), "x", Target::AtLeast(1.0), &detail);
    Ok(())
}

fn in_slake(scene: &Scene) -> Result<Dance> {
    let lengths = |world: &World| -> Vec<f64> {
        let Surface { positions, triangles, .. } = world.surfaces().remove(0);
        let sides = triangles.into_iter().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        sides.map(|[a, b]| positions[a as usize].distance(positions[b as usize])).collect()
    };
    let (start, mut strains) = (lengths(&World::new(scene.clone())?), Vec::new());
    let run = simulate_while(scene, Options::default(), |world| {
        strains
            .push(mean(&Vec::from_iter(lengths(world).iter().zip(&start).map(|(now, then)| (now / then - 1.0).abs()))));
        true
    })?;
    if run.outcome.tore.contains(&true) {
        return Err("the dress tore".into());
    }
    Ok(Timed { frame_ms: run.frame_ms, outcome: strains })
}

fn in_blender(python: &Path, examples: &Path, scene: &Scene) -> Result<Dance> {
    let out = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(python);
    command.arg(Path::new(CRATE).join("blender/dress.py")).arg(examples.join("assets"));
    command.args([scene.frames().to_string(), scene.world.fps.to_string()]).arg(out.path()).stdout(Stdio::null());
    if !command.status().map_err(|error| format!("{PYTHON}={python:?}: {error}"))?.success() {
        return Err("Blender failed".into());
    }
    let numbers: Vec<f64> =
        std::fs::read_to_string(out.path())?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let (frame_ms, outcome) = numbers.chunks(2).map(|frame| (frame[0], frame[1])).unzip();
    Ok(Timed { frame_ms, outcome })
}
