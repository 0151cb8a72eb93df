//! The air's push on a soft body. It changes slowly, so it is found once in a frame, and acts in each of its batches.

use glam::{Vec3, Vec4};

use super::SoftBody;
use crate::compute::ScratchVec;
use crate::dynamics::Substep;

/// The air can stop a piece's spin about so many times as fast as its flight.
const SPINNING: f64 = 3.0;

impl SoftBody {
    /// The control points that the air pushes, each with its acceleration in m/s².
    fn measure_air(&self, step: &Substep) -> ScratchVec<(u32, Vec3)> {
        let Some(wind) = step.wind.around(step.scene, step.time, self.origin) else { return ScratchVec::new() };
        let points = ScratchVec::from_iter((0..self.collision.points.len()).map(|point| self.carried(point)));
        // Each force in N, with its rate of drag in kg/s.
        let [mut on_points, mut forces] = [points.len(), self.homes.len()].map(|it| ScratchVec::filled(Vec4::ZERO, it));
        // Of each piece: its mass in kg, and that times how fast the air would bring it to its own speed, in kg/s.
        let (labels, mut pieces) = (&self.lattice.piece_of, ScratchVec::filled((0.0, 0.0), self.lattice.pieces));
        labels.iter().zip(&self.masses).for_each(|(&piece, mass)| pieces[piece as usize].0 += mass);
        for corners in &self.collision.triangles {
            let [a, b, c] = corners.map(|point| points[point as usize]);
            let area = Vec3::from((b.position - a.position).cross(c.position - a.position)) / 2.0;
            let means = [a.position + b.position + c.position, a.velocity + b.velocity + c.velocity].map(|it| it / 3.0);
            let (force, rate) = wind.on_solid([means[0].into(), means[1].into(), area]);
            corners.iter().for_each(|&point| on_points[point as usize] += force.extend(rate) / 3.0);
            pieces[labels[self.cells[corners[0] as usize][0] as usize] as usize].1 += f64::from(rate);
        }
        for (point, force) in on_points.into_iter().enumerate().filter(|it| it.1 != Vec4::ZERO) {
            self.collision.terms(point).iter().for_each(|term| forces[term.control as usize] += force * term.weight);
        }
        // This is implicit, so that no frame is too long for it, even on a scrap of a heavy body.
        let share = |control: u32| {
            let (mass, drag) = pieces[labels[control as usize] as usize];
            let stiffness = drag / (self.fps * mass + f64::MIN_POSITIVE);
            (1.0 + stiffness).max(SPINNING * stiffness).recip() as f32
        };
        let pushed = self.controls().zip(forces).zip(&self.inverse_masses).filter(|it| it.0.1.truncate() != Vec3::ZERO);
        let acceleration = |((control, force), &inverse_mass): ((u32, Vec4), &f32)| {
            // Nor may it turn round a light point that has been flung, which would come back faster each time.
            let stopping = self.fps as f32 / (force.w.abs() * inverse_mass);
            (control, force.truncate() * (inverse_mass * share(control).min(stopping)))
        };
        pushed.map(acceleration).collect()
    }

    /// Lets the air push for the batch of this `step`.
    pub(super) fn blow(&mut self, step: &Substep) {
        let pushes = self.air.take().unwrap_or_else(|| self.measure_air(step));
        let span = step.dt as f32 * step.batch as f32;
        pushes.iter().for_each(|&(control, acceleration)| self.add_velocity(control, acceleration * span));
        self.air = Some(pushes);
    }
}
