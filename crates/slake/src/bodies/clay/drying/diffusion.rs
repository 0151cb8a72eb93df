//! Moisture diffuses between cells, evaporates from the surface and from the walls of cracks, and soaks in from water.
//!
//! The method is finite volumes. A facet is perpendicular to the line between its seeds, so the flux through it is the
//! difference of their moistures times `diffusivity * area / length`, and what one cell loses the other gains. Steps
//! are backward Euler, which is stable however long they are. Water holds the surface under it at a moisture of 1 for
//! as long as it lasts.
//!
//! Lengths are in cells, and an amount of water is a moisture times a volume.

use super::coupling::Reservoir;
use super::network::{Bond, Neighbor, Network, chunks};
use super::state::CellState;
use crate::bodies::clay::executor::parallel_map;
use crate::compute::ThreadPool;
use crate::scene::ClayMaterial;

/// Steps are sized to change no cell's moisture by much more than this.
const TARGET_CHANGE: f64 = 0.025;
/// The thickness of the still air over the surface, through which vapour diffuses, in m.
const AIR_LAYER: f64 = 0.005;
/// The solver stops at this share of the first residual.
const TOLERANCE: f64 = 1e-3;
const MAX_ITERATIONS: usize = 2000;
/// Up to this share of a step's evaporation, the solver's error in the amount of water is counted as evaporated.
const MAX_IMBALANCE: f64 = 0.1;

/// The moisture at the surface over that at a seed `depth` below it, such that diffusion supplies what evaporates.
pub(super) fn surface_ratio(evaporation: f64, diffusivity: f64, depth: f32) -> f64 {
    diffusivity / (diffusivity + evaporation * f64::from(depth))
}

/// The way from a cell to one of its neighbours.
#[derive(Clone, Copy)]
struct Link {
    other: u32,
    /// Area over length, in cells. It is 0 once the bond has broken.
    shape_factor: f32,
}

#[derive(Default)]
pub(super) struct Diffusion {
    /// One for each of the network's neighbours.
    links: Vec<Link>,
    /// Each cell's diffusivity, in cells²/s.
    diffusivities: Vec<f64>,
    /// Each cell's flux to the air over its moisture, in cells³/s.
    evaporation: Vec<f64>,
    /// The water on each cell in this frame. It is empty if there is none.
    pub reservoirs: Vec<Reservoir>,
    /// The flux from each reservoir over what its cell lacks of a moisture of 1, in cells³/s.
    absorption: Vec<f64>,
    /// The water that has gone into the air since this was last taken, in cells³.
    pub evaporated: f64,
}

/// One cell's entries in the conjugate gradient method.
#[derive(Clone, Copy, Default)]
struct Unknown {
    /// Its volume over the step's length, plus its evaporation and absorption, in cells³/s.
    storage: f64,
    /// One over its diagonal entry, which is the sum of `storage` and its conductances.
    preconditioner: f64,
    residual: f64,
    /// The matrix times the search direction.
    product: f64,
    change: f64,
}

impl Diffusion {
    pub fn new(network: &Network) -> Self {
        let link = |neighbor: &Neighbor| {
            let Bond { cells, area, length, .. } = network.bonds[neighbor.bond as usize];
            let is_base = neighbor.other == network.ground();
            let (other, shape_factor) = if is_base { (cells[0], 0.0) } else { (neighbor.other, area / length) };
            Link { other, shape_factor }
        };
        Self { links: network.neighbors.iter().map(link).collect(), ..Self::default() }
    }

