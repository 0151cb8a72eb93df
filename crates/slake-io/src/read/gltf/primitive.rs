//! Turns glTF's primitives into vertices and triangles in world space.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use glam::{Affine2, DMat4, DVec3, DVec4, Vec2, Vec3};
use slake_geometry::Attribute;

use super::data::Data;
use super::materials::Palette;
use super::schema::{Document, Mesh, Primitive, TextureUse, item};
use crate::read::builder::{Builder, check_size, strip_triangle};
use crate::read::links::Links;

/// How a primitive's indices make triangles.
#[derive(Clone, Copy)]
enum Mode {
    List,
    Strip,
    Fan,
}

impl Mode {
    /// `None` for points and lines. The numbers are OpenGL's.
    fn of(primitive: &Primitive) -> Option<Self> {
        match primitive.mode {
            None | Some(4) => Some(Self::List),
            Some(5) => Some(Self::Strip),
            Some(6) => Some(Self::Fan),
            Some(_) => None,
        }
    }

    fn triangle_count(self, indices: usize) -> usize {
        match self {
            Self::List => indices / 3,
            Self::Strip | Self::Fan => indices.saturating_sub(2),
        }
    }

    fn triangle(self, indices: &[u32], triangle: usize) -> [u32; 3] {
        match self {
            Self::List => indices.as_chunks().0[triangle],
            Self::Strip => strip_triangle(indices, triangle),
            Self::Fan => [indices[0], indices[triangle + 1], indices[triangle + 2]],
        }
    }
}

/// The accessors that make a primitive's vertices. Primitives of a mesh that agree on them share those vertices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sources {
    positions: usize,
    uvs: Option<usize>,
    colors: Option<usize>,
    /// The material, if it moves the UVs.
    uv_mover: Option<usize>,
}

impl Sources {
    /// `None` if the primitive has no triangles to give.
    fn of(document: &Document, primitive: &Primitive) -> Option<(Mode, Self)> {
        let texture = texture_use(document, primitive.material);
        let accessor = |name: &str| primitive.attributes.get(name).copied();
        let sources = Self {
            positions: accessor("POSITION")?,
            uvs: accessor(&format!("TEXCOORD_{}", texture.map_or(0, |texture| texture.tex_coord))),
            colors: accessor("COLOR_0"),
            uv_mover: primitive.material.filter(|_| texture.is_some_and(|t| t.extensions.transform.is_some())),
        };
        Some((Mode::of(primitive)?, sources))
    }
}

fn texture_use(document: &Document, material: Option<usize>) -> Option<&TextureUse> {
    document.materials.get(material?)?.base_color().texture.as_ref()
}

/// How many vertices and triangles a mesh claims. Every primitive counts for a triangle, so that the limit on
/// triangles bounds the work even for empty ones.
pub(super) fn count(document: &Document, mesh: &Mesh) -> Result<(usize, usize), String> {
    let length = |accessor| item(&document.accessors, accessor, "accessor").map(|accessor| accessor.count);
    let (mut vertices, mut triangles, mut seen) = (0_usize, mesh.primitives.len(), HashSet::new());
    for primitive in &mesh.primitives {
        let Some((mode, sources)) = Sources::of(document, primitive) else { continue };
        if seen.insert(sources) {
            vertices = vertices.saturating_add(length(sources.positions)?);
        }
        let indices = length(primitive.indices.unwrap_or(sources.positions))?;
        triangles = triangles.saturating_add(mode.triangle_count(indices).saturating_sub(1));
    }
    check_size(vertices, triangles).map(|()| (vertices, triangles))
}

/// The mesh so far. Optional vertex lists stop at the last vertex that has a value.
#[derive(Default)]
pub(super) struct Assembly {
    pub builder: Builder,
    uvs: Vec<Vec2>,
    alphas: Vec<f32>,
}

impl Assembly {
    /// Returns the primitives that brought new vertices, and which those are.
    pub fn add_mesh<'a>(
        &mut self,
        document: &Document,
        data: &Data,
        mesh: &'a Mesh,
        to_world: DMat4,
        palette: &mut Palette,
        links: &mut Links,
    ) -> Result<Vec<(&'a Primitive, Range<u32>)>, String> {
        // A mirror turns faces inside out, and glTF asks for them to be turned back.
        let mirrored = to_world.determinant() < 0.0;
        let mut added: HashMap<Sources, Range<u32>> = HashMap::new();
        let mut runs = Vec::new();
        for primitive in &mesh.primitives {
            let Some((mode, sources)) = Sources::of(document, primitive) else {
                links.warn("points and lines are left out".to_owned());
                continue;
            };
            let vertices = match added.get(&sources) {
                Some(vertices) => vertices.clone(),
                None => self.add_vertices(document, data, sources, to_world)?,
            };
            let count = vertices.end - vertices.start;
            let indices = match primitive.indices {
                Some(accessor) => data.read(accessor, |[index]| index as u32)?,
                None => (0..count).collect(),
            };
            if let Some(index) = indices.iter().find(|&&index| index >= count) {
                return Err(format!("a face uses vertex {index}, but there are only {count}, counted from 0"));
            }
            for triangle in 0..mode.triangle_count(indices.len()) {
                let [a, b, c] = mode.triangle(&indices, triangle).map(|index| vertices.start + index);
                self.builder.add_face(&if mirrored { [a, c, b] } else { [a, b, c] })?;
            }
            self.builder.assign_material(palette.index_of(primitive.material));
            if added.insert(sources, vertices.clone()).is_none() {
                runs.push((primitive, vertices));
            }
        }
        Ok(runs)
    }

    fn add_vertices(
        &mut self,
        document: &Document,
        data: &Data,
        sources: Sources,
        to_world: DMat4,
    ) -> Result<Range<u32>, String> {
        let mesh = &mut self.builder.mesh;
        let (first, positions) = (mesh.positions.len(), data.read(sources.positions, DVec3::from)?);
        for accessor in [sources.uvs, sources.colors].into_iter().flatten() {
            if item(&document.accessors, accessor, "accessor")?.count != positions.len() {
                return Err(format!("accessor {accessor} does not have an item for each vertex"));
            }
        }
        mesh.positions.extend(positions.into_iter().map(|position| (to_world * position.extend(1.0)).truncate()));

        if let Some(accessor) = sources.uvs {
            let transform = texture_use(document, sources.uv_mover).and_then(|t| t.extensions.transform.as_ref());
            let mover = transform.map_or(Affine2::IDENTITY, |transform| {
                let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
                Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into())
            });
            let uvs = data.read(accessor, |[u, v]| Vec2::new(u as f32, v as f32))?;
            self.uvs.resize(first, Vec2::ZERO);
            // glTF's v points down the picture.
            self.uvs.extend(uvs.into_iter().map(|uv| mover.transform_point2(uv)).map(|uv| uv.with_y(1.0 - uv.y)));
        }
        if let Some(accessor) = sources.colors {
            mesh.colors.resize(first, Vec3::ONE);
            mesh.colors.extend(data.read(accessor, |color| DVec3::from(color).as_vec3())?);
            if document.accessors[accessor].shape == "VEC4" {
                self.alphas.resize(first, 1.0);
                self.alphas.extend(data.read(accessor, |color| DVec4::from(color).w as f32)?);
            }
        }
        Ok(first as u32..mesh.positions.len() as u32)
    }

    pub fn finish(mut self) -> Builder {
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
        self.builder
    }
}
