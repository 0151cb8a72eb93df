//! The Voronoi cells as a graph. A *facet* is the polygon that two cells share, and each facet is a *bond*, which
//! carries both moisture and force. The ground counts as one more cell, after the last, so that a bonded base needs no
//! second kind of bond. Lengths are in cells.

use std::collections::VecDeque;
use std::ops::Range;

use glam::{DVec3, Vec3, Vec3A};
use slake_geometry::Mesh;
use slake_geometry::adjacency::Buckets;
use slake_geometry::solid::cells::{Cells, Facet};
use slake_geometry::solid::{Random, Sets};

use super::material::CellMaterial;
use super::settings::DryingSettings;
use super::spatial::Twist;
use crate::bodies::clay::cell_space::CellSpace;
use crate::bodies::clay::origins::Origins;
use crate::schema::SceneError;

/// Strength varies from bond to bond by up to this share, either way.
const SCATTER: f32 = 0.17;
/// A seed counts as at least this far from the surface or a facet, in cells.
const MIN_DISTANCE: f32 = 0.15;
/// Surface that faces down, within this many cells of the lowest point, is the base.
const BASE_TOLERANCE: f64 = 0.25;

/// Threads take cells in chunks of this many. That does not depend on the number of threads, so neither does any sum.
pub(super) const CHUNK: usize = 512;

/// Cuts a list over the cells into chunks, each with the index of its first cell. A chunk is compact in space.
pub(super) fn chunks<T>(cells: &mut [T]) -> impl Iterator<Item = (usize, &mut [T])> {
    (0..).step_by(CHUNK).zip(cells.chunks_mut(CHUNK))
}

/// A facet between two cells, or between a cell and the ground.
pub(super) struct Bond {
    /// In cells.
    pub center: Vec3A,
    /// Of unit length, from the first cell to the second.
    pub normal: Vec3A,
    pub cells: [u32; 2],
    /// In cells².
    pub area: f32,
    /// The distance between the two seeds along the normal, in cells.
    pub length: f32,
    /// Multiplies the failure strain.
    pub strength: f32,
}

/// A bond, as one of its cells sees it.
#[derive(Clone, Copy)]
pub(super) struct Neighbor {
    pub other: u32,
    pub bond: u32,
}

/// The part of a cell's surface that evaporates.
#[derive(Clone, Copy, Default)]
pub(super) struct Exposure {
    /// The sum of area times outward normal, in cells².
    pub vector_area: Vec3A,
    /// In cells².
    pub area: f32,
    /// The distance from the seed to that surface, in cells. For an inner cell, it runs through other cells.
    pub depth: f32,
}

/// One polygon of the surface that evaporates.
pub(super) struct OpenFace {
    pub cell: u32,
    /// In cells.
    pub center: Vec3,
    /// In cells², less what is sealed.
    pub area: f32,
}

#[derive(Default)]
pub(super) struct Network {
    /// Each cell's seed, and last the origin, for the ground.
    pub centers: Vec<Vec3A>,
    /// In cells³.
    pub volumes: Vec<f32>,
    pub exposures: Vec<Exposure>,
    pub open_faces: Vec<OpenFace>,
    /// For each cell, the one at the end of its shortest way to the air.
    pub outlets: Vec<u32>,
    /// One for each facet, in order, and then those to the ground.
    pub bonds: Vec<Bond>,
    /// Each cell's neighbours, cell after cell.
    pub neighbors: Vec<Neighbor>,
    first_neighbors: Vec<u32>,
    /// The cells of each part that was separate at the start, and is not bonded to the ground.
    free_parts: Vec<Vec<u32>>,
}

