//! The pins that have been set in a run, as tables of the scene.

use slake::GrabStatus;
use slake::schema::Value;

use super::{Document, edit, four_figures, rounded};
use crate::frame::Frame;

/// A pin that was set on a body which had moved gets there in this time, in s.
const TRAVEL_TIME: f64 = 1.0;
/// In m: a shorter way is left out.
const NO_TRAVEL: f64 = 1e-4;

/// Each pin's table, after the key of its body's.
#[derive(Default, PartialEq)]
pub struct PlacedPins(Vec<(String, Value)>);

impl PlacedPins {
    /// Those of some `hands` that hold something in a `frame`.
    pub fn of(hands: &[u32], frame: &Frame) -> Self {
        let table = |GrabStatus { body, center, radius, translate, .. }: &GrabStatus| {
            let sphere = Value::table([("center", rounded(*center)), ("radius", four_figures(*radius).into())]);
            let key = Value::table([("time", TRAVEL_TIME.into()), ("translate", rounded(*translate))]);
            let motion = (translate.length() > NO_TRAVEL).then(|| ("motion", Value::List(vec![key])));
            let model = frame.models.iter().find(|model| model.role.is_body() && model.name == *body)?;
            Some((
                model.key.clone(),
                Value::table([("region", Value::table([("sphere", sphere)]))].into_iter().chain(motion)),
            ))
        };
        let held = frame.hands.iter().zip(&frame.held).filter(|((hand, _), _)| hands.contains(hand));
        Self(held.filter_map(|(_, held)| table(held.as_ref()?)).collect())
    }
}

impl Document {
    /// With the `new` pins in place of the `old`, which are the last of their bodies'.
    pub fn with_pins(&self, old: &PlacedPins, new: &PlacedPins) -> Result<Self, String> {
        self.edited(|tree| {
            old.0.iter().for_each(|(body, _)| _ = edit::pop(tree, body, "pin"));
            let lost = |body| format!("`{body}` has no place for a pin in the scene's text");
            new.0.iter().try_for_each(|(body, pin)| edit::push(tree, body, "pin", pin).ok_or_else(|| lost(body)))
        })
    }
}
