//! Values that change over time.

use glam::DVec3;

use super::ANY_MOMENT;
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, Within};

/// A value that can be interpolated.
#[doc(hidden)]
pub trait Blend: Copy + PartialEq {
    /// The value `share` of the way from `self` to `other`. At 0 and 1 it is exactly one of them.
    #[must_use]
    fn blend(self, other: Self, share: f64) -> Self;
}

impl Blend for f64 {
    fn blend(self, other: Self, share: f64) -> Self {
        if share <= 0.0 || self == other {
            self
        } else if share >= 1.0 {
            other
        } else if self.is_finite() && other.is_finite() {
            self + (other - self) * share
        } else {
            // An infinite strength is a weakness of zero, and that can be blended.
            ((1.0 - share) / self + share / other).recip()
        }
    }
}

impl<T: Blend> Blend for [T; 2] {
    fn blend(self, other: Self, share: f64) -> Self {
        [0, 1].map(|index| self[index].blend(other[index], share))
    }
}

impl Blend for DVec3 {
    fn blend(self, other: Self, share: f64) -> Self {
        Self::new(self.x.blend(other.x, share), self.y.blend(other.y, share), self.z.blend(other.z, share))
    }
}

/// A constant, or values at given times. It is linear between keys, and holds before the first and after the last.
///
/// Every keyed value can also be replaced between steps, by [`World::change`](crate::World::change).
#[derive(Debug, PartialEq)]
pub struct Keyed<T> {
    /// Times in s, and values. Never empty.
    keys: Vec<(f64, T)>,
}

impl<T: Clone> Clone for Keyed<T> {
    fn clone(&self) -> Self {
        Self { keys: self.keys.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.keys.clone_from(&source.keys);
    }
}

impl<T> From<T> for Keyed<T> {
    fn from(constant: T) -> Self {
        Self { keys: vec![(0.0, constant)] }
    }
}

impl<T: Blend> Keyed<T> {
    /// Starts with `value`, and holds it until `time`, in s.
    pub fn starting(time: f64, value: T) -> Self {
        Self { keys: vec![(time, value)] }
    }

    /// Goes on to reach `value` at a later `time`, in s.
    #[must_use]
    pub fn then(mut self, time: f64, value: T) -> Self {
        self.keys.push((time, value));
        self
    }

    pub(super) fn values(&self) -> impl Iterator<Item = T> {
        self.keys.iter().map(|key| key.1)
    }

    /// The value at `time`, in s.
    pub fn at(&self, time: f64) -> T {
        let later = self.keys.partition_point(|&(when, _)| when <= time);
        let (start, from) = self.keys[later.saturating_sub(1)];
        match self.keys.get(later) {
            Some(&(end, to)) if later > 0 => from.blend(to, (time - start) / (end - start)),
            _ => from,
        }
    }
}

/// Refuses times that are out of range or do not increase.
pub(super) fn check_times(times: impl Iterator<Item = f64>) -> Result<(), SceneError> {
    let mut before = f64::NEG_INFINITY;
    for (index, time) in times.enumerate() {
        time.check(&ANY_MOMENT).within("time").within(index)?;
        if time <= before {
            let error = SceneError::new(format!("{time} s is not after the key before it, at {before} s"));
            return Err(error.with_help("list the keys in order of time").within("time").within(index));
        }
        before = time;
    }
    Ok(())
}

fn read_key<T: Setting>(key: &Value, rule: &Rule, files: &mut dyn Files) -> Result<(f64, T), SceneError> {
    let [time, value] = key.entries(["time", "value"])?;
    Ok((f64::read(time, &ANY_MOMENT, files).within("time")?, T::read(value, rule, files).within("value")?))
}

impl<T: Setting + Blend> Setting for Keyed<T> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        match value {
            Value::List(keys) if matches!(keys.first(), Some(Value::Table(_))) => {
                let keys = keys.iter().enumerate().map(|(index, key)| read_key(key, rule, files).within(index));
                Ok(Self { keys: keys.collect::<Result<_, _>>()? })
            }
            _ => T::read(value, rule, files).map(Self::from),
        }
    }

    fn form(rule: &Rule) -> Form {
        Form::Keyed(Box::new(T::form(rule)))
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        check_times(self.keys.iter().map(|key| key.0))?;
        match &self.keys[..] {
            [(_, constant)] => constant.check(rule),
            keys => keys.iter().enumerate().try_for_each(|(i, key)| key.1.check(rule).within("value").within(i)),
        }
    }

    fn shown(&self) -> Option<Value> {
        self.keys[0].1.shown()
    }

    fn peek(&self, key: &str, time: f64) -> Option<Value> {
        self.at(time).peek(key, time)
    }

    fn is_steady(&self, times: [f64; 2]) -> bool {
        is_steady(self.keys.iter().map(|key| key.0), times, |time| self.at(time))
    }

    fn check_change(&self, _: &Self) -> Result<(), SceneError> {
        Ok(())
    }
}

/// Whether a `value` that has keys at some `moments` is the same all the way between two times, in s.
pub(super) fn is_steady<T: PartialEq>(
    moments: impl Iterator<Item = f64>,
    [start, end]: [f64; 2],
    value: impl Fn(f64) -> T,
) -> bool {
    moments.filter(|moment| (start..end).contains(moment)).chain([end]).all(|time| value(time) == value(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_linear_between_and_hold_outside() {
        let keyed = Keyed::starting(1.0, 10.0).then(3.0, 20.0);
        assert_eq!([0.0, 1.0, 2.5, 3.0, 9.0].map(|time| keyed.at(time)), [10.0, 10.0, 17.5, 20.0, 20.0]);
    }

    #[test]
    fn an_infinite_value_fades_through_its_reciprocal() {
        let keyed = Keyed::starting(0.0, f64::INFINITY).then(1.0, 100.0);
        assert_eq!([0.0, 0.5, 1.0].map(|time| keyed.at(time)), [f64::INFINITY, 200.0, 100.0]);
    }
}
