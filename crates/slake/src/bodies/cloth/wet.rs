//! Cloth as something that gets wet: liquid adds to its weight, makes it cling, and changes its strength.

use super::Cloths;
use crate::compute::ThreadPool;
use crate::liquid::{Fabrics, Wetting};

impl Fabrics for Cloths {
    fn dry(&self, index: usize, vertex: u32) -> [f64; 2] {
        let vertex_data_at = &self.bodies[index].model.vertex_data[vertex as usize];
        [vertex_data_at.area, vertex_data_at.mass]
    }

    fn soaked(&self, index: usize) -> &[Vec<u32>] {
        &self.bodies[index].soaked
    }
}

impl Cloths {
    /// Gives each vertex of a cloth its `wetting`. The substep stays that of the dry cloth, which is the lighter.
    pub fn weigh_down(&mut self, index: usize, wetting: &(impl Fn(usize) -> Wetting + Sync), pool: &mut ThreadPool) {
        const VERTICES_A_JOB: usize = 1024;
        let body = &mut self.bodies[index];
        let has_torn = body.model.wetting.len() < body.model.vertex_data.len();
        body.model.wetting.resize(body.model.vertex_data.len(), Wetting::default());
        let chunks = (0..).step_by(VERTICES_A_JOB).zip(body.model.wetting.chunks_mut(VERTICES_A_JOB));
        let mut jobs: Vec<_> = chunks.map(|(first, all)| (first, all, false)).collect();
        pool.for_each(&mut jobs, |(first, all, is_weakened)| {
            for (vertex, own) in (*first..).zip(all.iter_mut()) {
                let old = std::mem::replace(own, wetting(vertex));
                *is_weakened |= old.weakening != own.weakening;
            }
        });
        let is_weakened = has_torn || jobs.iter().any(|job| job.2);
        pool.for_each(&mut self.patches[body.patches.clone()], |patch| {
            (0..patch.vertices.len()).for_each(|index| patch.write_weight(&body.model, index));
            if is_weakened {
                patch.write_thresholds(&body.model, &body.layout);
            }
        });
    }
}
