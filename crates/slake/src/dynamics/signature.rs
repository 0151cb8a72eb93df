//! What tells whether the state of one body fits another.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::input::InputMesh;
use crate::scene::BodyTable;

/// Sizes may differ by this share, as they do when a mesh is drawn on to the line of a cut.
const TOLERANCE: f64 = 0.005;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Signature {
    vertices: usize,
    triangles: usize,
    /// A hash of those.
    topology: u64,
    /// In m².
    area: f64,
    /// Of the box round it in its own coordinates, in m.
    size: DVec3,
    /// The keys that decide how its inside is cut into cells, and their values.
    cells: Vec<(String, String)>,
}

impl Signature {
    /// Of a body that has this `table`, and simulates this `input`.
    pub fn new(table: BodyTable, InputMesh { mesh, .. }: &InputMesh) -> Self {
        let cells = match table {
            BodyTable::Cloth(_) | BodyTable::Rigid(_) | BodyTable::Rod(_) => Vec::new(),
            BodyTable::Soft(soft) => vec![("cell", format!("{:?}", soft.cell)), ("cage", format!("{:?}", soft.cage))],
            BodyTable::Clay(clay) => vec![
                ("cell", format!("{:?}", clay.cell)),
                ("crack_cell", format!("{:?}", clay.crack_cell)),
                ("dimensions", format!("{:?}", clay.dimensions)),
                ("position", format!("{:?}", clay.position.to_array())),
                ("rotation", format!("{:?}", clay.rotation.to_array())),
            ],
        };
        let corners = (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle));
        let (low, high) = mesh.bounds();
        Self {
            vertices: mesh.positions.len(),
            triangles: mesh.triangles.len(),
            topology: xxh3_64(bytemuck::cast_slice(&mesh.triangles)),
            area: corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum(),
            size: high - low,
            cells: cells.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        }
    }

    /// How the `saved` one of another scene differs, in words.
    pub fn difference(&self, saved: &Self) -> Option<String> {
        let Self { vertices, triangles, area, .. } = self;
        if let Some(((key, _), _)) = self.cells.iter().zip(&saved.cells).find(|(own, its)| own != its) {
            Some(format!("it has another `{key}` there"))
        } else if (self.vertices, self.triangles) != (saved.vertices, saved.triangles) {
            let there = format!("{} vertices and {} triangles", saved.vertices, saved.triangles);
            Some(format!("its mesh has {there} there, and {vertices} and {triangles} here"))
        } else if self.topology != saved.topology {
            Some("its mesh has other triangles there".to_owned())
        } else if (area / saved.area - 1.0).abs() > TOLERANCE {
            Some(format!("its area is {:.4} m2 there, and {area:.4} here", saved.area))
        } else if !self.size.abs_diff_eq(saved.size, TOLERANCE * saved.size.length()) {
            Some(format!("it measures {:.3} m there, and {:.3} here", saved.size, self.size))
        } else {
            None
        }
    }
}
