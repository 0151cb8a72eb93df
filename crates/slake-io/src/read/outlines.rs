//! Gathers a drawing's strokes into closed outlines, within limits.

use glam::DVec2;
use slake_geometry::pattern::{Course, Drawing};

/// The size of the largest drawing that is read, in bytes.
pub(super) const MAX_DRAWING_SIZE: usize = 32 << 20;
const MAX_OUTLINES: usize = 1000;
/// Of all strokes, once their curves are cut into lines.
const MAX_POINTS: usize = 10_000_000;
/// Two ends meet if they are nearer than this share of their stroke's length.
const TOLERANCE: f64 = 1e-3;

#[derive(Default)]
pub(super) struct Outlines {
    drawing: Drawing,
    points: usize,
}

/// Whether two `ends` of a polyline through some `points` meet.
pub(super) fn meet([a, b]: [DVec2; 2], points: &[DVec2]) -> bool {
    a.distance(b) <= TOLERANCE * points.windows(2).map(|line| line[0].distance(line[1])).sum::<f64>()
}

impl Outlines {
    /// Takes a stroke that has come through some `points` along a `course` to an `end`.
    pub fn extend(&mut self, points: &mut Vec<DVec2>, course: &Course, end: DVec2) -> Result<(), String> {
        let (known, start) = (points.len(), points.pop().unwrap_or(end));
        points.extend(course.points([start, end]));
        self.points += points.len() - known;
        if self.points > MAX_POINTS {
            Err(format!("its curves are over the limit of {MAX_POINTS} points"))
        } else {
            Ok(())
        }
    }

    /// Keeps a stroke that `is_closed`, or that ends where it starts.
    pub fn add(&mut self, name: &str, points: Vec<DVec2>, is_closed: bool) -> Result<(), String> {
        if points.len() > 2 && (is_closed || meet([points[0], points[points.len() - 1]], &points)) {
            self.drawing.add(&name.replace(char::is_control, "_"), points);
        }
        if self.drawing.outlines.len() > MAX_OUTLINES {
            return Err(format!("it is over the limit of {MAX_OUTLINES} closed shapes"));
        }
        Ok(())
    }

    /// The drawing's `unit` is in m.
    pub fn finish(self, unit: Option<f64>) -> Result<Drawing, String> {
        if self.drawing.outlines.is_empty() {
            return Err("it has no closed shape to cut a panel from; join its open strokes".to_owned());
        }
        Ok(Drawing { unit, ..self.drawing })
    }
}
