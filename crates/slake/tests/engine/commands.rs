//! Actions, whether a program gives them or a scene lists them.

use slake::scene::{Action, Clay, ClayPin, Collider, Command, Pin, Region, Shape, Soft, Tool};
use slake::schema::Value;
use slake::{DVec3, Scene, World};

use crate::support::*;

pub fn action<const N: usize>(name: &str, entries: [(&str, Value); N]) -> Action {
    Action::from_value(&Value::table([(name, Value::table(entries))])).unwrap()
}

pub fn set(key: &str, value: impl Into<Value>) -> Action {
    action("set", [("key", key.into()), ("value", value.into())])
}

fn at(x: f64, y: f64, z: f64) -> Value {
    DVec3::new(x, y, z).into()
}

/// A sheet of 0.4 m, pinned along its low X edge.
fn tied(strength: f64) -> Scene {
    let mut sheet = square("c", 0.4, 16, [0.0; 3]);
    sheet.strength = Some(strength.into());
    sheet.pin.push(pin_between(-1.0, -0.199));
    scene(sheet, [0.0; 3], 2.0)
}

#[test]
fn a_hand_carries_cloth_exactly_and_tears_it_when_pulled_far() {
    let mut world = build(tied(150.0));
    let (start, grab) = (DVec3::X * 0.2, world.grab("c", DVec3::X).unwrap());
    let held: Vec<_> = world.grabs().collect();
    assert!(matches!(held[..], [(it, hand)] if it == grab && hand.distance(start) < 1e-6), "{held:?}");
    let mut pull_to = |target: DVec3| {
        let from = world.grabs().next().unwrap().1;
        let tears = (1..=20).map(|step| {
            world.drag(grab, from.lerp(target, f64::from(step) / 20.0)).unwrap();
            world.step().unwrap().len()
        });
        let tears: usize = tears.sum();
        assert!(look(&world).positions[8 * 17 + 16].distance(target) < 1e-5);
        tears
    };
    assert_eq!(pull_to(DVec3::new(0.1, 0.15, 0.0)), 0);
    assert!(pull_to(DVec3::new(0.7, 0.0, 0.0)) > 3);
    assert!(world.statuses()[0].pieces > 1);
}

#[test]
fn a_hand_cannot_push_cloth_through_the_floor() {
    let mut scene = scene(square("c", 0.4, 8, [0.0, 0.01, 0.0]), [0.0, -G, 0.0], 0.0);
    scene.collider.push(Collider::new(Shape::Plane));
    let mut world = build(scene);
    let grab = world.grab("c", DVec3::ZERO).unwrap();
    world.drag(grab, DVec3::Y * -0.1).unwrap();
    run(&mut world, 0.3);
    assert!(lowest(&look(&world)) > 0.0);
}

#[test]
fn a_moved_pin_arrives_and_stays_and_an_unpinned_cloth_falls() {
    let mut world = build(tied(f64::INFINITY));
    world
        .apply(&action("move", [("name", "c".into()), ("pin", 0.0.into()), ("translate", at(0.0, 0.01, 0.0))]))
        .unwrap();
    for _ in 0..3 {
        world.step().unwrap();
        let points = &world.pins()[0].points;
        assert!(points.len() == 17 && points.iter().all(|point| (point.y - 0.01).abs() < 1e-6));
    }
    world.apply(&action("unpin", [("body", "c".into())])).unwrap();
    world.apply(&set("world.gravity", at(0.0, -G, 0.0))).unwrap();
    run(&mut world, 0.3);
    assert!(world.pins().is_empty() && look(&world).positions[0].y < -0.2);
}

#[test]
fn a_still_mesh_that_is_moved_lifts_the_cloth_on_it() {
    let mut scene = scene(square("c", 0.2, 10, [0.0, 0.002, 0.0]), [0.0, -G, 0.0], 2.0);
    scene.collider.push(Collider::new(Shape::mesh(rough_sheet([0.5, 0.5], [4, 4], 0.0, 1))));
    let mut world = build(scene);
    run(&mut world, 0.1);
    for step in 1..=20 {
        let translate = at(0.0, 0.005 * f64::from(step), 0.0);
        world.apply(&action("move", [("name", "collider[0]".into()), ("translate", translate)])).unwrap();
        world.step().unwrap();
    }
    assert!(lowest(&look(&world)) > 0.1);
}