    /// Sets the coefficients for the next step. `width` is a cell's, in m, and `gaps` has each broken bond's opening.
    pub fn prepare(
        &mut self,
        network: &Network,
        material: &ClayMaterial,
        width: f64,
        state: &CellState,
        gaps: impl Iterator<Item = (u32, f32)>,
    ) {
        self.diffusivities = state.moisture.iter().map(|&it| material.diffusivity.at(it) / (width * width)).collect();
        let to_air = |cell: usize, area: f32, rate: f64, depth: f32| {
            f64::from(area) * rate * surface_ratio(rate, self.diffusivities[cell], depth)
        };
        let exposures = network.exposures.iter().enumerate();
        self.evaporation =
            exposures.map(|(cell, it)| to_air(cell, it.area, state.evaporation_at(cell), it.depth)).collect();
        let wet = material.diffusivity.at(1.0) / (width * width);
        let absorption = |(cell, water): (usize, &Reservoir)| {
            water.area * wet.midpoint(self.diffusivities[cell]) / f64::from(network.exposures[cell].depth)
        };
        self.absorption = self.reservoirs.iter().enumerate().map(absorption).collect();
        for (index, gap) in gaps.filter(|&(_, gap)| gap > 0.0) {
            let Bond { cells, area, length, .. } = network.bonds[index as usize];
            // Vapour must diffuse out along the slot, so its walls dry as a cooling fin cools: most at the mouth.
            let reach = (f64::from(gap) * AIR_LAYER / width / 2.0).sqrt();
            let cells = cells.map(|cell| cell as usize);
            let [a, b] = cells.map(|cell| f64::from(network.exposures[cell].depth));
            let [first, second] = cells.map(|cell| state.evaporation_at(cell));
            let rate = first.midpoint(second) * (-a.midpoint(b) / reach).exp();
            cells.into_iter().for_each(|cell| self.evaporation[cell] += to_air(cell, area, rate, length / 2.0));
        }
    }

    /// Lets nothing more through a bond.
    pub fn sever(&mut self, network: &Network, bond: u32) {
        let near = network.bonds[bond as usize].cells.into_iter().flat_map(|cell| network.range(cell as usize));
        near.filter(|&it| network.neighbors[it].bond == bond).for_each(|it| self.links[it].shape_factor = 0.0);
    }

    /// Takes a step of at most `limit` seconds, and returns its length. `next_step` is the length to try, in s, or 0 if
    /// none is known, and receives the length to try next.
    pub fn step(
        &mut self,
        network: &Network,
        moisture: &mut [f64],
        limit: f64,
        next_step: &mut f64,
        pool: &mut ThreadPool,
    ) -> f64 {
        let mut allowed = if *next_step > 0.0 { *next_step } else { limit };
        loop {
            let seconds = limit / (limit / allowed - 1e-9).ceil().max(1.0);
            let unknowns = self.solve(network, moisture, seconds, pool);
            let most = unknowns.iter().fold(0.0, |most, it| it.change.abs().max(most));
            allowed = (seconds * TARGET_CHANGE / most).min(2.0 * allowed).min(f64::MAX);
            if most <= 2.0 * TARGET_CHANGE {
                self.apply(network, moisture, &unknowns, seconds);
                *next_step = allowed;
                return seconds;
            }
        }
    }

    /// A cell's absorption, limited so that a step of this many `seconds` cannot take more than its reservoir has.
    #[inline]
    fn limited_absorption(&self, cell: usize, moisture: f64, seconds: f64) -> f64 {
        let Some(water) = self.reservoirs.get(cell) else { return 0.0 };
        self.absorption[cell].min(water.supply / (seconds * (1.0 - moisture + 2.0 * TARGET_CHANGE)))
    }

    /// Makes the changes of a step of this many `seconds`, and counts what it has absorbed and evaporated.
    fn apply(&mut self, network: &Network, moisture: &mut [f64], unknowns: &[Unknown], seconds: f64) {
        let volumes = || network.volumes.iter().map(|&volume| f64::from(volume));
        let (mut evaporated, mut imbalance) = (0.0, 0.0);
        for (cell, ((moisture, it), volume)) in moisture.iter_mut().zip(unknowns).zip(volumes()).enumerate() {
            let end = (*moisture + it.change).clamp(0.0, 1.0);
            let absorption = self.limited_absorption(cell, *moisture, seconds);
            if let Some(water) = self.reservoirs.get_mut(cell) {
                let absorbed = (absorption * seconds * (1.0 - end)).min(water.supply);
                (water.supply, imbalance) = (water.supply - absorbed, imbalance + absorbed);
            }
            evaporated += self.evaporation[cell] * seconds * end;
            (imbalance, *moisture) = (imbalance - volume * (end - *moisture), end);
        }
        // The solver's error takes some cells out of range, and cutting that off must not make or lose water.
        imbalance -= evaporated;
        if imbalance.abs() > MAX_IMBALANCE * evaporated {
            let goal = if imbalance > 0.0 { 1.0 } else { 0.0 };
            let room: f64 = moisture.iter().zip(volumes()).map(|(it, volume)| (goal - it) * volume).sum();
            let share = if room == 0.0 { 0.0 } else { (imbalance / room).min(1.0) };
            moisture.iter_mut().for_each(|it| *it = (*it + (goal - *it) * share).clamp(0.0, 1.0));
            imbalance = if share > 0.0 && share < 1.0 { 0.0 } else { imbalance - share * room };
        }
        self.evaporated += evaporated + imbalance;
    }

