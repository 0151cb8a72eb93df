//! Files that are held in memory, so that a scene can be made by a program, or travel to another machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::MAX_FILE_SIZE;

/// Files by their paths. They stand in front of the disk, from which any other file is read.
#[derive(Debug, Default)]
pub struct MemoryFiles(pub BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    pub(super) fn load(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).map_or_else(|| load_from_disk(path), |bytes| Ok(bytes.clone()))
    }
}

fn load_from_disk(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    // A pipe or a device might never end.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    if metadata.len() > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("it is over the limit of {} GiB", MAX_FILE_SIZE >> 30)));
    }
    fs::read(path)
}
