//! What falling liquid looks like: drops, and the streams that a pour's drops make.
//!
//! The drops of one stream are taken a few at a time, in the order in which they left. Their means make a line, and a tube
//! round that holds their volume. So it narrows as it speeds up, as a real one does, and turns to beads where it is thin.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use itertools::Itertools;
use slake_geometry::Surface;

use super::amount::Amount;
use super::drops::{Drop, GUSH};
use super::meshing::{Builder, Look};

/// A stream has a ring for about every so many seconds of pouring.
const RING_TIME: f64 = 0.008;
/// In m: a stream of a smaller radius has broken up.
const THINNEST: f64 = 8e-4;
/// In m: a drop of a greater radius would show its facets, and gets more.
const LARGE: f64 = 3.5e-3;
/// In s: a shorter pause does not break a stream.
const BRIDGED: f64 = 0.03;
/// Passes that smooth its line, which the drops' scatter has made crooked.
const SMOOTHING: usize = 4;
/// The least distance between its rings, and the height of the cap at its source, in radii.
const CLOSEST: f64 = 0.6;
const TAIL: f64 = 0.4;
/// The sides of its tube, and the rings of a cap.
const SIDES: u32 = 14;
const CAP_RINGS: u32 = 4;

/// A section of a tube. Its lengths are in m.
#[derive(Clone, Copy)]
struct Ring {
    centre: DVec3,
    radius: f64,
    /// In m/s.
    velocity: DVec3,
    look: Look,
}

impl Builder {
    /// A tube with so many `sides` through some `rings`, the first and the last of which are its tips.
    fn tube(&mut self, rings: &[Ring], sides: u32) {
        let [tail, head] =
            [rings[0], rings[rings.len() - 1]].map(|it| self.vertex(it.centre, it.velocity.as_vec3(), it.look));
        let (mut right, mut last) = (DVec3::ZERO, vec![tail; sides as usize]);
        let mut loops = Vec::new();
        for [before, ring, after] in rings.iter().array_windows() {
            let along = (after.centre - before.centre).normalize_or(DVec3::NEG_Y);
            right = right.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
            let way = |side: u32| right.rotate_axis(along, TAU * f64::from(side) / f64::from(sides));
            loops.push(
                (0..sides)
                    .map(|side| self.vertex(ring.centre + way(side) * ring.radius, ring.velocity.as_vec3(), ring.look))
                    .collect(),
            );
        }
        for next in loops.into_iter().chain([vec![head; sides as usize]]) {
            for ((&a, &c), (&b, &d)) in last.iter().zip(&next).circular_tuple_windows() {
                self.surface.triangles.extend([[a, b, d], [a, d, c]].into_iter().filter(|it| it.iter().all_unique()));
            }
            last = next;
        }
    }

    /// A small ball, drawn out along its way.
    fn drop(&mut self, drop: &Drop) {
        let (along, length) = drop.elongation();
        let (radius, look) = (1.1 * drop.radius(), Look::falling(&drop.amount));
        let ring = |(height, girth): (f64, f64)| Ring {
            centre: drop.position + along * height * length * radius,
            radius: radius * girth / length.sqrt(),
            velocity: drop.velocity,
            look,
        };
        if radius < LARGE {
            self.tube(&[(-1.0, 0.0), (-0.3, 0.85), (0.55, 0.9), (1.0, 0.0)].map(ring), 6);
        } else {
            let round = [0, 1, 2, 3, 4, 5, 6].map(|step| (PI * f64::from(step) / 6.0).sin_cos());
            self.tube(&round.map(|(sin, cos)| ring((-cos, 0.9 * sin))), 10);
        }
    }

