//! How kernels use the machine: vector lanes and threads. Neither changes a single bit of any result.

mod lanes;
mod math;
mod table;
mod team;

pub(crate) use lanes::{Kernel, LANES, Lanes, One, Real, Row, Width};
pub(crate) use math::{V3, atan2, sine_of_turns, wrap_angle};
pub(crate) use table::{Slot, Table};
pub(crate) use team::{Team, Way};
