//! Caches that are a file for each body and frame: PLY, OBJ, STL and maps.
//!
//! They have no state. A resumed bake writes the frames after its checkpoint again, over any that are there.

use std::io;
use std::path::PathBuf;

use slake_geometry::{Stains, Surface};

use super::format::{FRAME_DIGITS, MAPS, map_path};
use super::{Destination, Format, Writer, materials, obj, ply, stl};
use crate::disk;

pub(super) struct FrameFiles {
    destination: Destination,
    /// How many surfaces it has written since it was opened.
    known: usize,
    /// Waiting for the disk after every file would slow a quick bake, so that is left to checkpoints.
    unsynced: Vec<PathBuf>,
}

impl FrameFiles {
    /// In pixels.
    const MAP_SIDE: u32 = 1024;

    fn path(&self, body: &str, frame: u32) -> PathBuf {
        let extension = self.destination.format.name();
        self.destination.location().join(format!("{body}.{frame:0FRAME_DIGITS$}.{extension}"))
    }
}

impl Writer for FrameFiles {
    type State = ();

    fn open(destination: Destination, (): ()) -> io::Result<Self> {
        Ok(Self { destination, known: 0, unsynced: Vec::new() })
    }

    fn rewind(_: &Destination, (): &mut (), _: u32, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn write(&mut self, frame: u32, surfaces: &[&Surface]) -> io::Result<()> {
        for (index, surface) in surfaces.iter().enumerate() {
            if self.destination.format == Format::Maps {
                let has_texture = surface.materials.iter().any(|it| it.texture.is_some());
                let is_mapped = has_texture || !self.destination.options.maps_textures_only;
                let images = is_mapped.then(|| Stains::maps(surface, Self::MAP_SIDE)).flatten();
                for (map, image) in MAPS.iter().zip(images.iter().flatten()) {
                    let path = self.destination.folder.join(map_path(&surface.name, map, frame));
                    disk::write_whole_unsynced(&path, |out| materials::write_png(out, image))?;
                    self.unsynced.push(path);
                }
                continue;
            }
            let path = self.path(&surface.name, frame);
            if index >= self.known && self.destination.format == Format::Obj {
                materials::write_textures(&self.destination.folder, surface)?;
                obj::write_library(&self.destination.location(), surface)?;
            }
            disk::write_whole_unsynced(&path, |out| match self.destination.format {
                Format::Ply => ply::write(out, surface),
                Format::Stl => stl::write(out, surface),
                _ => obj::write(out, surface),
            })?;
            self.unsynced.push(path);
        }
        self.known = surfaces.len();
        Ok(())
    }

    fn sync(&mut self) -> io::Result<&()> {
        self.unsynced.drain(..).try_for_each(|path| disk::sync_file(&path))?;
        disk::sync_folder_of(&self.path("any", 0));
        Ok(&())
    }

    fn finish(mut self, _frames: u32) -> io::Result<()> {
        self.sync().copied()
    }
}
