//! Wavefront OBJ: one statement a line, named by its first word.
//!
//! ```text
//! v 0 0 0 [r g b]     a vertex, perhaps with an sRGB colour
//! vt 0.5 1            a texture coordinate
//! f 1/1 2/2 -1/-1     a face: vertex[/uv[/normal]], counted from 1, or back from the latest if negative
//! l 1 2 3             a line through some vertices
//! o name              the object that the next faces belong to
//! g name name         their groups
//! usemtl name         their material, from a library that `mtllib` names
//! ```
//!
//! Normals and curves mean nothing to a simulation, and are skipped. So are lines, unless the file has no faces. Then it is
//! a rod's, and each of their edges is the triangle (a, b, b).

use std::borrow::Cow;
use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec2};
use slake_geometry::{MAX_VERTICES, parallel};
use smallvec::SmallVec;

use super::builder::Builder;
use super::error::{Location, ParseError, quote};
use super::links::Links;
use super::{mtl, text};

/// In place of a UV's index, at a corner that has none.
const NO_UV: u32 = u32::MAX;

/// So many statements are parsed at a time, side by side, and then carried out in their order.
const BATCH: usize = 1 << 16;

pub(super) fn read(bytes: &[u8], links: &mut Links) -> Result<Builder, ParseError> {
    let text = text::decode_text(bytes);
    let has_faces = text::lines(&text).any(|(_, line)| text::first_word(line).0 == "f");
    let (mut parser, mut lines) =
        (Parser { takes_lines: !has_faces, ..Parser::default() }, joined_lines(&text).peekable());
    while lines.peek().is_some() {
        let batch = Vec::from_iter(lines.by_ref().take(BATCH));
        for (statement, &(number, _)) in
            parallel::map(batch.len(), |it| Statement::parse(&batch[it].1)).iter().zip(&batch)
        {
            parser.statement(number, statement, links).map_err(|cause| Location::Line(number).fault(cause))?;
        }
    }
    parser.finish(links)
}

/// Each line with its number, and with those joined on that its backslash asks for.
fn joined_lines(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut lines = text::lines(text);
    std::iter::from_fn(move || {
        let (number, mut line) = lines.next()?;
        // Comments are spared because they often end in a Windows folder.
        if !line.ends_with('\\') || line.starts_with('#') {
            return Some((number, line.into()));
        }
        let mut joined = String::new();
        while let Some(start) = line.strip_suffix('\\') {
            joined.extend([start, " "]);
            line = lines.next().map_or("", |(_, next)| next);
        }
        Some((number, (joined + line).trim_ascii().to_owned().into()))
    })
}

/// The corners of a face or a line.
struct Corners<'a> {
    text: &'a str,
    /// Each one's vertex and UV as written, or 0 for what is no index.
    indices: SmallVec<[[i64; 2]; 4]>,
}

impl<'a> Corners<'a> {
    fn parse(text: &'a str) -> Self {
        let corner = |word| {
            let (vertex, rest) = split_at_slash(word);
            [vertex.parse().unwrap_or(0), split_at_slash(rest).0.parse().unwrap_or(0)]
        };
        Self { text, indices: text::words(text).map(corner).collect() }
    }
}

