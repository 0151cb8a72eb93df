//! Opens the meshes and images that a scene names, each once, and takes their fingerprint.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use slake::schema::{Files, Value};
use slake::{Image, Mesh};
use xxhash_rust::xxh3::Xxh3;

pub(super) struct Assets<'a> {
    /// The scene file's.
    folder: &'a Path,
    meshes: BTreeMap<PathBuf, Arc<Mesh>>,
    images: BTreeMap<PathBuf, Arc<Image>>,
    warnings: Vec<String>,
    hash: Xxh3,
}

/// Why a file cannot be opened, with the neighbour that was probably meant.
pub(super) fn unreadable(path: &Path, error: &io::Error) -> String {
    let (name, folder) = (path.file_name().unwrap_or_default().to_string_lossy().to_lowercase(), path.parent());
    let folder = folder.filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let neighbours = folder.read_dir().into_iter().flatten().flatten().take(10_000);
    let scored = neighbours
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .map(|other| (strsim::damerau_levenshtein(&name, &other.to_lowercase()), other));
    let meant = scored.min().filter(|(edits, _)| *edits <= 1 + name.len() / 3);
    match (error.kind(), meant) {
        (io::ErrorKind::NotFound, Some((_, meant))) => {
            format!("there is no file {}; did you mean `{meant}`?", path.display())
        }
        (io::ErrorKind::NotFound, None) => format!("there is no file {}", path.display()),
        _ => format!("cannot read {}: {error}", path.display()),
    }
}

impl<'a> Assets<'a> {
    pub fn new(folder: &'a Path, scene: &Value) -> Self {
        let mut hash = Xxh3::new();
        hash.update(format!("{scene:?}").as_bytes());
        Self { folder, meshes: BTreeMap::new(), images: BTreeMap::new(), warnings: Vec::new(), hash }
    }

    /// The readers' warnings, and the fingerprint of the scene and of all that was read.
    pub fn finish(self) -> (Vec<String>, String) {
        (self.warnings, format!("{:032x}", self.hash.digest128()))
    }

    fn resolve(&self, written: &str) -> Result<PathBuf, String> {
        if written.contains(char::is_control) {
            let help = "in double quotes a backslash starts an escape: write paths with /, or in 'single quotes'";
            return Err(format!("the path {written:?} has a control character; {help}"));
        }
        let path = self.folder.join(written.replace('\\', "/"));
        match path.metadata() {
            Ok(_) => Ok(path),
            Err(error) => Err(unreadable(&path, &error) + " (paths are relative to the scene file)"),
        }
    }

    fn take_fingerprint(&mut self, path: &Path) -> Result<(), String> {
        let mut buffer = vec![0; 1 << 16];
        let mut hash_all = || {
            let mut file = File::open(path)?;
            while let count @ 1.. = file.read(&mut buffer)? {
                self.hash.update(&buffer[..count]);
            }
            Ok(())
        };
        hash_all().map_err(|error| unreadable(path, &error))
    }
}

impl Files for Assets<'_> {
    fn mesh(&mut self, written: &str) -> Result<Arc<Mesh>, String> {
        let path = self.resolve(written)?;
        if !self.meshes.contains_key(&path) {
            let read = slake_io::read_mesh_with_notes(&path).map_err(|error| error.to_string())?;
            read.files.iter().try_for_each(|file| self.take_fingerprint(file))?;
            self.warnings.extend(read.warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
            self.meshes.insert(path.clone(), Arc::new(read.mesh));
        }
        Ok(Arc::clone(&self.meshes[&path]))
    }

    fn image(&mut self, written: &str) -> Result<Arc<Image>, String> {
        let path = self.resolve(written)?;
        if !self.images.contains_key(&path) {
            let image = slake_io::read_image(&path).map_err(|error| error.to_string())?;
            self.take_fingerprint(&path)?;
            self.images.insert(path.clone(), Arc::new(image));
        }
        Ok(Arc::clone(&self.images[&path]))
    }
}
