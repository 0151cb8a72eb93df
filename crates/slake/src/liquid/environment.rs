//! The world as liquid sees it. Porous bodies hold liquid in their pores, and solids as a film.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::colliders::PlacedCollider;
use crate::collision::{CastHit, CastTarget, CollisionWorld, Vertex};
use crate::dynamics::{Body, BodySlot, LocalWind, Span, Wettability, Wind};
use crate::scene::{Absorbency, Pose, Scene};

/// How the skin of a solid holds liquid: as a fabric of 1 kg/m² would that neither wicks nor gives way. What is beyond
/// its capacity runs.
const FILM: Absorbency =
    Absorbency { capacity: 0.2, retention: 1.0, wicking: 0.0, fringe: 1.0, firmness: 1e12, wet_strength: 1.0 };

/// What liquid can stand in: a collider or a rigid body, by its index. It is saved as that, with the top bit set for a body.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub(super) enum Vessel {
    Collider(usize),
    Body(usize),
}

const BODY_BIT: u64 = 1 << 63;

impl From<u64> for Vessel {
    fn from(saved: u64) -> Self {
        if saved < BODY_BIT { Self::Collider(saved as usize) } else { Self::Body((saved - BODY_BIT) as usize) }
    }
}

impl From<Vessel> for u64 {
    fn from(vessel: Vessel) -> Self {
        match vessel {
            Vessel::Collider(index) => index as u64,
            Vessel::Body(index) => index as u64 + BODY_BIT,
        }
    }
}

/// All that is not liquid, at the end of a frame.
pub(crate) struct Environment<'a> {
    pub(super) scene: &'a Scene,
    pub(super) bodies: &'a [BodySlot],
    pub(super) colliders: &'a [PlacedCollider],
    /// Its surfaces are the bodies' and then the colliders'. Their previous places are those at the frame's start.
    pub(super) collision: CollisionWorld<'a>,
    /// The time, and the length of the frame that has just ended, in s.
    pub(super) time: f64,
    pub(super) dt: f64,
    /// One that starts now, and is as long as that frame.
    pub(super) span: Span,
    /// In m/s².
    pub(super) gravity: DVec3,
    /// The gradient of the elevation head: against gravity, and of unit length on Earth.
    pub(super) head_gradient: DVec3,
    /// The air round the `origin`, which is in m. There is none in a vacuum.
    air: Option<LocalWind>,
    origin: DVec3,
    /// The mean wind, in m/s.
    pub(super) wind: DVec3,
    /// In kg/m³.
    pub(super) air_density: f64,
    /// In 1/s.
    pub(super) drag: f64,
    pub(super) time_lapse: f64,
}

impl<'a> Environment<'a> {
    pub fn new(
        scene: &'a Scene,
        span: Span,
        (wind, origin): (&Wind, DVec3),
        bodies: &'a [BodySlot],
        colliders: &'a [PlacedCollider],
        collision: CollisionWorld<'a>,
    ) -> Self {
        let [start, time] = [span.time(-1.0), span.time(0.0)];
        let gravity = scene.world.gravity.at(time);
        Self {
            scene,
            bodies,
            colliders,
            collision,
            time,
            dt: time - start,
            span,
            gravity,
            head_gradient: gravity / -9.81,
            air: wind.around(scene, time, origin),
            origin,
            wind: scene.air.wind.at(time),
            air_density: scene.air.density.at(time),
            drag: scene.world.drag.at(time),
            time_lapse: scene.world.time_lapse,
        }
    }

    /// The air's velocity in m/s at a `place` in m, with its gusts, fans and vortices.
    pub(super) fn wind_at(&self, place: DVec3) -> DVec3 {
        self.air.as_ref().map_or(DVec3::ZERO, |air| air.at((place - self.origin).as_vec3()).as_dvec3())
    }

