//! Steps of any length.

use slake::StepByError;
use slake::scene::{Action, Command, LiquidPreset, MoveAction, Pour};

use super::*;

fn lift(name: &str, height: f64) -> Action {
    let mut order = MoveAction::default();
    (order.name, order.translate) = (name.into(), Some(DVec3::Y * height));
    Action::Move(order)
}

fn eventful() -> Scene {
    let mut scene = floor(0.0);
    scene.collider.push(prop("ball", Shape::sphere(0.03), [0.0, 0.03, 0.0]));
    scene.cloth.push(square("c", 0.15, 5, [0.0, 0.08, 0.0]));
    scene.soft.push(jelly([0.5, 0.05, 0.0]));
    scene.pour.push(Pour::new(LiquidPreset::Water, DVec3::new(0.0, 0.12, 0.0), 1e-6));
    scene.pour[0].end = Some(0.25);
    scene.command.push(Command::new(0.1, lift("ball", 0.004)));
    scene
}

#[test]
fn a_step_of_one_frame_is_a_frame_to_the_bit() {
    let [mut by_frames, mut by_time] = [eventful(), eventful()].map(build);
    run(&mut by_frames, 0.2);
    (0..12).for_each(|_| by_time.step_by(1.0 / 60.0).unwrap().clear());
    assert!(by_frames.save() == by_time.save());
}

#[test]
fn everything_falls_alike_in_uneven_steps() {
    let mut scene = floor(0.0);
    scene.cloth.push(square("c", 0.1, 2, [0.0, 9.0, 0.0]));
    scene.soft.push(jelly([1.0, 9.0, 0.0]));
    scene.rigid.push(block("block", 1.0, [2.0, 9.0, 0.0]));
    scene.rod.push(rope([3.0, 9.0, 0.0]));
    let (mut world, mut random, mut asked) = (build(scene), noise(3), 0.0);
    while asked < 0.8 {
        let dt = 0.1 * random().powi(6);
        world.step_by(dt).unwrap();
        asked += dt;
        assert!((-1e-9..5e-4).contains(&(asked - world.time())));
    }
    for name in ["c", "jelly", "block", "rope"] {
        assert_close(9.0 - world.force(name).unwrap().center.y, G * world.time().powi(2) / 2.0, 2e-3);
    }
}

#[test]
fn uneven_steps_resume_to_the_bit_pour_all_and_stir_nothing() {
    let (mut world, mut random) = (build(eventful()), noise(5));
    while world.time() < 0.3 {
        let lengths = [0.05 * random().powi(2), 0.002];
        assert_resumes(&mut world, |world| lengths.iter().for_each(|&dt| world.step_by(dt).unwrap().clear()));
    }
    assert_close(world.ledger().supplied, 1e-3, 0.01);
    assert_close(lowest(&world.props()[0]), 0.004, 1e-3);

    let mut scene = floor(5.0);
    scene.cloth = vec![square("c", 0.1, 4, [0.0, 0.102, 0.0]), square("d", 0.08, 3, [0.0, 0.105, 0.0])];
    scene.rigid.push(block("block", 1.0, [0.0, 0.05, 0.0]));
    let mut world = build(scene);
    run(&mut world, 0.3);
    for _ in 0..40 {
        world.step_by(0.03 * random().powi(8)).unwrap();
        assert!(world.surfaces().iter().all(|surface| top_speed(surface) < 0.01));
    }
}

#[test]
fn what_is_moved_or_dragged_arrives_as_the_step_ends_at_an_even_pace() {
    let mut scene = floor(0.0);
    scene.collider.push(prop("ball", Shape::sphere(0.03), [1.0, 0.03, 0.0]));
    scene.rod.push(rope([0.0, 0.5, 0.0]));
    let mut world = build(scene);
    let grab = world.grab("rope", DVec3::new(0.0, 0.5, 0.0)).unwrap();
    for (step, dt) in [(1.0, 0.004), (2.0, 0.11)] {
        world.apply(&lift("ball", 0.01 * step)).unwrap();
        world.drag(grab, DVec3::new(0.0, 0.5, 0.002 * step)).unwrap();
        assert_resumes(&mut world, |world| world.step_by(dt).unwrap().clear());
        assert_close(lowest(&world.props()[0]), 0.01 * step, 1e-6);
        assert_close(world.points("rope").unwrap()[0].z, 0.002 * step, 1e-3);
        let ring = &look(&world).velocities[..12];
        assert_close(ring.iter().map(|it| f64::from(it.z)).sum::<f64>() / 12.0, 0.002 / dt, 0.01);
    }
}

#[test]
fn a_time_that_cannot_be_is_refused_and_the_world_goes_on() {
    let mut world = build(eventful());
    world.apply(&lift("ball", 5.0)).unwrap();
    for dt in [-0.01, f64::NAN, f64::INFINITY, 1e12, 1e-3] {
        assert!(matches!(world.step_by(dt), Err(StepByError::Input(_))) && world.time() == 0.0, "{dt}");
    }
    world.step().unwrap();
}

#[test]
fn commands_are_done_within_a_long_step() {
    let [mut by_frames, mut by_time] = [eventful(), eventful()].map(build);
    run(&mut by_frames, 0.2);
    by_time.step_by(0.2).unwrap();
    assert!(by_frames.surfaces() == by_time.surfaces() && lowest(&by_time.props()[0]) > 0.003);
}

#[test]
fn a_drag_that_is_too_long_for_its_step_is_refused() {
    let mut world = build(eventful());
    let grab = world.grab("c", DVec3::ZERO).unwrap();
    world.drag(grab, DVec3::Y * 5.0).unwrap();
    assert!(matches!(world.step_by(1e-3), Err(StepByError::Input(_))));
}
