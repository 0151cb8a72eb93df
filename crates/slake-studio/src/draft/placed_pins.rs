//! The pins that have been set in a run, as tables of the scene.

use slake::GrabStatus;
use slake::schema::Value;

use super::regions::{self, Ball};
use super::{Draft, Placement};
use crate::document::{Change, rounded};
use crate::frame::Frame;

/// A pin that was set on a body which had moved gets there in this time, in s.
const TRAVEL_TIME: f64 = 1.0;
/// In m: a shorter way is left out.
const NO_TRAVEL: f64 = 1e-4;

/// Each pin's table, after the key of its list.
#[derive(Clone, Default, PartialEq)]
pub struct PlacedPins(Vec<(String, Value)>);

impl PlacedPins {
    /// Those of some `hands` that hold something in a `frame`.
    pub fn of(hands: &[u32], frame: &Frame, draft: &Draft) -> Self {
        let table = |GrabStatus { body, center, radius, translate, .. }: &GrabStatus| {
            let model = frame.models.iter().find(|model| model.role.is_body() && model.name == *body)?;
            let placement = Placement::of(&draft.scene, &model.key)?;
            let ball = Ball { center: placement.inward().transform_point3(*center), radius: radius / placement.scale };
            let key = Value::table([("time", TRAVEL_TIME.into()), ("translate", rounded(*translate))]);
            let motion = (translate.length() > NO_TRAVEL).then(|| ("motion", Value::List(vec![key])));
            let pin = Value::table([("region", regions::of_balls(&[ball]))].into_iter().chain(motion));
            Some((format!("{}.pin", model.key), pin))
        };
        let held = frame.hands.iter().zip(&frame.held).filter(|((hand, _), _)| hands.contains(hand));
        Self(held.filter_map(|(_, held)| table(held.as_ref()?)).collect())
    }

    /// Puts them in place of the `old`, which are the last of their bodies'.
    pub fn replacing(&self, old: &Self, draft: &Draft) -> Vec<Change> {
        let removals = old.0.iter().enumerate().filter_map(|(index, (list, _))| {
            let gone = old.0[..index].iter().filter(|(other, _)| other == list).count();
            draft.listed(list).nth_back(gone).map(Change::Remove)
        });
        removals.chain(self.0.iter().map(|(list, pin)| Change::Push(list.clone(), pin.clone()))).collect()
    }
}
