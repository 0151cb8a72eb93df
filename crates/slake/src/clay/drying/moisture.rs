//! Moisture diffuses between cells, and evaporates from the skin and from the walls of cracks.
//!
//! A facet is square to the line between its seeds, so the flux through it is the difference of their moistures times
//! `diffusivity * area / length`, and what one cell loses the other gains (finite volumes). We solve for the fluxes at
//! the end of the step (backward Euler), which is stable however long that is.

use super::State;
use super::blocks::{BLOCK, each_block};
use super::network::{Bond, Link, Network};
use crate::compute::Team;
use crate::scene::Paste;

/// Steps are sized to change no cell's moisture by much more than this.
const STEP: f64 = 0.025;
/// In m: the still air over the skin, through which vapour diffuses.
const AIR_LAYER: f64 = 0.005;
/// The solver stops at this share of the first residual.
const TOLERANCE: f64 = 1e-3;
const MAX_ITERATIONS: usize = 2000;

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
}

/// One cell's share of the conjugate gradient method.
#[derive(Clone, Copy, Default)]
struct Row {
    /// Its volume over the step, plus its leak.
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
        }
    }

    /// Finds the ways that moisture has. `width` is a cell's, in m, and `gaps` lists each broken bond's opening.
    pub fn prepare(
        &mut self,
        network: &Network,
        (paste, width): (&Paste, f64),
        state: &State,
        gaps: impl Iterator<Item = (u32, f32)>,
    ) {
        self.diffusivities = state.moisture.iter().map(|&it| paste.diffusivity.at(it) / (width * width)).collect();
        let leak = |cell: usize, area: f32, rate: f64, depth: f32| {
            f64::from(area) * rate * skin_share(rate, self.diffusivities[cell], depth)
        };
        let exposures = network.exposures.iter().enumerate();
        self.leaks = exposures.map(|(cell, it)| leak(cell, it.area, state.evaporation, it.depth)).collect();
        for (index, gap) in gaps.filter(|&(_, gap)| gap > 0.0) {
            let Bond { cells, area, length, .. } = network.bonds[index as usize];
            // Vapour must diffuse out along the slot, so its walls dry as a cooling fin cools: most at the mouth.
            let reach = (f64::from(gap) * AIR_LAYER / width / 2.0).sqrt();
            let [a, b] = cells.map(|cell| f64::from(network.exposures[cell as usize].depth));
            let rate = state.evaporation * (-a.midpoint(b) / reach).exp();
            cells.iter().for_each(|&cell| self.leaks[cell as usize] += leak(cell as usize, area, rate, length / 2.0));
        }
    }

    /// Lets nothing more through a bond.
    pub fn sever(&mut self, network: &Network, bond: u32) {
        let links = network.bonds[bond as usize].cells.into_iter().flat_map(|cell| network.range(cell as usize));
        links.filter(|&link| network.links[link].bond == bond).for_each(|link| self.paths[link].shape = 0.0);
    }

    /// Takes a step of `limit` seconds at most, and returns its length.
    pub fn step(&mut self, network: &Network, moisture: &mut [f64], limit: f64, team: &mut Team) -> f64 {
        let mut allowed = if self.next_step > 0.0 { self.next_step } else { limit };
        loop {
            let seconds = limit / (limit / allowed - 1e-9).ceil().max(1.0);
            let rows = self.solve(network, moisture, seconds, team);
            let most = rows.iter().fold(0.0, |most, row| row.change.abs().max(most));
            allowed = (seconds * STEP / most).min(2.0 * allowed).min(f64::MAX);
            if most <= 2.0 * STEP {
                moisture.iter_mut().zip(rows).for_each(|(it, row)| *it = (*it + row.change).clamp(0.0, 1.0));
                self.next_step = allowed;
                return seconds;
            }
        }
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
    fn solve(&self, network: &Network, moisture: &[f64], seconds: f64, team: &mut Team) -> Vec<Row> {
        let mut rows = vec![Row::default(); moisture.len()];
        let misfit = |row: &Row| row.residual * row.residual * row.give;
        let start = each_block(team, rows.chunks_mut(BLOCK), |first, rows| {
            for (cell, row) in (first..).zip(rows.iter_mut()) {
                row.own = f64::from(network.volumes[cell]) / seconds + self.leaks[cell];
                row.give = (row.own + self.conductances(network, cell).map(|it| it.1).sum::<f64>()).recip();
                let outflow = self.outflow(network, moisture, cell);
                (row.residual, row.image) =
                    (-self.leaks[cell] * moisture[cell] - outflow, row.own * moisture[cell] + outflow);
            }
            rows.iter().map(misfit).sum::<f64>()
        });
        let enough = (TOLERANCE * TOLERANCE * start.sum::<f64>()).max(1e-200);
        // Late in drying, all moisture falls in proportion. That is the slowest change to find, so it is tried first.
        let mut direction = moisture.to_vec();
        let along = |value: fn(&Row) -> f64| rows.iter().zip(moisture).map(|(row, it)| value(row) * it).sum::<f64>();
        let (mut stride, mut before) = (along(|row| row.residual) / along(|row| row.image).max(1e-200), f64::INFINITY);
        for _ in 0..MAX_ITERATIONS {
            let left = each_block(team, rows.chunks_mut(BLOCK), |first, rows| {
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
            let curvature = each_block(team, rows.chunks_mut(BLOCK), |first, rows| {
                let each = (first..).zip(rows).map(|(cell, row)| {
                    row.image = row.own * direction[cell] + self.outflow(network, &direction, cell);
                    row.image * direction[cell]
                });
                each.sum::<f64>()
            });
            (stride, before) = (left / curvature.sum::<f64>(), left);
        }
        // Sharing out what is left of the residual makes the water that has gone exactly that which evaporated.
        let share = rows.iter().map(|row| row.residual).sum::<f64>() / rows.iter().map(|row| row.own).sum::<f64>();
        rows.iter_mut().for_each(|row| row.change += share);
        rows
    }
}
