//! How liquid moves along a cloth: in its pores, and as a film on top of full ones.
//!
//! Both spread from wetter to drier and drift along gravity, as in Huber, Pabst and Strasser 2011, *Wet cloth
//! simulation*. But only what lies above a *residual* saturation is free to move. That one threshold gives a sharp
//! front, Washburn's root-of-time law, a stain that stops growing, and cloth that stays damp above what has drained.
//!
//! Steps are explicit. Each vertex gathers its own fluxes, and a flux is the same number seen from both ends, so threads
//! share nothing and nothing is lost. The typical vertex sets the step; slivers conduct less instead.

use super::load::Load;
use super::sheet::{Sheet, VERTICES_A_JOB};
use crate::compute::Team;

/// How fast a film of water spreads, in m²/s, and runs down, in m/s.
const FILM: [f64; 2] = [6e-4, 0.15];
/// However thick the liquid, a film moves at least at this share of water's pace.
const SLOWEST_FILM: f64 = 0.02;
/// The most that a vertex may give of what is free to move, in one step.
const SAFETY: f64 = 0.8;
/// Steps in a frame, at most. Beyond that, liquid is slower than `time_lapse` asks.
pub(super) const MOST_STEPS: f64 = 2_000.0;
/// Less than this share of a vertex's room is not worth moving.
const STILL: f64 = 1e-7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    Pores,
    Film,
}

/// What drives one vertex's liquid.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Drive {
    /// What is free to move, in kg/m².
    mobile: f32,
    /// What that is per unit of the potential that drives it: its room in the pores, and 1 for the film.
    depth: f32,
    /// In m²/s.
    spread: f32,
    /// Half its speed along gravity, in m/s.
    fall: f32,
    /// In m, against gravity, and scaled by its strength.
    height: f32,
    /// In 1/kg.
    inverse_mass: f32,
    /// The most that it lets a link of weight 1 carry, over `mobile`, in m².
    limit: f32,
}

/// A sheet's buffers, for this step and the next.
#[derive(Default)]
pub(super) struct Flow {
    drives: [Vec<Drive>; 2],
    loads: Vec<Load>,
}

impl Sheet {
    #[inline]
    fn drive(&self, layer: Layer, vertex: usize, load: &Load) -> Drive {
        let (site, [wicking, running, clogging]) = (&self.sites[vertex], load.nature());
        let (free, depth, spread, speed) = match layer {
            Layer::Pores => {
                let (spread, free) =
                    (self.weave.wicking, load.mass.min(site.room) - self.residual(clogging) * site.room);
                (free, site.room / site.area, spread * wicking, spread / self.weave.fringe * running)
            }
            Layer::Film => {
                let pace = running.sqrt().clamp(SLOWEST_FILM, 1.0);
                (load.mass - site.room, 1.0, FILM[0] * pace, FILM[1] * pace)
            }
        };
        Drive {
            mobile: if free > STILL * site.room { (free / site.area) as f32 } else { 0.0 },
            depth: depth as f32,
            spread: spread as f32,
            fall: speed as f32 / 2.0,
            height: site.height,
            inverse_mass: (load.mass + 1e-30).recip() as f32,
            limit: (SAFETY * site.area) as f32 / site.conductance,
        }
    }

    /// Lets one layer flow for so many `seconds`. Returns whether that needed more than the most steps.
    pub fn flow(&mut self, layer: Layer, seconds: f64, team: &mut Team) -> bool {
        let mut flow = std::mem::take(&mut self.flow);
        flow.drives.iter_mut().for_each(|drives| drives.resize(self.loads.len(), Drive::default()));
        flow.loads.resize(self.loads.len(), Load::default());

        // The fastest that any liquid here spreads, in m²/s. A mixture is never faster than its parts.
        let chunks = (0..).step_by(VERTICES_A_JOB).zip(flow.drives[0].chunks_mut(VERTICES_A_JOB));
        let mut jobs: Vec<_> = chunks.map(|(first, drives)| (first, drives, 0.0_f32)).collect();
        team.for_each(&mut jobs, |(first, drives, fastest)| {
            for (vertex, drive) in (*first..).zip(drives.iter_mut()) {
                *drive = self.drive(layer, vertex, &self.loads[vertex]);
                let drift = drive.fall * self.sites[vertex].steepest;
                *fastest = fastest.max(if drive.mobile > 0.0 { drive.spread.max(drift) + drift } else { 0.0 });
            }
        });
        let fastest = jobs.into_iter().map(|job| job.2).fold(0.0, f32::max);
        let needed = (seconds * f64::from(fastest) * self.typical_rate / SAFETY).ceil();
        let steps = needed.min(MOST_STEPS);
        for _ in 0..steps as usize {
            if layer == Layer::Pores {
                for (vertex, load) in self.top_up() {
                    flow.drives[0][vertex] = self.drive(layer, vertex, &load);
                }
            }
            let [drives, next_drives] = &mut flow.drives;
            let outputs = flow.loads.chunks_mut(VERTICES_A_JOB).zip(next_drives.chunks_mut(VERTICES_A_JOB));
            let mut jobs: Vec<_> = (0..).step_by(VERTICES_A_JOB).zip(outputs).map(|job| (job, false)).collect();
            team.for_each(&mut jobs, |((first, (loads, next_drives)), moved)| {
                for (vertex, (load, drive)) in (*first..).zip(loads.iter_mut().zip(next_drives.iter_mut())) {
                    let gathered = self.gather(layer, vertex, drives, (seconds / steps) as f32);
                    *load = gathered.unwrap_or(self.loads[vertex]);
                    *drive = if gathered.is_some() { self.drive(layer, vertex, load) } else { drives[vertex] };
                    *moved |= gathered.is_some();
                }
            });
            let moved = jobs.into_iter().any(|(_, moved)| moved);
            std::mem::swap(&mut self.loads, &mut flow.loads);
            flow.drives.swap(0, 1);
            if !moved {
                break;
            }
        }
        self.flow = flow;
        needed > steps
    }

    /// A vertex's load after `dt` seconds, if anything flows there.
    #[inline]
    fn gather(&self, layer: Layer, vertex: usize, drives: &[Drive], dt: f32) -> Option<Load> {
        let (own, mut gained, mut given, mut flows) = (&drives[vertex], Load::default(), 0.0, false);
        for link in self.links.of(vertex) {
            let other = &drives[link.to as usize];
            if own.mobile + other.mobile == 0.0 {
                continue;
            }
            flows = true;
            let depth = own.depth.min(other.depth);
            let (here, there) = (own.mobile * (depth / own.depth), other.mobile * (depth / other.depth));
            let wetter = if (here, vertex) > (there, link.to as usize) { own } else { other };
            let drift = wetter.fall * (own.height - other.height) * dt;
            // Enough spreading to keep the drift upwind, so that it never takes more than is there.
            let spread = (wetter.spread * dt).max(drift.abs());
            let scale = (own.limit.min(other.limit) / (spread + drift.abs())).min(1.0);
            let flux = link.weight * scale * (spread * (here - there) + drift * (here + there));
            if flux > 0.0 {
                given += f64::from(flux * own.inverse_mass);
            } else {
                gained += self.loads[link.to as usize] * f64::from(-flux * other.inverse_mass);
            }
        }
        let load = &self.loads[vertex];
        flows.then(|| {
            let new = *load * (1.0 - given) + gained;
            if layer == Layer::Pores { Load { silt: load.silt, ..new } } else { new }
        })
    }
}
