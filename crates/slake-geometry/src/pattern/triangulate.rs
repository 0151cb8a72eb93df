//! Meshes a pattern's panels evenly.
//!
//! The two edges of a seam get the same number of vertices, so that they can be joined one to one. A panel is filled
//! with a lattice of equilateral triangles whose columns follow its warp. A constrained Delaunay triangulation joins that
//! to the outline (Chew 1989, *Constrained Delaunay triangulations*).

use glam::{DVec2, DVec3};
use itertools::Itertools;
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::Pattern;
use super::outline::MeasuredEdge;
use crate::{Group, Mesh, bounds};

/// The lattice keeps this many edge lengths from the outline's vertices.
const MARGIN: f64 = 0.75;
/// The height of an equilateral triangle, over its side.
const HEIGHT: f64 = 0.866_025_403_784_438_6;
/// In m: the shortest and the longest that a panel's edge may be.
const LENGTHS: std::ops::Range<f64> = 1e-5..1e3;
/// An edge is a stub if it is under this many edge lengths, and meets a long one at an angle whose cosine is above
/// `STRAIGHT`.
const STUB: f64 = 0.4;
const STRAIGHT: f64 = 0.7;
/// In m: the room between two panels in the UVs.
const UV_GAP: f64 = 0.02;

/// A pattern that is meshed, and not yet sewn.
#[derive(Clone, Debug, Default)]
pub struct CutPanels {
    /// Each panel is a group, and lies in its place round the body. The UVs are the panels side by side, in m.
    pub mesh: Mesh,
    /// For each seam, the vertices that are to meet, from one end to the other.
    pub seams: Vec<Vec<[u32; 2]>>,
}

type Triangles = Vec<[u32; 3]>;

/// Into how many pieces of about this `length` each of a panel's `edges` is cut.
///
/// Two or more keep the sides of a dart, or of a narrow cuff, from falling together. But a program that splits edges to
/// match them leaves stubs, whose slivers would set the step of the whole garment. A stub gets none, and so becomes part
/// of the edge that it continues.
fn count_pieces(edges: &[MeasuredEdge], length: f64) -> Vec<usize> {
    let count = |(before, edge, after): (&MeasuredEdge, &MeasuredEdge, &MeasuredEdge)| {
        let continues = |[first, second]: [&MeasuredEdge; 2]| {
            first.length().max(second.length()) > length && first.directions()[1].dot(second.directions()[0]) > STRAIGHT
        };
        let is_stub = edge.length() < STUB * length && (continues([before, edge]) || continues([edge, after]));
        if is_stub { 0 } else { ((edge.length() / length).round() as usize).max(2) }
    };
    edges.iter().cycle().skip(edges.len() - 1).tuple_windows().take(edges.len()).map(count).collect()
}

/// The points and anticlockwise triangles that fill an `outline`, whose own points come first. If it crosses itself,
/// the error is the first point of a side that does.
fn fill(outline: &[DVec2], length: f64) -> Result<(Vec<DVec2>, Triangles), usize> {
    let mut triangulation = ConstrainedDelaunayTriangulation::<Point2<f64>>::new();
    let point = |place: DVec2| spade::mitigate_underflow(Point2::new(place.x, place.y));
    for (index, &place) in outline.iter().enumerate() {
        triangulation.insert(point(place)).ok().filter(|handle| handle.index() == index).ok_or(index)?;
    }
    for index in 0..outline.len() {
        let [from, to] = [index, (index + 1) % outline.len()].map(FixedVertexHandle::from_index);
        if triangulation.try_add_constraint(from, to).len() != 1 {
            return Err(index);
        }
    }
    let (low, high) = bounds(outline.iter().map(|place| place.extend(0.0)));
    let sides = || outline.iter().zip(outline.iter().cycle().skip(1));
    for column in 0..((high.x - low.x) / (HEIGHT * length)).ceil() as u32 {
        let (x, shift) = (low.x + f64::from(column) * HEIGHT * length, f64::from(column % 2) / 2.0);
        let crossing = sides().filter(|(a, b)| (a.x <= x) != (b.x <= x));
        let mut heights = Vec::from_iter(crossing.map(|(a, b)| a.y + (b.y - a.y) * (x - a.x) / (b.x - a.x)));
        heights.sort_by(f64::total_cmp);
        let beside = Vec::from_iter(outline.iter().filter(|it| (it.x - x).abs() < MARGIN * length));
        for span in heights.as_chunks::<2>().0 {
            let [first, end] = span.map(|y| ((y - low.y) / length - shift).ceil() as u32);
            let places = (first..end).map(|row| DVec2::new(x, low.y + (f64::from(row) + shift) * length));
            for place in places.filter(|place| beside.iter().all(|it| it.distance(*place) >= MARGIN * length)) {
                triangulation.insert(point(place)).map_err(|_| 0_usize)?;
            }
        }
    }
    // An outline's own vertices are in order, so a triangle of three of those is inside if it turns as the outline does.
    let is_anticlockwise = sides().map(|(a, b)| a.perp_dot(*b)).sum::<f64>() > 0.0;
    let is_inside = |&[a, b, c]: &[u32; 3]| {
        let ascents = u8::from(a < b) + u8::from(b < c) + u8::from(c < a);
        a.max(b).max(c) as usize >= outline.len() || (ascents == 2) == is_anticlockwise
    };
    let triangles = |triangulation: &ConstrainedDelaunayTriangulation<Point2<f64>>| -> Triangles {
        let all = triangulation.inner_faces().map(|face| face.vertices().map(|it| it.fix().index() as u32));
        all.filter(is_inside).collect()
    };
    // An edge from one point of the outline to another would fall on to its mate in the panel that is sewn there.
    for [a, b] in triangles(&triangulation).into_iter().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]) {
        let (a, b) = (a as usize, b as usize);
        if a + 1 < b && b < outline.len() && b - a + 1 < outline.len() {
            triangulation.insert(point(outline[a].midpoint(outline[b]))).map_err(|_| a)?;
        }
    }
    let places = triangulation.vertices().map(|it| DVec2::new(it.position().x, it.position().y));
    Ok((places.collect(), triangles(&triangulation)))
}

