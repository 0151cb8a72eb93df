//! The skin against colliders and other bodies.

use slake::scene::{Motion, Pin};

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
    (plate.position.y, plate.motion) = (0.15, Motion::default().then(0.4, [0.0, -0.035, 0.0], [0.0; 3]));
    scene.collider.push(plate);
    let [_, end] = before_and_after(scene, 0.6);
    assert_close(span(&end, 1)[1] - span(&end, 1)[0], 0.065, 0.01);
    // The pressure is μ (1 / 0.65 - 1), and λ is 99 μ. Much further on, the block buckles.
    assert_close(volume(&end), 1e-3 * (1.0 - (1.0 / 0.65 - 1.0) / 99.0), 0.002);
}

#[test]
fn a_limp_bar_that_lands_on_end_folds_up_and_not_into_itself() {
    for (thickness, young, tilt) in [(0.015, 8e3, 2.0), (0.03, 2e4, 2.0), (0.02, 5e3, -5.0)] {
        let mut bar = Soft::new("s", Shape::cuboid([thickness, 0.4, 0.04]));
        (bar.cell, bar.young, bar.position.y, bar.rotation.z) = (Some(0.01), Some(young.into()), 0.25, tilt);
        let mut world = build(on_the_floor(bar, 0.0));
        run(&mut world, 1.5);
        assert_eq!(crossings(&world.surfaces()), 0, "{thickness} m thick");
    }
}

#[test]
fn a_block_that_buckles_under_a_press_comes_back() {
    let mut block = solid(Shape::cuboid([0.1; 3]), 0.0167, 5e4, 0.25);
    block.position.y = 0.05;
    let (mut scene, mut plate) = (on_the_floor(block, 6.0), Collider::new(Shape::cuboid([2.0, 0.1, 2.0])));
    scene.world.gravity = DVec3::ZERO.into();
    let press = Motion::default().then(0.4, [0.005, -0.092, 0.0], [0.0; 3]);
    (plate.position.y, plate.motion) = (0.15, press.then(0.6, [0.0, 2.0, 0.0], [0.0; 3]));
    scene.collider.push(plate);
    let mut world = build(scene);
    run(&mut world, 0.4);
    assert!(span(&look(&world), 1)[1] < 0.01);
    run(&mut world, 1.2);
    assert!(misfit(&world) < 3e-3, "{}", misfit(&world));
}

#[test]
fn a_ball_that_is_flung_at_a_mesh_bounces_off_in_shape() {
    let mut ball = solid(Shape::sphere(0.06), 0.02, 2e4, 0.49);
    (ball.position.y, ball.velocity.y) = (0.1, -11.0);
    let mut scene = alone(ball, 0.0, 3.0);
    scene.collider.push(Collider::new(Shape::mesh(boxes(&[[[-1.0, -0.01, -1.0], [1.0, 0.0, 1.0]]]))));
    let mut world = build(scene);
    run(&mut world, 1.0);
    assert!(span(&look(&world), 1)[0] > 0.1 && misfit(&world) < 5e-3, "{}", misfit(&world));
}

fn block(name: &str, side: f64, position: [f64; 3]) -> Soft {
    let mut block = solid(Shape::cuboid([side; 3]), side / 3.0, 5e4, 0.4);
    (block.name, block.position) = (name.into(), position.into());
    block
}

#[test]
fn a_block_rests_on_a_mesh_and_another_on_it() {
    let mut scene = alone(block("s", 0.1, [0.0, 0.055, 0.0]), G, 12.0);
    scene.soft.push(block("t", 0.07, [0.01, 0.16, 0.0]));
    scene.collider.push(Collider::new(Shape::mesh(boxes(&[[[-0.2, -0.1, -0.2], [0.2, 0.0, 0.2]]]))));
    let mut world = build(scene);
    run(&mut world, 1.0);
    let [lower, upper] = ["s", "t"].map(|name| world.surface(name).unwrap());
    assert!(span(&lower, 1)[0].abs() < 1e-3 && (span(&upper, 1)[0] - 0.098).abs() < 2e-3, "{:?}", span(&upper, 1));
    assert!(top_speed(&upper) < 5e-3 && world.warnings().is_empty(), "{}", top_speed(&upper));
}

#[test]
fn two_blocks_that_collide_keep_their_momentum_and_gain_no_energy() {
    for speed in [0.5, 4.0] {
        let mut scene = alone(block("s", 0.1, [-0.12, 0.0, 0.0]), 0.0, 0.0);
        scene.soft[0].velocity.x = speed;
        scene.soft.push(block("t", 0.1, [0.0, 0.01, 0.005]));
        let mut world = build(scene);
        run(&mut world, 0.2);
        let [first, second] = ["s", "t"].map(|name| momenta(&world, name)[0]);
        assert!((first + second).distance(DVec3::X * speed) < 1e-3 * speed, "{first} and {second}");
        assert!(second.x > 0.6 * speed && first.length_squared() + second.length_squared() < speed * speed);
    }
}

