//! Breaks overloaded bonds, the worst first.
//!
//! A real crack's tip concentrates stress within far less than a cell, so a bond at a tip has only a share of its
//! strength. Without that, cracks do not run, and the surface crumbles.
//!
//! Each break unloads the clay beside it and loads the clay ahead, which decides the next break. Within an iteration,
//! only the cells near by are [relaxed](super::relaxation). That is enough to lead a running crack, but it leaves too
//! much stress on its flanks. So a new crack near one that has grown waits for the next global solve.
//!
//! # The strength of a tip
//!
//! A crack runs once it releases its fracture energy G, which is K² / E for a stress intensity K. Cells of width a find a
//! stress of about K / √a at its tip. So for one G on any cells, a tip's strength must go with 1 / √a.
//!
//! Mud is quasi-brittle: that energy is spent in a *process zone* of small cracks round the tip, which would be wider than
//! a layer is thick. So the layer's thickness h bounds the zone, and G is in proportion to h σ² / E for a strength σ. That is
//! the small-size end of Bažant's size effect law. Together, a tip has a share of a bond's strength that goes with
//! √(h / a). Cracks then run at one stress in every layer, and since the ground's grip has to build that up across a plate,
//! plates grow in proportion to h.
//!
//! The factor is calibrated: the share is 0.45 where a layer is two cells thick. That is also the least, and what a loose
//! body has. From ten cells on, a tip is as strong as any bond.

use std::collections::BinaryHeap;

use glam::{IVec3, Vec3A};
use rustc_hash::FxHashSet;

use super::assembly::Overload;
use super::cracks::{self, Cracks};
use super::equilibrium::failure_stress;
use super::relaxation::Relaxation;
use super::specimen::Specimen;
use super::springs::{self, Springs};
use super::state::{Break, DryingState};
use crate::compute::SimdWidth;

/// No crack starts within about this many cells of one that has grown in the same iteration.
const SHIELDING: f32 = 10.0;
/// A cell is relaxed if its residual is above this share of what would break it.
const RELAXATION_THRESHOLD: f32 = 0.1;
/// After a break, the tips on this many of the nearest cells are checked again.
const WATCHED: usize = 24;

/// One iteration of fracture, from an equilibrium with these `overloads`. Tips advance before new cracks start.
pub(super) fn break_bonds(
    Specimen { cells, network, cracks, .. }: &mut Specimen,
    springs: &mut Springs,
    state: &mut DryingState,
    mut overloads: Vec<Overload>,
    width: SimdWidth,
) {
    overloads.sort_unstable_by(|a, b| b.cmp(a));
    let (tips, nucleations): (Vec<_>, Vec<_>) = overloads.into_iter().partition(|it| cracks.is_tip(it.bond));
    let is_queued = (0..=network.ground()).map(|cell| cell == network.ground()).collect();
    let (threshold, twists) = (RELAXATION_THRESHOLD * failure_stress(springs), &mut state.now.twists[..]);
    let mut local = Relaxation { network, springs, twists, threshold, queue: Vec::new(), is_queued };
    let (mut candidates, mut nucleations) = (BinaryHeap::from(tips), nucleations.into_iter());
    let (zone_of, mut disturbed) = (|bond: u32| zone(network.bonds[bond as usize].center), FxHashSet::default());
    loop {
        let is_shielded =
            |at: IVec3| (0..27).any(|it| disturbed.contains(&(at + IVec3::new(it, it / 3, it / 9) % 3 - 1)));
        let next = candidates.pop().or_else(|| nucleations.find(|it| !is_shielded(zone_of(it.bond))));
        let Some(Overload { bond, .. }) = next else { return };
        let Some(now) = overload(&local, cracks, bond) else { continue };
        if candidates.peek().is_some_and(|&next| next > now) {
            candidates.push(now);
            continue;
        }
        let event = Break { bond, frame: state.frames };
        state.breaks.push(event);
        cracks.add(cells, event);
        disturbed.insert(zone_of(bond));
        local.springs.sever(cells, network, cracks, bond);
        local.springs.update_bond(network, local.twists, bond);
        local.queue.extend(network.bonds[bond as usize].cells);
        width.run(&mut local);

        let neighbors = local.queue.drain(..).take(WATCHED).flat_map(|cell| network.neighbors_of(cell as usize));
        let near = neighbors.map(|neighbor| neighbor.bond).chain(cracks::edges(cells, bond).flatten());
        let mut tips: Vec<u32> = near.filter(|&bond| cracks.is_tip(bond)).collect();
        tips.sort_unstable();
        tips.dedup();
        candidates.extend(tips.into_iter().filter_map(|bond| overload(&local, cracks, bond)));
    }
}

fn overload(Relaxation { network, springs, twists, .. }: &Relaxation, cracks: &Cracks, index: u32) -> Option<Overload> {
    let (bond, materials) = (&network.bonds[index as usize], &springs.materials);
    let separation = springs::separation(network, materials, twists, bond);
    let fragility = materials[bond.cells[0] as usize].fragility * materials[bond.cells[1] as usize].fragility;
    let opening = springs::effective_opening(separation.dot(bond.normal), separation.length_squared());
    Overload::new(index, opening * springs::load_factor(network, cracks, index) * fragility)
}

/// The cube that holds a point. Points in cubes that do not touch are about `SHIELDING` apart, or more.
fn zone(point: Vec3A) -> IVec3 {
    (point * (1.5 / SHIELDING)).floor().as_ivec3()
}
