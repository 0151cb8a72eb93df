//! What a surface tells collision detection about itself, and how its triangles hang together.

use glam::{DVec3, Vec3A};
use serde::{Deserialize, Serialize};
use slake_geometry::adjacency::{Buckets, ends, next, previous};

use super::shape::ContactMaterial;
use crate::report::BodyId;

/// Whose a surface is. It holds while bodies come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum SurfaceId {
    Body(BodyId),
    /// By its index in the scene.
    Collider(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SurfaceKind {
    /// It moves as it is pushed.
    Dynamic { self_collision: bool },
    /// Contact cannot dent it: it is a collider, clay or a rigid body. Its first `solid` triangles bound a solid, and face out of it. If that `may_be_vessel`, it
    /// has an opening through which a body could have come in.
    Kinematic { solid: usize, may_be_vessel: bool },
    /// The corners and edges of a built-in shape, which catch the triangles between the vertices that the shape itself
    /// repels.
    Core,
}

/// Whether some `triangles` are the edges of a rod or a core.
fn is_curve(triangles: &[[u32; 3]]) -> bool {
    triangles.first().is_some_and(|[_, b, c]| b == c)
}

pub(crate) struct CollisionMesh<'a> {
    pub kind: SurfaceKind,
    /// Those of a curve are all edges, each as (a, b, b).
    pub triangles: &'a [[u32; 3]],
    /// Where each vertex that it started with lay then, in m.
    pub start: &'a [DVec3],
    /// The vertex that each split from, or itself. Empty if it cannot tear.
    pub parents: &'a [u32],
    /// For the skin of a lattice, the corners of each vertex's cell. Vertices that share a corner cannot be pushed
    /// apart, so their features pass through each other.
    pub cells: &'a [[u32; 8]],
    /// Whether each vertex that it started with is on a seam of no width. Empty if none is.
    pub sewn: &'a [bool],
    /// How many vertices have slid through its material.
    pub slides: usize,
    /// Where two sheets cross, the higher belongs further from the nearest collider.
    pub layer: u32,
    /// Changes whenever it gets a mesh that has nothing to do with its last.
    pub revision: u64,
}

impl<'a> CollisionMesh<'a> {
    /// One that has no tears, lattice or seams.
    pub fn new(kind: SurfaceKind, triangles: &'a [[u32; 3]], start: &'a [DVec3]) -> Self {
        Self { kind, triangles, start, parents: &[], cells: &[], sewn: &[], slides: 0, layer: 0, revision: 0 }
    }

    pub fn vertex_count(&self) -> usize {
        self.parents.len().max(self.start.len())
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.kind, SurfaceKind::Dynamic { .. })
    }

    pub fn is_curve(&self) -> bool {
        is_curve(self.triangles)
    }

    /// How many of its first triangles bound a solid, unless it is [thin](Self::is_thin).
    pub fn solid(&self) -> usize {
        if let SurfaceKind::Kinematic { solid, .. } = self.kind { solid } else { self.triangles.len() }
    }

    /// Whether it is that of a lattice.
    pub fn is_skin(&self) -> bool {
        !self.cells.is_empty()
    }

    /// Whether it is a sheet or a rod.
    pub fn is_thin(&self) -> bool {
        self.is_dynamic() && !self.is_skin()
    }

    /// A vertex's ancestor at the start.
    pub fn root(&self, mut vertex: u32) -> u32 {
        while vertex as usize >= self.start.len() {
            vertex = self.parents[vertex as usize];
        }
        vertex
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VertexState {
    /// In m, in world space.
    pub position: DVec3,
    /// In m/s.
    pub velocity: Vec3A,
}

/// How a vertex answers a push.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct VertexProperties {
    pub material: ContactMaterial,
    /// In 1/kg; zero if it cannot be moved by itself.
    pub inverse_mass: f32,
    /// On a rigid body that is free, the most that an impulse on it changes its velocity, in 1/kg. Else it is zero.
    pub recoil: f32,
    /// In m/s²: the most that a push may do to it alone, with no fear of tearing it out.
    pub safe_acceleration: f32,
}

/// What holds two features of one surface together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tie {
    None,
    /// One is on a seam, where layers are drawn to one line. Contact holds them apart if it can, and no more.
    BesideSeam,
    /// They are as good as joined by a vertex.
    Joined,
}

/// A proxy's copy of a [`CollisionMesh`].
pub(crate) struct Connectivity {
    pub triangles: Vec<[u32; 3]>,
    /// Each vertex's ancestor at the start.
    pub roots: Vec<u32>,
    /// Where each root started, in m.
    pub start: Vec<DVec3>,
    /// At the start, in m.
    pub longest_edge: f64,
    cells: Vec<[u32; 8]>,
    sewn: Vec<bool>,
    root_fans: Buckets,
}

