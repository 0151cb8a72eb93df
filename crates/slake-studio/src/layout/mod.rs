//! The start of the scene as the editing tools show it: before the pre-roll, with all that is marked on its bodies.
//!
//! It follows an edit at once. Each model of the last world that was built is moved to where the [`Draft`] now has it,
//! and pins, paint, seams and lines are read from the draft and not from that world.

mod border;
mod guides;

use std::sync::Arc;

pub use border::{Border, Stretch};
use glam::{DAffine3, DVec3};
pub use guides::{CHOSEN, held};
use slake::Scene;
use slake::scene::Stroke;

use crate::draft::{Draft, Placement, outline, paint};
use crate::frame::{Frame, Model, Role};

/// What the user is working on, as far as that changes the picture.
#[derive(Clone, Default, PartialEq)]
pub struct Focus {
    /// In s: how far motions have got.
    pub time: f64,
    /// The key of an object, and the name of its layer of paint that is shown.
    pub paint: Option<(String, String)>,
    /// The key of the pin that is being added to.
    pub pin: Option<String>,
    pub shows_borders: bool,
    /// The spacing of the lines on the floor, in m.
    pub grid: f64,
}

#[derive(Default)]
pub struct Layout {
    pub frame: Arc<Frame>,
    /// Those of all cloth, if they are shown or sewn.
    pub borders: Vec<Border>,
    /// As the world was built, before its pre-roll.
    start: Arc<Frame>,
    built: Arc<Scene>,
    /// Whether the keys of its models still mean the draft's objects. They do not while one comes or goes.
    pub is_current: bool,
}

impl Layout {
    /// `start` is the first frame of a world that was `built` from this scene.
    pub fn new(start: &Arc<Frame>, built: &Arc<Scene>, draft: &Draft, focus: &Focus) -> Self {
        let has = |list: &str, index: usize| built.get(&format!("{list}.{index}"), 0.0).is_some();
        let is_as_long = |list: &&str| match draft.listed(list).len() {
            0 => !has(list, 0),
            count => has(list, count - 1) && !has(list, count),
        };
        let is_current = outline::LISTS[..7].iter().all(is_as_long);
        let (start, built) = (start.clone(), built.clone());
        let mut layout = Self { frame: start.clone(), borders: Vec::new(), start, built, is_current };
        if !is_current {
            return layout;
        }
        let mut frame = Frame { pins: Vec::new(), tools: Vec::new(), ..Frame::clone(&layout.start) };
        for model in &mut frame.models {
            if let Some(shift) = layout.shift(draft, &model.key, focus.time) {
                let moved = |point: &glam::Vec3| shift.transform_point3(frame.origin + point.as_dvec3()) - frame.origin;
                (model.points, model.cage) = (model.points.iter().map(|it| moved(it).as_vec3()).collect(), None);
            }
            let painted = focus.paint.as_ref().filter(|(object, _)| *object == model.key && model.role != Role::Handle);
            if let Some(Ok(strokes)) =
                painted.and_then(|(key, name)| Some(paint::layer(draft, key, name)?.strokes(draft)))
            {
                model.paint = layout.own(&model.key).into_iter().map(|it| Stroke::paint(&strokes, it) as f32).collect();
            }
        }
        if focus.shows_borders || !draft.scene.seam.is_empty() {
            layout.borders = frame
                .models
                .iter()
                .filter(|it| it.role == Role::Cloth)
                .flat_map(|it| Border::all(&frame, it))
                .collect();
        }
        frame.guides = guides::all(&layout, &frame, draft, focus);
        layout.frame = frame.into();
        layout
    }

    /// What takes an `object` from where it was built to where the `draft` has it at `time` in s, unless that is the
    /// same.
    fn shift(&self, draft: &Draft, object: &str, time: f64) -> Option<DAffine3> {
        let (from, to) = (Placement::of(&self.built, object)?, Placement::at(&draft.scene, object, time)?);
        (from != to).then(|| to.outward() * from.inward())
    }

    /// The vertices of an `object`, in its own coordinates.
    pub fn own(&self, object: &str) -> Vec<DVec3> {
        let Some((model, placement)) = self.start.model(object).zip(Placement::of(&self.built, object)) else {
            return Vec::new();
        };
        let inward = placement.inward();
        self.start.places(model).into_iter().map(|place| inward.transform_point3(place)).collect()
    }

    /// The corners of the box round an `object` along its own axes, in m. Bit 0 of an index is its side along X.
    pub fn corners(&self, draft: &Draft, object: &str, time: f64) -> Option<[DVec3; 8]> {
        let outward = Placement::at(&draft.scene, object, time).filter(|_| self.is_current)?.outward();
        let is_finite = self.start.model(object).is_some_and(|model: &Model| model.role != Role::Ground);
        let (low, high) = if is_finite { slake_geometry::bounds(self.own(object)) } else { Default::default() };
        let side = |index: usize| glam::BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0);
        Some(std::array::from_fn(|index| outward.transform_point3(DVec3::select(side(index), high, low))))
    }
}
