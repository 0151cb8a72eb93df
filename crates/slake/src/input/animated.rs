//! Plays the animation in a mesh file.
//!
//! The file says how the mesh moves in its own time and units. An animated mesh maps the scene's time on to that, and gives
//! vertices and bones in the collider's coordinates. Its motion is continuous, because contact needs a velocity: a
//! step in a curve, and the way back to the start of a loop, each take one frame. Those that are long are [teleports].

mod teleports;

use std::sync::Arc;

use glam::{DMat3, DVec3};
use slake_geometry::animation::{Animation as FileAnimation, Bone, Clip, Moment, Node, Rig};

use crate::compute::best_motion;
use crate::scene::{Animation, MeshShape, Playback, Pose, Shape};
use crate::schema::{SceneError, Within};

/// Leaves every node as the file placed it.
static REST: Clip = Clip { name: String::new(), tracks: Vec::new() };

/// A mesh's vertices and bones as functions of the scene's time.
pub(crate) struct AnimatedMesh {
    animation: Arc<FileAnimation>,
    /// From the file's coordinates to the collider's.
    conversion: Pose,
    /// Which of a rig's clips plays.
    clip: usize,
    /// The scene's time at which it begins, in s.
    start: f64,
    /// For how long before time 0 it goes from its pose at rest into the clip, in s.
    lead_in: f64,
    /// How much of the file's time passes in 1 s; 0 if it is held. A rig counts in s, and a sequence in frames.
    rate: f64,
    /// In the file's time: from the first pose to the last.
    length: f64,
    /// In the file's time: one frame of a sequence, or for a rig one frame of the world.
    frame: f64,
    /// In the file's time: after how long it repeats.
    period: Option<f64>,
    teleports: teleports::Teleports,
}

impl AnimatedMesh {
    /// `None` if the shape has nothing to pose it. Errors and warnings are relative to the `shape` key.
    pub fn new(
        shape: &Shape,
        scale: f64,
        world_fps: f64,
        warn: &mut dyn FnMut(SceneError),
    ) -> Result<Option<Self>, SceneError> {
        let Shape::Mesh(file) = shape else { return Ok(None) };
        Self::of_file(file, scale, world_fps, &mut |warning| warn(warning.within("mesh"))).within("mesh")
    }

    fn of_file(
        file: &MeshShape,
        scale: f64,
        world_fps: f64,
        warn: &mut dyn FnMut(SceneError),
    ) -> Result<Option<Self>, SceneError> {
        let animation = file.object()?.0.animation.clone();
        let has_clips = |it: &FileAnimation| !matches!(it, FileAnimation::Rig(rig) if rig.clips.is_empty());
        let playback = match &file.animation {
            Some(Animation::Play(_)) if !animation.as_deref().is_some_and(has_clips) => {
                let help = "remove the key, or use a file with a clip or a point cache, or a sequence such as \"body.####.obj\"";
                return Err(SceneError::new("this file has no animation").with_help(help).within("animation"));
            }
            Some(Animation::Play(playback)) => playback,
            _ => &Playback::default(),
        };
        let Some(animation) = animation else { return Ok(None) };
        let conversion = Pose::from_mat3(file.conversion() * scale);
        let Playback { start, lead_in, speed, .. } = *playback;
        let (clip, length, period, teleports) = Default::default();
        let mut animated =
            Self { animation, conversion, clip, start, lead_in, rate: speed, length, frame: 1.0, period, teleports };
        animated.cue(playback, world_fps).within("animation")?;
        if file.animation == Some(Animation::Still) {
            animated.rate = 0.0;
        }
        animated.check_reach()?;
        if playback.repeat && animated.moves() {
            animated.close_loop(&mut |warning| warn(warning.within("repeat").within("animation")));
        }
        animated.find_teleports(world_fps);
        Ok(Some(animated))
    }

