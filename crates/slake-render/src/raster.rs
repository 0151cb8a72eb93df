//! Finding the samples that a triangle covers.
//!
//! Corners are given as `(x w, y w, w)`, before the division by depth. The cross product of two corners is then a
//! linear function of `(x, y, 1)` that vanishes on their edge, and a triangle is where its three functions agree in
//! sign. This holds even for corners behind the eye, so no triangle is ever cut up at the near plane (Olano and Greer,
//! "Triangle Scan Conversion using 2D Homogeneous Coordinates", 1997). Neighbours get exactly opposite functions for
//! the edge they share, so each sample along it goes to just one of them.

use std::ops::Range;

use glam::DVec3;

/// Stands in for the zero x term of a level edge, which then crosses each row far to the left or far to the right.
const LEVEL_TILT: f64 = 1e-100;

/// A triangle set up for scanning.
pub struct Scan {
    /// Each is positive on the inside of the edge opposite that corner.
    edges: [DVec3; 3],
    /// For each edge, -1 over its x term: negative if the inside is to its right.
    runs: [f64; 3],
    /// The value at `(x, y)` is this times `(x, y, 1)`.
    values: DVec3,
}

impl Scan {
    /// The triangle yields `values / w`, blended between its corners. Returns `None` if it is edge-on or not finite.
    #[inline]
    pub fn new([a, b, c]: [DVec3; 3], values: [f64; 3]) -> Option<Self> {
        // From differences, which stay accurate for a triangle that is far smaller than a pixel.
        let normal = (b - a).cross(c - a);
        let volume = normal.dot(a);
        let edges = [b.cross(c), c.cross(a), a.cross(b)];
        let values = normal * values[0] + edges[1] * (values[1] - values[0]) + edges[2] * (values[2] - values[0]);
        let edges = edges.map(|edge| edge * 1.0_f64.copysign(volume));
        let runs = edges.map(|edge| -1.0 / if edge.x == 0.0 { LEVEL_TILT.copysign(edge.y) } else { edge.x });
        volume.is_normal().then(|| Self { edges, runs, values: values * volume.recip() })
    }

    /// Yields the covered column numbers below `width`, with their values. Column i is at `(i + shift, y)`.
    #[inline]
    pub fn row(&self, y: usize, shift: f64, width: usize) -> impl Iterator<Item = (usize, f32)> + use<> {
        let y = f64::from(y as i32);
        let (mut left, mut right) = (f64::NEG_INFINITY, f64::INFINITY);
        for (edge, run) in self.edges.iter().zip(self.runs) {
            // Without branches, since which side an edge bounds is as good as random.
            let (crossing, open) = ((edge.y * y + edge.z) * run, f64::INFINITY.copysign(run));
            (left, right) = (left.max(crossing.min(-open)), right.min(crossing.max(-open)));
        }
        let (start, slope) = (self.values.dot(DVec3::new(shift, y, 1.0)), self.values.x);
        between(left - shift, right - shift, width).map(move |x| (x, (start + slope * f64::from(x as i32)) as f32))
    }
}

/// The rows below `count` that a triangle with these `corners` may cross, beyond a `near` depth.
pub fn rows_of(corners: [DVec3; 3], near: f64, count: usize) -> Range<usize> {
    match corners.iter().filter(|corner| corner.z > near).count() {
        0 => 0..0,
        3 => {
            let heights = DVec3::from(corners.map(|corner| corner.y / corner.z));
            between(heights.min_element(), heights.max_element(), count)
        }
        _ => 0..count,
    }
}

/// The whole numbers below `count` that are over `low` and at most `high`.
#[inline]
pub fn between(low: f64, high: f64, count: usize) -> Range<usize> {
    let next_above = |value: f64| ((value + 1.0) as u32 as usize).min(count);
    next_above(low)..next_above(high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fan_covers_every_sample_once() {
        let rim = [(-1.5, -1.5), (4.0, -2.0), (9.5, -1.5), (10.0, 4.0), (9.5, 9.5), (-1.5, 9.5)]
            .map(|(x, y)| DVec3::new(x, y, 1.0));
        let mut hits = [[0; 8]; 8];
        for side in 0..rim.len() {
            let corners = [DVec3::new(4.0, 4.0, 1.0), rim[side], rim[(side + 1) % rim.len()]];
            let scan = Scan::new(corners, corners.map(|corner| corner.x + 2.0 * corner.y)).unwrap();
            for (y, row) in hits.iter_mut().enumerate() {
                for (x, value) in scan.row(y, 0.0, 8) {
                    assert!((value - (x + 2 * y) as f32).abs() < 1e-4);
                    row[x] += 1;
                }
            }
        }
        assert_eq!(hits, [[1; 8]; 8]);
    }
}
