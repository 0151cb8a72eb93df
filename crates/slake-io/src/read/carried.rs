//! Files that are held in memory, so that a scene can be made by a program, or travel to another machine.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use slake_geometry::Image;

use super::{Fault, MeshFile, Pattern, ReadError, load_from_disk, picture, read_mesh_from};

/// Files by their paths. They stand in front of the disk, from which any other file is read.
#[derive(Debug, Default)]
pub struct Carried(pub BTreeMap<PathBuf, Vec<u8>>);

impl Carried {
    /// As [`read_mesh_with_notes`](super::read_mesh_with_notes).
    ///
    /// # Errors
    /// As for that.
    pub fn read_mesh(&self, path: &Path) -> Result<MeshFile, ReadError> {
        match Pattern::of(path).filter(|_| !self.0.contains_key(path)) {
            Some(pattern) => pattern.read(self),
            None => read_mesh_from(path, &|path| self.load(path)),
        }
    }

    /// As [`read_image`](super::read_image).
    ///
    /// # Errors
    /// As for that.
    pub fn read_image(&self, path: &Path) -> Result<Image, ReadError> {
        let mut pixels_left = picture::MAX_PIXELS;
        self.load(path)
            .map_err(|error| error.to_string())
            .and_then(|bytes| picture::decode(&bytes, &mut pixels_left))
            .map_err(|cause| Fault::from(cause).in_file(path))
    }

    pub(super) fn load(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).map_or_else(|| load_from_disk(path), |bytes| Ok(bytes.clone()))
    }
}
