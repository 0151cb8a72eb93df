//! A solid cut into Voronoi cells that keep its own skin.
//!
//! `seeds` fills the solid with points, `delaunay` finds which of their cells touch, `outline` clips those cells
//! against the skin, and `assemble` makes facets and cells of the result. Each cell is a closed polyhedron of
//! *facets*, which it shares with a neighbour, and *scraps* of the mesh's triangles.
//!
//! Lengths are in cells: a typical one has a volume of 1.

mod assemble;
mod delaunay;
mod outline;
mod seeds;

use std::ops::Range;

use glam::{DVec3, Vec3};

use super::Random;
use super::polygon::area_and_centroid;
use super::winding::Winding;
use crate::Mesh;
use crate::adjacency::Buckets;
use delaunay::Delaunay;
use outline::Outline;

/// The corners of all cells. Each cell that meets at a *place* has a *slot* there, so cells can part.
#[derive(Debug, Default)]
pub struct Places {
    /// The first are the mesh's own vertices.
    pub positions: Vec<DVec3>,
    first_slots: Vec<u32>,
    slot_places: Vec<u32>,
    slot_cells: Vec<u32>,
}

impl Places {
    fn add(&mut self, position: DVec3, cells: &[u32]) -> u32 {
        let place = self.positions.len() as u32;
        self.positions.push(position);
        self.first_slots.push(self.slot_cells.len() as u32);
        self.slot_cells.extend(cells);
        self.slot_places.resize(self.slot_cells.len(), place);
        place
    }

    fn slot(&self, place: u32, cell: u32) -> Option<u32> {
        self.slots(place).find(|&slot| self.cell(slot) == cell)
    }

    /// The one to four slots at a place.
    #[must_use]
    #[inline]
    pub fn slots(&self, place: u32) -> Range<u32> {
        let end = self.first_slots.get(place as usize + 1).map_or(self.slot_count() as u32, |&next| next);
        self.first_slots[place as usize]..end
    }

    /// How many slots there are.
    #[must_use]
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.slot_cells.len()
    }

    /// The place of a slot.
    #[must_use]
    #[inline]
    pub fn of(&self, slot: u32) -> u32 {
        self.slot_places[slot as usize]
    }

    /// Where a slot is.
    #[must_use]
    #[inline]
    pub fn position(&self, slot: u32) -> DVec3 {
        self.positions[self.of(slot) as usize]
    }

    /// The cell that a slot belongs to.
    #[must_use]
    #[inline]
    pub fn cell(&self, slot: u32) -> u32 {
        self.slot_cells[slot as usize]
    }
}

/// A flat polygon between two cells.
#[derive(Clone, Debug)]
pub struct Facet {
    /// Both are the same where a crumb has joined its neighbour.
    pub cells: [u32; 2],
    /// Positive.
    pub area: f64,
    /// Its centroid.
    pub center: DVec3,
    /// Of unit length, from the first cell to the second.
    pub normal: DVec3,
    corners: Range<u32>,
}

/// A corner of a facet.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// As each of the facet's cells has it.
    pub slots: [u32; 2],
    /// Where the side to the next corner runs.
    pub along: Along,
}

/// Where a facet's side runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Along {
    /// Across this triangle of the mesh.
    Skin(u32),
    /// Along this one of [`Cells::edges`].
    Edge(u32),
    /// To or from a hole in the facet.
    Bridge,
}

/// The convex part of a triangle that lies in one cell.
#[derive(Clone, Debug)]
pub struct Scrap {
    /// Of the mesh.
    pub triangle: u32,
    corners: Range<u32>,
}

/// A corner of a scrap.
#[derive(Clone, Copy, Debug)]
pub struct ScrapCorner {
    /// As the scrap's cell has it.
    pub slot: u32,
    /// The shares of the triangle's corners. On a side, that of the opposite corner is exactly 0.
    pub weights: Vec3,
}

/// The cells of a solid.
#[derive(Debug)]
pub struct Cells {
    /// Each cell's seed. Neighbours are mostly close in this list.
    pub centers: Vec<DVec3>,
    /// Each cell's; positive.
    pub volumes: Vec<f64>,
    /// Their corners.
    pub places: Places,
    /// Where two meet.
    pub facets: Vec<Facet>,
    /// The three facets round each edge in the solid.
    pub edges: Vec<[u32; 3]>,
    /// Their skin.
    pub scraps: Vec<Scrap>,
    /// Whether each triangle of the mesh lies in or against another part of the solid.
    pub buried: Vec<bool>,
    corners: Vec<Corner>,
    scrap_corners: Vec<ScrapCorner>,
    scraps_of: Buckets,
}

