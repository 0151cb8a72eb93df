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
    /// As a fine polyline from `start` to `end`.
    #[must_use]
    pub fn points(&self, [start, end]: [DVec2; 2]) -> Vec<DVec2> {
        let curve =
            |at: &dyn Fn(f64) -> DVec2| (0..=CHORDS).map(|step| at(f64::from(step) / f64::from(CHORDS))).collect();
        let quadratic = |[a, b, c]: [DVec2; 3], t: f64| a.lerp(b, t).lerp(b.lerp(c, t), t);
        match *self {
            Self::Straight => vec![start, end],
            Self::Polyline(ref between) => [&[start], &between[..], &[end]].concat(),
            Self::Quadratic(control) => curve(&|t| quadratic([start, control, end], t)),
            Self::Cubic(first, second) => {
                curve(&|t| quadratic([start, first, second], t).lerp(quadratic([first, second, end], t), t))
            }
            Self::Arc(angle) => curve(&|t| {
                let chord = (end - start) * ((t * angle / 2.0).sin() / (angle / 2.0).sin());
                start + DVec2::from_angle((t - 1.0) * angle / 2.0).rotate(chord)
            }),
        }
    }
}

impl MeasuredEdge {
    /// Of two or more `points`.
    pub fn new(points: Vec<DVec2>) -> Self {
        let mut reached = vec![0.0];
        points.windows(2).for_each(|chord| reached.push(reached[reached.len() - 1] + chord[0].distance(chord[1])));
        Self { points, reached }
    }

    /// All of a `panel`'s, at some `scale`.
    pub fn all_of(panel: &Panel, scale: f64) -> Vec<Self> {
        let both = panel.outline.iter().zip(panel.outline.iter().cycle().skip(1));
        let points = both.map(|(edge, next)| edge.course.points([edge.start, next.start]));
        points.map(|points| Self::new(points.into_iter().map(|point| point * scale).collect())).collect()
    }

    /// In m.
    pub fn length(&self) -> f64 {
        self.reached[self.reached.len() - 1]
    }

    /// Those in which it starts and ends.
    pub fn directions(&self) -> [DVec2; 2] {
        [1, self.points.len() - 1].map(|end| (self.points[end] - self.points[end - 1]).normalize_or_zero())
    }

    /// Its part in the signed area of its outline, in m².
    pub fn area(&self) -> f64 {
        self.points.windows(2).map(|chord| chord[0].perp_dot(chord[1]) / 2.0).sum()
    }

    /// The point that lies this `way` along it, in m.
    fn at(&self, way: f64) -> DVec2 {
        let next = self.reached.partition_point(|&reached| reached <= way).min(self.points.len() - 1);
        let share = (way - self.reached[next - 1]) / (self.reached[next] - self.reached[next - 1]);
        self.points[next - 1].lerp(self.points[next], share)
    }

    /// The starts of so many `pieces` of equal length.
    pub fn divide(&self, pieces: usize) -> impl Iterator<Item = DVec2> {
        (0..pieces).map(move |piece| self.at(self.length() * piece as f64 / pieces as f64))
    }

    /// Its points between two `shares` of its length, with both ends.
    pub fn part(&self, shares: [f64; 2]) -> Vec<DVec2> {
        let [start, end] = shares.map(|share| share * self.length());
        let between = self.points.iter().zip(&self.reached).filter(|it| start < *it.1 && *it.1 < end).map(|it| *it.0);
        [self.at(start)].into_iter().chain(between).chain([self.at(end)]).collect()
    }
}
