//! Parts a closed mesh along a surface, and caps both sides.
//!
//! The surface is a plane with some waves on it. Each triangle that it crosses gives one side of a ring, as in marching
//! triangles. Only the rings near a given point are opened, so that a cut through an arm leaves the leg beside it whole.
//! One cap is meshed in the plane and then used for both sides, which thus stay an even gap apart.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3, Vec2};
use rustc_hash::FxHashMap;

use super::Random;
use super::polygon::{area_and_centroid, loops, triangulate};
use crate::{Mesh, TriangleTree, bounds, refine};

/// The vertices beside a crack keep so many of its gaps from its middle, so that no triangle is folded or without area.
const CLEARANCE: f64 = 0.75;
/// How many waves make a crack rough, the length of the longest over their height, and how many times shorter the last is.
const WAVES: usize = 16;
const WAVELENGTH: f64 = 22.0;
const SHORTEST: f64 = 5.0;
/// A wave's height goes with this power of its length, as in most broken materials (Bouchaud 1997, *Scaling properties of
/// cracks*).
const HURST: f64 = 0.8;

/// Where a solid parts. Lengths are in its mesh's unit.
#[derive(Clone, Copy, Debug)]
pub struct Crack {
    /// A point of it, in or near the solid.
    pub point: DVec3,
    /// Of unit length.
    pub normal: DVec3,
    /// It parts the section that is nearest to `point`, and all others within this distance.
    pub reach: f64,
    /// The typical height of its waves. A knife leaves none.
    pub roughness: f64,
    /// What is left between its two sides.
    pub gap: f64,
}

/// The part of a ring that runs through one triangle.
#[derive(Clone, Copy)]
struct Segment {
    triangle: usize,
    /// The crossed edges at its ends. The solid lies to its left, as seen from above.
    ends: [u32; 2],
}

impl Crack {
    /// How far it lies above its plane at a point.
    fn waves(&self) -> impl Fn(DVec3) -> f64 {
        let mut random = Random::new(self.point.element_sum().to_bits());
        let (across, up) = self.normal.any_orthonormal_pair();
        let waves: [_; WAVES] = std::array::from_fn(|index| {
            let frequency = SHORTEST.powf(index as f64 / (WAVES - 1) as f64);
            let way = DVec2::from_angle(std::f64::consts::TAU * random.share()) * frequency;
            let turns = (across * way.x + up * way.y) / (WAVELENGTH * self.roughness).max(f64::MIN_POSITIVE);
            (turns, random.share(), frequency.powf(-HURST))
        });
        let (origin, height) =
            (self.point, self.roughness * (2.0 / waves.iter().map(|it| it.2 * it.2).sum::<f64>()).sqrt());
        move |point| {
            let each = waves.iter().map(|(turns, phase, share)| {
                share * (std::f64::consts::TAU * (turns.dot(point - origin) + phase)).sin()
            });
            if height > 0.0 { height * each.sum::<f64>() } else { 0.0 }
        }
    }

