//! Colliders that are posed by vertices and by bones.

use slake::scene::{Follow, Motion};
use slake::{Bone, DAffine3, DQuat, Mesh};

use super::*;

/// A plate of 40 cm at a height of 1 m, whose halves along X each have a bone.
fn with_plate() -> Scene {
    let mesh = rough_sheet([0.4; 2], [2, 1], 0.0, 0);
    let weights = Vec::from_iter(mesh.positions.iter().map(|it| [(u32::from(it.x > 0.0), 2.0)]));
    let bones =
        [Bone::new("root", None, DAffine3::IDENTITY), Bone::new("flap", Some(0), DAffine3::from_rotation_y(1.0))];
    let mut scene = floor(3.0);
    scene.collider.push(prop("plate", Shape::mesh(mesh.with_bones(&bones, &weights)), [0.0, 1.0, 0.0]));
    scene.collider[1].posed = true;
    scene
}

fn plate(world: &World) -> Vec<DVec3> {
    world.props().remove(0).positions
}

#[test]
fn a_plate_that_is_posed_carries_what_lies_on_it_and_wakes_that() {
    let mut scene = with_plate();
    scene.cloth.push(square("c", 0.1, 3, [-0.1, 1.002, 0.0]));
    scene.rigid.push(block("block", 1.0, [0.1, 1.051, 0.0]));
    // What is given is in world space, whatever else moves it.
    scene.collider[1].motion = Motion::default().then(1.2, [0.0; 3], [0.0; 3]).then(2.0, [0.0, 0.0, 1.0], [0.0; 3]);
    let mut world = build(scene);
    run(&mut world, 1.2);
    let (start, mut random) = (plate(&world), noise(1));
    while world.time() < 1.6 {
        let dt = 0.02 + 0.01 * random();
        let next =
            Vec::from_iter(start.iter().map(|it| it + DVec3::new(1.0, 1.0, 0.0) * (world.time() + dt - 1.2).powi(2)));
        world.pose("plate", &next).unwrap();
        assert_resumes(&mut world, |world| world.step_by(dt).unwrap().clear());
        plate(&world).into_iter().zip(next).for_each(|(found, given)| assert_near(found, given, 1e-9));
    }
    let way = plate(&world)[0] - start[0];
    assert_near(world.force("c").unwrap().center, DVec3::new(-0.1, 1.001, 0.0) + way, 0.02);
    assert_near(world.force("block").unwrap().center, DVec3::new(0.1, 1.05, 0.0) + way, 0.02);
}

#[test]
fn bones_move_their_skin_and_the_pins_that_follow_them() {
    let mut world = build(with_plate());
    let (rest, skin) = (world.bones("plate").unwrap(), plate(&world));
    assert!(rest.iter().map(|it| (&*it.name, it.parent)).eq([("root", None), ("flap", Some(0))]));
    let hinge = DAffine3::from_translation(DVec3::Y);
    let turned = |angle| hinge * DAffine3::from_quat(DQuat::from_rotation_z(angle)) * hinge.inverse();
    let turn = |world: &mut World, angle| {
        world.pose_bones("plate", &[rest[0].pose, turned(angle) * rest[1].pose]).unwrap();
        assert_resumes(world, |world| world.step_by(0.1).unwrap().clear());
    };
    turn(&mut world, 0.2);
    for (name, follow, z) in [("c", Follow::bone("plate", "flap"), 0.1), ("d", Follow::surface("plate"), -0.1)] {
        let mut tag = square(name, 0.02, 1, [0.15, 1.1, z]);
        tag.pin.push(Pin::default());
        tag.pin[0].follow = Some(follow);
        world.add(tag).unwrap();
    }
    let tags = ["c", "d"].map(|name| world.points(name).unwrap()[0]);
    turn(&mut world, 0.5);
    for (name, then) in ["c", "d"].into_iter().zip(tags) {
        assert_near(world.points(name).unwrap()[0], turned(0.3).transform_point3(then), 1e-5);
    }
    for (now, then) in plate(&world).into_iter().zip(skin) {
        assert_near(now, if then.x > 0.0 { turned(0.5).transform_point3(then) } else { then }, 1e-9);
    }
    assert!(world.bones("plate").unwrap()[1].pose.abs_diff_eq(turned(0.5) * rest[1].pose, 1e-9));
}

