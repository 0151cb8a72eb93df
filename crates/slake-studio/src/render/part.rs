//! A model on the GPU. Only what has changed since the last frame is uploaded.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use slake::Material;
use slake_geometry::Stains;
use wgpu::{BindGroup, Buffer, RenderPass};

use super::gpu::Gpu;
use super::material::GpuMaterial;
use super::pipelines::{Corner, Layouts};
use crate::frame::{Faces, Model, Role};
use crate::view_options::Switch;

/// About how many points of a body's stains are looked up for a frame.
const STAIN_SAMPLES: usize = 200_000;
/// The most that any of a part's buffers takes for a triangle, in bytes.
const TRIANGLE_BYTES: u64 = 3 * size_of::<Corner>() as u64;

/// As in `shape.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Uniforms {
    finish: u32,
    is_skinned: u32,
    is_mapped: u32,
    has_tints: u32,
    stain_steps: u32,
}

pub struct Part {
    /// What the buffers hold, and with which map.
    shown: (Model, Option<Switch>),
    uniforms: Uniforms,
    corners: Buffer,
    /// Each material, and its corners.
    runs: Vec<(usize, Range<u32>)>,
    materials: Vec<GpuMaterial>,
    /// In the order of `shape.wgsl`.
    buffers: [Buffer; 7],
    group: Option<BindGroup>,
}

impl Part {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            shown: Default::default(),
            uniforms: Uniforms::default(),
            corners: gpu.buffer(0),
            runs: Vec::new(),
            materials: Vec::new(),
            buffers: std::array::from_fn(|_| gpu.buffer(0)),
            group: None,
        }
    }

    /// Fails, and then draws nothing, if the model is too large for the GPU.
    pub fn update(&mut self, gpu: &Gpu, layouts: &Layouts, model: &Model, map: Option<Switch>) -> Result<(), String> {
        let (most, stencils) = (gpu.capacity() / TRIANGLE_BYTES, model.skin.as_ref().map_or(0, |it| it.stencils.len()));
        if model.faces.triangles.len().max(model.points.len()).max(6 * stencils) as u64 > most {
            *self = Self::new(gpu);
            return Err(format!("{} is not drawn: this graphics adapter takes {most} triangles a mesh", model.name));
        }
        let (old, old_map) = std::mem::replace(&mut self.shown, (model.clone(), map));
        let [uniform, points, normals, embeddings, stencils, tints, stain_samples] = &mut self.buffers;
        let (has_new_faces, has_moved) = (differ(&old.faces, &model.faces), differ(&old.points, &model.points));
        let has_new_skin = old.skin.as_ref().map(Arc::as_ptr) != model.skin.as_ref().map(Arc::as_ptr);
        if has_new_faces {
            let corners;
            (corners, self.runs) = by_material(&model.faces);
            gpu.fill(&mut self.corners, &corners);
        }
        if has_moved {
            gpu.fill(points, &model.points);
        }
        match &model.skin {
            Some(skin) if has_new_skin => {
                gpu.fill(normals, &skin.normals);
                gpu.fill(embeddings, &skin.embeddings);
                gpu.fill(stencils, &skin.stencils);
            }
            None if has_moved || has_new_faces || has_new_skin => {
                let Faces { triangles, material_indices, .. } = &*model.faces;
                let is_smooth = model.role.is_body() && !matches!(model.role, Role::Rigid | Role::Rod)
                    || model.role == Role::Liquid;
                gpu.fill(
                    normals,
                    &slake_geometry::corner_normals(&model.points, triangles, material_indices, is_smooth),
                );
            }
            _ => {}
        }

        let (values, old_values) = (mapped(model, map), mapped(&old, old_map));
        let mut uniforms = Uniforms {
            finish: finish(model.role),
            is_skinned: model.skin.is_some().into(),
            is_mapped: values.is_some().into(),
            has_tints: (values.is_some() || !model.colors.is_empty()).into(),
            ..self.uniforms
        };
        let has_new_values = values.map(Arc::as_ptr) != old_values.map(Arc::as_ptr);
        if has_new_values || differ(&old.colors, &model.colors) || differ(&old.opacity, &model.opacity) {
            gpu.fill(tints, &values.map_or_else(|| vertex_tints(model), |values| on_ramp(values, map)));
        }
        if has_new_faces || differ(&old.marks, &model.marks) {
            let samples;
            (uniforms.stain_steps, samples) = sampled_stains(model);
            gpu.fill(stain_samples, &samples);
        }
        if std::mem::replace(&mut self.uniforms, uniforms) != uniforms {
            gpu.fill(uniform, &[uniforms]);
        }
        self.group = Some(gpu.bind(&layouts.part, self.buffers.each_ref().map(Buffer::as_entire_binding)));
        self.set_materials(gpu, layouts, &model.materials);
        Ok(())
    }

    fn set_materials(&mut self, gpu: &Gpu, layouts: &Layouts, materials: &[Material]) {
        let (mut old, plain) = (std::mem::take(&mut self.materials).into_iter(), [Material::new("", Vec3::ONE)]);
        let paint = |material| {
            old.next().filter(|it| it.shows(material)).unwrap_or_else(|| GpuMaterial::new(gpu, layouts, material))
        };
        self.materials = if materials.is_empty() { &plain } else { materials }.iter().map(paint).collect();
    }

    pub fn draw(&self, pass: &mut RenderPass) {
        pass.set_bind_group(1, self.group.as_ref(), &[]);
        pass.set_vertex_buffer(0, self.corners.slice(..));
        for (material, corners) in &self.runs {
            pass.set_bind_group(2, &self.materials[*material % self.materials.len()].group, &[]);
            pass.draw(corners.clone(), 0..1);
        }
    }
}

