//! The arrays of one USD mesh, recorded frame by frame.

use std::collections::BTreeMap;
use std::io;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use slake_geometry::{Stains, Surface, bounds};

use super::normals;
use crate::cache::faces::{Faces, groups, is_liquid};
use crate::cache::materials::{self, CachedMaterial};
use crate::cache::poses::Poses;
use crate::cache::recording::{Spool, Track, bits};

/// Cloth and clay are matt.
pub(super) const ROUGHNESS: f32 = 0.9;
/// That of saturated cloth.
const WET_ROUGHNESS: f32 = 0.45;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Body {
    pub name: String,
    #[serde(rename = "looks")]
    pub cached_materials: Vec<CachedMaterial>,
    pub points: Track,
    pub velocities: Track,
    pub extent: Track,
    pub face_sizes: Track,
    pub corners: Track,
    pub uvs: Track,
    pub attributes: BTreeMap<String, Track>,
    /// Vertex colours times the material's colour: for each vertex, or each corner if there are several materials.
    pub painted_colors: Track,
    /// The material's colour: one, or one for each face if there are several materials.
    pub plain_colors: Track,
    pub face_materials: Track,
    /// The faces of each material, if there are several.
    pub subsets: Vec<Track>,
    /// Each group's name, and whether each face is in it.
    pub groups: Vec<(String, Track)>,
    /// If it is rigid. Its points are then those of its own coordinates, and it has no velocities.
    #[serde(default)]
    pub poses: Poses,
    /// If it is a rod: the sizes, the points and the width of its centre lines.
    #[serde(default)]
    pub curves: [Track; 3],
    /// What a bake of the first release lacks, even if it is resumed.
    #[serde(default)]
    pub shading: Option<Shading>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Shading {
    /// At each vertex if it `is_smooth`, and otherwise at each corner.
    pub normals: Track,
    pub is_smooth: bool,
    /// Whether its vertices may be other ones in the next frame.
    pub is_remeshed: bool,
    /// If it can get wet: at each vertex, its vertex colour as stains and wetness have left it, and its roughness.
    /// With several materials, the colours are at each corner.
    pub stained_colors: Track,
    pub roughness: Track,
    /// The lowest corner and the size of the tiles of UV that its maps span, unless that is only one.
    #[serde(default)]
    pub tiles: Option<[[f32; 2]; 2]>,
}

impl Body {
    pub fn new(surface: &Surface) -> Self {
        let cached_materials = materials::cached_materials(surface);
        let subsets = if cached_materials.len() > 1 {
            cached_materials.iter().map(|_| Track::default()).collect()
        } else {
            Vec::new()
        };
        let groups = groups(surface).iter().map(|group| (group.name.clone(), Track::default())).collect();
        let is_remeshed = surface.is_remeshed || is_liquid(surface);
        let tiles = Some(Stains::tiles(surface).map(Into::into)).filter(|it| it[1] != [1.0; 2]);
        let shading = Some(Shading { is_smooth: surface.is_smooth, is_remeshed, tiles, ..Shading::default() });
        Self { name: surface.name.clone(), cached_materials, subsets, groups, shading, ..Self::default() }
    }

    pub fn tracks(&mut self) -> impl Iterator<Item = &mut Track> {
        let Self {
            points,
            velocities,
            extent,
            face_sizes,
            corners,
            uvs,
            painted_colors,
            plain_colors,
            face_materials,
            ..
        } = self;
        let own = [points, velocities, extent, face_sizes, corners, uvs, painted_colors, plain_colors, face_materials];
        let groups = self.groups.iter_mut().map(|group| &mut group.1);
        own.into_iter()
            .chain(self.attributes.values_mut())
            .chain(&mut self.subsets)
            .chain(groups)
            .chain(self.poses.tracks())
            .chain(&mut self.curves)
            .chain(self.shading.iter_mut().flat_map(|it| [&mut it.normals, &mut it.stained_colors, &mut it.roughness]))
    }

    pub fn record(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        let faces = Faces::of(surface);
        self.record_points(spool, frame, surface)?;
        if self.face_sizes.record(spool, frame, faces.iter().map(|face| [face.corners.len() as u32]))? {
            for ((_, track), group) in self.groups.iter_mut().zip(&surface.groups) {
                track.record(spool, frame, faces.iter().map(|face| [face.is_in(group).into()]))?;
            }
        }
        self.corners.record(spool, frame, faces.corners.iter().map(|&vertex| [vertex]))?;
        self.uvs.record(spool, frame, faces.uvs.iter().map(|&uv| bits(uv)))?;
        self.record_attributes(spool, frame, surface)?;
        self.record_shading(spool, frame, surface)?;
        self.record_materials(spool, frame, surface)
    }

    fn record_points(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        let point = |position: DVec3| bits(position.as_vec3());
        self.poses.record(spool, frame, surface)?;
        if surface.pose.is_none() || self.points.is_always_empty() {
            let points = surface.positions.iter().map(|&it| surface.pose.map_or(it, |pose| pose.undo(it)));
            let (low, high) = if surface.positions.is_empty() { Default::default() } else { bounds(points.clone()) };
            self.points.record(spool, frame, points.map(point))?;
            self.extent.record(spool, frame, [low, high].into_iter().map(point))?;
        }
        let velocities = surface.velocities.iter().take_while(|_| surface.pose.is_none());
        self.velocities.record(spool, frame, velocities.map(|&velocity| bits(velocity)))?;
        if let Some(curves) = &surface.curves {
            let [sizes, points, width] = &mut self.curves;
            sizes.record(spool, frame, curves.sizes.iter().map(|&size| [size]))?;
            points.record(spool, frame, curves.points.iter().copied().map(point))?;
            width.record(spool, frame, [bits([2.0 * curves.radius as f32])].into_iter())?;
        }
        Ok(())
    }

    fn record_shading(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        let Some(shading) = &mut self.shading else { return Ok(()) };
        if surface.pose.is_none() || shading.normals.is_always_empty() {
            shading.normals.record(spool, frame, normals::of(surface, shading.is_smooth).iter().map(|&it| bits(it)))?;
        }
        if !Stains::can_mark(surface) {
            return Ok(());
        }
        let (samples, faces) = (Stains::at_vertices(surface), Faces::of(surface));
        let color = |vertex: usize, material: u32| {
            let own = surface.colors.get(vertex).copied().unwrap_or(Vec3::ONE);
            bits(own * Vec3::from(self.cached_materials[material as usize].color) * samples[vertex].tint())
        };
        if self.subsets.is_empty() {
            shading.stained_colors.record(spool, frame, (0..samples.len()).map(|vertex| color(vertex, 0)))?;
        } else {
            let corners =
                faces.iter().flat_map(|face| faces.corners[face.corners].iter().map(move |&it| (it, face.material)));
            shading.stained_colors.record(
                spool,
                frame,
                corners.map(|(vertex, material)| color(vertex as usize, material)),
            )?;
        }
        let roughness = samples.iter().map(|sample| bits([ROUGHNESS + (WET_ROUGHNESS - ROUGHNESS) * sample.wetness]));
        shading.roughness.record(spool, frame, roughness).map(drop)
    }

    fn record_attributes(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        for attribute in &surface.attributes {
            self.attributes.entry(attribute.name.clone()).or_default();
        }
        // One that is absent now becomes empty: its old values might not match the points.
        for (name, track) in &mut self.attributes {
            track.record(spool, frame, surface.attribute(name).unwrap_or_default().iter().map(|&v| bits([v])))?;
        }
        Ok(())
    }

    fn record_materials(&mut self, spool: &mut Spool, frame: u32, surface: &Surface) -> io::Result<()> {
        let faces = Faces::of(surface);
        let tint = |material: u32| Vec3::from(self.cached_materials[material as usize].color);
        let reassigned = self.face_materials.record(spool, frame, faces.iter().map(|face| [face.material]))?;
        if self.subsets.is_empty() {
            self.plain_colors.record(spool, frame, [bits(tint(0))].into_iter())?;
            self.painted_colors.record(spool, frame, surface.colors.iter().map(|&color| bits(color * tint(0))))?;
            return Ok(());
        }
        let painted = faces.iter().take_while(|_| !surface.colors.is_empty()).flat_map(|face| {
            let tint = tint(face.material);
            faces.corners[face.corners].iter().map(move |&vertex| bits(surface.colors[vertex as usize] * tint))
        });
        self.painted_colors.record(spool, frame, painted)?;
        if reassigned {
            self.plain_colors.record(spool, frame, faces.iter().map(|face| bits(tint(face.material))))?;
            let mut members = vec![Vec::new(); self.subsets.len()];
            faces.iter().zip(0..).for_each(|(face, index)| members[face.material as usize].push([index]));
            for (subset, members) in self.subsets.iter_mut().zip(members) {
                subset.record(spool, frame, members.iter().copied())?;
            }
        }
        Ok(())
    }
}
