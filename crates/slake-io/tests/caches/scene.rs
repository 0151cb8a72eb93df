//! A small bake with all that makes writing hard: tears, seams, polygons, textures, odd names and an empty body.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::{Attribute, Image, Material, Polygons, Surface};

pub const FPS: f64 = 25.0;
pub const FRAMES: u32 = 9;
/// In m/s.
const WIND: DVec3 = DVec3::new(0.3, 0.1, 0.0);

pub fn bodies(frame: u32) -> Vec<Surface> {
    vec![torn(frame), quads(frame), drops(frame)]
}

pub fn texture() -> Arc<Image> {
    Arc::new(Image::new(2, 1, vec![[255, 0, 0, 255], [0, 0, 255, 255]]).unwrap())
}

/// A strip of six triangles. Vertex 2 splits at frame 3, and its copy splits again at frame 6.
fn torn(frame: u32) -> Surface {
    let mut triangles = vec![[0, 1, 2], [2, 1, 3], [2, 3, 4], [4, 3, 5], [4, 5, 6], [6, 5, 7]];
    let rest = |vertex: u32| DVec3::new(f64::from(vertex / 2), 0.0, f64::from(vertex % 2));
    let uv = |vertex: u32, island: f32| Vec2::new(rest(vertex).x as f32 / 4.0 + island, rest(vertex).z as f32 * 0.75);
    let uvs =
        triangles.iter().zip(0..).map(|(t, index)| t.map(|v| uv(v, if index < 4 { 0.0 } else { 0.125 }))).collect();
    let (mut parents, mut source): (Vec<u32>, Vec<i32>) = ((0..8).collect(), (0..8).collect());
    let mut positions: Vec<_> = (0..8).map(|vertex| rest(vertex) + WIND * f64::from(frame) / FPS).collect();
    for (split_at, parent, moved) in [(3, 2, 1..3), (6, 8, 2..3)].into_iter().filter(|split| frame >= split.0) {
        triangles[moved].iter_mut().for_each(|triangle| triangle[0] = positions.len() as u32);
        positions.push(positions[parent] + DVec3::Y * 0.05 * f64::from(frame - split_at + 1));
        parents.push(parent as u32);
        source.push(2);
    }
    let mut surface = Surface::new("torn flag", positions, triangles);
    let per_vertex =
        |name: &str, scale: f32| Attribute::new(name, source.iter().map(|&vertex| vertex as f32 * scale).collect());
    surface.attributes = vec![per_vertex("mass", 0.5), per_vertex("saturation", 0.01 * (frame / 2) as f32)];
    surface.colors = source.iter().map(|&vertex| Vec3::new(vertex as f32 / 7.0, 0.5, 1.0)).collect();
    surface.velocities.fill(WIND.as_vec3());
    surface.materials = vec![
        Material::new("print\nmap_Kd ../../secret.png", Vec3::new(1.0, 1.0, 0.5)),
        Material::new("hem #1", Vec3::new(0.25, 0.5, 0.125)),
        Material::new("hem #1", Vec3::ONE),
    ];
    surface.materials[0].texture = Some(texture());
    surface.material_indices = vec![0, 0, 1, 0, 1, 1];
    (surface.uvs, surface.parents, surface.source) = (uvs, parents, source);
    surface.revision = u64::from(frame / 3);
    surface
}

/// A quad and a triangle that rise.
fn quads(frame: u32) -> Surface {
    let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (2.0, 0.5)];
    let positions = corners.map(|(x, y)| DVec3::new(x, y + 0.1 * f64::from(frame), -2.0)).to_vec();
    let uv = |vertex: u32| Vec2::new(corners[vertex as usize].0 as f32 / 2.0, corners[vertex as usize].1 as f32);
    let mut surface = Surface::new("布", positions, vec![[0, 1, 2], [0, 2, 3], [1, 4, 2]]);
    let face_corners = vec![0, 1, 2, 3, 1, 4, 2];
    let uvs = face_corners.iter().map(|&vertex| uv(vertex)).collect();
    surface.polygons = Some(Polygons::new(vec![4, 3], face_corners, uvs));
    surface.uvs = surface.triangles.iter().map(|triangle| triangle.map(uv)).collect();
    surface.materials.push(Material::new("tip", Vec3::X));
    surface.material_indices = vec![0, 0, 1];
    surface.groups = vec![slake_geometry::Group::new("the tip\nf 1 2 3", vec![2])];
    surface
}

/// Nothing at first, then one triangle with no ancestors.
fn drops(frame: u32) -> Surface {
    let count = usize::from(frame >= 4);
    let positions = DVec3::AXES.map(|axis| axis - DVec3::Y * f64::from(frame))[..3 * count].to_vec();
    let mut surface = Surface::new("1.drops", positions, vec![[0, 1, 2]; count]);
    surface.colors = vec![Vec3::X; 3 * count];
    surface
}
