//! Turns a mesh as people save it into one that can be simulated, and says what that took.
//!
//! Exporters split vertices along UV seams and sharp edges, so a mesh taken on trust falls apart there. Repair
//! welds those, removes the faces that have no area or are there twice, and winds neighbours alike. UVs live on
//! face corners, so their seams survive. Edges with three or more faces and loose parts are kept, and listed.

mod faces;
mod orient;
mod weld;

use std::fmt;

use crate::Mesh;
use crate::adjacency::{count_pieces, edge_rings, ring_mates};
use crate::select::Selection;

/// Vertices closer than this share of the mesh's diagonal are one: about the rounding of a six-digit text file.
const WELD_SHARE: f64 = 1e-6;

/// Something that a mesh needed, or that its owner should know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// So many vertices were merged into another at the same place.
    Welded(usize),
    /// At so many of those places they differed in colour, and now have the mean.
    Blended(usize),
    /// So many vertices belong to no face, and were left out.
    Unused(usize),
    /// So many triangles had no area, and were removed.
    Degenerate(usize),
    /// So many triangles repeated another, and were removed.
    Duplicate(usize),
    /// So many triangles were turned over to wind like their neighbours.
    Flipped(usize),
    /// So many edges have more than two faces. They stay joined.
    NonManifold(usize),
    /// The mesh is in so many separate pieces. They stay separate.
    Loose(usize),
    /// So many vertices of cloth were moved a little, because their triangles were slivers.
    WidenedSlivers(usize),
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, count, one, many) = match *self {
            Self::Welded(count) => ("welded", count, "split vertex", "split vertices"),
            Self::Blended(count) => ("blended the colours at", count, "welded vertex", "welded vertices"),
            Self::Unused(count) => ("left out", count, "vertex that no face uses", "vertices that no face uses"),
            Self::Degenerate(count) => ("removed", count, "triangle of no area", "triangles of no area"),
            Self::Duplicate(count) => ("removed", count, "duplicate triangle", "duplicate triangles"),
            Self::Flipped(count) => ("turned over", count, "backward triangle", "backward triangles"),
            Self::NonManifold(count) => ("kept", count, "edge with over two faces", "edges with over two faces"),
            Self::Loose(count) => ("kept", count, "loose part", "loose parts"),
            Self::WidenedSlivers(count) => ("moved", count, "vertex to widen slivers", "vertices to widen slivers"),
        };
        write!(f, "{verb} {count} {}", if count == 1 { one } else { many })
    }
}

/// A mesh fit to simulate, and how it relates to the one it was made from.
#[derive(Clone, Debug)]
pub struct Repaired {
    /// Every vertex is used and every triangle has an area. It has no triangles if none of the input's had one.
    pub mesh: Mesh,
    /// For each vertex, the lowest input vertex that it stands for.
    pub source: Vec<u32>,
    /// For each input vertex, the vertex that stands for it, if any does.
    pub stand_in: Vec<Option<u32>>,
    /// What was done and found.
    pub repairs: Vec<Repair>,
    /// How many edges have only one face. A closed mesh has none.
    pub border_edges: usize,
}

/// Repairs a valid mesh, in time linear in its size. Without `weld`, vertices at one place stay apart.
#[must_use]
pub fn repair(input: &Mesh, weld: bool) -> Repaired {
    let (low, high) = input.bounds();
    let tolerance = WELD_SHARE * (high - low).length();
    let mut used = vec![false; input.positions.len()];
    input.triangles.iter().flatten().for_each(|&vertex| used[vertex as usize] = true);
    let representatives = if weld {
        weld::representatives(&input.positions, &used, low, tolerance)
    } else {
        (0..used.len() as u32).collect()
    };

    let mut kept = Selection::all(input);
    kept.triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = representatives[*vertex as usize]);
    let collapsed = faces::drop_collapsed(&mut kept);
    let duplicate = faces::drop_duplicates(&mut kept, used.len());
    let flat = faces::dissolve_flat(&mut kept, &input.positions, tolerance);

    let rings = edge_rings(used.len(), &kept.triangles);
    let sides = 0..rings.len() as u32;
    let border_edges = sides.clone().filter(|&side| rings[side as usize] == side).count();
    // A ring ascends, so it steps down exactly once.
    let crowded = sides.filter(|&side| rings[side as usize] < side && ring_mates(&rings, side).nth(1).is_some());
    let non_manifold = crowded.count();
    let flipped = orient::orient_consistently(&mut kept, &rings);

    let (mut mesh, source) = kept.into_mesh(input);
    let mut renumbered = vec![None; used.len()];
    (0..).zip(&source).for_each(|(new, &old)| renumbered[old as usize] = Some(new));
    let stand_in: Vec<_> = representatives.iter().map(|&representative| renumbered[representative as usize]).collect();

    let blended = weld::blend_colors(&input.colors, &stand_in, &mut mesh.colors);

    let pieces = count_pieces(mesh.positions.len(), &mesh.triangles);
    let found = [
        (
            Repair::Welded as fn(usize) -> Repair,
            (0..).zip(&representatives).filter(|&(vertex, &representative)| vertex != representative).count(),
        ),
        (Repair::Blended, blended),
        (Repair::Unused, used.iter().filter(|&&used| !used).count()),
        (Repair::Degenerate, collapsed + flat),
        (Repair::Duplicate, duplicate),
        (Repair::Flipped, flipped),
        (Repair::NonManifold, non_manifold),
        (Repair::Loose, if pieces > 1 { pieces } else { 0 }),
    ];
    let repairs = found.into_iter().filter(|&(_, count)| count > 0).map(|(kind, count)| kind(count)).collect();
    Repaired { mesh, source, stand_in, repairs, border_edges }
}

#[cfg(test)]
mod tests;
