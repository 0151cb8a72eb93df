//! Rolls up each panel that is sewn to itself, such as a sleeve or a cuff in one piece, before it is [sewn](super::fitting).
//!
//! Threads that run across a flat panel would only crumple it. So it is first bent backwards into the cone on which its
//! two edges nearly meet, which stretches nothing. Then it is moved to where the limb behind it runs through that cone.

use std::f64::consts::PI;

use glam::DVec3;
use itertools::{Itertools, iproduct};
use slake_geometry::nearest_on_triangle;

use crate::bodies::cloth::PatternPieces;

/// The shares of a whole turn to which a panel may be rolled. The less, the wider is its cone.
const CLOSURES: [f64; 3] = [0.92, 0.75, 0.6];
/// It is moved in steps of this share of its radius: so many forwards, backwards and to either side.
const STEP: f64 = 0.125;
const STEPS: [i32; 3] = [4, 32, 6];
/// It may also slide along the limb by so many of its radii, off the trunk from which that grows.
const SLIDES: [f64; 7] = [0.0, -0.5, 0.5, -1.0, 1.0, -2.0, 2.0];
/// So many of its triangles say whether it cuts the body.
const SAMPLES: usize = 300;
/// So many diameters say whether it is round the body.
const DIAMETERS: u32 = 8;
/// Against the share of those that are blocked, these count: the root of the share of its edges that are, the share of a
/// turn that is left open, and a move by its radius.
const COSTS: [f64; 3] = [3.0, 0.3, 0.02];
/// In rad. A tube is a cone whose apex is far off.
const LEAST_ANGLE: f64 = 1e-4;

/// A flat panel as a sector of a ring, between the two edges of a seam.
pub(super) struct Sector {
    /// Midway between those, and half way along them, in m.
    middle: DVec3,
    /// Of unit length: away from the apex, across, and out of its front.
    along: DVec3,
    across: DVec3,
    normal: DVec3,
    /// Of its `middle` from the apex, and along the seam. In m.
    distance: f64,
    height: f64,
    /// From its middle to either edge, in rad.
    half_angle: f64,
}

impl Sector {
    /// That of one `panel` among some `pieces` whose vertices are in these `places`, in m. `None` unless it is sewn into a
    /// tube.
    pub fn of(pieces: &PatternPieces, panel: usize, places: &[DVec3]) -> Option<Self> {
        let ends = |vertices: [u32; 2]| vertices.map(|vertex| places[vertex as usize]);
        let triangles = || faces(pieces, panel).map(|face| face.map(|vertex| places[vertex as usize]));
        // The threads of a dart span a gap, and those of a tube the cloth itself.
        let spans_cloth = |&thread: &[u32; 2]| {
            let [a, b] = ends(thread);
            a.distance(b) > 3.0 * pieces.edge_length
                && triangles().any(|it| nearest_on_triangle(it, a.midpoint(b)).1 < 1e-6 * pieces.edge_length)
        };
        let seams = pieces.pattern.seams.iter().zip(&pieces.cut.seams);
        let own = seams.filter(|(seam, _)| !seam.is_twisted && seam.edges.iter().all(|edge| edge[0] == panel));
        let longest = own.map(|it| it.1).filter(|it| it.iter().any(spans_cloth)).max_by_key(|it| it.len())?;
        let normal = triangles().map(|[a, b, c]| (b - a).cross(c - a)).sum::<DVec3>().normalize();
        Self::new([longest[0], longest[longest.len() - 1]].map(ends), normal)
    }

    /// From the two ends of the seam's first and last `threads`, and the panel's `normal`.
    fn new(mut threads: [[DVec3; 2]; 2], normal: DVec3) -> Option<Self> {
        threads.sort_by(|a, b| a[0].distance(a[1]).total_cmp(&b[0].distance(b[1])));
        let ([narrow, wide], [from, to]) = (threads.map(|[a, b]| a.distance(b)), threads.map(|[a, b]| a.midpoint(b)));
        let (along, height) = ((to - from).try_normalize()?, from.distance(to));
        let half_angle = ((wide - narrow) / 2.0).atan2(height).max(LEAST_ANGLE);
        let distance = narrow.midpoint(wide) / 2.0 / half_angle.tan();
        let (middle, across) = (from.midpoint(to), normal.cross(along));
        Some(Self { middle, along, across, normal, distance, height, half_angle })
    }

    /// Of the angle between the axis and the side of the cone on which it makes this `share` of a turn.
    fn sine(&self, share: f64) -> f64 {
        self.half_angle / (PI * share)
    }

