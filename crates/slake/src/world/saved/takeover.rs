//! A world that takes over from one that was saved under another scene.
//!
//! Bodies are matched by name, and keep all their state. What the scenes may differ in is matched by what it does. A pin
//! holds its points where the old pins did, and else where they lie, so none jerks its body. A seam that joins the same
//! vertices is as far on as it was. Contact and liquid remember only the colliders that stand where they stood.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{BodyRecord, SceneRecord, SlotState, WorldState, split};
use crate::bodies::clay::ClayBody;
use crate::colliders::Stance;
use crate::constraints::{Hold, Seam};
use crate::dynamics::{Birth, BodySlot};
use crate::liquid::Source;
use crate::report::{BodyId, Ledger};
use crate::scene::{Follow, Scene};
use crate::schema::{SceneError, Within};
use crate::state::RestoreError;
use crate::world::build::{LIMITS, Roster};
use crate::world::{Options, World, warnings};

/// In m: places that are nearer are the same.
const ROUNDING: f64 = 1e-7;
/// In m: how far a body's own animation may be from where it was, and how far a puddle's table, to count as the same.
const ANIMATION_TOLERANCE: f64 = 0.01;
const PUDDLE_TOLERANCE: f64 = 0.05;

/// What becomes of the saved world's time.
#[derive(Clone, Copy, PartialEq)]
enum Clock {
    GoesOn,
    Restarts,
}

fn read(saved: &[u8]) -> Result<WorldState, SceneError> {
    let state = match split(saved) {
        Ok((1, _)) => {
            return Err(SceneError::new("it was saved by slake's first release, which kept no names of bodies"));
        }
        split => split.and_then(|(_, state)| WorldState::read(state)),
    };
    state.map_err(damaged)
}

fn damaged(error: RestoreError) -> SceneError {
    SceneError::new(error.to_string())
}

fn mismatch(scene: &Scene, number: usize, cause: &str) -> SceneError {
    let error = SceneError::new(format!("`{}` does not fit its state in the bake: {cause}", scene.body(number).2));
    warnings::about_body(scene, number, error.with_help("give it the shape that it had"))
}

/// For each body of a `scene`, the index of that of the same name in a `record`.
fn match_bodies(scene: &Scene, record: &SceneRecord) -> Result<Vec<Option<usize>>, SceneError> {
    let matches = Vec::from_iter(scene.body_names().map(|name| record.bodies.iter().position(|it| it.name == name)));
    for (number, old) in matches.iter().enumerate() {
        if let Some(old) = old.map(|old| &record.bodies[old]).filter(|old| old.kind != scene.body(number).0) {
            return Err(mismatch(scene, number, &format!("it is `[[{}]]` there", old.kind.table())));
        }
    }
    if !record.bodies.is_empty() && matches.iter().all(Option::is_none) {
        let names = Vec::from_iter(record.bodies.iter().map(|it| it.name.as_str())).join(", ");
        let error =
            SceneError::new("no body here has the name of one in the bake").with_help(format!("it has: {names}"));
        return Err(error.within("start").within("world"));
    }
    Ok(matches)
}

/// For each `old` collider, the index of that which it is `now`, and whether it stands where it stood. One that has moved is
/// known by its name, or else by its index.
fn match_colliders(old: &[Stance], now: &[Stance]) -> Vec<Option<(usize, bool)>> {
    let find = |(index, old): (usize, &Stance)| {
        let in_place = now.iter().position(|it| it.distance(old).is_some_and(|distance| distance < ROUNDING));
        let is_known = |&(own, it): &(usize, &Stance)| it.name == old.name && (old.name.is_some() || own == index);
        let moved = || now.iter().enumerate().find(is_known).filter(|it| it.1.distance(old).is_some());
        in_place.map(|index| (index, true)).or_else(|| moved().map(|it| (it.0, false)))
    };
    old.iter().enumerate().map(find).collect()
}

