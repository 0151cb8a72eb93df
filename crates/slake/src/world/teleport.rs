//! What goes along with a collider that teleports.
//!
//! A body whose pins follow the collider is worn, and one that other pins or hands hold is not. A loose body is worn if it
//! touches the collider, or something that is worn, and most of it is nearer to those than to anything that stays. So a
//! dress goes along even if its hem is on the floor, and a rug under the feet does not.

use glam::DVec3;
use slake_geometry::TriangleTree;

use super::World;
use crate::dynamics::BodySlot;
use crate::scene::Pose;

/// In m, beyond its own radius: a body that is this near to something touches it.
const TOUCHING: f64 = 0.02;
/// So many of its vertices say what a body is nearest to.
const VOTERS: usize = 256;

/// A collider or a body as it lies now, and the teleport that it takes part in.
struct Obstacle {
    /// From a point to it, in m.
    distance: Box<dyn Fn(DVec3) -> f64>,
    teleport: Option<Pose>,
}

impl Obstacle {
    fn of_mesh(positions: &[DVec3], triangles: &[[u32; 3]], teleport: Option<Pose>) -> Self {
        let tree = TriangleTree::new(positions, triangles);
        Self { distance: Box::new(move |point| tree.nearest(point).map_or(f64::INFINITY, |it| it.distance)), teleport }
    }
}

/// What a body does while a collider teleports.
#[derive(Clone, Copy)]
enum Verdict {
    Stays,
    Goes(Pose),
}

impl Verdict {
    fn teleport(self) -> Option<Pose> {
        if let Self::Goes(motion) = self { Some(motion) } else { None }
    }
}

/// That on a loose body, which has these `places` and this `radius`, in m. It has none until it touches what most of it is
/// nearest to.
fn judge_loose(obstacles: &[Obstacle], places: &[DVec3], radius: f64) -> Option<Verdict> {
    let is_nearest_leaving = |place: &&DVec3| {
        let distances = obstacles.iter().map(|it| ((it.distance)(**place), it.teleport.is_some()));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).is_some_and(|it| it.1)
    };
    let voters = places.iter().step_by(places.len().div_ceil(VOTERS).max(1));
    let leaves = 2 * voters.clone().filter(is_nearest_leaving).count() > voters.len();
    let is_touched = |obstacle: &&Obstacle| places.iter().any(|&place| (obstacle.distance)(place) < radius + TOUCHING);
    let touched = obstacles.iter().filter(|it| it.teleport.is_some() == leaves).find(is_touched)?;
    Some(touched.teleport.map_or(Verdict::Stays, Verdict::Goes))
}

impl World {
    /// Call as a frame begins.
    pub(super) fn teleport_what_is_worn(&mut self) {
        let times = self.span().times();
        if self.colliders.iter().all(|collider| collider.teleport(times).is_none()) {
            return;
        }
        self.place_colliders();
        self.carry_what_is_worn(&Vec::from_iter(self.colliders.iter().map(|collider| collider.teleport(times))));
        self.hold_liquid();
    }

    /// Lets the bodies go along with the `teleports` that the colliders are about to make.
    pub(super) fn carry_what_is_worn(&mut self, teleports: &[Option<Pose>]) {
        let teleports = self.teleports_of_bodies(teleports);
        for (slot, teleport) in self.bodies.iter_mut().zip(teleports) {
            teleport.into_iter().for_each(|motion| slot.teleport(motion));
            // Anything may be in the way at the new place.
            slot.cache.is_unchecked = true;
        }
    }

    /// The rigid motion of each body that is worn.
    fn teleports_of_bodies(&self, teleports: &[Option<Pose>]) -> Vec<Option<Pose>> {
        let (now, mut obstacles) = (self.time(), Vec::new());
        for (collider, &teleport) in self.colliders.iter().zip(teleports).filter(|it| it.0.collides()) {
            let pose = collider.pose(now);
            obstacles.push(match collider.surface(now) {
                Some(surface) => Obstacle::of_mesh(&surface.positions, &surface.triangles, teleport),
                None => Obstacle { distance: Box::new(move |it| pose.inverse().transform_point3(it).y), teleport },
            });
        }
        let places = Vec::from_iter(self.bodies.iter().map(|slot| slot.places(now)));
        let mut verdicts: Vec<Option<Verdict>> = vec![None; self.bodies.len()];
        let judge = |number: usize, verdicts: &[Option<Verdict>], obstacles: &[Obstacle]| {
            let BodySlot { id, body, attachments, .. } = &self.bodies[number];
            let mut holders = attachments.holders(now).peekable();
            if holders.peek().is_some() || !body.is_pushed() {
                let teleport = holders.flatten().find_map(|collider| teleports[collider]);
                return Some(teleport.map_or(Verdict::Stays, Verdict::Goes));
            }
            let sewn = self.seams.iter().filter(|seam| seam.bodies.contains(id)).flat_map(|seam| seam.bodies);
            let mut mates = sewn.filter_map(|id| self.bodies.iter().position(|slot| slot.id == id));
            mates
                .find_map(|mate| verdicts[mate])
                .or_else(|| judge_loose(obstacles, &places[number], body.radius(0).into()))
        };
        // What stays is settled first, so that what lies on it is not taken for worn.
        loop {
            let open = (0..self.bodies.len()).filter(|&number| verdicts[number].is_none());
            let mut new = Vec::from_iter(open.filter_map(|it| Some((it, judge(it, &verdicts, &obstacles)?))));
            if new.iter().any(|(_, verdict)| verdict.teleport().is_none()) {
                new.retain(|(_, verdict)| verdict.teleport().is_none());
            } else if new.is_empty() {
                return verdicts.into_iter().map(|verdict| verdict?.teleport()).collect();
            }
            for (number, verdict) in new {
                let triangles = self.bodies[number].body.mesh().triangles;
                obstacles.push(Obstacle::of_mesh(&places[number], triangles, verdict.teleport()));
                verdicts[number] = Some(verdict);
            }
        }
    }
}
