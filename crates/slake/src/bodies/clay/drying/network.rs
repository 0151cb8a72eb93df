//! The cells as a graph: who touches whom, over what area, and who meets the air or the ground.

use std::collections::VecDeque;
use std::ops::Range;

use glam::{DVec3, Vec3, Vec3A};
use slake_geometry::Mesh;
use slake_geometry::adjacency::Buckets;
use slake_geometry::solid::cells::{Cells, Facet};
use slake_geometry::solid::{Random, Sets};

use super::condition::Condition;
use super::screw::Screw;
use super::{Placement, Recipe};
use crate::bodies::clay::marks::Layer;
use crate::schema::SceneError;

/// Strength varies from bond to bond by up to this share, either way.
const SCATTER: f32 = 0.17;
/// A seed counts as at least this far from its skin or facet, in cells.
const NEAREST: f32 = 0.15;
/// Skin that faces down, within this many cells of the lowest point, is the lowest face.
const SOLE: f64 = 0.25;

/// A facet between two cells, or between a cell and the ground.
pub(super) struct Bond {
    pub center: Vec3A,
    /// Of unit length, from the first cell to the second.
    pub normal: Vec3A,
    pub cells: [u32; 2],
    pub area: f32,
    /// Between the cells' seeds, along the normal.
    pub length: f32,
    /// Multiplies the failure strain.
    pub strength: f32,
}

/// A bond, as one of its cells sees it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub other: u32,
    pub bond: u32,
}

/// The part of a cell's skin that evaporates.
#[derive(Clone, Copy, Default)]
pub(super) struct Exposure {
    /// The sum of area times outward normal.
    pub facing: Vec3A,
    pub area: f32,
    /// From the seed to that skin; for an inner cell, by way of other cells.
    pub depth: f32,
}

/// A scrap of skin that evaporates.
pub(super) struct Vent {
    pub cell: u32,
    pub center: Vec3,
    pub area: f32,
}

pub(super) struct Network {
    /// Each cell's seed, and last the origin, for the ground.
    pub centers: Vec<Vec3A>,
    pub volumes: Vec<f32>,
    pub exposures: Vec<Exposure>,
    pub vents: Vec<Vent>,
    /// For each cell, the one at the end of its shortest way to the air.
    pub mouths: Vec<u32>,
    /// One for each facet, in order, and then those to the ground.
    pub bonds: Vec<Bond>,
    /// Cell after cell.
    pub links: Vec<Link>,
    first_links: Vec<u32>,
    /// The cells of each part that was separate at the start, and is not bonded to the ground.
    free_parts: Vec<Vec<u32>>,
}

impl Network {
    pub fn new(
        (mesh, cells): (&Mesh, &Cells),
        recipe: &Recipe,
        placement: Placement,
        random: &mut Random,
        doubts: &mut Vec<SceneError>,
    ) -> Result<Self, SceneError> {
        let centers: Vec<Vec3A> = cells.centers.iter().map(|it| it.as_vec3a()).chain([Vec3A::ZERO]).collect();
        let facet_centers = cells.facets.iter().map(|facet| placement.to_world(facet.center));
        let strengths = recipe.marks.sample(Layer::Strength, facet_centers, doubts);
        let bond = |(facet, strength): (&Facet, f32)| {
            let (center, normal) = (facet.center.as_vec3a(), facet.normal.as_vec3a());
            let reach = |cell: u32| normal.dot(center - centers[cell as usize]).abs().max(NEAREST);
            let strength = strength * (1.0 + SCATTER * (2.0 * random.share() as f32 - 1.0));
            let length = reach(facet.cells[0]) + reach(facet.cells[1]);
            Bond { center, normal, cells: facet.cells, area: facet.area as f32, length, strength }
        };
        let bonds = cells.facets.iter().zip(strengths).map(bond).collect();
        let volumes = cells.volumes.iter().map(|&volume| volume as f32).collect();
        let (exposures, vents, mouths, links, first_links, free_parts) = Default::default();
        let mut network = Self { centers, volumes, exposures, vents, mouths, bonds, links, first_links, free_parts };
        network.meet_air_and_ground((mesh, cells), recipe, placement, doubts);
        if recipe.is_bonded && network.bonds.len() == cells.facets.len() {
            let error = SceneError::new("this shape has no lowest face to bond: it ends in a point or an edge");
            return Err(error.with_help("turn it, or flatten its foot").within("base"));
        }
        network.link();
        network.measure_depths();
        network.find_free_parts();
        Ok(network)
    }

