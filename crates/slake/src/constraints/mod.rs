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
//! | `sewing`, `stitching` | The stitches of a `[[seam]]`, and those of a cloth's `stitch`. |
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

pub(crate) use attachments::{Attachments, Hand, PinnedPoint};
pub(crate) use constraint::{Constraint, ParticleId};
pub(crate) use contacts::{ContactKey, Contacts};
pub(crate) use failsafe::Failsafe;
pub(crate) use joining::{attach, join};
pub(crate) use seams::{Seam, SeamFault, SeamState, StitchState};
pub(crate) use sewing::{BorderChain, sew};
pub(crate) use solver::{Coupling, Solver};
pub(crate) use stitching::stitch;
