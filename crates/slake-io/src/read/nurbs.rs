//! Points on the splines of CAD drawings, by de Boor's algorithm (de Boor 1972, *On calculating with B-splines*).

use glam::{DVec2, DVec3};

/// The straight pieces into which the curve between two knots is cut.
const PIECES: u32 = 24;
/// The highest that CAD programs make.
const MAX_DEGREE: usize = 11;

/// A rational B-spline in the plane.
pub(super) struct Nurbs<'a> {
    degree: usize,
    knots: &'a [f64],
    /// Each control point times its weight, and that weight.
    controls: Vec<DVec3>,
}

impl<'a> Nurbs<'a> {
    /// There must be `points`. `weights` that are missing are 1.
    pub fn new(degree: usize, knots: &'a [f64], points: &[DVec2], weights: &[f64]) -> Result<Self, String> {
        let is_sound = (1..=MAX_DEGREE).contains(&degree) && knots.len() == points.len() + degree + 1;
        if !(is_sound && knots.is_sorted() && weights.iter().all(|&weight| weight > 0.0)) {
            return Err(format!("the spline that starts near {:.3} has a wrong degree, knots or weights", points[0]));
        }
        let weighted = points.iter().zip(weights.iter().chain(std::iter::repeat(&1.0)));
        Ok(Self { degree, knots, controls: weighted.map(|(point, weight)| point.extend(1.0) * weight).collect() })
    }

    /// At a `parameter` between the knot of this `index` and the next.
    fn at(&self, index: usize, parameter: f64) -> DVec2 {
        let (first, mut points) = (index - self.degree, self.controls[index - self.degree..=index].to_vec());
        for level in 1..=self.degree {
            for point in (level..=self.degree).rev() {
                let (from, to) = (self.knots[first + point], self.knots[index + 1 + point - level]);
                points[point] = points[point - 1].lerp(points[point], (parameter - from) / (to - from));
            }
        }
        points[self.degree].truncate() / points[self.degree].z
    }

    /// A polyline along it.
    pub fn points(&self) -> impl Iterator<Item = DVec2> {
        let spans = (self.degree..self.controls.len()).filter(|&index| self.knots[index] < self.knots[index + 1]);
        spans.enumerate().flat_map(move |(count, index)| {
            let (from, to) = (self.knots[index], self.knots[index + 1]);
            let shares = (u32::from(count > 0)..=PIECES).map(|piece| f64::from(piece) / f64::from(PIECES));
            shares.map(move |share| self.at(index, from + (to - from) * share))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rational_spline_can_be_an_exact_half_circle() {
        let corners = [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 1.0], [-1.0, 0.0]].map(DVec2::from);
        let (knots, weight) = ([0.0, 0.0, 0.0, 1.0, 1.0, 3.0, 3.0, 3.0], 0.5_f64.sqrt());
        let points = Vec::from_iter(Nurbs::new(2, &knots, &corners, &[1.0, weight, 1.0, weight]).unwrap().points());
        assert_eq!((points[0], points[points.len() - 1]), (corners[0], corners[4]));
        assert!(points.iter().all(|point| (point.length() - 1.0).abs() < 1e-12));
        assert!(points.is_sorted_by(|a, b| a.x > b.x));
        assert!(Nurbs::new(3, &knots, &corners, &[]).is_err());
    }
}
