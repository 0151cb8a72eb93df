//! The topology of the output: the artist's mesh, cut along the cracks.
//!
//! Each cell is a closed polyhedron, made of the *facets* that it shares with its neighbours and of *scraps*, which are
//! the parts of the mesh's triangles that lie in it. Where up to four cells have a corner at one *place*, each has its
//! own *slot* there. Slots at one place are one vertex as long as whole facets join them, so the two sides of a whole
//! facet cancel. What remains is always watertight: the mesh's surface, and the two *walls* of each broken facet. A
//! triangle of the mesh stays as it is until a crack reaches it.

use std::collections::VecDeque;

use glam::{DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::solid::cells::{Along, Cells, Corner, Scrap, ScrapCorner};
use slake_geometry::solid::polygon::{loops, triangulate};

use super::network::Network;
use crate::bodies::clay::appearance::{OutputTriangle, TriangleSource};

const NONE: u32 = u32::MAX;
/// A triangle with a longer side than this, in cells, is divided from the start, so that it can bend.
const MAX_SIDE: f64 = 3.0;
/// The pairs of the four slots that a place can have.
const PAIRS: [[usize; 2]; 6] = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];

#[derive(Default)]
pub(super) struct CrackedMesh {
    /// For each place and each pair of its slots, the number of whole facets that join them.
    joins: Vec<[u8; 6]>,
    /// Each slot's vertex, or `NONE` if it is hidden in the clay.
    vertices: Vec<u32>,
    /// Each vertex's lowest slot. The first vertices are the mesh's own.
    pub slots: Vec<u32>,
    /// For each cell, a vertex near it that was there at the start.
    nearest_originals: Vec<u32>,
    /// The number of vertices at the start.
    original_count: usize,
    /// Whether each triangle of the mesh is shown as its scraps.
    is_divided: Vec<bool>,
    /// Broken facets whose sides still share all their corners.
    shut: Vec<u32>,
    /// The triangles of the other broken facets. Each corner has its slot on either side.
    pub walls: Vec<[[u32; 2]; 3]>,
}

impl CrackedMesh {
    pub fn new(mesh: &Mesh, cells: &Cells, network: &Network) -> Self {
        let mut cracked = Self {
            joins: vec![[0; 6]; cells.places.positions.len()],
            vertices: vec![NONE; cells.places.slot_count()],
            is_divided: vec![false; mesh.triangles.len()],
            ..Self::default()
        };
        cells.facets.iter().flat_map(|facet| cells.outline(facet)).for_each(|corner| cracked.join(cells, corner, 1));
        (0..mesh.positions.len() as u32).for_each(|place| cracked.reveal(cells, place));
        cracked.original_count = cracked.slots.len();
        cracked.nearest_originals = cracked.find_nearest_originals(cells, network);
        for triangle in 0..mesh.triangles.len() {
            let [a, b, c] = mesh.corners(triangle);
            if a.distance(b).max(b.distance(c)).max(c.distance(a)) > MAX_SIDE {
                cracked.divide(cells, triangle as u32);
            }
        }
        cracked
    }

    fn find_nearest_originals(&self, cells: &Cells, network: &Network) -> Vec<u32> {
        let mut nearest_originals = vec![NONE; network.cell_count()];
        let mut queue: VecDeque<_> = self.slots.iter().map(|&slot| cells.places.cell(slot)).zip(0..).collect();
        while let Some((cell, vertex)) = queue.pop_front() {
            if let Some(original @ &mut NONE) = nearest_originals.get_mut(cell as usize) {
                *original = vertex;
                queue.extend(network.neighbors_of(cell as usize).iter().map(|neighbor| (neighbor.other, vertex)));
            }
        }
        nearest_originals.into_iter().map(|original| if original == NONE { 0 } else { original }).collect()
    }

    fn join(&mut self, cells: &Cells, &Corner { slots: [a, b], .. }: &Corner, change: i8) {
        let place = cells.places.of(a);
        let pair = [a.min(b), a.max(b)].map(|slot| (slot - cells.places.slots(place).start) as usize);
        for (count, _) in self.joins[place as usize].iter_mut().zip(PAIRS).filter(|(_, it)| *it == pair) {
            *count = count.wrapping_add_signed(change);
        }
    }

