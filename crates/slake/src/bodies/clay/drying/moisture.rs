//! Moisture diffuses between cells, evaporates from the skin and from the walls of cracks, and soaks in from water.
//!
//! A facet is square to the line between its seeds, so the flux through it is the difference of their moistures times
//! `diffusivity * area / length`, and what one cell loses the other gains (finite volumes). We solve for the fluxes at
//! the end of the step (backward Euler), which is stable however long that is. Water holds the skin under it at a
//! moisture of 1, for as long as it lasts.

use super::State;
use super::blocks::{BLOCK, each_block};
use super::network::{Bond, Link, Network};
use super::pores::Well;
use crate::compute::ThreadPool;
use crate::scene::ClayMaterial;

/// Steps are sized to change no cell's moisture by much more than this.
const STEP: f64 = 0.025;
/// In m: the still air over the skin, through which vapour diffuses.
const AIR_LAYER: f64 = 0.005;
/// The solver stops at this share of the first residual.
const TOLERANCE: f64 = 1e-3;
const MAX_ITERATIONS: usize = 2000;
/// Up to this share of a step's evaporation, water that the solver has mislaid is booked with that.
const TRACE: f64 = 0.1;

/// The share of a cell's moisture that its skin has, `depth` from the seed: there, diffusion supplies what evaporates.
pub(super) fn skin_share(evaporation: f64, diffusivity: f64, depth: f32) -> f64 {
    diffusivity / (diffusivity + evaporation * f64::from(depth))
}

/// A link that moisture can take.
#[derive(Clone, Copy)]
struct Path {
    other: u32,
    /// Area over length; 0 once it has broken.
    shape: f32,
}

pub(super) struct Diffusion {
    /// The next step's length, in s; 0 before the first.
    pub next_step: f64,
    /// One for each link of the network.
    paths: Vec<Path>,
    /// Each cell's.
    diffusivities: Vec<f64>,
    /// Of each cell: flux to the air over moisture.
    leaks: Vec<f64>,
    /// The water on each cell in this frame; empty if there is none.
    pub wells: Vec<Well>,
    /// For each of those: the flux from it, over what the cell lacks of a moisture of 1.
    inlets: Vec<f64>,
    /// Moisture times volume that has gone into the air since it was last booked.
    pub evaporated: f64,
}

/// One cell's share of the conjugate gradient method.
#[derive(Clone, Copy, Default)]
struct Row {
    /// Its volume over the step, plus its leak and its inlet.
    own: f64,
    /// One over the sum of `own` and its conductances.
    give: f64,
    residual: f64,
    /// The flux that the direction of search takes from it.
    image: f64,
    change: f64,
}

impl Diffusion {
    pub fn new(network: &Network) -> Self {
        let path = |link: &Link| {
            let Bond { cells, area, length, .. } = network.bonds[link.bond as usize];
            let is_sealed = link.other == network.ground();
            if is_sealed {
                Path { other: cells[0], shape: 0.0 }
            } else {
                Path { other: link.other, shape: area / length }
            }
        };
        Self {
            next_step: 0.0,
            paths: network.links.iter().map(path).collect(),
            diffusivities: Vec::new(),
            leaks: Vec::new(),
            wells: Vec::new(),
            inlets: Vec::new(),
            evaporated: 0.0,
        }
    }

