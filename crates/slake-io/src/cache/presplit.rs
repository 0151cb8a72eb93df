//! Torn bodies in formats whose topology cannot change: PC2, MDD and glTF.
//!
//! We export the faces of the *last* frame, already split along every tear. A vertex that does not exist yet is put
//! where its parent is, so the two lips of a tear lie on each other until it opens. A crack's vertices keep their
//! offset from their parent. As the last frame is not known before the end, everything waits in the spool until then.

use std::io;

use serde::{Deserialize, Serialize};
use slake_geometry::Surface;

use super::presplit_body::Body;
use super::recording::{self, Spool};
use super::{Destination, Format, Writer, glb, materials, obj, point_cache};

pub(super) struct PresplitWriter {
    destination: Destination,
    spool: Spool,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    /// In bytes.
    spool_length: u64,
    bodies: Vec<Body>,
}

impl Writer for PresplitWriter {
    type State = State;

    fn open(destination: Destination, state: State) -> io::Result<Self> {
        Ok(Self { spool: Spool::open(&destination, state.spool_length)?, destination, state })
    }

    fn rewind(destination: &Destination, state: &mut State, frame: u32, bodies: usize) -> io::Result<()> {
        let tracks = state.bodies.iter_mut().flat_map(Body::tracks).collect();
        state.spool_length = recording::rewind(destination, state.spool_length, tracks, frame)?;
        state.bodies.truncate(bodies);
        Ok(())
    }

    fn write(&mut self, frame: u32, surfaces: &[&Surface]) -> io::Result<()> {
        for surface in &surfaces[self.state.bodies.len()..] {
            let body = self.begin(surface)?;
            self.state.bodies.push(body);
        }
        let mut bodies = self.state.bodies.iter_mut().zip(surfaces);
        bodies.try_for_each(|(body, surface)| body.record(&mut self.spool, frame, surface))
    }

    fn sync(&mut self) -> io::Result<&State> {
        self.state.spool_length = self.spool.sync()?;
        Ok(&self.state)
    }

    fn finish(self, frames: u32) -> io::Result<()> {
        let mut playback = self.spool.into_playback()?;
        if self.destination.format == Format::Gltf {
            return glb::write(&self.destination, &self.state.bodies, &mut playback, frames);
        }
        let mut bodies = self.state.bodies.iter();
        bodies.try_for_each(|body| point_cache::write(&self.destination, body, &mut playback, frames))
    }
}

impl PresplitWriter {
    /// Stores what never changes.
    fn begin(&mut self, surface: &Surface) -> io::Result<Body> {
        if surface.is_remeshed {
            let (name, format) = (&surface.name, self.destination.format.name());
            let cause = format!(
                "{format} cannot hold `{name}`, whose vertices change as it is sculpted: use usd, ply, obj or stl"
            );
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        let mut body = Body::new(surface, &mut self.spool)?;
        if self.destination.format == Format::Gltf {
            for texture in materials::textures(surface) {
                let mut png = Vec::new();
                materials::write_png(&mut png, texture)?;
                body.textures.push(self.spool.store(&png)?);
            }
        } else {
            materials::write_textures(&self.destination.folder, surface)?;
            obj::write_library(&self.destination.location(), surface)?;
        }
        Ok(body)
    }
}
