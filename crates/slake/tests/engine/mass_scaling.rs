//! Fine cloth takes long substeps, and behaves as it does in short ones.

use slake::scene::{Cloth, Collider, Cut, Quality, Scene, Shape};
use slake::{DVec3, World};

use crate::support::*;

/// Cloth of 32 cm with irregular edges of 4 mm.
fn fine(stretch: f64, seed: u64) -> Cloth {
    cloth(Shape::mesh(rough_sheet([0.32; 2], [80; 2], 0.24, seed)), stretch)
}

/// Checks that it takes less than half the substeps that its true masses would need.
#[track_caller]
fn assert_scaled(world: &World) {
    assert!(warned(&build(unscaled(world.scene().clone(), 2 * world.substeps())), "softer"));
    assert!(world.warnings().is_empty(), "{:?}", world.warnings());
}

/// The same in so many substeps, which leaves the masses as they are.
fn unscaled(mut scene: Scene, substeps: u32) -> Scene {
    scene.world.substeps = Some(substeps);
    scene
}

#[test]
fn a_hanging_strip_stretches_as_stated() {
    let (stretch, gravity) = (5e3, 1e3);
    let mut strip = fine(stretch, 1);
    strip.pin.push(pin_between(-1.0, -0.1599));
    let mut world = build(scene(strip, [0.0, 0.0, gravity], 600.0));
    let start = look(&world);
    run(&mut world, 0.1);
    let end = mean_where(&start, &look(&world).positions, |place| place.z > 0.1599).z - 0.16;
    assert_close(end, DENSITY * gravity * 0.32 * 0.32 / (2.0 * stretch), 0.005);
    assert_scaled(&world);
}

#[test]
fn it_swings_and_drapes_as_in_far_more_substeps() {
    let mut rag = fine(500.0, 2);
    (rag.bending, rag.pin) = (Some(1e-5.into()), vec![pin_between(-1.0, -0.1599)]);
    let (mut scene, mut ball) = (scene(rag, [0.0, -G, 0.0], 5.0), Collider::new(Shape::sphere(0.08)));
    ball.position = DVec3::new(0.02, -0.12, -0.04);
    scene.collider.push(ball);
    let (mut scaled, mut exact) = (build(scene.clone()), build(unscaled(scene, 900)));
    for _ in 0..15 {
        _ = (scaled.step().unwrap(), exact.step().unwrap());
        let apart = look(&scaled).positions.iter().zip(look(&exact).positions).map(|(a, b)| a.distance(b)).sum::<f64>()
            / 81_f64.powi(2);
        assert!(apart < 0.01 * 0.32, "{apart} m after {} s", exact.time());
    }
    assert!(exact.warnings().is_empty());
    assert_scaled(&scaled);
}

#[test]
fn sheets_that_collide_keep_their_momentum_and_gain_no_energy() {
    let (mut scene, mut other) = (scene(fine(500.0, 4), [0.0; 3], 0.0), fine(500.0, 5));
    (other.name, other.position.y, other.velocity.y) = ("d".into(), 0.04, -1.0);
    other.rotation = DVec3::new(8.0, 30.0, 0.0);
    scene.cloth.push(other);
    let mut world = build(scene);
    let sum = |world: &World, of: fn(DVec3) -> DVec3| {
        world.surfaces().iter().map(|it| total(it, |_, velocity| of(velocity))).sum::<DVec3>()
    };
    let (momentum, energy) = (sum(&world, |it| it), sum(&world, |it| it * it).element_sum());
    run(&mut world, 0.1);
    assert!(sum(&world, |it| it).distance(momentum) < 0.01 * momentum.length());
    assert!(sum(&world, |it| it * it).element_sum() < energy && centre(&look(&world)).y < -0.01);
    assert_eq!(crossings(&world.surfaces()), 0);
    assert_scaled(&world);
}

#[test]
fn it_keeps_its_bytes_across_threads_kernels_cuts_and_checkpoints() {
    let mut rag = fine(500.0, 3);
    rag.pin.push(pin_between(-1.0, -0.1599));
    rag.cut.push(Cut::new(vec![DVec3::new(0.01, 0.0, -1.0), DVec3::new(-0.01, 0.0, 1.0)], 0.02));
    let (mut scene, mut ball) = (scene(rag, [0.0, -G, 0.0], 0.0), Collider::new(Shape::sphere(0.03)));
    (ball.position.y, scene.air.density) = (-0.032, 1.2.into());
    scene.collider.push(ball);
    let (mut whole, mut broken) = (build(scene.clone()), build(scene));
    for frame in 0..4 {
        broken =
            World::restore(broken.scene().clone(), &broken.save(), options(1 + frame % 3, frame % 2 == 0)).unwrap();
        assert_eq!(broken.step(), whole.step());
        assert!(broken.save() == whole.save(), "frame {frame}");
    }
    assert_eq!(whole.statuses()[0].pieces, 2);
    assert_scaled(&whole);
}

#[test]
fn fast_keeps_cloth_that_has_no_pins_from_turning_to_rubber() {
    let (mut scene, mut rod) =
        (scene(fine(5e3, 6), [0.0, -100.0 * G, 0.0], 200.0), Collider::new(Shape::capsule(0.01, 1.0)));
    (rod.position.y, rod.rotation.x, scene.world.quality) = (-0.011, 90.0, Quality::Fast);
    scene.collider.push(rod);
    let mut world = build(scene);
    run(&mut world, 0.15);
    assert_close(-lowest(&look(&world)), 0.16 + 0.011 - 0.0105 * std::f64::consts::FRAC_PI_2, 0.02);
}

#[test]
fn it_rips_when_it_would_in_far_more_substeps() {
    let mut strip = fine(5e3, 7);
    strip.strength = Some(100.0.into());
    pull_apart(&mut strip, 0.32, 0.02, 0.2);
    let scene = scene(strip, [0.0; 3], 20.0);
    let [scaled, exact] = [scene.clone(), unscaled(scene, 1500)].map(|scene| {
        let mut world = build(scene);
        run(&mut world, 0.2);
        let status = world.statuses().remove(0);
        assert!(status.pieces > 1, "it is whole in {} substeps", world.substeps());
        (status.first_tear.unwrap().time, world.substeps())
    });
    assert!(2 * scaled.1 < exact.1);
    assert_close(scaled.0, exact.0, 0.15);
}