impl World {
    /// Like [`restore`](Self::restore), for a `scene` that has been changed since the world was `saved`. It goes on from
    /// that frame. Keys that only say how things start, such as a body's `position`, no longer act.
    ///
    /// # Errors
    /// If the bytes are damaged, or `fps` has changed, or a body has another mesh than it had under that name.
    pub fn branch(scene: Scene, saved: &[u8], options: Options) -> Result<Self, SceneError> {
        let old = read(saved)?;
        if scene.world.fps != old.record.fps {
            let error = SceneError::new(format!("this was {} in the frames before", old.record.fps));
            return Err(error
                .with_help("to change it, begin a new bake with `world.start`")
                .within("fps")
                .within("world"));
        }
        scene.validate()?;
        scene.rehearse_commands()?;
        Self::take_over(scene, old, Clock::GoesOn, options)
    }

    /// The world before the pre-roll of a valid `scene`, whose `world.start` was `saved` so.
    pub(in crate::world) fn start_from(scene: Scene, saved: &[u8], options: Options) -> Result<Self, SceneError> {
        Self::take_over(scene, read(saved).within("start").within("world")?, Clock::Restarts, options)
    }

    fn take_over(mut scene: Scene, mut old: WorldState, clock: Clock, options: Options) -> Result<Self, SceneError> {
        let (matches, commands) = (match_bodies(&scene, &old.record)?, scene.command.len());
        let then = old.drift.frames(old.frame) / old.record.fps;
        match clock {
            Clock::GoesOn => scene.skip_commands(old.drift.next_commands(old.frame))?,
            Clock::Restarts => old.forget_history(),
        }
        let roster = old.roster(&scene, &matches, (clock == Clock::GoesOn).then_some(then));
        let mut world = Self::build(scene, options, roster)?;
        world.preroll = if clock == Clock::Restarts { world.scene.preroll_frames() } else { 0 };
        (world.frame, world.next_id, world.next_hand) = (old.frame, old.next_id, world.next_hand.max(old.next_hand));
        (world.commands_run, world.removed) = (commands - world.scene.command.len(), old.removed);
        ((world.wind.carried, world.wind.run), world.drift) = (old.wind, old.drift);
        for (index, state) in old.postures {
            let name = old.record.colliders.get(index).and_then(|stance| stance.name.as_deref());
            let now = name.map_or(Some(index), |name| world.scene.collider_named(name));
            // One that has another mesh starts anew, like any collider that has changed.
            _ = now.and_then(|now| world.colliders.get_mut(now)?.posture_mut()).map(|it| it.restore(state.settled()));
        }

        world.stand_colliders();
        let (stances, drivers) = world.stances();
        world.check_animations(&drivers, &old.record.drivers)?;
        world.warn_of_unmatched(&matches, &old.record);
        let colliders = match_colliders(&old.record.colliders, &stances);
        let have_stayed = colliders.iter().enumerate().all(|(index, &now)| now == Some((index, true)));
        let (mut states, mut seams) = (Vec::from_iter(old.bodies.into_iter().map(Some)), old.seams);
        for (number, index) in matches.iter().enumerate().filter_map(|(number, it)| Some((number, (*it)?))) {
            let mut state = states[index].take().expect("names are unique");
            if !have_stayed {
                (state.proxy, state.cache) = Default::default();
            }
            state.cache.is_unchecked |= colliders.len() != world.scene.collider.len();
            seams.extend(state.seam.take());
            world.take_over_body(number, state, &old.record.bodies[index])?;
        }
        world.take_over_seams(seams, world.time() - then)?;
        if clock == Clock::Restarts || world.tools.restore(old.tools).is_err() {
            world.bodies.iter_mut().filter_map(BodySlot::get_mut::<ClayBody>).for_each(ClayBody::forget_tools);
        }
        world.is_wet |= old.is_wet;
        world.scene.check_names(world.is_wet)?;
        world.admit_liquid();
        if have_stayed && matches.iter().flatten().count() == states.len() {
            world.note(old.diagnostics);
        }
        world.check_start();
        world.warn_of_damage();
        world.hold_liquid();

        if let Some(mut state) = old.liquid {
            state.rearrange(&matches, &colliders, world.colliders.len());
            if clock == Clock::Restarts {
                state.balance = [0.0; 3];
            }
            world.with_liquid(|liquid, env, _| liquid.restore(state, env)).transpose().map_err(damaged)?;
        }
        let is_new = |source| match source {
            Source::Puddle(place) => old.record.puddles.iter().all(|old| old.distance(place) > PUDDLE_TOLERANCE),
            Source::Fill(number) => {
                let Some(index) = number.checked_sub(matches.len()) else {
                    return matches[number].is_none_or(|was| !old.record.bodies[was].is_filled);
                };
                let mut filled = colliders.iter().zip(&old.record.colliders).filter(|(_, old)| old.is_filled);
                !filled.any(|(now, _)| now.is_some_and(|(now, _)| now == index))
            }
        };
        world.with_liquid(|liquid, env, pool| liquid.start(env, is_new, pool)).transpose()?;
        world.weigh_liquid();
        Ok(world)
    }

