//! Cloth on any triangle mesh, stepped explicitly.
//!
//! Position-based cloth is only as stiff as its iterations make it. Here forces come from an elastic energy in
//! physical units and are integrated as they are, in substeps short enough to carry them, so that cloth at rest has
//! exactly the stated stiffness at any resolution.
//!
//! | Module | Job |
//! |---|---|
//! | `kernels` | The forces of stretch and bending. |
//! | `model`, `topology`, `rest`, `material` | A cloth as a mesh. |
//! | `load`, `model::stability`, `needs` | What step that needs, and how to soften it for a longer one. |
//! | `model::slivers` | How thin triangles are widened, so that they need no shorter one. |
//! | `mass_scaling` | How a fine mesh takes long steps and stays as stiff. |
//! | `partition`, `layout`, `patch`, `write` | The same cloth in blocks, for vector lanes and threads. |
//! | `substep` | What a thread does with a patch. |
//! | `suspects`, `fan`, `tear`, `model::sliding`, `parting` | Where it is overloaded, and how it tears or is cut there. |
//! | `fray` | The loose threads that are drawn along a rip. |
//! | `pattern`, `rest_scale`, `pressure`, `fit_map` | How it is sewn, shrunk and blown up, and where it is tight. |
//! | `tether` | How cloth that is far too soft is kept short. |
//! | `build`, `garment`, `body`, `state` | One cloth from its scene, through its frames, to its checkpoint. |

mod body;
mod build;
mod fan;
mod fit_map;
mod fray;
mod garment;
mod kernels;
mod layout;
mod load;
mod mass_scaling;
mod material;
mod model;
mod needs;
mod parting;
mod partition;
mod patch;
mod pattern;
mod pressure;
mod reactions;
mod rest;
mod rest_scale;
mod state;
mod substep;
mod suspects;
mod tear;
mod tether;
mod topology;
mod write;

use fray::RippedEdge;
use glam::DVec3;
use layout::Layout;
use load::Load;
use mass_scaling::MassScaling;
use model::{Demand, Model};
use parting::{Plan, ScriptedCut};
use patch::Patch;
pub(crate) use pattern::PatternPieces;
use pressure::Pressure;
use slake_geometry::Repair;
pub(crate) use state::ClothState;
use suspects::Notes;
use tether::Tethers;

use crate::compute::Order;
use crate::input::Appearance;
use crate::particles::{Particle, Points};
use crate::scene::Absorbency;

/// One cloth in a world: a model, and the patches into which that is written.
pub(crate) struct ClothBody {
    name: String,
    model: Model,
    layout: Layout,
    patches: Vec<Patch>,
    /// For each patch, the points at which this substep's forces are taken, and those for the next.
    ahead: [Vec<Vec<Points>>; 2],
    /// For each patch, the last two iterates of its smoothed accelerations, in m/s².
    iterates: [Vec<Vec<Points>>; 2],
    /// How the last substep went through the patches.
    order: Order,
    /// Where its positions are measured from, in m.
    origin: DVec3,
    tethers: Tethers,
    load: Load,
    cuts: Vec<ScriptedCut>,
    notes: Notes,
    plan: Plan,
    /// In the order in which they parted. Cuts are not among them.
    ripped: Vec<RippedEdge>,
    /// Whether each vertex that it started with is on a seam of its `stitch`. Empty without one.
    sewn: Vec<bool>,
    /// The corners that each of those stitches joins.
    stitches: Vec<[u32; 3]>,
    /// For how long it is still eased from its start into its rest shape, in s.
    easing: f64,
    self_collision: bool,
    layer: u32,
    pressure: Pressure,
    /// The squared angular frequency that its air asks for, in 1/s².
    air_frequency: f64,
    /// Whether it is written with its thickness.
    is_solidified: bool,
    /// If it has a fit map, the frames in a second.
    fit_map: Option<f64>,
    absorbency: Absorbency,
    /// The vertices that each soak selected at the start.
    soaked: Vec<Vec<u32>>,
    appearance: Appearance,
    repairs: Vec<Repair>,
    /// The diagonal of the box round it at the start, in m.
    size: f64,
    /// At rest, in m².
    area: f64,
    /// Whether the model has changed since it was last written into the patches.
    is_stale: bool,
    /// Whether edges have been severed that its render mesh does not know of.
    has_fresh_tears: bool,
    /// What its stated stiffness needs.
    demand: Demand,
    /// With which it asks for its step.
    scaling: MassScaling,
    /// What it keeps at any quality, in N/m.
    least_stiffness: f64,
    /// How many times softer than stated it is, in stretch and in bending.
    softening: [f64; 2],
}

impl ClothBody {
    fn particle(&self, vertex: usize) -> Particle {
        let home = self.layout.homes[vertex];
        self.patches[home.patch as usize].particles.get(home.index.into())
    }

    /// In m, in world space.
    fn position(&self, vertex: usize) -> DVec3 {
        self.origin + self.particle(vertex).exact_position()
    }

    fn positions(&self) -> Vec<DVec3> {
        (0..self.layout.homes.len()).map(|vertex| self.position(vertex)).collect()
    }

    /// As it is reported, in m/s.
    fn velocity(&self, vertex: usize) -> DVec3 {
        let home = self.layout.homes[vertex];
        self.patches[home.patch as usize].reported_velocities[usize::from(home.index)]
    }

    fn velocities(&self) -> impl Iterator<Item = DVec3> {
        (0..self.layout.homes.len()).map(|vertex| self.velocity(vertex))
    }
}
