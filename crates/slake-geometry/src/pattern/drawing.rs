//! Panels as a drawing program has them: named outlines, with no place round a body and no seams.
//!
//! A drawing's curves are cut into as many pieces as its program liked. A tailor thinks of an edge as running from one
//! corner to the next, so outlines are cut anew at their corners.

use glam::{DAffine3, DVec2};

use super::outline::MeasuredEdge;
use super::{Course, Edge, Panel, Pattern, PatternSeam};
use crate::bounds;

/// In rad: an outline has a corner where it turns by more than 25°.
const CORNER: f64 = 25.0 * std::f64::consts::PI / 180.0;
/// Points that are nearer than this share of their outline's size are one.
const ROUNDING: f64 = 1e-5;

/// The closed shapes of a drawing, with Y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing {
    /// With unique names.
    pub outlines: Vec<Outline>,
    /// The length of its unit in m, if it says.
    pub unit: Option<f64>,
}

/// One closed shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// As in the file, and with a number if several have that name.
    pub name: String,
    /// Each is a polyline with both its ends. They run anticlockwise, from the corner that is lowest and furthest left.
    pub edges: Vec<Vec<DVec2>>,
}

/// A panel that is to be cut along an outline.
pub struct Cutting<'a> {
    /// That of the panel.
    pub name: &'a str,
    /// In the drawing's unit.
    pub outline: &'a Outline,
    /// The length of that, in m.
    pub unit: f64,
    /// Whether left and right change places.
    pub is_mirrored: bool,
    /// From the drawing's Y to the warp, anticlockwise, in rad.
    pub grain: f64,
    /// From the middle of the box round it to its place round the body, in m.
    pub pose: DAffine3,
}

/// A part of an edge of one of some [`Cutting`]s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EdgeSpan {
    /// The index of the cutting.
    pub panel: usize,
    /// That of the edge in its outline.
    pub edge: usize,
    /// The shares of the edge's length at which it starts and ends.
    pub span: [f64; 2],
}

impl Drawing {
    /// Adds the closed polyline through some `points`, unless it encloses nothing.
    pub fn add(&mut self, name: &str, mut points: Vec<DVec2>) {
        let (low, high) = bounds(points.iter().map(|point| point.extend(0.0)));
        let tolerance = ROUNDING * low.distance(high);
        points.dedup_by(|a, b| a.distance(*b) <= tolerance);
        if points.len() > 1 && points[0].distance(points[points.len() - 1]) <= tolerance {
            points.pop();
        }
        let area: f64 = points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum();
        if !area.is_normal() {
            return;
        } else if area < 0.0 {
            points.reverse();
        }
        let at = |index: usize| points[index % points.len()];
        let turn = |index: usize| (at(index) - at(index + points.len() - 1)).angle_to(at(index + 1) - at(index));
        let corners = Vec::from_iter((0..points.len()).filter(|&index| turn(index).abs() > CORNER));
        let starts = if corners.is_empty() { (0..points.len()).collect() } else { corners.clone() };
        let first =
            starts.into_iter().min_by(|&a, &b| at(a).element_sum().total_cmp(&at(b).element_sum())).unwrap_or(0);
        let mut ends = Vec::from_iter(corners.iter().map(|&it| if it > first { it } else { it + points.len() }));
        ends.extend([first, first + points.len()]);
        ends.sort_unstable();
        ends.dedup();
        let edges = ends.windows(2).map(|edge| (edge[0]..=edge[1]).map(at).collect()).collect();
        let is_free = |name: &String| self.outlines.iter().all(|it| it.name != *name);
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        self.outlines.extend(names.find(is_free).map(|name| Outline { name, edges }));
    }
}

impl Cutting<'_> {
    /// Its panel, whose edges are cut at the ends of these `spans`, and the edge and share at which each part starts.
    fn panel(&self, spans: &[&EdgeSpan]) -> (Panel, Vec<(usize, f64)>) {
        let flip = DVec2::new(if self.is_mirrored { -1.0 } else { 1.0 }, 1.0) * self.unit;
        let upright = |point: DVec2| DVec2::from_angle(-self.grain).rotate(point) * flip;
        let (low, high) = bounds(self.outline.edges.iter().flatten().map(|&point| upright(point).extend(0.0)));
        let (mut outline, mut starts) = (Vec::new(), Vec::new());
        for (number, points) in self.outline.edges.iter().enumerate() {
            let edge =
                MeasuredEdge::new(points.iter().map(|&it| upright(it) - low.midpoint(high).truncate()).collect());
            let ends = spans.iter().filter(|it| it.edge == number).flat_map(|it| it.span);
            let mut shares = Vec::from_iter(ends.chain([0.0, 1.0]));
            shares.sort_by(f64::total_cmp);
            shares.dedup();
            for part in shares.windows(2) {
                let mut points = edge.part([part[0], part[1]]);
                if self.is_mirrored {
                    points.reverse();
                }
                let course = Course::Polyline(points[1..points.len() - 1].to_vec());
                outline.push(Edge { number, start: points[0], course });
                starts.push((number, part[0]));
            }
        }
        // A mirror image must run anticlockwise too.
        if self.is_mirrored {
            outline.reverse();
            starts.reverse();
        }
        (Panel { name: self.name.to_owned(), outline, pose: self.pose }, starts)
    }
}

impl Pattern {
    /// From `cuttings`, and `seams` between parts of their edges that exist and do not overlap.
    #[must_use]
    pub fn of_cuttings(cuttings: &[Cutting], seams: &[[EdgeSpan; 2]]) -> Self {
        let spans = |panel: usize| Vec::from_iter(seams.iter().flatten().filter(|it| it.panel == panel));
        let (panels, starts): (Vec<_>, Vec<_>) =
            cuttings.iter().enumerate().map(|(index, cutting)| cutting.panel(&spans(index))).unzip();
        let edge = |EdgeSpan { panel, edge, span }| {
            [panel, starts[panel].iter().position(|&start| start == (edge, span[0])).unwrap_or(usize::MAX)]
        };
        Self { panels, seams: seams.iter().map(|it| PatternSeam { edges: it.map(edge), is_twisted: false }).collect() }
    }
}