impl Pattern {
    /// Each panel's edges, unless one is unfit to be meshed.
    fn measure(&self, scale: f64) -> Result<Vec<Vec<MeasuredEdge>>, String> {
        let all = Vec::from_iter(self.panels.iter().map(|panel| MeasuredEdge::all_of(panel, scale)));
        for (index, (panel, edges)) in self.panels.iter().zip(&all).enumerate() {
            if let Some(edge) = edges.iter().position(|edge| !LENGTHS.contains(&edge.length())) {
                return Err(format!("{} must be 0.01 mm to 1 km long", self.describe([index, edge])));
            } else if !edges.iter().map(MeasuredEdge::area).sum::<f64>().is_normal() || !panel.pose.is_finite() {
                return Err(format!("panel {:?} has no area, or no finite place", panel.name));
            }
        }
        if all.is_empty() { Err("it has no panels".to_owned()) } else { Ok(all) }
    }

    /// Meshes it at some `scale`, with edges of about this `length` in m, into no more than the `most` triangles.
    ///
    /// # Errors
    /// Names the panel and the edge of a bad outline or stitch.
    pub fn cut(&self, scale: f64, length: f64, most: usize) -> Result<CutPanels, String> {
        self.check_seams()?;
        let measured = self.measure(scale)?;
        let areas = Vec::from_iter(measured.iter().map(|edges| edges.iter().map(MeasuredEdge::area).sum::<f64>()));
        let around = measured.iter().flatten().map(|edge| edge.length() / length + 2.0).sum::<f64>();
        let expected = areas.iter().map(|area| area.abs()).sum::<f64>() * 2.0 / (HEIGHT * length * length) + around;
        if expected > most as f64 {
            return Err(format!(
                "edges of {length} m would give it about {expected:.0} triangles, with room for {most}"
            ));
        }
        let mut pieces = Vec::from_iter(measured.iter().map(|edges| count_pieces(edges, length)));
        for [[a, b], [c, d]] in self.seams.iter().map(|seam| seam.edges) {
            [pieces[a][b], pieces[c][d]] = [pieces[a][b].max(pieces[c][d]); 2];
        }

        let (mut mesh, mut firsts, mut left) = (Mesh::default(), Vec::new(), 0.0);
        for (index, (panel, area)) in self.panels.iter().zip(areas).enumerate() {
            let edges = measured[index].iter().zip(&pieces[index]).enumerate();
            let (owners, outline): (Vec<_>, Vec<_>) =
                edges.flat_map(|(number, (edge, &pieces))| edge.divide(pieces).map(move |it| (number, it))).unzip();
            let crossed =
                |at: usize| format!("{} meets another part of its outline", self.describe([index, owners[at]]));
            let (places, triangles) = fill(&outline, length).map_err(crossed)?;
            // A panel that faces away is turned over, so that no texture is mirrored.
            let flat = |vertex: u32| places[vertex as usize] * DVec2::new(area.signum(), 1.0);
            let (low, high) = bounds((0..outline.len() as u32).map(|vertex| flat(vertex).extend(0.0)));
            let (first, start) = (mesh.positions.len() as u32, mesh.triangles.len() as u32);
            for corners in triangles.into_iter().map(|[a, b, c]| if area > 0.0 { [a, b, c] } else { [a, c, b] }) {
                mesh.uvs.push(corners.map(|it| (flat(it) - low.truncate() + DVec2::X * left).as_vec2()));
                mesh.triangles.push(corners.map(|it| it + first));
            }
            let placed = |it: &DVec2| -> DVec3 { panel.pose.transform_point3(it.extend(0.0) / scale) * scale };
            mesh.positions.extend(places.iter().map(placed));
            mesh.groups.push(Group::new(panel.name.clone(), (start..mesh.triangles.len() as u32).collect()));
            firsts.push(first);
            left += high.x - low.x + UV_GAP;
        }
        let vertices = |[panel, edge]: [usize; 2]| {
            let (before, all) = (pieces[panel][..edge].iter().sum::<usize>(), pieces[panel].iter().sum::<usize>());
            Vec::from_iter((0..=pieces[panel][edge]).map(|step| firsts[panel] + ((before + step) % all) as u32))
        };
        let seams = self.seams.iter().map(|seam| {
            let [own, mut other] = seam.edges.map(vertices);
            if !seam.is_twisted {
                other.reverse();
            }
            own.into_iter().zip(other).map(Into::into).collect()
        });
        Ok(CutPanels { mesh, seams: seams.collect() })
    }
}
