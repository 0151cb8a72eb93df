//! A world as bytes, and back.

use super::{Options, World};
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::scene::Scene;

impl World {
    /// All state that [`scene`](Self::scene) does not hold, in a versioned format. Warnings, and events that
    /// [`step`](Self::step) has yet to return, are no part of it.
    #[must_use]
    pub fn save(&self) -> Vec<u8> {
        let mut out = Writer::new();
        out.put([self.frame, self.next_hand]);
        out.put(self.wind.carried.extend(self.wind.run));
        self.cloths.save(&self.scene, self.mid_frame(), &mut out);
        self.clays.save(&mut out);
        self.softs.save(&mut out);
        self.contact.save(&mut out);
        self.wet.iter().for_each(|wet| wet.liquids.save(&mut out));
        out.into_bytes()
    }

    /// The world that was [saved](Self::save), given its scene as it then stood. Its next frames are, to the bit,
    /// those that the saved world would have had. If only its own commands changed the scene, the first will do.
    ///
    /// # Errors
    /// If the bytes are damaged, or do not fit the scene.
    pub fn restore(mut scene: Scene, saved: &[u8], options: Options) -> Result<Self, RestoreError> {
        let mut saved = Reader::new(saved)?;
        let ([frame, next_hand], commands) = (saved.take()?, scene.command.len());
        scene.validate()?;
        scene.rehearse_commands()?;
        scene.skip_commands(frame)?;
        let mut world = Self::build(scene, options)?;
        (world.frame, world.next_hand, world.commands_run) = (frame, next_hand, commands - world.scene.command.len());
        let carried: glam::DVec4 = saved.take()?;
        require(carried.is_finite() && world.frame < u32::MAX)?;
        (world.wind.carried, world.wind.run) = (carried.truncate(), carried.w);
        world.cloths.restore(&world.scene, world.mid_frame(), &mut world.pool, &mut saved)?;
        world.clays.restore(&mut world.pool, &mut saved)?;
        world.softs.restore(&mut saved)?;
        world.prepare();
        world.between_rounds(world.time(), |contact, partners, clock, pool| {
            contact.restore(partners, clock, pool, &mut saved)
        })?;
        world.with_liquid(true, |liquids, env, _| liquids.restore(env, &mut saved)).transpose()?;
        saved.finish()?;
        world.warn_of_trouble();
        Ok(world)
    }
}
