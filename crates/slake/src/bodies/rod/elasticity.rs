//! A rod's forces, and the step that they need.
//!
//! An edge is a spring along itself. Its frame is a quaternion whose Z follows it by the least turn in each substep, and
//! which also turns about it at the edge's own spin. Where two edges join, twice the vector part of the turn from one
//! frame to the next is the bend about X and Y and the twist about Z (Kugelstadt and Schömer 2016, *Position and orientation
//! based Cosserat rods*). The energy is quadratic in that, so its stiffness has a bound however far the rod is bent.
//!
//! The moment acts on both edges, in opposite senses. What is along an edge spins it, and the rest is a pair of forces on
//! its ends. So momentum is kept exactly. Damping makes the rod a standard linear solid, like cloth.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::RodBody;
use crate::constraints::Attachments;
use crate::dynamics::{FrequencyBound, Pulls, RELAXATION_TIME, Substep};
use crate::particles::LEAD;
use crate::scene::Rod;

/// An edge that is crushed gives no more leverage than at this share of its length.
const CRUSHED: f64 = 0.5;
/// An edge whose strain has just changed by this much may turn inside out, and at the edge of stability that would feed
/// itself for ever. So its rod asks for a step that could carry `RESERVE` times its stiffness.
const SHOCK: f64 = 0.4;
const RESERVE: f64 = 2.0;
/// The most that `fast` lets a strand's own weight strain it, under an acceleration of `WEIGHT` in m/s².
const MOST_SAG: f64 = 0.005;
const WEIGHT: f64 = 10.0;

/// What an edge carries from one substep to the next.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct EdgeState {
    pub frame: DQuat,
    /// About itself, in rad/s.
    pub spin: f64,
    /// Its strain, and that to which it has relaxed.
    pub strain: f64,
    pub relaxed: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    /// At rest, in m.
    pub length: f64,
    pub state: EdgeState,
    /// If rigid pins hold both its ends, one of those among the body's pinned points.
    pub clamp: Option<usize>,
    /// The twist that its clamp has borne since that was last reported, in N m s.
    pub borne: DVec3,
    /// In this substep: its direction, one over its length, in 1/m, and the torque about it, in N m.
    along: DVec3,
    leverage: f64,
    torque: f64,
}

impl Edge {
    /// One that runs some `way`, in m, and whose frame comes from the one `before` by the least turn.
    pub fn new(way: DVec3, before: DQuat) -> Self {
        let frame = (DQuat::from_rotation_arc(before * DVec3::Z, way.normalize()) * before).normalize();
        Self { length: way.length(), state: EdgeState { frame, ..EdgeState::default() }, ..Self::default() }
    }

    pub fn direction(&self) -> DVec3 {
        self.state.frame * DVec3::Z
    }
}

/// From one unit vector to another, as a quaternion of any length. Its caller normalises only once.
fn least_turn(from: DVec3, to: DVec3) -> DQuat {
    let cosine = from.dot(to);
    if cosine > 0.0 {
        DQuat::from_vec4(from.cross(to).extend(1.0 + cosine))
    } else {
        DQuat::from_rotation_arc(from, to)
    }
}

/// Where two edges of a strand meet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bend {
    pub edges: [u32; 2],
    pub is_broken: bool,
    /// Its bend and twist at rest, and what it has relaxed to beyond that. In rad, while they are small.
    pub rest: DVec3,
    pub relaxed: DVec3,
}

impl Bend {
    /// From its first edge's frame to its second's.
    pub fn turn(&self, edges: &[Edge]) -> DQuat {
        edges[self.edges[0] as usize].state.frame.conjugate() * edges[self.edges[1] as usize].state.frame
    }

    /// That over which it bends, in m. A clamped edge has no part in that.
    pub fn length(&self, edges: &[Edge]) -> f64 {
        let [a, b] = self.edges.map(|edge| &edges[edge as usize]);
        match (a.clamp, b.clamp) {
            (Some(_), None) => b.length / 2.0,
            (None, Some(_)) => a.length / 2.0,
            _ => a.length.midpoint(b.length),
        }
    }
}

/// Lasting moduli, in Pa.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stiffness {
    pub stretch: f64,
    /// That of a solid rod which bends alike.
    pub bending: f64,
}

impl Stiffness {
    pub fn of(rod: &Rod) -> Self {
        Self { stretch: rod.young, bending: rod.young / rod.fibres }
    }
}

impl RodBody {
    /// The highest squared angular frequencies, in 1/s², of stretch, and of bending and twist, for each pascal.
    fn frequencies(&self) -> [f64; 2] {
        let shortest = self.edges.iter().map(|edge| edge.length).fold(f64::INFINITY, f64::min);
        let along = (1.0 + self.table.damping) / (self.table.density * shortest * shortest);
        let along = if self.has_reserve { RESERVE * along } else { along };
        [4.0 * along, (6.0 * (self.table.radius / shortest).powi(2) + 3.0) * along]
    }

    /// Whether a blow has just crushed or jerked an edge.
    pub(super) fn is_shocked(&self) -> bool {
        self.edges.iter().any(|edge| (edge.state.strain - edge.state.relaxed).abs() > SHOCK)
    }

    /// What it asks of its step. All its forces act in every substep.
    pub(super) fn frequency(&self) -> FrequencyBound {
        let ([stretch, bending], stated) = (self.frequencies(), Stiffness::of(&self.table));
        let least = (self.table.density * WEIGHT * self.strand_length / MOST_SAG).min(stated.stretch);
        FrequencyBound {
            stretch: stretch * stated.stretch + bending * stated.bending,
            bending: 0.0,
            least: stretch * least,
        }
    }

