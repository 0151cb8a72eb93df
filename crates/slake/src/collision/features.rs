//! The geometry of two features that can meet: a vertex and a triangle, or two edges.
//!
//! Two surfaces cannot start to cross without one such pair passing through distance zero. Whether it does, while its
//! four points move in straight lines, is found by *conservative advancement* (Mirtich 1996, *Impulse-based dynamic
//! simulation of rigid body systems*): the plane through the closest points separates the pair, so time can safely go
//! on until a corner reaches that plane. It needs no roots of cubics, and can only err on the side of a contact.

use glam::DVec3;
use slake_geometry::cast_ray;

/// A pair that is still closing after this many advances counts as met.
const MOST_ADVANCES: usize = 48;
/// Each advance aims at this share of the distance that is sought, so that it is passed and not just approached.
pub(super) const AIM: f64 = 0.9;

/// An array of a value for each corner. Unlike `array::map`, it is sure to be inlined.
#[inline(always)]
pub(crate) fn each<T>(value: impl Fn(usize) -> T) -> [T; 4] {
    [value(0), value(1), value(2), value(3)]
}

/// Two features, by their surfaces and their vertices in those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pair {
    pub surfaces: [u32; 2],
    /// The first feature's, then the second's.
    pub vertices: [u32; 4],
    /// How many of them are the first feature's: 1 for a vertex and a triangle, 2 for two edges.
    pub split: u32,
}

impl Pair {
    /// The surface and vertex of each of its four points.
    #[inline]
    pub fn addresses(&self) -> [(usize, usize); 4] {
        let surface = |corner: usize| self.surfaces[usize::from(corner >= self.split as usize)] as usize;
        each(|corner| (surface(corner), self.vertices[corner] as usize))
    }

    /// The vertices of the first feature, and of the second.
    pub fn sides(&self) -> [&[u32]; 2] {
        self.vertices.split_at(self.split as usize).into()
    }
}

/// Where a pair is closest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Closest {
    /// Each point's share in its feature's closest point, negated for the second feature.
    pub weights: [f64; 4],
    /// From the second feature to the first. Zero if they touch.
    pub normal: DVec3,
    /// In m.
    pub distance: f64,
}

impl Closest {
    /// The first feature's value of something that is given at the four points, less the second's.
    #[inline]
    pub fn difference(&self, values: &[DVec3; 4]) -> DVec3 {
        blend(&self.weights, values)
    }
}

#[inline]
fn blend(weights: &[f64; 4], [a, b, c, d]: &[DVec3; 4]) -> DVec3 {
    a * weights[0] + b * weights[1] + c * weights[2] + d * weights[3]
}

/// Where a pair's four points are, in m.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corners {
    pub at: [DVec3; 4],
    pub split: usize,
}

/// `share` within 0 to 1, and 0 for what a feature of no size gives.
#[inline]
fn clamped(share: f64) -> f64 {
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}

#[inline]
fn vertex_and_triangle([point, a, b, c]: [DVec3; 4]) -> [f64; 4] {
    let (ab, ac, ap) = (b - a, c - a, point - a);
    // A rod's edge repeats its last corner.
    if b == c {
        let along = clamped(ab.dot(ap) / ab.length_squared());
        return [1.0, along - 1.0, -along, 0.0];
    }
    let (bb, bc, cc, bp, cp) = (ab.dot(ab), ab.dot(ac), ac.dot(ac), ab.dot(ap), ac.dot(ap));
    let (area, on_b, on_c) = (bb * cc - bc * bc, cc * bp - bc * cp, bb * cp - bc * bp);
    if on_b > 0.0 && on_c > 0.0 && on_b + on_c < area && area > 1e-14 * bb * cc {
        let (on_b, on_c) = (on_b / area, on_c / area);
        return [1.0, on_b + on_c - 1.0, -on_b, -on_c];
    }
    let across = clamped((cp - bp + bb - bc) / (bb - 2.0 * bc + cc));
    let excess = |[s, t]: [f64; 2]| s * (s * bb + 2.0 * (t * bc - bp)) + t * (t * cc - 2.0 * cp);
    let nearer = |first, second| if excess(second) < excess(first) { second } else { first };
    let [s, t] = nearer([clamped(bp / bb), 0.0], [0.0, clamped(cp / cc)]);
    let on_far_edge = excess([1.0 - across, across]) < excess([s, t]);
    if on_far_edge { [1.0, 0.0, across - 1.0, -across] } else { [1.0, s + t - 1.0, -s, -t] }
}

