//! Colliders and pins that come and go, and bodies that are put elsewhere.

use slake::scene::{
    Action, Bucket, Clay, Command, Fill, Follow, Joint, JointKind, Motion, MoveAction, Paint, SetAction, UnpinAction,
};
use slake::{DAffine3, DQuat};

use super::*;

fn one_of_each(height: f64) -> Scene {
    let mut scene = floor(0.0);
    scene.cloth.push(square("c", 0.1, 4, [0.0, height, 0.0]));
    scene.soft.push(jelly([1.0, height, 0.0]));
    scene.rigid.push(block("block", 1.0, [2.0, height, 0.0]));
    scene.rod.push(rope([3.0, height, 0.0]));
    scene
}

fn height(world: &World, name: &str) -> f64 {
    lowest(&world.surface(name).unwrap())
}

#[test]
fn what_lies_on_a_collider_that_was_added_falls_when_that_is_removed() {
    let mut world = build(one_of_each(0.3));
    run(&mut world, 0.05);
    for (name, top) in [("shelf", 0.2), ("table", 0.1)] {
        world.add(prop(name, Shape::cuboid([8.0, 0.02, 1.0]), [0.0, top - 0.01, 0.0])).unwrap();
    }
    for (gone, top) in [("floor", 0.2), ("shelf", 0.1)] {
        world.remove(gone).unwrap();
        assert_resumes(&mut world, |world| run(world, 1.0).clear());
        for name in ["c", "jelly", "block", "rope"] {
            assert!((height(&world, name) - top).abs() < 0.01, "{name} without the {gone}");
        }
    }
    assert!(world.contacts().unwrap().iter().all(|contact| contact.other == "table"));
    assert!(world.add(prop("table", Shape::Plane, [0.0; 3])).is_err() && world.scene().collider.len() == 1);
}

#[test]
fn liquid_stays_in_its_vessel_while_others_come_and_go_and_falls_when_that_goes() {
    let mut bucket = prop("bucket", Shape::Bucket(Bucket::default()), [0.0, 0.1, 0.0]);
    bucket.fill = Some(Fill::default());
    bucket.fill.as_mut().unwrap().volume = 1e-4;
    let mut world = build(floor(0.0));
    world.add(prop("ball", Shape::sphere(0.1), [2.0; 3])).unwrap();
    world.add(bucket).unwrap();
    world.add(block("block", 1.0, [1.0, 0.05, 0.0])).unwrap();
    world.remove("ball").unwrap();
    assert_resumes(&mut world, |world| run_balanced(world, 0.2));
    assert!(lowest(&world.free_liquid()[1]) > 0.09);
    world.remove("bucket").unwrap();
    assert_resumes(&mut world, |world| run_balanced(world, 0.5));
    assert!(lowest(&world.free_liquid()[1]) < 0.01);
    assert_close(world.ledger().free, 0.1, 0.01);
}

#[test]
fn a_pin_that_is_added_holds_its_body_where_it_has_fallen_to_until_it_is_removed() {
    let mut world = build(one_of_each(1.0));
    run(&mut world, 0.1);
    for name in ["c", "jelly", "rope"] {
        let held = world.points(name).unwrap()[0];
        let mut pin = Pin::new(Region::around(held, 1e-3));
        pin.motion = Motion::default().then(10.0, [1.0, 0.0, 0.0], [0.0; 3]);
        assert_eq!(world.add_pin(name, Pin::new(Region::Vertices(vec![2]))).unwrap(), 0);
        assert_eq!(world.add_pin(name, pin).unwrap(), 1);
        world.remove_pin(name, 0).unwrap();
        assert_resumes(&mut world, |world| run(world, 0.05).clear());
        assert_near(world.points(name).unwrap()[0], held + DVec3::X * 0.005, 1e-5);
        assert!(world.pins().iter().map(|it| (&*it.body, it.pin, it.points.len())).eq([(name, 0, 1)]));
        world.remove_pin(name, 0).unwrap();
        assert_resumes(&mut world, |world| run(world, 0.05).clear());
        assert!(world.points(name).unwrap()[0].y < held.y - 1e-3, "{name}");
    }
}

