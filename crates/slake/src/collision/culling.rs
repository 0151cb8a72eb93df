//! Culls, eight at a time, the pairs from the broad phase that a plane separates.
//!
//! Most pairs whose boxes meet are neighbours in the fabric that lie well apart. A pair is dropped if a plane keeps it
//! out of reach when the last collision step began, now, and when the next ends. Any plane is proof enough, so single
//! precision will do to find one, and no result depends on culling.

use glam::Vec4;

use super::features::Pair;
use super::proxy::Proxy;
use crate::compute::{Kernel, LANES, Lanes, Real, Row, ScratchVec, SimdWidth, V3};

/// A pair, and its second feature's number if that is a triangle.
pub(super) type Candidate = (Pair, u32);

/// Pairs that wait to be culled, by their kind.
pub(super) struct Culler {
    waiting: [ScratchVec<Candidate>; 2],
}

impl Default for Culler {
    fn default() -> Self {
        Self { waiting: [(); 2].map(|()| ScratchVec::with_capacity(2 * Self::BATCH)) }
    }
}

/// How near a pair must come.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// Over the sum of its radii.
    pub radii: f32,
    /// In m beyond that.
    pub margin: f32,
    /// Whether its surfaces' [`give`](Proxy::give) counts too.
    pub gives: bool,
}

impl Reach {
    /// With no regard to thickness. `margin` is in m.
    pub const fn within(margin: f32) -> Self {
        Self { radii: 0.0, margin, gives: false }
    }

    /// For features that keep only this `share` of their thickness.
    pub fn scaled(self, share: f32) -> Self {
        Self { radii: self.radii * share, margin: self.margin * share, ..self }
    }

    /// One surface's part in it, in m.
    #[inline]
    pub fn of(self, proxy: &Proxy) -> f32 {
        proxy.radii[1] * self.radii + self.margin / 2.0 + if self.gives { proxy.give() } else { 0.0 }
    }
}

impl Culler {
    const BATCH: usize = 16 * LANES;

    #[inline]
    pub fn add(&mut self, candidate: Candidate) {
        self.waiting[usize::from(candidate.0.split == 2)].push(candidate);
    }

    pub fn is_full(&self) -> bool {
        self.waiting.iter().any(|waiting| waiting.len() >= Self::BATCH)
    }

    /// Takes out all pairs, and returns those that may come within `reach`.
    pub fn cull(&mut self, surfaces: &[&Proxy], reach: Reach, width: SimdWidth) -> impl Iterator<Item = Candidate> {
        let [faces, edges] = &mut self.waiting;
        width.run(Cull::<1> { candidates: faces, surfaces, reach });
        width.run(Cull::<2> { candidates: edges, surfaces, reach });
        faces.drain(..).chain(edges.drain(..))
    }
}

/// For pairs whose first feature has `SPLIT` points.
struct Cull<'a, const SPLIT: usize> {
    candidates: &'a mut ScratchVec<Candidate>,
    surfaces: &'a [&'a Proxy],
    reach: Reach,
}

#[inline(always)]
fn share<R: Real>(part: R, whole: R) -> R {
    (part / (whole + f32::MIN_POSITIVE)).at_least(part.constant(0.0)).at_most(part.constant(1.0))
}

/// From a triangle to a point, where they are closest.
#[inline(always)]
fn off_triangle<R: Real>([point, a, b, c]: [V3<R>; 4]) -> V3<R> {
    let normal = (b - a).cross(c - a);
    let (mut nearest, mut inside) = (point - a, point.x.constant(1.0));
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let (edge, arm) = (to - from, point - from);
        let offset = arm - edge * share(arm.dot(edge), edge.dot(edge));
        nearest = V3::if_below(offset.dot(offset), nearest.dot(nearest), offset, nearest);
        inside = inside.at_most(edge.cross(arm).dot(normal));
    }
    let above = normal * (normal.dot(point - a) / (normal.dot(normal) + f32::MIN_POSITIVE));
    V3::if_below(inside.constant(0.0), inside, above, nearest)
}

/// From the second edge to the first, where they are closest.
#[inline(always)]
fn off_edge<R: Real>([a, b, c, d]: [V3<R>; 4]) -> V3<R> {
    let (first, second, apart) = (b - a, d - c, a - c);
    let (ff, fs, ss) = (first.dot(first), first.dot(second), second.dot(second));
    let (fa, sa) = (first.dot(apart), second.dot(apart));
    let t = share(fs * share(fs * sa - fa * ss, ff * ss - fs * fs) + sa, ss);
    apart + first * share(fs * t - fa, ff) - second * t
}

/// The lowest of the first feature's `heights`, less the highest of the second's.
#[inline(always)]
fn gap<R: Real, const SPLIT: usize>([a, b, c, d]: [R; 4]) -> R {
    if SPLIT == 1 { a - b.at_least(c).at_least(d) } else { a.at_most(b) - c.at_least(d) }
}

impl<const SPLIT: usize> Kernel for Cull<'_, SPLIT> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { candidates, surfaces, reach } = self;
        let (mut points, mut reaches, mut kept) = ([[[Vec4::ZERO; LANES]; 4]; 3], Row::default(), 0);
        for first in (0..candidates.len()).step_by(LANES) {
            let block = first..candidates.len().min(first + LANES);
            for (lane, (pair, ..)) in candidates[block.clone()].iter().enumerate() {
                let both = [&surfaces[pair.surfaces[0] as usize], &surfaces[pair.surfaces[1] as usize]];
                reaches.0[lane] = reach.of(both[0]) + reach.of(both[1]);
                for (corner, &vertex) in pair.vertices.iter().enumerate() {
                    let spot = &both[usize::from(corner >= SPLIT)].points[vertex as usize];
                    for (points, value) in points.iter_mut().zip([spot.at, spot.back, spot.ahead]) {
                        points[corner][lane] = bytemuck::cast(value);
                    }
                }
            }
            let mut room = Row::default();
            for lane in lanes.starts() {
                let origin = lanes.load_points(&points[0][0], lane);
                let mut at = [origin; 4];
                for (at, points) in at.iter_mut().zip(&points[0]) {
                    *at = lanes.load_points(points, lane) - origin;
                }
                let offset = if SPLIT == 1 { off_triangle(at) } else { off_edge(at) };
                let now = [at[0].dot(offset), at[1].dot(offset), at[2].dot(offset), at[3].dot(offset)];
                let mut least = gap::<_, SPLIT>(now);
                for moves in &points[1..] {
                    let mut heights = now;
                    for (height, moves) in heights.iter_mut().zip(moves) {
                        *height = *height + lanes.load_points(moves, lane).dot(offset);
                    }
                    least = least.at_most(gap::<_, SPLIT>(heights));
                }
                let rounding = (origin.dot(origin) + at[3].dot(at[3])).root() * (16.0 * f32::EPSILON);
                let needed = lanes.load(&reaches, lane) + rounding;
                lanes.store(least - needed * offset.dot(offset).root(), &mut room, lane);
            }
            for (index, room) in block.zip(room.0) {
                candidates[kept] = candidates[index];
                kept += usize::from(room <= 0.0 || room.is_nan());
            }
        }
        candidates.truncate(kept);
    }
}
