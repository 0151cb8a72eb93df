//! One frame of one body as Wavefront OBJ, and the material library that all its frames share.
//!
//! OBJ indexes positions and UVs separately, so the vertices stay the simulated points even along a UV seam.

use std::io::{self, Write};
use std::path::Path;

use glam::{Vec2, Vec3};
use slake_geometry::{Surface, linear_to_srgb};

use super::faces::{Faces, Wedges, groups};
use super::{CREATOR, materials, names};
use crate::disk::write_whole;

pub(super) fn write(out: &mut impl Write, surface: &Surface) -> io::Result<()> {
    writeln!(out, "# {CREATOR}\nmtllib {0}.mtl\no {0}", surface.name)?;
    for (vertex, position) in surface.positions.iter().enumerate() {
        let Vec3 { x, y, z } = position.as_vec3();
        match surface.colors.get(vertex).map(|color| color.map(linear_to_srgb).to_array()) {
            Some([red, green, blue]) => writeln!(out, "v {x} {y} {z} {red} {green} {blue}")?,
            None => writeln!(out, "v {x} {y} {z}")?,
        }
    }
    let faces = Faces::of(surface);
    // Corners must share their UV's index, or importers take every edge for a seam.
    let uvs = (!faces.uvs.is_empty()).then(|| Wedges::new(surface.positions.len(), faces.corners, faces.uvs));
    for (_, Vec2 { x, y }) in uvs.iter().flat_map(|uvs| &uvs.wedges) {
        writeln!(out, "vt {x} {y}")?;
    }
    let (material_names, mut current_material) = (material_names(surface), None);
    let group_names = names::unique(groups(surface).iter().map(|group| group.name.as_str()), names::word);
    let mut current_groups = Vec::new();
    if surface.is_smooth {
        writeln!(out, "s 1")?;
    }
    for face in faces.iter() {
        let own = groups(surface).iter().zip(&group_names).filter(|(group, _)| face.is_in(group)).map(|it| &**it.1);
        if !own.clone().eq(current_groups.iter().copied()) {
            current_groups = own.collect();
            writeln!(out, "g {}", if current_groups.is_empty() { "default".into() } else { current_groups.join(" ") })?;
        }
        if current_material.replace(face.material) != Some(face.material) {
            writeln!(out, "usemtl {}", material_names[face.material as usize])?;
        }
        out.write_all(b"f")?;
        for corner in face.corners {
            match &uvs {
                Some(uvs) => write!(out, " {}/{}", faces.corners[corner] + 1, uvs.corners[corner] + 1)?,
                None => write!(out, " {}", faces.corners[corner] + 1)?,
            }
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Writes `NAME.mtl` in `folder`, which lies directly inside the bake's folder.
pub(super) fn write_library(folder: &Path, surface: &Surface) -> io::Result<()> {
    write_whole(&folder.join(format!("{}.mtl", surface.name)), |out| {
        writeln!(out, "# {CREATOR}")?;
        for (cached, name) in materials::cached_materials(surface).iter().zip(material_names(surface)) {
            let [red, green, blue] = cached.color;
            writeln!(out, "\nnewmtl {name}\nKd {red} {green} {blue}\nKs 0 0 0\nillum 1")?;
            if let Some(texture) = cached.texture {
                writeln!(out, "map_Kd ../{}", materials::texture_path(&surface.name, texture))?;
            }
        }
        Ok(())
    })
}

fn material_names(surface: &Surface) -> Vec<String> {
    names::unique(surface.materials.iter().map(|material| material.name.as_str()), names::word)
}
