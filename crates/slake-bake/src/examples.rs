//! The example scenes and their companion files, built into the program. `build.rs` finds them.

/// A scene that needs no files but its [`assets`](Self::assets).
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// Its file's name, without `.toml`.
    pub name: &'static str,
    /// The scene file.
    pub text: &'static str,
}

/// A mesh or an image that examples use.
#[derive(Clone, Copy, Debug)]
pub struct Asset {
    /// As a scene writes it: `assets/NAME.ext`.
    pub path: &'static str,
    /// The whole file.
    pub bytes: &'static [u8],
}

impl Example {
    /// What it shows: its first line.
    #[must_use]
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// The companion files whose paths it has in quotes.
    pub fn assets(&self) -> impl Iterator<Item = &'static Asset> {
        ASSETS.iter().filter(|asset| self.text.split(['"', '\'']).any(|quoted| quoted == asset.path))
    }
}

/// Every scene in the project's `examples` folder.
pub const EXAMPLES: &[Example] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Every file in `examples/assets`.
static ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));
