//! Pours the clay into a fresh grid that lies square in the world.
//!
//! This is the one step that can blur, so it waits until the lattice is badly stretched or the clay meets itself.
//! In the second case the two sides land in neighbouring cells, which is how pieces join.
//!
//! A cell at the skin is cut by the plane that holds its fill, as in a volume-of-fluid method (Youngs 1982), and moved
//! as parcels of a third of its width. That keeps the skin about a cell thick, however often it is poured.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{IVec3, Vec3A, Vec4};
use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::span::{Key, Layout, Span, center, corner};
use super::strain::gradients;
use super::window::Window;
use crate::compute::ThreadPool;

/// An element that is stretched by more than this factor calls for a fresh grid.
pub(super) const MAX_STRETCH: f32 = 1.35;
/// In cells. An element that has moved less than this is copied as it is.
const STILL: f32 = 0.01;
/// Rounds of restoring the volume: those on the skin that has moved, and all of them.
const GENTLE_MENDS: usize = 6;
const MAX_MENDS: usize = 24;

pub(super) fn is_due(lattice: &Lattice) -> bool {
    let (layout, limit) = (lattice.layout, f64::from(MAX_STRETCH).powi(2));
    let is_stretched = |element: &Element| {
        let (_, deformation) = gradients(layout, element, element.lump.middle);
        let squares: f64 = deformation.to_cols_array().iter().map(|it| it * it).sum();
        // A sliver has little say in where its corners go, and little to show for it.
        let is_sliver = element.lump.volume < 0.05 * layout.block(element.key).count() as f32;
        let limit = if is_sliver { 4.0 * limit } else { limit };
        squares > limit + 1.0 + limit.recip() || !is_sliver && deformation.determinant() < 0.7
    };
    lattice.elements.iter().any(is_stretched) || meets_itself(lattice)
}

/// Whether two points of the skin are in one cell of the world, and were brought there from different places.
fn meets_itself(lattice: &Lattice) -> bool {
    let mut claims = FxHashMap::<IVec3, u32>::default();
    claims.reserve(lattice.forms.values().map(|(form, _)| form.crossings.len()).sum());
    lattice.forms.values().any(|(form, first)| {
        form.crossings.iter().any(|crossing| {
            let own = first + usize::from(crossing.lump);
            let place = lattice.elements[own].place(crossing.point);
            let other = *claims.entry(place.floor().as_ivec3()).or_insert(own as u32) as usize;
            other != own && lattice.elements[other].place(crossing.point).distance_squared(place) > 1.0
        })
    })
}

/// What has been poured into a cell.
#[derive(Clone, Copy, Default)]
struct Load {
    clay: f32,
    /// The part of it from cells that were well inside.
    core: f32,
    /// The part of it that has moved.
    moved: f32,
    /// The sum of its homes, weighted by their clay.
    home: Vec3A,
}

/// What one element pours out of one block.
struct Spill {
    owner: u32,
    span: Span,
    loads: Vec<Load>,
}

impl Spill {
    fn new(lattice: &Lattice, key: Key, owner: u32) -> Self {
        let (layout, element) = (lattice.layout, &lattice.elements[owner as usize - 1]);
        let corners =
            (0..layout.corners()).map(|number| Span::of(element.place(lattice.corner(key, number)).floor().as_ivec3()));
        let span = corners.reduce(Span::union).expect("a block has corners").grown(layout.along(2));
        Self { owner, span, loads: vec![Load::default(); span.count()] }
    }

    /// Shares a cube of clay, of some `width` up to a cell, among the cells that it overlaps.
    #[inline]
    fn add(&mut self, layout: Layout, place: Vec3A, width: f32, load: Load) {
        // Within the span nothing is negative, so truncating rounds down.
        let last = (self.span.size() - 1 - layout.along(1)).as_vec3a();
        let local = (place - center(self.span.low)).max(Vec3A::ZERO);
        let low = local.min(last).as_ivec3();
        let upper = ((local - center(low)) / width + 0.5).clamp(Vec3A::ZERO, layout.along(1).as_vec3a());
        let (whole, split) = (upper.cmpeq(Vec3A::ONE).bitmask(), upper.cmpgt(Vec3A::ZERO).bitmask());
        let (split, mut choice) = (split & !whole, 0);
        // Visits each subset of the axes along which the cube lies in two cells.
        loop {
            let step = corner((whole | choice) as usize);
            let (share, cell) = ((1.0 - upper + step.as_vec3a() * (2.0 * upper - 1.0)).element_product(), low + step);
            let home = (load.home + local - cell.as_vec3a()) * load.clay;
            self.loads[self.span.stride(cell) as usize].add(Load { home, ..load }, share);
            choice = choice.wrapping_sub(split) & split;
            if choice == 0 {
                return;
            }
        }
    }
}

