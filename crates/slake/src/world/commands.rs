//! What is done to a world between its steps.

use glam::{DQuat, DVec3};

use super::World;
use crate::bodies::clay::ClayBody;
use crate::bodies::cloth::ClothBody;
use crate::constraints::Hand;
use crate::dynamics::{BodySlot, open_tears};
use crate::report::{Event, Grab};
use crate::scene::{Action, GrabAction, Kind, Liquid, MoveAction, PourAction, Scene, SetAction, UnpinAction};
use crate::schema::{SceneError, Value, Within};

/// The fastest that a grab or a posed vertex may be moved, in m/s. Beyond it, a target is a slip of the unit.
pub(super) const FASTEST_DRAG: f64 = 1e3;
/// In frames: times that are nearer are the same.
pub(super) const ROUNDING: f64 = 1e-9;

impl World {
    /// Does one [`Action`] now. A scene that lists the same actions as [commands](Scene::command), at the same
    /// times, gives the same world to the bit.
    ///
    /// ```
    /// use slake::scene::Action;
    /// use slake::schema::Value;
    ///
    /// # let mut world = slake::World::new(slake::Scene::default())?;
    /// let set = Value::table([("key", "air.density".into()), ("value", "1 kg/l".into())]);
    /// world.apply(&Action::from_value(&Value::table([("set", set)]))?)?;
    /// assert_eq!(world.scene().air.density.at(0.0), 1000.0);
    /// # Ok::<(), slake::SceneError>(())
    /// ```
    ///
    /// # Errors
    /// If it names what is not there, has a value out of range, or misses its body. The world is then as it was.
    pub fn apply(&mut self, action: &Action) -> Result<(), SceneError> {
        // Some edits copy the scene, and a recorded take is long.
        let pending = std::mem::take(&mut self.scene.command);
        let before = matches!(action, Action::Set(_)).then(|| self.scene.clone());
        let edited = self.scene.edit(action, self.frames_run());
        self.scene.command = pending;
        edited?;
        let done = match action {
            Action::Grab(grab) => self.take_hold(grab).within("grab"),
            Action::Drag(drag) => self.drag(Grab(drag.hand), drag.to).within("drag"),
            Action::Release(release) => {
                self.path_mut(Grab(release.hand)).within("release")?;
                self.release(Grab(release.hand));
                Ok(())
            }
            Action::Cut(cut) => self.cut(&cut.body, &cut.path).within("cut"),
            Action::Undo(undo) => self.undo(&undo.body).map(drop),
            Action::Redo(redo) => self.redo(&redo.body).map(drop),
            Action::Pour(_) => {
                self.admit_liquid();
                self.hold_liquid();
                Ok(())
            }
            Action::Unpin(unpin) if let Ok(number) = self.find(&[Kind::Clay], &unpin.body) => self.let_clay_go(number),
            Action::Move(_) | Action::Unpin(_) => {
                self.place_colliders();
                self.spill_off_moving_colliders();
                Ok(())
            }
            Action::Set(_) => before.map_or(Ok(()), |before| self.follow_change(before)),
        };
        done.map(|()| self.follow_command())
    }

