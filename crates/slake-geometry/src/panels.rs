//! Garments as clothing programs export them: draped panels whose borders lie together, with the flat pattern as UVs.

use glam::DVec3;

use crate::adjacency::{Buckets, edge_rings, ends, next};
use crate::bvh::{Bvh, median_split};
use crate::paths::nearest_on_segment;
use crate::{Mesh, bounds};

/// A match within this share of an edge from one of its ends is at that end.
const AT_END: f64 = 0.03;
/// In edges: what is further apart only lies near each other.
const TOGETHER: f64 = 0.1;
/// In edges: a seam that lies together in some places is followed until it gapes this far.
const GAPING: f64 = 0.4;

/// A vertex of a border that lies on an edge of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BorderMatch {
    /// A triangle's corner at the vertex.
    pub corner: u32,
    /// Another's at the ends of the edge.
    pub edge: [u32; 2],
    /// Of the way along that.
    pub share: f64,
    /// In the positions' unit.
    pub distance: f64,
}

/// Each vertex of a border, with the nearest point of every other stretch of border that is within `reach` of it.
///
/// Where two panels have been welded, their common edges still count as a border for a third that lies on them.
#[must_use]
pub fn border_matches(mesh: &Mesh, reach: f64) -> Vec<BorderMatch> {
    let mut matches = matches_on_borders(mesh, reach);
    follow_tucks(mesh, reach, &mut matches);
    matches
}

fn matches_on_borders(mesh: &Mesh, reach: f64) -> Vec<BorderMatch> {
    let (rings, uvs) = (edge_rings(mesh.positions.len(), &mesh.triangles), mesh.uvs.as_flattened());
    let vertex = |corner: u32| mesh.triangles.as_flattened()[corner as usize];
    let place = |corner: u32| mesh.positions[vertex(corner) as usize];
    let is_border = |side: u32| rings[side as usize] == side;
    let uv = |corner: u32| uvs.get(corner as usize);
    let is_uv_seam = |side: u32, mate: u32| side < mate && ![uv(mate), uv(next(mate))].contains(&uv(side));
    let sides = (0..rings.len() as u32).filter(|&side| is_border(side) || is_uv_seam(side, rings[side as usize]));
    let mut edges: Vec<(DVec3, u32)> = sides.map(|side| (place(side).midpoint(place(next(side))), side)).collect();
    let mut corners: Vec<u32> = edges.iter().filter(|it| is_border(it.1)).flat_map(|it| [it.1, next(it.1)]).collect();
    corners.sort_by_key(|&corner| vertex(corner));
    corners.dedup_by_key(|corner| vertex(*corner));
    let bvh = Bvh::new(&mut edges, 1, median_split);
    let mut boxes = edges.iter().map(|&(_, side)| bounds([place(side), place(next(side))])).collect();
    bvh.refit(&mut boxes, |a: &(DVec3, DVec3), b| (a.0.min(b.0), a.1.max(b.1)));

    let mut matches = Vec::new();
    for corner in corners {
        let (point, mut near) = (place(corner), Vec::new());
        bvh.descend(|node, _| {
            let is_near = point.distance(point.clamp(boxes[node].0, boxes[node].1)) <= reach;
            near.extend(edges.get(node).filter(|_| is_near).map(|&(_, side)| {
                let edge @ [a, b] = [place(side), place(next(side))];
                let nearest = nearest_on_segment(point, edge);
                let share = nearest.distance(a) / a.distance(b);
                let share = if (AT_END..1.0 - AT_END).contains(&share) { share } else { share.round() };
                BorderMatch { corner, edge: [side, next(side)], share, distance: nearest.distance(point) }
            }));
            is_near
        });
        // From the nearest on, each edge stands for those that it leads to. The vertex's own come before all.
        let is_own = |it: &BorderMatch| it.edge.map(vertex).contains(&vertex(corner));
        near.retain(|it| it.distance <= reach);
        near.sort_by(|a, b| {
            is_own(b).cmp(&is_own(a)).then(a.distance.total_cmp(&b.distance)).then(a.edge.cmp(&b.edge))
        });
        let mut covered = Vec::new();
        for found in near {
            let [a, b] = ends(&mesh.triangles, found.edge[0]);
            let is_covered = found.share == 0.0 && covered.contains(&a) || found.share == 1.0 && covered.contains(&b);
            matches.extend((!is_own(&found) && !is_covered).then_some(found));
            covered.extend([a, b]);
        }
    }
    matches
}

