//! Which frames of a bake are shown, and the order of work when it ends.

use std::{
    io::{self, Write},
    path::Path,
};

use rayon::prelude::*;
use slake_geometry::Image;

use crate::{
    Camera, MAX_SIDE, Stage,
    animation::Animation,
    contact_sheet,
    draw::draw,
    framing,
    palette::Palette,
    region::{FrameSamples, RegionOfInterest},
    snapshot::Snapshot,
    spool::Spool,
};

/// In pictures a second. Many viewers slow down a GIF that is much faster.
const MAX_RATE: f64 = 30.0;
/// The most pictures after the first.
const MAX_STEPS: u32 = 150;
/// How long the last picture stays before the loop starts again, in s.
const HOLD: f64 = 0.8;
/// Pictures are drawn side by side only while their triangles and pixels add up to less than this, to bound memory.
const BATCH_LOAD: usize = 4_000_000;

/// What a preview shows, and of which bake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The GIF's width and height, in pixels. From 1 to [`MAX_SIDE`].
    pub size: [u32; 2],
    /// Where the pictures are taken from.
    pub camera: Camera,
    /// The bake's frames a second. Positive.
    pub fps: f64,
    /// The number of the bake's last frame. The first is 0.
    pub frames: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { size: [640, 400], camera: Camera::default(), fps: 24.0, frames: 0 }
    }
}

/// The animated GIF and the contact sheet of a bake.
///
/// The camera cannot be placed until the whole bake is known, so frames wait on disk and are drawn at the end.
pub struct Preview {
    settings: Settings,
    spool: Spool,
    /// The GIF shows every frame whose number this divides, and the last.
    stride: u32,
}

impl Preview {
    /// Starts a preview, or carries on from the frames already in `spool`. That must be a folder of its own; it is
    /// created if absent, and is the caller's to delete.
    ///
    /// # Errors
    /// If a setting is out of range, or the folder cannot be made.
    pub fn new(spool: &Path, settings: Settings) -> io::Result<Self> {
        let Settings { size, camera, fps, frames } = settings;
        let require = |holds: bool, rule: &str| {
            if holds { Ok(()) } else { Err(io::Error::new(io::ErrorKind::InvalidInput, format!("a preview's {rule}"))) }
        };
        let fits = size.iter().all(|side| (1..=MAX_SIDE).contains(side));
        require(fits, &format!("sides must be from 1 to {MAX_SIDE} pixels, not {} by {}", size[0], size[1]))?;
        require(fps > 0.0 && fps.is_finite(), "frame rate must be positive")?;
        require(camera.fov > 0.0 && camera.fov < 180.0, "field of view must be between 0 and 180 degrees")?;
        require(camera.position.iter().chain(&camera.target).all(|point| point.is_finite()), "camera must be finite")?;
        let stride = ((fps / MAX_RATE).ceil() as u32).max(frames.div_ceil(MAX_STEPS)).max(1);
        Ok(Self { settings, spool: Spool::open(spool)?, stride })
    }

    /// Whether [`record`](Self::record) would keep this frame.
    #[must_use]
    pub fn wants(&self, frame: u32) -> bool {
        let last = self.settings.frames;
        frame <= last && (frame.is_multiple_of(self.stride) || contact_sheet::frames(last).any(|tile| tile == frame))
    }

    /// Keeps this frame if it is wanted, in place of any earlier record of it.
    ///
    /// # Errors
    /// If the spool cannot be written.
    pub fn record(&mut self, frame: u32, stage: &Stage) -> io::Result<()> {
        if self.wants(frame) { self.spool.write(frame, &Snapshot::of(stage)) } else { Ok(()) }
    }

    /// Draws the frames recorded up to `last_frame`, and writes the GIF and the PNG contact sheet. `progress` is told
    /// how many pictures are done, and of how many.
    ///
    /// # Errors
    /// If the spool cannot be read, or a writer fails.
    pub fn finish(
        self,
        last_frame: u32,
        gif: &mut dyn Write,
        sheet: &mut dyn Write,
        progress: &dyn Fn(usize, usize),
    ) -> io::Result<()> {
        let Settings { size, camera, fps, .. } = self.settings;
        let kept = self.kept_frames(last_frame);
        let last = kept[kept.len() - 1];
        // A bake that has been lengthened kept its first frames at another stride.
        let wanted = (0..=last).step_by(self.stride as usize).chain([last]);
        let mut shown: Vec<u32> = wanted.map(|frame| kept[nearest(&kept, frame)]).collect();
        shown.dedup();
        let mut tiled: Vec<u32> = contact_sheet::frames(last).map(|frame| kept[nearest(&kept, frame)]).collect();
        tiled.dedup();
        let total = tiled.len() + shown.len();
        progress(0, total);

        let load = self.read(last)?.models().map(|model| model.triangles.len()).sum::<usize>();
        let batch = (BATCH_LOAD / (load + (size[0] * size[1]) as usize)).clamp(1, 2 * rayon::current_num_threads());
        let mut frame_samples = Vec::new();
        for frames in shown.chunks(batch) {
            frame_samples.extend(self.map_frames(frames, FrameSamples::of)?);
        }
        let region = RegionOfInterest::find(&frame_samples);
        let view = framing::frame(&region, &camera, size);
        let follows = camera.position.is_none() && camera.target.is_none() && region.escapes;
        let pictures = |frames: &[u32], size| {
            self.map_frames(frames, |snapshot| {
                let travel = follows.then(|| FrameSamples::of(snapshot).center() - frame_samples[0].center());
                draw(snapshot, &view.shifted(travel.unwrap_or_default()), size)
            })
        };

        let mut tiles: Vec<Image> = Vec::new();
        for frames in tiled.chunks(batch) {
            tiles.extend(pictures(frames, contact_sheet::tile_size(size))?);
            progress(tiles.len(), total);
        }
        contact_sheet::write(sheet, &tiles, &tiled, fps)?;

        let time = |index: usize| shown.get(index).map_or(f64::from(last) / fps + HOLD, |&f| f64::from(f) / fps);
        let mut animation = Animation::new(gif, size, Palette::fit(&tiles))?;
        let mut done = 0;
        for frames in shown.chunks(batch) {
            for picture in pictures(frames, size)? {
                animation.add(&picture, time(done)..time(done + 1))?;
                done += 1;
                progress(tiled.len() + done, total);
            }
        }
        animation.finish()
    }

    /// Drops what was recorded after the `last` frame, which is to be baked anew.
    ///
    /// # Errors
    /// If the spool cannot be changed.
    pub fn forget_after(&self, last: u32) -> io::Result<()> {
        self.spool.forget_after(last)
    }

    /// The frames that the spool holds, ascending; or just frame 0, if it holds none.
    fn kept_frames(&self, last_frame: u32) -> Vec<u32> {
        let mut kept = self.spool.frames();
        kept.retain(|&frame| frame <= last_frame);
        if kept.is_empty() { vec![0] } else { kept }
    }

    fn read(&self, frame: u32) -> io::Result<Snapshot<'static>> {
        if self.spool.holds(frame) { self.spool.read(frame) } else { Ok(Snapshot::default()) }
    }

    fn map_frames<T: Send>(&self, frames: &[u32], work: impl Fn(&Snapshot) -> T + Sync) -> io::Result<Vec<T>> {
        frames.par_iter().map(|&frame| Ok(work(&self.read(frame)?))).collect()
    }
}

/// The index of the number in `frames` that is closest to `frame`.
fn nearest(frames: &[u32], frame: u32) -> usize {
    (0..frames.len()).min_by_key(|&index| frames[index].abs_diff(frame)).unwrap_or(0)
}
