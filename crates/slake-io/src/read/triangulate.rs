//! Cuts a face of n corners into exactly n - 2 triangles that wind as it does.
//!
//! Most faces can be cut as a fan from their first corner. The others are flattened on to their plane and given to
//! `earcut`, which clips off one convex corner (an *ear*) after another. But `earcut` picks its own winding and skips
//! corners that add no area, so we keep only its diagonals and rebuild the triangles from those.

use earcut::Earcut;
use glam::DVec3;

/// The most corners that a concave face may have. Ear clipping takes quadratic time, or worse if edges cross.
const MAX_CONCAVE_CORNERS: usize = 10_000;
/// Concave faces up to this size are so quick to cut that a file may have any number.
const SMALL_FACE_CORNERS: usize = 100;
/// The most that the squared corner counts of a file's larger concave faces may sum to.
const MAX_WORK: usize = 2 * MAX_CONCAVE_CORNERS * MAX_CONCAVE_CORNERS;

/// Keeps its buffers from face to face, and counts the work done on one file.
#[derive(Default)]
pub(super) struct Triangulator {
    earcut: Earcut<f64>,
    ears: Vec<usize>,
    /// For each corner, the lowest corner that an edge or a diagonal joins it to.
    lowest_partner: Vec<usize>,
    /// The corners passed so far that no diagonal has cut off yet.
    uncut: Vec<usize>,
    work: usize,
}

impl Triangulator {
    /// Calls `emit` with each triangle, as indices into `corners`, of which there must be three or more.
    pub fn cut(&mut self, corners: &[DVec3], mut emit: impl FnMut([usize; 3])) -> Result<(), String> {
        let fan = || corners[1..].windows(2).map(|edge| (edge[0] - corners[0]).cross(edge[1] - corners[0]));
        let normal = fan().sum::<DVec3>().try_normalize();
        match normal.filter(|&normal| fan().any(|blade| blade.dot(normal) <= 0.0)) {
            Some(normal) => {
                self.charge(corners.len())?;
                self.find_diagonals(corners, normal);
                self.cut_along_diagonals(emit);
            }
            // Every blade of the fan faces forward, or the face has no area to get wrong.
            None => (2..corners.len()).for_each(|corner| emit([0, corner - 1, corner])),
        }
        Ok(())
    }

    fn charge(&mut self, corners: usize) -> Result<(), String> {
        if corners > MAX_CONCAVE_CORNERS {
            return Err(format!(
                "it is concave and has {corners} corners, over the limit of {MAX_CONCAVE_CORNERS}; export triangles"
            ));
        }
        self.work += if corners > SMALL_FACE_CORNERS { corners * corners } else { 0 };
        if self.work > MAX_WORK {
            return Err("the file is over the limit on large concave faces; export triangles".to_owned());
        }
        Ok(())
    }

    fn find_diagonals(&mut self, corners: &[DVec3], normal: DVec3) {
        // Dropping an axis, unlike turning the face, rounds nothing: corners in line stay in line.
        let dropped = normal.abs().max_position();
        let flat = corners.iter().map(|corner| [corner[(dropped + 1) % 3], corner[(dropped + 2) % 3]]);
        self.earcut.earcut(flat, &[], &mut self.ears);

        self.lowest_partner.clear();
        self.lowest_partner.extend((0..corners.len() - 1).map(|corner| corner.saturating_sub(1)).chain([0]));
        for &[a, b, c] in self.ears.as_chunks().0 {
            for corner in [a, b, c] {
                self.lowest_partner[corner] = self.lowest_partner[corner].min(a.min(b).min(c));
            }
        }
    }

    /// Walks round the face. Each corner cuts off, a triangle at a time, what lies between it and its lowest partner.
    /// All but the first and last corners are cut off once, so there are n - 2 triangles whatever the diagonals.
    fn cut_along_diagonals(&mut self, mut emit: impl FnMut([usize; 3])) {
        self.uncut.clear();
        for (corner, &partner) in self.lowest_partner.iter().enumerate() {
            while let [.., before, between] = self.uncut[..]
                && between > partner
            {
                emit([before, between, corner]);
                self.uncut.pop();
            }
            self.uncut.push(corner);
        }
    }
}
