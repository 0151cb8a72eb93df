//! Faults that simulators are known for, each on an input that has shown it, where no other test has that input.

use slake::scene::{Cloth, Collider, FabricPreset, LiquidPreset, Motion, Pin, Pour, Region, Scene, Shape, Soft};
use slake::{DVec3, Mesh, Surface, World};

use crate::contact::on_the_floor;
use crate::support::*;
use crate::tearing::pulled;

fn jelly(shape: Shape, cell: f64) -> Scene {
    let (mut scene, mut soft) = (Scene::default(), Soft::new("s", shape));
    soft.cell = Some(cell);
    scene.soft.push(soft);
    scene
}

#[test]
fn a_cube_of_loose_triangles_and_a_stray_vertex_lands_in_one_piece() {
    let whole = slake_geometry::shapes::cuboid(DVec3::splat(0.1));
    let positions = whole.triangles.as_flattened().iter().map(|&it| whole.positions[it as usize]);
    let loose = Mesh::new(
        positions.chain([DVec3::splat(9.0)]).collect(),
        (0..whole.triangles.len() as u32).map(|it| [0, 1, 2].map(|k| 3 * it + k)).collect(),
    );
    let mut scene = jelly(Shape::mesh(loose), 0.05);
    (scene.soft[0].position.y, scene.collider) = (0.1, vec![Collider::new(Shape::Plane)]);
    let mut world = build(scene);
    run(&mut world, 0.5);
    assert_eq!(world.statuses()[0].pieces, 1);
    assert_close(world.statuses()[0].mass, 1.0, 0.01);
    assert!(look(&world).positions.iter().all(|it| it.length() < 0.2 && it.y > -1e-3));
}

#[test]
fn a_tilted_soft_slab_without_gravity_stays_still() {
    let mut scene = jelly(Shape::cuboid([0.3, 0.05, 0.2]), 0.05);
    (scene.soft[0].rotation.x, scene.soft[0].position.y, scene.world.gravity) = (10.0, 1e3, DVec3::ZERO.into());
    assert!(farthest_move(&before_and_after(scene, 0.5)) < 1e-6);
}

#[test]
fn a_sheet_weighs_the_same_on_any_mesh() {
    for cells in [4, 64] {
        let world = build(scene(cloth(Shape::sheet([1.0; 2], [cells; 2]), 100.0), [0.0; 3], 0.0));
        assert_close(world.statuses()[0].mass, DENSITY, 1e-6);
        assert_close(total(&look(&world), |_, _| DVec3::ONE).x, DENSITY, 1e-5);
    }
}

#[test]
fn a_wide_silk_sheet_falls_flat_in_a_vacuum() {
    let mut silk = Cloth::new("c", Shape::sheet([4.0; 2], [12; 2]));
    silk.material = FabricPreset::Silk;
    let [start, end] = before_and_after(scene(silk, [0.0, -G, 0.0], 0.0), 5.0);
    let fall = centre(&end) - centre(&start);
    assert_close(-fall.y, G * 12.5, 1e-3);
    assert!(start.positions.iter().zip(&end.positions).all(|(from, to)| to.distance(from + fall) < 1e-3));
}

#[test]
fn a_ball_that_is_dropped_two_metres_regains_its_volume_at_any_stiffness() {
    for (young, cell) in [1e4, 1e5, 1e6].into_iter().flat_map(|young| [(young, 0.034), (young, 0.02)]) {
        let mut scene = jelly(Shape::sphere(0.05), cell);
        let ball = &mut scene.soft[0];
        (ball.young, ball.position.y, ball.velocity.y) = (Some(young.into()), 0.06, -(2.0 * G * 2.0).sqrt());
        (scene.world.drag, scene.collider) = (2.0.into(), vec![Collider::new(Shape::Plane)]);
        let [start, end] = before_and_after(scene, 1.0);
        let kept = crate::soft::volume(&end) / crate::soft::volume(&start);
        assert!((kept - 1.0).abs() < 0.02 && lowest(&end) > -1e-3, "{kept} at {young} Pa, in cells of {cell} m");
    }
}

