//! Gravity, drag, damping, wind and pins.

use slake::DVec3;
use slake::scene::{Keyed, Motion, Pin, Region, Shape};

use crate::support::*;

fn patch() -> slake::scene::Cloth {
    cloth(Shape::sheet([0.2, 0.2], [6, 6]), 300.0)
}

#[test]
fn a_damped_sheet_falls_freely_at_any_height_and_substep() {
    for (height, substeps) in [(0.0, None), (1e5, Some(2000))] {
        let mut sheet = patch();
        (sheet.position, sheet.damping) = (DVec3::Y * height, Some(5.0.into()));
        let mut fall = scene(sheet, [0.0, -G, 0.0], 0.0);
        fall.world.substeps = substeps;
        let [_, end] = before_and_after(fall, 1.0);
        assert_close(height - mean_where(&end, &end.positions, |_| true).y, G / 2.0, 0.003);
    }
}

#[test]
fn drag_decays_velocity_and_keyed_gravity_builds_it() {
    let mut sheet = patch();
    sheet.velocity = DVec3::X;
    assert_close(before_and_after(scene(sheet, [0.0; 3], 2.0), 1.0)[1].velocities[0].x.into(), (-2.0_f64).exp(), 1e-3);

    let mut ramp = scene(patch(), [0.0; 3], 0.0);
    ramp.world.gravity = Keyed::starting(0.0, DVec3::ZERO).then(1.0, DVec3::Z * 6.0);
    assert_close(centre(&before_and_after(ramp, 1.0)[1]).z, 1.0, 0.002);
}

#[test]
fn damping_calms_a_thrown_cloth_and_keeps_its_momentum_and_spin() {
    let wobble_left = |damping: f64| {
        let mut sheet = cloth(Shape::mesh(rough_sheet([0.3, 0.2], [9, 6], 0.25, 5)), 300.0);
        (sheet.damping, sheet.bending, sheet.shear) = (Some(damping.into()), Some(2e-3.into()), Some(20.0.into()));
        let mut hand = pin_between(-1.0, -0.05);
        (hand.motion, hand.release) = (Motion::default().then(0.2, [0.1, 0.05, 0.0], [20.0, 90.0, 0.0]), 0.1);
        sheet.pin.push(hand);
        let mut world = build(scene(sheet, [0.0; 3], 0.0));
        run(&mut world, 0.15);
        let early = look(&world);
        run(&mut world, 1.5);
        let late = look(&world);
        let momentum = |surface| total(surface, |_, velocity| velocity);
        let spin = |surface| {
            let middle = centre(surface);
            total(surface, |position, velocity| (position - middle).cross(velocity))
        };
        assert!(momentum(&late).distance(momentum(&early)) < 1e-4 * momentum(&early).length());
        assert!(spin(&late).distance(spin(&early)) < 0.005 * spin(&early).length());
        let parting = |(a, b): (usize, usize)| {
            (late.velocities[a] - late.velocities[b]).as_dvec3().dot(late.positions[a] - late.positions[b])
        };
        (0..70).flat_map(|a| (0..a).map(move |b| (a, b))).map(|pair| parting(pair).powi(2)).sum::<f64>()
    };
    assert!(wobble_left(2.0) < 0.1 * wobble_left(0.0));
}

#[test]
fn a_level_sheet_sinks_at_its_terminal_speed() {
    let mut sinking = scene(patch(), [0.0, -G, 0.0], 0.0);
    sinking.air.density = 1.2.into();
    let speed = -total(&before_and_after(sinking, 1.0)[1], |_, velocity| velocity).y / (0.04 * DENSITY);
    assert_close(speed, (2.0 * DENSITY * G / (1.2 * (1.2 + 0.03))).sqrt(), 0.01);
}

