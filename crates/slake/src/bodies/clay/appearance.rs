//! Turns clay's vertices and triangles into a [`Surface`]. Triangles that come from the artist's mesh keep its UVs,
//! materials and groups, crack walls get a material of their own, and vertex colours darken with moisture.

use std::ops::{Add, Mul};
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::{Attribute, Group, Image, Material, Mesh, Nearest, Surface, srgb_to_linear};

use crate::scene::{Clay, Color};
use crate::schema::{SceneError, Within};

/// A crack's walls have this share of the surface's brightness, unless the scene colours them.
const WALL_SHADE: f32 = 0.7;
/// A section's colours from dry to wet, at even steps.
const MOISTURE_SCALE: [Color; 3] = [Color([0.98, 0.88, 0.62]), Color([0.42, 0.84, 0.84]), Color([0.2, 0.5, 1.0])];

/// One vertex of the output.
#[derive(Clone, Copy)]
pub(super) struct OutputVertex {
    /// In m, in world space.
    pub position: DVec3,
    /// In m/s.
    pub velocity: Vec3,
    /// From 0, dry, to 1, wet.
    pub moisture: f32,
}

/// One triangle of the output.
#[derive(Clone, Copy)]
pub(super) struct OutputTriangle {
    pub corners: [u32; 3],
    pub source: TriangleSource,
}

/// Where a triangle of the output comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TriangleSource {
    /// Part of this triangle of the mesh, with the barycentric weights of each corner in it.
    Mesh(u32, [Vec3; 3]),
    /// A crack's wall.
    CrackWall,
    /// The cut face of a section.
    Section,
}

pub(super) struct ClayAppearance {
    /// The materials of the mesh, and last that of the crack walls.
    materials: Vec<Material>,
    /// Whether the mesh's own materials are shown.
    keeps_materials: bool,
    /// Whether the mesh's own vertex colours are shown.
    keeps_colors: bool,
    /// Multiplies the colour of wholly wet clay, in linear RGB.
    wet_tint: Vec3,
}

pub(super) fn blend<T: Add<Output = T> + Mul<f32, Output = T>>([a, b, c]: [T; 3], weights: Vec3) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

/// The material of a section's cut face, whose U is its moisture.
pub(super) fn section_material() -> Material {
    const WIDTH: u32 = 65;
    let [dry, damp, wet] = MOISTURE_SCALE.map(|color| DVec3::from(color.0) * 255.0);
    let pixel = |index: u32| {
        let twice = 2.0 * f64::from(index) / f64::from(WIDTH - 1);
        let color = if twice < 1.0 { dry.lerp(damp, twice) } else { damp.lerp(wet, twice - 1.0) };
        color.extend(255.0).to_array().map(|channel| channel as u8)
    };
    let mut material = Material::new("section", Vec3::ONE);
    material.texture = Image::new(WIDTH, 1, (0..WIDTH).map(pixel).collect()).map(Arc::new);
    material
}

impl ClayAppearance {
    pub fn new(clay: &Clay, color: Color, mesh: &Mesh) -> Result<Self, SceneError> {
        if clay.texture.is_some() && mesh.uvs.is_empty() {
            return Err(SceneError::new("a texture needs UVs, and this mesh has none").within("texture"));
        }
        let is_overridden = clay.color.is_some() || clay.texture.is_some();
        let keeps_materials = !is_overridden && !mesh.materials.is_empty();
        let keeps_colors = !is_overridden && !mesh.colors.is_empty();
        let is_white = keeps_colors || (clay.texture.is_some() && clay.color.is_none());
        let mut plain = Material::new("default", if is_white { Vec3::ONE } else { color.linear() });
        plain.texture = clay.texture.as_ref().map(|texture| texture.image()).transpose().within("texture")?;
        let mut materials = if keeps_materials { mesh.materials.clone() } else { vec![plain] };
        materials.push(Material::new("crack", clay.crack_color.map_or(color.linear() * WALL_SHADE, Color::linear)));
        Ok(Self { materials, keeps_materials, keeps_colors, wet_tint: clay.wet_tint.linear() })
    }

