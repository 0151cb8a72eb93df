//! The narrow phase: did a pair of features collide in the last collision step, and will it touch in the next?
//!
//! Looking back is continuous collision detection: a pair *collided* if it came much too near on the straight way from
//! where it was. Looking ahead makes a speculative *contact* of each pair that will come within its thickness: a plane
//! that the solver keeps between the two.

use glam::{DVec3, Vec3};

use super::CollisionWorld;
use super::broad_phase::BroadPhase;
use super::culling::{Culler, Reach};
use super::features::{AIM, Closest, Corners, Pair, each};
use super::mesh::{SurfaceKind, Tie};
use super::mid_phase::MidPhase;
use super::proxy::{Proxy, Vertex};
use crate::compute::{ScratchVec, SimdWidth, ThreadPool};

/// A contact begins at this many times its thickness, so that a change of speed within a step does not surprise.
const REACH: f64 = 1.25;
/// In m/s²: a pair may close this much faster than its velocities say, and still be expected.
const SURPRISE: f64 = 20.0;
/// In s: the longest time for which that is allowed for.
const LONGEST_SURPRISE: f64 = 6e-3;
/// A pair that comes within this share of its thickness has collided.
const LEAST: f64 = 0.05;
/// One that is nearer than that already may keep this share of its distance, down to `LAST_STAND` of its thickness.
const RETREAT: f64 = 0.7;
const LAST_STAND: f64 = 1e-3;
/// A collision in which free vertices have less than this share is between prescribed ones.
const HELD: f64 = 1e-3;
/// In m: a pair that is nearer has no side to be kept on.
const COINCIDENT: f64 = 1e-10;
/// Features of one surface keep this share of their distance at the start, where that is less than the thickness.
const NEIGHBOURLY: f64 = 0.7;
/// The lips of a tear, and what is next to an intersection, keep this share of the thickness.
const THIN: f64 = 0.1;
/// A collider is flat where the cosine between its triangles is above the first. There, a plane that slopes against it
/// by more than the second would be a bump.
const FLAT: [f64; 2] = [0.99, 0.02];
/// A vertex this close to another surface at the start, in m, lies on it, and is lifted this far off it.
const ON_IT: f64 = 2e-6;

/// What a contact does about features that are too near.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Response {
    /// It stops them with any force, and slowly restores their thickness.
    Firm,
    /// The same with a force that is safe for the body, because it may be on the wrong side.
    Limited,
    /// The same with a small force, because other contacts contradict it.
    Yielding,
    /// It only keeps them from going deeper, with a small force.
    Holding,
    /// It draws one through the other, gently and without friction.
    Untangling,
}

/// A pair that is held apart for one collision step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub pair: Pair,
    /// As in [`Closest`].
    pub weights: [f32; 4],
    /// From the second feature to the first.
    pub normal: Vec3,
    /// How much nearer they may come, in m.
    pub gap: f32,
    /// The distance that they are to keep, in m.
    pub thickness: f32,
    pub response: Response,
}

/// A pair that came too near in the last collision step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Collision {
    pub pair: Pair,
    /// At that moment.
    pub closest: Closest,
    /// The distance to restore, in m.
    pub goal: f64,
}

#[derive(Default)]
pub(crate) struct Detected {
    pub contacts: ScratchVec<Contact>,
    pub collisions: ScratchVec<Collision>,
}

/// One thread's part in a search.
#[derive(Default)]
struct Job {
    found: Detected,
    mid_phase: MidPhase,
    culler: Culler,
    /// The share of their thickness that the pairs in that keep.
    share: f32,
}

