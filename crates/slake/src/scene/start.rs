//! The `world.start` table.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::MAX_FRAMES;
use crate::schema::units::NUMBER;
use crate::schema::{BakedFrames, table};

table! {
    /// A frame of another bake. Bodies of the same name [start as they are there](baking.md#starting-from-a-bake).
    pub struct Start as "start" requires(bake, frame) {
        /// Its folder, relative to the scene file.
        bake: BakedFrames = BakedFrames::default();
        /// Counted from 0.
        frame: u32 = 0, Rule::new(NUMBER, 0.0, MAX_FRAMES as f64);
    }
}

impl Start {
    /// From a world that was [`saved`](crate::World::save).
    pub fn saved(saved: impl Into<Arc<[u8]>>) -> Self {
        let saved = saved.into();
        Self { bake: BakedFrames::new(xxh3_128(&saved).to_string(), move |_, _| Ok(saved.clone())), frame: 0 }
    }
}
