//! A simulator for soft and breaking materials, in physical units.
//!
//! Describe a [`Scene`], build a [`World`] from it, step that, and read each body's [`Surface`]:
//!
//! ```
//! use slake::scene::{Cloth, Pin, Region, Scene, Shape};
//!
//! let mut cloth = Cloth::new("sheet", Shape::sheet([1.0, 1.0], [24, 24]));
//! cloth.pin.push(Pin::new(Region::Vertices(vec![0, 24])));
//! let mut scene = Scene::default();
//! scene.cloth.push(cloth);
//! let mut world = slake::World::new(scene)?;
//! while world.time() < 0.5 {
//!     world.step()?;
//! }
//! assert!(world.surfaces()[0].positions[624].y < -0.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Space is right-handed with Y up. Numbers are SI, except that angles are degrees. A scene gives the same results,
//! to the bit, on any number of threads and with or without vector instructions.
//!
//! What is documented here keeps working from release to release. Take the vector types from this crate, and not from
//! `glam`, whose version may change.

mod bodies;
mod colliders;
mod collision;
mod compute;
mod constraints;
mod dynamics;
mod input;
mod liquid;
mod particles;
mod report;
pub mod scene;
pub mod schema;
mod state;
mod world;

pub use bodies::clay::{ClayLattice, MassField, ToolStatus};
pub use bodies::soft::{BodyFrame, Cage, Embedding};
pub use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3};
pub use report::{
    BodyStatus, Buffers, Contact, DryingStatus, Event, FirstTear, Grab, GrabStatus, Ledger, PinStatus, RayHit,
    StepByError, StepError, Tear, Wrench,
};
pub use scene::Scene;
pub use schema::SceneError;
pub use slake_geometry::animation::Bone;
pub use slake_geometry::pattern;
pub use slake_geometry::{
    Attribute, Curves, Ground, Group, Image, MAX_TRIANGLES, Material, Mesh, Polygons, RigidPose, Slide, StripTest,
    StripTests, Surface,
};
pub use state::RestoreError;
pub use world::{Options, World};

/// Runs the README's program with the other tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
