//! Undoes what the response missed, so that every round ends free of crossings.
//!
//! Each pair that failed the proof is pushed back to its own side, and loses the speed with which it closed. That can
//! make others fail. If it goes on, the pairs are gathered into *zones* that move as one, within which nothing can
//! meet (Provot 1997, *Collision and self-collision handling in cloth model dedicated to design garments*). Both keep
//! momentum.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3A};
use rustc_hash::FxHashSet;
use slake_geometry::solid::Sets;

use super::exam::Hit;
use super::hull::{Hull, Point, View};
use super::partner::Partners;

/// Attempts after which a solid is left to meet itself. It has an inside, and so finds its own way out.
const WITHIN_SOLIDS: usize = 2;
/// Attempts after which pairs join zones.
const PUSHES: usize = 10;
/// Attempts after which a body that still meets a collider is pinched, and is left to it.
const AGAINST_COLLIDERS: usize = 24;
/// Attempts after which all that is left is pinched.
pub(super) const MOST_ATTEMPTS: usize = 64;

/// A hull, and one of its vertices.
type Address = (usize, usize);

/// The repairs of one round.
#[derive(Default)]
pub(super) struct Repair {
    /// The points that it has moved, with their position and velocity before.
    moved: BTreeMap<Address, (DVec3, Vec3A)>,
    /// The points to look at again after this attempt, and those that it has pushed.
    fresh: Vec<Address>,
    pushed: FxHashSet<Address>,
    /// The points in zones, with their numbers in `zones`.
    members: BTreeMap<Address, u32>,
    zones: Sets,
    /// Pairs that it gave up on.
    pub pinches: Vec<Hit>,
}

/// The nearest move to `step` that takes a point at `from` no deeper into any built-in collider than it may be.
fn keep_out(from: DVec3, mut step: DVec3, point: &Point, partners: &Partners) -> DVec3 {
    let (mut walls, radius) = (Vec::new(), point.properties.skin.radius);
    partners.iter().for_each(|partner| partner.walls(from, radius + step.length() as f32, &mut walls));
    for wall in walls {
        let room = f64::from(wall.distance - radius / 2.0).max(0.0);
        step -= wall.normal.as_dvec3() * (step.dot(wall.normal.as_dvec3()) + room).min(0.0);
    }
    step
}

/// Whether a built-in collider keeps a body from going along with the collider that has hit it.
fn is_cornered(hit: &Hit, hulls: &[Hull], partners: &Partners) -> bool {
    let points = hit.pair.points().map(|(hull, vertex)| &hulls[hull].points[vertex]);
    let driver = points[if hulls[hit.pair.hulls[0] as usize].is_body() { 3 } else { 0 }];
    let step = driver.now - driver.safe;
    points
        .iter()
        .any(|point| point.properties.inverse_mass > 0.0 && keep_out(point.safe, step, point, partners) != step)
}

impl Repair {
    /// Makes one more attempt at `hits`, and marks what it moved in the hulls' trees.
    pub fn attempt(&mut self, number: usize, hits: &[Hit], hulls: &mut [Hull], partners: &Partners, view: View) {
        let mut joined = Vec::new();
        self.pushed.clear();
        for hit in hits {
            if number >= WITHIN_SOLIDS && hit.is_within_a_solid(hulls) {
                continue;
            }
            // It is looked at again even if nothing moves.
            self.fresh.extend(hit.pair.points());
            let meets_collider = hit.pair.hulls.iter().any(|&hull| !hulls[hull as usize].is_body());
            let is_cornered = meets_collider && number >= PUSHES && is_cornered(hit, hulls, partners);
            if is_cornered || number + 1 >= if meets_collider { AGAINST_COLLIDERS } else { MOST_ATTEMPTS } {
                for (hull, vertex) in hit.pair.points() {
                    hulls[hull].points[vertex].tangled = hulls[hull].is_body();
                }
                self.pinches.push(*hit);
            } else if number >= PUSHES || !self.push(hit, hulls, partners) {
                let members = hit.pair.points().map(|at| *self.members.entry(at).or_insert_with(|| self.zones.add()));
                members.iter().for_each(|&member| _ = self.zones.join(members[0], member));
                joined.push(members[0]);
            }
        }
        let mut zones: BTreeMap<u32, Vec<Address>> =
            joined.iter().map(|&it| (self.zones.lowest(it), Vec::new())).collect();
        for (&address, &member) in &self.members {
            zones.entry(self.zones.lowest(member)).and_modify(|zone| zone.push(address));
        }
        zones.values().for_each(|zone| self.move_as_one(zone, hulls, partners));
        for (hull, vertex) in self.fresh.drain(..) {
            let Hull { net, tree, points, spots, .. } = &mut hulls[hull];
            spots[vertex] = view.spot(&points[vertex]);
            net.fan(vertex as u32).for_each(|corner| tree.soil(corner / 3));
        }
    }

