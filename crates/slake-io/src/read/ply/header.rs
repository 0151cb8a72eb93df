//! The text that begins every PLY file and declares its tables.

use crate::read::error::{Location, ParseError, quote};
use crate::read::scalar::{ByteOrder, Scalar};
use crate::read::text;

/// The most properties that an element may have. Each one of a vertex's may become a list in memory.
const MAX_PROPERTIES: usize = 1000;

#[derive(Default)]
pub(super) struct Header {
    /// `None` if the rows are text.
    pub byte_order: Option<ByteOrder>,
    pub elements: Vec<Element>,
    /// From `comment TextureFile` lines, MeshLab's convention.
    pub textures: Vec<String>,
    /// In bytes.
    pub size: usize,
    pub line_count: usize,
}

/// A table.
pub(super) struct Element {
    pub name: String,
    pub rows: usize,
    pub properties: Vec<Property>,
    /// Where it is declared.
    pub place: Location,
}

/// A column.
pub(super) struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// If each cell is a list, the type of the length that leads it.
    pub length: Option<Scalar>,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        if !bytes.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
            return Err(Location::Line(1).fault("it does not begin with `ply`"));
        }
        let ends_lines_with_cr = bytes[3..].starts_with(b"\r") && !bytes[3..].starts_with(b"\r\n");
        let mut header = Self::default();
        while header.size < bytes.len() {
            let rest = &bytes[header.size..];
            let (length, with_ending) = text::first_line(rest);
            let line = text::decode_text(rest[..length].trim_ascii());
            header.line_count += 1;
            if line == "end_header" {
                // After a bare CR, a byte that looks like LF is already data.
                header.size += if ends_lines_with_cr { with_ending.min(length + 1) } else { with_ending };
                return Ok(header);
            }
            header.size += with_ending;
            header.declare(&line).map_err(|cause| Location::Line(header.line_count).fault(cause))?;
        }
        Err("its header has no `end_header`".to_owned().into())
    }

    fn declare(&mut self, line: &str) -> Result<(), String> {
        let (keyword, rest) = text::first_word(line);
        let (second, rest) = text::first_word(rest);
        match (keyword, second) {
            ("format", "ascii") => self.byte_order = None,
            ("format", "binary_little_endian") => self.byte_order = Some(ByteOrder::Little),
            ("format", "binary_big_endian") => self.byte_order = Some(ByteOrder::Big),
            ("format", other) => return Err(format!("{} is not a PLY format", quote(other))),
            ("comment", tag) if tag.eq_ignore_ascii_case("TextureFile") => self.textures.push(rest.to_owned()),
            ("element", name) => {
                let rows = rest.parse().map_err(|_| format!("{} is not a count", quote(rest)))?;
                let place = Location::Line(self.line_count);
                self.elements.push(Element { name: name.to_ascii_lowercase(), rows, properties: Vec::new(), place });
            }
            ("property", "list") => {
                let (length, rest) = text::first_word(rest);
                let (item, name) = text::first_word(rest);
                self.add(Property { name: name.to_owned(), scalar: scalar(item)?, length: Some(scalar(length)?) })?;
            }
            ("property", kind) => self.add(Property { name: rest.to_owned(), scalar: scalar(kind)?, length: None })?,
            // Exporters leave remarks here without saying `comment`.
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, property: Property) -> Result<(), String> {
        let element = self.elements.last_mut().ok_or("a property comes before any element")?;
        if element.properties.len() == MAX_PROPERTIES {
            return Err(format!("an element is over the limit of {MAX_PROPERTIES} properties"));
        }
        element.properties.push(property);
        Ok(())
    }
}

impl Element {
    /// The column of the first of these names that is a single number.
    pub fn number_column(&self, names: &[&str]) -> Option<usize> {
        self.column(names, false)
    }

    /// The column of the first of these names that is a list.
    pub fn list_column(&self, names: &[&str]) -> Option<usize> {
        self.column(names, true)
    }

    fn column(&self, names: &[&str], is_list: bool) -> Option<usize> {
        names.iter().find_map(|name| {
            self.properties.iter().position(|p| p.length.is_some() == is_list && p.name.eq_ignore_ascii_case(name))
        })
    }
}

fn scalar(name: &str) -> Result<Scalar, String> {
    Ok(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => return Err(format!("{} is not a PLY number type", quote(name))),
    })
}
