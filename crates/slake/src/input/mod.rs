//! What every kind of body does with its shape: read it in, find regions and paint on it, and show it again.

mod animated;
mod appearance;
mod memory;
mod mesh;
mod paint;

pub(crate) use animated::AnimatedMesh;
pub(crate) use appearance::{Appearance, dye};
pub(crate) use memory::{check_memory, check_triangles, fits_in_memory};
pub(crate) use mesh::{Descent, InputMesh, kept_topology, shape_mesh, trace};
