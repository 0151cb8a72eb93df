//! A soft body's state.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::SoftBody;
use super::collision_skin::Offset;
use crate::particles::Particle;
use crate::state::{RestoreError, require};

/// Fields are as in [`SoftBody`].
#[derive(Serialize, Deserialize)]
pub(crate) struct SoftState {
    pub origin: DVec3,
    pub rotation: DQuat,
    pub righting: u32,
    pub respite: u32,
    /// Of each control point.
    pub particles: Vec<Particle>,
    /// The strain that each cell has relaxed to.
    pub relaxed: Vec<[f32; 6]>,
    /// Of each point of the collision skin.
    pub offsets: Vec<Offset>,
    pub handles: Vec<Vec<(u32, f32)>>,
}

impl SoftBody {
    pub(super) fn state(&self) -> SoftState {
        let mut relaxed = vec![[0.0; 6]; self.lattice.cells.len()];
        for (block, seats) in self.patches.iter().flat_map(|patch| patch.elements.iter().zip(&patch.seats)) {
            for (lane, cell) in seats.iter().enumerate().filter_map(|(lane, cell)| Some((lane, (*cell)?))) {
                relaxed[cell as usize] = block.relaxed.map(|row| row.0[lane]);
            }
        }
        let Self { origin, rotation, righting, respite, .. } = *self;
        let particles = self.controls().map(|control| self.particle(control)).collect();
        let (offsets, handles) = (self.collision.offsets.clone(), self.handles.clone());
        SoftState { origin, rotation, righting, respite, particles, relaxed, offsets, handles }
    }

    pub(super) fn set_state(&mut self, state: SoftState) -> Result<(), RestoreError> {
        let SoftState { origin, rotation, particles, relaxed, offsets, handles, .. } = state;
        require(particles.len() == self.homes.len() && relaxed.len() == self.lattice.cells.len())?;
        require(offsets.len() == self.collision.points.len() && origin.is_finite() && rotation.is_normalized())?;
        let numbers = [bytemuck::cast_slice(&offsets), bytemuck::cast_slice(&particles), relaxed.as_flattened()];
        require(numbers.into_iter().flatten().all(|it| it.is_finite()))?;
        require(handles.iter().flatten().all(|(it, weight)| self.controls().contains(it) && weight.is_finite()))?;
        (self.origin, self.rotation, self.righting, self.respite) = (origin, rotation, state.righting, state.respite);
        self.handles = handles;
        (self.collision.offsets, self.collision.is_offset) = (offsets, true);
        for (home, particle) in self.homes.iter().zip(particles) {
            self.patches[home.patch as usize].particles.set(home.index.into(), particle);
        }
        for (block, seats) in self.patches.iter_mut().flat_map(|patch| patch.elements.iter_mut().zip(&patch.seats)) {
            for (lane, cell) in seats.iter().enumerate().filter_map(|(lane, cell)| Some((lane, (*cell)?))) {
                block.relaxed.iter_mut().zip(relaxed[cell as usize]).for_each(|(row, strain)| row.0[lane] = strain);
            }
        }
        Ok(())
    }
}
