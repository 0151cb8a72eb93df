//! The order of a step: a frame, its batches, and their substeps.

use std::ops::Range;

use super::World;
use crate::bodies::cloth::{Part, Substep};
use crate::contact::Contact;
use crate::obstacle::{Colliders, sweep_all};
use crate::report::{Event, StepError};
use crate::schema::SceneError;
use crate::warnings;

impl World {
    /// Advances by one frame, and returns what happened since the last step.
    ///
    /// # Errors
    /// If a body's state has stopped being finite.
    pub fn step(&mut self) -> Result<Vec<Event>, StepError> {
        self.run_commands();
        self.run_frame()?;
        Ok(std::mem::take(&mut self.events))
    }

    pub(super) fn run_frame(&mut self) -> Result<(), StepError> {
        let is_preroll = self.preroll > 0;
        self.prepare();
        if !is_preroll {
            self.step_clay()?;
        }
        self.softs.start_frame(self.scene.world.fps);
        self.between_rounds(self.time_after(0), |contact, partners, clock, pool| {
            contact.begin_frame(partners, clock, pool)
        });
        self.cloths.sample_velocities(self.schedule, 0, &mut self.pool);
        let mut round_end = 0;
        for batch in self.schedule.batches() {
            for substep in batch.clone() {
                if substep == round_end && !self.contact.is_idle() {
                    round_end = self.begin_round(substep);
                }
                self.advance(&batch, substep);
                let (time, ends_batch) = (self.time_after(substep + 1), substep + 1 == batch.end);
                // A round is proved on the mesh that it began with.
                let tears = ends_batch && self.cloths.is_about_to_tear(&self.scene, time);
                if (tears || substep + 1 == round_end) && !self.contact.is_idle() {
                    self.between_rounds(time, Contact::end_round);
                    round_end = substep + 1;
                }
                if ends_batch {
                    self.cloths.sample_velocities(self.schedule, batch.end, &mut self.pool);
                }
                if tears {
                    self.cloths.tear(&self.scene, time, &mut self.events);
                    self.between_rounds(time, Contact::follow_tears);
                }
            }
        }
        if is_preroll {
            self.preroll -= 1;
        } else {
            self.frame += 1;
        }
        self.finish_softs()?;
        self.find_pinches();
        self.warn_of_trouble();
        let failure = |index: usize| StepError { body: self.scene.cloth[index].name.clone(), frame: self.frame };
        self.cloths.finish_frame(&self.scene, &self.events).map_err(failure)?;
        if is_preroll {
            self.hold_liquid()
        } else {
            self.step_liquid()
        }
        Ok(())
    }

    /// Reads the fabrics for the coming frame, and chooses its schedule.
    pub(super) fn prepare(&mut self) {
        let softs = self.softs.demand(&self.scene, self.mid_frame(), &mut self.pool, self.width);
        self.schedule = self.cloths.prepare(&self.scene, self.mid_frame(), softs, &mut self.pool);
        self.tune_softs();
        for (index, [stretch, bending]) in self.cloths.softenings().enumerate() {
            let is_about_it = |warning: &SceneError| warning.path == ["cloth".into(), index.into()];
            if stretch.max(bending) > warnings::NOTABLY_SOFTER && !self.warnings.iter().any(is_about_it) {
                self.warnings.push(warnings::softer_cloth(
                    &self.scene,
                    index,
                    [stretch, bending],
                    self.schedule.substeps,
                ));
            }
        }
    }

    /// Takes one substep of a batch.
    fn advance(&mut self, batch: &Range<u32>, substep: u32) {
        let (start, end, dt) = (self.time_after(batch.start), self.time_after(batch.end), self.schedule.dt);
        let times = [self.time_after(substep), self.time_after(substep + 1)];
        if substep == batch.start {
            self.wind.advance(&self.scene.air, start.midpoint(end), end - start);
            sweep_all(&self.obstacles, &self.scene.collider, [start, end], &mut self.batch_sweeps);
            self.batch_sweeps.iter_mut().for_each(|sweep| sweep.jostle = self.contact.top_speed());
        }
        sweep_all(&self.obstacles, &self.scene.collider, times, &mut self.sweeps);
        if self.contact.is_touching() {
            self.advance_bodies(batch, substep, Part::Kick);
            self.with_contact(times[0], dt, |contact, partners, _, _| contact.respond(partners, dt));
            self.advance_bodies(batch, substep, Part::Drift);
        } else {
            self.advance_bodies(batch, substep, Part::Whole);
        }
    }

    fn advance_bodies(&mut self, batch: &Range<u32>, substep: u32, part: Part) {
        let (settings, dt) = (&self.scene.world, self.schedule.dt);
        let middle = self.time_after(batch.start).midpoint(self.time_after(batch.end));
        let step = Substep {
            times: [self.time_after(substep), self.time_after(substep + 1)],
            shares: [substep, substep + 1].map(|taken| f64::from(taken) / f64::from(self.schedule.substeps)),
            dt,
            gravity: settings.gravity.at(middle).as_vec3(),
            loss: -(-settings.drag.at(middle) * dt).exp_m1() as f32,
            obstacles: &self.sweeps,
            batch: batch.len() as u32,
            opening: (substep == batch.start).then_some(&self.batch_sweeps),
            middle: substep == batch.start.midpoint(batch.end),
            part,
        };
        // Tethers look a batch ahead.
        let ahead = step.times[0] + f64::from(step.batch + 1) * dt;
        self.obstacles.iter_mut().for_each(|obstacle| obstacle.cover([step.times[0], ahead]));
        let props = Colliders::new(&self.obstacles, &self.scene.collider, step.times);
        self.cloths.substep((&self.scene, &props), &self.wind, &step, &mut self.pool, self.width);
        self.softs.substep((&self.scene, &props), &step, &mut self.pool, self.width);
    }

    /// The time after so many substeps of the coming frame.
    pub(super) fn time_after(&self, substeps: u32) -> f64 {
        (self.frames_run() + f64::from(substeps) / f64::from(self.schedule.substeps)) / self.scene.world.fps
    }

    pub(super) fn mid_frame(&self) -> f64 {
        (self.frames_run() + 0.5) / self.scene.world.fps
    }

    /// Counted from frame 0, so below zero in the pre-roll.
    fn frames_run(&self) -> f64 {
        f64::from(self.frame) - f64::from(self.preroll)
    }
}
