//! An island's contacts and other constraints, through one frame.
//!
//! It follows Bridson, Fedkiw and Anderson 2002, *Robust treatment of collisions, contact and friction for cloth
//! animation*: respond cheaply all the time, and prove now and then that nothing was missed. Time is cut into *collision
//! steps* of some substeps. Between two, one search looks both ways. Looking back, it finds the collisions on the straight
//! way from the last, and the failsafe undoes those. Looking ahead, it lists the contacts that the solver is to hold
//! through the next.
//!
//! A collision step lasts at most 3.5 ms, or 6 to 12 ms at `fast`, and is shorter after a missed collision. A contact
//! under a heavy load finds its plane anew in each substep. Neighbours in the fabric keep a thickness apart, or 0.7 of
//! their distance at rest where that is less, and at most half the longest edge.

use std::ops::Range;

use glam::DVec3;

use super::{Frame, Island};
use crate::colliders::moving_shapes;
use crate::collision::{CollisionWorld, ContactHistory, Detected, MovingShape, Proxies, Proxy, SurfaceId, SurfaceKind};
use crate::compute::{ScratchVec, ThreadPool};
use crate::constraints::{Attachments, Constraint, ContactKey, Contacts, Failsafe, ParticleId, Seam, Solver};
use crate::dynamics::body::Body;
use crate::dynamics::buoyancy::Immersion;
use crate::dynamics::diagnostics::Diagnostic;
use crate::dynamics::loads::Loads;
use crate::dynamics::schedule::Schedule;
use crate::dynamics::slot::{BodySlot, ContactCache, Output, open_tears};
use crate::report::BodyId;
use crate::scene::Quality;

/// The shortest collision step that can be afforded and the longest that is trusted, in s, for `accurate` and `fast`.
const LENGTHS: [[f64; 2]; 2] = [[0.25e-3, 3.5e-3], [3.5e-3, 6e-3]];
/// Triangles of sheets that `fast` searches in a second. With more, it takes longer steps, up to `LONGEST_AFFORDED` in s.
const SEARCH_BUDGET: f64 = 2e6;
const LONGEST_AFFORDED: f64 = 12e-3;
/// What its length is multiplied by after one that needed the failsafe, and after one that did not.
const GROWTH: [f64; 2] = [0.7, 1.1];

/// The most passes of the solver in a substep. Each about halves how far a load presses a skin off its lattice.
const MOST_PASSES: u32 = 6;
/// How far that may be, as a share of the skin's longest edge.
const MOST_PRESSED: f64 = 0.01;

/// The parts of a [`BodySlot`] other than its proxy.
pub(super) struct Member<'a> {
    pub id: BodyId,
    pub body: &'a mut dyn Body,
    pub attachments: &'a mut Attachments,
    pub cache: &'a mut ContactCache,
    pub ignored: &'a [SurfaceId],
    pub immersions: &'a [Immersion],
    pub loads: &'a mut Loads,
    output: &'a mut Output,
    feels_pressure: bool,
    /// Among the island's groups of particles.
    pub first_group: usize,
    pub cost: usize,
}

