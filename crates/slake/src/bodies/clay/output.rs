//! What the rest of the world sees of a body: its surface and its figures.

use glam::{DVec3, Vec3};
use slake_geometry::Surface;
use slake_geometry::adjacency::count_pieces;

use super::appearance::{OutputTriangle, OutputVertex, TriangleSource, section_material};
use super::body::{ClayBody, not_sculpted};
use super::sculpt::{ClayLattice, MassField, Sculpture};
use super::water::MassBalance;
use crate::report::{BodyStatus, DryingStatus, Ledger};
use crate::scene::Section;
use crate::schema::SceneError;

impl ClayBody {
    pub(super) fn whole_surface(&self) -> Surface {
        let Some(drying) = self.started() else {
            let vertex =
                |&position: &DVec3| OutputVertex { position, velocity: Vec3::ZERO, moisture: self.moisture as f32 };
            let triangle =
                |(index, &corners)| OutputTriangle { corners, source: TriangleSource::Mesh(index, Vec3::AXES) };
            let vertices: Vec<_> = self.mesh.positions.iter().map(vertex).collect();
            let triangles: Vec<_> = (0..).zip(&self.mesh.triangles).map(triangle).collect();
            let mut surface = self.surface_of(&vertices, &triangles);
            if let Some(sculpture) = &self.sculpture {
                surface.velocities = sculpture.velocities(self.fps);
            }
            return surface;
        };
        let (vertices, triangles) = (drying.vertices(self.fps, &mut self.threads.share()), drying.triangles());
        let mut surface = self.surface_of(&vertices, &triangles);
        (surface.parents, surface.parent_offsets) = drying.parents().unzip();
        // Cracks only ever add vertices and triangles.
        surface.revision +=
            (vertices.len() + triangles.len() - self.mesh.positions.len() - self.triangle_count()) as u64;
        surface
    }

    /// What it looks like when it is cut open along a [valid](Section::validate) `section`.
    pub fn section(&self, section: &Section) -> Result<Surface, SceneError> {
        let drying = (!self.mesh.triangles.is_empty()).then(|| self.drying()).transpose()?;
        let (vertices, triangles) = drying.map(|drying| drying.section(section, self.fps)).unwrap_or_default();
        let mut surface = self.surface_of(&vertices, &triangles);
        surface.revision += (vertices.len() + triangles.len()) as u64;
        surface.materials.push(section_material());
        Ok(surface)
    }

    /// Its revision has that of the sculpted shape in its upper half, and leaves the lower half to the cracks.
    fn surface_of(&self, vertices: &[OutputVertex], triangles: &[OutputTriangle]) -> Surface {
        let mut surface = self.appearance.surface(&self.name, &self.mesh, vertices, triangles);
        surface.revision = self.shape_revision() << 32;
        surface.is_remeshed = self.sculpture.as_ref().is_some_and(|sculpture| !sculpture.record.traces.is_empty());
        surface
    }

    pub(super) fn figures(&self) -> BodyStatus {
        let (vertices, triangles, pieces, drying) = match self.started() {
            Some(drying) => (drying.vertex_count(), drying.triangles().len(), drying.pieces(), drying.status()),
            None => {
                let (vertices, time) = (self.mesh.positions.len(), self.record.waited.unwrap_or(0.0));
                let status = DryingStatus { time, moisture: self.moisture, ..DryingStatus::default() };
                (vertices, self.triangle_count(), count_pieces(vertices, &self.mesh.triangles), status)
            }
        };
        BodyStatus {
            name: self.name.clone(),
            vertices,
            triangles,
            mass: self.mass,
            pieces,
            stretch_softening: 1.0,
            bending_softening: 1.0,
            repairs: self.repairs.clone(),
            drying: Some(drying),
        }
    }

    /// The number of its triangles before any crack.
    pub(super) fn triangle_count(&self) -> usize {
        self.mesh.triangles.len()
    }

    /// Its part of the world's water.
    pub fn ledger(&self) -> Ledger {
        let MassBalance { supplied, evaporated, lost } = self.record.balance;
        Ledger { supplied, held: self.capacity() * self.mean_moisture(), free: 0.0, evaporated, lost }
    }

    pub fn mass_field(&self) -> Result<MassField, SceneError> {
        self.sculpture.as_ref().map(|it| it.mass_field(self.settings.material.density)).ok_or_else(not_sculpted)
    }

    pub fn lattice(&self) -> Result<ClayLattice, SceneError> {
        self.sculpture.as_ref().map(Sculpture::lattice).ok_or_else(not_sculpted)
    }
}
