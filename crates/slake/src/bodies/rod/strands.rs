//! Even chains of edges, from a curve, a mop or a file's lines.

use glam::DVec3;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use slake_geometry::adjacency::Buckets;
use slake_geometry::{Group, Mesh};

use crate::input::{InputMesh, check_triangles};
use crate::scene::{MeshShape, Pose, Rod, RodMop, RodShape};
use crate::schema::{SceneError, Within};

/// An edge is so many radii long, or else this share of a strand if that is more, unless its table says.
const EDGE_LENGTH: [f64; 2] = [3.0, 0.01];
/// A point at which the line turns by more than this cosine stays a vertex, if it has room.
const CORNER: f64 = 0.85;
/// In m: a strand that is shorter is left out.
const SHORTEST: f64 = 1e-5;

/// A rod's centre line.
pub(super) struct Strands {
    /// Its triangles are the edges, as (a, b, b), strand after strand and in order along each.
    pub input: InputMesh,
    /// The two edges at each vertex within a strand.
    pub bends: Vec<[u32; 2]>,
    /// The mean length of a strand, in m.
    pub length: f64,
}

/// Points in m, and the lines between them. Each point of the scene or its file has one that stands for it.
struct Lines {
    points: Vec<DVec3>,
    lines: Vec<[u32; 2]>,
    stand_in: Vec<Option<u32>>,
}

impl Lines {
    /// Only a point that is repeated at once, or that closes a ring, is the same point.
    fn of_curve(points: &[DVec3], scale: f64) -> Self {
        let mut stand_in = Vec::from_iter(0..points.len() as u32);
        (1..points.len()).filter(|&it| points[it] == points[it - 1]).for_each(|it| stand_in[it] = stand_in[it - 1]);
        let last = stand_in.last().copied().filter(|_| points.first() == points.last());
        stand_in.iter_mut().filter(|it| Some(**it) == last).for_each(|it| *it = 0);
        let lines = stand_in.windows(2).map(|ends| [ends[0], ends[1]]).collect();
        Self {
            points: points.iter().map(|it| it * scale).collect(),
            lines,
            stand_in: stand_in.into_iter().map(Some).collect(),
        }
    }

    /// Each strand's top, and then its tip.
    fn of_mop(mop: &RodMop, rod: &Rod) -> Self {
        let strands = mop.head(rod.radius / rod.scale).strands().into_iter();
        let points = Vec::from_iter(strands.flat_map(|[top, along, _]| [top, top + along]).map(|it| it * rod.scale));
        let lines = (0..mop.count).map(|strand| [2 * strand, 2 * strand + 1]).collect();
        Self { points, lines, stand_in: (0..2 * mop.count).map(Some).collect() }
    }

    fn of_file(file: &MeshShape, scale: f64) -> Result<Self, SceneError> {
        let ((mesh, in_file), mut first_at) = (file.unrepaired(scale)?, FxHashMap::default());
        if mesh.triangles.iter().any(|[_, b, c]| b != c) {
            return Err(SceneError::new("this file has faces").with_help("export only the lines, as OBJ"));
        }
        let weld = |(index, point): (u32, &DVec3)| {
            if file.weld { *first_at.entry((point + 0.0).to_array().map(f64::to_bits)).or_insert(index) } else { index }
        };
        let (welded, mut stand_in) =
            (Vec::from_iter((0..).zip(&mesh.positions).map(weld)), vec![None; file.file.positions.len()]);
        for (index, &own) in welded.iter().enumerate() {
            stand_in[in_file.as_ref().map_or(index, |it| it[index] as usize)] = Some(own);
        }
        let lines = mesh.triangles.iter().map(|&[a, b, _]| [a, b].map(|it| welded[it as usize])).collect();
        Ok(Self { points: mesh.positions, lines, stand_in })
    }

    /// The points along each strand, from an end or a junction to the next, and whether it is a ring with neither.
    fn strands(&self) -> Vec<(Vec<u32>, bool)> {
        let lines = self.lines.iter().filter(|[a, b]| a != b).unique_by(|&&[a, b]| (a.min(b), a.max(b)));
        let ends = Vec::from_iter(lines.flatten().copied());
        let sides = Buckets::new(self.points.len(), ends.iter().copied());
        let (mut is_used, mut strands) = (vec![false; ends.len() / 2], Vec::new());
        let (points, is_end) = (0..self.points.len() as u32, |point: u32| sides.get(point).len() != 2);
        for first in points.clone().filter(|&it| is_end(it)).chain(points) {
            for &side in sides.get(first) {
                let (mut strand, mut next) = (vec![first], Some(side));
                while let Some(side) = next.filter(|&side| !std::mem::replace(&mut is_used[side as usize / 2], true)) {
                    let point = ends[side as usize ^ 1];
                    next = sides.get(point).iter().copied().find(|&it| it != side ^ 1 && !is_end(point));
                    strand.push(point);
                }
                strands.extend((self.length(&strand) > SHORTEST).then_some((strand, !is_end(first))));
            }
        }
        strands
    }

    /// The way up to each of some `points`, in m.
    fn reached(&self, points: &[u32]) -> Vec<f64> {
        let lengths = points.windows(2).map(|it| self.points[it[0] as usize].distance(self.points[it[1] as usize]));
        let sums = lengths.scan(0.0, |sum, length| Some(*sum + length).inspect(|&new| *sum = new));
        [0.0].into_iter().chain(sums).collect()
    }