    /// Parts a closed `mesh` that is wound outward, with caps whose edges are about `edge_length` long. Vertices are only
    /// appended, and for each it returns two earlier ones that it takes after. That list is empty if it misses the mesh.
    pub fn open(&self, mesh: &mut Mesh, edge_length: f64) -> Vec<[u32; 2]> {
        let (waves, normal) = (self.waves(), self.normal);
        let heights = Vec::from_iter(mesh.positions.iter().map(|&it| (it - self.point).dot(normal) - waves(it)));
        let (edges, mut segments) = crossings(mesh, &heights);
        let share = |[low, high]: [u32; 2]| heights[low as usize] / (heights[low as usize] - heights[high as usize]);
        let along =
            |edge: [u32; 2]| mesh.positions[edge[0] as usize].lerp(mesh.positions[edge[1] as usize], share(edge));
        let flat = edges.iter().map(|&edge| (along(edge) - self.point).reject_from_normalized(normal));
        let flat = Vec::from_iter(flat);
        let mut rings = self.choose(loops(&mut segments, |it| it.ends).unwrap_or_default(), &flat);
        let opened = Vec::from_iter(BTreeSet::from_iter(rings.iter().flatten().map(|it| it.ends[0] as usize)));
        let renumbered = |end: u32| opened.partition_point(|&it| it < end as usize) as u32;
        rings.iter_mut().flatten().for_each(|segment| segment.ends = segment.ends.map(renumbered));
        let (edges, flat): (Vec<_>, Vec<_>) = opened.iter().map(|&edge| (edges[edge], flat[edge])).unzip();
        let rims = Vec::from_iter(rings.iter().map(|ring| Vec::from_iter(ring.iter().map(|it| it.ends[0]))));
        // Three edges show the shortest wave.
        let finest = Some(WAVELENGTH * self.roughness / SHORTEST / 3.0).filter(|&it| it > 0.0);
        let edge_length = finest.map_or(edge_length, |it| it.min(edge_length));
        let Some(cap) = cap(&rims, flat, normal, edge_length) else { return Vec::new() };

        // Each vertex of the cap becomes two: one below, and the next above.
        let (first, levels) = (mesh.positions.len() as u32, [-0.5, 0.5].map(|side| side * self.gap));
        let (mut lips, mut born) = (vec![None; cap.mesh.positions.len()], Vec::new());
        for vertex in rims.iter().flatten().map(|&it| it as usize).chain(edges.len()..lips.len()) {
            if lips[vertex].is_some() {
                continue;
            }
            lips[vertex] = Some(first + born.len() as u32);
            for (side, level) in (0..).zip(levels) {
                born.push(if let Some(&edge) = edges.get(vertex) {
                    (along(edge) + normal * level, edge, share(edge) as f32)
                } else {
                    let place = self.point + cap.mesh.positions[vertex];
                    let ends = cap.blends[vertex - edges.len()].map(|it| lips[it as usize].unwrap_or(0) + side);
                    (place + normal * (waves(place) + level), ends, 0.5)
                });
            }
        }
        for &vertex in BTreeSet::from_iter(edges.as_flattened()) {
            let (height, clear) = (heights[vertex as usize], CLEARANCE * self.gap);
            let wanted = if height < 0.0 { height.min(-clear) } else { height.max(clear) };
            mesh.positions[vertex as usize] += normal * (wanted - height);
        }
        for &(place, [a, b], share) in &born {
            let [a, b] = [a as usize, b as usize];
            mesh.positions.push(place);
            mesh.colors.extend(mesh.colors.get(a).map(|it| it.lerp(mesh.colors[b], share)));
            mesh.attributes
                .iter_mut()
                .for_each(|it| it.values.push(it.values[a] * (1.0 - share) + it.values[b] * share));
        }
        let lip = |edge: u32, side: u32| lips[edge as usize].unwrap_or(0) + side;
        for segment in rings.iter().flatten() {
            let lips =
                segment.ends.map(|end| [0, 1].map(|side| (lip(end, side), born[(lip(end, side) - first) as usize].2)));
            split(mesh, segment.triangle, segment.ends.map(|end| edges[end as usize]), lips);
        }
        // Each triangle of a cap has the look of the nearest corner of its rim, so that layers run through it.
        let rim = Vec::from_iter(rings.iter().flatten());
        let tree = TriangleTree::new(&cap.mesh.positions, &Vec::from_iter(rim.iter().map(|it| [it.ends[0]; 3])));
        for (index, &[a, b, c]) in cap.mesh.triangles.iter().enumerate() {
            let middle = cap.mesh.corners(index).into_iter().sum::<DVec3>() / 3.0;
            let like = rim[tree.nearest(middle).map_or(0, |it| it.triangle as usize)].triangle;
            let uvs = mesh.uvs.get(like).map(|uvs| [uvs[2]; 3]);
            push_like(mesh, like, [a, b, c].map(|it| lip(it, 0)), uvs);
            push_like(mesh, like, [a, c, b].map(|it| lip(it, 1)), uvs);
        }
        mesh.polygons = None;
        born.into_iter().map(|it| it.1).collect()
    }

    /// The `rings` that it opens, given each crossed edge's place in its plane. Those whose boxes overlap go together,
    /// since they are an outline and its holes, or belong to shells that overlap.
    fn choose(&self, mut rings: Vec<Vec<Segment>>, flat: &[DVec3]) -> Vec<Vec<Segment>> {
        let (across, up) = self.normal.any_orthonormal_pair();
        let in_plane =
            |it: &Segment| DVec3::new(flat[it.ends[0] as usize].dot(across), flat[it.ends[0] as usize].dot(up), 0.0);
        let box_of = |ring: &Vec<Segment>| bounds(ring.iter().map(in_plane));
        let distance = |ring: &Vec<Segment>| DVec3::ZERO.clamp(box_of(ring).0, box_of(ring).1).length();
        let reach = rings.iter().map(distance).fold(f64::INFINITY, f64::min).max(self.reach);
        let mut chosen = Vec::from_iter(rings.extract_if(.., |ring| distance(ring) <= reach));
        let mut next = 0;
        while let Some((low, high)) = chosen.get(next).map(box_of) {
            chosen.extend(rings.extract_if(.., |it| box_of(it).0.cmple(high).all() && box_of(it).1.cmpge(low).all()));
            next += 1;
        }
        chosen
    }
}