    pub(super) fn body(&self, surface: usize) -> &'a dyn Body {
        &*self.bodies[surface].body
    }

    /// `None` unless liquid stays on this surface.
    pub(super) fn absorbency(&self, surface: usize) -> Option<Absorbency> {
        match self.bodies.get(surface)?.body.wettability() {
            Wettability::None => None,
            Wettability::Porous(absorbency) => Some(absorbency),
            Wettability::Film => Some(FILM),
        }
    }

    pub(super) fn is_porous(&self, surface: usize) -> bool {
        self.bodies.get(surface).is_some_and(|slot| matches!(slot.body.wettability(), Wettability::Porous(_)))
    }

    pub(super) fn vertex(&self, surface: usize, vertex: usize) -> &'a Vertex {
        &self.collision.surfaces[surface].vertices[vertex]
    }

    /// In m.
    pub(super) fn position(&self, surface: usize, vertex: usize) -> DVec3 {
        self.vertex(surface, vertex).position
    }

    /// The surfaces on which liquid stays, each with the corners of the box round it, in m.
    pub(super) fn wettable(&self) -> impl Iterator<Item = (usize, [DVec3; 2])> {
        let wettable = (0..self.bodies.len()).filter(|&surface| self.absorbency(surface).is_some());
        wettable.filter_map(|surface| Some((surface, self.collision.surfaces[surface].bounds()?)))
    }

    /// The index of the collider that was hit, if it was one.
    pub(super) fn collider(&self, hit: &CastHit) -> Option<usize> {
        match hit.target {
            CastTarget::Triangle(on) => on.surface.checked_sub(self.bodies.len()),
            CastTarget::Shape { collider } => Some(collider),
        }
    }

    /// The first collider on a straight `way`, as they stand now, and where it is hit.
    pub(super) fn cast_at_colliders(&self, way: [DVec3; 2]) -> Option<(usize, CastHit)> {
        let hit = self.collision.cast(way, [1.0; 2], |surface| surface >= self.bodies.len())?;
        Some((self.collider(&hit)?, hit))
    }

    fn is_vessel(&self, surface: usize) -> bool {
        self.bodies.get(surface).is_none_or(|slot| slot.body.rigid().is_some())
    }

    /// The one that was hit, if it was one.
    pub(super) fn vessel(&self, hit: &CastHit) -> Option<Vessel> {
        match hit.target {
            CastTarget::Triangle(on) if on.surface < self.bodies.len() => {
                self.is_vessel(on.surface).then_some(Vessel::Body(on.surface))
            }
            _ => self.collider(hit).map(Vessel::Collider),
        }
    }

    /// The index of a `vessel`'s surface, if there is such a one.
    pub(super) fn surface_of(&self, vessel: Vessel) -> Option<usize> {
        match vessel {
            Vessel::Collider(index) => (index < self.colliders.len()).then(|| self.bodies.len() + index),
            Vessel::Body(index) => (index < self.bodies.len() && self.is_vessel(index)).then_some(index),
        }
    }

    /// Where a straight `way`, taken between two `shares` of the frame, first meets a vessel.
    pub(super) fn sweep_at_vessels(&self, way: [DVec3; 2], shares: [f64; 2]) -> Option<CastHit> {
        self.collision.cast(way, shares, |surface| self.is_vessel(surface))
    }

    /// The same, as they stand now.
    pub(super) fn cast_at_vessels(&self, way: [DVec3; 2]) -> Option<CastHit> {
        self.sweep_at_vessels(way, [1.0; 2])
    }

    /// Whether a vessel that moves reaches into the box between two corners, in m.
    pub(super) fn moves_near(&self, [low, high]: [DVec3; 2]) -> bool {
        let bodies =
            self.bodies.iter().map(|slot| slot.body.rigid().filter(|it| it.moves() || it.state.is_free).map(|_| 0.0));
        let colliders = self.colliders.iter().map(|it| it.moves().then(|| it.radius()));
        let radii = bodies.chain(colliders).zip(self.collision.surfaces.iter());
        radii.filter_map(|(radius, proxy)| Some((f64::from(radius?), proxy))).any(|(radius, proxy)| {
            proxy.bounds().is_none_or(|[from, to]| from.cmple(high + radius).all() && to.cmpge(low - radius).all())
        })
    }

    /// Points whose box holds all that a drop could land on, planes aside.
    pub(super) fn bounding_points(&self) -> Vec<DVec3> {
        let corners = |[low, high]: [DVec3; 2]| {
            (0..8).map(move |it| DVec3::select(glam::BVec3::new(it & 1 > 0, it & 2 > 0, it & 4 > 0), high, low))
        };
        let solids = self.scene.collider.iter().map(|collider| {
            let middle = collider.motion.pose(Pose::from_translation(collider.position), self.time).translation;
            [-1.0, 1.0].map(|sign| middle + sign * collider.scale * collider.shape.built_in_radius())
        });
        let boxes = self.collision.surfaces.iter().filter_map(|proxy| proxy.bounds()).chain(solids);
        boxes.flat_map(corners).chain(self.scene.pour.iter().map(|pour| pour.position)).collect()
    }
}
