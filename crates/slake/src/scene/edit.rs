//! What actions do to a scene.
//!
//! An action that can be said in the scene's own terms is: a move is a key of a `motion`, and a pour is one more
//! `[[pour]]`. These edits depend on nothing but the scene and the frame, so a whole list of commands can be checked
//! before anything runs, and a checkpoint needs no record of them.

use glam::DVec3;

use super::{
    Action, Addition, Handle, Kind, Motion, MotionKey, MoveAction, Pin, Pour, PourAction, Rigid, RodShape, Scene,
    Shape, UnpinAction,
};
use crate::schema::{Rule, SceneError, Setting, Within};

/// Anything by which a running world's scene changes. This is no stable API.
#[doc(hidden)]
pub enum Edit {
    Apply(Action),
    Add(Box<Addition>),
    Remove(String),
    AddPin(String, Pin),
    RemovePin(String, u32),
    /// So many of its commands have been done.
    Commands(usize),
    /// A step has begun that ends at this time, in frames.
    StepTo(f64),
}

fn waits() -> SceneError {
    SceneError::new("liquid and clay wait during the pre-roll").with_help("give this a time of 0 or more")
}

impl Scene {
    /// Does what `action` does to the scene, just after this `frame`, which is below zero in the pre-roll. After an
    /// error, the scene is as it was.
    pub(crate) fn edit(&mut self, action: &Action, frame: f64) -> Result<(), SceneError> {
        action.check(&Rule::NONE)?;
        let times = [0.0, 1.0].map(|later| (frame + later) / self.world.fps);
        if frame < 0.0 && matches!(action, Action::Pour(_) | Action::Undo(_) | Action::Redo(_)) {
            return Err(waits().within("time"));
        }
        match action {
            Action::Grab(grab) => {
                let kinds = if grab.controls.is_some() { &[Kind::Soft][..] } else { &Kind::MOVING };
                if grab.point.is_some() == grab.controls.is_some() {
                    return Err(SceneError::new("give either `point` or `controls`").within("grab"));
                }
                self.find(kinds, &grab.body).map(drop).within("body").within("grab")
            }
            Action::Drag(_) | Action::Release(_) => Ok(()),
            Action::Cut(cut) => self.find(&[Kind::Cloth, Kind::Soft], &cut.body).map(drop).within("body").within("cut"),
            Action::Undo(undo) => self.find(&[Kind::Clay], &undo.body).map(drop).within("body").within("undo"),
            Action::Redo(redo) => self.find(&[Kind::Clay], &redo.body).map(drop).within("body").within("redo"),
            Action::Unpin(unpin) => self.unpin(unpin, times[0]).within("unpin"),
            Action::Pour(pour) => self.pour_from(pour, times).within("pour"),
            Action::Move(order) => self.steer(order, times).within("move"),
            Action::Set(set) => self
                .change(|scene| scene.set(&set.key, &set.value))
                .map_err(|error| SceneError { path: Vec::new(), cause: error.to_string(), help: None }.within("set")),
        }
    }

    /// Keeps what `edit` does only if that is valid, and is a change that a running world can follow.
    pub(crate) fn change(&mut self, edit: impl FnOnce(&mut Self) -> Result<(), SceneError>) -> Result<(), SceneError> {
        let mut changed = self.clone();
        edit(&mut changed)?;
        changed.validate()?;
        self.check_change(&changed)?;
        for (index, (old, new)) in self.tool.iter().zip(&changed.tool).enumerate() {
            if old.shape != new.shape && !matches!(new.shape, Shape::Sphere(_) | Shape::Cuboid(_) | Shape::Capsule(_)) {
                let error =
                    SceneError::new("while the world runs, a tool can only become a box, a sphere or a capsule");
                return Err(error.within("shape").within(index).within("tool"));
            }
        }
        *self = changed;
        Ok(())
    }

    /// Becomes what a world's scene was once it had had an `edit` at this [moment](crate::World::moment). So a log of
    /// edits gives the scene that a restore needs. This is no stable API.
    #[doc(hidden)]
    pub fn replay(&mut self, edit: Edit, [frame, next_commands]: [f64; 2]) -> Result<(), SceneError> {
        self.skip_commands(next_commands)?;
        match edit {
            Edit::Apply(action) => self.edit(&action, frame),
            Edit::Add(addition) => self.add(*addition).map(drop),
            Edit::Remove(name) => self.remove(&name),
            Edit::AddPin(body, pin) => self.add_pin(&body, pin).map(drop),
            Edit::RemovePin(body, pin) => self.remove_pin(&body, pin).map(drop),
            Edit::Commands(count) => {
                let due = Vec::from_iter(self.command.drain(..count.min(self.command.len())));
                // The world has left out those that failed.
                due.iter().for_each(|command| _ = self.edit(&command.action, frame));
                Ok(())
            }
            Edit::StepTo(end) => self.end_moves([frame, end].map(|it| it / self.world.fps)),
        }
    }

