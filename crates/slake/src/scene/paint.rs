//! Values that vary over a surface.

use std::sync::Arc;

use glam::DVec3;
use slake_geometry::Image;

use super::{Blend, Keyed, PLACE, SHARE, SIZE};
use crate::schema::units::NUMBER;
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, Within, choice, read_at, table, words};

choice! {
    /// A number from 0 to 1 at each place on a mesh.
    pub enum Paint as "paint" {
        /// A channel of the vertex colours, as a colour picker shows it.
        "color" => Color(Channel);
        /// 1 on the faces of the group, object or material of this name, and 0 elsewhere.
        "group" => Group(String);
        /// A property of a PLY file's vertices.
        "property" => Property(Property);
        /// The brightness of a PNG or JPEG, through the UVs. What is transparent counts as 0.
        "image" => Image(Arc<Image>);
        /// Strokes of a brush, each laid over those before it, on a ground of 0.
        "strokes" => Strokes(Vec<Stroke>);
    }
}

table! {
    /// A stroke of a round brush. It is in the body's own coordinates, before `scale`, `rotation` and `position`, so it
    /// moves with the body, and suits a mesh of any fineness.
    pub struct Stroke as "stroke" requires(path, radius) {
        /// One or more points.
        path: Vec<DVec3> = Vec::new(), PLACE;
        /// How far from the path it reaches.
        radius: f64 = 1.0, SIZE;
        /// The paint that it leaves.
        value: f64 = 1.0, SHARE;
        /// The share of `radius` within which it covers what is under it. From there it fades out.
        hardness: f64 = 0.5, SHARE;
    }
}

impl Stroke {
    /// The paint at a `point` in the body's own coordinates, once it is laid over that `under` it.
    #[must_use]
    pub fn over(&self, under: f64, point: DVec3) -> f64 {
        let gap = |(&from, &to): (&DVec3, &DVec3)| {
            let along = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
            point.distance_squared(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        let segments = self.path.iter().zip(self.path.iter().skip(1).chain(self.path.last()));
        let depth = 1.0 - segments.map(gap).fold(f64::INFINITY, f64::min).sqrt() / self.radius;
        let cover = (depth / (1.0 - self.hardness).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        under.blend(self.value, cover * cover * (3.0 - 2.0 * cover))
    }

    /// The paint that some `strokes` leave at a `point` in the body's own coordinates.
    #[must_use]
    pub fn paint(strokes: &[Self], point: DVec3) -> f64 {
        strokes.iter().fold(0.0, |under, stroke| stroke.over(under, point))
    }
}

words! {
    /// One number of a colour.
    pub enum Channel as "channel" {
        /// The first.
        "red" => Red,
        /// The second.
        "green" => Green,
        /// The third.
        "blue" => Blue,
        /// The opacity.
        "alpha" => Alpha,
        /// The mean of red, green and blue.
        "gray" => Gray,
    }
}

const ANY_NUMBER: Rule = Rule::new(NUMBER, -1e30, 1e30);

table! {
    /// A number that a mesh file gives for each vertex.
    pub struct Property as "property" requires(name) shorthand(name) {
        /// As in the file's header.
        name: String = String::new();
        /// The values that count as 0 and as 1. A value outside them is an error.
        range: [f64; 2] = [0.0, 1.0], ANY_NUMBER;
    }
}

/// A value that may be keyed over time, painted over a surface, or both.
#[derive(Debug, PartialEq)]
pub struct Painted<T> {
    /// The value everywhere, or where the paint is 0.
    from: Keyed<T>,
    /// The paint, and the value where it is 1.
    to: Option<(Paint, Keyed<T>)>,
}

impl<T: Clone> Clone for Painted<T> {
    fn clone(&self) -> Self {
        Self { from: self.from.clone(), to: self.to.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.from.clone_from(&source.from);
        match (&mut self.to, &source.to) {
            (Some(own), Some(its)) => _ = (own.0.clone_from(&its.0), own.1.clone_from(&its.1)),
            (own, its) => own.clone_from(its),
        }
    }
}

impl<T> From<Keyed<T>> for Painted<T> {
    fn from(everywhere: Keyed<T>) -> Self {
        Self { from: everywhere, to: None }
    }
}

impl<T> From<T> for Painted<T> {
    fn from(constant: T) -> Self {
        Keyed::from(constant).into()
    }
}

impl<T: Blend> Painted<T> {
    /// The value `from` where `paint` is 0, `to` where it is 1, and linear between.
    pub fn new(paint: Paint, from: impl Into<Keyed<T>>, to: impl Into<Keyed<T>>) -> Self {
        Self { from: from.into(), to: Some((paint, to.into())) }
    }

    /// Every value that was given.
    pub(crate) fn values(&self) -> impl Iterator<Item = T> {
        self.from.values().chain(self.to.iter().flat_map(|(_, to)| to.values()))
    }

    pub(crate) fn paint(&self) -> Option<&Paint> {
        self.to.as_ref().map(|(paint, _)| paint)
    }

    /// The values at `time` where the paint is 0 and where it is 1.
    pub(crate) fn at(&self, time: f64) -> [T; 2] {
        let from = self.from.at(time);
        [from, self.to.as_ref().map_or(from, |(_, to)| to.at(time))]
    }
}

impl<T: Setting + Blend> Setting for Painted<T> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        if !matches!(value, Value::Table(_)) {
            return Keyed::<T>::read(value, rule, files).map(Self::from);
        }
        let [paint, from, to] = value.entries(["paint", "from", "to"])?;
        let paint = Paint::read(paint, &Rule::NONE, files).within("paint")?;
        let from = Keyed::read(from, rule, files).within("from")?;
        Ok(Self { from, to: Some((paint, Keyed::read(to, rule, files).within("to")?)) })
    }

    fn form(rule: &Rule) -> Form {
        Form::Painted(Box::new(Keyed::<T>::form(rule)), Box::new(Paint::form(&Rule::NONE)))
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        let Some((paint, to)) = &self.to else { return self.from.check(rule) };
        paint.check(&Rule::NONE).within("paint")?;
        self.from.check(rule).within("from")?;
        to.check(rule).within("to")
    }

    fn shown(&self) -> Option<Value> {
        self.from.shown().filter(|_| self.to.is_none())
    }

    fn peek(&self, key: &str, time: f64) -> Option<Value> {
        match (key, &self.to) {
            (_, None) => self.from.peek(key, time),
            ("from", Some(_)) => self.from.peek("", time),
            ("to", Some((_, to))) => to.peek("", time),
            ("", Some(_)) => Some(Value::table([("from", self.peek("from", time)?), ("to", self.peek("to", time)?)])),
            (_, Some((paint, _))) => paint.peek(key.strip_prefix("paint.")?, time),
        }
    }

    fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
        match (key, &mut self.to) {
            ("from", Some(_)) => self.from.put("", value, rule).within(key),
            ("to", Some((_, to))) => to.put("", value, rule).within(key),
            _ => read_at(key, value, rule).map(|whole| *self = whole),
        }
    }

    fn check_change(&self, new: &Self) -> Result<(), SceneError> {
        if self.paint() == new.paint() { Ok(()) } else { Err(SceneError::fixed().within("paint")) }
    }

    fn is_steady(&self, times: [f64; 2]) -> bool {
        self.from.is_steady(times) && self.to.as_ref().is_none_or(|(_, to)| to.is_steady(times))
    }

    fn can_come_and_go(&self) -> bool {
        self.to.is_none()
    }
}
