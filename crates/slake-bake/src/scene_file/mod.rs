//! Reads a scene from a TOML file.

mod assets;
mod diagnostic;
mod document;
mod earlier_bake;
mod fingerprint;
mod locate;
mod missing;
mod overrides;
mod record;
mod syntax;

use std::cell::LazyCell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use assets::Assets;
pub use diagnostic::Diagnostic;
use document::Places;
pub(crate) use earlier_bake::EarlierFrame;
pub(crate) use fingerprint::Fingerprint;
pub use missing::unreadable;
use overrides::Override;
use slake::{Options, Scene, World};
use slake_io::MemoryFiles;

/// The largest scene file, in bytes. That has room for a list of half a million vertices. Parsing can take 300
/// times as much memory.
const MAX_BYTES: u64 = 4 << 20;

/// A scene, and the text that it came from.
#[derive(Debug, Default)]
pub struct SceneFile {
    /// As read. Building a world from it is what validates it.
    pub scene: Scene,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) inputs: Vec<PathBuf>,
    /// The folder of the bake that it starts from.
    pub(crate) start: Option<PathBuf>,
    /// What the readers of those had to say.
    warnings: Vec<Diagnostic>,
    path: PathBuf,
    text: String,
    overrides: Vec<Override>,
    /// Those as they were given, and the inputs that are not on the disk.
    override_words: Vec<String>,
    memory_files: MemoryFiles,
    is_generated: bool,
}

/// All that a scene is read from, for one that need not be on the disk.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Of the scene file. The paths in it are relative to this.
    pub path: &'a Path,
    /// What the file holds.
    pub text: &'a str,
    /// Each is a `key=value` that replaces or adds a key.
    pub overrides: &'a [String],
    /// Meshes and images that are read in place of those on the disk.
    pub memory_files: &'a MemoryFiles,
    /// Whether a program wrote the text, so that its lines would mean nothing in a message.
    pub is_generated: bool,
}

impl SceneFile {
    /// Reads the file at `path`. Each of `overrides` is a `key=value` that replaces or adds a key.
    ///
    /// # Errors
    /// If the file or one that it names cannot be read, or a key or a value is not one that a scene can have.
    pub fn read(path: &Path, overrides: &[String]) -> Result<Self, Diagnostic> {
        Self::parse(path, &Self::read_text(path)?, overrides)
    }

    /// What the scene file at `path` holds.
    ///
    /// # Errors
    /// If it cannot be read, or is too large.
    pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| Diagnostic::new(unreadable(path, &error)))?;
        if bytes.len() as u64 > MAX_BYTES {
            let cause = format!("{} is over the limit of {} MiB for a scene", path.display(), MAX_BYTES >> 20);
            return Err(Diagnostic::new(cause).with_help("pick many vertices by `region.group` or `region.paint`"));
        }
        Ok(slake_io::decode_text(&bytes).into_owned())
    }

    /// Like [`read`](Self::read), for a `text` that stands for the file at `path`.
    ///
    /// # Errors
    /// As for `read`.
    pub fn parse(path: &Path, text: &str, overrides: &[String]) -> Result<Self, Diagnostic> {
        Self::from_source(Source { path, text, overrides, memory_files: &MemoryFiles::default(), is_generated: false })
    }

    /// Like [`read`](Self::read), for a scene that is partly or wholly in memory.
    ///
    /// # Errors
    /// As for `read`.
    pub fn from_source(source: Source) -> Result<Self, Diagnostic> {
        let file = Self::draft(source)?;
        // A program may add its bodies later.
        if file.is_generated { Ok(file) } else { file.check_subject().map(|()| file) }
    }

    /// Like [`from_source`](Self::from_source), for a scene that is being edited, and may have nothing to simulate yet.
    ///
    /// # Errors
    /// As for `read`.
    pub fn draft(source: Source) -> Result<Self, Diagnostic> {
        let Source { path, text, overrides, memory_files, is_generated } = source;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut value = document::parse(&text).map_err(|error| syntax::diagnose(path, &text, &error))?;
        let schema = LazyCell::new(Scene::schema);
        let override_words = overrides.to_vec();
        let overrides = overrides.iter().map(|word| Override::apply(word, &mut value, &schema));
        let overrides = overrides.collect::<Result<_, _>>()?;
        let file = Self { path: path.into(), text, overrides, override_words, is_generated, ..Self::default() };
        let mut assets = Assets::new(path.parent().unwrap_or(Path::new("")), memory_files, &value);
        let scene = Scene::from_value(&value, &mut assets);
        drop(value);
        let scene = scene.map_err(|error| file.locate(&error))?;
        let Assets { fingerprint, inputs, start, warnings, .. } = assets;
        let used = inputs.iter().filter_map(|input| Some((input.clone(), memory_files.0.get(input)?.clone())));
        Ok(Self { scene, fingerprint, memory_files: MemoryFiles(used.collect()), inputs, start, warnings, ..file })
    }

    /// Refuses a scene in which nothing could ever happen.
    pub(crate) fn check_subject(&self) -> Result<(), Diagnostic> {
        let Self { scene, path, is_generated, .. } = self;
        let is_filled = scene.collider.iter().any(|collider| collider.fill.is_some());
        if scene.body_names().next().is_none() && scene.pour.is_empty() && scene.puddle.is_empty() && !is_filled {
            let help = "add a `[[cloth]]` table; `slake new` lists examples to start from";
            let name = if *is_generated { "the scene".to_owned() } else { path.display().to_string() };
            return Err(Diagnostic::new(format!("{name} has nothing to simulate")).with_help(help));
        }
        Ok(())
    }

    /// The meshes, materials and images that were read for it.
    #[must_use]
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// Changes with any value in the scene or any byte of its inputs, but not with comments, layout or its folder.
    #[must_use]
    pub fn digest(&self) -> String {
        self.fingerprint.digest()
    }

    /// The world at frame 0.
    ///
    /// # Errors
    /// If a value is out of range, or does not fit its mesh.
    pub fn build(&self, options: Options) -> Result<World, Diagnostic> {
        World::with_options(self.scene.clone(), options).map_err(|error| self.locate(&error))
    }

    /// The world with nothing simulated, not even its pre-roll.
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    pub fn check(&self) -> Result<World, Diagnostic> {
        self.check_subject()?;
        World::before_preroll(self.scene.clone(), Options::default()).map_err(|error| self.locate(&error))
    }

    /// The warnings about this file and the `world` built from it, after the first `skip`.
    #[must_use]
    pub fn warnings(&self, world: &World, skip: usize) -> Vec<Diagnostic> {
        let places = LazyCell::new(|| Places::of(&self.text));
        let engines = world.warnings().iter().skip(skip.saturating_sub(self.warnings.len()));
        self.warnings.iter().skip(skip).cloned().chain(engines.map(|it| self.locate_in(&places, it))).collect()
    }
}
