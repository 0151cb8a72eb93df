//! The failsafe: undoes the collisions that no contact foresaw, so that a collision step ends free of intersections.
//!
//! Each pair that collided is pushed back to its own side, and loses the speed with which it closed. That can make
//! others collide. If it goes on, the pairs are gathered into *impact zones* that move as one, within which nothing can
//! collide (Provot 1997, *Collision and self-collision handling in cloth model dedicated to design garments*). Both keep
//! momentum. What colliders or pins leave no way out for is let through, to be untangled later.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3A};
use slake_geometry::solid::Sets;

use super::contacts::Touch;
use crate::collision::{Address, Collision, MovingShape, Pair, Proxies, Vertex, each};
use crate::compute::{ScratchSet, ScratchVec};

/// The attempt in which a soft body is let through itself. It has an inside, and so finds its own way out.
const WITHIN_SOFT_BODIES: usize = 3;
/// Attempts after which pairs join impact zones.
const PUSHES: usize = 10;
/// Attempts after which a body is let through a collider, and after which anything is.
const AGAINST_COLLIDERS: usize = 24;
const MOST_ATTEMPTS: usize = 64;

/// The work of one collision step.
pub(crate) struct Failsafe<'a> {
    shapes: &'a [MovingShape],
    /// The vertices that hands hold.
    grabbed: ScratchSet<Address>,
    attempts: usize,
    /// The vertices that it has moved, with their position and velocity before.
    pub moved: BTreeMap<Address, (DVec3, Vec3A)>,
    /// What it has done to the velocities of rigid bodies' vertices, in m/s.
    pub recoils: ScratchVec<(Address, Vec3A)>,
    /// The impulses of its pushes.
    pub touches: ScratchVec<Touch>,
    /// The vertices that any attempt has marked.
    pub marked: ScratchSet<Address>,
    /// The vertices that this attempt has pushed.
    pushed: ScratchSet<Address>,
    /// The vertices in impact zones, with their numbers in `zones`.
    members: BTreeMap<Address, u32>,
    zones: Sets,
}

impl<'a> Failsafe<'a> {
    pub fn new(shapes: &'a [MovingShape], grabbed: ScratchSet<Address>) -> Self {
        let (moved, recoils, touches, marked, pushed, members, zones) = Default::default();
        Self { shapes, grabbed, attempts: 0, moved, recoils, touches, marked, pushed, members, zones }
    }

    /// Whether a pair is of one soft body.
    pub fn is_within_a_soft_body(pair: &Pair, proxies: &Proxies) -> bool {
        pair.surfaces[0] == pair.surfaces[1] && proxies.moving[pair.surfaces[0] as usize].mesh.is_skin()
    }

    /// Makes one more attempt at some `collisions`, and marks the vertices that are to be looked at again.
    pub fn attempt(&mut self, collisions: &[Collision], proxies: &mut Proxies) {
        let (mut joined, mut marked) = (Vec::new(), Vec::new());
        self.pushed.clear();
        for collision @ Collision { pair, .. } in collisions {
            marked.extend(pair.addresses());
            let collider = pair.addresses().into_iter().find(|&address| proxies.vertex_mut(address).is_none());
            let is_cornered = |collider| self.attempts >= PUSHES && self.is_cornered(pair, collider, proxies);
            let most = match collider {
                Some(_) => AGAINST_COLLIDERS,
                None if Self::is_within_a_soft_body(pair, proxies) => WITHIN_SOFT_BODIES,
                None => MOST_ATTEMPTS,
            };
            if collider.is_some_and(is_cornered) || self.attempts + 1 >= most {
                for address in pair.addresses() {
                    let Some(Vertex { history, .. }) = proxies.vertex_mut(address) else { continue };
                    history.faults.crosses_kinematic |= collider.is_some();
                    history.faults.crosses_dynamic |= collider.is_none();
                }
            } else if self.attempts >= PUSHES || !self.push(collision, collisions.len(), proxies) {
                let members = pair.addresses().map(|at| *self.members.entry(at).or_insert_with(|| self.zones.add()));
                members.iter().for_each(|&member| _ = self.zones.join(members[0], member));
                joined.push(members[0]);
            }
        }
        let mut zones: BTreeMap<u32, Vec<Address>> =
            joined.iter().map(|&it| (self.zones.lowest(it), Vec::new())).collect();
        for (&address, &member) in &self.members {
            zones.entry(self.zones.lowest(member)).and_modify(|zone| zone.push(address));
        }
        zones.values().for_each(|zone| self.move_as_one(zone, proxies));
        for address in marked.into_iter().chain(zones.into_values().flatten()) {
            if proxies.vertex_mut(address).is_some() {
                proxies.moving[address.0].mark(address.1);
                self.marked.insert(address);
            }
        }
        self.attempts += 1;
    }

    /// Whether it is worth another attempt.
    pub fn goes_on(&self) -> bool {
        self.attempts < MOST_ATTEMPTS
    }

