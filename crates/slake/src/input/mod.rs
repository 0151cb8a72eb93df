//! What every kind of body does with its shape: read it in, find regions and paint on it, and show it again.

mod animated;
mod appearance;
mod input;
mod paint;

pub(crate) use animated::AnimatedMesh;
pub(crate) use appearance::Appearance;
pub(crate) use input::{InputMesh, shape_mesh, trace};
use slake_geometry::Surface;

use crate::report::BodyStatus;

/// All of a world's bodies of one kind. `index` counts through them as the scene does.
pub(crate) trait Bodies {
    fn surface(&self, index: usize, name: &str) -> Surface;
    fn status(&self, index: usize, name: &str) -> BodyStatus;
}
