//! A frame of a world's clay, among all that lies on it.

use glam::{DVec3, Vec3};

use super::World;
use crate::bodies::clay::{Hulls, Weather};
use crate::contact::Contact;
use crate::liquid::Solids;
use crate::report::StepError;

impl Solids for Hulls<'_> {
    fn area(&self, index: usize, vertex: u32) -> f64 {
        Hulls::area(self, index, vertex)
    }

    fn normal(&self, index: usize, vertex: u32) -> DVec3 {
        Hulls::normal(self, index, vertex)
    }

    fn colors(&self, index: usize, vertices: &[usize]) -> Vec<Vec3> {
        Hulls::colors(self, index, vertices)
    }
}

impl World {
    /// Sculpts and dries the clay through the coming frame. It goes first, so that other things can meet it on its way.
    pub(super) fn step_clay(&mut self) -> Result<(), StepError> {
        if self.scene.clay.is_empty() && self.scene.tool.is_empty() {
            return Ok(());
        }
        let times = [self.time(), self.time_after(self.schedule.substeps)];
        self.clays.tune(&self.scene);
        self.clays.shape(&self.scene, times, &mut self.pool, self.width);
        self.follow_clay();

        for index in 0..self.scene.clay.len() {
            let (cover, offer) = self.as_it_lies(|liquids, env, pool| liquids.cover(index, env, pool)).unzip();
            let water = offer.as_ref().map(|offer| offer.masses()).unwrap_or_default();
            let mut weather = Weather { cover: cover.unwrap_or_default(), water };
            (self.clays.dry(
                (&self.scene, index),
                times,
                &mut weather,
                (&mut self.pool, self.width),
                &mut self.warnings,
            ))
            .ok_or_else(|| StepError { body: self.scene.clay[index].name.clone(), frame: self.frame + 1 })?;
            if let Some((wet, offer)) = self.wet.as_mut().zip(offer) {
                wet.liquids.drain(&offer, &weather.water);
            }
        }
        self.weigh_cloth();
        Ok(())
    }

    /// Shows all that can meet clay the shape that tools have given it.
    pub(super) fn follow_clay(&mut self) {
        if self.wet.is_some() && self.clays.fit_hulls() {
            self.between_rounds(self.time(), Contact::follow_remeshing);
            self.hold_liquid();
        }
    }
}
