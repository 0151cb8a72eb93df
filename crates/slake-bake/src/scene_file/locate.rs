//! Turns the engine's errors and warnings into messages about a line or a `--set`.

use slake::schema::Step;
use slake::{Scene, SceneError};

use super::document::Places;
use super::overrides::Override;
use super::{Diagnostic, SceneFile};
use crate::forms;

impl SceneFile {
    /// An error or a warning of the engine's about this scene, with the line or the override that it is about.
    #[must_use]
    pub fn locate(&self, error: &SceneError) -> Diagnostic {
        self.locate_in(&Places::of(&self.text), error)
    }

    pub(super) fn locate_in(&self, places: &Places, error: &SceneError) -> Diagnostic {
        let key = error.key();
        let message = if key.is_empty() { error.cause.clone() } else { format!("{key}: {}", error.cause) };
        let diagnostic = Diagnostic::new(message).with_any_help(right_table(error).or(error.help.clone()).as_deref());
        let (span, depth) = places.find(&error.path);
        let concerns = |it: &&Override| {
            error.path.starts_with(&it.path) || (depth < error.path.len() && it.path.starts_with(&error.path))
        };
        match self.overrides.iter().rev().find(concerns) {
            Some(culprit) => diagnostic.at_override(&culprit.word),
            None if self.is_generated => diagnostic,
            None => diagnostic.at(&self.path, &self.text, span),
        }
    }
}

/// Where an unknown key belongs, if it is no misspelling but a key of other tables. In TOML a key falls under the last
/// heading above it, so one that is added at the end of a file often lands in the wrong table.
fn right_table(error: &SceneError) -> Option<String> {
    let Some(Step::Key(name)) = error.path.last() else { return None };
    if error.cause != format!("unknown key `{name}`") || error.help.as_ref()?.starts_with("did you mean") {
        return None;
    }
    let schema = Scene::schema();
    let tables = forms::tables(&schema).into_iter().filter(|table| table.keys.iter().any(|key| key.name == name));
    let homes = tables.map(|table| match &*table.places[0] {
        "" => "the scene itself".to_owned(),
        place => format!("`{place}`"),
    });
    let homes: Vec<String> = homes.collect();
    (!homes.is_empty()).then(|| format!("move it: `{name}` is a key of {}", homes.join(" and of ")))
}
