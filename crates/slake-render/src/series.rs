//! Stills that share one camera, so that they can be compared.

use glam::DVec3;
use slake_geometry::Image;

use crate::action::{Action, Glimpse};
use crate::snapshot::Snapshot;
use crate::{Camera, MAX_SIDE, Stage, draw, framing};

/// Is shown every stage first, and then draws each. It keeps only a few points of them.
pub struct Series {
    glimpses: Vec<Glimpse>,
}

impl Series {
    /// All of `start` is in view.
    #[must_use]
    pub fn new(start: &Stage) -> Self {
        Self { glimpses: vec![Glimpse::of(&Snapshot::of(start))] }
    }

    /// Brings the bulk of `stage` into view too.
    pub fn include(&mut self, stage: &Stage) {
        self.glimpses.push(Glimpse::of(&Snapshot::of(stage)));
    }

    /// Where the camera stands and the point that it looks at, in m, for a picture of this `size`.
    #[must_use]
    pub fn viewpoint(&self, camera: &Camera, size: [u32; 2]) -> [DVec3; 2] {
        let view = framing::frame(&Action::find(&self.glimpses), camera, size);
        [view.eye, view.eye - view.axes.z_axis * view.distance]
    }

    /// Draws one picture, in sRGB. Each side of `size` is clamped to between 1 and [`MAX_SIDE`] pixels.
    #[must_use]
    pub fn draw(&self, stage: &Stage, camera: &Camera, size: [u32; 2]) -> Image {
        let size = size.map(|side| side.clamp(1, MAX_SIDE));
        draw::draw(&Snapshot::of(stage), &framing::frame(&Action::find(&self.glimpses), camera, size), size)
    }
}
