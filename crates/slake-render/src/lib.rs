//! Previews drawn on the CPU, so that a bake needs no GPU or display.
//!
//! A [`Preview`] keeps some frames of a bake on disk (`spool`). When the bake ends, it finds where the action was
//! (`action`), places a camera (`framing`), draws the frames (`draw`) and writes a GIF (`animation`) and a contact
//! sheet (`sheet`). [`still`] draws a single picture. Up is +y, and the bytes never depend on the number of threads.
//!
//! This crate serves the other slake crates, and promises no stable API.

mod action;
mod animation;
mod camera;
mod depth_map;
mod draw;
mod font;
mod framing;
mod key_light;
mod normals;
mod palette;
mod preview;
mod raster;
mod series;
mod set;
mod shade;
mod sheet;
mod sky;
mod snapshot;
mod spool;
mod texture;

pub use camera::Camera;
pub use normals::corner_normals;
pub use preview::{Preview, Settings};
pub use series::Series;
pub use snapshot::Stage;

use slake_geometry::Image;

/// The longest side that a picture may have, in pixels.
pub const MAX_SIDE: u32 = 4096;

/// Draws one picture, in sRGB. Each side of `size` is clamped to between 1 and [`MAX_SIDE`] pixels.
#[must_use]
pub fn still(stage: &Stage, camera: &Camera, size: [u32; 2]) -> Image {
    Series::new(stage).draw(stage, camera, size)
}
