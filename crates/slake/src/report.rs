//! What a world tells its owner: events, and figures about its bodies.

use glam::DVec3;

/// Something that happened in a world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A vertex split in two.
    Tear(Tear),
}

/// One vertex that split in two. Both are at the same place, with the same velocity, and share its mass.
///
/// The indices are the simulated mesh's. They hold for good, because new vertices are only ever appended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tear {
    /// The body's name.
    pub body: String,
    /// In s.
    pub time: f64,
    /// In m, in world space.
    pub position: DVec3,
    /// The vertex that split, and keeps some of its triangles.
    pub parent: u32,
    /// The new vertex, which has the others.
    pub vertex: u32,
    /// Whether it was cut, and not torn by tension.
    pub cut: bool,
}

/// Figures about one body, at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyStatus {
    /// The body's name.
    pub name: String,
    /// In the simulated mesh.
    pub vertices: usize,
    /// In the simulated mesh.
    pub triangles: usize,
    /// In kg.
    pub mass: f64,
    /// How many separate pieces it is in.
    pub pieces: usize,
    /// How many times softer than stated it is in stretch, on average. 1 is as stated.
    pub stretch_softening: f64,
    /// The same, in bending.
    pub bending_softening: f64,
    /// What its mesh file needed, in words.
    pub repairs: Vec<String>,
}

/// A body's state has stopped being finite. The world cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the state of `{body}` stopped being finite in frame {frame}")]
#[non_exhaustive]
pub struct StepError {
    /// The body's name.
    pub body: String,
    /// The frame that was being made.
    pub frame: u32,
}
