//! Sews a pattern on to the body, before its cloth enters the world.
//!
//! The panels are drawn together by threads in a small world of their own, which has the colliders as they stand and no
//! gravity. So nothing falls while it is open, and a panel finds its way round an arm. Where the seams have closed is
//! where the [garment](crate::bodies::cloth) starts, as one mesh.
//!
//! A thread that ran through the body would only press its ends on to the skin, where they would slide off. So those
//! ends are led round it, by the shortest detour that clears their whole seam: a strap goes over the shoulder.

use std::f64::consts::TAU;

use glam::DVec3;
use itertools::Itertools;
use slake_geometry::solid::Random;

use super::arranging::arrange;
use super::welding::weld;
use super::wrapping::wrap;
use super::{Options, World, warnings};
use crate::bodies::cloth::PatternPieces;
use crate::collision::CollisionWorld;
use crate::compute::SimdWidth;
use crate::constraints::join;
use crate::scene::{Cloth, Collider, MeshShape, Pin, Pose, Quality, Region, Scene, Shape, turn};
use crate::schema::SceneError;

/// In m/s: how fast the longest thread shortens, in the mean. Much faster, and a panel is caught on an arm.
const SEWING_SPEED: f64 = 0.6;
/// In s: the shortest and the longest that this may take, and the same for which it may settle afterwards.
const SEWING_TIME: [f64; 2] = [0.2, 3.0];
const SETTLING_TIME: [f64; 2] = [0.3, 1.5];
/// In 1/s. It keeps the panels from swinging.
const DRAG: f64 = 10.0;
/// Enough that a waistband does not shoot up the hips, and little enough that a panel slides round an arm.
const FRICTION: f64 = 0.15;
/// In edges: it settles until no stitch is longer than the first, and has failed if one stays longer than the second.
const CLOSED: [f64; 2] = [0.3, 1.5];
/// In edges. Panels that lay exactly in one plane could not buckle into gathers.
const RIPPLE: f64 = 0.01;

/// In m: detours are tried in steps of this, and go one further than they must.
const DETOUR_STEP: f64 = 0.01;
const DETOUR_STEPS: u32 = 15;
const DETOUR_DIRECTIONS: u32 = 16;
/// What leads an end round is a spring, which contact can overrule. It lets go after this share of the time.
const GUIDE_WEIGHT: f64 = 0.6;
const GUIDED: f64 = 0.8;

/// The pins that lead the blocked threads of a `seam` round what `is_blocked`, while it closes in so many `seconds`. The
/// vertices start at these `places`, in m.
fn guides(seam: &[[u32; 2]], places: &[DVec3], seconds: f64, is_blocked: impl Fn([DVec3; 2]) -> bool) -> Vec<Pin> {
    let ends = |thread: &[u32; 2]| thread.map(|vertex| places[vertex as usize]);
    let blocked = Vec::from_iter(seam.iter().filter(|thread| is_blocked(ends(thread))));
    let Some([from, to]) = blocked.first().copied().map(ends) else { return Vec::new() };
    let (x, y) = (to - from).normalize_or(DVec3::Z).any_orthonormal_pair();
    let angles = (0..DETOUR_DIRECTIONS).map(|turn| TAU * f64::from(turn) / f64::from(DETOUR_DIRECTIONS));
    let directions = angles.map(|angle| x * angle.cos() + y * angle.sin());
    let mut detours = (1..=DETOUR_STEPS).map(|step| f64::from(step) * DETOUR_STEP).cartesian_product(directions);
    let is_clear = |detour: DVec3| !seam.iter().any(|thread| is_blocked(ends(thread).map(|end| end + detour)));
    let Some((length, direction)) = detours.find(|&(length, direction)| is_clear(direction * length)) else {
        return Vec::new();
    };
    let guide = |[own, other]: [u32; 2]| {
        let (half_way, mut pin) =
            ((places[other as usize] - places[own as usize]) / 2.0, Pin::new(Region::Vertices(vec![own])));
        for share in [0.25, 0.5, GUIDED] {
            let closed = half_way * share * share * (3.0 - 2.0 * share);
            pin.motion = pin.motion.then(share * seconds, closed + direction * (length + DETOUR_STEP), DVec3::ZERO);
        }
        Pin { release: GUIDED * seconds, weight: GUIDE_WEIGHT, ..pin }
    };
    blocked.into_iter().flat_map(|&[a, b]| [[a, b], [b, a]]).map(guide).collect()
}

