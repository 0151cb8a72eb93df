//! Rigid bodies: a mesh with one pose.
//!
//! Such a body has two shapes. Cloth, soft bodies, rods and liquid meet its own triangles, as they do a collider's. Other
//! rigid bodies and colliders meet its convex parts, in its island's rigid solver, which also moves it.
//!
//! | Module | Job |
//! |---|---|
//! | `build`, `inertia` | Both shapes from its table, and how its mass is spread. |
//! | `body` | Its frames, and its checkpoint. |

mod body;
mod build;
mod inertia;

use slake_geometry::{Mesh, Repair};

use crate::colliders::ColliderMesh;
use crate::dynamics::{Cargo, Inertia, RigidMass, RigidPoints};
use crate::input::Appearance;

/// One rigid body in a world. Its points are the vertices of its collision mesh, and then its handles.
pub(crate) struct RigidBody {
    name: String,
    mass: RigidMass,
    /// Its own, and what liquid adds to that, in its own coordinates.
    empty: Inertia,
    cargo: Cargo,
    collision: ColliderMesh,
    points: RigidPoints,
    /// Whether it is free for any of the coming frame.
    recoils: bool,
    /// What is shown, in its own coordinates.
    skin: Mesh,
    appearance: Appearance,
    pieces: usize,
    repairs: Vec<Repair>,
}
