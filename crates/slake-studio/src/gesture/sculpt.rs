//! Leads one of the scene's tools over clay.
//!
//! The pointer has two dimensions, and the clay gives the third: the tool's target runs at a set depth under the
//! surface *as it was when the button went down*. Following the live surface would dig without end.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3, EulerRot, Vec3};
use slake::schema::Value;

use super::{Gesture, GestureContext};
use crate::document::rounded;
use crate::frame::{Frame, Model, Role};
use crate::pick::{Hit, Targets};
use crate::simulation::Request;

/// How long the tool gets to catch up with its target at the end of a stroke, in s.
const SETTLING: f64 = 0.3;
/// In radii.
const DEPTH_PER_NOTCH: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tip {
    Ball,
    Block,
    Roller,
    Blade,
}

impl Tip {
    pub const ALL: [Self; 4] = [Self::Ball, Self::Block, Self::Roller, Self::Blade];
    /// The range of a stroke's depth, in radii.
    pub const DEPTHS: std::ops::RangeInclusive<f64> = 0.05..=4.0;

    /// Half the sides of a box, and how far the tip stands out round that, in radii.
    fn proportions(self) -> (DVec3, f64) {
        match self {
            Self::Ball => (DVec3::ZERO, 1.0),
            Self::Block => (DVec3::splat(0.85), 0.0),
            Self::Roller => (DVec3::Y * 1.8, 0.7),
            Self::Blade => (DVec3::new(1.6, 0.08, 1.6), 0.0),
        }
    }

    /// `radius` is in m.
    fn shape(self, radius: f64) -> Value {
        let (core, round) = self.proportions();
        let [round, length] = [round, 2.0 * core.y].map(|it| Value::from((it * radius * 1e6).ceil() / 1e6));
        Value::table([match self {
            Self::Ball => ("sphere", Value::table([("radius", round)])),
            Self::Roller => ("capsule", Value::table([("radius", round), ("length", length)])),
            Self::Block | Self::Blade => ("box", Value::table([("size", rounded(2.0 * radius * core))])),
        }])
    }

    /// That which lays a roller across the picture, and stands a blade on its edge, in degrees.
    fn rotation(self, azimuth: f64) -> DVec3 {
        let is_laid = matches!(self, Self::Roller | Self::Blade);
        DVec3::new(90.0, 90.0, 0.0) * f64::from(is_laid) + DVec3::Y * azimuth.to_degrees().round()
    }
}

struct Stroke {
    /// As the button went down.
    frame: Arc<Frame>,
    /// The corners of a box round the clay, in m.
    bounds: [DVec3; 2],
    is_flat: bool,
    turn: DQuat,
    /// Where the tool was put, and where its target is, in m.
    start: DVec3,
    target: DVec3,
    place: DVec2,
}

fn is_clay(model: &Model) -> bool {
    model.role == Role::Clay
}

pub fn press(context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
    context.scene.tool.get(context.toolbox.held)?;
    let (bounds, tip) = (context.frame.bounds(is_clay)?, context.toolbox.tip);
    let is_flat = context.scene.clay.iter().all(|clay| clay.dimensions == 2);
    let rotation = tip.rotation(if is_flat { 0.0 } else { context.camera.azimuth });
    let turn = DQuat::from_euler(EulerRot::XYZEx, rotation.x.to_radians(), rotation.y.to_radians(), 0.0);
    let target = bounds[0].midpoint(bounds[1]);
    let mut stroke = Stroke { frame: context.frame.clone(), bounds, is_flat, turn, start: target, target, place };
    if let Some(hit) = context.hit(place).filter(|hit| is_clay(hit.model)) {
        context.toolbox.selected.clone_from(&hit.model.key);
    }
    stroke.start = stroke.under_pointer(context, -0.3);
    let keys = [("shape", tip.shape(context.toolbox.radius)), ("scale", 1.0.into()), ("rotation", rounded(rotation))];
    put_tool(context, stroke.start, keys);
    stroke.follow(context, place);
    Some(Box::new(stroke))
}

/// Lifts the tool to a `position` in m, past any clay.
fn put_tool<const N: usize>(context: &mut GestureContext, position: DVec3, more: [(&str, Value); N]) {
    let keys = [("motion", Value::List(Vec::new()))].into_iter().chain(more).chain([("position", rounded(position))]);
    let held = context.toolbox.held;
    context.outcome.requests.extend(keys.map(|(key, value)| Request::set(&format!("tool.{held}.{key}"), value)));
}

/// Puts the tool's target at this `offset` from where it was put, in m.
fn lead_tool(context: &GestureContext, offset: DVec3) -> Request {
    Request::act(
        "move",
        [("name", Value::Text(format!("tool[{}]", context.toolbox.held))), ("translate", rounded(offset))],
    )
}

impl Stroke {
    /// The middle of a tool that has sunk so many radii. Beside the clay, it stays as far ahead as it last was.
    fn under_pointer(&self, context: &GestureContext, depth: f64) -> DVec3 {
        let ray = context.camera.ray(self.place);
        if self.is_flat {
            return ray.on_plane(self.target, DVec3::Z).unwrap_or(self.target);
        }
        let Some(hit) = Targets::of(&self.frame, is_clay).hit(ray) else {
            return context.camera.beside(self.target, self.place);
        };
        let (radius, (core, round)) = (context.toolbox.radius, context.toolbox.tip.proportions());
        let normal = self.mean_normal(hit, radius).unwrap_or(-ray.direction);
        hit.point + normal * radius * ((self.turn.inverse() * normal).abs().dot(core) + round - depth)
    }

    /// Over a ball of this `radius` in m, so that small bumps do not shake the tool.
    fn mean_normal(&self, hit: Hit, radius: f64) -> Option<DVec3> {
        let centre = (hit.point - self.frame.origin).as_vec3();
        let triangles = hit.model.faces.triangles.iter().map(|corners| corners.map(|it| hit.model.points[it as usize]));
        let near = triangles.filter(|[a, ..]| a.distance(centre) < radius as f32);
        near.map(|[a, b, c]| (b - a).cross(c - a)).sum::<Vec3>().as_dvec3().try_normalize()
    }
}

impl Gesture for Stroke {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        self.place = place;
        self.target = self.under_pointer(context, context.toolbox.depth);
        context.outcome.requests.extend([Request::Play, lead_tool(context, self.target - self.start)]);
    }

    fn scroll(&mut self, context: &mut GestureContext, notches: f64) -> bool {
        let depth = &mut context.toolbox.depth;
        *depth = (*depth + DEPTH_PER_NOTCH * notches).clamp(*Tip::DEPTHS.start(), *Tip::DEPTHS.end());
        self.follow(context, self.place);
        true
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        let [low, high] = self.bounds;
        context.outcome.requests.push(Request::Wait((SETTLING * context.scene.world.fps).ceil() as u32));
        put_tool(context, high.with_z(low.z.midpoint(high.z)) + DVec3::new(2.0, 3.5, 0.0) * context.toolbox.radius, []);
        // One step in the air ends the stroke, so that the next is undone by itself.
        context.outcome.requests.extend([lead_tool(context, DVec3::ZERO), Request::Wait(1)]);
    }
}
