//! Where a pin that follows a collider is fixed to it.

use glam::{DMat3, DVec3};
use slake_geometry::TriangleTree;

use super::PlacedCollider;
use super::deformation::Deformation;
use super::posture::Keyframe;
use super::smoothing::{Blend, smooth};
use crate::scene::{Follow, Pose};
use crate::schema::{SceneError, Within};

/// An animation is tried out at so many moments.
const MOMENTS: u32 = 48;

/// The part of a collider that a pin follows.
#[derive(Clone, Copy, Debug)]
enum MountPoint {
    Whole,
    Bone(usize),
    /// A triangle's vertices, and their shares in a point of it.
    Triangle([u32; 3], DVec3),
}

/// Where a pin is fixed to a collider.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mount {
    pub collider: usize,
    point_on: MountPoint,
    /// From world space, when the pin was fixed, to that part's coordinates.
    inward: Pose,
}

/// What a pin follows: some mounts, and one blend of those for all its points, or one for each.
pub(crate) struct Mounting {
    pub mounts: Vec<Mount>,
    pub blends: Vec<Blend>,
}

/// How the colliders stood when a pin was fixed.
#[derive(Clone, Copy)]
pub(crate) struct Earlier<'a> {
    /// In s.
    pub time: f64,
    /// Of each, unless its table still says.
    pub poses: &'a [Pose],
    /// By their names, of those that a program had posed.
    pub postures: &'a [(String, Keyframe)],
}

/// The coordinates that a triangle carries along, at the point in which its corners have these `shares`.
pub(crate) fn frame_on_triangle([a, b, c]: [DVec3; 3], shares: DVec3) -> Pose {
    let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
    let along = (b - a).reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
    let axes = DMat3::from_cols(along, normal.cross(along), normal);
    Pose::from_mat3_translation(axes, a * shares.x + b * shares.y + c * shares.z)
}

impl PlacedCollider {
    /// That of a part of it at `time`, when the whole has this `pose`.
    fn frame(&self, point_on: MountPoint, pose: Pose, time: f64) -> Pose {
        match (point_on, &self.poses) {
            (MountPoint::Bone(bone), Some(poses)) => pose * poses.bone_pose(bone, time),
            (MountPoint::Triangle(vertices, shares), Some(poses)) => {
                pose * frame_on_triangle(vertices.map(|vertex| poses.blend(time).at(vertex)), shares)
            }
            _ => pose,
        }
    }
}

impl Mounting {
    /// For a pin that holds `points`, given in world space at some earlier moment. It must not strain the `edges`
    /// between those.
    pub fn new(
        colliders: &[PlacedCollider],
        follow: &Follow,
        (points, edges): (&[DVec3], &[[usize; 2]]),
        Earlier { time, poses: placed, postures }: Earlier,
    ) -> Result<Self, SceneError> {
        let names = || colliders.iter().map(PlacedCollider::name);
        let unknown = || SceneError::unknown("collider", &follow.collider, &names().flatten().collect::<Vec<_>>());
        let collider =
            names().position(|name| name == Some(&follow.collider)).ok_or_else(unknown).within("collider")?;
        let followed @ PlacedCollider { poses, mesh, .. } = &colliders[collider];
        let (pose, mut in_file) = (placed.get(collider).copied().unwrap_or_else(|| followed.pose(time)), Vec::new());
        let (animated, noted) =
            (poses.as_ref().and_then(Deformation::animated), postures.iter().find(|it| it.0 == follow.collider));
        let posture = followed.posture().map(|posture| {
            let fits = |key: &&Keyframe| {
                (key.vertices.len(), key.bones.len()) == (posture.first().vertices.len(), posture.first().bones.len())
            };
            noted.map(|it| &it.1).filter(fits).unwrap_or(posture.first())
        });
        match (posture, animated) {
            (Some(posture), _) => in_file.clone_from(&posture.vertices),
            (None, animated) => animated.iter().for_each(|animated| animated.place(time, &mut in_file)),
        }
        let parts = match (&follow.bone, poses) {
            (Some(bone), _) => {
                let error = SceneError::new(format!("`{}` has no bones", follow.collider));
                let animated = animated.ok_or(error.with_help("leave `bone` out to stick to its surface"));
                vec![MountPoint::Bone(animated.and_then(|it| it.bone(bone)).within("bone")?)]
            }
            (None, Some(poses)) if poses.moves() => {
                let posed: Vec<DVec3> = mesh.source.iter().map(|&vertex| in_file[vertex as usize]).collect();
                let (tree, inward) = (TriangleTree::new(&posed, &mesh.triangles), pose.inverse());
                let corners = |triangle: u32| mesh.triangles[triangle as usize].map(|it| mesh.source[it as usize]);
                let nearest = points.iter().map(|&point| tree.nearest(inward.transform_point3(point)));
                let part = |it: slake_geometry::Nearest| MountPoint::Triangle(corners(it.triangle), it.weights);
                nearest.map(|it| it.map_or(MountPoint::Whole, part)).collect()
            }
            (None, _) => vec![MountPoint::Whole],
        };
        let frame = |point_on| match (point_on, animated) {
            (MountPoint::Bone(bone), Some(animated)) => {
                pose * posture.map_or_else(|| animated.bone_pose(bone, time), |posture| posture.bones[bone])
            }
            (MountPoint::Triangle(corners, shares), _) => {
                pose * frame_on_triangle(corners.map(|vertex| in_file[vertex as usize]), shares)
            }
            _ => pose,
        };
        let mount = |point_on| Mount { collider, point_on, inward: frame(point_on).inverse() };
        let mounts: Vec<Mount> = parts.into_iter().map(mount).collect();
        let motions = |vertices: Vec<DVec3>| {
            let motion = |mount: &Mount| match mount.point_on {
                MountPoint::Triangle(corners, shares) => {
                    frame_on_triangle(corners.map(|vertex| vertices[vertex as usize]), shares) * mount.inward
                }
                _ => mount.inward,
            };
            mounts.iter().map(motion).collect()
        };
        let moments = || animated.iter().flat_map(|animated| animated.samples(MOMENTS)).map(motions).collect();
        let blends = if mounts.len() == 1 { vec![vec![(0, 1.0)]] } else { smooth(points, edges, moments) };
        Ok(Self { mounts, blends })
    }
}

impl Mount {
    /// How it has been carried since it was fixed, by `time` in s.
    pub fn carried(&self, colliders: &[PlacedCollider], time: f64) -> Pose {
        let collider = &colliders[self.collider];
        collider.frame(self.point_on, collider.pose(time), time) * self.inward
    }
}
