//! PLY: a header that declares tables, and then their rows, as text or in either byte order.
//!
//! ```text
//! element vertex 8                            a table and its number of rows
//! property float x                            a column
//! element face 6
//! property list uchar int vertex_indices      a column of lists, each led by its length
//! ```
//!
//! The format gives the names no meaning, so this module follows custom. A vertex column that custom does not explain
//! becomes an attribute, which is how painted weights arrive.

mod header;
mod rows;

use glam::{DVec3, Vec2};
use slake_geometry::{Attribute, Material, srgb_to_linear};

use super::builder::{Builder, check_size, strip_triangle, unstated_color};
use super::error::{ParseError, quote};
use super::links::Links;
use super::text;
use header::{Element, Header};
use rows::Rows;

const MAX_MATERIALS: usize = 32_768;
const INDEX_NAMES: &[&str] = &["vertex_indices", "vertex_index"];
const UV_NAMES: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
const COLOR_NAMES: [&[&str]; 3] =
    [&["red", "diffuse_red", "r"], &["green", "diffuse_green", "g"], &["blue", "diffuse_blue", "b"]];

pub(super) fn read(bytes: &[u8], links: &mut Links) -> Result<Builder, ParseError> {
    // Only a text file can have been saved with a byte order mark, or as UTF-16.
    let decoded = (!bytes.starts_with(b"pl") && !bytes.starts_with(b"PL")).then(|| text::decode_text(bytes));
    let bytes = decoded.as_deref().map_or(bytes, str::as_bytes);
    let header = Header::parse(bytes)?;
    let count = |name| header.elements.iter().find(|element| element.name == name).map_or(0, |element| element.rows);
    check_size(count("vertex"), count("face"))?;
    if count("face") == 0 && count("tristrips") == 0 {
        return Err("it has no faces; a point cloud must be meshed first".to_owned().into());
    }

    let (mut rows, mut builder, mut vertex_uvs) = (Rows::new(bytes, &header), Builder::default(), Vec::new());
    let vertices = count("vertex");
    for element in &header.elements {
        match element.name.as_str() {
            "vertex" if builder.mesh.positions.is_empty() => {
                vertex_uvs = read_vertices(&mut rows, element, &mut builder)?
            }
            "face" => read_faces(&mut rows, element, vertices, &mut builder, links)?,
            "tristrips" => read_strips(&mut rows, element, vertices, &mut builder)?,
            "material" => read_materials(&mut rows, element, &mut builder)?,
            _ => rows.each(element, |_| Ok(()))?,
        }
    }
    if builder.corner_uvs.is_empty() && !vertex_uvs.is_empty() {
        builder.set_vertex_uvs(&vertex_uvs);
    }
    builder.mesh.attributes.retain(|attribute| {
        let finite = attribute.values.iter().all(|value| value.is_finite());
        if !finite {
            links.warn(format!("property {} is left out: not all of it is finite", quote(&attribute.name)));
        }
        finite
    });
    add_materials(&header.textures, &mut builder, links);
    Ok(builder)
}

/// The columns of all these meanings, or `None` if one is missing.
fn columns<const N: usize>(element: &Element, names: [&[&str]; N]) -> Option<[usize; N]> {
    let found = names.map(|names| element.number_column(names));
    found.iter().all(Option::is_some).then(|| found.map(Option::unwrap_or_default))
}

/// Returns the vertices' UVs, if they have any.
fn read_vertices(rows: &mut Rows, element: &Element, builder: &mut Builder) -> Result<Vec<Vec2>, ParseError> {
    let position = columns(element, [&["x"], &["y"], &["z"]])
        .ok_or_else(|| element.place.fault("the vertices need the properties x, y and z"))?;
    let normal = columns(element, [&["nx"], &["ny"], &["nz"]]);
    let (uv, color) = (columns(element, UV_NAMES), columns(element, COLOR_NAMES));
    let explained: Vec<_> =
        [Some(position), normal, color].into_iter().flatten().flatten().chain(uv.into_iter().flatten()).collect();
    let full_scale = |column: usize| element.properties[column].scalar.full_scale();

    let mut attribute_columns = Vec::new();
    for (column, property) in element.properties.iter().enumerate() {
        let repeated = builder.mesh.attributes.iter().any(|attribute| attribute.name == property.name);
        if property.length.is_none() && !explained.contains(&column) && !repeated {
            builder.mesh.attributes.push(Attribute::new(property.name.clone(), Vec::new()));
            attribute_columns.push((column, if property.name == "alpha" { full_scale(column) } else { 1.0 }));
        }
    }
    let mut uvs = Vec::new();
    rows.each(element, |row| {
        let position = DVec3::from(position.map(|column| row.number(column)));
        if !position.is_finite() {
            return Err("a position is not a finite number".to_owned());
        }
        uvs.extend(uv.map(|uv| Vec2::from(uv.map(|column| row.number(column) as f32))));
        if let Some(color) = color {
            builder.color_next_vertex(color.map(|column| row.number(column) / full_scale(column)).into());
        }
        for (attribute, &(column, full)) in builder.mesh.attributes.iter_mut().zip(&attribute_columns) {
            attribute.values.push((row.number(column) / full) as f32);
        }
        builder.add_vertex(position)
    })?;
    builder.decode_srgb_colors();
    Ok(uvs)
}

