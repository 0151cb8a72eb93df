//! Moves a pattern's panels to fit the height and the pose of the body, before they are [sewn](super::fitting).
//!
//! A pattern comes with its panels placed for the body that it was cut for. On a taller one, or one that holds its arms
//! higher, it would be sewn under the arms. So the whole is raised or lowered until its shoulder seams lie just over
//! the shoulders, and each sleeve is turned about its armhole until the arm runs through it. A thread from front to
//! back tells where the body is, so no rig is needed. What fits already is left as it is.

use glam::{DQuat, DVec3};
use itertools::Itertools;
use slake_geometry::bounds;
use slake_geometry::solid::Sets;

use super::wrapping::Sector;
use crate::bodies::cloth::PatternPieces;
use crate::scene::Pose;

/// A panel is at the front or the back if the cosine between its normal and Z is above this.
const FACING: f64 = 0.8;
/// A shoulder seam rises by less than this for its width, and is shorter than this share of its panel's height.
const SHOULDER_SLOPE: f64 = 0.85;
const SHOULDER_LENGTH: f64 = 0.5;
/// In m: shoulders are looked for in steps of the first, as far as the second above and below the seams. The seams stay
/// where they are unless that is further off than the third.
const HEIGHTS: [f64; 3] = [0.01, 1.0, 0.05];
/// A sleeve is turned in so many steps of so many rad either way, and slid across itself in so many of so many m.
const TURNS: (i32, f64) = (24, 0.06);
const SLIDES: (i32, f64) = (6, 0.015);
/// In those slides: the room that its seams should have.
const MARGIN: i32 = 3;
/// So many of its vertices say how much of it has an arm behind it.
const SAMPLES: usize = 60;
/// What the share of its threads that are blocked counts against that, and what a move must gain.
const BLOCKING: f64 = 2.0;
const GAIN: f64 = 0.3;

/// A pattern's vertices, in m in its own coordinates, and the body that `is_blocked` tells of on a way between two
/// places.
struct Arrangement<'a, F> {
    pieces: &'a PatternPieces<'a>,
    places: Vec<DVec3>,
    /// Of each vertex.
    panels: Vec<usize>,
    is_blocked: F,
}

