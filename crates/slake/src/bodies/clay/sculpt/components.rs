//! Finds the connected components of one block's solid cells, and the points where the surface crosses between cells. A
//! cell is solid if its fill, slightly blurred, is above a half.

use glam::{IVec3, Vec3A};

use super::grid::{Grid, HALO};
use super::layout::{BlockKey, CellBox, DIRECTIONS, center};

/// The share of a cell that is blurred into each of its two neighbours along an axis.
const BLUR: f32 = 0.125;
/// A cell's centre counts as at least this far from the surface, in cells, so that no triangle is without area.
const CLEARANCE: f32 = 0.015;

/// Solid cells of one block that are joined across faces.
#[derive(Clone, Copy, Default)]
pub(super) struct Component {
    /// In cells³.
    pub volume: f32,
    /// One of its cells.
    pub seed: IVec3,
    pub bounds: CellBox,
    /// In cells.
    pub centroid: Vec3A,
    /// The standard deviation about the centroid, in cells.
    pub spread: Vec3A,
    pub is_pinned: bool,
}

/// A point of the surface, between a solid cell and an empty one.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    /// In cells.
    pub point: Vec3A,
    /// The solid cell.
    pub cell: IVec3,
    /// The area of the surface that it stands for, in cells².
    pub area: f32,
    /// Which of the `DIRECTIONS` leads to the empty cell.
    pub side: u8,
    pub component: u16,
}

pub(super) struct Components {
    /// Each cell's component, counted from 1. It is 0 if the cell is not solid.
    pub labels: Vec<u16>,
    pub list: Vec<Component>,
    /// In the order of their cells, and then of their directions.
    pub crossings: Vec<Crossing>,
}

/// How far a cell's centre lies from a flat face, from its blurred fill. Taking the fill itself for that distance
/// would show as terraces.
fn depth(blurred: f32) -> f32 {
    let (excess, knee) = ((blurred - 0.5).abs(), 0.5 - BLUR);
    (if excess < knee { excess / (2.0 * knee) } else { 0.5 + (excess - knee) / BLUR }).max(CLEARANCE)
}

/// A separable blur. The result holds for all but the outermost cells of `region`.
fn blur(mut values: Vec<f32>, region: CellBox, axes: usize) -> Vec<f32> {
    let mut blurred = values.clone();
    for axis in 0..axes {
        let stride = region.stride(IVec3::AXES[axis]) as usize;
        let neighbors = values.iter().zip(&values[2 * stride..]);
        for ((out, own), (before, after)) in blurred[stride..].iter_mut().zip(&values[stride..]).zip(neighbors) {
            *out = (1.0 - 2.0 * BLUR) * own + BLUR * (before + after);
        }
        std::mem::swap(&mut values, &mut blurred);
    }
    values
}

/// The indices of the bits that are set, from the lowest.
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(place)
    })
}

/// A block with its halo. A row of cells along X is one word, with a bit for each cell.
struct BitRows {
    region: CellBox,
    block: CellBox,
    /// From a row to those beside it.
    strides: Vec<isize>,
}

impl BitRows {
    fn of(&self, cell: IVec3) -> usize {
        let local = cell - self.region.low;
        (local.y + local.z * self.region.size().y) as usize
    }

    /// The bits of the block's own cells.
    fn inner(&self) -> u64 {
        ((1 << self.block.size().x) - 1) << HALO
    }
}

