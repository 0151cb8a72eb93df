//! A scene file, and with it units and overrides. Each line that starts with `--set ` is an override.

#![no_main]

use std::path::Path;

use slake_bake::SceneFile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (overrides, lines): (Vec<&str>, Vec<&str>) = text.split('\n').partition(|line| line.starts_with("--set "));
    let overrides: Vec<String> = overrides.iter().map(|line| line["--set ".len()..].to_owned()).collect();
    // Its folder does not exist, so no relative path finds a mesh.
    if let Err(fault) = SceneFile::parse(Path::new("no such folder/scene.toml"), &lines.join("\n"), &overrides) {
        assert!(!fault.to_string().contains(|c: char| c.is_control() && c != '\n'));
    }
});
