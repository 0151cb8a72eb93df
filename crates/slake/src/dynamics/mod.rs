//! Dynamics: what a body is, which bodies move together, and the order of their substeps.
//!
//! | Module | Job |
//! |---|---|
//! | `body`, `slot` | The trait that every kind of body implements, and what the world keeps beside each. |
//! | `partition` | Which bodies could touch in the coming frame. Those form an *island*. |
//! | `clock` | The time that a frame covers. |
//! | `schedule` | How an island's frame is cut into substeps. |
//! | `island` | One island's frame: its substeps, its contacts, what has crossed, and whether it sleeps. |
//! | `rigid` | What is known of a rigid body or piece, its convex shapes, and how constraints reach it. |
//! | `loads` | The impulses that each body has received, for those who ask for forces. |
//! | `pinning` | How a pin takes hold. |
//! | `diagnostics` | What contact could not prevent. |
//! | `wind`, `fields` | The air, and the forces that are placed in the scene. |
//! | `buoyancy` | What standing liquid does to a body. |
//! | `signature` | Whether a body can take over the state of one from another scene. |

mod body;
mod buoyancy;
mod clock;
mod diagnostics;
mod fields;
mod island;
mod loads;
mod partition;
mod pinning;
mod rigid;
mod schedule;
mod signature;
mod slot;
mod wind;

pub(crate) use body::{Birth, Body, BuildContext, ClayBirth, Cut, StepNeeds, Substep, Wettability, Wetting, Widening};
pub(crate) use buoyancy::{Hull, Immersion, bisect, submerged};
pub(crate) use clock::{ClockOffset, Span};
pub(crate) use diagnostics::{Diagnostic, DiagnosticKind};
pub(crate) use fields::Pulls;
pub(crate) use island::{Frame, Island, rigid_clearance};
pub(crate) use loads::{Impulse, Loads, Reaction};
pub(crate) use partition::islands;
pub(crate) use rigid::{
    AirShape, Blow, Cargo, Inertia, MotorState, RigidMass, RigidPoints, RigidState, Support, Weld, convex,
};
pub(crate) use schedule::{FrequencyBound, NOTABLY_SOFTER, Schedule, how_to_stiffen};
pub(crate) use signature::Signature;
pub(crate) use slot::{BodySlot, ContactCache, Output, Stillness, open_tears};
pub(crate) use wind::{LocalWind, Wind};

/// The time, in s, in which the extra stiffness of any body's `damping` fades. It damps most near 16 Hz, where cloth flutters.
pub(crate) const RELAXATION_TIME: f64 = 0.01;
