//! Pinches: where colliders leave a sheet no room, as in an armpit.
//!
//! Contacts from both sides would contradict each other there, and their forces and friction would grow until the sheet
//! tore. So each place that touches a collider looks out along its normal for another. If it will have too little room,
//! its contacts with colliders yield. Its contacts with other layers give up most of their thickness but not the last
//! of it, so the layers stay in their order.
//!
//! Many layers need more room, and show by their load. But a sheet that its own tension draws into a cleft, as a tight
//! armhole does, has little room and a heavy load too, and must not sink in. So a cleft pinches only once its walls close.

use glam::{DVec3, Vec3A};

use super::CollisionWorld;
use super::features::Corners;
use super::mesh::{SurfaceId, SurfaceKind};
use super::narrow_phase::Contact;
use super::proxy::{Proxy, Vertex};
use super::tree::Aabb;
use crate::compute::{ScratchSet, ScratchVec, ThreadPool};

/// The room that a sheet needs, in thicknesses. The second is for one that bears a heavy load, as under many layers.
const ROOM: [f32; 2] = [3.0, 32.0];
/// That load, as a share of its safe acceleration.
const HEAVY: f32 = 0.03;
/// Two surfaces face each other if the cosine between their normals is below this.
pub(super) const FACING: f32 = -0.5;
const PROBES_A_JOB: usize = 128;

/// A place where a sheet touches a collider.
struct Probe {
    /// In m.
    place: DVec3,
    /// Out of the collider.
    normal: Vec3A,
    /// Of the collider, in m/s.
    velocity: Vec3A,
    /// What it needs, in m, from a wall that closes in on it.
    room: f32,
    /// The same, from one that does not.
    least_room: f32,
    /// The collider that it touches, whose other walls leave room enough until they close. `None` once it is pinched.
    cleft: Option<SurfaceId>,
}

impl Probe {
    /// For the place on a sheet that is next to this `vertex`, and touches a `collider`.
    fn new(vertex: &Vertex, place: DVec3, collider: SurfaceId, normal: Vec3A, velocity: Vec3A) -> Self {
        let (room, is_pinched) = (room_for(vertex), vertex.history.faults.is_pinched);
        let least_room = if is_pinched { room } else { 2.0 * vertex.radius() * ROOM[0] };
        Self { place, normal, velocity, room, least_room, cleft: (!is_pinched).then_some(collider) }
    }

    /// The room that it needs from a `wall` that is `closing` in on it, if that is above zero. In m.
    fn needs(&self, wall: SurfaceId, closing: f32) -> f32 {
        match closing > 0.0 {
            true => self.room,
            false if self.cleft == Some(wall) => 0.0,
            false => self.least_room,
        }
    }
}

pub(super) fn room_for(vertex: &Vertex) -> f32 {
    2.0 * vertex.radius() * ROOM[usize::from(vertex.history.load > HEAVY * vertex.properties.safe_acceleration)]
}

impl Proxy {
    /// Whether it comes within a probe's room in `horizon` seconds.
    fn blocks(&self, probe: &Probe, horizon: f32) -> bool {
        let (start, carried) = ((probe.place - self.origin).as_vec3a(), probe.velocity * horizon);
        let mut is_blocked = false;
        let reach = Aabb::of(start).with(start + probe.normal * probe.room);
        self.tree.bvh.descend(|node, _| {
            let bounds = &self.tree.bounds[node];
            let moves = bounds.ahead.plus(Aabb::of(-carried)).with(Vec3A::ZERO);
            let is_near = !is_blocked && bounds.at.plus(moves).overlaps(reach);
            for &triangle in self.tree.leaves.get(node).filter(|_| is_near).map_or(&[][..], |leaf| &leaf.triangles) {
                let points = self.mesh.triangles[triangle as usize].map(|vertex| &self.points[vertex as usize]);
                // The wall of a solid is in nobody's way from the inside.
                let is_exit =
                    || self.bounds_solid(triangle) && self.normal(triangle).dot(probe.normal.as_dvec3()) > 0.0;
                if points.iter().any(|point| (point.at - start).dot(probe.normal) > 0.0) && !is_exit() {
                    let [a, b, c] = points.map(|point| (point.at - start).as_dvec3());
                    let [da, db, dc] = points.map(|point| point.ahead.as_dvec3());
                    let corners = Corners { at: [DVec3::ZERO, a, b, c], split: 1 };
                    let closing = points.iter().map(|point| (carried - point.ahead).dot(probe.normal)).sum();
                    let way = probe.normal * probe.needs(self.id, closing) + carried;
                    let hit = corners.first_within(corners.closest(), &[way.as_dvec3(), da, db, dc], 1e-5);
                    is_blocked |= hit.is_some_and(|(_, at)| at.normal.as_vec3a().dot(probe.normal) < FACING);
                }
            }
            is_near
        });
        is_blocked
    }
}

