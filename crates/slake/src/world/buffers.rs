//! Meshes in the form that a renderer uploads. Each is written when it is first asked for after a change, into the memory
//! that it had.

use std::sync::{Arc, Mutex, OnceLock};

use glam::Vec3;
use slake_geometry::write_vertex_normals;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::World;
use super::rays::RayTree;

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

    /// It changes when the indices or the number of vertices do, and only then. It is a hash, so it has no order, and holds
    /// across a restore.
    #[must_use]
    pub fn revision(&self) -> u64 {
        self.0.revision
    }
}

/// What is kept of one body's or collider's looks.
#[derive(Default)]
pub(super) struct Shown {
    current: OnceLock<Buffers>,
    /// The last, for its memory.
    spare: Mutex<Option<Buffers>>,
    pub tree: Mutex<RayTree>,
}

impl World {
    /// Lends the mesh of the body or the collider of this `name`. A plane has an empty one.
    ///
    /// ```
    /// use slake::scene::{Cloth, Shape};
    ///
    /// let mut world = slake::World::new(slake::Scene::default())?;
    /// world.add(Cloth::new("rag", Shape::sheet([0.2, 0.2], [8, 8])))?;
    /// let uploaded = world.buffers("rag")?.revision();
    /// world.step()?;
    /// let buffers = world.buffers("rag")?;
    /// assert_eq!((buffers.positions().len(), buffers.revision()), (81, uploaded));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If nothing has this name.
    pub fn buffers(&self, name: &str) -> Result<&Buffers, crate::SceneError> {
        self.scene.find_surface(name).map(|number| self.buffers_of(number))
    }

    /// By its `number` among the bodies and then the colliders.
    pub(super) fn buffers_of(&self, number: usize) -> &Buffers {
        let Shown { current, spare, .. } = &self.shown[number];
        current.get_or_init(|| {
            let spare = spare.lock().ok().and_then(|mut spare| spare.take());
            let mut buffers = spare.filter(|it| Arc::strong_count(&it.0) == 1).unwrap_or_default();
            let Arrays { positions, normals, triangles, revision } =
                Arc::get_mut(&mut buffers.0).expect("it is not shared");
            if let Some(index) = number.checked_sub(self.bodies.len()) {
                self.colliders[index].write_mesh(self.time(), positions, triangles);
            } else if !self.bodies[number].body.write_mesh(positions, triangles) {
                let surface = self.surface_now(number);
                positions.splice(.., surface.positions.iter().map(|position| position.as_vec3()));
                *triangles = surface.triangles;
            }
            write_vertex_normals(positions, triangles, normals);
            *revision = xxh3_64_with_seed(bytemuck::cast_slice(triangles), positions.len() as u64);
            buffers
        })
    }

    /// Call after anything may have moved.
    pub(super) fn forget_buffers(&mut self) {
        self.shown.resize_with(self.bodies.len() + self.scene.collider.len(), Shown::default);
        let moves = self.bodies.iter().map(|_| true).chain(self.colliders.iter().map(|collider| collider.moves()));
        for (shown, _) in self.shown.iter_mut().zip(moves).filter(|it| it.1) {
            if let Some(buffers) = shown.current.take() {
                shown.spare = Mutex::new(Some(buffers));
                shown.tree.get_mut().into_iter().for_each(RayTree::outdate);
            }
        }
    }
}