/// The edges that run from below zero to above it, given each vertex's height, and the segments between them.
fn crossings(mesh: &Mesh, heights: &[f64]) -> (Vec<[u32; 2]>, Vec<Segment>) {
    let (mut edges, mut numbers, mut segments) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (triangle, &[a, b, c]) in mesh.triangles.iter().enumerate() {
        let rises = |&[from, to]: &[u32; 2]| heights[from as usize] < 0.0 && heights[to as usize] >= 0.0;
        let [up, down] =
            [[[a, b], [b, c], [c, a]], [[b, a], [c, b], [a, c]]].map(|sides| sides.into_iter().find(rises));
        let (Some(up), Some(down)) = (up, down) else { continue };
        let ends = [down, up].map(|edge| {
            *numbers.entry(edge).or_insert_with(|| {
                edges.push(edge);
                edges.len() as u32 - 1
            })
        });
        segments.push(Segment { triangle, ends });
    }
    (edges, segments)
}

/// The mesh that fills some `rims`, whose corners are among the `flat` points. Those are its first vertices.
fn cap(rims: &[Vec<u32>], flat: Vec<DVec3>, normal: DVec3, edge_length: f64) -> Option<crate::Refined> {
    let points = |rim: &[u32]| Vec::from_iter(rim.iter().map(|&it| flat[it as usize]));
    let area = |rim: &[u32]| area_and_centroid(points(rim).into_iter(), normal).0;
    let (holes, mut outlines): (Vec<_>, Vec<_>) = rims.iter().cloned().partition(|rim| area(rim) < 0.0);
    outlines.sort_by(|a, b| area(a).total_cmp(&area(b)));
    for mut hole in holes {
        // A bridge along the shortest way makes a hole a part of the outline round it.
        let (low, high) = bounds(points(&hole));
        let surrounds = |rim: &[u32]| {
            area(rim) > -area(&hole) && {
                let (from, to) = bounds(points(rim));
                low.midpoint(high) == low.midpoint(high).clamp(from, to)
            }
        };
        let Some(owner) = outlines.iter().position(|rim| surrounds(rim)) else {
            outlines.push(hole);
            continue;
        };
        let outline = &mut outlines[owner];
        let pairs = (0..outline.len()).flat_map(|outer| (0..hole.len()).map(move |inner| (outer, inner)));
        let length =
            |&(outer, inner): &(usize, usize)| flat[outline[outer] as usize].distance(flat[hole[inner] as usize]);
        let (outer, inner) = pairs.min_by(|a, b| length(a).total_cmp(&length(b)))?;
        hole.rotate_left(inner);
        hole.extend([hole[0], outline[outer]]);
        outline.splice(outer + 1..outer + 1, hole);
    }
    let filled =
        |rim: &Vec<u32>| Vec::from_iter(triangulate(&points(rim), normal).iter().map(|it| it.map(|at| rim[at])));
    let triangles = Vec::from_iter(outlines.iter().flat_map(filled));
    // No side of a rim may be split, since the skin has it whole.
    let sides = rims.iter().flat_map(|rim| rim.iter().zip(rim.iter().cycle().skip(1)));
    let longest = sides.map(|(&a, &b)| flat[a as usize].distance(flat[b as usize])).fold(edge_length, f64::max);
    let is_whole = !flat.is_empty() && BTreeSet::from_iter(triangles.as_flattened()).len() == flat.len();
    is_whole.then(|| refine(&Mesh::new(flat, triangles), 1.001 * longest).ok())?
}

