//! Contacts, forces and torques, from the bodies' [loads](crate::dynamics::Loads).

use glam::DVec3;

use super::World;
use crate::collision::SurfaceId;
use crate::dynamics::{BodySlot, Impulse};
use crate::report::{Contact, Wrench};
use crate::scene::Kind;
use crate::schema::{SceneError, Within};

/// The mean of some places, each with its weight.
fn mean(places: impl Iterator<Item = (DVec3, f64)>) -> Option<DVec3> {
    let (sum, total) =
        places.fold((DVec3::ZERO, 0.0), |sums, (place, weight)| (sums.0 + place * weight, sums.1 + weight));
    (total > 0.0).then(|| sum / total)
}

fn centre_of_mass(BodySlot { body, .. }: &BodySlot) -> Option<DVec3> {
    let of_nodes = || mean(body.nodes().into_iter().zip((0..).map(|node| body.node_mass(node))));
    mean(body.parts().iter().map(|part| (part.centre(), part.inertia.mass))).or_else(of_nodes)
}

impl World {
    fn check_measured(&self) -> Result<(), SceneError> {
        let error = || SceneError::new("this world measures no forces").with_help("build it with `Options::forces`");
        self.measures.then_some(()).ok_or_else(error)
    }

    /// For a `mean` force and its moment, about a `center` in m.
    fn wrench(&self, mean: Impulse, center: DVec3) -> Wrench {
        Wrench { force: mean.linear, torque: mean.angular - (center - self.origin).cross(mean.linear), center }
    }

    /// Where bodies have touched each other or a collider in the last step. Each pair has one contact for each vertex
    /// or corner that bore a load. Where a body touches itself is left out.
    ///
    /// # Errors
    /// If [`Options::forces`](crate::Options::forces) is off.
    pub fn contacts(&self) -> Result<Vec<Contact>, SceneError> {
        self.check_measured()?;
        let numbers: rustc_hash::FxHashMap<_, _> = self.bodies.iter().map(|slot| slot.id).zip(0..).collect();
        let mut contacts = Vec::new();
        for (number, loads) in self.bodies.iter().map(BodySlot::last_loads).enumerate() {
            for load in loads.contacts.iter().filter(|load| load.weight > 0.0) {
                let other = match load.other {
                    SurfaceId::Body(id) => numbers[&id],
                    SurfaceId::Collider(index) => self.bodies.len() + index as usize,
                };
                contacts.push(Contact {
                    body: self.scene.surface_name(number),
                    other: self.scene.surface_name(other),
                    position: self.origin + load.arms / load.weight,
                    normal: load.normals.normalize_or(DVec3::Y),
                    force: loads.mean(load.impulse).linear,
                });
            }
        }
        Ok(contacts)
    }

    /// The force and torque on a body or a collider, on average over the last step.
    ///
    /// A body's come from its contacts, pins, grabs, seams and joints, and not from gravity, air or liquid. So one at
    /// rest reads its weight, upwards. A collider's come from what touches it, the pins that follow it, and the weight
    /// of its ponds.
    ///
    /// ```
    /// use slake::scene::{Collider, Rigid, Shape};
    ///
    /// let mut world = slake::World::new(slake::Scene::default())?;
    /// let mut ball = Rigid::new("ball", Shape::sphere(0.1));
    /// (ball.mass, ball.position.y) = (Some(2.0), 0.1);
    /// world.add(ball)?;
    /// world.add(Collider::new(Shape::Plane))?;
    /// world.step_by(0.5)?;
    /// world.step()?;
    /// assert!((world.force("collider[0]")?.force.y + 2.0 * 9.81).abs() < 0.1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`contacts`](Self::contacts), or if nothing has this `name`.
    pub fn force(&self, name: &str) -> Result<Wrench, SceneError> {
        self.check_measured()?;
        let (number, mut sum) = (self.scene.find_surface(name)?, Impulse::default());
        let (id, center, followed) = match self.bodies.get(number) {
            Some(slot) => {
                let loads = slot.last_loads();
                let own = loads.contacts.iter().map(|it| it.impulse).chain(loads.pins.iter().copied());
                sum = loads.mean(own.fold(loads.ties, |sum, it| sum + it));
                (SurfaceId::Body(slot.id), centre_of_mass(slot).unwrap_or(self.origin), None)
            }
            None => {
                let index = number - self.bodies.len();
                let collider = &self.colliders[index];
                if let Some(cargo) = self.liquid.as_ref().and_then(|liquid| liquid.cargo(number, self.bodies.len())) {
                    sum =
                        Impulse::at(cargo.centre - self.origin, self.scene.world.gravity.at(self.time()) * cargo.mass);
                }
                (SurfaceId::Collider(index as u32), collider.pose(self.time()).translation, collider.name())
            }
        };
        for (loads, attachments) in self.bodies.iter().map(|slot| (slot.last_loads(), &slot.attachments)) {
            let touching = loads.contacts.iter().filter(|it| it.other == id).map(|it| it.impulse);
            let pins = attachments.pins.iter().zip(&loads.pins);
            let following = pins.filter(|it| it.0.follow.as_ref().is_some_and(|it| Some(&*it.collider) == followed));
            touching.chain(following.map(|it| *it.1)).for_each(|impulse| sum += loads.mean(impulse) * -1.0);
        }
        Ok(self.wrench(sum, center))
    }

    /// The force and torque with which a `body` has pulled on one of its pins, on average over the last step. A mop's
    /// handle comes after its own pins.
    ///
    /// # Errors
    /// As for [`contacts`](Self::contacts), or if there is no such body or pin.
    pub fn pin_force(&self, body: &str, pin: u32) -> Result<Wrench, SceneError> {
        self.check_measured()?;
        let (slot @ BodySlot { body, attachments, .. }, pin) =
            (&self.bodies[self.find(&Kind::PINNED, body)?], pin as usize);
        if pin >= attachments.pins.len() {
            let help = format!("this body has {}, counted from 0", attachments.pins.len());
            return Err(SceneError::new(format!("there is no pin {pin}")).with_help(help)).within("pin");
        }
        let held = attachments.pinned.iter().filter(|it| attachments.pin_of(it) == pin);
        let center = mean(held.filter_map(|it| Some((body.place_of(it.point)?, 1.0)))).unwrap_or(self.origin);
        let loads = slot.last_loads();
        Ok(self.wrench(loads.mean(loads.pins.get(pin).copied().unwrap_or_default()) * -1.0, center))
    }
}
