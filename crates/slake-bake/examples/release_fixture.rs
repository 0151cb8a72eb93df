//! Completes a folder of `tests/released` that has only a `scene.toml` and its files so far.
//!
//! ```sh
//! cargo run -p slake-bake --example release_fixture -- FOLDER [FORMAT...]
//! ```
//!
//! It gets a bake that was stopped, the world as it was saved then, and what that showed then and at the end. Caches are
//! large, so only a small scene should have any.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Map, Value, json};
use slake::{DVec3, Options, Surface};
use slake_bake::{Bake, Existing, Plan, Progress, SceneFile};

const STOPPED_AT: u32 = 8;
/// About so many vertices of each surface are kept.
const SAMPLES: usize = 60;

fn describe(surface: &Surface) -> Value {
    let stride = surface.positions.len().div_ceil(SAMPLES).max(1);
    let corners: Vec<u8> = surface.triangles.as_flattened().iter().flat_map(|vertex| vertex.to_le_bytes()).collect();
    let attributes = ["mass", "liquid", "stain", "moisture", "tension"].into_iter().filter_map(|name| {
        Some((name.to_owned(), Value::from_iter(surface.attribute(name)?.iter().step_by(stride).copied())))
    });
    json!({
        "name": surface.name,
        "stride": stride,
        "vertices": surface.positions.len(),
        "triangles": xxhash_rust::xxh3::xxh3_64(&corners),
        "positions": Value::from_iter(surface.positions.iter().step_by(stride).flat_map(DVec3::to_array)),
        "velocities": Value::from_iter(surface.velocities.iter().step_by(stride).flat_map(|it| it.to_array())),
        "attributes": Map::from_iter(attributes),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut words = std::env::args().skip(1);
    // The bake records its paths as it is given them.
    std::env::set_current_dir(words.next().ok_or("give a folder")?)?;
    let (file, stop) = (SceneFile::read(Path::new("scene.toml"), &[])?, AtomicBool::new(false));
    let formats = Some(words.map(|word| word.parse()).collect::<Result<_, _>>()?);
    let plan =
        Plan { folder: "out".into(), formats, preview: false, existing: Existing::Keep, options: Options::default() };
    let watch = |progress: Progress| {
        stop.fetch_or(matches!(progress, Progress::Frame(STOPPED_AT, _)), Ordering::Relaxed);
    };
    let (_, mut world) = Bake::new(&file, &plan, &stop)?.run_keeping_world(&stop, &watch)?;
    fs::write("world", world.save())?;

    let ledger = world.ledger();
    let stopped = json!({
        "bodies": Value::from_iter(world.surfaces().iter().map(describe)),
        "liquid": [ledger.supplied, ledger.held, ledger.free, ledger.evaporated, ledger.lost],
    });
    (STOPPED_AT..file.scene.frames()).try_for_each(|_| world.step().map(drop))?;
    let bounds = world.surfaces().into_iter().map(|it| json!(slake_geometry::bounds(it.positions)));
    let end = json!({ "bounds": Value::from_iter(bounds), "held": world.ledger().held, "free": world.ledger().free });
    Ok(fs::write("expected.json", json!({ "stopped": stopped, "end": end }).to_string())?)
}
