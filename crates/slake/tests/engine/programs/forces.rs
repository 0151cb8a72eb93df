//! Forces against known weights, and against the momentum that they give.

use slake::scene::{Attach, Bucket, Clay, Follow, Joint, JointKind, LiquidPreset, Motion, Pour, Quality};
use slake::{Mesh, Options};

use super::*;

/// Checks that `body` rests on `support` with all its weight, right under its centre of mass.
#[track_caller]
fn assert_borne(world: &World, body: &str, support: &str) {
    let (weight, own, below) = (weight(world, body), world.force(body).unwrap(), world.force(support).unwrap());
    assert_near(own.force, DVec3::Y * weight, 0.01 * weight);
    assert_near(own.torque, DVec3::ZERO, 1e-3 * weight);
    assert_near(below.force, -own.force, 1e-6 * weight);
    assert_near(below.torque, (own.center - below.center).cross(DVec3::NEG_Y * weight), 0.005 * weight);
    let contacts = world.contacts().unwrap();
    assert_near(contacts.iter().map(|it| it.force).sum(), own.force, 1e-4 * weight);
    for contact in contacts {
        assert_eq!([&*contact.body, &*contact.other], [body, support]);
        assert!(contact.position.y.abs() < 0.005 && contact.normal.y > 0.99, "{contact:?}");
    }
}

#[test]
fn every_kind_of_body_rests_on_every_kind_of_collider_with_its_weight() {
    let plate =
        Mesh::new([[-1.0, 0.0, -1.0], [-1.0, 0.0, 2.0], [2.0, 0.0, -1.0]].map(DVec3::from).into(), vec![[0, 1, 2]]);
    let mut clay = Clay::new("clay", Shape::cuboid([0.04, 0.02, 0.04]));
    (clay.position, clay.cell) = (DVec3::new(0.2, 0.01, 0.1), Some(0.005));
    for (shape, height) in [(Shape::Plane, 0.0), (Shape::cuboid([1.0; 3]), -0.5), (Shape::mesh(plate), 0.0)] {
        for name in ["c", "jelly", "block", "rope", "clay"] {
            let mut scene = floor(10.0);
            scene.collider = vec![prop("floor", shape.clone(), [0.0, height, 0.0])];
            match name {
                "c" => scene.cloth.push(square("c", 0.1, 4, [0.2, 0.002, 0.1])),
                "jelly" => scene.soft.push(jelly([0.2, 0.032, 0.1])),
                "block" => scene.rigid.push(block("block", 2.0, [0.2, 0.051, 0.1])),
                "rope" => scene.rod.push(rope([0.1, 0.004, 0.1])),
                _ => scene.clay.push(clay.clone()),
            }
            let mut world = build(scene);
            // By the second time it sleeps.
            for seconds in [0.5, 1.5] {
                println!("{name} at {height} after {seconds}");
                run(&mut world, seconds);
                assert_borne(&world, name, "floor");
            }
            assert_resumes(&mut world, |world| run(world, 0.05).clear());
        }
    }
}

#[test]
fn a_stack_on_a_slope_hands_down_its_weight_by_friction() {
    let mut scene = floor(0.0);
    let gravity = DVec3::new(1.5, -9.0, 1.0);
    scene.world.gravity = gravity.into();
    scene.rigid = vec![block("low", 3.0, [0.0, 0.05, 0.0]), block("high", 1.0, [0.0, 0.15, 0.0])];
    scene.cloth.push(square("c", 0.08, 4, [0.0, 0.202, 0.0]));
    for has_cloth in [true, false] {
        scene.cloth.truncate(has_cloth.into());
        let mut world = build(scene.clone());
        run(&mut world, 0.4);
        assert_near(world.force("floor").unwrap().force, gravity * 4.0, 0.2);
        let [low, high] = ["low", "high"].map(|name| world.force(name).unwrap().center);
        assert_near(world.force("floor").unwrap().torque, (low * 3.0 + high).cross(gravity), 0.02);
        assert_near(world.force("high").unwrap().force, -gravity, 0.05);
        let between = world.contacts().unwrap().into_iter().filter(|it| it.body != "c" && it.other != "floor");
        let on_high = between.map(|it| if it.body == "high" { it.force } else { -it.force });
        assert_near(on_high.sum(), -gravity, 0.1);
    }
}

