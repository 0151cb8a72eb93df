//! Which places are worth the cost of a mean.
//!
//! The kernels flag every triangle that is past its tear threshold, and at a pin or a notch some are so for good, long
//! before the mean is. So each look at a mean leaves a note of how it stood to the tension there. The place is looked
//! at again once that note predicts a tear. Notes fade, since the cloth may have come to bear its load in another way.

use serde::{Deserialize, Serialize};

use super::fan::Stress;
use super::kernels::locate;
use super::model::Model;
use super::patch::{Patch, Suspect};
use crate::compute::LANES;

/// The time in which a note's ratio grows by its own size, in s.
const FADING: f32 = 0.05;

/// For each triangle, a [`Suspect`]'s predicted load over its own, and when it was found in s. Empty until one is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Notes(Vec<[f32; 2]>);

impl Notes {
    fn ratio(&self, triangle: u32, time: f32) -> f32 {
        self.0
            .get(triangle as usize)
            .map_or(1.0, |[ratio, then]| (ratio * (1.0 + (time - then).abs() / FADING)).min(1.0))
    }

    pub fn set(&mut self, triangle: u32, ratio: f32, time: f64) {
        if self.0.len() <= triangle as usize {
            self.0.resize(triangle as usize + 1, [1.0, 0.0]);
        }
        self.0[triangle as usize] = [ratio, time as f32];
    }

    pub fn forget(&mut self, triangle: u32) {
        self.0.get_mut(triangle as usize).into_iter().for_each(|note| note[0] = 1.0);
    }
}

impl Patch {
    /// Of the triangles that were flagged at `time` in s, lists those at the tips of rips and the worst of the others.
    pub fn find_suspects(&mut self, model: &Model, notes: &Notes, time: f64) {
        self.suspects.clear();
        let mut worst: Option<Suspect> = None;
        for seat in self.overloaded.iter().flat_map(|&first| first..first + LANES) {
            let (Some(triangle), (block, half, lane)) = (self.seated[seat], locate(seat)) else { continue };
            let own = Stress::new(self.stress(seat)).largest() as f32
                / self.stress_states[block][half].tear_threshold.0[lane];
            let predicted = own * notes.ratio(triangle, time as f32);
            if predicted > 1.0 {
                let is_at_tip =
                    model.topology.triangles[triangle as usize].iter().any(|&it| model.vertex_data[it as usize].is_tip);
                let suspect = Suspect { triangle, own, predicted, is_at_tip };
                if is_at_tip {
                    self.suspects.push(suspect);
                } else if worst.is_none_or(|worst| predicted > worst.predicted) {
                    worst = Some(suspect);
                }
            }
        }
        self.suspects.extend(worst);
    }
}
