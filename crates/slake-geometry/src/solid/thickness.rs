//! Finds walls that are thinner than a given length, by walking inward from points spread over the skin.

use super::winding::Winding;
use crate::Mesh;

/// How many points of the skin are tried.
const PROBES: f64 = 500.0;
/// The walk takes this many steps, and then halves the last one as often.
const STEPS: u32 = 8;

/// The part of a solid that is thinner than was asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThinWalls {
    /// Of the skin's area, from 0 to 1.
    pub share: f64,
    /// Three quarters of that part are at least this thick, in the mesh's unit.
    pub thickness: f64,
}

/// The walls of a closed `mesh` that are thinner than `limit`, if any are found.
#[must_use]
pub fn thin_walls(mesh: &Mesh, winding: &Winding, limit: f64) -> Option<ThinWalls> {
    let (spacing, mut owed, mut found) = (mesh.area() / PROBES, 0.5, Vec::new());
    for [a, b, c] in (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)) {
        let outward = (b - a).cross(c - a) / 2.0;
        owed += outward.length() / spacing;
        if owed < 1.0 {
            continue;
        }
        let is_inside = |depth: f64| winding.contains((a + b + c) / 3.0 - outward.normalize() * depth);
        let step = limit / f64::from(STEPS);
        if let Some(mut outside) = (1..=STEPS).map(|count| step * f64::from(count)).find(|&depth| !is_inside(depth)) {
            let mut inside = outside - step;
            for _ in 0..STEPS {
                let middle = inside.midpoint(outside);
                *(if is_inside(middle) { &mut inside } else { &mut outside }) = middle;
            }
            found.extend(std::iter::repeat_n(outside, owed as usize));
        }
        owed = owed.fract();
    }
    found.sort_by(f64::total_cmp);
    found.get(found.len() / 4).map(|&thickness| ThinWalls { share: found.len() as f64 / PROBES, thickness })
}