#[test]
fn pouring_on_a_hanging_strip_lengthens_it_by_the_weight_that_it_takes_up() {
    let mut strip = cloth(Shape::sheet([0.05, 0.4], [1, 8]), 300.0);
    (strip.rotation.x, strip.retention, strip.capacity) = (90.0, Some(1.0), Some(50.0));
    strip.pin.push(Pin::new(Region::between([-1.0, 0.199, -1.0], [1.0; 3])));
    let mut hung = scene(strip, [0.0, -G, 0.0], 8.0);
    let mut pour = Pour::new(LiquidPreset::Water, [0.0, -0.1, 0.005], 2e-6);
    (pour.velocity.z, pour.radius, pour.start, pour.end) = (-1.0, Some(1e-4), 2.0, Some(2.2));
    hung.pour.push(pour);
    let mut world = build(hung);
    run(&mut world, 2.0);
    let dry = lowest(&look(&world));
    run_balanced(&mut world, 2.0);
    assert_close(dry - lowest(&look(&world)), 998.0 * 2e-6 * G * 0.3 / (300.0 * 0.05), 0.05);
}

#[test]
fn a_soft_ball_stays_inside_a_mesh_box() {
    let mut scene = jelly(Shape::sphere(0.04), 0.03);
    let mut room = Collider::new(Shape::mesh(slake_geometry::shapes::cuboid(DVec3::splat(0.2))));
    (room.hollow, scene.soft[0].velocity) = (true, DVec3::new(3.0, -2.0, 2.5));
    scene.collider.push(room);
    let mut world = build(scene);
    for _ in 0..20 {
        world.step().unwrap();
        let farthest = look(&world).positions.iter().map(|it| it.abs().max_element()).fold(0.0, f64::max);
        // In an impact, its skin bulges a little beyond the collision mesh that meets the wall.
        assert!(farthest < 0.104, "{farthest}");
    }
}

#[test]
fn the_corner_of_a_box_pierces_no_coarse_sheet_with_or_without_self_collision() {
    for self_collision in [true, false] {
        let mut corner = Collider::new(Shape::cuboid([0.1; 3]));
        (corner.rotation, corner.position.y) = (DVec3::new(45.0, 0.0, 35.26), -0.0866);
        let mut sheet = square("c", 0.4, 8, [0.02, 0.01, 0.012]);
        (sheet.self_collision, sheet.friction, corner.friction) = (self_collision, Some(2.0.into()), 2.0.into());
        let mut drape = scene(sheet, [0.0, -G, 0.0], 4.0);
        drape.collider.push(corner);
        let mut world = build(drape);
        run(&mut world, 0.6);
        assert!(look(&world).positions.iter().any(|it| it.y > -0.03), "it fell");
        let in_itself = if self_collision { 0 } else { crossings(&[look(&world)]) };
        assert_eq!(crossings(&[look(&world), world.props().remove(0)]), in_itself, "{self_collision}");
    }
}

#[test]
fn twenty_layers_under_a_plate_do_not_cross() {
    let layer = |index: u32| {
        let mut sheet = square(&format!("c{index}"), 0.1, 3, [0.0, 0.002 + 0.003 * f64::from(index), 0.0]);
        sheet.rotation.y = 7.0 * f64::from(index);
        sheet
    };
    let (mut press, mut plate) =
        (on_the_floor((0..20).map(layer).collect(), 0.0), Collider::new(Shape::cuboid([0.3, 0.02, 0.3])));
    (plate.position.y, plate.motion) = (0.075, Motion::default().then(0.2, [0.0, -0.03, 0.0], [0.0; 3]));
    press.collider.push(plate);
    let mut world = build(press);
    run_uncrossed(&mut world, 0.3);
    let heights: Vec<f64> = world.surfaces().iter().map(|it| centre(it).y).collect();
    assert!(heights.is_sorted() && heights[0] > 0.0 && heights[19] < 0.035, "{heights:?}");
}

#[test]
fn a_taut_sheet_lies_still_on_a_ball_that_is_held_into_it() {
    let mut sheet = square("c", 0.4, 12, [0.0; 3]);
    let sides = [-1.0, 0.199].map(|low| Pin::new(Region::between([low, -1.0, -1.0], [low + 0.801, 1.0, 1.0])));
    sheet.pin = [sides, [pin_between(-1.0, -0.199), pin_between(0.199, 1.0)]].concat();
    let (mut drum, mut ball) = (scene(sheet, [0.0, -G, 0.0], 2.0), Collider::new(Shape::sphere(0.06)));
    (ball.position.y, ball.motion) = (0.062, Motion::default().then(0.3, [0.0, -0.052, 0.0], [0.0; 3]));
    drum.collider.push(ball);
    let mut world = build(drum);
    // The drum rings until drag has calmed it.
    run(&mut world, 3.5);
    let settled = look(&world);
    assert!(lowest(&settled) < -0.05);
    for _ in 0..10 {
        world.step().unwrap();
        assert!(farthest_move(&[settled.clone(), look(&world)]) < 2e-5 && top_speed(&look(&world)) < 2e-3);
    }
}

