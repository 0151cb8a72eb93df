//! Cuts the world into islands: sets of bodies that could touch in the coming frame, or are sewn or joined together.
//!
//! Each island takes its own substeps, so a fine label does not slow a distant sheet. A body could touch whatever meets
//! the box that it can reach in a frame. It may be struck, so the fastest member of an island widens the boxes of all,
//! and the search is repeated. A collider that moves is a member like a body, since its proxy follows the island's
//! time. One that stands still is shared by all the islands near it.

use glam::{DVec3, Vec3A};
use slake_geometry::solid::Sets;

use super::body::for_each_vertex;
use super::island::{Frame, Island, pack};
use super::slot::BodySlot;
use crate::colliders::PlacedCollider;
use crate::collision::{Aabb, Proxy, VertexState};
use crate::compute::{ScratchMap, ScratchVec, ThreadPool};
use crate::constraints::Seam;

/// A body that is under strain, or on a joint, can spring out by this share of its size.
const SPRING: f32 = 0.1;
/// Any other counts as touching what is within this share.
const SLACK: f32 = 0.01;
/// In m/s: taut cloth snaps back this fast. Still colliders cost an island little, so they are kept ready for that.
const SNAP: f32 = 30.0;
/// How many times in a frame a blow is passed on from one body to the next.
const IMPACTS: usize = 3;
/// A collider's way through a frame is taken in so many straight pieces.
const PIECES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Dynamic,
    Moving,
    Still,
}

/// Where a surface will be in a frame, if nothing strikes it.
#[derive(Clone, Copy)]
struct Extent {
    role: Role,
    /// In m, from the frame's origin.
    swept: Aabb,
    /// In m/s.
    speed: f32,
}

impl Extent {
    fn new(role: Role) -> Self {
        Self { role, swept: Aabb::EMPTY, speed: 0.0 }
    }

    fn add(&mut self, state: &VertexState, origin: DVec3, seconds: f32) {
        let at = (state.position - origin).as_vec3a();
        self.swept = self.swept.with(at).with(at + state.velocity * seconds);
        self.speed = self.speed.max(state.velocity.length());
    }

    fn of_body(slot: &BodySlot, frame: &Frame) -> Self {
        let (mesh, [start, end], scene) = (slot.body.mesh(), frame.times(), frame.scene);
        let (mut extent, seconds) =
            (Self::new(if slot.body.is_pushed() { Role::Dynamic } else { Role::Moving }), end - start);
        let read = |first, states: &mut _| slot.body.read(start, first, states);
        for_each_vertex(mesh.vertex_count(), read, |state| extent.add(state, frame.origin, seconds as f32));
        for part in slot.body.parts().iter().filter(|_| mesh.vertex_count() == 0) {
            let corners = [-0.5, 0.5].map(|side| part.centre() + side * part.size * 1.5);
            let velocity = part.state.velocity.as_vec3a();
            corners
                .into_iter()
                .for_each(|position| extent.add(&VertexState { position, velocity }, frame.origin, seconds as f32));
        }
        let radii = (0..mesh.vertex_count() as u32).map(|vertex| slot.body.radius(vertex));
        let mut margin = 2.0 * radii.fold(0.0, f32::max);
        if slot.body.is_pushed() {
            let wind =
                scene.air.wind.at(end).length() * (1.0 + 3.0 * scene.air.gusts.at(end)) + scene.strongest_draught(end);
            let held = slot.attachments.top_speed(frame.colliders, [start, end]);
            let planes = frame.colliders.iter().filter(|it| it.is_ground() && it.moves()).map(|plane| {
                let centre = frame.origin + extent.swept.low.midpoint(extent.swept.high).as_dvec3();
                (plane.pose(end) * plane.pose(start).inverse()).transform_point3(centre).distance(centre) / seconds
            });
            let acceleration = scene.world.gravity.at(end).length() + scene.strongest_pull(end);
            extent.speed += (wind + 2.0 * planes.fold(held, f64::max) + acceleration * seconds) as f32;
            let size = (extent.swept.high - extent.swept.low).max_element();
            let springs = slot.body.rigid().is_none() || !frame.joints.is_empty();
            margin += if springs { SPRING * size } else { SLACK * size + frame.clearance as f32 };
        }
        Self { swept: extent.swept.grown(margin), ..extent }
    }

