//! Rigid bodies that start in each other, or in a collider.

use super::{RigidSolver, surface};
use crate::colliders::from_rapier;
use crate::collision::SurfaceId;
use crate::dynamics::diagnostics::{Diagnostic, DiagnosticKind};
use crate::dynamics::island::Island;

/// An overlap is reported from this share of either body's size, or of its thickness. Convex parts stand out of a
/// hollow by less.
const DEPTH: [f64; 2] = [0.05, 0.4];

impl RigidSolver<'_> {
    /// The pairs that overlap as it is built, of which one is a free rigid body of the `island`. Those that have a
    /// diagnostic already are left out.
    pub(super) fn overlaps(&self, island: &Island) -> Vec<Diagnostic> {
        let allowed = |id| {
            let (slot, _) = island.bodies.iter().find(|it| SurfaceId::Body(it.0.id) == id)?;
            let body = slot.body.rigid().filter(|it| it.state.is_free)?;
            Some((DEPTH[0] * body.size).min(DEPTH[1] * body.shape.compute_local_aabb().extents().min_element()))
        };
        let found = self.world.contact_pairs().filter_map(|pair| {
            let (manifold, contact) = pair.find_deepest_contact().filter(|it| it.1.dist < 0.0)?;
            let [first, second] = [pair.collider1, pair.collider2].map(|it| &self.world.colliders[it]);
            let mut surfaces = [surface(first.user_data)?, surface(second.user_data)?];
            surfaces.sort_by_key(|&id| (allowed(id).is_none(), id));
            let least = allowed(surfaces[0])?.min(allowed(surfaces[1]).unwrap_or(f64::INFINITY));
            let is_new = island.diagnostics.iter().all(|known| known.surfaces != surfaces);
            let local = manifold.subshape_pos1().map_or(contact.local_p1, |part| part * contact.local_p1);
            let (place, time) = (from_rapier(first.position() * local), self.time(0));
            let diagnostic = Diagnostic { kind: DiagnosticKind::StartsOverlapping, count: 1, surfaces, place, time };
            (is_new && -contact.dist > least).then_some(diagnostic)
        });
        let mut found = Vec::from_iter(found);
        found.sort_by_key(|it| it.surfaces);
        found.dedup_by_key(|it| it.surfaces);
        found
    }
}
