//! Drops that rest together where no puddle can lie, as on a rigid body.
//!
//! Drops do not feel each other, so any amount could rest in one place. Where they stand deeper than a puddle does, they
//! are sent away from their middle at the speed of a shallow wave, √(g depth), until they have thinned out or run off.

use glam::{DVec4, I64Vec3};
use rustc_hash::FxHashMap;
use slake_geometry::solid::Random;

use super::drops::{Drop, MAX_DROPS};
use super::puddles::{AREA, FULL};
use super::{DROP, Environment};

/// Depth is taken over a square of this side, in m.
const HEAP: f64 = 0.02;
/// A heap runs from so many times a puddle's depth. Drops lie unevenly, and with less they would never come to rest.
const DEEPEST: f64 = 2.5;
/// A large drop breaks into up to so many in a frame.
const MOST_PARTS: f64 = 4.0;

/// Sets those `drops` running that are `resting` too deep.
pub(super) fn spread(drops: &mut Vec<Drop>, resting: &[usize], env: &Environment) {
    let mut random = Random::new(env.time.to_bits() ^ u64::from(env.scene.world.seed));
    // Drops would line up on a grid that stood still.
    let shift = random.offset();
    let cell_of = |drop: &Drop| (drop.position / HEAP + shift).floor().as_i64vec3();
    let mut cells = FxHashMap::<I64Vec3, DVec4>::default();
    for drop in resting.iter().map(|&index| &drops[index]) {
        *cells.entry(cell_of(drop)).or_default() += drop.position.extend(1.0) * drop.amount.mass;
    }
    let (down, gravity) = (env.gravity.normalize_or_zero(), env.gravity.length());
    for &index in resting {
        let (drop, cell) = (drops[index], cell_of(&drops[index]));
        let depth = (cells[&cell].w / (HEAP * HEAP) - DEEPEST * FULL / AREA) * drop.amount.volume / drop.amount.mass;
        if depth <= 0.0 {
            continue;
        }
        let near: DVec4 = (0..27).filter_map(|it| cells.get(&(cell + I64Vec3::new(it, it / 3, it / 9) % 3 - 1))).sum();
        // An overflow's drops are as large as grapes, and break up as they go.
        let most = if drops.len() < MAX_DROPS / 2 { MOST_PARTS } else { 1.0 };
        let parts = (drop.amount.mass / DROP).floor().clamp(1.0, most);
        let mut part = || {
            // Drops that lie in one place have no way out but by chance.
            let way = drop.position - near.truncate() / near.w + random.offset() * HEAP / 2.0;
            let push = way.reject_from_normalized(down).normalize_or_zero() * (gravity * depth.min(HEAP)).sqrt();
            Drop { amount: drop.amount * parts.recip(), velocity: drop.velocity + push, ..drop }
        };
        drops[index] = part();
        drops.extend((1..parts as u32).map(|_| part()));
    }
}
