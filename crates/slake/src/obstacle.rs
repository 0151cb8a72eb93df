//! Colliders. The built-in shapes repel particles by themselves, as `probe` explains; meshes are left to
//! [`contact`](crate::contact).

mod playback;
mod probe;
mod props;
mod shell;
mod sweep;

use glam::{DVec3, Vec3A};
use playback::PoseCache;
use probe::RoundedBox;
pub(crate) use probe::{ContactMaterial, LocalShape};
pub(crate) use props::{Colliders, Mount};
use shell::Shell;
use slake_geometry::{Ground, Mesh, Surface};
pub(crate) use sweep::MovingShape;

use crate::input::{AnimatedMesh, shape_mesh};
use crate::scene::{Collider, Pose, Settings, Shape, turn};
use crate::schema::{SceneError, Within};

/// A collider in a world.
pub(crate) struct Obstacle {
    /// `None` for a mesh.
    solid: Option<RoundedBox>,
    /// What it looks like, in its own coordinates; `None` for a plane.
    look: Option<Mesh>,
    shell: Shell,
    /// For a mesh that its file poses.
    playback: Option<PoseCache>,
    start: Pose,
}

impl Obstacle {
    pub fn new(collider: &Collider, world: &Settings, warn: &mut dyn FnMut(SceneError)) -> Result<Self, SceneError> {
        let centred = |size: DVec3, radius: f64| {
            let high = (size * collider.scale / 2.0).as_vec3a();
            Some(RoundedBox { low: -high, high, radius: (radius * collider.scale) as f32 })
        };
        let mut drawn = collider.shape.clone();
        let solid = match &mut drawn {
            Shape::Plane => {
                Some(RoundedBox { low: Vec3A::NEG_INFINITY, high: Vec3A::INFINITY.with_y(0.0), radius: 0.0 })
            }
            Shape::Sphere(ball) => centred(DVec3::ZERO, ball.radius),
            Shape::Capsule(rod) => centred(DVec3::Y * rod.length, rod.radius),
            Shape::Cuboid(cuboid) => centred(cuboid.size, 0.0),
            Shape::Sheet(sheet) => {
                // It never bends, so one cell shows it as well as any number.
                sheet.cells = [1, 1];
                centred(DVec3::new(sheet.size[0], 0.0, sheet.size[1]), 0.0)
            }
            Shape::Mesh(_) | Shape::Mop(_) | Shape::Bucket(_) => None,
        };
        let start = Pose::from_rotation_translation(turn(collider.rotation), collider.position);
        let mut look = shape_mesh(&drawn, collider.scale).within("shape")?;
        let animated =
            AnimatedMesh::new(&drawn, collider.scale, world.fps, &mut |warning| warn(warning.within("shape")))
                .within("shape")?;
        let shell = match (solid, &mut look) {
            (Some(_), _) if collider.hollow => {
                return Err(SceneError::new("only a mesh can be hollow").within("hollow"));
            }
            (Some(solid), _) => Shell::core(solid),
            (None, mesh) => {
                let mesh = mesh.get_or_insert_default();
                animated.iter().for_each(|animated| animated.place(0.0, &mut mesh.positions));
                Shell::of_mesh(mesh, animated.as_ref(), world.duration, collider.hollow)
            }
        };
        if solid.is_none() && shell.triangles.is_empty() {
            return Err(SceneError::new("none of this mesh's triangles has any area").within("shape"));
        }
        Ok(Self { solid, look, shell, playback: animated.map(|animated| PoseCache::new(animated, world)), start })
    }

    /// Makes ready for all moments between two times, in s.
    pub fn cover(&mut self, times: [f64; 2]) {
        self.playback.iter_mut().for_each(|playback| playback.cover(times));
    }

    /// Those of `points`, in world space, that lie inside it at the start, if it is a built-in shape.
    pub fn inside_at_start(&self, points: impl Iterator<Item = DVec3>) -> Vec<DVec3> {
        /// In m: what a point that is meant to lie on the surface may be off by.
        const ROUNDING: f32 = 1e-4;
        let (Some(solid), inward) = (self.solid, self.start.inverse()) else { return Vec::new() };
        points.filter(|&point| solid.distance(inward.transform_point3(point).as_vec3a()).0 < -ROUNDING).collect()
    }

    fn pose(&self, collider: &Collider, time: f64) -> Pose {
        collider.motion.pose(self.start, time)
    }

    /// Its move from one time to a later one.
    fn sweep(&self, (index, collider): (usize, &Collider), [start, end]: [f64; 2]) -> MovingShape {
        let friction = collider.friction.at(start).sqrt() as f32;
        MovingShape {
            index,
            jostle: 0.0,
            solid: self.solid,
            from: self.pose(collider, start),
            to: self.pose(collider, end),
            span: end - start,
            friction,
        }
    }

    /// What it looks like at `time`, unless it is a plane.
    pub fn surface(&self, collider: &Collider, time: f64) -> Option<Surface> {
        let (mesh, pose) = (self.look.as_ref()?, self.pose(collider, time));
        let mut positions = mesh.positions.clone();
        self.playback.iter().for_each(|playback| playback.animated.place(time, &mut positions));
        positions.iter_mut().for_each(|point| *point = pose.transform_point3(*point));
        let mut surface = Surface::new(collider.name.clone().unwrap_or_default(), positions, mesh.triangles.clone());
        surface.materials[0].color = collider.shown_color();
        Some(surface)
    }

    /// What it looks like at `time`, if it is a plane.
    pub fn ground(&self, collider: &Collider, time: f64) -> Option<Ground> {
        let (pose, color) = (self.pose(collider, time), collider.shown_color());
        self.look.is_none().then_some(Ground::new(pose.translation, pose.matrix3.y_axis, color))
    }
}

/// Lists the obstacles' moves between two `times`. Where they pinch a particle the last one wins, so planes come last:
/// nothing is pressed through the floor.
pub(crate) fn sweep_all(
    obstacles: &[Obstacle],
    colliders: &[Collider],
    times: [f64; 2],
    sweeps: &mut Vec<MovingShape>,
) {
    let of_kind = |planes| {
        obstacles
            .iter()
            .zip(colliders.iter().enumerate())
            .filter(move |(_, (_, it))| matches!(it.shape, Shape::Plane) == planes)
    };
    sweeps.clear();
    sweeps.extend(of_kind(false).chain(of_kind(true)).map(|(obstacle, collider)| obstacle.sweep(collider, times)));
}