    fn meet_air_and_ground(
        &mut self,
        (mesh, cells): (&Mesh, &Cells),
        recipe: &Recipe,
        placement: Placement,
        doubts: &mut Vec<SceneError>,
    ) {
        let scraps = cells.scraps.iter().filter(|scrap| !cells.buried[scrap.triangle as usize]);
        let scraps: Vec<_> =
            scraps.map(|scrap| (cells.scrap_cell(scrap) as usize, cells.measure_scrap(mesh, scrap))).collect();
        let places = scraps.iter().map(|&(_, (_, center, _))| placement.to_world(center));
        let (openness, floor) = (recipe.marks.sample(Layer::Openness, places, doubts), mesh.bounds().0.y);
        let mut soles = vec![(0.0, DVec3::ZERO); self.cell_count()];
        self.exposures = vec![Exposure::default(); self.cell_count()];
        for ((cell, (area, center, normal)), openness) in scraps.into_iter().zip(openness) {
            if recipe.is_bonded && center.y < floor + SOLE && normal.y < -0.7 {
                soles[cell] = (soles[cell].0 + area, soles[cell].1 + center * area);
                continue;
            }
            let (exposure, area) = (&mut self.exposures[cell], area as f32 * openness);
            self.vents.push(Vent { cell: cell as u32, center: center.as_vec3(), area });
            exposure.area += area;
            exposure.facing += normal.as_vec3a() * area;
            exposure.depth += area * (normal.dot(center - cells.centers[cell]) as f32).max(NEAREST);
        }
        self.exposures.iter_mut().for_each(|it| it.depth = if it.area > 0.0 { it.depth / it.area } else { f32::MAX });
        for (cell, (area, moment)) in (0..).zip(soles).filter(|(_, sole)| sole.0 > 1e-9) {
            let center = (moment / area).as_vec3a();
            let length = (self.centers[cell as usize].y - center.y).max(NEAREST);
            let cells = [cell, self.ground()];
            self.bonds.push(Bond { center, normal: Vec3A::NEG_Y, cells, area: area as f32, length, strength: 1.0 });
        }
    }

    fn link(&mut self) {
        let ends = Buckets::new(self.cell_count() + 1, self.bonds.iter().flat_map(|bond| bond.cells));
        self.links.reserve_exact(2 * self.bonds.len());
        for cell in 0..self.ground() {
            self.first_links.push(self.links.len() as u32);
            let link =
                |end: &u32| Link { other: self.bonds[*end as usize / 2].cells[1 - *end as usize % 2], bond: end / 2 };
            self.links.extend(ends.get(cell).iter().map(link).filter(|link| link.other != cell));
        }
        self.first_links.push(self.links.len() as u32);
    }

    /// Shortest paths from the air, by correcting labels (Moore, "The Shortest Path Through a Maze", 1959).
    fn measure_depths(&mut self) {
        let mut waiting: VecDeque<usize> = (0..self.cell_count()).filter(|&it| self.exposures[it].area > 0.0).collect();
        self.mouths = (0..self.ground()).collect();
        while let Some(cell) = waiting.pop_front() {
            for Link { other, bond } in &self.links[self.range(cell)] {
                let depth = self.exposures[cell].depth + self.bonds[*bond as usize].length;
                if let Some(next) =
                    self.exposures.get_mut(*other as usize).filter(|it| it.area == 0.0 && depth < it.depth)
                {
                    (next.depth, self.mouths[*other as usize]) = (depth, self.mouths[cell]);
                    waiting.push_back(*other as usize);
                }
            }
        }
    }

