//! The cases of marching cubes (Lorensen and Cline 1987), worked out from one rule.
//!
//! On each face of a cube, a line cuts off each run of solid corners. Two cubes draw the same lines on the face that
//! they share, so the surface is closed. The lines link up into loops, which are its polygons.

use std::sync::LazyLock;

/// An edge of a cube that leads from a solid corner to an empty one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Edge {
    /// The solid corner's number.
    pub corner: usize,
    /// An index into `DIRECTIONS`.
    pub side: usize,
}

/// The loops, wound outward, for each set of solid corners.
pub(super) static CASES: LazyLock<Vec<Vec<Vec<Edge>>>> = LazyLock::new(|| (0..256).map(loops).collect());

fn loops(solid: usize) -> Vec<Vec<Edge>> {
    let is_solid = |corner: usize| solid >> corner & 1 == 1;
    let edge = |corner: usize, empty: usize| Edge {
        corner,
        side: 2 * (corner ^ empty).ilog2() as usize + usize::from(empty > corner),
    };
    let mut lines = Vec::new();
    for axis in 0..3 {
        let [out, u, v] = [0, 1, 2].map(|turn| 1 << ((axis + turn) % 3));
        // Each face's corners, anticlockwise from outside.
        for face in [[0, v, u + v, u], [out, out + u, out + u + v, out + v]] {
            let at = |step: usize| face[step % 4];
            for before in (0..4).filter(|&step| !is_solid(at(step)) && is_solid(at(step + 1))) {
                let after = (before + 2..).find(|&step| !is_solid(at(step))).expect("the face has an empty corner");
                lines.push((edge(at(before + 1), at(before)), edge(at(after - 1), at(after))));
            }
        }
    }
    let mut loops = Vec::new();
    while let Some((first, mut next)) = lines.pop() {
        let mut edges = vec![first];
        while let Some(line) = lines.iter().position(|line| line.0 == next) {
            edges.push(next);
            next = lines.swap_remove(line).1;
        }
        loops.push(edges);
    }
    loops
}
