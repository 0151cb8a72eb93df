//! What can be done to a running world: by a hand in the window, by a program, or by the scene's `[[command]]` list.

use glam::DVec3;

use super::motion::QUATERNION;
use super::{ANY_MOMENT, Liquid, MOMENT_IN_TIME, PLACE, TURN, VELOCITY};
use crate::schema::units::{NUMBER, VOLUME};
use crate::schema::{Files, Form, Key, NoFiles, Rule, SceneError, Setting, Value, Within, choice, table};

const INDEX: Rule = Rule::new(NUMBER, 0.0, 1e9);

choice! {
    /// One thing that is done to a world between two steps.
    pub enum Action as "action" {
        /// Takes hold of any body but clay. A grab that is left where it is serves as a pin.
        "grab" => Grab(GrabAction);
        /// Moves a grab's hand, at an even pace over the next frame.
        "drag" => Drag(DragAction);
        /// Lets go of a grab.
        "release" => Release(ReleaseAction);
        /// Makes one of a body's own pins let go. Clay lets go of its base and all its pins.
        "unpin" => Unpin(UnpinAction);
        /// Cuts cloth or a soft body.
        "cut" => Cut(CutAction);
        /// Starts to pour.
        "pour" => Pour(PourAction);
        /// Moves a collider, a tool, a pin or a mop's handle over the next frame, in place of the rest of its `motion`.
        "move" => Move(MoveAction);
        /// Takes back the last stroke on clay.
        "undo" => Undo(HistoryAction);
        /// Makes again the stroke that was last undone.
        "redo" => Redo(HistoryAction);
        /// Changes a key that is marked *live*.
        "set" => Set(SetAction);
    }
}

table! {
    /// Takes hold of a body. Give either `point` or `controls`.
    pub struct GrabAction as "grab command" requires(body) {
        /// Any number, by which later commands name this grab. A hand that holds something lets go of that first.
        hand: u32 = 0, INDEX;
        /// The name of any body but clay.
        body: String = String::new();
        /// It is held where it is nearest to this. Cloth is pinched there, over 3% of its size.
        point: Option<DVec3> = None, PLACE;
        /// Soft bodies only: control points of its lattice. The hand is at their mean.
        controls: Option<Vec<u32>> = None, INDEX;
    }
}

table! {
    /// Moves a hand.
    pub struct DragAction as "drag command" requires(to) {
        /// As in its `grab`.
        hand: u32 = 0, INDEX;
        /// Where it is at the end of the next frame.
        to: DVec3 = DVec3::ZERO, PLACE;
    }
}

table! {
    /// Opens a hand.
    pub struct ReleaseAction as "release command" {
        /// As in its `grab`.
        hand: u32 = 0, INDEX;
    }
}

table! {
    /// Makes a pin let go.
    pub struct UnpinAction as "unpin command" requires(body) {
        /// The name of any body but a rigid one.
        body: String = String::new();
        /// Which of its pins, from 0.
        pin: u32 = 0, INDEX;
    }
}

table! {
    /// Cuts cloth along a line, or a soft body along a plane.
    pub struct CutAction as "cut command" requires(body, path) {
        /// The body's name.
        body: String = String::new();
        /// Two or more points on one piece of it, in world space as it lies at that time. A soft body is cut in the plane
        /// of the first three, or straight down through two.
        path: Vec<DVec3> = Vec::new(), PLACE;
    }
}

table! {
    /// Releases drops from one place, from now on.
    pub struct PourAction as "pour command" requires(position, volume) {
        /// What is poured.
        liquid: Liquid = Liquid::default();
        /// Where the drops start.
        position: DVec3 = DVec3::Y, PLACE;
        /// With which they start.
        velocity: DVec3 = DVec3::ZERO, VELOCITY;
        /// All that is poured.
        volume: f64 = 1e-6, Rule::new(VOLUME, 0.0, 1e3);
        /// How long that takes. One frame, if left out.
        duration: Option<f64> = None, MOMENT_IN_TIME;
    }
}

table! {
    /// Gives something the next key of its `motion`.
    pub struct MoveAction as "move command" requires(name) {
        /// That of a collider, a tool or a body, or a key such as `"tool[0]"`.
        name: String = String::new();
        /// Which of a body's pins, from 0. If left out, a mop's handle.
        pin: Option<u32> = None, INDEX;
        /// How far it has then moved since the start. As far as it has now, if left out.
        translate: Option<DVec3> = None, PLACE;
        /// How far it has then turned since the start. It goes the short way round. As far as it has now, if left out.
        rotate: Option<DVec3> = None, TURN;
        /// In place of `rotate`: the same as `[x, y, z, w]`, of length 1.
        quaternion: Option<[f64; 4]> = None, QUATERNION;
    }
}

table! {
    /// Names the clay whose strokes are retraced.
    pub struct HistoryAction as "undo command" requires(body) {
        /// The clay's name.
        body: String = String::new();
    }
}

table! {
    /// Changes one key.
    pub struct SetAction as "set command" requires(key, value) {
        /// Dotted, such as `"air.wind"` or `"cloth.flag.strength"`.
        key: String = String::new();
        /// As it would be written at that key. It cannot name a file.
        value: Value = Value::Flag(false);
    }
}

impl Action {
    /// Reads a table of one key, as a `[[command]]` has it beside its `time`.
    ///
    /// # Errors
    /// An unknown or missing key, or a value of the wrong kind or unit.
    pub fn from_value(value: &Value) -> Result<Self, SceneError> {
        Self::read(value, &Rule::NONE, &mut NoFiles)
    }
}

/// An action that a world takes by itself, when its time has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// In s. It is done just after the frame that is nearest to this.
    pub time: f64,
    /// What is done.
    pub action: Action,
}

impl Command {
    /// Does `action` at `time`, in s.
    #[must_use]
    pub fn new(time: f64, action: Action) -> Self {
        Self { time, action }
    }

    /// The frame after which it is done.
    pub(crate) fn frame(&self, fps: f64) -> f64 {
        (self.time * fps).round()
    }
}

impl Setting for Command {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let Value::Table(entries) = value else { return Err(SceneError::expected("a table", value)) };
        let action = Value::Table(entries.iter().filter(|(key, _)| key != "time").cloned().collect());
        let action = Action::read(&action, rule, files)?;
        let time = value.get("time").ok_or_else(|| SceneError::missing("time"))?;
        Ok(Self { time: f64::read(time, &ANY_MOMENT, files).within("time")?, action })
    }

    fn form(rule: &Rule) -> Form {
        let help = "It is done just after the frame that is nearest to this, which may be in the pre-roll. Give exactly one of the other keys.";
        let time = Key::required("time", help, Form::Number(ANY_MOMENT));
        let Form::Choice(_, actions) = Action::form(rule) else { unreachable!("an action is a choice") };
        Form::Table("command", [time].into_iter().chain(actions).collect())
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.time.check(&ANY_MOMENT).within("time")?;
        self.action.check(rule)
    }
}
