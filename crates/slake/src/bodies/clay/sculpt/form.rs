//! What one block's fill amounts to: which cells are solid, the lumps that they form, and where the skin lies.

use glam::{IVec3, Vec3A};

use super::grid::Grid;
use super::span::{Key, Span, WAYS, center};

/// In cells. A form depends on the fill this far beyond its block.
pub(super) const HALO: i32 = 2;
/// The share of a cell that is blurred into each of its two neighbours along an axis.
const BLUR: f32 = 0.125;
/// In cells. Their centres count as at least this far from the skin, so that no triangle is without area.
const CLEARANCE: f32 = 0.015;

/// Solid cells of one block that are joined across faces.
#[derive(Clone, Copy)]
pub(super) struct Lump {
    /// In cells.
    pub volume: f32,
    /// One of its cells.
    pub seed: IVec3,
    pub span: Span,
    /// Its centroid, and the standard deviation about that.
    pub middle: Vec3A,
    pub spread: Vec3A,
    pub is_pinned: bool,
}

/// A point of the skin, between a solid cell and an empty one.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub point: Vec3A,
    /// The solid cell.
    pub cell: IVec3,
    /// Of the skin that it stands for, in cells.
    pub area: f32,
    /// Which of the `WAYS` leads to the empty cell.
    pub way: u8,
    pub lump: u16,
}

#[derive(Default)]
pub(super) struct Form {
    /// Each cell's lump, counted from 1; 0 if it is not solid.
    pub labels: Vec<u16>,
    pub lumps: Vec<Lump>,
    /// In the order of their cells, and then of their ways.
    pub crossings: Vec<Crossing>,
}

/// How far a cell's centre lies from a flat face, from its blurred fill. Taking the fill itself for that distance
/// would show as terraces.
fn depth(blurred: f32) -> f32 {
    let (excess, knee) = ((blurred - 0.5).abs(), 0.5 - BLUR);
    (if excess < knee { excess / (2.0 * knee) } else { 0.5 + (excess - knee) / BLUR }).max(CLEARANCE)
}

/// The result holds for all but the outermost cells of `span`.
fn blur(mut values: Vec<f32>, span: Span, axes: usize) -> Vec<f32> {
    let mut blurred = values.clone();
    for axis in 0..axes {
        let stride = span.stride(IVec3::AXES[axis]) as usize;
        let neighbors = values.iter().zip(&values[2 * stride..]);
        for ((out, own), (before, after)) in blurred[stride..].iter_mut().zip(&values[stride..]).zip(neighbors) {
            *out = (1.0 - 2.0 * BLUR) * own + BLUR * (before + after);
        }
        std::mem::swap(&mut values, &mut blurred);
    }
    values
}

/// The places of the bits that are set, from the lowest.
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(place)
    })
}

/// A block with its halo. A row of cells along X is one word, with a bit for each cell.
struct Rows {
    span: Span,
    block: Span,
    /// From a row to those beside it.
    strides: Vec<isize>,
}

impl Rows {
    fn of(&self, cell: IVec3) -> usize {
        let local = cell - self.span.low;
        (local.y + local.z * self.span.size().y) as usize
    }

    /// The bits of the block's own cells.
    fn inner(&self) -> u64 {
        ((1 << self.block.size().x) - 1) << HALO
    }
}

impl Form {
    pub fn new(grid: &Grid, key: Key) -> Self {
        let (layout, block) = (grid.layout, grid.layout.block(key));
        let span = block.grown(layout.along(HALO));
        let strides = layout.ways()[2..].iter().map(|way| (way.y + way.z * span.size().y) as isize).collect();
        let (rows, level) = (Rows { span, block, strides }, blur(grid.fill(span), span, layout.axes));
        let word = |row: &[f32]| row.iter().rev().fold(0, |word, &level| word << 1 | u64::from(level > 0.5));
        let solid: Vec<u64> = level.chunks(span.size().x as usize).map(word).collect();

        let mut form = Self { labels: vec![0; block.count()], ..Self::default() };
        let mut unclaimed = vec![0; solid.len()];
        block.rows().for_each(|first| unclaimed[rows.of(first)] = solid[rows.of(first)] & rows.inner());
        let strides = WAYS.map(|way| span.stride(way * layout.along(1)));
        for first in block.rows() {
            let (row, cell) = (rows.of(first), |bit: usize| first.with_x(span.low.x + bit as i32));
            while let Some(bit) = bits(unclaimed[row]).next() {
                form.flood(&rows, cell(bit), &mut unclaimed, grid.held.get(&key));
            }
            let beside = rows.strides.iter().map(|&stride| solid[row.wrapping_add_signed(stride)]);
            let buried = beside.fold(solid[row] << 1 & solid[row] >> 1, |buried, other| buried & other);
            for cell in bits(solid[row] & rows.inner() & !buried).map(cell) {
                let (here, lump) = (span.index(cell), form.labels[block.index(cell)] - 1);
                form.cross(cell, lump, level[here], strides.map(|stride| level[here.wrapping_add_signed(stride)]));
            }
        }
        form
    }