    /// A cell's neighbours, each with the flux to it over the difference of moisture.
    #[inline]
    fn conductances(&self, network: &Network, cell: usize) -> impl Iterator<Item = (usize, f64)> {
        let own = self.diffusivities[cell];
        self.links[network.range(cell)].iter().map(move |&Link { other, shape_factor }| {
            (other as usize, f64::from(shape_factor) * 0.5 * (own + self.diffusivities[other as usize]))
        })
    }

    /// The net flux out of a cell, to its neighbours, of some `field`.
    #[inline]
    fn outflow(&self, network: &Network, field: &[f64], cell: usize) -> f64 {
        self.conductances(network, cell).map(|(other, conductance)| conductance * (field[cell] - field[other])).sum()
    }

    /// Conjugate gradients with a Jacobi preconditioner (Hestenes and Stiefel 1952).
    fn solve(&self, network: &Network, moisture: &[f64], seconds: f64, pool: &mut ThreadPool) -> Vec<Unknown> {
        let mut unknowns = vec![Unknown::default(); moisture.len()];
        let squared_residual = |it: &Unknown| it.residual * it.residual * it.preconditioner;
        let start = parallel_map(pool, chunks(&mut unknowns), |(first, unknowns)| {
            for (cell, it) in (first..).zip(unknowns.iter_mut()) {
                let absorption = self.limited_absorption(cell, moisture[cell], seconds);
                it.storage = f64::from(network.volumes[cell]) / seconds + self.evaporation[cell] + absorption;
                it.preconditioner = (it.storage + self.conductances(network, cell).map(|it| it.1).sum::<f64>()).recip();
                let outflow = self.outflow(network, moisture, cell);
                it.residual = absorption * (1.0 - moisture[cell]) - self.evaporation[cell] * moisture[cell] - outflow;
                it.product = it.storage * moisture[cell] + outflow;
            }
            unknowns.iter().map(squared_residual).sum::<f64>()
        });
        let threshold = (TOLERANCE * TOLERANCE * start.iter().sum::<f64>()).max(1e-200);
        // Late in drying, all moisture falls in proportion. That is the slowest change to find, so it is tried first.
        let mut direction = moisture.to_vec();
        let along =
            |value: fn(&Unknown) -> f64| unknowns.iter().zip(moisture).map(|(it, own)| value(it) * own).sum::<f64>();
        let mut alpha = along(|it| it.residual) / along(|it| it.product).max(1e-200);
        let mut previous_rho = f64::INFINITY;
        for _ in 0..MAX_ITERATIONS {
            let squares = parallel_map(pool, chunks(&mut unknowns), |(first, unknowns)| {
                for (it, direction) in unknowns.iter_mut().zip(&direction[first..]) {
                    it.change += alpha * direction;
                    it.residual -= alpha * it.product;
                }
                unknowns.iter().map(squared_residual).sum::<f64>()
            });
            let rho: f64 = squares.iter().sum();
            if rho <= threshold {
                break;
            }
            let beta = rho / previous_rho;
            for (direction, it) in direction.iter_mut().zip(&unknowns) {
                *direction = it.residual * it.preconditioner + beta * *direction;
            }
            let curvature = parallel_map(pool, chunks(&mut unknowns), |(first, unknowns)| {
                let each = (first..).zip(unknowns).map(|(cell, it)| {
                    it.product = it.storage * direction[cell] + self.outflow(network, &direction, cell);
                    it.product * direction[cell]
                });
                each.sum::<f64>()
            });
            (alpha, previous_rho) = (rho / curvature.iter().sum::<f64>(), rho);
        }
        // Sharing out what is left of the residual makes the change of water exactly what has crossed the surface.
        let total = |value: fn(&Unknown) -> f64| unknowns.iter().map(value).sum::<f64>();
        let share = total(|it| it.residual) / total(|it| it.storage);
        unknowns.iter_mut().for_each(|it| it.change += share);
        unknowns
    }
}
