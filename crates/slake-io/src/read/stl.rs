//! STL: loose triangles that share no vertices, as text or binary.
//!
//! Text is `solid NAME`, then `facet` blocks that each hold `vertex x y z` lines, then `endsolid`. Binary is 80 free
//! bytes, a count, and 50 bytes for each triangle. Those free bytes often begin with "solid" too, so that word decides
//! nothing. Stored normals are often wrong and are skipped: the order of the corners gives the winding.

use glam::{DVec3, Vec3};

use super::builder::{Builder, check_size};
use super::error::{Location, ParseError};
use super::links::Links;
use super::text;

/// In bytes.
const COUNT_OFFSET: usize = 80;
const HEADER_SIZE: usize = COUNT_OFFSET + 4;
/// In bytes: a normal and three corners of three floats each, and two spare bytes.
const FACET_SIZE: usize = 50;
/// How many bytes are searched for a sign of binary data.
const SAMPLE_SIZE: usize = 512;

pub(super) fn read(bytes: &[u8], links: &mut Links) -> Result<Builder, ParseError> {
    let sample = text::decode_text(&bytes[..bytes.len().min(SAMPLE_SIZE)]);
    // Any believable count has a control character for its highest byte.
    let is_binary = sample.chars().any(|c| c.is_ascii_control() && !c.is_ascii_whitespace());
    match bytes.split_first_chunk::<HEADER_SIZE>() {
        Some((header @ &[.., a, b, c, d], facets)) => {
            let count = u32::from_le_bytes([a, b, c, d]) as usize;
            let fits_count = count.checked_mul(FACET_SIZE) == Some(bytes.len() - header.len());
            if is_binary || fits_count { read_binary(count, facets, links) } else { read_text(bytes) }
        }
        None => read_text(bytes),
    }
}

fn read_binary(stated_count: usize, facets: &[u8], links: &mut Links) -> Result<Builder, ParseError> {
    let facets = facets.as_chunks::<FACET_SIZE>().0;
    // Programs that stream their output sometimes never go back to fill in the count.
    let count = if stated_count == 0 { facets.len() } else { stated_count };
    check_size(0, count).map_err(|cause| Location::Byte(COUNT_OFFSET).fault(cause))?;
    let place = |facet: usize| Location::Byte(HEADER_SIZE + facet * FACET_SIZE);
    if facets.len() < count {
        return Err(place(facets.len()).fault(format!("it ends after {} of its {count} triangles", facets.len())));
    }
    if facets.len() > count {
        links.warn(format!("data after the {count} triangles that the header counts is left out"));
    }
    let mut builder = Builder::default();
    builder.mesh.positions.reserve_exact(3 * count);
    for (index, facet) in facets[..count].iter().enumerate() {
        for corner in &facet.as_chunks::<4>().0.as_chunks::<3>().0[1..] {
            let position = Vec3::from(corner.map(f32::from_le_bytes));
            if !position.is_finite() {
                return Err(place(index).fault("a position is not a finite number"));
            }
            builder.add_vertex(position.as_dvec3())?;
        }
        builder.add_face(&[0, 1, 2].map(|corner| 3 * index as u32 + corner))?;
    }
    Ok(builder)
}

fn read_text(bytes: &[u8]) -> Result<Builder, ParseError> {
    let text = text::decode_text(bytes);
    let (mut builder, mut facet) = (Builder::default(), Vec::new());
    let (mut solid, mut first_triangle, mut last_line) = ("", 0, 1);
    for (number, line) in text::lines(&text) {
        let (keyword, rest) = text::first_word(line);
        let is = |word: &str| keyword.eq_ignore_ascii_case(word);
        let outcome = if is("vertex") {
            facet.push(builder.mesh.positions.len() as u32);
            text::finite_numbers(rest, 3).and_then(|(position, _)| builder.add_vertex(DVec3::from(position)))
        } else if (is("endloop") || is("endfacet")) && !facet.is_empty() {
            let added = match facet.len() {
                3.. => builder.add_face(&facet),
                _ => Err("a facet has fewer than three vertices".to_owned()),
            };
            facet.clear();
            added
        } else if is("solid") {
            let grouped = builder.group_since(first_triangle, solid);
            (solid, first_triangle) = (rest, builder.triangle_count());
            grouped
        } else {
            Ok(())
        };
        outcome.map_err(|cause| Location::Line(number).fault(cause))?;
        last_line = number;
    }
    if !facet.is_empty() {
        return Err(Location::Line(last_line).fault("it ends in the middle of a facet"));
    }
    builder.group_since(first_triangle, solid)?;
    Ok(builder)
}
