//! Keeps track of which bonds are broken, and which lie at the tip of a crack.
//!
//! Three facets meet at each edge between cells. A crack ends at an edge if exactly one of them is broken, and the
//! other two are then at its tip.

use slake_geometry::solid::cells::{Along, Cells};

use super::network::Network;
use super::state::Break;

/// The share of its strength that a bond has at a crack's tip, where the process zone is too small for the cells to resolve.
const TIP_STRENGTH: f32 = 0.45;
/// They resolve it from so many cells on.
const RESOLVED: f32 = 2.0;

pub(super) struct Cracks {
    /// The share of its strength that a bond has at a tip.
    pub tip_strength: f32,
    /// For each bond, the frame in which it broke, or 0.
    frames: Vec<u32>,
    /// For each bond, the number of its edges at which a crack ends.
    fronts: Vec<u16>,
}

impl Cracks {
    pub fn new(network: &Network) -> Self {
        // For one energy release rate, the stress at a tip goes with one over the root of the cells' width.
        let tip_strength = TIP_STRENGTH * (network.layer_thickness() / RESOLVED).sqrt();
        let (frames, fronts) = (vec![0; network.bonds.len()], vec![0; network.bonds.len()]);
        Self { tip_strength: tip_strength.clamp(TIP_STRENGTH, 1.0), frames, fronts }
    }

    #[inline]
    pub fn is_broken(&self, bond: u32) -> bool {
        self.frames[bond as usize] > 0
    }

    /// The number of frames, up to and including `frame`, for which a bond has been broken.
    #[inline]
    pub fn age(&self, bond: u32, frame: u32) -> u32 {
        if self.is_broken(bond) { (frame + 1).saturating_sub(self.frames[bond as usize]) } else { 0 }
    }

    /// Whether a bond is whole, and a crack ends at one of its edges.
    #[inline]
    pub fn is_tip(&self, bond: u32) -> bool {
        self.fronts[bond as usize] > 0 && !self.is_broken(bond)
    }

    /// Breaks a whole bond between two of the `cells`.
    pub fn add(&mut self, cells: &Cells, Break { bond, frame }: Break) {
        self.frames[bond as usize] = frame;
        for bonds in edges(cells, bond) {
            let change = [0, 1, -1, 0][bonds.iter().filter(|&&bond| self.is_broken(bond)).count()];
            for bond in bonds.map(|bond| bond as usize) {
                self.fronts[bond] = self.fronts[bond].saturating_add_signed(change);
            }
        }
    }
}

/// The three bonds round each edge of a bond between two cells. One of the three is that bond.
pub(super) fn edges(cells: &Cells, bond: u32) -> impl Iterator<Item = [u32; 3]> {
    cells.outline(&cells.facets[bond as usize]).iter().filter_map(|corner| match corner.along {
        Along::Edge(edge) => Some(cells.edges[edge as usize]),
        _ => None,
    })
}
