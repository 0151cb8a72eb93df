//! Winds neighbouring triangles alike, by a flood fill across the edges that have two faces.

use crate::adjacency::ends;
use crate::select::Selection;

/// Turns over the minority of each connected part, and returns how many that was. `rings` is stale afterwards.
pub(super) fn orient_consistently(faces: &mut Selection, rings: &[u32]) -> usize {
    let mut against_seed: Vec<Option<bool>> = vec![None; faces.triangles.len()];
    let (mut part, mut backward) = (Vec::new(), Vec::new());
    for seed in 0..faces.triangles.len() {
        if against_seed[seed].is_some() {
            continue;
        }
        against_seed[seed] = Some(false);
        part.clear();
        part.push((seed, false));
        let mut visited = 0;
        while let Some(&(triangle, against)) = part.get(visited) {
            visited += 1;
            for side in 3 * triangle as u32..3 * triangle as u32 + 3 {
                let mate = rings[side as usize];
                let neighbour = mate as usize / 3;
                if rings[mate as usize] == side && against_seed[neighbour].is_none() {
                    // Faces that wind alike run through their shared edge in opposite directions.
                    let against = against ^ (ends(&faces.triangles, side) == ends(&faces.triangles, mate));
                    against_seed[neighbour] = Some(against);
                    part.push((neighbour, against));
                }
            }
        }
        let minority = 2 * part.iter().filter(|member| member.1).count() <= part.len();
        backward.extend(part.iter().filter(|member| member.1 == minority).map(|member| member.0));
    }
    backward.iter().for_each(|&triangle| faces.flip(triangle));
    backward.len()
}
