//! What every kind of body does with its shape: read it in, find regions and paint on it, and show it again.

mod appearance;
mod input;
mod paint;

pub(crate) use appearance::Appearance;
pub(crate) use input::{Input, shape_mesh, trace};
