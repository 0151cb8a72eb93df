//! The local layer: clay that is inside a tool leaves it, and settles close by.
//!
//! Only cells within a tool's reach take part. Whatever the [`pressure`](super::pressure) solve achieves, exactly as
//! much clay lands as leaves, and no cell is filled beyond 1. Clay that finds no room stays where it is.

use std::collections::BTreeSet;

use glam::{IVec3, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::lattice::{AIR_LAYERS, Lattice, MAX_STRETCH};
use super::layout::{BlockKey, CellBox, DIRECTIONS, center, corner};
use super::pressure::{FlowCell, PressureProblem};
use super::tool_view::{ALLOWED_DEPTH, ToolView};
use super::window::Window;
use crate::bodies::clay::executor::{Executor, parallel_map};

/// Within this share of its reach, little lands beside a tool. That makes a round rim in place of a blade.
const LIP: f32 = 0.3;
/// Within this many cells of a tool, fins and crumbs that are too thin for the grid give up their clay.
const SCRAPING_DISTANCE: f32 = 3.0;
/// A cell may hold nothing if its neighbours' mean fill is the first of these, and be full if it is the second.
const THIN: [f32; 2] = [0.2, 0.4];
/// Less clay than this in the tools, in cells³, is not worth a solve.
const NEGLIGIBLE: f64 = 0.05;
/// Neighbours in the grid that lie more cells apart than this in the world belong to different limbs.
const SEPARATED: f32 = 1.5;
/// What lands in a cell is at most this many times what the solve sent there.
const MAX_GAIN: f64 = 8.0;

/// The last pressures in a box of cells, from which the next solve starts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WarmStart {
    pub region: CellBox,
    pub pressures: Vec<f32>,
    /// The surplus that they moved, in cells³.
    pub surplus: f64,
}

pub(super) struct Flow<'a> {
    pub lattice: &'a Lattice,
    pub tools: &'a [ToolView<'a>],
    /// Multiplies the tools' reach.
    pub widening: f32,
}

