//! The `dress` example at its default settings, against Blender's cloth with self-collision. Both use all cores.

use std::path::Path;
use std::process::{Command, Stdio};

use slake::{DVec3, Scene, Surface, World};
use slake_bake::SceneFile;
use slake_geometry::{bounds, cast_ray};

use crate::error::Result;
use crate::table::{self, Target};
use crate::timing::{Timed, mean, on_all_threads, simulate_while, time_interleaved};

/// The environment variable that holds the path of a Python with `bpy`.
const PYTHON: &str = "SLAKE_BLENDER";
const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const ROUNDS: usize = 2;
/// In m. Triangles whose corners start nearer are neighbours, or meet at a seam, and do not count as crossing.
const SEAM: f64 = 0.003;

/// The corners of each triangle, in m.
type Shape = Vec<[DVec3; 3]>;
/// A run, which comes to the shape at the start and in each frame.
type Dance = Timed<Vec<Shape>>;

/// The mean change in the edges' lengths.
fn strain(start: &Shape, shape: &Shape) -> f64 {
    let lengths = |&[a, b, c]: &[DVec3; 3]| [a.distance(b), b.distance(c), c.distance(a)];
    let both = shape.iter().flat_map(lengths).zip(start.iter().flat_map(lengths));
    mean(&Vec::from_iter(both.map(|(now, then)| (now / then - 1.0).abs())))
}

/// How many pairs of triangles pass through each other.
fn crossings(start: &Shape, shape: &Shape) -> usize {
    let mut boxes = Vec::from_iter(shape.iter().map(|&corners| bounds(corners)).enumerate());
    boxes.sort_by(|a, b| a.1.0.y.total_cmp(&b.1.0.y));
    let pierces = |own: usize, other: usize| {
        let edges = (0..3).map(|k| (shape[own][k], shape[own][(k + 1) % 3]));
        edges.filter_map(|(from, to)| cast_ray(from, to - from, shape[other])).any(|it| (0.0..1.0).contains(&it.along))
    };
    let of_one = |(index, &(own, (low, high))): (usize, &(usize, (DVec3, DVec3)))| {
        let level = boxes[index + 1..].iter().take_while(|it| it.1.0.y <= high.y);
        let near = level.filter(|it| it.1.0.cmple(high).all() && low.cmple(it.1.1).all()).map(|it| it.0);
        let apart = near.filter(|&it| start[own].iter().all(|a| start[it].iter().all(|&b| a.distance(b) > SEAM)));
        apart.filter(|&other| pierces(own, other) || pierces(other, own)).count()
    };
    boxes.iter().enumerate().map(of_one).sum()
}

fn describe(run: &Dance) -> String {
    let (start, frames) = (&run.outcome[0], run.outcome[1..].iter());
    let strain = 100.0 * mean(&Vec::from_iter(frames.clone().map(|shape| strain(start, shape))));
    let crossings = frames.map(|shape| crossings(start, shape)).max().unwrap_or(0);
    format!("{:.0} ms a frame at {strain:.2}% strain with up to {crossings} crossings", run.mean_ms())
}

pub fn race() -> Result {
    let examples = Path::new(CRATE).join("../../examples");
    let mut scene =
        SceneFile::parse(&examples.join("dress.toml"), include_str!("../../../../examples/dress.toml"), &[])?.scene;
    // Both start from the file's shape.
    scene.world.preroll = 0.0;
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
    let shape = |world: &World| -> Shape {
        let Surface { positions, triangles, .. } = world.surfaces().remove(0);
        triangles.iter().map(|corners| corners.map(|vertex| positions[vertex as usize])).collect()
    };
    let mut shapes = vec![shape(&World::new(scene.clone())?)];
    let run = simulate_while(scene, on_all_threads(), |world| {
        shapes.push(shape(world));
        true
    })?;
    if run.outcome.tore.contains(&true) {
        return Err("the dress tore".into());
    }
    Ok(Timed { frame_ms: run.frame_ms, outcome: shapes })
}

fn in_blender(python: &Path, examples: &Path, scene: &Scene) -> Result<Dance> {
    let out = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(python);
    command.arg(Path::new(CRATE).join("blender/dress.py")).arg(examples.join("assets"));
    command.args([scene.frames().to_string(), scene.world.fps.to_string()]).arg(out.path()).stdout(Stdio::null());
    if !command.status().map_err(|error| format!("{PYTHON}={python:?}: {error}"))?.success() {
        return Err("Blender failed".into());
    }
    let numbers: Vec<f64> = bytemuck::pod_collect_to_vec(&std::fs::read(out.path())?);
    let frames = numbers.chunks(numbers.len() / (scene.frames() as usize + 1));
    let frame_ms = frames.clone().skip(1).map(|frame| frame[0]).collect();
    let outcome = frames.map(|frame| bytemuck::cast_slice(&frame[1..]).to_vec()).collect();
    Ok(Timed { frame_ms, outcome })
}
