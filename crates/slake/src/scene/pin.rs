//! Pins, which hold part of a cloth, a rod or a soft body.

use super::{ANY_MOMENT, Motion, Paint, Painted, Region, SHARE};
use crate::schema::units::LENGTH;
use crate::schema::{NoFiles, Rule, SceneError, Setting, Value, table};

table! {
    /// Holds part of a body. Where pins overlap, springs add up, and the last rigid pin that still holds wins.
    pub struct Pin as "pin" {
        /// What is held. All of the body, if left out.
        region: Option<Region> = None;
        /// How firmly: 1 is rigid, and less is a spring. Hung from that alone, a body sags by
        /// `((1 - weight) / weight)^2` times 11 mm.
        weight: f64 = 1.0, SHARE;
        /// Multiplies `weight`, vertex by vertex.
        paint: Option<Paint> = None;
        /// A vertex is free within this distance of its place. Only on cloth can it be painted.
        slack: Painted<f64> = 0.0.into(), Rule::new(LENGTH, 0.0, 1e4);
        /// Its path. It turns about the middle of the box round its vertices.
        motion: Motion = Motion::default();
        /// A collider that carries it. If left out, the `animation` of its own mesh does, if that is given. Any `motion` is
        /// added to that.
        follow: Option<Follow> = None;
        /// When it lets go.
        release: f64 = f64::INFINITY, ANY_MOMENT.or_infinite();
    }
}

table! {
    /// What carries a pin.
    pub struct Follow as "follow" requires(collider) {
        /// The collider's name.
        collider: String = String::new();
        /// A bone or node of its file. Without one, each vertex sticks to the nearest point of its surface, at
        /// the distance that it starts from it.
        bone: Option<String> = None;
    }
}

impl Pin {
    pub(crate) fn has_slack(&self) -> bool {
        self.slack.values().any(|slack| slack > 0.0)
    }

    /// Whether the animation of the `body` of this name carries it.
    pub(crate) fn follows_own_animation(&self, body: &str) -> bool {
        self.follow == Some(Follow::own_animation(body))
    }

    /// Reads a table of its keys, which cannot name a file.
    ///
    /// # Errors
    /// An unknown key, or a value of the wrong kind or unit.
    #[doc(hidden)]
    pub fn from_value(value: &Value) -> Result<Self, SceneError> {
        Self::read(value, &Rule::NONE, &mut NoFiles)
    }

    /// Holds `region` still, for good.
    #[must_use]
    pub fn new(region: Region) -> Self {
        Self { region: Some(region), ..Self::default() }
    }
}

impl Follow {
    /// The driver that plays the animation of the `body` of this name. No collider can have its name.
    pub(crate) fn own_animation(body: &str) -> Self {
        Self::surface(format!("{body}+animation"))
    }

    /// Sticks to the surface of the collider of this name.
    pub fn surface(collider: impl Into<String>) -> Self {
        Self { collider: collider.into(), bone: None }
    }

    /// Follows a bone of the collider of this name.
    pub fn bone(collider: impl Into<String>, bone: impl Into<String>) -> Self {
        Self { collider: collider.into(), bone: Some(bone.into()) }
    }
}
