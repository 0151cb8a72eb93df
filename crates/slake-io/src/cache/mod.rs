//! Writing a bake, frame by frame, so that no interruption loses it.
//!
//! PLY, OBJ and STL get a file for each frame. The other formats need tables or counts that are known only at the
//! end, so their arrays go to an append-only *spool* (see `recording`), from which `finish` builds the real files.
//!
//! Both ways leave alone what was written before a checkpoint, and neither puts a date or a path in its output. So
//! resuming is only forgetting what came after the checkpoint, and gives the bytes of an unbroken run.

mod faces;
mod format;
mod frames;
mod glb;
mod materials;
mod names;
mod obj;
mod ply;
mod point_cache;
mod poses;
mod presplit;
mod presplit_body;
mod recording;
mod stl;
mod usd;

use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use slake_geometry::Surface;

pub use format::Format;
use frames::FrameFiles;
use presplit::PresplitWriter;
use usd::UsdWriter;

/// Rises whenever a checkpoint's state or a spool changes its meaning.
const STATE_VERSION: u32 = 1;
/// Signs the files that have a place for it.
const CREATOR: &str = concat!("slake ", env!("CARGO_PKG_VERSION"));

/// A bake on its way to disk. Once a call has failed so do all later ones; [`Format::resume`] is the way on.
pub trait Cache: Send {
    /// Adds a frame. Frames count from 0. Each has the surfaces of frame 0, and remeshed ones may come and go.
    ///
    /// # Errors
    /// If a file cannot be written, or the frame or its bodies are out of order.
    fn write(&mut self, frame: u32, surfaces: &[Surface]) -> io::Result<()>;

    /// Makes what was written durable, and returns the state for [`Format::resume`].
    ///
    /// # Errors
    /// If a file cannot be written.
    fn checkpoint(&mut self) -> io::Result<Vec<u8>>;

    /// Leaves readable files for the frames so far. The latest checkpoint can still be resumed.
    ///
    /// # Errors
    /// If a file cannot be written, or the bake is too large for the format.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// What a cache must know of its bake. A number stands for the `fps` of a plain one.
#[derive(Clone, Copy, Debug)]
pub struct CacheOptions {
    /// Frames a second.
    pub fps: f64,
    /// Into how many steps USD divides each frame; at least 1.
    pub subframes: u32,
    /// Whether [`Format::Maps`] is written beside it, for materials to show.
    pub has_maps: bool,
    /// Whether those leave out the surfaces that have no texture, whose stains show on their vertices.
    pub maps_textures_only: bool,
}

impl From<f64> for CacheOptions {
    fn from(fps: f64) -> Self {
        Self { fps, subframes: 1, has_maps: false, maps_textures_only: false }
    }
}

impl Format {
    /// Starts a cache in `folder`.
    ///
    /// # Errors
    /// If the folder cannot be written.
    pub fn create(self, folder: &Path, options: impl Into<CacheOptions>) -> io::Result<Box<dyn Cache>> {
        self.open(folder, options.into(), None)
    }

    /// Goes on from the frame after the [`Cache::checkpoint`] that returned `state`, whatever happened since.
    ///
    /// # Errors
    /// If `state` is not one of this format and version, or what it refers to is gone.
    pub fn resume(self, folder: &Path, options: impl Into<CacheOptions>, state: &[u8]) -> io::Result<Box<dyn Cache>> {
        self.open(folder, options.into(), Some(state))
    }

    /// The `state` that the cache in `folder` had after an earlier `frame`. It changes no file; resuming from that does.
    ///
    /// # Errors
    /// As for [`resume`](Self::resume).
    pub fn rewind(self, folder: &Path, fps: f64, state: &[u8], frame: u32) -> io::Result<Vec<u8>> {
        let destination = &Destination { format: self, folder: folder.to_owned(), options: fps.into() };
        match self {
            Self::Usd => rewind::<UsdWriter>(destination, state, frame),
            Self::Ply | Self::Obj | Self::Stl | Self::Maps => rewind::<FrameFiles>(destination, state, frame),
            Self::Pc2 | Self::Mdd | Self::Gltf => rewind::<PresplitWriter>(destination, state, frame),
        }
    }

    fn open(self, folder: &Path, options: CacheOptions, state: Option<&[u8]>) -> io::Result<Box<dyn Cache>> {
        let destination = Destination { format: self, folder: folder.to_owned(), options };
        match self {
            Self::Usd => open::<UsdWriter>(destination, state),
            Self::Ply | Self::Obj | Self::Stl | Self::Maps => open::<FrameFiles>(destination, state),
            Self::Pc2 | Self::Mdd | Self::Gltf => open::<PresplitWriter>(destination, state),
        }
    }
}

/// Where a cache goes.
struct Destination {
    format: Format,
    folder: PathBuf,
    options: CacheOptions,
}

impl Destination {
    /// The format's own file or folder.
    fn location(&self) -> PathBuf {
        self.folder.join(self.format.location())
    }
}

/// The part of a [`Cache`] that differs between formats. Frames reach it in order, with their new bodies last.
trait Writer: Send + Sized + 'static {
    /// All that it must remember to resume. The default is the state before the first frame.
    type State: Default + Serialize + DeserializeOwned;

