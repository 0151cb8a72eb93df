//! The unit of length of a mesh's or a pattern's file.

use super::SIZE;
use crate::schema::units::LENGTH;
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, quantity};

/// A file's unit of length, in m.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LengthUnit(pub f64);

impl Setting for LengthUnit {
    fn read(value: &Value, _: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        match value {
            Value::Text(unit) if unit.trim().starts_with(char::is_alphabetic) => {
                quantity::parse(&format!("1 {}", unit.to_lowercase()), LENGTH)
            }
            _ => f64::read(value, &SIZE, files),
        }
        .map(Self)
    }

    fn form(_: &Rule) -> Form {
        Form::Either(vec![Form::Text("unit"), Form::Number(UNIT_SIZE)])
    }

    fn check(&self, _: &Rule) -> Result<(), SceneError> {
        self.0.check(&UNIT_SIZE)
    }
}

/// The unit that a file of cloth is probably in, if `size`, its longest extent, is not a likely number of metres.
/// This is no stable API.
#[doc(hidden)]
#[must_use]
pub fn likely_unit(size: f64) -> Option<(&'static str, f64)> {
    let units = [("dm", 0.1), ("cm", 0.01), ("mm", 0.001), ("100 m", 100.0), ("km", 1000.0)];
    let from_a_metre = |unit: &(&str, f64)| (size * unit.1).ln().abs();
    let likely = units.into_iter().min_by(|a, b| from_a_metre(a).total_cmp(&from_a_metre(b)));
    likely.filter(|_| !(0.02..=6.0).contains(&size))
}

const UNIT_SIZE: Rule = Rule::new(LENGTH, 1e-6, 1e3);