impl Flow<'_> {
    /// Moves what clay it can, and adds the blocks that this alters to `stale`. Returns the volume that it moved, and
    /// the volume that is still in the tools for want of room, in cells³.
    pub fn run(
        &self,
        grid: &mut Grid,
        warm_starts: &mut Vec<WarmStart>,
        stale: &mut BTreeSet<BlockKey>,
        executor: &mut Executor,
    ) -> (f64, f64) {
        let (earlier, mut moved, mut stuck) = (std::mem::take(warm_starts), 0.0, 0.0);
        for (region, reach) in self.regions() {
            let mut window = Window::new(grid, self.lattice, region, AIR_LAYERS);
            let (cells, inside) = self.classify(&window, &grid.pinned(region), executor);
            if inside < NEGLIGIBLE {
                continue;
            }
            let surplus: f64 = cells.iter().map(|own| f64::from(own.surplus.max(0.0))).sum();
            let mut guess = vec![0.0; cells.len()];
            for warm in &earlier {
                let scale = (surplus / warm.surplus).min(2.0) as f32;
                for (to, from) in region.shared_rows(warm.region) {
                    guess[to].iter_mut().zip(&warm.pressures[from]).for_each(|(out, old)| *out = old * scale);
                }
            }
            let problem = PressureProblem { cells: &cells, strides: grid.layout.strides(region) };
            let pressures = problem.solve(guess, reach, executor);
            let (landings, landed) = landings(&problem, &pressures, surplus);
            let (share, mut origins) = ((landed / surplus) as f32, grid.origins(region));
            if landed > 0.0 {
                if grid.has_origins {
                    advect_origins(&problem, &pressures, &window.fill, share, &mut origins);
                }
                for (fill, own) in window.fill.iter_mut().zip(&cells) {
                    *fill = (*fill - own.surplus.max(0.0) * share).max(0.0);
                }
                landings.into_iter().for_each(|(cell, gain)| window.fill[cell] += gain);
                grid.store(region, &window.fill, &origins, stale);
            }
            (moved, stuck) = (moved + landed, stuck + surplus - landed);
            // The pressure in trapped clay grows without bound, and is no guide.
            warm_starts.extend((share > 0.1).then_some(WarmStart { region, pressures, surplus }));
        }
        (moved, stuck)
    }

    /// Boxes that do not overlap and hold all cells within reach of a tool that touches clay, each with that reach.
    pub fn regions(&self) -> Vec<(CellBox, f32)> {
        let (layout, mut regions) = (self.lattice.layout, Vec::<(CellBox, f32)>::new());
        for tool in self.tools.iter().filter(|tool| !tool.is_passive) {
            let (reach, elements) = (tool.reach * self.widening, &self.lattice.elements);
            if !elements.iter().any(|element| tool.clearance(element) < 1.0) {
                continue;
            }
            for element in elements.iter().filter(|element| tool.clearance(element) < reach) {
                let (whole, half) = (element.component.bounds, (element.component.bounds.size() + 1) / 2);
                let parts = (0..layout.corners()).map(|number| whole.low + corner(number) * half);
                let parts =
                    parts.map(|low| whole.intersection(CellBox { low, high: low + half })).filter(|it| it.count() > 0);
                let near = parts.filter(|&part| tool.distance(element.ball_around(part).0) < reach.max(half.x as f32));
                let Some(region) = near.reduce(CellBox::union) else { continue };
                let mut merged = (region.grown(layout.along(AIR_LAYERS + 1)), reach);
                while let Some(index) = regions.iter().position(|other| other.0.intersection(merged.0).count() > 0) {
                    let other = regions.swap_remove(index);
                    merged = (merged.0.union(other.0), merged.1.max(other.1));
                }
                regions.push(merged);
            }
        }
        regions
    }

    /// Each cell's part in the pressure problem, and the volume of the clay in the tools, in cells³.
    fn classify(&self, window: &Window, pinned: &[bool], executor: &mut Executor) -> (Vec<FlowCell>, f64) {
        const ROWS: usize = 64;
        let (region, layout) = (window.region, self.lattice.layout);
        let (inner, length) = (region.grown(layout.along(-1)), region.size().x as usize);
        let neighborhood: Vec<isize> = layout.neighborhood().cells().map(|step| region.stride(step)).collect();
        let strides = layout.strides(region);
        let mut cells = vec![FlowCell::default(); region.count()];
        let inside = parallel_map(executor.pool, cells.chunks_mut(ROWS * length).enumerate(), |(job, cells)| {
            let mut inside = 0.0;
            for (row, cells) in cells.chunks_mut(length).enumerate() {
                let start = (job * ROWS + row) * length;
                let first = region.cell(start);
                let mut step = if inner.contains(first + IVec3::X) { 1 } else { length };
                while step < length - 1 {
                    let (cell, point) = (start + step, center(first + IVec3::X * step as i32));
                    step += 1;
                    let Some(element) = window.owner(self.lattice, cell).filter(|_| !pinned[cell]) else { continue };
                    let position = element.deform(point);
                    let (distance, remoteness, spare) = self.nearness(position);
                    if remoteness >= 1.0 {
                        // So are the cells that follow, as far as they have the same element.
                        let next = window.owners[cell + 1..start + length].iter().take((spare / MAX_STRETCH) as usize);
                        step += next.take_while(|&&owner| owner == window.owners[cell]).count();
                    } else if window.fill[cell] >= 0.5 || !self.joins_limbs(window, cell, &strides, point, position) {
                        cells[step - 1] = self.flow_cell(window.fill[cell], position, distance, remoteness);
                        inside += f64::from(cells[step - 1].surplus.max(0.0));
                        if distance < SCRAPING_DISTANCE {
                            scrape(&mut cells[step - 1], &window.fill, cell, &neighborhood);
                        }
                    }
                }
            }
            inside
        });
        (cells, inside.iter().sum())
    }

    /// A position's distance from the nearest tool, its least distance as a share of a tool's reach, and its distance
    /// beyond all of their reaches.
    #[inline]
    fn nearness(&self, position: Vec3A) -> (f32, f32, f32) {
        self.tools.iter().fold((f32::INFINITY, 1.0, f32::INFINITY), |(distance, remoteness, spare), tool| {
            let (own, reach) = (tool.distance(position), tool.reach * self.widening);
            if tool.is_passive {
                return (distance.min(own), remoteness, spare);
            }
            (distance.min(own), remoteness.min(own.max(0.0) / reach), spare.min(own - reach))
        })
    }

    #[inline]
    fn flow_cell(&self, fill: f32, position: Vec3A, distance: f32, remoteness: f32) -> FlowCell {
        let coverage = |distance: f32| (0.5 - ALLOWED_DEPTH - distance).clamp(0.0, 1.0);
        let mut blocked = coverage(distance);
        if blocked < 1.0 - fill {
            // What a tool has just swept stays empty, or a cut would heal behind the wire.
            let swept = self.tools.iter().map(|tool| tool.distance_from_trail(position)).fold(f32::INFINITY, f32::min);
            blocked = blocked.max(coverage(swept).min(1.0 - fill));
        }
        let surplus = (fill + blocked - 1.0).min(fill);
        let lip = if surplus < -0.02 && remoteness < LIP { 0.01 + (remoteness / LIP).powi(2) } else { 1.0 };
        FlowCell { openness: (1.0 - blocked).max(fill) * (1.0 - remoteness * remoteness) * lip, surplus }
    }

    /// Whether clay here could join two limbs that are neighbours in the grid, but have parted in the world.
    #[inline]
    fn joins_limbs(&self, window: &Window, cell: usize, strides: &[isize], point: Vec3A, position: Vec3A) -> bool {
        let others = strides.iter().map(|&stride| cell.wrapping_add_signed(stride));
        let others = others.filter(|&other| window.owners[other] != window.owners[cell]);
        let mut elements = others.filter_map(|other| window.owner(self.lattice, other));
        elements.any(|other| other.deform(point).distance_squared(position) > SEPARATED * SEPARATED)
    }
}

