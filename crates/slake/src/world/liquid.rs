//! Where a world's cloth and colliders meet its liquid.

use slake_geometry::Surface;

use super::World;
use crate::compute::Team;
use crate::contact::{Partner, Screens};
use crate::liquid::{Env, Liquids};
use crate::obstacle::Props;
use crate::report::Ledger;
use crate::schema::SceneError;

/// All that a scene with liquid needs, and one without does not pay for.
pub(super) struct Wet {
    pub liquids: Liquids,
    screens: Screens,
}

impl World {
    pub(super) fn add_liquid(&mut self) -> Result<(), SceneError> {
        let liquids = Liquids::new(&self.scene)?;
        if self.scene.has_liquid() {
            let origin = self.scene.cloth.first().map(|cloth| cloth.position).unwrap_or_default();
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
        act: impl FnOnce(&mut Liquids, &Env, &mut Team) -> R,
    ) -> Option<R> {
        let (mut wet, time) = (self.wet.take()?, self.time());
        let span = self.schedule.dt;
        let first_collider = self.with_contact(time, span, |_, partners, _, team| {
            wet.screens.load(partners, afresh, team);
            partners.iter().rev().skip(1).map(|partner| partner.count()).sum()
        });
        let props = Props::new(&self.obstacles, &self.scene.collider, [time, time + span]);
        let env = Env::new((&self.scene, time), (&self.cloths, &props), (&wet.screens, &self.contact), first_collider);
        let result = act(&mut wet.liquids, &env, &mut self.team);
        for cloth in 0..self.scene.cloth.len() {
            wet.liquids.wetting(cloth).inspect(|wetting| self.cloths.weigh_down(cloth, wetting, &mut self.team));
        }
        self.wet = Some(wet);
        Some(result)
    }

    /// Lets liquid follow the cloth, with no time passing.
    pub(super) fn hold_liquid(&mut self) {
        self.with_liquid(true, |liquids, env, _| liquids.survey(env));
    }

    /// Moves the liquid through the frame that has just ended.
    pub(super) fn step_liquid(&mut self) {
        let (frame, mut kicks) = (self.frame, Vec::new());
        let outrun = self.with_liquid(false, |liquids, env, team| liquids.step(env, frame, team, &mut kicks));
        kicks.into_iter().for_each(|(cloth, vertex, change)| self.cloths.kick(cloth, &[vertex], &[change]));
        let doubt =
            SceneError::new("liquid cannot wick this fast on so fine a mesh, so it spreads more slowly than it dries");
        let doubt = doubt.with_help("lower it, or raise `fps`").within("time_lapse").within("world");
        if outrun == Some(true) && !self.warnings.contains(&doubt) {
            self.warnings.push(doubt);
        }
    }

    /// Where all liquid has come from, and where it is.
    #[must_use]
    pub fn ledger(&self) -> Ledger {
        self.wet.as_ref().map(|wet| wet.liquids.ledger()).unwrap_or_default()
    }

    /// What the liquid outside the bodies looks like now: `drops`, and `puddles` with what buckets hold. Their
    /// vertices are new in every frame, and have colours and a `gloss`. A scene without liquid has neither.
    #[must_use]
    pub fn free_liquid(&self) -> Vec<Surface> {
        let floors: Vec<_> = self.scene.collider.iter().map(|collider| collider.shown_color()).collect();
        self.wet.as_ref().map(|wet| wet.liquids.surfaces(&floors)).unwrap_or_default()
    }
}