pub(super) struct CollisionStep<'a> {
    pub frame: &'a Frame<'a>,
    pub schedule: Schedule,
    pub members: ScratchVec<Member<'a>>,
    /// The members', and then the colliders'. There are none if nothing can meet.
    pub proxies: Proxies<'a>,
    /// The colliders near the members: those that move, those that stand still, and the planes.
    pub colliders: ScratchVec<usize>,
    /// Each with its two surfaces.
    pub seams: ScratchVec<(&'a mut Seam, [u32; 2])>,
    pub contacts: Contacts,
    pub solver: Solver,
    /// Each group's member, and each attachment's member and index there.
    groups: ScratchVec<usize>,
    pub attached: ScratchVec<(usize, usize)>,
    /// The built-in shapes' moves over this collision step.
    pub shapes: ScratchVec<MovingShape>,
    /// The longest that it may be, in s.
    longest: f64,
    /// Of the solver, in each of its substeps.
    pub passes: u32,
    /// The substep before which it ends.
    pub end: u32,
    /// Where the next ends, if its contacts are known already.
    next_end: Option<u32>,
    /// The substep before which the bodies were last asked for their reactions.
    pub measured: u32,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// Whether an island needs collision detection, beyond keeping a sheet's vertices out of one built-in shape.
fn can_collide(island: &mut Island, shapes: usize, pool: &mut ThreadPool) -> bool {
    if !island.bodies.iter().any(|(slot, _)| slot.body.mesh().is_dynamic()) {
        return false;
    }
    let [(slot, _)] = &mut island.bodies[..] else { return true };
    let colliders = island.moving.iter().map(|it| &*it.1).chain(island.still.iter().map(|it| it.1));
    let (mesh, mut colliders) = (slot.body.mesh(), colliders.peekable());
    let is_sewn = slot.seam.is_some() || !island.seams.is_empty();
    let may_be_inside = slot.cache.is_unchecked || slot.proxy.as_ref().is_some_and(|proxy| !proxy.inside.is_empty());
    let can_be_stuck = shapes > 1 || may_be_inside && colliders.peek().is_some();
    let is_sheet = !mesh.is_skin() && !mesh.is_curve();
    if is_sewn
        || can_be_stuck
        || !is_sheet && shapes > 0
        || mesh.kind == (SurfaceKind::Dynamic { self_collision: true })
    {
        return true;
    }
    colliders.peek().is_some() && {
        let proxy = Proxy::of(&mut slot.proxy, SurfaceId::Body(slot.id), &mesh, island.frame.origin, pool);
        proxy.set_properties(|vertex| slot.body.properties(vertex));
        proxy.ignored.clone_from(&slot.ignored);
        colliders.any(|collider| proxy.can_meet(collider))
    }
}

impl<'a> CollisionStep<'a> {
    pub fn new<'b: 'a>(island: &'a mut Island<'b>, schedule: Schedule, pool: &mut ThreadPool) -> Self {
        let frame = island.frame;
        let colliders = ScratchVec::from_iter(island.colliders());
        let shapes = moving_shapes(frame.colliders, colliders.iter().copied(), frame.times()).count();
        let collides = can_collide(island, shapes, pool);

        let (mut members, mut proxies, mut seams, mut groups) =
            (ScratchVec::new(), Proxies::default(), ScratchVec::new(), ScratchVec::new());
        let (mut contacts, mut longest, mut passes) = (Contacts::default(), f64::INFINITY, 1);
        for (index, (slot, _)) in island.bodies.iter_mut().enumerate() {
            let BodySlot {
                id, body, attachments, seam, proxy, cache, output, loads, needs, ignored, immersions, ..
            } = &mut **slot;
            if collides {
                let proxy = Proxy::of(proxy, SurfaceId::Body(*id), &body.mesh(), frame.origin, pool);
                proxy.set_properties(|vertex| body.properties(vertex));
                proxy.ignored.clone_from(ignored);
                if schedule.dt < cache.dt {
                    // A compressed contact is a spring that stiffens as the square of the substeps. It keeps its force,
                    // or else it would fling back what has just struck it.
                    let share = (schedule.dt / std::mem::replace(&mut cache.dt, schedule.dt)).powi(2) as f32;
                    proxy.vertices.iter_mut().for_each(|vertex| vertex.history.compression *= share);
                }
                proxies.moving.push(proxy);
            }
            seams.extend(seam.iter_mut().map(|seam| (seam, [index as u32; 2])));
            contacts.slips.extend(cache.slips.iter().copied());
            let (first_group, cost) = (groups.len(), needs.cost);
            groups.resize(first_group + body.groups(), index);
            (longest, passes) = (longest.min(cache.step), passes.max(cache.passes));
            let (id, body, feels_pressure) = (*id, &mut **body, needs.feels_pressure);
            members.push(Member {
                id,
                body,
                attachments,
                cache,
                ignored,
                immersions,
                loads,
                output,
                feels_pressure,
                first_group,
                cost,
            });
        }
        let surface = |id: BodyId| members.iter().position(|member| member.id == id).unwrap_or_default() as u32;
        seams
            .extend(island.seams.iter_mut().map(|seam| (seam.bodies.map(surface), &mut **seam)).map(|it| (it.1, it.0)));
        if collides {
            proxies.moving.extend(island.moving.iter_mut().map(|it| &mut *it.1));
            proxies.still.extend(island.still.iter().map(|it| it.1));
        }
        let mut solver = Solver::new(groups.iter().map(|&member| !members[member].body.parts().is_empty()));
        solver.measures = frame.measures;
        let (diagnostics, (attached, shapes)) = (&mut island.diagnostics, Default::default());
        let (end, next_end) = (0, None);
        Self {
            frame,
            schedule,
            members,
            proxies,
            colliders,
            seams,
            contacts,
            solver,
            groups,
            attached,
            shapes,
            longest,
            passes: if collides { passes.min(MOST_PASSES) } else { 1 },
            end,
            next_end,
            measured: 0,
            diagnostics,
        }
    }

    /// The time after so many substeps, in s.
    pub fn time(&self, substeps: u32) -> f64 {
        self.frame.time(self.schedule.share(substeps))
    }

    /// Lists the built-in shapes' moves over some `substeps`.
    pub fn place_shapes(&self, substeps: Range<u32>, shapes: &mut ScratchVec<MovingShape>) {
        let times = [self.time(substeps.start), self.time(substeps.end)];
        shapes.refill(moving_shapes(self.frame.colliders, self.colliders.iter().copied(), times));
        shapes.iter_mut().for_each(|shape| shape.speed_margin = self.contacts.top_speed);
    }

    pub fn query<R>(&self, ask: impl FnOnce(CollisionWorld) -> R) -> R {
        ask(CollisionWorld { surfaces: &self.proxies.all(), shapes: &self.shapes })
    }

    /// The substeps of the collision step that begins with this one. Those that are left of the frame are shared evenly.
    pub fn plan(&self, substep: u32) -> Range<u32> {
        let (left, most) = (self.schedule.substeps - substep, (self.longest / self.schedule.dt) as u32);
        let steps = if self.proxies.moving.is_empty() { 1 } else { left.div_ceil(most.max(1)).max(1) };
        substep..substep + left.div_ceil(steps)
    }

    /// Brings the proxies to the start of the `coming` substeps. With `afresh`, they count as not having moved.
    pub fn load(&mut self, coming: Range<u32>, afresh: bool, pool: &mut ThreadPool) {
        let times @ [now, then] = [self.time(coming.start), self.time(coming.end)];
        let (members, colliders, frame) = (&self.members, &self.colliders, self.frame);
        let mut jobs: ScratchVec<_> = self.proxies.moving.iter_mut().enumerate().collect();
        pool.for_each_nested(
            &mut jobs,
            |it| it.1.vertices.len() * if it.1.collides_with_itself() { 3 } else { 1 },
            |(index, proxy), pool| {
                let read = |first, states: &mut _| match members.get(*index) {
                    Some(member) => member.body.read(now, first, states),
                    None => frame.colliders[colliders[*index - members.len()]].read(times, first, states),
                };
                proxy.load(read, |_, last, now| if afresh { now } else { last }, then - now, pool);
                proxy.refit(pool);
            },
        );
    }

    /// Begins a collision step at this `substep`: gives the solver all that is to hold until its end.
    pub fn begin(&mut self, substep: u32, pool: &mut ThreadPool) {
        let found = self.next_end.take();
        self.end = found.unwrap_or(self.plan(substep).end);
        if found.is_none() && !self.proxies.moving.is_empty() {
            self.load(substep..self.end, true, pool);
            self.detect(substep..self.end, pool);
        }
        let times = [self.time(substep), self.time(self.end)];
        let Self { members, solver, attached, contacts, seams, .. } = self;
        let particle = |(surface, point): (usize, usize)| {
            let found = members.get(surface).and_then(|it| Some((it.first_group, it.body.locate(point as u32)?)));
            found.map_or(ParticleId::NONE, |(first, (group, index))| ParticleId {
                group: (first + group) as u32,
                index: index as u32,
            })
        };
        _ = (solver.constraints.drain(..), solver.relinearized.drain(..), attached.drain(..));
        let mut exempt = ScratchVec::new();
        for (surface, Member { attachments, .. }) in members.iter().enumerate() {
            let of_point = |point: u32| particle((surface, point as usize));
            solver.constraints.extend(attachments.points().map(|point| Constraint::attachment(of_point(point))));
            let count = solver.constraints.len() - attached.len();
            attached.extend((0..count).map(|index| (surface, index)));
            exempt.extend(attachments.rigid(times[0]).map(|pinned| of_point(pinned.point)));
        }
        let world = CollisionWorld { surfaces: &self.proxies.all(), shapes: &self.shapes };
        for (seam, surfaces) in &mut *seams {
            seam.constrain((world, *surfaces), times, particle, &mut solver.constraints);
        }
        let sewn = seams.iter().flat_map(|(seam, _)| seam.addresses());
        contacts.constrain((world, (times[1] - times[0]) as f32), &particle, sewn, (solver, pool));
        for (surface, proxy) in
            world.surfaces.iter().enumerate().take(members.len()).filter(|_| !world.shapes.is_empty())
        {
            let stuck = proxy.vertices.iter().enumerate().filter(|(_, vertex)| vertex.history.faults.is_stuck());
            exempt.extend(stuck.map(|(vertex, _)| particle((surface, vertex))));
        }
        solver.begin(attached.len(), exempt, pool);
    }

    /// Call in each substep, between the kick and the drift, for each pass. Only one `is_first`.
    pub fn solve(&mut self, is_first: bool, pool: &mut ThreadPool) {
        let Self { members, groups, attached, solver, schedule: Schedule { dt, .. }, .. } = self;
        let group = |group: u32| {
            let Member { body, first_group, .. } = &members[groups[group as usize]];
            body.particles(group as usize - first_group).expect("a body has the groups that it counts")
        };
        let drive = |index: usize, state| members[attached[index].0].attachments.drive(attached[index].1, state, *dt);
        solver.solve((*dt as f32, is_first), group, drive, (self.frame.simd, pool));
    }

    /// Ends the collision step before this `substep`. Unless it `is_last` on these meshes, finds the next one's contacts.
    pub fn finish(&mut self, substep: u32, is_last: bool, pool: &mut ThreadPool) {
        self.end = substep;
        if self.proxies.moving.is_empty() {
            return self.measure_constraints();
        }
        let coming = if is_last { substep..substep } else { self.plan(substep) };
        self.load(coming.clone(), false, pool);
        self.measure_constraints();
        self.learn(substep, pool);
        self.choose_passes();
        self.next_end = (!is_last).then_some(coming.end);
        let is_clean = self.detect(coming, pool);
        let [shortest, longest] = self.lengths();
        self.longest = (self.longest * GROWTH[usize::from(is_clean)]).clamp(shortest, longest);
    }

    /// The least and the most that one may last, in s.
    fn lengths(&self) -> [f64; 2] {
        if self.frame.scene.world.quality == Quality::Accurate {
            return LENGTHS[0];
        }
        let sheets = self.proxies.moving.iter().filter(|proxy| proxy.is_sheet());
        let triangles: usize = sheets.map(|sheet| sheet.mesh.triangles.len()).sum();
        LENGTHS[1].map(|length| length.max((triangles as f64 / SEARCH_BUDGET).min(LONGEST_AFFORDED)))
    }

    /// Takes as many as the load on the skins needs. Each change jolts what they bear, so they rise singly and fall late.
    fn choose_passes(&mut self) {
        // A scene that bounds its work keeps to one. Its substeps are long, and a skin set right within one is flung.
        let settings = &self.frame.scene.world;
        if settings.quality == Quality::Fast || settings.substeps.is_some() {
            self.passes = 1;
            return;
        }
        let pressed = |skin: &&mut Proxy| {
            let hardest = skin.vertices.iter().map(|vertex| vertex.history.hardest).fold(0.0, f32::max);
            f64::from(hardest) * self.schedule.dt.powi(2) / (MOST_PRESSED * skin.mesh.longest_edge)
        };
        let skins = self.proxies.moving.iter().filter(|proxy| proxy.is_dynamic() && proxy.mesh.is_skin());
        let halvings = skins.map(pressed).fold(0.0, f64::max).log2();
        let [least, most] = [1.0, 2.0].map(|spare| ((halvings + spare) as u32).clamp(1, MOST_PASSES));
        self.passes = self.passes.clamp(least.min(self.passes + 1), most);
    }

    /// Takes from the solver how far contacts are compressed and have slipped, and what they and the stitches bore.
    fn learn(&mut self, substep: u32, pool: &mut ThreadPool) {
        let Self { proxies, contacts, solver, members, seams, .. } = self;
        let (surfaces, dt) = (proxies.all(), self.schedule.dt as f32);
        let world = CollisionWorld { surfaces: &surfaces, shapes: &[] };
        let (mut outcomes, mut stitches) = (ScratchVec::new(), ScratchVec::new());
        for result in solver.results(|solved| contacts.outcome(world, solver, &solved, dt).ok_or(solved), pool) {
            result.map_or_else(|stitch| stitches.push(stitch), |contact| outcomes.push(contact));
        }
        stitches.sort_unstable_by_key(|stitch| stitch.constraint);
        seams.iter_mut().for_each(|it| it.0.finish(world, (&solver.constraints, &stitches), [solver.elapsed, dt]));
        drop(surfaces);

        contacts.slips.clear();
        contacts.slips.extend(outcomes.iter().filter_map(|outcome| outcome.slip));
        for vertex in proxies.moving[..members.len()].iter_mut().flat_map(|proxy| &mut proxy.vertices) {
            vertex.history = ContactHistory { faults: vertex.history.faults, ..ContactHistory::default() };
        }
        for outcome in &outcomes {
            for (address @ (surface, index), impulse) in outcome.impulses {
                let Some(vertex) = proxies.vertex_mut(address).filter(|vertex| vertex.is_free()) else { continue };
                vertex.history.compression = vertex.history.compression.max(outcome.compression);
                let load = impulse * vertex.properties.inverse_mass / solver.elapsed;
                vertex.history.hardest = vertex.history.hardest.max(load);
                if outcome.is_kinematic {
                    vertex.history.load += load;
                    if members[surface].feels_pressure {
                        members[surface].body.press(index as u32, impulse);
                    }
                }
                if self.frame.records_touches {
                    let impulses = &mut members[surface].output.impulses;
                    impulses.resize(proxies.moving[surface].vertices.len(), 0.0);
                    impulses[index] += impulse;
                }
            }
        }
        let touching = contacts.touching().chain(seams.iter().flat_map(|it| it.0.touching()));
        for [(own, vertex), (other, its)] in
            touching.filter(|_| self.frame.records_touches && substep == self.schedule.substeps)
        {
            if let (Some(id), true) = (members.get(other).map(|other| other.id), own < members.len()) {
                members[own].output.touching.push((vertex, id, its));
            }
        }
    }

    /// Undoes the collisions since the proxies were last loaded, and finds the contacts of the `coming` substeps. Returns
    /// whether there was nothing to undo.
    fn detect(&mut self, coming: Range<u32>, pool: &mut ThreadPool) -> bool {
        let mut shapes = std::mem::take(&mut self.shapes);
        self.place_shapes(coming.start..coming.end.max(coming.start + 1), &mut shapes);
        let (horizon, simd, proxies) = (coming.len() as f64 * self.schedule.dt, self.frame.simd, &mut self.proxies);
        let search = |proxies: &Proxies, horizon, only_marked, pool: &mut ThreadPool| {
            CollisionWorld { surfaces: &proxies.all(), shapes: &[] }.detect(horizon, only_marked, simd, pool)
        };
        let members = self.members.iter().enumerate();
        let grabbed =
            members.flat_map(|(surface, it)| it.attachments.grabbed().map(move |point| (surface, point as usize)));
        let mut failsafe = Failsafe::new(&shapes, grabbed.collect());
        let Detected { mut contacts, mut collisions } = search(proxies, horizon, false, pool);
        let is_clean = collisions.iter().all(|collision| Failsafe::is_within_a_soft_body(&collision.pair, proxies));
        while !collisions.is_empty() && failsafe.goes_on() {
            failsafe.attempt(&collisions, proxies);
            proxies.moving.iter_mut().for_each(|proxy| proxy.refit(pool));
            collisions = search(proxies, 0.0, true, pool).collisions;
            proxies.moving.iter_mut().for_each(|proxy| proxy.clear_marks());
        }
        // Contacts cost far more to find than collisions, so they are renewed only once all has come to rest.
        if horizon > 0.0 && !failsafe.marked.is_empty() {
            failsafe.marked.iter().for_each(|&(surface, vertex)| proxies.moving[surface].mark(vertex));
            contacts.retain(|contact| !contact.pair.addresses().into_iter().any(|it| proxies.vertex(it).is_marked));
            contacts.extend(search(proxies, horizon, true, pool).contacts);
            proxies.moving.iter_mut().for_each(|proxy| proxy.clear_marks());
        }
        for (address @ (surface, index), (position, velocity)) in failsafe.moved {
            let vertex = proxies.vertex(address);
            self.members[surface].body.displace(index as u32, vertex.position - position, vertex.velocity - velocity);
        }
        for ((surface, index), change) in failsafe.recoils {
            self.members[surface].body.displace(index as u32, DVec3::ZERO, change);
        }
        self.measure_touches(failsafe.touches);
        (self.contacts.list, self.shapes) = (contacts, shapes);
        if !coming.is_empty() {
            self.find_faults(self.time(coming.start), horizon, false, pool);
        }
        is_clean
    }

    /// Makes the tears that were planned at `time`, in s, between two collision steps.
    pub fn tear(&mut self, time: f64) {
        for (index, Member { body, attachments, output, .. }) in self.members.iter_mut().enumerate() {
            let tears = body.tear(time);
            tears.iter().for_each(|tear| attachments.follow_tear(tear.parent, tear.vertex));
            if let Some(proxy) = self.proxies.moving.get_mut(index).filter(|_| !tears.is_empty()) {
                open_tears(&mut **body, proxy);
            }
            output.tears.extend(tears);
        }
    }

    /// Leaves with the bodies what the next frame, or the rest of this one, needs to know.
    pub fn keep_caches(mut self) {
        let mut slips: ScratchVec<_> = self.contacts.slips.drain().collect();
        let owner = |key: &ContactKey| key.surfaces[0].min(key.surfaces[1]);
        slips.sort_unstable_by_key(|(key, _)| (owner(key), *key));
        for Member { id, cache, .. } in self.members {
            let own = &slips[slips.partition_point(|it| owner(&it.0) < SurfaceId::Body(id))..];
            cache.slips.clear();
            cache.slips.extend(own.iter().take_while(|it| owner(&it.0) == SurfaceId::Body(id)));
            let (step, dt, passes) = (self.longest, self.schedule.dt, self.passes);
            *cache = ContactCache { step, dt, passes, is_unchecked: false, ..std::mem::take(cache) };
        }
    }
}
