//! Splitting triangles until no edge is longer than a given length.
//!
//! The longest edge of all is halved, again and again (Rivara 1984, *Algorithms for refining triangular grids suitable
//! for adaptive and multigrid techniques*). Halving alone would keep every sliver of a fan-cut polygon. So wherever
//! the surface is flat and has no seam, edges are also flipped until it is a Delaunay triangulation (Lawson 1977).
//! Neither changes the shape.

use std::collections::BinaryHeap;

use glam::DVec3;

use crate::adjacency::{edge_rings, ends, next, previous, ring_mates};
use crate::select::Selection;
use crate::{MAX_TRIANGLES, Mesh};

/// About how many triangles a square of one edge length becomes.
const TRIANGLES_PER_SQUARE: f64 = 6.0;
/// Borders, creases and seams are halved before flat edges that are up to this much longer. Flips then often make
/// those short enough, with no vertex wedged in beside the fixed edge.
const FIXED_FIRST: f64 = 1.5;
/// Two triangles are flat if neither leaves the other's plane by more than this share of their shared edge.
const FLAT: f64 = 1e-5;
/// An edge is flipped only if that gains more than this share, so that rounding cannot flip it back.
const GAIN: f64 = 1e-6;
/// Flips allowed for each triangle. An ordinary mesh needs two or three; the limit ends any cycle in a warped one.
const FLIPS: usize = 100;

/// A finer mesh of the same shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Refined {
    /// The original vertices keep their indices.
    pub mesh: Mesh,
    /// With n original vertices, vertex `n + i` is the midpoint of `blends[i]`, which are both lower.
    pub blends: Vec<[u32; 2]>,
}

/// The result would have more than [`MAX_TRIANGLES`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TooFine {
    /// About how many it would have.
    pub triangles: u64,
}

/// Splits a repaired mesh until no edge is longer than `edge_length`, which is in the mesh's unit.
///
/// # Errors
/// If the result would be too large, as it is for a length that is not positive. Nothing large is allocated first.
pub fn refine(mesh: &Mesh, edge_length: f64) -> Result<Refined, TooFine> {
    let expected = refined_triangles(mesh, edge_length.max(0.0));
    let too_fine = || TooFine { triangles: (expected as u64).max(MAX_TRIANGLES as u64 + 1) };
    if expected > MAX_TRIANGLES as f64 {
        return Err(too_fine());
    }
    let mut work = Refiner {
        faces: Selection::all(mesh),
        positions: mesh.positions.clone(),
        rings: edge_rings(mesh.positions.len(), &mesh.triangles),
        kinds: mesh.kinds(),
        blends: Vec::new(),
        too_long: BinaryHeap::new(),
        edge_length,
        flips: 0,
    };
    (0..mesh.triangles.len() as u32).for_each(|triangle| work.enqueue(triangle));
    if work.too_long.is_empty() {
        return Ok(Refined { mesh: mesh.clone(), blends: Vec::new() });
    }
    work.relax((0..work.rings.len() as u32).collect());
    while let Some(entry @ (_, side)) = work.too_long.pop() {
        if work.faces.triangles.len() > MAX_TRIANGLES {
            return Err(too_fine());
        }
        match work.most_urgent(side / 3) {
            Some(now) if now == entry => work.halve(side),
            now => work.too_long.extend(now),
        }
    }
    let mut grown = Mesh { positions: work.positions, ..mesh.clone() };
    blend(&mut grown.colors, &work.blends, glam::Vec3::midpoint);
    grown.attributes.iter_mut().for_each(|attribute| blend(&mut attribute.values, &work.blends, f32::midpoint));
    Ok(Refined { mesh: work.faces.into_mesh(&grown).0, blends: work.blends })
}

/// Roughly how many triangles [`refine`] gives: so many for the area, and so many for a very thin one's length.
#[must_use]
pub fn refined_triangles(mesh: &Mesh, length: f64) -> f64 {
    let pieces = |[a, b, c]: [DVec3; 3]| {
        let squares = (b - a).cross(c - a).length() / 2.0 / length / length;
        (TRIANGLES_PER_SQUARE * squares).max((a.distance(b) + b.distance(c) + c.distance(a)) / length - 2.0).max(1.0)
    };
    (0..mesh.triangles.len()).map(|triangle| pieces(mesh.corners(triangle))).sum()
}

/// Extends a list of values on the vertices to the new ones, unless it is empty.
fn blend<T: Copy>(values: &mut Vec<T>, blends: &[[u32; 2]], midpoint: impl Fn(T, T) -> T) {
    if !values.is_empty() {
        blends.iter().for_each(|&[a, b]| values.push(midpoint(values[a as usize], values[b as usize])));
    }
}

struct Refiner {
    faces: Selection,
    positions: Vec<DVec3>,
    /// For each side, the next on the same edge.
    rings: Vec<u32>,
    /// Of each triangle; see [`Mesh::kinds`].
    kinds: Vec<u64>,
    blends: Vec<[u32; 2]>,
    /// See [`Self::most_urgent`]. Entries for triangles that have since changed remain.
    too_long: BinaryHeap<(u64, u32)>,
    edge_length: f64,
    flips: usize,
}

