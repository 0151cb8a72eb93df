//! The edges of the Voronoi cells within a solid: across its skin, and through its inside.
//!
//! A place is known by what meets there, never by its position, so neighbours agree on it exactly. Rounding can still
//! make two cells disagree on whether there is such a place. That is very rare, and yields `None`.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::delaunay::{Delaunay, NONE};
use super::{Along, Places, Scrap, ScrapCorner};
use crate::Mesh;

/// A side of the facet between two seeds' cells. It runs anticlockwise as seen from the second, higher, seed.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub seeds: [u32; 2],
    pub ends: [u32; 2],
    pub along: Along,
}

/// Where the line between three cells passes through the skin.
#[derive(Clone, Copy)]
struct Piercing {
    place: u32,
    /// What the winding number gains there, in the direction of [`Outline::way`].
    gain: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meeting {
    /// The mesh's edge between two vertices, and two cells.
    OnEdge([u32; 2], [u32; 2]),
    /// A triangle, and three cells.
    InTriangle(u32, [u32; 3]),
}

/// What bounds a part of a triangle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    /// Its own side, from this corner to the next.
    Side(usize),
    /// This seed's cell.
    Cell(u32),
}

pub(super) struct Outline<'a> {
    mesh: &'a Mesh,
    delaunay: &'a Delaunay,
    /// Their slots name seeds, for now.
    pub places: Places,
    pub scraps: Vec<Scrap>,
    pub scrap_corners: Vec<ScrapCorner>,
    pub sides: Vec<Side>,
    pub edge_count: u32,
    meetings: FxHashMap<Meeting, u32>,
    piercings: FxHashMap<[u32; 3], Vec<Piercing>>,
}

fn sorted<const N: usize>(mut numbers: [u32; N]) -> [u32; N] {
    numbers.sort_unstable();
    numbers
}

impl<'a> Outline<'a> {
    pub fn new(mesh: &'a Mesh, delaunay: &'a Delaunay) -> Option<Self> {
        let (mut places, mut home) = (Places::default(), 0);
        for &position in &mesh.positions {
            home = delaunay.nearest(position, home);
            places.add(position, &[home]);
        }
        let (scraps, scrap_corners, sides, meetings, piercings) = Default::default();
        let mut outline =
            Self { mesh, delaunay, places, scraps, scrap_corners, sides, edge_count: 0, meetings, piercings };
        outline.share_out_skin()?;
        outline.add_inner_edges()?;
        Some(outline)
    }

    /// Spreads over each triangle from cell to cell.
    fn share_out_skin(&mut self) -> Option<()> {
        let (mut last_met, mut waiting) = (vec![NONE; self.delaunay.seeds.len()], Vec::new());
        for (triangle, vertices) in (0..).zip(&self.mesh.triangles) {
            waiting.push(self.places.cell(self.places.slots(vertices[0]).start));
            while let Some(seed) = waiting.pop() {
                if std::mem::replace(&mut last_met[seed as usize], triangle) != triangle {
                    let ring = self.clip(triangle, seed);
                    self.add_scrap(triangle, seed, &ring)?;
                    waiting.extend(
                        ring.iter().filter_map(|it| if let Bound::Cell(next) = it.1 { Some(next) } else { None }),
                    );
                }
            }
        }
        Some(())
    }