    fn set(&mut self, hulls: &mut [Hull], address @ (hull, vertex): Address, position: DVec3, velocity: Vec3A) {
        let point = &mut hulls[hull].points[vertex];
        self.moved.entry(address).or_insert((point.now, point.velocity));
        self.fresh.push(address);
        (point.now, point.velocity) = (position, velocity);
    }

    /// Returns false if no push will help, because the pair has turned so far that it is back on its side of the plane.
    fn push(&mut self, Hit { pair, closest, goal }: &Hit, hulls: &mut [Hull], partners: &Partners) -> bool {
        let points = pair.points().map(|(hull, vertex)| hulls[hull].points[vertex]);
        let shares = [0, 1, 2, 3].map(|it| closest.weights[it] * f64::from(points[it].properties.inverse_mass));
        let yielding: f64 = shares.iter().zip(closest.weights).map(|(share, weight)| share * weight).sum();
        let depth = goal - closest.difference(&points.map(|point| point.now - points[0].now)).dot(closest.normal);
        let closing = -closest.difference(&points.map(|point| point.velocity.as_dvec3())).dot(closest.normal);
        // Beside a pin, the leverage is too poor to push with.
        let yielding = yielding.max(shares.iter().fold(0.0, |most, share| share.abs().max(most)) / 4.0);
        if depth <= 0.0 || yielding == 0.0 {
            // Unless a push for another pair has just done it.
            return pair.points().iter().any(|address| self.pushed.contains(address));
        }
        for ((address, point), share) in pair.points().into_iter().zip(&points).zip(shares).filter(|it| it.1 != 0.0) {
            let along = closest.normal * (share / yielding);
            let position = point.now + keep_out(point.now, along * depth, point, partners);
            self.set(hulls, address, position, point.velocity + (along * closing.max(0.0)).as_vec3a());
            self.pushed.insert(address);
        }
        true
    }

    /// Gives a zone the mean move of its driven points, or else that of its centre of mass.
    fn move_as_one(&mut self, zone: &[Address], hulls: &mut [Hull], partners: &Partners) {
        let points: Vec<Point> = zone.iter().map(|&(hull, vertex)| hulls[hull].points[vertex]).collect();
        let is_driven = |point: &Point| point.properties.inverse_mass == 0.0;
        let any_driven = points.iter().any(is_driven);
        let weight = |point: &Point| match any_driven {
            true => f64::from(u8::from(is_driven(point))),
            false => f64::from(point.properties.inverse_mass).recip(),
        };
        let total: f64 = points.iter().map(weight).sum();
        let mean =
            |of: fn(&Point) -> DVec3| points.iter().map(|point| of(point) * weight(point)).sum::<DVec3>() / total;
        let (mut step, velocity) = (mean(|point| point.now - point.safe), mean(|point| point.velocity.as_dvec3()));
        if !any_driven {
            step = points.iter().fold(step, |step, point| keep_out(point.safe, step, point, partners));
        }
        for (&address, point) in zone.iter().zip(&points).filter(|(_, point)| !is_driven(point)) {
            self.set(hulls, address, point.safe + step, velocity.as_vec3a());
        }
    }

    /// Moves the bodies themselves.
    pub fn commit(&self, hulls: &[Hull], partners: &mut Partners) {
        for (&(hull, vertex), &(position, velocity)) in &self.moved {
            let (owner, point) = (hulls[hull].owner, &hulls[hull].points[vertex]);
            partners[owner.kind].shift(owner.index, vertex as u32, point.now - position);
            partners[owner.kind].kick(owner.index, &[vertex as u32], &[point.velocity - velocity]);
        }
    }
}
