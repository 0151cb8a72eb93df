//! Reading meshes and pictures.
//!
//! Each format's module turns bytes into vertices and faces on a shared `Builder`, which triangulates and validates.
//! Those that hold a whole animated scene (FBX, USD and Alembic) do so through a shared `Hierarchy`.
//! A fault in the shape is an error. A fault in its materials, such as a lost texture, is a warning.

mod alembic;
mod builder;
mod dxf;
mod error;
mod fbx;
mod gltf;
mod hierarchy;
mod links;
mod memory_files;
mod mtl;
mod nurbs;
mod obj;
mod outlines;
mod pattern;
mod picture;
mod ply;
mod primvar;
mod scalar;
mod sequence;
mod stl;
mod svg;
mod text;
mod triangulate;
mod u3m;
mod usd;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use slake_geometry::pattern::PatternFile;
use slake_geometry::{Image, Mesh, StripTests};

use builder::Builder;
use error::ParseError;
pub use error::ReadError;
use links::{Links, Load, Source};
pub use memory_files::MemoryFiles;
use outlines::MAX_DRAWING_SIZE;
use sequence::Pattern;
pub use text::decode_text;

/// The size of the largest file that is read whole, in bytes.
const MAX_FILE_SIZE: u64 = 4 << 30;
const SHORT_FACES_WARNING: &str = "faces of fewer than three corners are left out";

enum Reader {
    /// It is given all of a file's bytes.
    Whole(fn(&[u8], &mut Links) -> Result<Builder, ParseError>),
    /// It reads what it needs, when it needs it.
    Streaming(fn(Box<dyn Source>, &mut Links) -> Result<Builder, ParseError>),
}

/// A mesh, with what was learnt while reading it.
#[derive(Clone, Debug)]
pub struct MeshFile {
    /// It passes [`Mesh::validate`].
    pub mesh: Mesh,
    /// `"OBJ"`, `"STL"`, `"PLY"`, `"glTF"`, `"GLB"`, `"FBX"`, `"USD"` or `"Alembic"`.
    pub format: &'static str,
    /// What was left out, such as a missing texture. They do not name the mesh file.
    pub warnings: Vec<String>,
    /// Every file that was read, the mesh first.
    pub files: Vec<PathBuf>,
}

/// Reads an OBJ, STL, PLY, glTF, GLB, FBX, USD or Alembic file, chosen by its extension in any case.
/// The mesh passes [`Mesh::validate`].
///
/// If there is no such file and its name has a run of `#`, the files with a number there are one animated mesh.
///
/// # Errors
/// If the file is unreadable, malformed, over a limit or without faces.
pub fn read_mesh(path: &Path) -> Result<Mesh, ReadError> {
    read_mesh_with_notes(path).map(|file| file.mesh)
}

/// Like [`read_mesh`], and also tells what was read and what was left out.
///
/// # Errors
/// As for [`read_mesh`].
pub fn read_mesh_with_notes(path: &Path) -> Result<MeshFile, ReadError> {
    MemoryFiles::default().read_mesh(path, None)
}

