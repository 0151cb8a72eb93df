//! Where a world's bodies and colliders meet its liquid.

use glam::DVec3;
use slake_geometry::Surface;

use super::{World, warnings};
use crate::bodies::clay::ClayBody;
use crate::colliders::{PlacedCollider, moving_shapes};
use crate::collision::{CollisionWorld, MovingShape, Proxy};
use crate::compute::ThreadPool;
use crate::dynamics::{BodySlot, Wettability};
use crate::liquid::{Environment, Liquids};
use crate::report::Ledger;

/// In s: a collider's velocity at some moment is its mean over this time.
pub(super) const MOMENT: f64 = 1e-4;

/// The built-in shapes at `time`, in s.
fn shapes_at(colliders: &[PlacedCollider], time: f64) -> Vec<MovingShape> {
    moving_shapes(colliders, 0..colliders.len(), [time, time + MOMENT]).collect()
}

impl World {
    /// Makes ready for liquid, if the scene has come to need that.
    pub(super) fn admit_liquid(&mut self) {
        self.is_wet |= self.scene.has_liquid();
        if self.liquid.is_none() && (self.is_wet || self.scene.can_cover_clay()) {
            self.liquid = Some(Liquids::new(&self.scene));
        }
        self.mesh_clay();
    }

    /// Lets liquid follow a scene in which each body had the index in `bodies`, if any, and each old collider has that
    /// in `colliders`.
    pub(super) fn rearrange_liquid(&mut self, bodies: &[Option<usize>], colliders: &[Option<usize>]) {
        let state = self.liquid.take().map(|liquid| liquid.state());
        self.liquid = state.as_ref().map(|_| Liquids::new(&self.scene));
        self.admit_liquid();
        self.hold_liquid();
        if let Some(mut state) = state {
            let colliders = Vec::from_iter(colliders.iter().map(|now| now.map(|index| (index, true))));
            state.rearrange(bodies, &colliders, self.colliders.len());
            let restored = self.with_liquid(|liquid, env, _| liquid.restore(state, env));
            restored.transpose().expect("liquid fits the bodies that it was on");
            self.weigh_liquid();
        }
    }

    /// Only what is still bears puddles.
    pub(super) fn spill_off_moving_colliders(&mut self) {
        let Some(liquid) = &mut self.liquid else { return };
        let moving = self.scene.collider.iter().enumerate().filter(|(_, it)| !it.motion.keys.is_empty());
        moving.for_each(|(index, _)| liquid.spill_off(index));
    }

    /// The bodies' proxies, and then the colliders'.
    fn all_proxies(&self) -> impl Iterator<Item = &Proxy> {
        self.bodies.iter().flat_map(|slot| &slot.proxy).chain(&self.proxies)
    }

    /// Where each surface's vertices are as a frame begins, if liquid will need that.
    pub(super) fn places_for_liquid(&self) -> Vec<Vec<DVec3>> {
        let moves = self.bodies.iter().map(|_| true).chain(self.colliders.iter().map(PlacedCollider::moves));
        let places = |proxy: &Proxy, moves| proxy.vertices.iter().take_while(|_| moves).map(|it| it.position).collect();
        self.all_proxies().filter(|_| self.liquid.is_some()).zip(moves).map(|(it, moves)| places(it, moves)).collect()
    }

    /// Brings all proxies to this moment. They count as having come from their `earlier` places, if there are any.
    fn show_to_liquid(&mut self, earlier: &[Vec<DVec3>]) {
        let (time, origin) = (self.time(), self.origin);
        let mut jobs: Vec<_> = self.bodies.iter_mut().enumerate().collect();
        let show = |(index, slot): &mut (usize, &mut BodySlot), pool: &mut ThreadPool| {
            slot.show(origin, time, earlier.get(*index).map(Vec::as_slice), pool);
        };
        self.pool.for_each_nested(&mut jobs, |it| it.1.size[0], show);
        let colliders = (self.bodies.len()..).zip(self.colliders.iter().zip(&mut self.proxies));
        for (index, (collider, proxy)) in colliders.filter(|(_, (collider, _))| collider.moves()) {
            let previous = |vertex: usize, _, now| earlier.get(index).map_or(now, |all| all[vertex]);
            let times = [time, time + MOMENT];
            proxy.load(|first, states| collider.read(times, first, states), previous, 0.0, &mut self.pool);
            proxy.refit(&mut self.pool);
        }
    }