/// Every material, and an action of every kind with the frame after which it is done.
fn take() -> (Scene, Vec<(u32, Action)>) {
    let mut scene = tied(100.0);
    scene.world.gravity = (DVec3::Y * -G).into();
    let mut jelly = Soft::new("jelly", Shape::sphere(0.05));
    (jelly.position.z, jelly.cell) = (1.0, Some(0.04));
    jelly.pin.push(Pin::new(Region::around([0.0, 0.05, 1.0], 0.02)));
    let mut clay = Clay::new("clay", Shape::sphere(0.03));
    (clay.position.z, clay.cell) = (2.0, Some(0.005));
    clay.pin.push(ClayPin::new(Region::around([0.0, -0.03, 2.0], 0.02)));
    let mut ball = Collider::new(Shape::mesh(slake_geometry::shapes::capsule(0.05, 0.0)));
    ball.position.y = -0.07;
    (scene.soft, scene.clay, scene.collider) = (vec![jelly], vec![clay], vec![ball]);
    scene.tool.push(Tool::new(Shape::sphere(0.01)));
    let actions = [
        (0, action("grab", [("body", "c".into()), ("point", at(0.2, 0.0, 0.0))])),
        (0, action("cut", [("body", "c".into()), ("path", Value::List(vec![at(0.0, 0.0, -0.2), at(0.0, 0.0, 0.0)]))])),
        (0, set("tool.position", at(0.0, 0.04, 2.0))),
        (1, action("drag", [("to", at(0.22, 0.02, 0.0))])),
        (1, set("tool.shape.box.size", at(0.02, 0.02, 0.02))),
        (2, action("move", [("name", "tool[0]".into()), ("translate", at(0.0, -0.02, 0.0))])),
        (2, action("move", [("name", "collider[0]".into()), ("translate", at(0.0, 0.02, 0.0))])),
        (3, action("pour", [("position", at(-0.1, 0.01, 0.1)), ("volume", "2 ml".into()), ("liquid", "wine".into())])),
        (
            4,
            action(
                "grab",
                [("hand", 7.0.into()), ("body", "jelly".into()), ("controls", Value::List(vec![0.0.into()]))],
            ),
        ),
        (5, action("unpin", [("body", "jelly".into())])),
        (6, action("move", [("name", "c".into()), ("pin", 0.0.into()), ("rotate", at(3.0, 0.0, 0.0))])),
        (8, set("cloth.c.material", "silk")),
        (8, set("clay.color", "#336699")),
        (9, action("release", [])),
        (9, set("tool.position", at(0.0, 0.2, 2.0))),
        (11, action("undo", [("body", "clay".into())])),
        (12, action("redo", [("body", "clay".into())])),
    ];
    (scene, actions.into())
}

#[test]
fn listed_commands_replay_a_live_take_to_the_bit_even_across_checkpoints() {
    let (scene, actions) = take();
    let mut listed = scene.clone();
    listed.command = actions.iter().map(|(frame, it)| Command::new(f64::from(*frame) / 60.0, it.clone())).collect();
    let (mut live, mut idle, mut replay) = (build(scene.clone()), build(scene), build(listed.clone()));
    for frame in 0..14 {
        actions.iter().filter(|(due, _)| *due == frame).for_each(|(_, action)| live.apply(action).unwrap());
        // Both the scene as it stands and the first one must do.
        let scene = if frame % 2 == 0 { listed.clone() } else { replay.scene().clone() };
        replay = World::restore(scene, &replay.save(), options(1, true)).unwrap();
        assert_eq!(replay.step(), live.step());
        idle.step().unwrap();
        for (ours, theirs) in replay.surfaces().iter().zip(live.surfaces()) {
            assert!(ours.positions == theirs.positions, "{} in frame {frame}", ours.name);
        }
    }
    assert!(replay.save() == live.save() && !warned(&replay, "left out"));
    assert!(live.ledger().held > 0.0);
    assert!(idle.surfaces().iter().zip(live.surfaces()).all(|(idle, live)| idle.positions != live.positions));
}

