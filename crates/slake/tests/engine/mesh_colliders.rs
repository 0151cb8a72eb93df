//! Cloth against meshes, thin things and sharp things, still and moving.

use slake::scene::{Collider, Follow, Motion, Pin, Region, Shape};
use slake::{DVec3, Mesh, World};
use slake_geometry::shapes;

use crate::contact::on_the_floor;
use crate::support::*;

fn plate(side: f64, cells: u32) -> Collider {
    Collider::new(Shape::mesh(shapes::sheet([side; 2], [cells; 2])))
}

fn over(collider: Collider, sheet: slake::scene::Cloth, drag: f64) -> World {
    let mut scene = scene(sheet, [0.0, -G, 0.0], drag);
    scene.collider.push(collider);
    build(scene)
}

#[test]
fn nothing_tunnels_whichever_of_the_two_moves() {
    for (speed, rise) in [(60.0, 0.0), (0.0, 60.0), (200.0, 0.0)] {
        let mut thrown = square("c", 0.2, 6, [0.0, 0.3, 0.0]);
        (thrown.velocity.y, thrown.rotation.x) = (-speed, 35.0);
        let mut wall = plate(40.0, 3);
        wall.motion = Motion::default().then(0.1, [0.0, rise * 0.1, 0.0], [0.0; 3]);
        let mut world = over(wall, thrown, 0.0);
        run_uncrossed(&mut world, 0.1);
        assert!(lowest(&look(&world)) > rise * 0.1, "{speed} and {rise} m/s");
    }
}

#[test]
fn a_needle_and_a_wire_hold_up_coarse_cloth() {
    let corners = vec![
        DVec3::ZERO,
        DVec3::new(0.004, -0.5, 0.0),
        DVec3::new(-0.002, -0.5, 0.003),
        DVec3::new(-0.002, -0.5, -0.003),
    ];
    let needle = Collider::new(Shape::mesh(Mesh::new(corners, vec![[0, 2, 1], [0, 3, 2], [0, 1, 3], [1, 2, 3]])));
    let mut wire = Collider::new(Shape::capsule(0.0005, 2.0));
    wire.rotation.x = 90.0;
    let mut corner = Collider::new(Shape::cuboid([0.1; 3]));
    (corner.rotation, corner.position.y) = (DVec3::new(45.0, 0.0, 35.26), -0.0866);
    for mut collider in [needle, wire, corner] {
        let mut sheet = square("c", 0.4, 7, [0.004, 0.01, 0.002]);
        (sheet.friction, collider.friction) = (Some(2.0.into()), 2.0.into());
        let mut world = over(collider, sheet, 4.0);
        run(&mut world, 1.0);
        let end = look(&world);
        assert!(end.positions.iter().any(|position| position.y > -0.03), "it fell");
        assert_eq!(crossings(&[end, world.props().remove(0)]), 0);
    }
}

#[test]
fn cloth_slides_over_a_fine_mesh_as_over_a_plane() {
    for friction in [0.0, 0.3] {
        let mut sheet = square("c", 0.1, 5, [-0.4, 0.001, 0.003]);
        (sheet.velocity.x, sheet.friction) = (1.5, Some(friction.into()));
        let mut floor = plate(1.0, 31);
        floor.friction = friction.into();
        let mut world = over(floor, sheet, 0.0);
        run_uncrossed(&mut world, 0.4);
        assert_close(centre(&look(&world)).x + 0.4, 1.5 * 0.4 - friction * G * 0.08, 0.02);
    }
}

#[test]
fn a_turning_mesh_carries_cloth_along() {
    let mut table = plate(1.0, 4);
    table.friction = 1.0.into();
    table.motion = Motion::default().then(0.1, [0.0; 3], [0.0; 3]).then(2.1, [0.0; 3], [0.0, 45.0, 0.0]);
    let mut world = over(table, square("c", 0.1, 3, [0.2, 0.0, 0.0]), 0.0);
    run_uncrossed(&mut world, 2.1);
    let end = centre(&look(&world));
    assert!(end.distance(DVec3::new(0.1414, 0.001, -0.1414)) < 1.5e-3, "{end}");
}

#[test]
fn what_starts_inside_a_solid_is_led_out_and_a_hollow_one_holds_it() {
    for (hollow, inside_out, height) in
        [(false, false, 0.07), (false, true, 0.07), (false, false, 0.1), (true, false, 0.07)]
    {
        let mut cube = shapes::cuboid(DVec3::splat(0.2));
        cube.triangles.iter_mut().filter(|_| inside_out).for_each(|triangle| triangle.swap(0, 1));
        let mut collider = Collider::new(Shape::mesh(cube));
        collider.hollow = hollow;
        let mut sheet = square("c", 0.06, 4, [0.0, height, 0.0]);
        sheet.rotation.x = 15.0;
        let mut world = over(collider, sheet, 0.0);
        assert_eq!(warned(&world, "starts inside"), !hollow);
        for _ in 0..90 {
            world.step().unwrap();
            assert!(hollow || top_speed(&look(&world)) < 0.6);
        }
        assert_close(lowest(&look(&world)), if hollow { -0.099 } else { 0.101 }, 0.003);
    }
}

