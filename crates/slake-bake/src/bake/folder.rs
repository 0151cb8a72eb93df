//! A bake's folder: who may write there, and which of its files are slake's.
//!
//! `.slake/` in it holds a lock, which the system lifts when its process ends in any way, and a manifest of what the
//! bake writes. Until the bake is complete, it also holds the checkpoint and the spools.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use slake_io::{Format, write_whole};

use super::BakeError;

pub(super) const REPORT: &str = "report.json";
pub(super) const PREVIEWS: [&str; 2] = ["preview.gif", "preview.png"];
const WORK: &str = ".slake";
const LOCK: &str = "lock";
const MANIFEST: &str = "manifest.json";
const MANIFEST_VERSION: u32 = 1;

/// What a bake is made from, and what it writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub fingerprint: String,
    pub bodies: Vec<String>,
    pub formats: Vec<String>,
    pub preview: bool,
    pub complete: bool,
}

impl Manifest {
    pub fn new(fingerprint: &str, bodies: Vec<String>, formats: &[Format], preview: bool) -> Self {
        let formats = formats.iter().map(|format| format.name().to_owned()).collect();
        Self {
            version: MANIFEST_VERSION,
            fingerprint: fingerprint.to_owned(),
            bodies,
            formats,
            preview,
            complete: false,
        }
    }

    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.formats.iter().filter_map(|name| name.parse().ok())
    }

    fn writes(&self, relative: &Path) -> bool {
        let name = relative.to_str().map(|name| name.trim_end_matches(".partial"));
        name.is_some_and(|name| name == REPORT || (self.preview && PREVIEWS.contains(&name)))
            || self.formats().any(|format| format.owns(relative, &self.bodies))
    }
}

/// A folder that this process alone may bake into, for as long as this value lives.
pub(super) struct Folder {
    pub path: PathBuf,
    _lock: File,
}

/// Adds the path to an error that has none.
pub(super) fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self, BakeError> {
        let work = path.join(WORK);
        let lock =
            fs::create_dir_all(&work).and_then(|()| File::options().append(true).create(true).open(work.join(LOCK)));
        let lock = lock.map_err(|error| {
            BakeError::refusal(format!("cannot write to {}: {error}", path.display()), "choose another `--out`")
        })?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(BakeError::refusal(
                format!("another run is baking into {}", path.display()),
                "wait for it, or choose another `--out`",
            )),
            // Some network file systems have no locks. That is no reason not to bake there.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { path: path.to_owned(), _lock: lock }),
        }
    }

    /// A file or folder that lasts only until the bake is complete.
    pub fn work(&self, name: &str) -> PathBuf {
        self.path.join(WORK).join(name)
    }

    pub fn manifest(&self) -> Option<Manifest> {
        serde_json::from_slice(&fs::read(self.work(MANIFEST)).ok()?).ok()
    }

    pub fn set_manifest(&self, manifest: &Manifest) -> io::Result<()> {
        write_whole(&self.work(MANIFEST), |file| file.write_all(&serde_json::to_vec_pretty(manifest)?))
    }

    /// The files here that a bake with this manifest writes.
    pub fn files_of(&self, manifest: &Manifest) -> Vec<PathBuf> {
        let visible = entries(&self.path).filter(|entry| entry.file_name() != WORK).map(|entry| entry.path());
        let files = visible.flat_map(|path| {
            if path.is_dir() { entries(&path).map(|entry| entry.path()).collect() } else { vec![path] }
        });
        files
            .filter(|path| {
                path.strip_prefix(&self.path).is_ok_and(|relative| manifest.writes(relative)) && !path.is_dir()
            })
            .collect()
    }

    /// Removes the files that a bake with this manifest writes, and the folders that this leaves empty.
    pub fn remove(&self, manifest: &Manifest) -> io::Result<()> {
        for path in self.files_of(manifest) {
            fs::remove_file(&path).map_err(about(&path))?;
            if let Some(parent) = path.parent().filter(|parent| *parent != self.path) {
                let _ = fs::remove_dir(parent);
            }
        }
        Ok(())
    }

    /// Removes all that only an unfinished bake needs.
    pub fn clear_work(&self) -> io::Result<()> {
        for entry in
            entries(&self.path.join(WORK)).filter(|entry| entry.file_name() != LOCK && entry.file_name() != MANIFEST)
        {
            let remove = if entry.file_type()?.is_dir() { fs::remove_dir_all } else { fs::remove_file };
            remove(entry.path()).map_err(about(&entry.path()))?;
        }
        Ok(())
    }
}
