//! The files from which a bake goes on. Each is a line of JSON, then the world's saved state, then a checksum of both.
//!
//! The latest is replaced every few seconds. Some earlier ones are kept, so that any frame can be reached again by a short
//! replay. Those are the first, the one at which a changed scene took over, and others that are well apart.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// The folder within a bake's that holds all but its results.
pub(crate) const WORK: &str = ".slake";
const VERSION: u32 = 1;

/// All that a bake needs besides its world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    version: u32,
    /// How much of the report's spool counts, in bytes.
    pub report_length: u64,
    pub warnings: Vec<String>,
    /// The state of each cache, in the manifest's order.
    pub caches: Vec<Vec<u8>>,
    /// The first release did not record it.
    #[serde(default)]
    pub place: Option<Place>,
}

/// Where in its bake a checkpoint is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    pub frame: u32,
    /// Names the scene that made the frames after it.
    pub scene: String,
}

impl Header {
    pub fn new(report_length: u64, warnings: Vec<String>, caches: Vec<Vec<u8>>) -> Self {
        Self { version: VERSION, report_length, warnings, caches, place: None }
    }
}

pub(crate) struct Checkpoint {
    pub header: Header,
    pub world: Vec<u8>,
}

fn checksum(parts: &[&[u8]]) -> [u8; 8] {
    let mut hash = Xxh3::new();
    parts.iter().for_each(|part| hash.update(part));
    hash.digest().to_le_bytes()
}

impl Checkpoint {
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let parts = [&serde_json::to_vec(&self.header)?[..], b"\n", &self.world];
        // It replaces the last good one, and is on the disk before it does.
        slake_io::write_whole(path, |file| {
            parts.iter().try_for_each(|part| file.write_all(part))?;
            file.write_all(&checksum(&parts))
        })
    }

    /// The error says why the file is no checkpoint.
    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = fs::read(path).map_err(|error| format!("its checkpoint cannot be read: {error}"))?;
        let damaged = || "its checkpoint is damaged".to_owned();
        let (content, _) =
            bytes.split_last_chunk().filter(|(content, sum)| checksum(&[content]) == **sum).ok_or_else(damaged)?;
        let world = content.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)? + 1..content.len();
        let fields: serde_json::Value = serde_json::from_slice(&content[..world.start]).map_err(|_| damaged())?;
        if fields["version"] != VERSION {
            return Err(format!("its checkpoint has format version {}, which needs a newer slake", fields["version"]));
        }
        bytes.truncate(world.end);
        bytes.drain(..world.start);
        Ok(Self { header: serde_json::from_value(fields).map_err(|_| damaged())?, world: bytes })
    }
}

/// Those of the bake in a folder.
#[derive(Clone)]
pub(crate) struct Checkpoints(PathBuf);

impl Checkpoints {
    pub fn of(folder: &Path) -> Self {
        Self(folder.join(WORK))
    }

    pub fn latest(&self) -> PathBuf {
        self.0.join("checkpoint")
    }

    /// Where that of a `frame` is kept.
    pub fn kept(&self, frame: u32) -> PathBuf {
        self.0.join("checkpoints").join(format!("{frame:06}"))
    }

    /// Each one's place and file, in order of frames.
    pub fn all(&self) -> Vec<(Place, PathBuf)> {
        let kept = self.0.join("checkpoints").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let place = |path: &Path| {
            let line = BufReader::new(File::open(path).ok()?).lines().next()?.ok()?;
            serde_json::from_str::<Header>(&line).ok()?.place
        };
        let whole = kept.filter(|path| path.extension().is_none()).chain([self.latest()]);
        let mut all = Vec::from_iter(whole.filter_map(|path| Some((place(&path)?, path))));
        all.sort_by_key(|(place, _)| place.frame);
        all
    }

    /// What to do if a `frame` cannot be replayed.
    pub fn alternatives(&self, frame: u32) -> String {
        let frames = Vec::from_iter(self.all().into_iter().map(|(place, _)| place.frame));
        let nearest = frames.iter().rfind(|&&it| it < frame).into_iter().chain(frames.iter().find(|&&it| it > frame));
        let nearest = Vec::from_iter(nearest.map(u32::to_string)).join(" or ");
        format!("put its files back as they were, or choose frame {nearest}, which needs no replay")
    }
}

pub(crate) const NONE_KEPT: &str = "it has kept no state: `.slake` is gone from it, or slake's first release made it";
