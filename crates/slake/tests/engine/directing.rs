//! What directs cloth: its rest scale, pressure, slack, attachments and layers.

use slake::scene::{Action, Command};
use slake::scene::{Attach, Cloth, Collider, Cut, Follow, Keyed, Motion, Pin, Region, Scene, Shape, Soft, Stretch};
use slake::schema::Value;
use slake::{DVec3, World};
use slake_geometry::{bounds, shapes};

use crate::forces::{by_red, half_red};
use crate::support::*;

fn extent(world: &World) -> DVec3 {
    let (low, high) = bounds(look(world).positions);
    high - low
}

fn shrinking(to: Stretch) -> Scene {
    let mut sheet = square("c", 0.2, 10, [0.0; 3]);
    sheet.rest_scale = Keyed::starting(0.05, 1.0.into()).then(0.25, to).into();
    scene(sheet, [0.0; 3], 10.0)
}

#[test]
fn warp_and_weft_take_their_rest_scales_gently_and_keep_their_mass() {
    for (warp, weft) in [(0.6, 0.6), (0.9, 0.7), (1.3, 0.8)] {
        let mut world = build(shrinking(Stretch { warp, weft }));
        let (mass, start) = (world.statuses()[0].mass, look(&world));
        while world.time() < 0.8 {
            assert_eq!(world.step().unwrap(), []);
            assert!(top_speed(&look(&world)) < 1.0, "{warp} by {weft} after {} s", world.time());
        }
        let end = look(&world).positions;
        let growth = |a: usize, b: usize| end[a].distance(end[b]) / start.positions[a].distance(start.positions[b]);
        _ = (assert_close(growth(60, 61), warp, 0.01), assert_close(growth(60, 71), weft, 0.01));
        assert_close(world.statuses()[0].mass, mass, 1e-12);
    }
}

#[test]
fn a_sudden_rest_scale_is_eased_too() {
    let mut world = build(shrinking(1.0.into()));
    world.change(|scene| scene.cloth[0].rest_scale = Stretch::from(0.3).into()).unwrap();
    assert_eq!(run(&mut world, 1.0), []);
    assert_close(look(&world).positions[60].distance(look(&world).positions[61]), 0.3 * 0.02, 0.01);
}

#[test]
fn pressure_pushes_an_open_bowl_towards_its_front_and_leaves_one_that_has_torn() {
    for sag in [-2.0, 2.0] {
        let mut bowl = shapes::sheet([0.2; 2], [6; 2]);
        bowl.positions.iter_mut().for_each(|it| it.y = sag * it.length_squared());
        let mut sail = cloth(Shape::mesh(bowl), 1000.0);
        (sail.pressure, sail.cut) = (1.0.into(), vec![Cut::new(vec![DVec3::NEG_X * 0.07, DVec3::X * 0.07], 0.2)]);
        let mut world = build(scene(sail, [0.0; 3], 0.0));
        let momenta = [0.1, 0.2, 0.1].map(|seconds| {
            run(&mut world, seconds);
            total(&look(&world), |_, velocity| velocity).y
        });
        _ = (assert_close(momenta[0], 0.04 * 0.1, 0.05), assert_close(momenta[2], momenta[1], 0.01));
    }
}

#[test]
fn a_world_that_is_saved_while_it_shrinks_goes_on_to_the_bit() {
    let mut world = build(shrinking(0.7.into()));
    run(&mut world, 0.15);
    let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, false)).unwrap();
    _ = (run(&mut world, 0.2), run(&mut restored, 0.2));
    assert_eq!(look(&world).positions, look(&restored).positions);
}

#[test]
fn a_balloon_swells_by_laplaces_law_however_it_is_wound() {
    for is_inside_out in [false, true] {
        let mut ball = shapes::capsule(0.1, 0.0);
        ball.triangles.iter_mut().filter(|_| is_inside_out).for_each(|corners| corners.reverse());
        let mut balloon = cloth(Shape::mesh(ball), 1000.0);
        balloon.pressure = Keyed::starting(0.0, 0.0).then(0.1, 400.0).into();
        let mut world = build(scene(balloon, [0.0; 3], 50.0));
        run(&mut world, 0.3);
        let strain = extent(&world).x / 0.2 - 1.0;
        assert_close(1000.0 * strain, 400.0 * 0.1 * (1.0 + strain).powi(2) / 2.0, 0.05);
    }
}

