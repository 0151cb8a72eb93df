//! Decides, once a frame, whether a body is to meet itself.
//!
//! It need not while all of its skin faces away from one point, as that of a convex body does until it folds. And it
//! must not while it is *mangled*: crushed so hard that parts have been forced through each other. Those have to pass
//! back, and contact would hold them on the wrong side.

use glam::Vec3A;

use super::SoftBody;
use super::collision_skin::{Control, gather};

/// A skin may fold once the cone from its middle to any triangle has shrunk to this share of its volume.
const LEAST_CONE: f32 = 0.3;
/// A body is mangled if more than this share of its cells is crushed.
const MOST_CRUSHED: f32 = 0.005;
/// So is one that has lost more than this many times μ / λ of its volume, within `LOSSES`.
const LOSS_BY_GIVE: f64 = 4.0;
const LOSSES: [f64; 2] = [0.08, 0.3];
/// For how long it then gets to spring back, in s.
const RESPITE: f64 = 0.3;

/// For each triangle, six times the volume of the cone from the mean of the `points` to it.
fn cones(points: &[Vec3A], triangles: &[[u32; 3]]) -> Vec<f32> {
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
    pub(super) fn look_for_folds(&mut self, fps: f64) {
        if !self.self_collision {
            return;
        }
        let at_rest: Vec<_> = self.collision.rest.iter().map(|point| (point - self.rest_centre).as_vec3a()).collect();
        let now: Vec<_> = (0..at_rest.len()).map(|point| self.carried(point).position).collect();
        let [at_rest, now] = [at_rest, now].map(|points| cones(&points, &self.collision.triangles));
        let most_lost = (LOSS_BY_GIVE / self.rest_frequency.firmness()).clamp(LOSSES[0], LOSSES[1]) as f32;
        let crushed: f32 = self.patches.iter().map(|patch| patch.crushed).sum();
        let is_mangled = now.iter().sum::<f32>() < (1.0 - most_lost) * at_rest.iter().sum::<f32>()
            || crushed > MOST_CRUSHED * self.lattice.cells.len() as f32;
        self.respite = if is_mangled { (RESPITE * fps).ceil() as u32 } else { self.respite.saturating_sub(1) };
        self.folds =
            self.respite == 0 && at_rest.iter().zip(now).any(|(&then, now)| then <= 0.0 || now < LEAST_CONE * then);
    }
}
