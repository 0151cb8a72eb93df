//! Cloth as something that gets wet: liquid adds to its weight, and makes it cling.

use super::Cloths;
use crate::compute::Team;
use crate::liquid::{Fabrics, Wetting};

impl Fabrics for Cloths {
    fn dry(&self, index: usize, vertex: u32) -> [f64; 2] {
        let site = &self.bodies[index].model.sites[vertex as usize];
        [site.area, site.mass]
    }

    fn soaked(&self, index: usize) -> &[Vec<u32>] {
        &self.bodies[index].soaked
    }
}

impl Cloths {
    /// Gives each vertex of a cloth its `wetting`. The substep stays that of the dry cloth, which is the lighter.
    pub fn weigh_down(&mut self, index: usize, wetting: &(impl Fn(usize) -> Wetting + Sync), team: &mut Team) {
        const VERTICES_A_JOB: usize = 1024;
        let body = &mut self.bodies[index];
        body.model.wetting.resize(body.model.sites.len(), Wetting::default());
        let mut jobs: Vec<_> =
            (0..).step_by(VERTICES_A_JOB).zip(body.model.wetting.chunks_mut(VERTICES_A_JOB)).collect();
        team.for_each(&mut jobs, |(first, all)| {
            (*first..).zip(all.iter_mut()).for_each(|(vertex, it)| *it = wetting(vertex))
        });
        team.for_each(&mut self.patches[body.patches.clone()], |patch| {
            (0..patch.vertices.len()).for_each(|index| patch.write_weight(&body.model, index));
        });
    }
}
