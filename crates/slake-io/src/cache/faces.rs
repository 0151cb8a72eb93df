//! One view of a surface's faces, whether they are triangles or the artist's polygons.

use std::collections::HashMap;
use std::ops::Range;

use glam::Vec2;
use slake_geometry::Surface;

#[derive(Clone, Copy)]
pub(super) struct Faces<'a> {
    /// `None` if all are triangles.
    sizes: Option<&'a [u32]>,
    /// The vertex at each corner, face after face.
    pub corners: &'a [u32],
    /// At each corner, or empty.
    pub uvs: &'a [Vec2],
    triangle_materials: &'a [u32],
}

#[derive(Clone)]
pub(super) struct Face {
    /// Its part of [`Faces::corners`].
    pub corners: Range<usize>,
    pub material: u32,
}

impl<'a> Faces<'a> {
    /// The polygons if the surface has them, and otherwise its triangles.
    pub fn of(surface: &'a Surface) -> Self {
        let (sizes, corners, uvs) = match &surface.polygons {
            Some(polygons) => (Some(&polygons.sizes[..]), &polygons.corners[..], &polygons.uvs[..]),
            None => (None, surface.triangles.as_flattened(), surface.uvs.as_flattened()),
        };
        Self { sizes, corners, uvs, triangle_materials: &surface.material_indices }
    }

    pub fn count(self) -> usize {
        self.sizes.map_or(self.corners.len() / 3, <[u32]>::len)
    }

    pub fn iter(self) -> impl Iterator<Item = Face> + Clone {
        (0..self.count()).scan(0, move |next_corner, face| {
            let start = *next_corner;
            *next_corner += self.sizes.map_or(3, |sizes| sizes[face] as usize);
            // Each earlier face has two triangles fewer than corners.
            let material = self.triangle_materials.get(start - 2 * face).copied().unwrap_or(0);
            Some(Face { corners: start..*next_corner, material })
        })
    }
}

/// The distinct pairs of a vertex and a UV. A vertex on a UV seam is in several.
pub(super) struct Wedges {
    /// Each wedge's vertex and UV.
    pub wedges: Vec<(u32, Vec2)>,
    /// The wedge at each corner.
    pub corners: Vec<u32>,
}

impl Wedges {
    /// `uvs` has one for each of the `corners`, or none, which counts as all zero.
    pub fn new(vertex_count: usize, corners: &[u32], uvs: &[Vec2]) -> Self {
        let mut wedges = Vec::new();
        // Most vertices have one wedge, so only seams pay for hashing.
        let (mut first_of_vertex, mut on_seams) = (vec![None; vertex_count], HashMap::new());
        let wedge_at = |(corner, &vertex): (usize, &u32)| {
            let uv = uvs.get(corner).copied().unwrap_or_default();
            let unused = wedges.len() as u32;
            let mut wedge = *first_of_vertex[vertex as usize].get_or_insert(unused);
            if wedge != unused && wedges[wedge as usize] != (vertex, uv) {
                wedge = *on_seams.entry((vertex, uv.to_array().map(f32::to_bits))).or_insert(unused);
            }
            if wedge == unused {
                wedges.push((vertex, uv));
            }
            wedge
        };
        let corners = corners.iter().enumerate().map(wedge_at).collect();
        Self { wedges, corners }
    }
}
