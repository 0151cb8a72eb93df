//! What drying needs to know besides the mesh. It outlives the cells, which are made again whenever tools change that.

use crate::bodies::clay::masks::MaskedProperty;
use crate::scene::ClayMaterial;

pub(in crate::bodies::clay) struct DryingSettings {
    pub material: ClayMaterial,
    /// The width of a cell, in m.
    pub cell: f64,
    /// Whether the lowest face is stuck to the ground.
    pub is_bonded: bool,
    /// How much more its top shrinks than its base, as a share of its shrinkage.
    pub curl: f64,
    /// The share of evaporation that `seal` leaves.
    pub openness: MaskedProperty,
    /// The moisture at the start.
    pub moisture: MaskedProperty,
    /// What the failure strain is multiplied by.
    pub strength: MaskedProperty,
    /// It is 0 where a pin holds.
    pub freedom: MaskedProperty,
    /// Seeds the cells and the scatter of their strength.
    pub seed: u64,
}

impl DryingSettings {
    /// Whether it has any that travel with the clay. Pins stay where they are.
    pub fn has_masks(&self) -> bool {
        ![&self.openness, &self.moisture, &self.strength].into_iter().all(MaskedProperty::is_plain)
    }
}
