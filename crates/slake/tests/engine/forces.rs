//! Fans, vortices, pulls and sealed air.

use slake::scene::{Collider, Fan, Keyed, Motion, Paint, Painted, Pull, Shape, Soft, Vortex};
use slake::{DVec3, Mesh, Surface, World};
use slake_geometry::shapes;

use crate::support::*;

/// The velocity that a tiny, light scrap takes on at a `place`, when it is turned by a `rotation` to face the air.
fn air_at(place: DVec3, rotation: [f64; 3], stir: impl Fn(&mut slake::Scene)) -> DVec3 {
    let mut scrap = square("c", 0.002, 1, place.into());
    (scrap.density, scrap.stretch, scrap.shear) =
        (Some(1e-4.into()), Some(slake::scene::Stretch::from(0.01).into()), Some(0.005.into()));
    (scrap.rotation, scrap.bending) = (rotation.into(), Some(slake::scene::Stretch::from(0.0).into()));
    let mut scene = scene(scrap, [0.0; 3], 0.0);
    (scene.air.density, scene.world.fps) = (1000.0.into(), 1e4);
    stir(&mut scene);
    let mut world = build(scene);
    run(&mut world, 1e-3);
    look(&world).velocities[0].as_dvec3()
}

#[test]
fn a_fan_keeps_its_flux_of_momentum_and_a_vortex_its_circulation() {
    let blow = |scene: &mut slake::Scene| {
        let mut fan = Fan::default();
        (fan.direction, fan.speed, fan.radius) = (DVec3::Y * 3.0, 2.0.into(), 0.5);
        scene.fan.push(fan);
    };
    for (place, speed) in
        [([0.0, 0.0, 0.0], 2.0), ([0.5, 0.0, 0.0], 1.0), ([0.0, 5.0, 0.0], 1.0), ([1.0, 5.0, 0.0], 0.5)]
    {
        assert_close(air_at(place.into(), [0.0; 3], blow).y, speed, 0.02);
    }
    assert_eq!(air_at(DVec3::NEG_Y, [0.0; 3], blow), DVec3::ZERO);
    for (x, speed) in [(0.5, 5.0), (10.0, 0.5)] {
        assert_close(
            -air_at(DVec3::X * x, [90.0, 0.0, 0.0], |scene| scene.vortex.push(Vortex::default())).z,
            speed,
            0.02,
        );
    }
}

#[test]
fn a_pull_wakes_cloth_and_jelly_and_draws_both_as_gravity_would() {
    let mut scene = scene(square("c", 0.1, 4, [0.0, 0.001, 0.0]), [0.0, -G, 0.0], 0.0);
    let mut block = Soft::new("s", Shape::cuboid([0.04; 3]));
    (block.cell, block.position, block.damping) = (Some(0.02), DVec3::new(0.5, 0.02, 0.0), Some(5.0.into()));
    let mut pull = Pull::default();
    (pull.position, pull.acceleration) = (DVec3::Y * 1e3, Keyed::starting(1.499, 0.0).then(1.5, 3.0 * G));
    (scene.soft, scene.pull, scene.collider) = (vec![block], vec![pull], vec![Collider::new(Shape::Plane)]);
    let mut world = build(scene);
    run(&mut world, 1.4);
    assert_eq!(top_speed(&look(&world)), 0.0);
    run(&mut world, 0.4);
    for Surface { velocities, .. } in world.surfaces() {
        assert_close(
            velocities.iter().map(|it| f64::from(it.y)).sum::<f64>() / velocities.len() as f64,
            2.0 * G * 0.3,
            0.03,
        );
    }
}

fn volume(Surface { positions, triangles, .. }: &Surface) -> f64 {
    triangles
        .iter()
        .map(|it| it.map(|vertex| positions[vertex as usize]))
        .map(|[a, b, c]| a.dot(b.cross(c)) / 6.0)
        .sum()
}

