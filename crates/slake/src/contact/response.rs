//! Holds the touching pairs apart in every substep, between the kick and the drift.
//!
//! Each pair is a linear bound on how far its points move in the round. Bounds are met one after another, by the least
//! change of velocity (Müller, Heidelberger, Hennix and Ratcliff 2007, *Position based dynamics*), which keeps momentum.
//! Friction draws a pair back to where it first stuck, by at most μ times the push, so a pile does not creep.
//!
//! A pair that is found too close *lacks* some of its thickness, and makes that up slowly. So nothing is flung.

use glam::{DVec3, Vec3, Vec3A};
use rustc_hash::FxHashMap;

use super::TOUCHING;
use super::exam::Touch;
use super::hull::Hull;
use super::pair::{Corners, Pair, each};
use super::partner::{Motion, Partners, Role, Wall};
use super::seam::Stitch;

/// A lack is made up at this rate, in 1/s.
const REGROWTH_RATE: f32 = 20.0;
/// It is made up at no more than this speed, in m/s.
const REGROWTH: f32 = 0.2;
/// While a pair is pressed in by more than this share of its thickness, all are gone through again.
const DEEP: f32 = 0.2;
/// A pair that opens by less than this share of `DEEP` is only chattering, and stays stuck where it was.
const CHATTER: f32 = 0.1;
/// Tangled pairs contradict each other, so each pushes with no more than this acceleration, in m/s².
const TANGLED_FIRMNESS: f32 = 300.0;
const MOST_SWEEPS: usize = 6;
/// The greatest share of the thickness that counts as pressed in by a load, and not as lacking.
const MOST_PRESSED: f32 = 0.5;
/// A push is never larger than for this share of the heaviest point's inverse mass. Next to a pin it would be endless.
const LEAST_YIELD: f32 = 0.1;

/// Four nodes, and how a change of their weighted sum is shared among them.
#[derive(Clone, Copy)]
struct Lever {
    nodes: [u32; 4],
    weights: [f32; 4],
    shares: [f32; 4],
    /// The mass that the sum seems to have, in kg.
    mass: f32,
}

impl Lever {
    /// `inverses` are those of the nodes' masses, in 1/kg.
    #[inline]
    fn new(nodes: [u32; 4], weights: [f32; 4], inverses: [f32; 4]) -> Self {
        let heaviest = inverses.into_iter().filter(|&inverse| inverse > 0.0).fold(f32::INFINITY, f32::min);
        let yielding: f32 = weights.iter().zip(inverses).map(|(weight, inverse)| weight * weight * inverse).sum();
        let mass = yielding.max(LEAST_YIELD * heaviest).recip();
        Self { nodes, weights, shares: each(|corner| weights[corner] * inverses[corner] * mass), mass }
    }

    #[inline]
    fn sum(&self, moves: &[Vec3A]) -> Vec3A {
        let term = |corner: usize| moves[self.nodes[corner] as usize] * self.weights[corner];
        (term(0) + term(1)) + (term(2) + term(3))
    }

    #[inline]
    fn add(&self, change: Vec3A, moves: &mut [Vec3A]) {
        (0..4).for_each(|corner| moves[self.nodes[corner] as usize] += change * self.shares[corner]);
    }
}

/// How much of a thickness is lacking.
#[derive(Clone, Copy)]
struct Lack {
    /// In m, when the round began.
    depth: f32,
    /// In m/s.
    regrowth: f32,
}

impl Lack {
    #[inline]
    fn after(self, seconds: f32) -> f32 {
        let left = self.depth - self.regrowth * seconds;
        if left > 0.0 { left } else { 0.0 }
    }
}

/// A touch, as the sweeps need it. Lengths are in m.
struct Row {
    normal: Vec3A,
    /// The lever's sum to which friction draws it back, if it is stuck.
    anchor: Vec3A,
    lever: Lever,
    gap: f32,
    lack: Lack,
    friction: f32,
    deep: f32,
    /// How strongly it is drawn together, in m/s².
    adhesion: f32,
    /// The most that it may accelerate, in m/s².
    firmness: f32,
    stuck: bool,
    /// The sum of its pushes in this round.
    pushed: f32,
}

/// A row on a ball or a rod, whose plane is taken anew in each substep. A triangle that tilts there rolls far, and a
/// push that followed it a round late would rock it for ever.
struct Roller {
    row: usize,
    /// Where its nodes were when the round began, from the first.
    start: Corners,
    /// Of their masses, in 1/kg.
    inverses: [f32; 4],
    /// The distance that it is to keep, in m.
    thickness: f32,
}

