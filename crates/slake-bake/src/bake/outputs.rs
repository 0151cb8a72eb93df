//! Everything that a bake writes for each frame: its caches, its report and its preview.

use std::borrow::Cow;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use slake::{Surface, World};
use slake_io::{Cache, CacheOptions, Format, write_whole};
use slake_render::{Camera, Preview, Settings, Stage};

use super::folder::about;
use super::manifest::{PREVIEWS, REPORT};
use super::report::Report;
use super::{Ending, Folder, Manifest};
use crate::checkpoints::Header;

pub(super) struct Outputs {
    caches: Vec<(Format, Box<dyn Cache>)>,
    pub report: Report,
    preview: Option<Preview>,
    preview_spool: PathBuf,
    /// The caches and the preview are written side by side.
    pool: ThreadPool,
}

impl Outputs {
    /// Starts them, or goes on from a `header`.
    pub fn open(
        folder: &Folder,
        manifest: &Manifest,
        world: &World,
        header: Option<Header>,
        threads: NonZeroUsize,
    ) -> io::Result<Self> {
        let scene = world.scene();
        let (fps, view) = (scene.world.fps, &scene.preview);
        let has_maps = manifest.formats().any(|format| format == Format::Maps);
        let (subframes, maps_textures_only) = (scene.world.subframes, manifest.maps_textures_only);
        let options = CacheOptions { fps, subframes, has_maps, maps_textures_only };
        let caches = manifest.formats().enumerate().map(|(index, format)| match &header {
            Some(header) => format.resume(&folder.path, options, header.caches.get(index).map_or(&[], |state| state)),
            None => format.create(&folder.path, options),
        });
        let caches = manifest.formats().zip(caches.collect::<io::Result<Vec<_>>>()?).collect();
        let (length, warnings) = header.map(|header| (header.report_length, header.warnings)).unwrap_or_default();
        let camera = Camera { position: view.camera, target: view.target, fov: view.fov };
        let settings = Settings { size: view.size, camera, fps, frames: scene.frames() };
        let preview_spool = folder.work("preview");
        let open = || Preview::new(&preview_spool, settings).and_then(|it| it.forget_after(world.frame()).map(|()| it));
        let preview = manifest.preview.then(open).transpose().map_err(about(&preview_spool))?;
        let report = Report::open(folder.work("report"), length, warnings)?;
        Ok(Self { caches, report, preview, preview_spool, pool: start(threads)? })
    }

    /// The `header` of a bake of so many frames a second, as it was after an earlier `frame`. It changes no file.
    pub fn rewind(
        folder: &Folder,
        manifest: &Manifest,
        mut header: Header,
        fps: f64,
        frame: u32,
    ) -> io::Result<Header> {
        for (format, state) in manifest.formats().zip(&mut header.caches) {
            *state = format.rewind(&folder.path, fps, state, frame)?;
        }
        header.report_length = Report::length_after(&folder.work("report"), frame)?;
        Ok(header)
    }

    pub fn add_frame(&mut self, world: &World, step_ms: f64) -> io::Result<()> {
        let frame = world.frame();
        let preview = self.preview.as_mut().filter(|preview| preview.wants(frame));
        let is_seen = preview.is_some() || !self.caches.is_empty();
        let (mut bodies, free_liquid) =
            if is_seen { (world.surfaces(), world.free_liquid()) } else { Default::default() };
        let count = bodies.len();
        bodies.extend(if self.caches.is_empty() { Vec::new() } else { world.written_props() });
        let lasting = bodies.len();
        let frayed_edges = if is_seen { world.frayed_edges() } else { Vec::new() };
        bodies.extend(free_liquid.into_iter().chain(frayed_edges));
        let write = |(format, cache): &mut (Format, Box<dyn Cache>)| {
            cache.write(frame, if format.holds_remeshed() { &bodies } else { &bodies[..lasting] })
        };
        let record = |preview: &mut Preview| {
            let (mut shown, remeshed) = (Cow::from(&bodies[..count]), &bodies[lasting..]);
            if let Some(section) = &world.scene().preview.section {
                let is_clay = |body: &&mut Surface| world.scene().clay.iter().any(|it| it.name == body.name);
                for body in shown.to_mut().iter_mut().filter(is_clay) {
                    *body = world.section(&body.name, section).map_err(io::Error::other)?;
                }
            }
            let stage =
                Stage { bodies: &shown, props: &[&world.props(), remeshed].concat(), grounds: &world.grounds() };
            preview.record(frame, &stage).map_err(about(&self.preview_spool))
        };
        let write_all = || self.caches.par_iter_mut().map(write).collect::<Vec<_>>();
        let (written, recorded) = self.pool.join(write_all, || preview.map_or(Ok(()), record));
        written.into_iter().chain([recorded]).collect::<io::Result<()>>()?;
        self.report.add_frame(world, step_ms)
    }

    /// Makes the frames so far durable.
    pub fn checkpoint(&mut self) -> io::Result<Header> {
        let caches = self.caches.iter_mut().map(|(_, cache)| cache.checkpoint()).collect::<io::Result<_>>()?;
        Ok(Header::new(self.report.sync()?, self.report.warnings.clone(), caches))
    }

    /// Leaves readable caches and a report. One that fails does not stop the others. Returns the preview, if one is
    /// to be drawn.
    pub fn finish(self, folder: &Folder, world: &World, ending: &Ending) -> io::Result<Option<Preview>> {
        let results: Vec<_> = self.caches.into_iter().map(|(_, cache)| cache.finish()).collect();
        let caches = results.into_iter().collect::<io::Result<()>>();
        // A pipeline that reads `complete` in the report must be able to trust the caches.
        let broken = caches.as_ref().err().map(|error| Ending::Failed(error.to_string()));
        let report = self.report.finish(&folder.path.join(REPORT), world, broken.as_ref().unwrap_or(ending));
        caches.and(report).map(|()| self.preview.filter(|_| *ending != Ending::Interrupted))
    }
}

fn start(threads: NonZeroUsize) -> io::Result<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads.get()).build().map_err(io::Error::other)
}

/// A writer that fails once it is told to stop, which ends the drawing that feeds it.
struct Stoppable<'a, W>(W, &'a AtomicBool);

impl<W: Write> Write for Stoppable<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) { Err(io::Error::other("interrupted")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Draws the frames up to `last_frame` on so many `threads`. It fails if `stop` is set.
pub(super) fn draw(
    preview: Preview,
    folder: &Folder,
    last_frame: u32,
    threads: NonZeroUsize,
    stop: &AtomicBool,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> io::Result<()> {
    let pool = start(threads)?;
    let [gif, sheet] = PREVIEWS.map(|name| folder.path.join(name));
    let mut picture = Vec::new();
    write_whole(&gif, |gif| {
        pool.install(|| preview.finish(last_frame, &mut Stoppable(gif, stop), &mut picture, progress))
    })?;
    write_whole(&sheet, |sheet| sheet.write_all(&picture))
}
