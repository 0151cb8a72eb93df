//! The inside of a mesh.

pub mod cells;
mod close;
mod crack;
mod overlap;
pub mod polygon;
mod random;
mod sets;
mod thickness;
pub mod winding;

pub use close::{close, volume};
pub use crack::Crack;
pub use overlap::sample_overlapping;
pub use random::Random;
pub use sets::Sets;
pub use thickness::{ThinWalls, thin_walls};