fn differ<T: ?Sized>(a: &Arc<T>, b: &Arc<T>) -> bool {
    !Arc::ptr_eq(a, b)
}

/// As in `shade.wgsl`.
fn finish(role: Role) -> u32 {
    match role {
        Role::Rigid | Role::Tool | Role::Collider | Role::Handle | Role::Liquid | Role::Fray => 0,
        Role::Cloth | Role::Rod => 1,
        Role::Soft | Role::Clay => 2,
        Role::Ground => 3,
    }
}

fn by_material(faces: &Faces) -> (Vec<Corner>, Vec<(usize, Range<u32>)>) {
    let material = |&triangle: &usize| faces.material_indices.get(triangle).map_or(0, |&it| it as usize);
    let mut request: Vec<usize> = (0..faces.triangles.len()).collect();
    request.sort_by_key(material);
    let corner = |index: usize| Corner {
        vertex: faces.triangles[index / 3][index % 3],
        index: index as u32,
        uv: faces.uvs.get(index / 3).map_or(Vec2::ZERO, |uvs| uvs[index % 3]),
    };
    let (mut corners, mut runs) = (Vec::new(), Vec::new());
    for run in request.chunk_by(|a, b| material(a) == material(b)) {
        let first = corners.len() as u32;
        corners.extend(run.iter().flat_map(|triangle| 3 * triangle..3 * triangle + 3).map(corner));
        runs.push((material(&run[0]), first..corners.len() as u32));
    }
    (corners, runs)
}

/// The values that `map` shows on this model, if it has any.
fn mapped(model: &Model, map: Option<Switch>) -> Option<&Arc<[f32]>> {
    let values = match map? {
        Switch::Tension => &model.tension,
        Switch::Strain => &model.strain,
        Switch::Pressure => &model.contact_pressure,
        Switch::Moisture => &model.moisture,
        Switch::Paint => &model.paint,
        _ => &model.influence,
    };
    ((model.role.is_body() || map == Some(Switch::Paint)) && !values.is_empty()).then_some(values)
}

fn on_ramp(values: &[f32], map: Option<Switch>) -> Vec<Vec4> {
    let scale = map.and_then(Switch::scale);
    let share = |value: f32| scale.map_or(value, |[least, most]| (value / least).max(1.0).log(most / least));
    values.iter().map(|&value| Vec4::splat(share(value))).collect()
}

/// The colour of each vertex, with its opacity if it is liquid. That is negative for a dried stain, which has no gloss.
fn vertex_tints(Model { colors, gloss, opacity, .. }: &Model) -> Vec<Vec4> {
    let last = |at: usize| opacity.get(at).zip(gloss.get(at)).map_or(0.0, |(it, gloss)| it.copysign(gloss - 0.5));
    colors.iter().enumerate().map(|(at, color)| color.extend(last(at))).collect()
}

/// A stain's edge is finer than the mesh, so each triangle is sampled on a lattice of its own, in rows of falling
/// length. Returns the steps along an edge, and the roots of tint and gloss, which keeps dark stains smooth in a byte.
fn sampled_stains(model: &Model) -> (u32, Vec<[u8; 4]>) {
    let triangles = &model.faces.triangles;
    let Some(stains) = Stains::new(&model.points, triangles, &model.marks) else { return (0, Vec::new()) };
    let steps = ((2 * STAIN_SAMPLES / triangles.len().max(1)).isqrt().clamp(2, 13) - 1) as u32;
    let places = (0..=steps).flat_map(|y| (0..=steps - y).map(move |x| [steps - x - y, x, y].map(|it| it as f32)));
    let places: Vec<Vec3> = places.map(|place| Vec3::from(place) / steps as f32).collect();
    let sample = |triangle: usize, weights: Vec3| {
        let stain = stains.at(triangle, weights);
        stain.tint().map(f32::sqrt).extend(stain.wetness).to_array().map(|it| (255.0 * it + 0.5) as u8)
    };
    let of_triangle = |triangle| places.iter().map(move |&weights| sample(triangle, weights));
    (steps, (0..triangles.len()).flat_map(of_triangle).collect())
}