/// Adds the matches of the seams that run on from a border into a panel, as a tuck does: along two rows of vertices that
/// lie together. Where layers lie together over an area, there is no one way to go on, and nothing is added.
fn follow_tucks(mesh: &Mesh, reach: f64, matches: &mut Vec<BorderMatch>) {
    let fans = Buckets::fans(mesh.positions.len(), &mesh.triangles);
    let vertex = |corner: u32| mesh.triangles.as_flattened()[corner as usize];
    let distance = |a: u32, b: u32| mesh.positions[vertex(a) as usize].distance(mesh.positions[vertex(b) as usize]);
    let neighbours = |corner: u32| fans.get(vertex(corner)).iter().map(|&corner| next(corner));
    let mut is_sewn = vec![false; mesh.positions.len()];
    matches.iter().for_each(|found| is_sewn[vertex(found.corner) as usize] = true);
    let mut done = 0;
    while let Some(&BorderMatch { corner, edge, share, .. }) = matches.get(done) {
        done += 1;
        let couples = neighbours(corner).flat_map(|a| neighbours(edge[usize::from(share > 0.5)]).map(move |b| [a, b]));
        let is_onward = |&[a, b]: &[u32; 2]| {
            !is_sewn[vertex(a) as usize]
                && !is_sewn[vertex(b) as usize]
                && distance(a, b) <= reach.min(TOGETHER * distance(a, corner))
                && vertex(a) != vertex(b)
                && neighbours(a).all(|other| vertex(other) != vertex(b))
        };
        if let [[a, b]] = couples.filter(is_onward).collect::<Vec<_>>()[..] {
            (is_sewn[vertex(a) as usize], is_sewn[vertex(b) as usize]) = (true, true);
            matches.push(BorderMatch { corner: a, edge: [b, next(b)], share: 0.0, distance: distance(a, b) });
        }
    }
}

/// The value below which this `share` of the `values` lie.
fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let index = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

fn edge_length(mesh: &Mesh, side: u32) -> f64 {
    let [a, b] = ends(&mesh.triangles, side);
    mesh.positions[a as usize].distance(mesh.positions[b as usize])
}

/// Each edge's length over that in the UVs.
fn uv_scales(mesh: &Mesh) -> Vec<f64> {
    let uvs = mesh.uvs.as_flattened();
    let in_uvs = |side: u32| f64::from(uvs[side as usize].distance(uvs[next(side) as usize]));
    (0..uvs.len() as u32).map(|side| edge_length(mesh, side) / in_uvs(side)).filter(|scale| !scale.is_nan()).collect()
}

/// The length that one unit of the UVs typically has on the mesh. It is a whole unit of length if one is near.
#[must_use]
pub fn uv_scale(mesh: &Mesh) -> Option<f64> {
    const UNITS: [f64; 9] = [1e-3, 1e-2, 0.0254, 0.1, 1.0, 10.0, 39.37, 100.0, 1e3];
    let median = quantile(&mut uv_scales(mesh), 0.5).filter(|median| median.is_normal())?;
    UNITS.into_iter().find(|unit| (median / unit - 1.0).abs() < 0.02).or(format!("{median:.2e}").parse().ok())
}

/// The [`uv_scale`] of a mesh whose UVs are the flat pattern from which it was draped.
///
/// Cloth hardly stretches, so most edges then have one scale, and few are much longer. But folds crush some, or
/// double back. A mesh that was unwrapped afterwards is distorted both ways, and one that lies flat is its own pattern.
#[must_use]
pub fn pattern_scale(mesh: &Mesh) -> Option<f64> {
    let mut scales = uv_scales(mesh);
    let median = quantile(&mut scales, 0.5)?;
    let [crushed, short, long, longest] =
        [0.01, 0.25, 0.75, 0.99].map(|it| quantile(&mut scales, it).unwrap_or(0.0) / median);
    let is_pattern = short > 0.95 && long < 1.04 && longest < 1.15;
    uv_scale(mesh).filter(|_| is_pattern && (1.0 - crushed > (longest - 1.0).max(0.03) || is_pleated(mesh)))
}

/// Whether more than one edge in a hundred is folded by over 120 degrees.
fn is_pleated(mesh: &Mesh) -> bool {
    let normal = |side: u32| {
        let [a, b, c] = mesh.corners(side as usize / 3);
        (b - a).cross(c - a).normalize_or_zero()
    };
    let sides = (0..).zip(edge_rings(mesh.positions.len(), &mesh.triangles));
    100 * sides.filter(|&(side, mate)| normal(side).dot(normal(mate)) < -0.5).count() > 3 * mesh.triangles.len()
}

/// The median length of the edges on a mesh's borders.
#[must_use]
pub fn border_edge_length(mesh: &Mesh) -> Option<f64> {
    quantile(&mut border_edge_lengths(mesh), 0.5)
}

fn border_edge_lengths(mesh: &Mesh) -> Vec<f64> {
    let border = (0..).zip(edge_rings(mesh.positions.len(), &mesh.triangles)).filter(|(side, mate)| side == mate);
    border.map(|(side, _)| edge_length(mesh, side)).collect()
}

/// The reach that joins a mesh's borders, if many of them lie together.
#[must_use]
pub fn stitch_reach(mesh: &Mesh) -> Option<f64> {
    let mut lengths = border_edge_lengths(mesh);
    let edge = quantile(&mut lengths, 0.5)?;
    let matches = matches_on_borders(mesh, GAPING * edge);
    let nearest = Vec::from_iter(matches.chunk_by(|a, b| a.corner == b.corner).map(|same| same[0].distance));
    let within = |reach: f64| Vec::from_iter(nearest.iter().copied().filter(|&distance| distance <= reach));
    let mut distances = Some(within(TOGETHER * edge)).filter(|all| all.len() >= (lengths.len() / 10).max(4))?;
    let reach = loop {
        let reach = (1.5 * quantile(&mut distances, 0.95)?).max(0.01 * edge);
        let more = within(reach);
        if more.len() <= distances.len() {
            break reach;
        }
        distances = more;
    };
    let unit = 10_f64.powf(reach.log10().floor());
    format!("{:.0e}", (reach / unit).ceil() * unit).parse().ok()
}
