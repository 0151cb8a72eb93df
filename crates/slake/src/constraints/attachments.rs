//! Attachments: the points of a body that pins and grabs hold, and what those ask of them in each substep.
//!
//! A rigid pin puts its points exactly on its path, and contacts cannot push them. One with *slack* holds a point only
//! where it would leave a ball round its place. What a hand holds gets the hand's
//! velocity before contacts act, and keeps its own mass. So a hand pulls with any force, enough to tear, and yet cannot
//! push anything through a wall.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::bounds;

use super::constraint::Drive;
use crate::colliders::{Blend, Keyframe, Mount, Mounting, PlacedCollider, blended};
use crate::compute::ScratchVec;
use crate::report::Grab;
use crate::scene::{Blend as _, Pin, Pose, turn_between};
use crate::schema::SceneError;

/// The angular frequency, in 1/s, of the critically damped spring that a pin of weight 0.5 is.
const HALF_WEIGHT_RATE: f64 = 30.0;
/// A grabbed point that has fallen behind, as when a collider is in its way, catches up at this speed, in m/s.
const CATCH_UP: f64 = 2.0;

/// One point's tie to a pin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PinnedPoint {
    pub point: u32,
    /// Index among the body's anchors.
    pub anchor: usize,
    /// From the pin's centre to the point at the start, in m.
    arm: DVec3,
    /// Above 0, and at most 1, which is rigid.
    weight: f64,
    /// The body's size over that of the part which the pin holds. A spring bears so many times its own point's load,
    /// and is that much stronger, so that it gives alike on any mesh.
    burden: f64,
    /// The paint of its slack, from 0 to 1.
    slack_paint: f32,
}

impl PinnedPoint {
    pub fn is_rigid(&self) -> bool {
        self.weight >= 1.0
    }
}

/// What moves a pin as a whole, or one point of a pin that sticks to a surface.
#[derive(Clone, Debug)]
struct Anchor {
    /// Index among the body's pins.
    pin: usize,
    /// Where the pin's centre starts, in m.
    centre: DVec3,
    /// Of the body's mounts. Empty unless its pin follows a collider.
    blend: Blend,
}

/// What a [`Grab`] holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hand {
    pub grab: Grab,
    /// Where it is at the start and at the end of the coming frame, in m.
    pub path: [DVec3; 2],
    /// Each point, and the way to it from the hand, in m.
    pub points: Vec<(u32, DVec3)>,
}

/// How a pin took hold of a body that was not where its table starts it, since that had run, or had come from another
/// scene.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hold {
    /// When, in s.
    pub time: f64,
    /// Where each collider then was.
    pub collider_poses: Vec<Pose>,
    /// Each point and where it was held, in m. Sorted.
    pub places: Vec<(u32, DVec3)>,
    /// Where the pin's centre would be without its motion, in m, and what undoes that motion.
    pub centre: DVec3,
    pub undoing: Pose,
    /// How a program had posed the collider that it follows, by its name.
    #[serde(default)]
    pub postures: Vec<(String, Keyframe)>,
    /// As in [`PinnedPoint`], if it came while the world ran. Then it holds just those points.
    #[serde(default)]
    pub burden: Option<f64>,
}

impl Hold {
    /// For a `pin` that holds some `places` at `time` in s.
    pub fn new(pin: &Pin, mut places: Vec<(u32, DVec3)>, time: f64, collider_poses: Vec<Pose>) -> Self {
        places.sort_by_key(|it| it.0);
        let (low, high) = bounds(places.iter().map(|it| it.1));
        let centre = low.midpoint(high) - pin.motion.at(time).translate;
        let start = Pose::from_translation(centre);
        let undoing = start * pin.motion.pose(start, time).inverse();
        Self { time, collider_poses, places, centre, undoing, postures: Vec::new(), burden: None }
    }

    pub fn place(&self, point: u32) -> Option<DVec3> {
        self.places.binary_search_by_key(&point, |it| it.0).ok().map(|index| self.places[index].1)
    }
}

