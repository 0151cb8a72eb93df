//! The example scenes, built into the program.

/// A scene that needs no other file.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// Its file's name, without `.toml`.
    pub name: &'static str,
    /// The scene file.
    pub text: &'static str,
}

impl Example {
    /// What it shows: its first line.
    #[must_use]
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

macro_rules! examples {
    ($($name:literal),*) => {
        &[$(Example { name: $name, text: include_str!(concat!("../../../examples/", $name, ".toml")) }),*]
    };
}

/// Every scene in the project's `examples` folder.
pub const EXAMPLES: &[Example] = examples!["torn-flag", "drape", "fabrics", "perforation"];
