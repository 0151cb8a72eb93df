//! How liquid moves along a cloth: in its pores, and as a film on top of full ones.
//!
//! Both spread from wetter to drier and drift along gravity, as in Huber, Pabst and Strasser 2011, *Wet cloth
//! simulation*. But only what lies above a *residual* saturation is free to move. That one threshold gives a sharp
//! front, Washburn's root-of-time law, a stain that stops growing, and cloth that stays damp above what has drained.
//!
//! A film also runs down the slope of its own surface, as in the diffusive wave of shallow water. So a deep one levels
//! out.
//!
//! Steps are explicit. Each vertex gathers its own fluxes, and a flux is the same number seen from both ends, so threads
//! share nothing and nothing is lost. The typical vertex sets the step; slivers conduct less instead.

use super::amount::Amount;
use super::surface::{VERTICES_PER_JOB, WetSurface};
use crate::compute::ThreadPool;

/// How fast a film of water runs down, in m/s.
const FILM_SPEED: f64 = 0.15;
/// How fast fibres draw a film of water along, however thin it is and even uphill, in m²/s. On a solid, only its weight
/// spreads it.
const CREEP: f64 = 6e-4;
/// A deep film spreads faster, but gets the steps for no more than this, in m²/s. It then levels out more slowly.
const MAX_LEVELING: f32 = 2e-3;
/// However thick the liquid, a film moves at least at this share of water's pace.
const MIN_FILM_PACE: f64 = 0.02;
/// In kg/m³.
const WATER_DENSITY: f64 = 1000.0;
/// The most that a vertex may give of what is free to move, in one step.
const SAFETY: f64 = 0.8;
/// Steps in a frame, at most. Beyond that, liquid is slower than `time_lapse` asks.
pub(super) const MAX_STEPS: f64 = 2_000.0;
/// A film of less than this share of the pores' room does not run.
const MIN_FILM: f64 = 0.01;
/// Frames are taken together while one step of wicking stays below this share of its limit.
const MAX_STRIDE_SHARE: f64 = 0.12;
/// Less than this share of a vertex's room is not worth moving.
const STILL: f64 = 1e-7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    Pores,
    Film,
}

/// What drives one vertex's liquid.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FlowState {
    /// What is free to move, in kg/m².
    mobile: f32,
    /// What that is per unit of the potential that drives it: its room in the pores, and 1 for the film.
    depth: f32,
    /// In m²/s.
    spread: f32,
    /// Half its speed along gravity, in m/s.
    half_speed: f32,
    /// In m, against gravity, and scaled by its strength.
    height: f32,
    /// In 1/kg.
    inverse_mass: f32,
    /// The most that it lets a link of weight 1 carry, over `mobile`, in m².
    limit: f32,
}

/// Buffers that all surfaces use in turn. Between two flows, nothing is active and every state is zero.
#[derive(Default)]
pub(super) struct Flow {
    states: Vec<FlowState>,
    /// The vertices whose liquid can move, and their neighbours.
    active: Vec<u32>,
    activities: Vec<Activity>,
    /// For each active vertex, after this step.
    results: Vec<Option<(Amount, FlowState)>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Activity {
    #[default]
    Idle,
    Active,
    /// Its neighbours are active too.
    Source,
}

impl WetSurface {
    #[inline]
    fn flow_state(&self, layer: Layer, vertex: usize, amount: &Amount) -> FlowState {
        let (pore, [wicking, running, clogging]) = (&self.pores[vertex], amount.mobility());
        let (free, depth, spread, speed) = match layer {
            Layer::Pores => {
                let free = amount.mass.min(pore.room) - self.residual(clogging) * pore.room;
                let spread = self.absorbency.wicking;
                (free, pore.room / pore.area, spread * wicking, spread / self.absorbency.fringe * running)
            }
            Layer::Film => {
                let pace = running.sqrt().clamp(MIN_FILM_PACE, 1.0);
                let free = if pore.is_submerged { 0.0 } else { amount.mass - (1.0 + MIN_FILM) * pore.room };
                let head = free.max(0.0) / (WATER_DENSITY * pore.area) * self.gravity;
                let creep = if self.is_porous { CREEP } else { 0.0 };
                (free, 1.0, (creep + FILM_SPEED * head) * pace, FILM_SPEED * pace)
            }
        };
        FlowState {
            mobile: if free > STILL * pore.room { (free / pore.area) as f32 } else { 0.0 },
            depth: depth as f32,
            spread: spread as f32,
            half_speed: speed as f32 / 2.0,
            height: pore.height,
            inverse_mass: (amount.mass + 1e-30).recip() as f32,
            limit: (SAFETY * pore.area) as f32 / pore.conductance,
        }
    }

    /// Makes a vertex whose liquid can move active, with its neighbours.
    fn wake(&self, layer: Layer, vertex: usize, flow: &mut Flow) {
        for other in self.links.of(vertex).iter().map(|link| link.to as usize).chain([vertex]) {
            if flow.activities[other] == Activity::Idle {
                flow.activities[other] = Activity::Active;
                flow.states[other] = self.flow_state(layer, other, &self.amounts[other]);
                flow.active.push(other as u32);
            }
        }
        flow.activities[vertex] = Activity::Source;
    }

