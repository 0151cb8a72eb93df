//! Finds vertices that lie at the same place, through a hash grid.

use glam::{DVec3, IVec3, Vec3};
use rustc_hash::FxHashMap;

/// A cell's side, in tolerances. Wide cells mean that most vertices need look in one cell only.
const CELL: f64 = 32.0;

/// For each used vertex, the lowest one within `tolerance` of it that is not itself welded away.
pub(super) fn representatives(positions: &[DVec3], used: &[bool], low: DVec3, tolerance: f64) -> Vec<u32> {
    // Flat meshes lie on their bounding box, so the grid is shifted to keep them off the cells' borders.
    let per_cell = 1.0 / (CELL * tolerance).max(f64::MIN_POSITIVE);
    let cell = |point: DVec3| ((point - low) * per_cell + 0.5).as_ivec3();
    let mut latest_in_cell = FxHashMap::<IVec3, u32>::default();
    let mut earlier_in_cell = vec![None; positions.len()];
    let mut representatives: Vec<u32> = (0..positions.len() as u32).collect();

    for (vertex, &point) in positions.iter().enumerate().filter(|&(vertex, _)| used[vertex]) {
        let (from, to) = (cell(point - tolerance), cell(point + tolerance));
        let cells = (from.x..=to.x)
            .flat_map(|x| (from.y..=to.y).flat_map(move |y| (from.z..=to.z).map(move |z| IVec3::new(x, y, z))));
        let residents =
            |cell| std::iter::successors(latest_in_cell.get(&cell).copied(), |&v| earlier_in_cell[v as usize]);
        let close = |&other: &u32| positions[other as usize].distance_squared(point) <= tolerance * tolerance;
        match cells.flat_map(residents).filter(close).min() {
            Some(representative) => representatives[vertex] = representative,
            None => earlier_in_cell[vertex] = latest_in_cell.insert(cell(point), vertex as u32),
        }
    }
    representatives
}

/// Where welded vertices differ in colour, sets their stand-in halfway between the extremes, and returns how many
/// that was. Keeping the first vertex's colour would favour one side of a painted edge.
pub(super) fn blend_colors(input: &[Vec3], stand_in: &[Option<u32>], colors: &mut [Vec3]) -> usize {
    let mut ranges: Vec<[Vec3; 2]> = colors.iter().map(|&color| [color; 2]).collect();
    for (&color, vertex) in input.iter().zip(stand_in).filter_map(|(color, vertex)| Some((color, (*vertex)? as usize)))
    {
        ranges[vertex] = [ranges[vertex][0].min(color), ranges[vertex][1].max(color)];
    }
    colors.iter_mut().zip(&ranges).for_each(|(color, [least, most])| *color = least.midpoint(*most));
    ranges.iter().filter(|[least, most]| least != most).count()
}
