//! Turns presses and drags in the picture into edits of the scene, or requests for the simulation.

mod carry;
mod cut;
mod gizmo;
mod grab;
mod line;
mod paint;
mod pour;
mod sculpt;
mod seam;
mod select;
mod slide;
mod tool;

use std::sync::Arc;

pub use gizmo::{Gizmo, Handle};
use glam::{DVec2, DVec3};
pub use line::Line;
pub use sculpt::Tip;
pub use seam::stretch_under;
pub use select::chosen_pin;
use slake::Scene;
pub use tool::{Tool, Toolbox};

use crate::camera::{Camera, Ray};
use crate::draft::{Draft, Edit};
use crate::frame::{Frame, Role};
use crate::layout::Layout;
use crate::pick::{Hit, Targets};
use crate::simulation::Request;
use crate::view_options::ViewOptions;

/// How near the pointer must be to a dot, in points of the screen.
const SNAP: f64 = 10.0;

/// Between the rays of a stroke, in points of the screen.
const SPACING: f64 = 4.0;
const MOST_RAYS: usize = 2000;

impl Tool {
    /// Returns what follows the pointer until the button comes up.
    pub fn press(self, context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
        match self {
            Self::Hand => grab::press(context, place).or_else(|| carry::press(context, place)),
            Self::Pin => {
                grab::toggle_pin(context, place);
                None
            }
            Self::Cut => Some(Box::new(cut::Stroke(vec![place]))),
            Self::Pour => Some(pour::press(context, place)),
            Self::Sculpt => sculpt::press(context, place),
            Self::Transform => gizmo::press(context, place),
            Self::Select => Some(select::press(context, place)),
            Self::Paint => paint::press(context, place),
            Self::Seam => seam::press(context, place),
            Self::Line => Some(Box::new(line::Drawing(vec![place]))),
        }
    }
}

/// What a gesture sees, and where it leaves its edits and requests. Places are those of [`Camera`].
pub struct GestureContext<'a> {
    /// That which is shown: the layout's, for an editing tool.
    pub frame: &'a Arc<Frame>,
    /// As the run has it.
    pub scene: &'a Scene,
    pub draft: &'a Draft,
    pub layout: &'a Layout,
    /// Of the playhead, in s.
    pub time: f64,
    pub camera: Camera,
    pub view_options: ViewOptions,
    pub toolbox: &'a mut Toolbox,
    /// One point of the screen, in places.
    pub point: f64,
    pub is_playing: bool,
    pub is_shifted: bool,
    /// Whether Ctrl is down.
    pub is_inverted: bool,
    pub outcome: Outcome,
}

#[derive(Default)]
pub struct Outcome {
    pub requests: Vec<Request>,
    /// Whether the scene's text will have what those do, so that no take is needed to keep it.
    pub is_written: bool,
    /// A later one takes the place of an earlier one. An error says why there is none.
    pub edit: Option<Result<Edit, String>>,
}

impl<'a> GestureContext<'a> {
    /// The solid thing under the pointer.
    fn hit(&self, place: DVec2) -> Option<Hit<'a>> {
        Targets::of(self.frame, |model| !matches!(model.role, Role::Liquid | Role::Fray | Role::Tool))
            .hit(self.camera.ray(place))
    }

    /// Leads a `stroke` on to a `place`, in even steps.
    fn extend(&self, stroke: &mut Vec<DVec2>, place: DVec2) {
        let spacing = SPACING * self.point;
        while let Some(last) = stroke.last().filter(|it| it.distance(place) > spacing && stroke.len() < MOST_RAYS) {
            stroke.push(last.move_towards(place, spacing));
        }
    }

    fn rays(&self, stroke: &[DVec2]) -> Vec<Ray> {
        stroke.iter().map(|&place| self.camera.ray(place)).collect()
    }

    /// Of some dots, the one that the pointer is on. Where they overlap, the front one wins.
    fn snap<T>(&self, place: DVec2, dots: impl Iterator<Item = (T, DVec3)>) -> Option<(T, DVec3)> {
        let score = |dot: &(T, DVec3)| {
            let (seen, depth) = self.camera.project(dot.1)?;
            let miss = seen.distance(place) / (SNAP * self.point);
            (miss < 1.0).then_some(miss + depth / self.camera.reach())
        };
        dots.filter_map(|dot| Some((score(&dot)?, dot))).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, dot)| dot)
    }

    fn new_hand(&mut self) -> u32 {
        self.toolbox.next_hand = self.toolbox.next_hand.max(self.frame.free_hand) + 1;
        self.toolbox.next_hand - 1
    }
}

/// A press of the left button that is still held.
pub trait Gesture {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2);

    /// Returns whether it has a use for the wheel, which otherwise zooms.
    fn scroll(&mut self, _context: &mut GestureContext, _notches: f64) -> bool {
        false
    }

    /// Called for each picture.
    fn tick(&mut self, _context: &mut GestureContext) {}

    /// A line to draw over the picture.
    fn trail(&self) -> &[DVec2] {
        &[]
    }

    /// The layout's `frame`, as it would be if the button came up now.
    fn preview(&self, _frame: &Frame, _toolbox: &Toolbox) -> Option<Frame> {
        None
    }

    fn finish(self: Box<Self>, _context: &mut GestureContext) {}
}

/// How far a `point` is from the line between two `ends`.
fn distance_to_segment(point: DVec3, [from, to]: [DVec3; 2]) -> f64 {
    let along = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}

/// Those of some `points` that keep the line through all of them to within a `tolerance` (Douglas and Peucker, 1973).
fn simplified(points: &[DVec3], tolerance: f64) -> Vec<DVec3> {
    let &[first, ref between @ .., last] = points else { return points.into() };
    let misses = (1..).zip(between).map(|(index, &point)| (index, distance_to_segment(point, [first, last])));
    match misses.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, miss)| *miss > tolerance) {
        Some((index, _)) => {
            [&simplified(&points[..=index], tolerance)[..], &simplified(&points[index..], tolerance)[1..]].concat()
        }
        None => vec![first, last],
    }
}