    /// For `drops` that have left one source without a break, the latest first.
    fn stream(&mut self, drops: &[&Drop]) {
        let seconds = drops[0].born - drops[drops.len() - 1].born;
        let groups = drops.chunks(((RING_TIME * drops.len() as f64 / seconds).ceil() as usize).max(1)).collect_vec();
        let mean = |group: &[&Drop], value: fn(&Drop) -> DVec3| {
            group.iter().map(|it| value(it)).sum::<DVec3>() / group.len() as f64
        };
        let mut line = groups.iter().map(|group| mean(group, |it| it.position)).collect_vec();
        for _ in 0..SMOOTHING {
            let inner = line.iter().array_windows().map(|[a, b, c]| a.midpoint(*c).midpoint(*b)).collect_vec();
            line.iter_mut().skip(1).zip(inner).for_each(|(point, smooth)| *point = smooth);
        }
        let ring = |(index, group): (usize, &&[&Drop])| {
            let (amount, velocity) =
                (group.iter().fold(Amount::default(), |sum, it| sum + it.amount), mean(group, |it| it.velocity));
            let length = velocity.length().max(0.4) * seconds * group.len() as f64 / (drops.len() - 1) as f64;
            Ring {
                centre: line[index],
                radius: (amount.volume / (PI * length)).sqrt(),
                velocity,
                look: Look::falling(&amount),
            }
        };
        let mut rings =
            groups.iter().enumerate().map(ring).take_while(|it| groups.len() > 2 && it.radius > THINNEST).collect_vec();
        rings.truncate(if rings.len() > 1 { rings.len() } else { 0 });
        groups[rings.len()..].iter().copied().flatten().for_each(|drop| self.drop(drop));
        if rings.is_empty() {
            return;
        }
        for _ in 0..SMOOTHING {
            let inner = rings.iter().array_windows().map(|[a, b, c]| a.radius.midpoint(c.radius).midpoint(b.radius));
            let inner = inner.collect_vec();
            rings.iter_mut().skip(1).zip(inner).for_each(|(ring, smooth)| ring.radius = smooth);
        }
        // Rings that are close for their width would cut through each other in a bend.
        rings.dedup_by(|ring, last| ring.centre.distance(last.centre) < CLOSEST * last.radius);
        let (first, last, flow) = (rings[0], rings[rings.len() - 1], rings[0].velocity.normalize_or(DVec3::NEG_Y));
        let back = (first.centre - rings[1.min(rings.len() - 1)].centre).normalize_or(-flow);
        let ahead = (last.centre - rings[rings.len().saturating_sub(2)].centre).normalize_or(flow);
        let rings = cap(first, back * TAIL).rev().chain(rings).chain(cap(last, ahead));
        self.tube(&rings.collect_vec(), SIDES);
    }
}

/// The rings of a round cap on the `end` of a tube. It stands out by a `way`, in radii.
fn cap(end: Ring, way: DVec3) -> impl DoubleEndedIterator<Item = Ring> {
    let angles = (1..=CAP_RINGS).map(|ring| (PI / 2.0 * f64::from(ring) / f64::from(CAP_RINGS)).sin_cos());
    angles.map(move |(sin, cos)| Ring { centre: end.centre + way * end.radius * sin, radius: end.radius * cos, ..end })
}

/// The surface of all `drops`, in a world whose frames last `dt` seconds.
pub(super) fn surface(name: &str, drops: &[Drop], dt: f64) -> Surface {
    let mut mesh = Builder::new(name);
    let (mut joined, single): (Vec<&Drop>, Vec<_>) =
        drops.iter().filter(|drop| drop.delay == 0.0).partition(|drop| drop.stream != 0);
    let spray = mesh.gush(&Vec::from_iter(joined.extract_if(.., |drop| drop.stream == GUSH)));
    single.into_iter().chain(spray).for_each(|drop| mesh.drop(drop));
    joined.sort_by(|a, b| a.stream.cmp(&b.stream).then(b.born.total_cmp(&a.born)));
    let dt = dt.max(BRIDGED);
    let is_unbroken = |a: &&Drop, b: &&Drop| {
        let (gap, scatter) = (a.born - b.born, 40.0 * a.radius());
        a.stream == b.stream && gap < dt && a.position.distance(b.position) < scatter + 2.0 * dt * b.velocity.length()
    };
    joined.chunk_by(is_unbroken).for_each(|drops| mesh.stream(drops));
    mesh.surface
}