    /// Finds the ways that moisture has. `width` is a cell's, in m, and `gaps` lists each broken bond's opening.
    pub fn prepare(
        &mut self,
        network: &Network,
        (paste, width): (&ClayMaterial, f64),
        state: &State,
        gaps: impl Iterator<Item = (u32, f32)>,
    ) {
        self.diffusivities = state.moisture.iter().map(|&it| paste.diffusivity.at(it) / (width * width)).collect();
        let leak = |cell: usize, area: f32, rate: f64, depth: f32| {
            f64::from(area) * rate * skin_share(rate, self.diffusivities[cell], depth)
        };
        let exposures = network.exposures.iter().enumerate();
        self.leaks = exposures.map(|(cell, it)| leak(cell, it.area, state.evaporation_at(cell), it.depth)).collect();
        let wet = paste.diffusivity.at(1.0) / (width * width);
        let inlet = |(cell, well): (usize, &Well)| {
            well.area * wet.midpoint(self.diffusivities[cell]) / f64::from(network.exposures[cell].depth)
        };
        self.inlets = self.wells.iter().enumerate().map(inlet).collect();
        for (index, gap) in gaps.filter(|&(_, gap)| gap > 0.0) {
            let Bond { cells, area, length, .. } = network.bonds[index as usize];
            // Vapour must diffuse out along the slot, so its walls dry as a cooling fin cools: most at the mouth.
            let reach = (f64::from(gap) * AIR_LAYER / width / 2.0).sqrt();
            let [a, b] = cells.map(|cell| f64::from(network.exposures[cell as usize].depth));
            let [first, second] = cells.map(|cell| state.evaporation_at(cell as usize));
            let rate = first.midpoint(second) * (-a.midpoint(b) / reach).exp();
            cells.iter().for_each(|&cell| self.leaks[cell as usize] += leak(cell as usize, area, rate, length / 2.0));
        }
    }

    /// Lets nothing more through a bond.
    pub fn sever(&mut self, network: &Network, bond: u32) {
        let links = network.bonds[bond as usize].cells.into_iter().flat_map(|cell| network.range(cell as usize));
        links.filter(|&link| network.links[link].bond == bond).for_each(|link| self.paths[link].shape = 0.0);
    }

    /// Takes a step of `limit` seconds at most, and returns its length.
    pub fn step(&mut self, network: &Network, moisture: &mut [f64], limit: f64, pool: &mut ThreadPool) -> f64 {
        let mut allowed = if self.next_step > 0.0 { self.next_step } else { limit };
        loop {
            let seconds = limit / (limit / allowed - 1e-9).ceil().max(1.0);
            let rows = self.solve(network, moisture, seconds, pool);
            let most = rows.iter().fold(0.0, |most, row| row.change.abs().max(most));
            allowed = (seconds * STEP / most).min(2.0 * allowed).min(f64::MAX);
            if most <= 2.0 * STEP {
                self.apply(network, moisture, &rows, seconds);
                self.next_step = allowed;
                return seconds;
            }
        }
    }

    /// A cell's inlet, narrowed so that no step of so many `seconds` can take more than its well has.
    #[inline]
    fn inlet(&self, cell: usize, moisture: f64, seconds: f64) -> f64 {
        let narrowed = |well: &Well| self.inlets[cell].min(well.supply / (seconds * (1.0 - moisture + 2.0 * STEP)));
        self.wells.get(cell).map_or(0.0, narrowed)
    }

    /// Makes the changes of a step of so many `seconds`, and books what it has drunk and evaporated.
    fn apply(&mut self, network: &Network, moisture: &mut [f64], rows: &[Row], seconds: f64) {
        let volumes = || network.volumes.iter().map(|&volume| f64::from(volume));
        let (mut evaporated, mut mislaid) = (0.0, 0.0);
        for (cell, ((moisture, row), volume)) in moisture.iter_mut().zip(rows).zip(volumes()).enumerate() {
            let (end, inlet) = ((*moisture + row.change).clamp(0.0, 1.0), self.inlet(cell, *moisture, seconds));
            if let Some(well) = self.wells.get_mut(cell) {
                let drunk = (inlet * seconds * (1.0 - end)).min(well.supply);
                (well.supply, mislaid) = (well.supply - drunk, mislaid + drunk);
            }
            evaporated += self.leaks[cell] * seconds * end;
            (mislaid, *moisture) = (mislaid - volume * (end - *moisture), end);
        }
        // The solver's error takes some cells out of range, and cutting that off must not make or lose water.
        mislaid -= evaporated;
        if mislaid.abs() > TRACE * evaporated {
            let goal = if mislaid > 0.0 { 1.0 } else { 0.0 };
            let room: f64 = moisture.iter().zip(volumes()).map(|(it, volume)| (goal - it) * volume).sum();
            let share = if room == 0.0 { 0.0 } else { (mislaid / room).min(1.0) };
            moisture.iter_mut().for_each(|it| *it = (*it + (goal - *it) * share).clamp(0.0, 1.0));
            mislaid = if share > 0.0 && share < 1.0 { 0.0 } else { mislaid - share * room };
        }
        self.evaporated += evaporated + mislaid;
    }