#[test]
fn a_pin_on_a_vertex_that_is_unused_or_missing_is_named() {
    let corners = vec![DVec3::ZERO, DVec3::Z, DVec3::X, DVec3::Y];
    for vertex in [3, 4] {
        let mut sheet = cloth(Shape::mesh(Mesh::new(corners.clone(), vec![[0, 1, 2]])), 100.0);
        sheet.pin.push(Pin::new(Region::Vertices(vec![vertex])));
        let message = World::new(scene(sheet, [0.0; 3], 0.0)).err().unwrap().to_string();
        assert!(message.starts_with("cloth[0].pin[0].region") && message.contains(&format!("{vertex}")), "{message}");
    }
}

#[test]
fn a_strip_that_is_pinched_by_two_boxes_does_not_slip() {
    let mut strip = square("c", 0.1, 5, [0.0; 3]);
    strip.rotation.x = 90.0;
    let mut vice = scene(strip, [0.0, -G, 0.0], 0.0);
    for side in [-1.0, 1.0] {
        vice.collider.push(Collider::new(Shape::cuboid([0.2, 0.05, 0.02])));
        vice.collider.last_mut().unwrap().position = DVec3::new(0.0, 0.04, side * 0.0109);
    }
    assert!(farthest_move(&before_and_after(vice, 3.0)) < 1e-3);
}

#[test]
fn a_sheet_that_is_pulled_off_a_slippery_box_does_not_snag() {
    let mut sheet = square("c", 0.3, 8, [0.0, 0.052, 0.0]);
    (sheet.strength, sheet.pin) = (Some(30.0.into()), vec![pin_between(0.149, 1.0)]);
    sheet.pin[0].motion = Motion::default().then(0.3, [0.0; 3], [0.0; 3]).then(1.3, [0.0, 0.0, 0.5], [0.0; 3]);
    let mut table = scene(sheet, [0.0, -G, 0.0], 2.0);
    table.collider.push(Collider::new(Shape::cuboid([0.15, 0.1, 0.15])));
    table.collider[0].friction = 0.0.into();
    let mut world = build(table);
    assert_eq!(run(&mut world, 1.4), []);
    assert!(look(&world).positions.iter().all(|it| it.z > 0.1));
}

#[test]
fn stained_sheets_that_tear_through_borders_and_pins_keep_their_mass_liquid_and_colour() {
    let totals = |surface: &Surface| {
        let values = |name| surface.attribute(name).unwrap().iter().map(|&it| f64::from(it));
        let colour = values("stain_green").zip(values("mass")).map(|(depth, mass)| depth * mass).sum();
        [values("mass").sum::<f64>(), values("liquid").sum(), colour]
    };
    for seed in 0..20 {
        let mut scene = pulled(6, seed, |sheet| {
            (sheet.saturation, sheet.liquid, sheet.wet_strength) = (0.25, LiquidPreset::Wine.into(), Some(0.3));
            sheet.pin[1].region = Some(Region::Vertices(vec![42 + seed as u32 % 7]));
        });
        scene.air.humidity = 1.0;
        let [start, end] = before_and_after(scene, 0.5);
        assert!(end.positions.len() > start.positions.len(), "seed {seed}");
        assert_uvs_follow(&start, &end);
        totals(&end).into_iter().zip(totals(&start)).for_each(|(after, before)| assert_close(after, before, 1e-5));
    }
}

#[test]
fn a_flood_passes_three_cloths_with_every_gram_counted_and_none_passes_a_thin_roof() {
    let flooded = |roof: Option<Collider>| {
        let held = |index: u32| {
            let mut sheet = square(&format!("c{index}"), 0.06, 3, [0.0, 0.05 * f64::from(index + 1), 0.0]);
            sheet.pin.push(Pin::default());
            sheet
        };
        let mut stack = on_the_floor((0..3).map(held).collect(), 0.0);
        stack.collider.extend(roof);
        stack.pour.push(Pour::new(LiquidPreset::Water, [0.0, 2.0, 0.0], 5e-5));
        (stack.world.fps, stack.world.substeps, stack.air.humidity) = (10.0, Some(1), 1.0);
        let mut world = build(stack);
        run_balanced(&mut world, 3.0);
        world.ledger()
    };
    let open = flooded(None);
    assert!(open.held > 3.0 * 0.06 * 0.06 * 1.5 * DENSITY && open.free > 0.5 * open.supplied, "{open:?}");
    let mut roof = Collider::new(Shape::mesh(rough_sheet([1.0; 2], [3; 2], 0.2, 1)));
    roof.position.y = 0.3;
    assert_eq!(flooded(Some(roof)).held, 0.0);
}
