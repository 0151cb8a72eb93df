//! TOML text as the engine's [`Value`] tree, and the way back from a key to its place in the text.

use std::ops::Range;

use slake::schema::{Step, Value};
use toml::de::{DeTable, DeValue, Error};

pub(super) fn parse(text: &str) -> Result<Value, Error> {
    Ok(convert(&DeValue::Table(DeTable::parse(text)?.into_inner())))
}

/// One value on its own, as on a command line.
pub(super) fn parse_value(text: &str) -> Option<Value> {
    DeValue::parse(text).ok().map(|value| convert(value.get_ref()))
}

/// The parser limits how deep this goes.
fn convert(value: &DeValue) -> Value {
    match value {
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Datetime(moment) => Value::Text(moment.to_string()),
        DeValue::Float(number) => Value::Number(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Integer(number) => {
            Value::Number(i128::from_str_radix(number.as_str(), number.radix()).map_or(f64::MAX, |whole| whole as f64))
        }
        DeValue::Array(items) => Value::List(items.iter().map(|item| convert(item.get_ref())).collect()),
        DeValue::Table(entries) => Value::Table(
            entries.iter().map(|(key, value)| (key.get_ref().to_string(), convert(value.get_ref()))).collect(),
        ),
    }
}

/// Where each key of a text is written.
pub(super) struct Places<'a>(DeValue<'a>);

impl<'a> Places<'a> {
    pub fn of(text: &'a str) -> Self {
        Self(DeValue::Table(DeTable::parse(text).map(toml::Spanned::into_inner).unwrap_or_default()))
    }

    /// The bytes of the last key or item on `path` that is written, and how many steps lead there.
    pub fn find(&self, path: &[Step]) -> (Range<usize>, usize) {
        let (mut value, mut span) = (&self.0, 0..0);
        for (depth, step) in path.iter().enumerate() {
            let found = match (step, value) {
                (Step::Key(name), DeValue::Table(entries)) => entries
                    .iter()
                    .find(|(key, _)| key.get_ref() == name)
                    .map(|(key, value)| (key.span(), value.get_ref())),
                (Step::Index(index), DeValue::Array(items)) => {
                    items.get(*index).map(|item| (item.span(), item.get_ref()))
                }
                // One table stands for a list of one.
                (Step::Index(0), DeValue::Table(_)) => Some((span.clone(), value)),
                _ => None,
            };
            let Some(found) = found else { return (span, depth) };
            (span, value) = found;
        }
        (span, path.len())
    }
}