    fn open(destination: Destination, state: Self::State) -> io::Result<Self>;
    /// Makes a `state` what it was after this `frame`, when it had so many `bodies`.
    fn rewind(destination: &Destination, state: &mut Self::State, frame: u32, bodies: usize) -> io::Result<()>;
    fn write(&mut self, frame: u32, surfaces: &[&Surface]) -> io::Result<()>;
    fn sync(&mut self) -> io::Result<&Self::State>;
    /// `frames` is at least 1.
    fn finish(self, frames: u32) -> io::Result<()>;
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    version: u32,
    format: String,
    frames: u32,
    bodies: Vec<String>,
    /// How many of those appeared after frame 0.
    #[serde(default)]
    late: usize,
    /// The frame at which each of those did.
    #[serde(default)]
    appeared: Vec<u32>,
}

/// The part of a [`Cache`] that all formats share: the order of calls.
struct OrderedCache<W> {
    writer: W,
    progress: Progress,
    /// Set while the writer works, so it stays set if that fails and leaves a frame half written.
    broken: bool,
}

fn parse<W: Writer>(format: Format, saved: &[u8]) -> io::Result<(Progress, W::State)> {
    let format = format.name();
    serde_json::from_slice::<(Progress, W::State)>(saved)
        .ok()
        .filter(|(progress, _)| progress.version == STATE_VERSION && progress.format == format)
        .ok_or_else(|| invalid(format!("the {format} checkpoint is damaged, or from another version of slake")))
}

fn open<W: Writer>(destination: Destination, saved: Option<&[u8]>) -> io::Result<Box<dyn Cache>> {
    let fresh =
        Progress { version: STATE_VERSION, format: destination.format.name().to_owned(), ..Progress::default() };
    let (progress, state) =
        saved.map_or(Ok((fresh, W::State::default())), |saved| parse::<W>(destination.format, saved))?;
    Ok(Box::new(OrderedCache { writer: W::open(destination, state)?, progress, broken: false }))
}

fn rewind<W: Writer>(destination: &Destination, saved: &[u8], frame: u32) -> io::Result<Vec<u8>> {
    let (mut progress, mut state) = parse::<W>(destination.format, saved)?;
    while progress.appeared.pop_if(|appeared| *appeared > frame).is_some() {
        progress.bodies.pop();
        progress.late -= 1;
    }
    progress.frames = progress.frames.min(frame + 1);
    W::rewind(destination, &mut state, frame, progress.bodies.len())?;
    Ok(serde_json::to_vec(&(progress, state))?)
}

fn invalid(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

impl<W> OrderedCache<W> {
    fn begin(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.broken, true) {
            return Err(io::Error::other(format!("the {} cache stopped at an earlier error", self.progress.format)));
        }
        Ok(())
    }
}

impl<W: Writer> Cache for OrderedCache<W> {
    fn write(&mut self, frame: u32, surfaces: &[Surface]) -> io::Result<()> {
        self.begin()?;
        let Progress { frames, bodies, late, appeared, .. } = &mut self.progress;
        if frame != *frames {
            return Err(invalid(format!("the cache expected frame {frames}, but was given frame {frame}")));
        }
        let gone = bodies.iter().rev().take(*late).filter(|&name| surfaces.iter().all(|it| it.name != *name));
        let empty: Vec<_> = gone.map(|name| Surface::new(name, Vec::new(), Vec::new())).collect();
        let mut new: Vec<&Surface> = surfaces.iter().chain(&empty).collect();
        let mut take = |name: &String| Some(new.remove(new.iter().position(|it| it.name == *name)?));
        let known: Option<Vec<_>> = bodies.iter().map(&mut take).collect();
        let known = known.filter(|_| frame == 0 || new.iter().all(|surface| surface.is_remeshed));
        let known = known.ok_or_else(|| invalid(format!("frame {frame} does not have the bodies of frame 0")))?;
        if frame > 0 {
            *late += new.len();
            appeared.extend(new.iter().map(|_| frame));
        }
        bodies.extend(new.iter().map(|surface| surface.name.clone()));
        self.writer.write(frame, &[known, new].concat())?;
        *frames += 1;
        self.broken = false;
        Ok(())
    }

    fn checkpoint(&mut self) -> io::Result<Vec<u8>> {
        self.begin()?;
        let state = serde_json::to_vec(&(&self.progress, self.writer.sync()?))?;
        self.broken = false;
        Ok(state)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.begin()?;
        if self.progress.frames == 0 { Ok(()) } else { self.writer.finish(self.progress.frames) }
    }
}
