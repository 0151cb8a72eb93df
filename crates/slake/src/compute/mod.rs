//! How kernels use the machine: vector lanes, threads and memory. None of those changes a single bit of any result.

mod lanes;
mod math;
mod pool;
mod rigid_fit;
mod scratch;
mod table;

pub(crate) use lanes::{Kernel, LANES, Lanes, One, Row, SimdWidth};
pub(crate) use math::{Real, V3, atan2, sine_of_turns, wrap_angle};
pub(crate) use pool::{Order, ThreadPool};
pub(crate) use rigid_fit::{best_motion, best_rotation};
pub(crate) use scratch::{ScratchMap, ScratchSet, ScratchVec};
pub(crate) use table::{Slot, Table};
