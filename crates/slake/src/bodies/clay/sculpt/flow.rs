//! The local layer: clay that is inside a tool leaves it, and settles close by.
//!
//! Only cells within a tool's reach take part. Whatever the [`pressure`](super::pressure) solve achieves, exactly as
//! much lands as leaves, and no cell is filled beyond 1. Clay that finds no room stays where it is.

use std::collections::BTreeSet;

use glam::{IVec3, Vec3, Vec3A};

use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::pressure::{Problem, Site};
use super::probe::Probe;
use super::regrid::MAX_STRETCH;
use super::span::{Key, Span, center, corner};
use super::window::{AIR_LAYERS, Window};
use crate::bodies::clay::drying::Crew;

/// In cells. Clay is left this far inside a tool, so that the two stay in touch.
pub(super) const SLACK: f32 = 0.2;
/// Within this share of its reach, little lands beside a tool. That makes a round rim in place of a blade.
const LIP: f32 = 0.3;
/// In cells. This near a tool, fins and crumbs that are too thin for the grid give up their clay.
const SCRAPED: f32 = 3.0;
/// A cell may hold nothing if its neighbours' mean fill is the first of these, and be full if it is the second.
const THIN: [f32; 2] = [0.2, 0.4];
/// In cells. Less clay than this in the tools is not worth a solve.
const NEGLIGIBLE: f64 = 0.05;
/// In cells. Neighbours in the grid that lie further apart than this in the world belong to different limbs.
const RIFT: f32 = 1.5;
/// What lands in a cell is at most this many times what the solve sent there.
const MAX_GAIN: f64 = 8.0;

/// A window's last pressures, from which the next solve starts.
pub(super) struct Memory {
    pub span: Span,
    pub pressures: Vec<f32>,
    /// The surplus that they moved, in cells.
    pub surplus: f64,
}

/// In cells of volume.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub moved: f64,
    /// What is still in the tools for want of room.
    pub stuck: f64,
}

pub(super) struct Flow<'a> {
    pub lattice: &'a Lattice,
    pub probes: &'a [Probe<'a>],
    /// Multiplies the probes' reach.
    pub widening: f32,
}