    /// Where a `place` comes to on that cone, whose axis is parallel to `along` and which keeps its `middle`.
    fn rolled(&self, place: DVec3, share: f64) -> DVec3 {
        let [x, y] = [self.along, self.across].map(|axis| axis.dot(place - self.middle));
        let (sine, reach) = (self.sine(share), y.hypot(x + self.distance));
        let (turn_sine, turn_cosine) = (y.atan2(x + self.distance) / sine).sin_cos();
        let outward = (self.normal * turn_cosine + self.across * turn_sine) * reach - self.normal * self.distance;
        self.middle + self.along * ((reach - self.distance) * (1.0 - sine * sine).sqrt()) + outward * sine
    }

    /// Places along the axis of that cone, each with the radius there. In m.
    fn axis(&self, share: f64) -> impl Iterator<Item = (DVec3, f64)> {
        let radius = self.distance * self.sine(share);
        let levels = (0..DIAMETERS).map(|index| self.height * (f64::from(index) / f64::from(DIAMETERS - 1) - 0.5));
        levels
            .map(move |it| (self.middle - self.normal * radius + self.along * it, radius * (1.0 + it / self.distance)))
    }

    /// The two sides of its widest cone as seen along Z, from one end to the other. In m.
    pub fn outline(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let side = DVec3::Z.cross(self.along).normalize_or(DVec3::X);
        self.axis(CLOSURES[2]).map(move |(centre, radius)| [centre - side * radius, centre + side * radius])
    }

    /// The share of a turn and the move, in m, with which it best lies round what `is_blocked`. `edges` are some of its own.
    fn best_fit(&self, edges: &[[DVec3; 2]], is_blocked: impl Fn([DVec3; 2]) -> bool) -> (f64, DVec3) {
        let blocked = |ways: &[[DVec3; 2]], shift: DVec3| {
            ways.iter().filter(|way| is_blocked(way.map(|end| end + shift))).count() as f64 / ways.len() as f64
        };
        let rolled = CLOSURES.map(|share| Vec::from_iter(edges.iter().map(|it| it.map(|end| self.rolled(end, share)))));
        let mut tries = Vec::new();
        for (share, edges) in CLOSURES.into_iter().zip(&rolled) {
            let axis = self.axis(share).zip([self.normal, self.across].into_iter().cycle());
            let diameters = axis.map(|((centre, radius), side)| [centre - side * radius, centre + side * radius]);
            let diameters = Vec::from_iter(diameters);
            for (forwards, sideways, slide) in iproduct!(-STEPS[1]..=STEPS[0], -STEPS[2]..=STEPS[2], SLIDES) {
                let across = (self.normal * f64::from(forwards) + self.across * f64::from(sideways)) * STEP;
                let radii = across + self.along * slide;
                let shift = radii * self.distance * self.sine(share);
                let bound = blocked(&diameters, shift) - COSTS[1] * (1.0 - share) - COSTS[2] * radii.length();
                tries.push((bound, share, shift, edges));
            }
        }
        // Edges are dear to test, and can only lower a score.
        tries.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut best = (f64::NEG_INFINITY, (CLOSURES[0], DVec3::ZERO));
        for (bound, share, shift, edges) in tries {
            if bound <= best.0 {
                break;
            }
            let score = bound - COSTS[0] * blocked(edges, shift).sqrt();
            if score > best.0 {
                best = (score, (share, shift));
            }
        }
        best.1
    }
}

/// The triangles of one `panel`.
fn faces<'a>(pieces: &'a PatternPieces, panel: usize) -> impl ExactSizeIterator<Item = [u32; 3]> + Clone + 'a {
    let mesh = &pieces.cut.mesh;
    mesh.groups[panel].triangles.iter().map(|&triangle| mesh.triangles[triangle as usize])
}

/// Rolls up the panels of some `pieces` whose vertices are in these `places`. Those, and the ways that `is_blocked` tells of,
/// are in m.
pub(super) fn wrap(pieces: &PatternPieces, places: &mut [DVec3], is_blocked: impl Fn([DVec3; 2]) -> bool) {
    for panel in 0..pieces.pattern.panels.len() {
        let Some(sector) = Sector::of(pieces, panel, places) else { continue };
        let faces = faces(pieces, panel);
        let sample = faces.clone().step_by(faces.len().div_ceil(SAMPLES)).flat_map(|[a, b, c]| [[a, b], [b, c]]);
        let edges = Vec::from_iter(sample.map(|edge| edge.map(|vertex| places[vertex as usize])));
        let (share, shift) = sector.best_fit(&edges, &is_blocked);
        for vertex in faces.flatten().unique() {
            places[vertex as usize] = sector.rolled(places[vertex as usize], share) + shift;
        }
    }
}
