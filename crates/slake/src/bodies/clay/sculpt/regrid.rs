//! Resamples the clay into a fresh, undeformed grid.
//!
//! This is the one step that can blur, so it waits until the lattice is badly stretched or the clay meets itself. In
//! the second case the two sides land in neighbouring cells, which is how pieces join.
//!
//! A cell at the surface is cut by the plane that holds its fill, as in a volume-of-fluid method (Youngs 1982), and
//! moved as parcels of a third of its width. That keeps the surface about a cell thick, however often it is resampled.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use derive_more::{AddAssign, Mul};
use glam::{IVec3, Vec3A, Vec4};
use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::lattice::{Element, Lattice, MAX_STRETCH};
use super::layout::{BlockKey, CellBox, Layout, center, corner};
use super::strain::shape_gradients;
use super::window::Window;
use crate::bodies::clay::executor::parallel_map;
use crate::compute::ThreadPool;

/// An element that has moved less than this, in cells, is copied as it is.
const STILL: f32 = 0.01;
/// The volume is restored on the surface that has moved for this many iterations, and then on all of it.
const LOCAL_CORRECTIONS: usize = 6;
const MAX_CORRECTIONS: usize = 24;

/// Whether the lattice is too deformed to go on with.
pub(super) fn is_due(lattice: &Lattice) -> bool {
    let (layout, limit) = (lattice.layout, f64::from(MAX_STRETCH).powi(2));
    let is_stretched = |element: &Element| {
        let (_, deformation) = shape_gradients(layout, element, element.component.centroid);
        let squares: f64 = deformation.to_cols_array().iter().map(|it| it * it).sum();
        // A sliver has little say in where its corners go, and little to show for it.
        let is_sliver = element.component.volume < 0.05 * layout.block(element.key).count() as f32;
        let limit = if is_sliver { 4.0 * limit } else { limit };
        squares > limit + 1.0 + limit.recip() || !is_sliver && deformation.determinant() < 0.7
    };
    lattice.elements.iter().any(is_stretched) || meets_itself(lattice)
}

/// Whether two points of the surface are in one cell of the world, and were brought there from different places.
fn meets_itself(lattice: &Lattice) -> bool {
    let mut claims = FxHashMap::<IVec3, u32>::default();
    claims.reserve(lattice.blocks.values().map(|(block, _)| block.crossings.len()).sum());
    lattice.blocks.values().any(|(block, first)| {
        block.crossings.iter().any(|crossing| {
            let own = first + usize::from(crossing.component);
            let position = lattice.elements[own].deform(crossing.point);
            let other = *claims.entry(position.floor().as_ivec3()).or_insert(own as u32) as usize;
            other != own && lattice.elements[other].deform(crossing.point).distance_squared(position) > 1.0
        })
    })
}

/// The clay that has landed in one cell, in cells³.
#[derive(Clone, Copy, Default, AddAssign, Mul)]
struct Deposit {
    clay: f32,
    /// The part of it from cells that were well inside.
    core: f32,
    /// The part of it that has moved.
    moved: f32,
    /// The sum of its origins, weighted by their clay.
    origin: Vec3A,
}

/// The deposits that one element makes from the clay of one block.
struct Splat {
    owner: u32,
    region: CellBox,
    deposits: Vec<Deposit>,
}

impl Splat {
    fn new(lattice: &Lattice, key: BlockKey, owner: u32) -> Self {
        let (layout, element) = (lattice.layout, &lattice.elements[owner as usize - 1]);
        let corners = (0..layout.corners())
            .map(|number| CellBox::of(element.deform(lattice.corner(key, number)).floor().as_ivec3()));
        let region = corners.reduce(CellBox::union).expect("a block has corners").grown(layout.along(2));
        Self { owner, region, deposits: vec![Deposit::default(); region.count()] }
    }

