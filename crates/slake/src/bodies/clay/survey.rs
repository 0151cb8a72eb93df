//! What the rest of a scene means for a lump of clay: whether anything is below it, and whether anything can reshape it.
//!
//! Voxels round a mesh's edges and drop its UVs, and their surface has new vertices in every frame. So clay gets them only if
//! it is wet, and something is there to dent it.

use glam::{DVec2, DVec3};
use slake_geometry::{Mesh, bounds};

use super::body::ClayBody;
use super::executor::Executor;
use super::partition::ClayEnvironment;
use super::sculpt::Sculpture;
use super::shape::closed_mesh;
use super::tool::Indenter;
use crate::colliders::PlacedCollider;
use crate::dynamics::ClayBirth;
use crate::input::{InputMesh, shape_mesh};
use crate::scene::{Action, BodyTable, Clay, ClayPreset, Collider, PLASTIC_LIMIT, Pose, Scene, Shape, turn};

/// A fall of less than this share of its size leaves no dent to speak of.
const SHORT_FALL: f64 = 0.05;
/// No part is taken to be thinner than this share of the volume over the area, when it is asked whether it could slump.
const THINNEST: f64 = 0.25;

/// Clay whose own `cell` leaves it no thicker than so many voxels, on average, could not show a dent.
const FEWEST_ACROSS: f64 = 2.0;
/// Clay that is so many times as wide as it is high is a layer. What is taller has been modelled, and so is well mixed.
const LAYER: f64 = 4.0;

impl ClayEnvironment {
    /// That of clay in a `scene`, where other clay `has_debris` or not.
    pub fn of(scene: &Scene, has_debris: bool) -> Self {
        let has_others = scene.moving_bodies() > 0 || scene.clay.len() > 1;
        let has_weight = scene.world.gravity != DVec3::ZERO.into() || !scene.pull.is_empty();
        let has_shapes = scene.collider.iter().any(|collider| collider.shape != Shape::Plane);
        let is_solid = !scene.rigid.is_empty() || !scene.tool.is_empty() || scene.clay.len() > 1;
        let is_pushed = scene.collider.iter().any(Collider::may_strike);
        Self { moves_it: has_others || has_weight || is_pushed, has_shapes: has_shapes || is_solid, has_debris }
    }
}

/// Where the vertices of a body's shape start, in m, unless it is a rod or a pattern.
fn start_of(table: BodyTable) -> Option<Vec<DVec3>> {
    let (shape, scale, rotation, position) = match table {
        BodyTable::Cloth(it) => (&it.shape, it.scale, it.rotation, it.position),
        BodyTable::Clay(it) => (&it.shape, it.scale, it.rotation, it.position),
        BodyTable::Soft(it) => (&it.shape, it.scale, it.rotation, it.position),
        BodyTable::Rigid(it) => (&it.shape, it.scale, it.rotation, it.position),
        BodyTable::Rod(_) => return None,
    };
    Some(shape_mesh(shape, scale).ok()??.positions.iter().map(|&place| position + turn(rotation) * place).collect())
}

/// How far a `mesh` can fall along `down` until it is on top of the box round a collider or another body, in m. It is `None` if nothing is below it.
fn fall(
    name: &str,
    mesh: &Mesh,
    down: DVec3,
    (scene, colliders, time): (&Scene, &[PlacedCollider], f64),
) -> Option<f64> {
    let (across, along) = down.any_orthonormal_pair();
    let level = |places: &[DVec3]| {
        bounds(places.iter().map(|it| DVec2::new(it.dot(across), it.dot(along)).extend(-it.dot(down))))
    };
    let (low, high) = level(&mesh.positions);
    let colliders = colliders.iter().filter(|collider| collider.collides());
    let grounds =
        colliders.clone().filter_map(|collider| collider.ground(time)).filter(|it| it.normal.dot(down) < -1e-3);
    let to_grounds = grounds
        .map(|it| mesh.positions.iter().map(|&place| (place - it.point).dot(it.normal)).fold(f64::INFINITY, f64::min));
    let others =
        scene.body_names().enumerate().filter(|it| it.1 != name).filter_map(|it| start_of(scene.body_table(it.0)));
    let boxes =
        colliders.filter_map(|collider| Some(collider.surface(time)?.positions)).chain(others).map(|it| level(&it));
    let below = boxes.filter(|(from, to)| {
        from.z < low.z + 1e-6 && from.cmplt(high).all() && to.truncate().cmpgt(low.truncate()).all()
    });
    // What is level with its foot stands beside it, or on it.
    below
        .filter(|(from, to)| from.z < low.z - 1e-6 || to.z < low.z + 1e-6)
        .map(|(_, to)| low.z - to.z)
        .chain(to_grounds)
        .reduce(f64::min)
}

