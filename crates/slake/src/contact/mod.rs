//! Contact between triangle surfaces: a body and itself, two bodies, or a body and a collider.
//!
//! It follows Bridson, Fedkiw and Anderson 2002, *Robust treatment of collisions, contact and friction for cloth
//! animation*: respond cheaply all the time, and prove now and then that nothing was missed. Time is cut into *rounds*
//! of some substeps. Between two rounds, one search looks both ways. Looking back, it proves that no two features met on
//! the straight way from the last safe state, and has any that did repaired. Looking ahead, it lists the *touches* that
//! the next round's substeps must hold apart.
//!
//! | Module | Job |
//! |---|---|
//! | `partner`, `hull` | What a surface tells contact, and contact's copy of it. |
//! | `tree`, `slopes`, `search`, `sieve` | Which features are near each other. |
//! | `pair`, `exam` | Whether two have met, or will. |
//! | `response`, `seam` | What holds them apart, or together, in a substep. |
//! | `repair`, `tangle`, `lips` | What undoes a miss, lives with a crossing, and parts a fresh tear. |
//! | `trouble` | What the scene's author is told. |
//! | `screens` | The same surfaces, for drops. |

mod exam;
mod hull;
mod lips;
mod pair;
mod partner;
mod repair;
mod response;
mod saved;
mod screens;
mod seam;
mod search;
mod sieve;
mod slopes;
mod tangle;
mod tree;
mod trouble;

use std::ops::Range;

use exam::{Exam, Findings, Touch};
use glam::{DVec3, Vec3};
use hull::{Hull, View};
use pair::Pair;
use partner::Owner;
pub(crate) use partner::{Collidable, CollisionMesh, Motion, Partners, Role, VertexProperties, Wall};
use repair::Repair;
use response::Response;
use rustc_hash::FxHashMap;
pub(crate) use screens::{Landing, Screens};
pub(crate) use seam::Stitch;
use search::{Couple, Search, Shortlists};
use sieve::Sieve;
use tangle::{Census, Lead};
pub(crate) use trouble::{Trouble, ill};

use crate::compute::{SimdWidth, ThreadPool};

/// The length of the first round, in s.
const FIRST_ROUND: f64 = 3.5e-3;
/// What a round's length is multiplied by after one that needed repairs, and after one that did not.
const PACE: [f64; 2] = [0.7, 1.1];
/// In m/s²: a pair may close this much faster than its velocities say, and still be expected.
const SURPRISE: f64 = 20.0;

/// A pair with a gap of less than this share of its thickness lies together.
const TOUCHING: f32 = 0.25;

/// When a round ends, and how it was stepped. In s.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    pub time: f64,
    /// A substep's length.
    pub dt: f64,
    /// The shortest round that can be afforded, and the longest that is trusted.
    pub rounds: [f64; 2],
}

#[derive(Default)]
pub(crate) struct Contact {
    /// One for each surface of each partner; none if no two could ever meet.
    hulls: Vec<Hull>,
    /// The hulls that can meet. The first of each two is a body.
    meetings: Vec<[u32; 2]>,
    /// What all spots are measured from, in m.
    origin: DVec3,
    /// The longest that this round may be, in s.
    span: f64,
    touches: Vec<Touch>,
    leads: Vec<Lead>,
    pub stitches: Vec<Stitch>,
    response: Response,
    /// Whether any point is tangled.
    tangled: bool,
    /// The list only grows.
    pub troubles: Vec<Trouble>,
    width: SimdWidth,
}