    /// Calls `act` with the world as its proxies have it.
    fn with_environment<R>(&self, act: impl FnOnce(&Environment) -> R) -> R {
        let (surfaces, shapes) = (Vec::from_iter(self.all_proxies()), shapes_at(&self.colliders, self.time()));
        let collision = CollisionWorld { surfaces: &surfaces, shapes: &shapes };
        act(&Environment::new(
            &self.scene,
            self.span(),
            (&self.wind, self.origin),
            &self.bodies,
            &self.colliders,
            collision,
        ))
    }

    /// Calls `act` with the world as liquid last saw it. Does nothing in a dry one.
    pub(super) fn with_liquid<R>(
        &mut self,
        act: impl FnOnce(&mut Liquids, &Environment, &mut ThreadPool) -> R,
    ) -> Option<R> {
        let (mut liquid, mut pool) = (self.liquid.take()?, std::mem::take(&mut self.pool));
        let result = self.with_environment(|env| act(&mut liquid, env, &mut pool));
        (self.liquid, self.pool) = (Some(liquid), pool);
        Some(result)
    }

    /// Gives porous bodies the weight of the liquid that they hold now.
    pub(super) fn weigh_liquid(&mut self) {
        let Some(liquid) = &self.liquid else { return };
        for (index, slot) in self.bodies.iter_mut().enumerate() {
            if let (Wettability::Porous(_), Some(wetting)) = (slot.body.wettability(), liquid.wetting(index)) {
                slot.body.set_wetting(&wetting, &mut self.pool);
            }
        }
    }

    /// Tells each body which ponds it carries, and which it may be in during the coming frame.
    pub(super) fn immerse_bodies(&mut self) {
        let found = self.with_liquid(|liquid, env, _| liquid.immersions(env)).unwrap_or_default();
        let count = self.bodies.len();
        for ((number, slot), immersions) in self.bodies.iter_mut().enumerate().zip(found) {
            let cargo = self.liquid.as_ref().and_then(|liquid| liquid.cargo(number, count));
            if slot.body.carry(cargo.unwrap_or_default()) || !immersions.is_empty() {
                slot.wake();
            }
            slot.immersions = immersions;
        }
    }

    /// Lets liquid follow the bodies, with no time passing.
    pub(super) fn hold_liquid(&mut self) {
        if self.liquid.is_some() {
            self.show_to_liquid(&[]);
            self.with_liquid(|liquid, env, _| liquid.follow(env));
            self.weigh_liquid();
        }
    }

    /// The same, after vessels may have moved.
    pub(super) fn carry_liquid(&mut self) {
        self.hold_liquid();
        self.with_liquid(|liquid, env, _| liquid.carry_ponds(env));
    }

    /// Moves the liquid through the frame that has just ended, which began with the surfaces at their `earlier` places.
    pub(super) fn step_liquid(&mut self, earlier: &[Vec<DVec3>]) {
        if self.liquid.is_none() {
            return;
        }
        self.show_to_liquid(earlier);
        let (frame, mut kicks) = (self.frame, Vec::new());
        let overrun = self.with_liquid(|liquid, env, pool| liquid.step(env, frame, pool, &mut kicks));
        self.weigh_liquid();
        for (index, slot) in self.bodies.iter_mut().enumerate() {
            if self.liquid.as_ref().is_some_and(|liquid| liquid.wetting(index).is_some()) {
                slot.wake();
            }
        }
        for (body, vertex, change) in kicks {
            self.bodies[body].wake();
            self.bodies[body].body.displace(vertex, DVec3::ZERO, change);
        }
        let warning = overrun.filter(|&it| it > 1.0).map(|overrun| warnings::slower_wicking(&self.scene, overrun));
        self.warnings.extend(warning.filter(|new| !self.warnings.iter().any(|known| known.cause == new.cause)));
    }

    /// Where all liquid has come from, and where it is. The water in clay is part of it.
    #[must_use]
    pub fn ledger(&self) -> Ledger {
        let outside_clay = self.liquid.as_ref().map(Liquids::ledger).unwrap_or_default();
        self.clays().map(ClayBody::ledger).fold(outside_clay, Ledger::plus).plus(self.removed)
    }

    /// What the liquid outside the bodies looks like now: `drops` with streams, and `puddles` with streaks and what stands in
    /// hollows and on clay. Their vertices are new in every frame, and have colours, an `opacity` and a `gloss`. A scene without
    /// liquid has neither.
    #[must_use]
    pub fn free_liquid(&self) -> Vec<Surface> {
        let Some(liquid) = self.liquid.as_ref().filter(|_| self.is_wet) else { return Vec::new() };
        self.with_environment(|env| liquid.surfaces(env))
    }
}
