//! Hands the impulses of a collision step to the [loads](crate::dynamics::loads) of the bodies that received them.

use glam::DVec3;

use super::Frame;
use super::collision_step::{CollisionStep, Member};
use crate::colliders::moving_shapes;
use crate::collision::{CollisionWorld, SurfaceId};
use crate::compute::ScratchVec;
use crate::constraints::Touch;
use crate::dynamics::loads::{Impulse, Reaction};
use crate::dynamics::slot::BodySlot;

/// In s: bodies are asked for their reactions about this often. Each counts as acting where its vertex then is.
const REACTION_INTERVAL: f64 = 4e-3;

/// Where the vertex of an `address` is, in m from the `origin`.
fn arm_of((world, origin): (CollisionWorld, DVec3), (surface, index): (usize, usize)) -> DVec3 {
    world.surfaces[surface].vertices[index].position - origin
}

/// A vertex that a pin keeps from moving passes its share of a `touch` on to that.
fn pass_to_pins(members: &mut [Member], space @ (world, _): (CollisionWorld, DVec3), touch: &Touch) {
    for (address @ (surface, point), weight) in touch.points {
        if let Some(member) = members.get_mut(surface).filter(|it| !it.attachments.pinned.is_empty())
            && !world.surfaces[surface].vertices[point].is_free()
        {
            let passed = Impulse::at(arm_of(space, address), -touch.impulse * weight);
            *member.loads.held.entry(point as u32).or_default() += passed;
        }
    }
}

/// Credits the `members` with what a contact has done. Places are measured from the origin that comes with the world.
fn credit(members: &mut [Member], space @ (world, _): (CollisionWorld, DVec3), touch: Touch) {
    pass_to_pins(members, space, &touch);
    let Touch { points, shape, normal, impulse } = touch;
    let arm = points.iter().filter(|it| it.1 > 0.0).map(|&(address, weight)| arm_of(space, address) * weight).sum();
    let surfaces = [points[0].0.0, points[3].0.0];
    let ids = [world.surfaces[surfaces[0]].id, shape.unwrap_or(world.surfaces[surfaces[1]].id)];
    let side = (0..2).find(|&side| members.get(surfaces[side]).is_some_and(|it| it.body.is_pushed()));
    if let Some((side, sign)) = side.filter(|_| ids[0] != ids[1]).map(|side| (side, [1.0, -1.0][side])) {
        let nearest = points.iter().max_by(|a, b| (a.1 * sign).total_cmp(&(b.1 * sign))).map_or(0, |it| it.0.1);
        let (feature, impulse) = ((ids[1 - side], nearest as u64), Impulse::at(arm, impulse * sign));
        members[surfaces[side]].loads.add_contact(feature, [arm, normal * sign], impulse);
    }
}

impl CollisionStep<'_> {
    /// Takes what the solver has done. Call as a collision step ends, once the proxies are loaded.
    pub(super) fn measure_constraints(&mut self) {
        if !self.frame.measures {
            return;
        }
        let Self { members, proxies, solver, contacts, attached, seams, .. } = self;
        let space @ (_, origin) = (CollisionWorld { surfaces: &proxies.all(), shapes: &[] }, self.frame.origin);
        for exerted in solver.exerted(self.schedule.dt) {
            if let Some(&(member, index)) = attached.get(exerted.constraint) {
                let Member { body, attachments, loads, .. } = &mut members[member];
                let (point, pin) = attachments.holder(index);
                let arm = body.place_of(point).unwrap_or(origin) - origin;
                let impulse = Impulse::at(arm, body.impulse_for(point, exerted.impulse));
                match pin {
                    Some(pin) => loads.add_pin(pin, impulse),
                    None => loads.ties += impulse,
                }
            } else if let Some(touch) = contacts.touch(&exerted) {
                credit(members, space, touch);
            } else if let Some(stitch) = seams.iter().find_map(|(seam, _)| seam.touch(&exerted)) {
                pass_to_pins(members, space, &stitch);
                for (address, weight) in stitch.points {
                    members[address.0].loads.ties += Impulse::at(arm_of(space, address), stitch.impulse * weight);
                }
            }
        }
    }

    /// Takes what the failsafe has done.
    pub(super) fn measure_touches(&mut self, touches: ScratchVec<Touch>) {
        if self.frame.measures && !touches.is_empty() {
            let space = (CollisionWorld { surfaces: &self.proxies.all(), shapes: &[] }, self.frame.origin);
            touches.into_iter().for_each(|touch| credit(&mut self.members, space, touch));
        }
    }

    /// Takes what the bodies have felt by themselves until this `substep`, if it is time to or this `is_last`.
    pub(super) fn measure_reactions(&mut self, substep: u32, is_last: bool) {
        let is_due = is_last || f64::from(substep - self.measured) * self.schedule.dt >= REACTION_INTERVAL;
        if !(self.frame.measures && is_due) {
            return;
        }
        let (times, origin) = ([self.time(substep), self.time(substep + 1)], self.frame.origin);
        let shapes = ScratchVec::from_iter(moving_shapes(self.frame.colliders, self.colliders.iter().copied(), times));
        let mut reactions = ScratchVec::new();
        for Member { body, loads, .. } in &mut self.members {
            body.report_reactions(&mut |reaction| reactions.push(reaction));
            let place = |point| body.place_of(point).unwrap_or(origin);
            for reaction in reactions.drain(..) {
                match reaction {
                    Reaction::Shape { shape, vertex, impulse } => {
                        let (shape, place) = (&shapes[shape], place(vertex));
                        let normal = shape.tangent_plane(place, f32::INFINITY).map(|it| it.normal.as_dvec3());
                        let feature = (SurfaceId::Collider(shape.collider as u32), vertex.into());
                        let arm = place - origin;
                        loads.add_contact(feature, [arm, normal.unwrap_or_default()], Impulse::at(arm, impulse));
                    }
                    Reaction::Pin { point, on, impulse, couple } => {
                        let impulse = Impulse::at(place(on) - origin, impulse) + Impulse::couple(couple);
                        *loads.held.entry(point).or_default() += impulse;
                    }
                }
            }
        }
        self.measured = substep;
    }
}

impl BodySlot {
    /// Gives each pin what has been noted for its points in a `frame`. That of a skin's vertex goes to the nearest.
    pub(super) fn credit_pins(&mut self, frame: &Frame) {
        if self.loads.held.is_empty() {
            return;
        }
        let (held, loads) = (&self.attachments, &mut self.loads);
        let rigid = ScratchVec::from_iter(held.rigid(frame.time(0.5)));
        for pinned in rigid.iter().rev() {
            loads
                .held
                .remove(&pinned.point)
                .into_iter()
                .for_each(|impulse| loads.add_pin(held.pin_of(pinned), impulse));
        }
        let mut left = ScratchVec::from_iter(loads.held.drain());
        left.sort_unstable_by_key(|it| it.0);
        for (vertex, impulse) in left {
            let mut skin = [Default::default()];
            self.body.read(frame.time(1.0), (vertex as usize).min(self.body.mesh().vertex_count() - 1), &mut skin);
            let distance = |point| self.body.place_of(point).map_or(f64::MAX, |it| it.distance(skin[0].position));
            let nearest = rigid.iter().min_by(|a, b| distance(a.point).total_cmp(&distance(b.point)));
            nearest.into_iter().for_each(|pinned| loads.add_pin(held.pin_of(pinned), impulse));
        }
    }
}
