//! Rods: round strands that stretch, bend and twist.
//!
//! A strand is a chain of particles, and each edge between two carries a frame that says how it is turned about itself
//! (Bergou, Wardetzky, Robinson, Audoly and Grinspun 2008, *Discrete elastic rods*). As with cloth, forces come from an
//! energy in physical units, and substeps are short enough to carry them. Other things meet the edges as capsules.
//!
//! | Module | Job |
//! |---|---|
//! | `strands` | Even chains of edges, from a curve or a file's lines. |
//! | `elasticity` | The forces, and the step that they need. |
//! | `breaking` | Where it parts. |
//! | `tube` | What the caller sees. |
//! | `build`, `body` | One rod from its scene, through its frames, to its checkpoint. |

mod body;
mod breaking;
mod build;
mod elasticity;
mod strands;
mod tube;

use elasticity::{Bend, Edge, Stiffness};
use glam::DVec3;
use slake_geometry::Material;

use crate::dynamics::Wetting;
use crate::particles::{Particles, Points};
use crate::scene::Rod;

/// One rod in a world. Its points are its vertices.
pub(crate) struct RodBody {
    /// As the scene has it now.
    table: Rod,
    material: Material,
    /// Where each vertex that it started with lay then, in m in its own coordinates.
    start: Vec<DVec3>,
    /// The vertex that each split from, or itself.
    parents: Vec<u32>,
    /// The vertices of each edge, as a [`CollisionMesh`](crate::collision::CollisionMesh) has them.
    ends: Vec<[u32; 3]>,
    edges: Vec<Edge>,
    bends: Vec<Bend>,
    /// The bends that have broken, in order.
    breaks: Vec<u32>,
    /// The one that is about to, and for how long no other may, in s.
    breaking: Option<u32>,
    respite: f64,
    /// The mean length of its strands, in m.
    strand_length: f64,
    particles: Particles,
    /// Where those are measured from, in m.
    origin: DVec3,
    /// The length that each vertex stands for, in m.
    lengths: Vec<f64>,
    /// Whether a rigid pin holds each.
    is_held: Vec<bool>,
    /// Of each; empty while it has never been wet.
    wetting: Vec<Wetting>,
    /// Whether it has been shocked in this frame, and so keeps further from the edge of stability.
    has_reserve: bool,
    /// As far as the substep can carry it.
    stiffness: Stiffness,
    /// Working memory: for the drift, and the forces on the vertices in N.
    ahead: Vec<Points>,
    forces: Vec<DVec3>,
}

impl RodBody {
    /// Of its section, in m².
    fn area(&self) -> f64 {
        std::f64::consts::PI * self.table.radius.powi(2)
    }

    fn position(&self, vertex: u32) -> DVec3 {
        self.origin + self.particles.get(vertex as usize).exact_position()
    }

    /// As liquid sees a vertex: the area of a sheet with as much surface on its two sides, in m², and its dry mass in kg.
    fn sheet_and_mass(&self, vertex: usize) -> [f64; 2] {
        [self.area() / self.table.radius, self.area() * self.table.density].map(|it| it * self.lengths[vertex])
    }

    /// With its liquid, in kg.
    fn wet_mass(&self, vertex: usize) -> f64 {
        let [area, mass] = self.sheet_and_mass(vertex);
        mass + self.wetting.get(vertex).map_or(0.0, |wetting| f64::from(wetting.weight) * area)
    }

    /// Call after its edges' ends or its liquid have changed.
    fn renew_masses(&mut self) {
        self.lengths.splice(.., std::iter::repeat_n(0.0, self.particles.len()));
        for (&[a, b, _], edge) in self.ends.iter().zip(&self.edges) {
            [a, b].iter().for_each(|&vertex| self.lengths[vertex as usize] += edge.length / 2.0);
        }
        (0..self.particles.len()).for_each(|vertex| self.particles.set_mass(vertex, self.wet_mass(vertex)));
        self.ahead.resize(self.particles.position.len(), Points::default());
    }
}
