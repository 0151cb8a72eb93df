//! What any body looks like at one moment. Writers and renderers see nothing else.

use glam::{DQuat, DVec3, Vec2, Vec3};

use crate::{Attribute, Group, Material, Polygons};

/// A body's skin at one moment, in world space. Optional lists are empty when absent.
///
/// Unless it `is_remeshed`, vertices keep their indices for good: a tear or a crack only appends new ones. A tear
/// redirects triangles to them, and a crack makes new triangles.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// The body's name.
    pub name: String,
    /// In m.
    pub positions: Vec<DVec3>,
    /// In m/s, one for each position.
    pub velocities: Vec<Vec3>,
    /// Indices into `positions`.
    pub triangles: Vec<[u32; 3]>,
    /// Optional: texture coordinates of each triangle's corners, with v upwards.
    pub uvs: Vec<[Vec2; 3]>,
    /// The same faces as the artist's polygons, where those were asked for. Caches prefer them to the triangles.
    pub polygons: Option<Polygons>,
    /// Optional: each vertex's colour, in linear RGB.
    pub colors: Vec<Vec3>,
    /// The mesh file's objects and groups, the same throughout a run.
    pub groups: Vec<Group>,
    /// At least one, and the same throughout a run.
    pub materials: Vec<Material>,
    /// Optional: each triangle's material, where there are several.
    pub material_indices: Vec<u32>,
    /// Optional: the input vertex that each vertex descends from; the lowest if several were welded, -1 if none.
    pub source: Vec<i32>,
    /// Optional: the lower vertex that each vertex split from, or itself if it was there from the start.
    pub parents: Vec<u32>,
    /// Optional: in m, from each vertex's parent to where it lay before it appeared. Absent if that is always zero.
    pub parent_offsets: Vec<Vec3>,
    /// Cloth only: the vertices that have slid on to the way of a rip, in order. Their UVs and colours went with them.
    pub slides: Vec<Slide>,
    /// Clay only: whether each triangle is on a crack's wall.
    pub crack: Vec<bool>,
    /// Simulated quantities on the vertices, such as `mass`. Names are lower-case identifiers.
    pub attributes: Vec<Attribute>,
    /// Changes whenever the faces or the number of vertices do.
    pub revision: u64,
    /// Whether a new revision may have wholly new vertices, as sculpted clay does. The same throughout a run.
    pub is_remeshed: bool,
    /// Whether it has no sharp edges, as cloth, threads and liquid have none.
    pub is_smooth: bool,
    /// Rigid bodies only: where its own coordinates are.
    pub pose: Option<RigidPose>,
    /// Rods only: the lines through the middle of its tube.
    pub curves: Option<Curves>,
}

/// A turn, and then a move.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RigidPose {
    /// As `[x, y, z, w]`, of length 1.
    pub quaternion: [f64; 4],
    /// In m.
    pub position: DVec3,
}

impl RigidPose {
    /// With the fields of these names.
    #[must_use]
    pub const fn new(quaternion: [f64; 4], position: DVec3) -> Self {
        Self { quaternion, position }
    }

    /// A `point` of world space in the coordinates that it places, in m.
    #[must_use]
    pub fn undo(&self, point: DVec3) -> DVec3 {
        DQuat::from_array(self.quaternion).conjugate() * (point - self.position)
    }
}

/// Lines of one thickness.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Curves {
    /// How many points each has.
    pub sizes: Vec<u32>,
    /// Those points, line after line, in m in world space.
    pub points: Vec<DVec3>,
    /// In m.
    pub radius: f64,
}

impl Surface {
    /// A grey surface at rest, with nothing optional.
    #[must_use]
    pub fn new(name: impl Into<String>, positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Self {
        let velocities = vec![Vec3::ZERO; positions.len()];
        let materials = vec![Material::new("default", Vec3::splat(0.6))];
        Self { name: name.into(), positions, velocities, triangles, materials, ..Self::default() }
    }

    /// The values of the attribute of this name, if there is one.
    #[must_use]
    pub fn attribute(&self, name: &str) -> Option<&[f32]> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.values[..])
    }
}

/// A vertex that moved through its cloth along an edge, while the cloth stayed where it was.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slide {
    /// One that was there from the start.
    pub vertex: u32,
    /// The edge's other end.
    pub towards: u32,
    /// How much of the way it went.
    pub share: f64,
}

impl Slide {
    /// With the fields of these names.
    #[must_use]
    pub const fn new(vertex: u32, towards: u32, share: f64) -> Self {
        Self { vertex, towards, share }
    }
}

/// An endless plane, which no list of triangles can show.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// A point on it, in m.
    pub point: DVec3,
    /// Of unit length, pointing out of the solid side.
    pub normal: DVec3,
    /// Linear RGB, from 0 to 1.
    pub color: Vec3,
}

impl Ground {
    /// With the fields of these names.
    #[must_use]
    pub const fn new(point: DVec3, normal: DVec3, color: Vec3) -> Self {
        Self { point, normal, color }
    }
}
