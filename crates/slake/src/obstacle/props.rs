//! The colliders as contact's partner, and as what pins can be mounted on.

use glam::{DMat3, DVec3, Vec3A};
use slake_geometry::TriangleTree;

use super::playback::Blend;
use super::{ContactMaterial, Obstacle};
use crate::contact::{Collidable, CollisionMesh, Motion, VertexProperties, Wall};
use crate::scene::{Collider, Follow, Pose};
use crate::schema::{SceneError, Within};

/// All colliders over a span of time that their playbacks cover.
pub(crate) struct Colliders<'a> {
    pub obstacles: &'a [Obstacle],
    colliders: &'a [Collider],
    /// In s.
    times: [f64; 2],
    /// Each one's pose at both times.
    poses: Vec<[Pose; 2]>,
}

/// The part of a collider that a pin follows.
#[derive(Clone, Copy, Debug)]
enum MountPoint {
    Whole,
    Bone(usize),
    /// A triangle's vertices, and their shares in a point of it.
    ContactMaterial([u32; 3], DVec3),
}

/// Where a pin is fixed to a collider.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mount {
    collider: usize,
    point_on: MountPoint,
    /// From world space at the start to the seat's coordinates.
    inward: Pose,
}

impl Obstacle {
    fn blend(&self, time: f64) -> Option<Blend<'_>> {
        self.playback.as_ref().map(|playback| playback.blend(time))
    }
}

impl<'a> Colliders<'a> {
    pub fn new(obstacles: &'a [Obstacle], colliders: &'a [Collider], times: [f64; 2]) -> Self {
        let poses = obstacles.iter().zip(colliders).map(|(it, collider)| times.map(|time| it.pose(collider, time)));
        Self { obstacles, colliders, times, poses: poses.collect() }
    }

    fn frame(&self, collider: usize, point_on: MountPoint, time: f64) -> Pose {
        let obstacle = &self.obstacles[collider];
        let pose = obstacle.pose(&self.colliders[collider], time);
        match (point_on, &obstacle.playback) {
            (MountPoint::Bone(bone), Some(playback)) => pose * playback.animated.bone_pose(bone, time.max(0.0)),
            (MountPoint::ContactMaterial(vertices, shares), Some(playback)) => {
                let [a, b, c] = vertices.map(|vertex| playback.blend(time).at(vertex));
                let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
                let along = (b - a).reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
                let axes = DMat3::from_cols(along, normal.cross(along), normal);
                pose * Pose::from_mat3_translation(axes, a * shares.x + b * shares.y + c * shares.z)
            }
            _ => pose,
        }
    }

    /// The mounts for a pin that holds `points`, given in world space at the start: one for all, or one for each.
    pub fn mounts(&self, follow: &Follow, points: &[DVec3]) -> Result<Vec<Mount>, SceneError> {
        let names = || self.colliders.iter().map(|collider| collider.name.as_deref());
        let unknown = || SceneError::unknown("collider", &follow.collider, &names().flatten().collect::<Vec<_>>());
        let collider =
            names().position(|name| name == Some(&follow.collider)).ok_or_else(unknown).within("collider")?;
        let Obstacle { playback, shell, start, .. } = &self.obstacles[collider];
        let seats = match (&follow.bone, playback) {
            (Some(bone), Some(playback)) => vec![MountPoint::Bone(playback.animated.bone(bone).within("bone")?)],
            (Some(_), None) => {
                let error = SceneError::new(format!("`{}` has no bones", follow.collider));
                return Err(error.with_help("leave `bone` out to stick to its surface").within("bone"));
            }
            (None, Some(playback)) if playback.animated.moves() => {
                let (tree, inward) = (TriangleTree::new(&shell.rest, &shell.triangles), start.inverse());
                let in_file = |triangle: u32| shell.triangles[triangle as usize].map(|it| shell.source[it as usize]);
                let nearest = points.iter().map(|&point| tree.nearest(inward.transform_point3(point)));
                nearest
                    .map(|it| {
                        it.map_or(MountPoint::Whole, |it| MountPoint::ContactMaterial(in_file(it.triangle), it.weights))
                    })
                    .collect()
            }
            (None, _) => vec![MountPoint::Whole],
        };
        Ok(seats
            .into_iter()
            .map(|point_on| Mount { collider, point_on, inward: self.frame(collider, point_on, 0.0).inverse() })
            .collect())
    }

    /// How a mount has been carried since the start, by `time` in s.
    pub fn carry(&self, mount: &Mount, time: f64) -> Pose {
        self.frame(mount.collider, mount.point_on, time) * mount.inward
    }
}

impl Collidable for Colliders<'_> {
    fn count(&self) -> usize {
        self.obstacles.len()
    }

    fn outline(&self, index: usize) -> CollisionMesh<'_> {
        let Obstacle { shell, playback, .. } = &self.obstacles[index];
        let moves =
            !self.colliders[index].motion.keys.is_empty() || playback.as_ref().is_some_and(|it| it.animated.moves());
        CollisionMesh { role: shell.role, triangles: &shell.triangles, rest: &shell.rest, parents: &[], moves }
    }

    fn properties(&self, index: usize, _: u32) -> VertexProperties {
        let radius = self.obstacles[index].solid.map_or(0.0, |solid| solid.radius);
        let friction = self.colliders[index].friction.at(self.times[0]).sqrt() as f32;
        VertexProperties { skin: ContactMaterial { radius, friction, adhesion: 0.0 }, inverse_mass: 0.0 }
    }

    fn read(&self, index: usize, vertices: &[u32], motions: &mut [Motion]) {
        let (obstacle, rate) = (&self.obstacles[index], (self.times[1] - self.times[0]).recip());
        let (blends, shell) = (self.times.map(|time| obstacle.blend(time)), &obstacle.shell);
        for (&vertex, motion) in vertices.iter().zip(motions) {
            let [from, to] = [0, 1].map(|end| {
                let own = blends[end].map_or(shell.rest[vertex as usize], |it| it.at(shell.source[vertex as usize]));
                self.poses[index][end].transform_point3(own)
            });
            *motion = Motion { position: from, velocity: ((to - from) * rate).as_vec3a() };
        }
    }

    fn kick(&mut self, _: usize, _: &[u32], _: &[Vec3A]) {
        unreachable!("nothing pushes a collider");
    }

    fn shift(&mut self, _: usize, _: u32, _: DVec3) {
        unreachable!("nothing pushes a collider");
    }

    fn walls(&self, point: DVec3, reach: f32, walls: &mut Vec<Wall>) {
        let span = self.times[1] - self.times[0];
        for (index, (obstacle, [from, to])) in self.obstacles.iter().zip(&self.poses).enumerate() {
            let Some(solid) = obstacle.solid else { continue };
            let own = from.matrix3.transpose() * (point - from.translation);
            let ((distance, normal), step) = (solid.distance(own.as_vec3a()), to.transform_point3(own) - point);
            if distance < reach + step.length() as f32 {
                let (normal, velocity) = ((from.matrix3 * normal.as_dvec3()).as_vec3a(), (step / span).as_vec3a());
                walls.push(Wall {
                    index,
                    normal,
                    distance,
                    velocity,
                    friction: self.properties(index, 0).skin.friction,
                });
            }
        }
    }
}
