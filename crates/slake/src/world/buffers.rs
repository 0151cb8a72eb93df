//! The meshes that a world lends. Each is written when it is first asked for after a change, into the memory that it
//! had.

use std::sync::{Mutex, OnceLock};

use super::World;
use super::rays::RayTree;
use crate::report::Buffers;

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
            spare.unwrap_or_default().rewritten(|positions, triangles| {
                if let Some(index) = number.checked_sub(self.bodies.len()) {
                    self.colliders[index].write_mesh(self.time(), positions, triangles);
                } else if !self.bodies[number].body.write_mesh(&self.shapes_met(number), positions, triangles) {
                    let surface = self.surface_now(number);
                    positions.splice(.., surface.positions.iter().map(|position| position.as_vec3()));
                    *triangles = surface.triangles;
                }
            })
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