#[test]
fn sealed_air_follows_boyles_law_under_a_press_and_across_a_checkpoint() {
    let mut ball = cloth(Shape::mesh(shapes::capsule(0.1, 0.0)), 3000.0);
    (ball.pressure, ball.seal, ball.fit_map) = (Keyed::starting(0.0, 0.0).then(0.1, 300.0).into(), 0.15, true);
    let mut scene = scene(ball, [0.0; 3], 20.0);
    for side in [1.0, -1.0] {
        let mut plate = Collider::new(Shape::cuboid([1.0, 0.1, 1.0]));
        (plate.position.y, plate.friction) = (0.155 * side, 0.0.into());
        plate.motion = Motion::default().then(0.2, [0.0; 3], [0.0; 3]).then(0.5, [0.0, -0.045 * side, 0.0], [0.0; 3]);
        scene.collider.push(plate);
    }
    let mut world = build(scene);
    run(&mut world, 0.2);
    let sealed = volume(&look(&world));
    run(&mut world, 0.4);
    let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
    assert_eq!(look(&world), look(&restored));
    _ = (run(&mut world, 0.1), run(&mut restored, 0.1));
    let pressed = look(&world);
    assert_eq!(pressed, look(&restored));
    // In the middle of the flat, the plate bears the air's pressure.
    let top = (0..pressed.positions.len()).min_by(|&a, &b| {
        pressed.positions[a].with_y(0.0).length().total_cmp(&pressed.positions[b].with_y(0.0).length())
    });
    let pressure = f64::from(pressed.attribute("contact_pressure").unwrap()[top.unwrap()]);
    assert!(pressure > 2000.0 && top_speed(&pressed) < 0.01, "{pressure} Pa, {} m/s", top_speed(&pressed));
    assert_close(pressure, (101_325.0 + 300.0) * sealed / volume(&pressed) - 101_325.0, 0.2);
}

#[test]
fn only_a_closed_shape_can_be_sealed() {
    let mut sheet = square("c", 0.1, 2, [0.0; 3]);
    sheet.seal = 0.0;
    assert_eq!(World::new(scene(sheet, [0.0; 3], 0.0)).err().unwrap().key(), "cloth[0].seal");
}

/// A level sheet whose vertices are red on the side of +X, and black elsewhere.
pub fn half_red(side: f64, cells: u32) -> Mesh {
    let mut mesh = shapes::sheet([side; 2], [cells; 2]);
    mesh.colors = mesh.positions.iter().map(|it| slake::Vec3::X * f32::from(it.x > 0.0)).collect();
    mesh
}

pub fn by_red<T: slake::scene::Blend>(black: T, red: T) -> Painted<T> {
    Painted::new(Paint::Color(slake::scene::Channel::Red), black, red)
}

#[test]
fn painted_pressure_pushes_only_where_it_is() {
    let mut sail = cloth(Shape::mesh(half_red(0.2, 7)), 1000.0);
    sail.pressure = by_red(0.0, 0.01);
    let mut world = build(scene(sail, [0.0; 3], 0.0));
    run(&mut world, 0.2);
    assert_close(total(&look(&world), |_, velocity| velocity).y, 0.01 * 0.02 * 0.2, 0.03);
}

#[test]
fn a_wide_fan_carries_drops_as_a_wind_of_its_speed_does() {
    let drift = |stir: fn(&mut slake::Scene)| {
        let mut scene = scene(square("c", 0.1, 1, [0.0, -20.0, 0.0]), [0.0, -G, 0.0], 0.0);
        scene.air.density = 1.2.into();
        scene.pour.push(slake::scene::Pour::new(slake::scene::LiquidPreset::Water, [0.0; 3], 4e-8));
        scene.pour[0].end = Some(0.0);
        stir(&mut scene);
        let mut world = build(scene);
        run(&mut world, 0.5);
        let (low, high) = slake_geometry::bounds(world.free_liquid().remove(0).positions);
        low.midpoint(high).x
    };
    let in_wind = drift(|scene| scene.air.wind = (DVec3::X * 8.0).into());
    let in_jet = drift(|scene| {
        let mut fan = Fan::default();
        (fan.direction, fan.speed, fan.radius) = (DVec3::X, 8.0.into(), 100.0);
        scene.fan.push(fan);
    });
    assert!(in_wind > 0.2);
    assert_close(in_jet, in_wind, 0.01);
}
