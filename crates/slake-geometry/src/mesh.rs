//! A mesh as its file describes it, before any repair.

use std::sync::Arc;

use glam::{DMat3, DVec3, Vec2, Vec3};

use crate::Material;
use crate::animation::{Animation, Bone, Rig};

/// The most triangles that a mesh, or all the bodies of a scene together, may have.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The most vertices that a mesh may have: enough for a file that shares none between triangles.
pub const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;

/// Triangles and what is painted on them, in the file's own order. Optional lists are empty when absent.
///
/// It is in the file's own units and axes, or in metres with Y up if the file states what those are.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Every vertex, used or not.
    pub positions: Vec<DVec3>,
    /// Indices into `positions`. A polygon of n corners gives n - 2 consecutive triangles, degenerate ones included.
    pub triangles: Vec<[u32; 3]>,
    /// Optional: texture coordinates of each triangle's corners, with v upwards.
    pub uvs: Vec<[Vec2; 3]>,
    /// The faces before triangulation, if any has more than three corners.
    pub polygons: Option<Polygons>,
    /// Optional: each vertex's colour, in linear RGB.
    pub colors: Vec<Vec3>,
    /// Further numbers on each vertex, such as a PLY file's own properties, or `alpha`.
    pub attributes: Vec<Attribute>,
    /// Named objects and groups. They may overlap, and names are unique.
    pub groups: Vec<Group>,
    /// Optional: what `material_indices` refers to.
    pub materials: Vec<Material>,
    /// Each triangle's material; empty exactly when `materials` is.
    pub material_indices: Vec<u32>,
    /// How the vertices move, if the file says. Readers fill it in; it is no part of the stable API.
    #[doc(hidden)]
    pub animation: Option<Arc<Animation>>,
    /// The unit and axes that the file states, from which the mesh has been converted to metres with Y up.
    #[doc(hidden)]
    pub convention: Convention,
}

/// How a file measures space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Convention {
    /// What 1 in the file is, in m.
    pub unit: f64,
    /// Whether Z is up in it.
    pub is_z_up: bool,
}

impl Default for Convention {
    fn default() -> Self {
        Self { unit: 1.0, is_z_up: false }
    }
}

impl Convention {
    /// From the file's coordinates to metres with Y up.
    #[must_use]
    pub fn conversion(self) -> DMat3 {
        self.unit * if self.is_z_up { DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y) } else { DMat3::IDENTITY }
    }
}

/// Faces of any number of corners. Face i stands for the next `sizes[i] - 2` triangles of its mesh or surface.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Polygons {
    /// How many corners each face has; at least 3.
    pub sizes: Vec<u32>,
    /// The vertex at each corner, face after face.
    pub corners: Vec<u32>,
    /// Texture coordinates at each corner; empty if the triangles have none.
    pub uvs: Vec<Vec2>,
}

impl Polygons {
    /// With the fields of these names.
    #[must_use]
    pub fn new(sizes: Vec<u32>, corners: Vec<u32>, uvs: Vec<Vec2>) -> Self {
        Self { sizes, corners, uvs }
    }
}

/// A named number on every vertex.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attribute {
    /// As in the file, or as documented for a simulated quantity.
    pub name: String,
    /// One for each vertex.
    pub values: Vec<f32>,
}

impl Attribute {
    /// With the fields of these names.
    #[must_use]
    pub fn new(name: impl Into<String>, values: Vec<f32>) -> Self {
        Self { name: name.into(), values }
    }
}

/// A named part of a mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// As in the file.
    pub name: String,
    /// Indices of its triangles, ascending.
    pub triangles: Vec<u32>,
}

impl Group {
    /// With the fields of these names.
    #[must_use]
    pub fn new(name: impl Into<String>, triangles: Vec<u32>) -> Self {
        Self { name: name.into(), triangles }
    }
}

