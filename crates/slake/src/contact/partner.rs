//! What contact needs to know of a surface, and may do to it.

use glam::{DVec3, Vec3A};

use crate::obstacle::ContactMaterial;

/// What a surface stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// It moves as it is pushed.
    Body { meets_itself: bool },
    /// A mesh collider, or clay. Its first so many triangles enclose a solid, and face out of it.
    Shell { closed: usize },
    /// The corners and edges of a built-in collider, which has its own way of repelling vertices. These catch the
    /// triangles between them. An edge is the triangle (a, b, b).
    Core,
}

/// A surface's mesh.
pub(crate) struct CollisionMesh<'a> {
    pub role: Role,
    pub triangles: &'a [[u32; 3]],
    /// Where each vertex that it started with lies at rest, in m.
    pub rest: &'a [DVec3],
    /// The vertex that each split from, or itself. Empty if it cannot tear.
    pub parents: &'a [u32],
    /// Whether it can ever move.
    pub moves: bool,
}

/// How a vertex moves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Motion {
    /// In m, in world space.
    pub position: DVec3,
    /// In m/s.
    pub velocity: Vec3A,
}

/// How a vertex answers a push.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VertexProperties {
    pub skin: ContactMaterial,
    /// In 1/kg; zero if it follows a script.
    pub inverse_mass: f32,
}

/// All of a world's surfaces of one kind. `index` counts through them.
pub(crate) trait Collidable: Sync {
    fn count(&self) -> usize;
    fn outline(&self, index: usize) -> CollisionMesh<'_>;
    fn properties(&self, index: usize, vertex: u32) -> VertexProperties;
    fn read(&self, index: usize, vertices: &[u32], motions: &mut [Motion]);
    /// Adds `changes`, in m/s, to the velocities of `vertices`.
    fn kick(&mut self, index: usize, vertices: &[u32], changes: &[Vec3A]);
    /// Moves a vertex at once, between two substeps. `by` is in m.
    fn shift(&mut self, index: usize, vertex: u32, by: DVec3);

    /// Changes whenever a surface gets a mesh that has nothing to do with its last. Only a shell may do that.
    fn revision(&self, _index: usize) -> u64 {
        0
    }

    /// For a surface that rides on a lattice, the corners of each vertex's cell. Vertices that share a corner cannot
    /// be pushed apart, so their features pass through each other.
    fn cells(&self, _index: usize) -> Vec<[u32; 8]> {
        Vec::new()
    }

    /// Whether a body that meets itself needs to in the coming frame.
    fn folds(&self, _index: usize) -> bool {
        true
    }

    /// Adds the planes that stand for the solids of this kind within `reach`, in m, of a `point`, if they repel
    /// vertices by themselves.
    fn walls(&self, _point: DVec3, _reach: f32, _walls: &mut Vec<Wall>) {}
}

/// The plane that touches a convex solid where that is nearest to some point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    /// The solid's, among those of its kind.
    pub index: usize,
    /// Out of the solid.
    pub normal: Vec3A,
    /// From it to the point, in m.
    pub distance: f32,
    /// Of its material, in m/s.
    pub velocity: Vec3A,
    /// The square root of its friction coefficient.
    pub friction: f32,
}

/// Every kind of surface in a world, always in the same order.
pub(crate) type Partners<'a> = [&'a mut dyn Collidable];

/// Which surface of which partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Owner {
    pub kind: usize,
    pub index: usize,
}

impl Owner {
    /// Every surface, in the order in which they are counted.
    pub fn all(partners: &Partners) -> impl Iterator<Item = Self> {
        let counts: Vec<usize> = partners.iter().map(|partner| partner.count()).collect();
        counts.into_iter().enumerate().flat_map(|(kind, count)| (0..count).map(move |index| Self { kind, index }))
    }
}