impl CollisionWorld<'_> {
    /// The collisions since the vertices' previous places, and the contacts of the next `horizon` seconds.
    pub fn detect(self, horizon: f64, only_marked: bool, simd: SimdWidth, pool: &mut ThreadPool) -> Detected {
        let margin = SURPRISE * horizon.min(LONGEST_SURPRISE).powi(2) / 2.0;
        let (radii, gives) = (if horizon > 0.0 { REACH } else { LEAST } as f32, horizon > 0.0);
        let reach = Reach { radii, margin: margin as f32, gives };
        let broad_phase = BroadPhase { surfaces: self.surfaces, reach, only_marked };
        let test = |job: &mut Job| {
            for (pair, triangle) in job.culler.cull(self.surfaces, reach.scaled(job.share), simd) {
                let is_one = pair.surfaces[0] == pair.surfaces[1];
                let tie = if is_one { self.surface_of(&pair, 0).mesh.tie(pair.sides()) } else { Tie::None };
                if tie != Tie::Joined {
                    let mut test = PairTest::new(self, pair);
                    test.thickness *= f64::from(job.share);
                    let response = if tie == Tie::None { Response::Firm } else { Response::Yielding };
                    job.found.collisions.extend((tie == Tie::None).then(|| test.collision()).flatten());
                    let margin = margin * f64::from(job.share);
                    let contact = (horizon > 0.0).then(|| test.contact(triangle, horizon, margin)).flatten();
                    job.found.contacts.extend(contact.map(|contact| Contact { response, ..contact }));
                }
            }
        };
        let visit = |leaves, sweep, job: &mut Job| {
            let share = broad_phase.thickness_share(leaves);
            if share != job.share {
                test(job);
                job.share = share;
            }
            let (sweep, is_near) =
                if share < 1.0 { broad_phase.sweep(leaves, reach.scaled(share)) } else { (sweep, true) };
            if is_near {
                job.mid_phase.pairs(self.surfaces, leaves, sweep, |pair, triangle| {
                    if !only_marked || self.vertices(&pair).iter().any(|vertex| vertex.is_marked) {
                        job.culler.add((pair, triangle));
                    }
                });
            }
            if job.culler.is_full() {
                test(job);
            }
        };
        let finish = |mut job: Job| {
            test(&mut job);
            job.found
        };
        broad_phase.run(|_| true, pool, visit, finish).fold(Detected::default(), |mut all, found| {
            all.contacts.extend(found.contacts);
            all.collisions.extend(found.collisions);
            all
        })
    }

    /// The surface of a pair's first or second feature.
    #[inline]
    pub fn surface_of(&self, pair: &Pair, side: usize) -> &Proxy {
        self.surfaces[pair.surfaces[side] as usize]
    }

    /// The kinematic one of a pair's surfaces, if it has one.
    #[inline]
    pub fn kinematic_side(self, pair: &Pair) -> Option<usize> {
        (0..2).find(|&side| !self.surface_of(pair, side).is_dynamic())
    }

    /// The moves, in m, that lift the vertices which lie exactly on another surface off it, so that they have a side: a
    /// solid's outside, and else the side that is `up`. Of two bodies, the later lies on top.
    pub fn lifts(self, up: DVec3, pool: &mut ThreadPool) -> Vec<((usize, usize), DVec3)> {
        let broad_phase =
            BroadPhase { surfaces: self.surfaces, reach: Reach::within(ON_IT as f32), only_marked: false };
        let visit = |leaves, sweep, (lifts, mid_phase): &mut (Vec<_>, MidPhase)| {
            mid_phase.pairs(self.surfaces, leaves, sweep, |pair, triangle| {
                let (own, other) = (self.surface_of(&pair, 0), self.surface_of(&pair, 1));
                if pair.split == 1 && own.is_dynamic() && PairTest::new(self, pair).closest.distance < ON_IT / 2.0 {
                    let normal = other.normal(triangle).normalize_or_zero();
                    let upward = if other.bounds_solid(triangle) { normal } else { normal * normal.dot(up).signum() };
                    let is_below = other.is_dynamic() && pair.surfaces[0] < pair.surfaces[1];
                    lifts.push((pair.addresses()[0], if is_below { -upward } else { upward }));
                }
            });
        };
        let jobs = broad_phase.run(|[a, b]| a.id != b.id, pool, visit, |(lifts, _)| lifts);
        let mut lifts: Vec<_> = jobs.flatten().collect();
        lifts.sort_by_key(|lift| lift.0);
        let mean = |same: &[(_, DVec3)]| same.iter().map(|lift| lift.1).sum::<DVec3>().normalize_or_zero();
        lifts.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, mean(same) * ON_IT)).collect()
    }

    /// Adapts a contact to the faults of its vertices. Returns whether it is to be kept.
    ///
    /// Next to an intersection, a contact cannot know which side is right, and would hold some vertices on the wrong
    /// one. A vertex that is inside a solid gets a contact of its own.
    pub fn adapt(self, contact: &mut Contact) -> bool {
        let (pair, faults) = (&contact.pair, self.vertices(&contact.pair).map(|vertex| vertex.history.faults));
        let Some(side) = self.kinematic_side(pair) else {
            let (first, second) = faults.split_at(pair.split as usize);
            let crossing = [first, second].map(|feature| feature.iter().any(|it| it.crosses_dynamic));
            if crossing.contains(&true) {
                let spared = (1.0 - THIN as f32) * contact.thickness;
                (contact.gap, contact.thickness) = (contact.gap + spared, contact.thickness - spared);
                contact.response = Response::Yielding;
            }
            // A solid springs back out of itself, unless a contact hooks it there.
            let in_itself = pair.surfaces[0] == pair.surfaces[1] && self.surface_of(pair, 0).mesh.is_skin();
            return if in_itself { crossing == [false; 2] } else { crossing != [true; 2] };
        };
        if !faults.iter().any(|it| it.yields()) {
            return true;
        }
        contact.response = if faults.iter().any(|it| it.is_pinched) { Response::Yielding } else { Response::Limited };
        let (body, collider) = (self.surface_of(pair, 1 - side), self.surface_of(pair, side));
        let is_inside = |&vertex: &u32| body.inside.binary_search(&(vertex, collider.id)).is_ok();
        let is_outside_solid = side == 1 && pair.split == 1 && collider.is_solid();
        !pair.sides()[1 - side].iter().any(is_inside)
            && (is_outside_solid || collider.kind == SurfaceKind::Core || !faults.iter().any(|it| it.crosses_kinematic))
    }
}

