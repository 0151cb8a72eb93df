//! What a world looks like.

use glam::DVec3;
use rayon::prelude::*;
use slake_geometry::{Ground, Surface};

use super::World;
use super::liquid::MOMENT;
use crate::bodies::cloth::ClothBody;
use crate::bodies::soft::Cage;
use crate::colliders::moving_shapes;
use crate::collision::{MovingShape, SurfaceId};
use crate::compute::ScratchVec;
use crate::dynamics::BodySlot;
use crate::report::{BodyStatus, Grab, GrabStatus, PinStatus};
use crate::scene::Kind;

impl World {
    /// The built-in shapes that the body of this `number` meets, as they stand now.
    pub(super) fn shapes_met(&self, number: usize) -> ScratchVec<MovingShape> {
        let is_met = |&index: &usize| !self.bodies[number].ignored.contains(&SurfaceId::Collider(index as u32));
        let times = [self.time(), self.time() + MOMENT];
        moving_shapes(&self.colliders, (0..self.colliders.len()).filter(is_met), times).collect()
    }

    /// Gives the `bare` simulated mesh of the body of this `number` the attributes of its liquid.
    fn describe(&self, number: usize, bare: &mut Surface) {
        self.liquid.iter().filter(|_| self.is_wet).for_each(|liquid| liquid.describe(number, bare));
    }

    fn surface_of(&self, number: usize) -> Surface {
        let describe = |bare: &mut _| self.describe(number, bare);
        self.bodies[number].body.surface(self.time(), &self.shapes_met(number), &describe)
    }

    /// That of the body of this `number`, now.
    pub(super) fn surface_now(&self, number: usize) -> Surface {
        self.pool.install(|| self.surface_of(number))
    }

    /// What the body of this name looks like now.
    ///
    /// A cloth has the attributes `mass` (kg), `tension` (N/m), `liquid` (kg) and `saturation`. In a scene with liquid
    /// it also has `wetness`, `stain`, `stain_red`, `stain_green` and `stain_blue`. With `fit_map` it has `strain` and
    /// `contact_pressure` (Pa), and with `solidify` it has `thickness` (m). A rod has those of a cloth, with its `tension` in N.
    #[must_use]
    pub fn surface(&self, body: &str) -> Option<Surface> {
        self.scene.body_names().position(|name| name == body).map(|number| self.surface_now(number))
    }

    /// What each body looks like now, in the scene's order.
    #[must_use]
    pub fn surfaces(&self) -> Vec<Surface> {
        self.pool.install(|| (0..self.bodies.len()).into_par_iter().map(|it| self.surface_of(it)).collect())
    }

    /// The loose threads or the curl along the rips of each cloth that has any, named `NAME+fray`.
    #[must_use]
    pub fn frayed_edges(&self) -> Vec<Surface> {
        let (cloths, gravity) = (self.scene.cloth.iter().zip(&self.bodies), self.scene.world.gravity.at(self.time()));
        let frayed = |(number, (cloth, slot)): (usize, (_, &BodySlot))| {
            slot.get::<ClothBody>()?.frayed_edges(cloth, gravity, &|bare| self.describe(number, bare))
        };
        cloths.enumerate().filter_map(frayed).collect()
    }

    /// Figures about each body, in the scene's order.
    #[must_use]
    pub fn statuses(&self) -> Vec<BodyStatus> {
        self.bodies.iter().map(|slot| slot.status()).collect()
    }

    /// The lattice of the soft body of this name: its control points, its frame, and the weights of its skin.
    #[must_use]
    pub fn cage(&self, body: &str) -> Option<Cage<'_>> {
        self.bodies[self.find(&[Kind::Soft], body).ok()?].get().map(|body| Cage { body })
    }

    /// The pins of cloth, soft bodies and rods that still hold.
    #[must_use]
    pub fn pins(&self) -> Vec<PinStatus> {
        let mut statuses = Vec::new();
        for ((number, slot), name) in self.bodies.iter().enumerate().zip(self.scene.body_names()) {
            let pins = self.scene.body_table(number).own_pins();
            for (pin, _) in pins.iter().enumerate().filter(|(_, pin)| self.time() < pin.release) {
                let held = slot.attachments.pinned.iter().filter(|pinned| slot.attachments.pin_of(pinned) == pin);
                let points = held.filter_map(|pinned| slot.body.place_of(pinned.point)).collect();
                statuses.push(PinStatus { body: name.to_owned(), pin, points });
            }
        }
        statuses
    }

    /// What a `grab` holds, unless it has let go, or that is a rigid body, which has no pins.
    #[must_use]
    pub fn held_by(&self, grab: Grab) -> Option<GrabStatus> {
        self.bodies.iter().enumerate().find_map(|(number, slot)| {
            let hand = slot.attachments.hands.iter().find(|hand| hand.grab == grab)?;
            let (points, arms): (Vec<u32>, Vec<DVec3>) = hand.points.iter().copied().unzip();
            let (center, radius) = slot.body.start_region(&points, self.scene.body_table(number))?;
            let translate = hand.path[0] + arms.iter().sum::<DVec3>() / arms.len() as f64 - center;
            Some(GrabStatus { body: self.scene.body(number).2.to_owned(), center, radius, translate })
        })
    }

    /// What the colliders, planes and drivers aside, the tools and the handles of mops look like now.
    #[must_use]
    pub fn props(&self) -> Vec<Surface> {
        let handles = (0..self.bodies.len()).filter_map(|number| self.handle(number, self.time()));
        let colliders = self.colliders.iter().filter(|it| it.collides()).filter_map(|it| it.surface(self.time()));
        colliders.chain(handles).chain(self.tools.surfaces(&self.scene.tool)).collect()
    }

    /// That of the body of this `number` at a `time` in s, if it is a mop.
    fn handle(&self, number: usize, time: f64) -> Option<Surface> {
        let ((head, start), attachments) = (self.scene.body_table(number).mop()?, &self.bodies[number].attachments);
        let placing = (attachments.last_moved * start, attachments.last_centre()?);
        Some(head.handle_surface(self.scene.body(number).2, placing, time))
    }

    /// The colliders, handles and tools that have `write` set, as they are now.
    #[must_use]
    pub fn written_props(&self) -> Vec<Surface> {
        let written = self.colliders.iter().zip(&self.scene.collider).filter(|(_, table)| table.write);
        let colliders = written.filter_map(|(it, _)| self.with_velocities(|time| Some(it.written_surface(time))));
        let handles = self.scene.written_handles();
        let handles = handles.filter_map(|(number, _)| self.with_velocities(|time| self.handle(number, time)));
        let tools = self.tools.surfaces(&self.scene.tool).zip(&self.scene.tool).filter(|it| it.1.write);
        colliders.chain(handles).chain(tools.map(|it| it.0)).collect()
    }

    /// A surface as it is now, which can be had `at` any time, with the velocities that this gives it.
    fn with_velocities(&self, at: impl Fn(f64) -> Option<Surface>) -> Option<Surface> {
        let step = 0.01 / self.scene.world.fps;
        let (mut surface, later) = (at(self.time())?, at(self.time() + step)?);
        let ways = later.positions.iter().zip(&surface.positions).map(|(later, now)| later - now);
        surface.velocities = ways.map(|way| (way / step).as_vec3()).collect();
        Some(surface)
    }

    /// Where the plane colliders are now.
    #[must_use]
    pub fn grounds(&self) -> Vec<Ground> {
        self.colliders.iter().filter_map(|collider| collider.ground(self.time())).collect()
    }
}
