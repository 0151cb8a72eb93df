//! Clay that tools sculpt, and that dries, shrinks and cracks.
//!
//! Each `[[clay]]` table becomes a [`ClayBody`], which is a closed mesh. A frame has four steps. [`Tools::sculpt`] moves the
//! tools, and lets them and the clay's weight reshape the meshes through [`sculpt`]. [`ClayBody::dry`] shrinks and cracks
//! it through [`drying`]. Its island then moves its loose [`pieces`] as rigid bodies, and last, [`Tools::strike`] lets the
//! blows that those have taken dent or break it, by way of [`yielding`].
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
mod limbs;
mod masks;
mod obstacles;
mod origins;
mod outline;
mod partition;
mod pieces;
pub(crate) mod sculpt;
mod sdf;
mod shape;
mod state;
mod survey;
pub(crate) mod tool;
mod tools;
pub(crate) mod water;
mod yielding;

pub(crate) use body::ClayBody;
pub(crate) use executor::Executor;
pub(crate) use partition::ClayEnvironment;
pub use sculpt::{ClayLattice, MassField};
pub(crate) use state::ClayState;
pub use tools::ToolStatus;
pub(crate) use tools::{Tools, ToolsState};
pub(crate) use water::BoundaryConditions;
