//! A thousand boxes fall into a heap, in slake and in Rapier alone.

use rapier3d_f64::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};
use slake::scene::{Collider, Rigid, Shape};
use slake::{DVec3, Scene};
use slake_geometry::solid::Random;

use crate::error::Result;
use crate::table::{self, Target};
use crate::timing::{Timed, clock, on_threads, simulate, time_interleaved};

/// In m.
const SIDE: f64 = 0.1;

/// Each is turned about Y alone.
pub fn scene() -> Scene {
    let (mut scene, mut random) = (Scene::default(), Random::new(1));
    (scene.world.fps, scene.world.duration) = (60.0, 2.0);
    scene.collider.push(Collider::new(Shape::Plane));
    for index in 0..1000_u32 {
        let mut cube = Rigid::new(format!("box{index}"), Shape::cuboid([SIDE; 3]));
        let cell = DVec3::from([index % 10, index / 100 + 1, index / 10 % 10].map(f64::from));
        (cube.position, cube.rotation.y) = ((1.6 * cell + 0.1 * random.offset()) * SIDE, 45.0 * random.offset().y);
        scene.rigid.push(cube);
    }
    scene
}

/// With so many `steps` in a frame, each of so many `substeps`.
fn alone(scene: &Scene, [steps, substeps]: [u32; 2]) -> Timed<()> {
    let mut world = PhysicsWorld::new();
    world.integration_parameters.dt = (scene.world.fps * f64::from(steps)).recip();
    world.integration_parameters.num_solver_iterations = substeps as usize;
    world.integration_parameters.length_unit = SIDE;
    world.insert(RigidBodyBuilder::fixed().translation(-Vector::Y), ColliderBuilder::cuboid(50.0, 1.0, 50.0));
    for cube in &scene.rigid {
        let body = RigidBodyBuilder::dynamic().translation(Vector::from_array(cube.position.to_array()));
        let shape = ColliderBuilder::cuboid(SIDE / 2.0, SIDE / 2.0, SIDE / 2.0);
        world.insert(body.rotation(Vector::Y * cube.rotation.y.to_radians()), shape);
    }
    let frame_ms = (0..scene.frames()).map(|_| clock(|| (0..steps).for_each(|_| world.step())).0).collect();
    Timed { frame_ms, outcome: () }
}

pub fn thousand() -> Result {
    let scene = scene();
    let run = |steps: &Option<[u32; 2]>| match *steps {
        Some(steps) => Ok(alone(&scene, steps)),
        None => simulate(&scene, on_threads(1)).map(|run| Timed { frame_ms: run.frame_ms, outcome: () }),
    };
    // slake takes 2,000 substeps and 300 searches a second at the least.
    let [own, alike, usual] = time_interleaved(2, [None, Some([5, 7]), Some([1, 4])], run)?.map(|it| it.mean_ms());
    for (label, peer) in [("at slake's substeps", alike), ("at Rapier's defaults", usual)] {
        table::row(label, own / peer, "x", Target::AtMost(1.5), &format!("{own:.1} and {peer:.1} ms a frame"));
    }
    let shared = simulate(&scene, on_threads(2))?.mean_ms();
    table::row("two threads over one", own / shared, "x", Target::None, &format!("{shared:.1} ms a frame"));
    Ok(())
}
