//! Which bonds are broken, and which lie at a crack's tip.

use slake_geometry::solid::cells::{Along, Cells};

use super::network::Network;

/// The share of its strength that a bond has at a crack's tip.
const TIP: f32 = 0.45;
/// In a bonded layer of more cells than this, the cells themselves show part of the stress at a tip.
const THIN_LAYER: f32 = 2.0;
/// With less help than this, cracks start to falter.
const STRONGEST_TIP: f32 = 0.75;
/// This is fitted, not derived. At 0, a tip has one fracture energy in any layer, and plates grow with the root of its
/// thickness; experiments have them nearly in proportion to it. The manual gives figures for both.
const LAYER_POWER: f32 = 0.4;

/// The stress that cells find at the tip of a crack through a layer grows with their number across it.
/// Raising the tip's strength in step keeps the size of plates tied to the layer's thickness, and not to the cells.
fn tip_strength(network: &Network) -> f32 {
    (TIP * (network.layer_thickness() / THIN_LAYER).powf(LAYER_POWER)).clamp(TIP, STRONGEST_TIP)
}

/// One bond's breaking.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Break {
    pub bond: u32,
    /// Counted from 1, at the first frame of drying.
    pub frame: u32,
}

pub(super) struct Cracks {
    /// In order.
    pub history: Vec<Break>,
    /// The share of its strength that a bond has at a tip.
    pub tip_strength: f32,
    /// Of each bond: the frame in which it broke, or 0.
    frames: Vec<u32>,
    /// Of each bond: at how many of its edges a crack ends.
    fronts: Vec<u16>,
    /// The three bonds round each edge between cells.
    edges: Vec<[u32; 3]>,
    /// Each bond's edges, bond after bond.
    edges_of: Vec<u32>,
    first_edges: Vec<u32>,
}

impl Cracks {
    pub fn new(cells: &Cells, network: &Network) -> Self {
        let (mut edges_of, mut first_edges) = (Vec::with_capacity(3 * cells.edges.len()), vec![0]);
        for facet in &cells.facets {
            let outline = cells.outline(facet).iter();
            edges_of.extend(
                outline.filter_map(|corner| if let Along::Edge(edge) = corner.along { Some(edge) } else { None }),
            );
            first_edges.push(edges_of.len() as u32);
        }
        let (frames, fronts) = (vec![0; network.bonds.len()], vec![0; network.bonds.len()]);
        Self {
            history: Vec::new(),
            tip_strength: tip_strength(network),
            frames,
            fronts,
            edges: cells.edges.clone(),
            edges_of,
            first_edges,
        }
    }

    #[inline]
    pub fn is_broken(&self, bond: u32) -> bool {
        self.frames[bond as usize] > 0
    }

    /// For how many frames, up to and including `frame`, a bond has been broken.
    #[inline]
    pub fn age(&self, bond: u32, frame: u32) -> u32 {
        if self.is_broken(bond) { (frame + 1).saturating_sub(self.frames[bond as usize]) } else { 0 }
    }

    /// Whether a bond is whole, and a crack ends at one of its edges.
    #[inline]
    pub fn is_tip(&self, bond: u32) -> bool {
        self.fronts[bond as usize] > 0 && !self.is_broken(bond)
    }

    /// The bonds round each of a bond's edges, itself included.
    pub fn round(&self, bond: u32) -> impl Iterator<Item = [u32; 3]> {
        let range = self.first_edges[bond as usize] as usize..self.first_edges[bond as usize + 1] as usize;
        self.edges_of[range].iter().map(|&edge| self.edges[edge as usize])
    }

    /// Breaks a whole bond between two cells.
    pub fn add(&mut self, event: Break) {
        self.frames[event.bond as usize] = event.frame;
        self.history.push(event);
        let mut fronts = std::mem::take(&mut self.fronts);
        for bonds in self.round(event.bond) {
            // A crack ends at an edge that has one broken bond, and passes through one that has two.
            let change = [0, 1, -1, 0][bonds.iter().filter(|&&bond| self.is_broken(bond)).count()];
            bonds.iter().for_each(|&bond| fronts[bond as usize] = fronts[bond as usize].saturating_add_signed(change));
        }
        self.fronts = fronts;
    }
}
