//! The inside of a mesh.

pub mod winding;