/// Like [`read_mesh_with_notes`], for a single mesh file, but asks `load` for every file and never touches the disk.
///
/// # Errors
/// As for [`read_mesh`].
pub fn read_mesh_from(path: &Path, load: &dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Result<MeshFile, ReadError> {
    read_one(path, &|file| Ok((file.to_owned(), Box::new(io::Cursor::new(load(file)?)))))
}

fn read_one(path: &Path, load: Load) -> Result<MeshFile, ReadError> {
    let attempt = || -> Result<MeshFile, ParseError> {
        let (format, reader) = reader_for(path)?;
        let (mut links, (_, mut source)) = (Links::new(path, load), load(path).map_err(|error| error.to_string())?);
        let builder = match reader {
            // The file's bytes are freed before triangulation needs memory.
            Reader::Whole(read) => read(&source.read_whole().map_err(|error| error.to_string())?, &mut links)?,
            Reader::Streaming(read) => read(source, &mut links)?,
        };
        let mut seen = HashSet::new();
        links.files.retain(|file| seen.insert(file.clone()));
        Ok(MeshFile { mesh: builder.finish(&mut links)?, format, warnings: links.warnings, files: links.files })
    };
    attempt().map_err(|fault| fault.in_file(path))
}

/// Reads a PNG or JPEG file, whatever its extension.
///
/// # Errors
/// If the file is unreadable, damaged, of another format or over [`Image::MAX_SIDE`].
pub fn read_image(path: &Path) -> Result<Image, ReadError> {
    MemoryFiles::default().read_image(path)
}

impl MemoryFiles {
    /// As [`read_mesh_with_notes`]. If `folders` are given, its links must lead into one of those or its own.
    ///
    /// # Errors
    /// As for that.
    pub fn read_mesh(&self, path: &Path, folders: Option<&[PathBuf]>) -> Result<MeshFile, ReadError> {
        match Pattern::of(path).filter(|_| !self.0.contains_key(path)) {
            Some(pattern) => pattern.read(self, folders),
            None => read_one(path, &|file| self.open_for(path, file, folders)),
        }
    }

    /// As [`read_image`].
    ///
    /// # Errors
    /// As for that.
    pub fn read_image(&self, path: &Path) -> Result<Image, ReadError> {
        let mut pixels_left = picture::MAX_PIXELS;
        self.load(path)
            .map_err(|error| error.to_string())
            .and_then(|bytes| picture::decode(&bytes, &mut pixels_left))
            .map_err(|cause| ParseError::from(cause).in_file(path))
    }

    /// A sewing pattern: a drawing in SVG or DXF, chosen by its extension in any case, or else GarmentCode's JSON.
    ///
    /// # Errors
    /// If it cannot be read, or has a broken outline or stitch.
    pub fn read_pattern(&self, path: &Path) -> Result<PatternFile, ReadError> {
        let attempt = || {
            let bytes = self.load(path).map_err(|error| error.to_string())?;
            if bytes.len() > MAX_DRAWING_SIZE {
                return Err(format!("it is over the limit of {} MiB for a pattern", MAX_DRAWING_SIZE >> 20).into());
            }
            match extension(path).as_str() {
                "svg" => svg::read(&bytes).map(PatternFile::Drawing),
                "dxf" => dxf::read(&bytes).map(PatternFile::Drawing),
                _ => pattern::read(&bytes).map(PatternFile::Garment),
            }
        };
        attempt().map_err(|error| error.in_file(path))
    }

    /// The strip tests in a U3M physics file.
    ///
    /// # Errors
    /// If it cannot be read, or lacks a test.
    pub fn read_fabric(&self, path: &Path) -> Result<StripTests, ReadError> {
        let bytes = self.load(path).map_err(|error| ParseError::from(error.to_string()));
        bytes.and_then(|bytes| u3m::read(&bytes)).map_err(|error| error.in_file(path))
    }
}

/// Whether its name says that a file holds the outlines of a pattern.
#[must_use]
pub fn is_drawing(path: &Path) -> bool {
    matches!(extension(path).as_str(), "svg" | "dxf")
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn reader_for(path: &Path) -> Result<(&'static str, Reader), String> {
    match extension(path).as_str() {
        "obj" => Ok(("OBJ", Reader::Whole(obj::read))),
        "stl" => Ok(("STL", Reader::Whole(stl::read))),
        "ply" => Ok(("PLY", Reader::Whole(ply::read))),
        "gltf" => Ok(("glTF", Reader::Whole(gltf::read))),
        "glb" => Ok(("GLB", Reader::Whole(gltf::read))),
        "fbx" => Ok(("FBX", Reader::Whole(fbx::read))),
        "usd" | "usda" | "usdc" | "usdz" => Ok(("USD", Reader::Streaming(usd::read))),
        "abc" => Ok(("Alembic", Reader::Streaming(alembic::read))),
        _ => {
            let endings = ".obj, .stl, .ply, .gltf, .glb, .fbx, .usd, .usda, .usdc, .usdz or .abc";
            Err(format!("its name must end in {endings}; export the mesh as one of those"))
        }
    }
}