#[test]
fn a_pin_keeps_its_collider_and_its_commands_while_others_go() {
    let mut scene = one_of_each(1.0);
    let mut carrier = prop("carrier", Shape::sphere(0.01), [0.0, 2.0, 0.0]);
    carrier.motion = Motion::default().then(1.0, [0.0, 1.0, 0.0], [0.0; 3]);
    scene.collider.push(carrier);
    scene.cloth[0].pin = vec![Pin::new(Region::Vertices(vec![0])), Pin::default()];
    scene.cloth[0].pin[1].follow = Some(Follow::surface("carrier"));
    for (time, pin) in [(0.1, 0), (0.2, 1)] {
        let mut unpin = UnpinAction::default();
        (unpin.body, unpin.pin) = ("c".into(), pin);
        scene.command.push(Command::new(time, Action::Unpin(unpin)));
    }
    let mut world = build(scene);
    world.remove_pin("c", 0).unwrap();
    world.remove("floor").unwrap();
    assert!(world.remove("carrier").unwrap_err().to_string().contains("pin 0 of `c`"));
    assert_resumes(&mut world, |world| run(world, 0.2).clear());
    assert_close(height(&world, "c"), 1.2, 1e-6);
    run(&mut world, 0.1);
    assert!(world.pins().is_empty() && world.warnings().is_empty());
}

#[test]
fn a_pin_beside_a_rip_leaves_it_open_and_one_on_jelly_outlasts_a_cut() {
    let mut world = build(one_of_each(1.0));
    world.cut("c", &[DVec3::new(0.0, 1.0, -0.05), DVec3::new(0.0, 1.0, 0.05)]).unwrap();
    world.add_pin("c", pin_beyond([-1e-3, 0.0, -1.0])).unwrap();
    world.add_pin("jelly", pin_beyond([1.025, 0.0, -1.0])).unwrap();
    world.cut("jelly", &[DVec3::new(0.995, 1.0, -0.05), DVec3::new(0.995, 1.0, 0.05)]).unwrap();
    assert_resumes(&mut world, |world| run(world, 0.3).clear());
    for name in ["c", "jelly"] {
        let (low, high) = slake_geometry::bounds(world.points(name).unwrap());
        assert!(low.y < 0.8 && high.y > 0.999, "{name} is from {low} to {high}");
    }
}

#[test]
fn an_edit_that_is_refused_leaves_the_world_as_it_was() {
    let mut scene = one_of_each(1.0);
    scene.cloth[0].pin.push(Pin::new(Region::Vertices(vec![0])));
    let mut world = build(scene);
    run(&mut world, 0.05);
    let (saved, scene, points) = (world.save(), world.scene().clone(), world.points("c").unwrap());
    let [mut painted, mut weightless, mut lost] = [(); 3].map(|()| Pin::default());
    (painted.paint, weightless.weight, lost.follow) =
        (Some(Paint::Group("hem".into())), 0.0, Some(Follow::surface("nothing")));
    for pin in [painted, weightless, lost, pin_beyond([5.0; 3]), Pin::new(Region::Vertices(vec![99]))] {
        assert!(world.add_pin("c", pin).is_err());
    }
    let shifted = Vec::from_iter(points.iter().map(|point| point + DVec3::X));
    let outcomes = [
        world.add_pin("block", Pin::default()).map(drop),
        world.remove_pin("c", 1),
        world.apply(&Action::Drag(Default::default())),
        world.cut("c", &[DVec3::ZERO; 2]),
        world.set_positions("c", &shifted),
        world.set_positions("c", &points[1..]),
        world.set_positions("c", &[DVec3::NAN; 25]),
        world.set_velocities("jelly", &[DVec3::splat(1e9)]),
        world.teleport("c", DAffine3::from_translation(DVec3::X)),
        world.teleport("block", DAffine3::from_scale(DVec3::splat(2.0))),
        world.teleport("floor", DAffine3::IDENTITY),
        world.pose("floor", &[]),
    ];
    assert!(outcomes.iter().all(Result::is_err), "{outcomes:?}");
    assert!(world.save() == saved && *world.scene() == scene);
}

