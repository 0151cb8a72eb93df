//! Rays, and the buffers that a renderer borrows.

use slake::Vec3;

use super::*;

fn still_life() -> World {
    let mut scene = floor(0.0);
    scene.collider.push(prop("ball", Shape::sphere(0.1), [4.0, 1.0, 0.0]));
    scene.collider.push(Collider::new(Shape::mesh(rough_sheet([0.4; 2], [5; 2], 0.3, 1))));
    scene.collider[2].position = DVec3::new(5.0, 0.5, 0.0);
    scene.cloth.push(square("c", 0.2, 8, [0.0, 1.0, 0.0]));
    scene.cloth[0].pin.push(pin_between(0.099, 1.0));
    scene.soft.push(jelly([1.0, 1.0, 0.0]));
    scene.rigid.push(block("block", 1.0, [2.0, 1.0, 0.0]));
    scene.rod.push(rope([2.9, 1.0, 0.0]));
    build(scene)
}

#[test]
fn a_ray_meets_the_nearest_of_every_kind_where_it_is_now() {
    let mut world = still_life();
    let down = |world: &World, x, ignore| world.cast_ray(DVec3::new(x, 2.0, 0.0), DVec3::Y * -3.0, ignore).unwrap();
    let tops = [("c", 1.0), ("jelly", 1.03), ("block", 1.05), ("rope", 1.002), ("ball", 1.1), ("collider[2]", 0.5)];
    for (x, (name, top)) in (0..).map(f64::from).zip(tops) {
        let hit = down(&world, x, &[]).unwrap();
        assert!(hit.name == name && (hit.distance - (2.0 - top)).abs() < 2e-4 && hit.normal.y > 0.95, "{hit:?}");
        assert_near(hit.position, DVec3::new(x, top, 0.0), 2e-4);
    }
    assert_eq!(down(&world, 2.0, &["block"]).unwrap().name, "floor");
    assert_eq!(down(&world, 2.0, &["block", "floor"]), None);
    assert_near(world.cast_ray(DVec3::Y * 0.5, DVec3::Y, &[]).unwrap().unwrap().normal, DVec3::NEG_Y, 1e-6);
    assert!(world.cast_ray(DVec3::Y, DVec3::ZERO, &[]).is_err() && world.cast_ray(DVec3::Y, DVec3::Y, &["x"]).is_err());

    let mut unwatched = still_life();
    run(&mut world, 0.2);
    run(&mut unwatched, 0.2);
    assert!(world.save() == unwatched.save());
    assert_close(down(&world, 2.0, &[]).unwrap().distance, 0.95 + G * 0.02, 2e-3);
}

#[test]
fn rays_at_crumpled_cloth_agree_with_a_search_of_every_triangle() {
    let (mut world, mut random, mut hits) = (still_life(), noise(2), 0);
    for _ in 0..200 {
        world.step_by(0.002).unwrap();
        let (sheet, mut vector) = (look(&world), || DVec3::new(random(), random(), random()));
        let origin = DVec3::Y + vector() * 0.3;
        let direction = (centre(&sheet) + vector() * 0.1 - origin).normalize();
        let corners = sheet.triangles.iter().map(|it| it.map(|vertex| sheet.positions[vertex as usize]));
        let all = corners.filter_map(|corners| slake_geometry::cast_ray(origin, direction, corners));
        let nearest = all.map(|hit| hit.along).filter(|&along| along >= 0.0).reduce(f64::min);
        let found = world.cast_ray(origin, direction, &[]).unwrap().filter(|hit| hit.name == "c");
        assert!((found.map_or(9.0, |hit| hit.distance) - nearest.unwrap_or(9.0)).abs() < 1e-4);
        hits += usize::from(nearest.is_some());
    }
    assert!(hits > 50);
}

#[test]
fn buffers_are_the_surfaces_and_their_revision_follows_the_topology() {
    let mut world = still_life();
    let first = world.buffers("c").unwrap().clone();
    run(&mut world, 0.1);
    for surface in world.surfaces().into_iter().chain(world.props().into_iter().take(1)) {
        let buffers = world.buffers(&surface.name).unwrap();
        assert!(buffers.positions().iter().copied().eq(surface.positions.iter().map(|it| it.as_vec3().to_array())));
        assert!(buffers.indices() == surface.triangles && buffers.normals().len() == surface.positions.len());
        assert!(buffers.normals().iter().all(|&normal| Vec3::from(normal).is_normalized()));
    }
    assert!(first.positions().iter().all(|it| it[1] == 1.0) && first.normals().iter().all(|it| it[1] > 0.9999));
    assert_eq!(world.buffers("c").unwrap().revision(), first.revision());
    let points = world.points("c").unwrap();
    world.cut("c", &[points[36], points[44]]).unwrap();
    assert_ne!(world.buffers("c").unwrap().revision(), first.revision());
    world.remove("c").unwrap();
    assert!(
        world.buffers("c").is_err()
            && world.buffers("block").unwrap().indices().len() == world.surfaces()[1].triangles.len()
    );
}

#[test]
fn buffers_keep_their_memory_from_step_to_step() {
    let mut world = still_life();
    let addresses = |world: &World| {
        ["c", "jelly", "block", "rope"]
            .map(|name| world.buffers(name).map(|it| [it.positions(), it.normals()].map(<[_]>::as_ptr)))
    };
    let first = addresses(&world);
    run(&mut world, 0.05);
    assert_eq!(addresses(&world), first);
}
