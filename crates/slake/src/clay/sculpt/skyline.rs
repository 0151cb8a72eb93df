//! Cholesky's method for a symmetric matrix whose rows are zero until near the diagonal (Jennings 1966).
//!
//! Its sums have one fixed order on every machine, which general sparse solvers do not promise.

use crate::compute::{Kernel, Lanes};

pub(super) struct Skyline {
    /// Each row's first column.
    firsts: Vec<usize>,
    /// Where each row starts in `values`, and where the last one ends.
    starts: Vec<usize>,
    /// Each row up to its diagonal. Once factored, the diagonal holds reciprocals.
    values: Vec<f64>,
}

/// Eight sums side by side, which the compiler turns into vectors.
#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>(), [0.0; 8]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let mut sum = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}

impl Skyline {
    pub fn new(firsts: Vec<usize>) -> Self {
        let mut starts = vec![0];
        firsts.iter().enumerate().for_each(|(row, first)| starts.push(starts[row] + row + 1 - first));
        Self { values: vec![0.0; starts[firsts.len()]], firsts, starts }
    }

    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds `entry(i, j)` at row `places[i]` and column `places[j]`, for those that have a place.
    #[inline]
    pub fn add(&mut self, places: &[Option<usize>], entry: impl Fn(usize, usize) -> f64) {
        for (i, row) in places.iter().enumerate().filter_map(|(i, row)| Some((i, (*row)?))) {
            for (j, column) in places.iter().enumerate().filter_map(|(j, it)| Some((j, it.filter(|&it| it <= row)?))) {
                self.values[self.starts[row] + column - self.firsts[row]] += entry(i, j);
            }
        }
    }

    /// Turns a load into the answer to it. The matrix has been [factored](Factor).
    pub fn solve(&self, load: &mut [f64]) {
        let row = |row: usize| self.values[self.starts[row]..self.starts[row + 1]].split_last().expect("a diagonal");
        for (index, &first) in self.firsts.iter().enumerate() {
            let (reciprocal, left) = row(index);
            load[index] = (load[index] - dot(left, &load[first..])) * reciprocal;
        }
        for (index, &first) in self.firsts.iter().enumerate().rev() {
            let (reciprocal, left) = row(index);
            load[index] *= reciprocal;
            let known = load[index];
            load[first..].iter_mut().zip(left).for_each(|(load, entry)| *load -= entry * known);
        }
    }
}

/// Factors a matrix in place.
pub(super) struct Factor<'a>(pub &'a mut Skyline);

impl Kernel for Factor<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, _: L) {
        let Skyline { firsts, starts, values } = self.0;
        for (index, &first) in firsts.iter().enumerate() {
            let (above, row) = values[..starts[index + 1]].split_at_mut(starts[index]);
            for column in first..index {
                let (other, shared) = (&above[starts[column]..starts[column + 1]], first.max(firsts[column]));
                let known = dot(&row[shared - first..column - first], &other[shared - firsts[column]..]);
                row[column - first] = (row[column - first] - known) * other[other.len() - 1];
            }
            let (diagonal, left) = row.split_last_mut().expect("a diagonal");
            *diagonal = (*diagonal - dot(left, left)).max(1e-12).sqrt().recip();
        }
    }
}
