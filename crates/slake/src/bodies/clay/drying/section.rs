//! Cuts the clay open along a plane.
//!
//! The surface and the crack walls are clipped, and each cell that the plane passes through gives one polygon of the
//! cut face. The corners of those polygons move as the surface's do, so a crack shows as the gap that it is.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;
use slake_geometry::solid::cells::Cells;
use slake_geometry::solid::polygon::{loops, triangulate};

use super::Drying;
use super::cracked_mesh::{CrackedMesh, scrap_triangles, wall_triangles};
use super::reconstruction::VertexSampler;
use super::specimen::Specimen;
use crate::bodies::clay::appearance::{OutputTriangle, OutputVertex, TriangleSource};
use crate::scene::Section;

/// The point where the edge from a kept slot to a removed one meets the plane. A kept slot itself is given twice.
type CutPoint = [u32; 2];

struct Slicer<'a> {
    cells: &'a Cells,
    cracked_mesh: &'a CrackedMesh,
    sampler: VertexSampler<'a>,
    /// A point on it, in cells, and its unit normal.
    plane: (DVec3, DVec3),
    /// The vertex at each cut point between leading slots.
    indices: FxHashMap<CutPoint, u32>,
    vertices: Vec<OutputVertex>,
    triangles: Vec<OutputTriangle>,
}

impl Drying {
    /// The clay that lies behind the plane of a `section`. `fps` scales velocities.
    pub fn section(&self, section: &Section, fps: f64) -> (Vec<OutputVertex>, Vec<OutputTriangle>) {
        let Specimen { cells, cracked_mesh, space, .. } = &self.specimen;
        let sampler = VertexSampler::new(&self.specimen, &self.state, fps);
        let plane = (space.to_cells(section.point), section.normal.normalize());
        let (indices, vertices, triangles) = Default::default();
        let mut slicer = Slicer { cells, cracked_mesh, sampler, plane, indices, vertices, triangles };
        let surface = cells.scraps.iter().flat_map(|scrap| scrap_triangles(cells, scrap));
        let mut sides = Vec::new();
        for triangle in surface.chain(cracked_mesh.walls.iter().flat_map(wall_triangles)) {
            slicer.clip(triangle);
            slicer.trace(triangle.corners.into_iter(), &mut sides);
        }
        let outlines = cells.facets.iter().map(|facet| cells.outline(facet));
        for outline in outlines.filter(|outline| !outline.iter().any(|corner| cracked_mesh.is_split(cells, corner))) {
            slicer.trace(outline.iter().map(|corner| corner.slots[0]), &mut sides);
            slicer.trace(outline.iter().rev().map(|corner| corner.slots[1]), &mut sides);
        }
        let cell = |side: &[CutPoint; 2]| cells.places.cell(side[0][0]);
        sides.sort_by_key(cell);
        sides.chunk_by(|a, b| cell(a) == cell(b)).for_each(|sides| slicer.cap(sides));
        (slicer.vertices, slicer.triangles)
    }
}

impl Slicer<'_> {
    fn height(&self, slot: u32) -> f64 {
        (self.cells.places.position(slot) - self.plane.0).dot(self.plane.1)
    }

    fn is_kept(&self, slot: u32) -> bool {
        self.height(slot) < 0.0
    }

    /// How far along its edge a cut point lies.
    fn share(&self, [kept, removed]: CutPoint) -> f64 {
        if kept == removed { 0.0 } else { self.height(kept) / (self.height(kept) - self.height(removed)) }
    }

    fn vertex(&mut self, point: CutPoint) -> u32 {
        let (leaders, share) = (point.map(|slot| self.cracked_mesh.leader(self.cells, slot)), self.share(point));
        *self.indices.entry(leaders).or_insert_with(|| {
            let from = self.sampler.vertex(leaders[0]);
            let to = if share > 0.0 { self.sampler.vertex(leaders[1]) } else { from };
            self.vertices.push(OutputVertex {
                position: from.position.lerp(to.position, share),
                velocity: from.velocity.lerp(to.velocity, share as f32),
                moisture: from.moisture + (to.moisture - from.moisture) * share as f32,
            });
            self.vertices.len() as u32 - 1
        })
    }

    /// Adds the kept part of a triangle whose corners are slots.
    fn clip(&mut self, OutputTriangle { corners: slots, source }: OutputTriangle) {
        let weights = if let TriangleSource::Mesh(_, weights) = source { weights } else { Vec3::AXES };
        let mut ring = Vec::new();
        for [from, to] in [[0, 1], [1, 2], [2, 0]] {
            let (starts_kept, ends_kept) = (self.is_kept(slots[from]), self.is_kept(slots[to]));
            let point = (starts_kept != ends_kept).then_some(if starts_kept { [from, to] } else { [to, from] });
            for [kept, removed] in starts_kept.then_some([from, from]).into_iter().chain(point) {
                let point = [slots[kept], slots[removed]];
                ring.push((self.vertex(point), weights[kept].lerp(weights[removed], self.share(point) as f32)));
            }
        }
        for corners in (2..ring.len()).map(|last| [ring[0], ring[last - 1], ring[last]]) {
            let source = match source {
                TriangleSource::Mesh(triangle, _) => TriangleSource::Mesh(triangle, corners.map(|corner| corner.1)),
                other => other,
            };
            self.triangles.push(OutputTriangle { corners: corners.map(|corner| corner.0), source });
        }
    }

    /// Adds the `sides` of the cut face that lie in one polygon of a cell, whose `outline` is wound outward.
    fn trace(&self, outline: impl Iterator<Item = u32> + Clone, sides: &mut Vec<[CutPoint; 2]>) {
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        for (from, to) in outline.clone().zip(outline.cycle().skip(1)) {
            match (self.is_kept(from), self.is_kept(to)) {
                (true, false) => exits.push([from, to]),
                (false, true) => entries.push([to, from]),
                _ => {}
            }
        }
        // All lie on one line, so any pairing outlines the same area.
        sides.extend(entries.into_iter().zip(exits).map(<[CutPoint; 2]>::from));
    }

    /// Fills the outline of one cell.
    fn cap(&mut self, sides: &[[CutPoint; 2]]) {
        let number = |point: CutPoint| sides.iter().position(|side| side[0] == point).unwrap_or(0) as u32;
        for ring in loops(&mut sides.to_vec(), |side| side.map(number)).into_iter().flatten() {
            let place = |&[point, _]: &[CutPoint; 2]| {
                let [from, to] = point.map(|slot| self.cells.places.position(slot));
                from.lerp(to, self.share(point))
            };
            for corners in triangulate(&ring.iter().map(place).collect::<Vec<_>>(), self.plane.1) {
                let corners = corners.map(|index| self.vertex(ring[index][0]));
                self.triangles.push(OutputTriangle { corners, source: TriangleSource::Section });
            }
        }
    }
}
