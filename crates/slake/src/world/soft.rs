//! What a world does for soft bodies alone.

use glam::DVec3;

use super::World;
use crate::doubts::NOTABLY_SOFTER;
use crate::obstacle::sweep_all;
use crate::report::StepError;
use crate::scene::{Kind, Quality};
use crate::schema::{SceneError, Within};
use crate::soft::{Cage, Grab};

/// The fastest that a grab may be dragged, in m/s. Beyond it, a target is a slip of the unit.
const FASTEST_DRAG: f64 = 1e3;

impl World {
    /// The lattice of the soft body of this name: its control points, its frame, and the weights of its skin.
    #[must_use]
    pub fn cage(&self, body: &str) -> Option<Cage<'_>> {
        self.find(Kind::Soft, body).ok().map(|index| self.softs.cage(index))
    }

    /// Takes hold of some of a soft body's [control points](Cage::points), with a hand at their mean. They keep their
    /// places round it. Pins and colliders are stronger.
    ///
    /// # Errors
    /// If there is no such body or point, or the list is empty.
    pub fn grab_points(&mut self, body: &str, points: &[u32]) -> Result<Grab, SceneError> {
        let index = self.find(Kind::Soft, body)?;
        self.softs.grab_controls(index, points).within("points")
    }

    /// Takes hold of the point of a soft body's skin that is nearest to `point`, in m.
    ///
    /// ```
    /// use slake::scene::{Scene, Shape, Soft};
    /// use slake::{DVec3, World};
    ///
    /// let mut scene = Scene::default();
    /// scene.soft.push(Soft::new("ball", Shape::sphere(0.05)));
    /// let mut world = World::new(scene)?;
    /// let grab = world.grab_skin("ball", DVec3::Y)?;
    /// world.drag(grab, DVec3::new(0.0, 0.06, 0.0))?;
    /// world.step()?;
    /// world.release(grab);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such body, or the point is not finite.
    pub fn grab_skin(&mut self, body: &str, point: DVec3) -> Result<Grab, SceneError> {
        let index = self.find(Kind::Soft, body)?;
        self.softs.grab_skin(index, point).within("point")
    }

    /// Each grab that still holds, and where its hand is, in m.
    pub fn grabs(&self) -> impl Iterator<Item = (Grab, DVec3)> {
        self.softs.grabs()
    }

    /// Moves a grab's hand to `target`, in m, at an even pace over the next step.
    ///
    /// # Errors
    /// If the grab has let go, or the target is not finite or would take more than 1,000 m/s.
    pub fn drag(&mut self, grab: Grab, target: DVec3) -> Result<(), SceneError> {
        let gone = || SceneError::new("this grab has let go").within("grab");
        let [now, next] = self.softs.path_mut(grab).ok_or_else(gone)?;
        if !target.is_finite() || target.distance(*now) * self.scene.world.fps > FASTEST_DRAG {
            let cause = format!("{target} cannot be reached from {now} in one step, at up to {FASTEST_DRAG} m/s");
            return Err(SceneError::new(cause).within("target"));
        }
        *next = target;
        Ok(())
    }

    /// Lets go. What was held keeps its velocity.
    pub fn release(&mut self, grab: Grab) {
        self.softs.release(grab);
    }

    /// Tunes the soft bodies to the coming frame's schedule, and warns of those that it softens.
    pub(super) fn tune_softs(&mut self) {
        self.softs.tune(self.schedule, &mut self.team);
        self.place_scenery();
        for (index, [shear, volume, goal]) in self.softs.softenings().enumerate() {
            let is_about_it = |warning: &SceneError| warning.path == ["soft".into(), index.into()];
            if shear.max(volume).max(goal) <= NOTABLY_SOFTER || self.warnings.iter().any(is_about_it) {
                continue;
            }
            let goal =
                if goal > NOTABLY_SOFTER { format!(", and its `goal` is {goal:.1}x softer") } else { String::new() };
            let cause = format!(
                "at {} substeps a frame, `{}` is {shear:.1}x softer than stated in shear and {volume:.1}x in volume{goal}",
                self.schedule.substeps, self.scene.soft[index].name
            );
            let help = match (self.scene.world.substeps, self.scene.world.quality) {
                (Some(_), _) => "leave `substeps` out, with `quality = \"accurate\"`, for its true stiffness",
                (None, Quality::Fast) => "use a larger `cell`, or `quality = \"accurate\"`, for its true stiffness",
                (None, Quality::Accurate) => {
                    "its cells are tiny for so stiff a material: enlarge `cell`, or check the units"
                }
            };
            self.warnings.push(SceneError::new(cause).with_help(help).within(index).within("soft"));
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
