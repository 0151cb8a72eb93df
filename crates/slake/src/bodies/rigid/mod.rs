//! Rigid bodies: a mesh with one pose.
//!
//! Such a body has two shapes. Cloth, soft bodies, rods and liquid meet its own triangles, as they do a collider's. Other
//! rigid bodies and colliders meet its convex parts, in its island's rigid solver, which also moves it.
//!
//! | Module | Job |
//! |---|---|
//! | `build`, `convex`, `hull`, `inertia` | Both shapes from its table, and how its mass is spread. |
//! | `coupling` | How constraints on its vertices reach its velocity and spin. |
//! | `body` | Its frames, and its checkpoint. |

mod body;
mod build;
mod convex;
mod coupling;
mod hull;
mod inertia;

use glam::{DMat3, DVec3};
use slake_geometry::{Mesh, Repair};

use crate::colliders::ColliderMesh;
use crate::dynamics::RigidMass;
use crate::input::Appearance;
use crate::particles::Particles;

/// One rigid body in a world. Its points are the vertices of its collision mesh, and then its handles.
pub(crate) struct RigidBody {
    name: String,
    mass: RigidMass,
    /// Of its tensor of inertia, in its own coordinates, in 1/(kg m²).
    inverse_tensor: DMat3,
    collision: ColliderMesh,
    /// The places that hands hold, or have held, in m in its own coordinates.
    handles: Vec<DVec3>,
    /// Its points as the solver sees them, and where those are measured from, in m.
    particles: Particles,
    origin: DVec3,
    /// Whether it is free for any of the coming frame.
    recoils: bool,
    /// What is shown, in its own coordinates.
    skin: Mesh,
    appearance: Appearance,
    pieces: usize,
    repairs: Vec<Repair>,
}

impl RigidBody {
    /// From its centre of mass to a `place` in its own coordinates, along the world's axes. In m.
    fn arm(&self, place: DVec3) -> DVec3 {
        self.mass.state.rotation * (place - self.mass.inertia.centre)
    }

    /// At the end of an `arm`, in m/s.
    fn velocity_at(&self, arm: DVec3) -> DVec3 {
        self.mass.state.velocity + self.mass.state.spin.cross(arm)
    }
}
