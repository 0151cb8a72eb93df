//! Seams: rows of stitches, each a tie from a vertex of one border to a point on an edge of another. An
//! `[[attach]]` is a seam too, whose stitches go to points within triangles.

use std::mem::discriminant;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::chunk::{Exerted, Solved};
use super::constraint::{Constraint, ParticleId, UNLIMITED};
use super::contacts::Touch;
use crate::collision::{CollisionWorld, Pair, each};
use crate::compute::ScratchVec;
use crate::report::{BodyId, FirstTear};
use crate::state::{RestoreError, require};

/// The time, in s, over which a stitch's load is averaged. That of one collision step is too jumpy to rip by.
const AVERAGING_TIME: f32 = 0.005;
/// A closed seam's width over the cloth's thickness. Any narrower, it would fight the contact between the borders.
const CLOSED: f32 = 1.2;
/// The greatest share of the cloth's thickness that counts as stretched by a load, and not as an overlap.
const MOST_STRETCH: f32 = 0.5;

/// The time, in s, in which a stitch takes up what it gives under a load, and that in which it lets go of that again.
const TIGHTENING: [f32; 2] = [0.01, 0.1];
/// It takes that up in no fewer collision steps than this, or it would overshoot.
const TIGHTENING_STEPS: f32 = 2.0;
/// In s. In substeps that are longer, it gives as their square, and so lets go that much more slowly.
const STIFF_SUBSTEP: f32 = 1e-4;

/// A stitch is open while it is longer than it should be by this many thicknesses.
const OPEN: f32 = 2.0;
/// In s: one that is still open so long after its time is too tight.
const PATIENCE: f64 = 0.5;

/// What the scene's author is told of a seam, once for each kind.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum SeamFault {
    Ripped(FirstTear),
    /// Both ends of the stitch at this place, in m, are pinned.
    HeldOpen(DVec3),
    /// The stitch at this place, in m, cannot close without straining its cloth.
    TooTight(DVec3),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Stitch {
    /// Which of its seam's two bodies has its vertex. The other has its triangle.
    pub(super) side: usize,
    /// The corners at that vertex, and of that triangle; an edge repeats its last. Unlike vertices, those outlast tears.
    pub(super) corners: [u32; 4],
    /// Of the triangle's corners, in the point that it goes to.
    pub(super) shares: [f32; 3],
    /// 1 if it holds its vertex a layer's thickness off the triangle's front, -1 off its back, and 0 if on it.
    pub(super) lift: f32,
    /// The length of seam whose load it bears, in m. In an attachment, its share of the whole load.
    pub(super) width: f32,
    /// How many stitches before and after it share its load. One by one, they bear it too unevenly to judge by.
    pub(super) mates: [usize; 2],
    /// How much longer it stays than its seam is wide, in m.
    pub(super) slack: f32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct StitchState {
    /// How long it was when it started to shorten, in m; zero until then.
    pub first_length: f32,
    /// In N.
    pub load: f32,
    /// Until it has, it pulls with no more than its cloth bears safely.
    pub has_closed: bool,
    pub has_ripped: bool,
    /// How far its load held it beyond its length, in m.
    pub stretch: f32,
    /// How far it aims beyond its place, in m. On cloth whose mass is scaled it is a spring, and this keeps it shut.
    pub preload: Vec3,
}

/// All of a seam that outlives a frame.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SeamState {
    pub stitches: Vec<StitchState>,
    pub faults: Vec<SeamFault>,
}

impl SeamState {
    fn note(&mut self, fault: SeamFault) {
        let is_known = self.faults.iter().any(|known| discriminant(known) == discriminant(&fault));
        self.faults.extend((!is_known).then_some(fault));
    }
}

