//! The clay as the solvers see it: its cells, its material and its cracks. Lengths are in cells, from its middle.

use glam::{DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::solid::Random;
use slake_geometry::solid::cells::Cells;

use super::cracked_mesh::CrackedMesh;
use super::cracks::Cracks;
use super::material::{CellMaterial, MaterialTable};
use super::network::Network;
use super::phong::phong_offsets;
use super::settings::DryingSettings;
use super::state::CellState;
use crate::bodies::clay::cell_space::CellSpace;
use crate::scene::ClayMaterial;
use crate::schema::SceneError;

pub(super) struct Specimen {
    pub space: CellSpace,
    /// The direction in which a free body rests, or zero.
    pub down: DVec3,
    pub mesh: Mesh,
    pub cells: Cells,
    pub network: Network,
    pub cracks: Cracks,
    pub cracked_mesh: CrackedMesh,
    pub material: ClayMaterial,
    table: MaterialTable,
    /// Each cell's shrinkage at the start, from which its later shrinkage is measured.
    initial_shrinkage: Vec<f32>,
    /// How far each of the cells' places lies off the mesh.
    offsets: Vec<Vec3>,
}

impl Specimen {
    /// Divides a closed `mesh`, in m, into cells. Also returns each cell's moisture at the start.
    pub fn new(
        mesh: &Mesh,
        settings: &DryingSettings,
        down: DVec3,
        warnings: &mut Vec<SceneError>,
    ) -> Result<(Self, Vec<f64>), SceneError> {
        let (low, high) = mesh.bounds();
        let space = CellSpace { origin: low.midpoint(high), size: DVec3::splat(settings.cell) };
        let positions = mesh.positions.iter().map(|&position| space.to_cells(position)).collect();
        let (mesh, mut random) = (Mesh::new(positions, mesh.triangles.clone()), Random::new(settings.seed));
        let cells = Cells::new(&mesh, &mut random).ok_or_else(|| {
            let error = SceneError::new("this mesh cannot be divided into cells: it has triangles of next to no area");
            error.with_help("remesh it, or try another `cell`").within("shape")
        })?;
        let network = Network::new(&mesh, &cells, settings, space, &mut random, warnings)?;
        let centers = cells.centers.iter().map(|&center| space.to_world(center));
        let moisture: Vec<f64> = settings.moisture.sample(centers, warnings).into_iter().map(f64::from).collect();
        let table = MaterialTable::new(&settings.material);
        let specimen = Self {
            space,
            down: if settings.is_bonded { DVec3::ZERO } else { down },
            cracks: Cracks::new(&network),
            cracked_mesh: CrackedMesh::new(&mesh, &cells, &network),
            material: settings.material.clone(),
            initial_shrinkage: moisture.iter().map(|&it| table.shrinkage(it)).collect(),
            offsets: phong_offsets(&mesh, &cells),
            table,
            mesh,
            cells,
            network,
        };
        Ok((specimen, moisture))
    }

    /// Takes over a material whose shrinkage is as before.
    pub fn set_material(&mut self, material: &ClayMaterial) {
        (self.material, self.table) = (material.clone(), MaterialTable::new(material));
    }

    /// Each cell's material in this `state`, and last the ground's.
    pub fn cell_materials(&self, state: &CellState) -> Vec<CellMaterial> {
        self.table.cells(&state.moisture, &self.initial_shrinkage)
    }

    /// Where a slot lies before the clay dries.
    pub fn rest_position(&self, slot: u32) -> DVec3 {
        self.cells.places.position(slot) + self.offsets[self.cells.places.of(slot) as usize].as_dvec3()
    }

    /// In cells³.
    pub fn volume(&self) -> f64 {
        self.network.volumes.iter().map(|&volume| f64::from(volume)).sum()
    }
}