    fn find_free_parts(&mut self) {
        let (part_of, count) = self.pieces(|_| true);
        let mut parts = vec![Vec::new(); count];
        (0..).zip(&part_of).for_each(|(cell, &part)| parts[part as usize].push(cell));
        for bond in self.bonds.iter().filter(|bond| bond.cells[1] == self.ground()) {
            parts[part_of[bond.cells[0] as usize] as usize].clear();
        }
        parts.retain(|part| !part.is_empty());
        self.free_parts = parts;
    }

    pub fn cell_count(&self) -> usize {
        self.volumes.len()
    }

    /// The number that stands for the ground where a cell's would.
    pub fn ground(&self) -> u32 {
        self.cell_count() as u32
    }

    /// Where a cell's links lie in `links`.
    #[inline]
    pub fn range(&self, cell: usize) -> Range<usize> {
        self.first_links[cell] as usize..self.first_links[cell + 1] as usize
    }

    /// Each cell's piece, and how many there are, if only the bonds that `holds` names join them.
    pub fn pieces(&self, holds: impl Fn(u32) -> bool) -> (Vec<u32>, usize) {
        let mut pieces = Sets::new(self.cell_count());
        for (index, Bond { cells: [a, b], .. }) in (0..).zip(&self.bonds) {
            if *b != self.ground() && holds(index) {
                pieces.join(*a, *b);
            }
        }
        pieces.into_labels()
    }

    /// How far the bonded face lies from the air, on average; 0 if there is none.
    pub fn layer_thickness(&self) -> f32 {
        let soles = self.bonds.iter().filter(|bond| bond.cells[1] == self.ground());
        let depth = |bond: &Bond| f64::from(self.exposures[bond.cells[0] as usize].depth + bond.length);
        let volume: f64 = soles.clone().map(|bond| f64::from(bond.area) * depth(bond)).sum();
        (volume / soles.map(|bond| f64::from(bond.area)).sum::<f64>().max(f64::MIN_POSITIVE)).max(0.0) as f32
    }

    /// The mean over the volume of some cells.
    fn mean(&self, cells: &[u32], value: impl Fn(usize) -> Vec3A) -> Vec3A {
        let weighted =
            |&cell: &u32| value(cell as usize).extend(1.0).as_dvec4() * f64::from(self.volumes[cell as usize]);
        let sum: glam::DVec4 = cells.iter().map(weighted).sum();
        (sum.truncate() / sum.w).as_vec3a()
    }

    /// Contracts each free part by its mean change of shrinkage. That is the whole answer where drying is even, and
    /// the part of it that an iteration is slowest to find.
    pub fn shrink_evenly(&self, before: &[Condition], after: &[Condition], motions: &mut [Screw]) {
        for part in &self.free_parts {
            let change = self.mean(part, |cell| Vec3A::splat(after[cell].shrinkage - before[cell].shrinkage));
            part.iter().for_each(|&cell| motions[cell as usize].linear -= change * self.centers[cell as usize]);
        }
    }

    /// Takes away the mean shift and turn of each free part, which nothing else decides.
    pub fn hold_in_place(&self, motions: &mut [Screw]) {
        for part in &self.free_parts {
            let middle = self.mean(part, |cell| self.centers[cell]);
            let linear = self.mean(part, |cell| motions[cell].linear);
            let drift = Screw { linear, angular: self.mean(part, |cell| motions[cell].angular) };
            for cell in part.iter().map(|&cell| cell as usize) {
                motions[cell] -= drift.motion_about(self.centers[cell] - middle);
            }
        }
    }
}
