//! A level camera that orbits a target, and the rays through its picture.

use glam::dcamera::rh::proj::directx;
use glam::{DMat4, DQuat, DVec2, DVec3};

/// Short of straight up, in radians.
const STEEPEST: f64 = 1.55;
/// In m.
const DISTANCES: [f64; 2] = [1e-5, 1e6];
/// The near plane, as a share of the distance to the target.
const NEAR: f64 = 0.01;

/// Places in its picture run from -1 at the bottom to 1 at the top, and across in the same unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In m.
    pub target: DVec3,
    /// In m.
    pub distance: f64,
    /// Round from +Z towards +X, in radians.
    pub azimuth: f64,
    /// Above the horizon, in radians.
    pub elevation: f64,
    /// Half the picture's height, at a distance of 1.
    slope: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// In m.
    pub start: DVec3,
    /// Of unit length.
    pub direction: DVec3,
}

impl Ray {
    /// Where it meets the plane through `point`, if that is ahead and not edge-on.
    pub fn on_plane(&self, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let (gap, approach) = ((point - self.start).dot(normal), self.direction.dot(normal));
        (approach.abs() > 0.02 && gap / approach > 0.0).then(|| self.start + self.direction * (gap / approach))
    }
}

impl Camera {
    /// `fov` is from the picture's top to its bottom, in degrees.
    pub fn new([eye, target]: [DVec3; 2], fov: f64) -> Self {
        let back = (eye - target).normalize_or(DVec3::Z);
        Self {
            target,
            distance: eye.distance(target).clamp(DISTANCES[0], DISTANCES[1]),
            azimuth: back.x.atan2(back.z),
            elevation: back.y.clamp(-1.0, 1.0).asin().clamp(-STEEPEST, STEEPEST),
            slope: (fov.to_radians() / 2.0).tan(),
        }
    }

    /// Takes X to the picture's right, Y to its top, and Z towards the viewer.
    pub fn turn(&self) -> DQuat {
        DQuat::from_rotation_y(self.azimuth) * DQuat::from_rotation_x(-self.elevation)
    }

    pub fn back(&self) -> DVec3 {
        self.turn() * DVec3::Z
    }

    pub fn eye(&self) -> DVec3 {
        self.target + self.back() * self.distance
    }

    /// Half the picture's height at the target, in m.
    pub fn reach(&self) -> f64 {
        self.distance * self.slope
    }

    pub fn orbit(&mut self, by: DVec2) {
        self.azimuth -= 2.0 * by.x;
        self.elevation = (self.elevation - 2.0 * by.y).clamp(-STEEPEST, STEEPEST);
    }

    pub fn pan(&mut self, by: DVec2) {
        self.target -= self.turn() * (by * self.reach()).extend(0.0);
    }

    /// Makes things look `factor` times as large.
    pub fn zoom(&mut self, factor: f64) {
        self.distance = (self.distance / factor).clamp(DISTANCES[0], DISTANCES[1]);
    }

    /// Brings a box into view without turning. `aspect` is the picture's width over its height.
    pub fn frame(&mut self, [low, high]: [DVec3; 2], aspect: f64) {
        let narrowest = (self.slope * aspect.min(1.0)).atan();
        self.target = low.midpoint(high);
        self.distance = (0.5 * low.distance(high) / narrowest.sin()).clamp(DISTANCES[0], DISTANCES[1]);
    }

    pub fn ray(&self, place: DVec2) -> Ray {
        Ray { start: self.eye(), direction: self.turn() * (place * self.slope).extend(-1.0).normalize() }
    }

    /// Where a point is in the picture, and how far ahead it is, in m; `None` if it is behind.
    pub fn project(&self, point: DVec3) -> Option<(DVec2, f64)> {
        let seen = self.turn().inverse() * (point - self.eye());
        (seen.z < 0.0).then(|| (seen.truncate() / (-seen.z * self.slope), -seen.z))
    }

    /// The point at this `place` that is as far ahead as `point`.
    pub fn beside(&self, point: DVec3, place: DVec2) -> DVec3 {
        self.ray(place).on_plane(point, self.back()).unwrap_or(point)
    }

    /// The length that one unit of places has at a `point`, in m.
    pub fn scale_at(&self, point: DVec3) -> f64 {
        (self.eye() - point).dot(self.back()).abs() * self.slope
    }

    /// From offsets from `origin` to clip space. Depth is 1 at the near plane and 0 at infinity, which is where floats
    /// are finest.
    pub fn to_clip(self, origin: DVec3, aspect: f64) -> DMat4 {
        directx::perspective_infinite_reverse(2.0 * self.slope.atan(), aspect, NEAR * self.distance)
            * DMat4::from_rotation_translation(self.turn(), self.eye() - origin).inverse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rays_projections_and_the_matrix_agree_and_a_pan_follows_the_pointer() {
        let (eye, target) = (DVec3::new(1003.0, 2.0, -4.0), DVec3::new(1000.0, 0.5, 0.0));
        let (mut camera, place) = (Camera::new([eye, target], 40.0), DVec2::new(1.2, -0.3));
        let point = camera.beside(target, place);
        assert!(camera.eye().abs_diff_eq(eye, 1e-9) && camera.project(point).unwrap().0.abs_diff_eq(place, 1e-9));
        let clip = camera.to_clip(target, 1.5).project_point3(point - target);
        assert!(clip.abs_diff_eq(DVec3::new(0.8, -0.3, NEAR), 1e-9), "{clip}");
        camera.pan(DVec2::X);
        assert!(camera.project(point).unwrap().0.abs_diff_eq(place + DVec2::X, 1e-9));
    }
}
