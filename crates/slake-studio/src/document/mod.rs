//! A scene as text. The studio edits the text itself, so comments and layout survive.

mod edit;
mod import;
mod pins;
mod take;
mod watch;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use edit::{four_figures, from_toml, rounded, to_toml};
pub use import::{BodyKind, Import};
pub use pins::PlacedPins;
use slake::schema::Value;
use slake_bake::{Example, SceneFile, Source};
use slake_io::MemoryFiles;
pub use take::Take;
use toml_edit::DocumentMut;
pub use watch::Watch;

#[derive(Clone, Default)]
pub struct Document {
    /// Where it is, or a name for it if it has never been saved. Its paths are relative to this.
    pub path: PathBuf,
    pub is_on_disk: bool,
    text: String,
    /// The text as it was opened or last saved.
    kept: String,
    /// Whether the file ends its lines as Windows does.
    has_returns: bool,
    /// An example's meshes and pictures.
    memory_files: Arc<MemoryFiles>,
}

impl Document {
    pub fn open(path: &Path) -> Result<Self, String> {
        let written = SceneFile::read_text(path).map_err(|error| error.to_string())?;
        let (text, has_returns) = (written.replace("\r\n", "\n").replace('\r', "\n"), written.contains("\r\n"));
        Ok(Self { path: path.into(), is_on_disk: true, kept: text.clone(), text, has_returns, ..Self::default() })
    }

    pub fn example(example: &Example) -> Self {
        let memory_files = MemoryFiles(example.assets().map(|asset| (asset.path.into(), asset.bytes.into())).collect());
        let (path, text) = (format!("{}.toml", example.name).into(), example.text.replace("\r\n", "\n"));
        Self { path, kept: text.clone(), text, memory_files: Arc::new(memory_files), ..Self::default() }
    }

    /// Its file's name, without the extension.
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// A path beside it, with this after its name.
    pub fn sibling(&self, ending: &str) -> PathBuf {
        self.path.with_file_name(self.name() + ending)
    }

    pub fn is_edited(&self) -> bool {
        self.text != self.kept
    }

    /// Whether its file has changed since it was opened or saved, so that saving would undo someone's work.
    pub fn is_outdated(&self) -> bool {
        self.is_on_disk && !Self::open(&self.path).is_ok_and(|found| found.text == self.kept)
    }

    pub fn parse(&self) -> Result<SceneFile, String> {
        let Self { path, text, memory_files, .. } = self;
        SceneFile::from_source(Source { path, text, overrides: &[], memory_files, is_generated: false })
            .map_err(|error| error.to_string())
    }

    /// All that it says, as it says it.
    pub fn written(&self) -> Value {
        let tree = self.text.parse::<DocumentMut>().unwrap_or_default();
        from_toml(&tree.into_table().into_inline_table().into())
    }

    fn edited(&self, edit: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Result<Self, String> {
        let mut tree: DocumentMut = self.text.parse().map_err(|error| format!("{}: {error}", self.path.display()))?;
        edit(&mut tree)?;
        Ok(Self { text: tree.to_string(), ..self.clone() })
    }

    /// With a new value for a dotted `key`, whose parts are names and indices.
    pub fn with(&self, key: &str, value: &Value) -> Result<Self, String> {
        self.edited(|tree| edit::set(tree, key, value))
    }

    /// With that `key` left to its default.
    pub fn without(&self, key: &str) -> Result<Self, String> {
        self.edited(|tree| edit::unset(tree, key).ok_or_else(|| format!("`{key}` is not set in the scene")))
    }

    /// With one more table in the list of this `name`.
    pub fn with_table(&self, name: &str, table: &Value) -> Result<Self, String> {
        self.edited(|tree| edit::append(tree, name, [table]))
    }

    /// Writes it to `path`, and returns it as it is there. It still finds its `inputs` from that folder, and an
    /// example's are written beside it.
    pub fn saved_as(&self, path: &Path, inputs: &[PathBuf]) -> Result<Self, String> {
        let (old, new) = (folder_of(&self.path), folder_of(path));
        let relocate = |written: &str| {
            let input = self.path.parent()?.join(written.replace('\\', "/"));
            let is_sequence = written.contains('#') && input.extension().is_some();
            let moves = (is_sequence || inputs.contains(&input)) && !self.memory_files.0.contains_key(&input);
            let whole = old.join(written.replace('\\', "/"));
            let shortest = whole.strip_prefix(&new).unwrap_or(&whole);
            (moves && (old != new || !self.is_on_disk)).then(|| shortest.to_str().map(String::from))?
        };
        let moved = self.edited(|tree| {
            edit::rewrite_paths(tree, &relocate);
            Ok(())
        })?;
        for (asset, bytes) in &self.memory_files.0 {
            write_asset(&new.join(asset), bytes)?;
        }
        let text = if self.has_returns { moved.text.replace('\n', "\r\n") } else { moved.text.clone() };
        // Writing replaces the name, so a link is followed first.
        write(&path.canonicalize().unwrap_or_else(|_| path.into()), text.as_bytes())?;
        Ok(Self {
            path: path.into(),
            is_on_disk: true,
            kept: moved.text.clone(),
            memory_files: Arc::default(),
            ..moved
        })
    }
}

fn folder_of(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    whole.parent().map(PathBuf::from).unwrap_or_default()
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    slake_io::write_whole(path, |file| file.write_all(bytes)).map_err(|error| error.to_string())
}

fn write_asset(path: &Path, bytes: &[u8]) -> Result<(), String> {
    match std::fs::read(path) {
        Ok(found) if found == bytes => Ok(()),
        Ok(_) => Err(format!("{} is another file than the example's; save in another folder", path.display())),
        Err(_) => {
            let folder = folder_of(path);
            std::fs::create_dir_all(&folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
            write(path, bytes)
        }
    }
}

#[cfg(test)]
mod tests;