#[test]
fn a_bad_action_is_refused_and_changes_nothing_and_a_bad_command_is_found_before_the_run() {
    let scene = take().0;
    let mut world = build(scene.clone());
    let before = world.save();
    for (action, words) in [
        (set("cloth.c.strenght", 1.0), "did you mean `strength`"),
        (set("cloth.c.strength", -1.0), "out of range"),
        (set("cloth.c.scale", 2.0), "cannot change"),
        (set("cloth.7.strength", 2.0), "unknown item `7`"),
        (set("cloth..strength", 2.0), "is not a key"),
        (set("cloth.c.texture", "a.png"), "scene's own tables"),
        (set("tool.shape", "plane"), "a box, a sphere or a capsule"),
        (action("grab", [("body", "clay".into()), ("point", at(0.0, 0.0, 0.0))]), "`clay` is `[[clay]]`"),
        (action("grab", [("body", "c".into())]), "either `point` or `controls`"),
        (action("grab", [("body", "c".into()), ("point", at(f64::NAN, 0.0, 0.0))]), "out of range"),
        (action("move", [("name", "c".into())]), "`pin` is missing"),
        (action("move", [("name", "tool[0]".into()), ("translate", at(99.0, 0.0, 0.0))]), "several frames"),
        (action("unpin", [("body", "c".into()), ("pin", 3.0.into())]), "no pin 3"),
    ] {
        let error = world.apply(&action).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert!(world.save() == before && *world.scene() == scene);
        let mut listed = scene.clone();
        listed.command.push(Command::new(1.0, action));
        assert!(World::new(listed).err().unwrap().key().starts_with("command[0]"));
    }
}

#[test]
fn a_command_that_misses_is_a_warning_about_that_command() {
    let mut scene = tied(100.0);
    let drag = |time| Command::new(time, action("drag", [("to", at(0.0, 0.0, 0.0))]));
    scene.command = vec![Command::new(0.0, set("air.density", 0.0)), drag(0.02), drag(0.04)];
    let mut world = build(scene);
    run(&mut world, 0.1);
    assert!(world.warnings().iter().map(|warning| warning.key()).eq(["command[1].drag.hand"]));
}

#[test]
fn keys_read_back_in_si_units_with_their_presets() {
    let mut scene = take().0;
    scene.set("soft.young", &"3 kPa".into()).unwrap();
    scene.air.wind = slake::scene::Keyed::starting(0.0, DVec3::ZERO).then(2.0, DVec3::X * 8.0);
    assert_eq!(scene.get("soft.jelly.young", 0.0), Some(3000.0.into()));
    assert_eq!(scene.get("soft[0].poisson", 0.0), Some(0.49.into()));
    assert_eq!(scene.get("air.wind", 0.5), Some(at(2.0, 0.0, 0.0)));
    assert_eq!(scene.get("tool.shape.sphere.radius", 0.0), Some(0.01.into()));
    let keys = "density capacity diffusivity evaporation shrinkage stiffness failure_strain color";
    keys.split(' ').for_each(|key| assert!(scene.get(&format!("clay.0.{key}"), 0.0).is_some(), "{key}"));
    assert_eq!([scene.get("soft.cage", 0.0), scene.get("soft.nothing", 0.0)], [None, None]);
}

#[test]
fn a_weave_can_change_before_the_pour_that_first_wets_it() {
    let pour = action("pour", [("position", at(0.0, 0.01, 0.0)), ("volume", "1 ml".into())]);
    for pour_time in [0.05, 0.1] {
        let mut scene = tied(100.0);
        scene.command = vec![Command::new(0.05, set("cloth.wet_strength", 0.2)), Command::new(pour_time, pour.clone())];
        let mut world = build(scene);
        run(&mut world, 0.15);
        assert!(!warned(&world, "left out") && world.scene().cloth[0].wet_strength == Some(0.2));
    }
}

