//! The `[[seam]]` and `[[attach]]` tables.

use super::Region;
use crate::schema::table;
use crate::schema::units::{FORCE, TENSION, TIME};

table! {
    /// Draws two borders together, and holds them as far apart as the cloth is thick. The seam is a hinge. Borders of
    /// unequal length are gathered evenly.
    pub struct Seam as "seam" requires(from, to) {
        /// One border.
        from: Border = Border::default();
        /// The other, of the same cloth or another. Its ends go to the nearer ends of the first.
        to: Border = Border::default();
        /// When the sewing starts; below zero is within `world.preroll`. If left out, it starts at once.
        time: Option<f64> = None, Rule::new(TIME, -1e6, 1e6);
        /// How long the borders take to meet.
        duration: f64 = 0.5, Rule::new(TIME, 1e-3, 1e6);
        /// The tension across it at which it rips, stitch by stitch; `inf` for never.
        strength: f64 = f64::INFINITY, Rule::new(TENSION, 1e-3, 1e12).or_infinite();
    }
}

table! {
    /// One unbroken stretch of a cloth's border, open or in a loop.
    pub struct Border as "border" requires(cloth, region) {
        /// The cloth's name.
        cloth: String = String::new();
        /// The edges of its border that have both ends in this are sewn.
        region: Region = Region::Vertices(Vec::new());
    }
}

table! {
    /// Ties each vertex of a body to the point of another that is nearest at the start. Each pulls on the other. A vertex
    /// that touches stays in its place, and one that is further off hangs as by a thread.
    pub struct Attach as "attach" requires(body, to) {
        /// The name of a cloth, a rod or a soft body.
        body: String = String::new();
        /// The part of it that is tied. All of it, if left out.
        region: Option<Region> = None;
        /// The name of any other body. Clay bears the pull, and is not moved by it.
        to: String = String::new();
        /// The pull that it bears if all its vertices share that evenly. Each lets go at its part; `inf` for never.
        strength: f64 = f64::INFINITY, Rule::new(FORCE, 1e-6, 1e12).or_infinite();
    }
}

impl Attach {
    /// Ties all of the `body` of one name `to` that of another, for good.
    pub fn new(body: impl Into<String>, to: impl Into<String>) -> Self {
        Self { body: body.into(), to: to.into(), ..Self::default() }
    }
}

impl Seam {
    /// Sews two borders in the first half second, for good.
    #[must_use]
    pub fn new(from: Border, to: Border) -> Self {
        Self { from, to, ..Self::default() }
    }
}

impl Border {
    /// The border of the cloth of this name within `region`.
    pub fn new(cloth: impl Into<String>, region: Region) -> Self {
        Self { cloth: cloth.into(), region }
    }
}