/// All that holds one body.
#[derive(Default)]
pub(crate) struct Attachments {
    /// As the scene has them now.
    pub pins: Vec<Pin>,
    anchors: Vec<Anchor>,
    /// How a [`Hold`] has moved the last pin from where its table has it.
    pub last_moved: Pose,
    /// Each with how it has been carried by the end of this substep.
    mounts: Vec<(Mount, Pose)>,
    /// Of those on one point, the rigid ones come last.
    pub pinned: Vec<PinnedPoint>,
    pub hands: Vec<Hand>,
    /// Each anchor's pose at the start and at the end of this substep; `None` once its pin has let go.
    poses: Vec<Option<[Pose; 2]>>,
    /// The same moments, as shares of the frame.
    shares: [f64; 2],
    /// Each pin's slack in this substep where its paint is 0 and 1, in m, if it ever has any.
    slacks: Vec<Option<[f64; 2]>>,
}

impl Attachments {
    /// Adds a `pin` at an `index`. It turns about the middle of the box round some `places`. It holds each of its
    /// `points`, given with its place and its weight, under a `burden` as in [`PinnedPoint`].
    pub fn add_pin(
        &mut self,
        index: usize,
        (pin, places): (&Pin, &[DVec3]),
        (points, burden): (&[(u32, DVec3, f64)], f64),
        mounting: Option<Mounting>,
    ) -> Result<(), SceneError> {
        if places.is_empty() {
            return Err(SceneError::new("this pin holds nothing: its weight is 0 on every vertex"));
        }
        let ((low, high), first) = (bounds(places.iter().copied()), self.anchors.len());
        let Mounting { mounts, blends } = mounting.unwrap_or(Mounting { mounts: Vec::new(), blends: vec![Vec::new()] });
        let (centre, mut kept) = (low.midpoint(high), vec![None; mounts.len()]);
        self.anchors.iter_mut().filter(|anchor| anchor.pin >= index).for_each(|anchor| anchor.pin += 1);
        for mut blend in blends {
            for (mount, _) in &mut blend {
                *mount = *kept[*mount].get_or_insert_with(|| {
                    self.mounts.push((mounts[*mount], Pose::IDENTITY));
                    self.mounts.len() - 1
                });
            }
            self.anchors.push(Anchor { pin: index, centre, blend });
        }
        for (&(point, place, weight), anchor) in points.iter().zip((first..self.anchors.len()).cycle()) {
            self.pinned.push(PinnedPoint { point, anchor, arm: place - centre, weight, burden, slack_paint: 0.0 });
        }
        self.pinned.sort_by_key(|it| (it.is_rigid(), self.anchors[it.anchor].pin));
        self.pins.insert(index, pin.clone());
        Ok(())
    }

    /// Takes out the pin at an `index`, with its anchors and their mounts.
    pub fn remove_pin(&mut self, index: usize) {
        /// Keeps the `items` that are not `gone`, and returns the new index of each.
        fn compact<T>(items: &mut Vec<T>, gone: &[bool]) -> Vec<usize> {
            let mut flags = gone.iter();
            items.retain(|_| flags.next() == Some(&false));
            gone.iter().scan(0, |kept, &gone| Some(std::mem::replace(kept, *kept + usize::from(!gone)))).collect()
        }
        let gone = Vec::from_iter(self.anchors.iter().map(|anchor| anchor.pin == index));
        let anchors = compact(&mut self.anchors, &gone);
        self.pinned.retain(|pinned| !gone[pinned.anchor]);
        self.pinned.iter_mut().for_each(|pinned| pinned.anchor = anchors[pinned.anchor]);
        let mut unused = vec![true; self.mounts.len()];
        self.anchors.iter().flat_map(|anchor| &anchor.blend).for_each(|&(mount, _)| unused[mount] = false);
        let mounts = compact(&mut self.mounts, &unused);
        for anchor in &mut self.anchors {
            anchor.pin -= usize::from(anchor.pin > index);
            anchor.blend.iter_mut().for_each(|(mount, _)| *mount = mounts[*mount]);
        }
        self.pins.remove(index);
    }

    /// Gives the colliders that its pins follow the indices that they have `now`.
    pub fn renumber_colliders(&mut self, now: impl Fn(usize) -> usize) {
        self.mounts.iter_mut().for_each(|(mount, _)| mount.collider = now(mount.collider));
    }

    /// Gives the last pin's slack the `paint` that there is on each point.
    pub fn paint_slack(&mut self, paint: &[f32]) {
        let own = self.pinned.iter_mut().filter(|it| self.anchors[it.anchor].pin + 1 == self.pins.len());
        own.for_each(|pinned| pinned.slack_paint = paint[pinned.point as usize]);
    }

