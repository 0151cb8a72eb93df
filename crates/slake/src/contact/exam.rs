//! Judges one pair: did it stay apart in the last round, and must it be held apart in the next?

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::hull::{Hull, Point};
use super::pair::{AIM, Closest, Corners, Pair, each};
use super::partner::Role;

/// A pair is held from this many times its thickness on, so that a change of pace within a round does not surprise.
pub(super) const REACH: f64 = 1.25;
/// A pair that comes within this share of its thickness fails the proof.
const LEAST: f64 = 0.05;
/// One that is nearer than that already may keep this share of its distance, down to `LAST_STAND` of its thickness.
const RETREAT: f64 = 0.7;
const LAST_STAND: f64 = 1e-3;
/// A meeting in which free points have less than this share is between driven ones.
const HELD: f64 = 1e-3;
/// In m: a pair that is nearer has no side to be kept on.
pub(super) const COINCIDENT: f64 = 1e-10;
/// Neighbours in the fabric keep this share of their distance at rest, where that is less than the thickness.
const NEIGHBOURLY: f64 = 0.7;
/// The lips of a tear, and what is tangled, keep this share of the thickness.
const THIN: f64 = 0.1;
/// A shell is flat where the cosine between its triangles is above the first. There, a plane that slopes against it by
/// more than the second would be a bump.
const FLAT: [f64; 2] = [0.99, 0.02];

/// A pair that is held apart for one round, by a plane that turns meanwhile only on a ball or a rod.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Touch {
    pub pair: Pair,
    /// As in [`Closest`].
    pub weights: [f32; 4],
    pub normal: Vec3,
    /// How much nearer it may come, in m.
    pub gap: f32,
    /// The distance that it is to keep, in m.
    pub thickness: f32,
    /// How far it has been drawn from where friction holds it, in m.
    pub slip: Vec3,
}

/// A pair that came too near in the last round.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub pair: Pair,
    /// At that moment.
    pub closest: Closest,
    /// The distance to restore, in m.
    pub goal: f64,
}

impl Hit {
    /// Whether it is of a solid with itself.
    pub fn is_within_a_solid(&self, hulls: &[Hull]) -> bool {
        self.pair.hulls[0] == self.pair.hulls[1] && hulls[self.pair.hulls[0] as usize].net.is_solid()
    }
}

/// What a search finds. Each touch comes with its two leaves.
#[derive(Default)]
pub(super) struct Findings {
    pub touches: Vec<(Touch, [[u32; 2]; 2])>,
    pub hits: Vec<Hit>,
}

