use std::time::Duration;

use glam::{DVec2, DVec3};

use super::*;
use crate::camera::Camera;
use crate::draft::Draft;
use crate::gesture::{GestureContext, Tip, Tool, Toolbox};
use crate::view_options::ViewOptions;

/// A simulation, handled as the window would, a frame to each move of the pointer.
struct Harness {
    simulation: Simulation,
    draft: Draft,
    toolbox: Toolbox,
    camera: Camera,
    folder: tempfile::TempDir,
}

fn started(text: &str, folder: &tempfile::TempDir) -> (Simulation, Result<Start, String>) {
    let (path, (wake, woken)) = (folder.path().join("scene.toml"), mpsc::channel());
    std::fs::write(&path, text).unwrap();
    let simulation = Simulation::start(Document::open(&path).unwrap(), Options::default(), move || {
        wake.send(()).unwrap_or_default()
    });
    woken.recv().unwrap();
    let start = simulation.report().start.clone().unwrap();
    (simulation, start)
}

impl Harness {
    fn new(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (simulation, start) = started(text, &folder);
        let draft = Draft::new(Document::open(&folder.path().join("scene.toml")).unwrap()).unwrap();
        let toolbox = Toolbox::new(simulation.report().history.at(0).unwrap(), &draft);
        Self { simulation, draft, toolbox, camera: start.unwrap().camera, folder }
    }

    fn latest(&self) -> Arc<crate::frame::Frame> {
        self.simulation.report().history.at(u32::MAX).unwrap().clone()
    }

    /// Sends the requests of `act`, and takes so many `steps`.
    fn act<T>(&mut self, steps: u32, act: impl FnOnce(&mut GestureContext) -> T) -> T {
        let (frame, scene) = (&self.latest(), &self.simulation.report().scene.clone());
        let (camera, view_options, toolbox) = (self.camera, ViewOptions::default(), &mut self.toolbox);
        let mut context = GestureContext {
            frame,
            scene,
            camera,
            view_options,
            toolbox,
            point: 0.003,
            is_playing: true,
            is_shifted: false,
            draft: &self.draft,
            layout: &Default::default(),
            time: 0.0,
            is_inverted: false,
            outcome: Default::default(),
        };
        let outcome = act(&mut context);
        for request in context.outcome.requests {
            match request {
                Request::Play => {}
                Request::Wait(frames) => self.advance(frames),
                _ => self.simulation.request(request),
            }
        }
        self.advance(steps);
        outcome
    }

