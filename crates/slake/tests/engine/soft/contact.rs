//! The skin against colliders and other bodies.

use slake::scene::Motion;

use super::*;

#[test]
fn a_ball_comes_to_rest_on_its_skin_and_not_its_cage() {
    let mut ball = solid(Shape::sphere(0.1), 1.0, 1e6, 0.4);
    (ball.cell, ball.cage, ball.position.y, ball.rotation) = (None, Some([4; 3]), 0.2, DVec3::new(45.0, 0.0, 35.0));
    let mut world = build(on_the_floor(ball, 15.0));
    run(&mut world, 1.0);
    let cage = world.cage("s").unwrap();
    assert!((0.096..0.1).contains(&cage.frame().position.y) && cage.points().iter().any(|point| point.y < -0.02));
    assert!(span(&look(&world), 1)[0].abs() < 1e-5);
}

#[test]
fn a_block_on_a_slope_sticks_or_slides_by_coulomb_s_law() {
    let (sine, cosine) = 20_f64.to_radians().sin_cos();
    for friction in [0.2, 0.5] {
        let mut block = solid(Shape::cuboid([0.1, 0.04, 0.1]), 0.02, 1e6, 0.3);
        (block.position.y, block.friction, block.damping) = (0.02, Some(friction.into()), Some(2.0.into()));
        let mut scene = on_the_floor(block, 0.0);
        (scene.world.gravity, scene.collider[0].friction) =
            ((DVec3::new(sine, -cosine, 0.0) * G).into(), friction.into());
        let mut world = build(scene);
        let [first, second] = [(); 2].map(|()| {
            run(&mut world, 0.3);
            momenta(&world, "s")[0].x / 0.4
        });
        let exact = (G * (sine - friction * cosine)).max(0.0) * 0.3;
        assert!(
            (second - first - exact).abs() < 0.02 * exact + 1e-4 && second < 2.1 * exact + 1e-5,
            "{first}, {second}"
        );
    }
}

#[test]
fn a_slippery_press_spreads_a_block_and_keeps_its_volume() {
    let mut block = solid(Shape::cuboid([0.1; 3]), 0.025, 2e4, 0.495);
    (block.position.y, block.friction) = (0.05, Some(0.0.into()));
    let (mut scene, mut plate) = (on_the_floor(block, 5.0), Collider::new(Shape::cuboid([1.0, 0.1, 1.0])));
    (plate.position.y, plate.motion) = (0.15, Motion::default().then(0.4, [0.0, -0.06, 0.0], [0.0; 3]));
    scene.collider.push(plate);
    let [_, end] = before_and_after(scene, 0.6);
    assert_close(span(&end, 1)[1] - span(&end, 1)[0], 0.04, 0.01);
    assert_close(volume(&end), 1e-3, 0.03);
}