impl Flow<'_> {
    /// Notes the blocks that it leaves `stale`.
    pub fn run(
        &self,
        grid: &mut Grid,
        memories: &mut Vec<Memory>,
        stale: &mut BTreeSet<Key>,
        crew: &mut Crew,
    ) -> Outcome {
        let (earlier, mut outcome) = (std::mem::take(memories), Outcome::default());
        for (span, reach) in self.spans() {
            let mut window = Window::new(grid, self.lattice, span, AIR_LAYERS);
            let (sites, pressed) = self.survey(&window, &grid.held(span), crew);
            if pressed < NEGLIGIBLE {
                continue;
            }
            let surplus: f64 = sites.iter().map(|site| f64::from(site.surplus.max(0.0))).sum();
            let mut guess = vec![0.0; sites.len()];
            for memory in &earlier {
                let scale = (surplus / memory.surplus).min(2.0) as f32;
                for (to, from) in span.shared_rows(memory.span) {
                    guess[to].iter_mut().zip(&memory.pressures[from]).for_each(|(out, old)| *out = old * scale);
                }
            }
            let problem = Problem::new(grid.layout, span, &sites);
            let pressures = problem.solve(guess, reach, crew);
            let (landings, landed) = landings(&problem, &pressures, surplus);
            let (share, mut homes) = ((landed / surplus) as f32, grid.homes(span));
            if landed > 0.0 {
                if grid.has_homes {
                    carry_homes(&problem, &pressures, &window.fill, share, &mut homes);
                }
                for (fill, site) in window.fill.iter_mut().zip(&sites) {
                    *fill = (*fill - site.surplus.max(0.0) * share).max(0.0);
                }
                landings.into_iter().for_each(|(cell, gain)| window.fill[cell] += gain);
                grid.store(span, &window.fill, &homes, stale);
            }
            outcome = Outcome { moved: outcome.moved + landed, stuck: outcome.stuck + surplus - landed };
            // The pressure in trapped clay grows without bound, and is no guide.
            memories.extend((share > 0.1).then_some(Memory { span, pressures, surplus }));
        }
        outcome
    }

    /// Boxes that do not overlap and hold all cells within reach of a tool that touches clay, each with that reach.
    fn spans(&self) -> Vec<(Span, f32)> {
        let (layout, mut spans) = (self.lattice.layout, Vec::<(Span, f32)>::new());
        let gap = |probe: &Probe, element: &Element, span: Span| {
            let (middle, radius) = Lattice::ball(element, span);
            probe.distance(middle) - radius
        };
        for probe in self.probes {
            let (reach, elements) = (probe.reach * self.widening, &self.lattice.elements);
            if !elements.iter().any(|element| gap(probe, element, element.lump.span) < 1.0) {
                continue;
            }
            for element in elements.iter().filter(|element| gap(probe, element, element.lump.span) < reach) {
                let (whole, half) = (element.lump.span, (element.lump.span.size() + 1) / 2);
                let parts = (0..layout.corners()).map(|number| whole.low + corner(number) * half);
                let parts = parts.map(|low| whole.overlap(Span { low, high: low + half })).filter(|it| it.count() > 0);
                let near =
                    parts.filter(|&part| probe.distance(Lattice::ball(element, part).0) < reach.max(half.x as f32));
                let Some(span) = near.reduce(Span::union) else { continue };
                let mut merged = (span.grown(layout.along(AIR_LAYERS + 1)), reach);
                while let Some(index) = spans.iter().position(|other| other.0.overlap(merged.0).count() > 0) {
                    let other = spans.swap_remove(index);
                    merged = (merged.0.union(other.0), merged.1.max(other.1));
                }
                spans.push(merged);
            }
        }
        spans
    }

    /// Each cell's site, and how much clay is in the tools.
    fn survey(&self, window: &Window, held: &[bool], crew: &mut Crew) -> (Vec<Site>, f64) {
        const ROWS: usize = 64;
        let (span, layout) = (window.span, self.lattice.layout);
        let (inner, length) = (span.grown(layout.along(-1)), span.size().x as usize);
        let around: Vec<isize> = layout.neighborhood().cells().map(|step| span.stride(step)).collect();
        let ways: Vec<isize> = layout.ways().iter().map(|&way| span.stride(way)).collect();
        let mut sites = vec![Site::default(); span.count()];
        let mut jobs: Vec<_> = sites.chunks_mut(ROWS * length).enumerate().map(|job| (job, 0.0)).collect();
        crew.pool.for_each(&mut jobs, |((job, sites), pressed)| {
            for (row, sites) in sites.chunks_mut(length).enumerate() {
                let start = (*job * ROWS + row) * length;
                let first = span.cell(start);
                let mut step = if inner.contains(first + IVec3::X) { 1 } else { length };
                while step < length - 1 {
                    let (cell, point) = (start + step, center(first + IVec3::X * step as i32));
                    step += 1;
                    let Some(element) = window.owner(self.lattice, cell).filter(|_| !held[cell]) else { continue };
                    let place = element.place(point);
                    let (distance, remoteness, spare) = self.nearness(place);
                    if remoteness >= 1.0 {
                        // So are the cells that follow, as far as they have the same element.
                        let next = window.owners[cell + 1..start + length].iter().take((spare / MAX_STRETCH) as usize);
                        step += next.take_while(|&&owner| owner == window.owners[cell]).count();
                    } else if window.fill[cell] >= 0.5 || !self.borders_a_rift(window, cell, &ways, point, place) {
                        sites[step - 1] = self.site(window.fill[cell], place, distance, remoteness);
                        *pressed += f64::from(sites[step - 1].surplus.max(0.0));
                        if distance < SCRAPED {
                            scrape(&mut sites[step - 1], &window.fill, cell, &around);
                        }
                    }
                }
            }
        });
        let pressed = jobs.iter().map(|job| job.1).sum();
        (sites, pressed)
    }

    /// A place's distance from the nearest tool, the least share of a tool's reach, and how far it is beyond them all.
    #[inline]
    fn nearness(&self, place: Vec3A) -> (f32, f32, f32) {
        self.probes.iter().fold((f32::INFINITY, 1.0, f32::INFINITY), |(distance, remoteness, spare), probe| {
            let (own, reach) = (probe.distance(place), probe.reach * self.widening);
            (distance.min(own), remoteness.min(own.max(0.0) / reach), spare.min(own - reach))
        })
    }

    #[inline]
    fn site(&self, fill: f32, place: Vec3A, distance: f32, remoteness: f32) -> Site {
        let cover = |distance: f32| (0.5 - SLACK - distance).clamp(0.0, 1.0);
        let mut barred = cover(distance);
        if barred < 1.0 - fill {
            // What a tool has just swept stays empty, or a cut would heal behind the wire.
            let swept = self.probes.iter().map(|probe| probe.distance_from_trail(place)).fold(f32::INFINITY, f32::min);
            barred = barred.max(cover(swept).min(1.0 - fill));
        }
        let surplus = (fill + barred - 1.0).min(fill);
        let lip = if surplus < -0.02 && remoteness < LIP { 0.01 + (remoteness / LIP).powi(2) } else { 1.0 };
        Site { openness: (1.0 - barred).max(fill) * (1.0 - remoteness * remoteness) * lip, surplus }
    }

    /// Whether clay here could join two limbs that are neighbours in the grid, but have parted in the world.
    #[inline]
    fn borders_a_rift(&self, window: &Window, cell: usize, ways: &[isize], point: Vec3A, place: Vec3A) -> bool {
        let others = ways.iter().map(|&stride| cell.wrapping_add_signed(stride));
        let others = others.filter(|&other| window.owners[other] != window.owners[cell]);
        let mut elements = others.filter_map(|other| window.owner(self.lattice, other));
        elements.any(|other| other.place(point).distance_squared(place) > RIFT * RIFT)
    }
}