impl Load {
    fn add(&mut self, other: Self, share: f32) {
        self.clay += other.clay * share;
        self.core += other.core * share;
        self.moved += other.moved * share;
        self.home += other.home * share;
    }
}

/// Each parcel's share of a cell's `fill`, if the clay lies behind a plane of this `normal`.
fn share_out(fill: f32, normal: Vec3A, steps: &[Vec3A]) -> [f32; 28] {
    let (normal, mut heights) = (normal / (normal.abs().element_sum() + 1e-6), [f32::MAX; 28]);
    heights.iter_mut().zip(steps).for_each(|(height, step)| *height = step.dot(normal) - 0.5);
    let under = |level: f32| {
        let shares =
            heights.as_chunks().0.iter().map(|&it| (level - Vec4::from_array(it)).clamp(Vec4::ZERO, Vec4::ONE));
        shares.sum::<Vec4>().element_sum()
    };
    let (mut low, mut high) = (-1.5, 1.5);
    for _ in 0..if fill < 1.0 { 9 } else { 0 } {
        let middle = (low + high) / 2.0;
        (low, high) = if under(middle) < fill * steps.len() as f32 { (middle, high) } else { (low, middle) };
    }
    let scale = fill / under(high);
    heights.map(|height| (high - height).clamp(0.0, 1.0) * scale)
}

fn pour(grid: &Grid, lattice: &Lattice, key: Key) -> Vec<Spill> {
    let (layout, block, homes) = (grid.layout, grid.layout.block(key), &grid.blocks[&key].homes);
    let window = Window::new(grid, lattice, block.grown(layout.along(3)), 3);
    let (steps, strides): (Vec<Vec3A>, Vec<isize>) =
        layout.neighborhood().cells().map(|step| (step.as_vec3a(), window.span.stride(step))).unzip();
    // Sobel's weights for a gradient.
    let slopes: Vec<Vec3A> = steps.iter().map(|&step| step / (1 << step.length_squared() as u32) as f32).collect();
    let mut spills = Vec::<Spill>::new();
    for (index, cell) in block.cells().enumerate() {
        let (here, point) = (window.span.index(cell), center(cell));
        let (fill, owner) = (window.fill[here], window.owners[here]);
        let Some(element) = window.owner(lattice, here).filter(|_| fill > 0.0) else { continue };
        let known = spills.iter().position(|spill| spill.owner == owner).unwrap_or_else(|| {
            spills.push(Spill::new(lattice, key, owner));
            spills.len() - 1
        });
        let (spill, place) = (&mut spills[known], element.place(point));
        let home = homes.get(index).map_or(Vec3A::ZERO, |&home| Vec3A::from(home) + point - place);
        let load = Load { clay: fill, core: 0.0, moved: fill, home };
        let beside = strides.iter().map(|&stride| window.fill[here.wrapping_add_signed(stride)]);
        if element.warp.shifts.iter().all(|shift| shift.length_squared() < STILL * STILL) {
            spill.add(layout, point, 1.0, Load { moved: 0.0, ..load });
        } else if beside.clone().all(|fill| fill > 0.99) {
            spill.add(layout, place, 1.0, Load { core: fill, ..load });
        } else {
            let normal = -beside.zip(&slopes).map(|(fill, &slope)| slope * fill).sum::<Vec3A>();
            let [x, y, z] = Vec3A::AXES.map(|axis| element.place(point + axis / 3.0) - place);
            for (step, clay) in steps.iter().zip(share_out(fill, normal, &steps)).filter(|it| it.1 > 0.0) {
                let parcel = place + x * step.x + y * step.y + z * step.z;
                let home = home + step / 3.0 - (parcel - place);
                spill.add(layout, parcel, 1.0 / 3.0, Load { clay, core: 0.0, moved: clay, home });
            }
        }
    }
    spills
}