/// It is saved with its stitches and its times, since those may have come from another scene.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Seam {
    pub bodies: [BodyId; 2],
    /// When it starts to close, and when it is closed, in s. `None` if its borders lie together from the start, with no
    /// width between them.
    closing: Option<[f64; 2]>,
    pub(super) stitches: Vec<Stitch>,
    /// The load over the width of a stitch that rips it, in N/m.
    #[serde(skip)]
    strength: f32,
    pub state: SeamState,
    /// That of the second body's mesh when its stitches were made.
    pub revision: u64,
    /// How many of its faults have been told.
    #[serde(skip)]
    told: usize,
    /// For this collision step: the first of its constraints, and each one's stitch and vertices.
    #[serde(skip)]
    first: usize,
    #[serde(skip)]
    holding: Vec<(usize, Pair)>,
}

impl Seam {
    pub(super) fn new(bodies: [BodyId; 2], closing: Option<[f64; 2]>, stitches: Vec<Stitch>, strength: f32) -> Self {
        let state = SeamState { stitches: vec![StitchState::default(); stitches.len()], faults: Vec::new() };
        Self { bodies, closing, stitches, strength, state, revision: 0, told: 0, first: 0, holding: Vec::new() }
    }

    /// Whether a `saved` one joins the same vertices of the same bodies.
    pub fn is_like(&self, saved: &Self) -> bool {
        // Where an attachment's stitches go depends on how its bodies lay.
        let fixed = if self.closing.is_none() && self.bodies[0] != self.bodies[1] { 1 } else { 4 };
        let is_same = |(a, b): (&Stitch, &Stitch)| a.side == b.side && a.corners[..fixed] == b.corners[..fixed];
        (self.bodies, self.closing.is_some(), self.stitches.len())
            == (saved.bodies, saved.closing.is_some(), saved.stitches.len())
            && self.stitches.iter().zip(&saved.stitches).all(is_same)
    }

    /// Becomes a `saved` one that [is like it](Self::is_like), but for its strength.
    pub fn restore(&mut self, saved: Self) -> Result<(), RestoreError> {
        let states = &saved.state.stitches;
        require(self.is_like(&saved) && states.len() == self.stitches.len())?;
        require(states.iter().all(|it| (it.preload + it.first_length + it.load).is_finite()))?;
        *self = Self { strength: self.strength, ..saved };
        Ok(())
    }

    pub fn has_begun(&self) -> bool {
        self.closing.is_none() || self.state.stitches.iter().any(|it| it.first_length > 0.0)
    }

    /// Makes all its times so many `seconds` later.
    pub fn delay(&mut self, seconds: f64) {
        self.closing = self.closing.map(|times| times.map(|time| time + seconds));
    }

    /// Lets it start to close no sooner than `time`, in s.
    pub fn wait_until(&mut self, time: f64) {
        self.delay(self.closing.map_or(0.0, |[start, _]| (time - start).max(0.0)));
    }

    /// The triangles' corners that each of its stitches still joins.
    pub fn corners(&self) -> impl Iterator<Item = [u32; 3]> {
        self.stitches
            .iter()
            .zip(&self.state.stitches)
            .filter(|it| !it.1.has_ripped)
            .map(|it| [0, 1, 2].map(|k| it.0.corners[k]))
    }

    /// Whether it is being drawn together between two `times` in s, or may yet be found too tight.
    pub fn closes(&self, [from, to]: [f64; 2]) -> bool {
        self.closing.is_some_and(|[start, end]| start <= to && from <= end + PATIENCE)
    }

    /// Its faults since it was last asked.
    pub fn news(&mut self) -> impl Iterator<Item = SeamFault> {
        self.state.faults[std::mem::replace(&mut self.told, self.state.faults.len())..].iter().copied()
    }

    /// Rips the stitches that, with their mates, bear more than its strength at `time`, in s. `place` says where one
    /// is.
    fn rip(&mut self, time: f64, place: impl Fn(&Stitch) -> DVec3) {
        let states = &self.state.stitches;
        let tension = |(index, Stitch { mates: [before, after], .. }): (usize, &Stitch)| {
            let holding = (index - before..=index + after).filter(|&mate| !states[mate].has_ripped);
            let width: f32 = holding.clone().map(|mate| self.stitches[mate].width).sum();
            (index, holding.map(|mate| states[mate].load).sum::<f32>() / width)
        };
        let overloaded: Vec<_> =
            self.stitches.iter().enumerate().map(tension).filter(|it| it.1 > self.strength).collect();
        for (index, tension) in overloaded {
            self.state.stitches[index].has_ripped = true;
            let tear = FirstTear { time, position: place(&self.stitches[index]), tension: tension.into() };
            self.state.note(SeamFault::Ripped(tear));
        }
    }