    /// The nearest move to `step` that takes the vertex of an `address` at `from` no deeper into any built-in shape than it
    /// may be.
    fn keep_out(&self, from: DVec3, mut step: DVec3, (proxies, address): (&Proxies, Address)) -> DVec3 {
        let (vertex, body) = (proxies.vertex(address), proxies.moving.get(address.0));
        let planes = self.shapes.iter().filter_map(|it| it.tangent_plane(from, vertex.radius() + step.length() as f32));
        for plane in Vec::from_iter(planes.filter(|plane| body.is_none_or(|it| !it.ignored.contains(&plane.id())))) {
            let room = f64::from(plane.distance - vertex.radius() / 2.0).max(0.0);
            step -= plane.normal.as_dvec3() * (step.dot(plane.normal.as_dvec3()) + room).min(0.0);
        }
        step
    }

    /// Whether a built-in shape keeps a body from going along with the vertex of a `collider` that has hit it.
    fn is_cornered(&self, pair: &Pair, collider: Address, proxies: &Proxies) -> bool {
        let step = proxies.vertex(collider).position - proxies.vertex(collider).previous;
        let mut vertices = pair.addresses().into_iter().map(|address| (address, proxies.vertex(address)));
        vertices.any(|(at, vertex)| vertex.is_free() && self.keep_out(vertex.previous, step, (proxies, at)) != step)
    }

    fn set(&mut self, proxies: &mut Proxies, address: Address, position: DVec3, velocity: Vec3A) {
        let vertex = &mut proxies.moving[address.0].vertices[address.1];
        self.moved.entry(address).or_insert((vertex.position, vertex.velocity));
        (vertex.position, vertex.velocity) = (position, velocity);
    }

    /// Returns false if no push will help, because the pair has turned so far that it is back on its side of the plane.
    /// A rigid body's mass is shared among so many `collisions`.
    fn push(
        &mut self,
        Collision { pair, closest, goal }: &Collision,
        collisions: usize,
        proxies: &mut Proxies,
    ) -> bool {
        let vertices = pair.addresses().map(|address| *proxies.vertex(address));
        let shares = each(|it| closest.weights[it] * f64::from(vertices[it].properties.inverse_mass));
        let yielding: f64 = shares.iter().zip(closest.weights).map(|(share, weight)| share * weight).sum();
        let depth =
            goal - closest.difference(&vertices.map(|it| it.position - vertices[0].position)).dot(closest.normal);
        let closing = -closest.difference(&vertices.map(|it| it.velocity.as_dvec3())).dot(closest.normal);
        // Beside a pin, the leverage is too poor to push with.
        let yielding = yielding.max(shares.iter().fold(0.0, |most, share| share.abs().max(most)) / 4.0);
        if depth <= 0.0 || yielding == 0.0 {
            // Unless a push for another pair has just done it.
            return pair.addresses().iter().any(|address| self.pushed.contains(address));
        }
        let recoils = each(|it| closest.weights[it] * f64::from(vertices[it].properties.recoil));
        let recoiling: f64 = recoils.iter().map(|recoil| recoil.abs()).sum();
        let closing = closing.max(0.0) * (yielding / (yielding + recoiling * collisions as f64));
        let (points, normal) = (each(|it| (pair.addresses()[it], closest.weights[it])), closest.normal);
        self.touches.push(Touch { points, shape: None, normal, impulse: normal * (closing / yielding) });
        let recoils = pair.addresses().into_iter().zip(recoils).filter(|it| it.1 != 0.0);
        self.recoils.extend(recoils.map(|(at, it)| (at, (closest.normal * (it / yielding * closing)).as_vec3a())));
        for ((address, vertex), share) in
            pair.addresses().into_iter().zip(&vertices).zip(shares).filter(|it| it.1 != 0.0)
        {
            let along = closest.normal * (share / yielding);
            let position = vertex.position + self.keep_out(vertex.position, along * depth, (proxies, address));
            self.set(proxies, address, position, vertex.velocity + (along * closing).as_vec3a());
            self.pushed.insert(address);
        }
        true
    }

    /// Gives an impact zone the mean move of its prescribed vertices, or else of its grabbed ones, or else that of its
    /// centre of mass. If it left a hand's move aside, its strain would push it off the hand again and again.
    fn move_as_one(&mut self, zone: &[Address], proxies: &mut Proxies) {
        let vertices: Vec<Vertex> = zone.iter().map(|&address| *proxies.vertex(address)).collect();
        let (is_free, is_grabbed) =
            (vertices.iter().all(Vertex::is_free), zone.iter().any(|it| self.grabbed.contains(it)));
        let weight = |(address, vertex): (&Address, &Vertex)| match (is_free, is_grabbed) {
            (false, _) => f64::from(!vertex.is_free()),
            (true, true) => f64::from(self.grabbed.contains(address)),
            (true, false) => f64::from(vertex.properties.inverse_mass).recip(),
        };
        let members = || zone.iter().zip(&vertices);
        let total: f64 = members().map(weight).sum();
        let mean = |of: fn(&Vertex) -> DVec3| members().map(|it| of(it.1) * weight(it)).sum::<DVec3>() / total;
        let (mut step, velocity) = (mean(|it| it.position - it.previous), mean(|it| it.velocity.as_dvec3()));
        if is_free {
            let members = zone.iter().zip(&vertices);
            step = members.fold(step, |step, (&at, vertex)| self.keep_out(vertex.previous, step, (proxies, at)));
        }
        for (&address, vertex) in zone.iter().zip(&vertices).filter(|(_, vertex)| vertex.is_free()) {
            self.set(proxies, address, vertex.previous + step, velocity.as_vec3a());
        }
    }
}
