//! Draws a cut, a tear line or a fold on cloth, in its own coordinates.

use glam::DVec2;
use slake::schema::Value;

use super::{Gesture, GestureContext, simplified};
use crate::document::{Change, four_figures};
use crate::draft::{Edit, Placement, regions};
use crate::frame::Role;
use crate::pick::{Hit, Targets};

/// How far the line may be from the stroke, in points of the screen.
const TOLERANCE: f64 = 1.5;
/// What a tear line multiplies the strength by, and how far a fold is pressed, in degrees.
const WEAKENING: f64 = 0.1;
const FOLD_ANGLE: f64 = 120.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// It is made at the playhead's time.
    Cut,
    Tear,
    Fold,
}

pub struct Drawing(pub Vec<DVec2>);

/// The line along a `stretch`, unless that is too short to follow any edge of the mesh.
fn change(context: &GestureContext, stretch: &[Hit]) -> Option<Change> {
    let (model, points) = (stretch[0].model, Vec::from_iter(stretch.iter().map(|hit| hit.point)));
    let corners = model.faces.triangles[stretch[0].triangle].map(|vertex| model.points[vertex as usize]);
    let edge = (0..3).map(|side| corners[side].distance(corners[(side + 1) % 3])).fold(0.0, f32::max);
    let is_long = points.iter().any(|point| point.distance(points[0]) > edge.into());
    let placement = Placement::at(&context.draft.scene, &model.key, context.time);
    let inward = placement.filter(|_| is_long && model.role == Role::Cloth)?.inward();
    let path = simplified(&points, TOLERANCE * context.point * context.camera.scale_at(points[0]));
    let (list, amount) = match context.toolbox.line {
        Line::Cut => ("cut", ("time", four_figures(context.time).into())),
        Line::Tear => ("weak", ("factor", WEAKENING.into())),
        Line::Fold => ("fold", ("angle", FOLD_ANGLE.into())),
    };
    let keys = regions::line(path.into_iter().map(|point| inward.transform_point3(point)));
    Some(Change::Push(format!("{}.{list}", model.key), Value::table([amount].into_iter().chain(keys))))
}

impl Gesture for Drawing {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        context.extend(&mut self.0, place);
    }

    fn trail(&self) -> &[DVec2] {
        &self.0
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        // A character hides the back of its garment.
        let targets = Targets::of(context.frame, |model| model.role.is_body() || model.role == Role::Collider);
        let stretches = targets.stretches(&context.rays(&self.0));
        let changes = Vec::from_iter(stretches.iter().filter_map(|stretch| change(context, stretch)));
        let selects = stretches.iter().map(|it| it[0].model).find(|it| it.role == Role::Cloth).map(|it| it.key.clone());
        context.outcome.edit = Some(match changes.is_empty() {
            true => Err("The line crossed no cloth, or less than one of its edges".into()),
            false => Ok(Edit { selects, ..Edit::new("Draw a line", changes) }),
        });
    }
}