    /// Adds its constraints for a collision step between two `times`, in s. Its bodies are these `surfaces`.
    pub fn constrain(
        &mut self,
        (world, surfaces): (CollisionWorld, [u32; 2]),
        times: [f64; 2],
        particle: impl Fn((usize, usize)) -> ParticleId,
        constraints: &mut ScratchVec<Constraint>,
    ) {
        self.rip(times[0], |stitch| {
            let own = world.surfaces[surfaces[stitch.side] as usize];
            own.vertices[own.mesh.vertex(stitch.corners[0]) as usize].position
        });
        let mut faults = Vec::new();
        self.first = constraints.len();
        self.holding.clear();
        let has_begun = self.closing.is_none_or(|[start, _]| times[0] >= start);
        for (index, (stitch, state)) in self.stitches.iter().zip(&mut self.state.stitches).enumerate() {
            if state.has_ripped || !has_begun {
                continue;
            }
            let surfaces = [surfaces[stitch.side], surfaces[1 - stitch.side]];
            let vertex = |it: usize| world.surfaces[surfaces[it.min(1)] as usize].mesh.vertex(stitch.corners[it]);
            let pair = Pair { surfaces, vertices: each(vertex), split: 1 };
            // It would hold the two sides of a cut or a tear together.
            if pair.addresses().iter().any(|&(surface, vertex)| world.surfaces[surface].mesh.has_split(vertex as u32)) {
                state.has_ripped = true;
                continue;
            }
            let (vertices, weights) = (world.vertices(&pair), stitch.weights());
            let offset = stitch.offset(world, &pair) + state.preload;
            let thickness = vertices[0].radius() + vertices[3].radius();
            if state.first_length == 0.0 {
                state.first_length = offset.length().max(thickness);
            }
            let [now, then] = times.map(|time| {
                let Some([start, end]) = self.closing else {
                    return (stitch.slack - CLOSED * thickness * stitch.lift.abs()).max(0.0);
                };
                let share = ((time - start) / (end - start)).min(1.0) as f32;
                let closed = CLOSED * thickness + stitch.slack;
                state.first_length + (closed - state.first_length) * share * share * (3.0 - 2.0 * share)
            });
            let particles =
                each(|it| if weights[it] == 0.0 { ParticleId::NONE } else { particle(pair.addresses()[it]) });
            let mut constraint = Constraint { offset, gap: then, ..Constraint::between(vertices, particles, weights) }
                .accepting(offset.length() - now - std::mem::take(&mut state.stretch));
            // It shortens evenly through the step, since a jump would jerk the cloth.
            constraint.overlap += (now - then).max(0.0);
            constraint.recovery += (now - then).max(0.0) / (times[1] - times[0]) as f32;
            let (is_open, end) = (offset.length() > now + OPEN * thickness, self.closing.map_or(f64::MIN, |it| it[1]));
            state.has_closed |= self.closing.is_none() || !is_open && times[0] >= end;
            let free = vertices.iter().filter(|vertex| vertex.is_free() && !state.has_closed);
            constraint.max_acceleration = free.fold(UNLIMITED, |least, it| least.min(it.properties.safe_acceleration));
            if vertices.iter().zip(weights).any(|(vertex, weight)| vertex.mobility() > 0.0 && weight.abs() > 1e-3) {
                constraints.push(constraint);
                self.holding.push((index, pair));
                let is_stuck = !state.has_closed && times[0] > end + PATIENCE;
                faults.extend(is_stuck.then_some(SeamFault::TooTight(vertices[0].position)));
            } else if is_open {
                faults.push(SeamFault::HeldOpen(vertices[0].position));
            }
        }
        faults.into_iter().for_each(|fault| self.state.note(fault));
    }

