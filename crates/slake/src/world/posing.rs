//! Colliders that a program poses in every step.

use glam::{DAffine3, DVec3};
use slake_geometry::animation::Bone;

use super::World;
use super::commands::FASTEST_DRAG;
use super::placing::check_each;
use crate::colliders::Posture;
use crate::scene::PLACE;
use crate::schema::{SceneError, Within};

/// Refuses `next` vertices, in world space, that a collider in this `pose` cannot reach from its own in a frame.
fn check_pose(pose: DAffine3, [now, next]: [&[DVec3]; 2], fps: f64) -> Result<(), SceneError> {
    check_each(next, now.len(), &PLACE)?;
    let ways = now.iter().zip(next).map(|(&now, next)| pose.transform_point3(now).distance(*next));
    match ways.enumerate().find(|&(_, way)| way > FASTEST_DRAG / fps) {
        Some((vertex, way)) => {
            let cause = format!("vertex {vertex} cannot go {way:.1} m in one step, at up to {FASTEST_DRAG} m/s");
            Err(SceneError::new(cause).with_help("check the unit, or `teleport` it"))
        }
        None => Ok(()),
    }
}

impl World {
    /// The index of the collider of this `name`, which is posed.
    pub(super) fn find_posed(&self, name: &str) -> Result<usize, SceneError> {
        let index = self.scene.find_surface(name)?.checked_sub(self.bodies.len());
        let error = || {
            SceneError::new(format!("`{name}` is no collider that is posed"))
                .with_help("give a collider a `shape.mesh` and `posed = true`")
        };
        index.filter(|&index| self.colliders[index].posture().is_some()).ok_or_else(error)
    }

    fn posture(&self, index: usize) -> &Posture {
        self.colliders[index].posture().expect("it is posed")
    }

    /// Takes the vertices of a `collider` that is `posed` to these places over the next step. They are in m, in world
    /// space, in the order of its mesh.
    ///
    /// # Errors
    /// If there is no such collider, their number differs, or one is out of range or would take more than 1,000 m/s.
    pub fn pose(&mut self, collider: &str, vertices: &[DVec3]) -> Result<(), SceneError> {
        let index = self.find_posed(collider)?;
        let (pose, now) = (self.colliders[index].pose(self.time()), &self.posture(index).now().vertices);
        check_pose(pose, [now, vertices], self.scene.world.fps).within("vertices")?;
        self.colliders[index].posture_mut().into_iter().for_each(|posture| posture.set_vertices(vertices));
        Ok(())
    }

    /// The bones of a `collider` that is `posed`, as they stand now in world space. Parents come before their children.
    ///
    /// # Errors
    /// If there is no such collider.
    pub fn bones(&self, collider: &str) -> Result<Vec<Bone>, SceneError> {
        let index = self.find_posed(collider)?;
        Ok(self.posture(index).bones(self.colliders[index].pose(self.time())))
    }

    /// Takes each of those [bones](Self::bones) to one of these `poses` in world space over the next step, with the
    /// skin.
    ///
    /// # Errors
    /// As for [`pose`](Self::pose). Also if it has no bones, or a pose is flat or mirrored.
    pub fn pose_bones(&mut self, collider: &str, poses: &[DAffine3]) -> Result<(), SceneError> {
        let index = self.find_posed(collider)?;
        let count = self.posture(index).now().bones.len();
        if count == 0 {
            return Err(SceneError::new(format!("`{collider}` has no bones")).with_help("`pose` its vertices"));
        } else if poses.len() != count {
            return Err(SceneError::new(format!("expected {count}, one for each bone, found {}", poses.len())))
                .within("poses");
        } else if let Some(bone) = poses.iter().position(|it| !(it.is_finite() && it.matrix3.determinant() > 1e-12)) {
            return Err(SceneError::new("this is flat, mirrored or not finite").within(bone).within("poses"));
        }
        let (pose, fps) = (self.colliders[index].pose(self.time()), self.scene.world.fps);
        let posture = self.colliders[index].posture_mut().expect("it is posed");
        posture.set_bones(poses, |vertices| check_pose(pose, vertices, fps)).within("poses")
    }
}
