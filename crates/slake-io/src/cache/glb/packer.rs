//! Streams arrays into a GLB file's binary chunk, and builds the JSON lists that describe them.

use std::io::{self, Write};

use glam::Vec3;
use serde_json::{Value, json};

use crate::cache::recording::{bits, in_chunks};

/// Component types, by OpenGL's numbers.
pub(super) const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;

/// What an array is for, by OpenGL's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Other = 0,
    Vertices = 34962,
    Indices = 34963,
}

pub(super) struct Packer<W> {
    out: W,
    /// Of what was written, in bytes.
    size: u64,
    document: Value,
}

pub(super) fn too_large() -> io::Error {
    let cause = "the bake is over GLB's limit of 4 GiB; bake fewer frames or vertices, or use usd, pc2 or mdd";
    io::Error::new(io::ErrorKind::FileTooLarge, cause)
}

impl<W: Write> Packer<W> {
    pub fn new(out: W) -> Self {
        Self { out, size: 0, document: json!({}) }
    }

    /// Appends to one of the document's lists, and returns the index. glTF forbids empty lists, so it is made here.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        if let Some(items) = self.document[list].as_array_mut() {
            items.push(item);
            return items.len() - 1;
        }
        self.document[list] = json!([item]);
        0
    }

    /// Writes items of `N` words. Returns the index of their view, and how many they were.
    pub fn view<const N: usize>(
        &mut self,
        usage: Usage,
        items: impl Iterator<Item = [u32; N]>,
    ) -> io::Result<(usize, u64)> {
        let count = in_chunks(items, |bytes| self.out.write_all(bytes))?;
        Ok((self.describe_view(usage, count * size_of::<[u32; N]>() as u64)?, count))
    }

    /// Writes scalars or vectors, and returns the index of their accessor.
    pub fn accessor<const N: usize>(
        &mut self,
        component_type: u32,
        usage: Usage,
        items: impl Iterator<Item = [u32; N]>,
    ) -> io::Result<usize> {
        let (view, count) = self.view(usage, items)?;
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1];
        let accessor = json!({ "bufferView": view, "componentType": component_type, "type": shape, "count": count });
        Ok(self.add("accessors", accessor))
    }

    /// Writes positions or their offsets, whose accessors must state bounds, and returns the accessor's index.
    pub fn positions(&mut self, positions: impl Iterator<Item = Vec3>) -> io::Result<usize> {
        let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        let measured = positions.inspect(|&position| (low, high) = (low.min(position), high.max(position)));
        let accessor = self.accessor(FLOAT, Usage::Vertices, measured.map(bits::<3>))?;
        self.set_bounds(accessor, &low.to_array(), &high.to_array());
        Ok(accessor)
    }

    pub fn set_bounds(&mut self, accessor: usize, low: &[f32], high: &[f32]) {
        let accessor = &mut self.document["accessors"][accessor];
        (accessor["min"], accessor["max"]) = (low.into(), high.into());
    }

    /// Embeds a picture, and returns the index of a texture that repeats it.
    pub fn texture(&mut self, png: &[u8]) -> io::Result<usize> {
        self.out.write_all(png)?;
        let view = self.describe_view(Usage::Other, png.len() as u64)?;
        let image = self.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        Ok(self.add("textures", json!({ "source": image })))
    }

    /// The document, and the size of the binary chunk in bytes.
    pub fn finish(mut self) -> (Value, u64) {
        if self.size > 0 {
            self.add("buffers", json!({ "byteLength": self.size }));
        }
        (self.document, self.size)
    }

    /// Lists the `length` bytes that were just written, and pads them so that the next array begins on a whole word.
    fn describe_view(&mut self, usage: Usage, length: u64) -> io::Result<usize> {
        let mut view = json!({ "buffer": 0, "byteOffset": self.size, "byteLength": length });
        if usage != Usage::Other {
            view["target"] = (usage as u32).into();
        }
        let padded = length.next_multiple_of(4);
        self.out.write_all(&[0; 3][..(padded - length) as usize])?;
        self.size += padded;
        if self.size > u64::from(u32::MAX) {
            return Err(too_large());
        }
        Ok(self.add("bufferViews", view))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_past_four_gibibytes_is_refused() {
        let mut packer = Packer { size: (1 << 32) - 16, ..Packer::new(io::sink()) };
        assert!(packer.positions([Vec3::ONE].into_iter()).is_ok());
        let error = packer.positions([Vec3::ONE].into_iter()).unwrap_err();
        assert!(error.to_string().contains("4 GiB"));
    }
}
