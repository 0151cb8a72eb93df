//! Cloth against itself and other cloth.

use slake::scene::{Collider, Cut, Motion, Pin, Quality, Scene, Shape};
use slake::{DVec3, World};

use crate::support::*;

pub fn on_the_floor(cloths: Vec<slake::scene::Cloth>, drag: f64) -> Scene {
    let mut scene = scene(cloths[0].clone(), [0.0, -G, 0.0], drag);
    (scene.cloth, scene.collider) = (cloths, vec![Collider::new(Shape::Plane)]);
    scene
}

/// Sheets of 0.1 m, each turned a little against the last, that start `gap` apart.
fn layers(count: u32, gap: f64) -> Vec<slake::scene::Cloth> {
    let layer = |index: u32| {
        let mut sheet = square(&format!("c{index}"), 0.1, 4, [0.0, gap * (0.5 + f64::from(index)), 0.0]);
        (sheet.rotation.y, sheet.bending) = (0.7 * f64::from(index), Some(1e-4.into()));
        sheet
    };
    (0..count).map(layer).collect()
}

#[test]
fn layers_rest_one_thickness_apart_and_lie_still() {
    let mut world = build(on_the_floor(layers(5, 0.004), 0.0));
    run_uncrossed(&mut world, 0.6);
    let settled = world.surfaces();
    run(&mut world, 1.0);
    for (index, (early, late)) in (0..).zip(settled.into_iter().zip(world.surfaces())) {
        assert_close(late.positions[12].y, 0.001 + 0.002 * f64::from(index), 0.03);
        assert!(top_speed(&late) < 2e-3, "{} m/s", top_speed(&late));
        assert!(farthest_move(&[early, late]) < 5e-5);
    }
}

#[test]
fn a_collision_keeps_momentum_and_gains_no_energy() {
    for speed in [0.5, 6.0, 40.0] {
        let mut thrown = square("d", 0.15, 7, [0.02, 0.1, 0.0]);
        (thrown.velocity.y, thrown.rotation) = (-speed, DVec3::new(25.0, 30.0, 0.0));
        let mut both = scene(square("c", 0.3, 10, [0.0; 3]), [0.0; 3], 0.0);
        both.cloth.push(thrown);
        let mut world = build(both);
        let sum = |world: &World, each: fn(DVec3, DVec3) -> DVec3| {
            world.surfaces().iter().map(|it| total(it, each)).sum::<DVec3>()
        };
        let state = |world: &World| (sum(world, |_, v| v), sum(world, |_, v| v * v).element_sum());
        let before = state(&world);
        run_uncrossed(&mut world, 0.5);
        let after = state(&world);
        assert!(after.0.distance(before.0) < 1e-3 * before.0.length(), "{speed} m/s: {before:?} {after:?}");
        assert!(after.1 < 0.9 * before.1, "{speed} m/s: {before:?} {after:?}");
    }
}

#[test]
fn cloth_slides_on_cloth_by_coulombs_law() {
    let slide = |slope: f64| {
        let mut ramp = square("ramp", 1.0, 8, [0.0; 3]);
        ramp.pin.push(Pin::default());
        let mut tilted = scene(square("c", 0.1, 4, [-0.3, 0.002, 0.01]), [G * slope, -G, 0.0], 0.0);
        tilted.cloth.push(ramp);
        (tilted.cloth[0].friction, tilted.cloth[1].friction) = (Some(0.8.into()), Some(0.2.into()));
        let [start, end] = before_and_after(tilted, 0.5);
        centre(&end).x - centre(&start).x
    };
    assert!(slide(0.36).abs() < 1e-4, "{}", slide(0.36));
    assert_close(slide(0.7), G * (0.7 - 0.4) * 0.125, 0.03);
}