impl Cells {
    /// Cuts up a [closed](super::close) mesh that lies round the origin and is measured in cells.
    ///
    /// Returns `None` if rounding defeats every one of several tries, which takes triangles with next to no area,
    /// or if it has no triangles.
    #[must_use]
    pub fn new(mesh: &Mesh, random: &mut Random) -> Option<Self> {
        const TRIES: usize = 4;
        /// Seeds are shaken by this much, so that no five lie on a sphere and no plane passes through a vertex.
        const SHAKE: f64 = 1e-3;
        /// Shells that are closer than this touch.
        const TOUCH: f64 = 0.01;
        mesh.triangles.first()?;
        let winding = Winding::new(&mesh.positions, &mesh.triangles);
        let is_buried = |[a, b, c]: [DVec3; 3]| {
            winding.contains((a + b + c) / 3.0 + (b - a).cross(c - a).normalize_or_zero() * TOUCH)
        };
        let buried: Vec<bool> = (0..mesh.triangles.len()).map(|triangle| is_buried(mesh.corners(triangle))).collect();
        let (seeds, (low, high)) = (seeds::scatter(mesh, random), mesh.bounds());
        (0..TRIES).find_map(|_| {
            let shaken = seeds.iter().map(|&seed| seed + random.offset() * SHAKE).collect();
            let delaunay = Delaunay::new(shaken, low.abs().max(high.abs()).length() + 1.0);
            let outline = Outline::new(mesh, &delaunay)?;
            assemble::assemble(mesh, outline, &delaunay.seeds[..seeds.len()], buried.clone())
        })
    }

    /// A facet's corners, anticlockwise about its normal.
    #[must_use]
    #[inline]
    pub fn outline(&self, facet: &Facet) -> &[Corner] {
        &self.corners[facet.corners.start as usize..facet.corners.end as usize]
    }

    /// The scraps of a triangle of the mesh.
    pub fn scraps_of(&self, triangle: u32) -> impl Iterator<Item = &Scrap> + Clone {
        self.scraps_of.get(triangle).iter().map(|&scrap| &self.scraps[scrap as usize])
    }

    /// A scrap's corners, wound as its triangle is.
    #[must_use]
    #[inline]
    pub fn scrap_outline(&self, scrap: &Scrap) -> &[ScrapCorner] {
        &self.scrap_corners[scrap.corners.start as usize..scrap.corners.end as usize]
    }

    /// The cell that a scrap belongs to.
    #[must_use]
    pub fn scrap_cell(&self, scrap: &Scrap) -> u32 {
        self.places.cell(self.scrap_outline(scrap)[0].slot)
    }

    /// A scrap's area, its centroid and its outward normal.
    #[must_use]
    pub fn measure_scrap(&self, mesh: &Mesh, scrap: &Scrap) -> (f64, DVec3, DVec3) {
        let [a, b, c] = mesh.corners(scrap.triangle as usize);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let outline = self.scrap_outline(scrap).iter().map(|corner| self.places.position(corner.slot));
        let (area, center) = area_and_centroid(outline, normal);
        (area.max(0.0), center, normal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solid::volume;
    use crate::{repair, shapes};

    /// A hollow ball with a rod through it.
    fn awkward() -> Mesh {
        let mut all = Mesh::default();
        for (shape, sign) in
            [(shapes::capsule(6.0, 0.0), 1.0), (shapes::capsule(3.0, 0.0), -1.0), (shapes::capsule(0.3, 16.0), 1.0)]
        {
            let (shell, first) = (repair(&shape, true).mesh, all.positions.len() as u32);
            all.triangles.extend(shell.triangles.iter().map(|corners| corners.map(|vertex| vertex + first)));
            all.positions.extend(shell.positions.iter().map(|&position| position * sign));
        }
        all
    }

    #[test]
    fn cells_are_closed_and_share_out_the_volume_and_the_skin() {
        let boxes = [DVec3::splat(10.0), DVec3::new(12.0, 0.2, 9.0), DVec3::splat(0.1)];
        let boxes = boxes.map(|size| repair(&shapes::cuboid(size), true).mesh);
        for (seed, mesh) in (0..).zip(boxes.into_iter().chain([awkward()])) {
            let cells = Cells::new(&mesh, &mut Random::new(seed)).unwrap();
            let (mut openings, mut skin) = (vec![DVec3::ZERO; cells.centers.len()], 0.0);
            for facet in &cells.facets {
                openings[facet.cells[0] as usize] += facet.normal * facet.area;
                openings[facet.cells[1] as usize] -= facet.normal * facet.area;
            }
            for scrap in &cells.scraps {
                let (area, _, normal) = cells.measure_scrap(&mesh, scrap);
                openings[cells.scrap_cell(scrap) as usize] += normal * area;
                skin += area;
            }
            assert!(openings.iter().all(|opening| opening.length() < 1e-7), "mesh {seed}");
            assert!((cells.volumes.iter().sum::<f64>() / volume(&mesh) - 1.0).abs() < 1e-7, "mesh {seed}");
            assert!((skin / mesh.area() - 1.0).abs() < 1e-9, "mesh {seed}");
            assert!(seed > 0 || (950..1200).contains(&cells.centers.len()), "{} cells", cells.centers.len());
        }
    }
}
