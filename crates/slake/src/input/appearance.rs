//! Dresses a body's simulated points as a [`Surface`], with the artist's UVs, colours and materials.

use glam::{DMat3, DVec3, Vec2, Vec3};
use slake_geometry::{Attribute, Binding, Group, Material, Mesh, Slide, Surface, srgb_to_linear};

use super::InputMesh;
use crate::scene::{Color, Kind, Texture};
use crate::schema::{SceneError, Within};

/// What is drawn on a mesh that brings no colour of its own. They differ, so that jelly shows on a sheet.
const PLAIN_CLOTH: Color = Color([0.78, 0.33, 0.27]);
const PLAIN_SOLID: Color = Color([0.3, 0.66, 0.42]);
const PLAIN_RIGID: Color = Color([0.33, 0.47, 0.7]);
const PLAIN_ROD: Color = Color([0.83, 0.68, 0.38]);

/// Another mesh that is shown in place of the simulated one.
struct RenderMesh {
    binding: Binding,
    /// Each of its vertices' index in its file, if it is not the whole file.
    in_file: Option<Vec<u32>>,
}

/// The numbers on a file's vertices, such as vertex groups, on vertices that take after these `origins`. Their names
/// get a prefix, so that none is taken for a simulated quantity.
fn painted(attributes: &[Attribute], origins: impl Iterator<Item = usize> + Clone) -> impl Iterator<Item = Attribute> {
    attributes.iter().map(move |Attribute { name, values, .. }| {
        let values = origins.clone().map(|origin| values.get(origin).copied().unwrap_or_default());
        Attribute::new(format!("painted_{name}"), values.collect())
    })
}

/// In linear RGB, at the point of a triangle that has these `weights` of its `corners`, whose `colors` may be none.
fn color_at(
    material: Option<&Material>,
    uvs: Option<&[Vec2; 3]>,
    (colors, corners): (&[Vec3], [u32; 3]),
    weights: Vec3,
) -> Vec3 {
    let Some(material) = material else { return PLAIN_CLOTH.linear() };
    let uv = uvs.map_or(Vec2::ZERO, |uvs| (0..3).map(|it| uvs[it] * weights[it]).sum());
    let texel = material.texture.as_ref().map_or(Vec3::ONE, |image| image.sample(uv).truncate().map(srgb_to_linear));
    let painted = (0..3).map(|it| colors.get(corners[it] as usize).unwrap_or(&Vec3::ONE) * weights[it]);
    material.color * texel * painted.sum::<Vec3>()
}

/// All of a body's surface that the simulation does not decide.
pub(crate) struct Appearance {
    uvs: Vec<[Vec2; 3]>,
    colors: Vec<Vec3>,
    /// Those of the mesh that is shown.
    attributes: Vec<Attribute>,
    groups: Vec<Group>,
    materials: Vec<Material>,
    material_indices: Vec<u32>,
    source: Vec<i32>,
    render_mesh: Option<RenderMesh>,
}

/// Replaces a mesh's colours by the scene's, if that gives any.
pub(crate) fn dye(
    mesh: &mut Mesh,
    (kind, color, texture): (Kind, Option<Color>, Option<&Texture>),
) -> Result<(), SceneError> {
    if texture.is_some() && mesh.uvs.is_empty() {
        return Err(SceneError::new("a texture needs UVs, and this mesh has none").within("texture"));
    }
    if color.is_some() || texture.is_some() {
        mesh.colors.clear();
    } else if !mesh.materials.is_empty() {
        return Ok(());
    }
    let plain = match kind {
        Kind::Cloth => PLAIN_CLOTH,
        Kind::Clay | Kind::Soft => PLAIN_SOLID,
        Kind::Rigid => PLAIN_RIGID,
        Kind::Rod => PLAIN_ROD,
    };
    let base = if texture.is_some() || !mesh.colors.is_empty() { Color([1.0; 3]) } else { plain };
    let mut material = Material::new("default", color.unwrap_or(base).linear());
    material.texture = texture.map(Texture::image).transpose().within("texture")?;
    mesh.materials = vec![material];
    mesh.material_indices = vec![0; mesh.triangles.len()];
    Ok(())
}

