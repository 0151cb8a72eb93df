//! A scene as text. The studio edits the text itself, so comments and layout survive.

mod comments;
mod edit;
mod take;
mod watch;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use edit::{four_figures, from_toml, rounded, to_toml};
use slake::schema::Value;
use slake_bake::{Asset, Example, SceneFile, Source};
use slake_io::MemoryFiles;
pub use take::{Entry, Take};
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
    /// The examples' meshes and pictures that it may name, before they are written beside it.
    assets: Vec<&'static Asset>,
}

/// One change to a scene's text. Keys are dotted, and their parts are names and indices.
#[derive(Clone, Debug)]
pub enum Change {
    Set(String, Value),
    /// Takes out a key, which then has its default, or an item of a list.
    Remove(String),
    /// Adds a table to a list.
    Push(String, Value),
    /// Lets it name a file of the examples.
    Bring(&'static Asset),
}

impl Document {
    pub fn open(path: &Path) -> Result<Self, String> {
        let written = SceneFile::read_text(path).map_err(|error| error.to_string())?;
        let (text, has_returns) = (written.replace("\r\n", "\n").replace('\r', "\n"), written.contains("\r\n"));
        Ok(Self { path: path.into(), is_on_disk: true, kept: text.clone(), text, has_returns, ..Self::default() })
    }

    pub fn example(example: &Example) -> Self {
        let (path, text) = (format!("{}.toml", example.name).into(), example.text.replace("\r\n", "\n"));
        Self { assets: example.assets().collect(), ..Self::unsaved(path, text) }
    }

    /// One that is in no file yet.
    pub fn unsaved(path: PathBuf, text: String) -> Self {
        Self { path, kept: text.clone(), text, ..Self::default() }
    }

    /// Nothing but a floor.
    pub fn empty(path: PathBuf) -> Self {
        let text = "[world]\nduration = 4\nfps = 30\n\n[[collider]]\nname = \"floor\"\nshape = \"plane\"\n";
        Self::unsaved(path, text.into())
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

    pub fn says_the_same(&self, other: &Self) -> bool {
        self.text == other.text
    }

    /// Itself, as it was or will be when it has the text of `other`.
    pub fn with_text_of(&self, other: &Self) -> Self {
        let more = other.assets.iter().filter(|it| self.assets.iter().all(|own| own.path != it.path));
        Self { text: other.text.clone(), assets: self.assets.iter().chain(more).copied().collect(), ..self.clone() }
    }

    /// Those of its assets that it names, and that are not read from the disk, after their paths.
    fn unwritten_assets(&self) -> impl Iterator<Item = (PathBuf, &'static Asset)> {
        let named = self.assets.iter().filter(|asset| self.text.contains(asset.path));
        let placed = named.map(|&asset| (self.path.with_file_name(asset.path), asset));
        placed.filter(|(path, _)| !(self.is_on_disk && path.exists()))
    }

    fn read<Fault: ToString>(&self, read: fn(Source) -> Result<SceneFile, Fault>) -> Result<SceneFile, String> {
        let memory_files = &MemoryFiles(self.unwritten_assets().map(|(path, it)| (path, it.bytes.into())).collect());
        read(Source { path: &self.path, text: &self.text, overrides: &[], memory_files, is_generated: false })
            .map_err(|error| error.to_string())
    }

    /// It may have nothing to simulate yet.
    pub fn parse(&self) -> Result<SceneFile, String> {
        self.read(SceneFile::draft)
    }

    /// As `slake run` would.
    pub fn parse_for_bake(&self) -> Result<SceneFile, String> {
        self.read(SceneFile::from_source)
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

    pub fn changed(&self, changes: &[Change]) -> Result<Self, String> {
        let mut assets = self.assets.clone();
        let mut make = |tree: &mut DocumentMut, change: &Change| match change {
            Change::Set(key, value) => edit::set(tree, key, value),
            Change::Remove(key) => edit::remove(tree, key).ok_or_else(|| format!("`{key}` is not set in the scene")),
            Change::Push(key, table) => {
                edit::push(tree, key, table).ok_or_else(|| format!("`{key}` has no place in the scene's text"))
            }
            Change::Bring(asset) => {
                assets.retain(|it| it.path != asset.path);
                assets.push(asset);
                Ok(())
            }
        };
        let edited = self.edited(|tree| changes.iter().try_for_each(|change| make(tree, change)))?;
        Ok(Self { assets, ..edited })
    }

    /// With a new value for one dotted `key`.
    pub fn with(&self, key: &str, value: &Value) -> Result<Self, String> {
        self.changed(&[Change::Set(key.into(), value.clone())])
    }

    /// As it would be at `path`, from where it still finds its `inputs`.
    pub fn moved_to(&self, path: &Path, inputs: &[PathBuf]) -> Result<Self, String> {
        let (old, new) = (folder_of(&self.path), folder_of(path));
        let unwritten = Vec::from_iter(self.unwritten_assets().map(|(path, _)| path));
        let relocate = |written: &str| {
            let input = self.path.parent()?.join(written.replace('\\', "/"));
            let is_sequence = written.contains('#') && input.extension().is_some();
            let moves = (is_sequence || inputs.contains(&input)) && !unwritten.contains(&input);
            let whole = old.join(written.replace('\\', "/"));
            let shortest = whole.strip_prefix(&new).unwrap_or(&whole);
            moves.then(|| shortest.to_str().map(String::from))?
        };
        let mut moved = self.clone();
        if old != new || !self.is_on_disk {
            moved = self.edited(|tree| {
                edit::rewrite_paths(tree, &relocate);
                Ok(())
            })?;
        }
        Ok(Self { path: path.into(), is_on_disk: true, ..moved })
    }

    /// Writes it to `path` with its assets beside it, and returns it as it is there.
    pub fn saved_as(&self, path: &Path, inputs: &[PathBuf]) -> Result<Self, String> {
        let moved = self.moved_to(path, inputs)?;
        for (_, asset) in self.unwritten_assets() {
            write_asset(&folder_of(path).join(asset.path), asset.bytes)?;
        }
        let text = if self.has_returns { moved.text.replace('\n', "\r\n") } else { moved.text.clone() };
        // Writing replaces the name, so a link is followed first.
        write(&path.canonicalize().unwrap_or_else(|_| path.into()), text.as_bytes())?;
        Ok(Self { kept: moved.text.clone(), assets: Vec::new(), ..moved })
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
