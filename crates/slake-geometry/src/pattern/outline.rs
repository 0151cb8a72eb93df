//! A panel's edges as chains of evenly spaced points.

use glam::DVec2;

use super::{Course, Panel};

/// A curve is measured along so many chords.
const CHORDS: u32 = 256;

/// An edge as a fine polyline.
pub(super) struct MeasuredEdge {
    /// In m.
    points: Vec<DVec2>,
    /// The length up to each, in m.
    reached: Vec<f64>,
}

impl Course {
    /// At the parameter `t`, which goes from 0 at `start` to 1 at `end`.
    fn at(self, [start, end]: [DVec2; 2], t: f64) -> DVec2 {
        let quadratic = |a: DVec2, b: DVec2, c: DVec2| a.lerp(b, t).lerp(b.lerp(c, t), t);
        match self {
            Self::Straight => start.lerp(end, t),
            Self::Quadratic(control) => quadratic(start, control, end),
            Self::Cubic(first, second) => quadratic(start, first, second).lerp(quadratic(first, second, end), t),
            Self::Arc(angle) => {
                let chord = (end - start) * ((t * angle / 2.0).sin() / (angle / 2.0).sin());
                start + DVec2::from_angle((t - 1.0) * angle / 2.0).rotate(chord)
            }
        }
    }
}

impl MeasuredEdge {
    /// All of a `panel`'s, at some `scale`.
    pub fn all_of(panel: &Panel, scale: f64) -> Vec<Self> {
        let both = panel.outline.iter().zip(panel.outline.iter().cycle().skip(1));
        both.map(|(edge, next)| {
            let at = |step| edge.course.at([edge.start, next.start], f64::from(step) / f64::from(CHORDS)) * scale;
            let (points, mut reached) = (Vec::from_iter((0..=CHORDS).map(at)), vec![0.0]);
            points.windows(2).for_each(|chord| reached.push(reached[reached.len() - 1] + chord[0].distance(chord[1])));
            Self { points, reached }
        })
        .collect()
    }

    /// In m.
    pub fn length(&self) -> f64 {
        self.reached[CHORDS as usize]
    }

    /// Its part in the signed area of its outline, in m².
    pub fn area(&self) -> f64 {
        self.points.windows(2).map(|chord| chord[0].perp_dot(chord[1]) / 2.0).sum()
    }

    /// The starts of so many `pieces` of equal length.
    pub fn divide(&self, pieces: usize) -> impl Iterator<Item = DVec2> {
        (0..pieces).map(move |piece| {
            let way = self.length() * piece as f64 / pieces as f64;
            let next = self.reached.partition_point(|&reached| reached <= way);
            let share = (way - self.reached[next - 1]) / (self.reached[next] - self.reached[next - 1]);
            self.points[next - 1].lerp(self.points[next], share)
        })
    }
}
