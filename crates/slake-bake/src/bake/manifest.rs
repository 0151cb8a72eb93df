//! The record of what a bake is made from and what it writes, by which its files are told from the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use slake::Surface;
use slake::scene::Cloth;
use slake_io::Format;
use xxhash_rust::xxh3::Xxh3;

use crate::SceneFile;
use crate::scene_file::Fingerprint;

pub(super) const REPORT: &str = "report.json";
pub(super) const PREVIEWS: [&str; 2] = ["preview.gif", "preview.png"];
/// The formats that have a file for each body and frame.
pub(super) const SEQUENCES: [Format; 3] = [Format::Ply, Format::Obj, Format::Stl];
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub fingerprint: Fingerprint,
    pub bodies: Vec<String>,
    /// The surfaces that it may gain when cloth rips.
    #[serde(default)]
    pub frays: Vec<String>,
    pub last_frame: u32,
    pub formats: Vec<String>,
    /// Relative to the bake's folder. Bakes of the first release have no such list.
    #[serde(default)]
    pub textures: BTreeSet<PathBuf>,
    pub preview: bool,
    pub complete: bool,
    /// For each body, a hash of what the caches take from frame 0 alone.
    #[serde(default)]
    pub looks: BTreeMap<String, u64>,
    /// That of the USD file when the bake was completed, in bytes.
    #[serde(default)]
    pub usd_length: Option<u64>,
    /// Whether nobody asked for its maps, which are then written only for surfaces that have a texture.
    #[serde(default)]
    pub maps_textures_only: bool,
}

impl Manifest {
    pub fn new(file: &SceneFile, bodies: &[Surface], formats: &[Format], preview: bool) -> Self {
        let formats = Format::ALL.into_iter().filter(|format| formats.contains(format));
        let textures = formats.clone().flat_map(|format| bodies.iter().flat_map(move |body| format.textures(body)));
        let look = |body: &Surface| {
            let (mut hash, is_clay) = (Xxh3::new(), file.scene.clay.iter().any(|clay| clay.name == body.name));
            hash.update(&if is_clay { 0 } else { body.positions.len() as u64 }.to_le_bytes());
            for material in &body.materials {
                hash.update(material.color.to_array().map(f32::to_le_bytes).as_flattened());
                material.texture.iter().for_each(|image| hash.update(image.pixels().as_flattened()));
            }
            (body.name.clone(), hash.digest())
        };
        Self {
            looks: bodies.iter().filter(|body| body.attribute("opacity").is_none()).map(look).collect(),
            usd_length: None,
            maps_textures_only: false,
            version: VERSION,
            fingerprint: file.fingerprint.clone(),
            bodies: bodies.iter().map(|body| body.name.clone()).collect(),
            frays: file.scene.cloth.iter().map(Cloth::fray_name).collect(),
            textures: textures.map(PathBuf::from).collect(),
            last_frame: file.scene.frames(),
            formats: formats.map(|format| format.name().to_owned()).collect(),
            preview,
            complete: false,
        }
    }

    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.formats.iter().filter_map(|name| name.parse().ok())
    }

    /// The files and folders that the user came for, relative to the bake's folder.
    pub fn results(&self) -> impl Iterator<Item = &'static str> {
        let previews = PREVIEWS.into_iter().filter(|_| self.preview);
        self.formats().map(Format::location).chain(previews).chain([REPORT])
    }

    /// Whether the bake writes the file at `relative`, within its folder. A file that is partly written counts.
    pub fn writes(&self, relative: &Path) -> bool {
        let whole = if relative.extension().is_some_and(|it| it == "partial") {
            &relative.with_extension("")
        } else {
            relative
        };
        self.results().any(|result| whole == Path::new(result) && !result.ends_with('/'))
            || self.textures.contains(whole)
            || (self.formats().any(|format| {
                format.owns(relative, &self.bodies) || format.holds_remeshed() && format.owns(relative, &self.frays)
            }) && frame_of(whole).is_none_or(|frame| frame <= self.last_frame))
    }
}

/// The frame that a file of a sequence or a map holds, from a path like `ply/flag.0012.ply`.
pub(super) fn frame_of(relative: &Path) -> Option<u32> {
    SEQUENCES.into_iter().chain([Format::Maps]).find(|format| relative.starts_with(format.location()))?;
    let is_frame = relative.extension().is_some_and(|extension| extension != "mtl" && extension != "partial");
    relative.file_stem().filter(|_| is_frame)?.to_str()?.rsplit_once('.')?.1.parse().ok()
}
