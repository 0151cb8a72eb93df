//! Seeded scenes with untidy meshes, extreme fabrics and too few substeps. `SLAKE_SCENES=1000` runs more of them.

use slake::DVec3;
use slake::scene::{Cloth, Collider, Pin, Region, Scene, Shape, Stretch};

use crate::support::*;

/// The scene, and the fastest that anything in it is driven, in m/s.
fn random_scene(seed: u64) -> (Scene, f64) {
    let mut random = noise(seed);
    let mut spread = |middle: f64, decades: f64| middle * 10_f64.powf(decades * random());
    let size = spread(0.3, 1.7);
    let mut mesh = rough_sheet([size, spread(size, 0.5)], [9, 7], spread(0.35, 0.3), seed);
    let mut random = noise(!seed);
    let bumps = size * 0.2 * random().max(0.0);
    mesh.positions.iter_mut().for_each(|position| position.y = bumps * random());
    mesh.positions[33] = mesh.positions[34].lerp(mesh.positions[33], 1e-3);
    mesh.triangles.extend([[21, 22, 45], [3, 3, 4], [0, 10, 11]]);
    mesh.uvs.extend([[slake::Vec2::ZERO; 3]; 3]);

    let mut sheet = Cloth::new("c", Shape::mesh(mesh));
    let stretch = spread(1e3, 2.5);
    sheet.density = Some(spread(0.2, 1.5).into());
    sheet.stretch = Some(Stretch { warp: stretch, weft: spread(stretch, 1.0) }.into());
    sheet.shear = Some(spread(stretch / 30.0, 2.0).into());
    sheet.poisson = Some((0.9 * random().max(0.0)).into());
    sheet.bending = Some(spread(1e-5, 4.0).into());
    sheet.damping = Some(if random() > 0.0 { 0.0 } else { spread(0.5, 1.3) }.into());
    sheet.strength = Some(if random() > 0.0 { f64::INFINITY } else { spread(3.0, 2.0) }.into());
    sheet.thickness = Some((size * 0.005).into());
    (sheet.rotation, sheet.position) = (DVec3::new(random(), random(), random()) * 180.0, DVec3::X * 1e4 * random());
    sheet.pin.push(Pin::new(Region::Vertices(vec![0, 9])));

    let mut ball = Collider::new(Shape::sphere(size / 3.0));
    ball.position = sheet.position - DVec3::Y * size;
    let mut scene = scene(sheet, [0.0, -G, 0.0], 0.0);
    let wind = spread(5.0, 1.2);
    (scene.air.wind, scene.air.gusts) = ((DVec3::X * wind).into(), 0.2.into());
    scene.air.density = if random() > 0.0 { 1.2 } else { 0.0 }.into();
    scene.world.substeps = Some(spread(20.0, 1.3) as u32 + 1);
    scene.collider.push(ball);
    (scene, wind + G)
}

#[test]
fn none_gains_energy_or_loses_mass() {
    for seed in 0..std::env::var("SLAKE_SCENES").map_or(30, |count| count.parse().unwrap()) {
        let (scene, driven) = random_scene(seed);
        let mut world = build(scene);
        let mass = world.statuses()[0].mass;
        for _ in 0..4 {
            run(&mut world, 0.25);
            let typical_speed = (total(&look(&world), |_, velocity| velocity * velocity).element_sum() / mass).sqrt();
            assert!(typical_speed < 3.0 * driven, "seed {seed}: {typical_speed} m/s, driven at {driven} m/s");
        }
        assert_close(world.statuses()[0].mass, mass, 1e-9);
    }
}

#[test]
fn none_that_starts_apart_ever_crosses() {
    for seed in 0..std::env::var("SLAKE_SCENES").map_or(12, |count| count.parse().unwrap()) {
        let mut random = noise(seed);
        let mut scene = crate::contact::on_the_floor(vec![square("c", 1.0, 1, [0.0; 3])], 0.0);
        let sheet = |index: u32| {
            let mut sheet = square(&format!("c{index}"), 1.0, 1, [0.0, 0.25 + 0.3 * f64::from(index), 0.0]);
            sheet.shape = Shape::mesh(rough_sheet([0.2; 2], [9, 9], 0.24, seed + u64::from(index)));
            sheet.rotation = DVec3::new(random(), random(), random()) * 180.0;
            sheet.velocity.y = -f64::from(index) * 10_f64.powf(0.5 + random());
            sheet.thickness = Some(10_f64.powf(random() - 3.0).into());
            sheet.density = Some(10_f64.powf(random() - 0.7).into());
            sheet.friction = Some(random().max(0.0).into());
            sheet.strength = Some(if random() > 0.3 { 30.0 } else { f64::INFINITY }.into());
            sheet
        };
        scene.cloth = (0..3).map(sheet).collect();
        let corners = [DVec3::X, DVec3::Z, -DVec3::X, -DVec3::Z, DVec3::Y].map(|it| it * (0.05 + 0.04 * random()));
        let rock = slake::Mesh::new(corners.into(), vec![[0, 4, 1], [1, 4, 2], [2, 4, 3], [3, 4, 0]]);
        scene.collider.push(Collider::new(Shape::mesh(rock)));
        scene.world.substeps = (random() > 0.0).then(|| 10_f64.powf(1.2 + 0.8 * random()) as u32);
        println!("seed {seed}");
        run_uncrossed(&mut build(scene), 0.6);
    }
}
