//! Scripted rigid motion, for colliders and pins.

use glam::{DAffine3, DQuat, DVec3, EulerRot};

use super::keyed::check_times;
use super::{ANY_MOMENT, Blend, PLACE, TURN};
use crate::schema::units::NUMBER;
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, Within, table};

/// The fastest that a motion may travel, in m/s. Beyond it, a key is a slip of the unit or a jump.
const MAX_SPEED: f64 = 1e3;
/// A part of a quaternion, with room for rounding.
pub(super) const QUATERNION: Rule = Rule::new(NUMBER, -1.01, 1.01);

/// Takes a thing's own coordinates to the world's. It turns and moves, and never scales.
pub(crate) type Pose = DAffine3;

/// The rotation about the fixed X, then Y, then Z axis, by these angles in degrees.
pub(crate) fn turn(degrees: DVec3) -> DQuat {
    DQuat::from_euler(EulerRot::ZYX, degrees.z.to_radians(), degrees.y.to_radians(), degrees.x.to_radians())
}

/// The short way from one pose to another, as an axis times an angle in rad.
pub(crate) fn turn_between([from, to]: [Pose; 2]) -> DVec3 {
    let turn = DQuat::from_mat3(&(to.matrix3 * from.matrix3.transpose()));
    if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
}

table! {
    /// Where something is at one time, relative to its start.
    pub struct MotionKey as "motion key" requires(time) {
        /// When it gets there. A first key below 0 has no more than this, and makes the motion start in the pre-roll.
        time: f64 = 0.0, ANY_MOMENT;
        /// How far it has moved since the start.
        translate: DVec3 = DVec3::ZERO, PLACE;
        /// How far it has turned about its own centre since the start: about the fixed X, then Y, then Z axis. 720
        /// is two turns.
        rotate: DVec3 = DVec3::ZERO, TURN;
        /// In place of `rotate`: the same as `[x, y, z, w]`, of length 1. It turns the short way round to this key, and
        /// from it.
        quaternion: Option<[f64; 4]> = None, QUATERNION;
    }
}

impl MotionKey {
    pub(super) fn orientation(&self) -> DQuat {
        self.quaternion.map_or_else(|| turn(self.rotate), |parts| DQuat::from_array(parts).normalize())
    }

    pub(super) fn check_quaternion(&self) -> Result<(), SceneError> {
        let error = match self.quaternion.map(|parts| DQuat::from_array(parts).length()) {
            Some(_) if self.rotate != DVec3::ZERO => SceneError::new("give either `rotate` or `quaternion`"),
            Some(length) if (length - 1.0).abs() > 0.01 => {
                SceneError::new(format!("its length is {length:.3}, and must be 1"))
                    .with_help("write it as [x, y, z, w]: no turn is [0, 0, 0, 1]")
            }
            _ => return Ok(()),
        };
        Err(error.within("quaternion"))
    }
}

/// A path that starts from zero, at time 0 or at an earlier first key. It is linear in the numbers of its keys, and holds after the last. Beside a key
/// with a quaternion, it turns evenly along the shortest arc.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// In order of time.
    pub keys: Vec<MotionKey>,
    /// Whether a `move` has made it. Its last key is then reached as the step after that ends.
    pub(crate) is_steered: bool,
}

impl Clone for Motion {
    fn clone(&self) -> Self {
        Self { keys: self.keys.clone(), is_steered: self.is_steered }
    }

    fn clone_from(&mut self, source: &Self) {
        self.keys.clone_from(&source.keys);
        self.is_steered = source.is_steered;
    }
}

impl Motion {
    /// Goes on to have moved by `translate` (m) and turned by `rotate` (degrees) at a later `time` (s).
    #[must_use]
    pub fn then(mut self, time: f64, translate: impl Into<DVec3>, rotate: impl Into<DVec3>) -> Self {
        self.keys.push(MotionKey { time, translate: translate.into(), rotate: rotate.into(), quaternion: None });
        self
    }

    /// In s.
    fn begins(&self) -> f64 {
        self.keys.first().map_or(0.0, |first| first.time.min(0.0))
    }

    /// How far it has moved and turned at `time`, in s. The turn is in `rotate`.
    #[must_use]
    pub fn at(&self, time: f64) -> MotionKey {
        let time = time.max(self.begins());
        let later = self.keys.partition_point(|key| key.time <= time);
        let rest = MotionKey::default();
        let from = later.checked_sub(1).map_or(&rest, |index| &self.keys[index]);
        let (to, share) =
            self.keys.get(later).map_or((from, 0.0), |to| (to, (time - from.time) / (to.time - from.time)));
        let rotate = if from.quaternion.is_some() || share > 0.0 && to.quaternion.is_some() {
            let (z, y, x) = from.orientation().slerp(to.orientation(), share).to_euler(EulerRot::ZYX);
            DVec3::new(x, y, z).map(f64::to_degrees)
        } else {
            from.rotate.blend(to.rotate, share)
        };
        MotionKey { time, translate: from.translate.blend(to.translate, share), rotate, quaternion: None }
    }

