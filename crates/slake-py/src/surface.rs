//! A body at one moment. Its arrays are copied out as bytes, in the machine's own order, when they are asked for.

use bytemuck::NoUninit;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

#[pyclass(frozen, module = "slake._native")]
pub struct Surface(pub slake::Surface);

pub fn bytes<'py>(py: Python<'py>, items: &[impl NoUninit]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, bytemuck::cast_slice(items))
}

#[pymethods]
impl Surface {
    fn positions<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.positions)
    }

    fn velocities<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.velocities)
    }

    fn triangles<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.triangles)
    }

    fn uvs<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.uvs)
    }

    fn colors<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.colors)
    }

    fn source<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.source)
    }

    fn material_indices<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.material_indices)
    }

    fn crack<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        bytes(py, &self.0.crack)
    }

    fn attributes<'py>(&self, py: Python<'py>) -> Vec<(String, Bound<'py, PyBytes>)> {
        self.0.attributes.iter().map(|attribute| (attribute.name.clone(), bytes(py, &attribute.values))).collect()
    }
}

/// Keeps memory alive and unchanged while NumPy looks at it.
#[pyclass(frozen, module = "slake._native")]
pub struct Buffers(pub slake::Buffers);

#[pymethods]
impl Buffers {
    /// The address and the number of rows of its positions, normals and indices.
    fn arrays(&self) -> [(usize, usize); 3] {
        fn locate<T>(rows: &[T]) -> (usize, usize) {
            (rows.as_ptr().expose_provenance(), rows.len())
        }
        [locate(self.0.positions()), locate(self.0.normals()), locate(self.0.indices())]
    }

    fn revision(&self) -> u64 {
        self.0.revision()
    }
}