impl Roller {
    /// `moves` are the nodes' since the round began, in m.
    fn roll(&self, row: &mut Row, moves: &[Vec3A]) {
        let nodes = row.lever.nodes;
        let closest = self.start.moved(&each(|it| moves[nodes[it] as usize].as_dvec3()), 1.0).closest();
        // What has been forced past the core keeps its side until the round ends.
        if closest.normal.as_vec3a().dot(row.normal) > 0.0 {
            let lever = Lever::new(nodes, each(|it| closest.weights[it] as f32), self.inverses);
            row.anchor += lever.sum(moves) - row.lever.sum(moves);
            row.gap = closest.difference(&self.start.at).dot(closest.normal) as f32 - self.thickness;
            (row.lever, row.normal) = (lever, closest.normal.as_vec3a());
        }
    }
}

/// A node beside a built-in collider. Without it, a pile would be sorted out with no regard for the floor.
struct Footing {
    wall: Wall,
    node: u32,
}

/// A stitch, as the sweeps need it. Lengths are in m.
struct Thread {
    lever: Lever,
    /// From one end to the other when the round began.
    span: Vec3A,
    length: f32,
    /// Its index among the stitches.
    stitch: usize,
    pulled: f32,
}

/// Takes from `slip` what a `grip` can. Returns that, and whether it was all.
#[inline]
fn rub(slip: Vec3A, normal: Vec3A, grip: f32) -> (Vec3A, bool) {
    let slip = slip - normal * slip.dot(normal);
    let squared = slip.length_squared();
    if squared <= grip * grip { (slip, true) } else { (slip * (grip / squared.sqrt()), false) }
}

/// The points that touch in one round are its *nodes*, listed hull by hull.
#[derive(Default)]
pub(super) struct Response {
    rows: Vec<Row>,
    /// The rows that cling.
    clinging: Vec<usize>,
    rollers: Vec<Roller>,
    footings: Vec<Footing>,
    threads: Vec<Thread>,
    /// Each node's vertex.
    vertices: Vec<u32>,
    /// Each hull's first node, and then their number.
    firsts: Vec<usize>,
    /// For each hull, each vertex's node plus one, or zero.
    numbers: Vec<Vec<u32>>,
    /// Where each node was when the round began, in m.
    origins: Vec<DVec3>,
    motions: Vec<Motion>,
    /// How far each has moved in this round when the substep starts, and when it ends, in m.
    moves: [Vec<Vec3A>; 2],
    changes: Vec<Vec3A>,
    /// The time since the round began, in s.
    elapsed: f32,
    /// The greatest of the nodes' speeds when it began, in m/s.
    pub top_speed: f32,
}

impl Response {
    pub fn is_idle(&self) -> bool {
        self.vertices.is_empty()
    }

    fn number(&mut self, hulls: &[Hull], points: impl Iterator<Item = (usize, usize)>) {
        self.numbers.resize(hulls.len(), Vec::new());
        for ((numbers, hull), nodes) in self.numbers.iter_mut().zip(hulls).zip(self.firsts.windows(2)) {
            self.vertices[nodes[0]..nodes[1]].iter().for_each(|&vertex| numbers[vertex as usize] = 0);
            numbers.resize(hull.points.len(), 0);
        }
        let mut listed = vec![Vec::new(); hulls.len()];
        for (hull, vertex) in points {
            let numbers = &mut self.numbers[hull];
            if numbers.len() < hulls[hull].points.len() {
                numbers.resize(hulls[hull].points.len(), 0);
            }
            if std::mem::replace(&mut numbers[vertex], 1) == 0 {
                listed[hull].push(vertex as u32);
            }
        }
        self.vertices.clear();
        self.origins.clear();
        self.top_speed = 0.0;
        self.firsts = vec![0];
        for ((mut listed, numbers), hull) in listed.into_iter().zip(&mut self.numbers).zip(hulls) {
            listed.sort_unstable();
            for vertex in listed {
                self.vertices.push(vertex);
                self.origins.push(hull.points[vertex as usize].now);
                self.top_speed = self.top_speed.max(hull.points[vertex as usize].velocity.length());
                numbers[vertex as usize] = self.vertices.len() as u32;
            }
            self.firsts.push(self.vertices.len());
        }
        self.motions.resize(self.vertices.len(), Motion::default());
        for moves in self.moves.iter_mut().chain([&mut self.changes]) {
            moves.clear();
            moves.resize(self.vertices.len(), Vec3A::ZERO);
        }
    }

    fn lever(&self, hulls: &[Hull], pair: &Pair, weights: [f32; 4]) -> Lever {
        let (addresses, points) = (pair.points(), pair.look_up(hulls));
        let nodes = each(|it| self.numbers[addresses[it].0][addresses[it].1] - 1);
        Lever::new(nodes, weights, each(|it| points[it].properties.inverse_mass))
    }

