//! What the fuzz targets share. `docs/formats.md` says how to run them.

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
