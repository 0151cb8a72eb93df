//! Every example gives the same bytes on any number of threads, and across a checkpoint.
//!
//! Only its first frames are run. `tools/check_repeats.py` bakes each to its end.

use std::path::Path;

use slake::{Options, Surface, World};
use slake_bake::{EXAMPLES, SceneFile};

const FRAMES: u32 = 4;

fn on(threads: usize) -> Options {
    let mut options = Options::default();
    options.threads = threads.try_into().unwrap();
    options
}

/// The state at that `frame`, and all that a cache would get.
fn run_to(world: &mut World, frame: u32) -> (Vec<u8>, Vec<Surface>) {
    while world.frame() < frame {
        world.step().unwrap();
    }
    (world.save(), [world.surfaces(), world.free_liquid()].concat())
}

#[test]
fn every_example_repeats_on_any_threads_and_across_a_checkpoint() {
    for name in EXAMPLES.iter().map(|example| example.name) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/{name}.toml"));
        let mut scene = SceneFile::read(&path, &[]).unwrap().scene;
        scene.world.preroll = scene.world.preroll.min(scene.world.fps.recip());
        let [mut one, mut five] = [1, 5].map(|threads| World::with_options(scene.clone(), on(threads)).unwrap());
        let (halfway, end) = (run_to(&mut one, FRAMES / 2), run_to(&mut one, FRAMES));
        assert!(halfway != end && run_to(&mut five, FRAMES) == end, "{name} differs on five threads");
        let mut resumed = World::restore(scene, &halfway.0, on(2)).unwrap();
        assert!(run_to(&mut resumed, FRAMES) == end, "{name} differs when it is restored on two threads");
    }
}
