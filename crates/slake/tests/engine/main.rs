//! The engine through its public API: against closed forms, invariants and seeded random scenes.

mod colliders;
mod elasticity;
mod inputs;
mod motion;
mod random_scenes;
mod repeats;
mod support;
mod tearing;