impl Appearance {
    /// `render_mesh` is a mesh in the body's own coordinates, and its vertices' indices in its file.
    /// Also returns the greatest distance of the render mesh from the body, in m.
    pub fn new(
        input: InputMesh,
        render_mesh: Option<(Mesh, Option<Vec<u32>>)>,
        look: (Kind, Option<Color>, Option<&Texture>),
    ) -> Result<(Self, f64), SceneError> {
        let placed: Vec<DVec3> = input.placed().collect();
        let InputMesh { mut mesh, pose, source, .. } = input;
        let attributes = render_mesh.as_ref().map_or(&mesh, |(shown, _)| shown).attributes.clone();
        let render_mesh = match render_mesh {
            Some((mut shown, in_file)) => {
                dye(&mut shown, look)?;
                shown.positions.iter_mut().for_each(|position| *position = pose.transform_point3(*position));
                Some(RenderMesh { binding: Binding::new(&placed, &mesh.triangles, &shown), in_file })
            }
            None => dye(&mut mesh, look).map(|()| None)?,
        };
        let farthest = render_mesh.as_ref().map_or(0.0, |render_mesh| render_mesh.binding.farthest());
        let Mesh { uvs, colors, groups, materials, mut material_indices, .. } = mesh;
        if materials.len() < 2 {
            material_indices = Vec::new();
        }
        Ok((Self { uvs, colors, attributes, groups, materials, material_indices, source, render_mesh }, farthest))
    }

    /// Completes a surface that has all that was simulated. `roots` gives each vertex's ancestor at the start.
    pub fn dress(&self, mut surface: Surface, roots: &[u32]) -> Surface {
        if let Some(RenderMesh { binding, in_file }) = &self.render_mesh {
            let mut shown = binding.carry(&surface);
            shown.attributes.extend(painted(&self.attributes, shown.source.iter().map(|&vertex| vertex as usize)));
            if let Some(in_file) = in_file {
                shown.source.iter_mut().for_each(|vertex| *vertex = in_file[*vertex as usize] as i32);
            }
            return shown;
        }
        surface.source = roots.iter().map(|&root| self.source[root as usize]).collect();
        surface.colors = roots.iter().map_while(|&root| self.colors.get(root as usize).copied()).collect();
        surface.attributes.extend(painted(&self.attributes, roots.iter().map(|&root| root as usize)));
        surface.uvs.clone_from(&self.uvs);
        surface.groups.clone_from(&self.groups);
        surface.materials.clone_from(&self.materials);
        surface.material_indices.clone_from(&self.material_indices);
        surface
    }

    /// Lets the UVs and colours follow a `slide` between two roots, which are at these `ends` of one triangle. The
    /// vertex that slides has this `fan` of corners.
    pub fn slide(&mut self, ends: [u32; 2], fan: impl Iterator<Item = u32>, slide: Slide) {
        let (uvs, share) = (self.uvs.as_flattened_mut(), slide.share as f32);
        if !uvs.is_empty() {
            let uv = uvs[ends[0] as usize].lerp(uvs[ends[1] as usize], share);
            fan.for_each(|corner| uvs[corner as usize] = uv);
        }
        if let Some(&towards) = self.colors.get(slide.towards as usize) {
            self.colors[slide.vertex as usize] = self.colors[slide.vertex as usize].lerp(towards, share);
        }
        self.binding_mut().into_iter().for_each(|binding| binding.note_slide(slide));
    }

    /// In linear RGB, at the point of a simulated `triangle` that has these `weights` of its corners. Those descend from
    /// some `roots`.
    pub fn color(&self, triangle: usize, roots: [u32; 3], weights: Vec3) -> Vec3 {
        let Some(binding) = self.binding() else {
            let material = self.materials.get(self.material_indices.get(triangle).map_or(0, |&it| it as usize));
            return color_at(material, self.uvs.get(triangle), (&self.colors, roots), weights);
        };
        let place = DMat3::from_cols_array_2d(&binding.rest_corners(triangle).map(Into::into)) * weights.as_dvec3();
        let (shown, Some(on)) = (binding.render_mesh(), binding.shown_at(place)) else { return PLAIN_CLOTH.linear() };
        let triangle = on.triangle as usize;
        let material = shown.materials.get(shown.material_indices.get(triangle).map_or(0, |&it| it as usize));
        color_at(material, shown.uvs.get(triangle), (&shown.colors, shown.triangles[triangle]), on.weights.as_vec3())
    }

    pub fn binding(&self) -> Option<&Binding> {
        self.render_mesh.as_ref().map(|render_mesh| &render_mesh.binding)
    }

    pub fn binding_mut(&mut self) -> Option<&mut Binding> {
        self.render_mesh.as_mut().map(|render_mesh| &mut render_mesh.binding)
    }
}
