//! A mesh in the form that a renderer uploads.

use std::sync::Arc;

use glam::Vec3;
use slake_geometry::write_vertex_normals;
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Debug, Default)]
struct Arrays {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    revision: u64,
}

/// The mesh of a body or a collider at one moment, in world space. It has the vertices and triangles of its
/// [`Surface`](crate::Surface).
///
/// A clone shares the memory, and stays as it is while the world goes on.
#[derive(Clone, Debug, Default)]
pub struct Buffers(Arc<Arrays>);

impl Buffers {
    /// Of each vertex, in m.
    #[must_use]
    pub fn positions(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.0.positions)
    }

    /// Of each vertex: the mean of its triangles' by area, of unit length.
    #[must_use]
    pub fn normals(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.0.normals)
    }

    /// The vertices of each triangle.
    #[must_use]
    pub fn indices(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    /// It changes when the indices or the number of vertices do, and only then. It is a hash, so it has no order, and
    /// holds across a restore.
    #[must_use]
    pub fn revision(&self) -> u64 {
        self.0.revision
    }

    /// Those whose positions and triangles are what `write` leaves. They take the memory of these, unless that is
    /// shared.
    pub(crate) fn rewritten(self, write: impl FnOnce(&mut Vec<Vec3>, &mut Vec<[u32; 3]>)) -> Self {
        let mut arrays = Some(self.0).filter(|it| Arc::strong_count(it) == 1).unwrap_or_default();
        let Arrays { positions, normals, triangles, revision } = Arc::get_mut(&mut arrays).expect("it is not shared");
        write(positions, triangles);
        write_vertex_normals(positions, triangles, normals);
        *revision = xxh3_64_with_seed(bytemuck::cast_slice(triangles), positions.len() as u64);
        Self(arrays)
    }
}
