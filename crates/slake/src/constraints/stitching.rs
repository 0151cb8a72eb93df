//! The seams of a garment whose panels lie together but are not joined, as clothing programs export them.
//!
//! The layers of a pleat are all sewn. A border is also sewn to a seam of the UVs, and a seam is followed into a panel
//! for as long as two rows of vertices lie together, as in a tuck.

use slake_geometry::Mesh;
use slake_geometry::panels::BorderMatch;

use super::seams::{Seam, Stitch};
use crate::report::BodyId;

/// Two borders whose vertices all lay exactly on each other's edges could not bend. So the stitches of the second have
/// this much play, as a share of their edge's length: it lets a seam turn by some degrees at each vertex.
const PLAY: f64 = 0.03;

/// The seam that sews the `matches` of a body's `mesh`. Also returns which vertices are sewn.
pub(crate) fn stitch(body: BodyId, mesh: &Mesh, matches: &[BorderMatch]) -> (Seam, Vec<bool>) {
    let (vertex, mut sewn) =
        (|corner: u32| mesh.triangles.as_flattened()[corner as usize], vec![false; mesh.positions.len()]);
    let (mut stitches, mut exact) = (Vec::new(), rustc_hash::FxHashSet::default());
    for &BorderMatch { corner, edge, share, .. } in matches {
        let (own, [a, b]) = (vertex(corner), edge.map(vertex));
        let is_between = 0.0 < share && share < 1.0;
        let has_play = is_between && (exact.contains(&[a, own]) || exact.contains(&[b, own]));
        if !has_play {
            let ends = [(a, share < 1.0), (b, share > 0.0)].into_iter().filter(|end| end.1);
            if !is_between && ends.clone().all(|(end, _)| exact.contains(&[end, own])) {
                continue;
            }
            exact.extend(ends.map(|(end, _)| [own, end]));
        }
        [(own, true), (a, share < 1.0), (b, share > 0.0)].iter().for_each(|&(vertex, is)| sewn[vertex as usize] |= is);
        let width = mesh.positions[a as usize].distance(mesh.positions[b as usize]);
        let slack = if has_play { PLAY * width } else { 0.0 };
        stitches.push(Stitch { slack: slack as f32, ..Stitch::to_edge(corner, edge, share as f32, width as f32) });
    }
    (Seam::new([body; 2], None, stitches, f32::INFINITY), sewn)
}