impl CollisionWorld<'_> {
    fn is_pinched(self, sheet: &Proxy, probe: &Probe, horizon: f32) -> bool {
        let mut planes = self.planes_for(sheet, probe.place, probe.room + probe.velocity.length() * horizon);
        let mut meshes =
            self.surfaces.iter().filter(|it| matches!(it.kind, SurfaceKind::Kinematic { .. }) && !it.recoils);
        planes.any(|plane| {
            let closing = ((plane.velocity - probe.velocity).dot(plane.normal) * horizon).max(0.0);
            plane.normal.dot(probe.normal) < FACING && plane.distance - closing < probe.needs(plane.id(), closing)
        }) || meshes.any(|mesh| sheet.can_meet(mesh) && mesh.blocks(probe, horizon))
    }

    /// The surface and vertex of all that will be pinched in the next `horizon` seconds, given their `contacts`.
    pub fn find_pinched(self, contacts: &[Contact], horizon: f32, pool: &mut ThreadPool) -> ScratchVec<(usize, usize)> {
        let (mut probed, mut touching) = (ScratchSet::default(), ScratchVec::new());
        for contact in contacts {
            // A rigid body that is free makes room by itself.
            let side = self.kinematic_side(&contact.pair).filter(|&side| !self.surface_of(&contact.pair, side).recoils);
            let Some(side) = side else { continue };
            let split = contact.pair.split as usize;
            let own = if side == 1 { 0..split } else { split..4 };
            let nearest = own.clone().max_by(|&a, &b| contact.weights[a].abs().total_cmp(&contact.weights[b].abs()));
            // One probe for each vertex is enough.
            if self.surface_of(&contact.pair, 1 - side).is_sheet()
                && probed.insert(contact.pair.addresses()[nearest.unwrap_or_default()])
            {
                touching.push((contact, own));
            }
        }
        let verdicts = pool.map_scratch(touching.len(), PROBES_A_JOB, |index| {
            let (Contact { pair, weights, normal, .. }, own) = touching[index].clone();
            let (vertices, sign) = (self.vertices(pair), if own.start == 0 { 1.0 } else { -1.0 });
            let (first, others) = (vertices[own.start], (0..4).filter(|corner| !own.contains(corner)));
            let offsets = own.clone().map(|it| (vertices[it].position - first.position) * f64::from(weights[it].abs()));
            let place = first.position + offsets.sum::<DVec3>();
            let velocity = others.map(|it| vertices[it].velocity * weights[it].abs()).sum();
            let collider = self.surface_of(pair, usize::from(own.start == 0)).id;
            let probe = Probe::new(first, place, collider, (normal * sign).into(), velocity);
            self.is_pinched(self.surfaces[pair.addresses()[own.start].0], &probe, horizon)
        });
        let pinched = touching.into_iter().zip(verdicts).filter(|it| it.1);
        let mut pinched: ScratchVec<_> =
            pinched.flat_map(|((contact, own), _)| own.map(|corner| contact.pair.addresses()[corner])).collect();

        // A built-in shape makes no contacts of its own with vertices.
        for (surface, sheet) in self.surfaces.iter().enumerate().filter(|it| self.shapes.len() > 1 && it.1.is_sheet()) {
            let verdicts = pool.map_scratch(sheet.vertices.len(), 8 * PROBES_A_JOB, |index| {
                let vertex = &sheet.vertices[index];
                let reach = 2.0 * vertex.radius() + vertex.velocity.length() * horizon;
                self.planes_for(sheet, vertex.position, reach).any(|plane| {
                    let probe = Probe::new(vertex, vertex.position, plane.id(), plane.normal, plane.velocity);
                    Self { surfaces: &[], ..self }.is_pinched(sheet, &probe, horizon)
                })
            });
            pinched.extend(verdicts.into_iter().enumerate().filter(|it| it.1).map(|it| (surface, it.0)));
        }
        pinched
    }
}
