//! Bodies that start wholly inside something solid. No surfaces cross then, so contact has nothing to find.
//!
//! Cloth, rods and soft bodies are led out of colliders and rigid bodies, and two rigid bodies overlap. That leaves a rigid
//! body or clay in a mesh collider, and anything in a soft body.

use glam::DVec3;
use slake_geometry::bounds;
use slake_geometry::solid::winding::Winding;

use super::Island;
use crate::colliders::{from_rapier, rapier_pose};
use crate::collision::{SurfaceId, SurfaceKind};
use crate::dynamics::diagnostics::{Diagnostic, DiagnosticKind};
use crate::dynamics::rigid::RigidMass;
use crate::dynamics::slot::BodySlot;

/// A body's vertices at `time` in s, in m. Clay that meets no particles has none, and gives the boxes round its pieces.
fn outline(slot: &BodySlot, time: f64) -> Vec<DVec3> {
    if slot.body.mesh().vertex_count() > 0 {
        return slot.places(time);
    }
    let corners = |it: &RigidMass| it.shape.compute_aabb(&rapier_pose(it.state.pose())).vertices().map(from_rapier);
    slot.body.parts().iter().flat_map(corners).collect()
}

impl Island<'_> {
    /// Reports those that have no diagnostic yet with what they are in, and are not attached to it as a bone is.
    pub(super) fn report_enclosed(&mut self) {
        let (time, slots) = (self.frame.time(0.0), || self.bodies.iter().map(|(slot, _)| &**slot));
        let is_free = |slot: &&BodySlot| {
            slot.body.mesh().is_dynamic() || slot.body.parts().iter().any(|it| it.release < f64::INFINITY)
        };
        let bodies = Vec::from_iter(slots().filter(is_free).map(|slot| (slot, bounds(outline(slot, time)))));
        let mut found = Vec::new();
        let mut search = |id, ignored: &[SurfaceId], places: &[DVec3], triangles: &[[u32; 3]]| {
            let (low, high) = bounds(places.iter().copied());
            let winding = std::cell::LazyCell::new(|| Winding::new(places, triangles));
            for (slot, _) in bodies.iter().filter(|(_, (from, to))| from.cmpgt(low).all() && to.cmplt(high).all()) {
                let surfaces = [SurfaceId::Body(slot.id), id];
                let is_told = self.diagnostics.iter().any(|it| surfaces.iter().all(|id| it.surfaces.contains(id)));
                let is_led_out = matches!(id, SurfaceId::Collider(_)) && slot.body.parts().is_empty();
                let is_joined =
                    self.seams.iter().any(|it| surfaces.iter().all(|id| it.bodies.map(SurfaceId::Body).contains(id)));
                if is_told || is_led_out || is_joined || slot.ignored.contains(&id) || ignored.contains(&surfaces[0]) {
                    continue;
                }
                let own = outline(slot, time);
                if own.iter().all(|&place| winding.contains(place)) {
                    found.push(Diagnostic {
                        kind: DiagnosticKind::StartsEnclosed,
                        count: 1,
                        surfaces,
                        place: own[0],
                        time,
                    });
                }
            }
        };
        for slot in slots().filter(|slot| slot.body.mesh().is_skin()) {
            search(SurfaceId::Body(slot.id), &slot.ignored, &slot.places(time), slot.body.mesh().triangles);
        }
        for (index, collider) in self.colliders().map(|index| (index, &self.frame.colliders[index])) {
            let mesh = collider.mesh();
            if let (true, SurfaceKind::Kinematic { solid: solid @ 1.., may_be_vessel: false }) =
                (collider.collides(), mesh.kind)
            {
                search(SurfaceId::Collider(index as u32), &[], &collider.places(time), &mesh.triangles[..solid]);
            }
        }
        self.diagnostics.extend(found);
    }
}