    /// For a sculpted `mesh`. If it has vertex colours, they already include the scene's colour and texture.
    pub fn sculpted(clay: &Clay, mesh: &Mesh) -> Result<Self, SceneError> {
        let color = clay.color.filter(|_| mesh.colors.is_empty());
        Self::new(&Clay { color, texture: None, ..clay.clone() }, clay.resolved_material().color, mesh)
    }

    /// The dry colour of a point `on` the mesh, in linear RGB.
    pub fn color_at(&self, mesh: &Mesh, on: Nearest) -> Vec3 {
        let (index, weights) = (on.triangle as usize, on.weights.as_vec3());
        let material = &self.materials[if self.keeps_materials { mesh.material_indices[index] as usize } else { 0 }];
        let mut color = material.color;
        if let Some((image, &uvs)) = material.texture.as_ref().zip(mesh.uvs.get(index)) {
            color *= image.sample(blend(uvs, weights)).truncate().map(srgb_to_linear);
        }
        if self.keeps_colors {
            color *= blend(mesh.triangles[index].map(|it| mesh.colors[it as usize]), weights);
        }
        color
    }

    /// The surface made of `vertices` and `triangles`, which come from `mesh`.
    pub fn surface(&self, name: &str, mesh: &Mesh, vertices: &[OutputVertex], triangles: &[OutputTriangle]) -> Surface {
        let positions = vertices.iter().map(|vertex| vertex.position).collect();
        let mut surface = Surface::new(name, positions, triangles.iter().map(|it| it.corners).collect());
        surface.velocities = vertices.iter().map(|vertex| vertex.velocity).collect();
        let values = vertices.iter().map(|vertex| vertex.moisture).collect();
        surface.attributes = vec![Attribute::new("moisture", values)];
        surface.crack = triangles.iter().map(|it| it.source == TriangleSource::CrackWall).collect();
        surface.colors = self.colors(mesh, vertices, triangles);
        surface.materials.clone_from(&self.materials);

        let material = |it: &OutputTriangle| match it.source {
            TriangleSource::Mesh(index, _) if self.keeps_materials => mesh.material_indices[index as usize],
            TriangleSource::Mesh(..) => 0,
            TriangleSource::CrackWall => self.materials.len() as u32 - 1,
            TriangleSource::Section => self.materials.len() as u32,
        };
        surface.material_indices = triangles.iter().map(material).collect();
        // The ends of the scale are kept clear of the texture's border, where it repeats.
        let on_scale = |vertex: u32| Vec2::new(0.02 + 0.96 * vertices[vertex as usize].moisture, 0.5);
        let uvs = |it: &OutputTriangle| match it.source {
            TriangleSource::Mesh(index, weights) if !mesh.uvs.is_empty() => {
                weights.map(|weights| blend(mesh.uvs[index as usize], weights))
            }
            TriangleSource::Section => it.corners.map(on_scale),
            _ => [Vec2::ZERO; 3],
        };
        if !mesh.uvs.is_empty() || triangles.iter().any(|it| it.source == TriangleSource::Section) {
            surface.uvs = triangles.iter().map(uvs).collect();
        }
        let regroup = |group: &Group| {
            let holds = |index| group.triangles.binary_search(&index).is_ok();
            let members =
                (0..).zip(triangles).filter(|it| matches!(it.1.source, TriangleSource::Mesh(it, _) if holds(it)));
            Group::new(group.name.clone(), members.map(|(index, _)| index).collect())
        };
        surface.groups = mesh.groups.iter().map(regroup).collect();
        surface
    }

    fn colors(&self, mesh: &Mesh, vertices: &[OutputVertex], triangles: &[OutputTriangle]) -> Vec<Vec3> {
        let tint = |vertex: &OutputVertex| Vec3::ONE.lerp(self.wet_tint, vertex.moisture);
        let mut colors: Vec<Vec3> = vertices.iter().map(tint).collect();
        for triangle in triangles.iter().filter(|_| self.keeps_colors) {
            let TriangleSource::Mesh(index, weights) = triangle.source else { continue };
            let painted = mesh.triangles[index as usize].map(|vertex| mesh.colors[vertex as usize]);
            for (vertex, weights) in triangle.corners.into_iter().zip(weights) {
                colors[vertex as usize] = blend(painted, weights) * tint(&vertices[vertex as usize]);
            }
        }
        colors
    }
}
