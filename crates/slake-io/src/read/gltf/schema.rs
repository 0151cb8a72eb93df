//! The parts of glTF 2.0's JSON that describe a mesh and its motion. Items refer to one another by their index in a list.

use glam::{DQuat, DVec3, DVec4};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub animations: Vec<Animation>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
    pub materials: Vec<Material>,
    pub textures: Vec<Texture>,
    pub images: Vec<Image>,
}

/// Follows a reference to a `kind` of item.
pub(super) fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T, String> {
    list.get(index).ok_or_else(|| format!("there is no {kind} {index}"))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    /// Column after column. It replaces the next three.
    pub matrix: Option<[f64; 16]>,
    pub translation: [f64; 3],
    /// A quaternion, with its real part last.
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub skin: Option<usize>,
    /// Of its mesh's morph targets, in place of the mesh's own.
    pub weights: Option<Vec<f64>>,
}

impl Node {
    pub fn scale_rotation_translation(&self) -> (DVec3, DQuat, DVec3) {
        let rotation = self.rotation.and_then(|rotation| DVec4::from(rotation).try_normalize());
        let scale = self.scale.map_or(DVec3::ONE, DVec3::from);
        (scale, rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4), self.translation.into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Skin {
    /// Nodes.
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub sampler: usize,
    pub target: ChannelTarget,
}

#[derive(Deserialize)]
pub(super) struct ChannelTarget {
    pub node: Option<usize>,
    /// The property, such as `rotation`.
    pub path: String,
}

#[derive(Deserialize)]
pub(super) struct Sampler {
    /// The accessor of the keys' times, in s.
    pub input: usize,
    /// The accessor of their values.
    pub output: usize,
    pub interpolation: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    /// Of its morph targets.
    pub weights: Vec<f64>,
}

/// The part of a mesh that has one material.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Primitive {
    /// The accessor for each name, such as `POSITION`.
    pub attributes: std::collections::HashMap<String, usize>,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<u32>,
    pub targets: Vec<MorphTarget>,
}

#[derive(Deserialize)]
pub(super) struct MorphTarget {
    /// The accessor of each vertex's offset.
    #[serde(rename = "POSITION")]
    pub position: Option<usize>,
}

/// A typed array within a view.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Accessor {
    pub buffer_view: Option<usize>,
    pub byte_offset: usize,
    pub component_type: u32,
    /// Whether integers stand for fractions of their largest value.
    pub normalized: bool,
    pub count: usize,
    /// `SCALAR`, `VEC3` and so on.
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

/// Replacements for some items of an accessor.
#[derive(Deserialize)]
pub(super) struct Sparse {
    pub count: usize,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SparsePart {
    pub buffer_view: usize,
    pub byte_offset: usize,
    /// Only the indices have one.
    pub component_type: u32,
}

/// A run of bytes within a buffer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct View {
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    /// From one item to the next, if other data lies between them.
    pub byte_stride: usize,
}

#[derive(Deserialize)]
pub(super) struct Buffer {
    /// `None` for the binary chunk of a GLB file.
    pub uri: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Material {
    pub name: Option<String>,
    pbr_metallic_roughness: BaseColor,
    extensions: MaterialExtensions,
}

impl Material {
    pub fn base_color(&self) -> &BaseColor {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }
}

#[derive(Default, Deserialize)]
struct MaterialExtensions {
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    specular_glossiness: Option<BaseColor>,
}

#[derive(Default, Deserialize)]
pub(super) struct BaseColor {
    /// Linear RGBA.
    #[serde(rename = "baseColorFactor", alias = "diffuseFactor")]
    pub factor: Option<[f32; 4]>,
    #[serde(rename = "baseColorTexture", alias = "diffuseTexture")]
    pub texture: Option<TextureUse>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TextureUse {
    pub index: usize,
    /// Which set of UVs it uses.
    pub tex_coord: u32,
    pub extensions: TextureExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct TextureExtensions {
    #[serde(rename = "KHR_texture_transform")]
    pub transform: Option<UvTransform>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct UvTransform {
    pub offset: [f32; 2],
    /// In radians.
    pub rotation: f32,
    pub scale: Option<[f32; 2]>,
}

#[derive(Deserialize)]
pub(super) struct Texture {
    pub source: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Image {
    pub uri: Option<String>,
    pub buffer_view: Option<usize>,
}
