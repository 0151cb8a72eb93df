//! Python's plain values as the engine's, and back again.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString};
use slake::schema::Value;

/// Takes what `_values.plain` gives, which has limited the depth.
pub fn from_python(object: &Bound<PyAny>) -> PyResult<Value> {
    Ok(if object.is_instance_of::<PyBool>() {
        Value::Flag(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if let Ok(items) = object.cast::<PyList>() {
        Value::List(items.iter().map(|item| from_python(&item)).collect::<PyResult<_>>()?)
    } else if let Ok(entries) = object.cast::<PyDict>() {
        let entries = entries.iter().map(|(key, value)| Ok((key.extract()?, from_python(&value)?)));
        Value::Table(entries.collect::<PyResult<_>>()?)
    } else {
        Value::Number(object.extract()?)
    })
}

pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Flag(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::List(items) => {
            items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Table(entries) => {
            let table = PyDict::new(py);
            entries.iter().try_for_each(|(key, value)| table.set_item(key, to_python(py, value)?))?;
            Ok(table.into_any())
        }
        _ => Ok(py.None().into_bound(py)),
    }
}
