//! The engine through its public API: against closed forms, invariants and seeded random scenes.

mod bodies;
mod clay;
mod colliders;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod contact;
mod directing;
mod elasticity;
mod fabric;
mod faults;
mod following;
mod forces;
mod garments;
mod going_on;
mod hard_scenes;
mod inputs;
mod liquid;
mod mass_scaling;
mod mesh_colliders;
mod motion;
mod patterns;
mod ponds;
mod pools;
mod programs;
mod random_scenes;
mod repeats;
mod rips;
mod sewing;
mod sleep;
mod slivers;
mod soft;
mod support;
mod tearing;
mod teleports;
