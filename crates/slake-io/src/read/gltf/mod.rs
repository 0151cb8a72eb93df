//! glTF 2.0: JSON that describes a scene (`schema`), and binary arrays that it points into (`data`). A GLB file is the
//! two in one container.
//!
//! The scene is a tree of nodes, each placed relative to its parent and perhaps showing a mesh (`scene`). We flatten it
//! into one mesh in world space (`primitive`). Skins and morph targets (`rig`) and animations (`clips`) do not
//! change that mesh, but are kept beside it.

mod clips;
mod data;
mod materials;
mod primitive;
mod rig;
mod scene;
mod schema;

use super::builder::Builder;
use super::error::{Fault, Place, quote};
use super::links::Links;
use super::text;
use data::Data;
use schema::Document;

/// In bytes: the magic word, the version and the length.
const GLB_HEADER_SIZE: usize = 12;
/// In bytes: the length and the kind.
const CHUNK_HEADER_SIZE: usize = 8;
const OLD_VERSION: &str = "it is not glTF 2.0; convert it or export it again";

pub(super) fn read(bytes: &[u8], links: &mut Links) -> Result<Builder, Fault> {
    let (json, binary_chunk) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let document = parse(json)?;
    check_extensions(&document, links)?;
    let data = Data::load(&document, binary_chunk, links)?;
    Ok(scene::flatten(&document, &data, links)?)
}

/// The JSON chunk of a GLB file, and its binary chunk if it has one.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Fault> {
    let word = |at: usize| bytes.get(at..).and_then(<[u8]>::first_chunk).map(|&word| u32::from_le_bytes(word) as usize);
    if word(4) != Some(2) {
        return Err(Place::Byte(4).fault(OLD_VERSION));
    }
    let chunk = |at: usize| {
        let content = word(at).and_then(|length| bytes.get(at + CHUNK_HEADER_SIZE..)?.get(..length));
        content.ok_or_else(|| Place::Byte(at).fault("the file ends before this chunk does"))
    };
    let json = chunk(GLB_HEADER_SIZE)?;
    let next = GLB_HEADER_SIZE + CHUNK_HEADER_SIZE + json.len();
    let has_binary = bytes.get(next + 4..next + CHUNK_HEADER_SIZE) == Some(b"BIN\0");
    Ok((json, has_binary.then(|| chunk(next)).transpose()?))
}

fn parse(json: &[u8]) -> Result<Document, String> {
    /// Version 1 keeps its items in objects where version 2 has lists.
    #[derive(serde::Deserialize)]
    struct Version1 {
        meshes: std::collections::HashMap<String, serde::de::IgnoredAny>,
    }
    let json = text::decode_text(json);
    // Some exporters pad the chunk with zeros instead of spaces.
    let json = json.trim_end_matches('\0');
    let document = serde_json::from_str(json).or_else(|error| serde_json::from_str(&integers(json)).or(Err(error)));
    document.map_err(|error| match serde_json::from_str::<Version1>(json) {
        Ok(old) if !old.meshes.is_empty() => OLD_VERSION.to_owned(),
        _ => format!("its JSON is not valid glTF: {error}"),
    })
}

/// The JSON with `3.0` spelt as `3`. glTF allows either for a count or an index.
fn integers(json: &str) -> String {
    let (mut out, mut rest, mut in_string) = (String::with_capacity(json.len()), json, false);
    while let Some(first) = rest.chars().next() {
        let (skipped, kept) = match first {
            '\\' if rest[1..].starts_with(['"', '\\']) => (0, 2),
            '.' if !in_string => {
                let after = rest[1..].trim_start_matches('0');
                if after.starts_with(|c: char| c.is_ascii_digit()) { (0, 1) } else { (rest.len() - after.len(), 0) }
            }
            _ => (0, first.len_utf8()),
        };
        in_string ^= first == '"';
        out.push_str(&rest[..kept]);
        rest = &rest[skipped + kept..];
    }
    out
}

fn check_extensions(document: &Document, links: &mut Links) -> Result<(), String> {
    for name in &document.extensions_required {
        let compression = match name.as_str() {
            "KHR_draco_mesh_compression" => "Draco",
            "EXT_meshopt_compression" | "KHR_meshopt_compression" => "meshopt",
            "KHR_mesh_quantization" | "KHR_texture_transform" | "KHR_materials_pbrSpecularGlossiness" => continue,
            _ => {
                links.warn(format!("the extension {} is not applied", quote(name)));
                continue;
            }
        };
        return Err(format!("it is compressed with {compression}; export it again with compression off"));
    }
    if document.extensions_used.iter().any(|name| name == "EXT_mesh_gpu_instancing") {
        links.warn("GPU instances are left out: each such mesh is read once".to_owned());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_may_have_a_decimal_point() {
        assert!(parse(br#"{ "scene": 0.0, "scenes": [{ "nodes": [0.00] }], "nodes": [{}] }"#).is_ok());
        assert!(parse(br#"{ "scene": 0.5 }"#).is_err());
        assert_eq!(integers(r#"[1.0, 1.05, "a\"1.0\\", 20.00]"#), r#"[1, 1.05, "a\"1.0\\", 20]"#);
    }
}
