//! The file from which a bake goes on: a line of JSON, then the world's saved state, then a checksum of both.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

const VERSION: u32 = 1;

/// All that a bake needs besides its world.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    version: u32,
    /// How much of the report's spool counts, in bytes.
    pub report_length: u64,
    pub warnings: Vec<String>,
    /// The state of each cache, in the manifest's order.
    pub caches: Vec<Vec<u8>>,
}

impl Header {
    pub fn new(report_length: u64, warnings: Vec<String>, caches: Vec<Vec<u8>>) -> Self {
        Self { version: VERSION, report_length, warnings, caches }
    }
}

fn checksum(parts: &[&[u8]]) -> [u8; 8] {
    let mut hash = Xxh3::new();
    parts.iter().for_each(|part| hash.update(part));
    hash.digest().to_le_bytes()
}

pub(super) fn write(path: &Path, header: &Header, world: &[u8]) -> io::Result<()> {
    let parts = [&serde_json::to_vec(header)?[..], b"\n", world];
    slake_io::write_whole(path, |file| {
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.write_all(&checksum(&parts))?;
        // It replaces the last good one, so it must be on the disk first.
        file.flush()?;
        file.get_ref().sync_data()
    })
}

/// The header and the world's state, or why these bytes are no checkpoint.
pub(super) fn parse(bytes: &[u8]) -> Result<(Header, &[u8]), String> {
    let damaged = || "its checkpoint is damaged".to_owned();
    let (content, _) =
        bytes.split_last_chunk().filter(|(content, sum)| checksum(&[content]) == **sum).ok_or_else(damaged)?;
    let (line, world) = content.split_at(content.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)? + 1);
    let fields: serde_json::Value = serde_json::from_slice(line).map_err(|_| damaged())?;
    if fields["version"] != VERSION {
        return Err(format!("its checkpoint has format version {}, which needs a newer slake", fields["version"]));
    }
    Ok((serde_json::from_value(fields).map_err(|_| damaged())?, world))
}