impl ClayBody {
    /// For `clay` that enters a `scene` with these `colliders` at `time`, in s.
    pub fn survey(
        clay: &Clay,
        surroundings @ (scene, _, time): (&Scene, &[PlacedCollider], f64),
        executor: &mut Executor,
    ) -> ClayBirth {
        let pose = Pose::from_rotation_translation(turn(clay.rotation), clay.position);
        let input = InputMesh::new(&clay.shape, clay.scale, pose, slake_geometry::MAX_TRIANGLES).ok();
        // Building it says what is wrong.
        let Some((mesh, input)) = input.and_then(|input| Some((closed_mesh(&input).ok()?.0, input))) else {
            return ClayBirth::default();
        };
        let gravity = scene.world.gravity.at(time);
        let (down, (low, high)) = (gravity.normalize_or_zero(), mesh.bounds());
        let fall = (down != DVec3::ZERO).then(|| fall(&clay.name, &mesh, down, surroundings));
        let foot =
            mesh.positions.iter().copied().max_by(|a, b| a.dot(down).total_cmp(&b.dot(down))).unwrap_or_default();
        let board = (fall == Some(None)).then_some([foot, -down]);

        let will_be_let_go =
            scene.command.iter().any(|it| matches!(&it.action, Action::Unpin(it) if it.body == clay.name));
        let is_held = clay.is_held() && !will_be_let_go;
        let falls = !is_held && fall.flatten().is_some_and(|height| height > SHORT_FALL * low.distance(high));
        let is_pulled = |number| scene.body_table(number).pins().iter().any(|pin| !pin.motion.keys.is_empty());
        let is_struck = !scene.rigid.is_empty()
            || scene.clay.len() > 1
                && scene.clay.iter().any(|other| other.position.dot(down) < clay.position.dot(down) - 1e-6)
            || scene.collider.iter().any(Collider::may_strike)
            || (0..scene.body_names().count()).any(is_pulled);
        let wettest = clay.wet.iter().map(|wet| wet.moisture).fold(clay.moisture, f64::max);
        let thickness = 2.0 * slake_geometry::solid::volume(&mesh) / mesh.area();
        let slumps = |executor: &mut Executor| {
            let material = clay.resolved_material();
            let weight =
                gravity * material.density * (1.0 + material.capacity * wettest) / material.yield_stress.at(wettest);
            let floor = Vec::from_iter((clay.pin.is_empty()).then(|| Indenter::plane(foot, -down)));
            let height = |place: &DVec3| (foot - place).dot(down);
            let overhangs = (0..mesh.triangles.len()).map(|it| mesh.corners(it)).filter(|corners @ [a, b, c]| {
                let normal = (b - a).cross(c - a).normalize_or_zero();
                normal.dot(down) > 0.1 && (floor.is_empty() || corners.iter().any(|it| height(it) > 1e-6))
            });
            let (from, to) = bounds(overhangs.flatten());
            let (ledge, tall) =
                ((to - from).max(DVec3::ZERO).length(), mesh.positions.iter().map(height).fold(0.0, f64::max));
            // A ledge gives way once its length squared, times its weight, is over half its thickness. A plumb wall has to be crushed.
            let may = weight.length() * tall > 0.5
                || ledge > 0.0 && weight.length() * ledge.max(tall).powi(2) > THINNEST * thickness / 2.0;
            may && Sculpture::new(clay, &input, &mesh, (0, false), executor.pool)
                .is_ok_and(|mut it| it.would_slump(weight, &floor, executor))
        };
        let fits = clay.cell.is_none_or(|cell| thickness > FEWEST_ACROSS * cell);
        let is_plastic = wettest >= PLASTIC_LIMIT
            && (clay.yield_stress.is_some() || fits && (falls || is_struck || slumps(executor)));
        let is_layer = (high.x - low.x).min(high.z - low.z) >= LAYER * (high.y - low.y);
        let is_sediment = is_layer && clay.material == ClayPreset::Mud;
        ClayBirth { is_sculpted: is_plastic, board, is_sediment, is_let_go: false }
    }
}
