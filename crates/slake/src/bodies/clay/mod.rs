//! Clay that tools sculpt, and that dries, shrinks and cracks.
//!
//! Each `[[clay]]` table becomes a [`ClayBody`], which is a closed mesh. A frame has three steps. [`Tools::sculpt`]
//! moves the tools and lets them reshape the meshes through [`sculpt`]. If anything can touch a body, the world then
//! calls [`ClayBody::update_collision_mesh`]. Last, [`ClayBody::dry`] shrinks and cracks it through [`drying`].
//!
//! A body does not know its place in the scene, so the keys in its errors and warnings start within its own table.
//! The modules that the crate can see hold parts of the saved state, which the readers of older formats fill in.

mod appearance;
pub(crate) mod body;
mod build;
mod cell_space;
mod collision;
pub(crate) mod drying;
mod executor;
mod interface;
mod masks;
pub(crate) mod sculpt;
mod sdf;
mod shape;
mod state;
pub(crate) mod tool;
mod tools;
pub(crate) mod water;

pub(crate) use body::ClayBody;
pub(crate) use executor::Executor;
pub use sculpt::{ClayLattice, MassField};
pub(crate) use state::ClayState;
pub use tools::ToolStatus;
pub(crate) use tools::{Tools, ToolsState};
pub(crate) use water::BoundaryConditions;
