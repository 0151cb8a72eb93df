//! The files that a mesh file refers to: material libraries, buffers and textures.
//!
//! Such a reference is often a path on the machine that exported the mesh, so a file that is not where the reference
//! says is also looked for, by its bare name, beside the file that refers to it and in `textures/` there.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use slake_geometry::Image;

use super::error::quote;
use super::picture;

/// Further warnings would bury the first ones.
const MAX_WARNINGS: usize = 50;
/// How often one mesh may refer to other files. Without a limit, it could have one large file read without end.
const MAX_REFERENCES: usize = 10_000;

/// Gives the bytes of a file.
pub(super) type Load<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// Follows references, and notes what was read and what was amiss.
pub(super) struct Links<'a> {
    load: Load<'a>,
    /// Every file that was read, the mesh first. It may hold repeats.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
    textures: HashMap<PathBuf, Option<Arc<Image>>>,
    pixels_left: u64,
}

impl<'a> Links<'a> {
    pub fn new(mesh: &Path, load: Load<'a>) -> Self {
        let files = vec![mesh.to_owned()];
        Self { load, files, warnings: Vec::new(), textures: HashMap::new(), pixels_left: picture::MAX_PIXELS }
    }

    pub fn mesh_path(&self) -> PathBuf {
        self.files[0].clone()
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Finds and reads the file that `referrer` calls `name`.
    pub fn read(&mut self, referrer: &Path, name: &str) -> Result<(PathBuf, Vec<u8>), String> {
        if self.files.len() > MAX_REFERENCES {
            return Err(format!("the mesh is over the limit of {MAX_REFERENCES} other files"));
        }
        let name = name.trim_matches('"').replace('\\', "/");
        let bare = name.rsplit('/').next().unwrap_or_default();
        // Opening a network share would contact whatever host the file names.
        let as_written = if name.starts_with("//") { bare } else { &name };
        let folder = referrer.parent().unwrap_or(Path::new(""));
        let mut cause = "it is missing".to_owned();
        for path in [folder.join(as_written), folder.join(bare), folder.join("textures").join(bare)] {
            match (self.load)(&path) {
                Ok(bytes) => {
                    self.files.push(path.clone());
                    return Ok((path, bytes));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => cause = error.to_string(),
            }
        }
        Err(cause)
    }

    /// The texture that `referrer` calls `name`, read only once. A mesh is still of use without it, so failure warns.
    pub fn texture(&mut self, referrer: &Path, name: &str) -> Option<Arc<Image>> {
        let key = referrer.with_file_name(name);
        if let Some(known) = self.textures.get(&key) {
            return known.clone();
        }
        let bytes = self.read(referrer, name).map(|(_, bytes)| bytes);
        let texture = self.decode_texture(&quote(name), bytes);
        self.textures.insert(key, texture.clone());
        texture
    }

    /// Decodes a texture, or warns about it under `label`.
    pub fn decode_texture(&mut self, label: &str, bytes: Result<impl AsRef<[u8]>, String>) -> Option<Arc<Image>> {
        let decoded = bytes.and_then(|bytes| picture::decode(bytes.as_ref(), &mut self.pixels_left));
        decoded.map_err(|cause| self.warn(format!("texture {label} is left out: {cause}"))).ok().map(Arc::new)
    }
}
