//! Where each part of sculpted clay lay at the start, which is where its seals, wet regions and weak regions were given.
//!
//! The grid leads from a cell to its origin, and the lattice from a cell into the world. To go from the world to an
//! origin, the cells are hashed by where they are now.

use glam::{DVec3, IVec3, Vec3A};
use rustc_hash::FxHashMap;

use super::Sculpture;
use super::layout::CellBox;
use crate::bodies::clay::cell_space::CellSpace;

/// In cells: how far from a point clay is looked for, in turn.
const REACHES: [i32; 2] = [1, 3];
/// A cell that holds less is only spray round the surface.
const LEAST_FILL: f32 = 0.25;

pub(in crate::bodies::clay) struct Origins {
    space: CellSpace,
    /// Where a cell's centre is now, and the way from there to its origin, both in cells.
    cells: FxHashMap<IVec3, [Vec3A; 2]>,
}

impl Origins {
    /// Where the clay that is at a `point` started. Both are in m.
    pub fn of(&self, point: DVec3) -> DVec3 {
        let place = self.space.to_cells(point).as_vec3a();
        let nearest = REACHES.into_iter().find_map(|reach| {
            let around = CellBox::of(place.floor().as_ivec3()).grown(IVec3::splat(reach));
            let found = around.cells().filter_map(|cell| self.cells.get(&cell));
            found.min_by(|a, b| a[0].distance_squared(place).total_cmp(&b[0].distance_squared(place)))
        });
        nearest.map_or(point, |[_, way]| point + way.as_dvec3() * self.space.size)
    }
}

impl Sculpture {
    /// Returns `None` if nothing has moved, or if its grid does not keep them.
    pub fn origins(&self) -> Option<Origins> {
        (self.grid.has_origins && self.record.revision > 0).then(|| {
            let mut cells = FxHashMap::default();
            self.visit_cells(|now, fill, origin| {
                if fill >= LEAST_FILL {
                    cells.insert(now.floor().as_ivec3(), [now, origin - now]);
                }
            });
            Origins { space: self.space, cells }
        })
    }
}
