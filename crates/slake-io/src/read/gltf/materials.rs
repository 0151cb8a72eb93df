//! The base colours and textures of the glTF materials that a mesh uses.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use slake_geometry::{Image, Material, Mesh};

use super::data::{Data, label, load_uri};
use super::schema::{Document, item};
use crate::read::builder::unstated_color;
use crate::read::links::Links;

/// The document's materials in the order of their first use. `None` stands for primitives that name none.
#[derive(Default)]
pub(super) struct Palette {
    used: Vec<Option<usize>>,
    indices: HashMap<Option<usize>, u32>,
}

impl Palette {
    /// The index that a material of the document will have in the mesh.
    pub fn index_of(&mut self, material: Option<usize>) -> u32 {
        *self.indices.entry(material).or_insert_with(|| {
            self.used.push(material);
            self.used.len() as u32 - 1
        })
    }

    pub fn dress(self, mesh: &mut Mesh, document: &Document, data: &Data, links: &mut Links) -> Result<(), String> {
        if self.used == [None] {
            mesh.material_indices = Vec::new();
            return Ok(());
        }
        let mut images = HashMap::new();
        for index in self.used {
            let Some(index) = index else {
                mesh.materials.push(Material::new("default", unstated_color(!mesh.colors.is_empty())));
                continue;
            };
            let written = item(&document.materials, index, "material")?;
            let base = written.base_color();
            let color = base.factor.map_or(Vec3::ONE, |rgba| Vec4::from(rgba).truncate().clamp(Vec3::ZERO, Vec3::ONE));
            let mut material = Material::new(written.name.clone().unwrap_or(format!("material{index}")), color);
            if let Some(texture) = &base.texture {
                match document.textures.get(texture.index).and_then(|texture| texture.source) {
                    Some(image) => material
                        .texture
                        .clone_from(images.entry(image).or_insert_with(|| load_image(image, document, data, links))),
                    None => links.warn(format!("texture {} is left out: it has no PNG or JPEG image", texture.index)),
                }
            }
            mesh.materials.push(material);
        }
        Ok(())
    }
}

fn load_image(index: usize, document: &Document, data: &Data, links: &mut Links) -> Option<Arc<Image>> {
    let image = document.images.get(index);
    let uri = image.and_then(|image| image.uri.as_deref());
    let bytes = match (uri, image.and_then(|image| image.buffer_view)) {
        (Some(uri), _) => load_uri(uri, links).map(Cow::Owned),
        (None, Some(view)) => data.view(view).map(Cow::Borrowed),
        (None, None) => Err("it has no data".to_owned()),
    };
    links.decode_texture(&label(uri, index), bytes)
}