#[test]
fn a_heap_never_crosses_and_comes_to_rest() {
    let late_move = |seed, quality, substeps| {
        let mut strip = square("c", 1.0, 1, [0.0, 0.33, 0.0]);
        (strip.shape, strip.rotation.x) = (Shape::mesh(rough_sheet([0.12, 0.6], [7, 36], 0.3, seed)), 86.0);
        let mut falling = on_the_floor(vec![strip], 2.0);
        (falling.world.quality, falling.world.substeps, falling.world.fps) = (quality, substeps, 30.0);
        let mut world = build(falling);
        run_uncrossed(&mut world, 3.0);
        let early = look(&world);
        run(&mut world, 0.5);
        farthest_move(&[early, look(&world)])
    };
    for (quality, substeps) in [(Quality::Accurate, None), (Quality::Fast, None), (Quality::Fast, Some(10))] {
        let speeds = [1, 2, 3, 4, 5].map(|seed| late_move(seed, quality, substeps) / 0.5);
        // One may still slump.
        assert!(
            speeds.iter().all(|&it| it < 1e-2) && speeds.iter().filter(|&&it| it > 2e-3).count() < 2,
            "{quality:?}, {substeps:?}: {speeds:?} m/s"
        );
    }
}

#[test]
fn a_heap_of_cotton_lies_still() {
    for turn in [15.0, 55.0] {
        let mut scene = Scene::default();
        let mut rag = slake::scene::Cloth::new("c", Shape::sheet([0.4; 2], [16; 2]));
        (rag.rotation, rag.position.y) = (DVec3::new(88.0, 0.0, turn), 0.3);
        (scene.cloth, scene.collider, scene.world.preroll) = (vec![rag], vec![Collider::new(Shape::Plane)], 5.0);
        let moved = farthest_move(&before_and_after(scene, 1.0));
        assert!(moved < 1e-4, "{moved} m at {turn}");
    }
}

#[test]
fn a_strip_wrung_by_three_turns_never_crosses() {
    let mut strip = square("c", 1.0, 1, [0.0; 3]);
    strip.shape = Shape::mesh(rough_sheet([0.1, 0.3], [8, 24], 0.2, 3));
    pull_apart(&mut strip, 0.3, 0.0, 1.0);
    strip.pin[1].motion = Motion::default().then(1.0, [0.0, 0.0, -0.03], [0.0, 0.0, 1080.0]);
    let mut world = build(scene(strip, [0.0, -G, 0.0], 1.0));
    run_uncrossed(&mut world, 1.1);
    assert!(!warned(&world, "pinched"));
}

#[test]
fn the_lips_of_cuts_never_cross() {
    let mut sheet = square("c", 0.3, 12, [0.0, 0.09, 0.0]);
    let line = |x: f64, time: f64| Cut::new(vec![DVec3::new(x, 0.09, -0.15), DVec3::new(x + 0.03, 0.09, 0.1)], time);
    sheet.cut = vec![line(-0.08, 0.0), line(0.0, 0.1), line(0.06, 0.3)];
    let mut draped = on_the_floor(vec![sheet], 1.0);
    draped.collider.push(Collider::new(Shape::sphere(0.07)));
    let mut world = build(draped);
    run_uncrossed(&mut world, 1.0);
    assert!(look(&world).positions.len() > 190);
}

#[test]
fn a_cut_through_a_pin_is_no_pinch() {
    let mut sheet = square("c", 0.2, 8, [0.0; 3]);
    sheet.pin.push(pin_between(-9.0, -0.07));
    sheet.cut.push(Cut::new(vec![DVec3::Z * -0.1, DVec3::Z * 0.1], 0.0));
    let mut world = build(scene(sheet, [1.0, -G, 0.0], 1.0));
    run_uncrossed(&mut world, 0.5);
    assert_eq!(world.warnings(), []);
}

#[test]
fn cloth_thicker_than_its_cells_keeps_its_size() {
    let mut felt = square("c", 0.05, 10, [0.0, 0.03, 0.0]);
    (felt.thickness, felt.rotation.x) = (Some(0.02.into()), 20.0);
    let [start, end] = before_and_after(on_the_floor(vec![felt], 2.0), 0.5);
    let diagonal = |it: &slake::Surface| it.positions[0].distance(it.positions[120]);
    assert_close(diagonal(&end), diagonal(&start), 0.02);
}