#[test]
fn pins_bear_the_weight_and_the_moment_of_what_they_hold() {
    let hanging = |cells, stretch, pin: Pin| {
        let mut sheet = cloth(Shape::sheet([0.2; 2], [cells; 2]), stretch);
        (sheet.position.y, sheet.rotation.x, sheet.pin) = (0.9, 90.0, vec![pin]);
        scene(sheet, [0.0, -G, 0.0], 10.0)
    };
    let top = pin_beyond([-1.0, 0.999, -1.0]);
    let (mut spring, mut slack) = (top.clone(), top.clone());
    (spring.weight, slack.slack) = (0.7, 0.005.into());
    let mut starved = hanging(10, 1e5, top.clone());
    (starved.world.quality, starved.world.substeps) = (Quality::Fast, Some(8));
    // In substeps as long as these, more drag would bear a part of the weight.
    starved.world.drag = 4.0.into();
    let (mut soft, mut rod) = (floor(10.0), floor(10.0));
    soft.soft.push(jelly([0.0, 1.0, 0.0]));
    soft.soft[0].pin.push(pin_beyond([0.025, 0.0, -1.0]));
    rod.rod.push(Rod::new("rod", [[0.0, 1.0, 0.0], [0.1, 1.0, 0.0], [0.1, 1.0, -0.05]]));
    (rod.rod[0].young, rod.rod[0].edge_length) = (1e8, Some(0.0125));
    rod.rod[0].pin.push(Pin::new(Region::around([0.0, 1.0, 0.0], 0.02)));
    // The second has its mass scaled, and the fifth hangs by tethers.
    let scenes =
        [hanging(6, 200.0, top.clone()), hanging(24, 5e3, top), hanging(6, 200.0, spring), hanging(6, 200.0, slack)];
    for (index, scene) in scenes.into_iter().chain([starved, soft, rod]).enumerate() {
        println!("scene {index}");
        let mut world = build(scene);
        run(&mut world, 1.2);
        let name = world.statuses().remove(0).name;
        let (weight, pin, own) =
            (weight(&world, &name), world.pin_force(&name, 0).unwrap(), world.force(&name).unwrap());
        assert_near(pin.force, DVec3::NEG_Y * weight, 0.01 * weight);
        assert_near(pin.torque, (own.center - pin.center).cross(DVec3::NEG_Y * weight), 1e-3 * weight);
        assert_near(own.force, -pin.force, 1e-9);
        assert!(world.pin_force(&name, 1).is_err());
    }
}

#[test]
fn a_load_on_a_hammock_reaches_the_collider_that_its_pins_follow() {
    let mut scene = floor(8.0);
    scene.collider.push(prop("frame", Shape::sphere(0.01), [0.0, 1.0, 0.0]));
    scene.cloth.push(square("c", 0.3, 8, [0.0, 0.5, 0.0]));
    scene.cloth[0].pin = vec![pin_between(-1.0, -0.149), pin_between(0.149, 1.0)];
    scene.cloth[0].pin.iter_mut().for_each(|pin| pin.follow = Some(Follow::surface("frame")));
    scene.rigid.push(block("block", 0.2, [0.0, 0.552, 0.0]));
    let mut world = build(scene);
    run(&mut world, 1.5);
    let all = weight(&world, "block") + weight(&world, "c");
    assert_near(world.force("frame").unwrap().force, DVec3::NEG_Y * all, 0.02 * all);
    assert_near(world.force("block").unwrap().force, DVec3::Y * 0.2 * G, 0.02 * all);
    assert_close(world.pin_force("c", 1).unwrap().force.y, -all / 2.0, 0.05);
    assert_eq!(world.force("floor").unwrap().force, DVec3::ZERO);
}

#[test]
fn what_hangs_by_a_joint_a_hand_or_an_attachment_feels_its_weight() {
    let mut scene = floor(10.0);
    scene.rigid = vec![block("joined", 2.0, [0.0, 1.0, 0.0]), block("held", 3.0, [1.0, 1.0, 0.0])];
    scene.joint.push(Joint::new("joined", [0.0, 1.05, 0.0], JointKind::Ball));
    scene.soft.push(jelly([2.0, 1.0, 0.0]));
    scene.cloth = vec![square("c", 0.1, 3, [3.0, 1.0, 0.0]), square("patch", 0.05, 2, [3.0, 0.997, 0.0])];
    scene.cloth[0].pin.push(Pin::default());
    scene.attach.push(Attach::new("patch", "c"));
    let mut world = build(scene);
    world.grab("held", DVec3::new(1.0, 1.1, 0.0)).unwrap();
    world.grab("jelly", DVec3::new(2.0, 1.1, 0.0)).unwrap();
    run(&mut world, 1.0);
    for name in ["joined", "held", "jelly", "patch"] {
        assert_near(world.force(name).unwrap().force / weight(&world, name), DVec3::Y, 0.02);
    }
    assert_close(world.pin_force("c", 0).unwrap().force.y, -weight(&world, "c") - weight(&world, "patch"), 0.02);
}