impl Connectivity {
    /// As the mesh was before any tear.
    pub(super) fn untorn(mesh: &CollisionMesh) -> Self {
        let triangles: Vec<_> = mesh.triangles.iter().map(|corners| corners.map(|it| mesh.root(it))).collect();
        let length = |[a, b]: [u32; 2]| mesh.start[a as usize].distance(mesh.start[b as usize]);
        Self {
            roots: (0..mesh.start.len() as u32).collect(),
            start: mesh.start.to_vec(),
            longest_edge: (0..3 * triangles.len() as u32).map(|it| length(ends(&triangles, it))).fold(0.0, f64::max),
            cells: mesh.cells.to_vec(),
            sewn: mesh.sewn.to_vec(),
            root_fans: Buckets::fans(mesh.start.len(), &triangles),
            triangles,
        }
    }

    pub fn vertex(&self, corner: u32) -> u32 {
        self.triangles.as_flattened()[corner as usize]
    }

    pub(super) fn start_of(&self, vertex: u32) -> DVec3 {
        self.start[self.roots[vertex as usize] as usize]
    }

    /// The least height, in m, that each triangle at a `vertex` started with.
    pub(super) fn heights(&self, vertex: u32) -> impl Iterator<Item = f64> {
        self.untorn_fan(vertex).map(|corner| {
            let [a, b, c] = self.triangles[corner as usize / 3].map(|vertex| self.start_of(vertex));
            (b - a).cross(c - a).length() / a.distance(b).max(b.distance(c)).max(c.distance(a))
        })
    }

    pub fn is_curve(&self) -> bool {
        is_curve(&self.triangles)
    }

    /// Whether it is the skin of a lattice.
    pub fn is_skin(&self) -> bool {
        !self.cells.is_empty()
    }

    /// How closely a lattice or a seam ties two of its features.
    #[inline]
    pub(super) fn tie(&self, [first, second]: [&[u32]; 2]) -> Tie {
        let any = |test: &dyn Fn(u32, u32) -> bool| first.iter().any(|&a| second.iter().any(|&b| test(a, b)));
        if self.is_skin() {
            let share = |a: &[u32; 8], b: &[u32; 8]| a.iter().fold(false, |any, corner| any | b.contains(corner));
            return if any(&|a, b| share(&self.cells[a as usize], &self.cells[b as usize])) {
                Tie::Joined
            } else {
                Tie::None
            };
        }
        let is_sewn = |vertex: u32| self.sewn[self.roots[vertex as usize] as usize];
        let are_near = |a, b| self.start_of(a).distance(self.start_of(b)) < self.longest_edge;
        if self.sewn.is_empty() || !any(&|a, b| (is_sewn(a) || is_sewn(b)) && are_near(a, b)) {
            return Tie::None;
        }
        if any(&|a, b| is_sewn(a) && is_sewn(b) && are_near(a, b)) { Tie::Joined } else { Tie::BesideSeam }
    }

    /// The corners at a vertex, ascending.
    pub fn fan(&self, vertex: u32) -> impl Iterator<Item = u32> + Clone {
        self.untorn_fan(vertex).filter(move |&corner| self.vertex(corner) == vertex)
    }

    pub(super) fn is_on_border(&self, vertex: u32) -> bool {
        let is_open =
            |corner: u32| self.fan(vertex).all(|other| self.vertex(previous(other)) != self.vertex(next(corner)));
        self.fan(vertex).any(is_open)
    }

    /// Whether a tear has run through a vertex.
    pub fn has_split(&self, vertex: u32) -> bool {
        self.roots.len() > self.start.len() && self.untorn_fan(vertex).any(|corner| self.vertex(corner) != vertex)
    }

    /// The corners at a vertex before any tear, ascending.
    pub(super) fn untorn_fan(&self, vertex: u32) -> impl Iterator<Item = u32> + Clone {
        self.root_fans.get(self.roots[vertex as usize]).iter().copied()
    }

    /// The triangles that have all of these `vertices`, which are one or more.
    pub(super) fn triangles_at(&self, vertices: &[u32]) -> impl Iterator<Item = u32> + Clone {
        let has_all = |&triangle: &u32| vertices[1..].iter().all(|it| self.triangles[triangle as usize].contains(it));
        self.fan(vertices[0]).map(|corner| corner / 3).filter(has_all)
    }

    /// Whether this corner's triangle represents its vertex. Exactly one does, so that no pair is tested twice (Curtis,
    /// Tamstorf and Manocha 2008, *Fast collision detection for deformable models using representative-triangles*).
    pub(super) fn represents_vertex(&self, corner: u32) -> bool {
        self.fan(self.vertex(corner)).next() == Some(corner)
    }

    /// The same, of this side's edge.
    pub(super) fn represents_edge(&self, side: u32) -> bool {
        let [from, to] = ends(&self.triangles, side);
        let same = |corner: u32| [(corner, next(corner)), (previous(corner), previous(corner))];
        from != to && self.fan(from).flat_map(same).all(|(other, end)| other >= side || self.vertex(end) != to)
    }
}
