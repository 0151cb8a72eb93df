//! A scene's cloth in the terms that other engines use: particles, edges and hinges.

use slake::scene::Region;
use slake::{DVec3, Scene, World};
use slake_geometry::adjacency::{edge_rings, ends, previous};

use super::Strained;
use crate::error::Result;

/// A pinned, flat cloth at its start.
pub struct Sheet {
    /// In m.
    pub positions: Vec<DVec3>,
    /// In kg, one for each position.
    pub masses: Vec<f32>,
    /// The vertices that stay where they are.
    pub pins: Vec<u32>,
    pub edges: Vec<[u32; 2]>,
    /// For each inner edge, its two ends and then the two vertices that face it.
    pub hinges: Vec<[u32; 4]>,
    pub frames: u32,
    pub fps: f64,
}

impl Sheet {
    /// Takes the mesh and the masses from slake, so that every engine starts from the same numbers.
    pub fn of(scene: &Scene) -> Result<Self> {
        let surface = World::new(scene.clone())?.surfaces().remove(0);
        let masses = surface.attribute("mass").ok_or("the cloth has no masses")?.to_vec();
        let Some(Region::Vertices(pins)) = scene.cloth[0].pin[0].region.clone() else {
            return Err("the sheet must be pinned by a list of vertices".into());
        };
        let (mut edges, mut hinges) = (Vec::new(), Vec::new());
        let facing = |side| surface.triangles.as_flattened()[previous(side) as usize];
        for (side, mate) in (0..).zip(edge_rings(masses.len(), &surface.triangles)) {
            let [a, b] = ends(&surface.triangles, side);
            if side <= mate {
                edges.push([a, b]);
            }
            if side < mate {
                hinges.push([a, b, facing(side), facing(mate)]);
            }
        }
        let (frames, fps) = (scene.frames(), scene.world.fps);
        Ok(Self { positions: surface.positions, masses, pins, edges, hinges, frames, fps })
    }

    /// A pin and a free vertex, for every such pair. The sheet is flat, so each may be as long as it is at the start.
    pub fn tethers(&self) -> impl Iterator<Item = [u32; 2]> {
        let free = (0..self.positions.len() as u32).filter(|vertex| !self.pins.contains(vertex));
        free.flat_map(|vertex| self.pins.iter().map(move |&pin| [pin, vertex]))
    }
}

impl Strained for Sheet {
    /// The mean over all edges of how much longer or shorter than at rest they are, as a share of that.
    fn strain(&self, positions: &[DVec3]) -> f64 {
        let length = |positions: &[DVec3], [a, b]: [u32; 2]| positions[a as usize].distance(positions[b as usize]);
        let strain = |&edge: &[u32; 2]| (length(positions, edge) / length(&self.positions, edge) - 1.0).abs();
        self.edges.iter().map(strain).sum::<f64>() / self.edges.len() as f64
    }
}
