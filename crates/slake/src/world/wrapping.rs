//! Rolls up each panel that is sewn to itself, such as a sleeve or a cuff in one piece, before it is [sewn](super::fitting).
//!
//! Threads that run across a flat panel would only crumple it. So it is first bent backwards into the cone on which its
//! two edges nearly meet, which stretches nothing. Then it is moved to where the limb behind it runs through that cone.

use std::f64::consts::PI;

use glam::DVec3;
use itertools::{Itertools, iproduct};
use slake_geometry::{Mesh, nearest_on_triangle};

use crate::bodies::cloth::PatternPieces;

/// The shares of a whole turn to which a panel may be rolled. The less, the wider is its cone.
const CLOSURES: [f64; 3] = [0.92, 0.75, 0.6];
/// It is moved in steps of this share of its radius: so many forwards, backwards and to either side.
const STEP: f64 = 0.125;
const STEPS: [i32; 3] = [4, 32, 6];
/// So many of its edges say whether it cuts the body.
const SAMPLES: usize = 120;
/// So many diameters say whether it is round the body.
const DIAMETERS: u32 = 8;
/// Against the share of those that are blocked, these count: the share of its edges that are, the share of a turn that is
/// left open, and a move by its radius.
const COSTS: [f64; 3] = [8.0, 0.3, 0.02];
/// In rad. A tube is a cone whose apex is far off.
const LEAST_ANGLE: f64 = 1e-4;

/// A flat panel as a sector of a ring, between the two edges of a seam.
struct Sector {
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

    /// The share of a turn and the move, in m, with which it best lies round what `is_blocked`. `edges` are some of its own.
    fn best_fit(&self, edges: &[[DVec3; 2]], is_blocked: impl Fn([DVec3; 2]) -> bool) -> Option<(f64, DVec3)> {
        let blocked = |ways: &[[DVec3; 2]], shift: DVec3| {
            ways.iter().filter(|way| is_blocked(way.map(|end| end + shift))).count() as f64 / ways.len() as f64
        };
        let tries = CLOSURES.into_iter().flat_map(|share| {
            let radius = self.distance * self.sine(share);
            let edges = Vec::from_iter(edges.iter().map(|edge| edge.map(|end| self.rolled(end, share))));
            let diameter = |index: u32| {
                let level = self.height * (f64::from(index) / f64::from(DIAMETERS - 1) - 0.5);
                let (axis, side) = (self.middle - self.normal * radius, [self.normal, self.across][index as usize % 2]);
                [-1.0, 1.0].map(|end| axis + self.along * level + side * (end * radius * (1.0 + level / self.distance)))
            };
            let diameters = Vec::from_iter((0..DIAMETERS).map(diameter));
            iproduct!(-STEPS[1]..=STEPS[0], -STEPS[2]..=STEPS[2]).map(move |(forwards, sideways)| {
                let radii = (self.normal * f64::from(forwards) + self.across * f64::from(sideways)) * STEP;
                let costs = DVec3::new(blocked(&edges, radii * radius), 1.0 - share, radii.length());
                (blocked(&diameters, radii * radius) - costs.dot(COSTS.into()), (share, radii * radius))
            })
        });
        tries.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }
}

/// Rolls up the panels of some `pieces` in a `mesh` of them. Its places, and the ways that `is_blocked` tells of, are in m.
pub(super) fn wrap(pieces: &PatternPieces, mesh: &mut Mesh, is_blocked: impl Fn([DVec3; 2]) -> bool) {
    for (panel, group) in pieces.cut.mesh.groups.iter().enumerate() {
        let ends = |vertices: [u32; 2]| vertices.map(|vertex| mesh.positions[vertex as usize]);
        let triangles = || group.triangles.iter().map(|&triangle| mesh.corners(triangle as usize));
        // The threads of a dart span a gap, and those of a tube the cloth itself.
        let spans_cloth = |&thread: &[u32; 2]| {
            let [a, b] = ends(thread);
            a.distance(b) > 3.0 * pieces.edge_length
                && triangles().any(|it| nearest_on_triangle(it, a.midpoint(b)).1 < 1e-6 * pieces.edge_length)
        };
        let seams = pieces.pattern.seams.iter().zip(&pieces.cut.seams);
        let own = seams.filter(|(seam, _)| !seam.is_twisted && seam.edges.iter().all(|edge| edge[0] == panel));
        let longest = own.map(|it| it.1).filter(|it| it.iter().any(spans_cloth)).max_by_key(|it| it.len());
        let normal = triangles().map(|[a, b, c]| (b - a).cross(c - a)).sum::<DVec3>().normalize();
        let Some(sector) = longest.and_then(|it| Sector::new([it[0], it[it.len() - 1]].map(ends), normal)) else {
            continue;
        };
        let faces = group.triangles.iter().map(|&triangle| mesh.triangles[triangle as usize]);
        let sample = faces.clone().step_by(group.triangles.len().div_ceil(SAMPLES));
        let edges = Vec::from_iter(sample.flat_map(|[a, b, c]| [[a, b], [b, c]].map(ends)));
        let Some((share, shift)) = sector.best_fit(&edges, &is_blocked) else { continue };
        for vertex in faces.flatten().unique().collect_vec() {
            mesh.positions[vertex as usize] = sector.rolled(mesh.positions[vertex as usize], share) + shift;
        }
    }
}
