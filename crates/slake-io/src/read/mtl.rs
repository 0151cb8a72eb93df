//! MTL, the material library of an OBJ file. Only the diffuse colour and its texture are read.
//!
//! ```text
//! newmtl name
//! Kd 0.8 0.1 0.1                     linear RGB, as Blender takes it
//! map_Kd -clamp on my weave.png      options, then a path that may hold spaces
//! ```
//!
//! Libraries are lost more often than any other part of a model, so nothing here is worse than a warning.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use glam::{DVec3, Vec3};
use slake_geometry::{Material, Mesh};

use super::builder::unstated_color;
use super::error::quote;
use super::links::Links;
use super::text;

#[derive(Default)]
struct Definition {
    color: Option<Vec3>,
    /// The library, and the text after `map_Kd` in it.
    texture: Option<(PathBuf, String)>,
}

/// Gives `mesh` the materials of these `names`, from the libraries that its `mtllib` statements name.
pub(super) fn assign_materials(mesh: &mut Mesh, names: Vec<String>, statements: &[String], links: &mut Links) {
    let (mut definitions, mut seen, mut all_found) = (HashMap::new(), HashSet::new(), true);
    for statement in statements.iter().filter(|statement| !statement.is_empty() && seen.insert(statement.as_str())) {
        let Err(cause) = read_library(statement, &mut definitions, links) else { continue };
        // Spaces may be part of one name or separate several, and only trying tells which.
        let parts = statement.split_ascii_whitespace().collect::<Vec<_>>();
        if parts.iter().filter(|part| read_library(part, &mut definitions, links).is_ok()).count() < parts.len() {
            links.warn(format!("material library {} is left out: {cause}", quote(statement)));
            all_found = false;
        }
    }
    if let Some(name) = names.iter().find(|name| all_found && !name.is_empty() && !definitions.contains_key(*name)) {
        links.warn(format!("material {} is in no material library", quote(name)));
    }
    // One material of which nothing is known says no more than none.
    if names.len() == 1 && !definitions.contains_key(&names[0]) {
        mesh.material_indices = Vec::new();
        return;
    }
    let has_vertex_colors = !mesh.colors.is_empty();
    let material = |name: String| {
        let definition = definitions.remove(&name).unwrap_or_default();
        // Maya writes a black colour beside a texture, meaning that the texture replaces it.
        let color = definition.color.filter(|&color| color != Vec3::ZERO || definition.texture.is_none());
        let texture = definition.texture.and_then(|(library, statement)| {
            let path = texture_path(&statement, links);
            links.texture(&library, path)
        });
        let plain = unstated_color(texture.is_some() || has_vertex_colors);
        let mut material = Material::new(if name.is_empty() { "default" } else { &name }, color.unwrap_or(plain));
        material.texture = texture;
        material
    };
    mesh.materials = names.into_iter().map(material).collect();
}

fn read_library(name: &str, definitions: &mut HashMap<String, Definition>, links: &mut Links) -> Result<(), String> {
    let (path, bytes) = links.read(&links.mesh_path(), name)?;
    let text = text::decode_text(&bytes);
    let mut current = None;
    for (number, line) in text::lines(&text) {
        let (keyword, rest) = text::first_word(line);
        match (keyword.to_ascii_lowercase().as_str(), &mut current) {
            ("newmtl", _) => current = Some(definitions.entry(rest.to_owned()).or_default()),
            ("map_kd", Some(definition)) => definition.texture = Some((path.clone(), rest.to_owned())),
            ("kd", Some(definition)) => match text::finite_numbers::<3>(rest, 1) {
                Ok((channels, count)) => {
                    let color = if count == 3 { DVec3::from(channels) } else { DVec3::splat(channels[0]) };
                    definition.color = Some(color.as_vec3().clamp(Vec3::ZERO, Vec3::ONE));
                }
                Err(cause) => links.warn(format!("{}, line {number}: {cause}", quote(name))),
            },
            _ => {}
        }
    }
    Ok(())
}

/// Skips the options that come before a texture's path.
fn texture_path<'a>(mut statement: &'a str, links: &mut Links) -> &'a str {
    loop {
        let (option, mut rest) = text::first_word(statement);
        // The most arguments that the option takes, and the value at which it does not move the texture.
        let (arguments, neutral) = match option {
            "-s" => (3, Some(1.0)),
            "-o" => (3, Some(0.0)),
            "-t" => (3, None),
            "-mm" => (2, None),
            "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-clamp" | "-colorspace" | "-imfchan" | "-texres"
            | "-type" => (1, None),
            _ => return statement,
        };
        for index in 0..arguments {
            let (word, after) = text::first_word(rest);
            let value = text::number(word).ok();
            if index > 0 && value.is_none() {
                break;
            }
            if neutral.is_some() && value != neutral {
                links.warn(format!("the texture option {} is not applied", quote(option)));
            }
            rest = after;
        }
        statement = rest;
    }
}