    /// Softens it to a squared frequency of no more than the `ceiling`, in 1/s². Each kind may have half, or what the
    /// other leaves.
    pub(super) fn soften(&mut self, ceiling: f64) {
        let ([stretch, bending], stated) = (self.frequencies(), Stiffness::of(&self.table));
        let room = |other: f64| (ceiling - other).max(ceiling / 2.0);
        self.stiffness = Stiffness {
            stretch: stated.stretch.min(room(bending * stated.bending) / stretch),
            bending: stated.bending.min(room(stretch * stated.stretch) / bending),
        };
    }

    /// Lets a `step`'s forces change the velocities and the spins.
    pub(super) fn apply_forces(&mut self, step: &Substep, held: &Attachments) {
        let (area, &Rod { radius, density, damping, poisson, .. }) = (self.area(), &self.table);
        let (second_moment, relaxing) = (area * radius * radius / 4.0, -(-step.dt / RELAXATION_TIME).exp_m1());
        let moduli = DVec3::new(1.0, 1.0, (1.0 + poisson).recip()) * (self.stiffness.bending * second_moment);
        let (lead, forces) = (f64::from(LEAD) * step.dt, &mut self.forces);
        forces.splice(.., std::iter::repeat_n(DVec3::ZERO, self.particles.len()));

        for (edge, &[a, b, _]) in self.edges.iter_mut().zip(&self.ends) {
            let [from, to] = [a, b].map(|it| self.particles.get(it as usize));
            let way = to.exact_position() - from.exact_position() + (to.velocity - from.velocity).as_dvec3() * lead;
            let (before, length, state) = (edge.direction(), way.length(), &mut edge.state);
            let along = if length > 0.0 { way * length.recip() } else { before };
            let twist = DQuat::from_xyzw(0.0, 0.0, state.spin * step.dt / 2.0, 1.0);
            state.frame = (least_turn(before, along) * state.frame * twist).normalize();
            (state.strain, edge.leverage) = (length / edge.length - 1.0, length.max(CRUSHED * edge.length).recip());
            edge.along = along;
            state.relaxed += (state.strain - state.relaxed) * relaxing;
            let pull =
                along * (self.stiffness.stretch * area * (state.strain + (state.strain - state.relaxed) * damping));
            forces[a as usize] += pull;
            forces[b as usize] -= pull;
        }
        for bend in self.bends.iter_mut().filter(|bend| !bend.is_broken) {
            let (turn, [first, second]) = (bend.turn(&self.edges), bend.edges.map(|it| self.edges[it as usize].state));
            let strain = turn.xyz() * 2.0 - bend.rest + DVec3::Z * ((second.spin - first.spin) * lead * turn.w);
            bend.relaxed += (strain - bend.relaxed) * relaxing;
            let moment = (strain + (strain - bend.relaxed) * damping) * moduli / bend.length(&self.edges);
            let torque = first.frame * (moment * turn.w + turn.xyz().cross(moment));
            for (index, torque) in bend.edges.into_iter().zip([torque, -torque]) {
                let (edge, [a, b, _]) = (&mut self.edges[index as usize], self.ends[index as usize]);
                let force = torque.cross(edge.along) * edge.leverage;
                forces[a as usize] -= force;
                forces[b as usize] += force;
                edge.torque += torque.dot(edge.along);
            }
        }
        for edge in &mut self.edges {
            if step.measures && edge.clamp.is_some() {
                edge.borne += edge.direction() * (edge.torque * step.dt);
            }
            let gain = std::mem::take(&mut edge.torque) * step.dt / (2.0 * second_moment * density * edge.length);
            let clamped = edge.clamp.and_then(|pinned| held.turn(&held.pinned[pinned]));
            let free = edge.state.spin * (1.0 - f64::from(step.loss)) + gain;
            edge.state.spin = clamped.map_or(free, |turn| turn.dot(edge.direction()) / step.dt);
        }

        let fall = (step.gravity * step.dt as f32).extend(0.0);
        self.particles.phase().1.iter_mut().for_each(|velocity| *velocity += fall - *velocity * step.loss);
        (0..)
            .zip(&*forces)
            .for_each(|(vertex, force)| self.particles.nudge(vertex, (force * step.dt).as_vec3().extend(0.0)));
        if step.is_middle {
            self.apply_slow_forces(step);
        }
    }

    /// The wind and the pulls, for a whole batch.
    fn apply_slow_forces(&mut self, step: &Substep) {
        let span = step.dt as f32 * step.batch as f32;
        if let Some(wind) = step.wind.around(step.scene, step.time, self.origin) {
            for (edge, &[a, b, _]) in self.edges.iter().zip(&self.ends) {
                for vertex in [a as usize, b as usize] {
                    let (particle, along) = (self.particles.get(vertex), edge.direction().as_vec3());
                    let exposure = (self.table.radius * edge.length) as f32 * self.particles.inverse_masses()[vertex];
                    let change = wind.across_rod([particle.position, particle.velocity, along], exposure, span);
                    self.particles.phase().1[vertex] += change.extend(0.0);
                }
            }
        }
        if let Some(pulls) = Pulls::new(step.scene, step.time, self.origin) {
            let (positions, velocities) = self.particles.phase();
            for (position, velocity) in positions.iter().zip(velocities) {
                *velocity += pulls.acceleration(position.truncate().into()).extend(0.0) * span;
            }
        }
    }
}