    /// Begins a round of at most `span` seconds.
    pub fn begin(
        &mut self,
        hulls: &[Hull],
        (touches, stitches): (&[Touch], &[Stitch]),
        partners: &Partners,
        span: f32,
    ) {
        let holding = || stitches.iter().enumerate().filter(|(_, stitch)| stitch.length.is_some());
        let pairs = touches.iter().map(|touch| touch.pair).chain(holding().map(|(_, stitch)| stitch.pair));
        self.number(hulls, pairs.flat_map(|pair| pair.points()));
        self.elapsed = 0.0;

        let mut rows = std::mem::take(&mut self.rows);
        rows.clear();
        rows.extend(touches.iter().map(|touch| {
            let points = touch.pair.look_up(hulls);
            let pressed = points.iter().fold(0.0_f32, |most, point| most.max(point.pressed));
            let pressed = pressed.min(MOST_PRESSED * touch.thickness);
            let (lever, own) = (self.lever(hulls, &touch.pair, touch.weights), points[0].properties);
            let clings = touch.pair.split == 1 && touch.gap < TOUCHING * touch.thickness && own.inverse_mass > 0.0;
            Row {
                adhesion: if clings { own.skin.adhesion / (own.inverse_mass * lever.mass) } else { 0.0 },
                normal: touch.normal.into(),
                anchor: (-touch.slip).into(),
                lever,
                gap: touch.gap,
                lack: Lack {
                    depth: -touch.gap - pressed,
                    regrowth: (REGROWTH_RATE * (-touch.gap - pressed)).clamp(0.0, REGROWTH),
                },
                friction: points[0].properties.skin.friction * points[3].properties.skin.friction,
                deep: DEEP * touch.thickness,
                firmness: if points.iter().any(|point| point.tangled) { TANGLED_FIRMNESS } else { f32::INFINITY },
                stuck: touch.slip != Vec3::ZERO,
                pushed: 0.0,
            }
        }));
        self.clinging.splice(.., (0..rows.len()).filter(|&row| rows[row].adhesion > 0.0));
        self.rows = rows;

        let is_round = |&hull: &u32| hulls[hull as usize].role == Role::Core && hulls[hull as usize].radii[1] > 0.0;
        let rolling = touches.iter().enumerate().filter(|(_, touch)| touch.pair.hulls.iter().any(is_round));
        let roller = |(row, touch): (usize, &Touch)| {
            let points = touch.pair.look_up(hulls);
            let start = Corners { at: each(|it| points[it].now - points[0].now), split: touch.pair.split as usize };
            Roller { row, start, inverses: each(|it| points[it].properties.inverse_mass), thickness: touch.thickness }
        };
        self.rollers.splice(.., rolling.map(roller));

        let thread = |(index, stitch): (usize, &Stitch)| Thread {
            lever: self.lever(hulls, &stitch.pair, stitch.weights),
            span: stitch.span(hulls).as_vec3a(),
            length: stitch.length.unwrap_or_default(),
            stitch: index,
            pulled: 0.0,
        };
        self.threads = holding().map(thread).collect();

        self.footings.clear();
        let mut walls = Vec::new();
        for (hull, nodes) in hulls.iter().zip(self.firsts.windows(2)).filter(|(hull, _)| hull.is_body()) {
            for node in nodes[0]..nodes[1] {
                let point = &hull.points[self.vertices[node] as usize];
                let (skin, reach) = (point.properties.skin, 2.0 * point.properties.skin.radius + self.top_speed * span);
                partners.iter().for_each(|partner| partner.walls(point.now, reach, &mut walls));
                self.footings.extend(walls.drain(..).filter(|_| point.properties.inverse_mass > 0.0).map(|wall| {
                    let (distance, friction) = ((wall.distance - skin.radius).max(0.0), wall.friction * skin.friction);
                    Footing { wall: Wall { distance, friction, ..wall }, node: node as u32 }
                }));
            }
        }
    }

