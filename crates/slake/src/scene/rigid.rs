//! The `[[rigid]]` table.

use glam::DVec3;

use super::{
    ANY_MOMENT, Color, Cuboid, FRICTION, Fill, LIVE, Motion, PLACE, SCALE, SHARE, Shape, TURN, Texture, VELOCITY,
};
use crate::schema::table;
use crate::schema::units::{ANGULAR_SPEED, DENSITY, MASS};

table! {
    /// A solid that keeps its shape, and pushes back on all that pushes it.
    pub struct Rigid as "rigid" requires(name, shape) {
        /// Unique; names the outputs.
        name: String = String::new();
        /// A box, a sphere, a capsule, a bucket or a mesh. A mesh may be concave, and have holes and overlaps.
        shape: Shape = Shape::Cuboid(Cuboid::default());
        /// Applied first.
        scale: f64 = 1.0, SCALE;
        /// Applied second: about the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Applied last.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// Of its centre of mass, at its `release`. It is added to that of any `motion`.
        velocity: DVec3 = DVec3::ZERO, VELOCITY;
        /// The same, of how fast it turns about the fixed X, Y and Z axes.
        spin: DVec3 = DVec3::ZERO, Rule::new(ANGULAR_SPEED, -1e5, 1e5);
        /// Mass per volume. 1000 if neither this nor `mass` is given.
        density: Option<f64> = None, Rule::new(DENSITY, 0.1, 1e5);
        /// In place of `density`. A shape with no inside, such as a bucket, needs it.
        mass: Option<f64> = None, Rule::new(MASS, 1e-9, 1e9);
        /// Coulomb coefficient. A contact uses the geometric mean of its two sides.
        friction: f64 = 0.5, FRICTION.live();
        /// The share of its speed with which it comes back off a collider or a rigid body. A contact uses the greater of
        /// its two sides.
        bounce: f64 = 0.0, SHARE.live();
        /// Its path until its `release`. It turns about `position`.
        motion: Motion = Motion::default();
        /// Until then, nothing can push it off its path. If left out, that is when its `motion` ends, or else at once.
        release: Option<f64> = None, ANY_MOMENT.or_infinite().live();
        /// Writes the mesh file's own vertices, order and polygons. Otherwise the mesh is repaired.
        keep_topology: bool = false;
        /// What a bucket, or the hollow of a mesh, holds at the start.
        fill: Option<Fill> = None;
        /// The names of the bodies and colliders that it passes through.
        ignore: Vec<String> = Vec::new();
        /// In place of the mesh's own materials. With `texture`, it tints that.
        color: Option<Color> = None, LIVE;
        /// In place of the mesh's own materials. It needs UVs.
        texture: Option<Texture> = None, LIVE;
    }
}

impl Rigid {
    /// One of this shape at the origin, as dense as water.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self { name: name.into(), shape, ..Self::default() }
    }

    /// When it is let go, in s.
    pub(crate) fn released(&self) -> f64 {
        self.release.or(self.motion.keys.last().map(|key| key.time)).unwrap_or(f64::NEG_INFINITY)
    }
}
