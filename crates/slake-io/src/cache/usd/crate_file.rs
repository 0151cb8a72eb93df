//! USD's binary *crate* format, version 0.8.0. All numbers are little-endian.
//!
//! ```text
//! header     the magic word, the version, and where the contents lie
//! values     the spool's arrays, then every other value that does not fit in 32 bits
//! TOKENS     every distinct piece of text; all else refers to text by its index here
//! STRINGS    the tokens that serve as strings
//! FIELDS     pairs of a name and a value reference
//! FIELDSETS  runs of fields, each ended by -1
//! PATHS      the tree of names, depth first
//! SPECS      for each path, its kind and its run of fields
//! contents   where each of the six sections lies
//! ```
//!
//! A *value reference* is 64 bits: two flags, a type, and either the value itself or its place in the file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use glam::Vec3;

use super::motion::Motion;
use super::spec::{Item, Spec, Value};
use crate::cache::recording::{Offset, Playback, Track};
use crate::usdc::{IS_ARRAY, IS_INLINE, TYPE_SHIFT};

const MAGIC_AND_VERSION: &[u8; 16] = b"PXR-USDC\x00\x08\x00\0\0\0\0\0";
/// In bytes.
pub(super) const HEADER_SIZE: u64 = 88;
/// A value nested in another is reached by a jump, in bytes. This one lands just after the jump itself.
const JUMP_TO_NEXT: u64 = 8;
/// The flags that begin a list which replaces weaker layers' lists, or goes before them.
const EXPLICIT_LIST: u8 = 0b11;
const PREPENDED_LIST: u8 = 0b10_0000;

/// The numbers are those of the file format.
enum Type {
    Bool = 1,
    Int = 3,
    Float = 8,
    Double = 9,
    String = 10,
    Token = 11,
    Asset = 12,
    Float2 = 20,
    Float3 = 24,
    Float4 = 28,
    Dictionary = 31,
    TokenList = 32,
    PathList = 34,
    Tokens = 41,
    Specifier = 42,
    Variability = 44,
    TimeSamples = 46,
    Doubles = 48,
}

/// Writes the layer, whose tracks refer to `arrays` and have `frames` frames.
pub(super) fn write(out: &mut BufWriter<File>, mut arrays: Playback, layer: &Spec, frames: u32) -> io::Result<()> {
    out.write_all(&[0; HEADER_SIZE as usize])?;
    let position = HEADER_SIZE + arrays.copy_all(out)?;
    let mut rows = Vec::new();
    flatten(layer, String::new(), false, &mut rows);
    let mut encoder = Encoder {
        out,
        arrays,
        position,
        frames,
        times: 0,
        // A property's token is stored negated, so none may have the index 0.
        tokens: HashMap::from([(String::new(), 0)]),
        token_text: vec![0],
        strings: Vec::new(),
        paths: rows.iter().map(|row| row.path.as_str()).zip(0..).collect(),
    };
    let times = (0..frames).map(|frame| f64::from(frame).to_bits());
    encoder.times = encoder.store(Type::Doubles, &longs([u64::from(frames)].into_iter().chain(times)))?;

    let sections = encoder.sections(&rows)?;
    let mut contents = longs([sections.len() as u64]);
    for (name, bytes) in sections {
        contents.extend(format!("{name:\0<16}").bytes());
        contents.extend(longs([encoder.append(&bytes)?, bytes.len() as u64]));
    }
    let contents_start = encoder.append(&contents)?;
    out.rewind()?;
    out.write_all(MAGIC_AND_VERSION)?;
    out.write_all(&contents_start.to_le_bytes())
}

/// A spec in depth-first order.
struct Row<'a> {
    spec: &'a Spec<'a>,
    path: String,
    /// What follows: -2 nothing, -1 a child, 0 a sibling, or else a child and, this many rows on, a sibling.
    jump: i32,
}

fn flatten<'a>(spec: &'a Spec, path: String, has_sibling: bool, rows: &mut Vec<Row<'a>>) {
    let row = rows.len();
    rows.push(Row { spec, path, jump: 0 });
    for (index, child) in spec.children.iter().enumerate() {
        let path = format!("{}{}{}", rows[row].path, if child.is_property() { '.' } else { '/' }, child.name);
        flatten(child, path, index + 1 < spec.children.len(), rows);
    }
    rows[row].jump = match (spec.children.is_empty(), has_sibling) {
        (true, false) => -2,
        (false, false) => -1,
        (true, true) => 0,
        (false, true) => (rows.len() - row) as i32,
    };
}

struct Encoder<'a> {
    out: &'a mut BufWriter<File>,
    arrays: Playback,
    /// In bytes from the start of the file.
    position: u64,
    frames: u32,
    /// Refers to the list of frame numbers that all animated attributes share.
    times: u64,
    tokens: HashMap<String, u32>,
    token_text: Vec<u8>,
    strings: Vec<u32>,
    paths: HashMap<&'a str, u32>,
}

