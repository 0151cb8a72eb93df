//! Where a world's bodies and colliders meet its liquid.

use slake_geometry::Surface;

use super::World;
use crate::compute::ThreadPool;
use crate::contact::{Collidable, Screens};
use crate::liquid::{Liquids, Surroundings, Wettable};
use crate::obstacle::Colliders;
use crate::report::Ledger;
use crate::schema::SceneError;
use crate::warnings;

/// All that a scene needs if it has liquid, or clay that something can cover. Any other does not pay for it.
pub(super) struct Wet {
    pub liquids: Liquids,
    screens: Screens,
}

impl World {
    pub(super) fn add_liquid(&mut self) -> Result<(), SceneError> {
        let liquids = Liquids::new(&self.scene)?;
        if self.scene.has_liquid() || self.scene.can_cover_clay() {
            self.clays.fit_hulls();
            let places =
                self.scene.cloth.iter().map(|it| it.position).chain(self.scene.clay.iter().map(|it| it.position));
            let origin = { places }.next().unwrap_or_default();
            let screens = self.with_contact(self.time(), 0.0, |_, partners, _, _| Screens::new(partners, origin));
            self.wet = Some(Wet { liquids, screens });
        }
        Ok(())
    }

    /// Makes ready for liquid in a world that may have been dry until now.
    pub(super) fn admit_liquid(&mut self) -> Result<(), SceneError> {
        if self.wet.is_none() {
            self.add_liquid()?;
            self.hold_liquid();
        }
        Ok(())
    }

    /// Only what is still bears puddles.
    pub(super) fn spill_off_moving_colliders(&mut self) {
        let Some(wet) = &mut self.wet else { return };
        let moving = self.scene.collider.iter().enumerate().filter(|(_, it)| !it.motion.keys.is_empty());
        moving.for_each(|(index, _)| wet.liquids.spill_off(index));
    }

    /// Shows liquid the world as it is now, calls `act`, and weighs the cloth anew. With `afresh`, nothing counts as
    /// having moved. Does nothing in a dry scene.
    pub(super) fn with_liquid<R>(
        &mut self,
        afresh: bool,
        act: impl FnOnce(&mut Liquids, &Surroundings, &mut ThreadPool) -> R,
    ) -> Option<R> {
        let mut wet = self.wet.take()?;
        self.with_contact(self.time(), self.schedule.dt, |_, partners, _, pool| {
            wet.screens.load(partners, afresh, pool)
        });
        self.wet = Some(wet);
        let result = self.as_it_lies(act);
        self.weigh_cloth();
        result
    }

    /// Calls `act` with the world as liquid last saw it. Does nothing in a dry scene.
    pub(super) fn as_it_lies<R>(
        &mut self,
        act: impl FnOnce(&mut Liquids, &Surroundings, &mut ThreadPool) -> R,
    ) -> Option<R> {
        let time = self.time();
        let Wet { liquids, screens } = self.wet.as_mut()?;
        let props = Colliders::new(&self.obstacles, &self.scene.collider, [time, time + self.schedule.dt]);
        let wettable = Wettable { cloths: &self.cloths, solids: &self.clays.hulls(&self.scene, time) };
        let env = Surroundings::new(
            (&self.scene, time),
            (wettable, &props),
            (screens, &self.contact),
            self.scene.bodies().count(),
        );
        Some(act(liquids, &env, &mut self.pool))
    }

    /// Gives cloth the weight of the liquid that it holds now.
    pub(super) fn weigh_cloth(&mut self) {
        let Some(wet) = &self.wet else { return };
        for cloth in 0..self.scene.cloth.len() {
            wet.liquids.wetting(cloth).inspect(|wetting| self.cloths.weigh_down(cloth, wetting, &mut self.pool));
        }
    }

    /// Its liquid, if the scene has any besides the water in clay.
    pub(super) fn liquids(&self) -> Option<&Liquids> {
        self.wet.as_ref().filter(|_| self.scene.has_liquid()).map(|wet| &wet.liquids)
    }

    /// Lets liquid follow the cloth, with no time passing.
    pub(super) fn hold_liquid(&mut self) {
        self.with_liquid(true, |liquids, env, _| liquids.survey(env));
    }

    /// Moves the liquid through the frame that has just ended.
    pub(super) fn step_liquid(&mut self) {
        let (frame, mut kicks) = (self.frame, Vec::new());
        let haste = self.with_liquid(false, |liquids, env, pool| liquids.step(env, frame, pool, &mut kicks));
        kicks.into_iter().for_each(|(cloth, vertex, change)| self.cloths.kick(cloth, &[vertex], &[change]));
        if let Some(haste) = haste.filter(|&it| it > 1.0) {
            let warning = warnings::slower_wicking(&self.scene, haste);
            if !self.warnings.iter().any(|warning| warning.cause == warning.cause) {
                self.warnings.push(warning);
            }
        }
    }

    /// Where all liquid has come from, and where it is. The water in clay is part of it.
    #[must_use]
    pub fn ledger(&self) -> Ledger {
        let outside_clay = self.wet.as_ref().map(|wet| wet.liquids.ledger()).unwrap_or_default();
        self.clays.ledgers().fold(outside_clay, Ledger::plus)
    }

    /// What the liquid outside the bodies looks like now: `drops`, and `puddles` with what buckets hold and
    /// what stands on clay. Their vertices are new in every frame, and have colours and a `gloss`. A scene without
    /// liquid has neither.
    #[must_use]
    pub fn free_liquid(&self) -> Vec<Surface> {
        let Some(wet) = self.wet.as_ref().filter(|_| self.scene.has_liquid()) else { return Vec::new() };
        let wettable = Wettable { cloths: &self.cloths, solids: &self.clays.hulls(&self.scene, self.time()) };
        wet.liquids.surfaces((&self.scene, self.time()), wettable, &wet.screens)
    }
}