/// Adds to a cell's surplus what the cells `around` it are too empty to support.
fn scrape(site: &mut Site, fill: &[f32], cell: usize, around: &[isize]) {
    if fill[cell] > 0.0 {
        let total: f32 = around.iter().map(|&stride| fill[cell.wrapping_add_signed(stride)]).sum();
        let support = ((total - fill[cell]) / (around.len() - 1) as f32 - THIN[0]) / (THIN[1] - THIN[0]);
        if fill[cell] > support {
            site.surplus = site.surplus.max(fill[cell] - support.max(0.0));
        }
    }
}

/// The cells that gain clay, each with how much, and the total. That is the `surplus`, unless there is no room for it.
fn landings(problem: &Problem, pressures: &[f32], surplus: f64) -> (Vec<(usize, f32)>, f64) {
    let mut offers = Vec::new();
    for (cell, site) in problem.sites.iter().enumerate().filter(|(_, it)| it.openness > 0.0 && it.surplus < 0.0) {
        let inflow: f32 = problem.links(cell).map(|(other, link)| link * pressures[other]).sum();
        offers.extend((inflow > 1e-6).then(|| (cell, f64::from(inflow.min(-site.surplus)), f64::from(-site.surplus))));
    }
    let total = |gain: f64| offers.iter().map(|&(_, inflow, room)| (inflow * gain).min(room)).sum::<f64>();
    let (mut low, mut high) = (0.0, MAX_GAIN);
    for _ in 0..12 {
        let middle = f64::midpoint(low, high);
        *(if total(middle) < surplus { &mut low } else { &mut high }) = middle;
    }
    let (offered, landed) = (total(high), total(high).min(surplus));
    let gain =
        |&(cell, inflow, room): &(usize, f64, f64)| (cell, ((inflow * high).min(room) * landed / offered) as f32);
    (offers.iter().map(gain).collect(), landed)
}

/// Mixes into each cell's home those of the clay that flows in, if this `share` of the flow takes place. Clay only
/// runs to a lower pressure, so one pass from the highest solves the implicit upwind scheme.
fn carry_homes(problem: &Problem, pressures: &[f32], fill: &[f32], share: f32, homes: &mut [Vec3]) {
    let is_reached = |&cell: &usize| {
        problem.sites[cell].openness > 0.0 && problem.links(cell).any(|(other, _)| pressures[other] > pressures[cell])
    };
    // The bits of numbers that are not negative sort as they do.
    let rank = |cell: usize| u64::from(!pressures[cell].abs().to_bits()) << 32 | cell as u64;
    let mut order: Vec<u64> = (0..fill.len()).filter(is_reached).map(rank).collect();
    order.sort_unstable();
    for cell in order.into_iter().map(|rank| rank as u32 as usize) {
        let (mut amount, mut change) = (fill[cell], Vec3::ZERO);
        for ((other, link), way) in problem.links(cell).zip(super::span::WAYS) {
            let inflow = share * link * (pressures[other] - pressures[cell]).max(0.0);
            (amount, change) = (amount + inflow, change + (homes[other] + way.as_vec3() - homes[cell]) * inflow);
        }
        if amount > 1e-12 {
            homes[cell] += change / amount;
        }
    }
}