impl Components {
    pub fn new(grid: &Grid, key: BlockKey) -> Self {
        let (layout, block) = (grid.layout, grid.layout.block(key));
        let region = block.grown(layout.along(HALO));
        let strides = layout.strides(region)[2..].iter().map(|stride| stride / region.size().x as isize).collect();
        let (rows, level) = (BitRows { region, block, strides }, blur(grid.fill(region), region, layout.axes));
        let word = |row: &[f32]| row.iter().rev().fold(0, |word, &level| word << 1 | u64::from(level > 0.5));
        let solid: Vec<u64> = level.chunks(region.size().x as usize).map(word).collect();

        let mut found = Self { labels: vec![0; block.count()], list: Vec::new(), crossings: Vec::new() };
        let mut unclaimed = vec![0; solid.len()];
        block.rows().for_each(|first| unclaimed[rows.of(first)] = solid[rows.of(first)] & rows.inner());
        let strides = DIRECTIONS.map(|side| region.stride(side * layout.along(1)));
        for first in block.rows() {
            let (row, cell) = (rows.of(first), |bit: usize| first.with_x(region.low.x + bit as i32));
            while let Some(bit) = bits(unclaimed[row]).next() {
                found.flood_fill(&rows, cell(bit), &mut unclaimed, grid.pinned.get(&key));
            }
            let beside = rows.strides.iter().map(|&stride| solid[row.wrapping_add_signed(stride)]);
            let buried = beside.fold(solid[row] << 1 & solid[row] >> 1, |buried, other| buried & other);
            for cell in bits(solid[row] & rows.inner() & !buried).map(cell) {
                let (here, component) = (region.index(cell), found.labels[block.index(cell)] - 1);
                let beside = strides.map(|stride| level[here.wrapping_add_signed(stride)]);
                found.add_crossings(cell, component, level[here], beside);
            }
        }
        found
    }

    /// Adds the crossings round a solid cell of some `level`, given the levels `beside` it.
    fn add_crossings(&mut self, cell: IVec3, component: u16, level: f32, beside: [f32; 6]) {
        for side in (0..DIRECTIONS.len()).filter(|&side| beside[side] <= 0.5) {
            let share = depth(level) / (depth(level) + depth(beside[side]));
            // Surface with normal n has |n| crossings per unit of area along each axis, so weights of |n| sum to 1.
            let mut slope = Vec3A::new(beside[1] - beside[0], beside[3] - beside[2], beside[5] - beside[4]) / 2.0;
            slope[side / 2] = level - beside[side];
            let (point, area) = (center(cell) + DIRECTIONS[side].as_vec3a() * share, slope[side / 2] / slope.length());
            self.crossings.push(Crossing { point, cell, area, side: side as u8, component });
        }
    }

    /// Adds the component that `seed` is in, one run of cells at a time.
    fn flood_fill(&mut self, rows: &BitRows, seed: IVec3, unclaimed: &mut [u64], pinned: Option<&Vec<bool>>) {
        let label = self.list.len() as u16 + 1;
        let mut component = Component { seed, bounds: CellBox::of(seed), ..Component::default() };
        let (mut sum, mut squares) = (Vec3A::ZERO, Vec3A::ZERO);
        let mut stack = vec![(seed, 1 << (seed.x - rows.region.low.x))];
        while let Some((in_row, touched)) = stack.pop() {
            let row = rows.of(in_row);
            while let Some(bit) = bits(unclaimed[row] & touched).next() {
                let (below, above) =
                    ((unclaimed[row] << (63 - bit)).leading_ones() - 1, (unclaimed[row] >> bit).trailing_ones());
                let (start, length) = (bit as i32 - below as i32, (below + above) as i32);
                let (first, run) = (in_row.with_x(rows.region.low.x + start), ((1 << length) - 1) << start);
                unclaimed[row] &= !run;
                let cells = rows.block.index(first)..rows.block.index(first) + length as usize;
                component.is_pinned |= pinned.is_some_and(|pinned| pinned[cells.clone()].contains(&true));
                self.labels[cells].fill(label);
                // The run is a box, whose variance along each axis is a twelfth of its side squared.
                let (size, count) = (IVec3::new(length, 1, 1), length as f32);
                let middle = (first - seed).as_vec3a() + size.as_vec3a() / 2.0;
                sum += middle * count;
                squares += (middle * middle + (size * size).as_vec3a() / 12.0) * count;
                component.volume += count;
                component.bounds = component.bounds.union(CellBox { low: first, high: first + size });
                let beside = DIRECTIONS[2..].iter().zip(&rows.strides);
                let joined = beside.filter(|&(_, &stride)| unclaimed[row.wrapping_add_signed(stride)] & run != 0);
                stack.extend(joined.map(|(&side, _)| (first + side, run)));
            }
        }
        let mean = sum / component.volume;
        let spread = (squares / component.volume - mean * mean).max(Vec3A::ZERO).map(f32::sqrt);
        self.list.push(Component { centroid: seed.as_vec3a() + mean, spread, ..component });
    }
}
