//! What liquid needs to know of the surfaces that get wet. Cloth holds it in its pores, and a solid as a film.

use glam::{DVec3, Vec3};

use crate::contact::{Collidable, CollisionMesh, VertexProperties};
use crate::scene::{Absorbency, Scene};

/// How the skin of a solid holds liquid: as a fabric of 1 kg/m² would that neither wicks nor gives way. What is beyond
/// its capacity runs.
const FILM: Absorbency =
    Absorbency { capacity: 0.2, retention: 1.0, wicking: 0.0, fringe: 1.0, firmness: 1e12, wet_strength: 1.0 };
/// How fast fibres draw a film of water along, in m²/s.
const CREEP: f64 = 6e-4;

/// Sheets that liquid soaks through. They are the first of all surfaces.
pub(crate) trait Fabrics: Collidable {
    /// A vertex's area in m², and its dry mass in kg.
    fn dry(&self, index: usize, vertex: u32) -> [f64; 2];
    /// The vertices that each of a cloth's soaks selected at the start.
    fn soaked(&self, index: usize) -> &[Vec<u32>];
}

/// Closed skins that liquid wets from outside. They come next.
pub(crate) trait Solids: Collidable {
    /// A vertex's, in m².
    fn area(&self, index: usize, vertex: u32) -> f64;
    /// A vertex's, outward.
    fn normal(&self, index: usize, vertex: u32) -> DVec3;
    /// Those of some `vertices` when they are wet, in linear RGB.
    fn colors(&self, index: usize, vertices: &[usize]) -> Vec<Vec3>;
}

/// Both, by their numbers among all surfaces.
#[derive(Clone, Copy)]
pub(crate) struct Wettable<'a> {
    pub cloths: &'a dyn Fabrics,
    pub solids: &'a dyn Solids,
}

impl<'a> Wettable<'a> {
    pub(super) fn count(&self) -> usize {
        self.cloths.count() + self.solids.count()
    }

    /// A surface's index among the solids, if it is one.
    pub(super) fn solid(&self, surface: usize) -> Option<usize> {
        surface.checked_sub(self.cloths.count())
    }

    fn owner(&self, surface: usize) -> (&'a dyn Collidable, usize) {
        self.solid(surface).map_or((self.cloths, surface), |index| (self.solids, index))
    }

    pub(super) fn outline(&self, surface: usize) -> CollisionMesh<'a> {
        let (partner, index) = self.owner(surface);
        partner.outline(index)
    }

    pub(super) fn revision(&self, surface: usize) -> u64 {
        let (partner, index) = self.owner(surface);
        partner.revision(index)
    }

    pub(super) fn properties(&self, surface: usize, vertex: u32) -> VertexProperties {
        let (partner, index) = self.owner(surface);
        partner.properties(index, vertex)
    }

    /// As in [`Fabrics::dry`].
    pub(super) fn dry(&self, surface: usize, vertex: u32) -> [f64; 2] {
        match self.solid(surface) {
            Some(index) => [self.solids.area(index, vertex); 2],
            None => self.cloths.dry(surface, vertex),
        }
    }

    pub(super) fn absorbency(&self, surface: usize, scene: &Scene) -> Absorbency {
        self.solid(surface).map_or_else(|| scene.cloth[surface].absorbency(), |_| FILM)
    }

    /// How fast a film spreads however thin it is, even uphill, in m²/s. On a solid, only its weight spreads it.
    pub(super) fn creep(&self, surface: usize) -> f64 {
        self.solid(surface).map_or(CREEP, |_| 0.0)
    }

    /// The way out of a solid, at a vertex. Cloth has none.
    pub(super) fn outward(&self, surface: usize, vertex: u32) -> Option<DVec3> {
        self.solid(surface).map(|index| self.solids.normal(index, vertex))
    }
}