impl<F: Fn([DVec3; 2]) -> bool> Arrangement<'_, F> {
    fn ends(&self, thread: [u32; 2]) -> [DVec3; 2] {
        thread.map(|vertex| self.places[vertex as usize])
    }

    /// The two panels that a `seam` joins.
    fn sides(&self, seam: usize) -> [usize; 2] {
        self.pieces.pattern.seams[seam].edges.map(|edge| edge[0])
    }

    /// The seams that join a panel at the front to one at the back.
    fn crossing_seams(&self) -> impl Iterator<Item = usize> {
        let mesh = &self.pieces.cut.mesh;
        let facing = |panel: usize| {
            let [a, b, c] = mesh.corners(mesh.groups[panel].triangles[0] as usize);
            (b - a).cross(c - a).normalize_or_zero().z
        };
        (0..self.pieces.cut.seams.len()).filter(move |&seam| {
            let [one, other] = self.sides(seam).map(facing);
            one * other < 0.0 && one.abs().min(other.abs()) > FACING
        })
    }

    /// The shoulder seams: on each side, the nearest to the middle of those that are short, level and high on their
    /// panel.
    fn shoulders(&self, middle: f64) -> Vec<usize> {
        let line = |seam: usize| bounds(self.pieces.cut.seams[seam].iter().map(|&thread| self.ends(thread)[0]));
        let is_shoulder = |&seam: &usize| {
            let own = self.places.iter().zip(&self.panels).filter(|it| *it.1 == self.sides(seam)[0]);
            let ((bottom, top), (low, high)) = (bounds(own.map(|it| *it.0)), line(seam));
            high.y - low.y < SHOULDER_SLOPE * (high.x - low.x)
                && high.x - low.x < SHOULDER_LENGTH * (top.y - bottom.y)
                && low.y > bottom.y.midpoint(top.y)
        };
        let offset = |seam: usize| line(seam).0.x.midpoint(line(seam).1.x) - middle;
        let nearest = |side: f64| {
            let own = self.crossing_seams().filter(is_shoulder).filter(|&seam| offset(seam) * side > 0.0);
            own.min_by(|&a, &b| offset(a).abs().total_cmp(&offset(b).abs()))
        };
        [-1.0, 1.0].into_iter().filter_map(nearest).collect()
    }

    /// The share of some `threads` that the body blocks after a `motion`.
    fn blocked(&self, threads: &[[DVec3; 2]], motion: Pose) -> f64 {
        let blocked = threads.iter().filter(|ends| (self.is_blocked)(ends.map(|it| motion.transform_point3(it))));
        blocked.count() as f64 / threads.len().max(1) as f64
    }

    fn threads(&self, seams: impl IntoIterator<Item = usize>) -> Vec<[DVec3; 2]> {
        seams.into_iter().flat_map(|seam| &self.pieces.cut.seams[seam]).map(|&thread| self.ends(thread)).collect()
    }

    /// Moves all up or down, to the nearest height from which half the threads of its `shoulders` are about to sink
    /// into the body.
    fn fit_height(&mut self, shoulders: &[usize]) {
        let ([step, reach, tolerance], threads) = (HEIGHTS, self.threads(shoulders.iter().copied()));
        let lifts = (0..=(2.0 * reach / step) as u32).map(|steps| reach - step * f64::from(steps));
        let lifts = lifts.map(|lift| (lift, self.blocked(&threads, Pose::from_translation(DVec3::Y * lift)) > 0.5));
        let tops = lifts.tuple_windows().filter(|(above, below)| !above.1 && below.1).map(|(above, _)| above.0);
        let found = tops.min_by(|a, b| a.abs().total_cmp(&b.abs()));
        if let Some(lift) = found.filter(|lift| lift.abs() > tolerance) {
            self.places.iter_mut().for_each(|place| place.y += lift);
        }
    }

    /// Whether each panel is part of the sleeve at a `shoulder`: what is sewn to that seam's outer end, and hangs on
    /// that by no panel of the `torso`.
    fn sleeve(&self, shoulder: usize, torso: &[usize], middle: f64) -> Vec<bool> {
        let (seams, count) = (&self.pieces.cut.seams, self.pieces.pattern.panels.len());
        let remoteness = |thread: &&[u32; 2]| (self.ends(**thread)[0].x - middle).abs();
        let outer = seams[shoulder].iter().max_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
        let mut sets = Sets::new(count);
        let others = (0..seams.len()).map(|seam| self.sides(seam)).filter(|it| !it.iter().any(|it| torso.contains(it)));
        others.for_each(|[a, b]| _ = sets.join(a as u32, b as u32));
        let labels = sets.into_labels().0;
        let sewn =
            seams.iter().flatten().filter(|thread| thread.iter().any(|it| outer.is_some_and(|o| o.contains(it))));
        let sewn = sewn.flatten().map(|&vertex| self.panels[vertex as usize]).filter(|it| !torso.contains(it));
        let parts = Vec::from_iter(sewn.map(|panel| labels[panel]));
        labels.iter().map(|label| parts.contains(label)).collect()
    }

    /// Ways from the front to the back of the panels that are `in_sleeve`: those that the arm should block, and those that it
    /// should not.
    fn probes(&self, in_sleeve: &[bool]) -> [Vec<[DVec3; 2]>; 2] {
        let tube = |panel: usize| in_sleeve[panel].then(|| Sector::of(self.pieces, panel, &self.places)).flatten();
        let tubes = Vec::from_iter((0..in_sleeve.len()).map(tube));
        let flat = self.places.iter().zip(&self.panels).filter(|&(_, &it)| in_sleeve[it] && tubes[it].is_none());
        let flat = Vec::from_iter(flat.map(|it| *it.0));
        let through = |(low, high): (DVec3, DVec3)| move |place: DVec3| [low.z, high.z].map(|z| place.with_z(z));
        let samples = flat.iter().copied().step_by(flat.len().div_ceil(SAMPLES).max(1));
        let mut samples = Vec::from_iter(samples.map(through(bounds(flat.iter().copied()))));
        let seams = self.crossing_seams().filter(|&it| self.sides(it).iter().all(|&it| in_sleeve[it]));
        let mut threads = self.threads(seams);
        // A panel that is to be rolled up has no front and back yet, so the outline of its tube stands for them.
        let through = through(bounds(self.places.iter().copied()));
        for sides @ [a, b] in tubes.iter().flatten().flat_map(Sector::outline) {
            samples.extend([0.3, 0.5, 0.7].map(|share| through(a.lerp(b, share))));
            threads.extend(sides.map(through));
        }
        [samples, threads]
    }

    /// Turns and slides the panels that are `in_sleeve` to where most of them is round the body, and their threads are
    /// clear.
    fn fit_sleeve(&mut self, in_sleeve: &[bool]) {
        let is_own = |vertex: usize| in_sleeve[self.panels[vertex]];
        let own = Vec::from_iter((0..self.places.len()).filter(|&vertex| is_own(vertex)));
        let armhole = self.pieces.cut.seams.iter().flatten().map(|thread| thread.map(|vertex| vertex as usize));
        let armhole = armhole.filter(|&[a, b]| is_own(a) != is_own(b)).flatten().filter(|&vertex| is_own(vertex));
        let (armhole, all) = (Vec::from_iter(armhole), bounds(own.iter().map(|&vertex| self.places[vertex])));
        if armhole.is_empty() {
            return;
        }
        let pivot = armhole.iter().map(|&vertex| self.places[vertex]).sum::<DVec3>() / armhole.len() as f64;
        let across = DVec3::Z.cross(all.0.midpoint(all.1) - pivot).normalize_or(DVec3::Y);
        let [samples, threads] = self.probes(in_sleeve);
        let motion = |(turn, slide): (i32, i32)| {
            Pose::from_rotation_translation(DQuat::from_rotation_z(f64::from(turn) * TURNS.1), pivot)
                * Pose::from_translation(across * f64::from(slide) * SLIDES.1 - pivot)
        };
        let score = |it| self.blocked(&samples, motion(it)) - BLOCKING * self.blocked(&threads, motion(it));
        // Sewing moves it, so it should fit as well a little to either side.
        let with_margin =
            |(turn, slide)| [-MARGIN, 0, MARGIN].map(|it| score((turn, slide + it))).into_iter().sum::<f64>();
        let tried = (-TURNS.0..=TURNS.0).cartesian_product(-SLIDES.0..=SLIDES.0).map(|it| (with_margin(it), it));
        let best = tried.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| score(best.1) > score((0, 0)) + GAIN);
        if let Some(motion) = best.map(|it| motion(it.1)) {
            own.into_iter().for_each(|vertex| self.places[vertex] = motion.transform_point3(self.places[vertex]));
        }
    }
}

/// Where the vertices of some `pieces` are to be sewn from. They, and the ways that `is_blocked` tells of, are in m in
/// the pattern's own coordinates, in which Y is up and Z is the front.
pub(super) fn arrange(pieces: &PatternPieces, is_blocked: impl Fn([DVec3; 2]) -> bool) -> Vec<DVec3> {
    let mesh = &pieces.cut.mesh;
    let mut panels = vec![0; mesh.positions.len()];
    for (panel, group) in mesh.groups.iter().enumerate() {
        let vertices = group.triangles.iter().flat_map(|&triangle| mesh.triangles[triangle as usize]);
        vertices.for_each(|vertex| panels[vertex as usize] = panel);
    }
    let mut arrangement = Arrangement { pieces, places: mesh.positions.clone(), panels, is_blocked };
    let middle = mesh.bounds().0.x.midpoint(mesh.bounds().1.x);
    let shoulders = arrangement.shoulders(middle);
    arrangement.fit_height(&shoulders);
    let torso = Vec::from_iter(shoulders.iter().flat_map(|&seam| arrangement.sides(seam)));
    for &shoulder in &shoulders {
        arrangement.fit_sleeve(&arrangement.sleeve(shoulder, &torso, middle));
    }
    arrangement.places
}