struct PairTest<'a> {
    pair: Pair,
    surfaces: [&'a Proxy; 2],
    vertices: [&'a Vertex; 4],
    /// From its first vertex.
    corners: Corners,
    closest: Closest,
    /// The sum of both radii, in m.
    thickness: f64,
}

impl<'a> PairTest<'a> {
    #[inline]
    fn new(world: CollisionWorld<'a>, pair: Pair) -> Self {
        let vertices = world.vertices(&pair);
        let at = each(|it| vertices[it].position - vertices[0].position);
        let corners = Corners { at, split: pair.split as usize };
        let surfaces = [world.surfaces[pair.surfaces[0] as usize], world.surfaces[pair.surfaces[1] as usize]];
        let thickness = f64::from(vertices[0].radius() + vertices[3].radius());
        Self { pair, surfaces, vertices, corners, closest: corners.closest(), thickness }
    }

    fn is_prescribed(&self) -> bool {
        self.vertices.iter().all(|vertex| vertex.mobility() == 0.0)
    }

    /// Whether it came too near on its straight way.
    #[inline]
    fn collision(&self) -> Option<Collision> {
        let back = each(|it| self.vertices[it].previous - self.vertices[it].position);
        let least = LEAST * self.thickness;
        if self.closest.distance > least && self.corners.clear_for(self.closest.normal, &back, least) >= 1.0 {
            return None;
        }
        let is_dynamic = self.surfaces.iter().all(|surface| surface.is_dynamic());
        let mut faults = self.vertices.iter().map(|vertex| vertex.history.faults);
        let may_cross = faults.any(|it| if is_dynamic { it.crosses_dynamic } else { it.yields() });
        let start = self.corners.moved(&back, 1.0);
        let before = start.closest();
        if may_cross || before.distance < COINCIDENT || self.is_prescribed() {
            return None;
        }
        let thickness = self.kept_apart();
        // Where the surface is all slivers, a push would crush them, and a crossing is too small to see.
        let is_lost = |&vertex: &u32| self.surfaces[0].mesh.heights(vertex).all(|height| height < self.thickness);
        if self.is_joined_by_slivers(thickness) && self.pair.vertices.iter().any(is_lost) {
            return None;
        }
        let last_stand = (LAST_STAND * thickness).min(0.99 * before.distance);
        let least = (LEAST * thickness).min(last_stand.max(RETREAT * before.distance));
        let (_, closest) = start.first_within(before, &back.map(|step| -step), least)?;
        let goal = before.distance.min(thickness / 2.0).max(1.5 * least);
        // The lips of a tear through a pin are held in one place, whatever is done.
        let free = self.vertices.iter().zip(closest.weights).filter(|(vertex, _)| vertex.is_free());
        let is_held = free.map(|(_, weight)| weight.abs()).sum::<f64>() < HELD;
        (!is_held && !self.is_from_within(&closest)).then_some(Collision { pair: self.pair, closest, goal })
    }

    /// How to hold it apart, if it will come within reach in the next `horizon` seconds. `margin` is in m, and
    /// `triangle` is the second feature's number if that is a triangle.
    #[inline]
    fn contact(&self, triangle: u32, horizon: f64, margin: f64) -> Option<Contact> {
        let margin = margin + f64::from(self.surfaces[0].give() + self.surfaces[1].give());
        let ahead = each(|it| self.vertices[it].velocity.as_dvec3() * horizon);
        let (share, mut closest) = self.corners.first_within(self.closest, &ahead, REACH * self.thickness + margin)?;
        // The plane is taken where the pair will first touch. Any earlier one would brake what only slides past.
        let near = self.corners.moved(&ahead, share);
        let rest_of_way = each(|it| ahead[it] * (1.0 - share));
        let touching = near.first_within(closest, &rest_of_way, self.thickness);
        let share = touching.map_or(share, |(more, _)| share + more * (1.0 - share));
        closest = touching.map_or(closest, |(_, closest)| closest);
        if closest.distance < COINCIDENT
            || self.is_prescribed()
            || !self.is_representative(&closest, triangle, share * horizon)
            || self.is_ghost(&closest)
        {
            return None;
        }
        let thickness = self.kept_apart();
        let nearest = closest.distance + closest.difference(&rest_of_way).dot(closest.normal).min(0.0);
        // What only passes by is no reason to push.
        let passes_by = touching.is_none() && nearest < AIM * thickness;
        if nearest > REACH * thickness + margin
            || passes_by
            || self.is_from_within(&closest)
            || self.is_joined_by_slivers(thickness)
        {
            return None;
        }
        let gap = closest.difference(&self.corners.at).dot(closest.normal) - thickness;
        Some(Contact {
            pair: self.pair,
            weights: closest.weights.map(|weight| weight as f32),
            normal: closest.normal.as_vec3(),
            gap: if share > 0.0 { gap.max(0.0) } else { gap } as f32,
            thickness: thickness as f32,
            response: Response::Firm,
        })
    }

    /// Whether no other pair stands for this contact, `later` seconds from now.
    ///
    /// Edges that are closest at an end are a vertex and a triangle. A vertex that is closest to a triangle's border
    /// belongs to the first triangle there, unless another leans further towards it.
    #[inline]
    fn is_representative(&self, closest: &Closest, triangle: u32, later: f64) -> bool {
        if self.pair.split == 2 {
            return closest.weights.iter().all(|&weight| weight != 0.0);
        }
        let mut support = (1..4).filter(|&corner| closest.weights[corner] != 0.0).map(|it| self.pair.vertices[it]);
        let (Some(first), second, None) = (support.next(), support.next(), support.next()) else { return true };
        let Proxy { mesh, vertices, .. } = self.surfaces[1];
        let place = |it: u32| vertices[it as usize].position + vertices[it as usize].velocity.as_dvec3() * later;
        let leans = |&vertex: &u32| (place(vertex) - place(first)).dot(closest.normal) > 1e-3 * self.thickness;
        (mesh.triangles_at(&[first, second.unwrap_or(first)]))
            .all(|other| other >= triangle && !mesh.triangles[other as usize].iter().any(leans))
    }

    /// Whether a body meets a vertex or an edge in a flat part of a collider aslant, as it does on sliding up to one.
    /// The triangles there hold it already, and this *ghost contact* would only trip it.
    #[inline]
    fn is_ghost(&self, closest: &Closest) -> bool {
        let is_kinematic = |surface: &&Proxy| matches!(surface.kind, SurfaceKind::Kinematic { .. });
        let Some(side) = self.surfaces.iter().position(is_kinematic) else { return false };
        let (surface, own) = (self.surfaces[side], self.pair.sides()[side]);
        if own.len() == 3 {
            return false;
        }
        let (faces, from) = (surface.mesh.triangles_at(own), surface.vertices[own[0] as usize].position);
        let towards = closest.normal * if side == 0 { -1.0 } else { 1.0 };
        let rises = |corner: DVec3| (corner - from).dot(towards) > FLAT[1] * corner.distance(from);
        let Some(rising) = faces.clone().find(|&it| surface.corners(it).into_iter().any(rises)) else { return false };
        let normal = surface.normal(rising).normalize_or_zero();
        { faces }.all(|it| surface.normal(it).normalize_or(normal).dot(normal) > FLAT[0])
    }

    /// The distance that the pair is to keep, in m.
    fn kept_apart(&self) -> f64 {
        let (most, mesh) = (self.thickness, &self.surfaces[0].mesh);
        if self.pair.surfaces[0] != self.pair.surfaces[1] {
            return most;
        }
        let at = each(|it| mesh.start_of(self.pair.vertices[it]));
        if at[0].distance_squared(at[3]) > (2.0 * mesh.longest_edge + most / NEIGHBOURLY).powi(2) {
            return most;
        }
        let at_start = Corners { at, split: self.corners.split }.closest().distance;
        (NEIGHBOURLY * at_start).max(THIN * most.min(at[2].distance(at[3]))).min(most)
    }

    /// Whether slivers hold its features nearer than the `distance` that it is to keep, in m. A contact would tear those.
    fn is_joined_by_slivers(&self, distance: f64) -> bool {
        let mesh = &self.surfaces[0].mesh;
        let is_sliver =
            |side: &&[u32]| side.iter().flat_map(|&it| mesh.heights(it)).any(|it| NEIGHBOURLY * it < distance);
        let is_one = self.pair.surfaces[0] == self.pair.surfaces[1];
        is_one && distance <= THIN * self.thickness && self.pair.sides().iter().all(is_sliver)
    }

    /// Whether a body meets a built-in shape from its inside, or a solid body meets itself so, and is to be let out.
    fn is_from_within(&self, closest: &Closest) -> bool {
        let in_itself = self.pair.surfaces[0] == self.pair.surfaces[1] && self.surfaces[0].mesh.is_skin();
        (0..2).filter(|&side| in_itself || self.surfaces[side].kind == SurfaceKind::Core).any(|side| {
            let (surface, sign) = (self.surfaces[side], if side == 0 { -1.0 } else { 1.0 });
            let shares = self.pair.sides()[side].iter().zip(&closest.weights[side * self.corners.split..]);
            let outward: DVec3 = if in_itself {
                let support =
                    ScratchVec::from_iter(shares.filter(|(_, weight)| **weight != 0.0).map(|(&vertex, _)| vertex));
                surface.mesh.triangles_at(&support).map(|triangle| surface.normal(triangle).normalize_or_zero()).sum()
            } else {
                let outward = |vertex: u32| surface.vertices[vertex as usize].position - surface.core_centre();
                shares.map(|(&vertex, weight)| outward(vertex) * weight.abs()).sum()
            };
            sign * closest.normal.dot(outward) < -1e-6 * outward.length() - COINCIDENT
        })
    }
}
