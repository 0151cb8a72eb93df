//! Both solvers measure lengths in their own cells, so that their tolerances hold for clay of any size.

use glam::DVec3;

/// Converts between a solver's cells and world space.
#[derive(Clone, Copy)]
pub(super) struct CellSpace {
    /// In m, in world space.
    pub origin: DVec3,
    /// The size of one cell, in m. It is a cube, except in flat clay, where it is as deep as the clay.
    pub size: DVec3,
}

impl CellSpace {
    /// The width of one cell, in m.
    pub fn width(self) -> f64 {
        self.size.x
    }

    pub fn to_world(self, point: DVec3) -> DVec3 {
        self.origin + point * self.size
    }

    pub fn to_cells(self, point: DVec3) -> DVec3 {
        (point - self.origin) / self.size
    }
}