#[test]
fn slack_lets_cloth_fall_so_far_through_a_driver_that_carries_it() {
    let (mut sheet, mut driver) = (square("c", 0.2, 6, [0.0, 0.06, 0.0]), Collider::new(Shape::cuboid([0.1; 3])));
    let mut pin = Pin::default();
    (pin.follow, pin.slack) = (Some(Follow::surface("d")), Keyed::starting(0.3, 0.03).then(0.4, 0.05).into());
    (driver.name, driver.collide) = (Some("d".into()), false);
    (driver.motion, sheet.pin) = (Motion::default().then(0.1, [0.2, 0.0, 0.0], [0.0; 3]), vec![pin]);
    let mut scene = scene(sheet, [0.0, -G, 0.0], 40.0);
    scene.collider.push(driver);
    let mut world = build(scene);
    let start = look(&world).positions;
    for (seconds, slack) in [(0.3, 0.03), (1.5, 0.05)] {
        run(&mut world, seconds);
        for (now, then) in look(&world).positions.iter().zip(&start) {
            assert_close(now.distance(then + DVec3::X * 0.2), slack, 0.01);
        }
    }
    assert_close(lowest(&look(&world)), 0.01, 0.02);
    assert_eq!(world.warnings(), []);
}

/// A weight that is attached under a held sheet by its top.
fn hung(strength: f64) -> World {
    let (mut sheet, mut weight) = (square("c", 0.2, 8, [0.0; 3]), Soft::new("s", Shape::cuboid([0.04; 3])));
    let mut tie = Attach::new("s", "c");
    (tie.region, tie.strength) = (Some(Region::between([-1.0, -0.003, -1.0], [1.0; 3])), strength);
    (sheet.pin, weight.position.y) = (vec![pin_between(-1.0, -0.099), pin_between(0.099, 1.0)], -0.022);
    weight.density = Some(1000.0.into());
    let mut scene = scene(sheet, [0.0, -G, 0.0], 30.0);
    (scene.soft, scene.attach) = (vec![weight], vec![tie]);
    let mut world = build(scene);
    run(&mut world, 0.6);
    world
}

#[test]
fn an_attachment_pulls_both_ways_and_rips_at_its_strength() {
    let weight = 0.064 * G;
    let (strong, weak) = (hung(20.0 * weight), hung(0.5 * weight));
    let sag = |world: &World| -look(world).positions[40].y;
    let drop = |world: &World| -lowest(&world.surface("s").unwrap()) - 0.042;
    assert!(
        sag(&strong) > 0.005 && (drop(&strong) - sag(&strong)).abs() < 0.004,
        "{} and {}",
        sag(&strong),
        drop(&strong)
    );
    assert!(!warned(&strong, "rips") && warned(&weak, "first rips") && drop(&weak) > 0.1);
}

#[test]
fn an_attachment_moves_both_bodies_and_keeps_their_momentum() {
    let (mut scene, mut patch) =
        (scene(square("c", 0.2, 8, [0.0; 3]), [0.0; 3], 0.0), square("d", 0.1, 5, [0.01, 0.0025, 0.0]));
    patch.velocity.y = 0.5;
    (_, scene.attach) = (scene.cloth.push(patch), vec![Attach::new("d", "c")]);
    let mut world = build(scene);
    run(&mut world, 0.3);
    let momentum: DVec3 = world.surfaces().iter().map(|it| total(it, |_, velocity| velocity)).sum();
    assert_close(momentum.y, 0.5 * world.statuses()[1].mass, 0.01);
    assert!(centre(&look(&world)).y > 0.02);
    world.remove("d").unwrap();
    assert!(world.scene().attach.is_empty() && world.step().is_ok());
}

#[test]
fn the_higher_layer_ends_further_from_the_collider() {
    for higher in [0, 1] {
        let sheets = [("c", 9, 2.0), ("d", 11, -2.0)].map(|(name, cells, slope)| {
            let mut sheet = square(name, 0.1, cells, [0.0, 0.05, 0.0]);
            (sheet.rotation.z, sheet.layer) = (slope, u32::from((name == "d") == (higher == 1)));
            sheet
        });
        let mut scene = scene(Cloth::default(), [0.0; 3], 10.0);
        (scene.cloth, scene.collider) = (sheets.into(), vec![Collider::new(Shape::cuboid([0.3, 0.02, 0.3]))]);
        let mut world = build(scene);
        run(&mut world, 1.0);
        let both = world.surfaces();
        assert!(crossings(&both) == 0 && centre(&both[higher]).y > centre(&both[1 - higher]).y, "{higher}");
    }
}

