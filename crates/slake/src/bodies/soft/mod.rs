//! Soft bodies: any mesh, carried by a lattice of finite elements and stepped explicitly.
//!
//! The mesh is never cut into tetrahedra. A lattice of boxes is fitted round it, the corners of those boxes (the
//! *control points*) are simulated, and the skin follows them through a spline. So the cost depends on the lattice,
//! and hardly on the mesh. As with cloth, forces come from an energy in physical units, and substeps are short enough
//! to carry them.
//!
//! | Module | Job |
//! |---|---|
//! | `fit` | The lattice, the spline and the coarse skin, from a mesh. |
//! | `element`, `material` | The forces of one cell; its numbers, and the step that they need. |
//! | `layout`, `patch` | The lattice in blocks, for vector lanes and threads. |
//! | `frame`, `righting` | The best rigid fit, and the way back to it from inside out. |
//! | `collision_skin` | The coarse skin by which it meets other things. |
//! | `coupling` | How constraints on sums of control points reach the lattice. |
//! | `folds` | Whether a body has to meet itself. |
//! | `stress`, `parting` | When cells flow, and where the body tears; how it goes on in pieces. |
//! | `air`, `pores` | What the air and liquid do to it. |
//! | `skin`, `jiggle`, `access` | What the caller sees. |
//! | `build`, `body`, `state` | One body from its scene, through its frames, to its checkpoint. |

mod access;
mod air;
mod body;
mod build;
mod collision_skin;
mod coupling;
mod element;
mod fit;
mod folds;
mod frame;
mod jiggle;
mod layout;
mod material;
mod parting;
mod patch;
mod pores;
mod righting;
mod skin;
mod state;
mod stress;

use std::ops::Range;

pub use access::{BodyFrame, Cage};
use collision_skin::CollisionSkin;
use coupling::Gains;
use element::StepConstants;
pub use fit::Embedding;
pub(crate) use fit::MAX_CELLS;
use fit::{Blend, Lattice, Spline};
use glam::{DQuat, DVec3, Vec3, Vec4};
use jiggle::Jiggle;
use material::{MaterialField, RestFrequency};
use patch::Patch;
use pores::Pores;
use slake_geometry::Repair;
pub(crate) use state::SoftState;
pub(crate) use stress::Overload;

use crate::compute::ScratchVec;
use crate::input::Appearance;
use crate::particles::{Particle, Particles, PatchIndex, Points};

/// The mesh that is shown.
struct Skin {
    spline: Spline,
    /// Wound outward.
    triangles: Vec<[u32; 3]>,
    appearance: Appearance,
    repairs: Vec<Repair>,
    /// How far it may bulge beyond the collision skin, in m.
    slack: f32,
    /// For each vertex, itself if it was there before any cut, and else one near it that was. Empty without a cut.
    parents: Vec<u32>,
    cuts: usize,
    /// If its file animates it.
    jiggle: Option<Jiggle>,
}

/// One soft body in a world. Its points are those of its collision skin, then its control points, then its handles.
pub(crate) struct SoftBody {
    name: String,
    lattice: Lattice,
    field: MaterialField,
    skin: Skin,
    collision: CollisionSkin,
    /// The corners of the cell that carries each point of that.
    cells: Vec<[u32; 8]>,
    /// The sums of control points that hands hold, or have held.
    handles: Vec<Blend>,
    /// The points of the collision skin and the handles as particles, for the solver.
    sums: Particles,
    gains: Gains,
    self_collision: bool,
    /// Of each control point.
    homes: Vec<PatchIndex>,
    patches: Vec<Patch>,
    /// For each patch, the points at which the next forces are taken.
    ahead: Vec<Vec<Points>>,
    /// For each patch, its forces on its ghosts.
    exports: Vec<Vec<Vec4>>,
    /// Where its positions are measured from, in m.
    origin: DVec3,
    /// The rotation of its frame when the last step ended.
    rotation: DQuat,
    /// For how many more frames it glides back from being inside out.
    righting: u32,
    /// For how many more frames it may pass through itself.
    respite: u32,
    /// Whether each pin had let go when its masses were last set.
    released: Vec<bool>,
    /// Of each control point, in kg.
    masses: Vec<f64>,
    /// Their sum without any liquid, in kg.
    dry_mass: f64,
    /// In 1/kg; 0 where a rigid pin holds.
    inverse_masses: Vec<f32>,
    /// The centre of mass at rest, in the body's own coordinates, in m.
    rest_centre: DVec3,
    rest_frequency: RestFrequency,
    constants: StepConstants,
    /// How many times softer than stated it is, in shear, in volume and in its goal springs.
    softening: [f64; 3],
    /// The squared angular frequency of its goal springs, in 1/s².
    goal: f64,
    /// Whether it has to meet itself in this frame.
    folds: bool,
    /// As in its table, in Pa.
    strength: f64,
    yield_stress: f64,
    overloads: Vec<Overload>,
    /// For how many more frames it cannot tear, because the stress of its last tear is still draining.
    unloading: u32,
    pores: Pores,
    /// Whether its masses have yet to be set, as after the liquid in those has changed.
    is_reweighed: bool,
    /// What the air does in this frame, once that is known: control points, and their accelerations in m/s².
    air: Option<ScratchVec<(u32, Vec3)>>,
    /// In frames/s.
    fps: f64,
}

impl SoftBody {
    /// The indices of its control points.
    fn controls(&self) -> Range<u32> {
        0..self.homes.len() as u32
    }

    fn particle(&self, control: u32) -> Particle {
        let home = self.homes[control as usize];
        self.patches[home.patch as usize].particles.get(home.index.into())
    }

    /// Of a control point, in m from its origin.
    fn position(&self, control: u32) -> glam::Vec3A {
        collision_skin::Control::fetch(&self.patches, self.homes[control as usize]).position
    }

    /// Where each cell sits: its patch, its block and its lane, and then its own index.
    fn seats(&self) -> impl Iterator<Item = (usize, usize, usize, usize)> {
        let blocks = self
            .patches
            .iter()
            .enumerate()
            .flat_map(|(patch, it)| it.seats.iter().enumerate().map(move |it| (patch, it)));
        blocks.flat_map(|(patch, (block, seats))| {
            seats.iter().enumerate().filter_map(move |(lane, cell)| Some((patch, block, lane, (*cell)? as usize)))
        })
    }

    /// Adds to a control point's velocity, in m/s.
    fn add_velocity(&mut self, control: u32, change: Vec3) {
        let home = self.homes[control as usize];
        self.patches[home.patch as usize].particles.phase().1[usize::from(home.index)] += change.extend(0.0);
    }
}
