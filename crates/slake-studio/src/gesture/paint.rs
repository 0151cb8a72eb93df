//! Paints a layer of the selected object, in strokes that are written in its own coordinates.

use glam::{DAffine3, DVec2, DVec3};
use slake::scene::Stroke;

use super::{Gesture, GestureContext, Toolbox, simplified};
use crate::draft::Placement;
use crate::draft::paint::{self, Layer};
use crate::frame::{Frame, Role};

/// In radii: how far apart the points of a stroke are, how far it may jump, and how far it may be from the pointer's
/// way.
const SPACING: f64 = 0.25;
const LONGEST_JUMP: f64 = 2.0;
const TOLERANCE: f64 = 0.05;

struct Brush {
    object: String,
    layer: Layer,
    inward: DAffine3,
    /// Its vertices, in its own coordinates.
    own: Vec<DVec3>,
    /// A new one begins wherever the pointer has left the surface.
    strokes: Vec<Stroke>,
    is_lifted: bool,
    erases: bool,
    place: DVec2,
}

/// A press on another object selects that.
pub fn press(context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
    let (draft, object) = (context.draft, context.toolbox.selected.clone());
    if let Some(hit) = context.hit(place).filter(|hit| hit.model.key != object && hit.model.role != Role::Ground) {
        context.toolbox.selected.clone_from(&hit.model.key);
        return None;
    }
    let layer = paint::layer(draft, &object, &context.toolbox.layer)?;
    layer.strokes(draft).inspect_err(|refusal| context.outcome.edit = Some(Err(refusal.clone()))).ok()?;
    context.toolbox.layer.clone_from(&layer.name);
    let (inward, own) = (Placement::at(&draft.scene, &object, context.time)?.inward(), context.layout.own(&object));
    let erases = context.is_inverted;
    let mut brush = Brush { object, layer, inward, own, strokes: Vec::new(), is_lifted: true, erases, place };
    brush.dab(context);
    Some(Box::new(brush))
}

impl Brush {
    fn dab(&mut self, context: &GestureContext) {
        let Some(hit) = context.hit(self.place).filter(|hit| hit.model.key == self.object) else {
            return self.is_lifted = true;
        };
        let (point, was_lifted) = (self.inward.transform_point3(hit.point), std::mem::take(&mut self.is_lifted));
        let is_near =
            |it: &&mut Stroke| it.path.last().is_some_and(|last| last.distance(point) < LONGEST_JUMP * it.radius);
        if let Some(stroke) = self.strokes.last_mut().filter(|_| !was_lifted).filter(is_near) {
            return stroke.path.push(point);
        }
        let (mut stroke, Toolbox { brush, value, hardness, .. }) = (Stroke::default(), &*context.toolbox);
        let radius = brush * context.point * context.camera.scale_at(hit.point);
        (stroke.path, stroke.radius) = (vec![point], self.inward.transform_vector3(DVec3::X * radius).length());
        (stroke.value, stroke.hardness) = (if self.erases { 0.0 } else { *value }, *hardness);
        self.strokes.push(stroke);
    }

    fn finished_strokes(&self) -> Vec<Stroke> {
        let mut strokes = self.strokes.clone();
        strokes.iter_mut().for_each(|it| it.path = simplified(&it.path, TOLERANCE * it.radius));
        strokes
    }
}

impl Gesture for Brush {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        let spacing = SPACING * context.toolbox.brush * context.point;
        while self.place.distance(place) > spacing {
            self.place = self.place.move_towards(place, spacing);
            self.dab(context);
        }
    }

    fn preview(&self, frame: &Frame, _: &Toolbox) -> Option<Frame> {
        let (mut frame, strokes) = (frame.clone(), self.finished_strokes());
        let model = frame.models.iter_mut().find(|model| model.key == self.object)?;
        let over =
            |(&under, &point): (&f32, &DVec3)| strokes.iter().fold(under.into(), |under, it| it.over(under, point));
        model.paint = model.paint.iter().zip(&self.own).map(|it| over(it) as f32).collect();
        Some(frame)
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        if !self.strokes.is_empty() && (!self.erases || self.layer.is_painted(context.draft)) {
            let carrier = context.toolbox.carrier(context.draft, &self.object);
            context.outcome.edit = Some(Ok(self.layer.add(context.draft, &self.finished_strokes(), carrier)));
        }
    }
}
