//! The `[[tool]]` table.

use glam::DVec3;

use super::{Color, LIVE, Motion, PLACE, SCALE, SHARE, Shape, Sphere, TURN};
use crate::schema::table;
use crate::schema::units::{MASS, TENSION};

table! {
    /// Something that [sculpts](clay.md#sculpting) clay. It follows a target on a critically damped spring.
    pub struct Tool as "tool" requires(shape) {
        /// Optional, and unique if given.
        name: Option<String> = None;
        /// Any shape with an inside. Flat clay feels its section, so a ball is a disc.
        shape: Shape = Shape::Sphere(Sphere::default()), LIVE;
        /// Applied first.
        scale: f64 = 1.0, SCALE.live();
        /// Applied second: about the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN.live();
        /// Applied last. Changed while the world runs, it lifts the tool to its new place, past any clay.
        position: DVec3 = DVec3::ZERO, PLACE.live();
        /// The path of its target. It turns about `position`.
        motion: Motion = Motion::default(), LIVE;
        /// Of the spring. A stiffer one lags less.
        stiffness: f64 = 900.0, Rule::new(TENSION, 1e-3, 1e9).live();
        /// With the hand that holds it. A heavier one smooths its path more.
        mass: f64 = 0.25, Rule::new(MASS, 1e-6, 1e6).live();
        /// The share of the clay's strength in shear with which it drags what it slides on. At 1, clay sticks to it.
        friction: f64 = 0.5, SHARE.live();
        /// Whether it is written to the bake, under its `name`.
        write: bool = false;
        /// In the preview and the bake.
        color: Option<Color> = None, LIVE;
    }
}

impl Tool {
    /// A still tool of this shape, at the origin.
    #[must_use]
    pub fn new(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }
}
