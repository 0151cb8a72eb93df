//! The room that rigid bodies leave for cloth, and the pairs that leave none.
//!
//! Where there is cloth or a rod, each shape has a skin, so that what is caught between two is pressed and not crushed. Crates
//! that are stacked face to face would start deep in those skins, and leap apart. So a pair that starts touching, with nothing
//! thin between, *abuts*: it goes without its skins until it parts or slides, and so could come on to cloth.

use std::cell::LazyCell;

use rapier3d_f64::prelude::ContactPair;
use slake_geometry::TriangleTree;

use super::{RigidSolver, surface};
use crate::colliders::from_rapier;
use crate::collision::SurfaceId;
use crate::dynamics::island::Island;

/// A pair abuts if its gap is under this share of its skins.
const TOUCHING: f64 = 0.5;
/// In m/s: a pair that moves more slowly against each other is only settling.
pub(super) const SLIDING: f64 = 0.02;

impl RigidSolver<'_> {
    /// The surfaces of a `pair`, the lower first, if its gap is under this `share` of its skins.
    fn within(&self, pair: &ContactPair, share: f64) -> Option<[SurfaceId; 2]> {
        let [a, b] = [pair.collider1, pair.collider2].map(|it| &self.world.colliders[it]);
        let (ids, gap) = ([surface(a.user_data)?, surface(b.user_data)?], pair.find_deepest_contact()?.1.dist);
        (gap < share * (a.contact_skin() + b.contact_skin())).then(|| [ids[0].min(ids[1]), ids[0].max(ids[1])])
    }

    /// Finds the pairs of an `island` that abut. Call once their contacts are found.
    pub(super) fn find_abutting(&self, island: &mut Island) {
        let thin = LazyCell::new(|| {
            let meshes = island.bodies.iter().filter(|it| it.0.body.mesh().is_thin()).map(|it| it.0.mesh_now());
            Vec::from_iter(meshes.map(|mesh| TriangleTree::new(&mesh.positions, &mesh.triangles)))
        });
        let is_bare = |pair: &&ContactPair| {
            let pose = self.world.colliders[pair.collider1].position();
            let points = pair.manifolds().iter().flat_map(|manifold| {
                let pose = manifold.subshape_pos1().map_or(*pose, |part| pose * part);
                manifold.points.iter().map(move |it| from_rapier(pose * it.local_p1))
            });
            let mut gaps = points.flat_map(|place| thin.iter().filter_map(move |tree| tree.nearest(place)));
            gaps.all(|it| it.distance > self.frame.clearance)
        };
        let pairs = self
            .world
            .contact_pairs()
            .filter(|pair| self.frame.clearance > 0.0 && self.within(pair, TOUCHING).is_some());
        let mut found = Vec::from_iter(pairs.filter(is_bare).filter_map(|pair| self.within(pair, TOUCHING)));
        found.sort_unstable();
        found.dedup();
        for slot in island.slots() {
            let own = found.iter().filter(|it| it[0] == SurfaceId::Body(slot.id));
            slot.cache.abutting = own.map(|it| it[1]).collect();
        }
    }

    /// How fast the sides of a `pair` move against each other, in m/s. A turn counts at the rim of the smaller.
    fn relative_speed(&self, pair: &ContactPair) -> f64 {
        let mut both = [pair.collider1, pair.collider2].map(|it| &self.world.colliders[it]).map(|collider| {
            (
                collider.shape().compute_local_bounding_sphere().radius,
                collider.parent().map(|it| &self.world.bodies[it]),
            )
        });
        both.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(radius, Some(small)), (_, Some(large))] = both else { return 0.0 };
        small.linvel().distance(large.velocity_at_point(small.center_of_mass()))
            + radius * small.angvel().distance(large.angvel())
    }

    /// Forgets those that have parted or begun to slide.
    pub(super) fn release_abutting(&self, island: &mut Island) {
        if !self.hooks.abutting.is_empty() {
            let still = self.world.contact_pairs().filter(|it| self.relative_speed(it) < SLIDING);
            let near = rustc_hash::FxHashSet::from_iter(still.filter_map(|it| self.within(it, 1.0)));
            for slot in island.slots() {
                slot.cache.abutting.retain(|&other| near.contains(&[SurfaceId::Body(slot.id), other]));
            }
        }
    }
}
