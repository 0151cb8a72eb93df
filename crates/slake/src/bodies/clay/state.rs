//! A body's saved state. A new field that must outlive a frame goes into [`ClayRecord`], [`DryingState`] or
//! [`SculptRecord`](super::sculpt::state::SculptRecord), which the body holds as they are saved.

use std::sync::OnceLock;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::body::{ClayBody, ClayRecord};
use super::drying::state::DryingState;
use super::sculpt::Sculpture;
use super::sculpt::state::SculptState;
use super::water::{MassBalance, Memory};
use crate::compute::ThreadPool;
use crate::dynamics::RigidState;
use crate::state::{RestoreError, require};

#[derive(Serialize, Deserialize)]
pub(crate) struct ClayState {
    pub record: ClayRecord,
    pub sculpture: Option<SculptState>,
    /// Where the vertices of the collision mesh are, in m, if there is one.
    pub collision_positions: Option<Vec<DVec3>>,
    /// It is there once drying has started.
    pub drying: Option<DryingState>,
    /// Those of its pieces, if they have any.
    #[serde(default)]
    pub parts: Vec<RigidState>,
}

impl ClayBody {
    /// Whether it is held in voxels, in which case its state has a `sculpture`.
    pub fn has_voxels(&self) -> bool {
        self.sculpture.is_some()
    }

    /// Call when it has come into a scene whose tools are not those that it last met.
    pub fn forget_tools(&mut self) {
        self.sculpture.iter_mut().for_each(Sculpture::forget_tools);
    }

    pub(super) fn state(&self) -> ClayState {
        ClayState {
            record: self.record.clone(),
            sculpture: self.sculpture.as_ref().map(Sculpture::state),
            collision_positions: self.has_collision_mesh().then(|| self.collision.ends.clone()),
            drying: self.started().map(|drying| drying.state.clone()),
            parts: self.pieces.parts.iter().map(|part| part.state).collect(),
        }
    }

    /// Takes over a saved `state`. The body must be freshly built, and is of no further use after an error.
    pub(super) fn set_state(&mut self, state: ClayState, pool: &mut ThreadPool) -> Result<(), RestoreError> {
        let ClayRecord { down, balance: MassBalance { supplied, evaporated, lost }, waited, ref memory, earlier } =
            state.record;
        require(earlier.first_crack.iter().chain([&earlier.time]).all(|it| it.is_finite()))?;
        require(memory.as_ref().is_none_or(Memory::is_valid) && state.parts.iter().all(RigidState::is_valid))?;
        require(down.length() < 1.001 && [supplied, evaporated, lost].iter().all(|it| it.is_finite()))?;
        require(waited.is_none() == state.drying.is_some() && waited.is_none_or(|it| it >= 0.0 && it.is_finite()))?;
        if down != self.record.down {
            self.drying = OnceLock::new();
        }
        self.record = state.record;
        require(self.has_voxels() == state.sculpture.is_some())?;
        if let Some((sculpture, saved)) = self.sculpture.as_mut().zip(state.sculpture) {
            sculpture.restore(saved, pool)?;
            sculpture.update_mesh(&mut self.mesh, pool);
            self.drying = OnceLock::new();
            // A side spans about a voxel. A damaged lattice could stretch them until the crack cells exhaust memory.
            let corners =
                (0..self.mesh.triangles.len()).map(|it| self.mesh.corners(it).map(|it| sculpture.space.to_cells(it)));
            let squares: f64 = corners.map(|[a, b, c]| a.distance_squared(b) + a.distance_squared(c)).sum();
            require(squares <= 1e3 * self.mesh.triangles.len() as f64)?;
        }
        if let Some(saved) = state.drying {
            self.drying_mut(&mut Vec::new())?.restore(saved)?;
            self.couple();
        }
        self.pieces = Default::default();
        self.find_pieces(&state.parts);
        require(state.parts.is_empty() || state.parts.len() == self.pieces.parts.len())?;
        if let Some(positions) = state.collision_positions {
            self.update_collision_mesh();
            require(positions.iter().all(|it| it.is_finite()))?;
            // The first release kept no cracks in that mesh, even round loose pieces.
            if positions.len() == self.collision.rest.len() {
                self.collision.place(positions);
            } else {
                require(state.parts.is_empty() && self.pieces.parts.len() > 1)?;
            }
        } else {
            require(self.collision.revision == 0)?;
        }
        self.seat_vertices();
        Ok(())
    }
}
