//! Dresses clay as a [`Surface`]: the artist's UVs and materials on the skin, and colours that follow moisture.

use std::ops::{Add, Mul};
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::{Attribute, Group, Image, Material, Mesh, Nearest, Surface, srgb_to_linear};

use crate::scene::{Clay, Color};
use crate::schema::{SceneError, Within};

/// A crack's walls have this share of the skin's brightness, unless the scene colours them.
const WALL_SHADE: f32 = 0.45;
/// A section's colours from dry to wet, at even steps.
const MOISTURE_SCALE: [Color; 3] = [Color([0.98, 0.88, 0.62]), Color([0.42, 0.84, 0.84]), Color([0.2, 0.5, 1.0])];

/// A vertex of the surface.
#[derive(Clone, Copy)]
pub(super) struct Point {
    /// In m, in world space.
    pub position: DVec3,
    /// In m/s.
    pub velocity: Vec3,
    pub moisture: f32,
}

/// A triangle of the surface.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub corners: [u32; 3],
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// Part of this triangle of the mesh, with the barycentric weights of each corner.
    Skin(u32, [Vec3; 3]),
    /// A crack's wall.
    Wall,
    /// The face that a section lays bare.
    Section,
}

pub(super) struct Look {
    /// Those of the skin, then that of the walls.
    materials: Vec<Material>,
    /// Whether the mesh's own materials are shown.
    keeps_materials: bool,
    /// Whether its vertex colours are.
    keeps_colors: bool,
    pub wet_tint: Vec3,
}

fn blend<T: Add<Output = T> + Mul<f32, Output = T>>([a, b, c]: [T; 3], weights: Vec3) -> T {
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

impl Look {
    pub fn new(clay: &Clay, color: Color, mesh: &Mesh) -> Result<Self, SceneError> {
        if clay.texture.is_some() && mesh.uvs.is_empty() {
            return Err(SceneError::new("a texture needs UVs, and this mesh has none").within("texture"));
        }
        let is_dyed = clay.color.is_some() || clay.texture.is_some();
        let keeps_materials = !is_dyed && !mesh.materials.is_empty();
        let keeps_colors = !is_dyed && !mesh.colors.is_empty();
        let is_white = keeps_colors || (clay.texture.is_some() && clay.color.is_none());
        let mut plain = Material::new("default", if is_white { Vec3::ONE } else { color.linear() });
        plain.texture = clay.texture.as_ref().map(|texture| texture.image()).transpose().within("texture")?;
        let mut materials = if keeps_materials { mesh.materials.clone() } else { vec![plain] };
        materials.push(Material::new("crack", clay.crack_color.map_or(color.linear() * WALL_SHADE, Color::linear)));
        Ok(Self { materials, keeps_materials, keeps_colors, wet_tint: clay.wet_tint.linear() })
    }

    /// For a sculpted `skin`, whose vertex colours, if it has any, are its whole look.
    pub fn sculpted(clay: &Clay, color: Color, skin: &Mesh) -> Result<Self, SceneError> {
        Self::new(
            &Clay { color: clay.color.filter(|_| skin.colors.is_empty()), texture: None, ..clay.clone() },
            color,
            skin,
        )
    }

    /// The dry colour of a point `on` the mesh, in linear RGB.
    pub fn color_at(&self, mesh: &Mesh, on: Nearest) -> Vec3 {
        let (triangle, weights) = (on.triangle as usize, on.weights.as_vec3());
        let material = &self.materials[if self.keeps_materials { mesh.material_indices[triangle] as usize } else { 0 }];
        let texel = material
            .texture
            .as_ref()
            .zip(mesh.uvs.get(triangle))
            .map(|(image, &uvs)| image.sample(blend(uvs, weights)));
        let painted =
            self.keeps_colors.then(|| blend(mesh.triangles[triangle].map(|it| mesh.colors[it as usize]), weights));
        material.color * texel.map_or(Vec3::ONE, |it| it.truncate().map(srgb_to_linear)) * painted.unwrap_or(Vec3::ONE)
    }

    /// The surface of `points` and `faces`, which were cut from `mesh`.
    pub fn dress(&self, name: &str, mesh: &Mesh, points: &[Point], faces: &[Face]) -> Surface {
        let positions = points.iter().map(|point| point.position).collect();
        let mut surface = Surface::new(name, positions, faces.iter().map(|face| face.corners).collect());
        surface.velocities = points.iter().map(|point| point.velocity).collect();
        let values = points.iter().map(|point| point.moisture).collect();
        surface.attributes = vec![Attribute::new("moisture", values)];
        surface.crack = faces.iter().map(|face| face.origin == Origin::Wall).collect();
        surface.colors = self.colors(mesh, points, faces);
        surface.materials.clone_from(&self.materials);

        let material = |face: &Face| match face.origin {
            Origin::Skin(triangle, _) if self.keeps_materials => mesh.material_indices[triangle as usize],
            Origin::Skin(..) => 0,
            Origin::Wall => self.materials.len() as u32 - 1,
            Origin::Section => self.materials.len() as u32,
        };
        surface.material_indices = faces.iter().map(material).collect();
        // The ends of the scale are kept clear of the texture's border, where it repeats.
        let on_scale = |vertex: u32| Vec2::new(0.02 + 0.96 * points[vertex as usize].moisture, 0.5);
        let uvs = |face: &Face| match face.origin {
            Origin::Skin(triangle, weights) if !mesh.uvs.is_empty() => {
                weights.map(|weights| blend(mesh.uvs[triangle as usize], weights))
            }
            Origin::Section => face.corners.map(on_scale),
            _ => [Vec2::ZERO; 3],
        };
        if !mesh.uvs.is_empty() || faces.iter().any(|face| face.origin == Origin::Section) {
            surface.uvs = faces.iter().map(uvs).collect();
        }
        let regroup = |group: &Group| {
            let holds =
                |face: &Face| matches!(face.origin, Origin::Skin(it, _) if group.triangles.binary_search(&it).is_ok());
            let triangles = (0..).zip(faces).filter(|(_, face)| holds(face)).map(|(index, _)| index).collect();
            Group::new(group.name.clone(), triangles)
        };
        surface.groups = mesh.groups.iter().map(regroup).collect();
        surface
    }

    fn colors(&self, mesh: &Mesh, points: &[Point], faces: &[Face]) -> Vec<Vec3> {
        let tint = |point: &Point| Vec3::ONE.lerp(self.wet_tint, point.moisture);
        let mut colors: Vec<Vec3> = points.iter().map(tint).collect();
        for face in faces.iter().filter(|_| self.keeps_colors) {
            let Origin::Skin(triangle, weights) = face.origin else { continue };
            let painted = mesh.triangles[triangle as usize].map(|vertex| mesh.colors[vertex as usize]);
            for (vertex, weights) in face.corners.into_iter().zip(weights) {
                colors[vertex as usize] = blend(painted, weights) * tint(&points[vertex as usize]);
            }
        }
        colors
    }
}