    /// A cell's neighbours, each with the flux to it over the difference of moisture.
    #[inline]
    fn conductances(&self, network: &Network, cell: usize) -> impl Iterator<Item = (usize, f64)> {
        let own = self.diffusivities[cell];
        self.paths[network.range(cell)].iter().map(move |&Path { other, shape }| {
            (other as usize, f64::from(shape) * 0.5 * (own + self.diffusivities[other as usize]))
        })
    }

    /// The net flux out of a cell, to its neighbours, of some `field`.
    #[inline]
    fn outflow(&self, network: &Network, field: &[f64], cell: usize) -> f64 {
        self.conductances(network, cell).map(|(other, conductance)| conductance * (field[cell] - field[other])).sum()
    }

    /// Conjugate gradients, scaled by the diagonal (Hestenes and Stiefel 1952).
    fn solve(&self, network: &Network, moisture: &[f64], seconds: f64, pool: &mut ThreadPool) -> Vec<Row> {
        let mut rows = vec![Row::default(); moisture.len()];
        let misfit = |row: &Row| row.residual * row.residual * row.give;
        let start = each_block(pool, rows.chunks_mut(BLOCK), |first, rows| {
            for (cell, row) in (first..).zip(rows.iter_mut()) {
                let inlet = self.inlet(cell, moisture[cell], seconds);
                row.own = f64::from(network.volumes[cell]) / seconds + self.leaks[cell] + inlet;
                row.give = (row.own + self.conductances(network, cell).map(|it| it.1).sum::<f64>()).recip();
                let outflow = self.outflow(network, moisture, cell);
                row.residual = inlet * (1.0 - moisture[cell]) - self.leaks[cell] * moisture[cell] - outflow;
                row.image = row.own * moisture[cell] + outflow;
            }
            rows.iter().map(misfit).sum::<f64>()
        });
        let enough = (TOLERANCE * TOLERANCE * start.sum::<f64>()).max(1e-200);
        // Late in drying, all moisture falls in proportion. That is the slowest change to find, so it is tried first.
        let mut direction = moisture.to_vec();
        let along = |value: fn(&Row) -> f64| rows.iter().zip(moisture).map(|(row, it)| value(row) * it).sum::<f64>();
        let (mut stride, mut before) = (along(|row| row.residual) / along(|row| row.image).max(1e-200), f64::INFINITY);
        for _ in 0..MAX_ITERATIONS {
            let left = each_block(pool, rows.chunks_mut(BLOCK), |first, rows| {
                for (row, direction) in rows.iter_mut().zip(&direction[first..]) {
                    row.change += stride * direction;
                    row.residual -= stride * row.image;
                }
                rows.iter().map(misfit).sum::<f64>()
            });
            let left: f64 = left.sum();
            if left <= enough {
                break;
            }
            let keep = left / before;
            direction.iter_mut().zip(&rows).for_each(|(it, row)| *it = row.residual * row.give + keep * *it);
            let curvature = each_block(pool, rows.chunks_mut(BLOCK), |first, rows| {
                let each = (first..).zip(rows).map(|(cell, row)| {
                    row.image = row.own * direction[cell] + self.outflow(network, &direction, cell);
                    row.image * direction[cell]
                });
                each.sum::<f64>()
            });
            (stride, before) = (left / curvature.sum::<f64>(), left);
        }
        // Sharing out what is left of the residual makes the change of water exactly what has crossed the skin.
        let share = rows.iter().map(|row| row.residual).sum::<f64>() / rows.iter().map(|row| row.own).sum::<f64>();
        rows.iter_mut().for_each(|row| row.change += share);
        rows
    }
}
