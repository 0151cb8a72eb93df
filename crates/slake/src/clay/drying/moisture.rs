//! Moisture diffuses between cells, and evaporates from the skin and from the walls of cracks.
//!
//! A facet is square to the line between its seeds, so the flux through it is the difference of their moistures times
//! `diffusivity * area / length`, and what one cell loses the other gains (finite volumes). We solve for the fluxes at
//! the end of the step (backward Euler), which is stable however long that is.

use super::State;
use super::blocks::{BLOCK, each_block};
use super::network::{Bond, Network};
use crate::compute::Team;
use crate::scene::Paste;

/// Steps are sized to change no cell's moisture by much more than this.
const STEP: f64 = 0.02;
/// In m: the still air over the skin, through which vapour diffuses.
const AIR_LAYER: f64 = 0.005;
/// The solver stops at this share of the first residual.
const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: usize = 2000;

/// The share of a cell's moisture that its skin has, `depth` from the seed: there, diffusion supplies what evaporates.
pub(super) fn skin_share(evaporation: f64, diffusivity: f64, depth: f32) -> f64 {
    diffusivity / (diffusivity + evaporation * f64::from(depth))
}

pub(super) struct Diffusion {
    /// The next step's length, in s; 0 before the first.
    pub next_step: f64,
    /// Of each bond: flux over the difference of moisture.
    conductances: Vec<f64>,
    /// Of each cell: flux to the air over moisture.
    leaks: Vec<f64>,
}

/// One cell's share of the conjugate gradient method.
#[derive(Clone, Copy, Default)]
struct Row {
    /// Its volume over the step, plus its leak.
    own: f64,
    /// One over the sum of `own` and its conductances.
    give: f64,
    residual: f64,
    image: f64,
    change: f64,
}

impl Diffusion {
    pub fn new(network: &Network) -> Self {
        Self { next_step: 0.0, conductances: vec![0.0; network.bonds.len()], leaks: vec![0.0; network.cell_count()] }
    }

    /// Finds the paths that moisture has. `width` is a cell's, in m, and `gaps` lists each broken bond's opening.
    pub fn prepare(&mut self, network: &Network, (paste, width): (&Paste, f64), state: &State, gaps: impl Iterator<Item = (u32, f32)>) {
        let diffusivities: Vec<f64> = state.moisture.iter().map(|&it| paste.diffusivity.at(it) / (width * width)).collect();
        for (conductance, Bond { cells: [a, b], area, length, .. }) in self.conductances.iter_mut().zip(&network.bonds) {
            let mean = diffusivities.get(*b as usize).map_or(0.0, |other| (other + diffusivities[*a as usize]) / 2.0);
            *conductance = mean * f64::from(area / length);
        }
        let leak = |cell: usize, area: f32, rate: f64, depth: f32| f64::from(area) * rate * skin_share(rate, diffusivities[cell], depth);
        for (cell, exposure) in network.exposures.iter().enumerate() {
            self.leaks[cell] = leak(cell, exposure.area, state.evaporation, exposure.depth);
        }
        for (index, gap) in gaps {
            let Bond { cells, area, length, .. } = network.bonds[index as usize];
            self.conductances[index as usize] = 0.0;
            if gap > 0.0 {
                // Vapour must diffuse out along the slot, so its walls dry as a cooling fin cools: most at the mouth.
                let reach = (f64::from(gap) * AIR_LAYER / width / 2.0).sqrt();
                let [a, b] = cells.map(|cell| f64::from(network.exposures[cell as usize].depth));
                let rate = state.evaporation * (-a.midpoint(b) / reach).exp();
                cells.iter().for_each(|&cell| self.leaks[cell as usize] += leak(cell as usize, area, rate, length / 2.0));
            }
        }
    }

    /// Takes a step of `limit` seconds at most, and returns its length.
    pub fn step(&mut self, network: &Network, moisture: &mut [f64], limit: f64, team: &mut Team) -> f64 {
        let mut allowed = if self.next_step > 0.0 { self.next_step } else { limit };
        loop {
            let seconds = limit / (limit / allowed - 1e-9).ceil().max(1.0);
            let rows = self.solve(network, moisture, seconds, team);
            let most = rows.iter().fold(0.0, |most, row| row.change.abs().max(most));
            let step = f64::from(super::KNOBS[9]);
            allowed = (seconds * step / most).min(2.0 * allowed).min(f64::MAX);
            if most <= 2.0 * step {
                moisture.iter_mut().zip(rows).for_each(|(it, row)| *it = (*it + row.change).clamp(0.0, 1.0));
                self.next_step = allowed;
                return seconds;
            }
        }
    }

    /// The net flux out of a cell, to its neighbours, of some `field`.
    #[inline]
    fn outflow(&self, network: &Network, field: &[f64], cell: usize) -> f64 {
        let links = network.links[network.range(cell)].iter();
        links.map(|it| self.conductances[it.bond as usize] * (field[cell] - field.get(it.other as usize).unwrap_or(&0.0))).sum()
    }

    /// Conjugate gradients, scaled by the diagonal (Hestenes and Stiefel 1952).
    fn solve(&self, network: &Network, moisture: &[f64], seconds: f64, team: &mut Team) -> Vec<Row> {
        let (mut rows, mut direction) = (vec![Row::default(); moisture.len()], vec![0.0; moisture.len()]);
        let misfit = |row: &Row| row.residual * row.residual * row.give;
        let start = each_block(team, rows.chunks_mut(BLOCK), |first, rows| {
            for (cell, row) in (first..).zip(rows.iter_mut()) {
                let links = network.links[network.range(cell)].iter();
                row.own = f64::from(network.volumes[cell]) / seconds + self.leaks[cell];
                row.give = (row.own + links.map(|link| self.conductances[link.bond as usize]).sum::<f64>()).recip();
                row.residual = -self.leaks[cell] * moisture[cell] - self.outflow(network, moisture, cell);
            }
            rows.iter().map(misfit).sum::<f64>()
        });
        let start: f64 = start.sum();
        let (mut left, mut keep) = (start, 0.0);
        for _ in 0..MAX_ITERATIONS {
            if left <= (TOLERANCE * TOLERANCE * start).max(1e-200) {
                break;
            }
            super::count(4, 1);
            direction.iter_mut().zip(&rows).for_each(|(it, row)| *it = row.residual * row.give + keep * *it);
            let curvature = each_block(team, rows.chunks_mut(BLOCK), |first, rows| {
                let each = (first..).zip(rows).map(|(cell, row)| {
                    row.image = row.own * direction[cell] + self.outflow(network, &direction, cell);
                    row.image * direction[cell]
                });
                each.sum::<f64>()
            });
            let stride = left / curvature.sum::<f64>();
            for (row, direction) in rows.iter_mut().zip(&direction) {
                row.change += stride * direction;
                row.residual -= stride * row.image;
            }
            let before = std::mem::replace(&mut left, rows.iter().map(misfit).sum());
            keep = left / before;
        }
        rows
    }
}
