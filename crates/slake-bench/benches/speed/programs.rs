//! What a program pays for forces, for a body that it adds, and for rays.

use slake::scene::{Cloth, Collider, Rigid, Shape};
use slake::{DVec3, Scene, World};

use crate::boxes;
use crate::error::Result;
use crate::table::{self, Target};
use crate::timing::{clock, on_threads, simulate, time_interleaved};

const REPEATS: u32 = 1000;

/// A sheet falls on a ball and a floor.
fn drape() -> Scene {
    let (mut scene, mut sheet) = (Scene::default(), Cloth::new("sheet", Shape::sheet([1.0; 2], [40; 2])));
    (sheet.position.y, scene.world.duration) = (0.25, 1.0);
    scene.cloth.push(sheet);
    scene.collider = vec![Collider::new(Shape::Plane), Collider::new(Shape::sphere(0.2))];
    scene
}

pub fn costs() -> Result {
    for (label, scene) in [("forces, on a drape", drape()), ("forces, on a thousand boxes", boxes::scene())] {
        let run = |&forces: &bool| {
            let mut options = on_threads(1);
            options.forces = forces;
            simulate(&scene, options)
        };
        let [with, without] = time_interleaved(3, [true, false], run)?.map(|it| it.mean_ms());
        table::row(label, with / without, "x", Target::None, &format!("{with:.1} and {without:.1} ms a frame"));
    }
    let mut world = World::with_options(drape(), on_threads(1))?;
    world.step_by(0.5)?;
    let mut ball = Rigid::new("ball", Shape::sphere(0.05));
    ball.position.y = 1.0;
    let spawn = |_| world.add(ball.clone()).and_then(|()| world.remove("ball"));
    let (ms, spawned) = clock(|| (0..REPEATS).try_for_each(spawn));
    spawned?;
    table::row("adding and removing a ball", ms / f64::from(REPEATS), "ms", Target::None, "beside the drape");
    let cast = |ray| world.cast_ray(DVec3::new(0.4 * f64::from(ray).sin(), 1.0, 0.1), DVec3::NEG_Y, &[]).map(drop);
    let (ms, cast) = clock(|| (0..REPEATS).try_for_each(cast));
    cast?;
    table::row("a ray", 1e3 * ms / f64::from(REPEATS), "µs", Target::None, "at the drape, with building its tree");
    Ok(())
}