impl Contact {
    /// For surfaces that have not torn yet.
    pub fn new(partners: &Partners, stitches: Vec<Stitch>, width: SimdWidth) -> Self {
        let outlines: Vec<_> = Owner::all(partners).map(|it| (it, partners[it.kind].outline(it.index))).collect();
        let roles = || outlines.iter().filter(|(_, it)| !it.triangles.is_empty()).map(|(_, outline)| outline.role);
        let can_meet = roles().any(|role| role == Role::Body { meets_itself: true })
            || roles().any(|role| matches!(role, Role::Body { .. })) && roles().count() > 1;
        if !can_meet && stitches.is_empty() {
            return Self::default();
        }
        let hull =
            |(it, outline): &(Owner, CollisionMesh)| Hull::new(*it, outline, partners[it.kind].revision(it.index));
        let mut hulls: Vec<Hull> = outlines.iter().map(hull).collect();
        hulls.iter_mut().for_each(|hull| hull.net.cells = partners[hull.owner.kind].cells(hull.owner.index));
        let mut first = [Motion::default()];
        if let Some(Hull { owner, .. }) = hulls.iter().find(|hull| !hull.points.is_empty()) {
            partners[owner.kind].read(owner.index, &[0], &mut first);
        }
        Self { hulls, origin: first[0].position, span: FIRST_ROUND, stitches, width, ..Self::default() }
    }

    /// The impulse with which contact has pressed each of a surface's vertices in this frame, in N s. Empty if none.
    pub fn impulses(&self, surface: usize) -> &[f32] {
        self.hulls.get(surface).map_or(&[], |hull| &hull.impulses)
    }

    /// The surface and vertex on each side of each pair that lies together, or nearly.
    pub fn touching(&self) -> impl Iterator<Item = [(usize, usize); 2]> {
        self.touches.iter().filter(|touch| touch.gap < TOUCHING * touch.thickness).map(|touch| {
            let split = touch.pair.split as usize;
            let nearest = |corners: Range<usize>| {
                corners.max_by(|&a, &b| touch.weights[a].abs().total_cmp(&touch.weights[b].abs()))
            };
            [0..split, split..4].map(|corners| touch.pair.points()[nearest(corners).unwrap_or_default()])
        })
    }

    /// The greatest speed among the points that touch in this round, in m/s.
    pub fn top_speed(&self) -> f32 {
        self.response.top_speed
    }

    /// Whether nothing can meet in this frame.
    pub fn is_idle(&self) -> bool {
        self.meetings.is_empty() && self.stitches.is_empty()
    }

    /// Whether anything is held apart or together in this round.
    pub fn is_touching(&self) -> bool {
        !self.response.is_idle()
    }

    /// The longest that the coming round may be, in s. Partners that follow a script give their mean velocity over it.
    pub fn span(&self) -> f64 {
        self.span
    }

    fn view(&self, clock: Clock) -> View {
        View { origin: self.origin, horizon: self.span.max(clock.dt) as f32 }
    }

    /// Reads the surfaces anew, and decides which can meet.
    fn survey(&mut self, partners: &Partners, clock: Clock, pool: &mut ThreadPool) {
        self.hulls.iter_mut().for_each(|hull| hull.weigh(partners[hull.owner.kind]));
        let meet = |[a, b]: [usize; 2]| match (self.hulls[a].role, &self.hulls[b]) {
            (Role::Body { meets_itself }, Hull { owner, .. }) if a == b => {
                meets_itself && partners[owner.kind].folds(owner.index)
            }
            (Role::Body { .. }, other) if other.is_body() => a < b,
            // A ball or rod that cannot bulge between the vertices by more than their radius has nothing to catch.
            (Role::Body { .. }, other) if other.role == Role::Core => {
                self.hulls[a].longest_edge.powi(2) > 8.0 * f64::from(other.radii[1] * self.hulls[a].radii[0])
            }
            (Role::Body { .. }, _) => true,
            _ => false,
        };
        let present = || (0..self.hulls.len()).filter(|&hull| !self.hulls[hull].points.is_empty());
        let couples = present().flat_map(|a| present().map(move |b| [a, b]));
        self.meetings = couples.filter(|&couple| meet(couple)).map(|couple| couple.map(|hull| hull as u32)).collect();
        self.load(partners, clock, true, pool);
    }

    fn load(&mut self, partners: &Partners, clock: Clock, afresh: bool, pool: &mut ThreadPool) {
        let view = self.view(clock);
        if !self.is_idle() {
            self.hulls.iter_mut().for_each(|hull| hull.load(partners[hull.owner.kind], view, afresh, pool));
        }
    }