impl World {
    /// The height of the top of the meshes that could wear a pattern, in m, if there are both.
    pub(super) fn top_of_wearers(&self) -> Option<f64> {
        self.scene.cloth.iter().find(|it| matches!(it.shape, Shape::Pattern(_)))?;
        let (up, all) = (-self.scene.world.gravity.at(0.0).normalize_or_zero(), self.scene.collider.iter());
        let wearers = all.zip(&self.colliders).filter(|(it, _)| it.collide && matches!(it.shape, Shape::Mesh(_)));
        let places = wearers.filter_map(|(_, it)| it.obstacle(self.time())).flat_map(|it| it.positions);
        places.map(|place| place.dot(up)).reduce(f64::max)
    }

    /// Warns of each pattern that the pre-roll has dropped by a third of its height more than its wearer, which may
    /// crouch.
    pub(super) fn warn_of_fallen_garments(&mut self) {
        let up = -self.scene.world.gravity.at(0.0).normalize_or_zero();
        let Some((before, after)) = self.first_top_of_wearers.zip(self.top_of_wearers()) else { return };
        for (number, (cloth, slot)) in self.scene.cloth.iter().zip(&self.bodies).enumerate() {
            if !(self.scene.world.start.is_none() && matches!(cloth.shape, Shape::Pattern(_))) {
                continue;
            }
            let heights = |places: &[DVec3]| places.iter().map(|place| place.dot(up)).minmax().into_option();
            let ((hem, top), (_, now)) =
                heights(&slot.birth.places).zip(heights(&slot.places(0.0))).unwrap_or_default();
            if top - now - (before - after).max(0.0) > (top - hem) / 3.0 {
                let warning = SceneError::new(format!("this garment has fallen by {:.2} m in the pre-roll", top - now));
                let warning = warning
                    .with_help("check that its panels lie round the body, or lower its `scale` if it is too wide");
                self.warnings.push(warnings::about_body(&self.scene, number, warning.within("shape")));
            }
        }
    }

    /// The colliders that a `cloth` meets, as obstacles that stand where those are at `time`, in s.
    fn obstacles(&self, cloth: &Cloth, time: f64) -> Vec<Collider> {
        let is_met =
            |table: &Collider| table.collide && table.name.as_ref().is_none_or(|it| !cloth.ignore.contains(it));
        let colliders = self.colliders.iter().zip(&self.scene.collider).filter(|(_, table)| is_met(table));
        let obstacles = colliders.filter_map(|(collider, table)| {
            let shape = Shape::mesh(collider.obstacle(time)?);
            Some(Collider { hollow: table.is_hollow(), friction: FRICTION.into(), ..Collider::new(shape) })
        });
        obstacles.collect()
    }

    /// What tells whether one of its colliders stands on a way between two places, in m.
    fn blocker(&self) -> impl Fn([DVec3; 2]) -> bool {
        let surfaces = Vec::from_iter(&self.proxies);
        move |way| CollisionWorld { surfaces: &surfaces, shapes: &[] }.cast(way, [0.0, 1.0], |_| true).is_some()
    }

