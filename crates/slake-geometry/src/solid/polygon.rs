//! Flat polygons that must stay watertight: every corner is kept, however degenerate or tangled the outline is.

use glam::{DVec2, DVec3};

/// Orders directed sides into closed loops. `None` if some vertex is left more often than it is reached.
#[must_use]
pub fn loops<T: Copy>(sides: &mut [T], ends: impl Fn(&T) -> [u32; 2]) -> Option<Vec<Vec<T>>> {
    sides.sort_by_key(|side| ends(side));
    let (mut used, mut loops) = (vec![false; sides.len()], Vec::new());
    for first in 0..sides.len() {
        let (mut ring, mut side) = (Vec::with_capacity(sides.len() - first), first);
        while !std::mem::replace(&mut used[side], true) {
            ring.push(sides[side]);
            let reached = ends(&sides[side])[1];
            if reached != ends(&sides[first])[0] {
                let leaving = sides.partition_point(|side| ends(side)[0] < reached)..sides.len();
                side = leaving.take_while(|&next| ends(&sides[next])[0] == reached).find(|&next| !used[next])?;
            }
        }
        loops.extend((!ring.is_empty()).then_some(ring));
    }
    Some(loops)
}

/// The area of an outline, positive if it runs anticlockwise about the unit `normal`, and its centroid.
#[must_use]
pub fn area_and_centroid(mut outline: impl Iterator<Item = DVec3>, normal: DVec3) -> (f64, DVec3) {
    let first = outline.next().unwrap_or_default();
    let (mut area, mut moment, mut last, mut reach) = (0.0, DVec3::ZERO, DVec3::ZERO, 0.0_f64);
    for offset in outline.map(|corner| corner - first) {
        let part = last.cross(offset).dot(normal) / 2.0;
        (area, moment, last) = (area + part, moment + (last + offset) * (part / 3.0), offset);
        reach = reach.max(offset.length_squared());
    }
    // Parts that nearly cancel would throw the centroid far away.
    (area, first + Some(moment / area).filter(|shift| shift.length_squared() <= reach).unwrap_or_default())
}

/// Triangles, as indices into an `outline` that runs anticlockwise about the unit `normal`.
///
/// It clips ears (Meisters, "Polygons Have Ears", 1975). Where there is none, it clips the most convex corner.
#[must_use]
pub fn triangulate(outline: &[DVec3], normal: DVec3) -> Vec<[usize; 3]> {
    /// The sine of a turn below which a corner is straight.
    const STRAIGHT: f64 = 1e-7;
    let (across, up) = normal.any_orthonormal_pair();
    let flat: Vec<DVec2> = outline.iter().map(|point| DVec2::new(point.dot(across), point.dot(up))).collect();
    let turn = |[a, b, c]: [usize; 3]| {
        (flat[b] - flat[a]).normalize_or_zero().perp_dot((flat[c] - flat[b]).normalize_or_zero())
    };
    let (mut ring, mut triangles, mut cursor) = ((0..flat.len()).collect::<Vec<_>>(), Vec::new(), 0);
    while ring.len() > 2 {
        let corner = |at: usize| [ring.len() - 1, 0, 1].map(|shift| ring[(at + shift) % ring.len()]);
        let is_ear = |&at: &usize| {
            let [a, b, c] = corner(at);
            let blocks = |&p: &usize| {
                ![flat[a], flat[b], flat[c]].contains(&flat[p])
                    && [[c, a, p], [a, b, p], [b, c, p]].into_iter().all(|way| turn(way) > -STRAIGHT)
            };
            turn([a, b, c]) > STRAIGHT && !ring.iter().any(blocks)
        };
        let lap = (0..ring.len()).map(|step| (cursor + step) % ring.len());
        let most_convex = || lap.clone().max_by(|&a, &b| turn(corner(a)).total_cmp(&turn(corner(b))));
        let ear = lap.clone().find(is_ear).or_else(most_convex).unwrap_or(0);
        triangles.push(corner(ear));
        ring.remove(ear);
        // Skipping a corner avoids a fan of slivers.
        cursor = ear + 1;
    }
    triangles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notched_outline_with_straight_corners_is_covered_once() {
        let corners = [[0, 0], [1, 0], [2, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3], [0, 2]];
        let mut outline = corners.map(|[x, y]| DVec3::new(x.into(), y.into(), 0.0));
        for _ in 0..outline.len() {
            outline.rotate_left(1);
            let area = |corners: [usize; 3]| area_and_centroid(corners.map(|at| outline[at]).into_iter(), DVec3::Z).0;
            let areas: Vec<f64> = triangulate(&outline, DVec3::Z).into_iter().map(area).collect();
            assert!(areas.len() == 9 && areas.iter().all(|&area| area > 0.0), "{areas:?}");
            assert_eq!(areas.iter().sum::<f64>(), 7.0);
        }
    }
}
