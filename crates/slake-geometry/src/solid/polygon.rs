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

/// Triangles that cover all within some flat `outlines`, as indices that count through their corners. Outlines run
/// anticlockwise about the unit `normal`, and those of holes clockwise. None crosses another.
///
/// This is for drawing, and is not watertight: it may skip a straight corner, and ignores a hole in no outline.
#[must_use]
pub fn fill(outlines: &[Vec<DVec3>], normal: DVec3) -> Vec<[usize; 3]> {
    let (across, up) = normal.any_orthonormal_pair();
    let (mut flat, mut rings) = (Vec::new(), Vec::new());
    for outline in outlines {
        rings.push((flat.len()..flat.len() + outline.len(), area_and_centroid(outline.iter().copied(), normal).0));
        flat.extend(
            outline.iter().map(|&point| point - outlines[0][0]).map(|it| DVec2::new(it.dot(across), it.dot(up))),
        );
    }
    let surrounds = |ring: &[DVec2], point: DVec2| {
        let sides = ring.iter().zip(ring.iter().cycle().skip(1)).filter(|(a, b)| (a.y > point.y) != (b.y > point.y));
        sides.filter(|&(&a, &b)| a.lerp(b, (point.y - a.y) / (b.y - a.y)).x > point.x).count() % 2 == 1
    };
    // Each is an outline, and then its holes. The smallest come first, so that a hole goes to the nearest.
    rings.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut shapes: Vec<_> = rings.iter().filter(|it| it.1 > 0.0).map(|it| vec![it.0.clone()]).collect();
    for (hole, _) in rings.iter().filter(|it| it.1 < 0.0) {
        let owner = shapes.iter_mut().find(|shape| surrounds(&flat[shape[0].clone()], flat[hole.start]));
        owner.into_iter().for_each(|shape| shape.push(hole.clone()));
    }
    let (mut earcut, mut found, mut triangles) = (earcut::Earcut::new(), Vec::new(), Vec::new());
    for shape in shapes {
        let (mut corners, mut holes) = (Vec::new(), Vec::new());
        for ring in shape {
            holes.extend((!corners.is_empty()).then_some(corners.len()));
            corners.extend(ring);
        }
        earcut.earcut(corners.iter().map(|&corner| flat[corner].to_array()), &holes, &mut found);
        triangles.extend(found.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|at| corners[at])));
    }
    triangles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outlines_within_holes_within_outlines_are_filled_facing_their_normal() {
        for normal in [DVec3::Z, DVec3::NEG_Y, DVec3::ONE.normalize()] {
            let (x, y) = normal.any_orthonormal_pair();
            let square = |side: f64, turn: f64| {
                let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
                corners.map(|[a, b]| (x * a + y * b * turn) * side / 2.0).to_vec()
            };
            let outlines = [square(1.0, -1.0), square(4.0, 1.0), square(2.0, 1.0), square(3.0, -1.0)];
            let corners = outlines.concat();
            let area = |triangle: [usize; 3]| area_and_centroid(triangle.map(|at| corners[at]).into_iter(), normal).0;
            let areas: Vec<f64> = fill(&outlines, normal).into_iter().map(area).collect();
            assert!(
                areas.iter().all(|&area| area > -1e-12) && (areas.iter().sum::<f64>() - 10.0).abs() < 1e-9,
                "{areas:?}"
            );
        }
    }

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