#[test]
fn a_body_that_is_put_elsewhere_flies_on_from_there_unstrained() {
    let motion =
        DAffine3::from_rotation_translation(DQuat::from_scaled_axis(DVec3::new(1.0, 2.0, -2.0)), DVec3::Y * 500.0);
    let (velocity, spin) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(0.0, 0.2, 0.1));
    for (name, by_points) in ["c", "jelly", "block", "rope"].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut scene = one_of_each(1.0);
        scene.world.gravity = DVec3::ZERO.into();
        let mut world = build(scene);
        let places = Vec::from_iter(world.points(name).unwrap().into_iter().map(|it| motion.transform_point3(it)));
        if by_points { world.set_positions(name, &places) } else { world.teleport(name, motion) }.unwrap();
        let velocities = Vec::from_iter(places.iter().map(|place| velocity + spin.cross(place - places[0])));
        world.set_velocities(name, &velocities).unwrap();
        assert_resumes(&mut world, |world| run(world, 0.1).clear());
        for ((now, then), velocity) in world.points(name).unwrap().into_iter().zip(places).zip(velocities) {
            assert_near(now, then + velocity * 0.1, 1e-4);
        }
    }
}

#[test]
fn a_pin_that_was_added_keeps_its_vertices_in_place_when_a_cut_comes_by() {
    let mut world = build(scene(cloth(Shape::mesh(rough_sheet([0.2; 2], [8; 2], 0.3, 4)), 200.0), [0.0; 3], 0.0));
    world.add_pin("c", pin_beyond([-1.0, -1.0, 0.0])).unwrap();
    assert_resumes(&mut world, |world| {
        world.cut("c", &[DVec3::new(-0.03, 0.0, -0.1), DVec3::new(0.04, 0.0, 0.1)]).unwrap();
        run(world, 0.05);
    });
    let (start, slides) = (rough_sheet([0.2; 2], [8; 2], 0.3, 4).positions, look(&world).slides);
    assert!(!slides.is_empty() && slides.iter().all(|slide| start[slide.vertex as usize].z < 0.0));
}

#[test]
fn what_is_unpinned_or_joined_can_teleport_and_takes_its_assembly() {
    let mut scene = one_of_each(1.0);
    scene.cloth[0].pin.push(Pin::default());
    scene.rigid.extend([block("arm", 1.0, [2.2, 1.0, 0.0]), block("door", 1.0, [5.0, 1.0, 0.0])]);
    scene.joint =
        vec![Joint::new("arm", [2.1, 1.0, 0.0], JointKind::Ball), Joint::new("door", [5.0; 3], JointKind::Ball)];
    scene.joint[0].to = Some("block".into());
    let (mut world, away) = (build(scene), DAffine3::from_translation(DVec3::Z));
    world.unpin("c", 0).unwrap();
    assert!(
        world.teleport("door", away).is_err() && world.set_positions("arm", &world.points("arm").unwrap()).is_err()
    );
    ["c", "block"].into_iter().for_each(|name| world.teleport(name, away).unwrap());
    run(&mut world, 0.1);
    for name in ["c", "block", "arm"] {
        assert_close(world.force(name).unwrap().center.z, 1.0, 1e-6);
        assert_near(world.velocities(name).unwrap()[1], DVec3::NEG_Y * G * 0.1, 0.01);
    }
}

