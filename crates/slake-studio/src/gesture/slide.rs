//! Moves a point with the pointer: in the plane of the view, or along the floor.
//!
//! On the floor, the point stays under the pointer while the camera looks down on it, or up at it. A camera that is
//! nearly level with it would send it to the horizon, so there, up on the screen means away at a limited pace.

use glam::{DVec2, DVec3};

use super::GestureContext;

/// The sine of the flattest angle at which the pointer's ray is still followed.
const FLATTEST: f64 = 0.25;

pub struct Slide {
    /// In m.
    pub point: DVec3,
    /// The pointer's.
    place: DVec2,
}

impl Slide {
    pub fn new(point: DVec3, place: DVec2) -> Self {
        Self { point, place }
    }

    /// Returns how far the point has gone, in m.
    pub fn follow(&mut self, context: &GestureContext, place: DVec2) -> DVec3 {
        let (camera, last) = (&context.camera, std::mem::replace(&mut self.place, place));
        let mut shift = camera.turn() * ((place - last) * camera.scale_at(self.point)).extend(0.0);
        if context.toolbox.is_along_floor != context.is_inverted {
            let sight = (self.point + shift - camera.eye()).normalize_or(DVec3::NEG_Y);
            let slope = if sight.y.abs() < FLATTEST { -FLATTEST } else { sight.y };
            shift = (shift - sight * (shift.y / slope)).with_y(0.0);
        }
        self.point += shift;
        shift
    }

    /// The pointer goes to a `place`, and the point stays.
    pub fn skip_to(&mut self, place: DVec2) {
        self.place = place;
    }
}