fn read_faces(
    rows: &mut Rows,
    element: &Element,
    vertices: usize,
    builder: &mut Builder,
    links: &mut Links,
) -> Result<(), ParseError> {
    let indices = index_column(element)?;
    let (uvs, material) = (element.list_column(&["texcoord"]), element.number_column(&["texnumber", "material_index"]));
    for (column, property) in element.properties.iter().enumerate() {
        if property.length.is_some() && column != indices && Some(column) != uvs {
            links.warn(format!("the faces' list {} is left out; UVs are read from `texcoord`", quote(&property.name)));
        }
    }
    let mut face = Vec::new();
    rows.each(element, |row| {
        fill_indices(&mut face, row.list(indices), vertices)?;
        if face.len() < 3 {
            links.warn(super::SHORT_FACES_WARNING.to_owned());
            return Ok(());
        }
        builder.add_face(&face)?;
        if let Some(uvs) = uvs.map(|column| row.list(column)).filter(|uvs| !uvs.is_empty()) {
            if uvs.len() / 2 == face.len() {
                builder.set_last_uvs(uvs.as_chunks().0.iter().map(|&[u, v]| Vec2::new(u as f32, v as f32)));
            } else {
                links.warn("faces whose `texcoord` does not have two numbers for each corner get no UVs".to_owned());
            }
        }
        if let Some(column) = material {
            builder.assign_material(row.number(column) as u32);
        }
        Ok(())
    })
}

/// Range scanners store strips, with -1 between one and the next.
fn read_strips(rows: &mut Rows, element: &Element, vertices: usize, builder: &mut Builder) -> Result<(), ParseError> {
    let (indices, mut strip) = (index_column(element)?, Vec::new());
    rows.each(element, |row| {
        row.list(indices).split(|&index| index == -1.0).try_for_each(|numbers| {
            fill_indices(&mut strip, numbers, vertices)?;
            (0..strip.len().saturating_sub(2)).try_for_each(|start| builder.add_face(&strip_triangle(&strip, start)))
        })
    })
}

fn index_column(element: &Element) -> Result<usize, ParseError> {
    element.list_column(INDEX_NAMES).ok_or_else(|| element.place.fault("the faces need a list called vertex_indices"))
}

fn fill_indices(indices: &mut Vec<u32>, numbers: &[f64], vertices: usize) -> Result<(), String> {
    indices.clear();
    for &number in numbers {
        let index = number as u32;
        if f64::from(index) != number || index as usize >= vertices {
            return Err(format!("a face uses vertex {number}, but there are only {vertices}, counted from 0"));
        }
        indices.push(index);
    }
    Ok(())
}

/// Of a material, only the colour is read.
fn read_materials(rows: &mut Rows, element: &Element, builder: &mut Builder) -> Result<(), ParseError> {
    let (color, materials) = (columns(element, COLOR_NAMES), &mut builder.mesh.materials);
    rows.each(element, |row| {
        let Some(color) = color else { return Ok(()) };
        if materials.len() >= MAX_MATERIALS {
            return Err(format!("it is over the limit of {MAX_MATERIALS} materials"));
        }
        let share = |column: usize| (row.number(column) / element.properties[column].scalar.full_scale()) as f32;
        let linear = color.map(share).map(|it| if it > 0.0 { srgb_to_linear(it.min(1.0)) } else { 0.0 });
        materials.push(Material::new(format!("material{}", materials.len()), linear.into()));
        Ok(())
    })
}

/// Makes a material of each texture, in place of any that the file lists. A face that names none takes the first.
fn add_materials(textures: &[String], builder: &mut Builder, links: &mut Links) {
    if !textures.is_empty() {
        let is_painted = !builder.mesh.colors.is_empty();
        let textured = |name: &String| {
            let texture = links.texture(&links.mesh_path(), name);
            let mut material = Material::new(name, unstated_color(texture.is_some() || is_painted));
            material.texture = texture;
            material
        };
        builder.mesh.materials = textures.iter().map(textured).collect();
    }
    let count = builder.mesh.materials.len();
    if count == 0 {
        builder.mesh.material_indices = Vec::new();
        return;
    }
    builder.assign_material(0);
    builder.mesh.material_indices.iter_mut().filter(|index| **index as usize >= count).for_each(|index| *index = 0);
}
