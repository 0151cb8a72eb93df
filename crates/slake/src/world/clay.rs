//! A frame of a world's clay, among all that lies on it.

use super::{World, warnings};
use crate::bodies::clay::{BoundaryConditions, ClayBody, Executor};
use crate::dynamics::BodySlot;
use crate::report::StepError;

impl World {
    pub(super) fn clays(&self) -> impl Iterator<Item = &ClayBody> {
        self.bodies.iter().filter_map(BodySlot::get)
    }

    /// Sculpts and dries the clay through the coming frame. It goes first, so that other things can meet it on its way.
    pub(super) fn step_clay(&mut self) -> Result<(), StepError> {
        if self.scene.clay.is_empty() && self.scene.tool.is_empty() {
            return Ok(());
        }
        let times = [self.time(), f64::from(self.frame + 1) / self.scene.world.fps];
        let mut clays: Vec<_> = self.bodies.iter_mut().filter_map(BodySlot::get_mut).collect();
        self.tools.sculpt(
            &self.scene.tool,
            &mut clays,
            times,
            &mut Executor { pool: &mut self.pool, width: self.simd },
        );
        self.follow_sculpting();

        for number in (self.scene.cloth.len()..).take(self.scene.clay.len()) {
            let (cover, supply) = self.with_liquid(|it, env, pool| it.cover(number, env, pool)).unwrap_or_default();
            let (humidity, water) = (self.scene.air.humidity, supply.masses.clone());
            let (mut boundary, mut found) = (BoundaryConditions { humidity, cover, water }, Vec::new());
            let (clay, time_lapse) = (self.bodies[number].get_mut::<ClayBody>(), self.scene.world.time_lapse);
            let executor = &mut Executor { pool: &mut self.pool, width: self.simd };
            if !clay.is_some_and(|it| it.dry(times, time_lapse, &mut boundary, executor, &mut found)) {
                return Err(StepError { body: self.scene.body(number).2.to_owned(), frame: self.frame + 1 });
            }
            for warning in found.into_iter().map(|warning| warnings::about_body(&self.scene, number, warning)) {
                if !self.warnings.contains(&warning) {
                    self.warnings.push(warning);
                }
            }
            self.liquid.iter_mut().for_each(|liquid| liquid.drain(&supply, &boundary.water));
        }
        self.weigh_liquid();
        Ok(())
    }

    /// Gives clay a collision mesh of its present shape, if anything could meet that. Returns whether any is new.
    pub(super) fn mesh_clay(&mut self) -> bool {
        let mut is_any_new = false;
        for slot in self.bodies.iter_mut().filter(|_| self.liquid.is_some()) {
            let is_new = slot.get_mut().is_some_and(ClayBody::update_collision_mesh);
            slot.cache.is_unchecked |= is_new;
            is_any_new |= is_new;
        }
        is_any_new
    }

    /// Shows all that can meet clay the shape that tools have given it.
    pub(super) fn follow_sculpting(&mut self) {
        if self.mesh_clay() {
            self.hold_liquid();
        }
    }
}
