//! Collects a stroke, which cuts when the button comes up.

use glam::DVec2;

use super::{Gesture, GestureContext};
use crate::simulation::Request;

pub struct Stroke(pub Vec<DVec2>);

impl Gesture for Stroke {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        context.extend(&mut self.0, place);
    }

    fn trail(&self) -> &[DVec2] {
        &self.0
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        if self.0.len() > 1 {
            let rays = context.rays(&self.0);
            context.outcome.requests.extend([Request::Cut(rays), Request::Play]);
        }
    }
}
