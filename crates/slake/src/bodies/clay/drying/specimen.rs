//! The clay as the solvers see it: its cells, its material and its cracks. Lengths are in cells, from its middle.

use glam::{DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::solid::Random;
use slake_geometry::solid::cells::Cells;

use super::cracked_mesh::CrackedMesh;
use super::cracks::Cracks;
use super::material::{Layer, MaterialTable};
use super::network::Network;
use super::phong::phong_offsets;
use super::settings::DryingSettings;
use crate::bodies::clay::cell_space::CellSpace;
use crate::bodies::clay::origins::Origins;
use crate::bodies::clay::water::Memory;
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
    pub material: MaterialTable,
    /// The cells that pins hold.
    pub pinned: Vec<u32>,
    /// How far each of the cells' places is drawn off where it is, in cells, to make the skin and a break smooth.
    pub offsets: Vec<Vec3>,
}

impl Specimen {
    /// Divides a closed `mesh`, in m, into cells. Also returns each cell's moisture at the start.
    pub fn new(
        (mesh, origins): (&Mesh, Option<&Origins>),
        settings: &DryingSettings,
        (down, memory): (DVec3, Option<&Memory>),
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
        let network = Network::new(&mesh, &cells, (settings, origins), space, &mut random, warnings)?;
        let centers = cells.centers.iter().map(|&center| space.to_world(center));
        let moisture = match memory {
            Some(memory) => memory.spread(centers, &cells.volumes),
            None => settings.moisture.sample(centers, origins, warnings).into_iter().map(f64::from).collect(),
        };
        // A pin may be thinner than a cell, or hold only its skin.
        let skin =
            (0..mesh.positions.len() as u32).map(|slot| (cells.places.cell(slot), mesh.positions[slot as usize]));
        let scraps = cells.scraps.iter().map(|scrap| (cells.scrap_cell(scrap), cells.measure_scrap(&mesh, scrap).1));
        let places = (0..).zip(cells.centers.iter().copied()).chain(skin).chain(scraps);
        let places = Vec::from_iter(places.take_while(|_| !settings.freedom.is_plain()));
        let freedom = settings.freedom.sample(places.iter().map(|it| space.to_world(it.1)), None, &mut Vec::new());
        let pinned = places.iter().zip(freedom).filter(|it| it.1 < 0.5 && (it.0.0 as usize) < moisture.len());
        let heights = cells.centers.iter().map(|it| (it.y * settings.cell / (high.y - low.y)) as f32);
        let layer = Layer::new(settings.curl as f32, heights, network.layer_thickness());
        let specimen = Self {
            space,
            pinned: pinned.map(|it| it.0.0).collect(),
            down: if settings.is_bonded { DVec3::ZERO } else { down },
            cracks: Cracks::new(&network),
            cracked_mesh: CrackedMesh::new(&mesh, &cells, &network),
            material: MaterialTable::new(&settings.material, &moisture, layer),
            offsets: phong_offsets(&mesh, &cells),
            mesh,
            cells,
            network,
        };
        Ok((specimen, moisture))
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
