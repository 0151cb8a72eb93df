//! glTF's binary data. A *buffer* is a file's bytes, a *view* a run of them, and an *accessor* an array in a view.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::schema::{Accessor, Document, item};
use crate::read::MAX_FILE_SIZE;
use crate::read::error::quote;
use crate::read::links::Links;
use crate::read::scalar::{ByteOrder, Scalar};

pub(super) struct Data<'a> {
    document: &'a Document,
    /// A buffer that failed to load matters only if the mesh needs it.
    buffers: Vec<Result<Cow<'a, [u8]>, String>>,
    /// Of all buffers, in bytes.
    size: usize,
}

impl<'a> Data<'a> {
    pub fn load(document: &'a Document, binary_chunk: Option<&'a [u8]>, links: &mut Links) -> Result<Self, String> {
        let mut data = Self { document, buffers: Vec::new(), size: 0 };
        for (index, buffer) in document.buffers.iter().enumerate() {
            let bytes = match &buffer.uri {
                Some(uri) => load_uri(uri, links).map(Cow::Owned),
                None => binary_chunk.filter(|_| index == 0).map(Cow::Borrowed).ok_or("it has no data".to_owned()),
            };
            data.size += bytes.as_ref().map_or(0, |bytes| bytes.len());
            if data.size as u64 > MAX_FILE_SIZE {
                return Err(format!("its buffers are over the limit of {} GiB", MAX_FILE_SIZE >> 30));
            }
            data.buffers
                .push(bytes.map_err(|cause| format!("buffer {}: {cause}", label(buffer.uri.as_deref(), index))));
        }
        Ok(data)
    }

    pub fn view(&self, index: usize) -> Result<&[u8], String> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let buffer = item(&self.buffers, view.buffer, "buffer")?.as_ref().map_err(Clone::clone)?;
        let bytes = buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        bytes.ok_or_else(|| format!("buffer view {index} runs past the end of its buffer"))
    }

    /// Reads an accessor whose items have at least `N` components, and passes the first `N` through `convert`.
    pub fn read<const N: usize, T: Clone>(&self, index: usize, convert: fn([f64; N]) -> T) -> Result<Vec<T>, String> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        self.read_items(accessor, convert).map_err(|cause| format!("accessor {index}: {cause}"))
    }

    fn read_items<const N: usize, T: Clone>(
        &self,
        accessor: &Accessor,
        convert: fn([f64; N]) -> T,
    ) -> Result<Vec<T>, String> {
        let scalar = scalar(accessor.component_type)?;
        let shapes = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let mut fitting = shapes.into_iter().filter(|&(_, size)| (N..=N.max(4)).contains(&size));
        let needed = fitting.clone().next().unwrap_or_default().0;
        let (_, components) = fitting
            .find(|&(shape, _)| shape == accessor.shape)
            .ok_or_else(|| format!("its type is {}, where {needed} is needed", quote(&accessor.shape)))?;
        let full = scalar.full_scale();
        let convert = |item: [f64; N]| {
            convert(if accessor.normalized { item.map(|value| (value / full).max(-1.0)) } else { item })
        };

        let mut items: Vec<T> = match accessor.buffer_view {
            Some(view) => {
                self.items(view, accessor.byte_offset, accessor.count, scalar, components)?.map(convert).collect()
            }
            // Zeros take no room in the file, so nothing else would stop a tiny file from asking for gigabytes.
            None if accessor.count > self.size => return Err("it has no data".to_owned()),
            None => vec![convert([0.0; N]); accessor.count],
        };
        if let Some(sparse) = &accessor.sparse {
            if sparse.count > accessor.count {
                return Err("it replaces more items than it has".to_owned());
            }
            let (indices, values) = (&sparse.indices, &sparse.values);
            let index_type = self::scalar(indices.component_type)?;
            let indices = self.items(indices.buffer_view, indices.byte_offset, sparse.count, index_type, 1)?;
            let values = self.items(values.buffer_view, values.byte_offset, sparse.count, scalar, components)?;
            for ([index], value) in indices.zip(values) {
                *items.get_mut(index as usize).ok_or("it replaces an item that it does not have")? = convert(value);
            }
        }
        Ok(items)
    }

    /// The first `N` components of `count` items, once it is certain that the view holds them all.
    fn items<const N: usize>(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        scalar: Scalar,
        components: usize,
    ) -> Result<impl Iterator<Item = [f64; N]>, String> {
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let item_size = components * scalar.size();
        let stride = self.document.buffer_views[view].byte_stride.max(item_size);
        if count > bytes.len().checked_sub(item_size).map_or(0, |after_first| after_first / stride + 1) {
            return Err(format!("its {count} items run past the end of buffer view {view}"));
        }
        let component = move |item: &[u8], index| scalar.decode(&item[index * scalar.size()..], ByteOrder::Little);
        let items = bytes.chunks(stride).take(count);
        Ok(items.map(move |item| std::array::from_fn(|index| component(item, index).unwrap_or_default())))
    }
}

/// The numbers are OpenGL's.
fn scalar(component_type: u32) -> Result<Scalar, String> {
    Ok(match component_type {
        5120 => Scalar::I8,
        5121 => Scalar::U8,
        5122 => Scalar::I16,
        5123 => Scalar::U16,
        5125 => Scalar::U32,
        5126 => Scalar::F32,
        _ => return Err(format!("{component_type} is not a component type")),
    })
}

/// What to call a buffer or an image in a message.
pub(super) fn label(uri: Option<&str>, index: usize) -> String {
    uri.filter(|uri| !uri.starts_with("data:")).map_or(index.to_string(), quote)
}

/// The bytes that a URI holds, or those of the local file that it names.
pub(super) fn load_uri(uri: &str, links: &mut Links) -> Result<Vec<u8>, String> {
    if let Some(embedded) = uri.strip_prefix("data:") {
        let (_, encoded) = embedded.split_once(";base64,").ok_or("its data is not base64")?;
        return STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).map_err(|error| format!("bad base64: {error}"));
    }
    let path = uri.strip_prefix("file:").unwrap_or(uri);
    if path.contains("://") {
        return Err("slake does not fetch URLs; save the file beside the mesh and refer to it by name".to_owned());
    }
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    links.read(&links.mesh_path(), &path).map(|(_, bytes)| bytes)
}
