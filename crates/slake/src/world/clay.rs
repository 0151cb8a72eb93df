//! What a world does for clay alone.

use slake_geometry::Surface;

use super::World;
use crate::scene::{Kind, Section};
use crate::schema::SceneError;

impl World {
    /// The clay named `body` as it is now, cut open along `section`. It is closed. The cut face has the last material,
    /// `section`, whose texture shows its `moisture`. Inner cracks show as gaps in it.
    ///
    /// # Errors
    /// If there is no such clay, or the plane is out of range or has no normal.
    pub fn section(&self, body: &str, section: &Section) -> Result<Surface, SceneError> {
        self.clays.section(self.find(Kind::Clay, body)?, body, section)
    }
}
