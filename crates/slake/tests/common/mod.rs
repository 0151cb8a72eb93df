//! How the tests build their worlds.

use slake::scene::Scene;
use slake::{Options, World};

pub fn options(threads: usize, simd: bool) -> Options {
    let mut options = Options::default();
    (options.threads, options.simd) = (threads.try_into().unwrap(), simd);
    options
}

/// Tests run side by side, so each keeps to one thread.
pub fn build(scene: Scene) -> World {
    World::with_options(scene, options(1, true)).unwrap()
}
