//! Cholesky's method for a symmetric matrix in skyline storage, which is a band of varying width (Jennings 1966).
//!
//! Its sums have one fixed order on every machine, which general sparse solvers do not promise.

use crate::compute::{Kernel, Lanes};

/// This many entries of a column are worked on together, which the compiler turns into vectors.
const STRIP: usize = 16;

pub(super) struct Skyline {
    /// One past each column's last row. They never fall, so factoring fills in nothing beyond them.
    ends: Vec<usize>,
    /// Where each column's row 0 would lie in `values`.
    origins: Vec<usize>,
    /// Each column from its diagonal down, and then a strip of zeros. Once factored, diagonals are reciprocals.
    values: Vec<f64>,
}

/// The dot product over the length of `a`, in four sums side by side.
#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>(), [0.0; 4]);
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    a_rest.iter().zip(b_rest).fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, (a, b)| sum + a * b)
}

impl Skyline {
    /// `ends` has, for each column, one past the last row that will be added to.
    pub fn new(mut ends: Vec<usize>) -> Self {
        let (mut origins, mut length) = (Vec::new(), 0);
        for column in 0..ends.len() {
            ends[column] = ends[column].max(ends[column.saturating_sub(1)]).max(column + 1);
            origins.push(length - column);
            length += ends[column] - column + STRIP;
        }
        Self { ends, origins, values: vec![0.0; length] }
    }

    pub fn size(&self) -> usize {
        self.ends.len()
    }

    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds an element's matrix. `dofs` pairs each of its indices with a row of this matrix, in the order of the rows.
    #[inline]
    pub fn add(&mut self, dofs: &[(usize, usize)], entry: impl Fn(usize, usize) -> f64) {
        for (first, &(i, column)) in dofs.iter().enumerate() {
            let values = &mut self.values[self.origins[column]..];
            dofs[first..].iter().for_each(|&(j, row)| values[row] += entry(i, j));
        }
    }

    /// Replaces a right-hand side with the solution. The matrix must have been [factored](Factor).
    pub fn solve(&self, load: &mut [f64]) {
        let column = |index: usize| {
            let values = &self.values[self.origins[index]..];
            (values[index], &values[index + 1..self.ends[index]])
        };
        for index in 0..self.size() {
            let (reciprocal, below) = column(index);
            load[index] *= reciprocal;
            let known = load[index];
            load[index + 1..].iter_mut().zip(below).for_each(|(load, entry)| *load -= entry * known);
        }
        for index in (0..self.size()).rev() {
            let (reciprocal, below) = column(index);
            load[index] = (load[index] - dot(below, &load[index + 1..])) * reciprocal;
        }
    }
}

/// Factors a matrix in place, column by column.
pub(super) struct Factor<'a>(pub &'a mut Skyline);

impl Kernel for Factor<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, _: L) {
        let Skyline { ends, origins, values } = self.0;
        let mut oldest = 0;
        for column in 0..ends.len() {
            let (earlier, own) = values.split_at_mut(origins[column] + column);
            while ends[oldest] <= column {
                oldest += 1;
            }
            let mut first = oldest;
            for (row, strip) in (column..ends[column]).step_by(STRIP).zip(own.as_chunks_mut::<STRIP>().0) {
                while ends[first] <= row {
                    first += 1;
                }
                let mut sums = *strip;
                for &origin in &origins[first..column] {
                    let (factor, other) = (earlier[origin + column], &earlier[origin + row..][..STRIP]);
                    for lane in 0..STRIP {
                        sums[lane] -= factor * other[lane];
                    }
                }
                *strip = sums;
            }
            own[0] = own[0].max(1e-12).sqrt().recip();
            let reciprocal = own[0];
            own[1..ends[column] - column].iter_mut().for_each(|entry| *entry *= reciprocal);
        }
    }
}
