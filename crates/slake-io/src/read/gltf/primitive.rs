//! Turns glTF's primitives into vertices and triangles in world space.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use glam::{Affine2, DMat4, DVec3, DVec4, Vec2, Vec3};
use gltf::json::accessor::Type;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Material, Mesh};
use slake_geometry::Attribute;

use super::data::Data;
use super::materials::{self, base_color};
use crate::read::builder::{Builder, check_size, strip_triangle};
use crate::read::links::Links;

/// The accessors that make a primitive's vertices. Primitives of a mesh that agree on them share those vertices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sources {
    positions: Index<Accessor>,
    uvs: Option<Index<Accessor>>,
    colors: Option<Index<Accessor>>,
    /// The material, if it transforms the UVs.
    uv_material: Option<Index<Material>>,
}

impl Sources {
    /// `None` if the primitive has no triangles to give.
    fn of(primitive: &Primitive, data: &Data) -> Option<Self> {
        let texture = primitive.material.and_then(|material| base_color(data.root.get(material)?).1);
        let accessor = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
        matches!(primitive.mode, Valid(Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)).then_some(Self {
            positions: accessor(Semantic::Positions)?,
            uvs: accessor(Semantic::TexCoords(texture.map_or(0, |texture| texture.tex_coord))),
            colors: accessor(Semantic::Colors(0)),
            uv_material: primitive.material.filter(|&material| uv_transform(material, data).is_some()),
        })
    }
}

fn uv_transform(material: Index<Material>, data: &Data) -> Option<Affine2> {
    let it = base_color(data.root.get(material)?).1?.extensions.as_ref()?.texture_transform.as_ref()?;
    Some(Affine2::from_scale_angle_translation(it.scale.0.into(), -it.rotation.0, it.offset.0.into()))
}

fn triangle_count(primitive: &Primitive, indices: usize) -> usize {
    if primitive.mode == Valid(Mode::Triangles) { indices / 3 } else { indices.saturating_sub(2) }
}

/// How many vertices and triangles a mesh claims. Every primitive counts for a triangle, so that the limit on
/// triangles bounds the work even for empty ones.
pub(super) fn count(mesh: &Mesh, data: &Data) -> Result<(usize, usize), String> {
    let (mut vertices, mut triangles, mut seen) = (0_usize, mesh.primitives.len(), HashSet::new());
    for primitive in &mesh.primitives {
        let Some(sources) = Sources::of(primitive, data) else { continue };
        if seen.insert(sources) {
            vertices = vertices.saturating_add(data.count(sources.positions)?);
        }
        let indices = data.count(primitive.indices.unwrap_or(sources.positions))?;
        triangles = triangles.saturating_add(triangle_count(primitive, indices).saturating_sub(1));
    }
    check_size(vertices, triangles).map(|()| (vertices, triangles))
}

/// The mesh so far. Optional vertex lists stop at the last vertex that has a value.
#[derive(Default)]
pub(super) struct Assembly {
    pub builder: Builder,
    /// For each vertex, whether its transform is a mirror. That turns faces inside out, and glTF turns them back.
    pub mirrored: Vec<bool>,
    uvs: Vec<Vec2>,
    alphas: Vec<f32>,
    /// The index that each of the file's materials has in the mesh: the order of their first use.
    materials: HashMap<Option<Index<Material>>, u32>,
}

impl Assembly {
    /// Returns the primitives that brought new vertices, and which those are.
    pub fn add_mesh<'a>(
        &mut self,
        mesh: &'a Mesh,
        to_world: DMat4,
        data: &Data,
        links: &mut Links,
    ) -> Result<Vec<(&'a Primitive, Range<u32>)>, String> {
        let (mut added, mut runs) = (HashMap::new(), Vec::new());
        for primitive in &mesh.primitives {
            let Some(sources) = Sources::of(primitive, data) else {
                links.warn("points and lines are left out".to_owned());
                continue;
            };
            let run = *added.entry(sources).or_insert(runs.len());
            if run == runs.len() {
                runs.push((primitive, self.add_vertices(sources, to_world, data)?));
            }
            let (first, count) = (runs[run].1.start, runs[run].1.len() as u32);
            let indices = match primitive.indices {
                Some(accessor) => data.read(accessor, |[index]| index as u32)?,
                None => (0..count).collect(),
            };
            if let Some(index) = indices.iter().find(|&&index| index >= count) {
                return Err(format!("a face uses vertex {index}, but there are only {count}, counted from 0"));
            }
            for triangle in 0..triangle_count(primitive, indices.len()) {
                let corners = match primitive.mode {
                    Valid(Mode::TriangleStrip) => strip_triangle(&indices, triangle),
                    Valid(Mode::TriangleFan) => [indices[0], indices[triangle + 1], indices[triangle + 2]],
                    _ => indices.as_chunks().0[triangle],
                };
                self.builder.add_face(&corners.map(|index| first + index))?;
            }
            let next = self.materials.len() as u32;
            self.builder.assign_material(*self.materials.entry(primitive.material).or_insert(next));
        }
        Ok(runs)
    }

    fn add_vertices(&mut self, sources: Sources, to_world: DMat4, data: &Data) -> Result<Range<u32>, String> {
        let mesh = &mut self.builder.mesh;
        let (first, positions) = (mesh.positions.len(), data.read(sources.positions, DVec3::from)?);
        sources.uvs.into_iter().chain(sources.colors).try_for_each(|it| data.check_per_vertex(it, positions.len()))?;
        mesh.positions.extend(positions.into_iter().map(|position| (to_world * position.extend(1.0)).truncate()));
        self.mirrored.resize(mesh.positions.len(), to_world.determinant() < 0.0);
        if let Some(accessor) = sources.uvs {
            let transform = sources.uv_material.and_then(|it| uv_transform(it, data)).unwrap_or(Affine2::IDENTITY);
            let uvs = data.read(accessor, |[u, v]| Vec2::new(u as f32, v as f32))?;
            self.uvs.resize(first, Vec2::ZERO);
            // glTF's v points down the picture.
            self.uvs.extend(uvs.into_iter().map(|uv| transform.transform_point2(uv)).map(|uv| uv.with_y(1.0 - uv.y)));
        }
        if let Some(accessor) = sources.colors {
            mesh.colors.resize(first, Vec3::ONE);
            mesh.colors.extend(data.read(accessor, |color| DVec3::from(color).as_vec3())?);
            if data.root.accessors[accessor.value()].type_ == Valid(Type::Vec4) {
                self.alphas.resize(first, 1.0);
                self.alphas.extend(data.read(accessor, |color| DVec4::from(color).w as f32)?);
            }
        }
        Ok(first as u32..mesh.positions.len() as u32)
    }

    pub fn finish(mut self, data: &Data, links: &mut Links) -> Result<Builder, String> {
        self.builder.flip_triangles(&self.mirrored);
        if !self.uvs.is_empty() {
            self.builder.set_vertex_uvs(&self.uvs);
        }
        let mesh = &mut self.builder.mesh;
        if !mesh.colors.is_empty() {
            mesh.colors.resize(mesh.positions.len(), Vec3::ONE);
        }
        if !self.alphas.is_empty() {
            self.alphas.resize(mesh.positions.len(), 1.0);
            mesh.attributes.push(Attribute::new("alpha", self.alphas));
        }
        let mut used: Vec<_> = self.materials.keys().copied().collect();
        used.sort_by_key(|material| self.materials[material]);
        materials::add(mesh, &used, data, links)?;
        Ok(self.builder)
    }
}
