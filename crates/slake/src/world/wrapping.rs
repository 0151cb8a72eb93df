//! Rolls up each panel that is sewn to itself, such as a sleeve or a cuff in one piece, before it is [sewn](super::fitting).
//!
//! Threads that run across a flat panel would only crumple it. So it is first bent backwards into the cone on which its
//! two edges nearly meet, which stretches nothing. Then it is moved to where the limb behind it runs through that cone.

use std::f64::consts::PI;

use glam::DVec3;
use itertools::{Itertools, iproduct};

use crate::bodies::cloth::PatternPieces;

/// The shares of a whole turn to which a panel may be rolled. The less, the wider is its cone.
const CLOSURES: [f64; 3] = [0.92, 0.75, 0.6];
/// It is moved in steps of this share of its radius: so many forwards, backwards and to either side.
const STEP: f64 = 0.125;
const STEPS: [i32; 3] = [4, 32, 6];
/// It may also slide along the limb by this much, in m, off the trunk from which that grows.
const SLIDES: [f64; 7] = [0.0, -0.03, 0.03, -0.06, 0.06, -0.1, 0.1];
/// So many of its triangles say whether it cuts the body.
const SAMPLES: usize = 300;
/// So many diameters say whether it is round the body.
const DIAMETERS: u32 = 8;
/// A place scores the share of those that are blocked, less three costs. They are for the root of the share of its edges
/// that cut the body, for the share of a turn that is left open, and for each radius by which it has moved.
const COSTS: [f64; 3] = [3.0, 0.3, 0.02];
/// A seam whose ends come within so many edges of each other is a dart or a corner, which closes by itself.
const DART: f64 = 3.0;
/// A panel is no sector if its second edge lies further than this share of their distance from where that would have it.
const MISFIT: f64 = 0.25;
/// The flattest cone has this sine between its axis and its side.
const FLATTEST: f64 = 0.95;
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
        let place = |vertex: u32| places[vertex as usize];
        let is_wide = |&[a, b]: &[u32; 2]| place(a).distance(place(b)) > DART * pieces.edge_length;
        let seams = pieces.pattern.seams.iter().zip(&pieces.cut.seams);
        let own = seams.filter(|(seam, _)| !seam.is_twisted && seam.edges.iter().all(|edge| edge[0] == panel));
        let longest = own.map(|it| it.1).filter(|it| it.iter().all(is_wide)).max_by_key(|it| it.len())?;
        let areas = faces(pieces, panel).map(|face| face.map(place)).map(|[a, b, c]| (b - a).cross(c - a));
        let inside = faces(pieces, panel).filter(|face| face.contains(&longest[longest.len() / 2][0]));
        let inward = inside.flatten().map(|vertex| place(vertex) - place(longest[longest.len() / 2][0])).sum();
        let threads = [longest[0], longest[longest.len() - 1]].map(|thread| thread.map(place));
        Self::new(threads, inward, areas.sum::<DVec3>().normalize()).filter(|it| it.closures().next().is_some())
    }

    /// From the two ends of the seam's first and last `threads`, a way from its first edge `inward`, and the panel's
    /// `normal`.
    fn new(mut threads: [[DVec3; 2]; 2], inward: DVec3, normal: DVec3) -> Option<Self> {
        threads.sort_by(|a, b| a[0].distance(a[1]).total_cmp(&b[0].distance(b[1])));
        let [first, second] = [0, 1].map(|side| threads[1][side] - threads[0][side]);
        let [from, to] = [0, 1].map(|side| threads[0][side].midpoint(threads[1][side]));
        let (edge, chord) = (first.try_normalize()?, from.distance(to));
        let inward = normal.cross(edge) * normal.cross(edge).dot(inward).signum();
        // The angle from edge to edge is taken through the cloth, so it can be over half a turn.
        let angle = second.dot(inward).atan2(second.dot(edge));
        let half_angle = (if angle < -MISFIT { angle / 2.0 + PI } else { angle / 2.0 }).max(LEAST_ANGLE);
        let (sine, cosine) = half_angle.sin_cos();
        let (along, distance) = (edge * cosine + inward * sine, chord / 2.0 / sine);
        let (middle, height) = (from + (along - edge) * distance, first.length().midpoint(second.length()));
        let is_sector = (from + (inward * cosine - edge * sine) * chord).distance(to) < MISFIT * chord;
        is_sector.then(|| Self { middle, along, across: normal.cross(along), normal, distance, height, half_angle })
    }

    /// Those to which it can be rolled, the widest last.
    fn closures(&self) -> impl Iterator<Item = f64> {
        CLOSURES.into_iter().filter(|&share| self.sine(share) < FLATTEST)
    }

    /// Of the angle between the axis and the side of the cone on which it makes this `share` of a turn.
    fn sine(&self, share: f64) -> f64 {
        self.half_angle / (PI * share)
    }

    /// Where a `place` comes to on that cone, whose axis is parallel to `along`.
    fn rolled(&self, place: DVec3, share: f64) -> DVec3 {
        let [x, y] = [self.along, self.across].map(|axis| axis.dot(place - self.middle));
        let (sine, reach) = (self.sine(share), y.hypot(x + self.distance));
        let (turn_sine, turn_cosine) = (y.atan2(x + self.distance) / sine).sin_cos();
        let outward = (self.normal * turn_cosine + self.across * turn_sine) * reach - self.normal * self.distance;
        self.middle + self.along * self.level(reach - self.distance, share) + outward * sine
    }

    /// How far along that axis a place comes to lie that was some `way` beyond its middle, in m. The narrow end keeps its
    /// level.
    fn level(&self, way: f64, share: f64) -> f64 {
        (way + self.height / 2.0) * (1.0 - self.sine(share).powi(2)).sqrt() - self.height / 2.0
    }

    /// Places along the axis of that cone, each with the radius there. In m.
    fn axis(&self, share: f64) -> impl Iterator<Item = (DVec3, f64)> {
        let radius = self.distance * self.sine(share);
        let levels = (0..DIAMETERS).map(|index| self.height * (f64::from(index) / f64::from(DIAMETERS - 1) - 0.5));
        levels.map(move |it| {
            (
                self.middle - self.normal * radius + self.along * self.level(it, share),
                radius * (1.0 + it / self.distance),
            )
        })
    }

    /// The two sides of its widest cone as seen along Z, from one end to the other. In m.
    pub fn outline(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let side = DVec3::Z.cross(self.along).normalize_or(DVec3::X);
        self.axis(self.closures().last().unwrap_or(CLOSURES[0]))
            .map(move |(centre, radius)| [centre - side * radius, centre + side * radius])
    }

    /// The share of a turn and the move, in m, with which it best lies round what `is_blocked`. `edges` are some of its own.
    fn best_fit(&self, edges: &[[DVec3; 2]], is_blocked: impl Fn([DVec3; 2]) -> bool) -> (f64, DVec3) {
        let blocked = |ways: &[[DVec3; 2]], shift: DVec3| {
            ways.iter().filter(|way| is_blocked(way.map(|end| end + shift))).count() as f64 / ways.len() as f64
        };
        let rolled = |share| Vec::from_iter(edges.iter().map(|it| it.map(|end| self.rolled(end, share))));
        let rolled = Vec::from_iter(self.closures().map(rolled));
        let mut tries = Vec::new();
        for (share, edges) in self.closures().zip(&rolled) {
            let axis = self.axis(share).zip([self.normal, self.across].into_iter().cycle());
            let diameters = axis.map(|((centre, radius), side)| [centre - side * radius, centre + side * radius]);
            let diameters = Vec::from_iter(diameters);
            for (forwards, sideways, slide) in iproduct!(-STEPS[1]..=STEPS[0], -STEPS[2]..=STEPS[2], SLIDES) {
                let across = (self.normal * f64::from(forwards) + self.across * f64::from(sideways)) * STEP;
                let radius = self.distance * self.sine(share);
                let shift = across * radius + self.along * slide;
                let bound = blocked(&diameters, shift) - COSTS[1] * (1.0 - share) - COSTS[2] * shift.length() / radius;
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
