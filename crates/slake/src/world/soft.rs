//! What a world does for soft bodies alone.

use super::World;
use crate::bodies::soft::Cage;
use crate::obstacle::sweep_all;
use crate::report::StepError;
use crate::scene::Kind;
use crate::schema::SceneError;
use crate::warnings;

impl World {
    /// The lattice of the soft body of this name: its control points, its frame, and the weights of its skin.
    #[must_use]
    pub fn cage(&self, body: &str) -> Option<Cage<'_>> {
        self.find(Kind::Soft, body).ok().map(|index| self.softs.cage(index))
    }

    /// Tunes the soft bodies to the coming frame's schedule, and warns of those that it softens.
    pub(super) fn tune_softs(&mut self) {
        self.softs.tune(self.schedule, &mut self.pool);
        self.place_scenery();
        for (index, softenings) in self.softs.softenings().enumerate() {
            let is_about_it = |warning: &SceneError| warning.path == ["soft".into(), index.into()];
            if softenings.iter().any(|&it| it > warnings::NOTABLY_SOFTER) && !self.warnings.iter().any(is_about_it) {
                self.warnings.push(warnings::softer_solid(&self.scene, index, softenings, self.schedule.substeps));
            }
        }
    }

    /// Ends the soft bodies' frame, once the world's count has moved on.
    pub(super) fn finish_softs(&mut self) -> Result<(), StepError> {
        self.place_scenery();
        let failure = |index: usize| StepError { body: self.scene.soft[index].name.clone(), frame: self.frame };
        self.softs.finish_frame().map_err(failure)
    }

    /// Tells the soft bodies where the obstacles stand now.
    fn place_scenery(&mut self) {
        let times = [self.time_after(0), self.mid_frame()];
        sweep_all(&self.obstacles, &self.scene.collider, times, &mut self.softs.scenery);
    }
}
