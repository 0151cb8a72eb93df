//! The copy of its scene that a bake keeps, so that its frames can be replayed when the scene's file has changed.
//!
//! It has the text, the overrides and the files that were only in memory. Those on the disk are not copied, and are
//! checked by their fingerprint.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use slake_io::MemoryFiles;

use super::{Fingerprint, SceneFile, Source};
use crate::checkpoints::WORK;

#[derive(Serialize, Deserialize)]
struct Record {
    /// The scene file's name, and its folder as seen from the bake's.
    name: String,
    folder: String,
    text: String,
    overrides: Vec<String>,
    is_generated: bool,
    /// By their paths from that folder.
    memory_files: Vec<(String, ByteBuf)>,
    fingerprint: Fingerprint,
}

fn path_of(bake: &Path, scene: &str) -> PathBuf {
    bake.join(WORK).join("scenes").join(scene.replace(|it: char| !it.is_ascii_hexdigit(), "_"))
}

impl SceneFile {
    /// That to which the paths in it are relative.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Keeps a copy of it in the folder of a `bake`.
    pub(crate) fn record_in(&self, bake: &Path) -> io::Result<()> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let [own, from] = [self.folder(), bake].map(|folder| Path::new(".").join(folder).canonicalize().ok());
        let folder = own.zip(from).and_then(|(own, from)| pathdiff::diff_paths(own, from));
        let files = self.memory_files.0.iter().map(|(path, bytes)| {
            (text(path.strip_prefix(self.folder()).unwrap_or(path)), ByteBuf::from(bytes.clone()))
        });
        let record = Record {
            name: text(self.path.file_name().unwrap_or_default().as_ref()),
            folder: text(&folder.unwrap_or_default()),
            text: self.text.clone(),
            overrides: self.override_words.clone(),
            is_generated: self.is_generated,
            memory_files: files.collect(),
            fingerprint: self.fingerprint.clone(),
        };
        let bytes = rmp_serde::to_vec_named(&record).map_err(io::Error::other)?;
        slake_io::write_whole(&path_of(bake, &self.fingerprint.scene_name()), |file| file.write_all(&bytes))
    }

    /// The `scene` of this name that a `bake` has kept, or why it cannot be had as it was. Its files are looked for where
    /// they lay, and then in a folder `nearby`, since either may have been moved.
    pub(crate) fn recorded_in(bake: &Path, scene: &str, nearby: &Path) -> Result<Self, String> {
        let record = std::fs::read(path_of(bake, scene)).ok().and_then(|bytes| rmp_serde::from_slice(&bytes).ok());
        let record: Record = record.ok_or("its copy of its scene is gone")?;
        let from = |folder: &Path| {
            let files = record.memory_files.iter().map(|(path, bytes)| (folder.join(path), bytes.to_vec()));
            let (path, memory_files) = (&folder.join(&record.name), &MemoryFiles(files.collect()));
            let Record { ref text, ref overrides, is_generated, .. } = record;
            let file = Self::from_source(Source { path, text, overrides, memory_files, is_generated });
            let file = file.map_err(|error| error.without_place())?;
            file.fingerprint.change_since(&record.fingerprint).map_or(Ok(file), Err)
        };
        from(&bake.join(&record.folder)).or_else(|first| from(nearby).map_err(|_| first))
    }
}
