//! The soft bodies' part of a checkpoint.

use glam::{DQuat, DVec3};

use super::Softs;
use super::body::Body;
use super::grip::Grip;
use super::hull::Offset;
use super::patch::Patch;
use super::touches::ShapeContact;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::grab::Grab;
use crate::particles::Particle;

fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}

impl Softs {
    /// Writes nothing for a world without soft bodies.
    pub fn save(&self, out: &mut Writer) {
        if self.bodies.is_empty() {
            return;
        }
        self.bodies.iter().for_each(|body| body.save(&self.patches[body.patches.clone()], out));
        out.put(self.grips.len() as u64);
        for grip in &self.grips {
            out.put([grip.grab.0.into(), grip.body as u64, grip.points.len() as u64]);
            out.put(grip.path);
            for (blend, arm) in &grip.points {
                out.put(*arm);
                out.list(blend.iter().map(|&(control, weight)| [control, weight.to_bits()]));
            }
        }
    }

    /// For bodies that have just been built.
    pub fn restore(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        if self.bodies.is_empty() {
            return Ok(());
        }
        for body in &mut self.bodies {
            body.restore(&mut self.patches[body.patches.clone()], saved)?;
        }
        for _ in 0..saved.take::<u64>()? {
            let ([grab, body, points], path) = (saved.take::<[u64; 3]>()?, saved.take::<[DVec3; 2]>()?);
            require(body < self.bodies.len() as u64 && path.iter().all(|point| point.is_finite()))?;
            let mut grip = Grip { grab: Grab(grab as u32), body: body as usize, points: Vec::new(), path };
            let controls = self.bodies[grip.body].controls();
            for _ in 0..points {
                let (arm, terms) = (saved.take::<DVec3>()?, saved.list::<[u32; 2]>()?);
                let blend: Vec<_> = terms.into_iter().map(|[control, bits]| (control, f32::from_bits(bits))).collect();
                require(arm.is_finite() && blend.iter().all(|term| controls.contains(&term.0) && term.1.is_finite()))?;
                grip.points.push((blend, arm));
            }
            self.grips.push(grip);
        }
        Ok(())
    }
}

impl Body {
    fn save(&self, patches: &[Patch], out: &mut Writer) {
        out.put(self.origin);
        out.put(self.turn);
        out.put([self.righting, self.respite]);
        out.put(u32::from(self.folds));
        out.list(self.controls().map(|control| self.particle(patches, control)));
        let mut settled = vec![[0.0; 6]; self.lattice.cells.len()];
        for (block, seats) in patches.iter().flat_map(|patch| patch.elements.iter().zip(&patch.seats)) {
            for (lane, cell) in seats.iter().enumerate().filter_map(|(lane, cell)| Some((lane, (*cell)?))) {
                settled[cell as usize] = block.settled.map(|row| row.0[lane]);
            }
        }
        out.list(settled.into_iter());
        out.list(self.touches.list.iter().copied());
        out.list(self.hull.offsets.iter().copied());
    }

    fn restore(&mut self, patches: &mut [Patch], saved: &mut Reader) -> Result<(), RestoreError> {
        (self.origin, self.turn, [self.righting, self.respite]) =
            (saved.take::<DVec3>()?, saved.take::<DQuat>()?, saved.take()?);
        self.folds = saved.take::<u32>()? != 0;
        let (particles, settled) = (saved.list::<Particle>()?, saved.list::<[f32; 6]>()?);
        self.touches.list = saved.list::<ShapeContact>()?;
        let offsets = saved.list::<Offset>()?;
        require(offsets.len() == self.hull.points.len() && all_finite(bytemuck::cast_slice(&offsets)))?;
        (self.hull.offsets, self.hull.is_offset) = (offsets, true);
        require(particles.len() == self.homes.len() && settled.len() == self.lattice.cells.len())?;
        require(all_finite(bytemuck::cast_slice(&particles)) && all_finite(settled.as_flattened()))?;
        require(self.origin.is_finite() && self.turn.is_normalized())?;
        require(self.touches.list.iter().all(|touch| touch.force.is_finite()))?;
        for (home, particle) in self.homes.iter().zip(particles) {
            patches[home.patch as usize].particles.set(home.index.into(), particle);
        }
        for (block, seats) in patches.iter_mut().flat_map(|patch| patch.elements.iter_mut().zip(&patch.seats)) {
            for (lane, cell) in seats.iter().enumerate().filter_map(|(lane, cell)| Some((lane, (*cell)?))) {
                block.settled.iter_mut().zip(settled[cell as usize]).for_each(|(row, strain)| row.0[lane] = strain);
            }
        }
        Ok(())
    }
}