    /// Chooses the clip, and sets the clock for it.
    fn cue(&mut self, playback: &Playback, world_fps: f64) -> Result<(), SceneError> {
        let moves = match &*self.animation {
            FileAnimation::Rig(_) if playback.fps.is_some() => {
                let error = SceneError::new(
                    "only a point cache or a sequence of files has an `fps`: a clip is timed in seconds",
                );
                return Err(error.with_help("use `speed` to play it faster or slower").within("fps"));
            }
            FileAnimation::Sequence(_) if playback.clip.is_some() => {
                let error = SceneError::new("a point cache or a sequence of files has no clips");
                return Err(error.with_help("remove the key; all of its frames play").within("clip"));
            }
            FileAnimation::Sequence(_) if playback.lead_in > 0.0 => {
                return Err(SceneError::new(
                    "a point cache or a sequence of files has no pose at rest to lead in from",
                )
                .within("lead_in"));
            }
            FileAnimation::Rig(rig) => {
                if let Some(name) = &playback.clip {
                    let names: Vec<&str> = rig.clips.iter().map(|clip| clip.name.as_str()).collect();
                    let found = names.iter().position(|known| known == name);
                    self.clip = found.ok_or_else(|| SceneError::unknown("clip", name, &names).within("clip"))?;
                }
                (self.length, self.frame) = (self.clip_of(rig).length(), playback.speed / world_fps);
                self.clip_of(rig).moves()
            }
            FileAnimation::Sequence(sequence) => {
                self.rate *= playback.fps.or(sequence.fps).unwrap_or(world_fps);
                self.length = (sequence.frame_count() - 1) as f64;
                sequence.moves()
            }
        };
        if !moves {
            self.rate = 0.0;
        }
        Ok(())
    }

    /// Refuses a pose that is further out than any still shape may be. A few poses stand for all.
    fn check_reach(&self) -> Result<(), SceneError> {
        const POSES: u32 = 8;
        /// In m.
        const MAX_REACH: f64 = 1e8;
        let last = if self.moves() { POSES } else { 0 };
        let points = (0..=last).flat_map(|pose| self.posed(self.length * f64::from(pose) / f64::from(POSES)));
        let reach = points.map(|point| point.abs().max_element()).fold(0.0, f64::max);
        if reach < MAX_REACH {
            return Ok(());
        }
        let error = SceneError::new(format!("its animation reaches {reach:.3e} m from its origin"));
        Err(error.with_help("check `scale` and the mesh's `unit`: a shape must stay within 1e8 m"))
    }

    /// Makes it repeat, and warns if its last pose differs from its first by much more than a frame's usual motion.
    fn close_loop(&mut self, warn: &mut dyn FnMut(SceneError)) {
        let farthest = |a: &[DVec3], b: &[DVec3]| a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        let (first, last) = (self.posed(0.0), self.posed(self.length));
        let stride =
            farthest(&first, &self.posed(self.frame)).max(farthest(&last, &self.posed(self.length - self.frame)));
        let back = best_motion(&last, &first);
        let misfit = farthest(&first, &Vec::from_iter(last.iter().map(|&point| back.transform_point3(point))));
        let (gap, (low, high)) = (farthest(&first, &last), slake_geometry::bounds(first));
        if misfit > 2.0 * stride + 0.01 * (high - low).max_element() {
            let cause =
                format!("the last pose differs from the first by {misfit:.3} m, so each repeat jerks the collider");
            let help = "use an animation that ends in the pose in which it begins, in any place";
            warn(SceneError::new(cause).with_help(help));
        }
        // A cycle of files is exported either with its first pose again at the end, or one frame short of that.
        let stops_short = self.rig().is_none() && gap > 0.1 * stride;
        self.period = Some(self.length + if stops_short { self.frame } else { 0.0 });
    }

    /// In s.
    pub fn lead_in(&self) -> f64 {
        self.lead_in
    }

    /// The share that its pose at rest has at `time`, in s.
    fn rest_share(&self, time: f64) -> f64 {
        let left = if self.lead_in > 0.0 { (-time / self.lead_in).clamp(0.0, 1.0) } else { 0.0 };
        left * left * (3.0 - 2.0 * left)
    }

    /// Whether its clip or sequence is ever in another pose than its first.
    pub fn moves(&self) -> bool {
        self.rate > 0.0
    }

