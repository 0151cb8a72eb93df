//! Makes one vertex of the ends of each thread, once a pattern has been [sewn](super::fitting).
//!
//! A tight seam still gapes a little. Its middle then lies inside the body, or so near that its triangles cut the skin, and
//! tension would draw cloth that starts so right through. So each new vertex is lifted until its triangles are clear.

use glam::{DMat3, DVec3};
use slake_geometry::adjacency::{Buckets, next, previous};
use slake_geometry::{Mesh, Nearest, TriangleTree};

use crate::bodies::cloth::PatternPieces;

/// A vertex is lifted in up to so many steps of this share of an edge, and its seam is gone over so many times.
const LIFTS: (u32, f64) = (25, 0.02);
const SWEEPS: usize = 3;
/// A triangle is tested along so many lines from one corner.
const LINES: u32 = 7;

/// Where some `ends` meet in m, and the direction that leads away from the nearest of the `obstacles`. That is their
/// middle, but no nearer to it than they are.
fn meeting_place(ends: &[DVec3], obstacles: &[(TriangleTree, Mesh)]) -> [DVec3; 2] {
    let mean = |of: &dyn Fn(DVec3) -> DVec3| ends.iter().map(|&end| of(end)).sum::<DVec3>() / ends.len() as f64;
    let rise = |place: DVec3| {
        let rises = obstacles.iter().filter_map(|(tree, mesh)| {
            let Nearest { triangle, weights, .. } = tree.nearest(place)?;
            let [a, b, c] = mesh.corners(triangle as usize);
            Some(place - DMat3::from_cols(a, b, c) * weights)
        });
        rises.min_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default()
    };
    let (middle, up) = (mean(&|end| end), mean(&rise).normalize_or_zero());
    let lack = ends.iter().map(|&end| rise(end).length()).fold(f64::INFINITY, f64::min) - rise(middle).dot(up);
    [middle + up * lack.clamp(0.0, ends.iter().map(|end| end.distance(middle)).fold(0.0, f64::max)), up]
}

/// Where the [joined](PatternPieces::joined_vertices) vertices of some `pieces` lie, if the panels' own are in these
/// `places` round some `obstacles`. All are in m, as are the ways that `is_blocked` tells of.
pub(super) fn weld(
    pieces: &PatternPieces,
    places: &[DVec3],
    obstacles: Vec<Mesh>,
    is_blocked: impl Fn([DVec3; 2]) -> bool,
) -> Vec<DVec3> {
    let obstacles =
        Vec::from_iter(obstacles.into_iter().map(|it| (TriangleTree::new(&it.positions, &it.triangles), it)));
    let (labels, count) = pieces.joined_vertices();
    let members = Buckets::new(count, labels.iter().copied());
    let ends = |vertex: u32| Vec::from_iter(members.get(vertex).iter().map(|&end| places[end as usize]));
    let mut joined = Vec::from_iter((0..count as u32).map(|vertex| places[members.get(vertex)[0] as usize]));
    let sewn = (0..count as u32).filter(|&vertex| members.get(vertex).len() > 1);
    let sewn = Vec::from_iter(sewn.map(|vertex| (vertex, meeting_place(&ends(vertex), &obstacles))));
    sewn.iter().for_each(|&(vertex, [place, _])| joined[vertex as usize] = place);

    let corners = Vec::from_iter(pieces.cut.mesh.triangles.as_flattened().iter().map(|&it| labels[it as usize]));
    let fans = Buckets::new(count, corners.iter().copied());
    for &(vertex, [lowest, up]) in std::iter::repeat_n(&sewn, SWEEPS).flatten() {
        let rim = fans.get(vertex).iter().flat_map(|&corner| {
            let [a, b] = [next(corner), previous(corner)].map(|it| joined[corners[it as usize] as usize]);
            (0..LINES).map(move |line| a.lerp(b, f64::from(line) / f64::from(LINES - 1)))
        });
        let cuts = |&place: &DVec3| rim.clone().filter(|&end| is_blocked([place, end])).count();
        if cuts(&joined[vertex as usize]) > 0 {
            let lifted = (0..=LIFTS.0).map(|steps| lowest + up * (f64::from(steps) * LIFTS.1 * pieces.edge_length));
            joined[vertex as usize] = lifted.min_by_key(cuts).unwrap_or(lowest);
        }
    }
    joined
}