/// As much of a line as can be understood without those before it.
enum Statement<'a> {
    /// Its numbers, and how many there are.
    Vertex(Result<([f64; 6], usize), String>),
    Uv(Vec2),
    Face(Corners<'a>),
    Line(Corners<'a>),
    /// Its first word, and the rest.
    Other(&'a str, &'a str),
}

impl<'a> Statement<'a> {
    fn parse(line: &'a str) -> Self {
        match text::first_word(line) {
            ("v", rest) => Self::Vertex(text::finite_numbers(rest, 3)),
            // The builder mends UVs that are no numbers.
            ("vt", rest) => Self::Uv(text::finite_numbers(rest, 1).map_or(DVec2::NAN, |it| it.0.into()).as_vec2()),
            ("f", rest) => Self::Face(Corners::parse(rest)),
            ("l", rest) => Self::Line(Corners::parse(rest)),
            (word, rest) => Self::Other(word, rest),
        }
    }
}

#[derive(Default)]
struct Parser {
    takes_lines: bool,
    builder: Builder,
    uvs: Vec<Vec2>,
    /// An index into `uvs` for each corner so far.
    uv_indices: Vec<u32>,
    face: Vec<u32>,
    /// The highest vertex index in any face, and its line. Vertices may follow their faces, so it is checked last.
    highest_vertex: Option<(u32, usize)>,
    object: Span,
    groups: Span,
    material: Span,
    libraries: Vec<String>,
    material_indices: HashMap<String, u32>,
}

/// The text of the latest `o`, `g` or `usemtl` statement, and the first triangle that it applies to.
#[derive(Default)]
struct Span {
    text: String,
    first_triangle: usize,
}

impl Span {
    /// Begins the next span, and returns the one that ends.
    fn switch(&mut self, text: &str, builder: &Builder) -> Self {
        std::mem::replace(self, Self { text: text.to_owned(), first_triangle: builder.triangle_count() })
    }
}

impl Parser {
    fn statement(&mut self, line_number: usize, statement: &Statement, links: &mut Links) -> Result<(), String> {
        match *statement {
            Statement::Vertex(ref numbers) => self.vertex(numbers.clone()?)?,
            Statement::Uv(uv) => self.uv(uv)?,
            Statement::Face(ref corners) => self.face(line_number, corners, links)?,
            Statement::Line(ref corners) if self.takes_lines => self.line(line_number, corners)?,
            Statement::Other("o", name) => self.switch_object(name)?,
            Statement::Other("g", names) => self.switch_groups(names)?,
            Statement::Other("usemtl", name) => self.switch_material(name),
            Statement::Other("mtllib", names) => self.libraries.push(names.to_owned()),
            Statement::Other("surf", _) => {
                links.warn("free-form surfaces are left out; export them as polygons".to_owned());
            }
            _ => {}
        }
        Ok(())
    }

    fn vertex(&mut self, ([x, y, z, red, green, blue], count): ([f64; 6], usize)) -> Result<(), String> {
        if count == 6 {
            self.builder.color_next_vertex(DVec3::new(red, green, blue));
        }
        self.builder.add_vertex(DVec3::new(x, y, z))
    }

    fn uv(&mut self, uv: Vec2) -> Result<(), String> {
        if self.uvs.len() == MAX_VERTICES {
            return Err(format!("it is over the limit of {MAX_VERTICES} UVs"));
        }
        self.uvs.push(uv);
        Ok(())
    }

    /// Reads some `corners` into its `face`, and notes their UVs.
    fn corners(&mut self, line_number: usize, corners: &Corners) -> Result<(), String> {
        self.face.clear();
        for (place, &[vertex, uv]) in corners.indices.iter().enumerate() {
            let word = || quote(text::words(corners.text).nth(place).unwrap_or_default());
            let vertex = resolve(vertex, self.builder.mesh.positions.len())
                .ok_or_else(|| format!("{} names no vertex; they are counted from 1", word()))?;
            if self.highest_vertex.is_none_or(|(highest, _)| vertex > highest) {
                self.highest_vertex = Some((vertex, line_number));
            }
            self.face.push(vertex);
            self.uv_indices.push(resolve(uv, self.uvs.len()).unwrap_or(NO_UV));
        }
        Ok(())
    }

    fn line(&mut self, line_number: usize, corners: &Corners) -> Result<(), String> {
        self.corners(line_number, corners)?;
        self.uv_indices.clear();
        self.face.windows(2).try_for_each(|ends| self.builder.add_face(&[ends[0], ends[1], ends[1]]))
    }

    fn face(&mut self, line_number: usize, corners: &Corners, links: &mut Links) -> Result<(), String> {
        let first_corner = self.uv_indices.len();
        self.corners(line_number, corners)?;
        if self.face.len() < 3 {
            links.warn(super::SHORT_FACES_WARNING.to_owned());
            self.uv_indices.truncate(first_corner);
            return Ok(());
        }
        self.builder.add_face(&self.face)
    }

    fn switch_object(&mut self, name: &str) -> Result<(), String> {
        // Files in which only some objects have groups do not mean those to run on into the next.
        if self.groups.first_triangle < self.builder.triangle_count() {
            self.switch_groups("")?;
        }
        let ended = self.object.switch(name, &self.builder);
        self.builder.group_since(ended.first_triangle, &ended.text)
    }

    fn switch_groups(&mut self, names: &str) -> Result<(), String> {
        let ended = self.groups.switch(names, &self.builder);
        ended.text.split_ascii_whitespace().try_for_each(|name| self.builder.group_since(ended.first_triangle, name))
    }

    fn switch_material(&mut self, name: &str) {
        let ended = self.material.switch(name, &self.builder);
        if ended.first_triangle < self.builder.triangle_count() {
            let next_index = self.material_indices.len() as u32;
            self.builder.assign_material(*self.material_indices.entry(ended.text).or_insert(next_index));
        }
    }

    fn finish(mut self, links: &mut Links) -> Result<Builder, ParseError> {
        let vertices = self.builder.mesh.positions.len();
        if let Some((vertex, line)) = self.highest_vertex.filter(|&(vertex, _)| vertex as usize >= vertices) {
            let cause = format!("a face uses vertex {}, but there are only {vertices}", u64::from(vertex) + 1);
            return Err(Location::Line(line).fault(cause));
        }
        self.switch_object("")?;
        self.switch_groups("")?;
        self.switch_material("");

        let uv_at = |&index: &u32| self.uvs.get(index as usize).copied();
        if self.uv_indices.iter().any(|index| uv_at(index).is_some()) {
            self.builder.corner_uvs = self.uv_indices.iter().map(|index| uv_at(index).unwrap_or_default()).collect();
        }
        if self.uv_indices.iter().any(|index| *index != NO_UV && uv_at(index).is_none()) {
            links.warn("some faces use UVs that the file does not have".to_owned());
        }

        self.builder.decode_srgb_colors();
        let mut names: Vec<_> = self.material_indices.into_iter().collect();
        names.sort_unstable_by_key(|&(_, index)| index);
        mtl::assign_materials(
            &mut self.builder.mesh,
            names.into_iter().map(|(name, _)| name).collect(),
            &self.libraries,
            links,
        );
        Ok(self.builder)
    }
}

/// Scanning bytes is several times quicker than `split_once` on words this short.
fn split_at_slash(word: &str) -> (&str, &str) {
    word.bytes().position(|byte| byte == b'/').map_or((word, ""), |at| (&word[..at], &word[at + 1..]))
}

/// Turns an index as written into one from 0, given how many items have been defined so far.
fn resolve(written: i64, defined: usize) -> Option<u32> {
    u32::try_from(if written < 0 { defined as i64 + written } else { written - 1 }).ok()
}
