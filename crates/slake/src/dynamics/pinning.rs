//! How a pin takes hold: where its table starts the body, or as a [`Hold`] has noted.

use glam::DVec3;

use crate::colliders::{Earlier, Mounting, PlacedCollider};
use crate::compute::best_motion;
use crate::constraints::{Attachments, Hold};
use crate::scene::{Pin, Pose};
use crate::schema::{SceneError, Within};

/// What the pins of one body are fixed with.
pub(crate) struct Pinning<'a> {
    pub colliders: &'a [PlacedCollider],
    pub holds: &'a [Option<Hold>],
    pub at_birth: Earlier<'a>,
}

impl<'a> Pinning<'a> {
    fn hold(&self, index: usize) -> Option<&'a Hold> {
        self.holds.get(index)?.as_ref()
    }

    /// Adds a `pin` to what is `held`, at an `index`, as [`Attachments::add_pin`] does. It must not strain the `edges`
    /// between its `points`.
    pub fn fix(
        &self,
        (held, index): (&mut Attachments, usize),
        (pin, places): (&Pin, &[DVec3]),
        (points, burden): (&[(u32, DVec3, f64)], f64),
        edges: &[[usize; 2]],
    ) -> Result<(), SceneError> {
        let (hold, is_last) = (self.hold(index), index == held.pins.len());
        let then = Vec::from_iter(points.iter().map(|it| hold.and_then(|hold| hold.place(it.0)).unwrap_or(it.1)));
        let earlier = hold.map_or(self.at_birth, |it| Earlier {
            time: it.time,
            poses: &it.collider_poses,
            postures: &it.postures,
        });
        let mounting = |follow| Mounting::new(self.colliders, follow, (&then, edges), earlier);
        let mounting = pin.follow.as_ref().map(mounting).transpose().within("follow")?;
        let Some(Hold { centre, undoing, .. }) = hold.filter(|_| !points.is_empty()) else {
            held.last_moved = if is_last { Pose::IDENTITY } else { held.last_moved };
            return held.add_pin(index, (pin, places), (points, burden), mounting);
        };
        let unmoved = Vec::from_iter(then.iter().map(|&place| undoing.transform_point3(place)));
        if is_last {
            held.last_moved = best_motion(&Vec::from_iter(points.iter().map(|it| it.1)), &unmoved);
        }
        let points =
            Vec::from_iter(points.iter().zip(unmoved).map(|(&(point, _, weight), place)| (point, place, weight)));
        held.add_pin(index, (pin, &[*centre]), (&points, burden), mounting)
    }

    /// Does that for a pin that came while the world ran, whose hold has all its points. Returns false for any other.
    pub fn fix_later(&self, (held, index): (&mut Attachments, usize), pin: &Pin) -> Result<bool, SceneError> {
        let Some(Hold { places, centre, burden: Some(burden), .. }) = self.hold(index) else { return Ok(false) };
        let points = Vec::from_iter(places.iter().map(|&(point, place)| (point, place, pin.weight)));
        self.fix((held, index), (pin, &[*centre]), (&points, *burden), &[]).map(|()| true)
    }
}