impl Encoder<'_> {
    fn sections(&mut self, rows: &[Row]) -> io::Result<[(&'static str, Vec<u8>); 6]> {
        let (mut field_names, mut field_values, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut run_starts, mut path_names) = (Vec::new(), Vec::new());
        for Row { spec, .. } in rows {
            let name = self.token(&spec.name) as i32;
            path_names.push(if spec.is_property() { -name } else { name });
            run_starts.push(runs.len() as i32);
            for (name, value) in &spec.fields {
                runs.push(field_names.len() as i32);
                field_names.push(self.token(name) as i32);
                field_values.push(self.reference(value)?);
            }
            runs.push(-1);
        }
        let count = |count: usize| longs([count as u64]);
        let every_row = integers(0..rows.len() as i32);
        let jumps = integers(rows.iter().map(|row| row.jump));
        let kinds = integers(rows.iter().map(|row| row.spec.kind as i32));
        Ok([
            ("TOKENS", [count(self.tokens.len()), count(self.token_text.len()), lz4(&self.token_text)].concat()),
            ("STRINGS", counted(&self.strings)),
            ("FIELDS", [count(field_names.len()), integers(field_names), lz4(&longs(field_values))].concat()),
            ("FIELDSETS", [count(runs.len()), integers(runs)].concat()),
            ("PATHS", [count(rows.len()), count(rows.len()), every_row.clone(), integers(path_names), jumps].concat()),
            ("SPECS", [count(rows.len()), every_row, integers(run_starts), kinds].concat()),
        ])
    }

    /// Stores a value if it needs storing, and returns its value reference.
    fn reference(&mut self, value: &Value) -> io::Result<u64> {
        let inline = |kind: Type, payload: u32| Ok(IS_INLINE | (kind as u64) << TYPE_SHIFT | u64::from(payload));
        match value {
            Value::Bool(value) => inline(Type::Bool, u32::from(*value)),
            Value::Int(value) => inline(Type::Int, *value),
            Value::Float(value) => inline(Type::Float, value.to_bits()),
            Value::String(text) => inline(Type::String, self.string(text)),
            Value::Token(text) => inline(Type::Token, self.token(text)),
            Value::Asset(path) => inline(Type::Asset, self.token(path)),
            Value::Defined => inline(Type::Specifier, 0),
            Value::Uniform => inline(Type::Variability, 1),
            Value::Double(value) => self.store(Type::Double, &value.to_le_bytes()),
            Value::Float2(vector) => self.store(Type::Float2, vector.map(f32::to_le_bytes).as_flattened()),
            Value::Float3(vector) => self.store(Type::Float3, vector.map(f32::to_le_bytes).as_flattened()),
            Value::Float4(vector) => self.store(Type::Float4, vector.map(f32::to_le_bytes).as_flattened()),
            Value::Tokens(texts) => {
                let tokens: Vec<_> = texts.iter().map(|text| self.token(text)).collect();
                self.store(Type::Tokens, &counted(&tokens))
            }
            Value::TokenArray(texts) => {
                let tokens: Vec<_> = texts.iter().map(|text| self.token(text)).collect();
                Ok(IS_ARRAY | self.store(Type::Token, &counted(&tokens))?)
            }
            Value::Prepended(text) => {
                let list = [vec![PREPENDED_LIST], counted(&[self.token(text)])].concat();
                self.store(Type::TokenList, &list)
            }
            Value::Target(path) => {
                self.store(Type::PathList, &[vec![EXPLICIT_LIST], counted(&[self.paths[path.as_str()]])].concat())
            }
            Value::Dictionary(entries) => {
                let mut bytes = longs([entries.len() as u64]);
                for (key, value) in entries {
                    bytes.extend(self.string(key).to_le_bytes());
                    bytes.extend(longs([JUMP_TO_NEXT, self.reference(value)?]));
                }
                self.store(Type::Dictionary, &bytes)
            }
            Value::Array(item, track) => Ok(array_reference(*item, track.at(0))),
            Value::Samples(item, track) => self.samples(|frame| array_reference(*item, track.at(frame))),
            Value::Singles(item, track) => {
                let first_item = |offset| offset + size_of::<u64>() as u64;
                self.samples(|frame| array_reference(*item, track.at(frame).map(first_item)) & !IS_ARRAY)
            }
            Value::Assets(paths) => {
                let references = paths.iter().map(|path| inline(Type::Asset, self.token(path)));
                let references = references.collect::<io::Result<Vec<_>>>()?;
                self.samples(|frame| references[frame as usize])
            }
            Value::Held(item, track, motion) => {
                self.samples_of(*motion, |_, frame, _| Ok(array_reference(*item, track.at(frame))))
            }
            Value::Points(motion) => self.moving(*motion, &motion.body.points, 0),
            Value::Velocities(motion) => self.moving(*motion, &motion.body.velocities, 1),
            Value::Extent(motion) => self.moving(*motion, &motion.body.extent, 2),
        }
    }

    /// One `part` of a motion's state at each of its samples. The `track` has that at whole frames.
    fn moving(&mut self, motion: Motion, track: &Track, part: usize) -> io::Result<u64> {
        self.samples_of(motion, |encoder, frame, offset| {
            let moved = (offset != 0.0).then(|| motion.state(&mut encoder.arrays, frame, offset)).transpose()?;
            let vectors = match &moved {
                Some(state) if state[part] != encoder.arrays.array::<Vec3>(track, frame)? => &state[part],
                _ => return Ok(array_reference(Item::Float3, track.at(frame))),
            };
            let words = vectors.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes);
            let bytes: Vec<_> = longs([vectors.len() as u64]).into_iter().chain(words).collect();
            Ok(IS_ARRAY | encoder.store(Type::Float3, &bytes)?)
        })
    }

    /// Stores the `reference` at each sample of a `motion`, which it is asked for by the sample's frame and offset.
    fn samples_of(
        &mut self,
        motion: Motion,
        reference: impl Fn(&mut Self, u32, f64) -> io::Result<u64>,
    ) -> io::Result<u64> {
        let samples = motion.samples();
        let references = samples.iter().map(|&(frame, offset)| reference(self, frame, offset));
        let (references, count) = (references.collect::<io::Result<Vec<_>>>()?, samples.len() as u64);
        let times = samples.iter().map(|&(frame, offset)| (f64::from(frame) + offset).to_bits());
        let times = self.store(Type::Doubles, &longs([count].into_iter().chain(times)))?;
        self.store(Type::TimeSamples, &longs([JUMP_TO_NEXT, times, JUMP_TO_NEXT, count].into_iter().chain(references)))
    }

    /// Stores the `reference` at each frame. Every frame gets one, if only to old bytes, because readers blend across a gap.
    fn samples(&mut self, reference: impl Fn(u32) -> u64) -> io::Result<u64> {
        let head = [JUMP_TO_NEXT, self.times, JUMP_TO_NEXT, u64::from(self.frames)];
        self.store(Type::TimeSamples, &longs(head.into_iter().chain((0..self.frames).map(reference))))
    }

    fn token(&mut self, text: &str) -> u32 {
        let unused = self.tokens.len() as u32;
        *self.tokens.entry(text.to_owned()).or_insert_with(|| {
            self.token_text.extend(text.bytes().chain([0]));
            unused
        })
    }

    fn string(&mut self, text: &str) -> u32 {
        let token = self.token(text);
        self.strings.push(token);
        self.strings.len() as u32 - 1
    }

    fn store(&mut self, kind: Type, bytes: &[u8]) -> io::Result<u64> {
        Ok((kind as u64) << TYPE_SHIFT | self.append(bytes)?)
    }

    /// Returns where the bytes begin.
    fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let start = self.position;
        self.position += bytes.len() as u64;
        self.out.write_all(bytes).map(|()| start)
    }
}

