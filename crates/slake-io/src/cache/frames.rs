//! Caches that are a file for each body and frame: PLY, OBJ, STL and maps.
//!
//! They have no state. A resumed bake writes the frames after its checkpoint again, over any that are there.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use slake_geometry::{Stains, Surface};

use super::format::{FRAME_DIGITS, MAPS};
use super::{Destination, Format, Writer, materials, obj, ply, stl};
use crate::disk;

pub(super) struct FrameFiles {
    destination: Destination,
    /// What its files are named after, before the frame.
    stems: Vec<String>,
    /// Waiting for the disk after every file would slow a quick bake, so that is left to checkpoints.
    unsynced: Option<Range<u32>>,
}

impl FrameFiles {
    /// In pixels.
    const MAP_SIDE: u32 = 1024;

    fn path(&self, body: &str, frame: u32) -> PathBuf {
        let extension = if self.destination.format == Format::Maps { "png" } else { self.destination.format.name() };
        self.destination.location().join(format!("{body}.{frame:0FRAME_DIGITS$}.{extension}"))
    }
}

impl Writer for FrameFiles {
    type State = ();

    fn open(destination: Destination, (): ()) -> io::Result<Self> {
        Ok(Self { destination, stems: Vec::new(), unsynced: None })
    }

    fn write(&mut self, frame: u32, surfaces: &[Surface]) -> io::Result<()> {
        self.stems.clear();
        for surface in surfaces {
            if self.destination.format == Format::Maps {
                for (map, image) in MAPS.iter().zip(Stains::maps(surface, Self::MAP_SIDE).iter().flatten()) {
                    let stem = format!("{}.{map}", surface.name);
                    disk::write_whole_unsynced(&self.path(&stem, frame), |out| materials::write_png(out, image))?;
                    self.stems.push(stem);
                }
                continue;
            }
            self.stems.push(surface.name.clone());
            let path = self.path(&surface.name, frame);
            if frame == 0 && self.destination.format == Format::Obj {
                materials::write_textures(&self.destination.folder, surface)?;
                obj::write_library(&self.destination.location(), surface)?;
            }
            disk::write_whole_unsynced(&path, |out| match self.destination.format {
                Format::Ply => ply::write(out, surface),
                Format::Stl => stl::write(out, surface),
                _ => obj::write(out, surface),
            })?;
        }
        self.unsynced.get_or_insert(frame..frame).end = frame + 1;
        Ok(())
    }

    fn sync(&mut self) -> io::Result<&()> {
        for frame in self.unsynced.take().unwrap_or_default() {
            self.stems.iter().try_for_each(|body| disk::sync_file(&self.path(body, frame)))?;
        }
        disk::sync_folder_of(&self.path("any", 0));
        Ok(&())
    }

    fn finish(mut self, _frames: u32) -> io::Result<()> {
        self.sync().copied()
    }
}
