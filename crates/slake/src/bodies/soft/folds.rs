//! Decides, once a frame, whether a body is to meet itself.
//!
//! It need not while all of its skin faces away from one point, as that of a convex body does until it folds. And it
//! must not just after it has parted, while its new faces still lie in each other, or while it glides back
//! from being inside out.

use glam::Vec3A;

use super::SoftBody;
use super::collision_skin::{Control, gather};
use crate::compute::ScratchVec;

/// A skin may fold once the cone from its middle to any triangle has shrunk to this share of its volume.
const LEAST_CONE: f32 = 0.3;

/// For each triangle, six times the volume of the cone from the mean of the `points` to it.
fn cones(points: &[Vec3A], triangles: &[[u32; 3]]) -> ScratchVec<f32> {
    let middle = points.iter().sum::<Vec3A>() / points.len() as f32;
    let corners = triangles.iter().map(|corners| corners.map(|corner| points[corner as usize] - middle));
    corners.map(|[a, b, c]| a.dot(b.cross(c))).collect()
}

impl SoftBody {
    /// Where the lattice alone takes a point of the collision skin.
    #[inline]
    pub(super) fn carried(&self, point: usize) -> Control {
        gather(self.collision.terms(point), |control| Control::fetch(&self.patches, self.homes[control]))
    }

    /// Call as a frame begins.
    pub(super) fn look_for_folds(&mut self) {
        if !self.self_collision {
            return;
        }
        let at_rest: ScratchVec<_> =
            self.collision.rest.iter().map(|point| (point - self.rest_centre).as_vec3a()).collect();
        let now: ScratchVec<_> = (0..at_rest.len()).map(|point| self.carried(point).position).collect();
        let [at_rest, now] = [at_rest, now].map(|points| cones(&points, &self.collision.triangles));
        self.respite = self.respite.saturating_sub(1);
        self.folds =
            self.respite == 0 && at_rest.iter().zip(now).any(|(&then, now)| then <= 0.0 || now < LEAST_CONE * then);
    }
}