#[test]
fn keys_about_liquid_and_wind_get_a_warning_where_nothing_feels_them() {
    let mut dry = tied(100.0);
    (dry.cloth[0].capacity, dry.cloth[0].wicking) = (Some(2.0), Some(1e-5));
    let mut clay = Scene::default();
    (clay.clay, clay.air.wind) = (vec![Clay::new("k", Shape::sphere(0.01))], DVec3::X.into());
    let keys = |scene| build(scene).warnings().iter().map(|warning| warning.key()).collect::<Vec<_>>();
    assert_eq!([keys(dry), keys(clay)].concat(), ["cloth[0].capacity", "cloth[0].wicking", "air.wind"]);
}

#[test]
fn a_move_goes_the_short_way_round_by_angles_or_by_a_quaternion() {
    let half = (-179.0_f64).to_radians() / 2.0;
    let quaternion = Value::List([0.0, half.sin(), 0.0, half.cos()].map(Value::from).into());
    for across in [("rotate", at(0.0, -179.0, 0.0)), ("quaternion", quaternion)] {
        let mut held = tied(800.0);
        held.cloth[0].pin[0].motion = slake::scene::Motion::default().then(1.0, [0.0; 3], [0.0, 179.0, 0.0]);
        held.world.drag = 20.0.into();
        let mut world = build(held);
        run(&mut world, 1.5);
        let before = look(&world);
        world.apply(&action("move", [("name", "c".into()), ("pin", 0.0.into()), across])).unwrap();
        assert!(run(&mut world, 0.5).is_empty());
        assert_close(before.positions[0].distance(look(&world).positions[0]), 0.2 * 2_f64.to_radians(), 1e-3);
    }
}

#[test]
fn the_first_tear_is_told_once_with_its_time_place_and_tension_and_a_cut_is_none() {
    let mut scene = tied(100.0);
    scene.cloth[0].rip_strength = Some(1.0.into());
    let mut world = build(scene);
    world.cut("c", &[DVec3::new(0.3, 0.0, 0.0), DVec3::new(0.1, 0.0, 0.0)]).unwrap();
    let grab = world.grab("c", DVec3::Z * 0.2).unwrap();
    let mut torn = Vec::new();
    for frame in 1..=60 {
        assert_eq!(world.statuses()[0].first_tear.is_some(), !torn.is_empty());
        world.drag(grab, DVec3::Z * (0.2 + 0.008 * f64::from(frame))).unwrap();
        let events = world.step().unwrap().into_iter();
        torn.extend(
            events
                .filter_map(|it| if let slake::Event::Tear(tear) = it { Some(tear) } else { None })
                .filter(|it| !it.cut),
        );
    }
    let first = world.statuses()[0].first_tear.unwrap();
    assert!(torn.len() > 3 && first.time == torn[0].time && torn.iter().any(|it| it.position == first.position));
    assert_close(first.tension, 100.0, 0.1);
    let restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
    assert!(
        warned(&world, "`c` first tears after")
            && world.warnings().len() == 1
            && restored.warnings() == world.warnings()
    );
}

#[test]
fn a_grab_is_described_as_the_pin_that_would_hold_the_same() {
    let mut scene = tied(f64::INFINITY);
    scene.soft.push(Soft::new("s", Shape::cuboid([0.1; 3])));
    (scene.soft[0].position.y, scene.soft[0].rotation.z, scene.soft[0].cell) = (1.0, 90.0, Some(0.05));
    (scene.cloth[0].position.y, scene.cloth[0].rotation.x) = (0.3, 180.0);
    let mut world = build(scene);
    for (body, place) in [("c", DVec3::new(0.1, 0.3, 0.1)), ("s", DVec3::new(0.05, 1.02, 0.0))] {
        let grab = world.grab(body, place).unwrap();
        world.drag(grab, place + DVec3::Y * 0.01).unwrap();
        world.step().unwrap();
        let held = world.held_by(grab).unwrap();
        assert!(held.body == body && held.center.distance(place) < held.radius && held.radius < 0.05, "{held:?}");
        assert!(held.translate.distance(DVec3::Y * 0.01) < 1e-3, "{held:?}");
    }
}
