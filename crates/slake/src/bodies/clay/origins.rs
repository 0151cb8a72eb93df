//! Where each part of sculpted clay lay at the start, which is where its seals, wet regions and weak regions were given.
//!
//! The grid leads from a cell to its origin, and the lattice from a cell into the world. To go from the world to an
//! origin, the cells are hashed by where they are now.

use glam::{DVec3, IVec3, Vec3A};
use itertools::iproduct;
use rustc_hash::FxHashMap;

use super::cell_space::CellSpace;

/// In cells: how far from a point clay is looked for, in turn.
const REACHES: [i32; 2] = [1, 3];
/// A cell that holds less is only spray round the surface.
const LEAST_FILL: f32 = 0.25;

pub(super) struct Origins {
    space: CellSpace,
    /// Where a cell's centre is now, and the way from there to its origin, both in cells.
    cells: FxHashMap<IVec3, [Vec3A; 2]>,
}

impl Origins {
    /// With no clay in its `space` so far.
    pub fn new(space: CellSpace) -> Self {
        Self { space, cells: FxHashMap::default() }
    }

    /// Adds a cell of some `fill`, with where it is `now` and its `origin`, in cells.
    pub fn add(&mut self, now: Vec3A, fill: f32, origin: Vec3A) {
        if fill >= LEAST_FILL {
            self.cells.insert(now.floor().as_ivec3(), [now, origin - now]);
        }
    }

    /// Where the clay that is at a `point` started. Both are in m.
    pub fn of(&self, point: DVec3) -> DVec3 {
        let place = self.space.to_cells(point).as_vec3a();
        let nearest = REACHES.into_iter().find_map(|reach| {
            let around = iproduct!(-reach..=reach, -reach..=reach, -reach..=reach).map(IVec3::from);
            let found = around.filter_map(|way| self.cells.get(&(place.floor().as_ivec3() + way)));
            found.min_by(|a, b| a[0].distance_squared(place).total_cmp(&b[0].distance_squared(place)))
        });
        nearest.map_or(point, |[_, way]| point + way.as_dvec3() * self.space.size)
    }
}
