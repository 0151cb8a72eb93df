//! Notices when files change.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// A file's date and length; `None` if it is not there.
type Stamp = Option<(SystemTime, u64)>;

/// It polls, which works on network drives too, and across editors that replace a file to save it.
pub struct Watch {
    files: Vec<PathBuf>,
    known: Vec<Stamp>,
    /// What the last look found.
    seen: Vec<Stamp>,
    looked: Instant,
}

impl Watch {
    pub const INTERVAL: Duration = Duration::from_millis(300);

    pub fn new(files: Vec<PathBuf>) -> Self {
        let known: Vec<Stamp> = files.iter().map(|file| stamp(file)).collect();
        Self { files, seen: known.clone(), known, looked: Instant::now() }
    }

    /// Watches these too, from now on.
    pub fn add(&mut self, files: &[PathBuf]) {
        for file in files {
            if !self.files.contains(file) {
                self.files.push(file.clone());
                self.known.push(stamp(file));
            }
        }
    }

    /// Has it tell of a change that came before it began.
    pub fn trip(&mut self) {
        self.known.clear();
    }

    /// True once for each change, after the files have been still for a look.
    pub fn has_changed(&mut self) -> bool {
        if self.looked.elapsed() < Self::INTERVAL {
            return false;
        }
        let now: Vec<Stamp> = self.files.iter().map(|file| stamp(file)).collect();
        let has_changed = now == self.seen && now != self.known;
        if has_changed {
            self.known.clone_from(&now);
        }
        (self.seen, self.looked) = (now, Instant::now());
        has_changed
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}