#[test]
fn rest_scale_and_slack_follow_their_paint() {
    let mut sheet = cloth(Shape::mesh(half_red(0.2, 9)), 1000.0);
    sheet.rest_scale = by_red(1.0.into(), Stretch { warp: 0.7, weft: 1.0 });
    let [start, end] = before_and_after(scene(sheet, [0.0; 3], 10.0), 0.8).map(|it| it.positions);
    let growth = |a: usize| end[a].distance(end[a + 1]) / start[a].distance(start[a + 1]);
    _ = (assert_close(growth(41), 1.0, 0.01), assert_close(growth(47), 0.7, 0.01));

    let (mut sheet, mut pin) = (cloth(Shape::mesh(half_red(0.2, 9)), 10.0), Pin::default());
    pin.slack = by_red(0.002, 0.01);
    sheet.pin.push(pin);
    let end = &before_and_after(scene(sheet, [0.0, -G, 0.0], 10.0), 0.5)[1].positions;
    _ = (assert_close(-end[41].y, 0.002, 0.05), assert_close(-end[48].y, 0.01, 0.05));
}

#[test]
fn a_colliders_offset_and_friction_follow_their_paint() {
    let mut scene = scene(square("c", 0.05, 3, [-0.3, 0.002, 0.0]), [1.0, -G, 0.0], 0.0);
    scene.cloth.push(square("d", 0.05, 3, [0.2, 0.022, 0.0]));
    let mut floor = Collider::new(Shape::mesh(half_red(1.0, 9)));
    (floor.friction, floor.offset) = (by_red(1.0, 0.0), Some(by_red(-0.01, 0.02)));
    scene.collider.push(floor);
    let mut world = build(scene);
    run(&mut world, 0.4);
    let [rough, smooth] = [0, 1].map(|index| centre(&world.surfaces()[index]));
    assert!((rough.y - 0.001 + 0.01).abs() < 1e-4 && (smooth.y - 0.001 - 0.02).abs() < 1e-4, "{rough} {smooth}");
    assert!(rough.x < -0.295, "{rough}");
    assert_close(smooth.x - 0.2, 0.5 * 0.4 * 0.4, 0.05);
}

#[test]
fn a_body_falls_through_what_it_ignores_and_no_further() {
    let mut scene = scene(square("c", 0.1, 4, [0.0, 0.3, 0.0]), [0.0, -G, 0.0], 0.0);
    let mut net = square("net", 0.3, 4, [0.0, 0.25, 0.0]);
    (net.pin, net.ignore) = (vec![Pin::default()], vec!["c".into(), "s".into()]);
    let mut block = Soft::new("s", Shape::cuboid([0.03; 3]));
    (block.cell, block.position) = (Some(0.015), DVec3::new(0.1, 0.3, 0.0));
    for (name, shape, y) in [
        ("box", Shape::cuboid([0.4, 0.04, 0.4]), 0.2),
        ("mesh", Shape::mesh(shapes::cuboid(DVec3::new(0.4, 0.04, 0.4))), 0.1),
    ] {
        let mut collider = Collider::new(shape);
        (collider.name, collider.position.y) = (Some(name.into()), y);
        scene.collider.push(collider);
        _ = (scene.cloth[0].ignore.push(name.into()), block.ignore.push(name.into()));
    }
    _ = (scene.cloth.push(net), scene.soft.push(block), scene.collider.push(Collider::new(Shape::Plane)));
    let mut world = build(scene.clone());
    run(&mut world, 0.2);
    assert_close(0.3 - lowest(&look(&world)), G / 2.0 * 0.04, 0.01);
    assert_close(0.285 - lowest(&world.surface("s").unwrap()), G / 2.0 * 0.04, 0.01);
    run(&mut world, 0.3);
    assert!(lowest(&look(&world)).abs() < 0.002 && world.warnings().is_empty(), "{:?}", world.warnings());
    scene.cloth[0].ignore.push("bax".into());
    assert_eq!(World::new(scene).err().unwrap().key(), "cloth[0].ignore[2]");
}

