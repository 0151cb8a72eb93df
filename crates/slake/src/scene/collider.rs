//! The `[[collider]]` table.

use glam::DVec3;

use super::{Animation, Color, FRICTION, Fill, MeshShape, Motion, PLACE, Painted, SCALE, Shape, TURN};
use crate::schema::units::LENGTH;
use crate::schema::{SceneError, table};

table! {
    /// An obstacle, which nothing can push.
    pub struct Collider as "collider" requires(shape) {
        /// Optional, and unique if given.
        name: Option<String> = None;
        /// Any shape. A mesh may be open or closed, and plays its animation if it has one.
        shape: Shape = Shape::Plane;
        /// Applied first.
        scale: f64 = 1.0, SCALE;
        /// Applied second: about the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Applied last.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// Coulomb coefficient. A contact uses the geometric mean of its two sides. Only on a mesh can it be painted.
        friction: Painted<f64> = 0.5.into(), FRICTION;
        /// Moves a mesh's surface outward by so much, as contact sees it. Below 0 it makes room, as under an arm.
        offset: Option<Painted<f64>> = None, Rule::new(LENGTH, -1.0, 1.0);
        /// Its path. It turns about `position`.
        motion: Motion = Motion::default();
        /// Meshes only: a [program](programs.md#posing-a-collider) gives it its poses, by vertices or by bones. Until
        /// then it holds its file's first.
        posed: bool = false;
        /// With `false`, nothing meets it, it is not drawn, and it only carries the pins that follow it.
        collide: bool = true;
        /// Makes a closed mesh a container, such as a room or a drum. Otherwise it is solid, and what is inside it is
        /// led out.
        hollow: bool = false;
        /// What a bucket, or the hollow of a mesh, holds at the start.
        fill: Option<Fill> = None;
        /// Whether it is written to the bake, under its `name`. A plane is written as a square of 100 m.
        write: bool = false;
        /// In the preview and the bake. It replaces the mesh's materials.
        color: Option<Color> = None;
    }
}

impl Collider {
    /// A still obstacle of this shape, at the origin.
    #[must_use]
    pub fn new(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }

    /// Whether it is only a wall, and no solid.
    pub(crate) fn is_hollow(&self) -> bool {
        self.hollow || matches!(self.shape, Shape::Bucket(_) | Shape::Mop(_))
    }

    /// Whether it collides, and keys, an animation in its file or a program may move it.
    pub(crate) fn may_strike(&self) -> bool {
        let plays = |it: &MeshShape| it.file.animation.is_some() && it.animation != Some(Animation::Still);
        self.collide
            && (!self.motion.keys.is_empty() || self.posed || matches!(&self.shape, Shape::Mesh(mesh) if plays(mesh)))
    }

    /// Refuses a `fill` that it has no room for.
    pub(super) fn check_fill(&self) -> Result<(), SceneError> {
        let Some(fill) = &self.fill else { return Ok(()) };
        let bucket = match (&self.shape, self.collide) {
            (Shape::Bucket(bucket), true) => bucket,
            (Shape::Mesh(_), true) => return Ok(()),
            _ => {
                let error = SceneError::new("only a `shape.bucket` or a mesh that collides can start filled");
                return Err(error.within("fill"));
            }
        };
        let room = std::f64::consts::PI * bucket.radius.powi(2) * bucket.height * self.scale.powi(3);
        let error = || SceneError::new(format!("this bucket holds only {:.3} l", 1e3 * room));
        if fill.volume > room { Err(error().within("volume").within("fill")) } else { Ok(()) }
    }

    /// In linear RGB.
    pub(crate) fn shown_color(&self) -> glam::Vec3 {
        let plain = if self.shape == Shape::Plane { [0.8, 0.79, 0.77] } else { [0.62, 0.64, 0.68] };
        self.color.unwrap_or(Color(plain)).linear()
    }
}