impl Network {
    pub fn new(
        mesh: &Mesh,
        cells: &Cells,
        (settings, origins): (&DryingSettings, Option<&Origins>),
        space: CellSpace,
        random: &mut Random,
        warnings: &mut Vec<SceneError>,
    ) -> Result<Self, SceneError> {
        let centers: Vec<Vec3A> = cells.centers.iter().map(|it| it.as_vec3a()).chain([Vec3A::ZERO]).collect();
        let facet_centers = cells.facets.iter().map(|facet| space.to_world(facet.center));
        let strengths = settings.strength.sample(facet_centers, origins, warnings);
        let bond = |(facet, strength): (&Facet, f32)| {
            let (center, normal) = (facet.center.as_vec3a(), facet.normal.as_vec3a());
            let reach = |cell: u32| normal.dot(center - centers[cell as usize]).abs().max(MIN_DISTANCE);
            let strength = strength * (1.0 + SCATTER * (2.0 * random.share() as f32 - 1.0));
            let length = reach(facet.cells[0]) + reach(facet.cells[1]);
            Bond { center, normal, cells: facet.cells, area: facet.area as f32, length, strength }
        };
        let bonds = cells.facets.iter().zip(strengths).map(bond).collect();
        let volumes = cells.volumes.iter().map(|&volume| volume as f32).collect();
        let mut network = Self { centers, volumes, bonds, ..Self::default() };
        network.add_boundary(mesh, cells, (settings, origins), space, warnings);
        if settings.is_bonded && network.bonds.len() == cells.facets.len() {
            let error = SceneError::new("this shape has no lowest face to bond: it ends in a point or an edge");
            return Err(error.with_help("turn it, or flatten its foot").within("base"));
        }
        network.find_neighbors();
        network.measure_depths();
        network.find_free_parts();
        Ok(network)
    }

    /// Sorts the polygons of the surface into those that evaporate and those that are bonded to the ground.
    fn add_boundary(
        &mut self,
        mesh: &Mesh,
        cells: &Cells,
        (settings, origins): (&DryingSettings, Option<&Origins>),
        space: CellSpace,
        warnings: &mut Vec<SceneError>,
    ) {
        let scraps = cells.scraps.iter().filter(|scrap| !cells.buried[scrap.triangle as usize]);
        let scraps: Vec<_> =
            scraps.map(|scrap| (cells.scrap_cell(scrap) as usize, cells.measure_scrap(mesh, scrap))).collect();
        let places = scraps.iter().map(|&(_, (_, center, _))| space.to_world(center));
        let (openness, floor) = (settings.openness.sample(places, origins, warnings), mesh.bounds().0.y);
        let mut bases = vec![(0.0, DVec3::ZERO); self.cell_count()];
        self.exposures = vec![Exposure::default(); self.cell_count()];
        for ((cell, (area, center, normal)), openness) in scraps.into_iter().zip(openness) {
            if settings.is_bonded && center.y < floor + BASE_TOLERANCE && normal.y < -0.7 {
                bases[cell] = (bases[cell].0 + area, bases[cell].1 + center * area);
                continue;
            }
            let (exposure, area) = (&mut self.exposures[cell], area as f32 * openness);
            self.open_faces.push(OpenFace { cell: cell as u32, center: center.as_vec3(), area });
            exposure.area += area;
            exposure.vector_area += normal.as_vec3a() * area;
            exposure.depth += area * (normal.dot(center - cells.centers[cell]) as f32).max(MIN_DISTANCE);
        }
        self.exposures.iter_mut().for_each(|it| it.depth = if it.area > 0.0 { it.depth / it.area } else { f32::MAX });
        for (cell, (area, moment)) in (0..).zip(bases).filter(|(_, base)| base.0 > 1e-9) {
            let center = (moment / area).as_vec3a();
            let length = (self.centers[cell as usize].y - center.y).max(MIN_DISTANCE);
            let cells = [cell, self.ground()];
            self.bonds.push(Bond { center, normal: Vec3A::NEG_Y, cells, area: area as f32, length, strength: 1.0 });
        }
    }

    fn find_neighbors(&mut self) {
        let ends = Buckets::new(self.cell_count() + 1, self.bonds.iter().flat_map(|bond| bond.cells));
        self.neighbors.reserve_exact(2 * self.bonds.len());
        self.first_neighbors.push(0);
        for cell in 0..self.ground() {
            let other = |end: usize| self.bonds[end / 2].cells[1 - end % 2];
            let all = ends.get(cell).iter().map(|&end| Neighbor { other: other(end as usize), bond: end / 2 });
            self.neighbors.extend(all.filter(|neighbor| neighbor.other != cell));
            self.first_neighbors.push(self.neighbors.len() as u32);
        }
    }

