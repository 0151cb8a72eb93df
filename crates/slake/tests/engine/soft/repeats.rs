//! The same bits on any threads and kernels and across a checkpoint, and sanity in random scenes.

use slake::RestoreError;
use slake::scene::{Keyed, Motion, Pin, Quality, SoftPreset};

use super::*;

/// Uses all that has state: several patches, two bodies, a pin that lets go, a keyed material, goal springs, contact
/// and a grab.
fn eventful(threads: usize, simd: bool) -> World {
    let mut ball = solid(Shape::sphere(0.1), 0.015, 1.0, 0.4);
    (ball.young, ball.goal) = (Some(Keyed::starting(0.0, 2e4).then(0.1, 4e4).into()), 2.0.into());
    ball.position.y = 0.102;
    let mut pin = Pin::new(slab(1, 0.19, 1.0));
    (pin.motion, pin.release) = (Motion::default().then(0.1, [0.02, -0.03, 0.0], [0.0, 30.0, 0.0]), 0.09);
    ball.pin.push(pin);
    let mut block = solid(Shape::cuboid([0.06; 3]), 0.02, 2e4, 0.3);
    (block.name, block.position, block.velocity.x) = ("t".into(), DVec3::new(0.14, 0.1, 0.0), -1.0);
    let mut scene = on_the_floor(ball, 0.1);
    scene.soft.push(block);
    let mut world = World::with_options(scene, options(threads, simd)).unwrap();
    let grab = world.grab("s", DVec3::new(-1.0, 0.1, 0.0)).unwrap();
    world.drag(grab, DVec3::new(-0.11, 0.1, 0.0)).unwrap();
    world
}

#[test]
fn threads_and_kernels_change_nothing() {
    let results = [(1, true), (3, true), (1, false)].map(|(threads, simd)| {
        let mut world = eventful(threads, simd);
        run(&mut world, 0.15);
        world.save()
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_restored_world_goes_on_to_the_same_bits() {
    let (mut whole, mut broken) = (eventful(1, true), eventful(1, true));
    for frame in 0..9 {
        if frame % 4 == 0 {
            broken = World::restore(broken.scene().clone(), &broken.save(), options(1, true)).unwrap();
            assert!(broken.surfaces() == whole.surfaces(), "frame {frame}");
        }
        assert_eq!(broken.step(), whole.step());
        assert!(broken.save() == whole.save(), "frame {frame}");
    }
    let (mut coarser, saved) = (whole.scene().clone(), whole.save());
    coarser.soft[0].cell = Some(0.05);
    assert_eq!(World::restore(coarser, &saved, options(1, true)).err(), Some(RestoreError::Mismatch));
}

#[test]
fn random_lumps_thrown_at_the_floor_gain_no_energy() {
    for seed in 0..6 {
        let mut random = noise(seed);
        let mut point = || DVec3::new(random(), random(), random());
        let parts = [(); 3].map(|()| [point().abs() * -0.1 - 1e-4, point().abs().powf(3.0) * 0.1].map(Into::into));
        let mut lump = Soft::new("s", Shape::mesh(boxes(&parts)));
        (lump.rotation, lump.velocity, lump.position.y) = (point() * 180.0, point() * 4.0, 0.2);
        (lump.material, lump.cell) = (SoftPreset::ALL[seed as usize % 4], Some(0.04 + 0.015 * random()));
        (lump.young, lump.poisson) = (Some(10_f64.powf(4.5 + random()).into()), Some((0.25 + 0.245 * random()).into()));
        let mut scene = on_the_floor(lump, 0.0);
        scene.world.quality = Quality::ALL[seed as usize % 2];
        let energy = |world: &World| {
            let cage = world.cage("s").unwrap();
            let each = cage.velocities().into_iter().zip(cage.masses());
            let kinetic: f64 = each.map(|(velocity, mass)| f64::from(velocity.length_squared()) * mass / 2.0).sum();
            kinetic / cage.masses().iter().sum::<f64>() + G * cage.frame().position.y
        };
        let mut world = build(scene);
        let start = energy(&world);
        for frame in 0..24 {
            world.step().unwrap();
            assert!(energy(&world) < 1.01 * start && span(&look(&world), 1)[0] > -2e-3, "seed {seed}, frame {frame}");
        }
    }
}