    /// Where a constraint has `exerted` its impulse, if it is one of its own.
    pub fn touch(&self, &Exerted { constraint, weights, normal, impulse }: &Exerted) -> Option<Touch> {
        let addresses = self.holding.get(constraint.checked_sub(self.first)?)?.1.addresses();
        Some(Touch { points: each(|corner| (addresses[corner], weights[corner].into())), shape: None, normal, impulse })
    }

    /// The surface and vertex of all that it holds in this collision step.
    pub fn addresses(&self) -> impl Iterator<Item = (usize, usize)> {
        self.holding.iter().flat_map(|(_, pair)| pair.addresses())
    }

    /// The surface and vertex at each end of each stitch, if it has no width. Contact does not see those touch.
    pub fn touching(&self) -> impl Iterator<Item = [(usize, usize); 2]> {
        self.holding.iter().filter(|_| self.closing.is_none()).map(|(index, pair)| {
            [pair.addresses()[0], pair.addresses()[1 + Vec3::from(self.stitches[*index].shares).max_position()]]
        })
    }

    /// Ends a collision step of so many `seconds` in substeps of `dt`, once the proxies are loaded. `solved` has those
    /// of all seams' `constraints` that pulled, in order.
    pub fn finish(
        &mut self,
        world: CollisionWorld,
        (constraints, solved): (&[Constraint], &[Solved]),
        [seconds, dt]: [f32; 2],
    ) {
        let mut solved = solved[solved.partition_point(|it| it.constraint < self.first)..].iter().peekable();
        for (constraint, (index, pair)) in (self.first..).zip(&self.holding) {
            let (state, own) = (&mut self.state.stitches[*index], solved.next_if(|it| it.constraint == constraint));
            let force = own.map_or(0.0, |own| own.corrected * own.mass / (dt * seconds));
            state.load += (force - state.load) * seconds / (seconds + AVERAGING_TIME);
            let [first, .., last] = world.vertices(pair);
            let (offset, room) =
                (self.stitches[*index].offset(world, pair), constraints[constraint].room_after(seconds));
            // As a spring, it gives by what it corrects in one substep.
            let give = own.map_or(0.0, |own| own.corrected * dt / seconds);
            let times =
                [TIGHTENING[0].max(TIGHTENING_STEPS * seconds), TIGHTENING[1] * (dt / STIFF_SUBSTEP).powi(2).max(1.0)];
            let [tightening, slackening] = times.map(|time| seconds / (seconds + time));
            let excess = offset - offset.clamp_length_max(room.max(0.0));
            let preload = state.preload * (1.0 - slackening) + excess * tightening;
            state.preload = if state.has_closed { preload.clamp_length_max(give) } else { Vec3::ZERO };
            let most = MOST_STRETCH * (first.radius() + last.radius()) + give + state.preload.length();
            state.stretch = ((offset + state.preload).length() - room).clamp(0.0, most);
        }
    }
}

impl Stitch {
    /// From the vertex at a `corner` to this `share` of the way along an `edge`. It is on the first side, and has no
    /// slack.
    pub(super) fn to_edge(corner: u32, [from, to]: [u32; 2], share: f32, width: f32) -> Self {
        let (corners, shares) = ([corner, from, to, to], [1.0 - share, share, 0.0]);
        Self { side: 0, corners, shares, lift: 0.0, width, mates: [0; 2], slack: 0.0 }
    }

    fn weights(&self) -> [f32; 4] {
        [1.0, -self.shares[0], -self.shares[1], -self.shares[2]]
    }

    /// From where it wants its vertex to where that is, in m.
    fn offset(&self, world: CollisionWorld, pair: &Pair) -> Vec3 {
        let (vertices, weights) = (world.vertices(pair), self.weights());
        let arms = each(|corner| vertices[corner].position - vertices[0].position);
        let normal = (arms[2] - arms[1]).cross(arms[3] - arms[1]).normalize_or_zero().as_vec3();
        let height = self.lift * CLOSED * (vertices[0].radius() + vertices[3].radius());
        (0..4).map(|corner| arms[corner] * f64::from(weights[corner])).sum::<DVec3>().as_vec3() - normal * height
    }
}
