//! One body of a pre-split cache: recorded frame by frame, and played back in the topology of its last frame.

use std::io;
use std::ops::Range;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use slake_geometry::{Material, Polygons, Slide, Surface};

use super::materials::{self, CachedMaterial};
use super::poses::Poses;
use super::recording::{Playback, Spool, Track, bits};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Body {
    pub name: String,
    #[serde(rename = "looks")]
    pub cached_materials: Vec<CachedMaterial>,
    /// Where each texture lies in the spool, as PNG, for the format that embeds them.
    pub textures: Vec<Range<u64>>,
    positions: Track,
    /// Of frame 0 only, since none of these formats animates them.
    colors: Track,
    parents: Track,
    #[serde(default)]
    parent_offsets: Track,
    #[serde(default)]
    slides: Track,
    triangles: Track,
    uvs: Track,
    material_indices: Track,
    polygon_sizes: Track,
    polygon_corners: Track,
    polygon_uvs: Track,
    #[serde(default)]
    pub poses: Poses,
}

impl Body {
    pub fn new(surface: &Surface, spool: &mut Spool) -> io::Result<Self> {
        let mut body = Self {
            name: surface.name.clone(),
            cached_materials: materials::cached_materials(surface),
            ..Self::default()
        };
        body.colors.record(spool, 0, surface.colors.iter().map(|&color| bits(color)))?;
        Ok(body)
    }

    pub fn record(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        let no_polygons = Polygons::default();
        let polygons = surface.polygons.as_ref().unwrap_or(&no_polygons);
        self.positions.record(spool, frame, surface.positions.iter().map(|position| bits(position.as_vec3())))?;
        self.parent_offsets.record(spool, frame, surface.parent_offsets.iter().map(|&offset| bits(offset)))?;
        self.slides.record(
            spool,
            frame,
            surface.slides.iter().map(|it| [it.vertex, it.towards, (it.share as f32).to_bits()]),
        )?;
        self.triangles.record(spool, frame, surface.triangles.iter().copied())?;
        self.uvs.record(spool, frame, surface.uvs.iter().map(|&uvs| bytemuck::cast::<_, [u32; 6]>(uvs)))?;
        self.polygon_uvs.record(spool, frame, polygons.uvs.iter().map(|&uv| bits(uv)))?;
        for (track, numbers) in [
            (&mut self.parents, &surface.parents),
            (&mut self.material_indices, &surface.material_indices),
            (&mut self.polygon_sizes, &polygons.sizes),
            (&mut self.polygon_corners, &polygons.corners),
        ] {
            track.record(spool, frame, numbers.iter().map(|&number| [number]))?;
        }
        self.poses.record(spool, frame, surface)
    }

    pub fn tracks(&mut self) -> impl Iterator<Item = &mut Track> {
        let Self { positions, colors, parents, parent_offsets, slides, triangles, uvs, material_indices, .. } = self;
        let polygons = [&mut self.polygon_sizes, &mut self.polygon_corners, &mut self.polygon_uvs];
        [positions, colors, parents, parent_offsets, slides, triangles, uvs, material_indices]
            .into_iter()
            .chain(polygons)
            .chain(self.poses.tracks())
    }

    pub fn moves(&self) -> bool {
        !self.positions.is_constant()
    }

    /// The body at frame 0, in the topology of the last of `frames`. Its materials lack their textures.
    pub fn base(&self, playback: &mut Playback, frames: u32) -> io::Result<Surface> {
        let last = frames - 1;
        let mut base = Surface::default();
        base.name.clone_from(&self.name);
        base.materials =
            self.cached_materials.iter().map(|cached| Material::new(&cached.name, cached.color.into())).collect();
        base.triangles = playback.array(&self.triangles, last)?;
        base.uvs = playback.array(&self.uvs, last)?;
        base.material_indices = playback.array(&self.material_indices, last)?;
        let polygons = Polygons::new(
            playback.array(&self.polygon_sizes, last)?,
            playback.array(&self.polygon_corners, last)?,
            playback.array(&self.polygon_uvs, last)?,
        );
        base.polygons = Some(polygons).filter(|polygons| !polygons.sizes.is_empty());

        // Every vertex gets an entry, so that the list also tells how many there are.
        base.parents = playback.array(&self.parents, last)?;
        base.parent_offsets = playback.array(&self.parent_offsets, last)?;
        let slide = |[vertex, towards, share]: [u32; 3]| Slide::new(vertex, towards, f32::from_bits(share).into());
        base.slides = playback.array(&self.slides, last)?.into_iter().map(slide).collect();
        let vertex_count = playback.array::<Vec3>(&self.positions, last)?.len();
        base.parents.extend(base.parents.len() as u32..vertex_count as u32);
        base.positions = self.positions(playback, 0, &base)?.into_iter().map(Vec3::as_dvec3).collect();
        if !self.colors.is_always_empty() {
            base.colors = inherit(slid(playback.array(&self.colors, 0)?, &base, 0), &base.parents, &[]);
        }
        Ok(base)
    }

    /// The position at `frame` of each vertex of `base`, in m.
    pub fn positions(&self, playback: &mut Playback, frame: u32, base: &Surface) -> io::Result<Vec<Vec3>> {
        let made = playback.array::<[u32; 3]>(&self.slides, frame)?.len();
        Ok(inherit(slid(playback.array(&self.positions, frame)?, base, made), &base.parents, &base.parent_offsets))
    }
}

/// One frame's `values`, after those slides of `base` that were not yet `made` by then. So each vertex is at the same
/// place in its cloth in every frame, and its UVs fit.
fn slid(mut values: Vec<Vec3>, base: &Surface, made: usize) -> Vec<Vec3> {
    for &Slide { vertex, towards, share, .. } in base.slides.iter().skip(made) {
        let ancestors = std::iter::successors(Some(towards), |&it| {
            base.parents.get(it as usize).copied().filter(|&parent| parent < it)
        });
        let goal = ancestors.into_iter().find_map(|it| values.get(it as usize).copied());
        if let (Some(goal), Some(value)) = (goal, values.get_mut(vertex as usize)) {
            *value = value.lerp(goal, share as f32);
        }
    }
    values
}

/// Extends one frame's values to all the vertices that will ever be. A parent is always lower than its child, so one
/// ascending pass serves any depth of descent. Vertices that will appear from nowhere share one value, which leaves
/// their faces no area to be seen by.
fn inherit(mut values: Vec<Vec3>, parents: &[u32], offsets: &[Vec3]) -> Vec<Vec3> {
    let hiding_place = values.first().copied().unwrap_or_default();
    values.truncate(parents.len());
    for &parent in &parents[values.len()..] {
        let inherited = values.get(parent as usize).copied().unwrap_or(hiding_place);
        values.push(offsets.get(values.len()).map_or(inherited, |&offset| inherited + offset));
    }
    values
}
