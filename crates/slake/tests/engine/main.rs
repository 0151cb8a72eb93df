//! The engine through its public API: against closed forms, invariants and seeded random scenes.

mod bodies;
mod clay;
mod colliders;
mod commands;
mod contact;
mod elasticity;
mod fabric;
mod faults;
mod following;
mod garments;
mod hard_scenes;
mod inputs;
mod liquid;
mod mesh_colliders;
mod motion;
mod ponds;
mod pools;
mod random_scenes;
mod repeats;
mod rips;
mod sewing;
mod soft;
mod support;
mod tearing;
mod teleports;