#[test]
fn cloth_pinched_by_a_mesh_gets_a_warning_and_is_not_flung() {
    let mut press = on_the_floor(vec![square("c", 0.2, 10, [0.0, 0.001, 0.0])], 0.0);
    let mut ball = Collider::new(Shape::mesh(shapes::capsule(0.05, 0.0)));
    ball.position.y = 0.06;
    ball.motion = Motion::default().then(0.2, [0.0, -0.03, 0.0], [0.0; 3]).then(0.4, [0.0; 3], [0.0; 3]);
    press.collider.push(ball);
    let mut world = build(press);
    for _ in 0..40 {
        world.step().unwrap();
        assert!(top_speed(&look(&world)) < 1.5, "{} m/s in frame {}", top_speed(&look(&world)), world.frame());
    }
    assert!(warned(&world, "pinched"));
    run_uncrossed(&mut world, 0.1);
}

#[test]
fn a_pin_follows_a_collider_and_names_one_that_is_missing() {
    let mut sheet = square("c", 0.1, 2, [0.35, 0.0, 0.05]);
    sheet.pin.push(Pin::new(Region::Vertices(vec![0])));
    sheet.pin[0].follow = Some(Follow::surface("arm"));
    let mut arm = Collider::new(Shape::sphere(0.05));
    (arm.name, arm.motion) = (Some("arm".into()), Motion::default().then(0.5, [0.0, 1.0, 0.0], [0.0, 90.0, 0.0]));
    let mut world = over(arm, sheet, 0.0);
    run(&mut world, 0.5);
    assert!(look(&world).positions[0].distance(DVec3::new(0.0, 1.0, -0.3)) < 1e-6);

    for (follow, words) in [(Follow::surface("arn"), "arm"), (Follow::bone("arm", "elbow"), "has no bones")] {
        let mut scene = world.scene().clone();
        scene.cloth[0].pin[0].follow = Some(follow);
        assert!(World::new(scene).err().unwrap().to_string().contains(words));
    }
}

#[test]
fn a_strap_that_is_pulled_into_a_still_cleft_does_not_cut_in() {
    let section = [[-0.05, -0.1], [0.05, -0.1], [0.05, 0.04], [0.006, 0.04], [0.0, 0.0], [-0.006, 0.04], [-0.05, 0.04]];
    let corners = [-0.03, 0.03].into_iter().flat_map(|z| section.map(|[x, y]| DVec3::new(x, y, z))).collect();
    let sides = (0..7).map(|it| [it, (it + 1) % 7]).flat_map(|[a, b]| [[a, b, b + 7], [a, b + 7, a + 7]]);
    let cap = [[4, 5, 6], [4, 6, 0], [4, 0, 1], [4, 1, 2], [4, 2, 3]];
    let caps = cap.into_iter().flat_map(|[a, b, c]| [[a, c, b], [a + 7, b + 7, c + 7]]);
    let mut strap = slake::scene::Cloth::new("c", Shape::sheet([0.01, 0.2], [2, 20]));
    (strap.rotation.z, strap.position.y, strap.strength) = (90.0, 0.05, Some(f64::INFINITY.into()));
    strap.pin = vec![pin_between(-1.0, -0.095), pin_between(0.095, 1.0)];
    strap.pin.iter_mut().for_each(|pin| pin.motion = Motion::default().then(0.5, [0.0, -0.075, 0.0], [0.0; 3]));
    let mut scene = scene(strap, [0.0; 3], 5.0);
    scene.collider.push(Collider::new(Shape::mesh(Mesh::new(corners, sides.chain(caps).collect()))));
    let mut world = build(scene);
    run(&mut world, 0.8);
    let deepest = look(&world).positions.iter().filter(|it| it.z.abs() < 0.025).map(|it| it.y).fold(1.0, f64::min);
    assert!((0.0..0.01).contains(&deepest) && world.warnings().is_empty(), "{deepest} {:?}", world.warnings());
}

#[test]
fn a_collider_keeps_its_materials_unless_it_has_a_colour() {
    let mut mesh = shapes::sheet([1.0; 2], [1; 2]);
    mesh.materials = ["skin", "hair"].map(|name| slake::Material::new(name, slake::Vec3::X)).into();
    mesh.material_indices = vec![1, 0];
    let mut scene = slake::Scene::default();
    scene.collider = vec![Collider::new(Shape::mesh(mesh.clone())); 2];
    scene.collider[1].color = Some(slake::scene::Color([0.0; 3]));
    let props = build(scene).props();
    assert!(props[0].materials == mesh.materials && props[0].material_indices == [1, 0]);
    assert!(props[1].materials.len() == 1 && props[1].materials[0].color == slake::Vec3::ZERO);
}
