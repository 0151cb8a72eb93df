//! Opens the meshes, images, patterns, fabrics and bakes that a scene names, and takes their fingerprint.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use slake::pattern::PatternFile;
use slake::schema::{BakedFrames, Files, Value};
use slake::{Image, Mesh, StripTests};
use slake_io::MemoryFiles;

use super::fingerprint::LINK_FOLDERS;
use super::syntax::BACKSLASH_HELP;
use super::{Diagnostic, Fingerprint, earlier_bake, unreadable};

pub(super) struct Assets<'a> {
    /// The scene file's.
    folder: &'a Path,
    /// Where a mesh's links may lead, besides its own folder.
    link_folders: Vec<PathBuf>,
    memory_files: &'a MemoryFiles,
    meshes: BTreeMap<PathBuf, Arc<Mesh>>,
    images: BTreeMap<PathBuf, Arc<Image>>,
    /// What the readers had to say.
    pub warnings: Vec<Diagnostic>,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    pub fingerprint: Fingerprint,
    /// The frame of the bake that the scene starts from, and its folder once that is opened.
    start_frame: u32,
    pub start: Option<PathBuf>,
}

impl<'a> Assets<'a> {
    pub fn new(folder: &'a Path, memory_files: &'a MemoryFiles, scene: &Value) -> Self {
        let (meshes, images, inputs) = Default::default();
        // They are needed before the scene is read, which then refuses what is no list of texts.
        let listed = match scene.get("world").and_then(|world| world.get(LINK_FOLDERS)) {
            Some(Value::List(items)) => &items[..],
            _ => &[],
        };
        let listed = listed
            .iter()
            .filter_map(|item| if let Value::Text(text) = item { Some(text.replace('\\', "/")) } else { None });
        let missing = listed.clone().filter(|it| !folder.join(it).is_dir());
        let warnings = missing.map(|it| Diagnostic::new(format!("world.link_folders: {it:?} is no folder"))).collect();
        let link_folders = listed.map(|it| folder.join(it)).chain([folder.to_owned()]).collect();
        let start_frame = match scene.get("world").and_then(|world| world.get("start")?.get("frame")) {
            Some(&Value::Number(frame)) => frame as u32,
            _ => 0,
        };
        Self {
            start_frame,
            start: None,
            folder,
            link_folders,
            memory_files,
            meshes,
            images,
            warnings,
            inputs,
            fingerprint: Fingerprint::of(scene),
        }
    }

    fn resolve(&self, written: &str) -> Result<PathBuf, String> {
        if written.trim().is_empty() {
            return Err("the path is empty".to_owned());
        } else if written.contains(char::is_control) {
            return Err(format!("the path {written:?} has a control character; {BACKSLASH_HELP}"));
        }
        let path = self.folder.join(written.replace('\\', "/"));
        match path.metadata() {
            Ok(_) => Ok(path),
            Err(_) if self.memory_files.0.contains_key(&path) => Ok(path),
            // It may stand for numbered files, which the reader looks for.
            Err(_) if path.file_name().is_some_and(|name| name.to_string_lossy().contains('#')) => Ok(path),
            Err(error) => Err(unreadable(&path, &error) + " (paths are relative to the scene file)"),
        }
    }

    fn note(&mut self, name: String, path: PathBuf) -> Result<(), String> {
        let added = match self.memory_files.0.get(&path) {
            Some(bytes) => self.fingerprint.add_file(name, &bytes[..]),
            None => File::open(&path).and_then(|file| self.fingerprint.add_file(name, file)),
        };
        added.map_err(|error| unreadable(&path, &error))?;
        self.inputs.push(path);
        Ok(())
    }
}

impl Files for Assets<'_> {
    fn mesh(&mut self, written: &str) -> Result<Arc<Mesh>, String> {
        let path = self.resolve(written)?;
        if !self.meshes.contains_key(&path) {
            let read =
                self.memory_files.read_mesh(&path, Some(&self.link_folders)).map_err(|error| error.to_string())?;
            for file in read.files {
                let linked = path.parent().and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(&file);
                self.note(Path::new(written).with_file_name("").join(linked).display().to_string(), file)?;
            }
            self.warnings.extend(read.warnings.iter().map(|warning| Diagnostic::new(format!("{written}: {warning}"))));
            self.meshes.insert(path.clone(), Arc::new(read.mesh));
        }
        Ok(Arc::clone(&self.meshes[&path]))
    }

    fn image(&mut self, written: &str) -> Result<Arc<Image>, String> {
        let path = self.resolve(written)?;
        if !self.images.contains_key(&path) {
            let image = self.memory_files.read_image(&path).map_err(|error| error.to_string())?;
            self.note(written.to_owned(), path.clone())?;
            self.images.insert(path.clone(), Arc::new(image));
        }
        Ok(Arc::clone(&self.images[&path]))
    }

    fn pattern(&mut self, written: &str) -> Result<PatternFile, String> {
        let path = self.resolve(written)?;
        let pattern = self.memory_files.read_pattern(&path).map_err(|error| error.to_string())?;
        self.note(written.to_owned(), path).map(|()| pattern)
    }

    fn bake(&mut self, written: &str) -> Result<BakedFrames, String> {
        let folder = self.folder.join(written.replace('\\', "/"));
        let lineage = earlier_bake::lineage(&folder, self.start_frame)?;
        self.fingerprint.add_file(written.to_owned(), lineage.as_bytes()).map_err(|error| error.to_string())?;
        self.start = Some(folder.clone());
        Ok(earlier_bake::frames(folder, lineage, self.folder.to_owned()))
    }

    fn fabric(&mut self, written: &str) -> Result<StripTests, String> {
        let path = self.resolve(written)?;
        let tests = self.memory_files.read_fabric(&path).map_err(|error| error.to_string())?;
        self.note(written.to_owned(), path).map(|()| tests)
    }
}
