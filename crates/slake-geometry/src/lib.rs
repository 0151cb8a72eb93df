//! Meshes, repair and shapes, with no physics.
//!
//! This crate serves the other slake crates. Only what `slake` re-exports is a stable API.

pub mod adjacency;
pub mod animation;
mod binding;
pub mod bvh;
mod gather;
mod material;
mod mesh;
mod nearest;
mod normals;
pub mod panels;
pub mod parallel;
pub mod paths;
pub mod pattern;
mod ray;
mod refine;
mod repair;
mod select;
pub mod shapes;
pub mod solid;
mod solidify;
mod stains;
mod straighten;
mod strip_tests;
mod surface;

pub use binding::Binding;
pub use material::{Image, Material, linear_to_srgb, srgb_to_linear};
pub use mesh::{Attribute, Convention, Group, MAX_TRIANGLES, MAX_VERTICES, Mesh, Polygons};
pub use nearest::{Nearest, TriangleTree, nearest_on_triangle};
pub use normals::{corner_normals, vertex_normals, write_vertex_normals};
pub use ray::{RayHit, cast_ray};
pub use refine::{Refined, TooFine, refine, refined_triangles};
pub use repair::{Repair, Repaired, repair};
pub use stains::{StainSample, StainValues, Stains};
pub use straighten::{on_texture_seams, straighten};
pub use strip_tests::{StripTest, StripTests};
pub use surface::{Curves, Ground, RigidPose, Slide, Surface};

use glam::DVec3;

/// The lowest and highest corner of the box round `points`.
pub fn bounds(points: impl IntoIterator<Item = DVec3>) -> (DVec3, DVec3) {
    points.into_iter().fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), p| (low.min(p), high.max(p)))
}
