//! The six-dimensional vectors of rigid body mechanics, and the stiffness of a body that hangs on springs.
//!
//! A *twist* is a small rigid displacement, and a *wrench* is a force with a torque. Each is given about a reference
//! point, which for a cell is its seed. Lengths are in cells, and angles in radians.

use derive_more::{Add, AddAssign, Mul, Sub, SubAssign};
use glam::{Mat3A, Vec3A, Vec3Swizzles};
use serde::{Deserialize, Serialize};

/// A [`Twist`] or a [`Wrench`]. They share a type because the solver keeps both in one buffer.
#[derive(Clone, Copy, Debug, Default, Add, AddAssign, Sub, SubAssign, Mul, Serialize, Deserialize)]
pub(crate) struct SpatialVector {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

/// A translation, in cells, and a small rotation, in radians.
pub(super) type Twist = SpatialVector;
/// A force and a torque, in units of the stiffest cell's modulus and of cells.
pub(super) type Wrench = SpatialVector;

impl SpatialVector {
    pub const ZERO: Self = Self { linear: Vec3A::ZERO, angular: Vec3A::ZERO };

    /// The displacement that a twist gives to the point at `arm` from its reference point.
    #[inline]
    pub fn at(self, arm: Vec3A) -> Vec3A {
        self.linear + self.angular.cross(arm)
    }

    /// The same twist, about the point at `arm` from its reference point.
    #[inline]
    pub fn twist_about(self, arm: Vec3A) -> Self {
        Self { linear: self.at(arm), angular: self.angular }
    }

    /// The same wrench, about a point from which its own reference point lies at `arm`.
    #[inline]
    pub fn wrench_from(self, arm: Vec3A) -> Self {
        Self { linear: self.linear, angular: self.angular + arm.cross(self.linear) }
    }

    /// The work that a wrench does over a twist.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        (self.linear * other.linear + self.angular * other.angular).element_sum()
    }

    /// Whether the force and the torque add up to more than `limit` along any axis.
    #[inline]
    pub fn exceeds(self, limit: f32) -> bool {
        (self.linear.abs() + self.angular.abs()).cmpgt(Vec3A::splat(limit)).any()
    }

    pub fn is_finite(&self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }
}

/// Sums over the springs that hold a rigid body. Each spring is equally stiff in all directions.
#[derive(Clone, Copy, Default, AddAssign)]
pub(super) struct StiffnessMoments {
    pub stiffness: f32,
    pub rotational: f32,
    /// The sum of stiffness times arm.
    pub first: Vec3A,
    /// The sums of stiffness times the arm's xx, yy and zz.
    pub squares: Vec3A,
    /// The sums of stiffness times the arm's xy, yz and zx.
    pub products: Vec3A,
}

impl StiffnessMoments {
    /// A spring at `arm`, which also resists turning with a `rotational` stiffness.
    #[inline]
    pub fn spring(arm: Vec3A, stiffness: f32, rotational: f32) -> Self {
        let first = arm * stiffness;
        Self { stiffness, rotational, first, squares: first * arm, products: first * arm.yzx() }
    }

    /// Inverts the stiffness, which must not be zero.
    #[inline]
    pub fn compliance(&self) -> Compliance {
        /// A share of the moments that is added, so that rounding never leaves them negative.
        const ROUNDING: f32 = 1e-5;
        let pivot = self.first / self.stiffness;
        let (squares, off) = (self.squares - self.first * pivot, self.first * pivot.yzx() - self.products);
        let on = squares.element_sum() + self.rotational + ROUNDING * self.squares.element_sum() - squares;
        let inertia = Mat3A::from_cols_array(&[on.x, off.x, off.z, off.x, on.y, off.y, off.z, off.y, on.z]);
        Compliance { pivot, translation: self.stiffness.recip(), rotation: inertia.inverse() }
    }
}

/// The inverse stiffness of a rigid body whose neighbours hold still. About the centroid of its springs, the `pivot`,
/// translation and rotation are independent.
#[derive(Clone, Copy, Default)]
pub(super) struct Compliance {
    pivot: Vec3A,
    /// Rotation over torque.
    rotation: Mat3A,
    /// Translation over force.
    translation: f32,
}

impl Compliance {
    /// The twist at which the springs balance a `wrench`.
    #[inline]
    pub fn twist_under(&self, wrench: Wrench) -> Twist {
        let angular = self.rotation * (wrench.angular - self.pivot.cross(wrench.linear));
        Twist { linear: wrench.linear * self.translation - angular.cross(self.pivot), angular }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compliance_inverts_the_stiffness_of_springs() {
        let springs = [([1.0, 0.2, 0.0], 2.0), ([0.3, -1.0, 0.5], 0.5), ([0.0, 0.4, -0.7], 1.0)];
        let twist = Twist { linear: Vec3A::new(0.1, -0.2, 0.3), angular: Vec3A::new(0.5, 0.1, -0.4) };
        let (mut moments, mut wrench) = (StiffnessMoments::default(), Wrench::ZERO);
        for (arm, stiffness) in springs {
            moments += StiffnessMoments::spring(arm.into(), stiffness, 0.1);
            wrench += Wrench { linear: twist.at(arm.into()) * stiffness, angular: twist.angular * 0.1 }
                .wrench_from(arm.into());
        }
        let error = moments.compliance().twist_under(wrench) - twist;
        assert!(error.dot(error) < 1e-8, "{error:?}");
    }
}
