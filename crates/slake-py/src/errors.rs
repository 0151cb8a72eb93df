//! The package's exceptions, which match the command's exit statuses 2 and 1.

use std::fmt::Display;

use pyo3::{PyErr, import_exception};

import_exception!(slake._errors, InputError);
import_exception!(slake._errors, RunError);

pub fn bad_input(message: impl Display) -> PyErr {
    InputError::new_err(message.to_string())
}

pub fn failed_run(message: impl Display) -> PyErr {
    RunError::new_err(message.to_string())
}
