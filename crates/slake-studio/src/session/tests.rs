use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::draft::{Edit, keys, nested, presets};
use crate::simulation::Request;

const CURTAIN: &str = "
    world.preroll = 0.1
    [[cloth]]
    name = 'curtain'
    shape.sheet = { size = [0.4, 0.4], cells = [8, 8] }
    rotation = [90, 0, 0]
    pin = [{ region.box = { min = [-1, 0.19, -1], max = [1, 1, 1] } }]";

fn started(document: &Document) -> Session {
    let (wake, woken) = mpsc::channel();
    let simulation = Simulation::start(document.clone(), Default::default(), move || wake.send(()).unwrap_or_default());
    woken.recv().unwrap();
    let start = simulation.report().start.clone().unwrap().unwrap();
    let mut session = Session::new(Draft::new(document.clone()).unwrap(), simulation, start);
    session.settle();
    session
}

fn curtain() -> Session {
    started(&Document::unsaved("scene.toml".into(), CURTAIN.into()))
}

impl Session {
    /// Waits until all requests are done and reported, and ends the undo step.
    fn settle(&mut self) {
        (0..2).for_each(|_| self.simulation.ask(|_, _| Ok(()))().unwrap());
        while self.simulation.report().preroll.is_some() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let frame = self.simulation.ask(|world, _| Ok(world.frame()))().unwrap();
        while self.catch_up().is_none() && self.run.latest.number != frame {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.undo.close();
    }

    fn run_to(&mut self, frame: u32) {
        self.scrub(frame);
        while self.catch_up().is_none() && self.run.latest.number < frame {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// The frame, and all of the world's state.
    fn snapshot(&self) -> (u32, Vec<DVec3>, Scene) {
        let state = |world: &slake::World| (world.frame(), world.surfaces().remove(0).positions, world.scene().clone());
        self.simulation.ask(move |world, _| Ok(state(world)))().unwrap()
    }

    fn cut(&mut self) {
        let path = slake::schema::Value::List(vec![(DVec3::X * -0.3).into(), (DVec3::X * 0.3).into()]);
        self.handle("Cut", vec![Request::act("cut", [("body", "curtain".into()), ("path", path)])], true);
        self.settle();
    }

    fn take_step(&mut self, direction: Direction) {
        self.retrace(direction).unwrap();
        self.settle();
    }
}

#[test]
fn handling_and_live_edits_are_undone_and_redone_to_the_bit() {
    let mut session = curtain();
    session.run_to(3);
    let first = session.snapshot();
    session.edit(Edit::set("air.wind", (DVec3::Z * 3.0).into())).unwrap();
    session.settle();
    session.run_to(6);
    let second = session.snapshot();
    session.cut();
    session.run_to(9);
    let third = session.snapshot();
    assert!(session.has_unsaved_take() && !session.is_ahead() && session.run.latest.statuses[0].pieces == 2);
    for (direction, state) in
        [(Direction::Undo, &second), (Direction::Undo, &first), (Direction::Redo, &second), (Direction::Redo, &third)]
    {
        session.take_step(direction);
        assert!(session.snapshot() == *state && !session.is_ahead(), "at frame {}", state.0);
        assert_eq!((session.draft.document.is_edited(), session.has_unsaved_take()), (state.0 > 3, state.0 > 6));
        assert!((0..=state.0).all(|number| session.simulation.report().history.at(number).unwrap().number == number));
    }
}

#[test]
fn a_run_goes_on_from_an_earlier_frame_with_the_scenes_edits_and_its_take_replays() {
    let mut session = curtain();
    session.run_to(6);
    session.cut();
    session.edit(Edit::set("air.wind", (DVec3::Z * 3.0).into())).unwrap();
    session.settle();
    session.run_to(10);
    let before = session.snapshot();
    session.scrub(2);
    session.toggle_gravity();
    session.settle();
    assert_eq!((session.frame(), session.run.latest.statuses[0].pieces), (2, 1));
    session.run_to(8);
    let (frame, positions, scene) = session.snapshot();
    assert_eq!((scene.air.wind.at(0.0).z, scene.world.gravity.at(0.0).y), (3.0, 0.0));
    let take = session.simulation.ask(|world, take| take.document(world.frame()))().unwrap();
    let mut world = slake::World::new(take.parse().unwrap().scene).unwrap();
    (0..frame).for_each(|_| drop(world.step().unwrap()));
    assert!(world.surfaces()[0].positions == positions);
    session.take_step(Direction::Undo);
    assert!(session.snapshot() == before);
}

#[test]
fn frames_that_ran_with_other_keys_are_simulated_anew() {
    let mut session = curtain();
    session.run_to(8);
    let calm = session.snapshot().1;
    session.edit(keys::set(&session.draft, "air.wind", session.time(), (DVec3::Z * 5.0).into())).unwrap();
    session.settle();
    session.scrub(0);
    session.play(true);
    session.play(false);
    session.settle();
    session.run_to(8);
    let shown = session.shown().clone();
    assert!(shown.places(&shown.models[0]).iter().zip(&calm).any(|(now, calm)| now.distance(*calm) > 0.01));
}

#[test]
fn edits_that_will_not_build_are_rolled_back_and_can_be_redone() {
    let mut session = curtain();
    assert!(session.edit(Edit::set("cloth.0.scale", "large".into())).is_err() && !session.is_ahead());
    for (key, value) in [("cloth.0.scale", (-1.0).into()), ("cloth.0.rest", nested("uv", 1.0.into()))] {
        session.edit(Edit::set(key, value)).unwrap();
    }
    assert!(session.is_ahead());
    session.roll_back();
    assert!(!session.is_ahead() && !session.draft.document.is_edited());
    assert_eq!(session.retrace(Direction::Redo).as_deref(), Ok("Set cloth.0.scale"));
}

#[test]
fn steps_outlive_a_new_world_and_a_save_in_another_folder() {
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(here.path().join("patch.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    let text = format!("collider = [{{ shape.mesh = 'patch.obj', position = [0, 0, 2] }}]\n{CURTAIN}");
    std::fs::write(here.path().join("scene.toml"), text).unwrap();
    let mut earlier = started(&Document::open(&here.path().join("scene.toml")).unwrap());
    earlier.cut();
    earlier.edit(presets::PRESETS[0].add(&earlier.draft, earlier.spot())).unwrap();
    for _ in 0..2 {
        earlier.undo.close();
        earlier.edit(crate::draft::outline::delete(&earlier.draft, "collider.0")).unwrap();
    }
    let mut session = started(&earlier.draft.document);
    session.follow_on(earlier);
    session.save_as(&there.path().join("scene.toml")).unwrap();
    for colliders in [1, 2, 1] {
        session.retrace(Direction::Undo).unwrap();
        assert_eq!(session.draft.document.parse().unwrap().scene.collider.len(), colliders);
    }
    assert!(session.undo.next(Direction::Undo).is_none(), "the cut went with its run");
}

#[test]
fn a_joint_is_moved_turned_and_scaled_with_its_body() {
    let text = "
        rigid = [{ name = 'door', shape.box = {}, position = [1, 0, 0] }, { name = 'wall', shape.box = {} }]
        joint = [
            { body = 'door', to = 'wall', position = ['50 cm', 0, 0], kind.hinge.axis = [0, 1, 0] },
            { body = 'wall', position = [0, 0, 1], kind.slider.axis = [1, 0, 0] },
        ]";
    let mut session = started(&Document::unsaved("scene.toml".into(), text.into()));
    let mut joints_after = |key, value| {
        session.edit(Edit::set(key, value)).unwrap();
        let keys = ["0.position", "0.kind.hinge.axis", "1.position", "1.kind.slider.axis"];
        keys.map(|key| crate::draft::vector(&session.draft.value(&format!("joint.{key}"), 0.0).unwrap()).unwrap())
    };
    let [x, y, z] = DVec3::AXES;
    assert_eq!(joints_after("rigid.0.position", (x * 3.0).into()), [x * 2.5, y, z, x]);
    assert_eq!(joints_after("rigid.0.scale", 2.0.into()), [x * 2.0, y, z, x]);
    assert_eq!(joints_after("rigid.0.rotation", (z * 90.0).into()), [x * 3.0 - y, -x, z, x]);
    assert_eq!(joints_after("rigid.1.rotation", (y * 90.0).into()), [x * 3.0 - y, -x, x, -z]);
}

#[test]
fn going_on_from_before_unsaved_handling_waits_for_an_answer() {
    let mut session = curtain();
    session.run_to(4);
    session.cut();
    session.run_to(8);
    let go_on_from = |session: &mut Session, frame| {
        session.scrub(frame);
        session.toggle_gravity();
        session.settle();
        session.dropped_after()
    };
    assert_eq!(go_on_from(&mut session, 4), None, "the cut stays");
    let before = session.snapshot();
    assert_eq!(go_on_from(&mut session, 3), Some(3));
    session.bring_back_dropped();
    session.settle();
    assert!(session.snapshot() == before && session.has_unsaved_take() && session.dropped_after().is_none());

    assert_eq!(go_on_from(&mut session, 3), Some(3));
    session.give_up_dropped();
    assert!(session.dropped_after().is_none() && !session.has_unsaved_take());
    session.cut();
    session.kept_handling.clone().store(session.close_take(), std::sync::atomic::Ordering::Relaxed);
    assert_eq!(go_on_from(&mut session, 2), None, "a take has the cut");
}

#[test]
fn going_on_from_before_a_pin_was_set_waits_for_an_answer() {
    let mut session = curtain();
    session.run_to(4);
    session.toolbox.pins.push(0);
    let grab = Request::act("grab", [("body", "curtain".into()), ("point", DVec3::ZERO.into())]);
    session.handle("Pin", vec![grab], false);
    session.settle();
    for (frame, dropped_after, pins) in [(5, None, 2), (2, Some(2), 1)] {
        session.run_to(6);
        session.scrub(frame);
        session.toggle_gravity();
        session.settle();
        assert_eq!((session.dropped_after(), session.draft.scene.cloth[0].pin.len()), (dropped_after, pins));
    }
    session.bring_back_dropped();
    session.settle();
    assert_eq!(session.draft.scene.cloth[0].pin.len(), 2);
}

#[test]
fn the_first_border_of_a_seam_is_let_go_when_the_scene_is_edited() {
    let mut session = curtain();
    session.toolbox.border = Some(crate::layout::Stretch { border: 0, first: 8, edges: 8 });
    session.edit(Edit::set("cloth.0.edge_length", 0.02.into())).unwrap();
    assert_eq!(session.toolbox.border, None);
}
