//! Stills that share one camera, so that they can be compared.

use glam::{DAffine3, DVec3};
use slake_geometry::Image;

use crate::region::{FrameSamples, RegionOfInterest};
use crate::scene::RenderScene;
use crate::snapshot::Snapshot;
use crate::{Camera, MAX_SIDE, Seen, Stage, draw, framing, seen};

/// Is shown every stage first, and then draws each. It keeps only a few points of them.
pub struct Series {
    frame_samples: Vec<FrameSamples>,
}

impl Series {
    /// All of `start` is in view.
    #[must_use]
    pub fn new(start: &Stage) -> Self {
        Self { frame_samples: vec![FrameSamples::of(&Snapshot::of(start))] }
    }

    /// Brings the bulk of `stage` into view too.
    pub fn include(&mut self, stage: &Stage) {
        self.frame_samples.push(FrameSamples::of(&Snapshot::of(stage)));
    }

    /// Where the camera stands and the point that it looks at, in m, for a picture of this `size`.
    #[must_use]
    pub fn viewpoint(&self, camera: &Camera, size: [u32; 2]) -> [DVec3; 2] {
        let view = framing::frame(&RegionOfInterest::find(&self.frame_samples), camera, size);
        [view.eye, view.eye - view.axes.z_axis * view.distance]
    }

    /// Draws one picture, in sRGB. Each side of `size` is clamped to between 1 and [`MAX_SIDE`] pixels.
    #[must_use]
    pub fn draw(&self, stage: &Stage, camera: &Camera, size: [u32; 2]) -> Image {
        let size = size.map(|side| side.clamp(1, MAX_SIDE));
        draw::draw(
            &Snapshot::of(stage),
            &framing::frame(&RegionOfInterest::find(&self.frame_samples), camera, size),
            size,
        )
    }

    /// The same, with what is seen in each pixel, row by row, and the pose of the camera, which looks along its own -Z.
    #[must_use]
    pub fn capture(&self, stage: &Stage, camera: &Camera, size: [u32; 2]) -> (Image, Vec<Option<Seen>>, DAffine3) {
        let size = size.map(|side| side.clamp(1, MAX_SIDE));
        let view = framing::frame(&RegionOfInterest::find(&self.frame_samples), camera, size);
        let snapshot = Snapshot::of(stage);
        let scene = RenderScene::new(&snapshot, &view, size);
        let find = || seen::find(&scene, &view, size.map(|side| side as usize));
        let (image, seen) = rayon::join(|| draw::draw_scene(&scene, &view, size), find);
        (image, seen, DAffine3::from_mat3_translation(view.axes, view.eye))
    }
}

/// Draws one picture, in sRGB. Each side of `size` is clamped to between 1 and [`MAX_SIDE`] pixels.
#[must_use]
pub fn still(stage: &Stage, camera: &Camera, size: [u32; 2]) -> Image {
    Series::new(stage).draw(stage, camera, size)
}