impl Refiner {
    fn point(&self, corner: u32) -> DVec3 {
        self.positions[self.faces.triangles.as_flattened()[corner as usize] as usize]
    }

    /// The triangle's side that most needs halving, after the bits of its urgency; `None` if all are short enough.
    fn most_urgent(&self, triangle: u32) -> Option<(u64, u32)> {
        let sides =
            (3 * triangle..3 * triangle + 3).map(|side| (self.point(side).distance(self.point(next(side))), side));
        let urgency = |length: f64, side| if self.flat_twin(side).is_some() { length } else { length * FIXED_FIRST };
        sides
            .filter(|&(length, _)| length > self.edge_length)
            .map(|(length, side)| (urgency(length, side).to_bits(), side))
            .max()
    }

    fn enqueue(&mut self, triangle: u32) {
        self.too_long.extend(self.most_urgent(triangle));
    }

    fn join(&mut self, sides: &[u32]) {
        sides.iter().zip(sides.iter().cycle().skip(1)).for_each(|(&side, &after)| self.rings[side as usize] = after);
    }

    /// Puts side `to` in the place that side `from` has on its edge.
    fn replace(&mut self, from: u32, to: u32) {
        let before = ring_mates(&self.rings, from).last();
        self.rings[to as usize] = before.map_or(to, |_| self.rings[from as usize]);
        before.into_iter().for_each(|before| self.rings[before as usize] = to);
    }

    /// Splits every triangle on the edge of `side` at its middle.
    fn halve(&mut self, side: u32) {
        let ([a, b], middle) = (ends(&self.faces.triangles, side), self.positions.len() as u32);
        self.positions.push(self.point(side).midpoint(self.point(next(side))));
        self.blends.push([a, b]);
        let (mut halves, mut outer) = ([Vec::new(), Vec::new()], Vec::new());
        for old in ring_mates(&self.rings, side).chain([side]).collect::<Vec<_>>() {
            let backwards = usize::from(ends(&self.faces.triangles, old)[0] == b);
            let new = 3 * self.faces.split(old as usize / 3, old as usize % 3, middle, 0.5) as u32 + old % 3;
            self.kinds.push(self.kinds[old as usize / 3]);
            self.rings.extend([0; 3]);
            self.replace(next(old), next(new));
            self.join(&[next(old), previous(new)]);
            halves[backwards].push(old);
            halves[1 - backwards].push(new);
            outer.extend([previous(old), next(new)]);
        }
        halves.iter().for_each(|half| self.join(half));
        outer.iter().for_each(|side| self.enqueue(side / 3));
        self.relax(outer);
    }

    /// The edge's start and end, and the corners across from it on the sides of `side` and of `twin`.
    fn quad(&self, side: u32, twin: u32) -> [DVec3; 4] {
        [side, twin, previous(side), previous(twin)].map(|corner| self.point(corner))
    }

    /// The other side of the edge, if flipping it would change neither shape nor attributes.
    fn flat_twin(&self, side: u32) -> Option<u32> {
        let twin = self.rings[side as usize];
        let [a, b] = ends(&self.faces.triangles, side);
        let plain = self.rings[twin as usize] == side
            && ends(&self.faces.triangles, twin) == [b, a]
            && self.kinds[side as usize / 3] == self.kinds[twin as usize / 3]
            && [self.faces.uv(side), self.faces.uv(next(side))] == [self.faces.uv(next(twin)), self.faces.uv(twin)];
        let [a, b, c, d] = plain.then(|| self.quad(side, twin))?;
        let (first, second) = ((b - a).cross(c - a), (d - a).cross(b - a));
        let level = first.dot(d - a).abs() <= FLAT * a.distance(b) * first.length().max(second.length());
        (level && first.dot(second) > 0.0).then_some(twin)
    }

    /// Whether the angles across from an edge add up to over a half turn: their cotangents then add up to below 0.
    fn is_worth_flipping(&self, side: u32, twin: u32) -> bool {
        let [a, b, c, d] = self.quad(side, twin);
        let [at_c, at_d] = [c, d].map(|apex| (a - apex).dot(b - apex) / (a - apex).cross(b - apex).length());
        at_c + at_d < -GAIN * (1.0 + at_c.abs() + at_d.abs())
    }

    /// Flips the `doubtful` sides where that is worth it, and those that this makes doubtful.
    fn relax(&mut self, mut doubtful: Vec<u32>) {
        while let Some(side) = doubtful.pop().filter(|_| self.flips < FLIPS * self.faces.triangles.len()) {
            let Some(twin) = self.flat_twin(side).filter(|&twin| self.is_worth_flipping(side, twin)) else { continue };
            self.flips += 1;
            self.faces.copy_corner(previous(twin), next(side));
            self.faces.copy_corner(previous(side), next(twin));
            self.replace(next(twin), side);
            self.replace(next(side), twin);
            self.join(&[next(side), next(twin)]);
            doubtful.extend([side, previous(side), twin, previous(twin)]);
            self.enqueue(side / 3);
            self.enqueue(twin / 3);
        }
    }
}

#[cfg(test)]
mod tests;