#[test]
fn a_collider_that_teleports_takes_what_it_wears() {
    let mut scene = with_plate();
    scene.cloth = vec![square("c", 0.1, 3, [0.0, 1.002, 0.0]), square("rug", 0.1, 3, [0.0, 0.002, 0.0])];
    let mut world = build(scene);
    run(&mut world, 0.1);
    world.teleport("plate", DAffine3::from_translation(DVec3::X * 100.0)).unwrap();
    assert_resumes(&mut world, |world| run(world, 0.2).clear());
    assert_near(world.force("c").unwrap().center, DVec3::new(100.0, 1.001, 0.0), 1e-3);
    assert_near(world.force("rug").unwrap().center, DVec3::Y * 0.001, 1e-3);
}

#[test]
fn poses_and_skins_that_do_not_fit_are_refused() {
    let mut world = build(with_plate());
    let (saved, mirror) = (world.save(), DAffine3::from_scale(DVec3::NEG_ONE));
    let far = Vec::from_iter(plate(&world).into_iter().map(|it| it * 100.0));
    assert!(world.pose("plate", &far).is_err() && world.pose("plate", &[DVec3::Y]).is_err());
    for poses in [&[DAffine3::IDENTITY][..], &[mirror; 2], &[DAffine3::NAN; 2]] {
        assert!(world.pose_bones("plate", poses).is_err());
    }
    let triangle = || Mesh::new(DVec3::AXES.into(), vec![[0, 1, 2]]);
    let bone = |parent| [Bone::new("root", parent, DAffine3::IDENTITY)];
    let meshes = [
        triangle().with_bones(&bone(None), &[[(0, 1.0)]; 2]),
        triangle().with_bones(&bone(None), &[[(1, 1.0)]; 3]),
        triangle().with_bones(&bone(None), &[[(0, 0.0)]; 3]),
        triangle().with_bones(&bone(Some(7)), &[[(0, 1.0)]; 3]),
    ];
    for shape in meshes.map(Shape::mesh).into_iter().chain([Shape::sphere(1.0)]) {
        let mut collider = Collider::new(shape);
        collider.posed = true;
        assert!(world.add(collider).is_err());
    }
    assert!(world.save() == saved);
    world.pose("plate", &Vec::from_iter(plate(&world).into_iter().map(|it| it + DVec3::Y * 5.0))).unwrap();
    assert!(world.step_by(1e-3).is_err() && world.step().is_ok());
}

#[test]
fn two_feet_of_one_mesh_each_leave_their_print_in_wet_clay() {
    let foot = slake_geometry::shapes::plain_cuboid(DVec3::splat(0.04));
    let (mut mesh, count) = (Mesh::default(), foot.positions.len());
    for (first, x) in [(0, -0.05), (count as u32, 0.05)] {
        mesh.triangles.extend(foot.triangles.iter().map(|it| it.map(|vertex| vertex + first)));
        mesh.positions.extend(foot.positions.iter().map(|it| it + DVec3::new(x, 0.065, 0.0)));
    }
    let (mut scene, mut clay) = (floor(0.0), slake::scene::Clay::new("clay", Shape::cuboid([0.2, 0.04, 0.1])));
    (clay.position.y, clay.cell) = (0.02, Some(0.004));
    scene.clay.push(clay);
    scene.collider.push(prop("plate", Shape::mesh(mesh), [0.0; 3]));
    scene.collider[1].posed = true;
    let mut world = build(scene);
    let (start, depths) = (plate(&world), [0.01, 0.02]);
    for share in [0.25, 0.5, 0.75, 1.0, 1.0, 1.0, 0.5, 0.0, 0.0] {
        let down = |it: &DVec3| it - DVec3::Y * share * (0.005 + depths[usize::from(it.x > 0.0)]);
        world.pose("plate", &Vec::from_iter(start.iter().map(down))).unwrap();
        assert_resumes(&mut world, |world| world.step().unwrap().clear());
    }
    let clay = look(&world);
    for (x, depth) in [(-0.05, depths[0]), (0.05, depths[1])] {
        let print = clay.positions.iter().filter(|it| (it.x - x).hypot(it.z) < 0.01 && it.y > 0.005);
        let (low, high) = slake_geometry::bounds(print.copied());
        assert!([low.y, high.y].iter().all(|y| (0.04 - depth - y).abs() < 0.003), "{low}, {high}");
    }
    assert!(lowest(&clay).abs() < 0.0015 && top_speed(&clay) < 0.05);
}
