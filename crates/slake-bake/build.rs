//! Lists the project's `examples` folder for `src/examples.rs`, so that a new example needs no code.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The example that a new user should meet first. The rest follow by name.
const FIRST: &str = "torn-flag";

fn main() -> io::Result<()> {
    let folder = |variable| PathBuf::from(env::var_os(variable).expect("cargo sets it"));
    let examples = folder("CARGO_MANIFEST_DIR").join("../../examples");
    println!("cargo::rerun-if-changed=../../examples");

    let scenes = file_names(&examples)?;
    let mut names: Vec<&str> = scenes.iter().filter_map(|file| file.strip_suffix(".toml")).collect();
    names.sort_by_key(|&name| (name != FIRST, name));
    let scenes = names
        .iter()
        .map(|name| format!("Example {{ name: {name:?}, text: include_str!({}) }}", source(&format!("{name}.toml"))));
    fs::write(folder("OUT_DIR").join("examples.rs"), slice(scenes))?;

    let assets = file_names(&examples.join("assets"))?.into_iter().map(|name| format!("assets/{name}"));
    let assets = assets.map(|path| format!("Asset {{ path: {path:?}, bytes: include_bytes!({}) }}", source(&path)));
    fs::write(folder("OUT_DIR").join("assets.rs"), slice(assets))
}

/// The visible files in a folder, by name; none if there is no such folder.
fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    if folder.exists() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            names.extend(
                entry.file_name().into_string().ok().filter(|it| entry.path().is_file() && !it.starts_with('.')),
            );
        }
    }
    names.sort();
    Ok(names)
}

/// Rust for the path of a file in `examples`, which holds wherever the project is moved.
fn source(path: &str) -> String {
    format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../examples/\", {path:?})")
}

fn slice(items: impl Iterator<Item = String>) -> String {
    format!("&[{}]", items.collect::<Vec<_>>().join(",\n"))
}