    /// Finds each cell's shortest path to the air (Moore, "The Shortest Path Through a Maze", 1959).
    fn measure_depths(&mut self) {
        let mut queue: VecDeque<usize> = (0..self.cell_count()).filter(|&it| self.exposures[it].area > 0.0).collect();
        self.outlets = (0..self.ground()).collect();
        while let Some(cell) = queue.pop_front() {
            for &Neighbor { other, bond } in &self.neighbors[self.range(cell)] {
                let (other, depth) = (other as usize, self.exposures[cell].depth + self.bonds[bond as usize].length);
                if let Some(next) = self.exposures.get_mut(other).filter(|it| it.area == 0.0 && depth < it.depth) {
                    (next.depth, self.outlets[other]) = (depth, self.outlets[cell]);
                    queue.push_back(other);
                }
            }
        }
    }

    fn find_free_parts(&mut self) {
        let (part_of, count) = self.pieces(|_| true);
        let mut parts = vec![Vec::new(); count];
        (0..).zip(&part_of).for_each(|(cell, &part)| parts[part as usize].push(cell));
        self.base_bonds().for_each(|bond| parts[part_of[bond.cells[0] as usize] as usize].clear());
        parts.retain(|part| !part.is_empty());
        self.free_parts = parts;
    }

    pub fn base_bonds(&self) -> impl Iterator<Item = &Bond> {
        self.bonds.iter().filter(|bond| bond.cells[1] == self.ground())
    }

    pub fn cell_count(&self) -> usize {
        self.volumes.len()
    }

    /// The index that stands for the ground.
    pub fn ground(&self) -> u32 {
        self.cell_count() as u32
    }

    /// Where a cell's entries lie in `neighbors`.
    #[inline]
    pub fn range(&self, cell: usize) -> Range<usize> {
        self.first_neighbors[cell] as usize..self.first_neighbors[cell + 1] as usize
    }

    #[inline]
    pub fn neighbors_of(&self, cell: usize) -> &[Neighbor] {
        &self.neighbors[self.range(cell)]
    }

    /// Labels each cell with its connected piece, and counts the pieces. Only bonds that `holds` accepts join them.
    pub fn pieces(&self, holds: impl Fn(u32) -> bool) -> (Vec<u32>, usize) {
        let mut pieces = Sets::new(self.cell_count());
        for (index, Bond { cells: [a, b], .. }) in (0..).zip(&self.bonds) {
            if *b != self.ground() && holds(index) {
                pieces.join(*a, *b);
            }
        }
        pieces.into_labels()
    }

    /// The mean distance from the bonded base to the air, in cells. It is 0 if there is no such base.
    pub fn layer_thickness(&self) -> f32 {
        let depth = |bond: &Bond| f64::from(self.exposures[bond.cells[0] as usize].depth + bond.length);
        let volume: f64 = self.base_bonds().map(|bond| f64::from(bond.area) * depth(bond)).sum();
        let area: f64 = self.base_bonds().map(|bond| f64::from(bond.area)).sum();
        (volume / area.max(f64::MIN_POSITIVE)).max(0.0) as f32
    }

    /// The mean of `value` over some cells, weighted by their volume.
    fn mean(&self, cells: &[u32], value: impl Fn(usize) -> Vec3A) -> Vec3A {
        let weighted =
            |&cell: &u32| value(cell as usize).extend(1.0).as_dvec4() * f64::from(self.volumes[cell as usize]);
        let sum: glam::DVec4 = cells.iter().map(weighted).sum();
        (sum.truncate() / sum.w).as_vec3a()
    }

    /// Contracts each free part by its mean change of shrinkage. That is the whole answer where drying is even, and
    /// the part of it that an iteration is slowest to find.
    pub fn shrink_evenly(&self, before: &[CellMaterial], after: &[CellMaterial], twists: &mut [Twist]) {
        for part in &self.free_parts {
            let change = self.mean(part, |cell| Vec3A::splat(after[cell].shrinkage - before[cell].shrinkage));
            part.iter().for_each(|&cell| twists[cell as usize].linear -= change * self.centers[cell as usize]);
        }
    }

    /// Takes away the mean translation and rotation of each free part, which no spring decides.
    pub fn remove_rigid_motion(&self, twists: &mut [Twist]) {
        for part in &self.free_parts {
            let middle = self.mean(part, |cell| self.centers[cell]);
            let linear = self.mean(part, |cell| twists[cell].linear);
            let drift = Twist { linear, angular: self.mean(part, |cell| twists[cell].angular) };
            for cell in part.iter().map(|&cell| cell as usize) {
                twists[cell] -= drift.twist_about(self.centers[cell] - middle);
            }
        }
    }
}