pub(super) struct Exam<'a> {
    pair: Pair,
    hulls: [&'a Hull; 2],
    points: [&'a Point; 4],
    /// From its first point.
    corners: Corners,
    closest: Closest,
    /// The sum of both radii, in m.
    thickness: f64,
}

impl<'a> Exam<'a> {
    #[inline]
    pub fn new(hulls: &'a [Hull], pair: Pair) -> Self {
        let points = pair.look_up(hulls);
        let corners = Corners { at: each(|it| points[it].now - points[0].now), split: pair.split as usize };
        let thickness = f64::from(points[0].properties.skin.radius + points[3].properties.skin.radius);
        Self {
            pair,
            hulls: [&hulls[pair.hulls[0] as usize], &hulls[pair.hulls[1] as usize]],
            points,
            corners,
            closest: corners.closest(),
            thickness,
        }
    }

    pub fn distance(&self) -> f64 {
        self.closest.distance
    }

    fn is_tangled(&self) -> bool {
        self.points.iter().any(|point| point.tangled)
    }

    fn is_driven(&self) -> bool {
        self.points.iter().all(|point| point.properties.inverse_mass == 0.0)
    }

    /// Whether it came too near on its straight way from where it was safe.
    #[inline]
    pub fn hit(&self) -> Option<Hit> {
        let (back, least) = (each(|it| self.points[it].safe - self.points[it].now), LEAST * self.thickness);
        if self.closest.distance > least && self.corners.clear_for(self.closest.normal, &back, least) >= 1.0 {
            return None;
        }
        let safe = self.corners.moved(&back, 1.0);
        let before = safe.closest();
        let meets_collider = !self.hulls.iter().all(|hull| hull.is_body());
        if before.distance < COINCIDENT || self.is_driven() || (meets_collider && self.is_tangled()) {
            return None;
        }
        let last_stand = (LAST_STAND * self.thickness).min(0.99 * before.distance);
        let least = least.min(last_stand.max(RETREAT * before.distance));
        let (_, closest) = safe.first_within(before, &back.map(|step| -step), least)?;
        let goal = before.distance.min(self.thickness / 2.0).max(1.5 * least);
        // The lips of a tear through a pin are held in one place, whatever is done.
        let free = self.points.iter().zip(closest.weights).filter(|(point, _)| point.properties.inverse_mass > 0.0);
        let is_held = free.map(|(_, weight)| weight.abs()).sum::<f64>() < HELD;
        (!is_held && !self.is_from_within(&closest)).then_some(Hit { pair: self.pair, closest, goal })
    }

    /// How to hold it apart, if it will come within reach in the next `horizon` seconds. `margin` is in m, and
    /// `triangle` is the second feature's number if that is a triangle.
    #[inline]
    pub fn touch(&self, triangle: u32, horizon: f64, margin: f64) -> Option<Touch> {
        let ahead = each(|it| self.points[it].velocity.as_dvec3() * horizon);
        let (share, mut closest) = self.corners.first_within(self.closest, &ahead, REACH * self.thickness + margin)?;
        // The plane is taken where the pair will first touch. Any earlier one would brake what only slides past.
        let near = self.corners.moved(&ahead, share);
        let rest_of_way = each(|it| ahead[it] * (1.0 - share));
        let touching = near.first_within(closest, &rest_of_way, self.thickness);
        let share = touching.map_or(share, |(more, _)| share + more * (1.0 - share));
        closest = touching.map_or(closest, |(_, closest)| closest);
        if closest.distance < COINCIDENT || self.is_driven() || !self.leads(&closest, triangle, share * horizon) {
            return None;
        }
        if self.is_ghost(&closest) {
            return None;
        }
        let thickness = self.kept_apart();
        let closing = (-closest.difference(&rest_of_way).dot(closest.normal)).max(0.0);
        if closest.distance - closing > REACH * thickness + margin || self.is_from_within(&closest) {
            return None;
        }
        let gap = closest.difference(&self.corners.at).dot(closest.normal) - thickness;
        // What only passes by is no reason to push.
        if touching.is_none() && closest.distance - closing < AIM * thickness {
            return None;
        }
        Some(Touch {
            pair: self.pair,
            weights: closest.weights.map(|weight| weight as f32),
            normal: closest.normal.as_vec3(),
            gap: if share > 0.0 { gap.max(0.0) } else { gap } as f32,
            thickness: thickness as f32,
            slip: Vec3::ZERO,
        })
    }

    /// Whether no other pair stands for this meeting, `later` seconds from now.
    ///
    /// Edges that are closest at an end are a vertex and a triangle. A vertex that is closest to a triangle's border
    /// belongs to the first triangle there, unless another leans further towards it.
    #[inline]
    fn leads(&self, closest: &Closest, triangle: u32, later: f64) -> bool {
        if self.pair.split == 2 {
            return closest.weights.iter().all(|&weight| weight != 0.0);
        }
        let mut support = (1..4).filter(|&corner| closest.weights[corner] != 0.0).map(|it| self.pair.vertices[it]);
        let (Some(first), second, None) = (support.next(), support.next(), support.next()) else { return true };
        let Hull { net, points, .. } = self.hulls[1];
        let place = |vertex: u32| points[vertex as usize].now + points[vertex as usize].velocity.as_dvec3() * later;
        let leans = |&vertex: &u32| (place(vertex) - place(first)).dot(closest.normal) > 1e-3 * self.thickness;
        let round = net.fan(first).map(|corner| (corner / 3, net.triangles[corner as usize / 3]));
        let mut round = round.filter(|(_, corners)| second.is_none_or(|second| corners.contains(&second)));
        round.all(|(other, corners)| other >= triangle && !corners.iter().any(leans))
    }

    /// Whether a body meets a vertex or an edge in a flat part of a shell aslant, as it does on sliding up to one. The
    /// triangles there hold it already, and this pair would only trip it.
    #[inline]
    fn is_ghost(&self, closest: &Closest) -> bool {
        let Some(side) = self.hulls.iter().position(|hull| matches!(hull.role, Role::Shell { .. })) else {
            return false;
        };
        let (hull, own) = (self.hulls[side], self.pair.sides()[side]);
        if own.len() == 3 {
            return false;
        }
        let round = hull.net.fan(own[0]).map(|corner| corner / 3);
        let faces = round.filter(|&it| own.iter().all(|vertex| hull.net.triangles[it as usize].contains(vertex)));
        let (from, towards) = (hull.points[own[0] as usize].now, closest.normal * if side == 0 { -1.0 } else { 1.0 });
        let rises = |corner: DVec3| (corner - from).dot(towards) > FLAT[1] * corner.distance(from);
        let Some(rising) = faces.clone().find(|&it| hull.corners(it).into_iter().any(rises)) else { return false };
        let normal = hull.normal(rising).normalize_or_zero();
        { faces }.all(|it| hull.normal(it).normalize_or(normal).dot(normal) > FLAT[0])
    }

    /// The distance that the pair is to keep, in m.
    fn kept_apart(&self) -> f64 {
        let is_one_sided = |hull: &&Hull| matches!(hull.role, Role::Core | Role::Shell { closed: 1.. });
        let thin = THIN * self.thickness;
        let most = if self.is_tangled() && !self.hulls.iter().any(is_one_sided) { thin } else { self.thickness };
        if self.pair.hulls[0] != self.pair.hulls[1] {
            return most;
        }
        let at = each(|it| self.hulls[0].net.rest_of(self.pair.vertices[it]));
        if at[0].distance_squared(at[3]) > (2.0 * self.hulls[0].longest_edge + most / NEIGHBOURLY).powi(2) {
            return most;
        }
        let (first, second) = at.split_at(self.corners.split);
        let [(low, high), (other_low, other_high)] =
            [first, second].map(|it| slake_geometry::bounds(it.iter().copied()));
        if (low - other_high).max(other_low - high).max_element() * NEIGHBOURLY > most {
            return most;
        }
        let at_rest = Corners { at, split: self.corners.split }.closest().distance;
        (NEIGHBOURLY * at_rest).max(thin.min(THIN * at[2].distance(at[3]))).min(most)
    }

    /// Whether a body meets a solid collider from its inside, or a solid body meets itself so, and is to be let out.
    fn is_from_within(&self, closest: &Closest) -> bool {
        let in_itself = (self.pair.hulls[0] == self.pair.hulls[1] && self.hulls[0].net.is_solid()).then_some(1);
        let Some(side) = self.hulls.iter().position(|hull| !hull.is_body()).or(in_itself) else { return false };
        let (hull, sign) = (self.hulls[side], if side == 0 { -1.0 } else { 1.0 });
        let first = side * self.corners.split;
        let shares = self.pair.sides()[side].iter().zip(&closest.weights[first..]);
        let shares = shares.map(|(&vertex, weight)| (vertex, weight.abs()));
        let outward: DVec3 = match hull.role {
            // A core's first and last vertices are opposite each other.
            Role::Core => {
                let centre = hull.points[0].now.midpoint(hull.points[hull.points.len() - 1].now);
                shares.map(|(vertex, weight)| (hull.points[vertex as usize].now - centre) * weight).sum()
            }
            Role::Shell { .. } if !self.is_tangled() => DVec3::ZERO,
            role => {
                let closed = if let Role::Shell { closed } = role { closed } else { usize::MAX };
                let support: Vec<u32> = shares.filter(|&(_, weight)| weight > 0.0).map(|(vertex, _)| vertex).collect();
                let round = hull.net.fan(support[0]).map(|corner| corner / 3).filter(|&it| (it as usize) < closed);
                let faces = round.filter(|&it| support.iter().all(|own| hull.net.triangles[it as usize].contains(own)));
                faces.map(|triangle| hull.normal(triangle).normalize_or_zero()).sum()
            }
        };
        sign * closest.normal.dot(outward) < -1e-6 * outward.length() - COINCIDENT
    }
}
