//! What a world looks like.

use slake_geometry::{Ground, Surface};

use super::World;
use crate::input::Bodies;
use crate::report::BodyStatus;
use crate::scene::Kind;

impl World {
    fn bodies(&self, kind: Kind) -> &dyn Bodies {
        match kind {
            Kind::Cloth => &self.cloths,
            Kind::Clay => &self.clays,
            Kind::Soft => &self.softs,
        }
    }

    fn surface_of(&self, (kind, index, name): (Kind, usize, &str)) -> Surface {
        match (kind, self.liquids()) {
            (Kind::Cloth, Some(liquids)) => self.cloths.surface_with(index, name, |bare| liquids.describe(index, bare)),
            _ => self.bodies(kind).surface(index, name),
        }
    }

    /// What the body of this name looks like now.
    ///
    /// A cloth has the attributes `mass` (kg), `tension` (N/m), `liquid` (kg) and `saturation`. In a scene with liquid
    /// it also has `wetness`, `stain`, `stain_red`, `stain_green` and `stain_blue`.
    #[must_use]
    pub fn surface(&self, body: &str) -> Option<Surface> {
        self.scene.bodies().find(|it| it.2 == body).map(|body| self.surface_of(body))
    }

    /// What each body looks like now, in the scene's order.
    #[must_use]
    pub fn surfaces(&self) -> Vec<Surface> {
        self.scene.bodies().map(|body| self.surface_of(body)).collect()
    }

    /// Figures about each body, in the scene's order.
    #[must_use]
    pub fn statuses(&self) -> Vec<BodyStatus> {
        self.scene.bodies().map(|(kind, index, name)| self.bodies(kind).status(index, name)).collect()
    }

    /// What the colliders, planes aside, the tools and the handles of mops look like now.
    #[must_use]
    pub fn props(&self) -> Vec<Surface> {
        self.obstacles
            .iter()
            .zip(&self.scene.collider)
            .filter_map(|(it, collider)| it.surface(collider, self.time()))
            .chain(self.cloths.handles(&self.scene, self.time()))
            .chain(self.clays.props(&self.scene))
            .collect()
    }

    /// Where the plane colliders are now.
    #[must_use]
    pub fn grounds(&self) -> Vec<Ground> {
        self.obstacles
            .iter()
            .zip(&self.scene.collider)
            .filter_map(|(it, collider)| it.ground(collider, self.time()))
            .collect()
    }
}