/// The place 0 stands for an empty array.
fn array_reference(item: Item, offset: Option<Offset>) -> u64 {
    IS_ARRAY | (item as u64) << TYPE_SHIFT | offset.map_or(0, |offset| HEADER_SIZE + offset)
}

fn longs(values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    values.into_iter().flat_map(u64::to_le_bytes).collect()
}

fn counted(indices: &[u32]) -> Vec<u8> {
    longs([indices.len() as u64]).into_iter().chain(indices.iter().flat_map(|index| index.to_le_bytes())).collect()
}

/// A table column: the commonest difference between neighbours, two bits for the width of each difference, and the
/// differences. Tables are tiny beside the arrays, so we give every difference its full width.
fn integers(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    const FOUR_AT_FULL_WIDTH: u8 = 0xFF;
    let mut previous = 0;
    let differences: Vec<_> =
        values.into_iter().map(|value| (value - std::mem::replace(&mut previous, value)).to_le_bytes()).collect();
    // Some readers would look for numbers that the last byte has a width for.
    let widths: Vec<_> = differences.chunks(4).map(|four| FOUR_AT_FULL_WIDTH >> (8 - 2 * four.len())).collect();
    lz4(&[&0_i32.to_le_bytes(), &widths[..], differences.as_flattened()].concat())
}

/// Tables must be LZ4 blocks, but a block may be one run of literal bytes. The run's length is in the upper half of the
/// first byte, and if that is full, in further bytes that add to it until one is not full.
fn lz4(bytes: &[u8]) -> Vec<u8> {
    const SINGLE_BLOCK: u8 = 0;
    const FULL_HALF: usize = 0xF;
    let mut block = vec![SINGLE_BLOCK, (bytes.len().min(FULL_HALF) << 4) as u8];
    if let Some(rest) = bytes.len().checked_sub(FULL_HALF) {
        block.extend(std::iter::repeat_n(u8::MAX, rest / 255).chain([(rest % 255) as u8]));
    }
    block.extend(bytes);
    [longs([block.len() as u64]), block].concat()
}