    /// Replaces `positions` by the vertices of the shape's mesh at `time` in s, in m in the collider's coordinates.
    pub fn place(&self, time: f64, positions: &mut Vec<DVec3>) {
        self.place_at(&self.animation, [self.file_time(time), self.rest_share(time)], positions);
    }

    /// Its vertices at so many moments, which are spread over all of its animation.
    pub fn samples(&self, count: u32) -> impl Iterator<Item = Vec<DVec3>> {
        (1..=count).map(move |moment| self.posed(self.length * f64::from(moment) / f64::from(count)))
    }

    /// The first node of this name.
    pub fn bone(&self, name: &str) -> Result<usize, SceneError> {
        let Some(rig) = self.rig() else {
            return Err(SceneError::new("a point cache or a sequence of files has no bones")
                .with_help("export the skeleton too, in glTF, FBX or USD"));
        };
        let found = rig.nodes.iter().position(|node| node.name.as_deref() == Some(name));
        found.ok_or_else(|| SceneError::unknown("bone", name, &rig.bone_names().collect::<Vec<_>>()))
    }

    /// Where a [`bone`](Self::bone) is at `time` in s, in the collider's coordinates, without scale or shear.
    pub fn bone_pose(&self, bone: usize, time: f64) -> Pose {
        let rig = self.rig().expect("only a rig gives out bones");
        let pose = self.conversion
            * rig.node_pose(bone, self.clip_of(rig), self.moment([self.file_time(time), self.rest_share(time)]));
        // By convention a bone lies along its Y, so that axis is the one to keep.
        let y = pose.y_axis.normalize_or(DVec3::Y);
        let z = pose.x_axis.cross(y).normalize_or(y.any_orthonormal_vector());
        Pose::from_mat3_translation(DMat3::from_cols(y.cross(z), y, z), pose.translation)
    }

    /// Every node of its rig, as it is at the start.
    pub fn bones(&self) -> Vec<Bone> {
        let bone = |(index, node): (usize, &Node)| {
            Bone::new(node.name.clone().unwrap_or_default(), node.parent, self.bone_pose(index, 0.0))
        };
        self.rig().iter().flat_map(|rig| &rig.nodes).enumerate().map(bone).collect()
    }

    /// Replaces `positions` by its vertices once each of those has had some `motion`.
    pub fn skin(&self, motion: impl Fn(usize) -> Pose, positions: &mut Vec<DVec3>) {
        let rig = self.rig().expect("only a rig gives out bones");
        let start = (self.clip_of(rig), self.moment([0.0; 2]));
        rig.place_moved(start, self.conversion, |node| Some(motion(node)), positions);
    }

    fn rig(&self) -> Option<&Rig> {
        if let FileAnimation::Rig(rig) = &*self.animation { Some(rig) } else { None }
    }

    fn clip_of<'a>(&self, rig: &'a Rig) -> &'a Clip {
        rig.clips.get(self.clip).unwrap_or(&REST)
    }

    fn file_time(&self, time: f64) -> f64 {
        (time.max(0.0) - self.start).max(0.0) * self.rate
    }

    fn moment(&self, [file_time, rest]: [f64; 2]) -> Moment {
        let time = self.period.map_or(file_time, |period| file_time % period);
        let closing = self.period.map_or(0.0, |period| (1.0 - (period - time) / self.frame.min(period)).max(0.0));
        Moment { time, ramp: self.frame, closing, rest }
    }

    /// `animation` is its own, or that of some of its vertices. It is `at` a time of the file, and a share of
    /// the pose at rest.
    fn place_at(&self, animation: &FileAnimation, at @ [file_time, _]: [f64; 2], positions: &mut Vec<DVec3>) {
        match animation {
            FileAnimation::Rig(rig) => rig.place(self.clip_of(rig), self.moment(at), self.conversion, positions),
            FileAnimation::Sequence(sequence) => {
                sequence.place(file_time, self.period.map(|files| files as usize), self.conversion, positions);
            }
        }
    }

    fn posed(&self, file_time: f64) -> Vec<DVec3> {
        let mut positions = Vec::new();
        self.place_at(&self.animation, [file_time, 0.0], &mut positions);
        positions
    }
}

#[cfg(test)]
mod tests;
