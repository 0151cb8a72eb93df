//! The `[[joint]]` table.

use glam::DVec3;

use super::{Keyed, Kind, PLACE, Scene, TURN, VELOCITY};
use crate::schema::units::{ANGLE, ANGULAR_SPEED, FORCE, MOMENT, NUMBER};
use crate::schema::{Rule, SceneError, Within, choice, table};

const AXIS: Rule = Rule::new(NUMBER, -1e6, 1e6);

table! {
    /// Joins a rigid body to another, or to the world.
    pub struct Joint as "joint" requires(body, position) {
        /// Optional: what a dotted key calls it.
        name: Option<String> = None;
        /// The name of a rigid body.
        body: String = String::new();
        /// That of another. The world, if left out.
        to: Option<String> = None;
        /// Where they are joined, as their tables place them.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// What it leaves free.
        kind: JointKind = JointKind::Ball;
        /// Whether the two still meet each other. Otherwise they may overlap, as the parts of a hinge often do.
        collide: bool = false;
    }
}

choice! {
    /// What a joint leaves free.
    pub enum JointKind as "kind" {
        /// Turning about one axis.
        "hinge" => Hinge(Hinge);
        /// Moving along one axis.
        "slider" => Slider(Slider);
    }
    word {
        /// All turning.
        "ball" => Ball
    }
}

table! {
    /// A joint that turns. Angles are those of `body` against `to` since the start, by the right-hand rule.
    pub struct Hinge as "hinge" requires(axis) {
        /// As the tables place the bodies. `body` turns about it against `to`, by the right-hand rule.
        axis: DVec3 = DVec3::X, AXIS;
        /// The least and the greatest angle, counted from the start.
        limits: Option<[f64; 2]> = None, Rule::new(ANGLE, -180.0, 180.0);
        /// A motor turns it to this.
        angle: Option<Keyed<f64>> = None, TURN;
        /// In place of `angle`: a motor turns it so fast. 0 is a brake.
        speed: Option<Keyed<f64>> = None, Rule::new(ANGULAR_SPEED, -1e5, 1e5);
        /// The most that the motor has. If left out, it has any.
        torque: Option<Keyed<f64>> = None, Rule::new(MOMENT, 0.0, 1e12);
    }
}

table! {
    /// A joint that slides. Offsets are those of `body` against `to` since the start.
    pub struct Slider as "slider" requires(axis) {
        /// As the tables place the bodies.
        axis: DVec3 = DVec3::X, AXIS;
        /// The least and the greatest offset.
        limits: Option<[f64; 2]> = None, PLACE;
        /// A motor moves it to this.
        offset: Option<Keyed<f64>> = None, PLACE;
        /// In place of `offset`: a motor moves it so fast. 0 is a brake.
        speed: Option<Keyed<f64>> = None, VELOCITY;
        /// The most that the motor has. If left out, it has any.
        force: Option<Keyed<f64>> = None, Rule::new(FORCE, 0.0, 1e12);
    }
}

/// The keys that a hinge and a slider share.
#[derive(Clone, Copy)]
pub(crate) struct Freedom<'a> {
    pub turns: bool,
    pub axis: DVec3,
    pub limits: Option<[f64; 2]>,
    pub target: Option<&'a Keyed<f64>>,
    pub speed: Option<&'a Keyed<f64>>,
    /// In N m or N.
    pub effort: Option<&'a Keyed<f64>>,
}

impl Freedom<'_> {
    /// What one of its limits, targets and speeds is, in rad or m.
    pub fn unit(&self) -> f64 {
        if self.turns { 1_f64.to_radians() } else { 1.0 }
    }

    pub fn has_motor(&self) -> bool {
        self.target.is_some() || self.speed.is_some()
    }

    fn validate(&self) -> Result<(), SceneError> {
        let [target, effort] = if self.turns { ["angle", "torque"] } else { ["offset", "force"] };
        if self.axis.try_normalize().is_none() {
            Err(SceneError::new("this points nowhere").within("axis"))
        } else if self.limits.is_some_and(|[least, greatest]| least > 0.0 || greatest < 0.0) {
            let error = SceneError::new("it starts at 0, which is not between these");
            Err(error.with_help("give the least first, or place the body within them").within("limits"))
        } else if self.target.is_some() && self.speed.is_some() {
            Err(SceneError::new(format!("give either `{target}` or `speed`")).within("speed"))
        } else if self.effort.is_some() && !self.has_motor() {
            Err(SceneError::new("there is no motor").with_help(format!("give `{target}` or `speed`")).within(effort))
        } else {
            Ok(())
        }
    }
}

impl Joint {
    /// One of this `kind` between a `body` and the world, at a `position` in m.
    pub fn new(body: impl Into<String>, position: impl Into<DVec3>, kind: JointKind) -> Self {
        Self { body: body.into(), position: position.into(), kind, ..Self::default() }
    }

    /// `None` for a ball joint.
    pub(crate) fn freedom(&self) -> Option<Freedom<'_>> {
        let (turns, axis, limits, motor) = match &self.kind {
            JointKind::Hinge(it) => (true, it.axis, it.limits, [&it.angle, &it.speed, &it.torque]),
            JointKind::Slider(it) => (false, it.axis, it.limits, [&it.offset, &it.speed, &it.force]),
            JointKind::Ball => return None,
        };
        let [target, speed, effort] = motor.map(Option::as_ref);
        Some(Freedom { turns, axis, limits, target, speed, effort })
    }

    pub(super) fn validate(&self, scene: &Scene) -> Result<(), SceneError> {
        scene.find(&[Kind::Rigid], &self.body).within("body")?;
        self.to.iter().try_for_each(|to| scene.find(&[Kind::Rigid], to).map(drop)).within("to")?;
        if self.to.as_ref() == Some(&self.body) {
            return Err(SceneError::new("a body cannot be joined to itself").within("to"));
        }
        let key = |freedom: Freedom| if freedom.turns { "hinge" } else { "slider" };
        self.freedom().map_or(Ok(()), |freedom| freedom.validate().within(key(freedom)).within("kind"))
    }
}
