//! Everything that a bake writes for each frame: its caches, its report and its preview.

use std::io::{self, Write};

use slake::World;
use slake_io::{Cache, write_whole};
use slake_render::{Camera, Preview, Settings, Stage};

use super::checkpoint::Bookmark;
use super::folder::{Folder, Manifest, PREVIEWS, REPORT};
use super::report::Report;

pub(super) struct Outputs {
    caches: Vec<Box<dyn Cache>>,
    pub report: Report,
    preview: Option<Preview>,
}

impl Outputs {
    /// Starts them, or goes on from a `bookmark`.
    pub fn open(folder: &Folder, manifest: &Manifest, world: &World, bookmark: Option<Bookmark>) -> io::Result<Self> {
        let scene = world.scene();
        let (fps, view) = (scene.world.fps, &scene.preview);
        let caches = manifest.formats().enumerate().map(|(index, format)| match &bookmark {
            Some(bookmark) => format.resume(&folder.path, fps, bookmark.caches.get(index).map_or(&[], |state| state)),
            None => format.create(&folder.path, fps),
        });
        let caches = caches.collect::<io::Result<_>>()?;
        let (length, warnings) =
            bookmark.map(|bookmark| (bookmark.report_length, bookmark.warnings)).unwrap_or_default();
        let camera = Camera { position: view.camera, target: view.target, fov: view.fov };
        let settings = Settings { size: view.size, camera, fps, frames: scene.frames() };
        let preview = manifest.preview.then(|| Preview::new(&folder.work("preview"), settings)).transpose()?;
        Ok(Self { caches, report: Report::open(folder.work("report"), length, warnings)?, preview })
    }

    pub fn add_frame(&mut self, world: &World, step_ms: f64) -> io::Result<()> {
        let frame = world.frame();
        let preview = self.preview.as_mut().filter(|preview| preview.wants(frame));
        let bodies = if preview.is_some() || !self.caches.is_empty() { world.surfaces() } else { Vec::new() };
        self.caches.iter_mut().try_for_each(|cache| cache.write(frame, &bodies))?;
        if let Some(preview) = preview {
            preview.record(frame, &Stage { bodies: &bodies, props: &world.props(), grounds: &world.grounds() })?;
        }
        self.report.add_frame(world, step_ms)
    }

    /// Makes the frames so far durable.
    pub fn bookmark(&mut self) -> io::Result<Bookmark> {
        let caches = self.caches.iter_mut().map(|cache| cache.checkpoint()).collect::<io::Result<_>>()?;
        Ok(Bookmark::new(self.report.sync()?, self.report.warnings.clone(), caches))
    }

    /// Leaves readable caches and a report. One that fails does not stop the others. Returns the preview to draw.
    pub fn finish(self, folder: &Folder, world: &World, status: &str) -> io::Result<Option<Preview>> {
        let results: Vec<_> = self.caches.into_iter().map(|cache| cache.finish()).collect();
        self.report.finish(&folder.path.join(REPORT), world, status)?;
        results.into_iter().collect::<io::Result<()>>().map(|()| self.preview)
    }
}

/// Draws the frames up to `last_frame` on so many `threads`.
pub(super) fn draw(
    preview: Preview,
    folder: &Folder,
    last_frame: u32,
    threads: usize,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> io::Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
    let [gif, sheet] = PREVIEWS.map(|name| folder.path.join(name));
    let mut picture = Vec::new();
    write_whole(&gif, |gif| pool.install(|| preview.finish(last_frame, gif, &mut picture, progress)))?;
    write_whole(&sheet, |sheet| sheet.write_all(&picture))
}