    /// Lets the colliders say where they are now, before any teleport of the coming frame.
    fn stand_colliders(&mut self) {
        let now = self.time();
        self.colliders.iter_mut().for_each(|collider| collider.prepare(None, [now; 2], 0.0));
    }

    /// Refuses a body whose animation, by its driver, is in another pose than it was `before`. Its pins would tear it there.
    fn check_animations(&self, drivers: &[Stance], before: &[Stance]) -> Result<(), SceneError> {
        for (number, name) in self.scene.body_names().enumerate() {
            let driver = Some(Follow::own_animation(name).collider);
            let [now, then] = [drivers, before].map(|all| all.iter().find(|it| it.name == driver));
            if let Some(gap) =
                now.zip(then).and_then(|(now, then)| now.distance(then)).filter(|&it| it > ANIMATION_TOLERANCE)
            {
                let error = mismatch(&self.scene, number, &format!("its animation is {gap:.2} m from its pose there"));
                return Err(
                    error.with_help("give the clip a `start` that brings it to that pose, and the body its place")
                );
            }
        }
        Ok(())
    }

    /// Warns of a new body while one in the `record` is left over, since its name may be a slip.
    fn warn_of_unmatched(&mut self, matches: &[Option<usize>], record: &SceneRecord) {
        let left = (0..record.bodies.len()).find(|&old| !matches.contains(&Some(old)));
        if let Some((number, left)) = matches.iter().position(Option::is_none).zip(left) {
            let cause =
                format!("this is not in the bake, and starts anew, while `{}` is left out", record.bodies[left].name);
            self.warnings.push(warnings::about_body(&self.scene, number, SceneError::new(cause).within("name")));
        }
    }

    fn take_over_body(&mut self, number: usize, state: SlotState, record: &BodyRecord) -> Result<(), SceneError> {
        let slot = &mut self.bodies[number];
        if let Some(difference) = slot.signature.difference(&record.signature) {
            return Err(mismatch(&self.scene, number, &difference));
        }
        let unfit = "its cells, or the mesh that is written for it, differ there";
        slot.body.restore(&state.body, &mut self.pool).map_err(|_| mismatch(&self.scene, number, unfit))?;
        let holds = self.holds(number, &record.targets);
        if !holds.is_empty() {
            let (id, mut birth) = (self.bodies[number].id, self.bodies[number].birth.clone());
            for (pin, hold) in holds {
                birth.holds.resize(birth.holds.len().max(pin + 1), None);
                birth.holds[pin] = Some(hold);
            }
            let (held, _) = self.build_body(number, (id, birth), &mut { LIMITS }, &mut |_| ())?;
            (self.bodies[number].attachments, self.bodies[number].birth) = (held.attachments, held.birth);
            // Building it has made its driver anew.
            self.stand_colliders();
        }
        self.restore_surroundings(
            number,
            SlotState { stillness: Default::default(), loads: Default::default(), ..state },
        )
        .map_err(damaged)
    }

