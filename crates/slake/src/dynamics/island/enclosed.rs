//! Bodies that start wholly inside something solid. No surfaces cross then, so contact has nothing to find.
//!
//! Cloth, rods and soft bodies are led out of colliders and rigid bodies, and two rigid bodies overlap. That leaves a rigid
//! body in a mesh collider, and anything in a soft body.

use glam::DVec3;
use slake_geometry::bounds;
use slake_geometry::solid::winding::Winding;

use super::Island;
use crate::collision::{SurfaceId, SurfaceKind};
use crate::dynamics::diagnostics::{Diagnostic, DiagnosticKind};
use crate::dynamics::slot::BodySlot;

impl Island<'_> {
    /// Reports those that have no diagnostic yet with what they are in, and are not attached to it as a bone is.
    pub(super) fn report_enclosed(&mut self) {
        let (time, slots) = (self.frame.time(0.0), || self.bodies.iter().map(|(slot, _)| &**slot));
        let is_free =
            |slot: &&BodySlot| slot.body.rigid().map_or(slot.body.mesh().is_dynamic(), |it| it.release < f64::INFINITY);
        let bodies = Vec::from_iter(slots().filter(is_free).map(|slot| (slot, bounds(slot.places(time)))));
        let mut found = Vec::new();
        let mut search = |id, ignored: &[SurfaceId], places: &[DVec3], triangles: &[[u32; 3]]| {
            let (low, high) = bounds(places.iter().copied());
            let winding = std::cell::LazyCell::new(|| Winding::new(places, triangles));
            for (slot, _) in bodies.iter().filter(|(_, (from, to))| from.cmpgt(low).all() && to.cmplt(high).all()) {
                let surfaces = [SurfaceId::Body(slot.id), id];
                let is_told = self.diagnostics.iter().any(|it| surfaces.iter().all(|id| it.surfaces.contains(id)));
                let is_led_out = matches!(id, SurfaceId::Collider(_)) && slot.body.rigid().is_none();
                let is_joined =
                    self.seams.iter().any(|it| surfaces.iter().all(|id| it.bodies.map(SurfaceId::Body).contains(id)));
                if is_told || is_led_out || is_joined || slot.ignored.contains(&id) || ignored.contains(&surfaces[0]) {
                    continue;
                }
                let own = slot.places(time);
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
        for slot in slots().filter(|slot| !slot.body.mesh().cells.is_empty()) {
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
