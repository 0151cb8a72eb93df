//! Joints are written in world space, so they are rewritten to stay on their body.

use super::{Draft, Placement, vector};
use crate::document::{Change, rounded};

/// Takes each joint along with its `body`, which goes from one placement to another. A joint does not follow its `to`
/// as well, or it would go twice as far once both had been moved.
pub fn carried(draft: &Draft, body: &str, [from, to]: [Placement; 2]) -> Vec<Change> {
    let (carry, mut changes) = (to.outward() * from.inward(), Vec::new());
    let joints = draft.listed("joint").zip(&draft.scene.joint);
    for (key, joint) in joints.filter(|(_, joint)| Some(&*joint.body) == draft.name_of(body)) {
        changes.push(Change::Set(format!("{key}.position"), rounded(carry.transform_point3(joint.position))));
        for key in ["hinge", "slider"].map(|kind| format!("{key}.kind.{kind}.axis")) {
            let axis = draft.written(&key).and_then(vector).filter(|_| from.turn != to.turn);
            changes.extend(axis.map(|axis| Change::Set(key, rounded(to.turn * from.turn.inverse() * axis))));
        }
    }
    changes
}
