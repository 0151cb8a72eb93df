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

    /// Loads the `mesh` or a file that it links to. With `folders`, a link must lead into one of those or the mesh's own,
    /// so that a mesh from a stranger cannot draw private files into a bake.
    pub(super) fn load_for(&self, mesh: &Path, path: &Path, folders: Option<&[PathBuf]>) -> io::Result<Vec<u8>> {
        let Some(folders) = folders.filter(|_| path != mesh && !self.0.contains_key(path)) else {
            return self.load(path);
        };
        let real = path.canonicalize()?;
        let holds = |folder: &Path| Path::new(".").join(folder).canonicalize().is_ok_and(|it| real.starts_with(it));
        if mesh.parent().into_iter().chain(folders.iter().map(PathBuf::as_path)).any(holds) {
            return load_from_disk(&real);
        }
        Err(io::Error::other(
            "it lies outside the mesh's folder and the scene's; to allow it, list its folder in `world.link_folders`",
        ))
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
