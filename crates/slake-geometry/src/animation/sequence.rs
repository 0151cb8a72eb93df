//! A mesh that is given whole at every frame.
//!
//! Straight lines between frames would change a vertex's velocity abruptly at each, and cloth would feel the jolts.
//! So each coordinate follows a cubic whose slope at a frame is the mean of the steps before and after it. That slope
//! is limited to three times the smaller step, and is zero where the motion turns or rests, which keeps the cubic
//! between its frames: a foot that lands does not dip into the floor.

use glam::{DAffine3, DVec3, Vec3};

use super::{hermite, is_bounded};
use crate::gather::gather;

/// Where every vertex is in every frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    /// The first frame.
    pub start: Vec<DVec3>,
    /// For each frame, the first included, how far each vertex is from `start`. Offsets stay precise in half the room.
    pub offsets: Vec<Vec<Vec3>>,
}

impl Sequence {
    /// The vertices at `frame`, counted from 0, seen through `conversion`. With a `period`, frames repeat after so
    /// many. Without one, the ends are held.
    pub fn place(&self, frame: f64, period: Option<usize>, conversion: DAffine3, positions: &mut Vec<DVec3>) {
        let last = self.offsets.len() - 1;
        let frame = if period.is_some() { frame.max(0.0) } else { frame.clamp(0.0, last as f64) };
        let whole = frame as usize;
        let neighbours = match period {
            Some(period) => [period - 1, 0, 1, 2].map(|ahead| (whole % period + ahead) % period),
            None => [whole.saturating_sub(1), whole, (whole + 1).min(last), (whole + 2).min(last)],
        };
        let [before, from, to, after] = neighbours.map(|frame| &self.offsets[frame]);
        let (is_first, is_last) = (neighbours[0] == neighbours[1], neighbours[2] == neighbours[3]);
        let [_, leaving, arrived, arriving] = hermite(frame.fract()).map(|weight| weight as f32);
        let frames = before.iter().zip(from).zip(to).zip(after);
        positions.clear();
        positions.extend(self.start.iter().zip(frames).map(|(&start, (((&before, &from), &to), &after))| {
            let step = to - from;
            let first_slope = if is_first { step } else { slope(from - before, step) };
            let second_slope = if is_last { step } else { slope(step, after - to) };
            let travel = leaving * first_slope + arrived * step + arriving * second_slope;
            conversion.transform_point3(start + from.as_dvec3() + travel.as_dvec3())
        }));
    }

    pub(super) fn validate(&self, vertices: usize) -> Result<(), String> {
        let is_whole = |frame: &Vec<Vec3>| {
            frame.len() == vertices && frame.iter().all(|it| is_bounded(it.abs().element_sum().into()))
        };
        let has_start = self.start.len() == vertices && self.start.iter().all(|it| it.is_finite());
        if has_start && !self.offsets.is_empty() && self.offsets.iter().all(is_whole) {
            return Ok(());
        }
        Err("each frame needs a finite position for every vertex".to_owned())
    }

    pub(super) fn extract(&self, vertices: &[u32]) -> Self {
        Self {
            start: gather(&self.start, vertices),
            offsets: self.offsets.iter().map(|it| gather(it, vertices)).collect(),
        }
    }
}

/// The slope at a frame, from the steps on either side of it.
fn slope(before: Vec3, after: Vec3) -> Vec3 {
    let (lowest, highest) = (before.max(after).min(Vec3::ZERO), before.min(after).max(Vec3::ZERO));
    (0.5 * (before + after)).max(3.0 * lowest).min(3.0 * highest)
}