    fn of_collider(collider: &PlacedCollider, proxy: &Proxy, frame: &Frame) -> Self {
        let ([start, end], radius) = (frame.times(), collider.radius());
        let mut extent = Self::new(if collider.moves() && collider.collides() { Role::Moving } else { Role::Still });
        if extent.role == Role::Still {
            let corners = proxy.bounds().into_iter().flatten().map(|corner| (corner - frame.origin).as_vec3a());
            return Self { swept: corners.fold(Aabb::EMPTY, Aabb::with).grown(radius), speed: SNAP, ..extent };
        }
        let seconds = (end - start) / f64::from(PIECES);
        for from in (0..PIECES).map(|piece| start + f64::from(piece) * seconds) {
            let read = |first, states: &mut _| collider.read([from, (from + seconds).min(end)], first, states);
            for_each_vertex(proxy.vertices.len(), read, |state| extent.add(state, frame.origin, seconds as f32));
        }
        Self { swept: extent.swept.grown(radius), ..extent }
    }
}

/// The islands of the coming frame, given the colliders' `proxies`. Those in which nothing is dynamic are left out.
pub(crate) fn islands<'a>(
    (bodies, seams): (&'a mut [BodySlot], &'a mut [Seam]),
    proxies: &'a mut [Proxy],
    frame: &'a Frame<'a>,
    pool: &mut ThreadPool,
) -> ScratchVec<Island<'a>> {
    let (count, seconds) = (bodies.len() + proxies.len(), frame.settings.fps.recip() as f32);
    let is_alone = bodies.len() == 1 && frame.colliders.iter().all(|it| it.is_ground() || !it.collides());
    let extents = pool.map_scratch(count, count.div_ceil(64).max(1), |index| match index.checked_sub(bodies.len()) {
        Some(collider) => Extent::of_collider(&frame.colliders[collider], &proxies[collider], frame),
        None if is_alone && bodies[0].body.is_pushed() => {
            Extent { swept: Aabb::of(Vec3A::ZERO).grown(f32::MAX), ..Extent::new(Role::Dynamic) }
        }
        None => Extent::of_body(&bodies[index], frame),
    });
    let indices: ScratchMap<_, _> = bodies.iter().map(|slot| slot.id).zip(0_u32..).collect();
    let mut links = ScratchVec::filled(0, count);
    let mut sets = Sets::within(&mut links);
    let joined = frame.joints.iter().filter_map(|&[body, to]| Some([body?, to?]));
    let ties = ScratchVec::from_iter(seams.iter().map(|seam| seam.bodies).chain(joined));
    ties.iter().for_each(|[a, b]| _ = sets.join(indices[a], indices[b]));

    let (mut reaches, mut near_still, mut blows) =
        (ScratchVec::new(), ScratchVec::new(), ScratchVec::filled(0.0_f32, count));
    for impact in 0..=IMPACTS {
        let reach = |(index, extent): (u32, &Extent)| match extent.role {
            Role::Moving => extent.swept,
            _ => extent.swept.grown(extent.speed.max(2.0 * blows[sets.lowest(index) as usize]) * seconds),
        };
        reaches = (0..).zip(&extents).map(reach).collect();
        let mut has_joined = impact == 0 && !ties.is_empty();
        near_still.clear();
        for [a, b] in Aabb::overlapping_pairs(&reaches) {
            match [a, b].map(|index| extents[index as usize].role) {
                [Role::Dynamic, Role::Still] => near_still.push([a, b]),
                [Role::Dynamic, _] | [_, Role::Dynamic] => has_joined |= sets.join(a, b),
                _ => {}
            }
        }
        if !has_joined {
            break;
        }
        for (index, extent) in (0..).zip(&extents) {
            let leader = sets.lowest(index) as usize;
            if leader != index as usize {
                blows[leader] = blows[leader].max(extent.speed).max(extents[leader].speed);
            }
        }
    }

    let (labels, island_count) = sets.into_labels();
    let mut islands: ScratchVec<_> = (0..island_count).map(|_| Island::new(frame)).collect();
    for ((slot, &label), reach) in bodies.iter_mut().zip(&*labels).zip(reaches) {
        islands[label as usize].bodies.push((slot, reach));
    }
    seams.iter_mut().for_each(|seam| islands[labels[indices[&seam.bodies[0]] as usize] as usize].seams.push(seam));
    let (first_collider, mut still) = (count - proxies.len(), ScratchVec::new());
    for (collider, proxy) in proxies.iter_mut().enumerate() {
        if extents[first_collider + collider].role == Role::Moving {
            islands[labels[first_collider + collider] as usize].moving.push((collider, proxy));
            still.push(None);
        } else {
            still.push(Some(&*proxy));
        }
    }
    near_still.iter_mut().for_each(|[body, _]| *body = labels[*body as usize]);
    near_still.sort_unstable();
    near_still.dedup();
    for (label, collider) in near_still.into_iter().map(|[label, it]| (label as usize, it as usize - first_collider)) {
        islands[label].still.extend(still[collider].map(|proxy| (collider, proxy)));
    }
    islands.retain(|island| island.bodies.iter().any(|(slot, _)| slot.body.is_pushed()));
    pack(islands)
}
