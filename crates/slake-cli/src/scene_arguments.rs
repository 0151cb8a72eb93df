//! The arguments by which a command names a scene.

use std::path::PathBuf;

use clap::Args;
use slake::Options;
use slake_bake::SceneFile;
use slake_geometry::parallel;

use crate::console::Failure;

#[derive(Args)]
pub struct SceneArguments {
    /// The scene file
    pub scene: PathBuf,
    /// Overrides a key, as in world.fps=24 or cloth.flag.material=silk; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

impl SceneArguments {
    pub fn read(&self, options: Options) -> Result<SceneFile, Failure> {
        parallel::on_threads(options.threads, || SceneFile::read(&self.scene, &self.overrides))
            .map_err(Failure::bad_input)
    }
}
