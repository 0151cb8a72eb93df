//! Small rigid motions, the loads that cause them, and how stiffly a rigid body is held.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

use glam::{Mat3A, Vec3A};

/// A shift and a small turn in radians, or a force and a torque, about some centre.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Screw {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

impl Screw {
    pub const ZERO: Self = Self { linear: Vec3A::ZERO, angular: Vec3A::ZERO };

    /// As a motion: how far the point at `arm` from the centre moves.
    #[inline]
    pub fn at(self, arm: Vec3A) -> Vec3A {
        self.linear + self.angular.cross(arm)
    }

    /// The same motion, about the point at `arm`.
    #[inline]
    pub fn motion_about(self, arm: Vec3A) -> Self {
        Self { linear: self.at(arm), angular: self.angular }
    }

    /// The same load, about a centre from which its own lies at `arm`.
    #[inline]
    pub fn load_from(self, arm: Vec3A) -> Self {
        Self { linear: self.linear, angular: self.angular + arm.cross(self.linear) }
    }

    /// The work that a load does over a motion.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        (self.linear * other.linear + self.angular * other.angular).element_sum()
    }

    /// Whether force and torque together are above `limit` along any axis.
    #[inline]
    pub fn exceeds(self, limit: f32) -> bool {
        (self.linear.abs() + self.angular.abs()).cmpgt(Vec3A::splat(limit)).any()
    }

    pub fn is_finite(&self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }
}

impl Add for Screw {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Sub for Screw {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f32> for Screw {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

impl AddAssign for Screw {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Screw {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// Sums over the springs that hold a rigid body, each equally stiff in all directions.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    pub stiffness: f32,
    pub twisting: f32,
    /// Of stiffness times arm.
    pub first: Vec3A,
    /// Of stiffness times the arm's xx, yy and zz.
    pub squares: Vec3A,
    /// Of stiffness times the arm's xy, yz and zx.
    pub products: Vec3A,
}

fn rolled(vector: Vec3A) -> Vec3A {
    glam::Vec3Swizzles::yzx(vector)
}

impl Moments {
    /// Adds a spring at `arm`.
    #[inline]
    pub fn add(&mut self, arm: Vec3A, stiffness: f32, twisting: f32) {
        let weighted = arm * stiffness;
        self.stiffness += stiffness;
        self.twisting += twisting;
        self.first += weighted;
        self.squares += weighted * arm;
        self.products += weighted * rolled(arm);
    }

    /// Adds other springs on the same body.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.stiffness += other.stiffness;
        self.twisting += other.twisting;
        self.first += other.first;
        self.squares += other.squares;
        self.products += other.products;
    }

    /// There must be some stiffness.
    #[inline]
    pub fn mount(&self) -> Mount {
        /// A share of the moments that is added, so that rounding never leaves them negative.
        const ROUNDING: f32 = 1e-5;
        let pivot = self.first / self.stiffness;
        let (squares, off) = (self.squares - self.first * pivot, self.first * rolled(pivot) - self.products);
        let on = squares.element_sum() + self.twisting + ROUNDING * self.squares.element_sum() - squares;
        let inertia = Mat3A::from_cols_array(&[on.x, off.x, off.z, off.x, on.y, off.y, off.z, off.y, on.z]);
        Mount { pivot, give: self.stiffness.recip(), turning: inertia.inverse() }
    }
}

/// How a rigid body yields while all round it stays still. About the springs' centroid, shift and turn are independent.
#[derive(Clone, Copy, Default)]
pub(super) struct Mount {
    pivot: Vec3A,
    /// Turn over torque.
    turning: Mat3A,
    /// Shift over force.
    give: f32,
}

impl Mount {
    /// The motion that takes up `load`.
    #[inline]
    pub fn yield_to(&self, load: Screw) -> Screw {
        let angular = self.turning * (load.angular - self.pivot.cross(load.linear));
        Screw { linear: load.linear * self.give - angular.cross(self.pivot), angular }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_undoes_the_load_of_its_springs() {
        let springs = [([1.0, 0.2, 0.0], 2.0), ([0.3, -1.0, 0.5], 0.5), ([0.0, 0.4, -0.7], 1.0)];
        let motion = Screw { linear: Vec3A::new(0.1, -0.2, 0.3), angular: Vec3A::new(0.5, 0.1, -0.4) };
        let (mut moments, mut load) = (Moments::default(), Screw::ZERO);
        for (arm, stiffness) in springs {
            moments.add(arm.into(), stiffness, 0.1);
            load += Screw { linear: motion.at(arm.into()) * stiffness, angular: motion.angular * 0.1 }
                .load_from(arm.into());
        }
        let miss = moments.mount().yield_to(load) - motion;
        assert!(miss.dot(miss) < 1e-8, "{miss:?}");
    }
}
