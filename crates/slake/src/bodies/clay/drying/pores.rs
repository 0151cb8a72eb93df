//! Where the cells meet the lump's hull, which is much coarser or much finer than they are.
//!
//! Each scrap of open skin is shared among the corners of the hull's nearest triangle. Cover and water come in through
//! those shares, and what was not drunk goes back through them, so none is made or lost on the way.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3A};
use slake_geometry::TriangleTree;

use super::Drying;
use crate::bodies::clay::hull::Hull;

/// The open skin that one cell has at one vertex of the hull.
struct Pore {
    cell: usize,
    vertex: usize,
    area: f64,
    /// Of all the open skin at that vertex.
    share: f64,
}

pub(super) struct Pores {
    all: Vec<Pore>,
    /// Each vertex of the hull: the cell that carries it, and its place.
    pub seats: Vec<(usize, Vec3A)>,
}

/// The water on one cell's skin.
#[derive(Clone, Copy, Default)]
pub(super) struct Well {
    /// The skin that it covers.
    pub area: f64,
    /// How much there is, as moisture times volume.
    pub supply: f64,
}

impl Pores {
    pub fn new(Drying { network, cells, placement, .. }: &Drying, hull: &Hull) -> Self {
        let places: Vec<DVec3> = hull.rest.iter().map(|&place| placement.to_cells(place)).collect();
        let (skin, mut areas) = (TriangleTree::new(&places, &hull.triangles), BTreeMap::new());
        for (vent, on) in network.vents.iter().filter_map(|it| Some((it, skin.nearest(it.center.as_dvec3())?))) {
            for (vertex, weight) in hull.triangles[on.triangle as usize].into_iter().zip(on.weights.to_array()) {
                *areas.entry((vent.cell as usize, vertex as usize)).or_insert(0.0) += weight * f64::from(vent.area);
            }
        }
        areas.retain(|_, area| *area > 0.0);
        let mut sums = vec![0.0; places.len()];
        areas.iter().for_each(|(&(_, vertex), area)| sums[vertex] += area);
        let pore =
            |((cell, vertex), area): ((usize, usize), f64)| Pore { cell, vertex, area, share: area / sums[vertex] };

        // A point lies in the cell of the nearest seed.
        let mut outer: Vec<[u32; 3]> = cells.scraps.iter().map(|scrap| [cells.scrap_cell(scrap); 3]).collect();
        outer.sort_unstable();
        outer.dedup();
        let seeds = TriangleTree::new(&cells.centers, &outer);
        let seat = |&place: &DVec3| {
            (seeds.nearest(place).map_or(0, |it| outer[it.triangle as usize][0] as usize), place.as_vec3a())
        };
        Self { all: areas.into_iter().map(pore).collect(), seats: places.iter().map(seat).collect() }
    }

    /// The share of its evaporation that each cell keeps under a `cover` on each vertex. `mouths` has the cell through
    /// which each reaches the air.
    pub fn airing(&self, cover: &[f32], mouths: &[u32]) -> Vec<f32> {
        let mut sums = vec![[0.0; 2]; mouths.len()];
        for pore in &self.all {
            let [covered, whole] = &mut sums[pore.cell];
            (*covered, *whole) = (*covered + pore.area * f64::from(cover[pore.vertex]), *whole + pore.area);
        }
        let open = |[covered, whole]: [f64; 2]| if whole > 0.0 { (1.0 - covered / whole).clamp(0.0, 1.0) } else { 1.0 };
        mouths.iter().map(|&mouth| open(sums[mouth as usize]) as f32).collect()
    }

    /// What so many `cells` get of the `water` on each vertex, of which a `unit` wets a volume of 1.
    pub fn wells(&self, water: &[f64], unit: f64, cells: usize) -> Vec<Well> {
        let mut wells = vec![Well::default(); cells];
        for pore in self.all.iter().filter(|pore| water[pore.vertex] > 0.0) {
            wells[pore.cell].area += pore.area;
            wells[pore.cell].supply += pore.share * water[pore.vertex] / unit;
        }
        wells
    }

    /// Takes from the `water` on each vertex what its cells have drunk between two states of their wells.
    pub fn drain(&self, water: &mut [f64], [before, after]: [&[Well]; 2]) {
        let mut drunk = vec![0.0; water.len()];
        for pore in self.all.iter().filter(|pore| before[pore.cell].supply > 0.0) {
            drunk[pore.vertex] += pore.share * (1.0 - after[pore.cell].supply / before[pore.cell].supply);
        }
        water.iter_mut().zip(drunk).for_each(|(water, share)| *water *= (1.0 - share).max(0.0));
    }
}
