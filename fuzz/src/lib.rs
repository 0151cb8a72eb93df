//! What the fuzz targets share.
//!
//! There is a target for each parser: `obj`, `mtl`, `stl`, `ply`, `gltf`, `fbx`, `usd`, `alembic` and `scene`. The last
//! covers TOML, keys, units and overrides: in its inputs, a line that starts with `--set ` is an override. Without a
//! sanitizer, they build on stable Rust:
//!
//! ```sh
//! mkdir -p fuzz/corpus/obj fuzz/corpus/scene
//! cargo fuzz run -s none -a obj fuzz/corpus/obj crates/slake-io/tests/samples/obj -- -max_total_time=60
//! cargo fuzz run -s none -a scene fuzz/corpus/scene examples -- -max_total_time=60
//! ```
//!
//! The USD library panics on some damaged files. slake reports those as errors, but the fuzzer stops at them.

use std::io::ErrorKind;
use std::path::Path;

/// Reads the first of `files` as a mesh. It may be refused, but must neither panic nor give an invalid mesh.
///
/// No other files exist for it, so no input can reach the disk.
pub fn read(files: &[(&str, &[u8])]) {
    let load = |path: &Path| {
        let found = files.iter().find(|(name, _)| path == Path::new(name));
        found.map(|(_, bytes)| bytes.to_vec()).ok_or(ErrorKind::NotFound.into())
    };
    match slake_io::read_mesh_from(Path::new(files[0].0), &load) {
        Ok(file) => file.mesh.validate().expect("readers give only valid meshes"),
        Err(error) => assert!(error.to_string().starts_with(files[0].0)),
    }
}
