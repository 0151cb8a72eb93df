//! Turns a stroke over the picture into cuts.

use slake::schema::Value;

use crate::camera::Ray;
use crate::document::rounded;
use crate::frame::{Frame, Role};
use crate::pick::{Hit, Targets};

/// One `cut` action for each stretch of the stroke that stays on one layer of one cloth, or on one soft body.
pub fn cuts(frame: &Frame, stroke: &[Ray]) -> Vec<Value> {
    let targets = Targets::of(frame, |model| matches!(model.role, Role::Cloth | Role::Soft));
    let cut = |stretch: Vec<Hit>| {
        let (model, mut points) = (stretch[0].model, Vec::from_iter(stretch.iter().map(|hit| hit.point)));
        if let (Role::Soft, &[first, .., last]) = (model.role, &points[..]) {
            // The blade goes away from the viewer.
            points =
                vec![first, last, first.midpoint(last) + (first - stroke[0].start).normalize() * first.distance(last)];
        }
        let (body, points) = (model.name.as_str(), points.into_iter().map(rounded).collect());
        Value::table([("cut", Value::table([("body", body.into()), ("path", Value::List(points))]))])
    };
    targets.stretches(stroke).into_iter().filter(|stretch| stretch.len() > 1).map(cut).collect()
}
