//! The rows that follow a PLY header, as numbers, whether they are stored as text or binary.

use slake_geometry::MAX_VERTICES;

use super::header::{Element, Header};
use crate::read::error::{Location, ParseError};
use crate::read::scalar::{ByteOrder, Scalar};
use crate::read::text;

pub(super) struct Rows<'a> {
    bytes: &'a [u8],
    position: usize,
    /// `None` for text.
    byte_order: Option<ByteOrder>,
    /// The line that `position` is on, for text.
    line: usize,
}

/// One row's cells, by column.
#[derive(Default)]
pub(super) struct Row {
    numbers: Vec<f64>,
    /// Where each cell begins in `numbers`, and then where the last ends.
    starts: Vec<usize>,
}

impl Row {
    pub fn number(&self, column: usize) -> f64 {
        self.numbers[self.starts[column]]
    }

    pub fn list(&self, column: usize) -> &[f64] {
        &self.numbers[self.starts[column]..self.starts[column + 1]]
    }
}

impl<'a> Rows<'a> {
    pub fn new(bytes: &'a [u8], header: &Header) -> Self {
        Self { bytes, position: header.size, byte_order: header.byte_order, line: header.line_count + 1 }
    }

    /// Passes each row of the element that comes next to `visit`, whose errors are blamed on that row.
    pub fn each(
        &mut self,
        element: &Element,
        mut visit: impl FnMut(&Row) -> Result<(), String>,
    ) -> Result<(), ParseError> {
        // Rows of nothing take no bytes, so only this stops a count of billions.
        let rows = if element.properties.is_empty() { 0 } else { element.rows };
        let mut row = Row::default();
        for _ in 0..rows {
            let start = self.position;
            self.read_row(element, &mut row).and_then(|()| visit(&row)).map_err(|cause| match self.byte_order {
                Some(_) => Location::Byte(start).fault(cause),
                None => Location::Line(self.line).fault(cause),
            })?;
        }
        Ok(())
    }

    fn read_row(&mut self, element: &Element, row: &mut Row) -> Result<(), String> {
        row.numbers.clear();
        row.starts.clear();
        for property in &element.properties {
            row.starts.push(row.numbers.len());
            let length = property.length.map_or(Ok(1.0), |length| self.number(length))?;
            if !(0.0..=MAX_VERTICES.saturating_sub(row.numbers.len()) as f64).contains(&length) {
                return Err(format!("a list cannot have {length} items"));
            }
            for _ in 0..length as usize {
                row.numbers.push(self.number(property.scalar)?);
            }
        }
        row.starts.push(row.numbers.len());
        if self.byte_order.is_none() {
            // Some exporters write columns that they did not declare.
            self.position += text::first_line(&self.bytes[self.position..]).0;
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self, scalar: Scalar) -> Result<f64, String> {
        const CUT_SHORT: &str = "it ends before all that its header promises";
        let Some(order) = self.byte_order else {
            return text::number(&String::from_utf8_lossy(self.word().ok_or(CUT_SHORT)?));
        };
        let number = scalar.decode(&self.bytes[self.position..], order).ok_or(CUT_SHORT)?;
        self.position += scalar.size();
        Ok(number)
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        while self.bytes.get(self.position)?.is_ascii_whitespace() {
            let ends_line = match self.bytes[self.position..] {
                [b'\r', b'\n', ..] => false,
                [first, ..] => first == b'\r' || first == b'\n',
                [] => false,
            };
            self.line += usize::from(ends_line);
            self.position += 1;
        }
        let word = self.bytes[self.position..].split(u8::is_ascii_whitespace).next()?;
        self.position += word.len();
        Some(word)
    }
}
