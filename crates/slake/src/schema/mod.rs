//! Every scene key is declared once, and this module derives all else from that declaration.
//!
//! A declaration gives a key's type, default, unit, range and manual entry. From it come reading (from a [`Value`]
//! tree, which any file format can produce), validation (the same for a file and for a Rust program), the check
//! that a change between steps is allowed, and a `Form`, from which a manual or a JSON Schema is written.

mod baked;
mod error;
mod macros;
mod primitives;
pub(crate) mod quantity;
pub(crate) mod units;

use std::sync::Arc;

pub use baked::BakedFrames;
pub(crate) use error::Within;
pub use error::{SceneError, Step};
pub(crate) use macros::{choice, table, words};
use slake_geometry::{Image, Mesh, StripTests};
use units::Unit;

/// A scene, or a part of one, as it was written.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
#[non_exhaustive]
pub enum Value {
    /// True or false.
    Flag(bool),
    /// Whole or not.
    #[from]
    Number(f64),
    /// A name, a path, or a number with its unit.
    #[from(&str)]
    Text(String),
    /// Values in order.
    List(Vec<Value>),
    /// Keys and their values.
    Table(Vec<(String, Value)>),
}

impl From<glam::DVec3> for Value {
    fn from(vector: glam::DVec3) -> Self {
        Self::List(vector.to_array().map(Self::Number).into())
    }
}

impl Value {
    /// A table of these keys and values.
    pub fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Table(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// The entry of this name, if this is a table that has one.
    #[must_use]
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Table(entries) = self else { return None };
        entries.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The values of a table that must have exactly these keys.
    pub(crate) fn entries<const N: usize>(&self, names: [&str; N]) -> Result<[&Self; N], SceneError> {
        let Self::Table(entries) = self else {
            return Err(SceneError::expected(&format!("{{ {} }}", names.join(", ")), self));
        };
        if let Some((key, _)) = entries.iter().find(|(key, _)| !names.contains(&key.as_str())) {
            return Err(SceneError::unknown("key", key, &names).within(key.as_str()));
        }
        let mut values = [self; N];
        for (value, name) in values.iter_mut().zip(names) {
            *value = self.get(name).ok_or_else(|| SceneError::missing(name))?;
        }
        Ok(values)
    }
}

/// Supplies the files that a scene names. The engine itself never opens one.
pub trait Files {
    /// The mesh at `path`, as the scene spells it.
    ///
    /// # Errors
    /// Says why it cannot be read.
    fn mesh(&mut self, path: &str) -> Result<Arc<Mesh>, String>;

    /// The image at `path`, as the scene spells it.
    ///
    /// # Errors
    /// Says why it cannot be read.
    fn image(&mut self, path: &str) -> Result<Arc<Image>, String>;

    /// The sewing pattern at `path`, as the scene spells it.
    ///
    /// # Errors
    /// Says why it cannot be read.
    fn pattern(&mut self, path: &str) -> Result<slake_geometry::pattern::PatternFile, String> {
        Err(format!("a sewing pattern, such as {path:?}, cannot be read here"))
    }

    /// The bake in the folder at `path`, as the scene spells it.
    ///
    /// # Errors
    /// Says why it cannot be read.
    fn bake(&mut self, path: &str) -> Result<BakedFrames, String> {
        Err(format!("a bake, such as {path:?}, cannot be read here"))
    }

    /// The measurements of the fabric at `path`, as the scene spells it.
    ///
    /// # Errors
    /// Says why they cannot be read.
    fn fabric(&mut self, path: &str) -> Result<StripTests, String> {
        Err(format!("the measurements of a fabric, such as {path:?}, cannot be read here"))
    }
}

/// For values that are given while a world runs.
pub(crate) struct NoFiles;

impl Files for NoFiles {
    fn mesh(&mut self, path: &str) -> Result<Arc<Mesh>, String> {
        Err(format!("a file, such as {path:?}, can only be named in the scene's own tables"))
    }

