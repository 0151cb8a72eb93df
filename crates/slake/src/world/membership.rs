//! How bodies and colliders come and go while a world runs.

use super::World;
use crate::bodies::clay::ClayBody;
use crate::collision::SurfaceId;
use crate::dynamics::{Birth, BodySlot, rigid_clearance};
use crate::liquid::Source;
use crate::report::{BodyId, Ledger};
use crate::scene::Addition;
use crate::schema::{SceneError, Within};

/// For each of so many indices, what it becomes when one is `removed`.
fn after_removal(count: usize, removed: usize) -> Vec<Option<usize>> {
    (0..count).map(|old| (old != removed).then(|| old - usize::from(old > removed))).collect()
}

fn unchanged(count: usize) -> Vec<Option<usize>> {
    (0..count).map(Some).collect()
}

impl World {
    /// Adds a body or a collider between two steps, and lists it in the [scene](Self::scene). Its keyed values,
    /// motions, cuts and animation keep the world's time.
    ///
    /// ```
    /// use slake::scene::{Cloth, Collider, Shape};
    ///
    /// let mut world = slake::World::new(slake::Scene::default())?;
    /// world.add(Collider::new(Shape::Plane))?;
    /// world.add(Cloth::new("rag", Shape::sheet([0.2, 0.2], [8, 8])))?;
    /// world.step()?;
    /// world.remove("rag")?;
    /// assert!(world.surfaces().is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If its name is taken, or a key is out of range or does not fit its mesh. The world is then as it was.
    pub fn add(&mut self, table: impl Into<Addition>) -> Result<(), SceneError> {
        let addition = table.into();
        let is_body = matches!(addition, Addition::Body(_));
        let (number, colliders) = (self.scene.add(addition)?, self.colliders.len());
        let known = (self.warnings.len(), self.diagnostics.len());
        let added = if is_body { self.add_body(number) } else { self.add_collider() };
        self.shown.clear();
        if added.is_err() {
            self.scene.unlist(number);
            // It may have had a driver already.
            self.colliders.truncate(colliders);
            self.proxies.truncate(colliders);
        }
        self.forget_buffers();
        added.and_then(|()| self.fill(number)).inspect_err(|_| {
            self.warnings.truncate(known.0);
            self.diagnostics.truncate(known.1);
        })
    }

    /// Brings in the `fill` of the body or collider of this `number`, which has just been added. If that does not fit,
    /// it is taken out again.
    fn fill(&mut self, number: usize) -> Result<(), SceneError> {
        if self.scene.fills().all(|it| it.0 != number) {
            return Ok(());
        }
        let is_new = |source| matches!(source, Source::Fill(it) if it == number);
        self.with_liquid(|liquid, env, pool| liquid.start(env, is_new, pool)).unwrap_or(Ok(())).inspect_err(|_| {
            self.scene.unlist(number);
            self.take_out(number, None);
        })
    }

    /// Builds the one of this `number`, which the scene has just listed.
    fn add_body(&mut self, number: usize) -> Result<(), SceneError> {
        let (id, pins) = (BodyId(self.next_id), self.scene.body_table(number).pins());
        let follows = pins.iter().any(|pin| pin.follow.is_some());
        let collider_poses = if follows { self.collider_poses() } else { Vec::new() };
        let (time, postures) = (self.time(), self.postures(&pins));
        let birth = Birth { time, is_added: true, seed: id.0, collider_poses, postures, ..Birth::default() };
        let (slot, warnings) = self.build_body(number, (id, birth), &mut self.room(), &mut |_| ())?;
        let mut before = unchanged(self.bodies.len());
        before.insert(number, None);
        let clearance = |world: &Self| rigid_clearance(world.bodies.iter().map(|slot| &*slot.body));
        let old_clearance = clearance(self);
        self.bodies.insert(number, slot);
        self.warnings.extend(warnings);
        self.next_id += 1;
        self.prepare_bodies();
        if clearance(self) > old_clearance {
            let solids = self.bodies.iter_mut().filter(|slot| !slot.body.parts().is_empty());
            solids.for_each(|slot| slot.cache.is_unchecked = true);
        }
        self.rearrange_liquid(&before, &unchanged(self.colliders.len()));
        self.check_start();
        self.hold_liquid();
        self.with_liquid(|liquid, env, pool| liquid.start_body(number, env, pool));
        self.weigh_liquid();
        Ok(())
    }

