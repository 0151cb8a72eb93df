//! What a world tells its owner: events, and figures about its bodies.

mod buffers;

pub use buffers::Buffers;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::schema::SceneError;

/// Names one body of a world for as long as it is there. It outlasts saving and restoring, and is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct BodyId(pub u32);

/// A hold on a body, which [`World::drag`](crate::World::drag) moves. It outlasts saving and restoring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grab(pub(crate) u32);

impl Grab {
    /// The number by which [commands](crate::scene::Action) name it.
    #[must_use]
    pub fn hand(self) -> u32 {
        self.0
    }
}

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
    /// The greatest that the cloth round it bore just before, in N/m. A rod's is in N.
    pub tension: f64,
}

/// Where and why a body, or a seam, first gave way under its load.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FirstTear {
    /// In s; below zero in the pre-roll.
    pub time: f64,
    /// In m, in world space.
    pub position: DVec3,
    /// In N/m. A rod's is in N.
    pub tension: f64,
}

/// Figures about one body, at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyStatus {
    /// The body's name.
    pub name: String,
    /// In the simulated mesh.
    pub vertices: usize,
    /// In the simulated mesh. A rod's are the edges of its centre line.
    pub triangles: usize,
    /// In kg, without the liquid that it holds.
    pub mass: f64,
    /// How many separate pieces it is in.
    pub pieces: usize,
    /// How many times softer than stated it is in stretch, on average. 1 is as stated.
    pub stretch_softening: f64,
    /// The same, in bending. A soft body has one figure for both, which is that of its shear.
    pub bending_softening: f64,
    /// What its mesh file needed, in words.
    pub repairs: Vec<String>,
    /// `None` until it tears. Cuts do not count.
    pub first_tear: Option<FirstTear>,
    /// Clay only: how far it has dried and cracked.
    pub drying: Option<DryingStatus>,
}

/// Figures about a lump of clay. Its times are the clay's own: the world's, times `time_lapse`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DryingStatus {
    /// How long it has dried, in s.
    pub time: f64,
    /// The mean over its volume: 1 is wet and 0 is dry.
    pub moisture: f64,
    /// In m², as measured in the wet clay. A crack's two walls count once.
    pub crack_area: f64,
    /// When it first cracked, in s.
    pub first_crack: Option<f64>,
    /// How many cells it is divided into; 0 until it starts to dry.
    pub cells: usize,
}

/// One of a body's pins, at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PinStatus {
    /// The body's name.
    pub body: String,
    /// Its index among that body's pins.
    pub pin: usize,
    /// The vertices or control points that it holds, in m, in world space.
    pub points: Vec<DVec3>,
}

/// What a [`Grab`] holds, in the terms of a pin.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GrabStatus {
    /// The body's name.
    pub body: String,
    /// The centre of a ball that has what is held at the start, in m, in world space.
    pub center: DVec3,
    /// The radius of that, in m.
    pub radius: f64,
    /// How far what is held has moved since the start, in m.
    pub translate: DVec3,
}

/// The mass balance of all liquid since the start, in kg. `supplied` is the sum of the other four.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ledger {
    /// What the scene started with, what has been poured, what soaked regions have drawn, and what an `undo` has given
    /// back to clay.
    pub supplied: f64,
    /// In cloth, sponges and clay, and on the skins of solids.
    pub held: f64,
    /// In drops, puddles and the hollows of colliders.
    pub free: f64,
    /// Into the air.
    pub evaporated: f64,
    /// What has fallen past everything, what clay had drunk before an `undo`, and what removed bodies held.
    pub lost: f64,
}

impl Ledger {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            supplied: self.supplied + other.supplied,
            held: self.held + other.held,
            free: self.free + other.free,
            evaporated: self.evaporated + other.evaporated,
            lost: self.lost + other.lost,
        }
    }
}

/// What has pushed on something in the last step, on average.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wrench {
    /// In N.
    pub force: DVec3,
    /// About the `center`, in N m.
    pub torque: DVec3,
    /// In m: a body's centre of mass, a collider's origin, or the mean of a pin's points.
    pub center: DVec3,
}

/// A place at which two things have touched in the last step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The name of a body.
    pub body: String,
    /// That of another body or of a collider. A collider that has none goes by its key, such as `collider[0]`.
    pub other: String,
    /// In m.
    pub position: DVec3,
    /// Of unit length, from the other to the body.
    pub normal: DVec3,
    /// On the body, with friction, on average over the step. In N.
    pub force: DVec3,
}

/// Where a ray first meets a surface.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// That of the body or the collider, as in a [`Contact`].
    pub name: String,
    /// From the ray's origin, in m.
    pub distance: f64,
    /// In m.
    pub position: DVec3,
    /// Of unit length, on the side from which the ray came.
    pub normal: DVec3,
    /// Among those of its [buffers](crate::Buffers). A built-in shape is met exactly, and has none.
    pub triangle: Option<u32>,
}

/// Why [`World::step_by`](crate::World::step_by) failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StepByError {
    /// The length of time was refused, and the world can go on.
    #[error(transparent)]
    Input(#[from] SceneError),
    /// It cannot.
    #[error(transparent)]
    Step(#[from] StepError),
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
