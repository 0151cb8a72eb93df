//! The parts of an animated collider that reach into clay, such as a character's feet.
//!
//! Clay gives way only to rigid shapes. So each connected part of the collider near the clay is sampled as it stands when
//! the frame ends, and comes there by the rigid motion that best fits its vertices. Its print then has the true shape in
//! every frame, however the skin bends.

use glam::{DQuat, DVec3};
use slake_geometry::solid::Sets;
use slake_geometry::{Mesh, bounds};

use super::sdf::Sdf;
use crate::colliders::PlacedCollider;
use crate::compute::{ThreadPool, best_motion};
use crate::scene::Pose;

/// In cells: a part counts once it is so near to the box round the clay.
const NEAR: f64 = 2.0;
/// In cells: so much more of it is sampled, since the clay that it displaces rises round it.
const MARGIN: f64 = 8.0;

pub(super) struct Limb {
    pub sdf: Sdf,
    /// As the frame begins and ends.
    poses: [Pose; 2],
}

impl Limb {
    /// After a `share` of the frame.
    pub fn pose(&self, share: f64) -> Pose {
        let [from, to] = self.poses;
        let turn = DQuat::from_mat3(&from.matrix3).slerp(DQuat::from_mat3(&to.matrix3), share);
        Pose::from_rotation_translation(turn, from.translation.lerp(to.translation, share))
    }
}

/// Those of a `collider`, in a frame between two `times` in s. The clay lies between the corners `low` and `high`, and has
/// cells of some `width`, all in m.
pub(super) fn limbs(
    collider: &PlacedCollider,
    times: [f64; 2],
    (low, high): (DVec3, DVec3),
    width: f64,
    pool: &mut ThreadPool,
) -> Vec<Limb> {
    let (places @ [before, after], triangles) = (&times.map(|time| collider.places(time)), collider.mesh().triangles);
    let reaches = |corners: &[u32; 3], cells: f64| {
        let (from, to) = bounds(places.iter().flat_map(|places| corners.map(|it| places[it as usize])));
        from.cmple(high + cells * width).all() && to.cmpge(low - cells * width).all()
    };
    let (near, mut sets) = (Vec::from_iter(triangles.iter().filter(|it| reaches(it, MARGIN))), Sets::new(after.len()));
    near.iter().for_each(|&&[a, b, c]| _ = (sets.join(a, b), sets.join(a, c)));
    let labels = sets.into_labels().0;
    let parts = near.iter().filter(|it| reaches(it, NEAR)).map(|it| labels[it[0] as usize]);
    let limb = |part: u32| {
        let own =
            |places: &[DVec3]| Vec::from_iter(places.iter().zip(&labels).filter(|it| *it.1 == part).map(|it| *it.0));
        let (before, now) = (own(before), own(after));
        let travel = before.iter().zip(&now).map(|(from, to)| from.distance(*to)).fold(0.0, f64::max);
        let (margin, (from, to)) = (MARGIN * width + travel, bounds(now.iter().copied()));
        // Its skin may be one flat sole, with the solid behind that.
        let (from, to) = ((from - NEAR * width).max(low - margin), (to + NEAR * width).min(high + margin));
        let (middle, half) = (from.midpoint(to), (to - from).abs() / 2.0);
        let mesh = Mesh::new(after.iter().map(|place| place - middle).collect(), triangles.to_vec());
        let end = Pose::from_translation(middle);
        let start = if travel > 0.0 { best_motion(&now, &before) * end } else { end };
        Limb { sdf: Sdf::sampled_between(&mesh, (-half, half), width, pool), poses: [start, end] }
    };
    std::collections::BTreeSet::from_iter(parts).into_iter().map(limb).collect()
}