    /// The pose at `time` of something that starts at `start`.
    pub(crate) fn pose(&self, start: Pose, time: f64) -> Pose {
        let (MotionKey { translate, rotate, .. }, mut pose) = (self.at(time), start);
        pose.translation += translate;
        if rotate != DVec3::ZERO {
            pose.matrix3 = glam::DMat3::from_quat(turn(rotate)) * start.matrix3;
        }
        pose
    }
}

impl Setting for Motion {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        Vec::read(value, rule, files).map(|keys| Self { keys, is_steered: false })
    }

    fn is_steady(&self, times: [f64; 2]) -> bool {
        super::keyed::is_steady(self.keys.iter().map(|key| key.time), times, |time| MotionKey {
            time: 0.0,
            ..self.at(time)
        })
    }

    fn form(rule: &Rule) -> Form {
        Vec::<MotionKey>::form(rule)
    }

    fn peek(&self, key: &str, time: f64) -> Option<Value> {
        self.keys.peek(key, time)
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.keys.check(rule)?;
        check_times(self.keys.iter().map(|key| key.time))?;
        let mut from = &MotionKey { time: self.begins(), ..MotionKey::default() };
        for (index, to) in self.keys.iter().enumerate() {
            to.check_quaternion().within(index)?;
            let is_turned = to.rotate != DVec3::ZERO || to.orientation().xyz() != DVec3::ZERO;
            if to.time == self.begins() && (to.translate != DVec3::ZERO || is_turned) {
                let error = SceneError::new("a motion starts from zero at time 0, or at an earlier first key");
                return Err(error
                    .with_help("give this key a later time, or put one with only a `time` before it")
                    .within(index));
            }
            if to.translate.distance(from.translate) > MAX_SPEED * (to.time - from.time) {
                let error = SceneError::new(format!("getting here takes more than the limit of {MAX_SPEED} m/s"));
                return Err(error.with_help("give it more time").within(index));
            }
            from = to;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rotation_turns_about_x_first() {
        assert!((turn(DVec3::new(90.0, 90.0, 0.0)) * DVec3::Y).abs_diff_eq(DVec3::X, 1e-12));
    }

    #[test]
    fn a_quaternion_of_either_sign_is_reached_along_the_shortest_arc() {
        let axis = DVec3::new(1.0, 2.0, -2.0) / 3.0;
        for (degrees, short, sign) in [(100.0_f64, 100.0_f64, 1.0), (100.0, 100.0, -1.0), (260.0, -100.0, 1.0)] {
            let quaternion = Some((DQuat::from_axis_angle(axis, degrees.to_radians()) * sign).to_array());
            let motion =
                Motion { keys: vec![MotionKey { time: 1.0, quaternion, ..MotionKey::default() }], is_steered: false };
            for time in [0.25, 0.9, 2.0] {
                let exact = Pose::from_axis_angle(axis, short.to_radians() * f64::min(time, 1.0));
                assert!(motion.pose(Pose::IDENTITY, time).abs_diff_eq(exact, 1e-9), "{degrees} at {time}");
            }
        }
    }

    #[test]
    fn a_quaternion_that_is_no_turn_or_has_a_rival_is_refused() {
        for (parts, rotate) in [([0.0; 4], 0.0), ([0.5, 0.0, 0.0, 0.5], 0.0), ([0.0, 0.0, 0.0, 1.0], 5.0)] {
            let key = MotionKey { time: 1.0, rotate: DVec3::X * rotate, quaternion: Some(parts), ..Default::default() };
            assert_eq!(
                Motion { keys: vec![key], is_steered: false }.check(&Rule::NONE).unwrap_err().key(),
                "[0].quaternion"
            );
        }
    }

    #[test]
    fn angles_are_interpolated_as_numbers_about_the_own_centre() {
        let motion = Motion::default().then(8.0, [8.0, 0.0, 0.0], [0.0, 0.0, 720.0]);
        let pose = motion.pose(Pose::from_translation(DVec3::Z), 1.0);
        assert!(pose.transform_point3(DVec3::X).abs_diff_eq(DVec3::ONE, 1e-12));
    }
}
