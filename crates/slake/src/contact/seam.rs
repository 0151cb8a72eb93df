//! Stitches: threads from a vertex of one border to a point on another, which shorten until the two meet.

use glam::DVec3;

use super::hull::Hull;
use super::pair::Pair;

/// The time, in s, over which a stitch feels its load. One round's is too jumpy to rip by.
const FEELING_TIME: f32 = 0.005;

/// A tight stitch's length over the cloth's thickness. Any shorter, it would fight the contact between the borders.
const TIGHT: f32 = 1.2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stitch {
    /// A vertex, and an edge as the triangle (a, b, b).
    pub(super) pair: Pair,
    pub(super) weights: [f32; 4],
    /// When it starts to shorten, and when it is tight, in s.
    times: [f64; 2],
    /// Its share of the force that rips the seam, in N.
    strength: f32,
    /// How many stitches before and after it share its load. One by one, they bear it too unevenly to judge by.
    pub mates: [usize; 2],
    /// How much longer it stays, in m, to leave room for a pleat.
    pub ease: f32,
    /// In m, in this round; `None` while it does not hold.
    pub(super) length: Option<f32>,
    pub(super) state: StitchState,
}

#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct StitchState {
    /// How long it was when it started to shorten, in m; zero until then.
    pub slack: f32,
    /// In N.
    pub load: f32,
    /// 1 once it has ripped.
    pub ripped: u32,
}

impl Stitch {
    /// From a `vertex` of one body to the point this `share` of the way along an `edge` of another, or the same.
    /// Bodies are counted through all partners.
    pub fn new(bodies: [u32; 2], vertex: u32, (edge, share): ([u32; 2], f64), times: [f64; 2], strength: f64) -> Self {
        Self {
            pair: Pair { hulls: bodies, vertices: [vertex, edge[0], edge[1], edge[1]], split: 1 },
            weights: [1.0, share as f32 - 1.0, -share as f32, 0.0],
            times,
            strength: strength as f32,
            mates: [0; 2],
            ease: 0.0,
            length: None,
            state: StitchState::default(),
        }
    }

    /// From the edge to the vertex, in m.
    pub(super) fn span(&self, hulls: &[Hull]) -> DVec3 {
        let places = self.pair.points().map(|(hull, vertex)| hulls[hull].points[vertex].now);
        places.iter().zip(self.weights).map(|(&place, weight)| (place - places[0]) * f64::from(weight)).sum()
    }

    fn has_ripped(&self) -> bool {
        self.state.ripped != 0
    }

    /// Sets its length for a round that starts at `time` in s. It ends at its ease beyond the cloth's thickness.
    pub(super) fn draw(&mut self, hulls: &[Hull], time: f64) {
        let [start, end] = self.times;
        self.length = (time >= start && !self.has_ripped()).then(|| {
            let [own, .., other] =
                self.pair.points().map(|(hull, vertex)| hulls[hull].points[vertex].properties.skin.radius);
            if self.state.slack == 0.0 {
                self.state.slack = (self.span(hulls).length() as f32).max(own + other);
            }
            let share = ((time - start) / (end - start)).min(1.0) as f32;
            let tight = TIGHT * (own + other) + self.ease;
            self.state.slack + (tight - self.state.slack) * share * share * (3.0 - 2.0 * share)
        });
    }

    /// Feels a `force`, in N, for so many `seconds`.
    pub(super) fn bear(&mut self, force: f32, seconds: f32) {
        self.state.load += (force - self.state.load) * seconds / (seconds + FEELING_TIME);
    }
}

/// Rips the stitches that, with their mates, bear more than their strength.
pub(super) fn rip(stitches: &mut [Stitch]) {
    let is_overloaded = |&index: &usize| {
        let [before, after] = stitches[index].mates;
        let holding = stitches[index - before..=index + after].iter().filter(|mate| !mate.has_ripped());
        holding.map(|mate| mate.state.load - mate.strength).sum::<f32>() > 0.0
    };
    let overloaded: Vec<usize> = (0..stitches.len()).filter(is_overloaded).collect();
    overloaded.into_iter().for_each(|index| stitches[index].state.ripped = 1);
}
