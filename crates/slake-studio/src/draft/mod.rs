//! A scene as it has been edited, whether or not a world has been built from it yet.
//!
//! Building can take seconds, so the window reads a [`Draft`] instead: the text, read without opening any of the files
//! that it names. The modules below say what each of the editor's operations changes in that text, as an [`Edit`].

mod commands;
mod import;
pub mod joints;
pub mod keys;
pub mod outline;
pub mod paint;
mod placed_pins;
mod placement;
pub mod presets;
pub mod regions;

use std::sync::{Arc, LazyLock};

use glam::DVec3;
pub use import::{BodyKind, Import, Source};
pub use placed_pins::PlacedPins;
pub use placement::{Placement, motion, motion_key};
use slake::pattern::PatternFile;
use slake::schema::{BakedFrames, Files, Form, Key, Value};
use slake::{Image, Mesh, Scene};

use crate::document::{Change, Document};

static SCHEMA: LazyLock<Form> = LazyLock::new(Scene::schema);

#[derive(Clone)]
pub struct Draft {
    pub document: Document,
    written: Arc<Value>,
    /// With empty files, and no commands.
    pub scene: Arc<Scene>,
}

/// What one undo takes back.
#[derive(Clone, Debug)]
pub struct Edit {
    /// As the menu names it, such as "Move flag".
    pub label: String,
    pub changes: Vec<Change>,
    /// The key of the object that is selected afterwards, if that is another.
    pub selects: Option<String>,
}

impl Edit {
    pub fn new(label: impl Into<String>, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { label: label.into(), changes: changes.into_iter().collect(), selects: None }
    }

    pub fn set(key: &str, value: Value) -> Self {
        Self::new(format!("Set {key}"), [Change::Set(key.into(), value)])
    }
}

struct EmptyFiles;

impl Files for EmptyFiles {
    fn mesh(&mut self, _: &str) -> Result<Arc<Mesh>, String> {
        Ok(Arc::default())
    }

    fn image(&mut self, _: &str) -> Result<Arc<Image>, String> {
        Ok(Image::new(1, 1, vec![[0; 4]]).expect("it has its one pixel").into())
    }

    fn pattern(&mut self, _: &str) -> Result<PatternFile, String> {
        Ok(PatternFile::default())
    }

    fn bake(&mut self, _: &str) -> Result<BakedFrames, String> {
        Ok(BakedFrames::default())
    }
}

/// Without the commands, which may be many, and the measured fabrics, which cannot be empty.
fn readable(value: &Value) -> Value {
    match value {
        Value::Table(entries) => {
            let kept = entries.iter().filter(|(key, _)| key != "command" && key != "fabric");
            Value::Table(kept.map(|(key, value)| (key.clone(), readable(value))).collect())
        }
        Value::List(items) => Value::List(items.iter().map(readable).collect()),
        _ => value.clone(),
    }
}

impl Draft {
    /// It refuses an unknown key, or a value of the wrong kind. Only building a world finds all that is wrong.
    pub fn new(document: Document) -> Result<Self, String> {
        let written = document.written();
        let scene = Scene::from_value(&readable(&written), &mut EmptyFiles).map_err(|error| error.to_string())?;
        Ok(Self { document, written: written.into(), scene: scene.into() })
    }

    pub fn changed(&self, changes: &[Change]) -> Result<Self, String> {
        Self::new(self.document.changed(changes)?)
    }

    /// What the text has at a dotted `key`, with its units as they were typed.
    pub fn written(&self, key: &str) -> Option<&Value> {
        key.split('.').try_fold(&*self.written, |value, part| match (part.parse::<usize>(), value) {
            (Ok(index), _) => items(value).get(index),
            // A bare path is short for a table with that `file`.
            (_, Value::Text(_)) if part == "file" => Some(value),
            _ => value.get(part),
        })
    }

    /// What a `key` is at `time` in s, in SI units. One that is left out has its default.
    pub fn value(&self, key: &str, time: f64) -> Option<Value> {
        self.scene.get(key, time).or_else(|| self.written(key).cloned())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        if let Value::Text(text) = self.written(key)? { Some(text) } else { None }
    }

    /// The keys of the items of a `list`.
    pub fn listed(&self, list: &str) -> impl DoubleEndedIterator<Item = String> + ExactSizeIterator + use<> {
        let (list, count) = (list.to_owned(), self.written(list).map_or(0, |it| items(it).len()));
        (0..count).map(move |index| format!("{list}.{index}"))
    }

    /// The key that the next item of a `list` will have.
    pub fn next_in(&self, list: &str) -> String {
        format!("{list}.{}", self.listed(list).len())
    }
}

/// One table may be written for a list of them.
pub fn items(list: &Value) -> &[Value] {
    if let Value::List(items) = list { items } else { std::slice::from_ref(list) }
}

/// `cloth`, of `cloth.0`.
pub fn table_of(key: &str) -> &str {
    key.split('.').next().unwrap_or(key)
}

/// The plain forms that a key may take.
pub fn alternatives(form: &Form) -> Vec<&Form> {
    match form {
        Form::Either(forms) => forms.iter().flat_map(alternatives).collect(),
        Form::Keyed(form) | Form::Painted(form, _) => alternatives(form),
        _ => vec![form],
    }
}

/// The keys of a table, or of each in a list of them.
pub fn keys_in(form: &Form) -> &[Key] {
    match form {
        Form::Table(_, keys) => keys,
        Form::List(item) => keys_in(item),
        _ => &[],
    }
}

/// The keys that the `object` at a dotted key can have.
pub fn keys_of(object: &str) -> &'static [Key] {
    keys_in(&SCHEMA).iter().find(|key| key.name == table_of(object)).map_or(&[], |key| keys_in(&key.form))
}

pub fn numbers(value: &Value) -> Option<Vec<f64>> {
    items(value).iter().map(number).collect()
}

pub fn number(value: &Value) -> Option<f64> {
    if let Value::Number(number) = value { Some(*number) } else { None }
}

pub fn vector(value: &Value) -> Option<DVec3> {
    numbers(value)?.try_into().ok().map(DVec3::from_array)
}

/// Those of a list.
pub fn points(value: &Value) -> Vec<DVec3> {
    items(value).iter().filter_map(vector).collect()
}

/// A `vector` to so many decimals, so that it is legible in the text.
pub fn to_decimals(vector: DVec3, decimals: i32) -> Value {
    ((vector * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals) + 0.0).into()
}

/// A `value` inside a table for each part of a dotted `key`.
pub fn nested(key: &str, value: Value) -> Value {
    key.rsplit('.').fold(value, |inner, part| Value::table([(part, inner)]))
}

#[cfg(test)]
mod tests;
