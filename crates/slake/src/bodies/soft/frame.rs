//! A body's own frame: the rigid placement of its rest shape that fits it best.
//!
//! The fit is by least squares, weighted by mass (Müller, Heidelberger, Teschner and Gross 2005, *Meshless deformations
//! based on shape matching*). Springs of one frequency towards that shape then add up to no force and no torque, or a
//! better fit would exist.

use glam::{DMat3, DQuat, DVec3};

use super::SoftBody;
use crate::compute::best_rotation;

#[derive(Clone, Copy, Debug)]
pub(super) struct RigidFit {
    /// The centre of mass, in m.
    pub centre: DVec3,
    /// From the body's own axes to the world's.
    pub rotation: DQuat,
}

impl SoftBody {
    /// From the centre of mass to a control point at rest, in m along the body's own axes.
    pub(super) fn arm(&self, control: u32) -> DVec3 {
        self.lattice.grid.point(self.lattice.points[control as usize]) - self.rest_centre
    }

    /// Measured from its origin.
    pub(super) fn frame(&self) -> RigidFit {
        let (mut total, mut moment, mut covariance) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for (control, &mass) in self.controls().zip(&self.masses) {
            let (arm, weighted) = (self.arm(control), self.particle(control).exact_position() * mass);
            total += mass;
            moment += weighted;
            covariance += DMat3::from_cols(weighted * arm.x, weighted * arm.y, weighted * arm.z);
        }
        RigidFit { centre: moment / total, rotation: best_rotation(covariance, self.rotation) }
    }
}

impl RigidFit {
    /// Where a control point with this `arm` would be if the body were rigid.
    pub fn ideal(&self, arm: DVec3) -> DVec3 {
        self.centre + self.rotation * arm
    }
}
