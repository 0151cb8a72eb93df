//! The `slake` command.

mod inspect;
mod progress;
mod run;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use slake::World;
use slake_bake::{EXAMPLES, SceneFile, manual};

/// Simulates cloth that drapes, flutters and tears, and bakes it for Blender, Maya or Houdini.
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
    /// Reads and validates a scene without simulating it
    Check(SceneArguments),
    /// Describes a mesh file and the repairs that it needs
    Inspect {
        /// An OBJ, STL, PLY, glTF or GLB file
        mesh: PathBuf,
        /// Prints one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Writes a built-in example as EXAMPLE.toml in the current folder; with no name, lists them
    New { example: Option<String> },
    /// Prints the JSON Schema of scene files, for an editor
    Schema {
        /// Prints the scene reference instead
        #[arg(long)]
        markdown: bool,
    },
}

#[derive(Args)]
struct SceneArguments {
    /// The scene file
    scene: PathBuf,
    /// Overrides a key, as in world.fps=24 or cloth.flag.material=silk; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

impl SceneArguments {
    fn read(&self) -> Result<SceneFile, Failure> {
        SceneFile::read(&self.scene, &self.overrides).map_err(Failure::bad_input)
    }
}

/// A message, and the exit status that goes with it.
struct Failure(String, u8);

impl Failure {
    fn bad_input(message: impl Display) -> Self {
        Self(message.to_string(), 2)
    }

    fn of_run(message: impl Display) -> Self {
        Self(message.to_string(), 1)
    }
}

/// Prints a result. A reader that has stopped listening, as `head` does, is no failure.
fn print(text: impl Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::of_run(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error. If that is closed, there is nobody to tell, and the work goes on.
fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// "1 piece", "2 pieces".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A line or two on each body, and one on the work ahead.
fn overview(world: &World) -> String {
    let bodies = world.statuses().into_iter().map(|body| {
        let repairs =
            if body.repairs.is_empty() { String::new() } else { format!("  repairs: {}\n", body.repairs.join(", ")) };
        format!("{}: {}, {:.3} kg\n{repairs}", body.name, counted(body.triangles, "triangle"), body.mass)
    });
    let (frames, substeps) = (world.scene().frames() as usize, world.substeps() as usize);
    format!("{}{} of {}", bodies.collect::<String>(), counted(frames, "frame"), counted(substeps, "substep"))
}

fn check(arguments: &SceneArguments) -> Result<(), Failure> {
    let file = arguments.read()?;
    let world = World::new(file.scene.clone()).map_err(|error| Failure::bad_input(file.locate(&error)))?;
    file.warnings_with(&world, 0).iter().for_each(|warning| note(format!("warning: {warning}")));
    print(format!("{}\n{} is valid", overview(&world), arguments.scene.display()))
}

fn new(name: Option<&str>) -> Result<(), Failure> {
    let list = || EXAMPLES.iter().map(|it| format!("{:14}{}", it.name, it.summary())).collect::<Vec<_>>().join("\n");
    let Some(name) = name else { return print(list()) };
    let Some(example) = EXAMPLES.iter().find(|it| it.name.eq_ignore_ascii_case(name.trim_end_matches(".toml"))) else {
        return Err(Failure::bad_input(format!("there is no example `{name}`; these are:\n{}", list())));
    };
    let path = PathBuf::from(format!("{}.toml", example.name));
    if path.symlink_metadata().is_ok() {
        return Err(Failure::bad_input(format!(
            "{} is already here\n  help: rename or remove it first",
            path.display()
        )));
    }
    slake_io::write_whole(&path, |file| file.write_all(example.text.as_bytes())).map_err(Failure::of_run)?;
    print(format!("wrote {0}; bake it with: slake run {0}", path.display()))
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Check(arguments) => check(&arguments),
        Command::Inspect { mesh, json } => inspect::inspect(&mesh, json),
        Command::New { example } => new(example.as_deref()),
        Command::Schema { markdown: true } => print(manual::reference().trim_end()),
        Command::Schema { markdown: false } => print(format!("{:#}", manual::json_schema())),
    };
    result.map_or_else(
        |Failure(message, status)| {
            note(format!("error: {message}"));
            ExitCode::from(status)
        },
        |()| ExitCode::SUCCESS,
    )
}