    fn refit(&mut self, pool: &mut ThreadPool) {
        self.hulls.iter_mut().for_each(|hull| hull.refit(pool));
    }

    /// Looks at the world as it starts. `up` is against gravity.
    pub fn start(&mut self, partners: &mut Partners, clock: Clock, up: DVec3, pool: &mut ThreadPool) {
        self.survey(partners, clock, pool);
        if self.is_idle() {
            return;
        }
        self.refit(pool);
        if tangle::lift(&self.hulls, &self.meetings, up, partners, pool) {
            self.load(partners, clock, true, pool);
            self.refit(pool);
        }
        let crossings = self.take_census(pool);
        let buried = self
            .leads
            .iter()
            .map(|Lead(it)| (it.hulls, self.hulls[it.hulls[0] as usize].points[it.vertices[0] as usize].now));
        let buried: Vec<_> = buried.collect();
        let crossed = crossings.into_iter().filter(|crossing| buried.iter().all(|it| it.0 != crossing.0));
        self.report(ill::CROSSED, crossed, clock.time);
        self.report(ill::BURIED, buried.into_iter(), clock.time);
        self.touches = self.search(clock, false, pool).touches.into_iter().map(|(touch, _)| touch).collect();
    }

    fn take_census(&mut self, pool: &mut ThreadPool) -> Vec<([u32; 2], DVec3)> {
        let Census { crossings, leads } = Census::take(&mut self.hulls, &self.meetings, pool);
        (self.tangled, self.leads) = (!crossings.is_empty() || !leads.is_empty(), leads);
        crossings
    }

    /// Call before a frame's first round.
    pub fn begin_frame(&mut self, partners: &Partners, clock: Clock, pool: &mut ThreadPool) {
        self.survey(partners, clock, pool);
        if self.is_idle() {
            (self.touches, self.response) = Default::default();
        } else if self.tangled {
            self.refit(pool);
            self.take_census(pool);
        }
    }

    pub fn begin_round(&mut self, partners: &Partners, clock: Clock) {
        self.touches.extend(self.leads.iter().filter_map(|lead| lead.touch(&self.hulls)));
        seam::rip(&mut self.stitches);
        self.stitches.iter_mut().for_each(|stitch| stitch.draw(&self.hulls, clock.time));
        let horizon = self.view(clock).horizon;
        self.response.begin(&self.hulls, (&self.touches, &self.stitches), partners, horizon);
    }

    /// Call in each substep of `dt` seconds while anything [touches](Self::is_touching), between kick and drift.
    pub fn respond(&mut self, partners: &mut Partners, dt: f64) {
        self.response.respond(&self.hulls, partners, dt as f32);
    }

    /// Takes over the vertices that tears have made since a round ended, and finds the next one's touches anew.
    pub fn follow_tears(&mut self, partners: &mut Partners, clock: Clock, pool: &mut ThreadPool) {
        for hull in &mut self.hulls {
            let partner = &mut *partners[hull.owner.kind];
            let split = hull.follow_tears(partner);
            if hull.slopes.is_some() {
                let moves = hull.part_lips(&split);
                split.into_iter().zip(moves).for_each(|(vertex, by)| partner.shift(hull.owner.index, vertex, by));
            }
        }
        if !self.is_idle() {
            self.load(partners, clock, true, pool);
            self.refit(pool);
            let slips = self.touches.iter().map(|touch| (touch.pair, touch.slip)).collect();
            self.hold(self.search(clock, false, pool).touches, &slips);
        }
    }

    /// Takes over the shells that have got new meshes since a round ended, and finds the next one's touches anew. What
    /// they have swallowed is led out.
    pub fn follow_remeshing(&mut self, partners: &mut Partners, clock: Clock, pool: &mut ThreadPool) {
        let is_new: Vec<bool> = self.hulls.iter_mut().map(|it| it.follow_remeshing(partners[it.owner.kind])).collect();
        self.touches.retain(|touch| !touch.pair.hulls.iter().any(|&hull| is_new[hull as usize]));
        self.leads.clear();
        self.survey(partners, clock, pool);
        if !self.is_idle() {
            self.refit(pool);
            self.take_census(pool);
            let slips = self.touches.iter().map(|touch| (touch.pair, touch.slip)).collect();
            self.hold(self.search(clock, false, pool).touches, &slips);
        }
    }

