//! What the kernels cost alone: on a body that fits in the cache, with nothing acting on it. No workload can do better.

use slake::scene::Shape;
use slake::{DVec3, Scene};

use crate::error::Result;
use crate::table::{self, Target};
use crate::timing::{on_threads, simulate, time_interleaved};
use crate::{jelly, scenes};

const SUBSTEPS: u32 = 1000;
const ROUNDS: usize = 5;
/// Cells a side.
const SHEET: u32 = 40;
const CUBE: u32 = 8;

pub fn kernels() -> Result {
    let (mut sheet, mut cube) = (scenes::hang(scenes::STIFF)?.scene, jelly::cube(CUBE)?.0);
    (sheet.cloth[0].shape, sheet.cloth[0].pin) = (Shape::sheet([1.0; 2], [SHEET; 2]), Vec::new());
    cube.soft[0].self_collision = false;
    let alone = |scene: &Scene| {
        let mut scene = Scene::clone(scene);
        (scene.world.gravity, scene.collider) = (DVec3::ZERO.into(), Vec::new());
        (scene.world.substeps, scene.world.duration) = (Some(SUBSTEPS), 0.2);
        simulate(&scene, on_threads(1))
    };
    let [sheet, cube] = time_interleaved(ROUNDS, [sheet, cube], alone)?;
    table::row("cloth", sheet.ns_per_triangle_substep(), " ns", Target::None, "for a triangle and a substep");
    let each = 1e6 * cube.mean_ms() / f64::from(CUBE.pow(3) * SUBSTEPS);
    table::row("lattice", each, " ns", Target::None, "for a cell and a substep");
    Ok(())
}