/// Adds to a cell's surplus what the cells of its `neighborhood` are too empty to support.
fn scrape(own: &mut FlowCell, fill: &[f32], cell: usize, neighborhood: &[isize]) {
    if fill[cell] > 0.0 {
        let total: f32 = neighborhood.iter().map(|&stride| fill[cell.wrapping_add_signed(stride)]).sum();
        let support = ((total - fill[cell]) / (neighborhood.len() - 1) as f32 - THIN[0]) / (THIN[1] - THIN[0]);
        if fill[cell] > support {
            own.surplus = own.surplus.max(fill[cell] - support.max(0.0));
        }
    }
}

/// The cells that gain clay, each with how much, and the total. That is the `surplus`, unless there is no room for it.
fn landings(problem: &PressureProblem, pressures: &[f32], surplus: f64) -> (Vec<(usize, f32)>, f64) {
    let mut offers = Vec::new();
    for (cell, own) in problem.cells.iter().enumerate().filter(|(_, it)| it.openness > 0.0 && it.surplus < 0.0) {
        let inflow: f32 = problem.conductances(cell).map(|(other, link)| link * pressures[other]).sum();
        let room = -own.surplus;
        offers.extend((inflow > 1e-6).then(|| (cell, f64::from(inflow.min(room)), f64::from(room))));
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

/// Mixes into each cell's origin those of the clay that flows in, if this `share` of the flow takes place. Clay only
/// runs to a lower pressure, so one pass from the highest solves the implicit upwind scheme.
fn advect_origins(problem: &PressureProblem, pressures: &[f32], fill: &[f32], share: f32, origins: &mut [Vec3]) {
    let is_reached = |&cell: &usize| {
        problem.cells[cell].openness > 0.0
            && problem.conductances(cell).any(|(other, _)| pressures[other] > pressures[cell])
    };
    // The bits of numbers that are not negative sort as they do.
    let rank = |cell: usize| u64::from(!pressures[cell].abs().to_bits()) << 32 | cell as u64;
    let mut order: Vec<u64> = (0..fill.len()).filter(is_reached).map(rank).collect();
    order.sort_unstable();
    for cell in order.into_iter().map(|rank| rank as u32 as usize) {
        let (mut amount, mut change) = (fill[cell], Vec3::ZERO);
        for ((other, link), direction) in problem.conductances(cell).zip(DIRECTIONS) {
            let inflow = share * link * (pressures[other] - pressures[cell]).max(0.0);
            amount += inflow;
            change += (origins[other] + direction.as_vec3() - origins[cell]) * inflow;
        }
        if amount > 1e-12 {
            origins[cell] += change / amount;
        }
    }
}