    /// Takes `touches` for the next round, with the `slips` of those that are stuck already.
    fn hold(&mut self, touches: Vec<(Touch, [[u32; 2]; 2])>, slips: &FxHashMap<Pair, Vec3>) {
        let stuck = |touch: Touch| Touch { slip: slips.get(&touch.pair).copied().unwrap_or_default(), ..touch };
        self.touches.splice(.., touches.into_iter().map(|(touch, _)| stuck(touch)));
    }

    /// Proves or repairs the round that ends now, and finds the touches of the next.
    pub fn end_round(&mut self, partners: &mut Partners, clock: Clock, pool: &mut ThreadPool) {
        self.load(partners, clock, false, pool);
        let slips = self.response.end(&mut self.hulls, (&self.touches, &mut self.stitches), clock.dt as f32);
        self.refit(pool);
        let (Findings { mut touches, mut hits }, view) = (self.search(clock, false, pool), self.view(clock));
        let pace = PACE[usize::from(hits.iter().all(|hit| hit.is_within_a_solid(&self.hulls)))];
        let mut repair = Repair::default();
        for attempt in 0..repair::MOST_ATTEMPTS {
            if hits.is_empty() {
                break;
            }
            repair.attempt(attempt, &hits, &mut self.hulls, partners, view);
            self.refit(pool);
            let found = self.search(clock, true, pool);
            let is_dirty = |&[hull, leaf]: &[u32; 2]| self.hulls[hull as usize].tree.nodes[leaf as usize].dirty;
            touches.retain(|(_, leaves)| !leaves.iter().any(is_dirty));
            touches.extend(found.touches);
            hits = found.hits;
            self.hulls.iter_mut().for_each(|hull| hull.tree.clean());
        }
        repair.commit(&self.hulls, partners);
        self.tangled |= !repair.pinches.is_empty();
        let place = |pair: Pair| self.hulls[pair.hulls[0] as usize].points[pair.vertices[0] as usize].now;
        let pinches: Vec<_> = repair.pinches.iter().map(|hit| (hit.pair.hulls, place(hit.pair))).collect();
        self.report(ill::PINCHED, pinches.into_iter(), clock.time);
        self.hold(touches, &slips);
        self.span = (self.span * pace).clamp(clock.rounds[0], clock.rounds[1]);
    }

    fn search(&self, clock: Clock, only_dirty: bool, pool: &mut ThreadPool) -> Findings {
        let horizon = f64::from(self.view(clock).horizon);
        let margin = SURPRISE * horizon.min(clock.rounds[1]).powi(2) / 2.0;
        let search = Search { hulls: &self.hulls, reach: (exam::REACH as f32, margin as f32), only_dirty };
        let examine = |(found, sieve, _): &mut (Findings, Sieve, Shortlists)| {
            for (pair, triangle, leaves) in sieve.sift(&self.hulls, search.reach, self.width) {
                let exam = Exam::new(&self.hulls, pair);
                found.hits.extend(exam.hit());
                found.touches.extend(exam.touch(triangle, horizon, margin).map(|touch| (touch, leaves)));
            }
        };
        let visit = |couple: Couple, sweep, job: &mut (Findings, Sieve, Shortlists)| {
            let ((_, sieve, lists), leaves) = (&mut *job, [0, 1].map(|side| [couple.hulls[side], couple.nodes[side]]));
            search.pairs(couple, sweep, lists, |pair, triangle| sieve.add((pair, triangle, leaves)));
            if sieve.is_full() {
                examine(job);
            }
        };
        search.run(&self.meetings, pool, visit, examine).fold(Findings::default(), |mut all, (found, ..)| {
            all.touches.extend(found.touches);
            all.hits.extend(found.hits);
            all
        })
    }
}