    fn length(&self, points: &[u32]) -> f64 {
        self.reached(points)[points.len() - 1]
    }

    /// Which of a `strand`'s points stay vertices, among edges of some `length` in m.
    fn corners(&self, strand: &[u32], length: f64) -> Vec<usize> {
        let is_corner = |&index: &usize| {
            let [a, b, c] = [index - 1, index, index + 1].map(|it| self.points[strand[it] as usize]);
            a.distance(b).min(b.distance(c)) > length / 2.0 && (b - a).normalize().dot((c - b).normalize()) < CORNER
        };
        [0].into_iter().chain((1..strand.len() - 1).filter(is_corner)).chain([strand.len() - 1]).collect()
    }

    /// Adds a `run` of points to a `mesh`, as so many even edges. Notes the `nearest` vertex to each point.
    fn divide(&self, run: &[u32], count: f64, mesh: &mut Mesh, nearest: &mut [Option<u32>]) {
        let (reached, whole, at) = (self.reached(run), self.length(run), |it: usize| self.points[run[it] as usize]);
        let mut add = |place: DVec3| {
            mesh.positions.push(place);
            mesh.positions.len() as u32 - 1
        };
        let mut vertices = vec![*nearest[run[0] as usize].get_or_insert_with(|| add(at(0)))];
        for way in (1..count as u32).map(|step| whole * f64::from(step) / count) {
            let next = reached.partition_point(|&reached| reached <= way);
            vertices.push(add(
                at(next - 1).lerp(at(next), (way - reached[next - 1]) / (reached[next] - reached[next - 1]))
            ));
        }
        vertices.push(*nearest[run[run.len() - 1] as usize].get_or_insert_with(|| add(at(run.len() - 1))));
        for (&point, way) in run.iter().zip(reached) {
            nearest[point as usize] = Some(vertices[(way / whole * count).round() as usize]);
        }
        mesh.triangles.extend(vertices.windows(2).map(|ends| [ends[0], ends[1], ends[1]]));
    }
}

impl Strands {
    /// `room` is how many triangles the scene may still have, of which an edge takes so many `per_edge`.
    pub fn new(rod: &Rod, pose: Pose, room: usize, per_edge: usize) -> Result<Self, SceneError> {
        let lines = match &rod.shape {
            RodShape::Curve(points) => Lines::of_curve(points, rod.scale),
            RodShape::Mop(mop) => Lines::of_mop(mop, rod),
            RodShape::Mesh(file) => Lines::of_file(file, rod.scale).within("mesh").within("shape")?,
        };
        let strands = lines.strands();
        if strands.is_empty() {
            return Err(SceneError::new("it needs two points that lie apart").within("shape"));
        }
        let total: f64 = strands.iter().map(|(strand, _)| lines.length(strand)).sum();
        let length = total / strands.len() as f64;
        let edge_length = rod.edge_length.unwrap_or((EDGE_LENGTH[0] * rod.radius).max(EDGE_LENGTH[1] * length));
        let expected = (total / edge_length + 3.0 * strands.len() as f64) * per_edge as f64;
        check_triangles(expected as u64, room).map_err(|it| it.with_help("make it longer").within("edge_length"))?;

        let (mut mesh, mut bends, mut nearest) = (Mesh::default(), Vec::new(), vec![None; lines.points.len()]);
        let [mut top, mut tips] = ["top", "tips"].map(|name| Group::new(name, Vec::new()));
        for (strand, is_ring) in strands {
            let (first, corners) = (mesh.triangles.len() as u32, lines.corners(&strand, edge_length));
            // Between two junctions it must be able to bend, and to break.
            let fewest = if corners.len() > 2 { 1.0 } else { 2.0 + f64::from(strand.first() == strand.last()) };
            for run in corners.windows(2).map(|ends| &strand[ends[0]..=ends[1]]) {
                lines.divide(run, (lines.length(run) / edge_length).round().max(fewest), &mut mesh, &mut nearest);
            }
            let last = mesh.triangles.len() as u32 - 1;
            bends.extend((first..last).map(|edge| [edge, edge + 1]).chain(is_ring.then_some([last, first])));
            top.triangles.push(first);
            tips.triangles.push(last);
        }
        mesh.groups.extend([top, tips].into_iter().filter(|_| matches!(rod.shape, RodShape::Mop(_))));
        let mut edges = mesh.triangles.iter().map(|&[a, b, _]| [a, b].map(|it| mesh.positions[it as usize]));
        if let Some([place, _]) = edges.find(|[a, b]| a.distance(*b) < SHORTEST / 4.0) {
            let error = SceneError::new(format!("it doubles back on itself at {:.3}", pose.transform_point3(place)));
            return Err(error.with_help("open that bend, or shorten `edge_length`").within("shape"));
        }
        let mut input = InputMesh::unchanged(mesh);
        input.stand_in = lines.stand_in.iter().map(|&point| nearest[point? as usize]).collect();
        (input.pose, input.scale) = (pose, rod.scale);
        Ok(Self { input, bends, length })
    }
}