    /// Adds the crossings round a solid cell of some `level`, given the levels `beside` it.
    fn cross(&mut self, cell: IVec3, lump: u16, level: f32, beside: [f32; 6]) {
        for way in (0..WAYS.len()).filter(|&way| beside[way] <= 0.5) {
            let share = depth(level) / (depth(level) + depth(beside[way]));
            // Skin with normal n has |n| crossings per unit of area along each axis, so weights of |n| sum to 1.
            let mut slope = Vec3A::new(beside[1] - beside[0], beside[3] - beside[2], beside[5] - beside[4]) / 2.0;
            slope[way / 2] = level - beside[way];
            let (point, area) = (center(cell) + WAYS[way].as_vec3a() * share, slope[way / 2] / slope.length());
            self.crossings.push(Crossing { point, cell, area, way: way as u8, lump });
        }
    }

    /// Adds the lump that `seed` is in, one run of cells at a time.
    fn flood(&mut self, rows: &Rows, seed: IVec3, unclaimed: &mut [u64], held: Option<&Vec<bool>>) {
        let label = self.lumps.len() as u16 + 1;
        let mut lump = Lump {
            volume: 0.0,
            seed,
            span: Span::of(seed),
            middle: Vec3A::ZERO,
            spread: Vec3A::ZERO,
            is_pinned: false,
        };
        let (mut sum, mut squares) = (Vec3A::ZERO, Vec3A::ZERO);
        let mut waiting = vec![(seed, 1 << (seed.x - rows.span.low.x))];
        while let Some((in_row, touched)) = waiting.pop() {
            let row = rows.of(in_row);
            while let Some(bit) = bits(unclaimed[row] & touched).next() {
                let (below, above) =
                    ((unclaimed[row] << (63 - bit)).leading_ones() - 1, (unclaimed[row] >> bit).trailing_ones());
                let (start, length) = (bit as i32 - below as i32, (below + above) as i32);
                let (first, run) = (in_row.with_x(rows.span.low.x + start), ((1 << length) - 1) << start);
                unclaimed[row] &= !run;
                let cells = rows.block.index(first)..rows.block.index(first) + length as usize;
                lump.is_pinned |= held.is_some_and(|held| held[cells.clone()].contains(&true));
                self.labels[cells].fill(label);
                // The run is a box, whose variance along each axis is a twelfth of its side squared.
                let (size, count) = (IVec3::new(length, 1, 1), length as f32);
                let middle = (first - seed).as_vec3a() + size.as_vec3a() / 2.0;
                (sum, squares) =
                    (sum + middle * count, squares + (middle * middle + (size * size).as_vec3a() / 12.0) * count);
                (lump.volume, lump.span) =
                    (lump.volume + count, lump.span.union(Span { low: first, high: first + size }));
                let beside = WAYS[2..].iter().zip(&rows.strides);
                let joined = beside.filter(|&(_, &stride)| unclaimed[row.wrapping_add_signed(stride)] & run != 0);
                waiting.extend(joined.map(|(&way, _)| (first + way, run)));
            }
        }
        let mean = sum / lump.volume;
        let spread = (squares / lump.volume - mean * mean).max(Vec3A::ZERO).map(f32::sqrt);
        self.lumps.push(Lump { middle: seed.as_vec3a() + mean, spread, ..lump });
    }
}
