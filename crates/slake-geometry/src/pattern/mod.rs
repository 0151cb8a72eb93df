//! A sewing pattern: flat panels, where each is held round the body, and which of their edges are sewn together.

mod drawing;
mod outline;
#[cfg(test)]
mod tests;
mod triangulate;

pub use drawing::{Cutting, Drawing, EdgeSpan, Outline};
use glam::{DAffine3, DVec2};
pub use triangulate::CutPanels;

/// What a pattern's file holds.
#[derive(Clone, Debug, PartialEq)]
pub enum PatternFile {
    /// Panels with their places and seams.
    Garment(Pattern),
    /// Only their outlines.
    Drawing(Drawing),
}

impl Default for PatternFile {
    fn default() -> Self {
        Self::Garment(Pattern::default())
    }
}

/// The panels of a garment, and its seams.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// With unique names.
    pub panels: Vec<Panel>,
    /// No edge is in more than one.
    pub seams: Vec<PatternSeam>,
}

/// One piece of cloth. Its warp runs along Y.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panel {
    /// It names the group of its triangles.
    pub name: String,
    /// Each ends where the next starts. Seen from the garment's outside, they run anticlockwise.
    pub outline: Vec<Edge>,
    /// From its XY plane to its place round the body, in m.
    pub pose: DAffine3,
}

/// A part of an outline.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// What messages call it. The parts of an edge that has several seams share one.
    pub number: usize,
    /// In m.
    pub start: DVec2,
    /// How it gets to the start of the next.
    pub course: Course,
}

/// The shape of an edge. Control points are in m.
#[derive(Clone, Debug, PartialEq)]
pub enum Course {
    /// A line.
    Straight,
    /// A Bézier curve with one control point.
    Quadratic(DVec2),
    /// One with two.
    Cubic(DVec2, DVec2),
    /// An arc of a circle that turns anticlockwise by so many rad.
    Arc(f64),
    /// Lines through these points.
    Polyline(Vec<DVec2>),
}

/// Two edges that are sewn together. If one is longer, it is gathered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternSeam {
    /// Each as the index of its panel, and its own index there.
    pub edges: [[usize; 2]; 2],
    /// Whether their starts meet, so that one panel's outside goes on as the other's inside.
    pub is_twisted: bool,
}

impl Pattern {
    /// An edge, in words.
    #[must_use]
    pub fn describe(&self, [panel, edge]: [usize; 2]) -> String {
        let Panel { name, outline, .. } = &self.panels[panel];
        format!("edge {} of panel {name:?}", outline.get(edge).map_or(edge, |it| it.number))
    }

    /// Checks that each seam joins two edges that exist, and are in no other.
    fn check_seams(&self) -> Result<(), String> {
        let mut sewn = rustc_hash::FxHashSet::default();
        for (index, edge) in self.seams.iter().enumerate().flat_map(|(index, it)| it.edges.map(|edge| (index, edge))) {
            let panel = self.panels.get(edge[0]).ok_or_else(|| format!("stitch {index} is on a missing panel"))?;
            if edge[1] >= panel.outline.len() {
                let count = panel.outline.len();
                return Err(format!("stitch {index} is on {}, which has only {count} edges", self.describe(edge)));
            } else if !sewn.insert(edge) {
                return Err(format!("{} is sewn a second time, by stitch {index}", self.describe(edge)));
            }
        }
        Ok(())
    }
}
