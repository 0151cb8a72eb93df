//! Carries and twists a mop's handle or a collider.

use glam::{DVec2, DVec3};
use slake::scene::MotionKey;

use super::slide::Slide;
use super::{Gesture, GestureContext};
use crate::document::rounded;
use crate::frame::Role;
use crate::simulation::Request;

/// In degrees.
const TWIST_PER_NOTCH: f64 = 20.0;
/// With Shift down, for each point that the pointer goes to the right, in degrees.
const TWIST_PER_POINT: f64 = 1.5;

struct Carry {
    name: String,
    travel: MotionKey,
    slide: Slide,
    place: DVec2,
}

pub fn press(context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
    // A handle is thin, so the pointer need only be near it.
    let beside = [0.0, -0.4, 0.4, -0.8, 0.8].map(|share| place + DVec2::X * share * super::SNAP * context.point);
    let handle = beside.into_iter().filter_map(|it| context.hit(it)).find(|hit| hit.model.role == Role::Handle);
    let hit = handle.or_else(|| context.hit(place)).filter(|hit| hit.model.role != Role::Ground)?;
    context.toolbox.selected.clone_from(&hit.model.key);
    let slide = Slide::new(hit.point, place);
    let carry = Carry { name: hit.model.name.clone(), travel: hit.model.travel.clone(), slide, place };
    matches!(hit.model.role, Role::Handle | Role::Collider).then(|| Box::new(carry) as _)
}

impl Carry {
    /// `shift` is in m, and `twist` is about the vertical, in degrees.
    fn go(&mut self, context: &mut GestureContext, shift: DVec3, twist: f64) {
        self.travel.translate += shift;
        self.travel.rotate.y += twist;
        let [translate, rotate] = [self.travel.translate, self.travel.rotate].map(rounded);
        let request =
            Request::act("move", [("name", self.name.as_str().into()), ("translate", translate), ("rotate", rotate)]);
        context.outcome.requests.extend([Request::Play, request]);
    }
}

impl Gesture for Carry {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        let last = std::mem::replace(&mut self.place, place);
        if context.is_shifted {
            self.slide.skip_to(place);
            self.go(context, DVec3::ZERO, TWIST_PER_POINT * (place.x - last.x) / context.point);
        } else {
            let shift = self.slide.follow(context, place);
            self.go(context, shift, 0.0);
        }
    }

    fn scroll(&mut self, context: &mut GestureContext, notches: f64) -> bool {
        self.go(context, DVec3::ZERO, TWIST_PER_NOTCH * notches);
        true
    }
}