    /// Changes a live key, such as `"air.wind"`, to a `value` as a scene file would have it.
    ///
    /// ```
    /// # let mut world = slake::World::new(slake::Scene::default())?;
    /// world.set("air.density", "1 kg/l")?;
    /// assert_eq!(world.get("air.density"), Some(1000.0.into()));
    /// # Ok::<(), slake::SceneError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<(), SceneError> {
        self.apply(&Action::Set(SetAction { key: key.into(), value: value.into() }))
    }

    /// What a dotted `key` is now, in SI units, unless it is no key, is a file or was left out.
    #[must_use]
    pub fn get(&self, key: &str) -> Option<Value> {
        self.scene.get(key, self.time())
    }

    /// Moves a collider, a tool or a mop's handle, or one `pin` of a body, over the next step. It will then have been
    /// carried so far since the start, in m, and turned so.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn r#move(&mut self, name: &str, translate: DVec3, turn: DQuat, pin: Option<u32>) -> Result<(), SceneError> {
        let (name, translate, quaternion) = (name.into(), Some(translate), Some(turn.to_array()));
        self.apply(&Action::Move(MoveAction { name, pin, translate, rotate: None, quaternion }))
    }

    /// Makes one of a body's pins let go. With a `pin` of 0, clay lets go of its base and all its pins.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn unpin(&mut self, body: &str, pin: u32) -> Result<(), SceneError> {
        self.apply(&Action::Unpin(UnpinAction { body: body.into(), pin }))
    }

    /// Releases a `volume` of a `liquid`, in m³, at a `position` in m over the next frame. A [`PourAction`] can also
    /// throw it, or take longer.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn pour(&mut self, position: DVec3, volume: f64, liquid: impl Into<Liquid>) -> Result<(), SceneError> {
        self.apply(&Action::Pour(PourAction { position, volume, liquid: liquid.into(), ..PourAction::default() }))
    }

    fn follow_command(&mut self) {
        for (number, slot) in self.bodies.iter_mut().enumerate() {
            self.scene.body_table(number).write_pins(&mut slot.attachments.pins);
        }
        self.wake();
    }

    /// Does the scene's commands that are due, and takes them out of it. One that fails becomes a warning.
    pub(super) fn run_commands(&mut self) {
        let (fps, frame) = (self.scene.world.fps, (self.frames_run() + ROUNDING).floor());
        let due = self.scene.command.iter().take_while(|command| command.frame(fps) <= frame).count();
        self.commands_done.extend((due > 0).then_some((self.moment(), due)));
        self.drift.overdue = self.frames_run() - (frame + 1.0);
        for _ in 0..due {
            // The others stay in the scene meanwhile, because they tell whether it has liquid.
            let (command, number) = (self.scene.command.remove(0), self.commands_run);
            self.commands_run += 1;
            if let Err(error) = self.apply(&command.action) {
                let error = SceneError { cause: format!("this was left out: {}", error.cause), ..error };
                // A grab that fails takes all of its drags with it, and one warning is enough for those.
                if self.warnings.last().is_none_or(|last| last.cause != error.cause) {
                    self.warnings.push(error.within(number).within("command"));
                }
            }
        }
    }

    /// Changes the scene between steps. The keys that the scene reference marks *live* can be changed: gravity, the
    /// air, a material's numbers, a tool, and all else that can be keyed over time.
    ///
    /// ```
    /// # let mut world = slake::World::new(slake::Scene::default())?;
    /// world.change(|scene| scene.air.wind = slake::DVec3::new(8.0, 0.0, 0.0).into())?;
    /// # Ok::<(), slake::SceneError>(())
    /// ```
    ///
    /// # Errors
    /// If a value is out of range, or is one that cannot change. The world is then as it was.
    pub fn change(&mut self, edit: impl FnOnce(&mut Scene)) -> Result<(), SceneError> {
        let before = self.scene.clone();
        self.scene.change(|scene| {
            edit(scene);
            Ok(())
        })?;
        self.follow_change(before)
    }

    /// Catches up with a scene that has changed, or else goes back to what it was `before`, commands aside.
    fn follow_change(&mut self, before: Scene) -> Result<(), SceneError> {
        let is_stale = |&number: &usize| before.body_table(number).needs_rebuilding(self.scene.body_table(number));
        let stale: Vec<_> = (0..self.bodies.len()).filter(is_stale).collect();
        let rebuilt: Result<Vec<_>, _> = stale.into_iter().map(|number| Ok((number, self.rebuild(number)?))).collect();
        let time = self.time();
        let outcome = rebuilt.and_then(|rebuilt| {
            self.tools.follow_change(&before.tool, &self.scene.tool, time, &mut self.pool).map(|()| rebuilt)
        });
        let rebuilt = outcome
            .inspect_err(|_| self.scene = Scene { command: std::mem::take(&mut self.scene.command), ..before })?;
        self.wake();
        let has_rebuilt = !rebuilt.is_empty();
        rebuilt.into_iter().for_each(|(number, body)| self.bodies[number].body = body);
        let clays = self.bodies.iter_mut().filter_map(BodySlot::get_mut::<ClayBody>);
        clays.zip(&self.scene.clay).for_each(|(body, clay)| body.set_material(clay));
        self.place_colliders();
        if has_rebuilt {
            self.prepare_bodies();
            self.hold_liquid();
        }
        Ok(())
    }

    /// Cuts the cloth named `body` along the line through `path`, given in m in world space as the cloth lies now.
    /// The next step returns the tears. A soft body is cut in the plane of the first three points, or straight down
    /// through two.
    ///
    /// # Errors
    /// If there is no such body, or the path misses it.
    pub fn cut(&mut self, body: &str, path: &[DVec3]) -> Result<(), SceneError> {
        let (number, time) = (self.find(&[Kind::Cloth, Kind::Soft], body)?, self.time());
        if self.scene.body(number).0 == Kind::Soft {
            return self.cut_soft_body(number, path).within("path");
        }
        let slot = &mut self.bodies[number];
        slot.show(self.origin, time, None, &mut self.pool);
        let tears = slot.get_mut::<ClothBody>().map(|cloth| cloth.cut(path, time)).transpose().within("path")?;
        slot.wake();
        slot.proxy.iter_mut().for_each(|proxy| open_tears(&mut *slot.body, proxy));
        for tear in tears.into_iter().flatten() {
            slot.attachments.follow_tear(tear.parent, tear.vertex);
            self.events.push(Event::Tear(tear));
        }
        self.hold_liquid();
        self.forget_buffers();
        Ok(())
    }

    /// Takes hold of any body but clay where it is nearest to `point`, in m. Pins and colliders are stronger.
    ///
    /// ```
    /// use slake::scene::{Scene, Shape, Soft};
    /// use slake::{DVec3, World};
    ///
    /// let mut scene = Scene::default();
    /// scene.soft.push(Soft::new("ball", Shape::sphere(0.05)));
    /// let mut world = World::new(scene)?;
    /// let grab = world.grab("ball", DVec3::Y)?;
    /// world.drag(grab, DVec3::new(0.0, 0.06, 0.0))?;
    /// world.step()?;
    /// world.release(grab);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such body, or the point is not finite.
    pub fn grab(&mut self, body: &str, point: DVec3) -> Result<Grab, SceneError> {
        self.grab_with_new_hand(GrabAction { body: body.into(), point: Some(point), ..GrabAction::default() })
    }

    /// Takes hold of some of a soft body's [control points](crate::Cage::points), with a hand at their mean. They keep
    /// their places round it.
    ///
    /// # Errors
    /// If there is no such body or point, or the list is empty.
    pub fn grab_points(&mut self, body: &str, points: &[u32]) -> Result<Grab, SceneError> {
        let controls = Some(points.into());
        self.grab_with_new_hand(GrabAction { body: body.into(), controls, ..GrabAction::default() })
    }

    fn grab_with_new_hand(&mut self, order: GrabAction) -> Result<Grab, SceneError> {
        let hand = self.next_hand;
        self.apply(&Action::Grab(GrabAction { hand, ..order })).map(|()| Grab(hand))
    }

    /// A number that no grab has had yet, and none of the scene's commands will use.
    #[must_use]
    pub fn free_hand(&self) -> u32 {
        self.next_hand
    }

    fn take_hold(&mut self, order: &GrabAction) -> Result<(), SceneError> {
        let (number, grab) = (self.find(&Kind::MOVING, &order.body)?, Grab(order.hand));
        let slot = &mut self.bodies[number];
        let (hand, points) = slot.body.grab(order, &slot.attachments)?;
        self.release(grab);
        self.next_hand = self.next_hand.max(order.hand + 1);
        let points = points.into_iter().map(|(point, place)| (point, place - hand)).collect();
        self.bodies[number].attachments.hands.push(Hand { grab, path: [hand; 2], points });
        Ok(())
    }

    /// Each grab that still holds, and where its hand is, in m.
    pub fn grabs(&self) -> impl Iterator<Item = (Grab, DVec3)> {
        self.bodies.iter().flat_map(|slot| &slot.attachments.hands).map(|hand| (hand.grab, hand.path[0]))
    }

    fn path_mut(&mut self, grab: Grab) -> Result<&mut [DVec3; 2], SceneError> {
        let empty = || SceneError::new(format!("hand {} holds nothing", grab.0)).within("hand");
        self.hands_mut().find(|hand| hand.grab == grab).map(|hand| &mut hand.path).ok_or_else(empty)
    }

    /// Moves a grab's hand to `target`, in m, at an even pace over the next step.
    ///
    /// # Errors
    /// If the grab has let go, or the target is not finite or would take more than 1,000 m/s.
    pub fn drag(&mut self, grab: Grab, target: DVec3) -> Result<(), SceneError> {
        let reach = FASTEST_DRAG / self.scene.world.fps;
        let [now, next] = self.path_mut(grab)?;
        if !target.is_finite() || target.distance(*now) > reach {
            let cause = format!("{target} cannot be reached from {now} in one step, at up to {FASTEST_DRAG} m/s");
            return Err(SceneError::new(cause).within("to"));
        }
        *next = target;
        self.wake();
        Ok(())
    }

    /// Lets go. What was held keeps its velocity.
    pub fn release(&mut self, grab: Grab) {
        self.bodies.iter_mut().for_each(|slot| slot.attachments.hands.retain(|hand| hand.grab != grab));
        self.wake();
    }
}
