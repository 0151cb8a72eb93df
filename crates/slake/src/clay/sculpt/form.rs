//! What one block's fill amounts to: which cells are solid, the lumps that they form, and where the skin lies.

use glam::{IVec3, Vec3A};

use super::grid::Grid;
use super::span::{Key, Span, center};

/// In cells. A form depends on the fill this far beyond its block.
pub(super) const HALO: i32 = 2;
/// The share of a cell that is blurred into each of its two neighbours along an axis.
const BLUR: f32 = 0.125;
/// In cells. The skin keeps this far from their centres, so that no triangle is without area.
const CLEARANCE: f32 = 0.02;

/// Solid cells of one block that are joined across faces.
#[derive(Clone, Copy)]
pub(super) struct Lump {
    /// In cells.
    pub volume: f32,
    /// One of its cells.
    pub seed: IVec3,
    pub span: Span,
    /// The mean of its cells' centres, and their standard deviation.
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

/// How far a cell's centre lies under a flat face, from its blurred fill. Taking the fill itself for that distance
/// would show as terraces.
fn depth(blurred: f32) -> f32 {
    let (excess, knee) = ((blurred - 0.5).abs(), 0.5 - BLUR);
    (if excess < knee { excess / (2.0 * knee) } else { 0.5 + (excess - knee) / BLUR }).copysign(blurred - 0.5)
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

impl Form {
    pub fn new(grid: &Grid, key: Key) -> Self {
        let (layout, block) = (grid.layout, grid.layout.block(key));
        let span = block.grown(layout.along(HALO));
        let level = blur(grid.fill(span), span, layout.axes);
        let mut form = Self { labels: vec![0; block.count()], ..Self::default() };
        let strides: Vec<isize> = layout.ways().iter().map(|&way| span.stride(way)).collect();
        block.cells().enumerate().for_each(|(index, cell)| {
            let here = span.index(cell);
            if level[here] <= 0.5 {
                return;
            }
            if form.labels[index] == 0 {
                form.flood(grid, key, cell, |cell| level[span.index(cell)] > 0.5);
            }
            let beside = |way: usize| strides.get(way).map_or(0.0, |&stride| level[here.wrapping_add_signed(stride)]);
            for way in (0..strides.len()).filter(|&way| beside(way) <= 0.5) {
                let (inner, outer) = (depth(level[here]), depth(beside(way)));
                let share = (inner / (inner - outer)).clamp(CLEARANCE, 1.0 - CLEARANCE);
                // Skin with normal n has |n| crossings per unit of area along each axis, so weights of |n| sum to 1.
                let mut slope = Vec3A::from([0, 2, 4].map(|way| (beside(way + 1) - beside(way)) / 2.0));
                slope[way / 2] = level[here] - beside(way);
                form.crossings.push(Crossing {
                    point: center(cell) + layout.ways()[way].as_vec3a() * share,
                    cell,
                    area: slope[way / 2] / slope.length(),
                    way: way as u8,
                    lump: form.labels[index] - 1,
                });
            }
        });
        form
    }

    /// Adds the lump that `seed` is in.
    fn flood(&mut self, grid: &Grid, key: Key, seed: IVec3, is_solid: impl Fn(IVec3) -> bool) {
        let (block, held, label) = (grid.layout.block(key), grid.held.get(&key), self.lumps.len() as u16 + 1);
        let (mut sum, mut squares, mut span, mut count, mut is_pinned) =
            (Vec3A::ZERO, Vec3A::ZERO, Span::of(seed), 0.0, false);
        let mut waiting = vec![seed];
        self.labels[block.index(seed)] = label;
        while let Some(cell) = waiting.pop() {
            let offset = (cell - seed).as_vec3a();
            (sum, squares, count) = (sum + offset, squares + offset * offset, count + 1.0);
            span = span.union(Span::of(cell));
            is_pinned |= held.is_some_and(|held| held[block.index(cell)]);
            for &way in grid.layout.ways() {
                let next = cell + way;
                if block.contains(next) && self.labels[block.index(next)] == 0 && is_solid(next) {
                    self.labels[block.index(next)] = label;
                    waiting.push(next);
                }
            }
        }
        let mean = sum / count;
        // A cell has a variance of its own, of a twelfth.
        let spread = (squares / count - mean * mean + 1.0 / 12.0).max(Vec3A::ZERO).map(f32::sqrt);
        self.lumps.push(Lump { volume: count, seed, span, middle: center(seed) + mean, spread, is_pinned });
    }
}
