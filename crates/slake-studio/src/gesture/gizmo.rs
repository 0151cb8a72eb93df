//! The gizmo, whose arrows move the selected object, whose rings turn it, and whose square scales it.
//!
//! After frame 0, it sets a key of the object's motion instead, if the object can have one.

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3};
use slake::scene::MotionKey;

use super::{Gesture, GestureContext, SNAP, distance_to_segment};
use crate::camera::Camera;
use crate::document::{Change, four_figures};
use crate::draft::{Draft, Edit, Placement, keys, keys_of, motion, motion_key, to_decimals, vector};
use crate::frame::Role;
use crate::layout::Layout;
use crate::pick::Targets;

/// In points of the screen: where an arrow begins and ends, the radius of a ring, and how far out the square is.
const ARROW: [f64; 2] = [16.0, 100.0];
const RING: f64 = 66.0;
const SQUARE: DVec2 = DVec2::splat(66.0);
const RING_SIDES: u32 = 64;
/// What Ctrl snaps to, in degrees, and as a factor.
const ANGLE_STEP: f64 = 15.0;
const SCALE_STEP: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    /// Moves it in the plane of the view.
    Middle,
    /// Along or about the world's axis of this index.
    Arrow(usize),
    Ring(usize),
    Square,
}

#[derive(Clone)]
pub struct Gizmo {
    /// The middle of the object, in m.
    centre: DVec3,
    can_turn: bool,
    can_scale: bool,
    /// The key of the motion that it sets a key of.
    pub keyed: Option<String>,
}

impl Gizmo {
    /// That of an `object` at `time` in s, if that has a place.
    pub fn of(layout: &Layout, draft: &Draft, object: &str, time: f64) -> Option<Self> {
        let corners = layout.corners(draft, object, time)?;
        let keyed = motion_key(&draft.scene, object).filter(|_| time > 0.0);
        let has = |name| keys_of(object).iter().any(|key| key.name == name);
        // A key turns it about its position, and would swing it out along a straight line about anything else.
        let position = keyed.as_ref().and(Placement::at(&draft.scene, object, time)).map(|it| it.position);
        Some(Self {
            centre: position.unwrap_or(corners[0].midpoint(corners[7])),
            can_turn: has("rotation") || has("direction"),
            can_scale: has("scale") && keyed.is_none() && corners[0] != corners[7],
            keyed,
        })
    }

    /// Each handle, as a line through places. `point` is one point of the screen, in places.
    pub fn handles(&self, camera: &Camera, point: f64) -> Vec<(Handle, Vec<DVec2>)> {
        let Some((middle, _)) = camera.project(self.centre) else { return Vec::new() };
        let (unit, towards) = (point * camera.scale_at(self.centre), (camera.eye() - self.centre).normalize());
        let seen = |offset: DVec3| camera.project(self.centre + offset * unit).map(|(place, _)| place);
        let mut handles = vec![(Handle::Middle, vec![middle])];
        handles.extend(self.can_scale.then(|| (Handle::Square, vec![middle + SQUARE * point])));
        for (index, axis) in DVec3::AXES.into_iter().enumerate().filter(|(_, axis)| axis.dot(towards).abs() < 0.98) {
            handles.push((Handle::Arrow(index), ARROW.iter().filter_map(|&it| seen(axis * it)).collect()));
        }
        for (index, axis) in DVec3::AXES.into_iter().enumerate().filter(|_| self.can_turn) {
            // Only the near half of a ring is there, unless it faces the camera.
            let front = towards.reject_from(axis).normalize_or(axis.any_orthonormal_vector());
            let share = if axis.dot(towards).abs() > 0.9 { 1.0 } else { 0.5 };
            let angles = (0..=RING_SIDES).map(|side| share * TAU * (f64::from(side) / f64::from(RING_SIDES) - 0.5));
            let ring = angles.filter_map(|angle| seen(DQuat::from_axis_angle(axis, angle) * front * RING));
            handles.push((Handle::Ring(index), ring.collect()));
        }
        handles
    }

    /// Where handles cross, the first wins.
    pub fn under(&self, camera: &Camera, point: f64, place: DVec2) -> Option<Handle> {
        let is_near = |(_, line): &(Handle, Vec<DVec2>)| {
            let mut segments = line.iter().zip(line.iter().skip(1).chain(line.last()));
            segments.any(|(a, b)| {
                distance_to_segment(place.extend(0.0), [a, b].map(|it| it.extend(0.0))) < 0.8 * SNAP * point
            })
        };
        self.handles(camera, point).into_iter().find(is_near).map(|(handle, _)| handle)
    }
}

struct Drag {
    gizmo: Gizmo,
    handle: Handle,
    object: String,
    /// As the button went down.
    draft: Draft,
    from: Placement,
    first: DVec2,
    /// The pointer's last place, and how far it has turned a ring, in degrees.
    last: DVec2,
    angle: f64,
}

