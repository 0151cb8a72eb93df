//! Python's plain values as TOML.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use slake::schema::Value;
use toml_writer::{ToTomlKey, ToTomlValue};

use crate::value::from_python;

/// A value on one line.
#[pyfunction]
pub fn toml_value(value: &Bound<PyAny>) -> PyResult<String> {
    Ok(inline(&from_python(value)?))
}

/// A scene, with a heading for each of its tables.
#[pyfunction]
pub fn toml_document(scene: &Bound<PyDict>) -> PyResult<String> {
    // A bare key must come before any heading.
    let (mut bare, mut headed) = (String::new(), String::new());
    for (key, value) in entries(&from_python(scene)?) {
        let (key, is_table) = (key.as_str().to_toml_key(), |value: &Value| matches!(value, Value::Table(_)));
        let lines = |table| entries(table).iter().map(|entry| assignment(entry) + "\n").collect::<String>();
        match value {
            Value::Table(_) => headed += &format!("\n[{key}]\n{}", lines(value)),
            Value::List(items) if !items.is_empty() && items.iter().all(is_table) => {
                headed.extend(items.iter().map(|item| format!("\n[[{key}]]\n{}", lines(item))));
            }
            _ => bare += &format!("{key} = {}\n", inline(value)),
        }
    }
    Ok((bare + &headed).trim_start().to_owned())
}

fn entries(table: &Value) -> &[(String, Value)] {
    if let Value::Table(entries) = table { entries } else { &[] }
}

fn assignment((key, value): &(String, Value)) -> String {
    format!("{} = {}", key.as_str().to_toml_key(), inline(value))
}

fn inline(value: &Value) -> String {
    match value {
        Value::Flag(flag) => flag.to_toml_value(),
        Value::Number(number) if number.is_nan() => "nan".to_owned(),
        Value::Number(number) => format!("{number:?}").trim_end_matches(".0").to_owned(),
        Value::Text(text) => toml_writer::TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        table => format!("{{ {} }}", entries(table).iter().map(assignment).collect::<Vec<_>>().join(", ")),
    }
}