#[test]
fn a_limb_comes_to_rest_on_another_unless_told_not_to() {
    let lowest = |self_collision| {
        let arms = [[[0.01, 0.0, 0.0], [0.24, 0.02, 0.04]], [[0.01, 0.06, 0.0], [0.2, 0.08, 0.04]]];
        let mut clip = solid(Shape::mesh(boxes(&[[[0.0; 3], [0.02, 0.08, 0.04]], arms[0], arms[1]])), 0.02, 1e5, 0.3);
        (clip.pin, clip.self_collision) = (vec![Pin::new(slab(1, 0.0, 0.02))], self_collision);
        let [start, end] = before_and_after(alone(clip, G, 15.0), 0.7);
        let upper = start.positions.iter().zip(end.positions).filter(|(at, _)| at.y > 0.05);
        upper.map(|(_, now)| now.y).fold(1.0, f64::min)
    };
    assert!((lowest(true) - 0.02).abs() < 2e-3 && lowest(false) < 0.0, "{} and {}", lowest(true), lowest(false));
}

#[test]
fn a_sheet_bears_a_light_ball_and_a_heavy_one_tears_through() {
    let [light, heavy] = [1_000.0, 30_000.0].map(|density| {
        let mut sheet = cloth(Shape::sheet([0.3, 0.3], [16, 16]), 300.0);
        sheet.strength = Some(200.0.into());
        sheet.pin = vec![pin_between(-1.0, -0.149), pin_between(0.149, 1.0)];
        let mut ball = solid(Shape::sphere(0.04), 0.027, 100.0 * density, 0.3);
        (ball.position.y, ball.density) = (0.06, Some(density.into()));
        let mut scene = scene(sheet, [0.0, -G, 0.0], 3.0);
        scene.soft.push(ball);
        let mut world = build(scene);
        run(&mut world, 0.7);
        let (sag, lowest) = (span(&look(&world), 1)[0], span(&world.surface("s").unwrap(), 1)[0]);
        (lowest - sag, sag, world.statuses()[0].vertices > 17 * 17)
    });
    assert!((0.0..0.01).contains(&light.0) && light.1 < -0.03 && !light.2, "{light:?}");
    assert!(heavy.0 < -0.5 && heavy.2, "{heavy:?}");
}

#[test]
fn a_finger_sinks_alike_and_all_comes_to_rest_whether_it_is_a_mesh_or_built_in_at_any_frame_rate() {
    let volumes = [(false, 24.0), (true, 24.0), (true, 120.0)].map(|(is_mesh, fps)| {
        let mut block = solid(Shape::cuboid([0.1; 3]), 0.025, 1e5, 0.45);
        let ball = if is_mesh { Shape::mesh(slake_geometry::shapes::capsule(0.02, 0.0)) } else { Shape::sphere(0.02) };
        let mut finger = Collider::new(ball);
        (block.position.y, finger.position) = (0.05, DVec3::new(0.003, 0.122, 0.004));
        finger.motion = Motion::default().then(0.25, [0.0, -0.025, 0.0], [0.0; 3]);
        let mut scene = on_the_floor(block, 0.0);
        (scene.world.fps, scene.collider) = (fps, [scene.collider, vec![finger]].concat());
        let [_, end] = before_and_after(scene, 1.5);
        let tree = slake_geometry::TriangleTree::new(&end.positions, &end.triangles);
        let gap = tree.nearest(DVec3::new(0.003, 0.097, 0.004)).unwrap().distance - 0.02;
        assert!((-2e-4..2e-3).contains(&gap) && top_speed(&end) < 3e-3, "{gap} m, {} m/s", top_speed(&end));
        volume(&end)
    });
    volumes.iter().for_each(|&volume| assert_close(volume, volumes[0], 1e-3));
}

#[test]
fn jelly_on_the_floor_neither_buzzes_nor_walks() {
    let mut block = Soft::new("s", Shape::cuboid([0.1; 3]));
    (block.position.y, block.cell, block.young) = (0.05, Some(0.025), Some(3e4.into()));
    let mut world = build(on_the_floor(block, 0.0));
    run(&mut world, 3.0);
    let before = look(&world);
    run(&mut world, 1.0);
    assert!(top_speed(&look(&world)) < 3e-4 && farthest_move(&[before, look(&world)]) < 3e-6);
}