/// The same clay, where the lattice has put it.
pub(super) fn regrid(old: &Grid, lattice: &Lattice, pool: &mut ThreadPool) -> Grid {
    let (layout, mut loads) = (old.layout, BTreeMap::<Key, Vec<Load>>::new());
    let mut jobs: Vec<(Key, Vec<Spill>)> = old.blocks.keys().map(|&key| (key, Vec::new())).collect();
    for batch in jobs.chunks_mut(64) {
        pool.for_each(batch, |(key, spills)| *spills = pour(old, lattice, *key));
        for spill in batch.iter_mut().flat_map(|job| std::mem::take(&mut job.1)) {
            for (key, block) in layout.keys(spill.span).map(|key| (key, layout.block(key))) {
                let rows = spill.span.shared_rows(block);
                for (from, to) in rows.filter(|(from, _)| spill.loads[from.clone()].iter().any(|it| it.clay > 0.0)) {
                    let sums = &mut loads.entry(key).or_insert_with(|| vec![Load::default(); block.count()])[to];
                    sums.iter_mut().zip(&spill.loads[from]).for_each(|(sum, &load)| sum.add(load, 1.0));
                }
            }
        }
    }
    let mut grid = old.emptied();
    let leeways: Vec<(Key, Vec<f32>)> = loads.keys().map(|&key| (key, settle(old, &loads, key, &mut grid))).collect();
    restore_volume(&mut grid, leeways, old.volume());
    grid.blocks.retain(|_, block| block.fill.iter().any(|&fill| fill > 0.0));
    for (key, block) in &mut grid.blocks {
        old.blocks.get(key).filter(|old| *old == block).into_iter().for_each(|old| *block = Arc::clone(old));
    }
    grid
}

/// Turns one block's loads into fill. Pouring leaves the inside a little uneven, so it is made full again.
/// Returns how freely each cell may take up the difference.
fn settle(old: &Grid, loads: &BTreeMap<Key, Vec<Load>>, key: Key, grid: &mut Grid) -> Vec<f32> {
    let (layout, block) = (old.layout, old.layout.block(key));
    let span = block.grown(layout.along(1));
    let (around, before, held) =
        (layout.gather(span, |key| Some(&loads.get(&key)?[..])), old.fill(block), old.held(block));
    let cells = grid.block_mut(key);
    let leeways = block.cells().enumerate().map(|(index, cell)| {
        let Load { clay, core, moved, home } = around[span.index(cell)];
        let is_buried = || layout.ways().iter().all(|&way| around[span.index(cell + way)].clay > 0.7);
        let fill = match clay {
            _ if held[index] => before[index],
            _ if moved == 0.0 => clay.min(1.0),
            _ if core > 0.1 || clay > 0.97 || clay > 0.8 && is_buried() => 1.0,
            _ if clay < 0.01 => 0.0,
            _ => clay,
        };
        cells.fill[index] = fill;
        if let Some(out) = cells.homes.get_mut(index).filter(|_| clay > 1e-6) {
            *out = (home / clay).into();
        }
        if held[index] { 0.0 } else { fill * (1.0 - fill) * ((fill - before[index]).abs().min(0.1) + 1e-6) }
    });
    leeways.collect()
}

/// Adds what is missing of `volume` to the cells that have `leeways`, or else to the whole skin, a layer at a time.
fn restore_volume(grid: &mut Grid, mut leeways: Vec<(Key, Vec<f32>)>, volume: f64) {
    for round in 0..MAX_MENDS {
        let missing = volume - grid.volume();
        if missing.abs() < 1e-7 * volume {
            return;
        } else if round >= GENTLE_MENDS {
            let around = grid.blocks.keys().flat_map(|&key| grid.influenced_by(grid.layout.block(key)));
            let keys: BTreeSet<Key> = around.collect();
            leeways = keys.into_iter().map(|key| (key, skin_leeways(grid, key, missing > 0.0))).collect();
        }
        let total: f64 = leeways.iter().flat_map(|it| &it.1).map(|&it| f64::from(it)).sum();
        for (key, leeways) in leeways.iter_mut().filter(|it| it.1.iter().any(|&leeway| leeway > 0.0)) {
            for (fill, leeway) in grid.block_mut(*key).fill.iter_mut().zip(leeways) {
                let wanted = *fill + (missing * f64::from(*leeway) / total) as f32;
                *fill = wanted.clamp(0.0, 1.0);
                // A cell that fills up or runs dry drops out, and the others make up for it.
                *leeway = if *fill == wanted { *leeway } else { 0.0 };
            }
        }
    }
}

/// The room in a block's cells beside the clay, if that is to grow; if not, the clay in those beside the air.
fn skin_leeways(grid: &Grid, key: Key, grows: bool) -> Vec<f32> {
    let (layout, block) = (grid.layout, grid.layout.block(key));
    let span = block.grown(layout.along(1));
    let fill = grid.fill(span);
    let leeway = |cell: IVec3| if grows { 1.0 - fill[span.index(cell)] } else { fill[span.index(cell)] };
    let is_on_skin = |cell: IVec3| layout.ways().iter().any(|&way| leeway(cell + way) < 0.5);
    let cells = block.cells().zip(grid.held(block));
    cells.map(|(cell, is_held)| if !is_held && is_on_skin(cell) { leeway(cell) } else { 0.0 }).collect()
}