/// Takes a handle, or else selects what is under the pointer.
pub fn press(context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
    let (GestureContext { draft, layout, time, camera, point, .. }, object) = (&*context, &context.toolbox.selected);
    if let Some(gizmo) = Gizmo::of(layout, draft, object, *time)
        && let Some(handle) = gizmo.under(camera, *point, place)
    {
        let (object, from, draft) = (object.clone(), Placement::at(&draft.scene, object, *time)?, Draft::clone(draft));
        return Some(Box::new(Drag { gizmo, handle, object, draft, from, first: place, last: place, angle: 0.0 }));
    }
    let bare = draft.objects().filter(|object| context.frame.model(object).is_none());
    let marker = context
        .snap(place, bare.filter_map(|it| Some((it.clone(), Placement::at(&draft.scene, &it, *time)?.position))));
    let hit =
        Targets::of(context.frame, |model| !matches!(model.role, Role::Liquid | Role::Fray)).hit(camera.ray(place));
    context.toolbox.selected = marker.map(|it| it.0).or(hit.map(|it| it.model.key.clone())).unwrap_or("world".into());
    None
}

impl Drag {
    /// How far the pointer has gone round the ring about an `axis` on its way to a `place`, in degrees.
    fn swept(&self, context: &GestureContext, axis: DVec3, place: DVec2) -> Option<f64> {
        let (camera, centre) = (&context.camera, self.gizmo.centre);
        let towards = (camera.eye() - centre).normalize();
        let radians = if axis.dot(towards).abs() > 0.4 {
            let middle = camera.project(centre)?.0;
            (self.last - middle).try_normalize()?.angle_to((place - middle).try_normalize()?)
                * axis.dot(towards).signum()
        } else {
            // A ring that is seen edge-on is rolled by its near side.
            let along = (camera.turn().inverse() * axis.cross(towards)).truncate().try_normalize()?;
            (place - self.last).dot(along) / (RING * context.point)
        };
        Some(radians.to_degrees())
    }

    fn placement(&mut self, context: &GestureContext, place: DVec2) -> Option<Placement> {
        let (camera, centre, from) = (&context.camera, self.gizmo.centre, self.from);
        let snapped =
            |amount: f64, step: f64| if context.is_inverted { (amount / step).round() * step } else { amount };
        let grid = 10_f64.powf((0.2 * camera.reach()).log10().floor());
        let moved = |shift: DVec3| Placement { position: from.position + shift.map(|it| snapped(it, grid)), ..from };
        Some(match self.handle {
            Handle::Middle => moved(camera.beside(centre, place) - camera.beside(centre, self.first)),
            Handle::Arrow(index) => {
                let (axis, middle) = (DVec3::AXES[index], camera.project(centre)?.0);
                let along = (camera.project(centre + axis * 1e-3 * camera.distance)?.0 - middle).try_normalize()?;
                let facing = (camera.eye() - centre).reject_from(axis).try_normalize()?;
                let on_axis =
                    |place: DVec2| camera.ray(middle + (place - middle).project_onto(along)).on_plane(centre, facing);
                moved((on_axis(place)? - on_axis(self.first)?).project_onto(axis))
            }
            Handle::Ring(index) => {
                self.angle += self.swept(context, DVec3::AXES[index], place).unwrap_or(0.0);
                let turn = DQuat::from_axis_angle(DVec3::AXES[index], snapped(self.angle, ANGLE_STEP).to_radians());
                Placement { position: centre + turn * (from.position - centre), turn: turn * from.turn, ..from }
            }
            Handle::Square => {
                let middle = camera.project(centre)?.0;
                let factor = snapped(place.distance(middle) / self.first.distance(middle), SCALE_STEP).max(SCALE_STEP);
                let scale = four_figures(from.scale * factor);
                Placement { position: centre + (from.position - centre) * (scale / from.scale), scale, ..from }
            }
        })
    }

    fn edit(&self, context: &GestureContext, to: Placement) -> Option<Edit> {
        let (Self { draft, object, .. }, start) = (self, Placement::of(&self.draft.scene, &self.object)?);
        let key = |name| format!("{object}.{name}");
        let turned = if let Handle::Ring(index) = self.handle { DVec3::AXES[index] * self.angle } else { DVec3::ZERO };
        if let Some(keyed) = &self.gizmo.keyed {
            let mut travel: MotionKey = motion(&draft.scene, object)?.at(context.time);
            travel.translate = to.position - start.position;
            travel.rotate = Placement::angles(to.turn * start.turn.inverse(), travel.rotate + turned);
            return Some(keys::set_motion(draft, keyed, &travel));
        }
        let mut changes = vec![Change::Set(key("position"), to_decimals(to.position, 4))];
        let value = |name| draft.scene.get(&key(name), 0.0).and_then(|it| vector(&it));
        let verb = match (self.handle, value("rotation"), value("direction")) {
            (Handle::Ring(_), Some(angles), _) => {
                changes.push(Change::Set(key("rotation"), to_decimals(Placement::angles(to.turn, angles + turned), 2)));
                "Turn"
            }
            (Handle::Ring(_), _, Some(direction)) => {
                changes.push(Change::Set(key("direction"), to_decimals(to.turn * direction.normalize_or_zero(), 4)));
                "Turn"
            }
            (Handle::Square, ..) => {
                changes.push(Change::Set(key("scale"), to.scale.into()));
                "Scale"
            }
            _ => "Move",
        };
        Some(Edit::new(format!("{verb} {}", draft.title(object)), changes))
    }
}

impl Gesture for Drag {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        let to = self.placement(context, place);
        self.last = place;
        if let Some(edit) = to.and_then(|to| self.edit(context, to)) {
            context.outcome.edit = Some(Ok(edit));
        }
    }
}
