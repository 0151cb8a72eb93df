//! One view of a surface's faces, whether they are triangles or the artist's polygons.

use std::collections::HashMap;
use std::ops::Range;

use glam::Vec2;
use slake_geometry::{Group, Surface};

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
    /// The first of its triangles.
    pub triangle: u32,
    pub material: u32,
}

impl Face {
    pub fn is_in(&self, group: &Group) -> bool {
        group.triangles.binary_search(&self.triangle).is_ok()
    }
}

/// The groups that caches hold. Each costs a number for every face, so there is a limit.
pub(super) fn groups(surface: &Surface) -> &[Group] {
    const MAX_GROUPS: usize = 64;
    &surface.groups[..surface.groups.len().min(MAX_GROUPS)]
}

pub(super) fn is_liquid(surface: &Surface) -> bool {
    surface.attribute("opacity").is_some()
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
            let triangle = start - 2 * face;
            let material = self.triangle_materials.get(triangle).copied().unwrap_or(0);
            Some(Face { corners: start..*next_corner, triangle: triangle as u32, material })
        })
    }
}

/// The distinct pairs of a vertex and a UV. Wedge i is at vertex i, and further wedges of seam vertices follow those.
pub(super) struct Wedges {
    /// Each wedge's vertex and UV.
    pub wedges: Vec<(u32, Vec2)>,
    /// The wedge at each corner.
    pub corners: Vec<u32>,
}

impl Wedges {
    /// `uvs` has one for each of the `corners`, or none, which counts as all zero.
    pub fn new(vertex_count: usize, corners: &[u32], uvs: &[Vec2]) -> Self {
        let mut wedges: Vec<_> = (0..vertex_count as u32).map(|vertex| (vertex, Vec2::ZERO)).collect();
        let (mut met, mut on_seams) = (vec![false; vertex_count], HashMap::new());
        let mut corners = corners.to_vec();
        for (corner, &uv) in corners.iter_mut().zip(uvs) {
            let vertex = *corner;
            if !std::mem::replace(&mut met[vertex as usize], true) {
                wedges[vertex as usize].1 = uv;
            } else if wedges[vertex as usize].1 != uv {
                *corner = *on_seams.entry((vertex, uv.to_array().map(f32::to_bits))).or_insert_with(|| {
                    wedges.push((vertex, uv));
                    wedges.len() as u32 - 1
                });
            }
        }
        Self { wedges, corners }
    }
}
