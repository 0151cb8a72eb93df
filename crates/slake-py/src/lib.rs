//! `slake._native`, the compiled part of the Python package. The public API is in `python/slake`.
//!
//! Only plain values cross the border. Meshes come in as files in memory, and arrays go out as `bytes`, or as
//! buffers that share in owning their memory. So no array can dangle or change. Whatever takes long lets go of the GIL.

mod bake;
mod edit;
mod errors;
mod picture;
mod scene;
mod surface;
mod toml;
mod value;
mod world;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `slake` command, and returns its exit status.
#[pyfunction]
fn command(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| slake_cli::main(words))
}

#[pymodule]
#[pyo3(name = "_native")]
fn native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<picture::Series>()?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<surface::Buffers>()?;
    module.add_class::<surface::Surface>()?;
    module.add_class::<world::World>()?;
    module.add_function(wrap_pyfunction!(bake::bake, module)?)?;
    module.add_function(wrap_pyfunction!(bake::format_names, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(scene::read_text, module)?)?;
    module.add_function(wrap_pyfunction!(toml::toml_document, module)?)?;
    module.add_function(wrap_pyfunction!(toml::toml_value, module)?)
}
