//! The material against closed forms, and at its extremes.

use slake::scene::{Keyed, Motion, Paint, Painted, Pin, SoftPreset};
use slake::{Group, World};

use super::*;

#[test]
fn a_pulled_bar_narrows_by_its_poisson_ratio_and_a_hung_one_stretches_by_its_modulus() {
    for poisson in [0.0, 0.3, 0.499] {
        let mut bar = solid(Shape::cuboid([0.04, 0.6, 0.04]), 0.02, 3e5, poisson);
        bar.pin.push(Pin::new(slab(1, 0.3, 1.0)));
        let [start, end] = before_and_after(alone(bar, G, 90.0), 0.4);
        let moves: Vec<DVec3> = end.positions.iter().zip(&start.positions).map(|(a, b)| a - b).collect();
        let at_height = |y: f64| mean_where(&start, &moves, |at| (at.y - y).abs() < 1e-6).y;
        // Over the lower half, away from the clamp.
        assert_close(at_height(0.0) - at_height(-0.3), 1000.0 * G * 0.3 * 0.3 / 2.0 / 3e5, 0.02);
        let narrowing = -mean_where(&start, &moves, |at| at.y.abs() < 1e-6 && at.x > 0.0199).x / 0.02;
        assert!((narrowing / (1000.0 * G * 0.3 / 3e5) - poisson).abs() < 0.01, "{poisson}: {narrowing}");
    }
}

#[test]
fn a_cantilever_sags_as_it_should_when_one_cell_thick_or_nearly_incompressible() {
    for (cell, poisson, tolerance) in [(0.04, 0.0, 0.02), (0.02, 0.0, 0.02), (0.0133, 0.495, 0.06)] {
        let mut beam = solid(Shape::cuboid([0.48, 0.04, 0.04]), cell, 1e6, poisson);
        beam.pin.push(Pin::new(slab(0, -1.0, -0.24)));
        let [start, end] = before_and_after(alone(beam, 0.1, 12.0), 1.2);
        let sag = -0.02 - span(&end, 1)[0];
        assert_close(sag, 1.5 * 1000.0 * 0.1 * 0.48_f64.powi(4) / (1e6 * 0.04 * 0.04), tolerance + 0.02);
        assert_close(volume(&end), volume(&start), 1e-3);
    }
}

#[test]
fn a_body_comes_back_from_flat_inside_out_or_scrambled() {
    let scramble = |point: DVec3| (point * 4_321.0 + point.element_sum() * 987.0).map(f64::sin) * 0.05;
    let maps: [&dyn Fn(DVec3) -> DVec3; 3] = [&|point| point.with_y(0.0), &|point| point.with_x(-point.x), &scramble];
    for (poisson, (index, map)) in
        [0.1, 0.45].into_iter().flat_map(|it| maps.iter().enumerate().map(move |map| (it, map)))
    {
        let mut world = build(alone(solid(Shape::cuboid([0.1, 0.08, 0.06]), 0.02, 2e4, poisson), 0.0, 6.0));
        force_into(&mut world, map);
        assert!(volume(&look(&world)) < 0.1 * 48e-5);
        run(&mut world, 1.2);
        assert!(misfit(&world) < 1e-4, "map {index} at {poisson}: {}", misfit(&world));
        assert_close(volume(&look(&world)), 48e-5, 1e-3);
    }
}

#[test]
fn a_dropped_ball_keeps_its_volume_and_foam_does_not() {
    let worst = |material| {
        let mut ball = Soft::new("s", Shape::sphere(0.05));
        (ball.material, ball.cell, ball.position.y, ball.velocity.y) = (material, Some(0.0125), 0.06, -2.0);
        (ball.density, ball.young) = (Some(1000.0.into()), Some(2e4.into()));
        let mut scene = on_the_floor(ball, 0.0);
        scene.world.fps = 200.0;
        let mut world = build(scene);
        let start = volume(&look(&world));
        (0..20).map(|_| world.step().map(|_| 1.0 - volume(&look(&world)) / start).unwrap()).fold(0.0, f64::max)
    };
    let (jelly, foam) = (worst(SoftPreset::Jelly), worst(SoftPreset::Foam));
    assert!(jelly < 0.025 && foam > 0.1, "{jelly} and {foam}");
}