#[test]
fn motions_and_commands_act_in_the_preroll() {
    let mut scene = scene(square("c", 0.1, 2, [0.0; 3]), [0.0; 3], 0.0);
    let mut pin = Pin::default();
    pin.motion = Motion::default().then(-0.5, [0.0; 3], [0.0; 3]).then(0.5, [1.0, 0.0, 0.0], [0.0; 3]);
    let mut ball = Collider::new(Shape::sphere(0.1));
    (ball.name, ball.position.y) = (Some("ball".into()), 2.0);
    (scene.cloth[0].pin, scene.collider, scene.world.preroll) = (vec![pin], vec![ball], 0.5);
    for (time, height) in [(-0.3, 0.1), (0.0, 0.2)] {
        let order = Value::table([("name", "ball".into()), ("translate", (DVec3::Y * height).into())]);
        scene.command.push(Command::new(time, Action::from_value(&Value::table([("move", order)])).unwrap()));
    }
    let mut world = build(scene.clone());
    assert_close(centre(&look(&world)).x, 0.5, 1e-5);
    assert_close(lowest(&world.props()[0]), 2.0, 1e-6);
    let mut restored = World::restore(scene.clone(), &world.save(), options(1, true)).unwrap();
    _ = (run(&mut world, 0.1), run(&mut restored, 0.1));
    assert!(world.warnings().is_empty() && (look(&world), world.props()) == (look(&restored), restored.props()));
    assert_close(lowest(&world.props()[0]), 2.1, 1e-6);
    scene.world.preroll = 0.4;
    assert_eq!(World::new(scene).err().unwrap().key(), "cloth[0].pin[0].motion[0].time");
}

#[test]
fn a_fit_map_has_the_strain_of_a_stretched_strip_and_the_weight_on_a_floor() {
    let mut strip = cloth(Shape::sheet([0.1, 0.4], [4, 16]), 100.0);
    pull_apart(&mut strip, 0.4, 0.02, 0.2);
    strip.fit_map = true;
    let [_, pulled] = before_and_after(scene(strip, [0.0; 3], 10.0), 0.6);
    let (low, high) = bounds(pulled.positions.iter().copied());
    assert_close(pulled.attribute("strain").unwrap()[42].into(), (high.z - low.z) / 0.4 - 1.0, 0.02);
    for floor in [Shape::Plane, Shape::mesh(shapes::sheet([1.0; 2], [3; 2]))] {
        let mut scene = scene(square("c", 0.1, 6, [0.0, 0.001, 0.0]), [0.0, -G, 0.0], 5.0);
        (scene.cloth[0].fit_map, scene.collider) = (true, vec![Collider::new(floor)]);
        let [_, asleep] = before_and_after(scene, 1.0);
        assert_close(asleep.attribute("contact_pressure").unwrap()[24].into(), DENSITY * G, 0.1);
    }
}

#[test]
fn solidified_cloth_is_closed_and_has_its_volume_and_mass_when_it_is_cut() {
    let mut sheet = square("c", 0.2, 6, [0.0; 3]);
    (sheet.solidify, sheet.thickness) = (true, Some(0.004.into()));
    sheet.cut = vec![Cut::new(vec![DVec3::NEG_X * 0.1, DVec3::X * 0.1], 0.02)];
    for solid in before_and_after(scene(sheet, [0.0; 3], 0.0), 0.05) {
        let mates = slake_geometry::adjacency::edge_rings(solid.positions.len(), &solid.triangles);
        assert!((0..).zip(mates).all(|(side, mate)| side != mate) && solid.uvs.len() == solid.triangles.len());
        let cones = solid.triangles.iter().map(|it| it.map(|vertex| solid.positions[vertex as usize]));
        assert_close(cones.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum(), 0.04 * 0.004, 0.01);
        assert_close(solid.attribute("mass").unwrap().iter().sum::<f32>().into(), 0.04 * DENSITY, 1e-5);
    }
}

#[test]
fn a_label_stays_on_the_side_of_clay_that_is_sculpted() {
    let mut label = square("c", 0.02, 3, [0.0, 0.0, 0.0215]);
    label.rotation.x = 90.0;
    let (mut scene, mut thumb) = (scene(label, [0.0, -G, 0.0], 2.0), slake::scene::Tool::new(Shape::sphere(0.008)));
    (thumb.position.y, thumb.motion) = (0.03, Motion::default().then(0.1, [0.0, -0.006, 0.0], [0.0; 3]));
    scene.clay.push(slake::scene::Clay::new("lump", Shape::cuboid([0.04; 3])));
    (scene.clay[0].cell, scene.tool, scene.attach) = (Some(0.004), vec![thumb], vec![Attach::new("c", "lump")]);
    let mut world = build(scene);
    let start = world.surfaces();
    run(&mut world, 0.1);
    let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
    _ = (run(&mut world, 0.3), run(&mut restored, 0.3));
    assert!(look(&world) == look(&restored) && world.surfaces()[1].positions != start[1].positions);
    let moved = farthest_move(&[start[0].clone(), look(&world)]);
    assert!(moved < 0.003, "{moved} m");
}
