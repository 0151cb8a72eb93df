//! What every kind of body does with its shape: read it in, find regions and paint on it, and show it again.

mod appearance;
mod input;
mod paint;
mod puppet;

pub(crate) use appearance::Appearance;
pub(crate) use input::{Input, shape_mesh, trace};
pub(crate) use puppet::Puppet;
use slake_geometry::Surface;

use crate::report::BodyStatus;

/// All of a world's bodies of one kind. `index` counts through them as the scene does.
pub(crate) trait Bodies {
    fn surface(&self, index: usize, name: &str) -> Surface;
    fn status(&self, index: usize, name: &str) -> BodyStatus;
}
