//! Where a world's bodies and colliders meet contact.

use glam::DVec3;

use super::World;
use crate::compute::ThreadPool;
use crate::contact::{Clock, Contact, Partners, Trouble, ill};
use crate::obstacle::Colliders;
use crate::scene::Quality;
use crate::warnings;

/// The shortest and the longest round of contact, in s, for `accurate` and for `fast`.
const ROUNDS: [[f64; 2]; 2] = [[0.25e-3, 3.5e-3], [3.5e-3, 6e-3]];

impl World {
    /// Calls `act` with all that has a surface, at `time` in s. Colliders give their mean velocity over the `span`
    /// that follows.
    pub(super) fn with_contact<R>(
        &mut self,
        time: f64,
        span: f64,
        act: impl FnOnce(&mut Contact, &mut Partners, Clock, &mut ThreadPool) -> R,
    ) -> R {
        let rounds = ROUNDS[usize::from(self.scene.world.quality == Quality::Fast)];
        let clock = Clock { time, dt: self.schedule.dt, rounds };
        let times = [time, time + span.max(clock.dt)];
        self.obstacles.iter_mut().for_each(|obstacle| obstacle.cover(times));
        let mut props = Colliders::new(&self.obstacles, &self.scene.collider, times);
        let mut clays = self.clays.hulls(&self.scene, time);
        act(&mut self.contact, &mut [&mut self.cloths, &mut clays, &mut self.softs, &mut props], clock, &mut self.pool)
    }

    /// The table and index of each surface, in the order of [`with_contact`](Self::with_contact).
    fn surface_keys(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let tables = [
            ("cloth", self.scene.cloth.len()),
            ("clay", self.scene.clay.len()),
            ("soft", self.scene.soft.len()),
            ("collider", self.scene.collider.len()),
        ];
        tables.into_iter().flat_map(|(table, count)| (0..count).map(move |index| (table, index)))
    }

    /// Like `with_contact`, between two rounds.
    pub(super) fn between_rounds<R>(
        &mut self,
        time: f64,
        act: impl FnOnce(&mut Contact, &mut Partners, Clock, &mut ThreadPool) -> R,
    ) -> R {
        self.with_contact(time, self.contact.span(), act)
    }

    pub(super) fn start_contact(&mut self) {
        let first_collider = self.surface_keys().count() - self.scene.collider.len();
        let first_soft = first_collider - self.scene.soft.len();
        for (collider, obstacle) in self.obstacles.iter().enumerate() {
            let cloths = (0..self.scene.cloth.len()).map(|it| obstacle.inside_at_start(self.cloths.positions(it)));
            let softs = (0..self.scene.soft.len()).map(|it| obstacle.inside_at_start(self.softs.positions(it)));
            for (body, inside) in (0..).zip(cloths).chain((first_soft..).zip(softs)) {
                let (count, surfaces) = (inside.len() as u32, [body as u32, (first_collider + collider) as u32]);
                if let Some(&place) = inside.first() {
                    self.contact.note(Trouble { kind: ill::BURIED, count, surfaces, place, time: 0.0 });
                }
            }
        }
        let up = -self.scene.world.gravity.at(0.0).normalize_or(DVec3::NEG_Y);
        self.between_rounds(self.time_after(0), |contact, partners, clock, pool| {
            contact.start(partners, clock, up, pool)
        });
        self.warn_of_trouble();
    }

    /// Begins a round at this `substep` of the frame, and returns the one before which it ends.
    pub(super) fn begin_round(&mut self, substep: u32) -> u32 {
        self.between_rounds(self.time_after(substep), |contact, partners, clock, _| {
            contact.begin_round(partners, clock)
        });
        let (left, longest) = (self.schedule.substeps - substep, (self.contact.span() / self.schedule.dt) as u32);
        substep + left.div_ceil(left.div_ceil(longest.max(1)))
    }

    /// Notes cloth that two built-in colliders pinch at the end of a frame.
    pub(super) fn find_pinches(&mut self) {
        let first_collider = self.surface_keys().count() - self.scene.collider.len();
        for (cloth, collider, place) in self.cloths.pinches(&self.sweeps) {
            let surfaces = [cloth as u32, (first_collider + collider) as u32];
            self.contact.note(Trouble { kind: ill::PINCHED, count: 1, surfaces, place, time: self.time_after(0) });
        }
    }

    /// Warns of the trouble that is new.
    pub(super) fn warn_of_trouble(&mut self) {
        let keys: Vec<_> = self.surface_keys().collect();
        for trouble in self.contact.troubles.iter().skip(self.troubles_told) {
            self.warnings.push(warnings::trouble(&self.scene, trouble, trouble.surfaces.map(|it| keys[it as usize])));
        }
        self.troubles_told = self.contact.troubles.len();
    }
}