#[test]
fn a_stack_under_a_plate_holds_and_a_crushed_one_is_not_flung() {
    for (height, crushed) in [(0.007, false), (-0.004, true)] {
        let mut press = on_the_floor(layers(if crushed { 2 } else { 5 }, 0.005), 0.0);
        let mut plate = Collider::new(Shape::cuboid([0.3, 0.02, 0.3]));
        plate.position.y = 0.04;
        plate.motion = Motion::default().then(0.2, [0.0, height - 0.03, 0.0], [0.0; 3]).then(0.4, [0.0; 3], [0.0; 3]);
        press.collider.push(plate);
        let mut world = build(press);
        for _ in 0..30 {
            if crushed {
                _ = run(&mut world, 1.0 / 60.0)
            } else {
                run_uncrossed(&mut world, 1.0 / 60.0)
            }
            let fastest = world.surfaces().iter().map(top_speed).fold(0.0, f32::max);
            assert!(fastest < 1.5, "{fastest} m/s in frame {}", world.frame());
        }
        assert_eq!(warned(&world, "pinched"), crushed);
    }
}

#[test]
fn sheets_that_start_crossed_or_too_close_are_not_flung() {
    for (tilt, lift, crossed) in [(35.0, 0.003, true), (0.0, 0.0002, false), (0.0, 0.0, false)] {
        let mut second = square("d", 0.17, 6, [0.0, lift, 0.0]);
        second.rotation = DVec3::new(tilt, 10.0, 0.0);
        let mut both = scene(square("c", 0.2, 8, [0.0; 3]), [0.0; 3], 3.0);
        both.cloth.push(second);
        let mut world = build(both);
        assert_eq!(warned(&world, "`c` starts through `d`"), crossed);
        for _ in 0..20 {
            if crossed {
                _ = run(&mut world, 1.0 / 60.0)
            } else {
                run_uncrossed(&mut world, 1.0 / 60.0)
            }
            assert!(world.surfaces().iter().all(|surface| top_speed(surface) < 0.2));
        }
        let [below, above] = [0, 1].map(|index| centre(&world.surfaces()[index]).y);
        assert!(crossed || above - below > 0.0018);
    }
}

#[test]
fn a_preroll_is_the_same_as_waiting() {
    let dropped = on_the_floor(layers(2, 0.01), 0.0);
    let mut settled = dropped.clone();
    settled.world.preroll = 0.25;
    let (mut waited, settled) = (build(dropped), build(settled));
    run(&mut waited, 0.25);
    assert_eq!((settled.frame(), settled.time()), (0, 0.0));
    assert!(farthest_move(&[waited.surfaces().remove(1), settled.surfaces().remove(1)]) < 1e-5);
}

#[test]
fn cloth_that_is_thicker_than_its_edges_are_long_heaps_up_without_crossing() {
    let mut ribbon = square("c", 1.0, 1, [0.0, 0.043, 0.0]);
    (ribbon.shape, ribbon.rotation.x) = (slake::scene::Shape::sheet([0.004, 0.08], [2, 40]), 88.0);
    (ribbon.thickness, ribbon.bending, ribbon.stretch) = (Some(0.004.into()), Some(1e-8.into()), Some(10.0.into()));
    ribbon.shear = Some(5.0.into());
    let mut world = build(on_the_floor(vec![ribbon], 10.0));
    run_uncrossed(&mut world, 0.4);
    assert!(centre(&look(&world)).y < 0.02);
}

#[test]
fn features_that_slivers_join_are_not_pushed_apart() {
    for (seed, width) in [(1, 2e-5), (2, 5e-6)] {
        // Steps that overhang, and are far lower than the cloth is thick.
        let (mut steps, mut random) = (slake_geometry::shapes::sheet([1.0, 0.12], [11, 6]), noise(seed));
        for (vertex, point) in steps.positions.iter_mut().enumerate() {
            let (step, is_on_top) = ((vertex % 12 / 2) as f64, (vertex % 2) as f64);
            (point.x, point.y) = (0.02 * step - is_on_top * width * (2.0 + random()), width * (step + is_on_top));
        }
        let cloth = slake::scene::Cloth::new("c", Shape::mesh(steps));
        let [start, end] = before_and_after(scene(cloth, [0.0; 3], 0.0), 0.05);
        assert_eq!(start.positions.len(), end.positions.len());
        assert!(farthest_move(&[start, end]) < 1e-6);
    }
}
