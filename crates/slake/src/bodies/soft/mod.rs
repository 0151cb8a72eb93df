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
//! | `skin`, `jiggle`, `access` | What the caller sees. |
//! | `build`, `body`, `state` | One body from its scene, through its frames, to its checkpoint. |

mod access;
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
mod patch;
mod righting;
mod skin;
mod state;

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
use slake_geometry::Repair;
pub(crate) use state::SoftState;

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

    /// Adds to a control point's velocity, in m/s.
    fn add_velocity(&mut self, control: u32, change: Vec3) {
        let home = self.homes[control as usize];
        self.patches[home.patch as usize].particles.phase().1[usize::from(home.index)] += change.extend(0.0);
    }
}