#[inline]
fn two_edges([a, b, c, d]: [DVec3; 4]) -> [f64; 4] {
    let (first, second, apart) = (b - a, d - c, a - c);
    let (ff, fs, ss) = (first.dot(first), first.dot(second), second.dot(second));
    let (fa, sa) = (first.dot(apart), second.dot(apart));
    let mut s = clamped((fs * sa - fa * ss) / (ff * ss - fs * fs));
    let t = clamped((fs * s + sa) / ss);
    if t == 0.0 || t == 1.0 {
        s = clamped((fs * t - fa) / ff);
    }
    [1.0 - s, s, t - 1.0, -t]
}

impl Corners {
    #[inline(always)]
    pub fn closest(&self) -> Closest {
        let weights = if self.split == 1 { vertex_and_triangle(self.at) } else { two_edges(self.at) };
        let offset = blend(&weights, &self.at);
        let distance = offset.length();
        Closest { weights, normal: if distance > 0.0 { offset / distance } else { DVec3::ZERO }, distance }
    }

    /// After this `share` of `moves`.
    #[inline]
    pub fn moved(&self, moves: &[DVec3; 4], share: f64) -> Self {
        Self { at: each(|corner| self.at[corner] + moves[corner] * share), split: self.split }
    }

    /// The share of `moves` after which two corners, one of each feature, are only `gap` apart along `normal`.
    #[inline(always)]
    pub fn clear_for(&self, normal: DVec3, moves: &[DVec3; 4], gap: f64) -> f64 {
        let (heights, rises) = (each(|it| self.at[it].dot(normal)), each(|it| moves[it].dot(normal)));
        let couples = if self.split == 1 { [(0, 1), (0, 2), (0, 3), (0, 3)] } else { [(0, 2), (0, 3), (1, 2), (1, 3)] };
        couples.into_iter().fold(f64::INFINITY, |least, (upper, lower)| {
            let (room, closing) = ((heights[upper] - heights[lower] - gap).max(0.0), rises[lower] - rises[upper]);
            if closing > 0.0 && room < least * closing { room / closing } else { least }
        })
    }

    /// The first share of `moves`, if any, at which the pair is within `distance`, and where it is then closest.
    /// `closest` is where it is closest now.
    #[inline]
    pub fn first_within(&self, mut closest: Closest, moves: &[DVec3; 4], distance: f64) -> Option<(f64, Closest)> {
        let (mut share, mut corners) = (0.0, *self);
        for _ in 0..MOST_ADVANCES {
            if closest.distance <= distance {
                break;
            }
            share += corners.clear_for(closest.normal, moves, AIM * distance);
            if share >= 1.0 {
                return None;
            }
            corners = self.moved(moves, share);
            closest = corners.closest();
        }
        Some((share, closest))
    }
}

/// The shares of a triangle's corners in the point where the edge from `from` to `to` passes through it, and the share
/// of the edge up to there.
pub(super) fn piercing([from, to]: [DVec3; 2], corners @ [a, b, c]: [DVec3; 3]) -> Option<(DVec3, f64)> {
    /// In m: an end that is this close to the plane lies in it.
    const ROUNDING: f64 = 1e-9;
    let hit = cast_ray(from, to - from, corners)?;
    let rise = (to - from).dot((b - a).cross(c - a).normalize_or_zero()).abs();
    (hit.along.min(1.0 - hit.along) * rise > ROUNDING).then_some((hit.weights, hit.along))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Points on a small lattice make many features degenerate or parallel.
    fn points() -> impl Strategy<Value = [DVec3; 4]> {
        let point = || [-2..3, -2..3, -2..3].prop_map(|p| DVec3::from(p.map(f64::from)));
        [point(), point(), point(), point()]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_plane_through_the_closest_points_separates(at in points(), split in 1..3usize) {
            let closest = Corners { at, split }.closest();
            let heights = at.map(|point| point.dot(closest.normal));
            let lowest = heights[..split].iter().copied().fold(f64::INFINITY, f64::min);
            let highest = heights[split..].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            prop_assert!(closest.distance < 1e-9 || (lowest - highest - closest.distance).abs() < 1e-9);
        }

        #[test]
        fn advancement_misses_no_approach(at in points(), moves in points(), split in 1..3usize) {
            let corners = Corners { at, split };
            let met = corners.first_within(corners.closest(), &moves, 0.1).map_or(1.0, |(share, _)| share);
            for step in 0..200 {
                let share = met * f64::from(step) / 200.0;
                prop_assert!(met == 0.0 || corners.moved(&moves, share).closest().distance > 0.0899);
            }
        }
    }
}
