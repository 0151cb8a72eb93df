//! Teleports: the moments at which an animation puts its whole mesh somewhere else, as a cut in a film does.
//!
//! A `STEP` key, the way back to the start of a loop, and a leap between two neighbouring keys are no motion that cloth
//! could follow. They are told from fast motion by standing alone: the mesh as a whole moves much further in that moment
//! than in those round it. The world then carries what the collider wears to the new place between two frames. Within the
//! frame, the mesh is shown as if it had been there all along, and had gone on as it went just before.

use glam::DVec3;
use slake_geometry::animation::{Animation, Interpolation};

use super::AnimatedMesh;
use crate::compute::best_motion;
use crate::scene::Pose;

/// So many vertices stand for the whole mesh.
const MARKERS: usize = 64;
/// In s of a clip: keys that are no further apart are neighbouring frames of a film, even one that is animated on twos.
const ON_TWOS: f64 = 0.09;
/// In s: motion is compared over at least this time.
const BRIEF: f64 = 0.05;
/// In m: a step or the end of a loop that goes no further is taken as a motion.
const LEAST_STEP: f64 = 0.1;
/// In m/s: the same for a motion between keys.
const LEAST_SPEED: f64 = 5.0;

#[derive(Default)]
pub(super) struct Teleports {
    /// The animation of a few vertices. `None` if there are no teleports.
    markers: Option<Animation>,
    /// When each starts and ends, in the file's time and in order. Of a loop, those of its first turn.
    spans: Vec<[f64; 2]>,
}

impl AnimatedMesh {
    fn markers_at(&self, file_time: f64) -> Vec<DVec3> {
        let mut places = Vec::new();
        self.teleports
            .markers
            .iter()
            .for_each(|markers| self.place_at(markers, [file_time.max(0.0), 0.0], &mut places));
        places
    }

    /// How far it moves as a whole between two moments of the file, in m, as a root mean square.
    fn travel(&self, from: f64, to: f64) -> f64 {
        let start = self.markers_at(from);
        let motion = best_motion(&start, &self.markers_at(to));
        let squares = start.iter().map(|&point| motion.transform_point3(point).distance_squared(point));
        (squares.sum::<f64>() / start.len() as f64).sqrt()
    }

    /// The spans of the file's time in which a teleport could lie, each with whether it is a jump by definition.
    fn suspects(&self) -> Vec<([f64; 2], bool)> {
        let mut suspects = Vec::from_iter(self.period.map(|period| ([(period - self.frame).max(0.0), period], true)));
        match self.rig() {
            None => suspects.extend((0..self.length as u32).map(f64::from).map(|file| ([file, file + 1.0], false))),
            Some(rig) => {
                for curve in self.clip_of(rig).tracks.iter().map(|track| &track.curve) {
                    let is_step = curve.interpolation == Interpolation::Step;
                    let start = |keys: &[f64]| if is_step { keys[0].max(keys[1] - self.frame) } else { keys[0] };
                    suspects.extend(curve.times.windows(2).map(|keys| ([start(keys), keys[1]], is_step)));
                }
            }
        }
        suspects.sort_by(|a, b| a.partial_cmp(b).expect("times are finite"));
        suspects.dedup();
        suspects
    }

    /// Call once its clock is set.
    pub(super) fn find_teleports(&mut self, world_fps: f64) {
        if !self.moves() {
            return;
        }
        let count = self.posed(0.0).len();
        let chosen = Vec::from_iter((0..count as u32).step_by(count.div_ceil(MARKERS).max(1)));
        self.teleports.markers = Some(self.animation.extract(&chosen));
        let is_teleport = |&([start, end], is_jump): &([f64; 2], bool)| {
            let seconds = ((end - start) / self.rate).max(BRIEF);
            let least = if is_jump { LEAST_STEP } else { LEAST_SPEED * seconds };
            let window = |later: f64| [later - 1.0, later].map(|it| end + it * seconds * self.rate);
            let travel = |later: f64| self.travel(window(later)[0], window(later)[1]);
            // One of the moments round it may be a teleport too.
            let usual = || {
                let mut round_it = [-2.0, -1.0, 1.0, 2.0].map(travel);
                *round_it.select_nth_unstable_by(2, f64::total_cmp).1
            };
            let are_frames = self.rig().is_none() || end - start <= ON_TWOS || seconds <= 1.01 / world_fps;
            (is_jump || are_frames) && self.travel(start, end) > least && travel(0.0) > least + usual()
        };
        // The curve through a sequence is bent by a leap for one file on each side.
        let margin = f64::from(self.rig().is_none());
        let mut spans: Vec<[f64; 2]> = Vec::new();
        for ([start, end], _) in self.suspects().into_iter().filter(is_teleport) {
            match spans.last_mut() {
                Some(last) if start - margin <= last[1] + 1e-6 => last[1] = last[1].max(end + margin),
                _ => spans.push([start - margin, end + margin]),
            }
        }
        self.teleports.markers.take_if(|_| spans.is_empty());
        self.teleports.spans = spans;
    }

    /// The rigid motion by which it teleports `from` one time `to` another, in s, if it does. That is in the collider's
    /// coordinates, and may go back in time.
    pub fn teleport(&self, from: f64, to: f64) -> Option<Pose> {
        if to < from {
            return self.teleport(to, from).map(|forward| forward.inverse());
        }
        self.teleports.markers.as_ref()?;
        let [from, to] = [from, to].map(|time| self.file_time(time));
        let turn = |time: f64| self.period.map_or(0, |period| (time / period) as u64);
        let offsets = (turn(from).saturating_sub(1)..=turn(to)).map(|turn| turn as f64 * self.period.unwrap_or(0.0));
        let spans = offsets.flat_map(|offset| self.teleports.spans.iter().map(move |span| span.map(|it| it + offset)));
        let motion = |[start, end]: [f64; 2]| {
            let (before, [from, to]) = (self.markers_at(start), [from, to].map(|time| time.clamp(start, end)));
            let since = |time: f64| best_motion(&before, &self.markers_at(time));
            since(to) * since(start - (to - from)) * since(from).inverse()
        };
        spans.filter(|&[start, end]| start.max(from) < end.min(to)).map(motion).reduce(|earlier, later| later * earlier)
    }
}
