//! What has crossed all the same, or is about to: at the start, or where colliders and pins leave no room.
//!
//! Three things are looked for in each collision step. A vertex that is *inside* a solid is led out. An *intersection*
//! is shortened until it is gone. Where a sheet is *pinched*, colliders yield. Only a vertex with one of these faults
//! is spared by the failsafe, so only round those can new ones arise, and the search stays small.

use std::collections::BTreeMap;

use glam::DVec3;

use super::collision_step::CollisionStep;
use crate::collision::{CollisionWorld, Faults, Intersection, SurfaceId};
use crate::compute::{ScratchVec, ThreadPool};
use crate::dynamics::body::{Body, for_each_vertex};
use crate::dynamics::diagnostics::{Diagnostic, DiagnosticKind};

/// In m: what a vertex that is meant to lie on a built-in shape may be inside it by.
const ROUNDING: f32 = 1e-4;

impl CollisionStep<'_> {
    /// Gives a side to what starts exactly on something else, and reports what starts through it.
    pub fn check_start(mut self, pool: &mut ThreadPool) {
        let (coming, time) = (self.plan(0), self.time(0));
        let mut shapes = ScratchVec::new();
        self.place_shapes(coming.clone(), &mut shapes);
        let mut found = Vec::new();
        // Clay is left a little inside what it was pressed against.
        let is_checked = |body: &dyn Body| body.mesh().is_dynamic() || body.rigid().is_some();
        for member in self.members.iter().filter(|it| it.cache.is_unchecked && is_checked(it.body)) {
            let read = |first, states: &mut _| member.body.read(time, first, states);
            for_each_vertex(member.body.mesh().vertex_count(), read, |state| {
                let planes = shapes.iter().filter_map(|shape| shape.tangent_plane(state.position, 0.0));
                for plane in planes.filter(|plane| plane.distance < -ROUNDING && !member.ignored.contains(&plane.id()))
                {
                    let surfaces = [SurfaceId::Body(member.id), plane.id()];
                    found.push((surfaces, DiagnosticKind::StartsInside, state.position));
                }
            });
        }
        self.report(found, time);
        self.shapes = shapes;
        if !self.proxies.moving.is_empty() {
            self.load(coming.clone(), true, pool);
            let up = -self.frame.scene.world.gravity.at(time).normalize_or(DVec3::NEG_Y);
            for ((surface, vertex), by) in self.query(|world| world.lifts(up, pool)) {
                self.members[surface].body.displace(vertex as u32, by, Default::default());
            }
            self.load(coming, true, pool);
            self.find_faults(time, 0.0, true, pool);
        }
        self.members.iter_mut().for_each(|member| member.cache.is_unchecked = false);
    }

    /// Marks the vertices of dynamic surfaces for which `is_suspect` holds. Returns whether there are any.
    fn mark(&mut self, is_suspect: impl Fn(Faults) -> bool) -> bool {
        let mut any = false;
        for proxy in self.proxies.moving.iter_mut().filter(|proxy| proxy.is_dynamic()) {
            proxy.clear_marks();
            for vertex in 0..proxy.vertices.len() {
                if is_suspect(proxy.vertices[vertex].history.faults) {
                    proxy.mark(vertex);
                    any = true;
                }
            }
        }
        any
    }

    fn set_fault(&mut self, addresses: impl IntoIterator<Item = (usize, usize)>, set: impl Fn(&mut Faults)) {
        addresses
            .into_iter()
            .for_each(|it| self.proxies.vertex_mut(it).into_iter().for_each(|it| set(&mut it.history.faults)));
    }

    /// Renews every vertex's faults at `time`, and fits the contacts of the next `horizon` seconds to them. What is
    /// found `at_start` is reported as such.
    pub fn find_faults(&mut self, time: f64, horizon: f64, at_start: bool, pool: &mut ThreadPool) {
        let everywhere =
            self.members.iter_mut().fold(false, |any, it| any | std::mem::take(&mut it.cache.is_unchecked));
        let mut pinched = self.query(|world| world.find_pinched(&self.contacts.list, horizon as f32, pool));
        if !self.mark(|faults| everywhere || faults.any()) && pinched.is_empty() {
            return;
        }
        let mut intersections = self.query(|world| world.intersections(pool));
        let is_dynamic: Vec<bool> = self.proxies.all().iter().map(|proxy| proxy.is_dynamic()).collect();
        let is_kinematic = |it: &Intersection| it.surfaces.iter().any(|&surface| !is_dynamic[surface as usize]);
        let crossing = |kinematic| intersections.iter().filter(move |it| is_kinematic(it) == kinematic);

        self.set_fault(crossing(true).flat_map(Intersection::addresses), |faults| faults.crosses_kinematic = true);
        self.mark(|faults| everywhere || faults.yields());
        let crosses = |[a, b]: [u32; 2]| intersections.iter().any(|it| it.surfaces == [a, b] || it.surfaces == [b, a]);
        let (inside, escapes) = self.query(|world| world.find_inside(crosses, pool));
        let ids: Vec<SurfaceId> = self.proxies.all().iter().map(|proxy| proxy.id).collect();
        let inside_at = |&([body, _], vertex): &([u32; 2], u32)| (body as usize, vertex as usize);
        let mut in_any = self.query(|world| world.find_in_shapes());
        in_any.extend(inside.iter().map(|it| (inside_at(it), ids[it.0[1] as usize])));
        self.query(|world| pinched.extend(world.find_cornered(&escapes)));
        let ways_out = self.query(|world| world.ways_out(&in_any, &escapes, everywhere));
        pinched.retain(|at| !ways_out.contains_key(at));
        self.set_fault(ways_out.keys().copied(), |faults| faults.is_pinched = false);
        let mut flypapered = self.query(|world| world.find_flypapered(&in_any, &pinched, &self.contacts.list));
        flypapered.retain(|at, _| !ways_out.contains_key(at));
        pinched.extend(flypapered.keys());
        for (surface, proxy) in self.proxies.moving.iter_mut().enumerate().filter(|(_, proxy)| proxy.is_dynamic()) {
            proxy.clear_marks();
            proxy.vertices.iter_mut().for_each(|vertex| vertex.history.faults = Faults::default());
            let own = in_any.iter().filter(|((body, _), _)| *body == surface);
            proxy.inside.splice(.., own.map(|&((_, vertex), solid)| (vertex as u32, solid)));
            proxy.inside.sort_unstable();
        }
        let ways_out = self.query(|world| world.with_rims(ways_out));
        ways_out.into_iter().for_each(|(at, way)| self.set_fault([at], |faults| faults.way_out = Some(way)));
        flypapered.into_iter().for_each(|(at, id)| self.set_fault([at], |faults| faults.lets_through = Some(id)));
        self.set_fault(crossing(true).flat_map(Intersection::addresses), |faults| faults.crosses_kinematic = true);
        self.set_fault(crossing(false).flat_map(Intersection::addresses), |faults| faults.crosses_dynamic = true);
        self.set_fault(in_any.iter().map(|it| it.0), |faults| faults.is_inside = true);
        self.set_fault(pinched.iter().copied(), |faults| faults.is_pinched = true);

        let surfaces = self.proxies.all();
        let world = CollisionWorld { surfaces: &surfaces, shapes: &self.shapes };
        let kind = |at_first| if at_start { at_first } else { DiagnosticKind::Pinched };
        let named = |mut surfaces: [u32; 2]| {
            surfaces.sort_by_key(|&surface| (!is_dynamic[surface as usize], surface));
            surfaces.map(|surface| ids[surface as usize])
        };
        let place = |address| self.proxies.vertex(address).position;
        let mut found: Vec<_> =
            inside.iter().map(|it| (named(it.0), kind(DiagnosticKind::StartsInside), place(inside_at(it)))).collect();
        // A solid finds its own way out of itself.
        intersections
            .retain(|it| it.surfaces[0] != it.surfaces[1] || !world.surfaces[it.surfaces[0] as usize].mesh.is_skin());
        let unforeseen = intersections.iter().filter(|it| !world.is_between_layers(it));
        found.extend(unforeseen.map(|it| (named(it.surfaces), kind(DiagnosticKind::StartsCrossed), it.place)));
        for address in pinched {
            let planes = world.planes_for(world.surfaces[address.0], place(address), 0.0);
            let pressed = planes.filter(|plane| plane.distance < -self.proxies.vertex(address).radius());
            let surfaces = pressed.map(|plane| [ids[address.0], plane.id()]);
            found.extend(surfaces.map(|surfaces| (surfaces, DiagnosticKind::Pinched, place(address))));
        }

        // What is inside a solid knows its way out already.
        let is_led_out =
            |it: &Intersection| it.addresses().iter().any(|&it| self.proxies.vertex(it).history.faults.is_inside);
        intersections.retain(|it| !(is_kinematic(it) && is_led_out(it)));
        self.contacts.list.retain_mut(|contact| world.adapt(contact));
        self.contacts.let_pinched_layers_yield(world);
        let escapes = escapes.into_iter().map(|escape| world.follow_way_out(escape));
        self.contacts.list.extend(escapes.chain(world.untangling_contacts(&intersections)));
        self.contacts.list.retain(|contact| !world.is_let_through(contact));
        drop(surfaces);
        self.report(found, time);
    }

    /// Lists what was `found` at `time`, for the surfaces that have no diagnostic yet.
    fn report(&mut self, found: Vec<([SurfaceId; 2], DiagnosticKind, DVec3)>, time: f64) {
        let mut new = BTreeMap::new();
        for (surfaces, kind, place) in found {
            let first = new.entry(surfaces).or_insert(Diagnostic { kind, count: 0, surfaces, place, time });
            first.count += u32::from(first.kind == kind);
        }
        self.diagnostics.iter().for_each(|known| _ = new.remove(&known.surfaces));
        self.diagnostics.extend(new.into_values());
    }
}
