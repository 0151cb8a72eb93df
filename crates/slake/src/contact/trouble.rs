//! What contact could not prevent, for the warnings.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::Contact;

/// A kind of trouble.
pub(crate) mod ill {
    /// Two surfaces start through each other.
    pub const CROSSED: u32 = 0;
    /// A body starts inside a closed collider.
    pub const BURIED: u32 = 1;
    /// Two surfaces were forced through each other.
    pub const PINCHED: u32 = 2;
}

/// Something that the scene's author should know. Each kind is listed once for two surfaces.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Trouble {
    /// One of [`ill`].
    pub kind: u32,
    /// In how many places.
    pub count: u32,
    /// Counted through all partners. The first is a body.
    pub surfaces: [u32; 2],
    /// One of the places, in m.
    pub place: DVec3,
    /// In s.
    pub time: f64,
}

impl Contact {
    /// Lists some trouble, unless its surfaces have had that kind before.
    pub fn note(&mut self, trouble: Trouble) {
        if self.troubles.iter().all(|known| (known.kind, known.surfaces) != (trouble.kind, trouble.surfaces)) {
            self.troubles.push(trouble);
        }
    }

    /// Lists trouble of one `kind` at some `places`, unless their surfaces have had it before.
    pub(super) fn report(&mut self, kind: u32, places: impl Iterator<Item = ([u32; 2], DVec3)>, time: f64) {
        let known = self.troubles.len();
        for ([a, b], place) in places {
            let surfaces = if self.hulls[a as usize].is_body() && (a < b || !self.hulls[b as usize].is_body()) {
                [a, b]
            } else {
                [b, a]
            };
            match self.troubles.iter().position(|it| it.kind == kind && it.surfaces == surfaces) {
                Some(index) => self.troubles[index].count += u32::from(index >= known),
                None => self.troubles.push(Trouble { kind, count: 1, surfaces, place, time }),
            }
        }
    }
}
