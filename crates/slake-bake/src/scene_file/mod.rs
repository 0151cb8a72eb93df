//! Reads a scene from a TOML file.

mod assets;
mod diagnostic;
mod document;
mod overrides;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use assets::Assets;
pub use diagnostic::Diagnostic;
use overrides::Override;
use slake::{Scene, SceneError, World};

/// The largest scene file, in bytes. That has room for a list of four million vertices.
const MAX_BYTES: u64 = 32 << 20;

/// A scene, and the text that it came from.
#[derive(Debug)]
pub struct SceneFile {
    /// As read. Building a world from it is what validates it.
    pub scene: Scene,
    /// What the readers of its meshes had to say.
    warnings: Vec<String>,
    /// Changes with any value in the scene or any byte of a file that it names, but not with comments or layout.
    pub fingerprint: String,
    path: PathBuf,
    text: String,
    overrides: Vec<Override>,
}

impl SceneFile {
    /// Reads the file at `path`. Each of `overrides` is a `key=value` that replaces or adds a key.
    ///
    /// # Errors
    /// If the file or one that it names cannot be read, or a key or a value is not one that a scene can have.
    pub fn read(path: &Path, overrides: &[String]) -> Result<Self, Diagnostic> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| Diagnostic::new(assets::unreadable(path, &error)))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Diagnostic::new(format!(
                "{} is over the limit of {} MiB for a scene",
                path.display(),
                MAX_BYTES >> 20
            )));
        }
        Self::parse(path, &slake_io::decode_text(&bytes), overrides)
    }

    /// Like [`read`](Self::read), for a `text` that stands for the file at `path`.
    ///
    /// # Errors
    /// As for `read`.
    pub fn parse(path: &Path, text: &str, overrides: &[String]) -> Result<Self, Diagnostic> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut value = document::parse(&text).map_err(|error| Diagnostic::of_syntax(path, &text, &error))?;
        let overrides = overrides.iter().map(|word| Override::apply(word, &mut value)).collect::<Result<_, _>>()?;
        let mut file = Self {
            scene: Scene::default(),
            warnings: Vec::new(),
            fingerprint: String::new(),
            path: path.into(),
            text,
            overrides,
        };
        let mut assets = Assets::new(path.parent().unwrap_or(Path::new("")), &value);
        file.scene = Scene::from_value(&value, &mut assets).map_err(|error| file.locate(&error))?;
        (file.warnings, file.fingerprint) = assets.finish();
        if file.scene.cloth.is_empty() {
            let help = "add a `[[cloth]]` table; `slake new` lists examples to start from";
            return Err(Diagnostic::new(format!("{} has nothing to simulate", path.display())).with_help(help));
        }
        Ok(file)
    }

    /// The warnings about this file and the `world` built from it, after the first `skip`, each on one line.
    #[must_use]
    pub fn warnings_with(&self, world: &World, skip: usize) -> Vec<String> {
        let located =
            world.warnings().iter().skip(skip.saturating_sub(self.warnings.len())).map(|it| self.locate(it).brief());
        self.warnings.iter().skip(skip).cloned().chain(located).collect()
    }

    /// An error or a warning of the engine's about this scene, with the line or the override that it is about.
    #[must_use]
    pub fn locate(&self, error: &SceneError) -> Diagnostic {
        let key = error.key();
        let mut diagnostic =
            Diagnostic::new(if key.is_empty() { error.cause.clone() } else { format!("{key}: {}", error.cause) });
        diagnostic.help.clone_from(&error.help);
        let (span, depth) = document::find(&self.text, &error.path);
        let concerns = |it: &&Override| {
            error.path.starts_with(&it.path) || (depth < error.path.len() && it.path.starts_with(&error.path))
        };
        match self.overrides.iter().rev().find(concerns) {
            Some(culprit) => diagnostic.at_override(&culprit.word),
            None => diagnostic.at(&self.path, &self.text, span),
        }
    }
}
