//! Pins, grabs and the body's own frame.

use std::f64::consts::TAU;

use slake::scene::{Motion, Pin};
use slake::schema::Value;

use super::*;

#[test]
fn a_pin_carries_a_body_and_its_frame_along_its_path_and_lets_go() {
    let mut ball = solid(Shape::sphere(0.1), 0.04, 1e6, 0.3);
    (ball.position, ball.rotation.y) = (DVec3::splat(1e5), 90.0);
    // A core that holds no vertex of the skin.
    let mut pin = Pin::new(Region::around(ball.position, 0.07));
    (pin.motion, pin.release) = (Motion::default().then(0.3, [1.0, 0.0, 0.0], [0.0, 0.0, 90.0]), 0.5);
    ball.pin.push(pin);
    let mut world = build(alone(ball, G, 0.0));
    run(&mut world, 0.5);
    let frame = world.cage("s").unwrap().frame();
    assert!(frame.position.distance(DVec3::splat(1e5) + DVec3::X) < 2e-3, "{frame:?}");
    assert!(frame.axes.iter().zip([-DVec3::Z, -DVec3::X, DVec3::Y]).all(|(axis, exact)| axis.distance(exact) < 0.01));
    run(&mut world, 0.5);
    assert!(world.cage("s").unwrap().frame().position.y < 1e5 - 0.5);
}

#[test]
fn a_soft_pin_sags_as_its_key_says() {
    let mut block = solid(Shape::cuboid([0.1; 3]), 0.05, 1e7, 0.3);
    block.pin.push(Pin::new(slab(1, 0.05, 1.0)));
    block.pin[0].weight = 0.5;
    assert_close(farthest_move(&before_and_after(alone(block, G, 0.0), 0.5)), G / 900.0, 0.02);
}

#[test]
fn a_grabbed_point_of_the_skin_follows_the_hand() {
    let mut world = build(alone(solid(Shape::sphere(0.05), 0.02, 1e5, 0.45), G, 5.0));
    let start = look(&world).positions[77];
    let grab = world.grab("s", start * 1.5).unwrap();
    for frame in 1..=30 {
        let target = start + DVec3::new(0.01, 0.005, 0.0) * f64::from(frame);
        world.drag(grab, target).unwrap();
        world.step().unwrap();
        assert!(look(&world).positions[77].distance(target) < 1e-5, "frame {frame}");
    }
    assert_eq!(world.drag(grab, DVec3::NAN).unwrap_err().key(), "to");
    world.release(grab);
    assert_eq!(world.drag(grab, start).unwrap_err().key(), "hand");
    run(&mut world, 0.5);
    assert!(look(&world).positions[77].y < -0.2);
}

#[test]
fn grabbed_control_points_move_together() {
    let mut world = build(alone(solid(Shape::cuboid([0.1; 3]), 0.05, 1e5, 0.45), G, 0.0));
    assert_eq!(world.grab_points("s", &[0, 27]).unwrap_err().key(), "grab.controls[1]");
    assert!(world.grab_points("s", &[]).is_err() && world.grab_points("t", &[0]).is_err());
    let (start, grab) = (world.cage("s").unwrap().points(), world.grab_points("s", &[0, 3, 8]).unwrap());
    world.drag(grab, (start[0] + start[3] + start[8]) / 3.0 + 0.01).unwrap();
    run(&mut world, 0.1);
    let end = world.cage("s").unwrap().points();
    assert!([0, 3, 8].iter().all(|&control| end[control].distance(start[control] + 0.01) < 1e-6));
}

#[test]
fn a_ring_that_is_cut_again_after_it_has_opened_keeps_its_mass_and_its_calm() {
    const ROUND: u32 = 24;
    let place = |index: u32| {
        let [round, about] = [(index / 8, ROUND), (index % 8, 8)].map(|(it, all)| f64::from(it) / f64::from(all) * TAU);
        (DVec3::X * (0.08 + 0.025 * about.cos()) + DVec3::Y * 0.025 * about.sin()).rotate_y(round)
    };
    let quad = |own: u32| {
        let [a, b] = [own, own - own % 8 + (own + 1) % 8];
        [[a, (b + 8) % (8 * ROUND), b], [a, (a + 8) % (8 * ROUND), (b + 8) % (8 * ROUND)]]
    };
    let ring = Mesh::new((0..8 * ROUND).map(place).collect(), (0..8 * ROUND).flat_map(quad).collect());
    let mut ring = solid(Shape::mesh(ring), 0.0125, 2e4, 0.3);
    ring.pin = [-1.0, 1.0].map(|side| Pin::new(Region::around(DVec3::X * 0.08 * side, 0.03))).into();
    ring.pin[1].motion = Motion::default().then(0.2, [0.03, 0.0, 0.0], [0.0; 3]);
    let mut world = build(alone(ring, 0.0, 40.0));
    let mass = world.statuses()[0].mass;
    for (x, z) in [(0.003, 0.08), (0.02, -0.075)] {
        let path = Value::List([z - 0.03, z + 0.03].map(|z| DVec3::new(x, 0.0, z).into()).into());
        world.apply(&crate::commands::action("cut", [("body", "s".into()), ("path", path)])).unwrap();
        world.step().unwrap();
        assert!(top_speed(&world.surfaces()[0]) < 0.5, "{}", top_speed(&world.surfaces()[0]));
        run(&mut world, 0.3);
    }
    assert_eq!(world.statuses()[0].pieces, 2);
    assert_close(world.statuses()[0].mass, mass, 1e-9);
}

#[test]
fn corners_that_were_flung_round_a_thin_limb_do_not_throw_its_halves_when_it_is_split() {
    let mut world = build(alone(solid(Shape::cuboid([0.048, 0.004, 0.004]), 0.012, 2e4, 0.3), 0.0, 0.0));
    // This mode leaves the middle of each cell as it is.
    let flung = world.points("s").unwrap().into_iter().map(|it| it + DVec3::X * 0.3 * (it.y * it.z).signum());
    world.set_positions("s", &Vec::from_iter(flung)).unwrap();
    world.cut("s", &[DVec3::X * -0.03, DVec3::X * 0.03]).unwrap();
    assert!(world.points("s").unwrap().iter().all(|it| it.length() < 0.05));
    world.step().unwrap();
    assert!(world.statuses()[0].pieces == 2 && top_speed(&look(&world)) < 0.1);
}
