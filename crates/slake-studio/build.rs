//! Lists the pictures of the examples for `src/window/gallery.rs`.

use std::path::PathBuf;
use std::{env, fs, io};

const GALLERY: &str = "/../../docs/gallery";

fn main() -> io::Result<()> {
    let variable = |name| env::var(name).expect("cargo sets it");
    println!("cargo::rerun-if-changed=.{GALLERY}");
    let mut pictures = Vec::new();
    for entry in fs::read_dir(variable("CARGO_MANIFEST_DIR") + GALLERY)? {
        if let Some(name) = entry?.file_name().to_string_lossy().strip_suffix(".jpg") {
            let path = format!("{GALLERY}/{name}.jpg");
            pictures.push(format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})))"));
        }
    }
    pictures.sort();
    fs::write(PathBuf::from(variable("OUT_DIR")).join("pictures.rs"), format!("&[{}]", pictures.join(",\n")))
}
