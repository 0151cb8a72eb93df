//! The base colours and textures of the glTF materials that a mesh uses.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use gltf::json::{self, Index, texture};
use slake_geometry::{Image, Material, Mesh};

use super::data::{Data, label, load_uri};
use super::document::item;
use crate::read::builder::unstated_color;
use crate::read::links::Links;

/// The linear RGBA factor and the texture, in either of glTF's shading models.
pub(super) fn base_color(material: &json::Material) -> ([f32; 4], Option<&texture::Info>) {
    let metallic = &material.pbr_metallic_roughness;
    match material.extensions.as_ref().and_then(|it| it.pbr_specular_glossiness.as_ref()) {
        Some(glossy) => (glossy.diffuse_factor.0, glossy.diffuse_texture.as_ref()),
        None => (metallic.base_color_factor.0, metallic.base_color_texture.as_ref()),
    }
}

/// `used` lists the mesh's materials in order. `None` stands for primitives that name none.
pub(super) fn add(
    mesh: &mut Mesh,
    used: &[Option<Index<json::Material>>],
    data: &Data,
    links: &mut Links,
) -> Result<(), String> {
    if used == [None] {
        mesh.material_indices = Vec::new();
        return Ok(());
    }
    let mut images = HashMap::new();
    for &index in used {
        let Some(index) = index else {
            mesh.materials.push(Material::new("default", unstated_color(!mesh.colors.is_empty())));
            continue;
        };
        let written = item(&data.root.materials, index)?;
        let (factor, texture) = base_color(written);
        let color = Vec4::from(factor).truncate().clamp(Vec3::ZERO, Vec3::ONE);
        let mut material = Material::new(written.name.clone().unwrap_or(format!("material{index}")), color);
        if let Some(&texture::Info { index, .. }) = texture {
            match data.root.get(index).map(|it| it.source.value()).filter(|&image| image < data.root.images.len()) {
                Some(image) => {
                    material.texture = images.entry(image).or_insert_with(|| load(image, data, links)).clone()
                }
                None => links.warn(format!("texture {index} is left out: it has no PNG or JPEG image")),
            }
        }
        mesh.materials.push(material);
    }
    Ok(())
}

fn load(index: usize, data: &Data, links: &mut Links) -> Option<Arc<Image>> {
    let image = &data.root.images[index];
    let bytes = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => load_uri(uri, links).map(Cow::Owned),
        (None, Some(view)) => data.view(view).map(Cow::Borrowed),
        (None, None) => Err("it has no data".to_owned()),
    };
    links.decode_texture(&label(image.uri.as_deref(), index), bytes)
}
