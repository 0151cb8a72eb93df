//! Meshes and pictures of one moment.

use std::io;
use std::path::Path;

use eframe::egui::ColorImage;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use slake::{Surface, World};
use slake_io::Format;

use crate::frame::{Frame, Model};

/// Those that write a file for each body.
pub const MESH_FORMATS: [Format; 3] = [Format::Obj, Format::Ply, Format::Stl];

/// Writes the bodies at `frame` into `folder`, as a bake of one frame. If the world has gone on since, they have their
/// shapes, UVs and colours, but no attributes.
pub fn meshes(world: &World, frame: &Frame, folder: &Path, format: Format) -> Result<String, String> {
    let remembered = |model: &Model| {
        let mut surface = Surface::new(&model.name, frame.places(model), model.faces.triangles.clone());
        (surface.uvs, surface.material_indices) = (model.faces.uvs.clone(), model.faces.material_indices.clone());
        (surface.colors, surface.materials) = (model.colors.to_vec(), model.materials.to_vec());
        surface
    };
    let surfaces = if frame.number == world.frame() {
        world.surfaces()
    } else {
        frame.models.iter().filter(|model| model.role.is_body()).map(remembered).collect()
    };
    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut cache = format.create(folder, world.scene().world.fps)?;
        cache.write(0, &surfaces)?;
        cache.finish()
    };
    write().map_err(|error| format!("cannot export into {}: {error}", folder.display()))?;
    Ok(format!("Exported frame {} into {}", frame.number, folder.join(format.location()).display()))
}

pub fn picture(image: &ColorImage, path: &Path) -> Result<String, String> {
    let bytes: Vec<u8> = image.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect();
    let [width, height] = image.resolution().map(|side| side as u32);
    slake_io::write_whole(path, |file| {
        PngEncoder::new(file).write_image(&bytes, width, height, ExtendedColorType::Rgb8).map_err(io::Error::other)
    })
    .map_err(|error| error.to_string())?;
    Ok(format!("Saved {}", path.display()))
}