    /// Where the [joined](PatternPieces::joined_vertices) vertices of the `pieces` of a `cloth` lie once they are sewn round the colliders at `time` in s. They
    /// are in m in world space. Errors are relative to `shape.pattern`.
    pub(super) fn fit(&self, cloth: &Cloth, pieces: &PatternPieces, time: f64) -> Result<Vec<DVec3>, SceneError> {
        let mut scene = Scene { collider: self.obstacles(cloth, time), ..Scene::default() };
        (scene.world.gravity, scene.world.drag, scene.air.density) = (DVec3::ZERO.into(), DRAG.into(), 0.0.into());
        (scene.world.quality, scene.world.fps) = (Quality::Fast, 30.0);

        let simd = !matches!(self.simd, SimdWidth::Scalar);
        let options =
            Options { threads: self.pool.threads().try_into().expect("the caller is one"), simd, forces: false };
        let mut room = Self::before_preroll(scene, options).map_err(|error| SceneError::new(error.cause))?;
        let (is_blocked, pose) =
            (room.blocker(), Pose::from_rotation_translation(turn(cloth.rotation), cloth.position));
        let mut mesh = pieces.cut.mesh.clone();
        let is_blocked_in_pattern = |way: [DVec3; 2]| is_blocked(way.map(|it| pose.transform_point3(it)));
        if matches!(&cloth.shape, Shape::Pattern(pattern) if pattern.arrange) {
            mesh.positions = arrange(pieces, is_blocked_in_pattern);
        }
        wrap(pieces, &mut mesh.positions, is_blocked_in_pattern);
        let (mut rippled, mut random) = (mesh.clone(), Random::new(0));
        rippled.positions.iter_mut().for_each(|place| *place += random.offset() * (RIPPLE * pieces.edge_length));
        let shape = Shape::Mesh(MeshShape { file: rippled.into(), weld: false, ..MeshShape::default() });
        let mut panels = Cloth { position: cloth.position, rotation: cloth.rotation, ..Cloth::new("panels", shape) };
        (panels.strength, panels.friction) = (Some(f64::INFINITY.into()), Some(FRICTION.into()));

        let length = |[a, b]: [u32; 2], places: &[DVec3]| places[a as usize].distance(places[b as usize]);
        let threads = pieces.cut.seams.concat();
        let longest = threads.iter().map(|&thread| length(thread, &mesh.positions)).fold(0.0, f64::max);
        let seconds = (longest / SEWING_SPEED).clamp(SEWING_TIME[0], SEWING_TIME[1]);
        let start = Vec::from_iter(mesh.positions.iter().map(|&it| pose.transform_point3(it)));
        panels.pin = pieces.cut.seams.iter().flat_map(|seam| guides(seam, &start, seconds, &is_blocked)).collect();
        drop(is_blocked);
        room.add(panels).map_err(|error| SceneError::new(error.cause))?;
        if room.bodies[0].body.mesh().triangles != mesh.triangles {
            return Err(SceneError::new("a panel has a part with no width").with_help("widen it, or take it away"));
        }
        room.seams.push(join(room.bodies[0].id, &mesh, &threads, [0.0, seconds]));
        let widest = |room: &Self| {
            let places = room.bodies[0].places(room.time());
            let stitches =
                pieces.cut.seams.iter().enumerate().flat_map(|(seam, all)| all.iter().map(move |&it| (seam, it)));
            let gaps = stitches.map(|(seam, thread)| (length(thread, &places), seam, places[thread[0] as usize]));
            gaps.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let is_open = |room: &Self| widest(room).is_some_and(|it| it.0 > CLOSED[0] * pieces.edge_length);
        while room.time() < seconds + SETTLING_TIME[usize::from(is_open(&room))] {
            room.step().map_err(|error| SceneError::new(format!("while it was sewn, {error}")))?;
        }
        match widest(&room).filter(|it| it.0 > CLOSED[1] * pieces.edge_length) {
            Some((gap, seam, place)) => {
                let [from, to] = pieces.pattern.seams[seam].edges.map(|edge| pieces.pattern.describe(edge));
                let error = SceneError::new(format!("{from} stays {gap:.3} m from {to}, at {place:.3}"));
                Err(error.with_help(
                    "match its `scale` to the body, give that a `lead_in` if a limb is in the way, or place it by hand with `arrange = false`",
                ))
            }
            None => {
                let meshes = room.colliders.iter().filter_map(|collider| collider.obstacle(0.0));
                let places = room.bodies[0].places(room.time());
                Ok(weld(pieces, &places, meshes.collect(), room.blocker()))
            }
        }
    }
}
