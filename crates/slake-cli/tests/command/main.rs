//! The real `slake` program: its words, its exit statuses and its streams.

mod clay;
mod commands;
#[cfg(unix)]
mod interruption;
mod run;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SCENE: &str = r#"[world]
duration = 0.25
fps = 24
[air]
wind = [3, 0, 1]
gusts = 0.3
[preview]
size = [32, 24]
[[cloth]]
name = "flag"
shape.sheet.cells = [6, 6]
cut = [{ path = [[0, 0, -0.5], [0, 0, 0.5]], time = 0.05, duration = 0.12 }]
pin = [{ region.vertices = [0, 42] }]
"#;

/// A working folder that holds `scene.toml`.
struct Workdir(TempDir);

struct Printed {
    out: String,
    err: String,
}

impl Workdir {
    fn new() -> Self {
        let workdir = Self(tempfile::Builder::new().prefix("créations 布").tempdir().unwrap());
        workdir.write("scene.toml", SCENE);
        workdir
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn report(&self, folder: &str) -> Value {
        serde_json::from_slice(&self.read(&format!("{folder}/report.json"))).unwrap()
    }

    /// The names in a folder, in order.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `slake` with these `words`, which spaces separate.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slake"));
        command.args(words.split_whitespace()).current_dir(self.0.path()).env_remove("SLAKE_SIMD");
        command
    }

    #[track_caller]
    fn expect(&self, status: i32, words: &str) -> Printed {
        finish(status, &mut self.command(words))
    }
}

#[track_caller]
fn finish(status: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?} printed:\n{out}{err}");
    Printed { out, err }
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in:\n{text}");
}