    /// Does and takes away the commands that come before this `frame`.
    pub(crate) fn skip_commands(&mut self, frame: f64) -> Result<(), SceneError> {
        let (mut commands, fps) = (std::mem::take(&mut self.command), self.world.fps);
        let past = commands.iter().take_while(|command| command.frame(fps) < frame).count();
        for (index, command) in commands.drain(..past).enumerate() {
            self.edit(&command.action, command.frame(fps)).within(index).within("command")?;
        }
        self.command = commands;
        Ok(())
    }

    /// Lets the moves that begin `now` take until the `end`, in s. After an error, the scene is as it was.
    pub(crate) fn end_moves(&mut self, [now, end]: [f64; 2]) -> Result<(), SceneError> {
        let is_new = |it: &&mut Motion| it.is_steered && it.keys.iter().rev().nth(1).is_some_and(|key| key.time == now);
        let ended = |motion: &Motion| {
            let mut ended = motion.clone();
            ended.keys.last_mut().into_iter().for_each(|last| last.time = end);
            ended
        };
        let too_short = |error: SceneError| SceneError::new(format!("for a `move`, {}", error.cause));
        self.motions_mut().filter(is_new).try_for_each(|it| ended(it).check(&Rule::NONE)).map_err(too_short)?;
        self.motions_mut().filter(is_new).for_each(|motion| *motion = ended(motion));
        Ok(())
    }

    fn motions_mut(&mut self) -> impl Iterator<Item = &mut Motion> {
        fn held<'a>(pins: &'a mut [Pin], handle: Option<&'a mut Handle>) -> impl Iterator<Item = &'a mut Motion> {
            pins.iter_mut().map(|pin| &mut pin.motion).chain(handle.map(|handle| &mut handle.motion))
        }
        let cloths = self.cloth.iter_mut().flat_map(|it| {
            held(&mut it.pin, if let Shape::Mop(mop) = &mut it.shape { Some(&mut mop.handle) } else { None })
        });
        let rods = self.rod.iter_mut().flat_map(|it| {
            held(&mut it.pin, if let RodShape::Mop(mop) = &mut it.shape { Some(&mut mop.handle) } else { None })
        });
        let props =
            self.collider.iter_mut().map(|it| &mut it.motion).chain(self.tool.iter_mut().map(|it| &mut it.motion));
        let softs = self.soft.iter_mut().flat_map(|it| held(&mut it.pin, None));
        cloths.chain(rods).chain(softs).chain(props).chain(self.rigid.iter_mut().map(|it| &mut it.motion))
    }

    /// Finds all that is wrong with the commands and does not depend on how things will have moved.
    pub(crate) fn rehearse_commands(&self) -> Result<(), SceneError> {
        if let Some(before) = self.command.windows(2).position(|pair| pair[1].time < pair[0].time) {
            let error = SceneError::new("this is earlier than the command before it").within("time").within(before + 1);
            return Err(error.with_help("list them in order of time").within("command"));
        }
        if self.command.first().is_some_and(|it| it.frame(self.world.fps) < -f64::from(self.preroll_frames())) {
            let error = SceneError::new("this is before the start").with_help("lengthen `world.preroll`");
            return Err(error.within("time").within(0).within("command"));
        }
        if self.command.is_empty() { Ok(()) } else { self.clone().skip_commands(f64::INFINITY) }
    }

    fn pour_from(&mut self, order: &PourAction, [now, next]: [f64; 2]) -> Result<(), SceneError> {
        let end = order.duration.map_or(next, |duration| now + duration);
        let pour = Pour::new(order.liquid.clone(), order.position, order.volume);
        let pour = Pour { velocity: order.velocity, start: now, end: Some(end), ..pour };
        pour.check(&Rule::NONE)?;
        self.pour.push(pour);
        // Liquid keeps some names for itself.
        if self.pour.len() == 1 { self.check_names(true).inspect_err(|_| self.pour.clear()) } else { Ok(()) }
    }