    /// Builds the scene's last.
    fn add_collider(&mut self) -> Result<(), SceneError> {
        let (index, mut warnings) = (self.scene.collider.len() - 1, Vec::new());
        let table = self.scene.collider[index].clone();
        let built = self.build_collider(index, &table, &mut |it| warnings.push(it));
        let (collider, proxy) = built.within(index).within("collider")?;
        self.warnings.extend(warnings.into_iter().map(|warning| warning.within(index).within("collider")));
        let now = Vec::from_iter((0..self.colliders.len()).map(|old| Some(old + usize::from(old >= index))));
        self.colliders.insert(index, collider);
        self.proxies.insert(index, proxy);
        self.bodies.iter_mut().for_each(|slot| slot.cache.is_unchecked = true);
        self.renumber_colliders(&now);
        self.rearrange_liquid(&unchanged(self.bodies.len()), &now);
        self.check_start();
        self.hold_liquid();
        Ok(())
    }

    /// Takes a body or a collider out of the world and its scene, with the seams, attachments, joints, grabs and
    /// commands that name it. The liquid that a body holds counts as lost, and what lies on a collider falls.
    ///
    /// # Errors
    /// If nothing has this `name`, or a pin follows it.
    pub fn remove(&mut self, name: &str) -> Result<(), SceneError> {
        let number = self.scene.find_surface(name)?;
        self.scene.remove(name)?;
        self.take_out(number, self.driver_of(name));
        Ok(())
    }

    /// Takes out the body or collider of this `number`, which the scene no longer lists, and a body's `driver` among
    /// the colliders.
    fn take_out(&mut self, number: usize, driver: Option<usize>) {
        let (mut bodies, mut colliders) = (unchanged(self.bodies.len()), unchanged(self.colliders.len()));
        let collider = number.checked_sub(self.bodies.len()).or_else(|| {
            self.remove_body(number);
            bodies.remove(number);
            driver
        });
        if let Some(index) = collider {
            colliders = after_removal(self.colliders.len(), index);
            self.colliders.remove(index);
            self.proxies.remove(index);
            self.renumber_colliders(&colliders);
        }
        self.shown.clear();
        self.wake();
        self.rearrange_liquid(&bodies, &colliders);
    }

    fn remove_body(&mut self, number: usize) {
        let slot = self.bodies.remove(number);
        if let Some(ledger) = slot.get().map(ClayBody::ledger) {
            self.removed = self.removed.plus(Ledger { held: 0.0, lost: ledger.lost + ledger.held, ..ledger });
        }
        self.seams.retain(|seam| !seam.bodies.contains(&slot.id));
        self.diagnostics.retain(|diagnostic| !diagnostic.surfaces.contains(&SurfaceId::Body(slot.id)));
        let loads = self.bodies.iter_mut().flat_map(BodySlot::all_loads);
        loads.for_each(|loads| loads.contacts.retain(|it| it.other != SurfaceId::Body(slot.id)));
    }

    /// Tells all that knows colliders by their indices which one each has `now`, if any.
    fn renumber_colliders(&mut self, now: &[Option<usize>]) {
        let renumber = |id: &mut SurfaceId| {
            let SurfaceId::Collider(index) = id else { return true };
            now[*index as usize].map(|new| *index = new as u32).is_some()
        };
        (0..).zip(&mut self.proxies).for_each(|(index, proxy)| proxy.id = SurfaceId::Collider(index));
        self.diagnostics.retain_mut(|diagnostic| diagnostic.surfaces.iter_mut().all(renumber));
        self.tools.forget_obstacles();
        for slot in &mut self.bodies {
            slot.attachments.renumber_colliders(|old| now[old].expect("no pin follows what is removed"));
            slot.cache.slips.retain_mut(|(key, _)| key.surfaces.iter_mut().all(renumber));
            slot.cache.abutting.retain_mut(renumber);
            slot.cache.manifolds.iter_mut().for_each(|all| all.retain_mut(|it| renumber(&mut it.other)));
            slot.all_loads().for_each(|loads| loads.contacts.retain_mut(|contact| renumber(&mut contact.other)));
            slot.proxy.iter_mut().for_each(|proxy| proxy.renumber_surfaces(renumber));
            let holds = slot.birth.holds.iter_mut().flatten().map(|hold| &mut hold.collider_poses);
            for poses in holds.chain([&mut slot.birth.collider_poses]) {
                let mut kept = now.iter();
                poses.retain(|_| kept.next().is_some_and(Option::is_some));
            }
        }
        self.place_colliders();
        self.wake();
    }
}
