//! The views of sculpted clay that a world gives its owner, in the world's units.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3A};

use super::Sculpture;
use super::grid::Block;
use super::layout::center;
use super::window::Window;
use crate::bodies::clay::origins::Origins;

/// Where the mass of sculpted clay is: one entry for each cell that holds any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MassField {
    /// A cell's width, in m.
    pub cell: f64,
    /// The cells' centres, in m, in world space. They leave their rows where the clay has bent.
    pub centers: Vec<DVec3>,
    /// In kg, dry. They add up to the body's mass.
    pub masses: Vec<f64>,
}

/// The coarse mesh by which sculpted clay bends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClayLattice {
    /// In m, in world space.
    pub nodes: Vec<DVec3>,
    /// Whether a pin holds each node.
    pub pinned: Vec<bool>,
    /// Indices into `nodes`.
    pub edges: Vec<[u32; 2]>,
}

impl Sculpture {
    /// Calls `visit` for each cell that holds clay, with where it is in the world, its fill, and its origin, in cells.
    fn visit_cells(&self, mut visit: impl FnMut(Vec3A, f32, Vec3A)) {
        let Self { grid, lattice, .. } = self;
        for (&key, Block { fill, origins }) in grid.blocks.iter().map(|(key, block)| (key, &**block)) {
            let block = grid.layout.block(key);
            let window = Window::new(grid, lattice, block.grown(grid.layout.along(3)), 3);
            for (index, cell) in block.cells().enumerate().filter(|it| fill[it.0] > 0.0) {
                let (point, owner) = (center(cell), window.owner(lattice, window.region.index(cell)));
                let origin = point + Vec3A::from(origins.get(index).copied().unwrap_or_default());
                visit(owner.map_or(point, |element| element.deform(point)), fill[index], origin);
            }
        }
    }

    /// Returns `None` if nothing has moved, or if its grid does not keep them.
    pub fn origins(&self) -> Option<Origins> {
        (self.grid.has_origins && self.record.revision > 0).then(|| {
            let mut origins = Origins::new(self.space);
            self.visit_cells(|now, fill, origin| origins.add(now, fill, origin));
            origins
        })
    }

    /// `density` is in kg/m³.
    pub fn mass_field(&self, density: f64) -> MassField {
        let mut field = MassField { cell: self.space.width(), centers: Vec::new(), masses: Vec::new() };
        self.visit_cells(|place, fill, _| {
            field.centers.push(self.space.to_world(place.as_dvec3()));
            field.masses.push(density * self.space.size.element_product() * f64::from(fill));
        });
        field
    }

    pub fn lattice(&self) -> ClayLattice {
        let Self { lattice, space, .. } = self;
        let (mut nodes, mut edges) = (vec![DVec3::ZERO; lattice.nodes.len()], BTreeSet::new());
        for element in &lattice.elements {
            for (number, &node) in element.nodes[..lattice.layout.corners()].iter().enumerate() {
                let position = lattice.corner(element.key, number) + element.deformation.total[number];
                nodes[node as usize] = space.to_world(position.as_dvec3());
                let onward = (0..lattice.layout.axes).filter(|axis| number >> axis & 1 == 0);
                edges.extend(onward.map(|axis| [node, element.nodes[number + (1 << axis)]]));
            }
        }
        ClayLattice { nodes, pinned: lattice.nodes.iter().map(|it| it.1).collect(), edges: Vec::from_iter(edges) }
    }
}