    /// Lets one layer flow for so many `seconds`. Returns how many times the most steps that needed.
    pub fn flow(&mut self, layer: Layer, seconds: f64, flow: &mut Flow, pool: &mut ThreadPool) -> f64 {
        let count = self.amounts.len().max(flow.states.len());
        flow.states.resize(count, FlowState::default());
        flow.activities.resize(count, Activity::Idle);

        // The fastest that any liquid here spreads, in m²/s. A mixture is never faster than its parts.
        let mut fastest = 0.0_f32;
        let (least, most_spread) = match layer {
            Layer::Pores => (self.absorbency.retention, f32::INFINITY),
            Layer::Film => (1.0 + MIN_FILM, MAX_LEVELING),
        };
        for (vertex, (pore, amount)) in self.pores.iter().zip(&self.amounts).enumerate() {
            if amount.mass > least * pore.room && !pore.is_submerged {
                self.wake(layer, vertex, flow);
                let (state, drift) = (&flow.states[vertex], flow.states[vertex].half_speed * pore.steepest);
                let spread = state.spread.min(most_spread);
                fastest = fastest.max(if state.mobile > 0.0 { spread.max(drift) + drift } else { 0.0 });
            }
        }
        let needed = (seconds * f64::from(fastest) * self.typical_rate / SAFETY).ceil();
        let steps = needed.min(MAX_STEPS);
        for _ in 0..steps as usize {
            if layer == Layer::Pores {
                for (vertex, amount) in self.top_up() {
                    flow.states[vertex] = self.flow_state(layer, vertex, &amount);
                    self.wake(layer, vertex, flow);
                }
            }
            if !self.flow_once(layer, (seconds / steps) as f32, flow, pool) {
                break;
            }
        }
        for vertex in flow.active.drain(..).map(|vertex| vertex as usize) {
            (flow.activities[vertex], flow.states[vertex]) = Default::default();
        }
        needed / MAX_STEPS
    }

    /// Takes one step of `dt` seconds. Returns whether anything moved.
    fn flow_once(&mut self, layer: Layer, dt: f32, flow: &mut Flow, pool: &mut ThreadPool) -> bool {
        let Flow { states, active, results, .. } = flow;
        results.resize(results.len().max(active.len()), None);
        let jobs = active.chunks(VERTICES_PER_JOB).zip(results.chunks_mut(VERTICES_PER_JOB));
        pool.for_each_of(jobs, |(vertices, results)| {
            for (vertex, result) in vertices.iter().map(|&vertex| vertex as usize).zip(results.iter_mut()) {
                let amount = self.gather(layer, vertex, states, dt);
                *result = amount.map(|amount| (amount, self.flow_state(layer, vertex, &amount)));
            }
        });
        let mut moved = false;
        for index in 0..flow.active.len() {
            let (vertex, Some((amount, state))) = (flow.active[index] as usize, flow.results[index]) else {
                continue;
            };
            (self.amounts[vertex], flow.states[vertex], moved) = (amount, state, true);
            if state.mobile > 0.0 && flow.activities[vertex] != Activity::Source {
                self.wake(layer, vertex, flow);
            }
        }
        moved
    }

    /// Every how many frames of so many `seconds` the pores need to flow, for water in steps far below their limit.
    pub fn wicking_stride(&self, seconds: f64) -> u32 {
        let share = seconds * self.absorbency.wicking * self.typical_rate;
        [8, 4, 2].into_iter().find(|&stride| f64::from(stride) * share < MAX_STRIDE_SHARE).unwrap_or(1)
    }

    /// A vertex's amount after `dt` seconds, if anything flows there.
    #[inline]
    fn gather(&self, layer: Layer, vertex: usize, states: &[FlowState], dt: f32) -> Option<Amount> {
        let (own, mut gained, mut given, mut flows) = (&states[vertex], Amount::default(), 0.0, false);
        for link in self.links.of(vertex) {
            let other = &states[link.to as usize];
            if own.mobile + other.mobile == 0.0 {
                continue;
            }
            flows = true;
            let depth = own.depth.min(other.depth);
            let (here, there) = (own.mobile * (depth / own.depth), other.mobile * (depth / other.depth));
            let wetter = if (here, vertex) > (there, link.to as usize) { own } else { other };
            let drift = wetter.half_speed * (own.height - other.height) * dt;
            // Enough spreading to keep the drift upwind, so that it never takes more than is there.
            let spread = (wetter.spread * dt).max(drift.abs());
            let scale = (own.limit.min(other.limit) / (spread + drift.abs())).min(1.0);
            let flux = link.weight * scale * (spread * (here - there) + drift * (here + there));
            if flux > 0.0 {
                given += f64::from(flux * own.inverse_mass);
            } else {
                gained += self.amounts[link.to as usize] * f64::from(-flux * other.inverse_mass);
            }
        }
        let amount = &self.amounts[vertex];
        flows.then(|| {
            let new = *amount * (1.0 - given) + gained;
            if layer == Layer::Pores { Amount { silt: amount.silt, ..new } } else { new }
        })
    }
}