    /// For each slot at a place, the lowest that it is joined to.
    fn leaders(&self, cells: &Cells, place: u32) -> [u32; 4] {
        let mut leaders = [0, 1, 2, 3].map(|index| cells.places.slots(place).start + index);
        for ([a, b], _) in PAIRS.into_iter().zip(self.joins[place as usize]).filter(|(_, count)| *count > 0) {
            let (low, high) = (leaders[a].min(leaders[b]), leaders[a].max(leaders[b]));
            leaders = leaders.map(|leader| if leader == high { low } else { leader });
        }
        leaders
    }

    /// The lowest slot that is one vertex with `slot`.
    pub fn leader(&self, cells: &Cells, slot: u32) -> u32 {
        let place = cells.places.of(slot);
        self.leaders(cells, place)[(slot - cells.places.slots(place).start) as usize]
    }

    /// Whether a facet's two sides have come apart at this corner.
    pub fn is_split(&self, cells: &Cells, corner: &Corner) -> bool {
        self.leader(cells, corner.slots[0]) != self.leader(cells, corner.slots[1])
    }

    /// Gives each group of joined slots at a place a vertex of its own.
    fn reveal(&mut self, cells: &Cells, place: u32) {
        for (slot, leader) in cells.places.slots(place).zip(self.leaders(cells, place)) {
            if slot == leader && self.slots.get(self.vertices[slot as usize] as usize) != Some(&slot) {
                self.vertices[slot as usize] = self.slots.len() as u32;
                self.slots.push(slot);
            }
            self.vertices[slot as usize] = self.vertices[leader as usize];
        }
    }

    fn divide(&mut self, cells: &Cells, triangle: u32) {
        if !std::mem::replace(&mut self.is_divided[triangle as usize], true) {
            for corner in cells.scraps_of(triangle).flat_map(|scrap| cells.scrap_outline(scrap)) {
                self.reveal(cells, cells.places.of(corner.slot));
            }
        }
    }

    /// Cuts along the facets that broke in one frame.
    pub fn cut(&mut self, cells: &Cells, broken: impl Iterator<Item = u32>) {
        let outline = |facet: u32| cells.outline(&cells.facets[facet as usize]);
        let mut shut = std::mem::take(&mut self.shut);
        for facet in broken {
            outline(facet).iter().for_each(|corner| self.join(cells, corner, -1));
            shut.push(facet);
        }
        shut.retain(|&facet| {
            let split = outline(facet).iter().position(|corner| self.is_split(cells, corner));
            split.inspect(|&split| self.open(cells, facet, split)).is_none()
        });
        self.shut = shut;
    }

