//! The clay, cut open along a plane.
//!
//! The skin and the walls are clipped, and each cell that the plane passes through gives one polygon of the cut face.
//! Their corners move as the surface's do, so a crack shows as the gap that it is.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;
use slake_geometry::solid::cells::Cells;
use slake_geometry::solid::polygon::{loops, triangulate};

use super::cut::{Cut, scrap_faces, wall_faces};
use super::field::Motion;
use crate::bodies::clay::look::{Face, Origin, Point};

/// Where the side from a kept slot to a removed one meets the plane; or a kept slot, twice.
type Crossing = [u32; 2];

struct Slicer<'a> {
    cells: &'a Cells,
    cut: &'a Cut,
    motion: &'a Motion<'a>,
    plane: (DVec3, DVec3),
    /// The vertex at each crossing of leading slots.
    vertices: FxHashMap<Crossing, u32>,
    points: Vec<Point>,
    faces: Vec<Face>,
}

/// What lies behind a `plane`: a point on it, and its unit normal.
pub(super) fn slice(cells: &Cells, cut: &Cut, motion: &Motion, plane: (DVec3, DVec3)) -> (Vec<Point>, Vec<Face>) {
    let (vertices, points, faces) = Default::default();
    let mut slicer = Slicer { cells, cut, motion, plane, vertices, points, faces };
    let skin = cells.scraps.iter().flat_map(|scrap| scrap_faces(cells, scrap));
    let mut sides = Vec::new();
    for face in skin.chain(cut.walls.iter().flat_map(wall_faces)) {
        slicer.clip(face);
        slicer.trace(face.corners.into_iter(), &mut sides);
    }
    let outlines = cells.facets.iter().map(|facet| cells.outline(facet));
    for outline in outlines.filter(|outline| !outline.iter().any(|corner| cut.is_split(cells, corner))) {
        slicer.trace(outline.iter().map(|corner| corner.slots[0]), &mut sides);
        slicer.trace(outline.iter().rev().map(|corner| corner.slots[1]), &mut sides);
    }
    let cell = |side: &[Crossing; 2]| cells.places.cell(side[0][0]);
    sides.sort_by_key(cell);
    sides.chunk_by(|a, b| cell(a) == cell(b)).for_each(|sides| slicer.cap(sides));
    (slicer.points, slicer.faces)
}

impl Slicer<'_> {
    fn height(&self, slot: u32) -> f64 {
        (self.cells.places.position(slot) - self.plane.0).dot(self.plane.1)
    }

    fn is_kept(&self, slot: u32) -> bool {
        self.height(slot) < 0.0
    }

    /// How far along its side a crossing lies.
    fn share(&self, [kept, removed]: Crossing) -> f64 {
        if kept == removed { 0.0 } else { self.height(kept) / (self.height(kept) - self.height(removed)) }
    }

    fn vertex(&mut self, crossing: Crossing) -> u32 {
        let (leaders, share) = (crossing.map(|slot| self.cut.leader(self.cells, slot)), self.share(crossing));
        *self.vertices.entry(leaders).or_insert_with(|| {
            let from = self.motion.point(leaders[0]);
            let to = if share > 0.0 { self.motion.point(leaders[1]) } else { from };
            self.points.push(Point {
                position: from.position.lerp(to.position, share),
                velocity: from.velocity.lerp(to.velocity, share as f32),
                moisture: from.moisture + (to.moisture - from.moisture) * share as f32,
            });
            self.points.len() as u32 - 1
        })
    }

    /// Adds the kept part of a face whose corners are slots.
    fn clip(&mut self, Face { corners: slots, origin }: Face) {
        let weights = if let Origin::Skin(_, weights) = origin { weights } else { Vec3::AXES };
        let mut ring = Vec::new();
        for [from, to] in [[0, 1], [1, 2], [2, 0]] {
            let (starts_kept, ends_kept) = (self.is_kept(slots[from]), self.is_kept(slots[to]));
            let crossing = (starts_kept != ends_kept).then_some(if starts_kept { [from, to] } else { [to, from] });
            for [kept, removed] in starts_kept.then_some([from, from]).into_iter().chain(crossing) {
                let crossing = [slots[kept], slots[removed]];
                ring.push((self.vertex(crossing), weights[kept].lerp(weights[removed], self.share(crossing) as f32)));
            }
        }
        for corners in (2..ring.len()).map(|last| [ring[0], ring[last - 1], ring[last]]) {
            let origin = match origin {
                Origin::Skin(triangle, _) => Origin::Skin(triangle, corners.map(|corner| corner.1)),
                other => other,
            };
            self.faces.push(Face { corners: corners.map(|corner| corner.0), origin });
        }
    }

    /// Adds the `sides` of the cut face that lie in one polygon of a cell, whose `outline` is wound outward.
    fn trace(&self, outline: impl Iterator<Item = u32> + Clone, sides: &mut Vec<[Crossing; 2]>) {
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        for (from, to) in outline.clone().zip(outline.cycle().skip(1)) {
            match (self.is_kept(from), self.is_kept(to)) {
                (true, false) => exits.push([from, to]),
                (false, true) => entries.push([to, from]),
                _ => {}
            }
        }
        // All lie on one line, so any pairing outlines the same area.
        sides.extend(entries.into_iter().zip(exits).map(<[Crossing; 2]>::from));
    }

    /// Fills the outline of one cell.
    fn cap(&mut self, sides: &[[Crossing; 2]]) {
        let number = |crossing: Crossing| sides.iter().position(|side| side[0] == crossing).unwrap_or(0) as u32;
        for ring in loops(&mut sides.to_vec(), |side| side.map(number)).into_iter().flatten() {
            let place = |&[crossing, _]: &[Crossing; 2]| {
                let [from, to] = crossing.map(|slot| self.cells.places.position(slot));
                from.lerp(to, self.share(crossing))
            };
            for corners in triangulate(&ring.iter().map(place).collect::<Vec<_>>(), self.plane.1) {
                let corners = corners.map(|index| self.vertex(ring[index][0]));
                self.faces.push(Face { corners, origin: Origin::Section });
            }
        }
    }
}
