//! The index arithmetic of the grid: boxes of cells, and the cubic blocks that space is cut into. Flat clay is a single
//! layer of cells at z = 0, and [`Layout`] is all that tells it from solid clay.

use std::ops::Range;

use glam::{IVec3, Vec3A};
use serde::{Deserialize, Serialize};

/// A block's position, counted in blocks.
pub(crate) type BlockKey = [i32; 3];

/// The six directions out of a cell: down and up each axis in turn. Flat clay has the first four.
pub(super) const DIRECTIONS: [IVec3; 6] = [IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z];

pub(super) fn center(cell: IVec3) -> Vec3A {
    cell.as_vec3a() + 0.5
}

/// The corner of a unit cube that has this number, which has one bit for each axis.
pub(super) fn corner(number: usize) -> IVec3 {
    (IVec3::splat(number as i32) >> IVec3::new(0, 1, 2)) & 1
}

/// The cells from `low` up to, but not including, `high`. Arrays over a box run along X first.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CellBox {
    pub low: IVec3,
    pub high: IVec3,
}

impl CellBox {
    pub fn of(cell: IVec3) -> Self {
        Self { low: cell, high: cell + 1 }
    }

    pub fn size(self) -> IVec3 {
        (self.high - self.low).max(IVec3::ZERO)
    }

    pub fn count(self) -> usize {
        self.size().as_usizevec3().element_product()
    }

    pub fn contains(self, cell: IVec3) -> bool {
        cell.cmpge(self.low).all() && cell.cmplt(self.high).all()
    }

    pub fn grown(self, by: IVec3) -> Self {
        Self { low: self.low - by, high: self.high + by }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// What a move by `step` adds to an index.
    #[inline]
    pub fn stride(self, step: IVec3) -> isize {
        let size = self.high - self.low;
        (step.x + size.x * (step.y + size.y * step.z)) as isize
    }

    #[inline]
    pub fn index(self, cell: IVec3) -> usize {
        self.stride(cell - self.low) as usize
    }

    pub fn cell(self, index: usize) -> IVec3 {
        let (index, size) = (index as i32, self.size());
        self.low + IVec3::new(index % size.x, index / size.x % size.y, index / (size.x * size.y))
    }

    /// The first cell of each row along X.
    pub fn rows(self) -> impl Iterator<Item = IVec3> + Clone {
        let Self { low, high } = if self.count() == 0 { Self { high: self.low, ..self } } else { self };
        (low.z..high.z).flat_map(move |z| (low.y..high.y).map(move |y| IVec3::new(low.x, y, z)))
    }

    pub fn cells(self) -> impl Iterator<Item = IVec3> + Clone {
        self.rows().flat_map(move |first| (first.x..self.high.x).map(move |x| first.with_x(x)))
    }

    /// For each row that two boxes share, its indices in this one and in the other.
    pub fn shared_rows(self, other: Self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let shared = self.intersection(other);
        let length = shared.size().x as usize;
        let row = move |start: usize| start..start + length;
        shared.rows().map(move |first| (row(self.index(first)), row(other.index(first))))
    }
}

/// The number of axes that the clay has, and the size of a block.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// 2 or 3.
    pub axes: usize,
    /// The side of a block, in cells. It is at most `MAX_SIDE`.
    pub side: i32,
}

impl Layout {
    /// A row of a block and its halo has to fit the bits of one word.
    pub const MAX_SIDE: i32 = 60;

    /// This many `cells` along each axis that there is, and 0 along any other.
    pub fn along(self, cells: i32) -> IVec3 {
        IVec3::new(cells, cells, if self.axes == 3 { cells } else { 0 })
    }

    pub fn corners(self) -> usize {
        1 << self.axes
    }

    pub fn directions(self) -> &'static [IVec3] {
        &DIRECTIONS[..2 * self.axes]
    }

    /// What a move in each direction adds to an index into a `region`.
    pub fn strides(self, region: CellBox) -> Vec<isize> {
        self.directions().iter().map(|&direction| region.stride(direction)).collect()
    }

    /// The steps to a cell's neighbours across faces, edges and corners, and to itself.
    pub fn neighborhood(self) -> CellBox {
        CellBox::of(IVec3::ZERO).grown(self.along(1))
    }

    fn extent(self) -> IVec3 {
        self.along(self.side).max(IVec3::ONE)
    }

    pub fn block(self, key: BlockKey) -> CellBox {
        let low = IVec3::from(key) * self.extent();
        CellBox { low, high: low + self.extent() }
    }

    /// The blocks that a box reaches into.
    pub fn keys(self, region: CellBox) -> impl Iterator<Item = BlockKey> {
        let [low, last] = [region.low, region.high - 1].map(|cell| cell.div_euclid(self.extent()));
        CellBox { low, high: last + 1 }.cells().map(BlockKey::from)
    }

    /// Copies a box of cells out of sparse blocks. Where there is no block, the copy has the default value.
    pub fn gather<'a, T: Copy + Default + 'a>(
        self,
        region: CellBox,
        of: impl Fn(BlockKey) -> Option<&'a [T]>,
    ) -> Vec<T> {
        let mut dense = vec![T::default(); region.count()];
        for (key, values) in self.keys(region).filter_map(|key| Some((key, of(key)?))) {
            region.shared_rows(self.block(key)).for_each(|(to, from)| dense[to].copy_from_slice(&values[from]));
        }
        dense
    }
}
