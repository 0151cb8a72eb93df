//! Constraints: contacts, stitches, pins and grabs.
//!
//! Elastic forces are the bodies' own. Everything else that acts on particles is one kind of [`Constraint`], which one
//! [`Solver`] meets in every substep, between the kick and the drift.
//!
//! | Module | Job |
//! |---|---|
//! | `constraint`, `block` | What a constraint is, and the kernel that meets eight. |
//! | `chunk`, `solver` | How threads share them. |
//! | `contacts`, `seams`, `attachments` | The constraints of contacts, of stitches, and of pins and grabs. |
//! | `sewing`, `stitching`, `joining` | The stitches of a `[[seam]]`, of a cloth's `stitch`, and of an `[[attach]]`. |
//! | `failsafe` | What undoes a collision that no contact foresaw. |

mod attachments;
mod block;
mod chunk;
mod constraint;
mod contacts;
mod failsafe;
mod joining;
mod seams;
mod sewing;
mod solver;
mod stitching;
#[cfg(test)]
mod tests;

pub(crate) use attachments::{Attachments, Hand, Hold, PinnedPoint};
pub(crate) use constraint::{Constraint, ParticleId};
pub(crate) use contacts::{ContactKey, Contacts, Touch};
pub(crate) use failsafe::Failsafe;
pub(crate) use joining::{attach, join, move_stitches, reattach};
pub(crate) use seams::{Seam, SeamFault, StitchState};
pub(crate) use sewing::{BorderChain, sew};
pub(crate) use solver::{Coupling, Solver};
pub(crate) use stitching::stitch;
