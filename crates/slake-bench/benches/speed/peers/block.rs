//! A cube of jelly in the terms that other engines use: particles and tetrahedra.

use slake::DVec3;

use super::Strained;

/// A cube above a floor at y = 0, at its start.
pub struct Block {
    /// In m.
    pub positions: Vec<DVec3>,
    /// Five to a cell, which is the fewest. Each has a positive volume.
    pub tetrahedra: Vec<[u32; 4]>,
    /// A cell's side, in m.
    pub spacing: f64,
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
    let positions: Vec<_> = grid(side).map(|at| corner + DVec3::from(at.map(f64::from)) * spacing).collect();
    let mut tetrahedra = Vec::new();
    for [i, j, k] in grid(cells) {
        // The odd points of the grid make one in the middle of a cell, and each even one cuts off a corner.
        let point = |bits: u32| i + (bits & 1) + side * (j + (bits >> 1 & 1) + side * (k + (bits >> 2)));
        let (even, odd): (Vec<u32>, Vec<u32>) =
            (0..8).partition(|bits: &u32| (bits.count_ones() + i + j + k).is_multiple_of(2));
        let corners = even.into_iter().map(|bits| [0, 1, 2, 4].map(|axis| point(bits ^ axis)));
        for [a, b, c, d] in corners.chain([std::array::from_fn(|index| point(odd[index]))]) {
            tetrahedra.push(if volume(&positions, [a, b, c, d]) > 0.0 { [a, b, c, d] } else { [b, a, c, d] });
        }
    }
    (positions, tetrahedra)
}

impl Strained for Block {
    /// The share by which its whole volume has changed.
    fn strain(&self, positions: &[DVec3]) -> f64 {
        let total = |positions| self.tetrahedra.iter().map(|&it| volume(positions, it)).sum::<f64>();
        (total(positions) / total(&self.positions) - 1.0).abs()
    }
}