    /// How each pin of the body of this `number` is to take hold, unless it has its points at their old `targets`.
    fn holds(&self, number: usize, targets: &[(u32, DVec3)]) -> Vec<(usize, Hold)> {
        let (slot, mut old) = (&self.bodies[number], FxHashMap::<u32, Vec<DVec3>>::default());
        targets.iter().for_each(|&(point, target)| old.entry(point).or_default().push(target));
        let mut pins = vec![(true, Vec::new()); slot.attachments.pins.len()];
        for (pin, point, target) in slot.attachments.targets(&self.colliders, self.time()) {
            let old = old.get(&point).into_iter().flatten().copied();
            let nearest = old.min_by(|a, b| a.distance(target).total_cmp(&b.distance(target)));
            let place = nearest.or_else(|| slot.body.place_of(point)).unwrap_or(target);
            pins[pin].0 &= place.distance(target) < ROUNDING;
            pins[pin].1.push((point, place));
        }
        let moved = pins.into_iter().enumerate().filter(|(_, (is_in_place, _))| !is_in_place);
        let hold = |pin: usize, places| Hold {
            burden: slot.birth.holds.get(pin).and_then(|old| old.as_ref()?.burden),
            ..self.hold(&slot.attachments.pins[pin], places)
        };
        moved.map(|(pin, (_, places))| (pin, hold(pin, places))).collect()
    }

    /// Gives its seams the state of the `saved` ones, whose clock was so many seconds `behind`.
    fn take_over_seams(&mut self, mut saved: Vec<Seam>, behind: f64) -> Result<(), SceneError> {
        let mut adopt = |seam: &mut Seam| {
            let Some(index) = saved.iter().position(|it| it.has_begun() && seam.is_like(it)) else { return Ok(false) };
            let mut old = saved.remove(index);
            old.delay(behind);
            seam.restore(old).map(|()| true).map_err(damaged)
        };
        self.bodies.iter_mut().flat_map(|slot| &mut slot.seam).try_for_each(|seam| adopt(seam).map(drop))?;
        let now = self.time();
        for index in 0..self.seams.len() {
            if !adopt(&mut self.seams[index])? {
                self.seams[index].wait_until(now);
                if index >= self.scene.seam.len() {
                    self.reattach(index);
                }
            }
        }
        Ok(())
    }
}

impl WorldState {
    /// Leaves only what a new shot starts with: no time, no hands, and nothing to report.
    fn forget_history(&mut self) {
        (self.frame, self.next_hand, self.removed) = (0, 0, Ledger::default());
        self.diagnostics.clear();
        self.drift = Default::default();
        for SlotState { birth, hands, first_tear, is_known_soft, .. } in &mut self.bodies {
            (birth.time, birth.is_added, birth.collider_poses, birth.postures, birth.holds) = Default::default();
            (*first_tear, *is_known_soft) = (None, false);
            hands.clear();
        }
        let seams = self.seams.iter_mut().chain(self.bodies.iter_mut().flat_map(|it| &mut it.seam));
        seams.for_each(|seam| seam.state.faults.clear());
    }

    /// For a `scene` whose bodies have these `matches` here. The others are `added` at a time in s, or start with it.
    fn roster(&mut self, scene: &Scene, matches: &[Option<usize>], added: Option<f64>) -> Roster {
        let bodies = scene.bodies().zip(matches).map(|((_, index, _), old)| match *old {
            Some(old) => (self.bodies[old].id, self.bodies[old].birth.clone()),
            None => {
                self.next_id += 1;
                let (time, is_added, seed) = (added.unwrap_or_default(), added.is_some(), index as u32);
                (BodyId(self.next_id - 1), Birth { time, is_added, seed, ..Birth::default() })
            }
        });
        Roster { bodies: bodies.collect(), origin: self.origin }
    }
}
