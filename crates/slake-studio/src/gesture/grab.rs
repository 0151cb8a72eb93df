//! Holds cloth, skin or control points: for a drag, or for good, as a pin.

use glam::{DVec2, DVec3};
use slake::schema::Value;

use super::slide::Slide;
use super::{Gesture, GestureContext};
use crate::document::rounded;
use crate::simulation::Request;
use crate::view_options::Switch;

/// How many control points can be selected.
const MOST_CONTROLS: usize = 2;

struct Grab {
    hand: u32,
    slide: Slide,
    /// What takes hold. It waits for the pointer to move while the world is paused, so that a click only selects.
    pending: Option<Request>,
    /// A pin is left where it is dropped.
    is_pin: bool,
}

pub fn press(context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
    let (hand, start, mut pending) = match context.snap(place, context.frame.hands.iter().copied()) {
        Some((hand, start)) => (hand, start, None),
        None => {
            let (hand, start, request) = take_hold(context, place)?;
            (hand, start, Some(request))
        }
    };
    let (slide, is_pin) = (Slide::new(start, place), pending.is_none());
    context.outcome.requests.extend(pending.take_if(|_| context.is_playing));
    Some(Box::new(Grab { hand, slide, pending, is_pin }))
}

pub fn toggle_pin(context: &mut GestureContext, place: DVec2) {
    let pins = context.frame.pins.iter().flat_map(|pin| pin.points.iter().map(move |&point| (pin, point)));
    let request = if let Some((hand, _)) = context.snap(place, context.frame.hands.iter().copied()) {
        context.outcome.is_written = context.toolbox.pins.contains(&hand);
        Some(release(hand))
    } else if let Some((pin, _)) = context.snap(place, pins) {
        Some(Request::act("unpin", [("body", pin.body.as_str().into()), ("pin", (pin.pin as f64).into())]))
    } else {
        let held = take_hold(context, place).inspect(|(hand, ..)| context.toolbox.pins.push(*hand));
        // A rigid body has no pins.
        context.outcome.is_written = !context.toolbox.selected.starts_with("rigid");
        held.map(|(.., request)| request)
    };
    context.outcome.requests.extend(request);
}

/// A new hand, where it will be, and its request.
fn take_hold(context: &mut GestureContext, place: DVec2) -> Option<(u32, DVec3, Request)> {
    let (model, start, held) = if let Some((model, start)) = select_controls(context, place) {
        let controls = context.toolbox.selection.controls.iter().map(|&it| f64::from(it).into());
        (&context.frame.models[model], start, ("controls", Value::List(controls.collect())))
    } else {
        let hit = context.hit(place).filter(|hit| hit.model.role.can_be_held())?;
        (hit.model, hit.point, ("point", rounded(hit.point)))
    };
    context.toolbox.selected.clone_from(&model.key);
    let hand = context.new_hand();
    Some((
        hand,
        start,
        Request::act("grab", [("hand", f64::from(hand).into()), ("body", model.name.as_str().into()), held]),
    ))
}

/// Selects the control point under the pointer, beside the last one if Shift is down. Returns the index of its model,
/// and the middle of the selection.
fn select_controls(context: &mut GestureContext, place: DVec2) -> Option<(usize, DVec3)> {
    let models = context.frame.models.iter().enumerate().filter(|_| context.view_options.has(Switch::ControlPoints));
    let cages = models.filter_map(|(index, model)| Some((index, &model.cage.as_ref()?.points)));
    let dots =
        cages.flat_map(|(index, points)| (0..).zip(points).map(move |(it, &point)| ((index, points, it), point)));
    let ((model, points, control), _) = context.snap(place, dots)?;
    let (selection, name) = (&mut context.toolbox.selection, &context.frame.models[model].name);
    if selection.body != *name || !(context.is_shifted || selection.controls.contains(&control)) {
        selection.body.clone_from(name);
        selection.controls.clear();
    }
    selection.controls.retain(|&it| it != control && (it as usize) < points.len());
    selection.controls.push(control);
    selection.controls.drain(..selection.controls.len().saturating_sub(MOST_CONTROLS));
    let sum: DVec3 = selection.controls.iter().map(|&it| points[it as usize]).sum();
    Some((model, sum / selection.controls.len() as f64))
}

fn release(hand: u32) -> Request {
    Request::act("release", [("hand", f64::from(hand).into())])
}

impl Gesture for Grab {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        self.slide.follow(context, place);
        let to = rounded(self.slide.point);
        context.outcome.requests.extend(self.pending.take());
        context
            .outcome
            .requests
            .extend([Request::Play, Request::act("drag", [("hand", f64::from(self.hand).into()), ("to", to)])]);
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        if self.pending.is_none() && !self.is_pin {
            context.outcome.requests.extend([Request::Wait(1), release(self.hand)]);
        }
    }
}