impl Mesh {
    /// Skins it to some `bones`, as they stand in its own coordinates. For each vertex, `weights` lists the indices of
    /// the bones that move it, and their shares, which are scaled to sum to 1. A world refuses a mesh that these do not
    /// fit.
    #[must_use]
    pub fn with_bones(mut self, bones: &[Bone], weights: &[impl AsRef<[(u32, f64)]>]) -> Self {
        self.animation = Some(Arc::new(Animation::Rig(Rig::of_bones(&self.positions, bones, weights))));
        self
    }

    /// A bare mesh, with no UVs, colours or materials.
    #[must_use]
    pub fn new(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    /// The positions of a triangle's corners.
    #[must_use]
    #[doc(hidden)]
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|vertex| self.positions[vertex as usize])
    }

    /// The summed area of the triangles.
    #[must_use]
    pub fn area(&self) -> f64 {
        (0..self.triangles.len()).map(|t| self.corners(t)).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
    }

    /// The lowest and highest corner of the box round the vertices that triangles use.
    #[must_use]
    pub fn bounds(&self) -> (DVec3, DVec3) {
        crate::bounds(self.triangles.as_flattened().iter().map(|&vertex| self.positions[vertex as usize]))
    }

    /// Checks what all code that takes a mesh relies on: sizes within limits, lists of matching lengths, indices in
    /// range and finite numbers.
    ///
    /// # Errors
    /// Describes the first fault.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), String> {
        let (vertices, triangles) = (self.positions.len(), self.triangles.len());
        let require = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
        require(triangles > 0, "it has no faces")?;
        if triangles > MAX_TRIANGLES || vertices > MAX_VERTICES {
            return Err(format!("it is over the limit of {MAX_TRIANGLES} triangles and {MAX_VERTICES} vertices"));
        }
        if let Some(vertex) = self.positions.iter().position(|position| !position.is_finite()) {
            return Err(format!("the position of vertex {vertex} is not a finite number"));
        }
        let polygon_corners = self.polygons.iter().flat_map(|polygons| &polygons.corners);
        if let Some(index) = self.triangles.iter().flatten().chain(polygon_corners).find(|&&v| v as usize >= vertices) {
            return Err(format!("a face uses vertex {index}, but there are only {vertices}, counted from 0"));
        }
        require([0, triangles].contains(&self.uvs.len()), "it needs UVs for every triangle or for none")?;
        require(self.uvs.iter().flatten().all(|uv| uv.is_finite()), "a UV is not a finite number")?;
        require([0, vertices].contains(&self.colors.len()), "it needs a colour for every vertex or for none")?;
        require(self.colors.iter().all(|color| color.is_finite()), "a colour is not a finite number")?;
        for Attribute { name, values } in &self.attributes {
            let whole = values.len() == vertices && values.iter().all(|value| value.is_finite());
            require(whole, &format!("attribute `{name}` needs a finite number for every vertex"))?;
        }
        let grouped = self.groups.iter().flat_map(|group| &group.triangles).all(|&t| (t as usize) < triangles);
        require(grouped, "a group lists a triangle that is not there")?;
        let assigned = self.material_indices.len() == if self.materials.is_empty() { 0 } else { triangles };
        let known = self.material_indices.iter().all(|&index| (index as usize) < self.materials.len());
        require(assigned && known, "it needs one of its materials for every triangle")?;
        if let Some(animation) = &self.animation {
            animation.validate(vertices).map_err(|fault| format!("its animation is damaged: {fault}"))?;
        }
        let matches = |polygons: &Polygons| {
            let corners: usize = polygons.sizes.iter().map(|&size| size as usize).sum();
            polygons.sizes.iter().all(|&size| size >= 3)
                && corners == polygons.corners.len()
                && corners == triangles + 2 * polygons.sizes.len()
                && polygons.uvs.len() == if self.uvs.is_empty() { 0 } else { corners }
        };
        require(self.polygons.as_ref().is_none_or(matches), "its polygons do not match its triangles")
    }
}