    /// Which of the pins a point belongs to.
    pub fn pin_of(&self, pinned: &PinnedPoint) -> usize {
        self.anchors[pinned.anchor].pin
    }

    /// Where the last pin's centre starts, in m.
    pub fn last_centre(&self) -> Option<DVec3> {
        self.anchors.iter().max_by_key(|anchor| anchor.pin).map(|anchor| anchor.centre)
    }

    /// Whether each pin has let go by `time` in s, or has slack.
    pub fn released(&self, time: f64) -> ScratchVec<bool> {
        self.pins.iter().map(|pin| time >= pin.release || pin.has_slack()).collect()
    }

    /// The points that are held rigidly at `time`, in s. Of several pins on one, the last counts.
    pub fn rigid(&self, time: f64) -> impl Iterator<Item = &PinnedPoint> {
        let released = self.released(time);
        self.pinned.iter().filter(move |it| it.is_rigid() && !released[self.pin_of(it)])
    }

    /// For each anchor and hand that holds at `time` in s, the collider that it follows, if any.
    pub fn holders(&self, time: f64) -> impl Iterator<Item = Option<usize>> {
        let holding = self.anchors.iter().filter(move |anchor| time < self.pins[anchor.pin].release);
        holding
            .map(|anchor| Some(self.mounts[anchor.blend.first()?.0].0.collider))
            .chain(self.hands.iter().map(|_| None))
    }

    fn is_still(&self, anchor: usize) -> bool {
        self.anchors[anchor].blend.is_empty() && self.pins[self.anchors[anchor].pin].motion.keys.is_empty()
    }

    /// That of an `anchor` at `time` in s, when each mount has been `carried` so.
    fn pose_with(&self, anchor: &Anchor, time: f64, carried: impl Fn(usize) -> Pose) -> Pose {
        let pose = self.pins[anchor.pin].motion.pose(Pose::from_translation(anchor.centre), time);
        if anchor.blend.is_empty() { pose } else { blended(&anchor.blend, carried) * pose }
    }

    fn pose(&self, anchor: &Anchor, colliders: &[PlacedCollider], time: f64) -> Pose {
        self.pose_with(anchor, time, |mount| self.mounts[mount].0.carried(colliders, time))
    }

    /// Where a point's pin has it at `time`, in s.
    pub fn target(&self, pinned: &PinnedPoint, colliders: &[PlacedCollider], time: f64) -> DVec3 {
        self.pose(&self.anchors[pinned.anchor], colliders, time).transform_point3(pinned.arm)
    }

    /// The pin, the point and the target of all that is held at `time`, in s.
    pub fn targets(&self, colliders: &[PlacedCollider], time: f64) -> impl Iterator<Item = (usize, u32, DVec3)> {
        let held = self.pinned.iter().filter(move |it| time < self.pins[self.pin_of(it)].release);
        held.map(move |pinned| (self.pin_of(pinned), pinned.point, self.target(pinned, colliders, time)))
    }

    /// The greatest speed at which anything is held between two `times`, which are a frame apart. In m/s.
    pub fn top_speed(&self, colliders: &[PlacedCollider], [start, end]: [f64; 2]) -> f64 {
        let pinned = self.pinned.iter().filter(|it| !self.is_still(it.anchor)).map(|pinned| {
            let [a, b, c] = [start, start.midpoint(end), end].map(|time| self.target(pinned, colliders, time));
            2.0 * a.distance(b).max(b.distance(c))
        });
        pinned.chain(self.hands.iter().map(|it| it.path[0].distance(it.path[1]))).fold(0.0, f64::max) / (end - start)
    }

    /// Holds a new `vertex` as it does the `parent` that this split from.
    pub fn follow_tear(&mut self, parent: u32, vertex: u32) {
        let pinned = self.pinned.iter().filter(|it| it.point == parent).map(|&it| PinnedPoint { point: vertex, ..it });
        self.pinned.extend(Vec::from_iter(pinned));
        for Hand { points, .. } in &mut self.hands {
            points.extend(points.iter().find(|held| held.0 == parent).map(|held| (vertex, held.1)));
        }
    }

