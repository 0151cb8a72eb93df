//! Removes triangles that have no area, or that repeat another.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::adjacency::Buckets;
use crate::parallel;
use crate::select::Selection;

/// A triangle lower than this share of its longest side is flat: single precision cannot tell which way it faces.
const FLAT_SHARE: f64 = 1e-5;

/// Drops triangles that use a vertex twice. Their neighbours already meet. Returns how many went.
pub(super) fn drop_collapsed(faces: &mut Selection) -> usize {
    let keep: Vec<bool> = faces.triangles.iter().map(|&[a, b, c]| a != b && b != c && c != a).collect();
    faces.retain(&keep)
}

/// Keeps the first of all triangles on the same three vertices, in either winding. Returns how many went.
pub(super) fn drop_duplicates(faces: &mut Selection, vertices: usize) -> usize {
    let sorted = |triangle: u32| {
        let mut corners = faces.triangles[triangle as usize];
        corners.sort_unstable();
        corners
    };
    let by_lowest = Buckets::new(vertices, (0..faces.triangles.len() as u32).map(|triangle| sorted(triangle)[0]));
    let keep: Vec<AtomicBool> = faces.triangles.iter().map(|_| true.into()).collect();
    parallel::for_ranges(vertices, |vertices| {
        let mut around = Vec::new();
        for vertex in vertices {
            around.clear();
            around.extend(by_lowest.get(vertex as u32).iter().map(|&triangle| (sorted(triangle), triangle)));
            around.sort_unstable();
            let repeats = around.windows(2).filter(|pair| pair[0].0 == pair[1].0);
            repeats.for_each(|pair| keep[pair[1].1 as usize].store(false, Relaxed));
        }
    });
    faces.retain(&Vec::from_iter(keep.into_iter().map(AtomicBool::into_inner)))
}

/// Removes triangles whose corners lie on one line, and returns how many.
///
/// Such a triangle stitches a T-junction, so dropping it would open a slit. Instead, the face across its longest
/// side is split at its middle corner.
pub(super) fn dissolve_flat(faces: &mut Selection, positions: &[DVec3], tolerance: f64) -> usize {
    let point = |vertex: u32| positions[vertex as usize];
    let edge = |a: u32, b: u32| (a.min(b), a.max(b));
    let longest_side_if_flat = |triangle: [u32; 3]| {
        let sides = [0, 1, 2].map(|k| point(triangle[(k + 1) % 3]) - point(triangle[k]));
        let k = (0..3).max_by(|&i, &j| sides[i].length_squared().total_cmp(&sides[j].length_squared())).unwrap_or(0);
        let length = sides[k].length();
        (sides[0].cross(sides[1]).length() <= length * tolerance.max(FLAT_SHARE * length)).then_some(k)
    };

    let mut middles = FxHashMap::default();
    let keep = parallel::map(faces.triangles.len(), |face| longest_side_if_flat(faces.triangles[face]).is_none());
    for (&triangle, _) in faces.triangles.iter().zip(&keep).filter(|(_, keep)| !**keep) {
        let middle = |k: usize| (edge(triangle[k], triangle[(k + 1) % 3]), triangle[(k + 2) % 3]);
        middles.extend(longest_side_if_flat(triangle).map(middle));
    }
    let removed = faces.retain(&keep);

    // Each middle is used once, so this ends. Both halves are looked at again: flat triangles come in rows.
    let mut pending: Vec<usize> = if middles.is_empty() { Vec::new() } else { (0..faces.triangles.len()).collect() };
    while let Some(face) = pending.pop() {
        let triangle = faces.triangles[face];
        for k in 0..3 {
            let (a, b, apex) = (triangle[k], triangle[(k + 1) % 3], triangle[(k + 2) % 3]);
            let Some(middle) = middles.remove(&edge(a, b)) else { continue };
            if [a, b].into_iter().all(|end| longest_side_if_flat([end, middle, apex]).is_none()) {
                let share = point(a).distance(point(middle)) / point(a).distance(point(b));
                pending.extend([face, faces.split(face, k, middle, share as f32)]);
                break;
            }
        }
    }
    removed
}
