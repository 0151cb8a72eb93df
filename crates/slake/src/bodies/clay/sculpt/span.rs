//! Boxes of cells, and the blocks that space is cut into. Flat clay is a single layer of cells, at z = 0.

use std::ops::Range;

use glam::{IVec3, Vec3A};

/// A block's place, counted in blocks.
pub(super) type Key = [i32; 3];

/// The six ways out of a cell: down and up each axis in turn. Flat clay has the first four.
pub(super) const WAYS: [IVec3; 6] = [IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z];

pub(super) fn center(cell: IVec3) -> Vec3A {
    cell.as_vec3a() + 0.5
}

/// The corner of a unit cube that has this number: one bit for each axis.
pub(super) fn corner(number: usize) -> IVec3 {
    (IVec3::splat(number as i32) >> IVec3::new(0, 1, 2)) & 1
}

/// The cells from `low` up to, but not including, `high`. Arrays over a span run along X first.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Span {
    pub low: IVec3,
    pub high: IVec3,
}

impl Span {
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

    pub fn overlap(self, other: Self) -> Self {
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

    /// Each row that two spans share: its indices in this one, and in the other.
    pub fn shared_rows(self, other: Self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let shared = self.overlap(other);
        let size = if shared.count() == 0 { IVec3::ZERO } else { shared.size() }.as_usizevec3();
        let walk = |span: Self| [shared.low - span.low, IVec3::Y, IVec3::Z].map(|step| span.stride(step) as usize);
        let (own, others) = (walk(self), walk(other));
        let row =
            move |[first, up, back]: [usize; 3], y, z| first + y * up + z * back..first + y * up + z * back + size.x;
        (0..size.z).flat_map(move |z| (0..size.y).map(move |y| (row(own, y, z), row(others, y, z))))
    }
}

/// All that differs between flat clay and solid clay, and the size of a block.
#[derive(Clone, Copy)]
pub(in crate::bodies::clay) struct Layout {
    /// 2 or 3.
    pub axes: usize,
    /// Of a block, in cells. At most `MAX_SIDE`.
    pub side: i32,
}

impl Layout {
    /// A row of a block and its halo has to fit the bits of one word.
    pub const MAX_SIDE: i32 = 60;

    /// So many `cells` along each axis that there is.
    pub(super) fn along(self, cells: i32) -> IVec3 {
        IVec3::new(cells, cells, if self.axes == 3 { cells } else { 0 })
    }

    pub(super) fn corners(self) -> usize {
        1 << self.axes
    }

    pub(super) fn ways(self) -> &'static [IVec3] {
        &WAYS[..2 * self.axes]
    }

    /// The steps to a cell's neighbours across faces, edges and corners, and to itself.
    pub(super) fn neighborhood(self) -> Span {
        Span::of(IVec3::ZERO).grown(self.along(1))
    }

    pub(super) fn extent(self) -> IVec3 {
        self.along(self.side).max(IVec3::ONE)
    }

    pub(super) fn block(self, key: Key) -> Span {
        let low = IVec3::from(key) * self.extent();
        Span { low, high: low + self.extent() }
    }

    pub(super) fn key(self, cell: IVec3) -> Key {
        cell.div_euclid(self.extent()).into()
    }

    /// The blocks that a span reaches into.
    pub(super) fn keys(self, span: Span) -> impl Iterator<Item = Key> {
        Span { low: self.key(span.low).into(), high: IVec3::from(self.key(span.high - 1)) + 1 }.cells().map(Key::from)
    }

    /// Copies a span out of sparse blocks. Where there is none, it has the default.
    pub(super) fn gather<'a, T: Copy + Default + 'a>(self, span: Span, of: impl Fn(Key) -> Option<&'a [T]>) -> Vec<T> {
        let mut dense = vec![T::default(); span.count()];
        for (key, values) in self.keys(span).filter_map(|key| Some((key, of(key)?))) {
            span.shared_rows(self.block(key)).for_each(|(to, from)| dense[to].copy_from_slice(&values[from]));
        }
        dense
    }
}