#[test]
fn a_tilted_plate_gets_lift_and_drag_by_its_angle() {
    let mut plate = patch();
    (plate.rotation, plate.density) = (DVec3::Z * -30.0, Some(100.0.into()));
    let mut blown = scene(plate, [0.0; 3], 0.0);
    (blown.air.density, blown.air.wind) = (1.0.into(), (DVec3::X * 10.0).into());
    (blown.air.drag_coefficient, blown.air.lift_coefficient) = (1.0.into(), 0.5.into());
    let velocity = before_and_after(blown, 0.1)[1].velocities[20].as_dvec3();
    let (pressure_per_mass, (sin, cos)) = (0.5 * 100.0 / 100.0, 30_f64.to_radians().sin_cos());
    assert_close(velocity.x / 0.1, pressure_per_mass * (sin * sin + 0.03), 0.01);
    assert_close(velocity.y / 0.1, pressure_per_mass * 0.5 * sin * cos, 0.01);
}

#[test]
fn gusts_follow_the_seed() {
    let blown = |seed, gusts: f64| {
        let mut blown = scene(patch(), [0.0; 3], 0.0);
        (blown.world.seed, blown.air.gusts) = (seed, gusts.into());
        (blown.air.density, blown.air.wind) = (1.2.into(), (DVec3::Y * 5.0).into());
        centre(&before_and_after(blown, 0.5)[1])
    };
    assert_eq!(blown(1, 0.3), blown(1, 0.3));
    assert!(blown(1, 0.3).distance(blown(2, 0.3)) > 0.01);
    assert_eq!(blown(1, 0.0), blown(2, 0.0));
}

#[test]
fn a_fast_pin_is_on_its_path_until_it_lets_go() {
    let mut sheet = patch();
    let mut pin = Pin::new(Region::Vertices(vec![0, 6]));
    (pin.motion, pin.release) = (Motion::default().then(1.0, [10.0, 0.0, 0.0], [0.0, 360.0, 0.0]), 0.25);
    sheet.pin.push(pin);
    let mut world = build(scene(sheet, [0.0, -G, 0.0], 0.0));
    run(&mut world, 0.25);
    assert!(look(&world).positions[0].distance(DVec3::new(2.5, 0.0, 0.0)) < 1e-5);
    let falling = |world: &slake::World| total(&look(world), |_, velocity| velocity).y / (0.04 * DENSITY);
    run(&mut world, 0.05);
    let at_release = falling(&world);
    run(&mut world, 0.5);
    assert_close(at_release - falling(&world), G / 2.0, 0.002);
}

#[test]
fn a_soft_pin_is_a_spring_of_its_weight() {
    let (mut sheet, mut pin) = (patch(), Pin::default());
    pin.weight = 0.5;
    sheet.pin.push(pin);
    assert_close(-centre(&before_and_after(scene(sheet, [0.0, -G, 0.0], 0.0), 1.0)[1]).y, G / 900.0, 0.01);
}

#[test]
fn a_sheet_hung_by_a_corner_comes_to_rest() {
    let mut sheet = patch();
    sheet.pin.push(Pin::new(Region::Vertices(vec![0])));
    assert!(top_speed(&before_and_after(scene(sheet, [0.0, -G, 0.0], 2.0), 10.0)[1]) < 0.005);
}

#[test]
fn a_soft_pin_on_one_row_gives_alike_on_any_mesh() {
    for cells in [4, 16] {
        let (mut sheet, mut row) = (cloth(Shape::sheet([0.2, 0.2], [cells; 2]), 300.0), pin_between(-1.0, -0.0999));
        row.weight = 0.5;
        sheet.pin.push(row);
        assert_close(centre(&before_and_after(scene(sheet, [0.0, 0.0, G], 0.0), 1.0)[1]).z, G / 900.0, 0.02);
    }
}

#[test]
fn a_rigid_pin_holds_whatever_other_pins_overlap_it() {
    let (mut sheet, mut brief, mut soft) = (patch(), Pin::default(), Pin::default());
    (brief.release, soft.weight) = (0.1, 0.02);
    sheet.pin = vec![pin_between(-1.0, -0.0999), brief, soft];
    let [_, end] = before_and_after(scene(sheet, [0.0, -G, 0.0], 2.0), 1.0);
    assert!(end.positions[3].y.abs() < 1e-6 && end.positions[45].y < -0.1);
}
