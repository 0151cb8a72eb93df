//! Collision detection: where surfaces are, which of their features touch, and which have crossed.
//!
//! Every surface, whoever moves it, has a [`Proxy`]: a copy of its vertices under a tree of boxes. A built-in shape is
//! also a signed distance, which is a fast path for vertices. A [`CollisionWorld`] is some proxies and shapes, and
//! answers every question about them. It changes nothing.
//!
//! | Module | Job |
//! |---|---|
//! | `mesh`, `proxy`, `tree` | What a surface says of itself, and the copy of it. |
//! | `shape`, `moving_shape` | The built-in shapes. |
//! | `broad_phase`, `normal_cones`, `mid_phase`, `culling` | Which features are near each other. |
//! | `features`, `narrow_phase` | Whether two will touch, and whether they have collided. |
//! | `intersections`, `solids`, `pinches` | What has crossed, what is inside a solid, and what has no room. |
//! | `ways_out` | The side to which a sheet leaves a solid that it starts in. |
//! | `layers` | Which of two garments that cross belongs outside. |
//! | `flypaper` | What a sheet does between colliders that overlap. |
//! | `cast` | What a moving point meets. |
//! | `tear_gap` | The gap that keeps a fresh tear from touching itself. |

mod broad_phase;
mod cast;
mod culling;
mod features;
mod flypaper;
mod intersections;
mod layers;
mod mesh;
mod mid_phase;
mod moving_shape;
mod narrow_phase;
mod normal_cones;
mod pinches;
mod proxy;
mod shape;
mod solids;
mod tear_gap;
#[cfg(test)]
mod tests;
mod tree;
mod ways_out;

use crate::compute::ScratchVec;
pub(crate) use cast::{CastHit, CastTarget, SurfaceHit};
pub(crate) use features::{Corners, Pair, each};
use glam::DVec3;
pub(crate) use intersections::Intersection;
pub(crate) use mesh::{CollisionMesh, SurfaceId, SurfaceKind, VertexProperties, VertexState};
pub(crate) use moving_shape::{MovingShape, TangentPlane};
pub(crate) use narrow_phase::{Collision, Contact, Detected, Response};
pub(crate) use proxy::{ContactHistory, Faults, Proxy, ProxyState, Vertex};
pub(crate) use shape::{ContactMaterial, RoundedBox};
pub(crate) use tree::Aabb;

/// Some surfaces and built-in shapes. Results name a surface by its index here.
#[derive(Clone, Copy)]
pub(crate) struct CollisionWorld<'a> {
    /// Those that are dynamic can meet all others, and themselves.
    pub surfaces: &'a [&'a Proxy],
    pub shapes: &'a [MovingShape],
}

/// The proxies of a [`CollisionWorld`], while some are being changed. Those that move are counted first.
#[derive(Default)]
pub(crate) struct Proxies<'a> {
    pub moving: ScratchVec<&'a mut Proxy>,
    /// These are shared with other threads.
    pub still: ScratchVec<&'a Proxy>,
}

impl Proxies<'_> {
    pub fn all(&self) -> ScratchVec<&Proxy> {
        self.moving.iter().map(|proxy| &**proxy).chain(self.still.iter().copied()).collect()
    }

    pub fn vertex(&self, (surface, vertex): (usize, usize)) -> &Vertex {
        let proxy =
            surface.checked_sub(self.moving.len()).map_or_else(|| &*self.moving[surface], |index| self.still[index]);
        &proxy.vertices[vertex]
    }

    /// `None` unless its surface is dynamic.
    pub fn vertex_mut(&mut self, (surface, vertex): (usize, usize)) -> Option<&mut Vertex> {
        self.moving.get_mut(surface).filter(|proxy| proxy.is_dynamic()).map(|proxy| &mut proxy.vertices[vertex])
    }
}

impl<'a> CollisionWorld<'a> {
    /// The four vertices of a pair.
    #[inline]
    pub fn vertices(self, pair: &Pair) -> [&'a Vertex; 4] {
        let addresses = pair.addresses();
        each(|corner| &self.surfaces[addresses[corner].0].vertices[addresses[corner].1])
    }

    /// The planes that touch the shapes nearest to a `point`, of those that come within `reach` of it, in m.
    pub fn tangent_planes(self, point: DVec3, reach: f32) -> impl Iterator<Item = TangentPlane> + Clone {
        self.shapes.iter().filter_map(move |shape| shape.tangent_plane(point, reach))
    }

    /// The same, of the shapes that a `body` does not pass through.
    pub fn planes_for(self, body: &'a Proxy, point: DVec3, reach: f32) -> impl Iterator<Item = TangentPlane> + Clone {
        self.tangent_planes(point, reach).filter(|plane| !body.ignored.contains(&plane.id()))
    }
}

/// A surface's index in a [`CollisionWorld`], and one of its vertices.
pub(crate) type Address = (usize, usize);