    /// Shares a cube of clay, of some `width` up to a cell, among the cells that it overlaps.
    #[inline]
    fn add(&mut self, layout: Layout, position: Vec3A, width: f32, deposit: Deposit) {
        // Within the box nothing is negative, so truncating rounds down.
        let last = (self.region.size() - 1 - layout.along(1)).as_vec3a();
        let local = (position - center(self.region.low)).max(Vec3A::ZERO);
        let low = local.min(last).as_ivec3();
        let upper = ((local - center(low)) / width + 0.5).clamp(Vec3A::ZERO, layout.along(1).as_vec3a());
        let (whole, split) = (upper.cmpeq(Vec3A::ONE).bitmask(), upper.cmpgt(Vec3A::ZERO).bitmask());
        let (split, mut choice) = (split & !whole, 0);
        // Visits each subset of the axes along which the cube lies in two cells.
        loop {
            let step = corner((whole | choice) as usize);
            let (share, cell) = ((1.0 - upper + step.as_vec3a() * (2.0 * upper - 1.0)).element_product(), low + step);
            let origin = (deposit.origin + local - cell.as_vec3a()) * deposit.clay;
            self.deposits[self.region.stride(cell) as usize] += Deposit { origin, ..deposit } * share;
            choice = choice.wrapping_sub(split) & split;
            if choice == 0 {
                return;
            }
        }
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

fn splat_block(grid: &Grid, lattice: &Lattice, key: BlockKey) -> Vec<Splat> {
    let (layout, block, origins) = (grid.layout, grid.layout.block(key), &grid.blocks[&key].origins);
    let window = Window::new(grid, lattice, block.grown(layout.along(3)), 3);
    let (steps, strides): (Vec<Vec3A>, Vec<isize>) =
        layout.neighborhood().cells().map(|step| (step.as_vec3a(), window.region.stride(step))).unzip();
    // Sobel's weights for a gradient.
    let slopes: Vec<Vec3A> = steps.iter().map(|&step| step / (1 << step.length_squared() as u32) as f32).collect();
    let mut splats = Vec::<Splat>::new();
    for (index, cell) in block.cells().enumerate() {
        let (here, point) = (window.region.index(cell), center(cell));
        let (fill, owner) = (window.fill[here], window.owners[here]);
        let Some(element) = window.owner(lattice, here).filter(|_| fill > 0.0) else { continue };
        let known = splats.iter().position(|splat| splat.owner == owner).unwrap_or_else(|| {
            splats.push(Splat::new(lattice, key, owner));
            splats.len() - 1
        });
        let (splat, position) = (&mut splats[known], element.deform(point));
        let origin = origins.get(index).map_or(Vec3A::ZERO, |&origin| Vec3A::from(origin) + point - position);
        let deposit = Deposit { clay: fill, core: 0.0, moved: fill, origin };
        let beside = strides.iter().map(|&stride| window.fill[here.wrapping_add_signed(stride)]);
        if element.deformation.total.iter().all(|shift| shift.length_squared() < STILL * STILL) {
            splat.add(layout, point, 1.0, Deposit { moved: 0.0, ..deposit });
        } else if beside.clone().all(|fill| fill > 0.99) {
            splat.add(layout, position, 1.0, Deposit { core: fill, ..deposit });
        } else {
            let normal = -beside.zip(&slopes).map(|(fill, &slope)| slope * fill).sum::<Vec3A>();
            let [x, y, z] = Vec3A::AXES.map(|axis| element.deform(point + axis / 3.0) - position);
            for (step, clay) in steps.iter().zip(share_out(fill, normal, &steps)).filter(|it| it.1 > 0.0) {
                let parcel = position + x * step.x + y * step.y + z * step.z;
                let origin = origin + step / 3.0 - (parcel - position);
                splat.add(layout, parcel, 1.0 / 3.0, Deposit { clay, core: 0.0, moved: clay, origin });
            }
        }
    }
    splats
}

/// The same clay, where the lattice has put it.
pub(super) fn regrid(old: &Grid, lattice: &Lattice, pool: &mut ThreadPool) -> Grid {
    let (layout, mut deposits) = (old.layout, BTreeMap::<BlockKey, Vec<Deposit>>::new());
    // Splats take much memory, so only a few blocks' are kept at once.
    for batch in Vec::from_iter(old.blocks.keys()).chunks(64) {
        for splat in parallel_map(pool, batch, |&&key| splat_block(old, lattice, key)).into_iter().flatten() {
            for (key, block) in layout.keys(splat.region).map(|key| (key, layout.block(key))) {
                let rows = splat.region.shared_rows(block);
                for (from, to) in rows.filter(|(from, _)| splat.deposits[from.clone()].iter().any(|it| it.clay > 0.0)) {
                    let sums = &mut deposits.entry(key).or_insert_with(|| vec![Deposit::default(); block.count()])[to];
                    sums.iter_mut().zip(&splat.deposits[from]).for_each(|(sum, &deposit)| *sum += deposit);
                }
            }
        }
    }
    let mut grid = Grid { blocks: BTreeMap::new(), pinned: Arc::clone(&old.pinned), ..*old };
    let weights = deposits.keys().map(|&key| (key, resolve(old, &deposits, key, &mut grid))).collect();
    restore_volume(&mut grid, weights, old.volume());
    grid.drop_empty_blocks();
    for (key, block) in &mut grid.blocks {
        old.blocks.get(key).filter(|old| *old == block).into_iter().for_each(|old| *block = Arc::clone(old));
    }
    grid
}

/// Turns one block's deposits into fill. Splatting leaves the inside a little uneven, so that is made full again.
/// Returns the weight with which each cell takes up the difference.
fn resolve(old: &Grid, deposits: &BTreeMap<BlockKey, Vec<Deposit>>, key: BlockKey, grid: &mut Grid) -> Vec<f32> {
    let (layout, block) = (old.layout, old.layout.block(key));
    let region = block.grown(layout.along(1));
    let around = layout.gather(region, |key| Some(&deposits.get(&key)?[..]));
    let (before, pinned, cells) = (old.fill(block), old.pinned(block), grid.block_mut(key));
    let weights = block.cells().enumerate().map(|(index, cell)| {
        let Deposit { clay, core, moved, origin } = around[region.index(cell)];
        let is_buried = || layout.directions().iter().all(|&step| around[region.index(cell + step)].clay > 0.7);
        let fill = match clay {
            _ if pinned[index] => before[index],
            _ if moved == 0.0 => clay.min(1.0),
            _ if core > 0.1 || clay > 0.97 || clay > 0.8 && is_buried() => 1.0,
            _ if clay < 0.01 => 0.0,
            _ => clay,
        };
        cells.fill[index] = fill;
        if let Some(out) = cells.origins.get_mut(index).filter(|_| clay > 1e-6) {
            *out = (origin / clay).into();
        }
        if pinned[index] { 0.0 } else { fill * (1.0 - fill) * ((fill - before[index]).abs().min(0.1) + 1e-6) }
    });
    weights.collect()
}

/// Adds what is missing of `volume` to the cells by their `weights`, or else to the whole surface, a layer at a time.
fn restore_volume(grid: &mut Grid, mut weights: Vec<(BlockKey, Vec<f32>)>, volume: f64) {
    for iteration in 0..MAX_CORRECTIONS {
        let missing = volume - grid.volume();
        if missing.abs() < 1e-7 * volume {
            return;
        } else if iteration >= LOCAL_CORRECTIONS {
            let around = grid.blocks.keys().flat_map(|&key| grid.influenced_by(grid.layout.block(key)));
            let keys: BTreeSet<BlockKey> = around.collect();
            weights = keys.into_iter().map(|key| (key, surface_weights(grid, key, missing > 0.0))).collect();
        }
        let total: f64 = weights.iter().flat_map(|it| &it.1).map(|&it| f64::from(it)).sum();
        for (key, weights) in weights.iter_mut().filter(|it| it.1.iter().any(|&weight| weight > 0.0)) {
            for (fill, weight) in grid.block_mut(*key).fill.iter_mut().zip(weights) {
                let wanted = *fill + (missing * f64::from(*weight) / total) as f32;
                *fill = wanted.clamp(0.0, 1.0);
                // A cell that fills up or runs dry drops out, and the others make up for it.
                *weight = if *fill == wanted { *weight } else { 0.0 };
            }
        }
    }
}

/// If the clay is to grow, the room in a block's cells beside the clay. If not, the clay in its cells beside the air.
fn surface_weights(grid: &Grid, key: BlockKey, grows: bool) -> Vec<f32> {
    let (layout, block) = (grid.layout, grid.layout.block(key));
    let region = block.grown(layout.along(1));
    let fill = grid.fill(region);
    let weight = |cell: IVec3| if grows { 1.0 - fill[region.index(cell)] } else { fill[region.index(cell)] };
    let is_on_surface = |cell: IVec3| layout.directions().iter().any(|&step| weight(cell + step) < 0.5);
    let cells = block.cells().zip(grid.pinned(block));
    cells.map(|(cell, is_pinned)| if !is_pinned && is_on_surface(cell) { weight(cell) } else { 0.0 }).collect()
}