    /// Changes the nodes' velocities so that all bounds hold after a drift of `dt` seconds.
    pub fn respond(&mut self, hulls: &[Hull], partners: &mut Partners, dt: f32) {
        let moving = hulls.iter().zip(self.firsts.windows(2)).filter(|(hull, nodes)| hull.moves && nodes[0] < nodes[1]);
        let moving: Vec<_> = moving.map(|(hull, nodes)| (hull, nodes[0]..nodes[1])).collect();
        for (hull, nodes) in moving.iter().cloned() {
            let [starts, ends] = &mut self.moves;
            partners[hull.owner.kind].read(
                hull.owner.index,
                &self.vertices[nodes.clone()],
                &mut self.motions[nodes.clone()],
            );
            for node in nodes {
                starts[node] = (self.motions[node].position - self.origins[node]).as_vec3a();
                ends[node] = starts[node] + self.motions[node].velocity * dt;
            }
        }
        self.changes.copy_from_slice(&self.moves[1]);
        self.elapsed += dt;
        self.rollers.iter().for_each(|roller| roller.roll(&mut self.rows[roller.row], &self.moves[0]));
        for row in self.clinging.iter().map(|&row| &self.rows[row]) {
            row.lever.add(row.normal * (-row.adhesion * dt * dt), &mut self.moves[1]);
        }
        for _ in 0..MOST_SWEEPS {
            if !self.sweep(dt) {
                break;
            }
        }
        let rate = dt.recip();
        self.changes.iter_mut().zip(&self.moves[1]).for_each(|(change, &end)| *change = (end - *change) * rate);
        for (hull, nodes) in moving.into_iter().filter(|(hull, _)| hull.is_body()) {
            partners[hull.owner.kind].kick(hull.owner.index, &self.vertices[nodes.clone()], &self.changes[nodes]);
        }
    }

    /// Meets each bound in turn. Returns whether any was far from met.
    fn sweep(&mut self, dt: f32) -> bool {
        let [starts, ends] = &mut self.moves;
        for thread in &mut self.threads {
            let span = thread.span + thread.lever.sum(ends);
            let length = span.length();
            if length > thread.length {
                thread.lever.add(span * (thread.length / length - 1.0), ends);
                thread.pulled += length - thread.length;
            }
        }
        let mut unsettled = false;
        for row in &mut self.rows {
            let moved = row.lever.sum(ends);
            let depth = -(row.gap + row.lack.after(self.elapsed) + moved.dot(row.normal));
            if depth <= 0.0 {
                row.stuck &= depth > -row.deep * CHATTER;
                continue;
            }
            let depth = depth.min(row.firmness * dt * dt);
            if !row.stuck {
                row.anchor = row.lever.sum(starts);
            }
            let held;
            (held, row.stuck) = rub(moved - row.anchor, row.normal, row.friction * depth);
            row.lever.add(row.normal * depth - held, ends);
            row.pushed += depth;
            unsettled |= depth > row.deep;
        }
        for Footing { wall, node } in &self.footings {
            let (start, end) = (starts[*node as usize], &mut ends[*node as usize]);
            let depth = -(wall.distance + (*end - wall.velocity * self.elapsed).dot(wall.normal));
            if depth > 0.0 {
                *end +=
                    wall.normal * depth - rub(*end - start - wall.velocity * dt, wall.normal, wall.friction * depth).0;
            }
        }
        unsettled
    }

    /// Ends a round of substeps of `dt` seconds, once the hulls are loaded. Notes how far each point is pressed in and
    /// how hard each stitch was pulled, and returns the slip of the pairs that are stuck.
    pub fn end(
        &mut self,
        hulls: &mut [Hull],
        (touches, stitches): (&[Touch], &mut [Stitch]),
        dt: f32,
    ) -> FxHashMap<Pair, Vec3> {
        let moves = &mut self.moves[1];
        for (hull, nodes) in hulls.iter_mut().zip(self.firsts.windows(2)) {
            for (node, moved) in (nodes[0]..).zip(&mut moves[nodes[0]..nodes[1]]) {
                let point = &mut hull.points[self.vertices[node] as usize];
                (*moved, point.pressed) = ((point.now - self.origins[node]).as_vec3a(), 0.0);
            }
        }
        let mut slips = FxHashMap::default();
        for (row, touch) in self.rows.iter().zip(touches).filter(|(row, _)| row.pushed > 0.0) {
            let moved = row.lever.sum(moves);
            let depth = -(row.gap + row.lack.after(self.elapsed) + moved.dot(row.normal));
            for ((hull, vertex), weight) in touch.pair.points().into_iter().zip(touch.weights) {
                let Hull { points, impulses, .. } = &mut hulls[hull];
                impulses.resize(points.len(), 0.0);
                impulses[vertex] += weight.abs() * row.pushed * row.lever.mass / dt;
                let point = &mut points[vertex];
                if point.properties.inverse_mass > 0.0 && !point.tangled {
                    point.pressed = point.pressed.max(depth);
                }
            }
            if row.stuck {
                slips.insert(touch.pair, (moved - row.anchor).into());
            }
        }
        for thread in &self.threads {
            stitches[thread.stitch].bear(thread.pulled * thread.lever.mass / (dt * self.elapsed), self.elapsed);
        }
        slips
    }
}
