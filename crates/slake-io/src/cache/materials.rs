//! Materials as caches refer to them, and their textures as PNG.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::{Mutex, PoisonError};

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use serde::{Deserialize, Serialize};
use slake_geometry::{Image, Surface};

use crate::disk::write_whole;

/// A material without its pixels, small enough to keep in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct CachedMaterial {
    pub name: String,
    /// Linear RGB.
    pub color: [f32; 3],
    /// An index into the body's [`textures`].
    pub texture: Option<usize>,
}

pub(super) fn cached_materials(surface: &Surface) -> Vec<CachedMaterial> {
    let mut indices = HashMap::new();
    let mut index_of = |texture: &Arc<Image>| {
        let unused = indices.len();
        *indices.entry(Arc::as_ptr(texture)).or_insert(unused)
    };
    let cached_materials = surface.materials.iter().map(|material| CachedMaterial {
        name: material.name.clone(),
        color: material.color.to_array(),
        texture: material.texture.as_ref().map(&mut index_of),
    });
    cached_materials.collect()
}

/// A body's textures, once each however many materials share them.
pub(super) fn textures(surface: &Surface) -> Vec<&Image> {
    let mut textures = Vec::new();
    for (cached, material) in cached_materials(surface).iter().zip(&surface.materials) {
        if cached.texture == Some(textures.len()) {
            textures.extend(material.texture.as_deref());
        }
    }
    textures
}

/// Relative to the bake's folder. It is numbered because a material's name is no safe file name.
pub(super) fn texture_path(body: &str, texture: usize) -> String {
    format!("textures/{body}.{texture}.png")
}

pub(super) fn write_textures(bake_folder: &Path, surface: &Surface) -> io::Result<()> {
    /// Caches that are written side by side share these files.
    static WRITING: Mutex<()> = Mutex::new(());
    let _alone = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    textures(surface).into_iter().enumerate().try_for_each(|(index, texture)| {
        write_whole(&bake_folder.join(texture_path(&surface.name, index)), |out| write_png(out, texture))
    })
}

pub(super) fn write_png(out: impl Write, image: &Image) -> io::Result<()> {
    PngEncoder::new(out)
        .write_image(image.pixels().as_flattened(), image.width(), image.height(), ExtendedColorType::Rgba8)
        .map_err(io::Error::other)
}
