//! A scene that has been read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use slake_bake::{SceneFile, Source};
use slake_io::MemoryFiles;

use crate::errors::bad_input;

#[pyclass(frozen, module = "slake._native")]
pub struct Scene(pub Arc<SceneFile>);

#[pymethods]
impl Scene {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        text: &str,
        overrides: Vec<String>,
        memory_files: BTreeMap<PathBuf, PyBackedBytes>,
        is_generated: bool,
    ) -> PyResult<Self> {
        let memory_files = MemoryFiles(memory_files.into_iter().map(|(path, bytes)| (path, bytes.to_vec())).collect());
        let source = Source { path: &path, text, overrides: &overrides, memory_files: &memory_files, is_generated };
        py.detach(|| SceneFile::from_source(source)).map(|file| Self(Arc::new(file))).map_err(bad_input)
    }

    #[getter]
    fn inputs(&self) -> Vec<PathBuf> {
        self.0.inputs().to_vec()
    }

    #[getter]
    fn digest(&self) -> String {
        self.0.digest()
    }

    #[getter]
    fn frames(&self) -> u32 {
        self.0.scene.frames()
    }

    #[getter]
    fn fps(&self) -> f64 {
        self.0.scene.world.fps
    }

    /// Does what `slake check` does, and returns the warnings.
    fn check(&self, py: Python) -> PyResult<Vec<String>> {
        let warnings = py.detach(|| self.0.check().map(|world| self.0.warnings(&world, 0))).map_err(bad_input)?;
        Ok(warnings.iter().map(|warning| warning.brief()).collect())
    }
}

#[pyfunction]
pub fn read_text(path: PathBuf) -> PyResult<String> {
    SceneFile::read_text(&path).map_err(bad_input)
}
