//! Vectors and angles over any [`Real`], made only of operations that round alike on every processor.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float, or several side by side.
pub(crate) trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// `value` in every lane.
    fn constant(self, value: f32) -> Self;
    fn root(self) -> Self;
    fn magnitude(self) -> Self;
    fn with_sign_of(self, other: Self) -> Self;
    /// `then` where `self < limit`, and `otherwise` elsewhere.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;
    fn at_least(self, floor: Self) -> Self;
    fn at_most(self, ceiling: Self) -> Self;
    fn any_above(self, limit: Self) -> bool;
}

/// A vector in each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct V3<R> {
    pub x: R,
    pub y: R,
    pub z: R,
}

impl<R: Real> V3<R> {
    #[inline(always)]
    pub fn new(x: R, y: R, z: R) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> R {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// Component by component.
    #[inline(always)]
    pub fn divided_by(self, other: Self) -> Self {
        Self::new(self.x / other.x, self.y / other.y, self.z / other.z)
    }

    /// `then` where `value < limit`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_below(value: R, limit: R, then: Self, otherwise: Self) -> Self {
        let [x, y, z] = [(then.x, otherwise.x), (then.y, otherwise.y), (then.z, otherwise.z)];
        Self::new(value.if_below(limit, x.0, x.1), value.if_below(limit, y.0, y.1), value.if_below(limit, z.0, z.1))
    }

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl From<glam::Vec3> for V3<f32> {
    fn from(vector: glam::Vec3) -> Self {
        Self::new(vector.x, vector.y, vector.z)
    }
}

impl<R: Real> Add for V3<R> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<R: Real> Sub for V3<R> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<R: Real> Mul<R> for V3<R> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: R) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

/// The angle of the point (x, y), to 2e-5 rad (Abramowitz and Stegun, *Handbook of Mathematical Functions*, 4.4.47).
#[inline(always)]
pub(crate) fn atan2<R: Real>(y: R, x: R) -> R {
    let (rise, run) = (y.magnitude(), x.magnitude());
    let slope = rise.at_most(run) / (rise.at_least(run) + f32::MIN_POSITIVE);
    let square = slope * slope;
    let series =
        (((square * 0.020_835_1 - 0.085_133) * square + 0.180_141) * square - 0.330_299_5) * square + 0.999_866;
    let octant = series * slope;
    let quadrant = run.if_below(rise, x.constant(FRAC_PI_2) - octant, octant);
    x.if_below(x.constant(0.0), x.constant(PI) - quadrant, quadrant).with_sign_of(y)
}

/// The nearest whole number, for magnitudes below four million: the sum has no bits left for a fraction.
#[inline(always)]
fn round<R: Real>(value: R) -> R {
    const NO_FRACTION: f32 = 12_582_912.0;
    (value + NO_FRACTION) - NO_FRACTION
}

/// The same angle, between -π and π.
#[inline(always)]
pub(crate) fn wrap_angle<R: Real>(angle: R) -> R {
    angle - round(angle * (1.0 / TAU)) * TAU
}

/// sin(2π turns), to 1e-3: a parabola through the zeros and peaks, pulled towards its own square.
#[inline(always)]
pub(crate) fn sine_of_turns<R: Real>(turns: R) -> R {
    let phase = turns - round(turns);
    let parabola = phase * (phase.magnitude() * -16.0 + 8.0);
    parabola * (parabola.magnitude() * 0.224 + 0.776)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximations_keep_their_stated_errors() {
        for angle in (-3141..=3141).map(|step| step as f32 * 1e-3) {
            assert!((atan2(angle.sin() * 1e-20, angle.cos() * 1e-20) - angle).abs() < 2e-5, "{angle}");
            assert!((sine_of_turns(angle / TAU + 3.0) - angle.sin()).abs() < 1e-3, "{angle}");
            assert!((wrap_angle(angle + TAU) - angle).abs() < 1e-5, "{angle}");
        }
        assert_eq!(atan2(0.0, 0.0), 0.0);
    }
}
