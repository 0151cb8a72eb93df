//! Previews drawn on the CPU, so that a bake needs no GPU or display.
//!
//! A [`Preview`] keeps some frames of a bake on disk (`spool`). When the bake ends, it finds the region of interest
//! (`region`), places a camera (`framing`), draws the frames (`draw`) and writes a GIF (`animation`) and a contact
//! sheet (`contact_sheet`). [`still`] draws a single picture. Up is +y, and the bytes never depend on the number of
//! threads.
//!
//! This crate serves the other slake crates, and promises no stable API.

mod ambient_occlusion;
mod animation;
mod camera;
mod contact_sheet;
mod depth_map;
mod draw;
mod font;
mod framing;
mod key_light;
mod palette;
mod preview;
mod raster;
mod region;
mod scene;
mod seen;
mod series;
mod shade;
mod snapshot;
mod spool;
mod texture;

pub use camera::Camera;
pub use draw::MAX_SIDE;
pub use preview::{Preview, Settings};
pub use seen::Seen;
pub use series::{Series, still};
pub use snapshot::Stage;
