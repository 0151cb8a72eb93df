//! Holds cloth, skin or control points: for a drag, or for good, as a pin.

use glam::{DVec2, DVec3};
use slake::schema::Value;

use super::{Bench, Gesture, Slide};
use crate::frame::Role;
use crate::look::Switch;
use crate::simulation::{Order, rounded};

/// How many control points can be selected.
const MOST_CONTROLS: usize = 2;

struct Grab {
    hand: u32,
    /// Where the hand starts, in m.
    start: DVec3,
    slide: Slide,
    /// What takes hold. It waits for the pointer to move while the world is paused, so that a click only selects.
    pending: Option<Order>,
    /// A pin is left where it is dropped.
    is_pin: bool,
}

pub fn press(bench: &mut Bench, place: DVec2) -> Option<Box<dyn Gesture>> {
    let (hand, start, mut pending) = match bench.snap(place, bench.frame.hands.iter().copied()) {
        Some((hand, start)) => (hand, start, None),
        None => {
            let (hand, start, order) = take_hold(bench, place)?;
            (hand, start, Some(order))
        }
    };
    let (slide, is_pin) = (Slide::new(&bench.camera, start, place), pending.is_none());
    bench.orders.extend(pending.take_if(|_| bench.is_playing));
    Some(Box::new(Grab { hand, start, slide, pending, is_pin }))
}

pub fn toggle_pin(bench: &mut Bench, place: DVec2) {
    let pins = bench.frame.pins.iter().flat_map(|pin| pin.points.iter().map(move |&point| (pin, point)));
    let order = if let Some((hand, _)) = bench.snap(place, bench.frame.hands.iter().copied()) {
        Some(release(hand))
    } else if let Some((pin, _)) = bench.snap(place, pins) {
        Some(Order::act("unpin", [("body", pin.body.as_str().into()), ("pin", (pin.pin as f64).into())]))
    } else {
        take_hold(bench, place).map(|(.., order)| order)
    };
    bench.orders.extend(order);
}

/// A new hand, where it will be, and its order.
fn take_hold(bench: &mut Bench, place: DVec2) -> Option<(u32, DVec3, Order)> {
    let (model, start, held) = if let Some((model, start)) = select_controls(bench, place) {
        let controls = bench.toolbox.selection.controls.iter().map(|&it| f64::from(it).into());
        (&bench.frame.models[model], start, ("controls", Value::List(controls.collect())))
    } else {
        let hit = bench.hit(place).filter(|hit| matches!(hit.model.role, Role::Cloth | Role::Soft))?;
        (hit.model, hit.point, ("point", rounded(hit.point)))
    };
    bench.toolbox.inspected.clone_from(&model.key);
    let hand = bench.new_hand();
    Some((
        hand,
        start,
        Order::act("grab", [("hand", f64::from(hand).into()), ("body", model.name.as_str().into()), held]),
    ))
}

/// Selects the control point under the pointer, beside the last one if Shift is down. Returns the index of its model,
/// and the middle of the selection.
fn select_controls(bench: &mut Bench, place: DVec2) -> Option<(usize, DVec3)> {
    let models = bench.frame.models.iter().enumerate().filter(|_| bench.look.has(Switch::ControlPoints));
    let cages = models.filter_map(|(index, model)| Some((index, &model.cage.as_ref()?.points)));
    let dots =
        cages.flat_map(|(index, points)| (0..).zip(points).map(move |(it, &point)| ((index, points, it), point)));
    let ((model, points, control), _) = bench.snap(place, dots)?;
    let (selection, name) = (&mut bench.toolbox.selection, &bench.frame.models[model].name);
    if selection.body != *name || !(bench.is_shifted || selection.controls.contains(&control)) {
        selection.body.clone_from(name);
        selection.controls.clear();
    }
    selection.controls.retain(|&it| it != control && (it as usize) < points.len());
    selection.controls.push(control);
    selection.controls.drain(..selection.controls.len().saturating_sub(MOST_CONTROLS));
    let sum: DVec3 = selection.controls.iter().map(|&it| points[it as usize]).sum();
    Some((model, sum / selection.controls.len() as f64))
}

fn release(hand: u32) -> Order {
    Order::act("release", [("hand", f64::from(hand).into())])
}

impl Gesture for Grab {
    fn follow(&mut self, bench: &mut Bench, place: DVec2) {
        let to = rounded(self.start + self.slide.offset(&bench.camera, place));
        bench.orders.extend(self.pending.take());
        bench.orders.extend([Order::Play, Order::act("drag", [("hand", f64::from(self.hand).into()), ("to", to)])]);
    }

    fn finish(self: Box<Self>, bench: &mut Bench) {
        if self.pending.is_none() && !self.is_pin {
            bench.orders.extend([Order::Wait(1), release(self.hand)]);
        }
    }
}
