//! What tells whether a collider of one scene is that of another, and stands where that did.

use glam::DVec3;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Stance {
    pub name: Option<String>,
    /// Whether it started with liquid in it.
    pub is_filled: bool,
    pub(super) vertices: usize,
    /// In m.
    pub(super) radius: f32,
    pub(super) collides: bool,
    /// Where some of its points are, in m.
    pub(super) landmarks: Vec<DVec3>,
}

impl Stance {
    /// How far it stands from an `other`, in m. `None` if that has another shape.
    pub fn distance(&self, other: &Self) -> Option<f64> {
        let distances = self.landmarks.iter().zip(&other.landmarks).map(|(own, its)| own.distance(*its));
        ((self.vertices, self.radius, self.collides) == (other.vertices, other.radius, other.collides))
            .then(|| distances.fold(0.0, f64::max))
    }
}
