//! Collects a stroke, which cuts when the button comes up.

use glam::DVec2;

use super::{Gesture, GestureContext};
use crate::simulation::Request;

/// Between the stroke's rays, in points of the screen.
const SPACING: f64 = 4.0;
const MOST_RAYS: usize = 2000;

pub struct Stroke(pub Vec<DVec2>);

impl Gesture for Stroke {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        let spacing = SPACING * context.point;
        while let Some(last) = self.0.last().filter(|it| it.distance(place) > spacing && self.0.len() < MOST_RAYS) {
            self.0.push(last.move_towards(place, spacing));
        }
    }

    fn trail(&self) -> &[DVec2] {
        &self.0
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        if self.0.len() > 1 {
            context
                .requests
                .extend([Request::Cut(self.0.iter().map(|&it| context.camera.ray(it)).collect()), Request::Play]);
        }
    }
}
