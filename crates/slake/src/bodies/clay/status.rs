//! What a world tells its owner about sculpting.

use glam::DVec3;

/// A tool at one moment, in world space.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolStatus {
    /// As in the scene.
    pub name: Option<String>,
    /// In m. It lags behind its target.
    pub position: DVec3,
    /// In m/s.
    pub velocity: DVec3,
    /// That of the clay on it, in N.
    pub force: DVec3,
    /// Of the clay that it touches, in m².
    pub area: f64,
}

/// Where the mass of sculpted clay is: one entry for each cell that holds any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MassField {
    /// A cell's width, in m.
    pub cell: f64,
    /// The cells' centres, in m, in world space. They leave their rows where the clay has bent.
    pub centers: Vec<DVec3>,
    /// In kg, dry. They add up to the body's mass.
    pub masses: Vec<f64>,
}

/// The coarse mesh by which sculpted clay bends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClayLattice {
    /// In m, in world space.
    pub nodes: Vec<DVec3>,
    /// Whether a pin holds each node.
    pub pinned: Vec<bool>,
    /// Indices into `nodes`.
    pub edges: Vec<[u32; 2]>,
}
