//! A frame in the steady state does not allocate. This is a program of its own, as it replaces the allocator.

mod common;

use slake::scene::{Cloth, Collider, Follow, Pin, Region, Rod, Scene, Shape, Soft};
use slake::{Bone, DAffine3, DVec3, Mesh, World};

/// Of 40 frames after the first 100, how many `update` allocates in. A list may yet outgrow its memory in a few.
fn frames_that_allocate(scene: Scene, update: impl Fn(&mut World)) -> usize {
    let mut world = common::build(scene);
    (0..100).for_each(|_| update(&mut world));
    let before = world.points("sheet").unwrap();
    let count = (0..40).filter(|_| allocation_counter::measure(|| update(&mut world)).count_total > 0).count();
    assert!(world.points("sheet").unwrap() != before && !world.contacts().unwrap().is_empty());
    count
}

/// A sheet of 30 cm, at a `height` in m above a floor.
fn sheet_above_floor(height: f64) -> Scene {
    let mut scene = Scene::default();
    scene.collider.push(Collider::new(Shape::Plane));
    scene.cloth.push(Cloth::new("sheet", Shape::sheet([0.3; 2], [8; 2])));
    scene.cloth[0].position.y = height;
    scene
}

#[test]
fn cloth_jelly_and_a_rope_that_touch_in_the_wind_need_no_new_memory() {
    let mut scene = sheet_above_floor(0.1);
    scene.air.wind = DVec3::new(0.5, 0.0, 2.0).into();
    scene.cloth[0].pin.push(Pin::new(Region::Vertices(vec![0, 8])));
    scene.soft.push(Soft::new("jelly", Shape::cuboid([0.06; 3])));
    (scene.soft[0].position.y, scene.soft[0].cell) = (0.03, Some(0.02));
    scene.soft[0].strength = 1e5;
    scene.rod.push(Rod::new("rope", [DVec3::new(-0.1, 0.12, -0.1), DVec3::new(0.1, 0.12, -0.1)]));
    scene.rod[0].edge_length = Some(0.02);
    let update = |world: &mut World| {
        world.step().unwrap();
        assert!(["sheet", "jelly"].iter().all(|name| !world.buffers(name).unwrap().positions().is_empty()));
    };
    assert!(frames_that_allocate(scene, update) <= 2);
}

#[test]
fn nor_does_cloth_that_a_posed_collider_drags_by_a_clock_of_its_own() {
    let corners = [[-0.2, 0.05, -0.2], [0.0, 0.05, 0.1], [0.2, 0.05, -0.2]].map(DVec3::from);
    let bones = [Bone::new("root", None, DAffine3::IDENTITY)];
    let mut plate =
        Collider::new(Shape::mesh(Mesh::new(corners.into(), vec![[0, 1, 2]]).with_bones(&bones, &[[(0, 1.0)]; 3])));
    (plate.name, plate.posed) = (Some("plate".into()), true);
    let (mut scene, mut pin) = (sheet_above_floor(0.06), Pin::new(Region::Vertices(vec![4])));
    pin.follow = Some(Follow::bone("plate", "root"));
    scene.collider.push(plate);
    scene.cloth[0].pin.push(pin);
    let update = |world: &mut World| {
        let time = world.time();
        world.pose_bones("plate", &[DAffine3::from_translation(DVec3::NEG_Z * 0.1 * time)]).unwrap();
        world.step_by((1.0 + 0.2 * (50.0 * time).sin()) / 60.0).unwrap();
        assert!(world.force("plate").unwrap().force.is_finite() && world.buffers("plate").is_ok());
    };
    assert!(frames_that_allocate(scene, update) <= 2);
}