    /// Adds the walls of a facet whose corner at index `split` has come apart.
    fn open(&mut self, cells: &Cells, facet: u32, split: usize) {
        let facet = &cells.facets[facet as usize];
        let mut outline = cells.outline(facet).to_vec();
        outline.rotate_left(split);
        for corner in &outline {
            self.reveal(cells, cells.places.of(corner.slots[0]));
            if let Along::Skin(triangle) = corner.along {
                self.divide(cells, triangle);
            }
        }
        // In a fan from the split corner, no triangle of one wall is also one of the other.
        let points: Vec<DVec3> = outline.iter().map(|corner| cells.places.position(corner.slots[0])).collect();
        let fan: Vec<[usize; 3]> = (2..points.len()).map(|last| [0, last - 1, last]).collect();
        let is_upright =
            |&[a, b, c]: &[usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]).dot(facet.normal) > 1e-12;
        let triangles = if fan.iter().all(is_upright) { fan } else { triangulate(&points, facet.normal) };
        self.walls.extend(triangles.into_iter().map(|corners| corners.map(|index| outline[index].slots)));
    }

    /// For each vertex, one of the mesh's own that lies near it. The two lips of a crack have the same.
    pub fn parents(&self, cells: &Cells) -> impl Iterator<Item = u32> {
        (0..).zip(&self.slots).map(|(vertex, &slot)| {
            let first_here = cells.places.slots(cells.places.of(slot)).start;
            let is_first = (vertex as usize) < self.original_count;
            if is_first { vertex } else { self.nearest_originals[cells.places.cell(first_here) as usize] }
        })
    }

    /// The triangles of the mesh's surface, and then those of the walls.
    pub fn triangles(&self, mesh: &Mesh, cells: &Cells) -> Vec<OutputTriangle> {
        let mut triangles = Vec::with_capacity(mesh.triangles.len() + 2 * self.walls.len());
        for (triangle, &corners) in (0..).zip(&mesh.triangles) {
            let is_new = |corner: &ScrapCorner| {
                (self.original_count..NONE as usize).contains(&(self.vertices[corner.slot as usize] as usize))
            };
            if self.is_divided[triangle as usize] {
                let scraps = cells.scraps_of(triangle).flat_map(|scrap| scrap_triangles(cells, scrap));
                triangles.extend(scraps.map(|part| self.renumbered(part)));
            } else if cells.scraps_of(triangle).flat_map(|scrap| cells.scrap_outline(scrap)).any(is_new) {
                triangles.extend(self.stitch(cells, triangle).map(|part| self.renumbered(part)));
            } else {
                triangles.push(OutputTriangle { corners, source: TriangleSource::Mesh(triangle, Vec3::AXES) });
            }
        }
        triangles.extend(self.walls.iter().flat_map(wall_triangles).map(|part| self.renumbered(part)));
        triangles
    }

    fn renumbered(&self, part: OutputTriangle) -> OutputTriangle {
        OutputTriangle { corners: part.corners.map(|slot| self.vertices[slot as usize]), ..part }
    }

    /// Triangulates an undivided triangle on whose sides a divided neighbour has put vertices. Corners are slots.
    fn stitch(&self, cells: &Cells, triangle: u32) -> impl Iterator<Item = OutputTriangle> {
        let ends = |side: &[ScrapCorner; 2]| side.map(|corner| cells.places.of(corner.slot));
        let outlines = cells.scraps_of(triangle).map(|scrap| cells.scrap_outline(scrap));
        let sides: Vec<_> = outlines.flat_map(|it| (0..it.len()).map(|at| [it[at], it[(at + 1) % it.len()]])).collect();
        let is_border = |side: &[ScrapCorner; 2]| !sides.iter().any(|other| ends(other) == ends(&[side[1], side[0]]));
        let mut border: Vec<_> = sides.iter().copied().filter(is_border).collect();
        let ring = loops(&mut border, ends).into_iter().flatten().flatten().map(|side| side[0]);
        let ring: Vec<ScrapCorner> = ring.filter(|corner| self.vertices[corner.slot as usize] != NONE).collect();
        let flat: Vec<DVec3> = ring.iter().map(|corner| corner.weights.with_z(0.0).as_dvec3()).collect();
        triangulate(&flat, DVec3::Z).into_iter().map(move |corners| part_of(triangle, corners.map(|index| ring[index])))
    }
}

fn part_of(triangle: u32, corners: [ScrapCorner; 3]) -> OutputTriangle {
    let source = TriangleSource::Mesh(triangle, corners.map(|it| it.weights));
    OutputTriangle { corners: corners.map(|it| it.slot), source }
}

/// The triangles of a scrap. Their corners are slots.
pub(super) fn scrap_triangles(cells: &Cells, scrap: &Scrap) -> impl Iterator<Item = OutputTriangle> {
    let outline = cells.scrap_outline(scrap);
    outline[1..].windows(2).map(|pair| part_of(scrap.triangle, [outline[0], pair[0], pair[1]]))
}

/// Both sides of a facet's triangle. Their corners are slots.
pub(super) fn wall_triangles(&[a, b, c]: &[[u32; 2]; 3]) -> [OutputTriangle; 2] {
    [[a[0], b[0], c[0]], [a[1], c[1], b[1]]]
        .map(|corners| OutputTriangle { corners, source: TriangleSource::CrackWall })
}
