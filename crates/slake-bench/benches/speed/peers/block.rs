//! A cube of jelly in the terms that other engines use: particles and tetrahedra.

use slake::DVec3;

use super::Strained;

/// A cube above a floor at y = 0, at its start.
pub struct Block {
    /// In m.
    pub positions: Vec<DVec3>,
    /// Six to a cell, round its long diagonal. Each has a positive volume.
    pub tetrahedra: Vec<[u32; 4]>,
    /// In kg/m³.
    pub density: f64,
    /// In Pa.
    pub young: f64,
    pub friction: f64,
    pub frames: u32,
    pub fps: f64,
}

/// In m³.
pub fn volume(positions: &[DVec3], tetrahedron: [u32; 4]) -> f64 {
    let [a, b, c, d] = tetrahedron.map(|vertex| positions[vertex as usize]);
    (b - a).cross(c - a).dot(d - a) / 6.0
}

/// The particles and tetrahedra of a cube with so many `cells` a side, each `spacing` m wide.
pub fn lattice(cells: u32, corner: DVec3, spacing: f64) -> (Vec<DVec3>, Vec<[u32; 4]>) {
    let (side, grid) =
        (cells + 1, |side: u32| (0..side.pow(3)).map(move |it| [it % side, it / side % side, it / side / side]));
    let positions = grid(side).map(|at| corner + DVec3::from(at.map(f64::from)) * spacing).collect();
    let [x, y, z] = [1, side, side * side];
    let of_cell = |[i, j, k]: [u32; 3]| {
        let first = i * x + j * y + k * z;
        [[x, x + y], [x + y, y], [y, y + z], [y + z, z], [z, z + x], [z + x, x]]
            .map(|[b, c]| [first, first + b, first + c, first + x + y + z])
    };
    (positions, grid(cells).flat_map(of_cell).collect())
}

impl Strained for Block {
    /// The share by which its whole volume has changed.
    fn strain(&self, positions: &[DVec3]) -> f64 {
        let total = |positions| self.tetrahedra.iter().map(|&it| volume(positions, it)).sum::<f64>();
        (total(positions) / total(&self.positions) - 1.0).abs()
    }
}