    fn advance(&self, steps: u32) {
        let end = self.latest().number + steps;
        self.simulation.run_to(end);
        while self.latest().number < end {
            assert_eq!(self.simulation.report().failure, None);
            std::thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(self.simulation.report().refusal, None);
    }

    /// Drags from one point of the world to another, as they are seen.
    fn stroke(&mut self, tool: Tool, ends: [[f64; 3]; 2]) {
        let [from, to]: [DVec2; 2] = ends.map(|end| self.camera.project(end.into()).unwrap().0);
        let Some(mut gesture) = self.act(1, |context| tool.press(context, from)) else { return };
        for step in 1..=6 {
            self.act(1, |context| {
                gesture.follow(context, from.lerp(to, f64::from(step) / 6.0));
                gesture.tick(context);
            });
        }
        self.act(1, |context| gesture.finish(context));
    }

    /// Checks that the saved take ends where the run has, to the bit, and returns that world.
    fn replayed(&self) -> World {
        let ask =
            self.simulation.ask(|world, take| Ok((take.document(world.frame())?, world.surfaces(), world.frame())));
        let ((take, live, frames), path) = (ask().unwrap(), self.folder.path().join("take.toml"));
        take.saved_as(&path, &[]).unwrap();
        let scene = Document::open(&path).unwrap().parse().unwrap().scene;
        assert_eq!((scene.world.duration * scene.world.fps).round(), f64::from(frames));
        let mut world = World::new(scene).unwrap();
        (0..frames).for_each(|_| drop(world.step().unwrap()));
        assert!(
            world.surfaces().iter().zip(live).all(|(a, b)| a.positions == b.positions && a.attributes == b.attributes)
        );
        world
    }
}

const CURTAIN: &str = "
    preview = { camera = [0, 0, 1], target = [0, 0, 0] }
    [[cloth]]
    name = 'curtain'
    shape.sheet = { size = [0.4, 0.4], cells = [12, 12] }
    rotation = [90, 0, 0]
    pin = [{ region.box = { min = [-1, 0.19, -1], max = [1, 1, 1] } }]
    [[command]]
    time = 0.1
    set = { key = 'air.density', value = 1.1 }
";

#[test]
fn cloth_is_wetted_pinned_cut_and_unpinned_and_the_take_does_the_same() {
    let mut harness = Harness::new(CURTAIN);
    harness.toolbox.flow = 2.0;
    harness.stroke(Tool::Pour, [[0.0, 0.08, 0.0]; 2]);
    harness.advance(15);
    let ledger = harness.latest().ledger;
    assert!(ledger.supplied > 1e-4 && ledger.held > 0.8 * ledger.supplied, "it lands on steep cloth: {ledger:?}");
    harness.stroke(Tool::Pin, [[0.1, -0.1, 0.0]; 2]);
    harness.stroke(Tool::Cut, [[-0.3, 0.0, 0.0], [0.3, 0.01, 0.0]]);
    harness.stroke(Tool::Pin, [[0.0, 0.2, 0.0]; 2]);
    harness.simulation.request(Request::set("cloth.0.bending", 1e-5.into()));
    harness.advance(3);
    let world = harness.replayed();
    assert_eq!((world.statuses()[0].pieces, world.pins().len(), world.grabs().count()), (2, 0, 1));
    harness.stroke(Tool::Pin, [harness.latest().hands[0].1.into(); 2]);
    assert!(harness.latest().hands.is_empty());
}

#[test]
fn a_stroke_cuts_a_jelly_and_the_frame_shows_both_halves() {
    let mut harness = Harness::new(
        "world.gravity = [0, 0, 0]
        preview = { camera = [0, 0, 1], target = [0, 0, 0] }
        soft = [{ name = 'jelly', shape.box.size = [0.2, 0.2, 0.1], cell = 0.04 }]",
    );
    harness.stroke(Tool::Cut, [[0.01, -0.12, 0.05], [0.02, 0.12, 0.05]]);
    harness.advance(2);
    let status = harness.replayed().statuses().remove(0);
    assert_eq!((status.pieces, harness.latest().models[0].positions().len()), (2, status.vertices));
}

#[test]
fn a_mops_handle_follows_the_pointer_in_the_plane_of_the_view_and_twists() {
    let mut harness = Harness::new(
        "preview = { camera = [0, 0.1, 2], target = [0, 0.1, 0] }
        cloth = [{ name = 'mop', shape.mop = { count = 6, layers = 1, cells = 4 } }]",
    );
    harness.toolbox.is_along_floor = false;
    harness.stroke(Tool::Hand, [[0.0, 0.1, 0.0], [0.15, 0.2, 0.0]]);
    let place = harness.camera.project(DVec3::new(0.15, 0.2, 0.0)).unwrap().0;
    harness.act(1, |context| assert!(Tool::Hand.press(context, place).unwrap().scroll(context, 2.0)));
    let world = harness.replayed();
    let slake::scene::Shape::Mop(mop) = &world.scene().cloth[0].shape else { panic!("it is a mop") };
    let travel = mop.handle.motion.at(world.time());
    assert!(travel.translate.distance(DVec3::new(0.15, 0.1, 0.0)) < 0.003 && travel.rotate.y == 40.0, "{travel:?}");
}

#[test]
fn a_mop_keeps_its_height_along_the_floor_from_any_camera() {
    for (eye, is_steep) in
        [([0.0, 0.1, 2.0], false), ([-1.0, 1.5, 1.0], true), ([0.0, 2.0, 0.6], true), ([2.0, -1.0, 0.0], true)]
    {
        let mut harness = Harness::new(&format!(
            "preview = {{ camera = {eye:?}, target = [0, 0.1, 0] }}
            cloth = [{{ name = 'mop', shape.mop = {{ count = 6, layers = 1, cells = 4 }} }}]"
        ));
        // A level camera cannot show a way along the floor, so there the pointer goes up.
        let end = if is_steep { [0.15, 0.1, -0.1] } else { [0.15, 0.15, 0.0] };
        harness.stroke(Tool::Hand, [[0.0, 0.1, 0.0], end]);
        let travel =
            harness.latest().models.iter().find(|it| it.name == "mop" && !it.role.is_body()).unwrap().travel.translate;
        let is_right = if is_steep {
            travel.distance(DVec3::new(0.15, 0.0, -0.1)) < 0.005
        } else {
            travel.x > 0.14 && (-0.3..-0.1).contains(&travel.z)
        };
        assert!(travel.y == 0.0 && is_right, "{travel} from {eye:?}");
    }
}

#[test]
fn each_tip_dents_solid_and_flat_clay_and_each_stroke_is_undone_by_itself() {
    for (dimensions, tip) in [2, 3].into_iter().flat_map(|dimensions| Tip::ALL.map(|tip| (dimensions, tip))) {
        let mut harness = Harness::new(&format!(
            "preview = {{ camera = [0, 0, 0.3], target = [0, 0, 0] }}
            tool = [{{ shape.sphere.radius = 0.01, position = [0, 0.2, 0] }}]
            [[clay]]
            name = 'c'
            shape.box.size = [0.1, 0.06, 0.03]
            dimensions = {dimensions}
            cell = 0.003
            base = 'bonded'"
        ));
        harness.toolbox.tip = tip;
        let mut shapes = vec![harness.latest().models[0].points.clone()];
        for x in [-0.025, 0.025] {
            harness.stroke(Tool::Sculpt, [[x, if dimensions == 2 { 0.06 } else { 0.0 }, 0.015], [x, 0.015, 0.015]]);
            shapes.push(harness.latest().models[0].points.clone());
        }
        assert!(shapes[0] != shapes[1] && shapes[1] != shapes[2], "{tip:?} in {dimensions} dimensions");
        for (action, shape) in [("undo", 1), ("undo", 0), ("redo", 1)] {
            harness.simulation.request(Request::act(action, [("body", "c".into())]));
            harness.advance(1);
            assert!(harness.latest().models[0].points == shapes[shape], "{action} to {shape}: {tip:?}, {dimensions}");
        }
        harness.replayed();
    }
}

#[test]
fn a_bad_scene_is_refused_with_its_line() {
    let (_, start) = started(&CURTAIN.replace("rotation", "rotaton"), &tempfile::tempdir().unwrap());
    assert!(start.is_err_and(|error| error.contains("scene.toml:6") && error.contains("rotation")));
}

#[test]
fn the_report_can_be_read_while_the_world_is_busy() {
    let (harness, (entered, has_entered), (go_on, may_go_on)) =
        (Harness::new(CURTAIN), mpsc::channel(), mpsc::channel());
    let busy = harness.simulation.ask(move |_, _| Ok((entered.send(()), may_go_on.recv())));
    has_entered.recv().unwrap();
    harness.simulation.run_to(1);
    go_on.send(harness.latest().number).unwrap();
    assert_eq!(busy(), Ok((Ok(()), Ok(0))));
}

#[test]
fn a_pour_keeps_its_flow_while_the_window_is_not_drawn_and_stops_with_the_button() {
    let mut harness = Harness::new(&format!("world.fps = 30\n{CURTAIN}"));
    harness.toolbox.flow = 2.0;
    let stream = harness.act(29, |context| Tool::Pour.press(context, DVec2::ZERO)).unwrap();
    harness.act(10, |context| stream.finish(context));
    let supplied = harness.replayed().ledger().supplied;
    assert!((supplied / 2e-3 - 1.0).abs() < 0.02, "{supplied}");
}

#[test]
fn an_task_is_done_even_if_the_scene_is_left_at_once() {
    let (harness, (entered, has_entered), (go_on, may_go_on)) =
        (Harness::new(CURTAIN), mpsc::channel(), mpsc::channel::<()>());
    let _busy = harness.simulation.ask(move |_, _| Ok((entered.send(()), may_go_on.recv())));
    has_entered.recv().unwrap();
    let answer = harness.simulation.ask(|world, _| Ok(world.frame()));
    drop((harness, go_on));
    assert_eq!(answer(), Ok(0));
}