    fn unpin(&mut self, order: &UnpinAction, now: f64) -> Result<(), SceneError> {
        match self.find(&[Kind::Cloth, Kind::Soft, Kind::Rod, Kind::Clay], &order.body).within("body")? {
            (Kind::Clay, _) if order.pin > 0 => {
                let error = SceneError::new("clay lets go of its base and all its pins at once");
                return Err(error.with_help("leave `pin` out").within("pin"));
            }
            (Kind::Clay, index) if !self.clay[index].is_held() => {
                return Err(SceneError::new("this clay is neither bonded nor pinned").within("body"));
            }
            (Kind::Clay, _) => {}
            body => self.pin_mut(body, order.pin).map(|pin| pin.release = pin.release.min(now))?,
        }
        Ok(())
    }

    pub(super) fn pin_mut(&mut self, body: (Kind, usize), pin: u32) -> Result<&mut Pin, SceneError> {
        let pins = self.pins_mut(body).map_or(&mut [][..], Vec::as_mut_slice);
        let error = SceneError::new(format!("there is no pin {pin}"));
        let error = error.with_help(format!("this body has {}, counted from 0", pins.len()));
        pins.get_mut(pin as usize).ok_or(error).within("pin")
    }

    fn steer(&mut self, order: &MoveAction, [now, next]: [f64; 2]) -> Result<(), SceneError> {
        let earliest = self.earliest();
        let motion = self.motion_mut(order, now)?;
        let (mut from, quaternion) = (motion.at(now), order.quaternion);
        let rotate = order.rotate.unwrap_or(if quaternion.is_some() { DVec3::ZERO } else { from.rotate });
        let to = MotionKey { time: next, translate: order.translate.unwrap_or(from.translate), rotate, quaternion };
        to.check_quaternion()?;
        // Programs read angles off a transform, so theirs wrap round. Leaving from a quaternion takes the short way.
        if to.rotate != from.rotate {
            from = MotionKey { rotate: DVec3::ZERO, quaternion: Some(from.orientation().to_array()), ..from };
        }
        // Every motion starts from zero, and by now this one may have left that in the pre-roll.
        let start = (earliest < now && now <= 0.0).then(|| MotionKey { time: earliest, ..MotionKey::default() });
        let keys = start.into_iter().chain([MotionKey { time: now, ..from }, to]).collect();
        let steered = Motion { keys, is_steered: true };
        let in_one_frame = |error: SceneError| SceneError::new(error.cause).with_help("move it over several frames");
        steered.check(&Rule::NONE).map_err(in_one_frame).within("translate")?;
        *motion = steered;
        Ok(())
    }

    /// The motion that `order` takes over at `time`, in s.
    fn motion_mut(&mut self, order: &MoveAction, time: f64) -> Result<&mut Motion, SceneError> {
        let MoveAction { name, pin, .. } = order;
        let (tool, collider) = (self.tool_named(name), self.collider_named(name));
        if tool.or(collider).is_some() && pin.is_some() {
            return Err(SceneError::new("only a body has pins").within("pin"));
        } else if let Some(index) = tool {
            return if time < 0.0 { Err(waits()) } else { Ok(&mut self.tool[index].motion) };
        } else if let Some(index) = collider {
            let collider = &mut self.collider[index];
            if collider.shape == Shape::Plane && collider.motion.keys.is_empty() {
                let error = SceneError::new("a plane without a `motion` is the ground, and stays");
                return Err(error.with_help("give it a `motion` in the scene").within("name"));
            }
            return Ok(&mut collider.motion);
        }
        let body = self.find(&Kind::MOVING, name).map_err(|_| {
            let props = self.tool.iter().map(|it| &it.name).chain(self.collider.iter().map(|it| &it.name));
            let known: Vec<&str> = props.flatten().map(String::as_str).chain(self.body_names()).collect();
            SceneError::unknown("collider, tool or body", name, &known).within("name")
        })?;
        match (pin, body) {
            (Some(pin), _) => Ok(&mut self.pin_mut(body, *pin)?.motion),
            (None, (Kind::Cloth, index)) => match &mut self.cloth[index].shape {
                Shape::Mop(mop) => Ok(&mut mop.handle.motion),
                _ => Err(SceneError::missing("pin")),
            },
            (None, (Kind::Rod, index)) => match &mut self.rod[index].shape {
                RodShape::Mop(mop) => Ok(&mut mop.handle.motion),
                _ => Err(SceneError::missing("pin")),
            },
            (None, (Kind::Rigid, index)) => match &mut self.rigid[index] {
                Rigid { release: Some(release), motion, .. } if time < *release => Ok(motion),
                _ => Err(SceneError::new("this body is free")
                    .with_help("give it `release = inf`, or grab it")
                    .within("name")),
            },
            (None, _) => Err(SceneError::missing("pin")),
        }
    }
}