#[test]
fn a_coarse_bar_keeps_every_turn_that_it_is_twisted_by() {
    let mut bar = solid(Shape::cuboid([0.2, 0.04, 0.04]), 0.02, 3e4, 0.1);
    let mut turned = Pin::new(slab(0, 0.099, 1.0));
    turned.motion = Motion::default().then(0.6, [0.0; 3], [450.0, 0.0, 0.0]);
    (bar.density, bar.pin) = (Some(40.0.into()), vec![Pin::new(slab(0, -1.0, -0.099)), turned]);
    let mut world = build(alone(bar, 0.0, 0.0));
    let rest = look(&world).positions;
    let mut edge = Vec::from_iter((0..rest.len()).filter(|&it| rest[it].y > 0.019 && rest[it].z > 0.019));
    edge.sort_by(|&a, &b| rest[a].x.total_cmp(&rest[b].x));
    run(&mut world, 1.2);
    let now = look(&world).positions;
    let across = |vertex: usize| glam::DVec2::new(now[vertex].y, now[vertex].z);
    let twist: f64 = edge.windows(2).map(|pair| across(pair[0]).angle_to(across(pair[1])).to_degrees()).sum();
    assert!((twist - 450.0).abs() < 5.0, "{twist}");
}

/// A free block that has been twisted, and is let go while it spins and flies.
fn thrown(edit: impl Fn(&mut Soft)) -> World {
    let mut block = solid(Shape::cuboid([0.12, 0.06, 0.06]), 0.02, 5e3, 0.4);
    let mut pin = Pin::new(slab(0, -1.0, -0.06));
    (pin.motion, pin.release) = (Motion::default().then(0.1, [0.0, 0.03, 0.01], [40.0, 0.0, 0.0]), 0.1);
    block.pin.push(pin);
    edit(&mut block);
    let mut world = build(alone(block, 0.0, 0.0));
    run(&mut world, 0.15);
    world
}

#[test]
fn damping_and_goal_springs_calm_a_body_but_change_neither_momentum_nor_spin() {
    let misfits = [(0.0, 0.0), (3.0, 0.0), (0.0, 40.0)].map(|(damping, goal)| {
        let mut world = thrown(|block| (block.damping, block.goal) = (Some(damping.into()), goal.into()));
        let before = momenta(&world, "s");
        run(&mut world, 0.5);
        // The integrator's lead costs any wobbling body a trace of spin.
        for ((before, after), tolerance) in before.into_iter().zip(momenta(&world, "s")).zip([1e-4, 1e-2]) {
            assert!(before.distance(after) < tolerance * before.length(), "{damping}, {goal}: {before} became {after}");
        }
        (0..10).map(|_| world.step().map(|_| misfit(&world)).unwrap()).fold(0.0, f64::max)
    });
    assert!(misfits[1] < misfits[0] / 3.0 && misfits[2] < misfits[0] / 3.0, "{misfits:?}");
}

#[test]
fn goal_springs_alone_wobble_at_their_frequency() {
    let mut block = solid(Shape::cuboid([0.1; 3]), 0.05, 1.0, 0.0);
    block.goal = Keyed::starting(0.03, 0.0).then(0.04, 2.5);
    let mut world = build(alone(block, 0.0, 0.0));
    force_into(&mut world, |point| point.with_x(1.1 * point.x));
    run(&mut world, 0.2);
    assert_close(span(&look(&world), 0)[1], 0.045, 0.005);
}

#[test]
fn painted_halves_stretch_each_by_its_own_modulus() {
    let mut mesh = boxes(&[[[0.0, -0.2, 0.0], [0.04, 0.0, 0.04]], [[0.0, -0.4, 0.0], [0.04, -0.2, 0.04]]]);
    mesh.groups.push(Group::new("lower", (12..24).collect()));
    // Without the walls between the halves.
    mesh.triangles[4..6].fill([0; 3]);
    mesh.triangles[18..20].fill([0; 3]);
    let mut bar = solid(Shape::mesh(mesh), 0.02, 1.0, 0.0);
    bar.young = Some(Painted::new(Paint::Group("lower".into()), 9e5, 1e5));
    bar.pin.push(Pin::new(slab(1, 0.0, 1.0)));
    let [_, end] = before_and_after(alone(bar, G, 100.0), 0.3);
    assert_close(-0.4 - span(&end, 1)[0], 1000.0 * G * 0.02 * (3.0 / 9e5 + 1.0 / 1e5), 0.03);
}

#[test]
fn too_few_substeps_make_it_soft_and_say_so() {
    for substeps in [1, 3, 20] {
        let mut ball = solid(Shape::sphere(0.1), 0.04, 1e8, 0.499);
        (ball.position.y, ball.goal) = (0.3, 500.0.into());
        let mut scene = on_the_floor(ball, 0.0);
        scene.world.substeps = Some(substeps);
        let mut world = build(scene);
        for _ in 0..120 {
            world.step().unwrap();
            let ([low, high], [left, right]) = (span(&look(&world), 1), span(&look(&world), 0));
            assert!(low > -0.05 && high < 0.41 && right - left < 0.4, "{substeps}: {low} to {high}, {left} to {right}");
        }
        assert!(world.statuses()[0].stretch_softening > 10.0 && world.warnings()[0].cause.contains("softer"));
    }
}
