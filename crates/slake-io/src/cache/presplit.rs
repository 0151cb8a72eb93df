//! Torn bodies in formats whose topology cannot change: PC2, MDD and glTF.
//!
//! We export the faces of the *last* frame, already split along every tear. A vertex that does not exist yet is put
//! where its parent is, so the two lips of a tear lie on each other until it opens. A crack's vertices keep their
//! offset from their parent. As the last frame is not known before the end, everything waits in the spool until then.

use std::io;
use std::ops::Range;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use slake_geometry::{Material, Polygons, Surface};

use super::materials::{self, Look};
use super::recording::{Playback, Spool, Track, bits};
use super::{Destination, Format, Writer, glb, obj, point_cache};

pub(super) struct PresplitWriter {
    destination: Destination,
    spool: Spool,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    /// In bytes.
    spool_length: u64,
    bodies: Vec<Body>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Body {
    pub name: String,
    pub looks: Vec<Look>,
    /// Where each texture lies in the spool, as PNG, for the format that embeds them.
    pub textures: Vec<Range<u64>>,
    positions: Track,
    /// Of frame 0 only, since none of these formats animates them.
    colors: Track,
    parents: Track,
    #[serde(default)]
    parent_offsets: Track,
    triangles: Track,
    uvs: Track,
    material_indices: Track,
    polygon_sizes: Track,
    polygon_corners: Track,
    polygon_uvs: Track,
}

impl Writer for PresplitWriter {
    type State = State;

    fn open(destination: Destination, state: State) -> io::Result<Self> {
        Ok(Self { spool: Spool::open(&destination, state.spool_length)?, destination, state })
    }

    fn write(&mut self, frame: u32, surfaces: &[Surface]) -> io::Result<()> {
        if frame == 0 {
            self.state.bodies = surfaces.iter().map(|surface| self.begin(surface)).collect::<io::Result<_>>()?;
        }
        let mut bodies = self.state.bodies.iter_mut().zip(surfaces);
        bodies.try_for_each(|(body, surface)| body.record(&mut self.spool, frame, surface))
    }

    fn sync(&mut self) -> io::Result<&State> {
        self.state.spool_length = self.spool.sync()?;
        Ok(&self.state)
    }

    fn finish(self, frames: u32) -> io::Result<()> {
        let mut playback = self.spool.into_playback()?;
        if self.destination.format == Format::Gltf {
            return glb::write(&self.destination, &self.state.bodies, &mut playback, frames);
        }
        let mut bodies = self.state.bodies.iter();
        bodies.try_for_each(|body| point_cache::write(&self.destination, body, &mut playback, frames))
    }
}

impl PresplitWriter {
    /// Stores what never changes.
    fn begin(&mut self, surface: &Surface) -> io::Result<Body> {
        if surface.is_remeshed {
            let (name, format) = (&surface.name, self.destination.format.name());
            let cause = format!(
                "{format} cannot hold `{name}`, whose vertices change as it is sculpted: use usd, ply, obj or stl"
            );
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        let mut body = Body { name: surface.name.clone(), looks: materials::looks(surface), ..Body::default() };
        body.colors.record(&mut self.spool, 0, surface.colors.iter().map(|&color| bits(color)))?;
        if self.destination.format == Format::Gltf {
            for texture in materials::textures(surface) {
                let mut png = Vec::new();
                materials::write_png(&mut png, texture)?;
                body.textures.push(self.spool.store(&png)?);
            }
        } else {
            materials::write_textures(&self.destination.folder, surface)?;
            obj::write_library(&self.destination.location(), surface)?;
        }
        Ok(body)
    }
}

impl Body {
    fn record(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        let no_polygons = Polygons::default();
        let polygons = surface.polygons.as_ref().unwrap_or(&no_polygons);
        self.positions.record(spool, frame, surface.positions.iter().map(|position| bits(position.as_vec3())))?;
        self.parent_offsets.record(spool, frame, surface.parent_offsets.iter().map(|&offset| bits(offset)))?;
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
        Ok(())
    }

    pub fn moves(&self) -> bool {
        !self.positions.is_constant()
    }

    /// The body at frame 0, in the topology of the last of `frames`. Its materials lack their textures.
    pub fn base(&self, playback: &mut Playback, frames: u32) -> io::Result<Surface> {
        let last = frames - 1;
        let mut base = Surface::default();
        base.name.clone_from(&self.name);
        base.materials = self.looks.iter().map(|look| Material::new(&look.name, look.color.into())).collect();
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
        let vertex_count = playback.array::<Vec3>(&self.positions, last)?.len();
        base.parents.extend(base.parents.len() as u32..vertex_count as u32);
        base.positions = self.positions(playback, 0, &base)?.into_iter().map(Vec3::as_dvec3).collect();
        if !self.colors.is_always_empty() {
            base.colors = inherit(playback.array(&self.colors, 0)?, &base.parents, &[]);
        }
        Ok(base)
    }

    /// The position at `frame` of each vertex of `base`, in m.
    pub fn positions(&self, playback: &mut Playback, frame: u32, base: &Surface) -> io::Result<Vec<Vec3>> {
        Ok(inherit(playback.array(&self.positions, frame)?, &base.parents, &base.parent_offsets))
    }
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