#[test]
fn commands_that_count_their_targets_keep_those_while_others_come_and_go() {
    let mut scene = floor(0.0);
    scene.collider.extend([1.0, 2.0, 3.0].map(|x| prop(&format!("ball {x}"), Shape::sphere(0.1), [x, 0.0, 0.0])));
    scene.cloth.push(square("c", 0.1, 2, [0.0, 1.0, 0.0]));
    for name in ["collider[1]", "collider[2]"] {
        let mut order = MoveAction::default();
        (order.name, order.translate) = (name.into(), Some(DVec3::Y));
        scene.command.push(Command::new(0.02, Action::Move(order)));
    }
    for key in ["collider.2.friction", "cloth.friction"] {
        let mut set = SetAction::default();
        (set.key, set.value) = (key.into(), 0.9.into());
        scene.command.push(Command::new(0.02, Action::Set(set)));
    }
    let mut world = build(scene);
    world.remove("ball 1").unwrap();
    world.add(square("d", 0.1, 2, [0.0, 2.0, 0.0])).unwrap();
    assert_resumes(&mut world, |world| run(world, 0.1).clear());
    assert!(world.props().iter().map(|ball| lowest(ball) > 0.5).eq([true, false]) && world.warnings().is_empty());
    let is_set = |key| world.scene().get(&format!("{key}.friction"), 0.0) == Some(0.9.into());
    assert_eq!(["collider.ball 2", "collider.ball 3", "cloth.c", "cloth.d"].map(is_set), [true, false, true, false]);
}

#[test]
fn loose_clay_can_be_put_elsewhere_and_thrown_and_held_clay_cannot() {
    for gravity in [0.0, G] {
        let (mut scene, mut clay) = (floor(0.0), Clay::new("clay", Shape::cuboid([0.04; 3])));
        (clay.position.y, clay.cell, scene.world.gravity) = (0.02, Some(0.01), (DVec3::NEG_Y * gravity).into());
        scene.clay.push(clay);
        let (mut world, start) = (build(scene.clone()), DVec3::new(1.0, 1.0, 0.0));
        world.teleport("clay", DAffine3::from_rotation_z(0.5)).unwrap();
        assert_near(world.points("clay").unwrap()[0], DVec3::new(-0.5_f64.sin(), 0.5_f64.cos(), 0.0) * 0.02, 1e-5);
        world.set_positions("clay", &[start]).unwrap();
        world.set_velocities("clay", &[DVec3::X]).unwrap();
        assert_resumes(&mut world, |world| run(world, 0.2).clear());
        let centre = start + DVec3::new(0.2, -gravity * 0.02, 0.0);
        assert_near(world.points("clay").unwrap()[0], centre, 2e-3);
        assert_near(world.velocities("clay").unwrap()[0], DVec3::new(1.0, -gravity * 0.2, 0.0), 1e-3);
        assert!((height(&world, "clay") - centre.y + 0.02 * (0.5_f64.sin() + 0.5_f64.cos())).abs() < 2e-3);

        scene.clay[0].base = slake::scene::Base::Bonded;
        let mut world = build(scene);
        assert!(world.teleport("clay", DAffine3::IDENTITY).is_err() && world.set_velocities("clay", &[start]).is_err());
    }
}

#[test]
fn the_velocities_that_are_read_after_a_teleport_have_turned_along() {
    let (mut world, turn) = (build(one_of_each(1.0)), DAffine3::from_rotation_z(1.0));
    run(&mut world, 0.1);
    for name in ["c", "jelly", "block", "rope"] {
        world.teleport(name, turn).unwrap();
        assert_near(world.velocities(name).unwrap()[0], turn.matrix3 * DVec3::NEG_Y * G * 0.1, 0.01);
    }
}

#[test]
fn a_table_that_is_put_back_bears_a_puddle_again() {
    let (mut world, table) = (build(floor(0.0)), prop("table", Shape::cuboid([0.4, 0.1, 0.4]), [0.0, 0.5, 0.0]));
    for round in 1..=2 {
        world.add(table.clone()).unwrap();
        world.pour(DVec3::Y * 0.56, 1e-5, slake::scene::LiquidPreset::Water).unwrap();
        run_balanced(&mut world, 0.6);
        assert!(world.free_liquid()[1].positions.iter().any(|it| it.y > 0.54), "{round}");
        world.remove("table").unwrap();
        run_balanced(&mut world, 0.6);
    }
}
