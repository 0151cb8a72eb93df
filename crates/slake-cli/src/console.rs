//! What every command needs to talk to its user.

use std::fmt::Display;
use std::io::{self, Write};

use slake::World;

/// A message, and the exit status that goes with it.
pub struct Failure(pub String, pub u8);

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self(message.to_string(), 2)
    }

    pub fn of_run(message: impl Display) -> Self {
        Self(message.to_string(), 1)
    }
}

/// Prints a result. A reader that has stopped listening, as `head` does, is no failure.
pub fn print(text: impl Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::of_run(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error. If that is closed, there is nobody to tell, and the work goes on.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// "1 piece", "2 pieces".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number to four significant digits.
pub fn figure(number: f64) -> String {
    // Adding zero turns -0 into 0.
    slake::schema::short(format!("{number:.3e}").parse().unwrap_or(number) + 0.0)
}

/// A line or two on each body, and one on the work ahead.
pub fn overview(world: &World) -> String {
    /// So many bodies are listed. Of the rest, only those with repairs are.
    const LISTED: usize = 12;
    let mut listed = world.statuses();
    let rest = listed.extract_if(LISTED.min(listed.len()).., |body| body.repairs.is_empty()).count();
    let rest = if rest > 0 { format!("and {rest} more\n") } else { String::new() };
    let bodies = listed.into_iter().map(|body| {
        let repairs =
            if body.repairs.is_empty() { String::new() } else { format!("  repairs: {}\n", body.repairs.join(", ")) };
        let element = if world.scene().rod.iter().any(|rod| rod.name == body.name) { "edge" } else { "triangle" };
        format!("{}: {}, {} kg\n{repairs}", body.name, counted(body.triangles, element), figure(body.mass))
    });
    let (frames, substeps) = (world.scene().frames() as usize, world.substeps() as usize);
    format!(
        "{}{rest}{}, at {} a frame",
        bodies.collect::<String>(),
        counted(frames, "frame"),
        counted(substeps, "substep")
    )
}
