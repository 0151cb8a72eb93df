//! Picks a coarse mesh out of a dense skin, for contact.
//!
//! Short edges collapse into one of their ends, so every vertex that is left lies on the skin. Each vertex keeps the
//! planes of the triangles that it stands for, as one quadratic form, and may not stray far from them (Garland and
//! Heckbert 1997, *Surface simplification using quadric error metrics*). So tips and creases stay.

use glam::{DMat4, DVec3};
use itertools::Itertools;
use slake_geometry::Mesh;
use slake_geometry::adjacency::{Buckets, edge_rings, ends};

/// The least cosine of the angle by which a collapse may turn a triangle.
const LEAST_ALIGNMENT: f64 = 0.5;
/// A collapse may not worsen a triangle whose area is under this share of the sum of its squared sides. The best is 0.144.
const SLIVER: f64 = 0.05;

struct Simplifier {
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    /// The triangles that are left at each vertex.
    fans: Vec<Vec<u32>>,
    /// For each vertex, the sum of area times squared distance from its planes, and the sum of those areas.
    quadrics: Vec<(DMat4, f64)>,
    longest: f64,
    /// The greatest error of a collapse so far.
    worst: f64,
}

/// Fewer triangles on the same vertices. They keep within about `tolerance` of the mesh, and no edge grows beyond
/// `longest`. Also returns how far they do stray. All are in m.
pub(crate) fn simplify(mesh: &Mesh, tolerance: f64, longest: f64) -> (Vec<[u32; 3]>, f64) {
    let corners = Buckets::fans(mesh.positions.len(), &mesh.triangles);
    let fans = (0..mesh.positions.len() as u32).map(|v| corners.get(v).iter().map(|corner| corner / 3).collect());
    let positions: Vec<DVec3> = mesh.positions.iter().map(|position| position - mesh.positions[0]).collect();
    let (triangles, quadrics) = (mesh.triangles.clone(), quadrics(&positions, &mesh.triangles));
    let mut coarse = Simplifier { positions, triangles, fans: fans.collect(), quadrics, longest, worst: 0.0 };
    while coarse.collapse_short_edges(tolerance) {}
    let left = coarse.fans.into_iter().flatten().sorted_unstable().dedup();
    (left.map(|triangle| coarse.triangles[triangle as usize]).collect(), coarse.worst.sqrt())
}

fn quadrics(positions: &[DVec3], triangles: &[[u32; 3]]) -> Vec<(DMat4, f64)> {
    let mut quadrics = vec![(DMat4::ZERO, 0.0); positions.len()];
    for (side, next_in_ring) in (0..).zip(edge_rings(positions.len(), triangles)) {
        let [a, b, c] = triangles[side as usize / 3].map(|vertex| positions[vertex as usize]);
        let (normal, [from, to]) = ((b - a).cross(c - a), ends(triangles, side).map(|vertex| vertex as usize));
        // A wall along the rim of a hole keeps that in place.
        let wall = (next_in_ring == side).then(|| normal.cross(positions[to] - positions[from]));
        for facing in [normal].into_iter().chain(wall).map(DVec3::normalize_or_zero) {
            let plane = facing.extend(-facing.dot(positions[from]));
            let form = DMat4::from_cols(plane * plane.x, plane * plane.y, plane * plane.z, plane * plane.w);
            for vertex in [from, to] {
                quadrics[vertex].0 += form * normal.length();
                quadrics[vertex].1 += normal.length();
            }
        }
    }
    quadrics
}

impl Simplifier {
    fn neighbours(&self, vertex: u32) -> Vec<u32> {
        let corners = self.fans[vertex as usize].iter().flat_map(|&triangle| self.triangles[triangle as usize]);
        corners.filter(|&other| other != vertex).sorted_unstable().dedup().collect()
    }

    fn length(&self, a: u32, b: u32) -> f64 {
        self.positions[a as usize].distance(self.positions[b as usize])
    }

    /// The mean squared distance of `to` from the planes of `from`, in m².
    fn error(&self, from: u32, to: u32) -> f64 {
        let ((form, area), point) = (self.quadrics[from as usize], self.positions[to as usize].extend(1.0));
        point.dot(form * point) / area
    }

    /// One pass, in which no vertex takes part twice, so that the mesh coarsens evenly. Returns whether it did any.
    fn collapse_short_edges(&mut self, tolerance: f64) -> bool {
        let mut moves = Vec::new();
        for from in 0..self.fans.len() as u32 {
            let allowed = self.neighbours(from).into_iter().filter(|&to| self.error(from, to) <= tolerance * tolerance);
            let cost = |to| self.length(from, to) / self.longest + self.error(from, to) / (tolerance * tolerance);
            moves.extend(allowed.map(|to| (cost(to), from, to)));
        }
        moves.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut used = vec![false; self.fans.len()];
        for (_, from, to) in moves {
            let is_fresh = !used[from as usize] && !used[to as usize];
            if is_fresh && self.keeps_shape(from, to) && self.keeps_topology(from, to) {
                (used[from as usize], used[to as usize]) = (true, true);
                self.collapse(from, to);
            }
        }
        used.contains(&true)
    }

    fn keeps_shape(&self, from: u32, to: u32) -> bool {
        let measure = |corners: [u32; 3]| {
            let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
            let (normal, size) =
                ((b - a).cross(c - a), a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a));
            (normal.normalize_or_zero(), normal.length() / 2.0 / size)
        };
        let fan = self.fans[from as usize].iter().map(|&triangle| self.triangles[triangle as usize]);
        fan.filter(|corners| !corners.contains(&to)).all(|corners| {
            let moved = corners.map(|vertex| if vertex == from { to } else { vertex });
            let ((old_normal, old_shape), (normal, shape)) = (measure(corners), measure(moved));
            moved.iter().all(|&vertex| self.length(vertex, to) <= self.longest)
                && normal.dot(old_normal) >= LEAST_ALIGNMENT
                && shape >= old_shape.min(SLIVER)
        })
    }

    /// Whether the ends have no common neighbour but across the edge's own triangles, and enough others to stay solid.
    fn keeps_topology(&self, from: u32, to: u32) -> bool {
        let on_edge = self.fans[from as usize].iter().filter(|&&it| self.triangles[it as usize].contains(&to)).count();
        let (of_from, of_to) = (self.neighbours(from), self.neighbours(to));
        let common = of_from.iter().filter(|vertex| of_to.contains(vertex)).count();
        on_edge > 0 && common == on_edge && of_from.len() + of_to.len() - common > 4
    }

    fn collapse(&mut self, from: u32, to: u32) {
        self.worst = self.worst.max(self.error(from, to));
        for triangle in std::mem::take(&mut self.fans[from as usize]) {
            let corners = &mut self.triangles[triangle as usize];
            if corners.contains(&to) {
                corners.iter().for_each(|&vertex| self.fans[vertex as usize].retain(|&other| other != triangle));
            } else {
                *corners = corners.map(|vertex| if vertex == from { to } else { vertex });
                self.fans[to as usize].push(triangle);
            }
        }
        let (form, area) = self.quadrics[from as usize];
        self.quadrics[to as usize].0 += form;
        self.quadrics[to as usize].1 += area;
    }
}
