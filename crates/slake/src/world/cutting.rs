//! Soft bodies that part. Each is built anew with one more cut, between two frames, and takes over from what it was.

use glam::DVec3;

use super::World;
use super::build::LIMITS;
use crate::bodies::soft::{Overload, SoftBody};
use crate::collision::SurfaceId;
use crate::constraints::move_stitches;
use crate::dynamics::{BodySlot, Cut};
use crate::report::FirstTear;
use crate::schema::SceneError;

/// The most cuts and tears that one body may have.
const MOST_CUTS: usize = 200;

fn soft(slot: &BodySlot) -> &SoftBody {
    slot.get().expect("it is a soft body")
}

impl World {
    /// Tears each one that the last frame has overloaded.
    pub(super) fn tear_soft_bodies(&mut self) {
        for number in 0..self.bodies.len() {
            let overloads = self.bodies[number].get_mut().map(SoftBody::take_overloads).unwrap_or_default();
            let attempt =
                |it: Overload| self.part(number, it.cut).map(|has_parted| has_parted.then_some(it)).transpose();
            match overloads.into_iter().find_map(attempt) {
                Some(Ok(overload)) => {
                    let tear = FirstTear { time: self.time(), position: overload.position, tension: overload.stress };
                    self.bodies[number].first_tear.get_or_insert(tear);
                    self.warn_of_damage();
                }
                Some(Err(error)) => {
                    let warning = SceneError { cause: format!("it tears no further: {}", error.cause), ..error };
                    let warning = super::warnings::about_body(&self.scene, number, warning);
                    self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
                }
                None => {}
            }
        }
    }

    /// Cuts the body of this `number` with a blade that has a `path`, in m in world space.
    pub(super) fn cut_soft_body(&mut self, number: usize, path: &[DVec3]) -> Result<(), SceneError> {
        let down = self.scene.world.gravity.at(self.time()).normalize_or(DVec3::NEG_Y);
        let cut = soft(&self.bodies[number]).cut_along(path, down)?;
        let missed = SceneError::new("this misses the body").with_help("give points in world space, on or in it");
        self.part(number, cut)?.then_some(()).ok_or(missed)
    }

    /// Returns whether the `cut` parted the body of this `number`. After an error, nothing has changed.
    fn part(&mut self, number: usize, cut: Cut) -> Result<bool, SceneError> {
        let (id, mut birth) = (self.bodies[number].id, self.bodies[number].birth.clone());
        if birth.cuts.len() >= MOST_CUTS {
            return Err(SceneError::new(format!("a soft body may have {MOST_CUTS} cuts and tears")));
        }
        birth.cuts.push(cut);
        let build = |world: &mut Self, birth| {
            let built = world.build_body(number, (id, birth), &mut { LIMITS }, &mut |_| ());
            world.place_colliders();
            built.map(|it| it.0).map_err(|error| SceneError::new(error.cause))
        };
        let mut new = build(self, birth.clone())?;
        let is_crumbling = cut.blade.is_none() && soft(&new).has_new_crumb(soft(&self.bodies[number]), cut.normal);
        if new.size[0] == self.bodies[number].size[0] || is_crumbling {
            return Ok(false);
        }
        if birth.holds.iter().any(Option::is_some) {
            let sources = soft(&new).sources(soft(&self.bodies[number]));
            for hold in birth.holds.iter_mut().flatten() {
                hold.places = sources.iter().filter_map(|&[point, old]| Some((point, hold.place(old)?))).collect();
            }
            new = build(self, birth)?;
        }
        let slot = &mut self.bodies[number];
        new.attachments.hands = std::mem::take(&mut slot.attachments.hands);
        let hands = new.attachments.hands.iter_mut().flat_map(|hand| &mut hand.points).map(|it| &mut it.0);
        let body: &mut dyn std::any::Any = &mut *new.body;
        body.downcast_mut::<SoftBody>().expect("it is a soft body").inherit(soft(slot), hands);
        let meshes = [slot.mesh_now(), new.mesh_now()];
        (slot.body, slot.birth, slot.size, slot.attachments) = (new.body, new.birth, new.size, new.attachments);
        slot.cache.slips.clear();
        slot.proxy = None;
        for index in self.scene.seam.len()..self.seams.len() {
            if self.seams[index].bodies[0] == id {
                move_stitches(&mut self.seams[index], &meshes);
            }
            if self.seams[index].bodies.contains(&id) {
                self.reattach(index);
            }
        }
        // Their slips name the old skin's vertices.
        self.bodies
            .iter_mut()
            .for_each(|other| other.cache.slips.retain(|it| !it.0.surfaces.contains(&SurfaceId::Body(id))));
        self.wake();
        self.prepare_bodies();
        self.hold_liquid();
        Ok(true)
    }
}