    fn image(&mut self, path: &str) -> Result<Arc<Image>, String> {
        Err(format!("a file, such as {path:?}, can only be named in the scene's own tables"))
    }
}

/// What may be written for a key.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(hidden)]
pub enum Form {
    /// Whatever the key that it is meant for takes.
    Any,
    /// True or false.
    Flag,
    /// Text, and what it stands for, such as "path".
    Text(&'static str),
    /// One of these words, in any case.
    Word(Vec<&'static str>),
    /// A number, or text that holds one with a unit.
    Number(Rule),
    /// A whole number.
    Whole(Rule),
    /// Exactly so many values.
    Tuple(Box<Form>, usize),
    /// Any number of values.
    List(Box<Form>),
    /// A table with this title, and any of these keys.
    Table(&'static str, Vec<Key>),
    /// A table with this title, and exactly one of these keys.
    Choice(&'static str, Vec<Key>),
    /// Any one of these.
    Either(Vec<Form>),
    /// The first form, or a list of `{ time, value }` tables whose values have it.
    Keyed(Box<Form>),
    /// The first form, or `{ paint, from, to }`, where `paint` has the second form and the others the first.
    Painted(Box<Form>, Box<Form>),
}

/// One key of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Key {
    /// As it is written.
    pub name: &'static str,
    /// Its entry in the manual.
    pub help: &'static str,
    /// What it may be.
    pub form: Form,
    /// What it is when left out, unless that depends on other keys.
    pub default: Option<Value>,
    /// Whether leaving it out is an error.
    pub required: bool,
    /// Whether it can change while the world runs.
    pub live: bool,
}

impl Key {
    pub(crate) fn required(name: &'static str, help: &'static str, form: Form) -> Self {
        Self { name, help, form, default: None, required: true, live: false }
    }
}

/// The unit and range of all the numbers in a key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Rule {
    unit: Unit,
    /// The least value.
    pub min: f64,
    /// The greatest finite value.
    pub max: f64,
    /// Whether `inf` is allowed as well.
    pub or_infinite: bool,
    pub(crate) live: bool,
}

impl Rule {
    /// For keys that hold no numbers of their own.
    pub(crate) const NONE: Self = Self::new(units::NUMBER, 0.0, 0.0);

    pub(crate) const fn new(unit: Unit, min: f64, max: f64) -> Self {
        Self { unit, min, max, or_infinite: false, live: false }
    }

    pub(crate) const fn or_infinite(self) -> Self {
        Self { or_infinite: true, ..self }
    }

    /// Lets the key change while the world runs. One that can be keyed over time always can.
    pub(crate) const fn live(self) -> Self {
        Self { live: true, ..self }
    }

    /// The symbol of its bare numbers, such as "N/m"; empty for a plain number.
    #[must_use]
    pub fn unit(&self) -> &'static str {
        self.unit.symbol
    }

    /// The range in words, such as "0 to 1 m".
    #[must_use]
    pub fn range(&self) -> String {
        let finite = format!("{} to {}", short(self.min), self.unit.after(self.max));
        if self.or_infinite { finite + ", or inf" } else { finite }
    }
}

/// A number as a person would write it.
#[must_use]
#[doc(hidden)]
pub fn short(number: f64) -> String {
    let (plain, scientific) = (format!("{number}"), format!("{number:e}"));
    let is_everyday = (1e-4..1e5).contains(&number.abs());
    if is_everyday || plain.len() <= scientific.len() + 1 { plain } else { scientific }
}

/// A type that a scene key can have.
pub(crate) trait Setting: Sized + PartialEq {
    /// Converts what was written, units included. Ranges are left to `check`.
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError>;

    fn form(rule: &Rule) -> Form;

    fn check(&self, _rule: &Rule) -> Result<(), SceneError> {
        Ok(())
    }

    /// The value as it would be written, if it is simple enough to show as a default.
    fn shown(&self) -> Option<Value> {
        None
    }

    /// The value at `time` of the dotted `key` below it, or its own if that is empty.
    fn peek(&self, key: &str, _time: f64) -> Option<Value> {
        self.shown().filter(|_| key.is_empty())
    }

    /// Sets the dotted `key` below it, or itself if that is empty.
    fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
        *self = read_at(key, value, rule)?;
        Ok(())
    }

    /// Refuses `new` unless it differs only in what can change while the world runs.
    fn check_change(&self, new: &Self) -> Result<(), SceneError> {
        if self == new { Ok(()) } else { Err(SceneError::fixed()) }
    }

    /// Whether it stays the same between two times, in s.
    fn is_steady(&self, _: [f64; 2]) -> bool {
        true
    }

    /// Whether an optional key may be given this value, or lose it, while the world runs.
    fn can_come_and_go(&self) -> bool {
        false
    }
}

/// What has nothing but `value`, at the dotted `key`.
pub(crate) fn read_at<T: Setting>(key: &str, value: &Value, rule: &Rule) -> Result<T, SceneError> {
    let parts = key.rsplit('.').filter(|part| !part.is_empty());
    T::read(&parts.fold(value.clone(), |inner, part| Value::table([(part, inner)])), rule, &mut NoFiles)
}

/// The first part of a dotted key, and the rest.
pub(crate) fn split_key(key: &str) -> (&str, &str) {
    key.split_once('.').unwrap_or((key, ""))
}

/// The form of what a `shorthand` stands for, for a macro that knows its field or variant but not its type.
pub(crate) fn form_of<T: Setting, Whole>(_wrap: fn(T) -> Whole) -> Form {
    T::form(&Rule::NONE)
}