    /// Every point that is held, in the order in which they are [driven](Self::drive). The later wins.
    pub fn points(&self) -> impl Iterator<Item = u32> {
        self.grabbed().chain(self.pinned.iter().map(|pinned| pinned.point))
    }

    /// The point at an `index` among those, and its pin unless a hand holds it.
    pub fn holder(&self, index: usize) -> (u32, Option<usize>) {
        match index.checked_sub(self.hands.iter().map(|hand| hand.points.len()).sum()) {
            Some(index) => (self.pinned[index].point, Some(self.pin_of(&self.pinned[index]))),
            None => (self.grabbed().nth(index).unwrap_or_default(), None),
        }
    }

    /// Those that hands hold.
    pub fn grabbed(&self) -> impl Iterator<Item = u32> {
        self.hands.iter().flat_map(|hand| &hand.points).map(|held| held.0)
    }

    /// Begins a substep between two `times` in s, which are these `shares` of the frame.
    pub fn advance(&mut self, colliders: &[PlacedCollider], times: [f64; 2], shares: [f64; 2]) {
        let mut poses = std::mem::take(&mut self.poses);
        poses.resize(self.anchors.len(), None);
        self.mounts.iter_mut().for_each(|(mount, carried)| *carried = mount.carried(colliders, times[1]));
        for (anchor, poses) in self.anchors.iter().zip(&mut poses) {
            let start = poses.filter(|_| self.shares[1] == shares[0]).map(|poses| poses[1]);
            let start = || start.unwrap_or_else(|| self.pose(anchor, colliders, times[0]));
            let holds = times[0].midpoint(times[1]) < self.pins[anchor.pin].release;
            *poses = holds.then(|| [start(), self.pose_with(anchor, times[1], |mount| self.mounts[mount].1)]);
        }
        self.slacks.splice(.., self.pins.iter().map(|pin| pin.has_slack().then(|| pin.slack.at(times[1]))));
        (self.poses, self.shares) = (poses, shares);
    }

    /// How the pin of a point turns in this substep, as an axis times an angle in rad. `None` once it has let go.
    pub fn turn(&self, pinned: &PinnedPoint) -> Option<DVec3> {
        self.poses[pinned.anchor].map(turn_between)
    }

    /// What is asked in this substep of `dt` seconds of the point of this `index`, which has this `position` in m and
    /// `velocity` in m/s.
    #[inline]
    pub fn drive(&self, mut index: usize, [position, velocity]: [DVec3; 2], dt: f64) -> Drive {
        for Hand { path, points, .. } in &self.hands {
            if let Some((_, arm)) = points.get(index) {
                let [from, to] = self.shares.map(|share| path[0].lerp(path[1], share));
                let velocity = (to - from) / dt + ((from + arm - position) / dt).clamp_length_max(CATCH_UP);
                return Drive { velocity: velocity.as_vec3(), stiffness: 1.0, is_steady: false };
            }
            index -= points.len();
        }
        let pinned @ PinnedPoint { anchor, arm, weight, burden, .. } = self.pinned[index];
        let Some(poses) = &self.poses[anchor] else { return Drive::default() };
        let (mut to, mut play) = (poses[1].transform_point3(arm), DVec3::ZERO);
        let slack =
            self.slacks[self.pin_of(&pinned)].map(|[bare, painted]| bare.blend(painted, pinned.slack_paint.into()));
        if let Some(slack) = slack {
            let stray = position + velocity * dt - to;
            if stray.length() <= slack {
                return Drive::default();
            }
            play = stray.clamp_length_max(slack);
            to += play;
        }
        if pinned.is_rigid() {
            let is_steady =
                slack.is_none() && self.is_still(anchor) && self.pins[self.pin_of(&pinned)].release.is_infinite();
            return Drive { velocity: ((to - position) / dt).as_vec3(), stiffness: 1.0, is_steady };
        }
        // A spring is taken by backward Euler, so that no weight is too stiff for the substep.
        let (from, phase) = (poses[0].transform_point3(arm) + play, HALF_WEIGHT_RATE * weight / (1.0 - weight) * dt);
        let (bias, load) = (phase / (2.0 + phase), burden * phase * (2.0 + phase));
        let velocity = ((to - from + (from - position) * bias) / dt).as_vec3();
        Drive { velocity, stiffness: (load / (1.0 + load)) as f32, is_steady: false }
    }
}
