//! The `slake` command, as a library, so that the Python package's command is the same program.
//!
//! This crate promises no stable API.

mod console;
mod inspect;
mod inspect_drawing;
mod new;
mod progress;
mod run;
mod scene_arguments;
mod signals;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use console::{Failure, note, overview, print};
pub use run::format_named;
use scene_arguments::SceneArguments;
use slake_bake::manual;

/// Simulates cloth, liquid, jelly and clay, and bakes them for Blender, Maya or Houdini.
#[derive(Parser)]
#[command(name = "slake", version, after_help = "To start: slake new torn-flag && slake run torn-flag.toml")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Bakes a scene into a folder
    Run(run::Arguments),
    /// Bakes a grid of parameter values, here or on a cluster; comes with the Python package
    #[command(disable_help_flag = true)]
    Sweep {
        /// `slake sweep --help` lists them
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Reads and validates a scene without simulating it
    Check(SceneArguments),
    /// Describes a mesh file and the repairs that it needs
    Inspect {
        /// An OBJ, STL, PLY, glTF, GLB, FBX, USD or Alembic file, or a sequence such as "body.####.obj"
        mesh: PathBuf,
        /// Prints one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Writes a built-in example as EXAMPLE.toml in the current folder, with its assets; with no name, lists them
    New {
        /// Its name, such as torn-flag
        example: Option<String>,
    },
    /// Prints the JSON Schema of scene files, for an editor
    Schema {
        /// Prints the scene reference instead
        #[arg(long)]
        markdown: bool,
    },
}

fn check(arguments: &SceneArguments) -> Result<(), Failure> {
    let file = arguments.read(slake::Options::default())?;
    let world = file.check().map_err(Failure::bad_input)?;
    file.warnings(&world, 0).iter().for_each(|warning| note(format!("warning: {}", warning.brief())));
    print(format!("{}\n{} is valid", overview(&world), arguments.scene.display()))
}

/// Runs the command whose name and arguments are `words`, and returns its exit status. A fault of usage ends the
/// process, and a bake takes over its signals.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let result = match Cli::parse_from(words).command {
        // The Python package's command never passes this on.
        Command::Sweep { .. } => Err(Failure::bad_input(
            "sweeps come with the Python package\n  help: run `pip install .` in slake's folder, then `python -m slake sweep`",
        )),
        Command::Run(arguments) => run::run(&arguments),
        Command::Check(arguments) => check(&arguments),
        Command::Inspect { mesh, json } => inspect::inspect(&mesh, json),
        Command::New { example } => new::new(example.as_deref()),
        Command::Schema { markdown: true } => print(manual::reference().trim_end()),
        Command::Schema { markdown: false } => print(format!("{:#}", manual::json_schema())),
    };
    result.map_or_else(
        |Failure(message, status)| {
            note(format!("error: {message}"));
            status
        },
        |()| 0,
    )
}
