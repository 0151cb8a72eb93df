//! Selects the vertices that a pin holds, with a box or a brush.
//!
//! The box goes through every layer, as a waistband needs. The brush is a ball on the surface that is seen.

use glam::{DVec2, DVec3};
use slake::schema::Value;

use super::{Gesture, GestureContext, Toolbox};
use crate::document::Change;
use crate::draft::{Draft, Edit, regions};
use crate::frame::{Frame, Guide, Model, Role};
use crate::layout::{self, CHOSEN};

/// That of the vertices that are about to be freed, in sRGB.
const FREED: u32 = 0xffffff;

struct Sweep {
    /// The corners of the box, or the way of the brush.
    trail: Vec<DVec2>,
    is_box: bool,
    frees: bool,
    bodies: Vec<Swept>,
}

struct Swept {
    key: String,
    /// Of its vertices, in m.
    places: Vec<DVec3>,
    is_in: Vec<bool>,
}

/// The key of the pin of a `body` that a selection goes to. It may be that of the next.
pub fn chosen_pin(toolbox: &Toolbox, draft: &Draft, body: &str) -> String {
    let list = format!("{body}.pin");
    let is_selection = |pin: &String| draft.written(&format!("{pin}.region.spheres")).is_some();
    let chosen = match toolbox.pin.filter(|_| toolbox.selected == body) {
        Some(index) => draft.listed(&list).nth(index),
        None => draft.listed(&list).rfind(is_selection),
    };
    chosen.unwrap_or_else(|| draft.next_in(&list))
}

pub fn press(context: &mut GestureContext, place: DVec2) -> Box<dyn Gesture> {
    let swept = |model: &Model| {
        let places = context.frame.places(model);
        Swept { key: model.key.clone(), is_in: vec![false; places.len()], places }
    };
    let has_pins = |model: &&Model| matches!(model.role, Role::Cloth | Role::Soft | Role::Rod | Role::Clay);
    let bodies = context.frame.models.iter().filter(has_pins).map(swept).collect();
    let mut sweep =
        Sweep { trail: vec![place], is_box: context.toolbox.selects_by_box, frees: context.is_inverted, bodies };
    if !sweep.is_box {
        sweep.dab(context, place);
    }
    Box::new(sweep)
}

impl Sweep {
    fn dab(&mut self, context: &GestureContext, place: DVec2) {
        let hit = context.hit(place).filter(|hit| hit.model.role != Role::Ground);
        let radius = context.toolbox.brush * context.point;
        for body in &mut self.bodies {
            // Beside a body, the brush takes the vertices that it covers, so that a border is easily reached.
            let is_under = |vertex: DVec3| match hit {
                Some(hit) => vertex.distance(hit.point) < radius * context.camera.scale_at(hit.point),
                None => context.camera.project(vertex).is_some_and(|(seen, _)| seen.distance(place) < radius),
            };
            body.places.iter().zip(&mut body.is_in).for_each(|(&vertex, is_in)| *is_in = *is_in || is_under(vertex));
        }
    }

    /// The selected body if the sweep has any of it, and else that of which it has most.
    fn body(&self, selected: &str) -> Option<&Swept> {
        let count = |body: &Swept| body.is_in.iter().filter(|&&is_in| is_in).count();
        self.bodies.iter().filter(|body| count(body) > 0).max_by_key(|body| (body.key == selected, count(body)))
    }

    fn edit(&self, context: &GestureContext, body: &Swept) -> Option<Edit> {
        let GestureContext { draft, layout, toolbox, .. } = context;
        let (model, own) = (context.frame.model(&body.key)?, layout.own(&body.key));
        let (list, chosen) = (format!("{}.pin", body.key), chosen_pin(toolbox, draft, &body.key));
        let mut changes = Vec::new();
        // Paint has an eraser of its own.
        let is_unpainted = |pin: &String| draft.written(&format!("{pin}.paint")).is_none();
        for pin in draft.listed(&list).rev().filter(|pin| if self.frees { is_unpainted(pin) } else { *pin == chosen }) {
            let old = layout::held(layout, draft, model, &pin, &own);
            let new =
                Vec::from_iter(old.iter().zip(&body.is_in).map(|(&old, &is_in)| if is_in { !self.frees } else { old }));
            if new != old && new.contains(&true) {
                changes.push(Change::Set(format!("{pin}.region"), regions::of_selection(&own, &new)));
            } else if new != old {
                changes.push(Change::Remove(pin));
            }
        }
        if !self.frees && draft.written(&chosen).is_none() {
            let region = ("region", regions::of_selection(&own, &body.is_in));
            changes
                .push(Change::Push(list, Value::table(toolbox.carrier(draft, &body.key).into_iter().chain([region]))));
        }
        let label = format!("{} {}", if self.frees { "Unpin" } else { "Pin" }, model.name);
        Some(Edit { selects: Some(body.key.clone()), ..Edit::new(label, changes) })
    }
}

impl Gesture for Sweep {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        let (first, known) = (self.trail[0], self.trail.len());
        if !self.is_box {
            context.extend(&mut self.trail, place);
            return (known..self.trail.len()).for_each(|index| self.dab(context, self.trail[index]));
        }
        self.trail = vec![first, first.with_x(place.x), place, first.with_y(place.y), first];
        let is_inside = |(seen, _): (DVec2, f64)| seen.clamp(first.min(place), first.max(place)) == seen;
        for body in &mut self.bodies {
            body.is_in =
                body.places.iter().map(|&vertex| context.camera.project(vertex).is_some_and(is_inside)).collect();
        }
    }

    fn trail(&self) -> &[DVec2] {
        if self.is_box { &self.trail } else { &[] }
    }

    fn preview(&self, frame: &Frame, toolbox: &Toolbox) -> Option<Frame> {
        let (body, mut frame) = (self.body(&toolbox.selected)?, frame.clone());
        let swept = body.places.iter().zip(&body.is_in).filter(|(_, is_in)| **is_in);
        frame.guides.extend(swept.map(|(&place, _)| Guide::dot(place, if self.frees { FREED } else { CHOSEN }, 7.0)));
        Some(frame)
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        match self.body(&context.toolbox.selected) {
            Some(body) => context.outcome.edit = self.edit(context, body).map(Ok),
            None => {
                let hit = context.hit(self.trail[0]).filter(|hit| hit.model.role.is_body());
                hit.into_iter().for_each(|hit| context.toolbox.selected.clone_from(&hit.model.key));
            }
        }
    }
}
