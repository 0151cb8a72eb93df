//! What the window learns of a world as soon as it is built.

use std::path::PathBuf;
use std::sync::Arc;

use glam::DVec3;
use slake::schema::{Step, Value};
use slake::{Scene, SceneError, World};
use slake_bake::SceneFile;
use slake_render::{Series, Stage};

use crate::camera::Camera;
use crate::capture::Capture;
use crate::frame::Frame;

/// The proportions of the view in a window of the usual size.
const VIEW: [u32; 2] = [740, 650];
/// A ground is framed if it is within so many sizes of the bodies.
const FARTHEST_FALL: f64 = 2.0;
/// An eye and its target that have room for a person, in m.
const EMPTY_VIEW: [DVec3; 2] = [DVec3::new(1.2, 1.7, 3.4), DVec3::new(0.0, 0.7, 0.0)];

#[derive(Clone)]
pub struct Start {
    pub camera: Camera,
    /// The files that the scene names.
    pub inputs: Vec<PathBuf>,
    /// Before the pre-roll.
    pub frame: Arc<Frame>,
    pub scene: Arc<Scene>,
    /// The keys that the engine's warnings say to add, and their values.
    pub advice: Vec<(String, Value)>,
}

impl Start {
    /// With what captures the frames that follow.
    pub fn of(file: &SceneFile, world: &World) -> (Self, Capture) {
        let camera = first_camera(world);
        let mut capture = Capture::new([camera.eye(), camera.target]);
        let (frame, scene) = (capture.frame(world, true), Arc::new(file.scene.clone()));
        let advice = world.warnings().iter().filter_map(advice).collect();
        (Self { camera, inputs: file.inputs().into(), frame, scene, advice }, capture)
    }
}

fn advice(warning: &SceneError) -> Option<(String, Value)> {
    let [Step::Key(list), Step::Index(index), ..] = &warning.path[..] else { return None };
    let (key, value) = warning.help.as_ref()?.strip_prefix("add `")?.split_once('`')?.0.split_once(" = ")?;
    Some((format!("{list}.{index}.{key}"), Value::Number(value.parse().ok()?)))
}

/// That of the scene's preview. If that is automatic, it also takes in the ground that the bodies will fall to.
fn first_camera(world: &World) -> Camera {
    let (preview, props) =
        (&world.scene().preview, [world.props(), world.free_liquid(), world.frayed_edges()].concat());
    let (mut bodies, grounds) = (world.surfaces(), world.grounds());
    if bodies.is_empty() && props.is_empty() && preview.camera.is_none() {
        return Camera::new(EMPTY_VIEW, preview.fov);
    }
    let (low, high) = slake_geometry::bounds(bodies.iter().flat_map(|it| it.positions.iter().copied()));
    let falls = grounds.iter().map(|ground| (ground.point - low).project_onto(ground.normal));
    if let Some(fall) = falls.into_iter().find(|fall| fall.length() < FARTHEST_FALL * low.distance(high)) {
        let mut fallen = bodies.clone();
        fallen.iter_mut().flat_map(|body| &mut body.positions).for_each(|position| *position += fall);
        bodies.extend(fallen);
    }
    let series = Series::new(&Stage { bodies: &bodies, props: &props, grounds: &grounds });
    let asked = slake_render::Camera { position: preview.camera, target: preview.target, fov: preview.fov };
    let mut camera = Camera::new(series.viewpoint(&asked, VIEW), preview.fov);
    // A chosen camera frames a wider picture, and an automatic one leaves no room to move.
    camera.zoom(0.75);
    camera
}
