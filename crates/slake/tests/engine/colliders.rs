//! Contact and friction with the built-in shapes.

use slake::DVec3;
use slake::scene::{Collider, Motion, Scene, Shape};

use crate::support::*;

/// A patch that lies on `collider`, whose top is at y = 0. Their friction is 0.5 together.
fn lying_on(mut collider: Collider, gravity: [f64; 3]) -> Scene {
    let mut patch = cloth(Shape::sheet([0.2, 0.2], [6, 6]), 300.0);
    (patch.position, patch.friction, collider.friction) = (DVec3::new(0.3, 0.0005, 0.0), Some(0.25.into()), 1.0.into());
    let mut scene = scene(patch, gravity, 0.0);
    scene.collider.push(collider);
    scene
}

#[test]
fn friction_holds_below_the_limit_and_slides_above_it() {
    let slope = |degrees: f64| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        (before_and_after(lying_on(Collider::new(Shape::Plane), [G * sin, -G * cos, 0.0]), 2.0), G * (sin - 0.5 * cos))
    };
    assert!(farthest_move(&slope(26.0).0) < 1e-5);
    let ([_, end], acceleration) = slope(32.0);
    assert_close(centre(&end).x - 0.3, acceleration * 2.0, 0.01);
}

#[test]
fn a_turntable_carries_cloth_round_without_drift() {
    let mut table = Collider::new(Shape::cuboid([1.2, 0.1, 1.2]));
    table.position.y = -0.05;
    table.motion = Motion::default().then(4.0, [0.0; 3], [0.0, 240.0, 0.0]);
    let mut world = build(lying_on(table, [0.0, -G, 0.0]));
    run(&mut world, 0.5);
    let early = centre(&look(&world));
    run(&mut world, 3.0);
    assert!(centre(&look(&world)).distance(early * DVec3::new(-1.0, 1.0, -1.0)) < 1e-4);
}

#[test]
fn cloth_rests_half_its_thickness_off_every_shape() {
    type Distance = fn(DVec3) -> f64;
    let shapes: [(Shape, Distance); 3] = [
        (Shape::sphere(0.1), |at| at.length() - 0.2),
        (Shape::capsule(0.1, 1.0), |at| at.with_z(0.0).length() - 0.2),
        (Shape::cuboid([0.2; 3]), |at| (at.abs() - 0.2).max(DVec3::ZERO).length()),
    ];
    for (shape, distance) in shapes {
        let (mut sheet, mut collider) = (cloth(Shape::sheet([0.5, 0.5], [16, 16]), 100.0), Collider::new(shape));
        (sheet.position.y, sheet.thickness) = (0.25, Some(0.006.into()));
        (collider.scale, collider.rotation.x, collider.friction) = (2.0, 90.0, 2.0.into());
        let mut drape = scene(sheet, [0.0, -G, 0.0], 3.0);
        drape.collider.push(collider);
        assert_close(
            before_and_after(drape, 1.0)[1].positions.iter().map(|&at| distance(at)).fold(1.0, f64::min),
            0.003,
            0.05,
        );
    }
}

#[test]
fn nothing_tunnels_through_a_sheet_of_no_thickness() {
    let mut thrown = lying_on(Collider::new(Shape::sheet([9.0; 2], [1; 2])), [0.0; 3]);
    (thrown.cloth[0].position.y, thrown.cloth[0].rotation.x, thrown.cloth[0].velocity.y) = (0.3, 25.0, -50.0);
    let mut world = build(thrown);
    for _ in 0..4 {
        world.step().unwrap();
        assert!(look(&world).positions.iter().all(|position| position.y > 0.0));
    }
}

#[test]
fn cloth_that_starts_inside_is_led_out_and_not_flung() {
    let mut sunk = lying_on(Collider::new(Shape::Plane), [0.0, -G, 0.0]);
    sunk.cloth[0].position.y = -0.05;
    let mut world = build(sunk);
    assert!(world.warnings()[0].to_string().starts_with("collider[0]: `c` starts inside"));
    for _ in 0..60 {
        world.step().unwrap();
        assert!(top_speed(&look(&world)) < 0.3);
    }
    assert_close(centre(&look(&world)).y, 0.0005, 0.05);
}

#[test]
fn nothing_is_pressed_through_the_floor() {
    let mut press = Collider::new(Shape::sphere(0.1));
    (press.position, press.motion) =
        (DVec3::new(0.3, 0.11, 0.0), Motion::default().then(0.2, [0.0, -0.02, 0.0], [0.0; 3]));
    let mut pinched = lying_on(Collider::new(Shape::Plane), [0.0, -G, 0.0]);
    pinched.collider.push(press);
    assert!(before_and_after(pinched, 0.5)[1].positions.iter().all(|position| position.y > 0.0));
}