/// Replaces a `triangle` by its parts on both sides. Each of its two crossed `edges` has two `lips`: a vertex, and its
/// share of the way up that edge. The part that takes its place has a lip of the first edge as its last corner.
fn split(mesh: &mut Mesh, triangle: usize, edges: [[u32; 2]; 2], lips: [[(u32, f32); 2]; 2]) {
    let (corners, uvs) = (mesh.triangles[triangle], mesh.uvs.get(triangle).copied());
    let uv = |vertex: u32| uvs.zip(corners.iter().position(|&it| it == vertex)).map_or(Vec2::ZERO, |(uvs, at)| uvs[at]);
    let [[down_below, down_above], [up_below, up_above]] =
        [0, 1].map(|end| lips[end].map(|(lip, share)| (lip, uv(edges[end][0]).lerp(uv(edges[end][1]), share))));
    let [[down_low, down_high], [up_low, up_high]] = edges.map(|edge| edge.map(|vertex| (vertex, uv(vertex))));
    let parts = if down_low.0 == up_low.0 {
        [[up_low, up_below, down_below], [up_above, up_high, down_high], [up_above, down_high, down_above]]
    } else {
        [[up_above, up_high, down_above], [down_below, down_low, up_low], [down_below, up_low, up_below]]
    };
    mesh.triangles[triangle] = parts[0].map(|it| it.0);
    mesh.uvs.get_mut(triangle).into_iter().for_each(|uvs| *uvs = parts[0].map(|it| it.1));
    parts[1..].iter().for_each(|part| push_like(mesh, triangle, part.map(|it| it.0), uvs.map(|_| part.map(|it| it.1))));
}

/// Adds a triangle that has the material and the groups of another.
fn push_like(mesh: &mut Mesh, like: usize, corners: [u32; 3], uvs: Option<[Vec2; 3]>) {
    let groups = mesh.groups.iter_mut().filter(|group| group.triangles.binary_search(&(like as u32)).is_ok());
    groups.for_each(|group| group.triangles.push(mesh.triangles.len() as u32));
    mesh.triangles.push(corners);
    mesh.uvs.extend(uvs);
    mesh.material_indices.extend(mesh.material_indices.get(like).copied());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adjacency::count_pieces;
    use crate::solid::{close, volume};
    use crate::{repair, shapes};

    #[test]
    fn random_cracks_leave_a_hollow_ball_closed_and_with_its_volume() {
        let mut random = Random::new(1);
        for _ in 0..20 {
            let mut mesh = repair(&shapes::capsule(1.0, 0.0), true).mesh;
            let count = mesh.positions.len() as u32;
            mesh.positions.extend(mesh.positions.clone().iter().map(|it| it * 0.6));
            mesh.triangles.extend(mesh.triangles.clone().iter().map(|&[a, b, c]| [a + count, c + count, b + count]));
            mesh.uvs.extend_from_within(..);
            let (before, point) = (volume(&mesh), random.offset() * 0.3);
            let crack = Crack { point, normal: random.offset().normalize(), reach: 0.0, roughness: 0.03, gap: 0.004 };
            let old = mesh.positions.len();
            assert_eq!(crack.open(&mut mesh, 0.15).len() + old, mesh.positions.len());
            assert_eq!((mesh.validate(), count_pieces(mesh.positions.len(), &mesh.triangles)), (Ok(()), 2));
            assert!((volume(&mesh) / before - 1.0).abs() < 0.005);
            assert_eq!(close(&mut mesh), 0);
        }
    }

    #[test]
    fn a_cap_takes_its_uvs_and_materials_from_the_nearest_part_of_its_rim() {
        let mut mesh = repair(&shapes::capsule(1.0, 0.0), true).mesh;
        let heights = Vec::from_iter((0..mesh.triangles.len()).map(|it| mesh.corners(it).map(|it| it.y as f32)));
        mesh.uvs = heights.iter().map(|it| it.map(Vec2::splat)).collect();
        mesh.material_indices = heights.iter().map(|it| u32::from(it.iter().sum::<f32>() > 0.0)).collect();
        Crack { point: DVec3::X * 0.01, normal: DVec3::X, reach: 0.0, roughness: 0.0, gap: 0.004 }.open(&mut mesh, 0.1);
        let middles = (0..mesh.triangles.len()).map(|it| (it, mesh.corners(it).into_iter().sum::<DVec3>() / 3.0));
        let inner = Vec::from_iter(middles.filter(|it| it.1.length() < 0.8 && it.1.y.abs() > 0.3));
        assert!(inner.len() > 100);
        for (triangle, middle) in inner {
            assert!((f64::from(mesh.uvs[triangle][0].y) - middle.normalize().y).abs() < 0.1, "{middle}");
            assert_eq!(mesh.material_indices[triangle], u32::from(middle.y > 0.0));
        }
    }
}
