//! The commands and views that clay alone has.

use glam::DVec3;
use slake_geometry::Surface;

use super::World;
use super::warnings::about_body;
use crate::bodies::clay::{ClayBody, ClayLattice, MassField, ToolStatus};
use crate::scene::{Kind, Pose, Section, Tool, turn};
use crate::schema::{Rule, SceneError, Setting};

impl World {
    /// What `view` makes of the clay named `body`.
    fn view_clay<R>(&self, body: &str, view: impl Fn(&ClayBody) -> Result<R, SceneError>) -> Result<R, SceneError> {
        let number = self.find(&[Kind::Clay], body)?;
        view(self.bodies[number].get().expect("it is clay")).map_err(|error| about_body(&self.scene, number, error))
    }

    /// Undoes a stroke, or redoes one.
    fn step_history(&mut self, body: &str, is_undo: bool) -> Result<bool, SceneError> {
        let number = self.find(&[Kind::Clay], body)?;
        let clay: &mut ClayBody = self.bodies[number].get_mut().expect("it is clay");
        let has_changed =
            clay.step_history(is_undo, &mut self.pool).map_err(|error| about_body(&self.scene, number, error))?;
        self.follow_sculpting();
        self.forget_buffers();
        Ok(has_changed)
    }

    /// The clay named `body` as it is now, cut open along `section`. It is closed. The cut face has the last material,
    /// `section`, whose texture shows its `moisture`. Inner cracks show as gaps in it.
    ///
    /// # Errors
    /// If there is no such clay, or the plane is out of range or has no normal.
    pub fn section(&self, body: &str, section: &Section) -> Result<Surface, SceneError> {
        section.validate()?;
        self.view_clay(body, |clay| clay.section(section))
    }

    /// Takes hold of the tool named `tool`, and sends it towards a `position` (m) and `rotation` (degrees), which mean
    /// what they do in the scene. That is its target until the next command. While a tool is held, wet clay
    /// stays wet, and clay that has begun to dry is made wet again if the tool runs into it.
    ///
    /// # Errors
    /// If there is no such tool, or a number is out of range.
    pub fn move_tool(&mut self, tool: &str, position: DVec3, rotation: DVec3) -> Result<(), SceneError> {
        Tool { position, rotation, ..Tool::default() }.check(&Rule::NONE)?;
        self.tools.set_target(self.find_tool(tool)?, Some(Pose::from_rotation_translation(turn(rotation), position)));
        Ok(())
    }

    /// Lets go of the tool named `tool`, which goes back to where its `motion` has it.
    ///
    /// # Errors
    /// If there is no such tool.
    pub fn release_tool(&mut self, tool: &str) -> Result<(), SceneError> {
        self.tools.set_target(self.find_tool(tool)?, None);
        Ok(())
    }

    fn find_tool(&self, name: &str) -> Result<usize, SceneError> {
        let names = self.scene.tool.iter().map(|tool| tool.name.as_deref());
        let unknown = || SceneError::unknown("tool", name, &names.clone().flatten().collect::<Vec<_>>());
        names.clone().position(|known| known == Some(name)).ok_or_else(unknown)
    }

    /// Where each tool is and the force on it, in the scene's order.
    #[must_use]
    pub fn tools(&self) -> Vec<ToolStatus> {
        self.tools.statuses(&self.scene.tool, &Vec::from_iter(self.clays()))
    }

    /// Takes back the last stroke on the clay named `body`, and returns whether there was one. A stroke lasts from the
    /// first change until a tool moves, and none that moves touches the clay. Tools stay where they are.
    ///
    /// # Errors
    /// If there is no such clay, or it is not being sculpted.
    pub fn undo(&mut self, body: &str) -> Result<bool, SceneError> {
        self.step_history(body, true)
    }

    /// Makes again the stroke that was last undone, and returns whether there was one. A new stroke forgets them.
    ///
    /// # Errors
    /// As for [`undo`](Self::undo).
    pub fn redo(&mut self, body: &str) -> Result<bool, SceneError> {
        self.step_history(body, false)
    }

    /// The cells of the clay named `body`, as sculpting left them.
    ///
    /// # Errors
    /// As for [`undo`](Self::undo).
    pub fn mass_field(&self, body: &str) -> Result<MassField, SceneError> {
        self.view_clay(body, ClayBody::mass_field)
    }

    /// The mesh by which the clay named `body` bends.
    ///
    /// # Errors
    /// As for [`undo`](Self::undo).
    pub fn clay_lattice(&self, body: &str) -> Result<ClayLattice, SceneError> {
        self.view_clay(body, ClayBody::lattice)
    }
}
