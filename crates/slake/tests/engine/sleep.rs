//! What lies still sleeps, and wakes when it should.

use slake::scene::{Collider, Cut, Keyed, LiquidPreset, Motion, Pin, Pour, Region, Scene, Shape};
use slake::{DVec3, World};

use crate::commands::set;
use crate::support::*;

/// In s: by then the scene has long been asleep, and something happens.
const LATE: f64 = 2.0;

/// A rag that is pinned along two sides, over a ball that it does not touch.
fn hammock() -> Scene {
    let mut rag = square("c", 0.2, 8, [0.0; 3]);
    rag.pin = vec![pin_between(-1.0, -0.099), pin_between(0.099, 1.0)];
    let (mut scene, mut ball) = (scene(rag, [0.0, -G, 0.0], 20.0), Collider::new(Shape::sphere(0.03)));
    (ball.position.y, scene.air.density) = (-0.05, 1.2.into());
    scene.collider.push(ball);
    scene
}

fn step_moves(world: &mut World) -> bool {
    let before = look(world).positions;
    world.step().unwrap();
    look(world).positions != before
}

/// Checks that it sleeps until [`LATE`], and then moves, once it has been given to `act`.
#[track_caller]
fn assert_wakes(edit: impl FnOnce(&mut Scene), act: impl FnOnce(&mut World)) {
    let mut scene = hammock();
    edit(&mut scene);
    let mut world = build(scene);
    run(&mut world, LATE - 0.3);
    assert!((0..10).all(|_| !step_moves(&mut world)), "it is awake");
    assert_eq!(top_speed(&look(&world)), 0.0);
    let asleep = look(&world);
    act(&mut world);
    run(&mut world, 0.6);
    assert!(farthest_move(&[asleep, look(&world)]) > 2e-5, "it sleeps on");
}

#[test]
fn it_wakes_for_what_the_scene_has_in_store() {
    let lift =
        |height: f64| Motion::default().then(LATE, [0.0; 3], [0.0; 3]).then(LATE + 0.2, [0.0, height, 0.0], [0.0; 3]);
    let later = |from: f64, to: f64| Keyed::starting(LATE, from).then(LATE + 0.1, to);
    let gust = Keyed::starting(LATE, DVec3::ZERO).then(LATE + 0.1, DVec3::Y * 5.0);
    assert_wakes(|scene| scene.collider[0].motion = lift(0.03), |_| ());
    assert_wakes(|scene| scene.cloth[0].pin[0].motion = lift(0.01), |_| ());
    assert_wakes(|scene| scene.cloth[0].pin[0].release = LATE, |_| ());
    assert_wakes(|scene| scene.cloth[0].density = Some(later(0.15, 0.5).into()), |_| ());
    assert_wakes(|scene| scene.cloth[0].cut.push(Cut::new(vec![-DVec3::X, DVec3::X], LATE)), |_| ());
    assert_wakes(|scene| scene.air.wind = gust, |_| ());
    let mut pour = Pour::new(LiquidPreset::Water, [0.003, 0.02, 0.001], 2e-5);
    pour.start = LATE;
    assert_wakes(|scene| scene.pour.push(pour), |_| ());
}

#[test]
fn it_wakes_for_what_is_done_to_it() {
    assert_wakes(|_| (), |world| world.apply(&set("cloth.c.density", 0.5)).unwrap());
    assert_wakes(|_| (), |world| world.change(|scene| scene.world.gravity = DVec3::Y.into()).unwrap());
    assert_wakes(|_| (), |world| world.cut("c", &[-DVec3::X, DVec3::X]).unwrap());
    assert_wakes(|_| (), |world| world.add(square("d", 0.05, 2, [0.0, 0.05, 0.0])).unwrap());
}

#[test]
fn it_falls_when_the_body_under_it_is_removed() {
    let mut scene = hammock();
    scene.cloth[0].pin = vec![Pin::new(Region::between([-1.0; 3], [1.0; 3]))];
    scene.cloth.insert(0, square("d", 0.05, 2, [0.003, 0.003, 0.001]));
    assert_wakes(|hammock| *hammock = scene, |world| world.remove("c").unwrap());
}

#[test]
fn what_drifts_or_sinks_slowly_stays_awake() {
    for (gravity, drag, speed) in [(0.0, 0.0, 1e-5), (1e-5, 0.0, 0.0), (1e-2, 100.0, 0.0)] {
        let mut rag = square("c", 0.2, 2, [0.0; 3]);
        rag.velocity.x = speed;
        let mut world = build(scene(rag, [0.0, -gravity, 0.0], drag));
        run(&mut world, 1.0);
        assert!(step_moves(&mut world), "{gravity} m/s²");
    }
}

#[test]
fn it_keeps_its_bytes_across_threads_and_checkpoints() {
    let mut scene = hammock();
    scene.cloth[0].pin[0].release = LATE;
    let (mut whole, mut broken) = (build(scene.clone()), build(scene));
    while whole.time() < LATE + 0.1 {
        broken = World::restore(broken.scene().clone(), &broken.save(), options(2, true)).unwrap();
        // As the pin lets go, a restored world is tuned for that already.
        assert!(whole.time() >= LATE || broken.save() == whole.save(), "restored at {} s", whole.time());
        assert_eq!(broken.step(), whole.step());
        assert!(broken.save() == whole.save(), "at {} s", whole.time());
    }
}

#[test]
fn a_swing_goes_on_at_any_frame_rate_though_its_first_vertices_are_pinned() {
    for fps in [1.0, 3.0] {
        let mut strip = cloth(Shape::sheet([0.7, 0.1], [70, 2]), 50.0);
        strip.pin.push(Pin::new(Region::Vertices((0..71).collect())));
        let mut scene = scene(strip, [0.0, -G, 0.0], 0.0);
        (scene.world.fps, scene.cloth[0].damping) = (fps, Some(0.0.into()));
        let mut world = build(scene);
        assert!((0..5).all(|_| step_moves(&mut world)), "{fps} fps");
    }
}

#[test]
fn a_strip_that_stands_nearly_upright_still_topples() {
    let mut strip = cloth(Shape::sheet([0.02, 0.2], [1, 10]), 1e4);
    (strip.bending, strip.rotation.x) = (Some(5e-4.into()), 89.999);
    strip.pin.push(Pin::new(Region::between([-1.0; 3], [1.0, -0.07, 1.0])));
    let [start, end] = before_and_after(scene(strip, [0.0, -G, 0.0], 2.0), 4.0);
    assert!(farthest_move(&[start, end]) > 0.05);
}