    /// The part of a triangle in a seed's cell: each corner's barycentric weights, and what bounds the side after it
    /// (Sutherland and Hodgman, "Reentrant Polygon Clipping", 1974).
    fn clip(&self, triangle: u32, seed: u32) -> Vec<(DVec3, Bound)> {
        let (corners, own) = (self.mesh.corners(triangle as usize), self.delaunay.seeds[seed as usize]);
        let mut ring: Vec<_> = (0..3).map(|corner| (DVec3::AXES[corner], Bound::Side(corner))).collect();
        for &neighbour in &self.delaunay.neighbours[seed as usize] {
            let other = self.delaunay.seeds[neighbour as usize];
            let beyond = DVec3::from(corners.map(|corner| (corner - own.midpoint(other)).dot(other - own)));
            if ring.iter().all(|(weights, _)| weights.dot(beyond) <= 0.0) {
                continue;
            }
            let mut kept = Vec::with_capacity(ring.len() + 1);
            for (&(from, bound), &(to, _)) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                let (start, end) = (from.dot(beyond), to.dot(beyond));
                kept.extend((start <= 0.0).then_some((from, bound)));
                if (start <= 0.0) != (end <= 0.0) {
                    let bound = if start <= 0.0 { Bound::Cell(neighbour) } else { bound };
                    kept.push((from.lerp(to, start / (start - end)), bound));
                }
            }
            ring = kept;
        }
        ring
    }

    fn add_scrap(&mut self, triangle: u32, seed: u32, ring: &[(DVec3, Bound)]) -> Option<()> {
        let first = self.scrap_corners.len();
        for (index, &(weights, after)) in ring.iter().enumerate() {
            let before = ring[(index + ring.len() - 1) % ring.len()].1;
            let place = self.place_on_skin(triangle, seed, [before, after], weights);
            let weights: Vec3 = weights.as_vec3();
            self.scrap_corners.push(ScrapCorner { slot: self.places.slot(place, seed)?, weights });
        }
        let place = |index: usize| self.places.of(self.scrap_corners[first + index % ring.len()].slot);
        for (index, &(_, bound)) in ring.iter().enumerate() {
            if let Bound::Cell(other) = bound
                && other > seed
            {
                let ends = [place(index + 1), place(index)];
                self.sides.push(Side { seeds: [seed, other], ends, along: Along::Skin(triangle) });
            }
        }
        self.scraps.push(Scrap { triangle, corners: first as u32..self.scrap_corners.len() as u32 });
        (ring.len() > 2).then_some(())
    }

    /// The place in a seed's cell where two `bounds` meet, the first of which leads there.
    fn place_on_skin(&mut self, triangle: u32, seed: u32, bounds: [Bound; 2], weights: DVec3) -> u32 {
        let vertices = self.mesh.triangles[triangle as usize];
        let meeting = match bounds {
            [Bound::Side(_), Bound::Side(corner)] => return vertices[corner],
            [Bound::Side(side), Bound::Cell(other)] | [Bound::Cell(other), Bound::Side(side)] => {
                Meeting::OnEdge(sorted([vertices[side], vertices[(side + 1) % 3]]), sorted([seed, other]))
            }
            [Bound::Cell(one), Bound::Cell(other)] => Meeting::InTriangle(triangle, sorted([seed, one, other])),
        };
        if let Some(&place) = self.meetings.get(&meeting) {
            return place;
        }
        let [a, b, c] = self.mesh.corners(triangle as usize);
        let position = a + (b - a) * weights.y + (c - a) * weights.z;
        let place = match meeting {
            Meeting::OnEdge(_, seeds) => self.places.add(position, &seeds),
            Meeting::InTriangle(_, seeds) => {
                let place = self.places.add(position, &seeds);
                let gain = if (b - a).cross(c - a).dot(self.way(seeds)) < 0.0 { 1 } else { -1 };
                self.piercings.entry(seeds).or_default().push(Piercing { place, gain });
                place
            }
        };
        self.meetings.insert(meeting, place);
        place
    }

    /// The direction of the line between three cells, round which they lie anticlockwise.
    fn way(&self, seeds: [u32; 3]) -> DVec3 {
        let [a, b, c] = seeds.map(|seed| self.delaunay.seeds[seed as usize]);
        (b - a).cross(c - a)
    }

    /// Walks along all lines between three cells, from outside, and counts the passes through the skin.
    fn add_inner_edges(&mut self) -> Option<()> {
        let Delaunay { tetrahedra, seeds: points, .. } = self.delaunay;
        let outside = tetrahedra.iter().position(|it| it.seeds.iter().any(|&seed| self.delaunay.is_ghost(seed)))?;
        // Of each tetrahedron that has been reached: the winding number at its circumcentre, and the place there.
        let mut reached: Vec<Option<(i32, u32)>> = vec![None; tetrahedra.len()];
        reached[outside] = Some((0, NONE));
        let mut waiting = vec![outside as u32];
        while let Some(here) = waiting.pop() {
            let (tetrahedron, (winding, place)) = (tetrahedra[here as usize], reached[here as usize]?);
            for (face, &there) in tetrahedron.across.iter().enumerate().filter(|(_, there)| **there != NONE) {
                let seeds = sorted([1, 2, 3].map(|shift| tetrahedron.seeds[(face + shift) % 4]));
                let way = self.way(seeds);
                let is_forward = way.dot(points[tetrahedron.seeds[face] as usize] - points[seeds[0] as usize]) < 0.0;
                let mut piercings = self.piercings.get(&seeds).cloned().unwrap_or_default();
                let gain: i32 = piercings.iter().map(|piercing| piercing.gain).sum();
                let expected = if is_forward { winding + gain } else { winding - gain };
                let (found, end) = *reached[there as usize].get_or_insert_with(|| {
                    waiting.push(there);
                    let add = || self.places.add(self.delaunay.circumcenter(there), &tetrahedra[there as usize].seeds);
                    (expected, (expected != 0).then(add).unwrap_or(NONE))
                });
                if found != expected {
                    return None;
                } else if is_forward {
                    let along = |piercing: &Piercing| self.places.positions[piercing.place as usize].dot(way);
                    piercings.sort_by(|a, b| along(a).total_cmp(&along(b)));
                    let (mut winding, mut from) = (winding, place);
                    for Piercing { place: to, gain } in piercings.into_iter().chain([Piercing { place: end, gain: 0 }])
                    {
                        self.add_edge(seeds, [from, to], winding);
                        (winding, from) = (winding + gain, to);
                    }
                }
            }
        }
        Some(())
    }

    /// Adds a stretch of the line between three cells to their three facets, once for each shell that it is in.
    fn add_edge(&mut self, [a, b, c]: [u32; 3], [from, to]: [u32; 2], winding: i32) {
        let (ends, back) = if winding > 0 { ([from, to], [to, from]) } else { ([to, from], [from, to]) };
        for _ in 0..winding.abs() {
            let along = Along::Edge(self.edge_count);
            let sides = [([a, b], ends), ([b, c], ends), ([a, c], back)];
            self.sides.extend(sides.map(|(seeds, ends)| Side { seeds, ends, along }));
            self.edge_count += 1;
        }
    }
}