#[test]
fn the_impulse_on_a_collider_is_the_momentum_that_it_takes() {
    let velocity = DVec3::new(2.0, -4.0, 0.0);
    for name in ["c", "jelly", "block", "rope"] {
        let mut scene = floor(0.0);
        scene.world.gravity = DVec3::ZERO.into();
        scene.collider[0].motion = Motion::default().then(1.0, [0.0, 0.5, 0.0], [0.0; 3]);
        match name {
            "c" => scene.cloth.push(square("c", 0.1, 4, [0.0, 0.1, 0.0])),
            "jelly" => scene.soft.push(jelly([0.0, 0.1, 0.0])),
            "block" => scene.rigid.push(block("block", 2.0, [0.0, 0.15, 0.0])),
            _ => scene.rod.push(rope([0.0, 0.1, 0.0])),
        }
        let mut world = build(scene);
        world.set_velocities(name, &[velocity]).unwrap();
        world.step_by(0.2).unwrap();
        let (impulse, before) = (world.force("floor").unwrap().force * 0.2, world.force(name).unwrap().center);
        world.step().unwrap();
        let left = (world.force(name).unwrap().center - before) * 60.0;
        assert_near(impulse * G / weight(&world, name), velocity - left, 0.05);
    }
}

#[test]
fn measuring_changes_no_bit_and_a_world_that_does_not_says_so() {
    let mut scene = floor(0.0);
    scene.cloth.push(square("c", 0.2, 5, [0.0, 0.12, 0.0]));
    scene.cloth[0].pin.push(pin_between(0.099, 1.0));
    scene.rigid.push(block("block", 0.1, [0.0, 0.051, 0.0]));
    let mut blind = Options::default();
    blind.forces = false;
    let mut worlds = [build(scene.clone()), World::with_options(scene, blind).unwrap()];
    worlds.iter_mut().for_each(|world| run(world, 0.3).clear());
    assert!(worlds[0].surfaces() == worlds[1].surfaces() && !worlds[0].contacts().unwrap().is_empty());
    assert!(worlds[1].contacts().is_err() && worlds[1].force("c").is_err() && worlds[1].pin_force("c", 0).is_err());
}

#[test]
fn a_body_that_falls_asleep_within_a_step_reads_its_weight_after_that() {
    let mut scene = floor(0.0);
    scene.rigid.push(block("block", 1.0, [0.0, 0.05, 0.0]));
    let mut world = build(scene);
    world.set_velocities("block", &[DVec3::new(1.0, -2.0, 0.0)]).unwrap();
    world.step_by(2.0).unwrap();
    assert_near(world.force("floor").unwrap().force, DVec3::new(0.5, -1.0 - G, 0.0), 0.05);
    assert_resumes(&mut world, |world| world.step().unwrap().clear());
    assert_borne(&world, "block", "floor");
}

#[test]
fn what_is_poured_into_a_vessel_weighs_on_that_and_on_what_bears_it() {
    let mut bucket = Bucket::default();
    (bucket.radius, bucket.height) = (0.04, 0.08);
    for is_rigid in [true, false] {
        let mut scene = floor(0.0);
        scene.world.fps = 30.0;
        if is_rigid {
            scene.rigid.push(block("vessel", 0.05, [0.3, 0.005, 0.0]));
            scene.rigid[0].shape = Shape::Bucket(bucket.clone());
        } else {
            scene.collider = vec![prop("floor", Shape::Bucket(bucket.clone()), [0.3, 0.0, 0.0])];
        }
        scene.pour.push(Pour::new(LiquidPreset::Water, DVec3::new(0.31, 0.06, 0.0), 2e-4));
        (scene.pour[0].start, scene.pour[0].end) = (0.1, Some(0.6));
        let mut world = build(scene);
        run(&mut world, 0.4);
        assert_resumes(&mut world, |world| run(world, 1.6).clear());
        let (all, below) = (G * (0.2 + if is_rigid { 0.05 } else { 0.0 }), world.force("floor").unwrap());
        assert_near(below.force, DVec3::NEG_Y * all, 0.01 * all);
        assert_near(below.torque, (DVec3::X * 0.3 - below.center).cross(below.force), 2e-3 * all);
        assert!(world.surfaces().iter().all(|vessel| top_speed(vessel) == 0.0));
        assert!(world.statuses().iter().all(|vessel| (vessel.mass - 0.05).abs() < 1e-12));
    }
}

#[test]
fn liquid_weighs_where_its_vessel_has_been_teleported_to() {
    let (mut bucket, mut scene) = (Bucket::default(), floor(0.0));
    (bucket.radius, bucket.height) = (0.04, 0.08);
    scene.rigid.push(block("vessel", 0.05, [0.0, 0.005, 0.0]));
    scene.rigid[0].shape = Shape::Bucket(bucket);
    scene.pour.push(Pour::new(LiquidPreset::Water, DVec3::Y * 0.06, 2e-4));
    (scene.pour[0].start, scene.pour[0].end) = (0.1, Some(0.4));
    let mut world = build(scene);
    run(&mut world, 1.0);
    world.force("floor").unwrap();
    world.teleport("vessel", slake::DAffine3::from_translation(DVec3::X * 2.0)).unwrap();
    for _ in 0..3 {
        world.step().unwrap();
        let (below, all) = (world.force("floor").unwrap(), G * 0.25);
        assert_near(below.torque, (DVec3::X * 2.0 - below.center).cross(DVec3::NEG_Y * all), 0.05 * all);
        assert!(top_speed(&world.surface("vessel").unwrap()) < 1e-3);
    }
}
