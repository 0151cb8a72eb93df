//! How brittle clay breaks under a blow.
//!
//! A blow is over in microseconds, so it is not followed. Its energy is spent on cracks instead, in proportion to their area
//! (Rittinger's law of crushing). Each piece is the Voronoi region of a seed, by distance through the clay, so that it hangs
//! together. Seeds are drawn at random, most of them near the blow, and each is kept if its cracks can still be paid for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec3, Vec3, Vec4};
use slake_geometry::solid::Random;

use super::Drying;
use super::pieces::FEWEST_CELLS;
use super::specimen::Specimen;
use super::state::Break;

/// How many seeds are drawn for one blow, and the most that are kept.
const SEEDS: [usize; 2] = [120, 60];
/// The passes that smooth the faces of a break.
const SMOOTHING: usize = 16;

impl Specimen {
    /// The cells that are nearer to a `seed` than the `distances` say, by way of whole bonds, each with its new distance.
    fn claim(&self, seed: usize, distances: &[f32]) -> Vec<(usize, f32)> {
        let (mut found, mut claimed) = (distances.to_vec(), Vec::new());
        // The bits of numbers that are not negative sort as they do.
        let mut queue = BinaryHeap::from([Reverse((0, seed))]);
        found[seed] = 0.0;
        while let Some(Reverse((bits, cell))) = queue.pop() {
            if f32::from_bits(bits) > found[cell] {
                continue;
            }
            claimed.push((cell, found[cell]));
            for neighbor in self.whole_neighbors(cell) {
                let (other, distance) =
                    (neighbor.other as usize, found[cell] + self.network.bonds[neighbor.bond as usize].length);
                if distance < found[other] {
                    found[other] = distance;
                    queue.push(Reverse((distance.to_bits(), other)));
                }
            }
        }
        claimed
    }

    /// Smooths the faces that some `breaks` are about to open, alike for both sides. The facets of cells would make
    /// them knobbly. What can be seen already stays where it is.
    pub(super) fn smooth(&mut self, breaks: &[Break]) {
        let Self { cells, cracked_mesh, offsets, .. } = self;
        let corners = |it: &Break| cells.outline(&cells.facets[it.bond as usize]).iter().map(|corner| corner.slots[0]);
        let place = |slot: u32| cells.places.of(slot) as usize;
        let facets = Vec::from_iter(breaks.iter().map(|it| Vec::from_iter(corners(it).map(place))));
        let mut is_free = vec![true; offsets.len()];
        let skin = cells.scraps.iter().flat_map(|scrap| cells.scrap_outline(scrap)).map(|corner| corner.slot);
        skin.chain(cracked_mesh.slots.iter().copied()).for_each(|slot| is_free[place(slot)] = false);
        for _ in 0..SMOOTHING {
            let mut pulls = vec![Vec4::ZERO; offsets.len()];
            let point = |place: usize| cells.places.positions[place].as_vec3() + offsets[place];
            for facet in &facets {
                let middle = facet.iter().map(|&it| point(it)).sum::<Vec3>() / facet.len() as f32;
                facet.iter().filter(|&&it| is_free[it]).for_each(|&it| pulls[it] += (middle - point(it)).extend(1.0));
            }
            offsets.iter_mut().zip(pulls).for_each(|(offset, pull)| *offset += pull.truncate() / pull.w.max(1.0));
        }
    }
}

impl Drying {
    /// Breaks the clay round a `place` in m, with up to this `area` of cracks in m². Returns the area that it has made.
    pub fn shatter(&mut self, place: DVec3, area: f64) -> f64 {
        let (specimen, unit) = (&self.specimen, self.specimen.space.width().powi(2));
        let (struck, bonds) = (self.cell_at(place), &specimen.network.bonds);
        let mut distances = vec![f32::INFINITY; specimen.network.cell_count()];
        let nearest_first = Vec::from_iter(specimen.claim(struck, &distances).into_iter().map(|it| it.0));
        let mut random = Random::new((self.state.breaks.len() as u64) << 32 | struck as u64);
        let (mut owners, mut spent, mut kept) = (vec![0; distances.len()], 0.0, 0);
        for _ in 0..SEEDS[0] {
            let seed = nearest_first[(random.share().powi(2) * nearest_first.len() as f64) as usize];
            let (claimed, mut tried) = (specimen.claim(seed, &distances), owners.clone());
            claimed.iter().for_each(|&(cell, _)| tried[cell] = kept + 1);
            let gain = |cell: usize, other: usize| match (tried[other] == tried[cell], owners[other] == owners[cell]) {
                // A crack within the new piece is met from both sides.
                (true, false) => -0.5,
                (false, true) => 1.0,
                _ => 0.0,
            };
            let near = claimed.iter().flat_map(|&(cell, _)| specimen.whole_neighbors(cell).map(move |it| (cell, it)));
            let cost: f64 =
                near.map(|(cell, it)| gain(cell, it.other as usize) * f64::from(bonds[it.bond as usize].area)).sum();
            if kept < SEEDS[1] && claimed.len() >= FEWEST_CELLS && spent + cost <= area / unit {
                claimed.iter().for_each(|&(cell, distance)| distances[cell] = distance);
                (owners, spent, kept) = (tried, spent + cost, kept + 1);
            }
        }
        let parted = nearest_first.iter().flat_map(|&cell| specimen.whole_neighbors(cell).map(move |it| (cell, it)));
        let parted = parted.filter(|(cell, it)| owners[*cell] < owners[it.other as usize]);
        // It counts as a frame of its own, since the surface is cut frame by frame.
        let breaks = Vec::from_iter(parted.map(|(_, it)| Break { bond: it.bond, frame: self.state.frames + 1 }));
        if !breaks.is_empty() {
            self.state.frames += 1;
            self.state.blows.push(self.state.frames);
            self.specimen.smooth(&breaks);
            self.sever(&breaks);
            self.state.before.clone_from(&self.state.now);
            self.state.breaks.extend(breaks);
            self.state.first_crack.get_or_insert(self.state.time);
        }
        spent * unit
    }
}
